//! The JSON files of an artifact: the gate's report, and the note on a candidate that waits.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::core::{
    measure::optimize::{Proof, gate::Rule},
    sys::{
        error::{Error, Result},
        file,
        outline::Section,
        store::Record,
        stored_path, text,
    },
};

/// The gate's verdict on a candidate, in SpecMem's format.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The version of SpecMem's format.
    pub version: String,
    pub generated_at: String,
    pub accepted: bool,
    /// The name of whoever gave the scores.
    pub evaluator: String,
    #[serde(serialize_with = "stored_path::lossy")]
    pub source_path: PathBuf,
    #[serde(serialize_with = "stored_path::lossy")]
    pub candidate_path: PathBuf,
    pub source_sha256: String,
    pub candidate_sha256: String,
    /// The source's score, as the gate compared it.
    pub score_before: Option<f64>,
    /// The candidate's score, as the gate compared it.
    pub score_after: Option<f64>,
    pub static_score_before: Option<f64>,
    pub static_score_after: Option<f64>,
    /// The deductions from both static scores, and then the gate's failures.
    pub issues: Vec<String>,
    /// The user's own remark.
    pub notes: String,
    /// Whether an unchanged static score was enough to pass.
    pub allow_static_non_regression: bool,
    /// What only skilldeck records. SpecMem passes over a field that it does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skilldeck: Option<Extra>,
}

impl Report {
    /// Reads a report. A file that does not exist gives `None`.
    pub(super) fn read(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = file::read_optional(path)? else {
            return Ok(None);
        };

        // Serde would also fill a struct from a list.
        let json = text::decode(&bytes).text;
        if !json.trim_start().starts_with('{') {
            return Err(Error::failed("the report is damaged: it is not an object"));
        }

        let report: Self = serde_json::from_str(&json)
            .map_err(|cause| Error::failed(format!("the report is damaged: {cause}")))?;
        Ok(Some(report))
    }

    /// The text of the report's file.
    pub fn encode(&self) -> Result<String> {
        text::ascii_json(self)
            .map_err(|cause| Error::failed(format!("cannot write the report: {cause}")))
    }

    /// Whether its scores are more than the static ones.
    pub fn is_measured(&self) -> bool {
        // An accepted tie is recorded as a gain in the fourth decimal.
        const TIE: f64 = 0.0002;
        if let Some(is_measured) = self.skilldeck.as_ref().and_then(|extra| extra.is_measured) {
            return is_measured;
        }
        let differs = |score: Option<f64>, static_score: Option<f64>| match (score, static_score) {
            (Some(score), Some(static_score)) => (score - static_score).abs() > TIE,
            (score, _) => score.is_some(),
        };
        differs(self.score_before, self.static_score_before)
            || differs(self.score_after, self.static_score_after)
    }

    /// What the skill's tasks said of the candidate, if it was put to them.
    pub fn proof(&self) -> Option<&Proof> {
        self.skilldeck.as_ref()?.proof.as_ref()
    }

    /// How the description was improved, if the candidate came from a trigger set.
    pub fn tuning(&self) -> Option<&Tuning> {
        self.skilldeck.as_ref()?.tuning.as_ref()
    }
}

/// The part of a report that only skilldeck writes and reads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extra {
    /// The source's path from the workspace, or from `~`, so that it holds in a clone.
    #[serde(with = "stored_path")]
    pub source: PathBuf,
    /// The rules of the gate that the candidate failed.
    pub rejected_because: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// Whether the scores are more than the static ones. The first release did not record that.
    pub is_measured: Option<bool>,
}

/// How a description was improved against a trigger set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The name of the judge that chose a skill for each query.
    pub judge: String,
    /// How many queries guided the rewriting.
    pub training_queries: usize,
    /// How many queries were kept apart to score the result.
    pub held_out_queries: usize,
    /// The descriptions that were tried. The first is the source's own.
    pub rounds: Vec<Round>,
    /// The index of the round that did best.
    pub chosen: usize,
}

impl Tuning {
    /// The words that follow the scores, to say what they were measured on.
    pub fn score_suffix(&self) -> String {
        format!(" on {} held-out queries", self.held_out_queries)
    }

    /// Adds a row with the score of each round.
    pub fn describe(&self, section: &mut Section) {
        let mut scores = Vec::new();
        for (index, round) in self.rounds.iter().enumerate() {
            let mark = if index == self.chosen {
                " (chosen)"
            } else {
                ""
            };
            scores.push(format!("{:.2}{mark}", round.training_score));
        }

        let scores = scores.join(" → ");
        let queries = self.training_queries;
        section.row("rounds", format!("{scores} on {queries} training queries"));
    }
}

/// One description that was tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub description: String,
    /// The share of the training queries that went right with it.
    pub training_score: f64,
}

/// The note on how a candidate that waits for review was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    /// What the candidate's score has to do to pass.
    pub rule: Rule,
    /// The name of whoever gave the scores.
    pub evaluator: String,
    /// Whether a model wrote the candidate.
    pub by_model: bool,
    /// Whether tidying made it.
    pub by_tidying: Option<bool>,
    pub source_sha256: String,
    pub candidate_sha256: String,
    /// The scores before and after. They belong to the candidate as it was made, and lapse if it is
    /// edited.
    pub scores: Option<(f64, f64)>,
    pub proof: Option<Proof>,
    pub tuning: Option<Tuning>,
}

impl Record for Pending {
    const VERSION: u32 = 1;
}
