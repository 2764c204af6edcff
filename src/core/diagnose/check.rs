//! Validating skills, and repairing what is safe to repair.

use std::{
    cell::LazyCell,
    path::{Path, PathBuf},
};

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

/// How deep below a named folder skills are looked for.
const SEARCH_DEPTH: usize = 10;
const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", "target"];

/// One skill, and all that is wrong with it.
pub struct Checked<'a> {
    pub skill: &'a Skill,
    pub problems: Vec<Problem>,
}

/// The skills that some names, files and folders mean, or with none of those the view's. Paths alone need no scan.
pub fn targets(context: &Context, wanted: &[String]) -> Result<Vec<Skill>> {
    let listing = LazyCell::new(|| context.listing());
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
        let path = context.env.expand(target);
        let files = skill_files_at(&path);
        let looks_like_path = target.contains(['/', '.']);
        if !files.is_empty() {
            skills.extend(files.iter().map(|file| Skill::loose(file, context.view)));
        } else if path.is_dir() && looks_like_path {
            return Err(Error::failed(format!("there is no SKILL.md in {target}"))
                .hint("Name a skill's folder, or one above it."));
        } else {
            skills.push(listing.find(&context.env, target)?);
        }
    }
    Ok(skills)
}

/// The file at a path, or the skill files below the folder there.
fn skill_files_at(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        skill_files_below(&file::resolve(path))
    } else if path.symlink_metadata().is_ok() {
        vec![file::resolve_except_last_two(path)]
    } else {
        Vec::new()
    }
}

fn skill_files_below(folder: &Path) -> Vec<PathBuf> {
    let is_skipped = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && SKIPPED_FOLDERS
                .iter()
                .any(|name| entry.file_name() == *name)
    };
    let walk = walkdir::WalkDir::new(folder)
        .max_depth(SEARCH_DEPTH)
        .sort_by_file_name();

    let mut files = Vec::new();
    for entry in walk
        .into_iter()
        .filter_entry(|entry| !is_skipped(entry))
        .flatten()
    {
        if entry.path_is_symlink() && entry.path().is_dir() {
            // A linked folder is not searched, but may be a skill itself.
            files.extend(
                file::children(entry.path())
                    .into_iter()
                    .find(|child| is_skill_file(child)),
            );
        } else if is_skill_file(entry.path()) {
            files.push(entry.into_path());
        }
    }
    files
}

/// Reads each skill whole, and finds its problems.
pub fn run<'a>(context: &Context, skills: &'a [Skill]) -> Vec<Checked<'a>> {
    let hosts = context.hosts_in_question();
    skills
        .par_iter()
        .map(|skill| Checked {
            skill,
            problems: skill.thorough_problems(hosts),
        })
        .collect()
}

/// Plans the repairs that are safe. A skill that cannot be repaired gets a note.
pub fn plan_fix(skills: &[Skill]) -> Plan {
    let mut plan = Plan::default();
    for skill in skills {
        if !skill.file.is_readable() || skill.file.header.problems.is_empty() {
            continue;
        }
        if let Some(plugin) = &skill.root.plugin {
            plan.note(format!("The skills of the plugin {} are left alone, since its next update would undo a repair.", plugin.name));
            continue;
        }
        let folder_name = file::name_of(file::parent(&skill.path));
        if let Err(error) = plan.edit(&skill.file.real, |old| {
            Ok(fix::repair(old, skill.file.kind, &folder_name))
        }) {
            plan.note(format!("{error}."));
        }
    }
    plan.title = format!("Repair {}", text::count(plan.preview().len(), "skill"));
    plan
}
