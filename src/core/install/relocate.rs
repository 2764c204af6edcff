//! Moving skills between the project and the user's own folders, with their links and records.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use foldhash::HashSet;

use super::{
    lock::{LockEdits, LockEntry},
    provenance::{Installer, Provenance, ProvenanceReader},
};
use crate::core::{
    agent::{
        Agent, Listing, Scope, Skill, View, Why,
        discovery::forecast::{Forecast, Overlay},
        others::OtherAgent,
        placement,
        placement::{Destination, Placement},
    },
    change::Plan,
    files,
    files::{FileRole, Leaf, Node, Reading, Tree},
    install::lock,
    learn::memory::{copy, copy::Audience},
    source::package,
    switch::{keep, keep::Changed},
    sys::{
        env::Env,
        error::{Error, Result},
        file, git,
        remedy::Remedy,
        text,
    },
};

pub struct Relocation {
    pub plan: Plan,
    /// Where the first skill's file will really be.
    pub first_file: Option<PathBuf>,
}

/// Plans moving skills to the project or to the user.
pub fn plan(
    env: &Env,
    listing: &Listing,
    skills: &[Skill],
    destination: Destination,
) -> Result<Relocation> {
    if env.project() == env.home() {
        return Err(
            Error::refused("there is no project here: this folder is your home")
                .hint("Start skilldeck in the project."),
        );
    }
    let mut mover = Mover {
        env,
        listing,
        destination,
        plan: Plan::new(format!(
            "Move {} to the {destination}",
            Skill::names(skills)
        )),
        provenances: ProvenanceReader::new(env),
        locks: LockEdits::default(),
        moved_folders: Vec::new(),
        new_places: HashSet::default(),
    };
    let mut changed = Vec::new();
    for skill in skills {
        changed.push(Changed {
            skill,
            real: mover.relocate(skill)?,
        });
    }
    let first_file = changed.first().map(|first| first.real.clone());
    changed.extend(mover.follow_with_links()?);

    let Mover {
        mut plan, locks, ..
    } = mover;
    locks.add_to(&mut plan, env)?;
    let forecast = Forecast::of(listing, &plan);
    if let Some(side_effect) = keep::keep_switches(
        &mut plan,
        env,
        listing,
        &forecast,
        &changed,
        keep::Newcomers::HaveItOff,
    )?
    .first()
    {
        return Err(Error::refused(&side_effect.cause)
            .hint("Nothing was moved. Take out the entry that would do that."));
    }
    plan.note(match destination {
        Destination::Project => "Your other projects lose what moves here.",
        Destination::User => {
            "Whoever shares this project loses what moves out of it. Learnings stay where they are."
        }
    });
    Ok(Relocation { plan, first_file })
}

/// Collects the changes for one request, skill by skill.
struct Mover<'a> {
    env: &'a Env,
    listing: &'a Listing,
    destination: Destination,
    plan: Plan,
    provenances: ProvenanceReader<'a>,
    locks: LockEdits,
    /// Each folder that moves, with its new place.
    moved_folders: Vec<(PathBuf, PathBuf)>,
    new_places: HashSet<PathBuf>,
}

impl<'a> Mover<'a> {
    /// Plans one skill's move, and gives the real path that its file will have.
    fn relocate(&mut self, skill: &Skill) -> Result<PathBuf> {
        let old_folder = self.movable_folder(skill)?;
        self.plan.reach_by(skill.path());
        let places = self.places_of(skill);
        let original = places.iter().find(|place| **place == old_folder);
        let old_place = original
            .cloned()
            .unwrap_or_else(|| file::resolve_parent(file::parent(&skill.path)));

        let root = self.matching_root(file::parent(&old_place));
        let new_place = file::resolve(&root).join(old_place.file_name().unwrap_or_default());
        // A skill that lies outside every root, such as in its author's checkout, stays there. Only its link moves.
        let node = match original {
            Some(_) => {
                let mut tree = Tree::read(&old_folder, Reading::Everything)?;
                if self.destination == Destination::Project {
                    ignore_private(&mut self.plan, self.env, &old_folder, &new_place, &tree)?;
                }
                refit(
                    &mut self.plan,
                    self.env,
                    &mut tree,
                    [&old_folder, &new_place],
                    self.destination,
                )?;
                Node::Folder(tree)
            }
            None => Node::Link(old_folder.clone()),
        };
        let is_own_link = places.contains(&new_place) && new_place != old_folder;
        let is_first_here = self.new_places.insert(new_place.clone());
        let is_free = *self.plan.replace(&new_place, node, &root)? == Node::Absent || is_own_link;
        if !is_free || !is_first_here {
            let message = format!("{} is already there", self.env.short(&new_place));
            return Err(Error::refused(message)
                .hint("Nothing was moved. Remove or rename one of the two first."));
        }

        if original.is_some() {
            self.plan.take_attributes(&new_place, &old_folder)?;
            self.moved_folders
                .push((old_folder.clone(), new_place.clone()));
        }
        for place in places.iter().filter(|place| **place != new_place) {
            self.plan
                .replace(place, Node::Absent, file::parent(place))?;
        }
        self.link(skill, &new_place)?;
        if original.is_none() {
            copy::refit(&mut self.plan, self.env, skill, Audience::Anyone)?;
            return Ok(skill.file.real.to_path_buf());
        }

        let new_file = new_place.join(skill.file.real.file_name().unwrap_or_default());
        if let Some(provenance) = self.provenances.provenance(skill)? {
            self.move_records(&provenance, &new_place)?;
        }

        self.listing.note_namesakes(&mut self.plan, self.env, skill);
        Ok(new_file)
    }

