//! `check` and `doctor`.

use std::{borrow::Cow, collections::BTreeMap};

use clap::Args;
use serde::Serialize;

use crate::{
    cli::{
        Exit,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        context::Context,
        deck::Deck,
        diagnose::{
            check,
            doctor::{Diagnosis, Scanned},
        },
        skill::problem::{FileProblem, Problem},
        sys::{env::Env, error::Result, outline::Tone, text},
    },
};

#[derive(Args)]
pub struct Check {
    /// Names, files or folders; by default, every skill of the view
    #[arg(value_name = "SKILL|PATH")]
    targets: Vec<String>,
    /// Make the repairs that are safe
    #[arg(long)]
    fix: bool,
    /// Let warnings fail too
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub struct Doctor {
    /// Let warnings fail too
    #[arg(long)]
    strict: bool,
}

#[derive(Serialize)]
struct Tally {
    ok: bool,
    errors: usize,
    warnings: usize,
}

impl Tally {
    fn of<'a>(problems: impl Iterator<Item = &'a Problem>, strict: bool) -> Self {
        let (errors, warnings) = problems.fold((0, 0), |(errors, warnings), problem| {
            if problem.is_error() {
                (errors + 1, warnings)
            } else {
                (errors, warnings + 1)
            }
        });
        Self {
            ok: errors == 0 && (warnings == 0 || !strict),
            errors,
            warnings,
        }
    }

    fn summary(&self, skills: usize) -> String {
        format!(
            "{}: {}, {}",
            text::count(skills, "skill"),
            text::count(self.errors, "error"),
            text::count(self.warnings, "warning")
        )
    }
}

fn print(console: &mut Console, env: &Env, FileProblem { path, problem }: &FileProblem) {
    let place = format!(
        "{}{}: ",
        env.short(path),
        problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default()
    );
    console.styled(
        Stream::Out,
        &[
            (Tone::Plain, &place),
            (
                problem.tone(),
                &format!("{}[{}]", problem.severity(), problem.code),
            ),
            (Tone::Plain, &format!(": {}", problem.message)),
        ],
    );
    console.styled(
        Stream::Out,
        &[(Tone::Quiet, &format!("  {}", problem.code.hint()))],
    );
}

pub fn check(context: &Context, console: &mut Console, args: &Check) -> Result<Exit> {
    #[derive(Serialize)]
    struct Checked<'a> {
        #[serde(flatten)]
        tally: &'a Tally,
        skills: Vec<Row<'a>>,
        fix: Option<json::Change<'a>>,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        name: &'a str,
        path: Cow<'a, str>,
        problems: Vec<json::Problem>,
    }
    let mut skills = check::targets(context, &args.targets)?;
    let plan = args.fix.then(|| check::plan_fix(&skills)).transpose()?;
    let fixed = plan
        .as_ref()
        .map(|plan| console.apply(&context.env, plan, Ask::First))
        .transpose()?
        == Some(true);
    if fixed {
        skills = skills.iter().map(|skill| skill.reread()).collect();
    }
    let problems = check::all_problems(&skills);
    let tally = Tally::of(problems.iter().flatten(), args.strict);
    let each = skills.iter().zip(problems);
    if console.wants_json {
        let rows = each.map(|(skill, problems)| Row {
            name: skill.name(),
            path: json::path(skill.path()),
            problems: json::problems(problems),
        });
        console.json(&Checked {
            tally: &tally,
            skills: rows.collect(),
            fix: plan.as_ref().map(|plan| json::Change::new(plan, fixed)),
        });
    } else {
        each.for_each(|(skill, problems)| {
            problems
                .into_iter()
                .for_each(|problem| print(console, &context.env, &problem.in_file(skill.path())))
        });
        console.line(tally.summary(skills.len()));
    }
    Ok(Exit::findings_if(!tally.ok))
}

pub fn doctor(context: &Context, console: &mut Console, args: &Doctor) -> Result<Exit> {
    #[derive(Serialize)]
    struct Diagnosed<'a> {
        #[serde(flatten)]
        tally: &'a Tally,
        roots: &'a [Scanned],
        problems: Vec<json::Problem>,
        extensibility: BTreeMap<String, usize>,
    }
    let deck = Deck::discover(context);
    let diagnosis = Diagnosis::of(&deck);
    let tally = Tally::of(
        diagnosis
            .symptoms
            .iter()
            .map(|symptom| &symptom.finding.problem),
        args.strict,
    );
    if console.wants_json {
        let problems = json::problems(
            diagnosis
                .symptoms
                .iter()
                .map(|symptom| symptom.finding.clone()),
        );
        console.json(&Diagnosed {
            tally: &tally,
            roots: &diagnosis.roots,
            problems,
            extensibility: diagnosis
                .totals
                .iter()
                .map(|(category, count)| (category.to_string(), *count))
                .collect(),
        });
    } else {
        console.sections(Stream::Out, &diagnosis.outline(&deck));
        console.line("");
        for symptom in &diagnosis.symptoms {
            print(console, &context.env, &symptom.finding);
            console.diff(Stream::Out, &symptom.diff[..symptom.diff.len().min(12)]);
        }
        console.line(tally.summary(diagnosis.totals.iter().map(|(_, count)| count).sum()));
    }
    Ok(Exit::findings_if(!tally.ok))
}
