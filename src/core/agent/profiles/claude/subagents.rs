//! Claude Code's subagents, as far as they start with skills already loaded.

use std::path::Path;

use super::{plugins, settings};
use crate::core::{
    agent::{
        Agent,
        running::hooks::Preload,
        settings::{Reader, plugins::PluginState},
    },
    skill::frontmatter,
    sys::file,
};

/// How many folders deep a subagent's file may lie.
const SEARCH_DEPTH: usize = 3;

/// The skills that the user's, the project's and the plugins' subagents name under `skills:`.
pub fn preloads(reader: &mut Reader) -> Vec<Preload> {
    let env = reader.env;
    let mut folders = vec![Agent::Claude.home(env).join("agents")];
    folders.extend(env.up_to_top().map(|folder| folder.join(".claude/agents")));
    let layers = settings::layers(reader);
    for plugin in plugins::installed(reader, &layers) {
        if matches!(plugin.state, PluginState::On) {
            folders.push(plugin.folder.join("agents"));
        }
    }

    let mut preloads = Vec::new();
    for folder in folders {
        let entries = walkdir::WalkDir::new(&folder)
            .max_depth(SEARCH_DEPTH)
            .sort_by_file_name();
        for entry in entries.into_iter().flatten() {
            if file::has_extension(entry.path(), &["md"]) {
                preloads.extend(preloads_in(entry.path()));
            }
        }
        reader.consulted_folders.push(folder);
    }
    preloads
}

fn preloads_in(path: &Path) -> Vec<Preload> {
    let source = file::read_text(path).unwrap_or_default();
    let fields = frontmatter::parse(&source, &frontmatter::layout(&source)).map;
    let Some(subagent) = fields.get("name").scalar() else {
        return Vec::new();
    };

    let mut preloads = Vec::new();
    for list in fields.get("skills").strings() {
        for skill in list.split([',', ' ']).filter(|name| !name.is_empty()) {
            preloads.push(Preload {
                skill: skill.to_owned(),
                subagent: subagent.to_owned(),
            });
        }
    }
    preloads
}
