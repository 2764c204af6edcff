//! What Mewbo's model gets: the catalogue, and a chosen skill.

use std::process::Command;

use crate::core::{
    agent::{
        Skill,
        catalog::{CatalogFormat, CatalogSettings},
        prompt::{Commands, Input, Origin, Part, PromptFormat, Rendered, Shell, parts, shell},
    },
    sys::{env::Env, text},
};

/// Mewbo cuts a description after this many characters.
const LONGEST_DESCRIPTION: usize = 1024;

/// A plain list, in which a description keeps its line breaks.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn lists(&self, skill: &Skill) -> bool {
        !skill.file.header.hidden_from_model
    }

    fn description(&self, skill: &Skill, _settings: &CatalogSettings) -> String {
        skill
            .description()
            .chars()
            .take(LONGEST_DESCRIPTION)
            .collect()
    }
}

pub const FORMAT: PromptFormat = PromptFormat {
    summary: "the body, with arguments spliced in and commands run",
    render,
    commands: Commands::Run(&MewboShell),
};

/// Replaces one placeholder after the other as plain text, so `$10` is `$1` and a zero.
fn render(input: &Input) -> Rendered {
    let body = text::with_lf(input.body());
    let mut parts = vec![Part::new(Origin::Source, body.trim_start())];
    parts = replace_all(parts, "$ARGUMENTS", input.arguments);
    for (position, word) in input.arguments.split_whitespace().enumerate() {
        parts = replace_all(parts, &format!("${position}"), word);
    }
    Rendered::with_commands_anywhere(parts)
}

fn replace_all(parts: Vec<Part>, placeholder: &str, value: &str) -> Vec<Part> {
    let mut replacements = Vec::new();
    for (at, _) in parts::text(&parts).match_indices(placeholder) {
        replacements.push((
            at..at + placeholder.len(),
            Part::new(Origin::Argument, value),
        ));
    }
    parts::replace(parts, replacements)
}

struct MewboShell;

impl Shell for MewboShell {
    fn command(&self, env: &Env, script: &str, _arguments: &str) -> Command {
        shell::sh(env, script)
    }

    fn shape(&self, printed: &str) -> String {
        text::with_lf(printed).trim().to_owned()
    }

    fn runs_side_by_side(&self) -> bool {
        false
    }
}
