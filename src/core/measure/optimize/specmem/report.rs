//! The gate's report, as SpecMem reads and writes it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::static_score;
use crate::core::{
    measure::optimize::{Proof, Score, Trial, Tuning, gate},
    sys::{
        error::{Error, Result},
        file, hash, stored_path, text,
    },
};

/// SpecMem treats an accepted report without a gain as invalid, so a tie is recorded as this gain.
const GAIN_OF_A_TIE: f64 = 0.0001;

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
    /// Puts a candidate to the gate, and writes up the decision.
    pub fn of(trial: &Trial) -> Self {
        let Trial {
            source,
            candidate,
            score,
            remarks,
        } = trial;
        let failures = trial.failures();
        let accepted = failures.is_empty();
        let (before, mut after) = trial.scores();
        if accepted && after <= before {
            after = static_score::rounded(before + GAIN_OF_A_TIE);
        }

        let static_before = static_score::of(&source.text);
        let static_after = static_score::of(&candidate.text);
        let mut issues = Vec::new();
        for (label, found) in [
            ("source", &static_before.issues),
            ("candidate", &static_after.issues),
            ("gate", &failures),
        ] {
            issues.extend(found.iter().map(|issue| format!("{label}: {issue}")));
        }

        Self {
            version: "1.0".into(),
            generated_at: jiff::Timestamp::now()
                .strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00")
                .to_string(),
            accepted,
            evaluator: trial.evaluator(),
            source_path: source.real.clone(),
            candidate_path: candidate
                .file
                .clone()
                .unwrap_or_else(|| trial.candidate_path()),
            source_sha256: hash::of(&source.text),
            candidate_sha256: hash::of(&candidate.text),
            score_before: Some(before),
            score_after: Some(after),
            static_score_before: Some(static_before.value),
            static_score_after: Some(static_after.value),
            issues,
            notes: remarks.notes.clone(),
            allow_static_non_regression: gate::allows_tie(candidate, score),
            skilldeck: Some(Extra {
                source: source.portable.clone(),
                rejected_because: failures,
                is_measured: Some(*score != Score::Static),
                tuning: score.tuning().cloned(),
                proof: score.proof().cloned(),
            }),
        }
    }

    /// The source's score and the candidate's as they really were, without the gain that stands for a tie.
    pub fn scores(&self) -> Option<(f64, f64)> {
        if let Some(Proof { comparison, .. }) = self.proof() {
            return Some((comparison.baseline_score, comparison.score));
        }
        let static_scores = self.static_score_before.zip(self.static_score_after);
        static_scores
            .filter(|_| !self.is_measured())
            .or(self.score_before.zip(self.score_after))
    }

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

    pub fn encode(&self) -> Result<String> {
        text::ascii_json(self)
            .map_err(|cause| Error::failed(format!("cannot write the report: {cause}")))
    }

    /// Whether its scores were measured, and are not just the static ones.
    pub fn is_measured(&self) -> bool {
        if let Some(is_measured) = self.skilldeck.as_ref().and_then(|extra| extra.is_measured) {
            return is_measured;
        }
        let differs = |score: Option<f64>, static_score: Option<f64>| match (score, static_score) {
            (Some(score), Some(static_score)) => (score - static_score).abs() > 2.0 * GAIN_OF_A_TIE,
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
    /// Whether the scores were measured. A stored report may lack this, and they are then compared with the static
    /// scores.
    pub is_measured: Option<bool>,
}
