//! Training a skill's description on its trigger set.

use std::path::Path;

use foldhash::HashSet;

use super::{
    Attempt, RoundOutcome, Split, Trainer, Training,
    edit::{Edit, Operation},
};
use crate::core::{
    agent::Listing,
    context::Context,
    measure::{
        bench::Comparison,
        optimize::{Request, Score, Tuning, score::TriedDescription},
        triggers,
        triggers::{Judge, Ruling, Trigger, TriggerTest},
    },
    model::Model,
    skill::{
        fix,
        header::{DESCRIPTION_LIMIT, Header},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        monitor::Monitor,
        remedy::Remedy,
        text,
        text::regex,
    },
};

/// Matches the field's name at the start of a reply.
const DESCRIPTION_LABEL: &str = r"(?i)^description:";

const REWRITE_RULES: &str = "You write the description of a skill. A coding agent reads only the name and the description to decide whether to load the skill. \
    Say what the skill does and when to use it, in the words that people use when they ask. Generalise from the failures; do not list them. \
    Stay true to what the skill does, and under 1,000 characters. Reply with the new description alone, on one line.";

pub struct OnTriggers<'a> {
    env: &'a Env,
    request: &'a Request,
    test: TriggerTest<'a>,
    judge: &'a Judge,
    queries: Split<Trigger>,
    rewriter: Model,
    monitor: &'a Monitor,
}

impl<'a> OnTriggers<'a> {
    /// Whatever is wrong with the set or the skill is found before a model is asked.
    pub fn new(
        context: &'a Context,
        listing: &'a Listing,
        request: &'a Request,
        path: &Path,
        judge: &'a Judge,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let mut all = triggers::load(&context.env, &request.skill, Some(path))?;
        let mut seen = HashSet::default();
        all.retain(|trigger| seen.insert(text::one_line(&trigger.query).to_lowercase()));
        let (wanted, unwanted) = all.into_iter().partition(|trigger| trigger.should_trigger);
        let queries = Split::of(vec![wanted, unwanted], Self::CASES, |trigger| {
            &trigger.query
        })
        .map_err(|error| {
            Error::refused(error.message).hint("About twenty different ones work well.")
        })?;

        let skill = &request.skill;
        if fix::with_description(&skill.source()?, &text::one_line(skill.description())).is_none() {
            return Err(
                Error::refused("the skill has no description field to improve")
                    .hint(Remedy::AddDescription),
            );
        }
        Ok(Self {
            env: &context.env,
            request,
            test: TriggerTest::new(context, listing, skill, judge.clone())?,
            judge,
            queries,
            rewriter: Model::choose(context, request.model.as_deref())?,
            monitor,
        })
    }

    fn attempts(&self, text: &str, queries: &[Trigger]) -> Result<Vec<Attempt>> {
        let evaluation =
            self.test
                .run_with(self.env, &description_of(text), queries, self.monitor)?;
        Ok(evaluation.rulings.iter().map(attempt_of).collect())
    }
}

impl Trainer for OnTriggers<'_> {
    const CASES: &'static str = "queries";

    fn rewriter_label(&self) -> String {
        self.rewriter.label()
    }

    fn try_out(&self, text: &str) -> Result<Vec<Attempt>> {
        self.attempts(text, &self.queries.training)
    }

    fn propose(&self, best: &str, feedback: &str) -> Result<Vec<Edit>> {
        let question = format!(
            "Name: {}\nDescription: {}\n\n{feedback}",
            self.request.skill.name(),
            description_of(best)
        );
        let reply = self
            .rewriter
            .ask(self.env, REWRITE_RULES, &question, self.monitor)?;
        Ok(vec![Edit {
            op: Operation::Describe,
            target: None,
            content: Some(description_in(&reply)),
        }])
    }

    fn test(&self, candidate: &str, source: &str) -> Result<[Vec<f64>; 2]> {
        let scores = |text| -> Result<Vec<f64>> {
            let attempts = self.attempts(text, &self.queries.held_out)?;
            Ok(attempts.iter().map(|attempt| attempt.score).collect())
        };
        Ok([scores(candidate)?, scores(source)?])
    }

    fn score(&self, comparison: Comparison, training: Training) -> Score {
        let mut rounds = vec![TriedDescription {
            description: text::one_line(self.request.skill.description()),
            training_score: training.source_score,
        }];
        let mut chosen = 0;
        for round in training.rounds {
            let (RoundOutcome::Kept(training_score) | RoundOutcome::Rejected(training_score)) =
                round.fate
            else {
                continue;
            };
            if let RoundOutcome::Kept(_) = round.fate {
                chosen = rounds.len();
            }
            let description = round
                .edits
                .into_iter()
                .filter_map(|edit| edit.content)
                .collect();
            rounds.push(TriedDescription {
                description,
                training_score,
            });
        }

        let tuning = Tuning {
            judge: self.judge.label(),
            training_queries: training.tasks,
            held_out_queries: comparison.tasks,
            rounds,
            chosen,
        };
        Score::Triggers(comparison, tuning)
    }
}

fn attempt_of(ruling: &Ruling) -> Attempt {
    let query = text::one_line(&ruling.query);
    let complaint = match (ruling.is_right(), ruling.should_trigger) {
        (true, _) => String::new(),
        (false, true) => format!("This request should have loaded it, and did not: {query}\n"),
        (false, false) => format!("This request loaded it, and should not have: {query}\n"),
    };
    Attempt {
        score: f64::from(ruling.is_right()),
        complaint,
    }
}

fn description_of(skill_text: &str) -> String {
    text::one_line(&Header::of_text(skill_text).description)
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
