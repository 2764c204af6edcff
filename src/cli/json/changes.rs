//! What the commands that change files print, and what `add --list` does.

use std::borrow::Cow;

use serde::Serialize;

use super::path;
use crate::core::{
    change::{FileEffect, FilePreview, Plan},
    install::{
        fetch::Offer,
        update::{Checked, UpdateState, Updates},
    },
};

/// A plan, and whether it was applied.
#[derive(Serialize)]
pub struct Change<'a> {
    title: &'a str,
    applied: bool,
    files: Vec<ChangedFile>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct ChangedFile {
    path: String,
    effect: FileEffect,
    diff: String,
}

impl<'a> Change<'a> {
    pub fn new(plan: &'a Plan, applied: bool) -> Self {
        Self {
            title: &plan.title,
            applied,
            files: plan.preview().iter().map(ChangedFile::new).collect(),
            notes: plan.notes().iter().map(ToString::to_string).collect(),
        }
    }
}

impl ChangedFile {
    fn new(file: &FilePreview) -> Self {
        let lines = file
            .diff
            .iter()
            .map(|line| format!("{}{}\n", line.sign(), line.text()));
        Self {
            path: path(&file.path).into_owned(),
            effect: file.effect,
            diff: lines.collect(),
        }
    }
}

/// The answer of `add --list`.
#[derive(Serialize)]
pub struct Offers<'a> {
    skills: Vec<OfferedSkill<'a>>,
}

#[derive(Serialize)]
struct OfferedSkill<'a> {
    name: &'a str,
    description: &'a str,
    /// Its folder in the source.
    path: Cow<'a, str>,
}

impl<'a> Offers<'a> {
    pub fn new(offers: &'a [Offer]) -> Self {
        let row = |offer: &'a Offer| OfferedSkill {
            name: &offer.name,
            description: &offer.description,
            path: path(&offer.inside),
        };
        Self {
            skills: offers.iter().map(row).collect(),
        }
    }
}

/// The answer of `update`.
#[derive(Serialize)]
pub struct Updated<'a> {
    skills: Vec<UpdatedSkill<'a>>,
    #[serde(flatten)]
    change: Change<'a>,
}

#[derive(Serialize)]
struct UpdatedSkill<'a> {
    name: &'a str,
    /// It is null where the source could not be read.
    state: Option<UpdateState>,
    error: Option<String>,
}

impl<'a> Updated<'a> {
    pub fn new(updates: &'a Updates, change: Change<'a>) -> Self {
        let row = |checked: &'a Checked| UpdatedSkill {
            name: &checked.name,
            state: checked.update.as_ref().ok().map(|update| update.state()),
            error: checked.error().map(|error| error.message),
        };
        Self {
            skills: updates.checked.iter().map(row).collect(),
            change,
        }
    }
}
