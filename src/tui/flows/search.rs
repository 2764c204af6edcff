//! Downloading the model for search by meaning.

use crate::{
    core::{
        inspect::search::meaning,
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Pace, Work},
        step::Step,
        text::Doc,
        theme,
    },
};

/// Says what would be downloaded, and asks.
pub fn offer_download(env: &Env) -> Result<Step> {
    let mut doc = Doc::default();
    doc.text(
        &format!("{}.", meaning::describe_download(env)?),
        theme::PLAIN,
    );
    doc.text(
        "It runs on this machine, and lets a search find skills that use other words than yours.",
        theme::QUIET,
    );
    Ok(Step::open(Sheet::new("Search by meaning", doc).button(
        "y",
        "download",
        Step::work(Download),
    )))
}

struct Download;

impl Job for Download {
    fn pace(&self) -> Pace {
        Pace::slow("Downloading the model")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        meaning::download(work.env(), work.monitor)?;
        Ok(vec![
            Step::Rescan,
            Step::say("The model is in place. Searches now use meaning too."),
        ])
    }
}
