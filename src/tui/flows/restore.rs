//! Restoring what the project's lock names, and carrying the user's skills from one machine to another.

use std::path::PathBuf;

use super::{
    changes,
    facts::{self, Arriving},
    install,
};
use crate::{
    core::{
        install::{
            add::Skipped,
            exact_version::LostPin,
            restore,
            transfer::{export::Export, import},
        },
        sys::{
            env::Env,
            error::{ErrorKind, Result},
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Sheet},
        jobs::{Job, Pace, Work},
        step::Step,
        text::Doc,
    },
};

const USUAL_FILE: &str = "~/skilldeck-export.json";

/// Installs what the project's lock names, after a review.
pub fn from_lock() -> Step {
    Step::work(Restore::default())
}

pub fn ask_for_file() -> Step {
    Step::open(Form::new(ImportForm {
        file: Field::line("File", USUAL_FILE),
    }))
}

pub fn ask_where_to_export() -> Step {
    Step::open(Form::new(ExportForm {
        file: Field::line("File", USUAL_FILE),
    }))
}

#[derive(Clone, Default)]
struct Restore {
    /// The export to apply, instead of the project's lock.
    file: Option<PathBuf>,
    lost_pin: LostPin,
    force: bool,
}

impl Job for Restore {
    fn pace(&self) -> Pace {
        Pace::slow(if self.file.is_some() {
            "Fetching what the export names"
        } else {
            "Fetching what the lock names"
        })
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut restoration = self.prepare(work)?;
        restoration.complete(work.env(), &work.deck().listing)?;
        if restoration.plan.is_empty() && restoration.skipped.is_empty() {
            return Ok(vec![changes::offer(work, restoration.plan)]);
        }

        let mut doc = Doc::default();
        for skipped in &restoration.skipped {
            doc.error(&skipped.report(), work.keys());
        }
        install::add_reviews(&mut doc, work, &restoration.packages);

        let has_lost_pin = Skipped::any(&restoration.skipped, &ErrorKind::LostPin);
        let has_clash = Skipped::any(&restoration.skipped, &ErrorKind::NeedsForce);
        let mut sheet = if restoration.plan.is_empty() {
            doc.notes(&restoration.plan, work.keys());
            Sheet::new("Nothing can be restored", doc)
        } else {
            changes::question(work, doc, restoration.plan)
        };
        sheet = facts::offer_reading(sheet, &Arriving::each(&restoration.packages));
        if has_lost_pin {
            sheet = sheet.button(
                "t",
                "take the newest",
                Step::work(Self {
                    lost_pin: LostPin::TakeNewest,
                    ..self.clone()
                }),
            );
        }
        if has_clash {
            sheet = sheet.button(
                "F",
                "force",
                Step::work(Self {
                    force: true,
                    ..self.clone()
                }),
            );
        }
        Ok(vec![Step::open(sheet)])
    }
}

impl Restore {
    /// The skills are linked for every present agent, and for the view's agent even if it is not present.
    fn prepare(&self, work: &Work) -> Result<restore::Restoration> {
        let listing = &work.deck().listing;
        let agents = listing.present_agents() | listing.agents_in_question();
        let restore = restore::Request {
            agents: agents.iter().collect(),
            lost_pin: self.lost_pin,
        };
        let Some(file) = self.file.clone() else {
            return restore::prepare(work.env(), &restore, work.monitor);
        };
        let request = import::Request {
            file,
            restore,
            force: self.force,
        };
        import::prepare(work.env(), &request, work.monitor)
    }
}

#[derive(Clone)]
struct ImportForm {
    file: Field,
}

impl FormContent for ImportForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.file]
    }

    fn text(&self, _env: &Env) -> FormText {
        FormText::new(
            "Restore from an export",
            "You see each skill before anything is written.",
            "review",
        )
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        Ok(Step::work(Restore {
            file: Some(self.file.path(env)?),
            ..Restore::default()
        }))
    }
}

#[derive(Clone)]
struct ExportForm {
    file: Field,
}

impl FormContent for ExportForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.file]
    }

    fn text(&self, _env: &Env) -> FormText {
        FormText::new(
            "Export for another machine",
            "One file with your own skills, their pins, your edits, your learnings and your sources.",
            "review",
        )
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        Ok(Step::work(Gather(self.file.path(env)?)))
    }
}

/// Makes the export, and asks before it is saved in this file.
struct Gather(PathBuf);

impl Job for Gather {
    fn pace(&self) -> Pace {
        Pace::slow("Gathering your skills")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let export = Export::gather(work.env(), &work.deck().listing, work.monitor)?;
        Ok(vec![changes::offer(
            work,
            export.plan_save(work.env(), &self.0)?,
        )])
    }
}
