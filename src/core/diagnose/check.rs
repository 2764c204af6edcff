//! Validating skills, and repairing what is safe to repair.

use std::path::Path;

use rayon::prelude::*;

use crate::core::{
    change::Plan,
    context::Context,
    host::{Skill, Why},
    skill::{file::is_skill_file, fix, problem::Problem},
    sys::{
        error::{Error, Result},
        file, text,
    },
};

/// The skills that names, files and folders mean; with none of those, the whole view. Paths alone need no scan.
pub fn targets(context: &Context, wanted: &[String]) -> Result<Vec<Skill>> {
    let (env, listing) = (&context.env, std::cell::LazyCell::new(|| context.listing()));
    if wanted.is_empty() {
        return Ok(listing
            .skills
            .iter()
            .filter(|skill| skill.why != Why::Elsewhere)
            .cloned()
            .collect());
    }
    let mut skills = Vec::new();
    for target in wanted {
        let path = env.expand(target);
        let is_bare_name = !target.contains(['/', '.']);
        let found = if path.is_dir() {
            files_below(&file::resolve(&path))
        } else {
            Vec::from_iter(path.symlink_metadata().is_ok().then(|| file::tidy(&path)))
        };
        match found.is_empty() {
            true if path.is_dir() && !is_bare_name => {
                return Err(Error::failed(format!("there is no SKILL.md in {target}"))
                    .hint("Name a skill's folder, or one above it."));
            }
            true => skills.push(listing.find(env, target)?),
            false => skills.extend(found.iter().map(|path| Skill::loose(path, context.view))),
        }
    }
    Ok(skills)
}

fn files_below(folder: &Path) -> Vec<std::path::PathBuf> {
    let walk = walkdir::WalkDir::new(folder)
        .max_depth(10)
        .sort_by_file_name()
        .into_iter();
    let entries = walk
        .filter_entry(|entry| {
            ![".git", "node_modules", "target"]
                .iter()
                .any(|name| entry.depth() > 0 && entry.file_name() == *name)
        })
        .flatten();
    let own_or_linked =
        |entry: walkdir::DirEntry| match entry.path_is_symlink() && entry.path().is_dir() {
            true => file::children(entry.path())
                .into_iter()
                .find(|child| is_skill_file(child)),
            false => is_skill_file(entry.path()).then(|| entry.into_path()),
        };
    entries.filter_map(own_or_linked).collect()
}

pub fn all_problems(skills: &[Skill]) -> Vec<Vec<Problem>> {
    skills.par_iter().map(Skill::thorough_problems).collect()
}

pub fn plan_fix(skills: &[Skill]) -> Result<Plan> {
    let mut plan = Plan::new("");
    for skill in skills
        .iter()
        .filter(|skill| skill.file.is_readable() && !skill.file.header.problems.is_empty())
    {
        if let Some(plugin) = &skill.root.plugin {
            plan.note(format!(
                "The skills of the plugin {} are left alone, since its next update would undo a repair.",
                plugin.name
            ));
        } else if let Err(error) = plan.edit(&skill.file.real, |old| {
            Ok(fix::repair(
                old,
                skill.file.kind,
                &file::name_of(file::parent(&skill.path)),
            ))
        }) {
            plan.note(format!("{error}."));
        }
    }
    plan.title = format!("Repair {}", text::count(plan.preview().len(), "skill"));
    Ok(plan)
}
