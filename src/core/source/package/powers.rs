//! What a skill may do on the user's machine.

use serde::Serialize;

use super::skill_bytes_in;
use crate::core::{
    files::Tree,
    skill::{command, command::Syntax, frontmatter, header::Header, yaml::Yaml},
    sys::text,
};

/// What stands for the tools of a skill that names none.
const EVERY_TOOL: &str = "inherits every tool";

/// The ways in which a skill can act.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PowerKind {
    Executable,
    Command,
    Hook,
    Tool,
}

/// One thing that a skill can do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Power {
    pub kind: PowerKind,
    /// The executable's path, the command, the hook or the tool, as the skill has it.
    pub text: String,
}

impl Power {
    /// All that a skill with these files can do.
    pub fn all_of(tree: &Tree) -> Vec<Self> {
        let decoded = text::decode(skill_bytes_in(tree).unwrap_or_default());
        let source = text::with_lf(&decoded.text);
        let executables = tree.files().filter(|(_, blob)| blob.is_executable());
        let tools = Header::of_text(&source)
            .allowed_tools
            .unwrap_or_else(|| vec![EVERY_TOOL.to_owned()]);

        let mut powers = Vec::new();
        let mut add = |kind, texts: Vec<String>| {
            powers.extend(texts.into_iter().map(|text| Self { kind, text }))
        };
        add(
            PowerKind::Executable,
            executables
                .map(|(path, _)| path.display().to_string())
                .collect(),
        );
        add(PowerKind::Command, commands(&source));
        add(PowerKind::Hook, hooks(&source, tree));
        add(PowerKind::Tool, tools);
        powers
    }

    /// What the new version of a skill can do, and the old one cannot.
    pub fn gained(old: &Tree, new: &Tree) -> Vec<Self> {
        let known = Self::all_of(old);
        let mut powers = Self::all_of(new);
        powers.retain(|power| !known.contains(power));
        powers
    }
}

/// The commands that a text embeds in either syntax, in their order.
fn commands(source: &str) -> Vec<String> {
    let mut commands = command::find(source, Syntax::Spaced);
    commands.extend(command::find(source, Syntax::Claude));
    commands.sort_by_key(|command| command.span.start);
    commands.dedup_by(|next, kept| next.script == kept.script);
    commands.into_iter().map(|command| command.script).collect()
}

/// The hooks in the frontmatter, and the files that declare more.
fn hooks(source: &str, tree: &Tree) -> Vec<String> {
    let mut hooks = Vec::new();
    let fields = frontmatter::parse(source, &frontmatter::layout(source)).map;
    let declared = fields.get("hooks");
    if *declared != Yaml::Null {
        hooks.push(declared.to_string());
    }

    for (path, blob) in tree.files() {
        let content = || text::one_line(&text::decode(&blob.bytes).text);
        let is_manifest_with_hooks =
            path.ends_with(".claude-plugin/plugin.json") && content().contains("\"hooks\"");
        if path.ends_with("hooks/hooks.json") || is_manifest_with_hooks {
            hooks.push(format!("{}: {}", path.display(), content()));
        }
    }
    hooks
}
