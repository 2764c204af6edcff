//! The shapes of `review`.

use std::borrow::Cow;

use serde::Serialize;

use super::{changes::Change, path};
use crate::core::{
    inspect::reach::Reviewed,
    review::{Fact, FactKind},
};

#[derive(Serialize)]
pub struct Review<'a> {
    ok: bool,
    skills: Vec<ReviewedSkill<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accept: Option<Change<'a>>,
}

#[derive(Serialize)]
struct ReviewedSkill<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    facts: Vec<FactRow<'a>>,
}

#[derive(Serialize)]
pub struct FactRow<'a> {
    kind: FactKind,
    file: Cow<'a, str>,
    line: Option<usize>,
    text: &'a str,
    grave: bool,
    accepted: bool,
}

impl<'a> FactRow<'a> {
    pub fn new(fact: &'a Fact, accepted: bool) -> Self {
        Self {
            kind: fact.kind,
            file: path(&fact.file),
            line: fact.line,
            text: &fact.text,
            grave: fact.kind.is_grave(),
            accepted,
        }
    }
}

impl<'a> Review<'a> {
    pub fn new(reviewed: &'a [Reviewed], ok: bool, accept: Option<Change<'a>>) -> Self {
        let row = |one: &'a Reviewed| ReviewedSkill {
            name: one.skill.name(),
            path: path(one.skill.path()),
            facts: one
                .facts
                .all()
                .iter()
                .map(|fact| FactRow::new(fact, one.is_accepted(fact)))
                .collect(),
        };
        Self {
            ok,
            skills: reviewed.iter().map(row).collect(),
            accept,
        }
    }
}
