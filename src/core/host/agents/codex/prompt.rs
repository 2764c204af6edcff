//! What Codex's model gets: the catalogue, and a skill that the person has named.

use std::{path::Path, sync::Arc};

use crate::core::{
    host::{
        Root, Scope, Skill,
        catalog::{CatalogFormat, Overflow},
        prompt::{Commands, Input, PromptFormat, Rendered},
    },
    skill::yaml::Yaml,
    sys::{file, text},
};

/// Codex cuts a description after this many characters.
const LONGEST_DESCRIPTION: usize = 1024;

/// A list in which each entry gives its file, since the model takes up a skill by reading it.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn budget(&self) -> Option<usize> {
        Some(8000)
    }

    fn lists(&self, skill: &Skill) -> bool {
        !is_only_on_request(skill)
    }

    fn sort(&self, skills: &mut [&Skill], _roots: &[Arc<Root>]) {
        skills.sort_by_key(|skill| {
            (
                skill.scope() != Scope::System,
                skill.scope(),
                &skill.name,
                &skill.path,
            )
        });
    }

    fn description(&self, skill: &Skill) -> String {
        text::shorten(&text::one_line(skill.description()), LONGEST_DESCRIPTION)
    }

    fn entry(&self, skill: &Skill, description: &str, roots: &[&Path]) -> String {
        let root = roots
            .iter()
            .position(|root| *root == skill.root.path)
            .unwrap_or_default();
        let inside_root = skill
            .path
            .strip_prefix(&skill.root.path)
            .unwrap_or(&skill.path);
        let space = if description.is_empty() { "" } else { " " };
        format!(
            "- {}: {description}{space}(file: r{root}/{})",
            skill.name,
            inside_root.display()
        )
    }

    fn framed(&self, entries: String, roots: &[&Path]) -> String {
        let mut text = "### Skill roots\n".to_owned();
        for (number, root) in roots.iter().enumerate() {
            text += &format!("- `r{number}` = `{}`\n", root.display());
        }
        text + "### Available skills\n" + &entries
    }

    fn overflow(&self) -> Overflow {
        Overflow::ShortenEvenly {
            longest: LONGEST_DESCRIPTION,
        }
    }
}

/// Whether the skill's `agents/openai.yaml` forbids the model to choose it.
fn is_only_on_request(skill: &Skill) -> bool {
    let Ok(source) = file::read_text(&file::parent(&skill.file.real).join("agents/openai.yaml"))
    else {
        return false;
    };
    Yaml::parse(&source)
        .is_ok_and(|yaml| yaml.get("policy").get("allow_implicit_invocation").flag() == Some(false))
}

pub const FORMAT: PromptFormat = PromptFormat {
    summary: "the whole file in a `<skill>` element; nothing is filled in",
    render,
    commands: Commands::NotRun,
};

fn render(input: &Input) -> Rendered {
    let skill = input.skill;
    let before = format!(
        "<skill>\n<name>{}</name>\n<path>{}</path>\n",
        skill.name,
        skill.file.real.display()
    );
    Rendered::wrapped(input, before, input.source, "\n</skill>".into())
}
