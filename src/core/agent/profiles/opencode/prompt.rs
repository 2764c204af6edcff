//! What OpenCode's model gets: the catalogue, and a skill that it has called or that was typed as a command.

use std::{path::PathBuf, process::Command, sync::Arc};

use crate::core::{
    agent::{
        Root, Skill, catalog,
        catalog::{CatalogFormat, CatalogSettings},
        prompt::{Commands, Input, Origin, Part, PromptFormat, Rendered, Shell, parts, shell},
    },
    skill::{file::SKILL_FILE, header::FileTrait, resources},
    sys::{env::Env, file, process::Output, text, text::regex},
};

/// How many of a skill's other files OpenCode names.
const FILES_SAMPLED: usize = 10;

/// An XML list, by name.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn lists(&self, skill: &Skill) -> bool {
        !skill.file.header.traits.contains(FileTrait::NoDescription)
    }

    fn sort(&self, skills: &mut [&Skill], _roots: &[Arc<Root>]) {
        skills.sort_by_cached_key(|skill| text::collation_key(skill.name()));
    }

    fn description(&self, skill: &Skill, _settings: &CatalogSettings) -> String {
        if catalog::lacks_description(skill) {
            String::new()
        } else {
            skill.description().to_owned()
        }
    }

    fn entry(&self, skill: &Skill, description: &str, _folders: &[PathBuf]) -> String {
        catalog::xml_entry(skill.name(), description, &skill.path.to_string_lossy())
    }

    fn framed(&self, entries: String, _catalog: &catalog::Catalog) -> String {
        catalog::xml_frame(&entries)
    }
}

pub const FORMAT: PromptFormat = PromptFormat {
    summary: "the body in `<skill_content>`; as a slash command, with arguments and commands filled in",
    render,
    commands: Commands::RunWhenTyped(&OpencodeShell),
};

/// Only a typed skill can have arguments, so they decide between the typed form and the tool's result.
fn render(input: &Input) -> Rendered {
    if input.arguments.is_empty() {
        as_tool_result(input)
    } else {
        as_typed_command(input)
    }
}

fn as_tool_result(input: &Input) -> Rendered {
    let name = input.skill.name();
    let folder = file::parent(&input.skill.path);
    let mut files = Vec::new();
    for resource in resources::list(folder) {
        if files.len() < FILES_SAMPLED
            && resource.link.is_none()
            && !resource.path.ends_with(SKILL_FILE)
        {
            files.push(format!(
                "<file>{}</file>",
                folder.join(resource.path).display()
            ));
        }
    }

    let before = format!("<skill_content name=\"{name}\">\n# Skill: {name}\n\n");
    let after = format!(
        "{}\nNote: file list is sampled.\n\n<skill_files>\n{}\n</skill_files>\n</skill_content>",
        base_directory_note(input, "reference/"),
        files.join("\n")
    );
    Rendered::wrapped(input, before, input.body().trim(), after)
}

fn as_typed_command(input: &Input) -> Rendered {
    let body = input.body().trim_start();
    let placeholders: Vec<_> = regex!(r"\$(?:(?<position>[0-9]+)|ARGUMENTS)")
        .captures_iter(body)
        .collect();
    let highest = placeholders.iter().filter_map(position_of).max();
    let words = split(input.arguments);

    let mut replacements = Vec::new();
    for placeholder in &placeholders {
        let value = match position_of(placeholder) {
            Some(position) => value_at(&words, position, Some(position) == highest),
            None => input.arguments.to_owned(),
        };
        replacements.push((
            placeholder.get_match().range(),
            Part::new(Origin::Argument, value),
        ));
    }

    let mut parts = parts::replace(vec![Part::new(Origin::Source, body)], replacements);
    parts.push(Part::new(
        Origin::Frame,
        base_directory_note(input, "references/"),
    ));
    if placeholders.is_empty() {
        parts.push(Part::new(Origin::Frame, "\n\n"));
        parts.push(Part::new(Origin::Argument, input.arguments));
    }
    Rendered::with_commands_anywhere(parts)
}

fn position_of(placeholder: &regex::Captures) -> Option<usize> {
    let digits = placeholder.name("position")?;
    Some(digits.as_str().parse().unwrap_or(usize::MAX))
}

/// Splits arguments into quotations and bare words.
fn split(arguments: &str) -> Vec<&str> {
    let words = regex!(r#""[^"]*"|'[^']*'|[^\s"']+"#).find_iter(arguments);
    words
        .map(|word| word.as_str().trim_matches(['"', '\'']))
        .collect()
}

/// Positions count from 1, and the highest one takes the rest. `$0` gets what OpenCode's JavaScript makes of index -1.
fn value_at(words: &[&str], position: usize, is_highest: bool) -> String {
    match position {
        0 if is_highest => words.last().copied().unwrap_or_default().to_owned(),
        0 => "undefined".to_owned(),
        _ if is_highest => words.get(position - 1..).unwrap_or_default().join(" "),
        _ => words
            .get(position - 1)
            .copied()
            .unwrap_or_default()
            .to_owned(),
    }
}

/// The two forms of the prompt name different folders as their example.
fn base_directory_note(input: &Input, example: &str) -> String {
    let folder = file::parent(&input.skill.path).display();
    format!(
        "\n\nBase directory for this skill: {folder}\nRelative paths in this skill (e.g., scripts/, {example}) are relative to this base directory."
    )
}

/// Puts in whatever a command prints, however it exits.
struct OpencodeShell;

impl Shell for OpencodeShell {
    fn command(&self, env: &Env, script: &str, _arguments: &str) -> Command {
        shell::bash(env, script)
    }

    fn shape(&self, printed: &str) -> String {
        printed.to_owned()
    }

    fn accepts(&self, _script: &str, _output: &Output) -> bool {
        true
    }
}
