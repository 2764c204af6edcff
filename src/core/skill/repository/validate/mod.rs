//! Judging the manifests of marketplaces and plugins as the agents judge them.
//!
//! Claude Code's and those of the Agent Plugins standard are checked field by field. Of the others, only the syntax is.

mod claude;
mod standard;

use std::path::Path;

use jsonc_parser::{
    ast::{Object, Value},
    common::Ranged,
};

use super::plugin::{MANIFEST, MARKETPLACE};
use crate::core::{
    skill::problem::{Code, Problem},
    sys::{config_file::Dialect, file, text, text::regex},
};

/// What a fault does to the plugin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It loads all the same. Only a validator objects.
    Tolerated,
    /// Every agent that reads the manifest drops the plugin.
    Dropped,
    /// Only the stricter of the standard's readers drop it.
    DroppedIfStrict,
}

pub struct Fault {
    pub problem: Problem,
    pub effect: Effect,
}

/// All that is wrong with a manifest, by line.
pub fn faults_of(path: &Path) -> Vec<Fault> {
    let unusable = |problem| {
        vec![Fault {
            problem,
            effect: Effect::Dropped,
        }]
    };
    let source = match file::read_text(path) {
        Ok(source) => source,
        Err(error) => return unusable(Problem::new(Code::Unreadable, error.message)),
    };
    let parsed = jsonc_parser::parse_to_ast(&source, &Default::default(), &Dialect::Json.options());
    let top = match parsed.map(|parsed| parsed.value) {
        Ok(Some(Value::Object(top))) => top,
        Ok(_) => {
            return unusable(
                Problem::new(Code::InvalidManifest, "the file holds no JSON object").at(1),
            );
        }
        Err(cause) => {
            let problem = Problem::new(
                Code::InvalidManifest,
                format!("invalid JSON: {}", cause.kind()),
            );
            return unusable(problem.at(cause.line_display()));
        }
    };
    let mut checker = Checker {
        source: &source,
        faults: Vec::new(),
    };
    let folder = file::parent(file::parent(path));
    if path.ends_with(MARKETPLACE) {
        claude::check_marketplace(&mut checker, &top, folder);
    } else if path.ends_with(MANIFEST) {
        claude::check_plugin(&mut checker, &top, Some(folder));
    } else if super::plugin::is_top_manifest(path) {
        standard::check(&mut checker, &top);
    }
    checker.faults.sort_by_key(|fault| fault.problem.line);
    checker.faults
}

struct Checker<'a> {
    source: &'a str,
    faults: Vec<Fault>,
}

impl Checker<'_> {
    fn report(&mut self, effect: Effect, place: &impl Ranged, message: impl Into<String>) {
        let line = text::line_at(self.source, place.start());
        let problem = Problem::new(Code::InvalidManifest, message).at(line);
        self.faults.push(Fault { problem, effect });
    }

    /// Reports an optional field that is there, and is not of its form.
    fn expect(&mut self, effect: Effect, object: &Object, key: &str, form: Form) {
        if let Some(field) = object.get(key)
            && !form.fits(&field.value)
        {
            self.report(effect, field, format!("{key} is not {form}"));
        }
    }
}

#[derive(Clone, Copy, strum::Display)]
enum Form {
    #[strum(to_string = "text")]
    Text,
    #[strum(to_string = "a list of texts")]
    Texts,
    #[strum(to_string = "a URL")]
    Url,
    #[strum(to_string = "true or false")]
    Flag,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "an object")]
    Object,
    #[strum(to_string = "an object of objects")]
    Objects,
    #[strum(to_string = "an object with a name")]
    Person,
}

impl Form {
    fn fits(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Text, Value::StringLit(_))
            | (Self::Flag, Value::BooleanLit(_))
            | (Self::List, Value::Array(_))
            | (Self::Object, Value::Object(_)) => true,
            (Self::Url, Value::StringLit(text)) => {
                regex!(r"^[A-Za-z][A-Za-z0-9+.-]*:\S").is_match(&text.value)
            }
            (Self::Texts, Value::Array(list)) => {
                list.elements.iter().all(|item| Self::Text.fits(item))
            }
            (Self::Objects, Value::Object(object)) => object
                .properties
                .iter()
                .all(|field| Self::Object.fits(&field.value)),
            (Self::Person, Value::Object(person)) => person.get_string("name").is_some(),
            _ => false,
        }
    }
}
