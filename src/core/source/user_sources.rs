//! The sources that the user has: those that they have added or installed from, and their agents' marketplaces.
//!
//! Listing them never fetches.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use enumset::EnumSet;
use foldhash::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Location, Source,
    copy::SourceCopy,
    fetch::{Fetched, cache},
};
use crate::core::{
    agent::{Agent, settings::plugins::marketplace::HeldMarketplace},
    change::Plan,
    skill::repository::find::Offer,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
        remedy::Remedy,
        store,
        store::Record,
        text, waiting,
    },
};

/// Public repositories to start with, each with what it holds.
pub const SUGGESTED: [(&str, &str); 5] = [
    (
        "anthropics/skills",
        "Anthropic's own, for documents, design and writing skills",
    ),
    ("openai/skills", "OpenAI's catalogue for Codex"),
    (
        "obra/superpowers",
        "a way of working: planning, testing, debugging and review",
    ),
    ("vercel-labs/agent-skills", "React, Next.js and web design"),
    ("trailofbits/skills", "security audits and testing"),
];

#[derive(Default, Serialize, Deserialize)]
struct Added {
    sources: Vec<Source>,
}

impl Record for Added {
    const VERSION: u32 = 1;
}

pub fn record_path(env: &Env) -> PathBuf {
    env.data_dir().join("sources.json")
}

/// The sources that the user has added, in that order.
pub fn added(env: &Env) -> Result<Vec<Source>> {
    let added: Added = store::load(&record_path(env))?.unwrap_or_default();
    Ok(added.sources)
}

#[derive(Debug, Clone)]
pub struct KnownSource {
    pub source: Source,
    pub label: String,
    pub is_added: bool,
    /// The agents that have it as a marketplace.
    pub held_by: EnumSet<Agent>,
    /// How many of the listed skills have come from it.
    pub installed_count: usize,
    /// Its skills, or `None` where no copy of it is on this machine.
    pub open: Option<Result<SourceCopy>>,
    /// The folders of the source that installed skills have come from, or their names where no folder is known.
    installed: HashSet<PathBuf>,
    /// The names of the skills that the user has with no record of a source.
    pub unrecorded: Arc<HashSet<String>>,
    /// The copies that agents hold.
    held_folders: Vec<PathBuf>,
}

impl KnownSource {
    fn new(env: &Env, source: Source) -> Self {
        Self {
            label: label_of(env, &source),
            source,
            is_added: false,
            held_by: EnumSet::new(),
            installed_count: 0,
            open: None,
            installed: HashSet::default(),
            unrecorded: Arc::default(),
            held_folders: Vec::new(),
        }
    }

    /// Its skills, if a copy of it is here and can be read.
    pub fn opened(&self) -> Option<&SourceCopy> {
        self.open.as_ref()?.as_ref().ok()
    }

    /// The skills that it offers, as far as they are known.
    pub fn offers(&self) -> &[Offer] {
        self.opened().map_or(&[], |open| &open.contents.offers)
    }

    /// Whether one of its skills is installed.
    pub fn has_installed(&self, offer: &Offer) -> bool {
        self.installed.contains(&offer.inside)
            || (!offer.has_namesake && self.installed.contains(Path::new(&offer.name)))
    }

    /// Whether the user has a skill of this name that may have been copied from here by hand.
    pub fn may_have_copy(&self, offer: &Offer) -> bool {
        self.unrecorded.contains(&offer.name)
    }

    /// Why it is listed, in a few words.
    pub fn describe_origin(&self) -> String {
        let mut reasons = Vec::new();
        if self.installed_count > 0 {
            reasons.push(format!("{} installed", self.installed_count));
        }
        if self.is_added {
            reasons.push("added by you".to_owned());
        }
        reasons.extend(
            self.held_by
                .iter()
                .map(|agent| format!("a marketplace of {}", agent.title())),
        );
        reasons.join(", ")
    }

