//! What the dialogs say and the jobs do, by subject. A job runs off the event loop, and answers with steps.

pub mod changes;
pub mod install;
pub mod learnings;
pub mod menus;
pub mod optimize;
pub mod reports;
pub mod run;

use std::path::PathBuf;

use super::{step::Step, workers::Snapshot};
use crate::core::{
    install::update::Update,
    optimize::trial::Trial,
    sys::{
        editor,
        env::Env,
        error::{Error, Result},
        task::Task,
    },
};

macro_rules! jobs {
    ($($subject:ident $module:ident),*) => {
        #[derive(Clone)]
        pub enum Job { $($subject(Box<$module::Job>)),* }

        $(impl From<$module::Job> for Job {
            fn from(job: $module::Job) -> Self {
                Self::$subject(Box::new(job))
            }
        })*

        impl Job {
            /// A quick job touches only the disk. A slow one shows progress, and can be cancelled.
            pub fn is_quick(&self) -> bool {
                match self { $(Self::$subject(job) => job.is_quick()),* }
            }

            pub fn run(self, snapshot: &Snapshot, task: &Task) -> Result<Vec<Step>> {
                match self { $(Self::$subject(job) => job.run(snapshot, task)),* }
            }
        }
    };
}

jobs!(Changes changes, Install install, Learnings learnings, Optimize optimize, Reports reports, Run run);

/// What the user's own editor is opened on.
#[derive(Clone)]
pub enum Editing {
    /// With the line to start at.
    File(PathBuf, Option<usize>),
    Candidate(Box<Trial>),
    /// The conflicts of the update at `index`. The errors are of the sources that failed.
    Conflicts {
        updates: Vec<Update>,
        errors: Vec<Error>,
        index: usize,
    },
}

impl Editing {
    /// Whatever the editor does, the dialog that it came from comes back.
    pub fn run(self, env: &Env) -> Vec<Step> {
        let (then, outcome) = match self {
            Self::File(path, line) => (Step::Rescan, editor::open(env, &path, line)),
            Self::Candidate(trial) => match editor::edit(env, "SKILL.md", &trial.candidate) {
                Ok(edited) => (
                    Step::work(optimize::Job::Review(trial.edited(&edited))),
                    Ok(()),
                ),
                Err(error) if trial.candidate == trial.source => return vec![Step::Fail(error)],
                Err(error) => (Step::work(optimize::Job::Review(*trial)), Err(error)),
            },
            Self::Conflicts {
                mut updates,
                errors,
                index,
            } => {
                let settled = updates[index].settle_in_editor(env);
                (Step::work(install::Job::Settle(updates, errors)), settled)
            }
        };
        [then]
            .into_iter()
            .chain(outcome.err().map(Step::Fail))
            .collect()
    }
}
