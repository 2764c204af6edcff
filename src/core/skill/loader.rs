//! The standard ways in which a skill loads its own learnings.

use std::{ops::Range, sync::LazyLock};

use memchr::memmem::Finder;

use super::{
    command,
    command::{Embedded, Syntax},
    frontmatter, markdown,
};
use crate::core::sys::{hash, process, text, text::regex};

/// Where SpecWeave's loader script lies in a project.
pub const SCRIPT_PATH: &str = ".specweave/scripts/skill-memories.sh";

/// The awk one-liner, up to the memory name.
const BEFORE_THE_NAME: &str = "s=\"";

/// The awk one-liner, from the end of the memory name.
const AFTER_THE_NAME: &str = r#""; for d in .specweave/skill-memories .claude/skill-memories "$HOME/.claude/skill-memories"; do p="$d/$s.md"; [ -f "$p" ] && awk '/^## Learnings$/{ok=1;next}/^## /{ok=0}ok' "$p" && break; done 2>/dev/null; true"#;

/// A whole command that calls skilldeck's loader or SpecWeave's script.
const LOADER_CALL: &str = concat!(
    // The program.
    r"^(?:(?<ours>skilldeck memory inject)|(?:\./)?\.specweave/scripts/skill-memories\.sh) ",
    // The memory name: in quotes, or bare and without a sign that the shell gives a meaning.
    r#"(?:(?<bare>[^\s!-*;<>?\[-^`{-~]+)|'(?<single>[^']+)'|"(?<double>[^"]+)")"#,
    // What keeps a failure quiet.
    r"(?: 2>/dev/null)?(?:; true| \|\| true)?$",
);

/// The memory name in a custom command: as the variable `s`, or as a file in a memory folder.
const NAME_IN_COMMAND: &str =
    r#"(?:^|[\s;])s=["']?(?<variable>[\w.:-]+)|skill-memories/(?<file>[\w.:-]+)\.md"#;

/// The memory file that a prose line names.
const NAME_IN_PROSE: &str = r"\.specweave/skill-memories/(?<name>[\w.:-]+)\.md";

/// What both marks around a copy of the learnings hold.
pub const COPY_MARK: &str = "skilldeck:learnings";

/// A copy of the learnings. `sum` tells whether its text is still as it was written.
const COPY: &str = r#"(?s)<!-- skilldeck:learnings name="(?<name>[^"\n]+)" sum="(?<sum>[0-9a-f]*)" -->(?<text>.*?)<!-- /skilldeck:learnings -->"#;

// A scan looks for these in every body.
static COPY_SEARCH: LazyLock<Finder> = LazyLock::new(|| Finder::new(COPY_MARK));
static PROSE_SEARCH: LazyLock<Finder> = LazyLock::new(|| Finder::new("Skill Memories**"));

/// The longest memory name, in bytes.
const NAME_LIMIT: usize = 240;

/// The form that a loader takes. It displays as the words for it in a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum LoaderKind {
    /// The standard shell line that prints the Learnings section with awk.
    #[strum(to_string = "the awk one-liner")]
    OneLiner,
    /// A call of the script at `SCRIPT_PATH`.
    #[strum(to_string = "SpecWeave's script")]
    Script,
    /// A call of `skilldeck memory inject`.
    #[strum(to_string = "skilldeck's loader")]
    Skilldeck,
    /// The learnings themselves, as plain text between two marks.
    #[strum(to_string = "a copy in its text")]
    Copy,
    /// A sentence that asks the model to read the `.specweave` file.
    #[strum(to_string = "a prose line")]
    Prose,
    /// Some other command that names `skill-memories`. What it prints is known only once it has
    /// run.
    #[strum(to_string = "a custom command")]
    Custom,
}

/// A command, a sentence or a copy in a skill's body that brings in a memory file's learnings.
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
        && name.len() <= NAME_LIMIT
        && name != "."
        && name != ".."
        && !name.contains(|c: char| c == '/' || c == '\\' || c.is_control())
}

/// Whether a name needs no escaping in a shell's double quotes, inside a pair of backticks.
pub fn is_inert_name(name: &str) -> bool {
    is_safe_name(name) && !name.contains(['"', '$', '`']) && !name.starts_with('-')
}

pub fn one_liner(name: &str) -> String {
    format!("{BEFORE_THE_NAME}{name}{AFTER_THE_NAME}")
}

pub fn skilldeck_command(name: &str) -> String {
    let name = process::quote(name);
    format!("skilldeck memory inject {name} 2>/dev/null; true")
}

/// A copy of the learnings in a skill's text.
pub struct MarkedCopy<'a> {
    /// Where it stands in the whole file, with its marks.
    pub span: Range<usize>,
    pub name: &'a str,
    /// The checksum of its text when it was written.
    pub sum: &'a str,
    /// What stands between its marks.
    pub text: &'a str,
}

