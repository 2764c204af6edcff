//! The judges that stand in for an agent, and how each chooses a skill for a query.

use crate::core::{
    agent::catalog::CatalogEntry,
    measure::runs::RunOptions,
    model::Model,
    skill::ranking::{index::Index, terms},
    sys::{env::Env, error::Result, monitor::Monitor, text::regex},
};

/// The most terms that a query may have and still be matched by a single one.
const SHORT_QUERY_TERMS: usize = 5;

const JUDGE_RULES: &str = "You are a coding agent that can load one skill before it starts on a request. You get the list of skills, then the request. \
    Choose a skill only if its description fits the request. Reply with that skill's name alone, or with the word none.";

/// Who decides which skill a query would load.
#[derive(Debug, Clone, PartialEq)]
pub enum Judge {
    /// The user's agent is run, and watched.
    Agent(RunOptions),
    /// Our own ranking over names and descriptions guesses.
    Proxy,
    /// A model decides. It gets the catalogue and one query at a time.
    Model(Model),
}

/// The position of the document that matches a query best. The first wins a tie.
///
/// A document that shares only a stray word with a long query is not chosen.
pub(super) fn choose_by_ranking(index: &Index, query: &str) -> Option<usize> {
    let is_long = terms::distinct(query).len() > SHORT_QUERY_TERMS;
    let needed_terms = if is_long { 2 } else { 1 };

    let matches = index.score(query);
    let mut best: Option<usize> = None;
    for (position, matched) in matches.iter().enumerate() {
        let is_better = best.is_none_or(|best| matched.score > matches[best].score);
        if matched.terms >= needed_terms && is_better {
            best = Some(position);
        }
    }
    best
}

/// The position of the skill that a model chooses for a query, if it chooses one.
pub(super) fn choose_by_model(
    env: &Env,
    model: &Model,
    choices: &[&CatalogEntry],
    query: &str,
    monitor: &Monitor,
) -> Result<Option<usize>> {
    // The lines are sorted, so that their order does not give away the skill under test.
    let mut lines: Vec<_> = choices
        .iter()
        .map(|choice| {
            if choice.text.is_empty() {
                choice.skill.name()
            } else {
                &choice.text
            }
        })
        .collect();
    lines.sort();

    let question = format!("Skills:\n{}\n\nRequest:\n{query}", lines.join("\n"));
    let reply = model.ask(env, JUDGE_RULES, &question, monitor)?;
    Ok(choice_in(&reply, choices))
}

/// The skill that a reply names: the whole reply, or else the first name that it does not turn down, before any "none".
fn choice_in(reply: &str, choices: &[&CatalogEntry]) -> Option<usize> {
    if let Some(position) = position_of(reply.trim(), choices) {
        return Some(position);
    }
    for clause in regex!(r"[,.;\n]|\bbut\b").split(reply) {
        let is_denial = regex!(r"(?i)\b(?:not|neither|no)\b|n['’]t\b").is_match(clause);
        let wanted = regex!(r"(?i)\b(?:instead of|rather than)\b")
            .split(clause)
            .next()?;
        for word in wanted.split(|character: char| !is_in_names(character)) {
            let word = word.trim_matches(':');
            if word.eq_ignore_ascii_case("none") {
                return None;
            }
            if !is_denial && let Some(position) = position_of(word, choices) {
                return Some(position);
            }
        }
    }
    None
}

fn is_in_names(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_' | ':')
}

fn position_of(name: &str, choices: &[&CatalogEntry]) -> Option<usize> {
    choices
        .iter()
        .position(|choice| choice.skill.name().eq_ignore_ascii_case(name))
}
