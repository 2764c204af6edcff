//! The plans that write a trial's outcome into its artifact, and into the source.

use std::path::Path;

use super::Trial;
use crate::core::{
    change::{Node, Plan},
    host::Skill,
    optimize::{
        artifact::{
            self, BEST, CANDIDATE, Extra, INITIAL, PENDING, Pending, REPORT, Report, Store,
        },
        gate::Rule,
        score,
    },
    remedy::Remedy,
    sys::{
        error::{Error, Result},
        file, hash, store, text,
    },
};

impl Trial {
    fn ensure_unlinked(&self) -> Result<()> {
        [INITIAL, CANDIDATE, BEST, REPORT, PENDING]
            .iter()
            .try_for_each(|name| artifact::unlinked(self.folder.join(name)).map(drop))
    }

    /// Keeps the candidate for review, and accepts nothing.
    pub fn plan_hold(&self) -> Result<Plan> {
        self.ensure_unlinked()?;
        let pending = Pending {
            rule: self.rule,
            evaluator: self.evaluator.clone(),
            by_model: self.by_model,
            source_sha256: hash::of(&self.source),
            candidate_sha256: hash::of(&self.candidate),
            scores: self.scores.0.zip(self.scores.1),
            tuning: self.tuning.clone(),
        };
        let mut plan = Plan::new(format!("Keep a candidate of {} for review", self.name()));
        store::load::<Pending>(&self.folder.join(PENDING))
            .map(drop)
            .or_else(|error| {
                if error.is_refusal() {
                    Err(error)
                } else {
                    Ok(())
                }
            })?;
        plan.write(&self.candidate_path(), self.candidate.as_str())?;
        plan.quietly(|plan| plan.write(&self.folder.join(PENDING), store::encode(&pending)?))?;
        Ok(plan)
    }

    /// Takes a waiting candidate away, without a judgement.
    pub fn plan_discard(&self) -> Result<Plan> {
        let mut plan = Plan::new(format!("Discard the candidate of {}", self.name()));
        let (store, alone) = (
            file::parent(&self.folder),
            !self.folder.join(REPORT).exists() && !self.folder.join(BEST).exists(),
        );
        let doomed = if alone {
            vec![self.folder.clone()]
        } else {
            vec![self.candidate_path(), self.folder.join(PENDING)]
        };
        doomed
            .iter()
            .try_for_each(|path| plan.replace(path, Node::Absent, store).map(drop))?;
        Ok(plan)
    }

    /// Records the gate's verdict. With `promote`, an accepted candidate also replaces the source.
    pub fn plan_record(&self, promote: bool) -> Result<Plan> {
        self.ensure_current()?;
        self.ensure_unlinked()?;
        let report = self.report();
        let verb = match (report.accepted, promote) {
            (false, _) => "Record a rejected candidate of",
            (true, false) => "Accept an optimized version of",
            (true, true) => "Accept and promote an optimized version of",
        };
        let mut plan = Plan::new(format!("{verb} {}", self.name()));
        plan.quietly(|plan| {
            plan.write(&self.folder.join(INITIAL), self.source.as_str())?;
            plan.write(&self.candidate_path(), self.candidate.as_str())?;
            if report.accepted || !self.folder.join(BEST).exists() {
                plan.write(
                    &self.folder.join(BEST),
                    if report.accepted {
                        &self.candidate
                    } else {
                        &self.source
                    }
                    .as_str(),
                )?;
            }
            plan.write(&self.folder.join(REPORT), report.encode()?)?;
            plan.replace(&self.folder.join(PENDING), Node::Absent, &self.folder)
                .map(drop)
        })?;
        if report.accepted && promote {
            write_source(&mut plan, &self.real, &self.candidate)?;
        } else if report.accepted {
            plan.note("Agents still load the source, until the optimized version is promoted.");
        } else if self.folder.join(REPORT).exists() {
            plan.note("Undo brings the earlier verdict back.");
        }
        Ok(plan)
    }

    fn report(&self) -> Report {
        let (failures, (before, after)) = (self.failures(), self.scores());
        let (old, new) = (score::score(&self.source), score::score(&self.candidate));
        let labelled = |label: &'static str, issues: Vec<String>| {
            issues
                .into_iter()
                .map(move |issue| format!("{label}: {issue}"))
        };
        Report {
            version: "1.0".into(),
            generated_at: jiff::Timestamp::now()
                .strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00")
                .to_string(),
            accepted: failures.is_empty(),
            evaluator: self.evaluator.clone(),
            source_path: self.real.clone(),
            candidate_path: self
                .from_file
                .clone()
                .unwrap_or_else(|| self.candidate_path()),
            source_sha256: hash::of(&self.source),
            candidate_sha256: hash::of(&self.candidate),
            score_before: Some(before),
            // SpecMem takes a report without a gain for invalid, so it records an accepted tie like this too.
            score_after: Some(if failures.is_empty() && after == before {
                score::rounded(before + 0.0001)
            } else {
                after
            }),
            static_score_before: Some(old.value),
            static_score_after: Some(new.value),
            issues: labelled("source", old.issues)
                .chain(labelled("candidate", new.issues))
                .chain(labelled("gate", failures.clone()))
                .collect(),
            notes: self.notes.clone(),
            allow_static_non_regression: self.rule == Rule::StaticHolds,
            skilldeck: Some(Extra {
                source: self.portable.clone(),
                rejected_because: failures,
                tuning: self.tuning.clone(),
            }),
        }
    }
}

/// Replaces the source with its accepted, current version.
pub fn plan_promote(store: &Store, skill: &Skill) -> Result<Plan> {
    let status = store.status(skill);
    let refusal = || {
        Error::refused(format!(
            "{} has no version to promote: it is {} ({})",
            skill.name(),
            status.state,
            status.reason
        ))
        .hint(status.waiting.as_ref().map_or_else(
            || "Optimize it first.".into(),
            |path| Remedy::ReviewCandidate(path.clone()),
        ))
    };
    let mut plan = Plan::new(format!("Promote the optimized version of {}", skill.name()));
    write_source(
        &mut plan,
        &skill.file.real,
        status.best().ok_or_else(refusal)?,
    )?;
    Ok(plan)
}

fn write_source(plan: &mut Plan, real: &Path, best: &str) -> Result<()> {
    plan.edit(real, |old| {
        Ok(text::saved_like(old, best.trim_start_matches('\u{feff}')))
    })
}
