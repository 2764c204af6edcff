//! What the commands that change files print.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use super::path;
use crate::{
    cli::remedies,
    core::change::{ChangeScope, FileEffect, FilePreview, PastChange, Plan},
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
            notes: plan.notes().iter().map(remedies::note).collect(),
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

/// The changes that can be undone, the newest first.
#[derive(Serialize)]
pub struct PastChanges<'a> {
    changes: Vec<Past<'a>>,
}

#[derive(Serialize)]
struct Past<'a> {
    title: &'a str,
    time: Timestamp,
    scope: ChangeScope,
    paths: Vec<Cow<'a, str>>,
}

impl<'a> PastChanges<'a> {
    pub fn new(changes: &'a [PastChange]) -> Self {
        let changes = changes.iter().map(|change| Past {
            title: &change.title,
            time: change.at,
            scope: change.reach,
            paths: change.paths.iter().map(|changed| path(changed)).collect(),
        });
        Self {
            changes: changes.collect(),
        }
    }
}
