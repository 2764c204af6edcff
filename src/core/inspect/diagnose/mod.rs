//! Finding what is wrong: in single skills (`check`), and across the whole machine (`doctor`).

pub mod check;
pub mod doctor;

use crate::core::skill::problem::Problem;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub errors: usize,
    pub warnings: usize,
}

impl Tally {
    pub fn of<'a>(problems: impl IntoIterator<Item = &'a Problem>) -> Self {
        let mut tally = Self::default();
        for problem in problems {
            if problem.is_error() {
                tally.errors += 1;
            } else {
                tally.warnings += 1;
            }
        }
        tally
    }
}
