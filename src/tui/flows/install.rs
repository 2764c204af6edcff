//! Getting skills: installing from a source, restoring what the lock names, and creating a new one.

use super::changes;
use crate::{
    core::{
        change,
        install::{
            add::{self, Installation, OpenSource},
            create,
            fetch::Offer,
            package::Package,
            placement::{Destination, Placement},
            restore,
            source::Source,
        },
        skill::file::SKILL_FILE,
        sys::{env::Env, error::Result, file, text},
    },
    tui::{
        dialogs::{Batch, Field, Form, FormContent, FormText, Item, Menu, Sheet},
        jobs::{Job, Pace, Work},
        keymap::SkillsAction,
        screens::skills::Jump,
        step::Step,
        text::{Doc, highlight, span},
        theme,
    },
};

/// A review of more skills shows their texts without colours, which would take too long.
const MAX_HIGHLIGHTED: usize = 9;

pub fn ask_for_source() -> Step {
    Step::open(Form::new(SourceForm {
        source: Field::line("Source", ""),
    }))
}

#[derive(Clone)]
struct SourceForm {
    source: Field,
}

impl FormContent for SourceForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.source]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = "A folder or archive, owner/repo[/subpath][#ref], a git or tree URL, or an https URL of an archive or a SKILL.md. You see what it holds before anything is written.";
        FormText::new("Install from", note, "look")
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        Ok(Step::work(Fetch(Source::parse(env, &self.source.text())?)))
    }
}

/// Fetches a source, and offers its skills.
struct Fetch(Source);

impl Job for Fetch {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Fetching {}", self.0))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let source = OpenSource::open(work.env(), &self.0, work.task)?;
        match source.chosen(&[])? {
            Some(offers) => ReadSkills { source, offers }.run(work),
            None => Ok(vec![choose_skills(source)]),
        }
    }
}

fn choose_skills(source: OpenSource) -> Step {
    let title = format!(
        "{} in {}",
        text::count(source.offers.len(), "skill"),
        source.fetched.source
    );
    let menu = Menu::new(title, "review", source.offers.iter().map(offer_item));
    Step::open(menu.searchable().marking(source))
}

fn offer_item(offer: &Offer) -> Item {
    let mut preview = Doc::default();
    preview.text(&offer.description, theme::PLAIN);
    preview.text(&offer.inside.to_string_lossy(), theme::QUIET);
    let line = [
        span(
            &format!("{} ", text::column(&offer.name, 28)),
            theme::STRONG,
        ),
        span(&offer.description, theme::QUIET),
    ];
    Item::new(line).preview(preview)
}

impl Batch for OpenSource {
    fn step(&self, marked: &[usize], selected: usize) -> Step {
        let positions = if marked.is_empty() {
            &[selected]
        } else {
            marked
        };
        let offers = positions
            .iter()
            .map(|position| self.offers[*position].clone())
            .collect();
        Step::work(ReadSkills {
            source: self.clone(),
            offers,
        })
    }
}

/// Reads the chosen skills, and shows them for review.
struct ReadSkills {
    source: OpenSource,
    offers: Vec<Offer>,
}

impl Job for ReadSkills {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let review = Review {
            source: self.source.clone(),
            packages: self.source.read(&self.offers)?,
            placement: Placement::default(),
        };
        review.run(work)
    }
}

/// Shows what would be installed and where, and asks.
#[derive(Clone)]
struct Review {
    /// It is held so that its files outlast the review.
    source: OpenSource,
    packages: Vec<Package>,
    placement: Placement,
}

impl Job for Review {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let installation = add::plan(
            work.env(),
            &work.deck().listing,
            &self.packages,
            &self.placement,
        );
        let mut doc = self.describe_destination(work);
        match &installation {
            Ok(installation) => doc.notes(&installation.plan, work.keys()),
            Err(error) => doc.error(error, work.keys()),
        }
        add_reviews(&mut doc, work, &self.packages);
        add_texts(&mut doc, &self.packages);

