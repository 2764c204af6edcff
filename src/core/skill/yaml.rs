//! The only caller of serde_yaml. It spends a budget while it reads, since a small file of aliases can expand
//! to gigabytes.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, VariantAccess, Visitor};

#[derive(Debug, Clone, PartialEq)]
pub enum Yaml {
    Null,
    Bool(bool),
    Number(String),
    Text(String),
    List(Vec<Yaml>),
    /// In order, with any repeated keys.
    Map(Vec<(String, Yaml)>),
}

#[derive(Debug, PartialEq)]
pub enum YamlError {
    OverBudget,
    Invalid {
        message: String,
        line: Option<usize>,
    },
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverBudget => f.write_str("its aliases or nesting expand past the limit"),
            Self::Invalid {
                message,
                line: Some(line),
            } => write!(f, "{message} on line {line}"),
            Self::Invalid {
                message,
                line: None,
            } => f.write_str(message),
        }
    }
}

impl Yaml {
    pub fn parse(text: &str) -> Result<Self, YamlError> {
        Self::parse_flat(text).map_or_else(|| Self::parse_fully(text), Ok)
    }

    /// Most frontmatter is one `key: text` on each line, which is read ten times faster without the parser.
    pub fn parse_flat(text: &str) -> Option<Self> {
        let is_word = |word: &str| {
            ["true", "false", "null", "nan", "inf", "infinity"]
                .iter()
                .all(|other| !word.eq_ignore_ascii_case(other))
        };
        let is_plain =
            |text: &str| text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_word(text);
        let entry = |line: &str| {
            let (key, value) = line.split_once(": ")?;
            let inner = |quote: char| {
                value
                    .strip_prefix(quote)?
                    .strip_suffix(quote)
                    .filter(|inner| !inner.contains(quote) && !inner.contains('\\'))
            };
            let bare = || {
                (is_plain(value)
                    && !value.ends_with([':', ' '])
                    && !value.contains(": ")
                    && !value.contains(" #"))
                .then_some(value)
            };
            let text = inner('"').or_else(|| inner('\'')).or_else(bare)?;
            let is_key = is_plain(key)
                && key.len() < 100
                && key
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            is_key.then(|| (key.to_owned(), Self::Text(text.to_owned())))
        };
        let is_special = |c: char| {
            c != '\n'
                && (c.is_control()
                    || matches!(
                        c,
                        '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
                    ))
        };
        if text.is_empty() || text.contains(is_special) {
            return None;
        }
        text.split_terminator('\n')
            .map(entry)
            .collect::<Option<_>>()
            .map(Self::Map)
    }

    pub fn parse_fully(text: &str) -> Result<Self, YamlError> {
        if nests_too_deep(text) {
            return Err(YamlError::OverBudget);
        }
        let budget = Cell::new(Some(4096 + 8 * text.len()));
        Budgeted(&budget)
            .deserialize(serde_yaml::Deserializer::from_str(text))
            .map_err(|error| match budget.get() {
                None => YamlError::OverBudget,
                Some(_) => {
                    let message = error.to_string();
                    let message = message
                        .split(" at line ")
                        .next()
                        .unwrap_or_default()
                        .to_owned();
                    YamlError::Invalid {
                        message,
                        line: error.location().map(|place| place.line()),
                    }
                }
            })
    }

    pub fn entries(&self) -> &[(String, Yaml)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Yaml] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The last value of a key, or null.
    pub fn get(&self, key: &str) -> &Yaml {
        self.entries()
            .iter()
            .rfind(|(name, _)| name == key)
            .map_or(&Self::Null, |(_, value)| value)
    }

    pub fn scalar(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text),
            Self::Bool(value) => Some(if *value { "true" } else { "false" }),
            _ => None,
        }
    }

    /// A list's scalars, or a lone scalar.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.scalar()
            .into_iter()
            .chain(self.items().iter().filter_map(Self::scalar))
    }

    pub fn flag(&self) -> Option<bool> {
        match self.scalar()?.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }
}

/// Flow style, for showing a value on one line.
impl fmt::Display for Yaml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(items) => write!(
                f,
                "[{}]",
                items
                    .iter()
                    .map(Self::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Self::Map(entries) => write!(
                f,
                "{{{}}}",
                entries
                    .iter()
                    .map(|(key, value)| format!("{key}: {value}"))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            scalar => f.write_str(scalar.scalar().unwrap_or_default()),
        }
    }
}

/// A double-quoted scalar that reads back as exactly this text.
pub fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        _ if c.is_control()
            || matches!(
                c,
                '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
            ) =>
        {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// The text as a one-line value: plain where YAML reads that back unchanged, else quoted.
pub fn value(text: &str) -> String {
    let survives = Yaml::parse(&format!("key: {text}"))
        .is_ok_and(|read| *read.get("key") == Yaml::Text(text.to_owned()));
    if survives {
        text.to_owned()
    } else {
        quote(text)
    }
}

/// The scanner's time grows with the square of the open brackets, before it gets to refuse them.
fn nests_too_deep(text: &str) -> bool {
    let step = |depth: &mut usize, byte| {
        *depth = match byte {
            b'[' | b'{' => *depth + 1,
            b']' | b'}' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    };
    text.bytes().scan(0, step).any(|depth| depth > 1100)
}

/// What is left to spend, in nodes and bytes; `None` once it has run out.
#[derive(Clone, Copy)]
struct Budgeted<'a>(&'a Cell<Option<usize>>);

impl Budgeted<'_> {
    fn spend<E: de::Error>(self, amount: usize) -> Result<(), E> {
        self.0
            .set(self.0.get().and_then(|left| left.checked_sub(amount)));
        self.0
            .get()
            .map(drop)
            .ok_or_else(|| E::custom("over budget"))
    }
}

impl<'de> DeserializeSeed<'de> for Budgeted<'_> {
    type Value = Yaml;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Yaml, D::Error> {
        self.spend(2)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_numbers {
    ($($method:ident $kind:ty),*) => {
        $(fn $method<E>(self, value: $kind) -> Result<Yaml, E> {
            Ok(Yaml::Number(format!("{value:?}")))
        })*
    };
}

impl<'de> Visitor<'de> for Budgeted<'_> {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_numbers!(visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128, visit_f64 f64);

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_none<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Yaml, E> {
        Ok(Yaml::Bool(value))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Yaml, E> {
        self.spend(value.len())?;
        Ok(Yaml::Text(value.to_owned()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut access: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| access.next_element_seed(self).transpose())
            .collect::<Result<_, _>>()
            .map(Yaml::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut access: A) -> Result<Yaml, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = access.next_entry_seed(self, self)? {
            entries.push((key.to_string(), value));
        }
        Ok(Yaml::Map(entries))
    }

    /// A tagged value, such as `!include x`, reads as the value alone.
    fn visit_enum<A: de::EnumAccess<'de>>(self, access: A) -> Result<Yaml, A::Error> {
        access
            .variant::<de::IgnoredAny>()?
            .1
            .newtype_variant_seed(self)
    }
}
