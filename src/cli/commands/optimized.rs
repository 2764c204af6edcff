//! `score-skill`, `optimized-status` and `build`.

use clap::{Args, ValueEnum};

use super::search;
use crate::{
    cli::{
        Exit,
        args::SkillArg,
        console::{Ask, Cell, Console},
        json,
    },
    core::{
        agent::Skill,
        context::Context,
        inspect::{deck::Deck, search::vectors},
        measure::optimize::{
            Optimization, policy,
            specmem::{agent_memory, static_score},
        },
        skill::header::Kind,
        sys::error::Result,
    },
};

pub fn score(context: &Context, console: &mut Console, args: &SkillArg) -> Result<Exit> {
    let skill = context.listing().find(&context.env, &args.skill)?;
    let score = static_score::of_file(skill.path())?;
    if console.wants_json {
        console.json(&json::optimize::Score::new(&score));
    } else {
        console.line(format!("{:.4}", score.value));
        for issue in &score.issues {
            console.line(format!("  {issue}"));
        }
        console.note("This is the static score. Whether the skill helps is not measured; `skilldeck bench` does that.");
    }
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Status {
    /// Instead, change whether git sees the artifacts
    #[arg(long)]
    artifacts: Option<Artifacts>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Artifacts {
    Ignore,
    Share,
}

pub fn status(context: &Context, console: &mut Console, args: &Status) -> Result<Exit> {
    let env = &context.env;
    let deck = Deck::discover(context);
    if let Some(choice) = args.artifacts {
        let plan = policy::plan_switch(env, &deck.store, choice == Artifacts::Share)?;
        console.carry_out(env, &plan, Ask::Never)?;
        return Ok(Exit::Done);
    }

    let skills = deck
        .skills()
        .iter()
        .filter(|skill| skill.file.kind == Kind::Skill);
    let statuses: Vec<_> = skills
        .map(|skill| (skill, deck.store.status(skill)))
        .collect();
    let policy = policy::of_workspace(env, &deck.store);
    if console.wants_json {
        console.json(&json::optimize::Statuses::new(&statuses, policy));
        return Ok(Exit::Done);
    }

    let rows = statuses
        .iter()
        .map(|(skill, status)| cells(skill, status))
        .collect();
    console.table(["NAME", "STATE", "SCORE", "REASON"], rows);
    if let Some(policy) = policy {
        console.note(format!("Policy: {policy}"));
    }
    Ok(Exit::Done)
}

fn cells(skill: &Skill, status: &Optimization) -> [Cell; 4] {
    let scores = match status.scores() {
        Some(_) if !status.is_measured() => "not measured".to_owned(),
        Some((before, after)) => format!("{before:.2} → {after:.2}"),
        None => String::new(),
    };
    [
        Cell::plain(skill.name()),
        Cell::new(status.state.tone(), status.state),
        Cell::plain(scores),
        Cell::plain(&status.reason),
    ]
}

#[derive(Args)]
pub struct Build {
    /// Use accepted optimized texts instead of their sources
    #[arg(long)]
    optimize_skills: bool,
}

pub fn build(context: &Context, console: &mut Console, args: &Build) -> Result<Exit> {
    let env = &context.env;
    let deck = Deck::discover(context);
    console.carry_out_fresh(env, || {
        agent_memory::plan(env, &deck.listing, &deck.store, args.optimize_skills)
    })?;
    if !console.dry_run {
        let store = args.optimize_skills.then_some(&deck.store);
        let readiness =
            console.work(|monitor| vectors::make_all(env, &deck.listing, store, monitor))?;
        search::warn_unless_ready(console, readiness);
    }
    Ok(Exit::Done)
}
