//! `check` and `doctor`.

use std::path::Path;

use clap::Args;

use crate::{
    cli::{
        Exit,
        console::{Ask, Console, Stream},
        json, remedies,
    },
    core::{
        context::Context,
        deck::Deck,
        diagnose::{Tally, check, doctor::Diagnosis},
        host::Skill,
        skill::problem::Problem,
        sys::{env::Env, error::Result, outline::Tone, text},
    },
};

/// How many lines of the diff between two copies the doctor prints.
const DIFF_LINES: usize = 12;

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

pub fn check(context: &Context, console: &mut Console, args: &Check) -> Result<Exit> {
    let env = &context.env;
    let mut skills = check::targets(context, &args.targets)?;
    let mut repair = None;
    if args.fix {
        let plan = check::plan_fix(&skills);
        let applied = console.apply(env, &plan, Ask::First)?;
        if applied {
            skills = skills.iter().map(Skill::reread).collect();
        }
        repair = Some((plan, applied));
    }

    let checked = check::run(&skills);
    let tally = Tally::of(checked.iter().flat_map(|checked| &checked.problems));
    let is_ok = passes(tally, args.strict);
    if console.wants_json {
        let fix = repair
            .as_ref()
            .map(|(plan, applied)| json::changes::Change::new(plan, *applied));
        let tally = json::diagnose::Tally::new(tally, is_ok);
        console.json(&json::diagnose::Checked::new(tally, &checked, fix));
    } else {
        for check::Checked { skill, problems } in &checked {
            for problem in problems {
                print_problem(console, env, skill.path(), problem);
            }
        }
        console.line(summary(tally, skills.len()));
    }
    Ok(Exit::ok_if(is_ok))
}

pub fn doctor(context: &Context, console: &mut Console, args: &Doctor) -> Result<Exit> {
    let env = &context.env;
    let diagnosis = Diagnosis::of(&Deck::discover(context));
    let tally = Tally::of(diagnosis.problems.iter().map(|placed| &placed.problem));
    let is_ok = passes(tally, args.strict);
    if console.wants_json {
        let tally = json::diagnose::Tally::new(tally, is_ok);
        console.json(&json::diagnose::Diagnosed::new(tally, &diagnosis));
    } else {
        console.sections(Stream::Out, &diagnosis.outline(env));
        console.line("");
        for placed in &diagnosis.problems {
            print_problem(
                console,
                env,
                &placed.path,
                &remedies::with_own_remedy(placed),
            );
            console.diff(
                Stream::Out,
                &placed.diff[..placed.diff.len().min(DIFF_LINES)],
            );
        }
        console.line(summary(tally, diagnosis.skill_count()));
    }
    Ok(Exit::ok_if(is_ok))
}

fn passes(tally: Tally, strict: bool) -> bool {
    tally.errors == 0 && (tally.warnings == 0 || !strict)
}

fn summary(tally: Tally, skills: usize) -> String {
    format!(
        "{}: {}, {}",
        text::count(skills, "skill"),
        text::count(tally.errors, "error"),
        text::count(tally.warnings, "warning")
    )
}

/// Prints a problem as compilers do, so that editors can jump to it.
fn print_problem(console: &mut Console, env: &Env, path: &Path, problem: &Problem) {
    let place = match problem.line {
        Some(line) => format!("{}:{line}: ", env.short(path)),
        None => format!("{}: ", env.short(path)),
    };
    let kind = format!("{}[{}]", problem.severity(), problem.code);
    let message = format!(": {}", problem.message);
    console.styled(
        Stream::Out,
        &[
            (Tone::Plain, &place),
            (problem.tone(), &kind),
            (Tone::Plain, &message),
        ],
    );
    console.toned(
        Stream::Out,
        Tone::Quiet,
        &format!("  {}", problem.code.hint()),
    );
}
