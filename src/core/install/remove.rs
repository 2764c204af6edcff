//! Removing skills, with their links and records.

use std::path::Path;

use super::{
    lock,
    provenance::{self, Receipt},
};
use crate::core::{
    change::{Node, Plan},
    host::{Listing, Scope, Skill, View},
    skill::file::is_skill_file,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

pub fn plan(env: &Env, listing: &Listing, skills: &[Skill]) -> Result<Plan> {
    let mut plan = Plan::new(format!("Remove {}", Skill::names(skills)));
    for skill in skills {
        if let Some(plugin) = &skill.root.plugin {
            return Err(Error::refused(format!("{} belongs to the plugin {}", skill.name(), plugin.name))
                .hint("Uninstall or disable the plugin in its host."));
        }
        if listing.inventory.paths_to(&skill.file.real).is_empty() {
            return Err(Error::refused(format!("{} lies in no skill root", env.short(&skill.path)))
                .hint("Only skills that `skilldeck list` shows can be removed."));
        }
        remove(&mut plan, env, listing, skill)?;
        listing.note_rivals(&mut plan, env, skill);
    }
    Ok(plan)
}

fn remove(plan: &mut Plan, env: &Env, listing: &Listing, skill: &Skill) -> Result<()> {
    let roots = listing.inventory.layout.roots(View::All);
    let root_of = |path: &Path| {
        roots.iter().filter(|root| path.starts_with(&root.path)).max_by_key(|root| root.path.as_os_str().len())
    };
    let own_part = |path| {
        if skill.folder().is_some() && root_of(path).is_some_and(|root| root.path != file::parent(path)) {
            file::parent(path)
        } else {
            path
        }
    };
    let mut places: Vec<_> = listing
        .inventory
        .paths_to(&skill.file.real)
        .into_iter()
        .filter_map(|path| Some((own_part(path), root_of(path)?)))
        .collect();
    let holds_the_file = |path: &Path| !path.is_symlink() && skill.file.real.starts_with(file::resolve(path));
    // Where this scope only links to the skill, the original is somebody else's.
    let owned = places.iter().any(|(path, root)| root.scope == skill.scope() && holds_the_file(path));
    places.retain(|(path, root)| {
        root.scope == skill.scope() || owned && root.scope != Scope::Plugin && path.is_symlink()
    });
    places.sort_by_key(|(path, _)| !path.is_symlink());
    for (path, root) in &places {
        // A folder that only links to the file may hold other things of the user's.
        let children = if owned || path.is_symlink() { Vec::new() } else { file::children(path) };
        let link = children.iter().find(|child| is_skill_file(child)).filter(|_| children.len() > 1);
        plan.replace(link.map_or(path, |link| link), Node::Absent, &root.path)?;
    }
    if !owned {
        if skill.file.is_readable() {
            plan.note(format!("Only the link goes; {} stays.", env.short(&skill.file.real)));
        }
        return Ok(());
    }
    let Some(folder) = skill.folder().map(file::resolve) else { return Ok(()) };
    let name = file::name_of(&folder);

    match provenance::project_of(env, skill) {
        Some(project) if lock::means(&project, &folder) => lock::set(plan, &project, &name, None)?,
        None if lock::means(env.home(), &folder) && skill.scope() == Scope::User => {
            lock::forget_global(plan, env, &name)?
        }
        _ => {}
    }
    Receipt::remove(plan, env, &folder)
}
