//! Whether a skill is chosen (`triggers`), whether it helps (`bench`), and making it better (`optimize`).

pub mod bench;
pub mod optimize;
pub mod private_tests;
pub mod runs;
pub mod triggers;
