//! The state of a skill's artifact. The pane, `optimized-status` and `build` all decide here.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{
    gate, specmem,
    specmem::{Artifact, BEST, CANDIDATE, REPORT, Report, Store},
    tidy,
};
use crate::core::{
    agent::Skill,
    measure::optimize::{Tuning, pending::PENDING},
    skill::tokens,
    sys::{
        hash,
        outline::{Section, Tone},
        text,
    },
};

/// Whether an optimized version of a skill exists and is current.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OptimizationState {
    /// No candidate has been judged.
    #[default]
    Raw,
    /// A candidate was accepted, and the source has not changed since.
    Optimized,
    /// The source changed after the candidate was accepted.
    Stale,
    /// The last candidate did not pass the gate.
    Rejected,
    /// The artifact's files are missing or inconsistent.
    Invalid,
}

impl OptimizationState {
    pub fn tone(self) -> Tone {
        match self {
            Self::Raw => Tone::Quiet,
            Self::Optimized => Tone::Good,
            Self::Stale | Self::Rejected => Tone::Warning,
            Self::Invalid => Tone::Bad,
        }
    }
}

/// What is known of a skill's optimized version.
#[derive(Debug, Clone, PartialEq)]
pub struct Optimization {
    pub state: OptimizationState,
    /// Why the skill is in that state, as a clause without a full stop.
    pub reason: String,
    /// The folder in which the artifact is, or would be written.
    pub folder: PathBuf,
    /// The file of a candidate that has not been through the gate.
    pub waiting: Option<PathBuf>,
    /// The gate's last verdict, where it could be read.
    pub report: Option<Report>,
    /// The source and the best version, where both were read.
    pub texts: Option<(String, String)>,
}

impl Optimization {
    /// The status of a skill without a judged candidate, whose artifact would go in `folder`.
    pub fn raw(folder: PathBuf) -> Self {
        Self {
            state: OptimizationState::Raw,
            reason: "no optimized version".into(),
            folder,
            waiting: None,
            report: None,
            texts: None,
        }
    }

    /// The scores that the gate compared: the source's, and then the candidate's.
    pub fn scores(&self) -> Option<(f64, f64)> {
        self.report.as_ref()?.scores()
    }

    /// Whether those scores were measured. Static scores are no evidence that a skill helps.
    pub fn is_measured(&self) -> bool {
        self.report.as_ref().is_some_and(Report::is_measured)
    }

    /// The accepted text, if it is current.
    pub fn best(&self) -> Option<&str> {
        if self.state != OptimizationState::Optimized {
            return None;
        }
        let (_source, best) = self.texts.as_ref()?;
        Some(best.as_str())
    }

    pub fn best_path(&self) -> Option<PathBuf> {
        self.existing_file(BEST)
    }

    pub fn report_path(&self) -> Option<PathBuf> {
        self.existing_file(REPORT)
    }

    fn existing_file(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join(name);
        if path.exists() { Some(path) } else { None }
    }

    /// Whether the accepted text has become the source.
    pub fn is_promoted(&self) -> bool {
        let Some((source, best)) = &self.texts else {
            return false;
        };
        self.state == OptimizationState::Stale && same_text(source, best)
    }

    pub fn tone(&self) -> Tone {
        self.state.tone()
    }

    /// The state in the first row, and then what the report says.
    pub fn outline(&self) -> Section {
        let mut section = Section::new("Optimization");
        section.toned(self.state, &self.reason, self.tone());
        let Some(report) = &self.report else {
            return section;
        };

        if !report.is_measured() {
            section.toned("score", "not measured", Tone::Quiet);
        } else if let Some((before, after)) = self.scores() {
            let suffix = report
                .tuning()
                .map(Tuning::score_suffix)
                .unwrap_or_default();
            section.row("score", format!("{before:.2} → {after:.2}{suffix}"));
        }
        if let Some(proof) = report.proof() {
            proof.describe(&mut section);
        }
        if let Some((source, best)) = &self.texts
            && !same_text(source, best)
        {
            let before = tokens::estimate(source);
            let after = tokens::estimate(best);
            section.row("tokens", format!("~{before} → ~{after}"));
        }
        section.row("by", evaluator_and_age(report));
        if let Some(tuning) = report.tuning() {
            tuning.describe(&mut section);
        }
        section
    }
}

fn evaluator_and_age(report: &Report) -> String {
    let Ok(made_at) = report.generated_at.parse::<jiff::Timestamp>() else {
        return report.evaluator.clone();
    };
    let age = text::ago(made_at, jiff::Timestamp::now());
    format!("{} · {age}", report.evaluator)
}

fn same_text(one: &str, other: &str) -> bool {
    specmem::without_mark(one) == specmem::without_mark(other)
}

