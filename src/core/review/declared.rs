//! What a skill asks of the agent itself: tools, embedded commands and hooks.

use std::path::Path;

use super::{
    Fact, FactKind,
    text_file::{TextFile, pattern},
};
use crate::core::{
    files::Tree,
    skill::{
        command::{self, Syntax},
        file::is_skill_file,
        frontmatter,
        header::Header,
        yaml::Yaml,
    },
    sys::text,
};

pub const WHOLE_SHELL: &str = "grants the whole shell";

pub fn add(facts: &mut Vec<Fact>, file: &TextFile) {
    let is_manifest_with_hooks =
        file.path.ends_with(".claude-plugin/plugin.json") && file.text.contains("\"hooks\"");
    if file.path.ends_with("hooks/hooks.json") || is_manifest_with_hooks {
        facts.push(file.fact_at(FactKind::Hook, 0, file.text));
    }
    if is_skill_file(file.path) {
        add_of_prompt(facts, file);
    }
}

/// Adds what the file declares that an agent loads as the skill or the command.
fn add_of_prompt(facts: &mut Vec<Fact>, file: &TextFile) {
    let mut commands = command::find(file.text, Syntax::Spaced);
    commands.extend(command::find(file.text, Syntax::Claude));
    for command in commands {
        facts.push(file.fact_at(FactKind::Command, command.span.start, &command.script));
    }

    let layout = frontmatter::layout(file.text);
    if !pattern!(r"tools|hooks|\\").is_in(&file.text[layout.yaml.clone()]) {
        return;
    }
    let under = |key: &str, kind, text: &str| {
        Fact::new(
            kind,
            file.path,
            frontmatter::line_of(file.text, key).or(Some(1)),
            text,
        )
    };
    let fields = frontmatter::parse(file.text, &layout).map;
    if *fields.get("hooks") != Yaml::Null {
        facts.push(under(
            "hooks",
            FactKind::Hook,
            &fields.get("hooks").to_string(),
        ));
    }
    for tool in Header::of_text(file.text).allowed_tools.unwrap_or_default() {
        let is_whole_shell = pattern!(r"(?i)^(?:\*|(?:bash|shell|powershell)(?:\(\s*(?:(?:ba|z)?sh(?: -c)?|eval|env|sudo)?[: ]?\*+\s*\))?)$").is_in(&tool);
        let text = if is_whole_shell {
            format!("{tool} {WHOLE_SHELL}")
        } else {
            tool
        };
        facts.push(under("allowed-tools", FactKind::Tools, &text));
    }
}

/// The fact that a new version no longer names its tools, though the old one did.
pub fn lifted_limit(new: &Tree, old: &Tree) -> Option<Fact> {
    fn own_file(tree: &Tree) -> Option<(&Path, bool)> {
        let (path, blob) = tree
            .files()
            .find(|(path, _)| path.iter().count() == 1 && is_skill_file(path))?;
        Some((
            path,
            Header::of_text(&text::decode(&blob.bytes).text)
                .allowed_tools
                .is_some(),
        ))
    }
    match (own_file(old)?, own_file(new)?) {
        ((_, true), (path, false)) => Some(Fact::new(
            FactKind::Tools,
            path,
            None,
            "inherits every tool",
        )),
        _ => None,
    }
}
