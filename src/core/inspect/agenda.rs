//! What needs the user now, most important first.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use crate::core::{
    agent::{Skill, View, catalog::Gauge, placement::Destination},
    inspect::{deck::Deck, diagnose::doctor::Diagnosis},
    install::update::known::KnownUpdates,
    learn::activity::SkillUse,
    skill::problem::Code,
    sys::{outline::Tone, text},
};

/// One thing to see to. The order of the variants is that of their importance.
#[derive(Debug, Clone)]
pub enum Concern {
    /// These skills have grave facts that nobody has accepted.
    Grave(Vec<Skill>),
    OverBudget(Gauge),
    /// Calls of these skills have failed since the user last looked.
    Failed(Vec<String>),
    /// The user has objected to these skills since then.
    Objections(Vec<String>),
    /// An agent cannot read these skills as they are written.
    Broken(Vec<String>),
    /// So many corrections wait in the inbox.
    Inbox(usize),
    NamesOnly(View),
    Copies {
        destination: Destination,
        doubled: usize,
        unseen: usize,
    },
    Updates(Vec<String>),
    /// The sources of so many skills have not been asked for a long time.
    Overdue(usize),
}

/// What is known so far. Each part is slow to work out, and may still be missing.
pub struct Known<'a> {
    pub gauges: &'a [Gauge],
    pub inbox: usize,
    pub grave: Vec<Skill>,
    pub diagnosed: Option<(&'a Deck, &'a Diagnosis)>,
    pub new_uses: &'a [SkillUse],
    pub updates: &'a KnownUpdates,
}

pub fn concerns(known: Known) -> Vec<Concern> {
    let mut concerns = Vec::new();
    if !known.grave.is_empty() {
        concerns.push(Concern::Grave(known.grave));
    }
    if let Some(gauge) = known.gauges.iter().find(|gauge| gauge.is_over()) {
        concerns.push(Concern::OverBudget(gauge.clone()));
    }

    let skills_of = |is_meant: fn(&SkillUse) -> bool| {
        distinct(
            known
                .new_uses
                .iter()
                .filter(|used| is_meant(used))
                .map(|used| &*used.skill.name),
        )
    };
    if let Some(names) = skills_of(|used| used.used().failure.is_some()) {
        concerns.push(Concern::Failed(names));
    }
    if let Some(names) = skills_of(|used| !used.objections.is_empty()) {
        concerns.push(Concern::Objections(names));
    }
    if let Some((deck, diagnosis)) = known.diagnosed {
        let errors = diagnosis
            .for_users()
            .filter(|placed| placed.problem.is_error());
        let broken = errors.filter_map(|placed| Some(deck.skills()[placed.skill?].name()));
        if let Some(names) = distinct(broken) {
            concerns.push(Concern::Broken(names));
        }
    }
    if known.inbox > 0 {
        concerns.push(Concern::Inbox(known.inbox));
    }
    if let Some(gauge) = known.gauges.iter().find(|gauge| gauge.lacks_descriptions()) {
        concerns.push(Concern::NamesOnly(gauge.view));
    }
    if let Some((deck, diagnosis)) = known.diagnosed
        && let Some(concern) = copies(deck, diagnosis)
    {
        concerns.push(concern);
    }

    if !known.updates.waiting.is_empty() {
        concerns.push(Concern::Updates(known.updates.waiting.clone()));
    } else if !known.updates.overdue.is_empty() {
        concerns.push(Concern::Overdue(known.updates.overdue.len()));
    }
    concerns
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Option<Vec<String>> {
    let names: IndexSet<_> = names.collect();
    (!names.is_empty()).then(|| names.into_iter().map(String::from).collect())
}

/// What adopting would mend: in the user's folders, or else in the project's.
fn copies(deck: &Deck, diagnosis: &Diagnosis) -> Option<Concern> {
    for destination in [Destination::User, Destination::Project] {
        let mut doubled = BTreeSet::new();
        let mut unseen = BTreeSet::new();
        for placed in diagnosis
            .problems
            .iter()
            .filter(|placed| placed.adoption == Some(destination))
        {
            let name = deck.skills()[placed.skill?].name();
            if placed.problem.code == Code::Unseen {
                unseen.insert(name);
            } else {
                doubled.insert(name);
            }
        }
        if !doubled.is_empty() || !unseen.is_empty() {
            return Some(Concern::Copies {
                destination,
                doubled: doubled.len(),
                unseen: unseen.len(),
            });
        }
    }
    None
}

impl Concern {
    /// What is the matter, in one sentence.
    pub fn sentence(&self) -> String {
        let skills = |count: usize| text::count(count, "skill");
        match self {
            Self::Grave(grave) => {
                format!(
                    "Something grave, such as running a download, is in {}.",
                    Skill::names(grave)
                )
            }
            Self::OverBudget(gauge) => format!(
                "{} is over budget, and cuts {} short.",
                gauge.view.rules().title,
                skills(gauge.cut)
            ),
            Self::Failed(names) => format!("Calls failed for {}.", text::some_of(names)),
            Self::Objections(names) => {
                format!("You have objected to what {} did.", text::some_of(names))
            }
            Self::Broken(names) => format!("An agent cannot read {}.", text::some_of(names)),
            Self::Inbox(count) => {
                format!("{} to keep or dismiss.", text::count(*count, "correction"))
            }
            Self::NamesOnly(view) => {
                format!("{} gives its model no descriptions.", view.rules().title)
            }
            Self::Copies {
                doubled: 0, unseen, ..
            } => format!("Some of your agents cannot see {}.", skills(*unseen)),
            Self::Copies { doubled, .. } => {
                format!("You have several copies of {}.", skills(*doubled))
            }
            Self::Updates(names) => format!("An update waits for {}.", text::some_of(names)),
            Self::Overdue(count) => {
                format!("No check for updates of {} in two weeks.", skills(*count))
            }
        }
    }

    pub fn tone(&self) -> Tone {
        match self {
            Self::Grave(_) | Self::Broken(_) | Self::Failed(_) => Tone::Bad,
            Self::OverBudget(_) | Self::Objections(_) | Self::NamesOnly(_) => Tone::Warning,
            Self::Inbox(_) | Self::Copies { .. } | Self::Updates(_) | Self::Overdue(_) => {
                Tone::Plain
            }
        }
    }
}
