//! Improving a description against a trigger set, without ever looking at the part that scores it.

use super::{Round, Tuning, trial::Trial};
use crate::core::{
    measure::triggers::{Evaluation, Outcome, Trigger, TriggerTest},
    model::Model,
    skill::{
        fix,
        header::{DESCRIPTION_LIMIT, Header},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        hash,
        monitor::Monitor,
        remedy::Remedy,
        text::{
            regex, {self},
        },
    },
};

/// How many new descriptions are tried, unless the user asks for another number.
pub const DEFAULT_ROUNDS: usize = 3;
/// What is hashed before each query, to shuffle a set in the same way every time.
const SEED: &str = "42";
const FEWEST_QUERIES: usize = 5;
/// With two queries that should trigger, each part of a split gets one.
const FEWEST_WANTED_QUERIES: usize = 2;
/// Matches the field's name at the start of a reply.
const DESCRIPTION_LABEL: &str = r"(?i)^description:";

const REWRITE_RULES: &str = "You write the description of a skill. A coding agent reads only the name and the description to decide whether to load the skill. \
    Say what the skill does and when to use it, in the words that people use when they ask. Generalise from the failures; do not list them. \
    Stay true to what the skill does, and under 1,000 characters. Reply with the new description alone, on one line.";

/// A trigger set in two parts.
#[derive(Default)]
pub struct Split {
    /// The queries that guide the rewriting.
    training: Vec<Trigger>,
    /// The queries that score the result. The model that rewrites never sees them.
    held_out: Vec<Trigger>,
}

/// Splits a trigger set, or refuses one that is too small.
///
/// Two fifths of the queries that should trigger are held out, and two fifths of the others. The
/// split depends on the queries alone, not on their order.
pub fn split(triggers: &[Trigger]) -> Result<Split> {
    let mut shuffled = triggers.to_vec();
    shuffled.sort_by_cached_key(|trigger| hash::of(format!("{SEED}{}", normal_query(trigger))));
    shuffled.dedup_by_key(|trigger| normal_query(trigger));

    let total = shuffled.len();
    let (wanted, unwanted): (Vec<_>, Vec<_>) = shuffled
        .into_iter()
        .partition(|trigger| trigger.should_trigger);
    if wanted.len() < FEWEST_WANTED_QUERIES || total < FEWEST_QUERIES {
        let message = format!("a set of {total} different queries is too small to split");
        return Err(Error::refused(message)
            .hint("Write at least five, two of which should trigger. About twenty work well."));
    }

    let mut split = Split::default();
    for mut queries in [wanted, unwanted] {
        let training_count = queries.len() - rounded_two_fifths(queries.len());
        split.held_out.extend(queries.split_off(training_count));
        split.training.extend(queries);
    }
    Ok(split)
}

/// A query without the spacing and case that do not make it a different one.
fn normal_query(trigger: &Trigger) -> String {
    text::one_line(&trigger.query).to_lowercase()
}

fn rounded_two_fifths(count: usize) -> usize {
    (count * 2 + 2) / 5
}

/// The descriptions that have been tried on the training queries.
struct Training {
    /// The first round is the source's own description.
    rounds: Vec<Round>,
    /// The index of the earliest round with the highest score.
    best_round: usize,
    best_evaluation: Evaluation,
}

impl Training {
    fn begin(original: &str, evaluation: Evaluation) -> Self {
        let first = Round {
            description: original.to_owned(),
            training_score: evaluation.score(),
        };
        Self {
            rounds: vec![first],
            best_round: 0,
            best_evaluation: evaluation,
        }
    }

    fn add(&mut self, description: String, evaluation: Evaluation) {
        let training_score = evaluation.score();
        if training_score > self.best_evaluation.score() {
            self.best_round = self.rounds.len();
            self.best_evaluation = evaluation;
        }
        self.rounds.push(Round {
            description,
            training_score,
        });
    }

    fn is_perfect(&self) -> bool {
        self.best_evaluation.score() >= 1.0
    }

    fn best_description(&self) -> &str {
        &self.rounds[self.best_round].description
    }

    /// What the model is told: the best description, where it failed, and what else was tried.
    fn question(&self, name: &str) -> String {
        let description = self.best_description();
        let misses = self.list_queries(Outcome::Miss);
        let false_triggers = self.list_queries(Outcome::FalseTrigger);
        let mut others = String::new();
        for (index, round) in self.rounds.iter().enumerate() {
            if index != self.best_round {
                others += &format!("- {}\n", round.description);
            }
        }

        format!(
            "Name: {name}\nDescription: {description}\n\n\
             Requests that should have loaded it, and did not:\n{misses}\n\
             Requests that loaded it, and should not have:\n{false_triggers}\n\
             Descriptions that did no better:\n{others}"
        )
    }

    /// The queries that had an outcome with the best description, as a Markdown list.
    fn list_queries(&self, outcome: Outcome) -> String {
        let mut list = String::new();
        for ruling in &self.best_evaluation.rulings {
            if ruling.outcome == outcome {
                list += &format!("- {}\n", text::one_line(&ruling.query));
            }
        }
        list
    }
}

/// Has a model rewrite the description up to `rounds` times, and makes the best one the candidate.
///
/// The best is chosen on the training queries, and the trial's scores come from the held-out ones.
pub fn tune(
    env: &Env,
    trial: Trial,
    test: &TriggerTest,
    model: &Model,
    triggers: &[Trigger],
    rounds: usize,
    monitor: &Monitor,
) -> Result<Trial> {
    let queries = split(triggers)?;
    let header = Header::of_text(&trial.source);
    let name = header.name.as_deref().unwrap_or_default();
    let original = text::one_line(&header.description);
    // A skill whose description cannot be replaced is refused before a model is asked.
    with_description(&trial.source, &original)?;

    let evaluation = test.run_with(env, &original, &queries.training, monitor)?;
    let mut training = Training::begin(&original, evaluation);
    for round in 1..=rounds {
        if training.is_perfect() {
            break;
        }
        let destination = model.destination();
        monitor.say(format!("Round {round} of {rounds}: asking {destination}"));
        let reply = model.ask(env, REWRITE_RULES, &training.question(name), monitor)?;
        let description = description_in(&reply);
        let evaluation = test.run_with(env, &description, &queries.training, monitor)?;
        training.add(description, evaluation);
    }

    let before = test
        .run_with(env, &original, &queries.held_out, monitor)?
        .score();
    let (candidate, after) = if training.best_round == 0 {
        (trial.source.clone(), before)
    } else {
        let best = training.best_description();
        let candidate = with_description(&trial.source, best)?;
        let after = test
            .run_with(env, best, &queries.held_out, monitor)?
            .score();
        (candidate, after)
    };

    let tuning = Tuning {
        judge: training.best_evaluation.judge(),
        training_queries: queries.training.len(),
        held_out_queries: queries.held_out.len(),
        rounds: training.rounds,
        chosen: training.best_round,
    };
    trial.tuned(candidate, tuning, before, after)
}

fn with_description(source: &str, description: &str) -> Result<String> {
    fix::with_description(source, description).ok_or_else(|| {
        Error::refused("the skill has no description field to improve").hint(Remedy::AddDescription)
    })
}

/// The description in a model's reply.
///
/// A model may answer with the whole file, or with a label or quotes around the description.
fn description_in(reply: &str) -> String {
    let description = if reply.starts_with("---") {
        Header::of_text(reply).description
    } else {
        regex!(DESCRIPTION_LABEL).replace(reply, "").into_owned()
    };
    let line = text::one_line(&description);
    text::shorten(line.trim_matches('"'), DESCRIPTION_LIMIT)
}
