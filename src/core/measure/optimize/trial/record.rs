//! The plans that write a trial's outcome into its artifact, and into the source.

use std::path::Path;

use super::{Trial, origin::Maker};
use crate::core::{
    agent::Skill,
    change::Plan,
    files::Node,
    measure::optimize::{
        Optimization,
        artifact::{
            BEST, CANDIDATE, Extra, INITIAL, PENDING, Pending, REPORT, Report, Store, {self},
        },
        gate::Rule,
        score,
    },
    sys::{
        error::{Error, Result},
        file, hash,
        remedy::Remedy,
        store, text,
    },
};

/// The smallest gain that a report's four decimals can show.
const SMALLEST_GAIN: f64 = 0.0001;

impl Trial {
    /// Plans to keep the candidate for review. Nothing is accepted.
    pub fn plan_hold(&self) -> Result<Plan> {
        // A damaged note may be overwritten, but not one that a newer release wrote.
        let pending_path = self.folder.join(PENDING);
        if let Err(error) = store::load::<Pending>(&pending_path)
            && error.is_refusal()
        {
            return Err(error);
        }

        let mut plan = Plan::new(format!("Keep a candidate of {} for review", self.name()));
        self.refuse_links()?;
        plan.write(&self.candidate_path(), self.candidate.as_str())?;
        plan.quietly(|plan| {
            plan.write(&pending_path, store::encode(&self.pending())?)?;
            self.keep_as_private(plan)
        })?;
        Ok(plan)
    }

    /// Plans to take a waiting candidate away, without a verdict.
    /// An artifact that holds no report and no best text goes with it.
    pub fn plan_discard(&self) -> Result<Plan> {
        let mut plan = Plan::new(format!("Discard the candidate of {}", self.name()));
        let store_folder = file::parent(&self.folder);

        let was_ever_judged = self.folder.join(REPORT).exists() || self.folder.join(BEST).exists();
        if was_ever_judged {
            plan.replace(&self.candidate_path(), Node::Absent, store_folder)?;
            plan.replace(&self.folder.join(PENDING), Node::Absent, store_folder)?;
        } else {
            plan.replace(&self.folder, Node::Absent, store_folder)?;
        }
        Ok(plan)
    }

    /// Plans to record the gate's verdict.
    /// With `promote`, an accepted candidate also replaces the source.
    pub fn plan_record(&self, promote: bool) -> Result<Plan> {
        self.ensure_current()?;

        let report = self.report();
        let action = if !report.accepted {
            "Record a rejected candidate of"
        } else if promote {
            "Accept and promote an optimized version of"
        } else {
            "Accept an optimized version of"
        };
        let mut plan = Plan::new(format!("{action} {}", self.name()));
        plan.quietly(|plan| self.write_artifact(plan, &report))?;

        if report.accepted && promote {
            write_source(&mut plan, &self.reached_by, &self.candidate)?;
        } else if report.accepted {
            plan.note("Agents still load the source, until the optimized version is promoted.");
        } else if self.folder.join(REPORT).exists() {
            plan.note("Undo brings the earlier verdict back.");
        }
        Ok(plan)
    }

    /// An artifact's files are replaced whole and unasked, so none may be another file under another name.
    fn refuse_links(&self) -> Result<()> {
        for path in file::children(&self.folder) {
            if path.is_symlink() {
                return Err(Error::refused(format!("{} is a link", path.display()))
                    .hint("Nothing was written. Remove the link."));
            }
        }
        Ok(())
    }

    /// Adds the artifact's files to a plan. A rejected candidate leaves an earlier best text alone.
    fn write_artifact(&self, plan: &mut Plan, report: &Report) -> Result<()> {
        self.refuse_links()?;
        plan.write(&self.folder.join(INITIAL), self.source.as_str())?;
        plan.write(&self.candidate_path(), self.candidate.as_str())?;

        let best_path = self.folder.join(BEST);
        if report.accepted {
            plan.write(&best_path, self.candidate.as_str())?;
        } else if !best_path.exists() {
            plan.write(&best_path, self.source.as_str())?;
        }

        plan.write(&self.folder.join(REPORT), report.encode()?)?;
        plan.delete(&self.folder.join(PENDING))?;
        self.keep_as_private(plan)
    }

