//! The record beside a candidate that waits for review. SpecMem has no such file.

use serde::{Deserialize, Serialize};

use super::{Proof, Score, Trial, Tuning, candidate::Author, specmem::REPORT};
use crate::core::{
    measure::bench::Comparison,
    sys::{
        error::{Error, Result},
        hash, store,
        store::Record,
    },
};

pub const PENDING: &str = "pending_candidate.json";

/// How the candidate was made and measured.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    evaluator: String,
    by_model: bool,
    #[serde(default)]
    by_tidying: bool,
    source_sha256: String,
    candidate_sha256: String,
    scores: Option<(f64, f64)>,
    proof: Option<Proof>,
    tuning: Option<Tuning>,
    /// How it did on the tuning's held-out queries.
    comparison: Option<Comparison>,
}

impl Record for Pending {
    const VERSION: u32 = 1;
}

impl Pending {
    pub fn of(trial: &Trial) -> Self {
        Self {
            evaluator: trial.evaluator(),
            by_model: matches!(trial.candidate.made_by, Author::Model(_)),
            by_tidying: trial.candidate.made_by == Author::Tidying,
            source_sha256: hash::of(&trial.source.text),
            candidate_sha256: hash::of(&trial.candidate.text),
            scores: (trial.score != Score::Static).then(|| trial.scores()),
            proof: trial.score.proof().cloned(),
            tuning: trial.score.tuning().cloned(),
            comparison: match trial.score {
                Score::Triggers(comparison, _) => Some(comparison),
                _ => None,
            },
        }
    }

    fn author(&self) -> Author {
        match self {
            Self {
                by_model: true,
                scores: None,
                ..
            } => Author::Model(self.evaluator.clone()),
            Self { by_model: true, .. } => Author::Model("model".into()),
            _ if self.by_tidying || self.evaluator == "tidy" => Author::Tidying,
            _ => Author::User,
        }
    }

    fn score(self) -> Score {
        match (self.proof, self.comparison.zip(self.tuning), self.scores) {
            (Some(proof), _, _) => Score::Tasks(proof),
            (_, Some((comparison, tuning)), _) => Score::Triggers(comparison, tuning),
            (_, _, Some((before, after))) => Score::Given {
                before: Some(before),
                after: Some(after),
                by: self.evaluator,
            },
            _ => Score::Static,
        }
    }
}

/// Restores a waiting candidate's author from its record, and its score too unless the candidate has been edited.
pub fn resume(mut trial: Trial) -> Result<Trial> {
    let artifact = &trial.source.artifact;
    let Some(pending) = store::load::<Pending>(&artifact.join(PENDING))? else {
        // Only SpecMem's dry run with an instruction leaves a candidate with neither a record nor a report.
        if !artifact.join(REPORT).exists() {
            trial.candidate.made_by = Author::Model("model".into());
        }
        return Ok(trial);
    };
    if pending.source_sha256 != hash::of(&trial.source.text) {
        let message = "the source changed after this candidate was made, and accepting it would drop that change";
        return Err(Error::refused(message)
            .hint("Make a new candidate, or pass a copy of this one to judge it all the same."));
    }

    trial.candidate.made_by = pending.author();
    if pending.candidate_sha256 == hash::of(&trial.candidate.text) {
        trial.score = pending.score();
    }
    Ok(trial)
}
