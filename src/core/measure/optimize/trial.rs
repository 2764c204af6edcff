//! One attempt at a better skill: its source, a candidate, and the candidate's score.

use std::{borrow::Cow, path::PathBuf};

use super::{
    Score, Store, candidate,
    candidate::{Author, Candidate},
    gate,
    gate::Decision,
    lost_rules,
    specmem::CANDIDATE,
    tidy,
};
use crate::core::{
    agent::Skill,
    skill::{header::Kind, tokens},
    sys::{
        diff,
        diff::DiffLine,
        error::{Error, Result},
        file,
        outline::{Section, Tone},
        remedy::Remedy,
    },
};

#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    pub source: Original,
    pub candidate: Candidate,
    pub score: Score,
    pub remarks: Remarks,
}

/// The skill as it was when the trial began, and where its artifact goes.
#[derive(Debug, Clone, PartialEq)]
pub struct Original {
    /// It has LF line ends.
    pub text: String,
    pub(super) real: PathBuf,
    pub(super) reached_by: PathBuf,
    /// Whether those who share the project get the skill too.
    pub(super) is_shared: bool,
    /// Its path as it reads in any clone.
    pub(super) portable: PathBuf,
    pub(super) artifact: PathBuf,
}

/// What the user wants the report to say.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Remarks {
    /// Who gave the scores.
    pub evaluator: Option<String>,
    pub notes: String,
}

impl Original {
    pub(super) fn read(store: &Store, skill: &Skill) -> Result<Self> {
        if skill.file.kind != Kind::Skill {
            let message = format!(
                "{} is no skill: only a SKILL.md is optimized, never AGENTS.md, CLAUDE.md or a command file",
                skill.path.display()
            );
            return Err(Error::refused(message).hint("Name a skill, its folder or its SKILL.md."));
        }

        Ok(Self {
            text: candidate::read_without_loss(&skill.file.real)?,
            real: skill.file.real.to_path_buf(),
            reached_by: skill.path().to_owned(),
            is_shared: store.is_shared(skill),
            portable: store.portable(&skill.file.real),
            artifact: store.own_folder(skill),
        })
    }

    /// Refuses to go on if the skill has changed since.
    pub(super) fn ensure_current(&self) -> Result<()> {
        if candidate::read_without_loss(&self.real)? != self.text {
            let message = "the source changed while the candidate was being made";
            return Err(Error::refused(message).hint("Nothing was written. Optimize it again."));
        }
        Ok(())
    }
}

impl Trial {
    pub(super) fn unmeasured(source: Original, candidate: Candidate) -> Self {
        Self {
            source,
            candidate,
            score: Score::Static,
            remarks: Remarks::default(),
        }
    }

    /// Takes a person's edit of the candidate. Changing the text discards the score.
    pub fn edited(self, text: &str) -> Self {
        let candidate = Candidate::new(text, self.candidate.made_by.clone());
        if candidate.text == self.candidate.text {
            return self;
        }
        Self::unmeasured(self.source, candidate)
    }

    /// The rules that reject the candidate. It passes if there are none.
    pub fn failures(&self) -> Vec<String> {
        match gate::judge(&self.source.text, &self.candidate, &self.score) {
            Decision::Accepted(_) => Vec::new(),
            Decision::Rejected(failures) => failures,
        }
    }

    /// Whether there is a candidate that some score could let through.
    pub fn is_worth_measuring(&self) -> bool {
        !self.has_nothing_to_tidy()
            && gate::failures_at_any_score(&self.source.text, &self.candidate).is_empty()
    }

