//! Installing skills from a source, after a review.

use super::{
    allow, changes,
    facts::{self, Arriving},
};
use crate::{
    core::{
        agent::placement::{Destination, Placement},
        change,
        install::{
            add,
            add::{Choice, Installation},
        },
        skill::{file::SKILL_FILE, naming},
        source::package::Package,
        sys::{
            env::Env,
            error::{ErrorKind, Result},
            file, text,
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Sheet},
        flows::install::add::{IfOneFails, Skipped},
        jobs::{Job, Work},
        messages::{Jump, SourcesMessage},
        step::Step,
        text::{Doc, highlight, span},
        theme,
    },
};

/// With more skills than this, a review skips syntax highlighting, which would take too long.
const MAX_HIGHLIGHTED: usize = 9;

/// Shows what would be installed and where, and asks.
pub fn review(choices: Vec<Choice>) -> Step {
    Step::work(Review(add::Request {
        choices,
        new_name: None,
        placement: Placement::default(),
        if_one_fails: IfOneFails::InstallNone,
    }))
}

struct Review(add::Request);

impl Job for Review {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(request) = self;
        let installation = add::prepare(work.env(), &work.deck().listing, request)?;
        let mut doc = describe_destination(work, request.placement.destination);
        for skipped in &installation.skipped {
            let error = match request.if_one_fails {
                IfOneFails::InstallNone => skipped.error.clone(),
                IfOneFails::InstallTheRest => skipped.report(),
            };
            doc.error(&error, work.keys());
        }
        doc.notes(&installation.plan, work.keys());
        add_reviews(&mut doc, work, &installation.packages);
        add_texts(&mut doc, &installation.packages);

        let needs = installation.needs.clone();
        let arriving = Arriving::each(&installation.packages);
        let can_be_forced = Skipped::any(&installation.skipped, &ErrorKind::NeedsForce);
        let has_rest =
            installation.names.is_empty() && installation.skipped.len() < request.skill_count();
        let mut sheet = if installation.names.is_empty() {
            Sheet::new("This cannot be installed as it is", doc)
        } else {
            let title = format!("{}?", installation.plan.title);
            let withheld = installation.plan.withheld().to_vec();
            let install = Install {
                request: request.clone(),
                installation,
            };
            let sheet = Sheet::new(title, doc).button("y", "install", Step::work(install));
            allow::offer_withheld(sheet, work, &withheld)
        };

        sheet = facts::offer_reading(sheet, &arriving);
        if !needs.is_empty() && request.new_name.is_none() {
            sheet = sheet.button(
                "a",
                "with what it needs",
                Step::work(Self(request.clone().with(&needs))),
            );
        }
        if has_rest {
            let rest = Self(add::Request {
                if_one_fails: IfOneFails::InstallTheRest,
                ..request.clone()
            });
            sheet = sheet.button("s", "skip what cannot", Step::work(rest));
        }
        if can_be_forced {
            sheet = sheet.button(
                "F",
                "force",
                self.again_with(Placement {
                    force: true,
                    ..request.placement.clone()
                }),
            );
        }
        if request.skill_count() == 1 {
            let form = NameForm {
                request: request.clone(),
                name: Field::line("Name", request.new_name.as_deref().unwrap_or_default()),
            };
            sheet = sheet.button("r", "under another name", Step::open(Form::new(form)));
        }

        let destination = request.placement.destination.other();
        let label = match destination {
            Destination::Project => "to the project instead",
            Destination::User => "for the user instead",
        };
        let elsewhere = self.again_with(Placement {
            destination,
            ..Placement::default()
        });
        Ok(vec![Step::open(sheet.button("tab", label, elsewhere))])
    }
}

impl Review {
    fn again_with(&self, placement: Placement) -> Step {
        Step::work(Self(add::Request {
            placement,
            ..self.0.clone()
        }))
    }
}

fn describe_destination(work: &Work, destination: Destination) -> Doc {
    let root = work.env().short(&destination.root(work.env()));
    let present: Vec<_> = work
        .deck()
        .listing
        .present_agents()
        .iter()
        .map(|agent| agent.to_string())
        .collect();
    let present = if present.is_empty() {
        "none".into()
    } else {
        present.join(", ")
    };
    let mut doc = Doc::default();
    doc.line([
        span("Installs to ", theme::QUIET),
        span(&root, theme::STRONG),
        span(&format!("  agents here: {present}"), theme::QUIET),
    ]);
    doc
}

/// Adds what a person should know of each skill before they let an agent load it.
pub fn add_reviews(doc: &mut Doc, work: &Work, packages: &[Package]) {
    let reviews: Vec<_> = packages.iter().map(Package::review).collect();
    doc.sections(&reviews, work.keys());
}

fn add_texts(doc: &mut Doc, packages: &[Package]) {
    let language = if packages.len() <= MAX_HIGHLIGHTED {
        "md"
    } else {
        ""
    };
    for package in packages {
        doc.heading(&format!("{}/{SKILL_FILE}", package.name));
        doc.nest(&[], highlight::numbered(&package.text, language));
    }
}

#[derive(Clone)]
struct NameForm {
    request: add::Request,
    name: Field,
}

impl FormContent for NameForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.name]
    }

    fn text(&self, _env: &Env) -> FormText {
        FormText::new(
            "Install under another name",
            "It can then stand beside its namesakes, and still gets its updates.",
            "review",
        )
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        let new_name = self.name.optional_text();
        if let Some(name) = &new_name {
            naming::ensure_valid(name)?;
        }
        Ok(Step::work(Review(add::Request {
            new_name,
            ..self.request.clone()
        })))
    }

    fn way_back(&self) -> Option<Step> {
        Some(Step::work(Review(self.request.clone())))
    }
}

struct Install {
    request: add::Request,
    installation: Installation,
}

impl Job for Install {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self {
            request,
            installation,
        } = self;
        change::apply(work.env(), &installation.plan)?;
        request.keep_sources();
        let mut message = format!("Done: {}.", installation.plan.title);
        if !installation.skipped.is_empty() {
            message += &format!(
                " Skipped {}.",
                text::count(installation.skipped.len(), "skill")
            );
        }

        message += &format!(" {}", changes::notes(work, &installation.plan));
        let mut steps = show_installed(work, installation, message);
        steps.push(Step::Sources(SourcesMessage::DropMarks));
        Ok(steps)
    }
}

/// The steps that select the first of some new skills in the tree.
pub fn show_installed(work: &Work, installation: &Installation, message: String) -> Vec<Step> {
    let file = file::resolve(&installation.first_file(work.env()));
    vec![Step::Rescan, Jump::to_file(file).into(), Step::Say(message)]
}
