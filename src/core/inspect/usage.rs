//! How often each skill was used, from the transcripts on this machine.

use std::{cmp::Reverse, path::Path, sync::Arc};

use enumset::EnumSet;
use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};

use crate::core::{
    agent::{Agent, Listing, Skill},
    context::Context,
    install::provenance::Receipt,
    learn::activity::Activity,
    sys::{env::Env, error::Result, file, monitor::Monitor, text},
};

/// A skill that came more recently has had too little chance to be used.
const TRIAL_PERIOD: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Files whose times lie this close together were copied together.
const ONE_COPYING: SignedDuration = SignedDuration::from_secs(60);

/// How often one skill was used, and when last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uses {
    pub count: usize,
    pub last: Option<Timestamp>,
    /// Whether it has no use, and came too recently for that to mean anything.
    pub is_too_new: bool,
    /// How far back the record goes.
    pub since: Timestamp,
}

impl Uses {
    /// Whether it has had its chance, and was not used.
    pub fn is_unused(self) -> bool {
        self.count == 0 && !self.is_too_new
    }

    /// Puts uses into words. They are `None` where there are no transcripts to tell from.
    pub fn describe(uses: Option<Self>) -> String {
        match uses {
            None => "unknown".into(),
            Some(Self {
                is_too_new: true, ..
            }) => "too new to judge".into(),
            Some(Self {
                count,
                last: Some(last),
                ..
            }) => format!(
                "{}, last {}",
                text::count(count, "use"),
                text::ago(last, Timestamp::now())
            ),
            Some(Self { since, .. }) => format!("no use since {}", since.strftime("%F")),
        }
    }
}

/// The uses of all skills.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Usage {
    /// How many transcripts were read.
    pub transcripts: usize,
    /// How far back they go.
    pub since: Option<Timestamp>,
    /// The uses by each skill's real file.
    uses: HashMap<Arc<Path>, Uses>,
    too_new: HashSet<Arc<Path>>,
    /// The agents that were seen to use one of the skills.
    pub agents: EnumSet<Agent>,
}

/// One skill's uses, beside what it costs.
pub struct SkillUsage<'a> {
    pub skill: &'a Skill,
    pub uses: Option<Uses>,
    /// Its characters in the catalogue.
    pub cost: usize,
}

impl Usage {
    pub fn read(env: &Env, listing: &Listing, monitor: &Monitor) -> Result<Self> {
        Ok(Self::counted(
            env,
            listing,
            &Activity::read(env, listing, monitor)?,
        ))
    }

    pub fn counted(env: &Env, listing: &Listing, activity: &Activity) -> Self {
        let mut usage = Self {
            transcripts: activity.history.transcripts().len(),
            since: activity.history.since(),
            ..Self::default()
        };
        let mut first_uses = HashMap::default();
        for used in &activity.uses {
            if let Some(file) = &used.skill.file
                && used.used().failure.is_none()
            {
                let uses = usage.uses.entry(file.clone()).or_default();
                uses.count += 1;
                uses.last = uses.last.max(Some(used.moment.at));
                usage.agents.insert(used.moment.agent);
                first_uses.insert(file, used.moment.at);
            }
        }
        let Some(last_written) = activity
            .history
            .transcripts()
            .map(|recorded| recorded.changed)
            .max()
        else {
            return usage;
        };

        // A skill that was used before its files were made has been cloned or restored, and so have those made with it.
        let mut copied_at = Vec::new();
        for (file, first_use) in first_uses {
            copied_at.extend(
                listing
                    .at(file)
                    .and_then(made_at)
                    .filter(|made| *made > first_use),
            );
        }
        for skill in listing
            .skills
            .iter()
            .filter(|skill| !usage.uses.contains_key(&skill.file.real))
        {
            let Some(made) =
                made_at(skill).filter(|made| Timestamp::now().duration_since(*made) < TRIAL_PERIOD)
            else {
                continue;
            };
            let was_copied = made <= last_written
                && copied_at
                    .iter()
                    .any(|time| time.duration_since(made).abs() < ONE_COPYING);
            if !was_copied
                || matches!(
                    Receipt::load(env, file::parent(&skill.file.real)),
                    Ok(Some(_))
                )
            {
                usage.too_new.insert(skill.file.real.clone());
            }
        }
        usage
    }

    /// One skill's uses. They are unknown where there are no transcripts.
    pub fn of(&self, skill: &Skill) -> Option<Uses> {
        let real = &skill.file.real;
        Some(Uses {
            since: self.since?,
            is_too_new: self.too_new.contains(real),
            ..self.uses.get(real).copied().unwrap_or_default()
        })
    }

    /// Says how far back the record goes, and how many skills it cannot judge.
    pub fn describe_record(&self) -> String {
        let Some(since) = self.since else {
            return "This machine has no transcript that skilldeck can read, so usage is unknown."
                .to_owned();
        };
        let mut words = format!("The record of uses goes back to {}", since.strftime("%F"));
        if !self.too_new.is_empty() {
            words += &format!(
                ", and cannot judge {} yet",
                text::count(self.too_new.len(), "new skill")
            );
        }
        words + "."
    }

    /// Every skill's uses and cost, the most used first.
    pub fn rows<'a>(&self, context: &Context, listing: &'a Listing) -> Vec<SkillUsage<'a>> {
        let catalog = context.catalog(listing);
        let costs: HashMap<_, _> = catalog
            .entries
            .iter()
            .map(|entry| (entry.skill.path(), entry.cost))
            .collect();

        let mut rows = Vec::new();
        for skill in &listing.skills {
            rows.push(SkillUsage {
                skill,
                uses: self.of(skill),
                cost: costs.get(skill.path()).copied().unwrap_or(0),
            });
        }
        rows.sort_by_key(|row| Reverse((row.uses.map(|uses| uses.count), row.cost)));
        rows
    }
}

/// When a skill came into its root. An edit renews the file's times, but not those of its folder or its link.
fn made_at(skill: &Skill) -> Option<Timestamp> {
    let mut times = Vec::new();
    for path in [Some(skill.path()), skill.folder()]
        .into_iter()
        .flatten()
        .rev()
    {
        let meta = path.symlink_metadata().ok()?;
        times.extend(meta.modified().into_iter().chain(meta.created()));
        if meta.is_symlink() {
            break;
        }
    }
    times.into_iter().min()?.try_into().ok()
}
