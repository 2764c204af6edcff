//! YAML values: reading them within a budget, and writing text so that it reads back unchanged.

mod flat;
mod full;

use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub enum Yaml {
    Null,
    Bool(bool),
    /// A number, as Rust prints it.
    Number(String),
    Text(String),
    List(Vec<Yaml>),
    /// Keys and their values, in order and with any repeated keys.
    Map(Vec<(String, Yaml)>),
}

#[derive(Debug, PartialEq)]
pub enum YamlError {
    /// Reading it would take too much time or memory.
    OverBudget,
    Invalid {
        message: String,
        /// The line in the parsed text, from 1.
        line: Option<usize>,
    },
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverBudget => f.write_str("its aliases or nesting expand past the limit"),
            Self::Invalid { message, line } => match line {
                Some(line) => write!(f, "{message} on line {line}"),
                None => f.write_str(message),
            },
        }
    }
}

impl Yaml {
    /// Reads a YAML document, the quick way where that is possible.
    pub fn parse(text: &str) -> Result<Self, YamlError> {
        match Self::parse_flat(text) {
            Some(map) => Ok(map),
            None => Self::parse_fully(text),
        }
    }

    /// Reads a document that is one `key: text` on each line, at most two deep, and gives `None` for any other. Most
    /// frontmatter is so, and is read ten times faster without the parser.
    pub fn parse_flat(text: &str) -> Option<Self> {
        flat::parse(text)
    }

    pub fn parse_fully(text: &str) -> Result<Self, YamlError> {
        full::parse(text)
    }

    /// A map's keys and values. Any other value has none.
    pub fn entries(&self) -> &[(String, Yaml)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items. Any other value has none.
    pub fn items(&self) -> &[Yaml] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The last value of a key, or null.
    pub fn get(&self, key: &str) -> &Yaml {
        match self.entries().iter().rfind(|(name, _)| name == key) {
            Some((_, value)) => value,
            None => &Self::Null,
        }
    }

    /// A text, a number or a boolean, as text.
    pub fn scalar(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text),
            Self::Bool(true) => Some("true"),
            Self::Bool(false) => Some("false"),
            _ => None,
        }
    }

    /// A list's scalars, or a lone scalar.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        let values = match self {
            Self::List(_) => self.items(),
            _ => std::slice::from_ref(self),
        };
        values.iter().filter_map(Self::scalar)
    }

    /// The value as on or off, in any of the usual spellings.
    pub fn flag(&self) -> Option<bool> {
        match self.scalar()?.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }
}

/// Shows a value on one line, in flow style.
impl fmt::Display for Yaml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Self::Map(entries) => {
                let entries: Vec<_> = entries
                    .iter()
                    .map(|(key, value)| format!("{key}: {value}"))
                    .collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
            scalar => f.write_str(scalar.scalar().unwrap_or_default()),
        }
    }
}

/// A double-quoted scalar that reads back as exactly this text.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            _ if needs_escape(character) => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}

/// The text as a one-line value: plain where YAML reads that back unchanged, else quoted.
pub fn value(text: &str) -> String {
    if let Ok(map) = Yaml::parse(&format!("key: {text}"))
        && let Yaml::Text(read_back) = map.get("key")
        && read_back == text
    {
        return text.to_owned();
    }
    quote(text)
}

/// Whether a parser may refuse a character, or take it for a line break, unless it is escaped.
fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}
