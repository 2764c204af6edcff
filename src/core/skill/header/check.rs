//! Checking a file against the format: its encoding, its frontmatter and each field.

use memchr::memmem;

use super::{
    DESCRIPTION_LIMIT, FileTrait, Header, NAME_LIMIT, is_plain, is_well_formed, lost_words,
    normal_name,
};
use crate::core::{
    skill::{
        frontmatter,
        frontmatter::{Delimiters, Offsets, Parsed, Recovery, YamlMistake},
        lint::keys,
        markdown,
        problem::{Code, Problem},
        yaml::{Yaml, YamlError},
    },
    sys::{
        text,
        text::{Decoded, Encoding},
    },
};

/// The most characters that `compatibility` may have.
const COMPATIBILITY_LIMIT: usize = 500;

/// Where a problem is reported that has no line of its own.
const FIRST_LINE: usize = 1;

/// Gives a header its name, its description, its traits and its problems.
pub(super) fn complete(header: &mut Header, decoded: &Decoded, layout: &Offsets, parsed: &Parsed) {
    let mut checker = Checker {
        header,
        source: &decoded.text,
        layout,
        map: &parsed.map,
    };
    checker.check_encoding(decoded);
    checker.check_delimiters();
    checker.check_syntax(parsed);
    checker.check_repeated_keys();
    checker.read_name();
    checker.read_description();
    checker.check_description_is_whole();
    checker.check_length(
        "compatibility",
        COMPATIBILITY_LIMIT,
        Code::CompatibilityTooLong,
    );
    checker.check_compatibility_is_text();
    checker.check_lists();
    checker.check_options();
    checker.check_metadata();
}

/// One file under check, and the header that collects the results.
struct Checker<'a> {
    header: &'a mut Header,
    source: &'a str,
    layout: &'a Offsets,
    map: &'a Yaml,
}

