//! Where the tasks of a skill usually lie.

use std::path::{Path, PathBuf};

use super::{draft, plugin_case};
use crate::core::sys::file;

const TASK_FILES: &[&str] = &["evals.json", "eval.yaml", "eval.yml"];
/// How far below a folder of tasks a plugin's case may lie.
const CASE_DEPTH: usize = 2;

/// The task files and the folders of cases that belong to the skill in a folder.
pub fn by_convention(skill_folder: &Path) -> Vec<PathBuf> {
    let mut sources = files_in(skill_folder);
    sources.extend(files_in(&skill_folder.join("tests")));
    sources.extend(in_folder(&skill_folder.join("evals")));
    if sources.iter().any(|source| !draft::is_drafted(source)) {
        return sources;
    }

    // A plugin keeps its skills in `PLUGIN/skills/`, and their tasks apart from them.
    let skills = file::parent(skill_folder);
    let plugin = file::parent(skills);
    if plugin.join(".claude-plugin").is_dir() {
        let evals = plugin.join("evals");
        let names: Vec<_> = file::children(skills)
            .iter()
            .map(|folder| file::name_of(folder).into_owned())
            .collect();
        let own = file::name_of(skill_folder);
        for source in in_folder(&evals) {
            let owners = plugin_case::skills_of(&source, &evals, &names);
            if owners.is_empty() || owners.iter().any(|owner| **owner == own) {
                sources.push(source);
            }
        }
    }
    let plugin_and_skill = Path::new(&*file::name_of(plugin)).join(&*file::name_of(skill_folder));
    for above in plugin.ancestors().skip(1).take(2) {
        sources.extend(files_in(&above.join("tests").join(&plugin_and_skill)));
    }
    sources
}

/// The task files and the folders of cases that a path stands for.
pub fn at(path: &Path) -> Vec<PathBuf> {
    if plugin_case::is_case(path) {
        return vec![path.to_owned()];
    }
    if path.is_dir() {
        let sources = in_folder(path);
        return if sources.is_empty() {
            in_folder(&path.join("evals"))
        } else {
            sources
        };
    }
    if plugin_case::FILES.iter().any(|name| path.ends_with(name)) {
        return vec![file::parent(path).to_owned()];
    }
    vec![path.to_owned()]
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let mut sources = files_in(folder);
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .max_depth(CASE_DEPTH)
        .sort_by_file_name();
    for entry in entries.into_iter().flatten() {
        if plugin_case::is_case(entry.path()) || draft::is_drafted(entry.path()) {
            sources.push(entry.into_path());
        }
    }
    sources
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    TASK_FILES
        .iter()
        .map(|name| folder.join(name))
        .filter(|path| path.is_file())
        .collect()
}
