//! One attempt at a better skill: make a candidate, and judge it.

mod candidate;
mod measure;
mod origin;
mod prove;
mod record;
mod verdict;

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use self::origin::{Evaluator, Maker};
pub use self::record::plan_promote;
use super::{
    Proof,
    artifact::{
        CANDIDATE, Store, Tuning, {self},
    },
    gate::Rule,
    score, tidy,
};
use crate::core::{
    agent::Skill,
    skill::{header::Kind, tokens},
    sys::{
        error::{Error, Result},
        file, text,
    },
};

/// A skill's source and a candidate for its place, with all that the gate needs to judge them.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    /// The skill's text when the trial began, with LF line ends.
    pub source: String,
    /// The text that may replace the source, with LF line ends.
    pub candidate: String,
    /// How the description was improved, if the candidate came from a trigger set.
    pub tuning: Option<Tuning>,
    /// What the skill's tasks say of the candidate, if it has been put to them.
    pub proof: Option<Proof>,
    /// Free text for the report.
    pub notes: String,
    maker: Maker,
    evaluator: Evaluator,
    rule: Rule,
    given: GivenScores,
    /// The source's real path.
    real: PathBuf,
    /// The path by which it was reached.
    reached_by: PathBuf,
    /// Whether those who share the project get the skill too.
    is_shared: bool,
    /// The source's path as it reads in any clone.
    portable: PathBuf,
    /// The folder of the skill's own artifact.
    folder: PathBuf,
    /// The real path of the file that the candidate was read from, if there is one.
    from_file: Option<PathBuf>,
}

/// The scores that were given or measured. Where one is missing, the static score stands in.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct GivenScores {
    /// The source's score.
    before: Option<f64>,
    /// The candidate's score.
    after: Option<f64>,
}

impl Trial {
    /// Starts a trial, with the source as its own candidate.
    pub fn begin(store: &Store, skill: &Skill) -> Result<Self> {
        if skill.file.kind != Kind::Skill {
            let message = format!(
                "{} is no skill: only a SKILL.md is optimized, never AGENTS.md, CLAUDE.md or a \
                 command file",
                skill.path.display()
            );
            return Err(Error::refused(message).hint("Name a skill, its folder or its SKILL.md."));
        }

        let source = read_without_loss(&skill.file.real)?;
        Ok(Self {
            candidate: source.clone(),
            source,
            tuning: None,
            proof: None,
            notes: String::new(),
            maker: Maker::User,
            evaluator: Evaluator::Static,
            rule: Rule::StaticImproves,
            given: GivenScores::default(),
            real: skill.file.real.to_path_buf(),
            reached_by: skill.path().to_owned(),
            is_shared: store.is_shared(skill),
            portable: store.portable(&skill.file.real),
            folder: store.own_folder(skill),
            from_file: None,
        })
    }

    /// Names who gave the scores.
    pub fn evaluated_by(mut self, evaluator: &str) -> Self {
        self.evaluator = Evaluator::named(evaluator);
        self
    }

    /// Takes scores for the source and the candidate, which the gate then requires to rise.
    /// With neither score, the trial stays as it is.
    pub fn scored(mut self, before: Option<f64>, after: Option<f64>) -> Result<Self> {
        for score in [before, after].into_iter().flatten() {
            if !score.is_finite() {
                let message = format!("the score {score} is not a finite number");
                return Err(Error::failed(message).hint("Give a number such as 0.74."));
            }
        }

        if before.is_some() || after.is_some() {
            self.given = GivenScores { before, after };
            self.proof = None;
            self.rule = Rule::ScoresImprove;
        }
        Ok(self)
    }

    /// Whether there is more to go by than the static score.
    pub fn is_measured(&self) -> bool {
        self.given != GivenScores::default()
    }

    /// The name of the skill's folder.
    pub fn name(&self) -> Cow<'_, str> {
        file::name_of(file::parent(&self.real))
    }

    /// The name of whoever gave the scores, as a report has it.
    pub fn evaluator(&self) -> String {
        self.evaluator.name().to_owned()
    }

    /// The scores that the gate compares: the source's, and then the candidate's.
    pub fn scores(&self) -> (f64, f64) {
        let GivenScores { before, after } = self.given;
        let before = before.unwrap_or_else(|| score::score(&self.source).value);
        let after = after.unwrap_or_else(|| score::score(&self.candidate).value);
        (before, after)
    }

    /// The estimated tokens of the source, and then of the candidate.
    pub fn tokens(&self) -> (usize, usize) {
        let before = tokens::estimate(&self.source);
        let after = tokens::estimate(&self.candidate);
        (before, after)
    }

    /// The artifact's own candidate file.
    pub fn candidate_path(&self) -> PathBuf {
        self.folder.join(CANDIDATE)
    }

    /// Whether the candidate was read from the artifact's own candidate file.
    pub fn is_waiting(&self) -> bool {
        self.from_file == Some(file::resolve(&self.candidate_path()))
    }

    /// Whether tidying found nothing to cut. That is no verdict on any earlier candidate.
    pub fn has_nothing_to_tidy(&self) -> bool {
        self.is_tidied() && self.candidate == self.source
    }

    /// Whether the candidate is just what tidying makes of the source.
    pub fn is_tidied(&self) -> bool {
        self.maker == Maker::Tidying && self.candidate == tidy::tidy(&self.source)
    }

    /// What tidying has found and left alone, by the lines of the source.
    pub fn redundancies(&self) -> Vec<tidy::Redundancy> {
        if self.maker == Maker::Tidying {
            tidy::redundancies(&self.source)
        } else {
            Vec::new()
        }
    }

    /// Refuses to go on if the source has changed since the trial began.
    fn ensure_current(&self) -> Result<()> {
        if read_without_loss(&self.real)? != self.source {
            let message = "the source changed while the candidate was being made";
            return Err(Error::refused(message).hint("Nothing was written. Optimize it again."));
        }
        Ok(())
    }
}

/// Reads a source or a candidate. It refuses a file that could not be written back without loss.
fn read_without_loss(path: &Path) -> Result<String> {
    let bytes = file::read(path)?;
    if text::decode(&bytes).lossy {
        let message = format!("{} is not valid UTF-8", path.display());
        return Err(Error::refused(message).hint("Save it as UTF-8."));
    }
    Ok(artifact::content(&bytes))
}
