//! Removing skills, with their links and records.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::{lock, lock::LockEdits, provenance, provenance::Receipt};
use crate::core::{
    agent::{Listing, Root, Scope, Skill, View},
    change::Plan,
    files::Node,
    install::sets,
    skill::file::is_skill_file,
    switch,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
    },
};

/// A file, a folder or a link by which a skill lies in a root.
struct Entry<'a> {
    /// Its path, with the links on the way to it resolved.
    path: PathBuf,
    root: &'a Root,
}

/// Plans removing skills, together with the links, records and disabling entries that would be
/// left pointless.
pub fn plan(env: &Env, listing: &Listing, skills: &[Skill]) -> Result<Plan> {
    let mut plan = Plan::new(format!("Remove {}", Skill::names(skills)));
    let mut entries = Vec::new();
    for skill in skills {
        ensure_removable(env, listing, skill)?;
        plan.reach_by(skill.path());
        entries.extend(entries_to_remove(listing, skill));
        listing.note_namesakes(&mut plan, env, skill);
    }
    let deletions = Deletions::of(&entries);

    // Any listed skill may be affected, since it can lie in a deleted folder, or link into one.
    let named_files: HashSet<&Path> = skills.iter().map(|skill| &*skill.file.real).collect();
    let mut removed = Vec::new();
    for skill in &listing.skills {
        let mut is_still_reached = false;
        for path in listing.inventory.paths_to(&skill.file.real) {
            match deletions.breakage_of(path) {
                None => is_still_reached = true,
                Some(Breakage::Deleted) => {}
                Some(Breakage::Dangles(link)) => {
                    entries.extend(dangling_entry(&mut plan, env, listing, link));
                }
            }
        }
        note_side_effect(&mut plan, env, skill, &named_files, &deletions);
        if !is_still_reached {
            removed.push(skill);
        }
    }

    delete_entries(&mut plan, entries, &deletions)?;
    let mut locks = LockEdits::default();
    for skill in &removed {
        if deletions.covers(&skill.file.real) {
            forget_source(&mut plan, &mut locks, env, skill)?;
        }
    }
    locks.add_to(&mut plan, env)?;
    switch::clear_entries(&mut plan, env, listing, &removed)?;
    sets::forget(&mut plan, env, listing, &removed)?;
    listing.note_effects(&mut plan, env);
    listing.note_dependents(&mut plan, skills);
    Ok(plan)
}

fn ensure_removable(env: &Env, listing: &Listing, skill: &Skill) -> Result<()> {
    if let Some(plugin) = &skill.root.plugin {
        let message = format!("{} belongs to the plugin {}", skill.name(), plugin.name);
        return Err(Error::refused(message).hint("Uninstall or disable the plugin in its agent."));
    }
    if skill.is_uninstalled() {
        let message = format!("{} is not installed, and this is its source", skill.name());
        return Err(Error::refused(message).hint("Delete it from the repository yourself."));
    }
    if listing.inventory.paths_to(&skill.file.real).is_empty() {
        let message = format!("{} lies in no skill root", env.short(&skill.path));
        return Err(Error::refused(message).hint(Remedy::RemoveListedSkill));
    }
    Ok(())
}

/// The innermost root that holds a path.
fn root_of<'a>(listing: &'a Listing, path: &Path) -> Option<&'a Root> {
    let roots = listing.inventory.layout.roots(View::All).iter();
    let root = roots
        .filter(|root| path.starts_with(&root.path) && root.repository.is_none())
        .max_by_key(|root| root.path.as_os_str().len())?;
    Some(root)
}

/// The entries that a skill has in the roots of its scope.
fn entries_to_remove<'a>(listing: &'a Listing, skill: &Skill) -> Vec<Entry<'a>> {
    let mut places = Vec::new();
    for path in listing.inventory.paths_to(&skill.file.real) {
        if let Some(root) = root_of(listing, path)
            && root.scope == skill.scope()
        {
            let has_folder = skill.folder().is_some() && root.path != file::parent(path);
            let place = if has_folder { file::parent(path) } else { path };
            places.push((place, root));
        }
    }

    // Where this scope only links to the skill, only the link is removed.
    let mut entries = Vec::new();
    for (place, root) in places {
        let holds_original =
            !place.is_symlink() && skill.file.real.starts_with(file::resolve(place));
        let path = if holds_original {
            place.to_owned()
        } else {
            link_part(place)
        };
        entries.push(Entry {
            path: file::resolve_parent(&path),
            root,
        });
    }
    entries
}