    /// How many skills it offers and how fresh that is, or why that is not known.
    pub fn describe_copy(&self) -> String {
        match &self.open {
            Some(Ok(open)) => format!(
                "{}, {}",
                text::count(open.contents.offers.len(), "skill"),
                open.describe_age()
            ),
            Some(Err(error)) => error.message.clone(),
            None if matches!(self.source.location, Location::Path(_)) => {
                "not read, or no longer there".to_owned()
            }
            None => "not fetched".to_owned(),
        }
    }

    /// Opens the freshest copy that is on this machine.
    fn open_copy(&mut self, env: &Env) {
        let held = self
            .held_folders
            .iter()
            .map(|folder| Fetched::held_in(env, &self.source, folder));
        let freshest = held
            .chain(cache::open(env, &self.source))
            .max_by_key(|copy| copy.kept_since);
        self.open = freshest.map(SourceCopy::of);
    }
}

/// A source's short name, with its folder and its ref.
fn label_of(env: &Env, source: &Source) -> String {
    let mut label = source.location.label(env);
    if !source.subpath.as_os_str().is_empty() {
        label += &format!("/{}", source.subpath.display());
    }
    if let Location::Git {
        reference: Some(reference),
        ..
    } = &source.location
    {
        label += &format!("#{reference}");
    }
    label
}

/// Every source, by its name, with whatever copy of it is on this machine. `installed` has the name and
/// the source of each installed skill.
pub fn known(env: &Env, installed: Vec<(&str, Source)>) -> Result<Vec<KnownSource>> {
    let mut known = Vec::new();
    for source in added(env)? {
        known.push(KnownSource {
            is_added: true,
            ..KnownSource::new(env, source)
        });
    }
    for agent in Agent::all() {
        let Some(list_marketplaces) = agent.profile().marketplaces else {
            continue;
        };
        for marketplace in list_marketplaces(env) {
            if !marketplace.folder.is_dir() {
                continue;
            }
            let entry = entry_for(&mut known, env, &source_of(&marketplace));
            entry.held_by.insert(agent);
            entry.held_folders.push(marketplace.folder);
        }
    }

    for (name, source) in installed {
        let source = as_part_of_listed_folder(&known, source);
        let entry = entry_for(&mut known, env, &source);
        let subpath = source.subpath;
        if subpath.as_os_str().is_empty() {
            entry.installed.insert(name.into());
        }
        entry.installed.insert(subpath);
        entry.installed_count += 1;
    }

    known
        .par_iter_mut()
        .for_each(|source| source.open_copy(env));
    known.sort_by_cached_key(|source| source.label.to_lowercase());

    // Sources that share a short name are told apart by their full addresses.
    for alike in known.chunk_by_mut(|one, other| one.label == other.label) {
        if alike.len() > 1 {
            for entry in alike {
                entry.label = entry.source.to_string();
            }
        }
    }
    Ok(known)
}

fn source_of(marketplace: &HeldMarketplace) -> Source {
    if let Some(url) = &marketplace.url {
        let repository = Source::at(Location::Git {
            url: url.clone(),
            reference: marketplace.reference.clone(),
        });
        if let Ok(source) = repository.without_credentials().checked() {
            return source;
        }
    }
    Source::at(Location::Path(file::resolve(&marketplace.folder)))
}

/// A local source as a subpath of the listed folder that holds it. Any other source stays as it is.
fn as_part_of_listed_folder(known: &[KnownSource], source: Source) -> Source {
    for entry in known {
        if let (Location::Path(listed), Location::Path(path)) =
            (&entry.source.location, &source.location)
            && let Ok(inside) = file::join_unless_empty(path, &source.subpath).strip_prefix(listed)
            && path.is_dir()
        {
            return Source {
                subpath: inside.to_owned(),
                ..entry.source.clone()
            };
        }
    }
    source
}

/// The entry that covers a source or a part of one. A new entry is for the whole location.
fn entry_for<'a>(known: &'a mut Vec<KnownSource>, env: &Env, part: &Source) -> &'a mut KnownSource {
    let covers = |entry: &KnownSource| {
        entry.source.location == part.location && part.subpath.starts_with(&entry.source.subpath)
    };
    match known.iter().position(covers) {
        Some(position) => &mut known[position],
        None => known.push_mut(KnownSource::new(env, Source::at(part.location.clone()))),
    }
}