    /// Points each link that led into a moved folder at its new place. It gives the skills that lay inside.
    fn follow_with_links(&mut self) -> Result<Vec<Changed<'a>>> {
        let new_path = |old: &Path| {
            self.moved_folders.iter().find_map(|(from, to)| {
                Some(file::join_unless_empty(to, old.strip_prefix(from).ok()?))
            })
        };
        let overlay = Overlay::new(&self.plan);
        let mut links = BTreeMap::new();
        let mut inside = Vec::new();
        for skill in &self.listing.skills {
            let Some(real) = new_path(&skill.file.real) else {
                continue;
            };
            for path in self.listing.inventory.paths_to(&skill.file.real) {
                if let Some(link) = overlay.dead_link_on(path)
                    && let Some(target) = new_path(&file::resolve(link))
                {
                    links.insert(link, target);
                }
            }
            if !self.new_places.contains(file::parent(&real)) {
                inside.push(Changed { skill, real });
            }
        }

        for (link, target) in links {
            self.plan.note(format!(
                "{} links into what moves, and follows it.",
                self.env.short(link)
            ));
            let target = file::relative(&file::resolve(file::parent(link)), &target);
            self.plan
                .replace(link, Node::Link(target), file::parent(link))?;
        }
        Ok(inside)
    }

    /// The real folder of a skill that can be moved.
    fn movable_folder(&self, skill: &Skill) -> Result<PathBuf> {
        let name = skill.name();
        let scope = skill.scope();
        if scope == self.destination.scope(self.env) {
            return Err(Error::refused(format!(
                "{name} already belongs to the {scope}"
            )));
        }
        if skill.is_in_set() {
            return Err(Error::refused(format!("{name} is in a set")).hint(Remedy::ManageSets));
        }
        if !matches!(scope, Scope::User | Scope::Project) {
            let message =
                format!("{name} is neither yours nor the project's, but in the scope \"{scope}\"");
            return Err(Error::refused(message).hint("Install a copy from its folder instead."));
        }
        match skill.real_folder() {
            Some(folder) => Ok(folder.to_owned()),
            None => Err(Error::refused(format!(
                "{name} has no folder of its own that holds its file"
            ))
            .hint("Move its file by hand.")),
        }
    }

    /// The skill's folder and the links to it, as far as they lie in the user's and the project's roots.
    fn places_of(&self, skill: &Skill) -> Vec<PathBuf> {
        let roots = self.listing.inventory.layout.roots(View::All);
        let mut places = Vec::new();
        for path in self.listing.inventory.paths_to(&skill.file.real) {
            let is_in_reach = roots.iter().any(|root| {
                matches!(root.scope, Scope::User | Scope::Project)
                    && file::parent(path).starts_with(&root.path)
            });
            let place = file::resolve_parent(if path.is_symlink() {
                path
            } else {
                file::parent(path)
            });
            if is_in_reach && !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }

    /// The root at the destination that corresponds to the one that a skill leaves, so that the same agents read it.
    fn matching_root(&self, old_root: &Path) -> PathBuf {
        let layout = &self.listing.inventory.layout;
        let usual = self.destination.root(self.env);
        if old_root == file::resolve(&self.destination.other().root(self.env)) {
            return usual;
        }

        let is_agents_own = |root: &Path| !root.ends_with(".agents/skills");
        for agent in Agent::all() {
            let reads_old_root = layout.roots(View::Agent(agent)).iter().any(|root| {
                old_root.starts_with(file::resolve(&root.path)) && is_agents_own(&root.path)
            });
            if !reads_old_root {
                continue;
            }

            let new_roots = self.destination.roots_of(self.env, layout, agent);
            if let Some(root) = new_roots.into_iter().find(|root| is_agents_own(root)) {
                return root;
            }
        }
        usual
    }

    /// Links the skill for each present agent that found it before, and would not in its new place.
    fn link(&mut self, skill: &Skill, new_place: &Path) -> Result<()> {
        let finds_it = |agent: &Agent| self.listing.seen_by(skill, *agent).why != Why::Elsewhere;
        let agents: Vec<_> = self
            .listing
            .present_agents()
            .iter()
            .filter(finds_it)
            .collect();
        let other_agents = self.other_agents_to_link(skill);
        if agents.is_empty() && other_agents.is_empty() {
            return Ok(());
        }
        let placement = Placement {
            destination: self.destination,
            other_agents,
            ..Placement::for_agents(agents)
        };
        placement::link(
            &mut self.plan,
            self.env,
            &self.listing.inventory.layout,
            new_place,
            &placement,
        )
    }

    /// The unchecked agents that have the skill in a folder of theirs. One that has no folder at the destination loses it.
    fn other_agents_to_link(&mut self, skill: &Skill) -> Vec<OtherAgent> {
        let inventory = &self.listing.inventory;
        let paths = inventory.paths_to(&skill.file.real);
        let mut to_link = Vec::new();
        for agent in &inventory.layout.other_agents {
            let old_root = self.destination.other().root_of_other(self.env, agent);
            if !old_root.is_ok_and(|root| paths.iter().any(|path| path.starts_with(&root))) {
                continue;
            }
            match self.destination.root_of_other(self.env, agent) {
                Ok(_) => to_link.push(agent.clone()),
                Err(error) => self.plan.note(format!(
                    "{} loses {}, since {error}.",
                    agent.name,
                    skill.name()
                )),
            }
        }
        to_link
    }

    /// Moves the receipt, and the entry from one lock to the other.
    fn move_records(&mut self, provenance: &Provenance, new_folder: &Path) -> Result<()> {
        let env = self.env;
        let name = file::name_of(new_folder);
        let mut pin = provenance.pin.clone();
        if let Some(receipt) = &provenance.receipt {
            pin = receipt.pin(env)?;
            receipt.relocate(&mut self.plan, env, new_folder)?;
        }
        let entry_for = |owner| {
            let mut entry = LockEntry::of_source(&provenance.source, &pin, owner);
            entry.upstream_name = provenance.upstream_name.clone();
            entry
        };

        if let Some(project) = &provenance.locked_in {
            self.locks.remove(project, &name);
        }
        match (self.destination, provenance.installer) {
            (Destination::Project, _) => {
                self.locks.remove_globally(&name);
                self.locks
                    .set_entry(lock::owner(env), &name, entry_for(lock::owner(env)));
            }
            // Only a lock records this skill's source, so the global lock has to take the entry.
            (Destination::User, Installer::Npx) => {
                self.locks.set_globally(&name, entry_for(env.home()))
            }
            (Destination::User, Installer::Skilldeck | Installer::Gh) => {}
        }
        Ok(())
    }
}

