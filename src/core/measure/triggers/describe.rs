//! Giving a skill another description: what it costs, how it does against the old one, and saving it.

use super::{Evaluation, TriggerTest};
use crate::core::{
    agent::Skill,
    change::Plan,
    measure::{
        bench::{Comparison, Verdict},
        runs::Cost,
    },
    skill::{fix, header::DESCRIPTION_LIMIT, tokens},
    sys::{
        error::{Error, Result},
        monitor::Monitor,
        outline::{Section, Tone},
        remedy::Remedy,
        text,
    },
};

/// One set's results with the old description and with a new one.
pub struct Contest {
    pub old: Evaluation,
    pub new: Evaluation,
}

pub(super) fn has_none() -> Error {
    Error::refused("the skill has no description field").hint(Remedy::AddDescription)
}

/// A description as it is saved, unless agents would not take it.
pub fn checked(description: &str) -> Result<String> {
    let description = text::one_line(description);
    match description.chars().count() {
        0 => Err(Error::failed("the description is empty")
            .hint("Say what the skill does, and when to use it.")),
        1..=DESCRIPTION_LIMIT => Ok(description),
        length => Err(Error::failed(format!(
            "the description has {length} characters, and the limit is {DESCRIPTION_LIMIT}"
        ))
        .hint("Shorten it.")),
    }
}

/// What a description costs in every conversation, beside the old one.
pub fn cost(skill: &Skill, description: &str) -> String {
    let [old, new] = [skill.description(), description].map(text::one_line);
    let length = new.chars().count();
    let mut words = format!(
        "{length} of {DESCRIPTION_LIMIT} characters, ~{} tokens in every conversation",
        tokens::estimate(&new)
    );
    if old != new {
        words += &format!(
            " (it was {} and ~{})",
            old.chars().count(),
            tokens::estimate(&old)
        );
    }
    words
}

pub fn plan(skill: &Skill, description: &str) -> Result<Plan> {
    let description = checked(description)?;
    let mut plan = Plan::new(format!("Change the description of {}", skill.name()));
    plan.edit(skill.path(), |old| {
        let source = text::decode(old);
        if source.lossy {
            return Err(
                Error::refused(format!("{} is not valid UTF-8", skill.path().display()))
                    .hint("Save it as UTF-8."),
            );
        }
        let new = fix::with_description(&source.text, &description).ok_or_else(has_none)?;
        Ok(text::encode_like(old, &new))
    })?;
    if let Some(plugin) = skill.plugin_name() {
        plan.note(format!(
            "The next update of the plugin {plugin} will undo this."
        ));
    }
    Ok(plan)
}

impl TriggerTest {
    pub fn estimate_contest(&self, description: &str) -> Result<Option<(Cost, Section)>> {
        self.ensure_description_counts()?;
        self.estimate(&[Some(self.skill.description()), Some(description)], 0)
    }

    /// The old description is run in the same way as the new one, so that nothing else differs.
    pub fn contest(&self, description: &str, monitor: &Monitor) -> Result<Contest> {
        Ok(Contest {
            old: self.run(Some(self.skill.description()), &self.triggers, monitor)?,
            new: self.run(Some(description), &self.triggers, monitor)?,
        })
    }
}

impl Contest {
    pub fn comparison(&self) -> Comparison {
        let [new, old] = [&self.new, &self.old].map(|side| {
            side.rulings
                .iter()
                .map(|ruling| ruling.score)
                .collect::<Vec<_>>()
        });
        Comparison::of(&new, &old)
    }

    /// A section with what became of each query, and then one with the totals.
    pub fn outline(&self) -> Vec<Section> {
        let mut queries = Section::new("Queries");
        for (old, new) in self.old.rulings.iter().zip(&self.new.rulings) {
            let label = if old.outcome == new.outcome {
                new.outcome.to_string()
            } else {
                format!("{} → {}", old.outcome, new.outcome)
            };
            queries.toned(label, self.new.describe(new), new.tone());
        }

        let (old, new) = (self.old.score(), self.new.score());
        let mut result = Section::new("Old against new");
        let tone = if new < old {
            Tone::Bad
        } else if new >= 1.0 {
            Tone::Good
        } else {
            Tone::Plain
        };
        result.toned(
            "score",
            format!(
                "{old:.2} → {new:.2} on {}",
                text::count(self.new.rulings.len(), "request")
            ),
            tone,
        );
        let comparison = self.comparison();
        if comparison.verdict != Verdict::TooFewTasks {
            comparison.describe(&mut result, "verdict", "requests");
        }
        self.new.add_judge(&mut result);
        vec![queries, result]
    }
}