/// The source that a name from the list, or an address, means.
pub fn find<'a>(env: &Env, known: &'a [KnownSource], written: &str) -> Result<&'a KnownSource> {
    let address = Source::parse(env, written)
        .ok()
        .map(|source| as_listed(&source));
    let found = known
        .iter()
        .find(|entry| Some(&entry.source) == address.as_ref())
        .or_else(|| known.iter().find(|entry| entry.label == written));
    found.ok_or_else(|| {
        Error::refused(format!("{written} is not one of your sources")).hint(Remedy::ListSources)
    })
}

/// Opens the copy of a source that skilldeck or an agent holds.
pub fn open_without_fetch(env: &Env, source: &Source) -> Result<SourceCopy> {
    let mut entry = KnownSource::new(env, source.clone());
    for other in known(env, Vec::new())? {
        if other.source.location == source.location {
            entry.held_folders.extend(other.held_folders);
        }
    }
    entry.open_copy(env);
    entry.open.unwrap_or_else(|| {
        Err(
            Error::refused(format!("no copy of {source} is on this machine"))
                .hint(Remedy::ListSources),
        )
    })
}

/// A source as the list holds it: without a password, and not narrowed to one skill.
pub fn as_listed(source: &Source) -> Source {
    Source {
        skill: None,
        ..source.without_credentials()
    }
}

/// Fetches sources side by side and keeps a copy of each. One that fails keeps its earlier copy.
pub fn fetch(env: &Env, sources: &[Source], monitor: &Monitor) -> Vec<Result<SourceCopy>> {
    waiting::side_by_side(sources, |source| {
        let open = SourceCopy::fetch(env, source, monitor)?;
        cache::keep(&open.fetched)?;
        Ok(open)
    })
}

pub fn add_to(plan: &mut Plan, env: &Env, sources: &[Source]) -> Result<()> {
    let mut all = added(env)?;
    let earlier_count = all.len();
    for source in sources.iter().map(as_listed) {
        if !all.contains(&source) {
            all.push(source);
        }
    }
    if all.len() == earlier_count {
        return Ok(());
    }
    plan.write(&record_path(env), store::encode(&Added { sources: all })?)
}

/// Plans adding a source that has been fetched.
pub fn plan_add(env: &Env, open: &SourceCopy) -> Result<Plan> {
    let source = as_listed(&open.fetched.source);
    let skills = text::count(open.contents.offers.len(), "skill");
    let mut plan = Plan::new(format!(
        "Add the source {}, with {skills}",
        label_of(env, &source)
    ));
    add_to(&mut plan, env, &[source])?;
    Ok(plan)
}

/// Plans taking a source off the list. No skill is removed.
pub fn plan_remove(env: &Env, entry: &KnownSource) -> Result<Plan> {
    let stays = format!("{} stays listed", entry.label);
    let reason = if entry.installed_count > 0 {
        Some(format!("{stays} while any skill from it is installed"))
    } else {
        entry
            .held_by
            .iter()
            .next()
            .map(|agent| format!("{stays} while {} has it as a marketplace", agent.title()))
    };
    if !entry.is_added
        && let Some(reason) = &reason
    {
        return Err(Error::refused(reason));
    }

    let mut plan = Plan::new(format!("Remove the source {}", entry.label));
    let mut sources = added(env)?;
    sources.retain(|source| *source != entry.source);
    plan.write(&record_path(env), store::encode(&Added { sources })?)?;
    if let Some(reason) = reason {
        plan.note(format!("{reason}."));
    }
    Ok(plan)
}

/// Deletes the copy of a source that has been removed, unless it is still listed for another reason.
pub fn forget_copy(env: &Env, removed: &KnownSource) {
    let shares_location = added(env).is_ok_and(|sources| {
        sources
            .iter()
            .any(|source| source.location == removed.source.location)
    });
    if removed.installed_count == 0 && !shares_location {
        cache::forget(env, &removed.source.location);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Added>("1/sources.json");
    }
}
