//! Improving a description against a trigger set, without ever looking at the part that scores it.

use super::{Round, Tuning, trial::Trial};
use crate::core::{
    model::Model,
    remedy::Remedy,
    skill::{
        fix,
        header::{DESCRIPTION_LIMIT, Header},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        hash,
        task::Task,
        text,
    },
    triggers::{Evaluation, Outcome, Trigger, TriggerTest},
};

pub const DEFAULT_ROUNDS: usize = 3;
const SEED: &str = "42";
const FEWEST_QUERIES: usize = 5;

const REWRITE_RULES: &str = "You write the description of a skill. A coding agent reads only the name and the description to decide whether to load the skill. \
    Say what the skill does and when to use it, in the words that people use when they ask. Generalise from the failures; do not list them. \
    Stay true to what the skill does, and under 1,000 characters. Reply with the new description alone, on one line.";

/// Two fifths of each kind are held out. The split depends on the queries alone, not on their order.
pub fn split(triggers: &[Trigger]) -> Result<(Vec<Trigger>, Vec<Trigger>)> {
    let mut shuffled = triggers.to_vec();
    shuffled.sort_by_cached_key(|trigger| {
        hash::of(format!(
            "{SEED}{}",
            text::one_line(&trigger.query).to_lowercase()
        ))
    });
    shuffled.dedup_by_key(|trigger| text::one_line(&trigger.query).to_lowercase());
    let (wanted, unwanted): (Vec<_>, Vec<_>) = shuffled
        .into_iter()
        .partition(|trigger| trigger.should_trigger);
    if wanted.len() < 2 || wanted.len() + unwanted.len() < FEWEST_QUERIES {
        return Err(Error::refused(format!(
            "a set of {} different queries is too small to split",
            wanted.len() + unwanted.len()
        ))
        .hint("Write at least five, two of which should trigger. About twenty work well."));
    }
    let (mut training, mut held_out) = (Vec::new(), Vec::new());
    for mut kind in [wanted, unwanted] {
        held_out.extend(kind.split_off(kind.len() - (kind.len() * 2 + 2) / 5));
        training.extend(kind);
    }
    Ok((training, held_out))
}

pub fn tune(
    env: &Env,
    trial: Trial,
    test: &TriggerTest,
    model: &Model,
    triggers: &[Trigger],
    rounds: usize,
    task: &Task,
) -> Result<Trial> {
    let (training, held_out) = split(triggers)?;
    let header = Header::of_text(&trial.source);
    let rewritten = |description: &str| {
        fix::with_description(&trial.source, description).ok_or_else(|| {
            Error::refused("the skill has no description field to improve")
                .hint(Remedy::AddDescription)
        })
    };
    let original = text::one_line(&header.description);
    rewritten(&original)?;
    let mut best = (0, test.run(env, &original, &training, task)?);
    let mut tried = vec![Round {
        description: original.clone(),
        training_score: best.1.score(),
    }];
    while tried.len() <= rounds && best.1.score() < 1.0 {
        task.say(format!(
            "Round {} of {rounds}: asking {}",
            tried.len(),
            model.destination()
        ));
        let reply = model.ask(
            env,
            REWRITE_RULES,
            &question(
                header.name.as_deref().unwrap_or_default(),
                &tried,
                best.0,
                &best.1,
            ),
            task,
        )?;
        let description = description_in(&reply);
        let evaluation = test.run(env, &description, &training, task)?;
        tried.push(Round {
            description,
            training_score: evaluation.score(),
        });
        if evaluation.score() > best.1.score() {
            best = (tried.len() - 1, evaluation);
        }
    }
    let before = test.run(env, &original, &held_out, task)?.score();
    let (candidate, after) = match best.0 {
        0 => (trial.source.clone(), before),
        round => (
            rewritten(&tried[round].description)?,
            test.run(env, &tried[round].description, &held_out, task)?
                .score(),
        ),
    };
    let tuning = Tuning {
        judge: best.1.judge,
        training_queries: training.len(),
        held_out_queries: held_out.len(),
        rounds: tried,
        chosen: best.0,
    };
    trial.tuned(candidate, tuning, before, after)
}

fn question(name: &str, tried: &[Round], best: usize, evaluation: &Evaluation) -> String {
    let failures = |outcome| {
        evaluation
            .rulings
            .iter()
            .filter(|ruling| ruling.outcome == outcome)
            .map(|ruling| format!("- {}\n", text::one_line(&ruling.query)))
            .collect::<String>()
    };
    let others: String = tried
        .iter()
        .enumerate()
        .filter(|(round, _)| *round != best)
        .map(|(_, round)| format!("- {}\n", round.description))
        .collect();
    format!(
        "Name: {name}\nDescription: {}\n\nRequests that should have loaded it, and did not:\n{}\nRequests that loaded it, and should not have:\n{}\nDescriptions that did no better:\n{others}",
        tried[best].description,
        failures(Outcome::Miss),
        failures(Outcome::FalseTrigger),
    )
}

/// A model may answer with the whole file, or with a label or quotes around the description.
fn description_in(reply: &str) -> String {
    let own = if reply.starts_with("---") {
        Header::of_text(reply).description
    } else {
        text::regex!(r"(?i)^description:")
            .replace(reply, "")
            .into_owned()
    };
    text::shorten(text::one_line(&own).trim_matches('"'), DESCRIPTION_LIMIT)
}
