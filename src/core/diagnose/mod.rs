//! Finding what is wrong: in single skills (`check`), and across the whole machine (`doctor`).

pub mod check;
pub mod doctor;
