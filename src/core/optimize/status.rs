//! The state of a skill's artifact. The pane, `optimized-status` and `build` all decide here.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{
    artifact::{self, Artifact, BEST, CANDIDATE, PENDING, REPORT, Report, Store},
    gate,
};
use crate::core::{
    host::Skill,
    skill::tokens,
    sys::{
        env::Env,
        hash,
        outline::{Section, Tone},
        text,
    },
};

/// Whether an optimized version of a skill exists and is current.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum OptimizationState {
    /// No candidate has been judged.
    #[default]
    Raw,
    Optimized,
    /// The source changed after the candidate was accepted.
    Stale,
    /// The last candidate did not pass the gate.
    Rejected,
    /// The artifact's files are missing or inconsistent.
    Invalid,
}

/// What is known of a skill's optimized version.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Optimization {
    pub state: OptimizationState,
    pub reason: String,
    /// Where the artifact is, or would be written.
    pub folder: PathBuf,
    /// A candidate that has not been through the gate.
    pub waiting: Option<PathBuf>,
    pub(crate) report: Option<Report>,
    /// The source and the best version, where both were read.
    pub(crate) texts: Option<(String, String)>,
}

impl Optimization {
    pub fn of(env: &Env, skill: &Skill) -> Self {
        Store::open(env).status(skill)
    }

    pub(crate) fn raw(folder: PathBuf) -> Self {
        Self {
            state: OptimizationState::Raw,
            reason: "no optimized version".into(),
            folder,
            waiting: None,
            report: None,
            texts: None,
        }
    }

    /// The scores that the gate compared.
    pub fn scores(&self) -> Option<(f64, f64)> {
        self.report
            .as_ref()
            .and_then(|report| report.score_before.zip(report.score_after))
    }

    /// The accepted text, if it is current.
    pub fn best(&self) -> Option<&str> {
        self.texts
            .as_ref()
            .filter(|_| self.state == OptimizationState::Optimized)
            .map(|(_, best)| best.as_str())
    }

    pub(crate) fn best_path(&self) -> Option<PathBuf> {
        Some(self.folder.join(BEST)).filter(|path| path.exists())
    }

    pub(crate) fn report_path(&self) -> Option<PathBuf> {
        Some(self.folder.join(REPORT)).filter(|path| path.exists())
    }

    /// The source is now what was accepted.
    pub(crate) fn is_promoted(&self) -> bool {
        self.state == OptimizationState::Stale
            && self
                .texts
                .as_ref()
                .is_some_and(|(source, best)| same_text(source, best))
    }

    pub(crate) fn tone(&self) -> Tone {
        self.state.tone()
    }

    pub(crate) fn outline(&self) -> Section {
        let mut section = Section::new("Optimization");
        section.toned(self.state, &self.reason, self.tone());
        let Some(report) = &self.report else {
            return section;
        };
        if let Some((before, after)) = self.scores() {
            let behind = report
                .skilldeck
                .as_ref()
                .and_then(|extra| extra.tuning.as_ref())
                .map(|tuning| format!(" on {} held-out queries", tuning.held_out_queries));
            section.row(
                "score",
                format!("{before:.2} → {after:.2}{}", behind.unwrap_or_default()),
            );
        }
        if let Some((source, best)) = self
            .texts
            .as_ref()
            .filter(|(source, best)| !same_text(source, best))
        {
            section.row(
                "tokens",
                format!(
                    "~{} → ~{}",
                    tokens::estimate(source),
                    tokens::estimate(best)
                ),
            );
        }
        let age = report
            .generated_at
            .parse()
            .map(|then| format!(" · {}", text::ago(then, jiff::Timestamp::now())));
        section.row(
            "by",
            format!("{}{}", report.evaluator, age.unwrap_or_default()),
        );
        if let Some(tuning) = report
            .skilldeck
            .as_ref()
            .and_then(|extra| extra.tuning.as_ref())
        {
            tuning.describe(&mut section);
        }
        section
    }
}

impl artifact::Tuning {
    pub(super) fn describe(&self, section: &mut Section) {
        let scores = self.rounds.iter().enumerate().map(|(index, round)| {
            format!(
                "{:.2}{}",
                round.training_score,
                if index == self.chosen {
                    " (chosen)"
                } else {
                    ""
                }
            )
        });
        section.row(
            "rounds",
            format!(
                "{} on {} training queries",
                scores.collect::<Vec<_>>().join(" → "),
                self.training_queries
            ),
        );
    }
}

