//! What the commands that change files print.

use serde::Serialize;

use super::path;
use crate::core::change::{FileEffect, FilePreview, Plan};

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