        let names: Vec<_> = self
            .packages
            .iter()
            .map(|package| package.name.as_str())
            .collect();
        let mut sheet = Sheet::new(
            format!("Install {}?", text::shorten(&names.join(", "), 60)),
            doc,
        );
        if let Ok(installation) = installation {
            sheet = sheet.button("y", "install", Step::work(Install(installation)));
        } else if !self.placement.force {
            sheet = sheet.button(
                "F",
                "force",
                self.again_with(Placement {
                    force: true,
                    ..self.placement.clone()
                }),
            );
        }

        let destination = self.placement.destination.other();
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
        Step::work(Self {
            source: self.source.clone(),
            packages: self.packages.clone(),
            placement,
        })
    }

    fn describe_destination(&self, work: &Work) -> Doc {
        let root = work
            .env()
            .short(&self.placement.destination.root(work.env()));
        let present: Vec<_> = work
            .deck()
            .listing
            .present_hosts()
            .iter()
            .map(|host| host.to_string())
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
            span(&format!("  hosts here: {present}"), theme::QUIET),
        ]);
        doc
    }
}

/// Adds what a person should know of each skill before they let an agent load it.
fn add_reviews(doc: &mut Doc, work: &Work, packages: &[Package]) {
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

struct Install(Installation);

impl Job for Install {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(installation) = self;
        change::apply(work.env(), &installation.plan)?;
        let mut message = format!("{}.", installation.plan.title);
        // Where the skills fare differently, the tree's columns tell it better than a paragraph would.
        if let [for_all] = installation.who_loads(work.context()).as_slice() {
            message += &format!(" {for_all}");
        }
        Ok(show_installed(work, installation, message))
    }
}

fn show_installed(work: &Work, installation: &Installation, message: String) -> Vec<Step> {
    let file = file::resolve(&installation.first_file(work.env()));
    vec![Step::Rescan, Jump::to_file(file).into(), Step::Say(message)]
}

/// Installs what the project's lock names, after a review.
pub fn restore() -> Step {
    Step::work(Restore)
}

struct Restore;

impl Job for Restore {
    fn pace(&self) -> Pace {
        Pace::slow("Fetching what the lock names")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut restoration = restore::prepare(work.env(), work.task)?;
        for problem in &restoration.problems {
            restoration.plan.note(format!("{problem}."));
        }
        if restoration.packages.is_empty() {
            return Ok(vec![changes::offer(work, restoration.plan)]);
        }
        let mut reviews = Doc::default();
        add_reviews(&mut reviews, work, &restoration.packages);
        Ok(vec![Step::open(changes::question(
            work,
            reviews,
            restoration.plan,
        ))])
    }
}

pub fn ask_for_new_skill() -> Step {
    Step::open(Form::new(NewSkillForm {
        name: Field::line("Name", ""),
        description: Field::line("Description", ""),
        owner: Field::choice("For", &["all my projects", "this project"]),
    }))
}

#[derive(Clone)]
struct NewSkillForm {
    name: Field,
    description: Field,
    owner: Field,
}

impl NewSkillForm {
    fn destination(&self) -> Destination {
        [Destination::User, Destination::Project][self.owner.chosen()]
    }
}

impl FormContent for NewSkillForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.name, &mut self.description, &mut self.owner]
    }

    fn text(&self, env: &Env) -> FormText {
        let root = env.short(&self.destination().root(env));
        let note = format!(
            "The description says what it does and when to use it, and can be written later. It goes to {root}."
        );
        FormText::new("New skill", &note, "create")
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(Step::work(Create(create::Request {
            name: self.name.optional_text().unwrap_or_default(),
            description: self.description.optional_text(),
            placement: Placement {
                destination: self.destination(),
                ..Placement::default()
            },
        })))
    }
}

struct Create(create::Request);

impl Job for Create {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(request) = self;
        let creation = create::plan(work.env(), &work.deck().listing, request)?;
        change::apply(work.env(), &creation.plan)?;
        let key = work.keys().key(SkillsAction::OpenEditor);
        let notes = changes::notes(work, &creation.plan);
        let message = format!(
            "Created {}. {key} opens it in your editor. {notes}",
            request.name
        );
        Ok(show_installed(work, &creation, message))
    }
}
