//! The plans that write a trial's outcome into its artifact, and into the source.

use std::path::Path;

use super::lost_rules;
use crate::core::{
    agent::{Listing, Skill},
    change::Plan,
    files::Node,
    measure::optimize::{
        Optimization, Trial,
        pending::{PENDING, Pending},
        specmem,
        specmem::{BEST, CANDIDATE, INITIAL, REPORT, Report, Store},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        store, text,
    },
};

/// What becomes of a candidate that passes the gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfAccepted {
    /// It is kept beside the source, which agents go on loading.
    Keep,
    /// It also replaces the source.
    Promote,
}

impl Trial {
    /// Plans to keep the candidate for review. Nothing is accepted.
    pub fn plan_hold(&self) -> Result<Plan> {
        // A damaged record may be overwritten, but not one that a newer release wrote.
        let pending_path = self.source.artifact.join(PENDING);
        if let Err(error) = store::load::<Pending>(&pending_path)
            && error.is_refusal()
        {
            return Err(error);
        }

        let mut plan = Plan::new(format!("Keep a candidate of {} for review", self.name()));
        self.refuse_links()?;
        plan.write(&self.candidate_path(), self.candidate.text.as_str())?;
        plan.quietly(|plan| {
            plan.write(&pending_path, store::encode(&Pending::of(self))?)?;
            self.keep_as_private(plan)
        })?;
        Ok(plan)
    }

    /// Plans to take a waiting candidate away, without a verdict.
    /// An artifact that holds no report and no best text goes with it.
    pub fn plan_discard(&self) -> Result<Plan> {
        let mut plan = Plan::new(format!("Discard the candidate of {}", self.name()));
        let store_folder = file::parent(&self.source.artifact);

        let was_ever_judged =
            self.source.artifact.join(REPORT).exists() || self.source.artifact.join(BEST).exists();
        if was_ever_judged {
            plan.replace(&self.candidate_path(), Node::Absent, store_folder)?;
            plan.replace(
                &self.source.artifact.join(PENDING),
                Node::Absent,
                store_folder,
            )?;
        } else {
            plan.replace(&self.source.artifact, Node::Absent, store_folder)?;
        }
        Ok(plan)
    }

    /// Plans to make the candidate the skill's text, without an artifact.
    pub fn plan_save(&self, env: &Env, listing: &Listing) -> Result<Plan> {
        self.source.ensure_current()?;
        let mut plan = Plan::new(format!("Edit {}", self.name()));
        write_source(&mut plan, &self.source.reached_by, &self.candidate.text)?;
        listing.note_effects(&mut plan, env);
        Ok(plan)
    }

    /// Plans to record the gate's verdict.
    pub fn plan_record(
        &self,
        env: &Env,
        listing: &Listing,
        if_accepted: IfAccepted,
    ) -> Result<Plan> {
        self.source.ensure_current()?;
        let promote = if_accepted == IfAccepted::Promote;
        let report = Report::of(self);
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
            write_source(&mut plan, &self.source.reached_by, &self.candidate.text)?;
        } else if report.accepted {
            plan.note("Agents still load the source, until the optimized version is promoted.");
        } else if self.source.artifact.join(REPORT).exists() {
            plan.note("Undo brings the earlier verdict back.");
        }
        if let Some(skill) = listing.at(&self.source.real) {
            listing.note_namesakes(&mut plan, env, skill);
        }
        Ok(plan)
    }

    /// Refuses an artifact that holds a link. Its files are overwritten unasked, so a link could destroy another file.
    fn refuse_links(&self) -> Result<()> {
        for path in file::children(&self.source.artifact) {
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
        plan.write(
            &self.source.artifact.join(INITIAL),
            self.source.text.as_str(),
        )?;
        plan.write(&self.candidate_path(), self.candidate.text.as_str())?;

        let best_path = self.source.artifact.join(BEST);
        if report.accepted {
            plan.write(&best_path, self.candidate.text.as_str())?;
        } else if !best_path.exists() {
            plan.write(&best_path, self.source.text.as_str())?;
        }

        plan.write(&self.source.artifact.join(REPORT), report.encode()?)?;
        plan.delete(&self.source.artifact.join(PENDING))?;
        self.keep_as_private(plan)
    }

    /// An artifact holds the skill's whole text. So its modes are as narrow as the skill's, and git ignores it unless
    /// the skill is shared.
    fn keep_as_private(&self, plan: &mut Plan) -> Result<()> {
        for name in [INITIAL, CANDIDATE, BEST, REPORT, PENDING] {
            plan.keep_as_private(&self.source.artifact.join(name), &self.source.real)?;
        }
        if !self.source.is_shared {
            plan.write(&self.source.artifact.join(".gitignore"), "*\n")?;
        }
        Ok(())
    }
}

/// Plans to replace a skill's source with its accepted, current version.
pub fn plan_promote(store: &Store, skill: &Skill) -> Result<Plan> {
    let status = store.status(skill);
    let Some(best) = status.best() else {
        return Err(nothing_to_promote(skill, &status));
    };

    let mut plan = Plan::new(format!("Promote the optimized version of {}", skill.name()));
    write_source(&mut plan, skill.path(), best)?;
    if !status.is_measured() {
        for rule in lost_rules::between(&text::with_lf(&skill.source()?), best) {
            plan.note(format!("It was not measured, and has lost this: {rule}"));
        }
    }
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
    let best = specmem::without_mark(best);
    plan.edit(path, |old| Ok(text::encode_with_line_ends_of(old, best)))
}
