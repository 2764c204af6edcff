//! `check` and `doctor`.

use clap::Args;
use strum::IntoEnumIterator;

use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Ask, Console, Stream},
        json, remedies,
    },
    core::{
        agent::{CheckRules, Skill},
        context::Context,
        inspect::{
            deck::Deck,
            diagnose::{
                Tally, check,
                check::Targets,
                doctor::{Diagnosis, PlacedProblem, cures},
            },
        },
        learn::memory::copy,
        skill::problem::Code,
        sys::{error::Result, text},
    },
};

/// How many lines of the diff between two copies the doctor prints.
const DIFF_LINES: usize = 12;

#[derive(Args)]
pub struct Ignored {
    /// Do not report problems with this code; may be repeated
    #[arg(long = "ignore", value_name = "CODE", value_delimiter = ',', hide_possible_values = true, value_parser = one_of(Code::iter()))]
    codes: Vec<Code>,
}

impl Ignored {
    /// The project's rules, with these codes ignored too.
    pub fn on_top_of_project(&self, context: &Context) -> Result<CheckRules> {
        let mut rules = context.check_rules()?;
        rules.ignored.extend(&self.codes);
        Ok(rules)
    }
}

#[derive(Args)]
pub struct Check {
    /// Names, files or folders; by default, every skill of the view
    #[arg(value_name = "SKILL|PATH")]
    targets: Vec<String>,
    /// Make the repairs that are safe
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    ignored: Ignored,
    /// Let warnings fail too
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub struct Doctor {
    /// Apply the cures that skilldeck has, to all problems or to those with these codes
    #[arg(long, value_name = "CODE", num_args = 0.., value_delimiter = ',', hide_possible_values = true, value_parser = one_of(Code::iter()))]
    fix: Option<Vec<Code>>,
    #[command(flatten)]
    ignored: Ignored,
    /// Let warnings fail too
    #[arg(long)]
    strict: bool,
}

pub fn check(context: &Context, console: &mut Console, args: &Check) -> Result<Exit> {
    let env = &context.env;
    let rules = args.ignored.on_top_of_project(context)?;
    let mut targets = Targets::find(context, &args.targets)?;
    let mut repair = None;
    if args.fix {
        let plan = check::plan_fix(env, &context.listing(), &targets.skills)?;
        let applied = console.apply(env, &plan, Ask::First)?;
        if applied {
            targets.skills = targets.skills.iter().map(Skill::reread).collect();
        }
        repair = Some((plan, applied));
    }

    let report = targets.check(&rules);
    let tally = report.tally();
    let has_checked_nothing = targets.skills.is_empty() && targets.manifests.is_empty();
    let is_ok = passes(tally, args.strict) && !(args.strict && has_checked_nothing);
    if console.wants_json {
        let fix = repair
            .as_ref()
            .map(|(plan, applied)| json::changes::Change::new(plan, *applied));
        let tally = json::diagnose::Tally::new(tally, is_ok);
        console.json(&json::diagnose::Checked::new(tally, &report, fix));
    } else {
        for (path, problem) in report.problems() {
            console.problem(env, path, problem);
        }
        let mut checked = text::count(targets.skills.len(), "skill");
        if !targets.manifests.is_empty() {
            checked += &format!(" and {}", text::count(targets.manifests.len(), "manifest"));
        }
        console.line(summary(tally, &checked));
    }

    if has_checked_nothing || (targets.skills.is_empty() && args.targets.is_empty()) {
        console.warn(
            "no skill was found, so none was checked. `skilldeck check .` looks below this folder.",
        );
    }
    if !targets.left_out.is_empty() {
        console.note(format!(
            "This leaves out {}: fixtures, templates and mirrors. Name one to check it.",
            text::count(targets.left_out.len(), "file")
        ));
    }
    Ok(Exit::ok_if(is_ok))
}

pub fn doctor(context: &Context, console: &mut Console, args: &Doctor) -> Result<Exit> {
    let env = &context.env;
    let mut deck = Deck::discover(context);
    deck.check_rules.ignored.extend(&args.ignored.codes);
    let diagnosis = Diagnosis::of(&deck);
    if let Some(codes) = &args.fix {
        let is_wanted =
            |placed: &&PlacedProblem| codes.is_empty() || codes.contains(&placed.problem.code);
        let plan = cures::plan(&deck, diagnosis.problems.iter().filter(is_wanted))?;
        let plan = copy::keep_current(plan, env, &deck.listing);
        console.carry_out(env, &plan, Ask::First)?;
        return Ok(Exit::Done);
    }

    let tally = diagnosis.tally();
    let is_ok = passes(tally, args.strict);
    if console.wants_json {
        let tally = json::diagnose::Tally::new(tally, is_ok);
        console.json(&json::diagnose::Diagnosed::new(tally, &diagnosis));
    } else {
        // Annotations leave out the outline and the diffs, since GitHub could read a skill's line as a workflow
        // command.
        let is_for_person = !console.wants_annotations;
        if is_for_person {
            console.sections(Stream::Out, &diagnosis.outline(&deck));
            console.line("");
        }
        // Whatever decides the exit code is always printed.
        let is_told = |placed: &&PlacedProblem| {
            !placed.is_for_authors || placed.problem.is_error() || args.strict
        };
        let told: Vec<_> = diagnosis.problems.iter().filter(is_told).collect();
        for placed in &told {
            console.problem(env, &placed.path, &remedies::with_own_remedy(placed));
            if is_for_person {
                let shown = placed.diff.len().min(DIFF_LINES);
                console.diff(Stream::Out, &placed.diff[..shown]);
            }
        }

        let checked = text::count(diagnosis.skill_count(), "skill");
        console.line(summary(
            Tally::of(told.iter().map(|placed| &placed.problem)),
            &checked,
        ));
        let untold = diagnosis.problems.len() - told.len();
        if untold > 0 {
            console.note(format!(
                "This leaves out {} for the skills' authors, which --strict adds.",
                text::count(untold, "note")
            ));
        }
    }
    Ok(Exit::ok_if(is_ok))
}

fn passes(tally: Tally, strict: bool) -> bool {
    tally.errors == 0 && (tally.warnings == 0 || !strict)
}

fn summary(tally: Tally, checked: &str) -> String {
    format!(
        "{checked}: {}, {}",
        text::count(tally.errors, "error"),
        text::count(tally.warnings, "warning")
    )
}