    pub fn name(&self) -> Cow<'_, str> {
        file::name_of(file::parent(&self.source.real))
    }

    /// The name of whoever gave the scores, as a report has it.
    pub fn evaluator(&self) -> String {
        if let Some(name) = &self.remarks.evaluator {
            return name.clone();
        }
        match (&self.score, &self.candidate.made_by) {
            (Score::Given { by, .. }, _) => by.clone(),
            (Score::Triggers(_, tuning), _) => format!("triggers:{}", tuning.judge),
            (Score::Tasks(proof), _) => format!("tasks:{}", proof.agent),
            (Score::Static, Author::Model(label)) => label.clone(),
            (Score::Static, _) if self.is_tidied() => "tidy".to_owned(),
            (Score::Static, _) => "static".to_owned(),
        }
    }

    /// The source's score, and then the candidate's.
    pub fn scores(&self) -> (f64, f64) {
        self.score.pair(&self.source.text, &self.candidate.text)
    }

    /// The estimated tokens of the source, and then of the candidate.
    pub fn tokens(&self) -> (usize, usize) {
        (
            tokens::estimate(&self.source.text),
            tokens::estimate(&self.candidate.text),
        )
    }

    /// What the source says and an unmeasured candidate does not.
    pub fn lost_rules(&self) -> Vec<String> {
        if self.score != Score::Static || self.is_tidied() {
            return Vec::new();
        }
        lost_rules::between(&self.source.text, &self.candidate.text)
    }

    pub fn diff(&self) -> Vec<DiffLine> {
        diff::lines(&self.source.text, &self.candidate.text)
    }

    pub fn candidate_path(&self) -> PathBuf {
        self.source.artifact.join(CANDIDATE)
    }

    /// Whether the candidate was read from that file.
    pub fn is_waiting(&self) -> bool {
        self.candidate.file == Some(file::resolve(&self.candidate_path()))
    }

    pub fn changes_nothing(&self) -> bool {
        self.candidate.text == self.source.text
    }

    /// Whether tidying found nothing to cut. That is no verdict on any earlier candidate.
    pub fn has_nothing_to_tidy(&self) -> bool {
        self.is_tidied() && self.changes_nothing()
    }

    /// Whether the user wrote it, and nothing of it lies in an artifact. Such a text need not pass the gate.
    pub fn is_by_hand(&self) -> bool {
        self.candidate.made_by == Author::User && !self.is_waiting()
    }

    pub fn is_tidied(&self) -> bool {
        self.candidate.is_tidied(&self.source.text)
    }

    /// What tidying has found and left alone, by the lines of the source.
    pub fn redundancies(&self) -> Vec<tidy::Redundancy> {
        match self.candidate.made_by {
            Author::Tidying => tidy::redundancies(&self.source.text),
            Author::User | Author::Model(_) => Vec::new(),
        }
    }

    /// The gate's decision, the scores and the change in tokens, for the user to read.
    pub fn outline(&self) -> Section {
        let mut section = Section::new("Candidate");
        match gate::judge(&self.source.text, &self.candidate, &self.score) {
            Decision::Accepted(why) => section.toned("gate", format!("passed{why}"), Tone::Good),
            Decision::Rejected(failures) => {
                for failure in failures {
                    section.toned("gate", format!("rejected: {failure}"), Tone::Bad);
                }
            }
        }
        self.describe_score(&mut section);
        self.describe_size(&mut section);
        section
    }

    /// Like `outline`, for a text by hand: what looks like damage, and what was measured, without a verdict.
    pub fn outline_without_gate(&self) -> Section {
        let mut section = Section::new("Candidate");
        for failure in gate::hard_failures(&self.source.text, &self.candidate.text) {
            section.toned("warning", failure, Tone::Warning);
        }
        if self.score == Score::Static {
            section.toned("score", "not measured", Tone::Quiet);
        } else {
            self.describe_score(&mut section);
        }
        self.describe_size(&mut section);
        section
    }

    fn describe_size(&self, section: &mut Section) {
        let (before, after) = self.tokens();
        let direction = if after <= before { "saved" } else { "more" };
        section.row(
            "tokens",
            format!(
                "~{before} → ~{after}, {} {direction}",
                before.abs_diff(after)
            ),
        );
    }

    fn describe_score(&self, section: &mut Section) {
        let (before, after) = self.scores();
        let scores = format!("{before:.2} → {after:.2}");
        let evaluator = self.evaluator();
        match &self.score {
            Score::Static => {
                section.row("score", "not measured");
                for rule in self.lost_rules() {
                    section.toned("lost", rule, Tone::Warning);
                }
                if !self.is_tidied() && self.is_worth_measuring() {
                    section.hint(Remedy::MeasureOnTasks);
                }
            }
            Score::Given {
                before: Some(_),
                after: Some(_),
                ..
            } => section.row("score", format!("{scores} ({evaluator})")),
            Score::Given { .. } => section.row(
                "score",
                format!("{scores} (one as given, the other static)"),
            ),
            Score::Triggers(comparison, tuning) => {
                section.row("score", format!("{scores} ({evaluator})"));
                comparison.describe(section, "held out", "queries");
                tuning.describe(section);
            }
            Score::Tasks(proof) => {
                section.row("score", format!("{scores} ({evaluator})"));
                proof.describe(section);
            }
        }
    }
}