/// The part to remove of a place that only links to a skill.
///
/// That is all of it, unless it is a folder that holds other things of the user's beside the link
/// to the skill's file. Then only the link goes.
fn link_part(place: &Path) -> PathBuf {
    if place.is_symlink() {
        return place.to_owned();
    }
    let children = file::children(place);
    match children.iter().find(|child| is_skill_file(child)) {
        Some(link) if children.len() > 1 => link.clone(),
        _ => place.to_owned(),
    }
}

/// How a path to a skill stops working.
enum Breakage<'a> {
    /// The path is deleted, or a folder above it is.
    Deleted,
    /// This part of the path is a link that stays, and that will dangle.
    Dangles(&'a Path),
}

/// The paths that are deleted for the skills that the user named.
struct Deletions {
    paths: HashSet<PathBuf>,
}

impl Deletions {
    fn of(entries: &[Entry]) -> Self {
        Self {
            paths: entries.iter().map(|entry| entry.path.clone()).collect(),
        }
    }

    /// Whether a real path is deleted, by itself or with a folder above it.
    fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|step| self.paths.contains(step))
    }

    /// How the deletions break a path, or `None` if it keeps working.
    fn breakage_of<'a>(&self, path: &'a Path) -> Option<Breakage<'a>> {
        let broken = path
            .ancestors()
            .take_while(|step| self.lies_on_way_to(step))
            .last()?;
        if self.paths.contains(&file::resolve_parent(broken)) {
            Some(Breakage::Deleted)
        } else {
            Some(Breakage::Dangles(broken))
        }
    }

    /// Whether a path leads to or through something that is deleted.
    fn lies_on_way_to(&self, path: &Path) -> bool {
        let mut is_met = false;
        file::follow(path, |real| {
            is_met |= self.paths.contains(real);
            real.read_link().ok()
        });
        is_met
    }
}

/// The entry to remove for a link that would dangle, unless it is not the user's to remove.
/// Either way, the plan gets a note.
fn dangling_entry<'a>(
    plan: &mut Plan,
    env: &Env,
    listing: &'a Listing,
    link: &Path,
) -> Option<Entry<'a>> {
    let root = match root_of(listing, link) {
        Some(root) if root.scope != Scope::Plugin && root.path != link => root,
        _ => {
            plan.note(format!(
                "{} is a link to what is removed, and will lead nowhere.",
                env.short(link)
            ));
            return None;
        }
    };

    let folder = file::parent(link);
    let has_own_folder = is_skill_file(link) && folder != root.path && !folder.is_symlink();
    let path = if has_own_folder {
        link_part(folder)
    } else {
        link.to_owned()
    };
    plan.note(format!(
        "{} goes too, since it only links to what is removed.",
        env.short(&path)
    ));
    Some(Entry {
        path: file::resolve_parent(&path),
        root,
    })
}

/// Notes where a skill's file is deleted though the user did not name it, or kept though they did.
fn note_side_effect(
    plan: &mut Plan,
    env: &Env,
    skill: &Skill,
    named_files: &HashSet<&Path>,
    deletions: &Deletions,
) {
    let real: &Path = &skill.file.real;
    let is_named = named_files.contains(real);
    let is_deleted = deletions.covers(real);

    if is_deleted && !is_named {
        plan.note(format!(
            "{} lies inside, and goes too: {}.",
            skill.name(),
            env.short(real)
        ));
    } else if !is_deleted && is_named && skill.file.is_readable() {
        plan.note(format!("Only the link goes; {} stays.", env.short(real)));
    }
}

/// Plans deleting each entry that does not already go with a folder above it.
fn delete_entries(plan: &mut Plan, mut entries: Vec<Entry>, deletions: &Deletions) -> Result<()> {
    // Links go first, so that a kill leaves none dangling.
    entries.sort_by_cached_key(|entry| !entry.path.is_symlink());
    for entry in entries {
        if !deletions.covers(file::parent(&entry.path)) {
            plan.replace(&entry.path, Node::Absent, &entry.root.path)?;
        }
    }
    Ok(())
}

/// Takes a skill out of the lock that names it, and drops its receipt.
fn forget_source(plan: &mut Plan, locks: &mut LockEdits, env: &Env, skill: &Skill) -> Result<()> {
    let Some(folder) = skill.folder().map(file::resolve) else {
        return Ok(());
    };
    let name = file::name_of(&folder);
    match provenance::project_of(env, skill) {
        Some(project) if lock::means(&project, &folder) => locks.remove(&project, &name),
        None if lock::means(env.home(), &folder) && skill.scope() == Scope::User => {
            locks.remove_globally(&name);
        }
        _ => {}
    }
    Receipt::remove(plan, env, &folder)
}
