//! How Pi lists skills for its model, and what the model gets of one that the person has typed.

use std::path::{Path, PathBuf};

use crate::core::{
    agent::{
        Skill,
        catalog::{self, CatalogFormat, CatalogSettings},
        prompt::{Commands, Input, Origin, Part, PromptFormat, Rendered},
    },
    sys::{file, text},
};

pub const FORMAT: PromptFormat = PromptFormat {
    summary: "the body in a `<skill>` element where it is typed, and else the file as it reads it; nothing is filled in",
    render,
    commands: Commands::NotRun,
};

fn render(input: &Input) -> Rendered {
    let skill = input.skill;
    let before = format!(
        "<skill name=\"{}\" location=\"{}\">\nReferences are relative to {}.\n\n",
        skill.name,
        skill.path.display(),
        file::parent(&skill.path).display()
    );
    let mut rendered = Rendered::wrapped(
        input,
        before,
        text::with_lf(input.body()).trim(),
        "\n</skill>".into(),
    );
    let arguments = input.arguments.trim();
    if !arguments.is_empty() {
        rendered.parts.push(Part::new(Origin::Frame, "\n\n"));
        rendered.parts.push(Part::new(Origin::Argument, arguments));
    }
    rendered
}

/// A skill that Pi has put in the place of `/skill:name`.
pub struct TypedSkill<'a> {
    pub name: &'a str,
    pub file: &'a Path,
    /// What the person typed after its name.
    pub words: &'a str,
}

impl<'a> TypedSkill<'a> {
    pub fn in_message(message: &'a str) -> Option<Self> {
        let (name, rest) = message
            .strip_prefix("<skill name=\"")?
            .split_once("\" location=\"")?;
        let (file, rest) = rest.split_once("\">\n")?;
        let words = rest
            .rsplit_once("\n</skill>")
            .map_or("", |(_, words)| words.trim());
        Some(Self {
            name,
            file: Path::new(file),
            words,
        })
    }
}

/// An XML list in the order of the roots.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn budget_rule(&self) -> &'static str {
        "none"
    }

    fn lists(&self, skill: &Skill) -> bool {
        !skill.file.header.is_strictly_hidden
    }

    fn description(&self, skill: &Skill, _settings: &CatalogSettings) -> String {
        skill.file.header.description.clone()
    }

    fn entry(&self, skill: &Skill, description: &str, _folders: &[PathBuf]) -> String {
        catalog::xml_entry(
            &catalog::xml_escaped(skill.name()),
            &catalog::xml_escaped(description),
            &catalog::xml_escaped(&skill.path.to_string_lossy()),
        )
    }

    fn framed(&self, entries: String, _catalog: &catalog::Catalog) -> String {
        catalog::xml_frame(&entries)
    }
}
