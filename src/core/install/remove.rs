//! Removing skills, with their links and records.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use super::{
    lock::{self, LockEdits},
    provenance::{self, Receipt},
    toggle,
};
use crate::core::{
    change::{Node, Plan},
    host::{Listing, Root, Scope, Skill, View},
    remedy::Remedy,
    skill::file::is_skill_file,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

/// The most links that are followed in a row, as in Linux.
const LINK_LIMIT: usize = 40;

/// A file, a folder or a link by which a skill lies in a root.
struct Entry<'a> {
    /// With the links on the way to it resolved.
    path: PathBuf,
    root: &'a Root,
}

/// Plans removing skills, together with the links, records and disabling entries that would be left pointless.
pub fn plan(env: &Env, listing: &Listing, skills: &[Skill]) -> Result<Plan> {
    let mut plan = Plan::new(format!("Remove {}", Skill::names(skills)));
    let mut entries = Vec::new();
    for skill in skills {
        ensure_removable(env, listing, skill)?;
        entries.extend(entries_to_remove(listing, skill));
        listing.note_rivals(&mut plan, env, skill);
    }
    let doomed: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
    let is_deleted = |path: &Path| path.ancestors().any(|step| doomed.contains(step));

    let named: HashSet<&Path> = skills.iter().map(|skill| &*skill.file.real).collect();
    let mut removed = Vec::new();
    for skill in &listing.skills {
        let is_named = named.contains(&*skill.file.real);
        let mut is_still_reached = false;
        for path in listing.inventory.paths_to(&skill.file.real) {
            match find_breakage(path, &doomed) {
                None => is_still_reached = true,
                Some(Breakage::Deleted) => {}
                Some(Breakage::Dangles(link)) => {
                    entries.extend(dangling_entry(&mut plan, env, listing, link))
                }
            }
        }
        if is_deleted(&skill.file.real) && !is_named {
            plan.note(format!(
                "{} lies inside, and goes too: {}.",
                skill.name(),
                env.short(&skill.file.real)
            ));
        } else if !is_deleted(&skill.file.real) && is_named && skill.file.is_readable() {
            plan.note(format!(
                "Only the link goes; {} stays.",
                env.short(&skill.file.real)
            ));
        }
        if !is_still_reached {
            removed.push(skill);
        }
    }

    // Links go first, so that a kill leaves none dangling.
    entries.sort_by_cached_key(|entry| !entry.path.is_symlink());
    for entry in entries {
        if !is_deleted(file::parent(&entry.path)) {
            plan.replace(&entry.path, Node::Absent, &entry.root.path)?;
        }
    }
    let mut locks = LockEdits::default();
    for skill in &removed {
        if is_deleted(&skill.file.real) {
            forget_source(&mut plan, &mut locks, env, skill)?;
        }
    }
    locks.add_to(&mut plan, env)?;
    toggle::clear_entries(&mut plan, env, listing, &removed)?;
    Ok(plan)
}

fn ensure_removable(env: &Env, listing: &Listing, skill: &Skill) -> Result<()> {
    if let Some(plugin) = &skill.root.plugin {
        return Err(Error::refused(format!(
            "{} belongs to the plugin {}",
            skill.name(),
            plugin.name
        ))
        .hint("Uninstall or disable the plugin in its host."));
    }
    if listing.inventory.paths_to(&skill.file.real).is_empty() {
        return Err(
            Error::refused(format!("{} lies in no skill root", env.short(&skill.path)))
                .hint(Remedy::RemoveListedSkill),
        );
    }
    Ok(())
}

fn root_of<'a>(listing: &'a Listing, path: &Path) -> Option<&'a Root> {
    let roots = listing.inventory.layout.roots(View::All).iter();
    let root = roots
        .filter(|root| path.starts_with(&root.path))
        .max_by_key(|root| root.path.as_os_str().len())?;
    Some(root)
}

