//! A memory file's commits, and bringing one back.

use std::path::PathBuf;

use super::{changes, changes::Change};
use crate::{
    core::{
        change::Plan,
        learn::memory::{TierFile, history, history::Revision},
        sys::error::Result,
    },
    tui::{
        dialogs::{Item, Menu},
        jobs::{Job, Pace, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// How many of the latest commits are listed.
const VERSIONS_SHOWN: usize = 50;

pub fn open(file: &TierFile) -> Step {
    Step::work(ReadHistory {
        path: file.path.clone(),
    })
}

struct ReadHistory {
    path: PathBuf,
}

impl Job for ReadHistory {
    fn pace(&self) -> Pace {
        Pace::slow("Reading the history")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut items = Vec::new();
        for version in history::log(work.env(), &self.path)?
            .into_iter()
            .take(VERSIONS_SHOWN)
        {
            work.monitor.check()?;
            items.push(self.item(work, version));
        }
        let name = work.env().short(&self.path);
        if items.is_empty() {
            return Ok(vec![Step::say(format!("{name} has not been committed."))]);
        }
        Ok(vec![Step::open(Menu::new(
            format!("History of {name}"),
            "restore",
            items,
        ))])
    }
}

impl ReadHistory {
    fn item(&self, work: &Work, version: Revision) -> Item {
        let facts = format!("  {}  {}  ", version.date.strftime("%F"), version.author);
        let line = [
            span(version.short(), theme::WARNING),
            span(&facts, theme::QUIET),
            span(&version.subject, theme::PLAIN),
        ];
        let mut preview = Doc::default();
        preview.diff(&history::changes(work.env(), &self.path, &version.commit));
        let restore = RestoreVersion {
            path: self.path.clone(),
            commit: version.commit,
        };
        Item::new(line)
            .preview(preview)
            .step(changes::propose(restore))
    }
}

struct RestoreVersion {
    path: PathBuf,
    commit: String,
}

impl Change for RestoreVersion {
    fn plan(&self, work: &Work) -> Result<Plan> {
        history::restore(work.env(), &self.path, &self.commit)
    }
}
