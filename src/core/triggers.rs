//! Running a trigger set: for each query, which skill of the catalogue would be chosen?

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::core::{
    context::Context,
    host::{
        Listing, Skill,
        catalog::{Catalog, Fit},
    },
    model::Model,
    ranking::{
        index::{Document, Index},
        terms,
    },
    remedy::Remedy,
    sys::{
        config_file::{self, Dialect},
        env::Env,
        error::{Error, Result},
        file,
        outline::{Section, Tone},
        task::Task,
        text,
    },
};

const JUDGE_RULES: &str = "You are a coding agent that can load one skill before it starts on a request. You get the list of skills, then the request. \
    Choose a skill only if its description fits the request. Reply with that skill's name alone, or with the word none.";

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Trigger {
    pub query: String,
    pub should_trigger: bool,
}

pub fn default_path(skill: &Skill) -> std::path::PathBuf {
    file::parent(&skill.path).join("evals/triggers.json")
}

pub fn load(path: &Path) -> Result<Vec<Trigger>> {
    let format = r#"Write a list such as [{"query": "…", "should_trigger": true}], with near misses marked false."#;
    let triggers = config_file::read::<Vec<Trigger>>(path, Dialect::Json)
        .map_err(|error| error.hint(format))?;
    match triggers.filter(|triggers| !triggers.is_empty()) {
        None => Err(Error::failed(format!(
            "there are no trigger queries in {}",
            path.display()
        ))
        .hint(format)),
        Some(triggers)
            if triggers
                .iter()
                .any(|trigger| trigger.query.trim().is_empty()) =>
        {
            Err(Error::failed(format!("{} has an empty query", path.display())).hint(format))
        }
        Some(triggers) => Ok(triggers),
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Judge {
    /// Our own ranking over names and descriptions.
    Proxy,
    Model(Model),
}

impl Judge {
    pub fn label(&self) -> String {
        match self {
            Self::Proxy => "proxy".into(),
            Self::Model(model) => model.label(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[strum(to_string = "hit")]
    Hit,
    #[strum(to_string = "miss")]
    Miss,
    #[strum(to_string = "false trigger")]
    FalseTrigger,
    #[strum(to_string = "left alone")]
    LeftAlone,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Ruling {
    pub query: String,
    pub should_trigger: bool,
    /// This skill, a rival, or none.
    pub chosen: Option<String>,
    pub outcome: Outcome,
}

impl Ruling {
    pub fn is_right(&self) -> bool {
        matches!(self.outcome, Outcome::Hit | Outcome::LeftAlone)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    pub judge: String,
    pub rulings: Vec<Ruling>,
    /// The budget drops this skill's description, so the real agent sees less than the judge did.
    pub over_budget: bool,
}

impl Evaluation {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.rulings
            .iter()
            .filter(|ruling| ruling.outcome == outcome)
            .count()
    }

    pub fn score(&self) -> f64 {
        self.rulings
            .iter()
            .filter(|ruling| ruling.is_right())
            .count() as f64
            / self.rulings.len() as f64
    }

    pub fn outline(&self) -> Vec<Section> {
        let mut queries = Section::new("Queries");
        for ruling in &self.rulings {
            let rival = match ruling.outcome {
                Outcome::Miss => {
                    format!("  → {} won", ruling.chosen.as_deref().unwrap_or("no skill"))
                }
                _ => String::new(),
            };
            queries.toned(
                ruling.outcome,
                format!("{}{rival}", text::one_line(&ruling.query)),
                if ruling.is_right() {
                    Tone::Good
                } else {
                    Tone::Bad
                },
            );
        }
        let mut total = Section::new("Result");
        total.row(
            "score",
            format!("{:.2} on {} queries", self.score(), self.rulings.len()),
        );
        total.row(
            "counts",
            format!(
                "hits {}, misses {}, false triggers {}",
                self.count(Outcome::Hit),
                self.count(Outcome::Miss),
                self.count(Outcome::FalseTrigger)
            ),
        );
        total.row(
            "judge",
            if self.judge == "proxy" {
                "proxy: skilldeck's word ranking of the catalogue, not a model"
            } else {
                &self.judge
            },
        );
        if self.over_budget {
            total.toned(
                "budget",
                "the catalogue is over its budget and cuts this description, which the judge saw whole",
                Tone::Warning,
            );
        }
        vec![queries, total]
    }
}

/// A view's catalogue, in which one skill's description can be swapped.
pub struct TriggerTest {
    /// Names and descriptions. The skill under test is the last, so that it loses a tie.
    entries: Vec<(String, String)>,
    documents: Vec<Arc<Document>>,
    judge: Judge,
    over_budget: bool,
}

impl TriggerTest {
    pub fn new(context: &Context, listing: &Listing, skill: &Skill, judge: Judge) -> Result<Self> {
        let catalog = Catalog::new(listing, context.budget());
        let own = catalog
            .entries
            .iter()
            .find(|entry| entry.skill.file.real == skill.file.real);
        if own.is_none() && !listing.inventory.paths_to(&skill.file.real).is_empty() {
            let cause = skill.reason(&context.env).map_or_else(
                || "it is hidden from the model".into(),
                |reason| reason.text,
            );
            return Err(Error::refused(format!(
                "{} is not in the catalogue, so no query can trigger it: {cause}",
                skill.name()
            ))
            .hint(Remedy::ShowDetails));
        }
        let rivals = catalog
            .entries
            .iter()
            .map(|entry| entry.skill)
            .filter(|other| other.name() != skill.name());
        let entries: Vec<_> = rivals
            .chain([skill])
            .map(|skill| (skill.name().to_owned(), text::one_line(skill.description())))
            .collect();
        let documents = entries
            .iter()
            .map(|(name, description)| Arc::new(Document::new(name, description, "")))
            .collect();
        Ok(Self {
            entries,
            documents,
            judge,
            over_budget: own.is_some_and(|entry| entry.fit != Fit::Whole),
        })
    }

    pub fn run(
        &self,
        env: &Env,
        description: &str,
        triggers: &[Trigger],
        task: &Task,
    ) -> Result<Evaluation> {
        let own = self.entries.len() - 1;
        let mut documents = self.documents.clone();
        documents[own] = Arc::new(Document::new(&self.entries[own].0, description, ""));
        let index = Index::new(documents);
        let mut rulings = Vec::new();
        for (
            done,
            Trigger {
                query,
                should_trigger,
            },
        ) in triggers.iter().cloned().enumerate()
        {
            task.check()?;
            task.advance("Judging queries", done as u64, triggers.len() as u64);
            let chosen = match &self.judge {
                Judge::Proxy => by_ranking(&index, &query),
                Judge::Model(model) => self.by_model(env, model, description, &query, task)?,
            };
            let outcome = match (should_trigger, chosen == Some(own)) {
                (true, true) => Outcome::Hit,
                (true, false) => Outcome::Miss,
                (false, true) => Outcome::FalseTrigger,
                (false, false) => Outcome::LeftAlone,
            };
            rulings.push(Ruling {
                query,
                should_trigger,
                chosen: chosen.map(|index| self.entries[index].0.clone()),
                outcome,
            });
        }
        Ok(Evaluation {
            judge: self.judge.label(),
            rulings,
            over_budget: self.over_budget,
        })
    }

    fn by_model(
        &self,
        env: &Env,
        model: &Model,
        description: &str,
        query: &str,
        task: &Task,
    ) -> Result<Option<usize>> {
        let own = self.entries.len() - 1;
        let mut lines: Vec<_> = self
            .entries
            .iter()
            .enumerate()
            .map(|(index, (name, written))| {
                format!(
                    "- {name}: {}",
                    if index == own { description } else { written }
                )
            })
            .collect();
        lines.sort();
        let reply = model.ask(
            env,
            JUDGE_RULES,
            &format!("Skills:\n{}\n\nRequest:\n{query}", lines.join("\n")),
            task,
        )?;
        let words = reply
            .split(|c: char| !c.is_alphanumeric() && !"-_:".contains(c))
            .map(|word| word.trim_matches(':'));
        let named = |word: &str| {
            self.entries
                .iter()
                .position(|(name, _)| name.eq_ignore_ascii_case(word))
        };
        Ok(named(reply.trim()).or_else(|| {
            words
                .take_while(|word| !word.eq_ignore_ascii_case("none"))
                .find_map(named)
        }))
    }
}

/// The best match, unless it shares only a stray word with a long query.
fn by_ranking(index: &Index, query: &str) -> Option<usize> {
    let needed = if terms::distinct(query).len() > 5 {
        2
    } else {
        1
    };
    let matches = index
        .score(query)
        .into_iter()
        .enumerate()
        .filter(|(_, matched)| matched.terms >= needed);
    matches
        .min_by(|a, b| b.1.score.total_cmp(&a.1.score))
        .map(|(index, _)| index)
}