/// What a skill has in the roots of its scope.
fn entries_to_remove<'a>(listing: &'a Listing, skill: &Skill) -> Vec<Entry<'a>> {
    let mut places = Vec::new();
    for path in listing.inventory.paths_to(&skill.file.real) {
        let Some(root) = root_of(listing, path).filter(|root| root.scope == skill.scope()) else {
            continue;
        };
        let has_folder = skill.folder().is_some() && root.path != file::parent(path);
        places.push((if has_folder { file::parent(path) } else { path }, root));
    }

    // Where this scope only links to the skill, the original is somebody else's.
    let holds_the_file =
        |path: &Path| !path.is_symlink() && skill.file.real.starts_with(file::resolve(path));
    let is_owned = places.iter().any(|(path, _)| holds_the_file(path));
    let mut entries = Vec::new();
    for (path, root) in places {
        let path = if is_owned && holds_the_file(path) {
            path.to_owned()
        } else {
            link_part(path)
        };
        entries.push(Entry {
            path: file::resolve_parent(&path),
            root,
        });
    }
    entries
}

/// A folder that only links to a skill's file may hold other things of the user's, and then only the link goes.
fn link_part(path: &Path) -> PathBuf {
    let children = if path.is_symlink() {
        Vec::new()
    } else {
        file::children(path)
    };
    let link = children.iter().find(|child| is_skill_file(child));
    match link {
        Some(link) if children.len() > 1 => link.clone(),
        _ => path.to_owned(),
    }
}

/// How a path to a skill stops working.
enum Breakage<'a> {
    /// It goes, or a folder on the way does.
    Deleted,
    /// This part of it is a link that stays, and that will lead nowhere.
    Dangles(&'a Path),
}

fn find_breakage<'a>(path: &'a Path, doomed: &HashSet<PathBuf>) -> Option<Breakage<'a>> {
    let steps: Vec<_> = path.ancestors().collect();
    let mut real = PathBuf::new();
    for step in steps.into_iter().rev() {
        real.extend(step.components().next_back());
        if doomed.contains(&real) {
            return Some(Breakage::Deleted);
        }
        if let Ok(target) = real.read_link() {
            match follow(file::parent(&real), &target, doomed, LINK_LIMIT) {
                Some(resolved) => real = resolved,
                None => return Some(Breakage::Dangles(step)),
            }
        }
    }
    None
}

/// Where a link in a real folder leads, or `None` if the way there passes something doomed.
fn follow(
    folder: &Path,
    target: &Path,
    doomed: &HashSet<PathBuf>,
    links_left: usize,
) -> Option<PathBuf> {
    let mut real = folder.to_owned();
    for part in target.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            _ => real.push(part),
        }
        if doomed.contains(&real) {
            return None;
        }
        if links_left > 0
            && let Ok(next) = real.read_link()
        {
            real = follow(file::parent(&real), &next, doomed, links_left - 1)?;
        }
    }
    Some(real)
}

/// The entry to remove for a link that would dangle, unless it is not the user's to remove.
fn dangling_entry<'a>(
    plan: &mut Plan,
    env: &Env,
    listing: &'a Listing,
    link: &Path,
) -> Option<Entry<'a>> {
    let Some(root) =
        root_of(listing, link).filter(|root| root.scope != Scope::Plugin && root.path != link)
    else {
        plan.note(format!(
            "{} is a link to what is removed, and will lead nowhere.",
            env.short(link)
        ));
        return None;
    };
    let folder = file::parent(link);
    let path = if is_skill_file(link) && folder != root.path && !folder.is_symlink() {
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

/// Takes a skill out of the lock that names it, and drops its receipt.
fn forget_source(plan: &mut Plan, locks: &mut LockEdits, env: &Env, skill: &Skill) -> Result<()> {
    let Some(folder) = skill.folder().map(file::resolve) else {
        return Ok(());
    };
    let name = file::name_of(&folder);
    match provenance::project_of(env, skill) {
        Some(project) if lock::means(&project, &folder) => locks.remove(&project, &name),
        None if lock::means(env.home(), &folder) && skill.scope() == Scope::User => {
            locks.remove_globally(&name)
        }
        _ => {}
    }
    Receipt::remove(plan, env, &folder)
}