impl Store {
    /// The state of a skill's optimization. No file is read for a skill without an artifact.
    pub fn state(&self, skill: &Skill) -> OptimizationState {
        if self.artifacts_of(skill).is_empty() {
            OptimizationState::Raw
        } else {
            self.status(skill).state
        }
    }

    /// All that is known of a skill's optimization, from the artifact that counts for it.
    pub fn status(&self, skill: &Skill) -> Optimization {
        let own_folder = self.own_folder(skill);
        let artifacts = self.artifacts_of(skill);
        let waiting = artifacts
            .iter()
            .copied()
            .find(|artifact| artifact.folder == own_folder)
            .and_then(waiting_candidate);

        let statuses: Vec<_> = artifacts
            .into_iter()
            .filter_map(|artifact| status_of(artifact, &skill.file.real, waiting.is_some()))
            .collect();
        let mut status = match deciding_status(&statuses, &own_folder) {
            Some(status) => status.clone(),
            None => Optimization::raw(own_folder),
        };

        if waiting.is_some() {
            status.reason.push_str("; a candidate waits");
        }
        status.waiting = waiting;
        status
    }
}

/// The status that counts, among those of a skill's artifacts. As a rule it is the first.
fn deciding_status<'a>(
    statuses: &'a [Optimization],
    own_folder: &Path,
) -> Option<&'a Optimization> {
    // After a pull, a teammate's artifact for the new source beats our own for the old one.
    let current = statuses
        .iter()
        .find(|status| status.state != OptimizationState::Stale);
    if let Some(status) = current
        && (status.state == OptimizationState::Optimized || status.folder == own_folder)
    {
        return Some(status);
    }
    statuses.first()
}

/// The artifact's candidate file, if it is kept for review or is not the one that was judged.
fn waiting_candidate(artifact: &Artifact) -> Option<PathBuf> {
    let report = artifact.report.as_ref().ok()?;
    let path = artifact.folder.join(CANDIDATE);
    let candidate_hash = hash::of(specmem::read_content(&path).ok()?);

    let was_judged = report
        .as_ref()
        .is_some_and(|report| report.candidate_sha256 == candidate_hash);
    if was_judged && !artifact.folder.join(PENDING).exists() {
        return None;
    }
    Some(path)
}

/// What one artifact says of a source, or `None` where its first candidate still waits.
fn status_of(artifact: &Artifact, source_path: &Path, has_waiting: bool) -> Option<Optimization> {
    let source = specmem::read_content(source_path);
    let best = specmem::read_content(&artifact.folder.join(BEST)).ok();

    let (state, reason) = match (&artifact.report, &source) {
        (Ok(None), _) if has_waiting && best.is_none() => return None,
        (Ok(None), _) => invalid("the report is missing"),
        (Err(error), _) | (_, Err(error)) => invalid(error.message.as_str()),
        (Ok(Some(report)), Ok(_)) if !report.accepted => rejection(report),
        (Ok(Some(report)), Ok(source)) => check_accepted(report, source, best.as_deref()),
    };
    Some(Optimization {
        state,
        reason,
        folder: artifact.folder.clone(),
        waiting: None,
        report: artifact.readable_report().cloned(),
        texts: source.ok().zip(best),
    })
}

/// The state and its reason, for a report that rejects its candidate. SpecMem's reports do not say why.
fn rejection(report: &Report) -> (OptimizationState, String) {
    let mut reason = match &report.skilldeck {
        Some(extra) => extra.rejected_because.join("; "),
        None => String::new(),
    };
    if reason.is_empty() {
        reason.push_str("the last candidate did not pass the gate");
    }
    (OptimizationState::Rejected, reason)
}

/// Checks that what a report has accepted still holds for the source and the best text.
fn check_accepted(
    report: &Report,
    source: &str,
    best: Option<&str>,
) -> (OptimizationState, String) {
    if hash::of(source) != report.source_sha256 {
        let is_promoted = best.is_some_and(|best| same_text(source, best));
        let reason = if is_promoted {
            "promoted: the source is now the accepted text"
        } else {
            "the source changed after the candidate was accepted"
        };
        return (OptimizationState::Stale, reason.into());
    }

    let Some(best) = best else {
        return invalid(format!("{BEST} is missing or unreadable"));
    };
    if report.score_after.unwrap_or(0.0) <= report.score_before.unwrap_or(0.0) {
        return invalid("the report records no gain");
    }
    if hash::of(best) != report.candidate_sha256 {
        return invalid(format!("{BEST} was changed after it was accepted"));
    }
    // The gate does not put a tidied text to the hard checks.
    let failures = gate::hard_failures(source, best);
    if let Some(failure) = failures.first()
        && best != tidy::tidy(source)
    {
        return invalid(format!("the accepted text fails a hard check: {failure}"));
    }
    (OptimizationState::Optimized, "accepted and current".into())
}

fn invalid(reason: impl Into<String>) -> (OptimizationState, String) {
    (OptimizationState::Invalid, reason.into())
}
