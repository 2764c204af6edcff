//! Taking over skills that were copied by hand: one copy of each, which every present agent loads, and which updates.

mod copies;
mod likeness;
mod origin;
mod planning;
mod plugin;

use std::{collections::BTreeMap, path::Path};

use enumset::EnumSet;

pub use self::{copies::Copies, planning::AdoptionPlan};
use self::{
    copies::SkillCopy,
    origin::{FoundOrigin, Sought},
};
use crate::core::{
    agent::{Agent, Listing, Skill, View, Why, discovery::root::Approach, placement::Destination},
    files::{Reading, Tree},
    install::{provenance, provenance::ProvenanceReader},
    source::{
        Source,
        fetch::{Fetched, cache},
        package::Package,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
        remedy::Remedy,
    },
};

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// With none, it takes all of the destination's.
    pub skills: Vec<Skill>,
    pub destination: Destination,
    /// Where to look for origins first. The user's own sources and marketplaces follow.
    pub sources: Vec<Source>,
    /// Whether no origin is looked for, so that nothing is fetched.
    pub is_offline: bool,
}

/// The copies, on their way from being found to being one.
#[derive(Clone)]
pub struct Adoption {
    pub groups: Vec<Copies>,
    /// The skills that cannot be adopted, each with why.
    pub failures: Vec<Error>,
    destination: Destination,
    sources: Vec<Fetched>,
}

/// Whether a skill is a folder of the user's or the project's that lies directly in a root. An agent's own are not.
pub fn can_be_adopted(env: &Env, skill: &Skill, destination: Destination) -> bool {
    let Some(folder) = skill.folder() else {
        return false;
    };
    let is_here = destination == Destination::User
        || skill.root.path.parent().and_then(Path::parent) == Some(destination.owner(env));
    skill.scope() == destination.scope(env)
        && is_here
        && file::parent(folder) == skill.root.path
        && !file::name_of(folder).starts_with('.')
        && !matches!(skill.root.approach, Approach::Added | Approach::InPackage)
        && !skill.is_in_set()
        && skill.file.is_readable()
        && skill.real_folder().is_some()
}

/// Whether adopting would make one skill of this one and a namesake.
pub fn has_copies(env: &Env, listing: &Listing, skill: &Skill) -> bool {
    let Some(destination) = Destination::of(skill.scope()) else {
        return false;
    };
    let folder_name = skill.folder().and_then(Path::file_name);
    listing.namesakes(skill).any(|other| {
        can_be_adopted(env, skill, destination)
            && can_be_adopted(env, other, destination)
            && other.folder().and_then(Path::file_name) == folder_name
    })
}

/// The present agents that do not look where a skill lies, and have no other of its name.
pub fn agents_without(listing: &Listing, skill: &Skill) -> EnumSet<Agent> {
    let finds_none = |agent: &Agent| {
        listing
            .named(skill.name())
            .all(|copy| listing.seen_by(copy, *agent).why == Why::Elsewhere)
    };
    listing.present_agents().iter().filter(finds_none).collect()
}

impl Adoption {
    pub fn prepare(
        env: &Env,
        listing: &Listing,
        request: &Request,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut adoption = Self {
            groups: Vec::new(),
            failures: Vec::new(),
            destination: request.destination,
            sources: Vec::new(),
        };
        let mut reader = ProvenanceReader::new(env);
        let mut by_name = Vec::new();
        for (name, skills) in chosen(env, listing, request)? {
            match skills
                .iter()
                .map(|skill| read_copy(env, listing, &mut reader, skill))
                .collect::<Result<Vec<_>>>()
            {
                Ok(copies) => by_name.push((name, copies)),
                Err(error) => adoption
                    .failures
                    .push(error.reworded(|cause| format!("{name} is left as it is: {cause}"))),
            }
        }

        if !request.is_offline {
            adoption.find_origins(env, listing, request, &mut by_name, monitor)?;
        }
        for (name, mut copies) in by_name {
            // Without a history, a copy that is like the recorded base is taken to be of the same age.
            let recorded = copies
                .iter()
                .find(|copy| copy.is_tracked)
                .and_then(|copy| copy.origin.clone());
            for copy in copies.iter_mut().filter(|copy| copy.origin.is_none()) {
                copy.origin = recorded
                    .clone()
                    .filter(|origin| origin.version.tree.is_alike(&copy.tree));
            }
            adoption.groups.push(Copies::new(name, copies));
        }
        Ok(adoption)
    }

