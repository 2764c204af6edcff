//! A skill's files: holding them in memory, telling which are its own, and which of those are private.

mod node;
mod private;
mod quota;
mod role;

pub use self::{
    node::{Blob, Leaf, Node, OWNER_MAY_EXECUTE, Tree},
    private::{Privacy, has_name_of_secrets, limit_of, private_among, private_in},
    quota::{BYTE_LIMIT, FILE_COUNT_LIMIT, Quota},
    role::{FileRole, Reading},
};
