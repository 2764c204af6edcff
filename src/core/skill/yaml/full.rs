//! The full YAML parser, and the only caller of serde_yaml. It spends a budget while it reads,
//! since a small file of aliases can expand to gigabytes.

use std::{cell::Cell, fmt};

use serde::{
    de,
    de::{DeserializeSeed, VariantAccess, Visitor},
};

use super::{Yaml, YamlError};

/// What any text may spend. A byte of a string costs 1.
const BASE_BUDGET: usize = 4096;

/// What a text may spend for each byte of its own length.
const BUDGET_PER_BYTE: usize = 8;

/// What each key and value costs, apart from its bytes.
const NODE_COST: usize = 2;

/// The most brackets that may be open at once.
const DEPTH_LIMIT: usize = 1100;

/// Reads any YAML document that stays within its budget.
pub(super) fn parse(text: &str) -> Result<Yaml, YamlError> {
    if nests_too_deep(text) {
        return Err(YamlError::OverBudget);
    }

    let budget = Cell::new(Some(BASE_BUDGET + BUDGET_PER_BYTE * text.len()));
    let reader = Reader { budget: &budget };
    match reader.deserialize(serde_yaml::Deserializer::from_str(text)) {
        Ok(value) => Ok(value),
        Err(_) if budget.get().is_none() => Err(YamlError::OverBudget),
        Err(error) => Err(syntax_error(&error)),
    }
}

/// The parser's error, with its line apart from its message.
fn syntax_error(error: &serde_yaml::Error) -> YamlError {
    let mut message = error.to_string();
    if let Some(place_start) = message.find(" at line ") {
        message.truncate(place_start);
    }
    YamlError::Invalid {
        message,
        line: error.location().map(|place| place.line()),
    }
}

/// Whether too many brackets are open at once. The scanner's time grows with their square, before
/// it gets to refuse them.
fn nests_too_deep(text: &str) -> bool {
    let mut depth = 0usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEPTH_LIMIT {
            return true;
        }
    }
    false
}

/// Builds a `Yaml` from what the parser finds, and pays for each part.
#[derive(Clone, Copy)]
struct Reader<'a> {
    /// What is left to spend, in nodes and bytes; `None` once it has run out.
    budget: &'a Cell<Option<usize>>,
}

impl Reader<'_> {
    fn spend<E: de::Error>(self, amount: usize) -> Result<(), E> {
        let left = self.budget.get().and_then(|left| left.checked_sub(amount));
        self.budget.set(left);
        match left {
            Some(_) => Ok(()),
            None => Err(E::custom("over budget")),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Yaml;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Yaml, D::Error> {
        self.spend::<D::Error>(NODE_COST)?;
        deserializer.deserialize_any(self)
    }
}

/// A number as a value. `Debug` keeps the `.0` of a whole float.
fn number(value: impl fmt::Debug) -> Yaml {
    Yaml::Number(format!("{value:?}"))
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_i64<E>(self, value: i64) -> Result<Yaml, E> {
        Ok(number(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Yaml, E> {
        Ok(number(value))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Yaml, E> {
        Ok(number(value))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Yaml, E> {
        Ok(number(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Yaml, E> {
        Ok(number(value))
    }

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
        self.spend::<E>(value.len())?;
        Ok(Yaml::Text(value.to_owned()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut access: A) -> Result<Yaml, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Yaml::List(items))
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
        let (_tag, value) = access.variant::<de::IgnoredAny>()?;
        value.newtype_variant_seed(self)
    }
}
