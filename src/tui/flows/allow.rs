//! Retrying a job once the user has allowed a path: a private file, or a symlink's target outside the project.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    core::sys::error::{Error, Result},
    tui::{
        dialogs::{Item, Menu, Sheet},
        jobs::{Job, Pace, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};
/// Asks whether a job may write outside the project. `start` makes the step that restarts it in the same way.
pub fn ask_about_link(
    error: &Error,
    target: &Path,
    job: Arc<dyn Job>,
    start: fn(Arc<dyn Job>) -> Step,
) -> Sheet {
    let mut doc = Doc::default();
    doc.warning(&format!("{}.", error.message));
    let again = Allowing {
        job,
        path: target.to_owned(),
    };
    Sheet::new("Write outside the project?", doc).button(
        "y",
        "write there, now and from now on",
        start(Arc::new(again)),
    )
}

/// Adds a key to a plan's sheet for including one of the private files that the plan leaves out.
pub fn offer_withheld(sheet: Sheet, work: &Work, withheld: &[PathBuf]) -> Sheet {
    if withheld.is_empty() {
        return sheet;
    }
    let items = withheld.iter().map(|path| {
        let again = Allowing {
            job: work.job.clone(),
            path: path.clone(),
        };
        Item::new([span(&work.env().short(path), theme::PLAIN)]).step(Step::work(again))
    });
    sheet.button(
        "a",
        "allow a private file",
        Step::open(Menu::new("Take which file all the same?", "take it", items)),
    )
}

struct Allowing {
    job: Arc<dyn Job>,
    path: PathBuf,
}

impl Job for Allowing {
    fn pace(&self) -> Pace {
        self.job.pace()
    }

    fn held_work(&self) -> Option<String> {
        self.job.held_work()
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let env = work.env().allowing(&self.path);
        self.job.run(&Work { env: &env, ..*work })
    }
}
