//! Showing what a bench will cost and touch, and asking for consent.

use super::run::Compare;
use crate::{
    core::{
        agent::Skill,
        measure::{
            bench::{Against, Bench, Options},
            optimize::{Method, Request, Scoring},
        },
        sys::{error::Result, outline::Section},
    },
    tui::{
        dialogs::Sheet,
        flows::{optimize, review::Review},
        jobs::{Job, Work},
        step::Step,
        text::Doc,
    },
};

/// The purpose of a bench, with the parameters that the form gave for it.
pub enum Goal {
    Compare(Against),
    Improve { rounds: usize },
    Prove(Box<Review>),
}

/// The job that reads the tasks, works out the cost, and asks before anything is run.
pub struct Prepare {
    pub skill: Skill,
    pub goal: Goal,
    pub options: Options,
}

impl Job for Prepare {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let bench = Bench::prepare(work.context(), &self.skill, self.options.clone())?;
        let step = match &self.goal {
            Goal::Compare(against) => {
                let skill = bench.current_version()?;
                let baseline = bench.baseline(against)?;
                let cost = bench.cost(&bench.tasks, &[&skill, &baseline])?;
                let notice = bench.notice_of_comparison(cost, &skill, &baseline);
                let job = Compare {
                    bench,
                    skill,
                    baseline,
                };
                Step::open(ask_to_run(work, &notice, Step::work(job)))
            }
            &Goal::Improve { rounds } => optimize::start(Request::new(
                &self.skill,
                Method::Tasks {
                    bench: bench.into(),
                    rounds,
                },
            )),
            Goal::Prove(review) => {
                optimize::start(review.measured_by(Scoring::Tasks(bench.into())))
            }
        };
        Ok(vec![step])
    }
}

pub fn ask_to_run(work: &Work, notice: &Section, run: Step) -> Sheet {
    let mut doc = Doc::default();
    doc.rows_of(notice, work.keys());
    Sheet::new(&notice.title, doc).button("y", "run", run)
}