impl Checker<'_> {
    fn mark(&mut self, file_trait: FileTrait) {
        self.header.traits |= file_trait;
    }

    fn report(&mut self, code: Code, line: impl Into<Option<usize>>, message: impl Into<String>) {
        let problem = Problem::new(code, message).at(line);
        self.header.problems.push(problem);
    }

    fn report_field(&mut self, code: Code, key: &str, message: impl Into<String>) {
        let line = self.line_of(key);
        self.report(code, line, message);
    }

    /// The last line that sets a key, or the first line of the file if none does.
    fn line_of(&self, key: &str) -> usize {
        let fields = frontmatter::fields(self.source, self.layout);
        let last = fields.iter().rfind(|field| field.key == key);
        last.map_or(FIRST_LINE, |field| field.line)
    }

    fn has_key(&self, wanted: &str) -> bool {
        self.map.entries().iter().any(|(key, _)| key == wanted)
    }

    /// Says that a key is missing, and names a likely misspelling of it if there is one.
    fn absence_of(&self, key: &str) -> String {
        let mut entries = self.map.entries().iter();
        match entries.find(|(other, _)| keys::meant_by(other) == Some(key)) {
            Some((misspelt, _)) => format!("there is no {key}; is {misspelt} meant as that?"),
            None => format!("there is no {key}"),
        }
    }

    fn check_encoding(&mut self, decoded: &Decoded) {
        if decoded.encoding == Encoding::Utf16 {
            self.mark(FileTrait::Utf16);
            let message = "the file is UTF-16, which agents cannot read";
            self.report(Code::Encoding, FIRST_LINE, message);
        } else if decoded.lossy {
            self.mark(FileTrait::InvalidUtf8);
            let first_invalid = self.source.find(char::REPLACEMENT_CHARACTER);
            let line = first_invalid.map(|offset| text::line_at(self.source, offset));
            self.report(Code::Encoding, line, "the file is not valid UTF-8");
        }

        if decoded.encoding == Encoding::Utf8WithBom {
            self.mark(FileTrait::Bom);
            let message =
                "the file starts with a byte order mark (BOM), so Codex, Wave and Mewbo skip it";
            self.report(Code::ByteOrderMark, FIRST_LINE, message);
        }

        if text::line_end(self.source.as_bytes()) == "\r" {
            self.mark(FileTrait::CrOnly);
            let message =
                "the lines end with CR alone, which hides the frontmatter from most agents";
            self.report(Code::Portability, FIRST_LINE, message);
        }
    }

    fn check_delimiters(&mut self) {
        if let Some(problem) = delimiter_problem(self.layout.delimiters, self.source) {
            self.mark(FileTrait::NoFrontmatter);
            self.header.problems.push(problem.at(FIRST_LINE));
        }
        if !self.source[..self.layout.body].ends_with('\n') {
            self.mark(FileTrait::EndsAtDelimiter);
        }
        if memmem::find(self.source[self.layout.yaml.clone()].as_bytes(), b"---").is_some() {
            self.mark(FileTrait::DashesInside);
        }
    }

    fn check_syntax(&mut self, parsed: &Parsed) {
        match &parsed.error {
            None => {}
            Some(YamlError::OverBudget) => self.report_too_large(),
            Some(YamlError::Invalid { message, line }) if parsed.recovered.is_empty() => {
                self.report_invalid_yaml(message, *line);
            }
            Some(YamlError::Invalid { message, .. }) => {
                for recovery in &parsed.recovered {
                    self.report_invalid_value(recovery, message);
                }
            }
        }
    }

    fn report_too_large(&mut self) {
        let cause = if self.layout.yaml.len() > frontmatter::SIZE_LIMIT {
            "it is over the limit of 16 KiB".to_owned()
        } else {
            YamlError::OverBudget.to_string()
        };

        self.mark(FileTrait::BrokenYaml);
        let message = format!("the frontmatter was not read: {cause}");
        self.report(Code::FrontmatterTooLarge, FIRST_LINE, message);
    }

    /// Reports the parser's error, where no single value is to blame.
    fn report_invalid_yaml(&mut self, parser_message: &str, line_in_yaml: Option<usize>) {
        let first_yaml_line = text::line_at(self.source, self.layout.yaml.start);
        let line = first_yaml_line + line_in_yaml.unwrap_or(1) - 1;

        self.mark(FileTrait::BrokenYaml);
        let message = format!("invalid YAML: {parser_message}");
        self.report(Code::InvalidYaml, line, message);
    }

    fn report_invalid_value(&mut self, recovery: &Recovery, parser_message: &str) {
        let is_nested = *self.map.get(&recovery.key) == Yaml::Null;
        self.mark(match recovery.mistake {
            YamlMistake::Colon if is_nested => FileTrait::NestedColon,
            YamlMistake::Colon => FileTrait::UnquotedColon,
            YamlMistake::Reserved => FileTrait::UnquotedReserved,
            YamlMistake::OddSpace | YamlMistake::Other => FileTrait::BrokenYaml,
        });

        let cause = match recovery.mistake {
            YamlMistake::Colon => "it holds a colon and is not quoted",
            YamlMistake::Reserved => "it starts with a reserved character and is not quoted",
            YamlMistake::OddSpace => {
                "a no-break space or the like follows its colon, where YAML needs a plain space"
            }
            YamlMistake::Other => parser_message,
        };
        let message = format!("invalid YAML in {}: {cause}", recovery.key);
        self.report(Code::InvalidYaml, recovery.line, message);
    }

    fn check_repeated_keys(&mut self) {
        let Some(key) = first_repeated_key(self.map) else {
            return;
        };
        self.mark(FileTrait::DuplicateKey);

        let is_repeated = |field: &str| {
            let entries = self.map.entries().iter();
            entries.filter(|(key, _)| key == field).count() > 1
        };
        if is_repeated("name") || is_repeated("description") {
            self.mark(FileTrait::DuplicateField);
        }

        let message = format!("the key {key} appears twice");
        self.report_field(Code::DuplicateKey, key, message);
    }

    fn read_name(&mut self) {
        let value = self.map.get("name");
        let name = value.scalar().unwrap_or_default().trim();
        let line = self.line_of("name");
        if name.is_empty() {
            if self.has_key("name") {
                self.mark(FileTrait::BlankName);
            }
            self.mark(FileTrait::NoName);
            let message = self.absence_of("name");
            self.report(Code::NameMissing, line, message);
            return;
        }
        self.header.name = Some(name.to_owned());
        self.header.name_line = Some(line);

        if !is_text(value) {
            self.mark(FileTrait::NameNotText);
        }
        if name.contains("--") {
            self.mark(FileTrait::DoubleHyphen);
        }
        if !is_plain(name) {
            self.mark(FileTrait::InvalidName);
        }

        let normal = normal_name(name);
        if !is_well_formed(&normal) {
            let message = format!(
                "the name \"{name}\" is not lower-case letters and digits, with single hyphens between them"
            );
            self.report(Code::NameInvalid, line, message);
        }
        let length = normal.chars().count();
        if length > NAME_LIMIT {
            self.mark(FileTrait::LongName);
            let message =
                format!("the name has {length} characters, over the limit of {NAME_LIMIT}");
            self.report(Code::NameTooLong, line, message);
        }
    }

    /// Checks the description, and puts it in the header. The first paragraph stands in for a
    /// missing one.
    fn read_description(&mut self) {
        let value = self.map.get("description");
        let has_key = self.has_key("description");
        self.header.description = value.to_string();

        if has_key && !is_text(value) {
            self.mark(FileTrait::DescriptionNotText);
        }
        if is_list_or_map(value) {
            self.mark(FileTrait::NestedDescription);
            let message = "the description is a list or a map, not text";
            self.report_field(Code::NotText, "description", message);
        }
        self.check_length("description", DESCRIPTION_LIMIT, Code::DescriptionTooLong);
        let is_long = self.header.description.len() > DESCRIPTION_LIMIT;
        if is_long && self.header.description.encode_utf16().count() > DESCRIPTION_LIMIT {
            self.mark(FileTrait::LongDescription);
        }

        if self.header.description.trim().is_empty() {
            if has_key {
                self.mark(FileTrait::EmptyDescription);
            } else {
                self.mark(FileTrait::NoDescription);
            }
            let message = self.absence_of("description");
            self.report_field(Code::DescriptionMissing, "description", message);

            let paragraph = markdown::first_paragraph(&self.source[self.layout.body..]);
            self.header.description = text::shorten(&paragraph, DESCRIPTION_LIMIT);
        }
    }

    /// Checks a field against a limit, which the format counts in characters and Wave in bytes.
    fn check_length(&mut self, key: &str, limit: usize, code: Code) {
        let value = self.map.get(key).scalar().unwrap_or_default();
        if value.len() <= limit {
            return;
        }
        self.mark(FileTrait::LongInBytes);

        let length = value.chars().count();
        if length > limit {
            let with_line_break = if value.ends_with('\n') {
                " with its closing line break"
            } else {
                ""
            };
            let message = format!(
                "the {key} has {length} characters{with_line_break}, over the limit of {limit}"
            );
            self.report_field(code, key, message);
        }
    }

    /// Warns where YAML keeps less of the description than its author wrote.
    fn check_description_is_whole(&mut self) {
        let yaml = &self.source[self.layout.yaml.clone()];
        if !lost_words::are_possible_in(yaml) {
            return;
        }
        let fields = frontmatter::fields(self.source, self.layout);
        if let Some(field) = fields.iter().rfind(|field| field.key == "description")
            && let Some(message) = lost_words::find(
                &self.source[field.value.clone()],
                self.map.get("description"),
            )
        {
            self.report(Code::DescriptionCut, field.line, message);
        }
    }

    fn check_compatibility_is_text(&mut self) {
        if is_list_or_map(self.map.get("compatibility")) {
            self.report_field(
                Code::NotText,
                "compatibility",
                "the compatibility is a list or a map, not text",
            );
        }
    }

    /// Checks the types of the optional fields that some agent insists on.
    fn check_options(&mut self) {
        for (key, value) in self.map.entries() {
            let has_right_type = match key.as_str() {
                "argument-hint" => is_text(value),
                "user-invocable" | "disable-model-invocation" => matches!(value, Yaml::Bool(_)),
                "allowed-tools" => {
                    is_text(value)
                        || (matches!(value, Yaml::List(_)) && value.items().iter().all(is_text))
                }
                _ => true,
            };
            if !has_right_type {
                self.mark(FileTrait::MistypedOption);
            }
        }
    }

    /// Checks the fields that some agent wants as a list, or as anything but one.
    fn check_lists(&mut self) {
        if matches!(self.map.get("allowed-tools"), Yaml::List(_)) {
            self.mark(FileTrait::ToolsAsList);
        }
        if self.map.get("requires-capabilities").scalar().is_some() {
            self.mark(FileTrait::CapabilitiesAsText);
        }
    }

    fn check_metadata(&mut self) {
        let metadata = self.map.get("metadata");
        if !matches!(metadata, Yaml::Map(_) | Yaml::Null) {
            self.mark(FileTrait::MetadataNotMap);
            self.report_field(Code::MetadataNotText, "metadata", "metadata is not a map");
        }

        let entries = metadata.entries();
        if entries.iter().any(|(_, value)| is_list_or_map(value)) {
            self.mark(FileTrait::NestedMetadata);
        }
        if let Some((key, _)) = entries.iter().find(|(_, value)| !is_text(value)) {
            let message = format!("the value of metadata.{key} is not a string");
            self.report_field(Code::MetadataNotText, "metadata", message);
        }
    }
}

/// What is wrong where a file does not start with closed frontmatter.
fn delimiter_problem(delimiters: Delimiters, source: &str) -> Option<Problem> {
    let problem = match delimiters {
        Delimiters::Closed => return None,
        Delimiters::Late => Problem::new(
            Code::MisplacedFrontmatter,
            "blank lines come before the frontmatter",
        ),
        Delimiters::Unclosed => {
            Problem::new(Code::UnclosedFrontmatter, "the frontmatter is never closed")
        }
        Delimiters::Missing if source.trim().is_empty() => {
            Problem::new(Code::NoFrontmatter, "the file is empty")
        }
        Delimiters::Missing => Problem::new(Code::NoFrontmatter, "there is no frontmatter"),
    };
    Some(problem)
}

fn first_repeated_key(map: &Yaml) -> Option<&str> {
    let entries = map.entries();
    for (index, (key, _)) in entries.iter().enumerate() {
        if entries[..index].iter().any(|(earlier, _)| earlier == key) {
            return Some(key);
        }
    }
    None
}

fn is_text(value: &Yaml) -> bool {
    matches!(value, Yaml::Text(_))
}

fn is_list_or_map(value: &Yaml) -> bool {
    matches!(value, Yaml::List(_) | Yaml::Map(_))
}
