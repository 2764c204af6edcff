//! The standard ways in which a skill loads its own learnings.

use std::ops::Range;

use memchr::memmem;

use super::{
    command::{self, Syntax},
    markdown,
};
use crate::core::sys::{process, text, text::regex};

const AFTER_THE_NAME: &str = r#""; for d in .specweave/skill-memories .claude/skill-memories "$HOME/.claude/skill-memories"; do p="$d/$s.md"; [ -f "$p" ] && awk '/^## Learnings$/{ok=1;next}/^## /{ok=0}ok' "$p" && break; done 2>/dev/null; true"#;
pub const SCRIPT_PATH: &str = ".specweave/scripts/skill-memories.sh";

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum LoaderKind {
    #[strum(to_string = "the awk one-liner")]
    OneLiner,
    #[strum(to_string = "SpecWeave's script")]
    Script,
    #[strum(to_string = "skilldeck's loader")]
    Ours,
    /// A sentence that asks the model to read the `.specweave` file.
    #[strum(to_string = "a prose line")]
    Prose,
    /// Some other command that names `skill-memories`. What it prints is known only once it has run.
    #[strum(to_string = "a custom command")]
    Custom,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loader {
    pub kind: LoaderKind,
    /// The memory file that it reads, without `.md`.
    pub name: Option<String>,
    /// Where it stands in the body.
    pub span: Range<usize>,
}

/// Whether a name can be a file in a memory folder, and nothing outside it.
pub fn is_safe_name(name: &str) -> bool {
    !name.is_empty()
        && name.len() <= 240
        && name != "."
        && name != ".."
        && !name.contains(|c: char| c == '/' || c == '\\' || c.is_control())
}

/// Whether a name stands for itself between a shell's double quotes, inside a pair of backticks.
pub fn is_inert_name(name: &str) -> bool {
    is_safe_name(name) && !name.contains(['"', '$', '`']) && !name.starts_with('-')
}

pub fn one_liner(name: &str) -> String {
    format!("s=\"{name}{AFTER_THE_NAME}")
}

pub fn ours(name: &str) -> String {
    format!(
        "skilldeck memory inject {} 2>/dev/null; true",
        process::quote(name)
    )
}

/// The loader that a command is, exactly, and the memory name that it reads.
pub fn recognise(script: &str) -> Option<(LoaderKind, &str)> {
    let (kind, name) = match script
        .strip_prefix("s=\"")
        .and_then(|rest| rest.strip_suffix(AFTER_THE_NAME))
    {
        Some(name) => (LoaderKind::OneLiner, name),
        None => {
            let call = regex!(
                r#"^(?:(?<ours>skilldeck memory inject)|(?:\./)?\.specweave/scripts/skill-memories\.sh) (?:(?<bare>[^\s!-*;<>?\[-^`{-~]+)|'(?<single>[^']+)'|"(?<double>[^"]+)")(?: 2>/dev/null)?(?:; true| \|\| true)?$"#
            );
            let parts = call.captures(script)?;
            let name = ["bare", "single", "double"]
                .iter()
                .find_map(|group| parts.name(group))?;
            (
                if parts.name("ours").is_some() {
                    LoaderKind::Ours
                } else {
                    LoaderKind::Script
                },
                name.as_str(),
            )
        }
    };
    is_inert_name(name).then_some((kind, name))
}

/// Every loader outside code fences, where one is only an example.
pub fn find_all(body: &str) -> Vec<Loader> {
    let commands = command::find(body, Syntax::Spaced);
    let has_prose = memmem::find(body.as_bytes(), b"Skill Memories**").is_some();
    if commands.is_empty() && !has_prose {
        return Vec::new();
    }
    let as_loader = |command: command::Embedded| match recognise(&command.script) {
        Some((kind, name)) => Some(Loader {
            kind,
            name: Some(name.to_owned()),
            span: command.span,
        }),
        None if command.script.contains("skill-memories") => {
            let named = regex!(r#"(?:^|[\s;])s=["']?([\w.:-]+)|skill-memories/([\w.:-]+)\.md"#)
                .captures(&command.script);
            let name =
                named.and_then(|groups| Some(groups.get(1).or(groups.get(2))?.as_str().to_owned()));
            Some(Loader {
                kind: LoaderKind::Custom,
                name: name.filter(|name| is_safe_name(name)),
                span: command.span,
            })
        }
        None => None,
    };
    let prose = text::lines(body)
        .filter(|(_, line)| has_prose && line.contains("**Skill Memories**"))
        .filter_map(|(offset, line)| {
            let name =
                regex!(r"\.specweave/skill-memories/([\w.:-]+)\.md").captures(line)?[1].to_owned();
            Some(Loader {
                kind: LoaderKind::Prose,
                name: is_safe_name(&name).then_some(name),
                span: offset..offset + line.trim_end().len(),
            })
        });
    let fences = markdown::fences(body);
    let is_example = |loader: &Loader| {
        markdown::within(&fences, loader.span.start)
            && !body[loader.span.clone()].starts_with("```")
    };
    commands
        .into_iter()
        .filter_map(as_loader)
        .chain(prose)
        .filter(|loader| !is_example(loader))
        .collect()
}

pub fn find(body: &str) -> Option<Loader> {
    find_all(body).into_iter().next()
}
