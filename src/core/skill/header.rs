//! What a skill says about itself, and the ways in which it departs from the format.

use enumset::{EnumSet, EnumSetType};

use super::{
    frontmatter::{self, Fencing, Layout, Parsed, YamlMistake},
    markdown,
    problem::{Code, Problem},
    yaml::{Yaml, YamlError},
};
use crate::core::sys::text::{self, Decoded, Encoding};

pub const NAME_LIMIT: usize = 64;
pub const DESCRIPTION_LIMIT: usize = 1024;
const COMPATIBILITY_LIMIT: usize = 500;

/// A trait of a file that makes some host skip it. Each displays as the reason.
#[derive(Debug, EnumSetType, strum::Display)]
pub enum FileTrait {
    #[strum(to_string = "cannot be read")]
    Unreadable,
    #[strum(to_string = "is UTF-16")]
    Utf16,
    #[strum(to_string = "is not valid UTF-8")]
    InvalidUtf8,
    #[strum(to_string = "starts with a byte order mark")]
    Bom,
    #[strum(to_string = "ends its lines with CR alone")]
    CrOnly,
    #[strum(to_string = "does not start with closed frontmatter")]
    NoFrontmatter,
    #[strum(to_string = "has no newline after its frontmatter")]
    EndsAtFence,
    #[strum(to_string = "has invalid YAML")]
    BrokenYaml,
    #[strum(to_string = "has an unquoted colon in a value")]
    UnquotedColon,
    #[strum(to_string = "has an unquoted colon in a nested value")]
    NestedColon,
    #[strum(
        to_string = "has an unquoted value that starts with a bracket or another reserved character"
    )]
    UnquotedReserved,
    #[strum(to_string = "repeats its name or description")]
    DuplicateField,
    #[strum(to_string = "repeats a key")]
    DuplicateKey,
    #[strum(to_string = "has no name")]
    NoName,
    #[strum(to_string = "has a name that is not text")]
    NameNotText,
    #[strum(to_string = "has a name over 64 characters")]
    LongName,
    #[strum(to_string = "has a name with other than lower-case letters, digits and inner hyphens")]
    InvalidName,
    #[strum(to_string = "has two hyphens in a row in its name")]
    DoubleHyphen,
    #[strum(to_string = "has no description")]
    NoDescription,
    #[strum(to_string = "has an empty description")]
    EmptyDescription,
    #[strum(to_string = "has a description that is a list or a map")]
    NestedDescription,
    #[strum(to_string = "has a description that is not text")]
    DescriptionNotText,
    #[strum(to_string = "has a description over 1,024 bytes or a compatibility over 500")]
    LongInBytes,
    #[strum(to_string = "has allowed-tools as a list")]
    ToolsAsList,
    #[strum(to_string = "has metadata that is not a map")]
    MetadataNotMap,
    #[strum(to_string = "has a list or a map inside its metadata")]
    NestedMetadata,
    /// No host skips these two, but they change what one does.
    #[strum(to_string = "has --- inside its frontmatter")]
    DashesInside,
    #[strum(to_string = "has requires-capabilities as a string")]
    CapabilitiesAsText,
}

/// A skill is a folder's SKILL.md. A command is a lone Markdown file, which needs no frontmatter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Skill,
    Command,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    pub name: Option<String>,
    pub name_line: Option<usize>,
    /// From the first paragraph, where the frontmatter has none.
    pub description: String,
    pub when_to_use: Option<String>,
    /// `None` where the skill inherits every tool.
    pub allowed_tools: Option<Vec<String>>,
    pub capabilities: Vec<String>,
    pub hidden_from_model: bool,
    pub hidden_from_user: bool,
    /// It is listed only once a matching file has been touched.
    pub has_paths: bool,
    pub traits: EnumSet<FileTrait>,
    pub problems: Vec<Problem>,
}

impl Header {
    pub fn of_text(source: &str) -> Self {
        Self::read(&text::decode(source.as_bytes()), Kind::Skill)
    }

