//! `check` and `doctor`.

use std::path::Path;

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
        context::Context,
        deck::Deck,
        diagnose::{
            Tally, check,
            doctor::{Diagnosis, PlacedProblem, cures},
        },
        host::Skill,
        learn::copy,
        skill::problem::{Code, Problem},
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
    /// Apply the cures that skilldeck has, to all findings or to those with these codes
    #[arg(long, value_name = "CODE", num_args = 0.., value_delimiter = ',', hide_possible_values = true, value_parser = one_of(Code::iter()))]
    fix: Option<Vec<Code>>,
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

    let checked = check::run(context, &skills);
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
    let deck = Deck::discover(context);
    let diagnosis = Diagnosis::of(&deck);
    if let Some(codes) = &args.fix {
        let is_wanted =
            |placed: &&PlacedProblem| codes.is_empty() || codes.contains(&placed.problem.code);
        let plan = cures::plan(&deck, diagnosis.problems.iter().filter(is_wanted));
        console.carry_out(
            env,
            &copy::keep_current(plan, env, &deck.listing),
            Ask::First,
        )?;
        return Ok(Exit::Done);
    }

    let tally = diagnosis.tally();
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
        if diagnosis.in_files != tally {
            let count = diagnosis.in_files.errors + diagnosis.in_files.warnings;
            console.note(format!(
                "`check`, which reads only the skills' own files, finds {count} of these."
            ));
        }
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