    fn find_origins(
        &mut self,
        env: &Env,
        listing: &Listing,
        request: &Request,
        by_name: &mut [(String, Vec<SkillCopy>)],
        monitor: &Monitor,
    ) -> Result<()> {
        // A lone copy that some tool keeps up to date needs no search, and a checkout has its own history.
        let is_sought =
            |copy: &SkillCopy, count: usize| (count > 1 || !copy.is_tracked) && !copy.is_anchored;
        let mut places = Vec::new();
        let mut sought = Vec::new();
        for (group, (name, copies)) in by_name.iter().enumerate() {
            for (position, copy) in copies
                .iter()
                .enumerate()
                .filter(|(_, copy)| is_sought(copy, copies.len()))
            {
                places.push((group, position));
                sought.push(Sought::new(name, &copy.tree));
            }
        }
        if sought.is_empty() {
            return Ok(());
        }

        let mut sources: Vec<_> = request
            .sources
            .iter()
            .map(|source| (source.clone(), None))
            .collect();
        for known in provenance::known_sources(env, listing)? {
            if request
                .sources
                .iter()
                .all(|given| given.location != known.source.location)
            {
                sources.push((
                    known.source.clone(),
                    known.opened().map(|open| open.fetched.clone()),
                ));
            }
        }
        let (origins, read) = origin::find(env, &sought, &sources, monitor)?;
        self.sources = read;
        for ((group, position), found) in places.into_iter().zip(origins) {
            let copy = &mut by_name[group].1[position];
            match (&mut copy.origin, found) {
                // A source that is the copy's own folder would have nothing to bring.
                (_, Some(found)) if found.version.folder == copy.folder => {}
                (Some(recorded), Some(found)) => recorded.age = found.age,
                (None, found) => copy.origin = found,
                (Some(_), None) => {}
            }
        }
        Ok(())
    }

    /// Settles a skill for the copy in this folder.
    pub fn keep(&mut self, env: &Env, path: &Path) -> Result<()> {
        let real = file::resolve(&env.expand(path));
        for group in &mut self.groups {
            if let Some(position) = group
                .copies
                .iter()
                .position(|copy| copy.folder == real || *copy.skill.file.real == *real)
            {
                group.keep(position);
                return Ok(());
            }
        }
        Err(Error::failed(format!(
            "{} is none of the copies that are being adopted",
            path.display()
        ))
        .hint("Name a copy's folder."))
    }

    /// Why some skills are left as they are.
    pub fn errors(&self, env: &Env) -> Vec<Error> {
        self.failures
            .iter()
            .cloned()
            .chain(self.groups.iter().filter_map(|group| group.refusal(env)))
            .collect()
    }

    /// What the user has written while settling conflicts. It exists nowhere else until the plan is applied.
    pub fn hand_merged(&self) -> String {
        self.groups
            .iter()
            .flat_map(|group| &group.merge.by_hand)
            .map(String::as_str)
            .collect()
    }

    /// Caches the sources for browsing. A failure only leaves the older copy in the cache.
    pub fn keep_sources(&self) {
        for fetched in &self.sources {
            cache::keep(fetched).ok();
        }
    }
}

/// The copies to adopt, by the name of their folders.
fn chosen(env: &Env, listing: &Listing, request: &Request) -> Result<BTreeMap<String, Vec<Skill>>> {
    let name_of = |skill: &Skill| file::name_of(file::parent(skill.path())).into_owned();
    let mut all: BTreeMap<String, Vec<Skill>> = BTreeMap::new();
    for skill in listing.in_view(View::All).skills {
        // An unchecked agent may not follow links, so its copy is taken only where the user names it.
        let is_wanted = skill.root.approach != Approach::OfOtherAgent
            || request
                .skills
                .iter()
                .any(|named| named.file.real == skill.file.real);
        if is_wanted && can_be_adopted(env, &skill, request.destination) {
            all.entry(name_of(&skill)).or_default().push(skill);
        }
    }
    if request.skills.is_empty() {
        return Ok(all);
    }

    let mut chosen: BTreeMap<String, Vec<Skill>> = BTreeMap::new();
    for skill in &request.skills {
        let name = name_of(skill);
        let copies = chosen
            .entry(name.clone())
            .or_insert_with(|| all.remove(&name).unwrap_or_default());
        if skill.root.plugin.is_some() {
            plugin::ensure_can_be_left(listing, skill)?;
            copies.push(skill.clone());
        } else if copies.is_empty() {
            let message = format!(
                "{} is no folder that lies directly in a root of the {}",
                skill.name(),
                request.destination
            );
            return Err(Error::refused(message).hint(Remedy::AdoptInProject));
        }
    }
    Ok(chosen)
}

fn read_copy(
    env: &Env,
    listing: &Listing,
    reader: &mut ProvenanceReader,
    skill: &Skill,
) -> Result<SkillCopy> {
    let folder = file::parent(&skill.file.real).to_owned();
    let roots = listing.inventory.layout.roots(View::All);
    let is_in_root = roots.iter().any(|root| {
        root.scope == skill.scope() && file::resolve(&root.path) == file::parent(&folder)
    });
    let is_anchored = skill.root.plugin.is_none() && (!is_in_root || folder.join(".git").exists());
    let tree = Tree::read(
        &folder,
        if is_anchored {
            Reading::Own
        } else {
            Reading::Everything
        },
    )?
    .without_litter();

    let provenance = reader.provenance(skill)?;
    let mut origin = None;
    if let Some(receipt) = provenance
        .as_ref()
        .and_then(|provenance| provenance.receipt.as_ref())
    {
        let mut version = Package::of_files(
            &file::name_of(&folder),
            receipt.base(env)?,
            receipt.source.clone(),
            receipt.pin(env)?,
        )?;
        version.upstream_name = receipt.upstream_name.clone();
        origin = Some(FoundOrigin::recorded(version));
    }
    Ok(SkillCopy {
        skill: skill.clone(),
        folder,
        tree,
        origin,
        is_tracked: provenance.is_some(),
        is_anchored,
    })
}
