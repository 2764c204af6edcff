//! The doctor's checks on the catalogues: their size, their descriptions, and the agents' own records of them.

use super::PlacedProblem;
use crate::core::{
    agent::{Agent, View, catalog::Gauge},
    inspect::{deck::Deck, diagnose::doctor::text},
    skill::problem::Code,
};

pub fn problems(deck: &Deck) -> Vec<PlacedProblem> {
    let env = deck.env();
    let mut problems = Vec::new();
    for gauge in deck.context.catalog(&deck.listing).into_gauges() {
        if gauge.is_over() {
            problems.push(PlacedProblem::new(
                Code::OverBudget,
                over_budget(&gauge),
                env.project(),
            ));
        }
        if let Some(agent) = gauge.view.agent()
            && gauge.lacks_descriptions()
        {
            let message = format!(
                "{} gives its model the names of your {} without their descriptions",
                agent.title(),
                text::count(gauge.skills, "skill")
            );
            problems.push(PlacedProblem::new(
                Code::NoDescriptions,
                message,
                agent.home(env),
            ));
        }
    }
    for agent in deck.listing.agents_in_question() {
        problems.extend(against_record(deck, agent));
    }
    problems
}

fn over_budget(gauge: &Gauge) -> String {
    let mut message = match gauge.view.agent() {
        Some(agent) => format!("the catalogue of {} is over budget", agent.title()),
        None => "the catalogue is over budget".to_owned(),
    };
    message += &format!(": {}", gauge.summary());
    if let Some(budget) = &gauge.budget {
        message += &format!("; the budget is {}", budget.basis);
    }
    message
}

/// Agents ship weekly. Where one's latest conversation contradicts our rules, those may have gone stale.
fn against_record(deck: &Deck, agent: Agent) -> Option<PlacedProblem> {
    let record = deck.listing.inventory.record_of(deck.env(), agent)?;
    let listing = deck.listing.in_view(View::Agent(agent));
    let discrepancy = record.discrepancy_with(&deck.context.catalog(&listing))?;
    let mut differences = Vec::new();
    if !discrepancy.only_recorded.is_empty() {
        differences.push(format!(
            "offered {}, which skilldeck does not expect",
            text::some_of(&discrepancy.only_recorded)
        ));
    }
    if !discrepancy.only_expected.is_empty() {
        differences.push(format!(
            "did not offer {}, which skilldeck expects",
            text::some_of(&discrepancy.only_expected)
        ));
    }
    match discrepancy.got_descriptions {
        Some(true) => {
            differences.push("gave descriptions, where skilldeck expects names alone".to_owned())
        }
        Some(false) => {
            differences.push("gave names alone, where skilldeck expects descriptions".to_owned())
        }
        None => {}
    }
    let release = record
        .opening
        .release
        .as_deref()
        .unwrap_or("(which records no release)");
    let message = format!(
        "in its latest conversation here, {} {release} {}; skilldeck's rules were {}",
        agent.title(),
        differences.join(", and "),
        agent.rules().basis
    );
    Some(PlacedProblem::new(
        Code::RecordDiffers,
        message,
        &record.opening.transcript,
    ))
}
