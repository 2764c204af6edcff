//! Moving skills between the project and the user's own folders, with their links and records.

use std::{
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use foldhash::HashSet;

use super::{
    lock::{Entry, LockEdits},
    package,
    placement::{self, Destination, Placement},
    provenance::{Installer, Provenance, ProvenanceReader},
    toggle::{self, SwitchEdits},
};
use crate::core::{
    change::{Leaf, Node, Plan, Tree},
    host::{Host, Listing, Scope, Skill, View, Why},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

/// The bits of a folder's mode that let others than its owner in.
const OTHERS_MAY_ENTER: u32 = 0o011;

/// A planned move.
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
        switches: SwitchEdits::new(env),
        new_places: HashSet::default(),
    };
    let mut first_file = None;
    for skill in skills {
        let new_file = mover.relocate(skill)?;
        first_file.get_or_insert(new_file);
    }

    let Mover {
        mut plan,
        locks,
        switches,
        ..
    } = mover;
    locks.add_to(&mut plan, env)?;
    if let Some(error) = switches.add_to(&mut plan).into_iter().next() {
        return Err(error);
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
    switches: SwitchEdits<'a>,
    new_places: HashSet<PathBuf>,
}

impl Mover<'_> {
    /// Plans one skill's move, and gives the real path that its file will have.
    fn relocate(&mut self, skill: &Skill) -> Result<PathBuf> {
        let old_folder = self.movable_folder(skill)?;
        let places = self.places_of(skill);
        let original = places.iter().find(|place| **place == old_folder);
        let old_place = original
            .cloned()
            .unwrap_or_else(|| file::resolve_parent(file::parent(&skill.path)));

        let root = self.matching_root(file::parent(&old_place));
        let new_place = file::resolve(&root).join(old_place.file_name().unwrap_or_default());
        // A skill that lies outside every root, such as in its author's checkout, stays there. Only its link moves.
        let node = match original {
            Some(_) => Node::Folder(self.tree_for(&old_folder, &new_place)?),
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

        for place in places.iter().filter(|place| **place != new_place) {
            self.plan
                .replace(place, Node::Absent, file::parent(place))?;
        }
        self.link(skill, &new_place)?;
        if original.is_none() {
            return Ok(skill.file.real.to_path_buf());
        }

        let new_file = new_place.join(skill.file.real.file_name().unwrap_or_default());
        if let Some(provenance) = self.provenances.provenance(skill)? {
            self.move_records(&provenance, &new_place)?;
        }
        toggle::follow_move(&mut self.switches, self.listing, skill, &new_file)?;
        self.listing.note_rivals(&mut self.plan, self.env, skill);
        Ok(new_file)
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
        let new_scope = self.destination.scope(self.env);
        for view in View::every().filter(|view| *view != View::All) {
            let roots = layout.roots(view);
            let reads_old_root = roots.iter().any(|root| {
                old_root.starts_with(file::resolve(&root.path)) && is_agents_own(&root.path)
            });
            if !reads_old_root {
                continue;
            }
            let new_root = roots
                .iter()
                .find(|root| root.scope == new_scope && is_agents_own(&root.path));
            if let Some(root) = new_root {
                return root.path.clone();
            }
        }
        usual
    }

    /// Reads a folder for its new place. A relative link that leads out of it is made to lead to the same file.
    fn tree_for(&mut self, old_folder: &Path, new_folder: &Path) -> Result<Tree> {
        if let Ok(metadata) = old_folder.metadata()
            && metadata.permissions().mode() & OTHERS_MAY_ENTER == 0
        {
            let note = format!(
                "Only you may enter {}. The new folder gets the usual mode.",
                self.env.short(old_folder)
            );
            self.plan.note(note);
        }

        let mut tree = Tree::read(old_folder, &[])?;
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
        Ok(tree)
    }

    /// Links the skill for each present agent that found it before, and would not in its new place.
    fn link(&mut self, skill: &Skill, new_place: &Path) -> Result<()> {
        let finds_it = |host: &Host| self.listing.seen_by(skill, *host).why != Why::Elsewhere;
        let hosts: Vec<_> = self
            .listing
            .present_hosts()
            .iter()
            .filter(finds_it)
            .collect();
        if hosts.is_empty() {
            return Ok(());
        }
        let placement = Placement {
            destination: self.destination,
            hosts,
            force: false,
        };
        placement::link(
            &mut self.plan,
            self.env,
            &self.listing.inventory.layout,
            new_place,
            &placement,
        )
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
            let mut entry = Entry::of_source(&provenance.source, &pin, owner);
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
                    .set_entry(env.project(), &name, entry_for(env.project()));
            }
            // Nothing but the lock knows this skill's source.
            (Destination::User, Installer::Npx) => {
                self.locks.set_globally(&name, entry_for(env.home()))
            }
            (Destination::User, Installer::Skilldeck | Installer::Gh) => {}
        }
        Ok(())
    }
}