    /// An artifact holds the skill's whole text. So it is closed where the skill is, and git gets it only where git
    /// gets the skill.
    fn keep_as_private(&self, plan: &mut Plan) -> Result<()> {
        for name in [INITIAL, CANDIDATE, BEST, REPORT, PENDING] {
            plan.keep_as_private(&self.folder.join(name), &self.real)?;
        }
        if !self.is_shared {
            plan.write(&self.folder.join(".gitignore"), "*\n")?;
        }
        Ok(())
    }

    /// The note that is kept beside the candidate while it waits.
    fn pending(&self) -> Pending {
        Pending {
            rule: self.rule,
            evaluator: self.evaluator(),
            by_model: self.maker == Maker::Model,
            by_tidying: Some(self.maker == Maker::Tidying),
            source_sha256: hash::of(&self.source),
            candidate_sha256: hash::of(&self.candidate),
            scores: self.given.before.zip(self.given.after),
            tuning: self.tuning.clone(),
            proof: self.proof.clone(),
        }
    }

    /// Puts the candidate to the gate, and writes up the verdict.
    fn report(&self) -> Report {
        let failures = self.failures();
        let accepted = failures.is_empty();

        // SpecMem takes a report without a gain for invalid, so it too records an accepted tie as
        // the smallest gain.
        let (before, mut after) = self.scores();
        let is_tie =
            after == before || (after < before && (self.proof.is_some() || self.is_tidied()));
        if accepted && is_tie {
            after = score::rounded(before + SMALLEST_GAIN);
        }

        let static_before = score::score(&self.source);
        let static_after = score::score(&self.candidate);
        let mut issues = labelled("source", &static_before.issues);
        issues.extend(labelled("candidate", &static_after.issues));
        issues.extend(labelled("gate", &failures));

        let candidate_path = match &self.from_file {
            Some(path) => path.clone(),
            None => self.candidate_path(),
        };
        Report {
            version: "1.0".into(),
            generated_at: jiff::Timestamp::now()
                .strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00")
                .to_string(),
            accepted,
            evaluator: self.evaluator(),
            source_path: self.real.clone(),
            candidate_path,
            source_sha256: hash::of(&self.source),
            candidate_sha256: hash::of(&self.candidate),
            score_before: Some(before),
            score_after: Some(after),
            static_score_before: Some(static_before.value),
            static_score_after: Some(static_after.value),
            issues,
            notes: self.notes.clone(),
            allow_static_non_regression: self.rule == Rule::StaticHolds,
            skilldeck: Some(Extra {
                source: self.portable.clone(),
                rejected_because: failures,
                is_measured: Some(self.is_measured()),
                tuning: self.tuning.clone(),
                proof: self.proof.clone(),
            }),
        }
    }
}

fn labelled(label: &str, issues: &[String]) -> Vec<String> {
    issues
        .iter()
        .map(|issue| format!("{label}: {issue}"))
        .collect()
}

/// Plans to replace a skill's source with its accepted, current version.
pub fn plan_promote(store: &Store, skill: &Skill) -> Result<Plan> {
    let status = store.status(skill);
    let Some(best) = status.best() else {
        return Err(nothing_to_promote(skill, &status));
    };

    let mut plan = Plan::new(format!("Promote the optimized version of {}", skill.name()));
    write_source(&mut plan, skill.path(), best)?;
    Ok(plan)
}

fn nothing_to_promote(skill: &Skill, status: &Optimization) -> Error {
    let error = Error::refused(format!(
        "{} has no version to promote: it is {} ({})",
        skill.name(),
        status.state,
        status.reason
    ));
    match &status.waiting {
        Some(path) => error.hint(Remedy::ReviewCandidate(path.clone())),
        None => error.hint("Optimize it first."),
    }
}

/// Adds the write of a new source to a plan, in the file's own encoding and line ends.
fn write_source(plan: &mut Plan, path: &Path, best: &str) -> Result<()> {
    let best = artifact::without_mark(best);
    plan.edit(path, |old| Ok(text::encode_with_line_ends_of(old, best)))
}