    pub fn read(decoded: &Decoded, kind: Kind) -> Self {
        let source = &*decoded.text;
        let layout = frontmatter::layout(source);
        let parsed = frontmatter::parse(source, &layout);
        let map = &parsed.map;
        let tools = map.get("allowed-tools");
        let required = map
            .get("requires-capabilities")
            .strings()
            .chain(map.get("requires-capability").strings());
        let header = Self {
            when_to_use: map.get("when_to_use").scalar().map(str::to_owned),
            allowed_tools: (*tools != Yaml::Null)
                .then(|| tools.strings().flat_map(split_tools).collect()),
            capabilities: required
                .flat_map(|names| names.split([',', ' ']))
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
            hidden_from_model: map.get("disable-model-invocation").flag() == Some(true),
            hidden_from_user: map.get("user-invocable").flag() == Some(false),
            has_paths: *map.get("paths") != Yaml::Null,
            ..Self::default()
        };
        let mut judge = Judge {
            header,
            source,
            layout: &layout,
            map,
        };
        judge.encoding(decoded);
        judge.fencing();
        judge.syntax(&parsed);
        judge.name();
        judge.description();
        judge.other_fields();
        let mut header = judge.header;
        let unwritten = |code| matches!(code, Code::NameMissing | Code::DescriptionMissing);
        header.problems.retain(|problem| match kind {
            Kind::Skill => layout.fencing != Fencing::Missing || !unwritten(problem.code),
            Kind::Command => {
                !unwritten(problem.code)
                    && !matches!(
                        problem.code,
                        Code::NoFrontmatter | Code::NameInvalid | Code::NameTooLong
                    )
            }
        });
        header
    }

    /// The rule that needs to know where the file lies.
    pub fn mismatch(&self, folder: &str) -> Option<Problem> {
        let name = self.name.as_deref().filter(|name| *name != folder)?;
        Some(
            Problem::new(
                Code::NameMismatch,
                format!("the name \"{name}\" differs from the folder \"{folder}\""),
            )
            .at(self.name_line),
        )
    }
}

pub fn is_valid_name(name: &str) -> bool {
    name.len() <= NAME_LIMIT && is_well_formed(name)
}

fn is_well_formed(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && !name.ends_with('-')
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Splits at commas and spaces, but not inside parentheses: `Bash(wc -l *)` is one tool.
fn split_tools(list: &str) -> Vec<String> {
    let mut depth = 0usize;
    let separates = |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    list.split(separates)
        .filter(|tool| !tool.is_empty())
        .map(str::to_owned)
        .collect()
}

struct Judge<'a> {
    header: Header,
    source: &'a str,
    layout: &'a Layout,
    map: &'a Yaml,
}

