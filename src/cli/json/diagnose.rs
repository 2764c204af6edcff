//! Problems, and the answers of `check`, `doctor` and `preflight`.

use std::{borrow::Cow, collections::BTreeMap, path::Path};

use serde::Serialize;

use super::{changes::Change, path};
use crate::{
    cli::remedies,
    core::{
        agent::Scope,
        inspect::{
            diagnose,
            diagnose::{
                check,
                doctor::{Diagnosis, PlacedProblem, ScannedRoot},
            },
        },
        install::wave::pipeline::DeclaredSkill,
        skill::{
            problem,
            problem::{Code, FileProblem, Severity},
        },
    },
};

#[derive(Serialize)]
pub struct Problem {
    code: Code,
    severity: Severity,
    message: String,
    line: Option<usize>,
    hint: String,
    /// It is left out where the problem is listed under its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

impl Problem {
    fn new(problem: &problem::Problem, file: Option<&Path>) -> Self {
        Self {
            code: problem.code,
            severity: problem.severity(),
            message: problem.message.clone(),
            line: problem.line,
            hint: remedies::words(&problem.code.remedy()),
            path: file.map(|file| path(file).into_owned()),
        }
    }

    /// The problems of one file.
    pub fn list(problems: &[problem::Problem]) -> Vec<Self> {
        problems
            .iter()
            .map(|problem| Self::new(problem, None))
            .collect()
    }

    /// Problems of several files.
    pub fn list_with_paths(problems: &[FileProblem]) -> Vec<Self> {
        problems
            .iter()
            .map(|found| Self::new(&found.problem, Some(&found.path)))
            .collect()
    }

    fn placed(placed: &PlacedProblem) -> Self {
        Self::new(&remedies::with_own_remedy(placed), Some(&placed.path))
    }
}

/// The fields with which `check` and `doctor` begin.
#[derive(Serialize)]
pub struct Tally {
    ok: bool,
    errors: usize,
    warnings: usize,
}

impl Tally {
    pub fn new(tally: diagnose::Tally, ok: bool) -> Self {
        Self {
            ok,
            errors: tally.errors,
            warnings: tally.warnings,
        }
    }
}

/// The answer of `check`.
#[derive(Serialize)]
pub struct Checked<'a> {
    #[serde(flatten)]
    tally: Tally,
    skills: Vec<CheckedSkill<'a>>,
    /// The problems of manifests.
    problems: Vec<Problem>,
    fix: Option<Change<'a>>,
}

#[derive(Serialize)]
struct CheckedSkill<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    problems: Vec<Problem>,
}

impl<'a> Checked<'a> {
    pub fn new(tally: Tally, report: &check::CheckReport<'a>, fix: Option<Change<'a>>) -> Self {
        let row = |checked: &check::SkillProblems<'a>| CheckedSkill {
            name: checked.skill.name(),
            path: path(checked.skill.path()),
            problems: Problem::list(&checked.problems),
        };
        Self {
            tally,
            skills: report.skills.iter().map(row).collect(),
            problems: Problem::list_with_paths(&report.in_manifests),
            fix,
        }
    }
}

/// The answer of `doctor`.
#[derive(Serialize)]
pub struct Diagnosed<'a> {
    #[serde(flatten)]
    tally: Tally,
    roots: Vec<Root<'a>>,
    problems: Vec<Problem>,
    extensibility: BTreeMap<String, usize>,
}

#[derive(Serialize)]
struct Root<'a> {
    path: Cow<'a, str>,
    scope: Scope,
    exists: bool,
    skills: usize,
}

impl<'a> Diagnosed<'a> {
    pub fn new(tally: Tally, diagnosis: &'a Diagnosis) -> Self {
        let root = |root: &'a ScannedRoot| Root {
            path: path(&root.path),
            scope: root.scope,
            exists: root.exists,
            skills: root.skills,
        };
        Self {
            tally,
            roots: diagnosis.roots.iter().map(root).collect(),
            problems: diagnosis.problems.iter().map(Problem::placed).collect(),
            extensibility: diagnosis
                .totals
                .iter()
                .map(|(category, count)| (category.to_string(), *count))
                .collect(),
        }
    }
}

/// The answer of `preflight`.
#[derive(Serialize)]
pub struct Preflight<'a> {
    ok: bool,
    checks: Vec<Declaration<'a>>,
}

#[derive(Serialize)]
struct Declaration<'a> {
    scope: &'a str,
    skill: &'a str,
    severity: Option<Severity>,
    message: &'a str,
    hint: Option<String>,
}

impl<'a> Preflight<'a> {
    pub fn new(declared: &'a [DeclaredSkill], ok: bool) -> Self {
        let row = |declared: &'a DeclaredSkill| Declaration {
            scope: &declared.scope,
            skill: &declared.skill,
            severity: declared.severity,
            message: &declared.message,
            hint: declared.remedy.as_ref().map(remedies::words),
        };
        Self {
            ok,
            checks: declared.iter().map(row).collect(),
        }
    }
}
