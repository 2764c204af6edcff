//! What a skill says about itself, and the ways in which it departs from the format.

mod check;
mod file_trait;
mod lost_words;

use std::{borrow::Cow, sync::Arc};

use enumset::EnumSet;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

pub use self::file_trait::FileTrait;
use super::{
    frontmatter,
    frontmatter::{Delimiters, Offsets, Parsed},
    problem::{Code, Problem},
    yaml::Yaml,
};
use crate::core::sys::{text, text::Decoded};

/// The most characters that a name may have.
pub const NAME_LIMIT: usize = 64;

/// The most characters that a description may have.
pub const DESCRIPTION_LIMIT: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A folder's SKILL.md.
    Skill,
    /// A lone Markdown file, which needs no frontmatter.
    Command,
}

/// What a file's frontmatter says, and what is wrong with the file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    /// The `name` field, trimmed. A blank one counts as none.
    pub name: Option<String>,
    /// The line of the `name` field, from 1.
    pub name_line: Option<usize>,
    /// The `description` field, or the body's first paragraph where the frontmatter has none.
    pub description: String,
    pub when_to_use: Option<String>,
    /// The tools of `allowed-tools`. `None` where the skill inherits every tool.
    pub allowed_tools: Option<Vec<String>>,
    /// The capabilities that the skill requires of its agent.
    pub capabilities: Vec<String>,
    /// Whether `disable-model-invocation` is on.
    pub hidden_from_model: bool,
    /// Whether it is on as a plain `true`, and not as `yes` or as text.
    pub is_strictly_hidden: bool,
    /// Whether `user-invocable` is off.
    pub hidden_from_user: bool,
    /// The patterns of `paths`, where they limit the skill to some files.
    pub paths: Option<Arc<[String]>>,
    /// Whether it has `context: fork`, and so runs in a subagent of its own.
    pub is_forked: bool,
    /// The traits by which agents decide whether to load the file.
    pub traits: EnumSet<FileTrait>,
    /// The problems that the file has wherever it lies.
    pub problems: Vec<Problem>,
}

impl Header {
    pub fn of_text(source: &str) -> Self {
        Self::read(&text::decode(source.as_bytes()), Kind::Skill)
    }

    /// Reads and checks the header of a file, however broken that is.
    pub fn read(decoded: &Decoded, kind: Kind) -> Self {
        let source = &*decoded.text;
        let layout = frontmatter::layout(source);
        let parsed = frontmatter::parse(source, &layout);

        let mut header = Self::from_optional_fields(&parsed.map);
        check::complete(&mut header, decoded, &layout, &parsed);
        header
            .problems
            .retain(|problem| is_reported(problem.code, kind, &layout, &parsed));
        header
    }

    /// A header without a name or a description, which are read as they are checked.
    fn from_optional_fields(map: &Yaml) -> Self {
        Self {
            when_to_use: map.get("when_to_use").scalar().map(str::to_owned),
            allowed_tools: allowed_tools(map),
            capabilities: required_capabilities(map),
            hidden_from_model: map.get("disable-model-invocation").flag() == Some(true),
            is_strictly_hidden: matches!(map.get("disable-model-invocation"), Yaml::Bool(true)),
            hidden_from_user: map.get("user-invocable").flag() == Some(false),
            is_forked: map.get("context").scalar() == Some("fork"),
            paths: limiting_paths(map.get("paths")),
            ..Self::default()
        }
    }

    /// Takes a description from elsewhere in the place of the file's own.
    pub fn set_description(&mut self, description: &str) {
        self.description = description.to_owned();
        self.traits -=
            FileTrait::NoDescription | FileTrait::EmptyDescription | FileTrait::NestedDescription;
    }

    /// The problem of a name that differs from its folder's. It is apart from the others because
    /// it depends on where the file lies.
    pub fn mismatch(&self, folder: &str) -> Option<Problem> {
        let name = self.name.as_deref()?;
        if normal_name(name) == normal_name(folder) {
            return None;
        }
        let message = format!("the name \"{name}\" differs from the folder \"{folder}\"");
        Some(Problem::new(Code::NameMismatch, message).at(self.name_line))
    }
}