impl OptimizationState {
    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Raw => Tone::Quiet,
            Self::Optimized => Tone::Good,
            Self::Stale | Self::Rejected => Tone::Warning,
            Self::Invalid => Tone::Bad,
        }
    }
}

fn same_text(one: &str, other: &str) -> bool {
    one.trim_start_matches('\u{feff}') == other.trim_start_matches('\u{feff}')
}

impl Store {
    /// Reads nothing for a skill without an artifact.
    pub fn state(&self, skill: &Skill) -> OptimizationState {
        if self.artifacts_of(skill).is_empty() {
            OptimizationState::Raw
        } else {
            self.status(skill).state
        }
    }

    pub fn status(&self, skill: &Skill) -> Optimization {
        let (own, artifacts) = (self.own_folder(skill), self.artifacts_of(skill));
        let waiting = artifacts
            .iter()
            .find(|artifact| artifact.folder == own)
            .and_then(|artifact| waiting(artifact));
        let judged: Vec<_> = artifacts
            .into_iter()
            .filter_map(|artifact| judge(artifact, &skill.file.real, waiting.is_some()))
            .collect();
        // After a pull, a teammate's artifact for the new source beats our own for the old one.
        let best = judged
            .iter()
            .find(|status| status.state != OptimizationState::Stale)
            .filter(|status| status.state == OptimizationState::Optimized || status.folder == own);

        let status = best
            .or(judged.first())
            .cloned()
            .unwrap_or_else(|| Optimization::raw(own));
        let reason = if waiting.is_some() {
            format!("{}; a candidate waits", status.reason)
        } else {
            status.reason
        };
        Optimization {
            reason,
            waiting,
            ..status
        }
    }
}

fn waiting(artifact: &Artifact) -> Option<PathBuf> {
    let path = artifact.folder.join(CANDIDATE);
    let judged = artifact
        .report
        .as_ref()
        .ok()?
        .as_ref()
        .map(|report| &report.candidate_sha256);
    let is_new = judged != Some(&hash::of(artifact::read_content(&path).ok()?));
    (is_new || artifact.folder.join(PENDING).exists()).then_some(path)
}

/// `None` where nothing has been judged yet.
fn judge(artifact: &Artifact, source: &Path, has_waiting: bool) -> Option<Optimization> {
    use OptimizationState::*;
    let (source, best) = (
        artifact::read_content(source),
        artifact::read_content(&artifact.folder.join(BEST)),
    );
    let (state, reason): (_, String) = match (&artifact.report, &source) {
        (Ok(None), _) if has_waiting && best.is_err() => return None,
        (Ok(None), _) => (Invalid, "the report is missing".into()),
        (Err(error), _) | (_, Err(error)) => (Invalid, error.message.clone()),
        (Ok(Some(report)), _) if !report.accepted => {
            let causes = report
                .skilldeck
                .as_ref()
                .map(|extra| extra.rejected_because.join("; "))
                .filter(|causes| !causes.is_empty());
            (
                Rejected,
                causes.unwrap_or_else(|| "the last candidate did not pass the gate".into()),
            )
        }
        (Ok(Some(report)), Ok(source)) => match &best {
            Ok(best) if hash::of(source) != report.source_sha256 && same_text(source, best) => (
                Stale,
                "promoted: the source is now the accepted text".into(),
            ),
            _ if hash::of(source) != report.source_sha256 => (
                Stale,
                "the source changed after the candidate was accepted".into(),
            ),
            Err(_) => (Invalid, format!("{BEST} is missing or unreadable")),
            Ok(_) if report.score_after.unwrap_or(0.0) <= report.score_before.unwrap_or(0.0) => {
                (Invalid, "the report records no gain".into())
            }
            Ok(best) if hash::of(best) != report.candidate_sha256 => {
                (Invalid, format!("{BEST} was changed after it was accepted"))
            }
            Ok(best) => match gate::hard_failures(source, best).first() {
                Some(failure) if *best != super::tidy::tidy(source) => (
                    Invalid,
                    format!("the accepted text fails a hard check: {failure}"),
                ),
                _ => (Optimized, "accepted and current".into()),
            },
        },
    };
    let report = artifact.report.clone().ok().flatten();
    Some(Optimization {
        state,
        reason,
        folder: artifact.folder.clone(),
        waiting: None,
        report,
        texts: source.ok().zip(best.ok()),
    })
}
