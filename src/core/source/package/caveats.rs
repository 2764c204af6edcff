//! What a skill would lack once it is installed by itself.

use std::path::{Path, PathBuf};

use super::Package;
use crate::core::{
    skill::file::is_skill_file,
    source::fetch::Gap,
    sys::{file, text},
};

/// How a file starts that only stands for one in Git LFS.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// A sentence for each thing that the user should know of. `dropped_links` are the links that could not be followed.
pub fn of(package: &Package, gaps: &[Gap], dropped_links: &[PathBuf]) -> Vec<String> {
    let name = &package.name;
    let mut caveats = Vec::new();
    for gap in gaps {
        if gap.inside.starts_with(&package.source.subpath) {
            caveats.push(format!("{name} lacks some files. {}", gap.sentence));
        }
    }

    let mut add = |words: &str, things: Vec<String>| {
        if !things.is_empty() {
            caveats.push(format!("{name} {words}: {}.", text::some_of(&things)));
        }
    };
    add(
        "has links that lead nowhere or in a circle, which are left out",
        dropped_links
            .iter()
            .map(|path| path.display().to_string())
            .collect(),
    );
    add(
        "has Git LFS pointers in the place of the real files",
        paths_where(package, |_, bytes| bytes.starts_with(LFS_POINTER)),
    );
    add(
        "needs its plugin, since only an agent's own install of that sets CLAUDE_PLUGIN_ROOT",
        paths_where(package, |_, bytes| {
            memchr::memmem::find(bytes, b"CLAUDE_PLUGIN_ROOT").is_some()
        }),
    );
    add(
        "names subagents of its plugin, which are not installed with it",
        named_subagents(package),
    );
    add(
        "holds other skills, which some agents load too",
        paths_where(package, |path, _| {
            is_skill_file(path) && path.iter().count() > 1
        }),
    );
    caveats
}

fn paths_where(package: &Package, is_wanted: impl Fn(&Path, &[u8]) -> bool) -> Vec<String> {
    let files = package
        .tree
        .files()
        .filter(|(path, blob)| is_wanted(path, &blob.bytes));
    files.map(|(path, _)| path.display().to_string()).collect()
}

/// The subagents that lie beside the skill's `skills` folder, and that its Markdown names.
fn named_subagents(package: &Package) -> Vec<String> {
    let Some(skills_folder) = package
        .folder
        .ancestors()
        .skip(1)
        .take(2)
        .find(|folder| folder.ends_with("skills"))
    else {
        return Vec::new();
    };
    let files = package
        .tree
        .files()
        .filter(|(path, _)| file::has_extension(path, &["md"]));
    let texts: Vec<_> = files.filter_map(|(_, blob)| blob.text()).collect();

    let mut names = Vec::new();
    for path in file::children(&skills_folder.with_file_name("agents")) {
        let file_name = file::name_of(&path);
        let name = file_name.trim_end_matches(".md").trim_end_matches(".agent");
        if name != file_name
            && texts
                .iter()
                .any(|text| names_subagent(text, name, &package.name))
        {
            names.push(name.to_owned());
        }
    }
    names
}

/// Whether a text names a subagent. A name without a hyphen, or the skill's own, counts only where it is written as a
/// subagent's.
fn names_subagent(text: &str, name: &str, skill_name: &str) -> bool {
    let is_in_name = |sign: char| sign.is_alphanumeric() || sign == '-';
    let is_distinctive = name.contains('-') && name != skill_name;
    text.match_indices(name).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + name.len()..];
        let stands_alone = !before.ends_with(is_in_name) && !after.starts_with(is_in_name);
        let next_word = after.trim_start_matches(['`', '*', '"', ' ']);
        let is_called_agent = next_word.starts_with("agent") || next_word.starts_with("subagent");
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        stands_alone
            && (is_distinctive
                || is_called_agent
                || line_start.contains("subagent")
                || line_start.ends_with("agents/"))
    })
}
