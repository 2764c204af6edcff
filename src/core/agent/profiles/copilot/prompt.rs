//! What Copilot CLI's model gets of a skill that is chosen.

use std::path::Path;

use crate::core::{
    agent::prompt::{Commands, Input, PromptFormat, Rendered},
    skill::{file::SKILL_FILE, resources},
    sys::file,
};

/// How many of a skill's other files are named.
const FILES_NAMED: usize = 128;

pub const FORMAT: PromptFormat = PromptFormat {
    summary: "the base folder, its other files and the body in `<skill-context>`; nothing is filled in",
    render,
    commands: Commands::NotRun,
};

fn render(input: &Input) -> Rendered {
    let folder = file::parent(&input.skill.path);
    let before = format!(
        "<skill-context name=\"{}\">\nBase directory for this skill: {}\n\n{}",
        input.skill.name,
        folder.display(),
        related_files(folder)
    );
    let body = input.body().trim_start_matches(['\r', '\n']);
    Rendered::wrapped(input, before, body, "\n</skill-context>".into())
}

fn related_files(folder: &Path) -> String {
    let mut paths = Vec::new();
    for resource in resources::list(folder) {
        let is_vendored = resource.path.iter().any(|part| part == "node_modules");
        if !is_vendored && resource.path != Path::new(SKILL_FILE) {
            paths.push(folder.join(resource.path).display().to_string());
        }
    }
    if paths.is_empty() {
        return String::new();
    }
    paths.sort();

    let mut text = "Related files (use view tool to read):\n".to_owned();
    for path in paths.iter().take(FILES_NAMED) {
        text += &format!("  - {path}\n");
    }
    if paths.len() > FILES_NAMED {
        text += "  ...and more files (listing truncated)\n";
    }
    text + "\n"
}