impl<'a> MarkedCopy<'a> {
    /// The first copy in the text of a whole file.
    pub fn find(source: &'a str) -> Option<Self> {
        let body_start = frontmatter::layout(source).body;
        let loader = find_all(&source[body_start..])
            .into_iter()
            .find(|loader| loader.kind == LoaderKind::Copy)?;
        let parts = regex!(COPY).captures_at(source, body_start + loader.span.start)?;
        Some(Self {
            span: parts.get_match().range(),
            name: parts.name("name")?.as_str(),
            sum: parts.name("sum")?.as_str(),
            text: parts.name("text")?.as_str(),
        })
    }

    /// A text between the marks of a copy, with LF line ends.
    pub fn marked(name: &str, sum: &str, text: &str) -> String {
        format!("<!-- {COPY_MARK} name=\"{name}\" sum=\"{sum}\" -->\n{text}\n<!-- /{COPY_MARK} -->")
    }

    /// A short hash of a text's words, so that a formatter's spacing and line ends do not count.
    pub fn sum_of(text: &str) -> String {
        hash::of(text::one_line(text))[..8].to_owned()
    }

    pub fn is_edited(&self) -> bool {
        self.sum != Self::sum_of(self.text)
    }
}

/// The loader that a command is, exactly, and the memory name that it reads.
pub fn recognise(script: &str) -> Option<(LoaderKind, &str)> {
    let (kind, name) = match name_in_one_liner(script) {
        Some(name) => (LoaderKind::OneLiner, name),
        None => recognise_call(script)?,
    };
    if !is_inert_name(name) {
        return None;
    }
    Some((kind, name))
}

fn name_in_one_liner(script: &str) -> Option<&str> {
    script
        .strip_prefix(BEFORE_THE_NAME)?
        .strip_suffix(AFTER_THE_NAME)
}

fn recognise_call(script: &str) -> Option<(LoaderKind, &str)> {
    let call = regex!(LOADER_CALL).captures(script)?;
    let kind = match call.name("ours") {
        Some(_) => LoaderKind::Skilldeck,
        None => LoaderKind::Script,
    };
    let name = call
        .name("bare")
        .or(call.name("single"))
        .or(call.name("double"))?;
    Some((kind, name.as_str()))
}

/// The first loader of a body. A command comes before a prose line.
pub fn find(body: &str) -> Option<Loader> {
    find_all(body).into_iter().next()
}

/// Every loader outside code fences, where one is only an example. Commands come first.
pub fn find_all(body: &str) -> Vec<Loader> {
    let mut loaders = Vec::new();
    for command in command::find(body, Syntax::Spaced) {
        loaders.extend(from_command(command));
    }
    if COPY_SEARCH.find(body.as_bytes()).is_some() {
        for copy in regex!(COPY).captures_iter(body) {
            loaders.push(Loader {
                kind: LoaderKind::Copy,
                name: owned_if_safe(&copy["name"]),
                span: copy.get_match().range(),
            });
        }
    }
    // Few bodies have a prose loader, and one search is faster than a look at each line.
    if PROSE_SEARCH.find(body.as_bytes()).is_some() {
        for (offset, line) in text::lines(body) {
            loaders.extend(from_prose(offset, line));
        }
    }

    if !loaders.is_empty() {
        let fences = markdown::fences(body);
        loaders.retain(|loader| !is_example(loader, body, &fences));
    }
    loaders
}

fn from_command(command: Embedded) -> Option<Loader> {
    let (kind, name) = match recognise(&command.script) {
        Some((kind, name)) => (kind, Some(name.to_owned())),
        None if command.script.contains("skill-memories") => {
            (LoaderKind::Custom, name_in_custom_command(&command.script))
        }
        None => return None,
    };
    Some(Loader {
        kind,
        name,
        span: command.span,
    })
}

fn name_in_custom_command(script: &str) -> Option<String> {
    let found = regex!(NAME_IN_COMMAND).captures(script)?;
    let name = found.name("variable").or(found.name("file"))?;
    owned_if_safe(name.as_str())
}

fn from_prose(offset: usize, line: &str) -> Option<Loader> {
    if !line.contains("**Skill Memories**") {
        return None;
    }
    let found = regex!(NAME_IN_PROSE).captures(line)?;
    Some(Loader {
        kind: LoaderKind::Prose,
        name: owned_if_safe(&found["name"]),
        span: offset..offset + line.trim_end().len(),
    })
}

fn owned_if_safe(name: &str) -> Option<String> {
    if is_safe_name(name) {
        Some(name.to_owned())
    } else {
        None
    }
}

/// Whether a loader stands inside a code fence, and is not that fence itself.
fn is_example(loader: &Loader, body: &str, fences: &[Range<usize>]) -> bool {
    markdown::within(fences, loader.span.start) && !body[loader.span.clone()].starts_with("```")
}
