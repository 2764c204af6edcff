//! Installing, creating, updating and switching skills.

use super::{Editing, changes};
use crate::{
    core::{
        change::{self, Plan},
        host::{Skill, Status},
        install::{
            add::{self, Destination, Options},
            create,
            fetch::{self, Fetched, Offer},
            package::Package,
            restore,
            source::Source,
            toggle::{self, Toggle},
            update::{self, Keep, Update, UpdateState},
        },
        skill::file::SKILL_FILE,
        sys::{
            env::Env,
            error::{Error, Result},
            file,
            task::Task,
            text,
        },
    },
    tui::{
        overlays::{Batch, Item, Menu, Sheet},
        step::Step,
        text::{Doc, highlight, span},
        theme,
        workers::Snapshot,
    },
};

#[derive(Clone)]
pub enum Job {
    Fetch(String),
    Read(Fetched, Vec<Offer>),
    /// The source is held so that its files outlast the review.
    Review(Fetched, Vec<Package>, Options),
    Install(Plan, Vec<String>, Destination),
    /// A name, and after it a description.
    Create(String, Destination),
    /// `None` for every installed skill.
    CheckUpdates(Option<Vec<Skill>>),
    /// Asks about the next conflict, or offers the merged result. The errors are of the sources that failed.
    Settle(Vec<Update>, Vec<Error>),
    Restore,
    Toggle(Vec<Skill>, Toggle),
}

impl Job {
    pub fn is_quick(&self) -> bool {
        !matches!(self, Self::Fetch(_) | Self::CheckUpdates(_) | Self::Restore)
    }

    pub fn run(self, snapshot: &Snapshot, task: &Task) -> Result<Vec<Step>> {
        let (deck, env) = (&snapshot.deck, snapshot.deck.env());
        Ok(match self {
            Self::Fetch(written) => {
                let source = Source::parse(env, &written)?;
                let fetched = Fetched::new(env, &source, task)?;
                let offers = fetched.offers()?;
                let offers = source
                    .skill
                    .map_or(Ok(offers.clone()), |name| fetch::pick(&offers, &[name]))?;
                if offers.len() == 1 {
                    Self::Read(fetched, offers).run(snapshot, task)?
                } else {
                    vec![Step::open(picker(fetched, offers))]
                }
            }
            Self::Read(fetched, offers) => {
                let packages = offers
                    .iter()
                    .map(|offer| Package::read(&fetched, offer))
                    .collect::<Result<_>>()?;
                vec![review(snapshot, fetched, packages, Options::default())]
            }
            Self::Review(fetched, packages, options) => {
                vec![review(snapshot, fetched, packages, options)]
            }
            Self::Install(plan, names, destination) => {
                change::apply(env, &plan)?;
                let first = file::resolve(&destination.root(env).join(&names[0]).join(SKILL_FILE));
                let loaded =
                    add::loaded_by(&deck.context, &names[..names.len().min(3)], destination)
                        .join(" ");
                vec![
                    Step::Rescan,
                    Step::Jump(first.into(), None, None),
                    Step::Say(format!("{}. {loaded}", plan.title)),
                ]
            }
            Self::Create(typed, destination) => {
                let (name, description) = typed
                    .trim()
                    .split_once(':')
                    .map_or((typed.trim(), None), |(name, description)| {
                        (name.trim(), Some(description))
                    });
                let (plan, path) = create::plan(
                    env,
                    &deck.listing,
                    name,
                    description,
                    &Options {
                        destination,
                        ..Options::default()
                    },
                )?;
                change::apply(env, &plan)?;
                vec![
                    Step::Rescan,
                    Step::Jump(path.into(), None, None),
                    Step::Say(format!(
                        "Created {name}. E opens it in your editor. {}",
                        plan.notes()
                            .iter()
                            .map(ToString::to_string)
                            .collect::<Vec<_>>()
                            .join(" ")
                    )),
                ]
            }
            Self::CheckUpdates(named) => {
                task.say("Looking for updates");
                let (mut updates, mut errors) = (Vec::new(), Vec::new());
                for checked in update::check(
                    env,
                    named.as_deref().unwrap_or(deck.skills()),
                    named.is_some(),
                    task,
                )? {
                    checked
                        .update
                        .map_or_else(|error| errors.push(error), |update| updates.push(update));
                }
                vec![settle(env, updates, errors)?]
            }
            Self::Settle(updates, errors) => vec![settle(env, updates, errors)?],
            Self::Restore => {
                let mut restoration = restore::prepare(env, task)?;
                restoration
                    .findings
                    .iter()
                    .for_each(|finding| restoration.plan.note(format!("{finding}.")));
                vec![changes::offer(env, restoration.plan)]
            }
            Self::Toggle(skills, toggle) => {
                // A skill that only some hosts have switched off is still active here, and needs a way back.
                let present = deck.listing.inventory.layout.present;
                let is_partly_off = |skill: &Skill| {
                    skill.view.host().is_none()
                        && present.iter().any(|host| {
                            deck.listing.seen_by(skill, host).status() == Status::Disabled
                        })
                };
                let toggle = if skills.iter().all(is_partly_off) {
                    Toggle::Enable
                } else {
                    toggle
                };
                vec![changes::offer(
                    env,
                    toggle::plan(env, &deck.listing, &skills, toggle)?,
                )]
            }
        })
    }
}

