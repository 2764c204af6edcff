//! What Codex's model gets of a skill that the person has named.

use crate::core::agent::prompt::{Commands, Input, PromptFormat, Rendered};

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