/// Fits a folder's files to their new place. A relative link that leads out of it is made to lead to the same file.
pub(super) fn refit(
    plan: &mut Plan,
    env: &Env,
    tree: &mut Tree,
    [old_folder, new_folder]: [&Path; 2],
    destination: Destination,
) -> Result<()> {
    let audience = match destination {
        Destination::Project => Audience::Project,
        Destination::User => Audience::User,
    };
    copy::refit_moved(plan, env, tree, [old_folder, new_folder], audience)?;

    for (path, leaf) in &mut tree.leaves {
        if let Leaf::Link(target) = leaf
            && target.is_relative()
            && package::ever_steps_out(&file::parent(path).join(&*target))
        {
            let mut real = file::resolve(&old_folder.join(path));
            if let Ok(inside) = real.strip_prefix(old_folder) {
                real = new_folder.join(inside);
            }
            *target = file::relative(file::parent(&new_folder.join(path)), &real);
        }
    }
    Ok(())
}

/// Has git ignore the private files of a skill that moves into the project.
pub(super) fn ignore_private(
    plan: &mut Plan,
    env: &Env,
    old_folder: &Path,
    new_folder: &Path,
    tree: &Tree,
) -> Result<()> {
    let project = env.project();
    let mut lines = BTreeSet::new();
    for (inside, privacy) in files::private_in(env, old_folder, tree) {
        let path = new_folder.join(&inside);
        // A whole folder that is no part of the skill needs only one line.
        let outermost = inside
            .ancestors()
            .filter(|step| FileRole::of(step) != FileRole::Own)
            .last();
        let ignored = new_folder.join(outermost.unwrap_or(&inside));
        if outermost.is_none() {
            let note = format!(
                "{} {privacy}, so git is told to ignore it.",
                env.short(&path)
            );
            plan.note_withheld(&old_folder.join(&inside), note);
        }
        if let Ok(in_project) = ignored.strip_prefix(project) {
            lines.insert(git::ignore_line(in_project));
        }
    }

    plan.edit(&project.join(".gitignore"), |old| {
        let mut new = old.to_vec();
        let line_end = text::line_end(old).as_bytes();
        for line in &lines {
            if !new.is_empty() && !new.ends_with(b"\n") {
                new.extend(line_end);
            }
            new.extend(line);
            new.extend(line_end);
        }
        Ok(new)
    })
}