impl Judge<'_> {
    fn mark(&mut self, file_trait: FileTrait, applies: bool) -> bool {
        if applies {
            self.header.traits |= file_trait;
        }
        applies
    }

    fn report(&mut self, code: Code, line: impl Into<Option<usize>>, message: impl Into<String>) {
        self.header
            .problems
            .push(Problem::new(code, message).at(line));
    }

    fn line_of(&self, key: &str) -> usize {
        frontmatter::fields(self.source, self.layout)
            .iter()
            .rfind(|field| field.key == key)
            .map_or(1, |field| field.line)
    }

    fn encoding(&mut self, decoded: &Decoded) {
        if self.mark(FileTrait::Utf16, decoded.encoding == Encoding::Utf16) {
            self.report(
                Code::Encoding,
                1,
                "the file is UTF-16, which agents cannot read",
            );
        } else if self.mark(FileTrait::InvalidUtf8, decoded.lossy) {
            let line = self
                .source
                .find('\u{fffd}')
                .map(|at| text::line_at(self.source, at));
            self.report(Code::Encoding, line, "the file is not valid UTF-8");
        }
        if self.mark(FileTrait::Bom, decoded.encoding == Encoding::Utf8WithBom) {
            self.report(
                Code::ByteOrderMark,
                1,
                "the file starts with a byte order mark (BOM), so Codex, Wave and Mewbo skip it",
            );
        }
        if self.mark(
            FileTrait::CrOnly,
            text::line_end(self.source.as_bytes()) == "\r",
        ) {
            self.report(
                Code::Portability,
                1,
                "the lines end with CR alone, which hides the frontmatter from most agents",
            );
        }
    }

    fn fencing(&mut self) {
        self.mark(
            FileTrait::NoFrontmatter,
            self.layout.fencing != Fencing::Closed,
        );
        match self.layout.fencing {
            Fencing::Closed => {}
            Fencing::Late => self.report(
                Code::MisplacedFrontmatter,
                1,
                "blank lines come before the frontmatter",
            ),
            Fencing::Unclosed => self.report(
                Code::UnclosedFrontmatter,
                1,
                "the frontmatter is never closed",
            ),
            Fencing::Missing if self.source.trim().is_empty() => {
                self.report(Code::NoFrontmatter, 1, "the file is empty")
            }
            Fencing::Missing => self.report(Code::NoFrontmatter, 1, "there is no frontmatter"),
        }
        self.mark(
            FileTrait::EndsAtFence,
            !self.source[..self.layout.body].ends_with('\n'),
        );
        self.mark(
            FileTrait::DashesInside,
            self.source[self.layout.yaml.clone()].contains("---"),
        );
    }

    fn syntax(&mut self, parsed: &Parsed) {
        match &parsed.error {
            None => {}
            Some(YamlError::OverBudget) => {
                self.mark(FileTrait::BrokenYaml, true);
                let cause = if self.layout.yaml.len() > frontmatter::SIZE_LIMIT {
                    "it is over the limit of 16 KiB".into()
                } else {
                    YamlError::OverBudget.to_string()
                };
                self.report(
                    Code::FrontmatterTooLarge,
                    1,
                    format!("the frontmatter was not read: {cause}"),
                );
            }
            Some(YamlError::Invalid { message, line }) if parsed.recovered.is_empty() => {
                self.mark(FileTrait::BrokenYaml, true);
                let first = text::line_at(self.source, self.layout.yaml.start);
                self.report(
                    Code::InvalidYaml,
                    first + line.unwrap_or(1) - 1,
                    format!("invalid YAML: {message}"),
                );
            }
            Some(YamlError::Invalid { message, .. }) => {
                for recovery in &parsed.recovered {
                    let nested = *self.map.get(&recovery.key) == Yaml::Null;
                    let (file_trait, cause) = match recovery.fault {
                        YamlMistake::Colon => (
                            if nested {
                                FileTrait::NestedColon
                            } else {
                                FileTrait::UnquotedColon
                            },
                            "it holds a colon and is not quoted",
                        ),
                        YamlMistake::Reserved => (
                            FileTrait::UnquotedReserved,
                            "it starts with a reserved character and is not quoted",
                        ),
                        YamlMistake::Other => (FileTrait::BrokenYaml, message.as_str()),
                    };
                    self.mark(file_trait, true);
                    self.report(
                        Code::InvalidYaml,
                        recovery.line,
                        format!("invalid YAML in {}: {cause}", recovery.key),
                    );
                }
            }
        }
        let entries = self.map.entries();
        if let Some((_, (key, _))) = entries
            .iter()
            .enumerate()
            .find(|(index, (key, _))| entries[..*index].iter().any(|(earlier, _)| earlier == key))
        {
            self.mark(FileTrait::DuplicateKey, true);
            self.mark(
                FileTrait::DuplicateField,
                key == "name" || key == "description",
            );
            self.report(
                Code::DuplicateKey,
                self.line_of(key),
                format!("the key {key} appears twice"),
            );
        }
    }

    fn name(&mut self) {
        let value = self.map.get("name");
        let Some(name) = value
            .scalar()
            .map(str::trim)
            .filter(|name| !name.is_empty())
        else {
            self.mark(FileTrait::NoName, true);
            return self.report(Code::NameMissing, self.line_of("name"), "there is no name");
        };
        let line = self.line_of("name");
        (self.header.name, self.header.name_line) = (Some(name.to_owned()), Some(line));
        self.mark(FileTrait::NameNotText, !matches!(value, Yaml::Text(_)));
        self.mark(FileTrait::DoubleHyphen, name.contains("--"));
        if self.mark(FileTrait::InvalidName, !is_well_formed(name)) {
            self.report(
                Code::NameInvalid,
                line,
                format!("the name \"{name}\" is not lower-case letters, digits and inner hyphens"),
            );
        }
        let length = name.chars().count();
        if self.mark(FileTrait::LongName, length > NAME_LIMIT) {
            self.report(
                Code::NameTooLong,
                line,
                format!("the name has {length} characters, over the limit of {NAME_LIMIT}"),
            );
        }
    }

    fn description(&mut self) {
        let value = self.map.get("description");
        let written = self
            .map
            .entries()
            .iter()
            .any(|(key, _)| key == "description");
        self.header.description = value.to_string();
        self.mark(
            FileTrait::DescriptionNotText,
            written && !matches!(value, Yaml::Text(_)),
        );
        if self.mark(
            FileTrait::NestedDescription,
            matches!(value, Yaml::List(_) | Yaml::Map(_)),
        ) {
            self.report(
                Code::NotText,
                self.line_of("description"),
                "the description is a list or a map, not text",
            );
        }
        self.limit("description", DESCRIPTION_LIMIT, Code::DescriptionTooLong);
        if self.header.description.trim().is_empty() {
            self.mark(
                if written {
                    FileTrait::EmptyDescription
                } else {
                    FileTrait::NoDescription
                },
                true,
            );
            self.report(
                Code::DescriptionMissing,
                self.line_of("description"),
                "there is no description",
            );
            self.header.description = text::shorten(
                &markdown::first_paragraph(&self.source[self.layout.body..]),
                DESCRIPTION_LIMIT,
            );
        }
    }

    fn limit(&mut self, key: &str, limit: usize, code: Code) {
        let value = self.map.get(key).scalar().unwrap_or_default();
        // A block scalar's closing newline is no part of what its author wrote.
        let length = value.trim_end().chars().count();
        if self.mark(FileTrait::LongInBytes, value.len() > limit) && length > limit {
            self.report(
                code,
                self.line_of(key),
                format!("the {key} has {length} characters, over the limit of {limit}"),
            );
        }
    }

    fn other_fields(&mut self) {
        self.limit(
            "compatibility",
            COMPATIBILITY_LIMIT,
            Code::CompatibilityTooLong,
        );
        self.mark(
            FileTrait::ToolsAsList,
            matches!(self.map.get("allowed-tools"), Yaml::List(_)),
        );
        self.mark(
            FileTrait::CapabilitiesAsText,
            self.map.get("requires-capabilities").scalar().is_some(),
        );
        let metadata = self.map.get("metadata");
        if self.mark(
            FileTrait::MetadataNotMap,
            !matches!(metadata, Yaml::Map(_) | Yaml::Null),
        ) {
            self.report(
                Code::MetadataNotText,
                self.line_of("metadata"),
                "metadata is not a map",
            );
        }
        self.mark(
            FileTrait::NestedMetadata,
            metadata
                .entries()
                .iter()
                .any(|(_, value)| matches!(value, Yaml::List(_) | Yaml::Map(_))),
        );
        if let Some((key, _)) = metadata
            .entries()
            .iter()
            .find(|(_, value)| !matches!(value, Yaml::Text(_)))
        {
            self.report(
                Code::MetadataNotText,
                self.line_of("metadata"),
                format!("the value of metadata.{key} is not a string"),
            );
        }
    }
}