/// Whether a problem is worth reporting for this file.
fn is_reported(code: Code, kind: Kind, layout: &Offsets, parsed: &Parsed) -> bool {
    match code {
        // Where the whole frontmatter is missing, that one problem says it all.
        Code::NameMissing | Code::DescriptionMissing => {
            kind == Kind::Skill && layout.delimiters != Delimiters::Missing
        }
        // These rules of the SKILL.md format do not apply to a command file.
        Code::NoFrontmatter
        | Code::NameInvalid
        | Code::NameTooLong
        | Code::DescriptionTooLong
        | Code::CompatibilityTooLong
        | Code::MetadataNotText => kind == Kind::Skill,
        // Command files are a Claude Code format, and it accepts a value such as `[file] [line]` without quotes.
        Code::InvalidYaml => kind == Kind::Skill || parsed.recovered.is_empty(),
        _ => true,
    }
}

/// Whether the format allows a skill to have this name.
pub fn is_valid_name(name: &str) -> bool {
    let normal = normal_name(name);
    normal.chars().count() <= NAME_LIMIT && is_well_formed(&normal)
}

/// Whether the agents that know only ASCII names allow this one.
pub fn is_plain_name(name: &str) -> bool {
    name.len() <= NAME_LIMIT && is_plain(name)
}

/// A name in the form in which the format compares it. macOS stores an accented letter as two characters.
fn normal_name(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        name.into()
    } else {
        name.nfkc().collect()
    }
}

/// Whether a name is made of lower-case letters and digits of any script, with single hyphens between them.
fn is_well_formed(name: &str) -> bool {
    let is_allowed = |sign: char| {
        sign.is_alphanumeric() && !is_combining_mark(sign) && sign.to_lowercase().eq([sign])
    };
    name.split('-')
        .all(|word| !word.is_empty() && word.chars().all(is_allowed))
}

/// Whether a name is made of lower-case ASCII letters, digits and inner hyphens.
fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && !name.ends_with('-')
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn allowed_tools(map: &Yaml) -> Option<Vec<String>> {
    match map.get("allowed-tools") {
        Yaml::Null => None,
        tools => Some(tools.strings().flat_map(split_tools).collect()),
    }
}

/// Splits at commas and spaces, but not inside parentheses: `Bash(wc -l *)` is one tool.
fn split_tools(list: &str) -> Vec<String> {
    let mut tools = Vec::new();
    let mut depth = 0usize;
    let mut start = 0;
    for (offset, character) in list.char_indices() {
        if character == '(' {
            depth += 1;
        } else if character == ')' {
            depth = depth.saturating_sub(1);
        } else if depth == 0 && (character == ',' || character.is_whitespace()) {
            tools.push(list[start..offset].to_owned());
            start = offset + character.len_utf8();
        }
    }
    tools.push(list[start..].to_owned());

    tools.retain(|tool| !tool.is_empty());
    tools
}

fn required_capabilities(map: &Yaml) -> Vec<String> {
    let mut capabilities = Vec::new();
    for key in ["requires-capabilities", "requires-capability"] {
        for list in map.get(key).strings() {
            let names = list.split([',', ' ']).filter(|name| !name.is_empty());
            capabilities.extend(names.map(str::to_owned));
        }
    }
    capabilities
}

fn limiting_paths(value: &Yaml) -> Option<Arc<[String]>> {
    let mut patterns = Vec::new();
    for item in std::iter::once(value).chain(value.items()) {
        if let Yaml::Text(pattern) = item
            && !pattern.trim().is_empty()
        {
            patterns.push(pattern.trim().to_owned());
        }
    }
    let is_everything = |pattern: &String| pattern == "**" || pattern == "**/**";
    (!patterns.iter().all(is_everything)).then(|| patterns.into())
}