fn picker(fetched: Fetched, offers: Vec<Offer>) -> Menu {
    let item = |offer: &Offer| {
        let mut preview = Doc::default();
        preview.text(&offer.description, theme::PLAIN);
        preview.text(&offer.inside.to_string_lossy(), theme::QUIET);
        Item::new([
            span(&format!("{:28} ", offer.name), theme::STRONG),
            span(&offer.description, theme::QUIET),
        ])
        .preview(preview)
    };
    let menu = Menu::new(
        format!(
            "{} in {}",
            text::count(offers.len(), "skill"),
            fetched.source
        ),
        "review",
        offers.iter().map(item),
    );
    menu.searchable().marking(Batch::Offers(fetched, offers))
}

fn review(snapshot: &Snapshot, fetched: Fetched, packages: Vec<Package>, options: Options) -> Step {
    let (env, mut doc) = (snapshot.deck.env(), Doc::default());
    let plan = add::plan(env, &snapshot.deck.listing, &packages, &options);
    let present: Vec<_> = snapshot
        .deck
        .listing
        .inventory
        .layout
        .present
        .iter()
        .map(|host| host.to_string())
        .collect();
    doc.line([
        span("Installs to ", theme::QUIET),
        span(&env.short(&options.destination.root(env)), theme::STRONG),
        span(
            &format!(
                "  hosts here: {}",
                if present.is_empty() {
                    "none".into()
                } else {
                    present.join(", ")
                }
            ),
            theme::QUIET,
        ),
    ]);
    match &plan {
        Ok(plan) => plan.notes().iter().for_each(|note| {
            doc.hanging(
                [span("! ", theme::WARNING)],
                [span(&note.to_string(), theme::WARNING)],
            )
        }),
        Err(error) => doc.error(&error.clone().without_hint()),
    }
    doc.sections(&packages.iter().map(Package::review).collect::<Vec<_>>());
    for package in &packages {
        doc.heading(&format!("{}/{SKILL_FILE}", package.name));
        doc.nest(
            &[],
            highlight::numbered(&package.text, if packages.len() < 10 { "md" } else { "" }),
        );
    }
    let again = |options| Step::work(Job::Review(fetched.clone(), packages.clone(), options));
    let names: Vec<_> = packages
        .iter()
        .map(|package| package.name.clone())
        .collect();
    let mut sheet = Sheet::new(
        format!("Install {}?", text::shorten(&names.join(", "), 60)),
        doc,
    );
    sheet = match plan {
        Ok(plan) => sheet.button(
            "y",
            "install",
            Step::work(Job::Install(plan, names, options.destination)),
        ),
        Err(_) => sheet.button_if(!options.force, "F", "force", || {
            again(Options {
                force: true,
                ..options.clone()
            })
        }),
    };
    let elsewhere = if options.destination == Destination::User {
        "to the project instead"
    } else {
        "for the user instead"
    };
    Step::open(sheet.button(
        "tab",
        elsewhere,
        again(Options {
            destination: options.destination.other(),
            force: false,
            ..options.clone()
        }),
    ))
}

fn settle(env: &Env, updates: Vec<Update>, errors: Vec<Error>) -> Result<Step> {
    if let Some(index) = updates
        .iter()
        .position(|update| update.state() == UpdateState::Conflict)
    {
        return Ok(conflict(updates, errors, index));
    }
    let mut plan = update::plan(env, &updates)?;
    if let ([], [error]) = (&updates[..], &errors[..]) {
        return Err(error.clone());
    }
    errors
        .iter()
        .for_each(|error| plan.note(format!("{error}.")));
    Ok(match updates.len() {
        _ if !plan.is_empty() => Step::open(
            changes::question(env, plan)
                .holding(updates.iter().flat_map(Update::hand_merged).collect()),
        ),
        _ if !errors.is_empty() => changes::offer(env, plan),
        0 => Step::Say("There is nothing to update.".into()),
        count => Step::Say(format!("Up to date: {}.", text::count(count, "skill"))),
    })
}

fn conflict(updates: Vec<Update>, errors: Vec<Error>, index: usize) -> Step {
    let (update, mut doc) = (&updates[index], Doc::default());
    update
        .refusal()
        .iter()
        .for_each(|refusal| doc.text(&refusal.message, theme::WARNING));
    for conflict in update.conflicts() {
        doc.heading(&format!(
            "{}: from yours to the new one",
            conflict.path.display()
        ));
        doc.diff(&update.difference(&conflict.path));
    }
    let with = |change: &dyn Fn(&mut Vec<Update>)| {
        let mut updates = updates.clone();
        change(&mut updates);
        Step::work(Job::Settle(updates, errors.clone()))
    };
    let sheet = Sheet::new(
        format!("The update of {} conflicts with your edits", update.name),
        doc,
    )
    .button(
        "m",
        "keep mine",
        with(&|updates| updates[index].keep(Keep::Mine)),
    )
    .button(
        "t",
        "take the new",
        with(&|updates| updates[index].keep(Keep::New)),
    )
    .button_if(update.can_be_edited(), "e", "resolve in the editor", || {
        Step::edit(Editing::Conflicts {
            updates: updates.clone(),
            errors: errors.clone(),
            index,
        })
    })
    .button_if(updates.len() > 1, "s", "skip it", || {
        with(&|updates| drop(updates.remove(index)))
    });
    Step::open(sheet.holding(updates.iter().flat_map(Update::hand_merged).collect()))
}
