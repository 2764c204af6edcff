//! The JSON shapes that several commands share. Fields may be added, but never removed or renamed.

use std::{borrow::Cow, io, path::Path};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::core::{
    change::{Effect, FilePreview, Plan},
    deck::Deck,
    host::{Host, Scope, Skill, Status},
    optimize::OptimizationState,
    skill::{
        extensibility::Extensibility,
        problem::{self, Code, FileProblem, Severity},
    },
    sys::text,
};

/// Escapes what could steer a terminal. It reads back as the same text.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.is_ascii() && !fragment.contains('\x7f') {
            return writer.write_all(fragment.as_bytes());
        }
        for piece in fragment.split_inclusive(text::is_invisible) {
            let shown = piece.trim_end_matches(text::is_invisible);
            writer.write_all(shown.as_bytes())?;
            piece[shown.len()..]
                .encode_utf16()
                .try_for_each(|unit| write!(writer, "\\u{unit:04x}"))?;
        }
        Ok(())
    }
}

pub fn write(mut out: impl io::Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Inert))?;
    out.write_all(b"\n")
}

/// JSON cannot hold a path that is not UTF-8.
pub fn path(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}

#[derive(Serialize)]
pub struct Skills<T> {
    pub skills: Vec<T>,
}

#[derive(Serialize)]
pub struct Problem {
    code: Code,
    severity: Severity,
    message: String,
    line: Option<usize>,
    hint: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

impl From<problem::Problem> for Problem {
    fn from(problem: problem::Problem) -> Self {
        Self {
            code: problem.code,
            severity: problem.severity(),
            message: problem.message,
            line: problem.line,
            hint: problem.code.hint(),
            path: None,
        }
    }
}

impl From<FileProblem> for Problem {
    fn from(finding: FileProblem) -> Self {
        Self {
            path: Some(path(&finding.path).into_owned()),
            ..finding.problem.into()
        }
    }
}

pub fn problems<T: Into<Problem>>(problems: impl IntoIterator<Item = T>) -> Vec<Problem> {
    problems.into_iter().map(Into::into).collect()
}

#[derive(Serialize)]
pub struct Row<'a> {
    name: &'a str,
    description: &'a str,
    path: Cow<'a, str>,
    scope: Scope,
    status: Status,
    reason: Option<String>,
    remedy: Option<String>,
    /// The hosts that load this copy.
    hosts: Vec<Host>,
    /// The present hosts that pick another.
    contested_by: Vec<Host>,
    extensibility: Extensibility,
    optimization: OptimizationState,
    pub problems: Vec<Problem>,
}

impl<'a> Row<'a> {
    pub fn new(deck: &Deck, skill: &'a Skill) -> Self {
        let (reason, remedy) = skill
            .reason(deck.env())
            .map_or((None, None), |reason| (Some(reason.text), reason.remedy));
        Self {
            name: skill.name(),
            description: skill.description(),
            path: path(skill.path()),
            scope: skill.scope(),
            status: skill.status(),
            reason,
            remedy,
            hosts: skill.hosts.iter().collect(),
            contested_by: skill.contested.iter().collect(),
            extensibility: skill.extensibility(),
            optimization: deck.store.state(skill),
            problems: problems(skill.problems()),
        }
    }
}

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
    effect: Effect,
    diff: String,
}

impl<'a> Change<'a> {
    pub fn new(plan: &'a Plan, applied: bool) -> Self {
        let file = |file: FilePreview| ChangedFile {
            path: path(&file.path).into_owned(),
            effect: file.effect,
            diff: file
                .diff
                .iter()
                .map(|line| format!("{}{}\n", line.sign(), line.text()))
                .collect(),
        };
        Self {
            title: &plan.title,
            applied,
            files: plan.preview().into_iter().map(file).collect(),
            notes: plan.notes().iter().map(ToString::to_string).collect(),
        }
    }
}
