//! Saying what a run will cost and touch, and asking.

use super::run::{Compare, Improve, Prove};
use crate::{
    core::{
        agent::Skill,
        measure::{
            bench::{Against, Bench, Options},
            optimize::rounds::ReadyRounds,
        },
        sys::{error::Result, outline::Section},
    },
    tui::{
        dialogs::Sheet,
        flows::review::Candidate,
        jobs::{Job, Work},
        step::Step,
        text::Doc,
    },
};

/// What a run is for, with the form's answers on that.
pub enum Goal {
    Compare(Against),
    Improve { rounds: usize },
    Prove(Box<Candidate>),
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
        let sheet = match &self.goal {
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
                ask(work, &notice, job)
            }
            Goal::Improve { rounds } => {
                let ready_rounds = ReadyRounds::new(&bench, *rounds, None)?;
                let notice = ready_rounds.notice(ready_rounds.cost()?);
                let job = Improve {
                    bench,
                    rounds: *rounds,
                };
                ask(work, &notice, job)
            }
            Goal::Prove(candidate) => {
                let notice = bench.notice(candidate.trial.cost_of_proof(&bench)?);
                let candidate = Candidate::clone(candidate);
                let job = Prove {
                    bench,
                    candidate: candidate.clone(),
                };
                ask(work, &notice, job)
                    .holding(candidate.unsaved_text().unwrap_or_default())
                    .button("esc", "back", Step::work(candidate))
            }
        };
        Ok(vec![Step::open(sheet)])
    }
}

fn ask(work: &Work, notice: &Section, job: impl Job + 'static) -> Sheet {
    let mut doc = Doc::default();
    doc.rows_of(notice, work.keys());
    Sheet::new(&notice.title, doc).button("y", "run", Step::work(job))
}
