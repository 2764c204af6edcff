//! The update of one skill.

use std::path::PathBuf;

use super::{base::Bases, summary, summary::UpdateSummary};
use crate::core::{
    agent::{Scope, Skill},
    change::Plan,
    files::{Node, Reading, Tree},
    install::{
        lock::LockEdits,
        merge::{Conflict, Keep, Merge},
        provenance::{Provenance, Receipt},
    },
    source::{Location, fetch::Fetched, package::Package},
    sys::{
        editor,
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
        remedy::Remedy,
    },
};

/// How an installed skill compares with its source. It displays as words that follow the skill's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum UpdateState {
    #[strum(to_string = "is up to date")]
    Current,
    #[strum(to_string = "has an update")]
    Available,
    #[strum(to_string = "has an update that conflicts with your edits")]
    Conflict,
}

/// How the user settles an update's conflicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resolution {
    KeepMine,
    TakeNew,
    /// Open each conflicting text in their editor.
    Edit,
}

/// The new version of an installed skill, merged with the user's edits.
#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    pub name: String,
    provenance: Provenance,
    /// The root in which the installed folder is swapped.
    root: PathBuf,
    /// The path by which the skill was reached.
    reached_by: PathBuf,
    pub new: Package,
    /// What the source has that the installed version has not, if anything.
    pub summary: Option<UpdateSummary>,
    /// The commit of the installed version, where that is known.
    pub(super) base_commit: Option<String>,
    /// Whether the new version has gh's record in it, and so needs no receipt.
    has_gh_record: bool,
    pub merge: Merge,
}

impl Update {
    /// Reads a skill's new version, and merges it. Gives `None` where the source no longer has the skill.
    pub(super) fn prepare(
        skill: &Skill,
        provenance: Provenance,
        fetched: &Fetched,
        bases: &Bases,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let name = file::name_of(&provenance.folder).into_owned();
        let Some(mut new) = provenance.wanted().read_from(fetched)? else {
            let gap = fetched
                .gaps
                .iter()
                .find(|gap| provenance.source.subpath.starts_with(&gap.inside));
            return match gap {
                Some(gap) => Err(Error::failed(format!(
                    "{name} cannot be read. {}",
                    gap.sentence.trim_end_matches('.')
                ))),
                None => Ok(None),
            };
        };
        if is_only_a_namesake(&provenance, &new, fetched, monitor) {
            return Ok(None);
        }
        refuse_unusable(skill, &new)?;
        if !provenance.folder.is_dir() {
            let error = Error::refused(format!("the folder of {name} is gone"));
            return Err(error.hint("Install it again, or remove the link that is left."));
        }

        let mine = Tree::read(&provenance.folder, Reading::Everything)?;
        if skill.scope() == Scope::Project {
            new = new.without_private(|inside| mine.leaves.contains_key(inside));
        }
        let base = bases.find(&provenance, &mine, &new, fetched)?;
        let base_commit = base.as_ref().and_then(|base| base.commit.clone());
        let mut base = base.map(|base| base.tree);
        let is_current = match &base {
            Some(base) => *base == new.tree,
            None => new.is_copied_in(&mine),
        };

        let mut summary = None;
        let mut has_gh_record = false;
        if !is_current {
            let commits =
                fetched.commits_since(base_commit.as_deref(), &new.source.subpath, monitor);
            summary = Some(UpdateSummary::of(
                base.as_ref().unwrap_or(&mine),
                &new,
                commits,
            ));
            if let Some(record) = &provenance.gh_record {
                base = base.map(|base| record.as_installed(&base, &mine).unwrap_or(base));
                let tree_id = fetched.tree_id("HEAD", &new.source.subpath, monitor);
                if let Some(with_record) = tree_id.and_then(|id| record.written_into(&new, &id)) {
                    new = with_record;
                    has_gh_record = true;
                }
            }
        }

        let merge = match summary {
            Some(_) => Merge::new(&name, base.as_ref(), mine, new.tree.clone()),
            None => Merge::keeping(&name, mine),
        };
        if base.is_none() && merge.merged == merge.mine && merge.conflicts.is_empty() {
            summary = None;
        }

        if summary.is_none() && provenance.is_locked_to_another(&new) {
            summary = Some(UpdateSummary::of_the_lock_alone());
        }

        let lies_in_its_root = provenance
            .folder
            .starts_with(file::resolve(&skill.root.path));
        let root = if lies_in_its_root {
            skill.root.path.clone()
        } else {
            file::parent(&provenance.folder).to_owned()
        };
        Ok(Some(Self {
            name,
            provenance,
            root,
            reached_by: skill.path().to_owned(),
            new,
            summary,
            base_commit,
            has_gh_record,
            merge,
        }))
    }

    pub(super) fn location(&self) -> &Location {
        &self.provenance.source.location
    }

    pub fn state(&self) -> UpdateState {
        if self.summary.is_none() {
            UpdateState::Current
        } else if self.conflicts().is_empty() {
            UpdateState::Available
        } else {
            UpdateState::Conflict
        }
    }

    pub fn conflicts(&self) -> &[Conflict] {
        &self.merge.conflicts
    }

    /// Whether any conflict is in a text, which an editor can open.
    pub fn can_be_edited(&self) -> bool {
        self.conflicts()
            .iter()
            .any(|conflict| conflict.draft.is_some())
    }

    /// Settles the conflicts. What merged cleanly stays merged, as far as the skill stays valid.
    ///
    /// Only editing can fail. It stops at the first text that is not settled, and keeps what was written.
    pub fn resolve(&mut self, env: &Env, resolution: Resolution) -> Result<()> {
        match resolution {
            Resolution::KeepMine => self.merge.keep(Keep::Mine),
            Resolution::TakeNew => self.merge.keep(Keep::New),
            Resolution::Edit => {
                self.edit_conflicts(env)?;
                // A conflict that cannot be edited as text, such as a deleted file, keeps the user's side.
                if !self.can_be_edited() {
                    self.merge.keep(Keep::Mine);
                }
            }
        }
        Ok(())
    }

    fn edit_conflicts(&mut self, env: &Env) -> Result<()> {
        for conflict in self.conflicts().to_vec() {
            let Some(draft) = conflict.draft else {
                continue;
            };
            let edited = self.merge.edited(env, &conflict.path, &draft)?;
            self.merge.settle(&conflict.path, &edited)?;
        }
        Ok(())
    }

    /// What the user has written while settling conflicts.
    pub fn hand_merged(&self) -> impl Iterator<Item = &str> {
        self.merge.by_hand.iter().map(String::as_str)
    }

    /// Stores the hand-merged texts after a failure, and makes the error say where.
    pub fn keep_hand_merged(&self, env: &Env, mut error: Error) -> Error {
        for text in self.hand_merged() {
            error = editor::keep_draft(env, text, error);
        }
        error
    }

    /// Why it cannot be applied yet, if it cannot.
    pub fn refusal(&self) -> Option<Error> {
        let cause = self.merge.obstacle()?;
        let error = Error::refused(format!("the update of {} conflicts: {cause}", self.name));
        Some(error.hint(Remedy::SettleConflict))
    }

    /// Plans the merged folder and its receipt, and collects the change to its project's lock.
    pub(super) fn add_to(&self, plan: &mut Plan, env: &Env, locks: &mut LockEdits) -> Result<()> {
        let folder = &self.provenance.folder;
        plan.reach_by(&self.reached_by);
        // The skill is written before its receipt: after a kill, an old receipt only causes the same merge again.
        let installed =
            plan.replace(folder, Node::Folder(self.merge.merged.clone()), &self.root)?;
        if !matches!(installed, Node::Folder(tree) if *tree == self.merge.mine) {
            let error = Error::refused(format!(
                "{} changed while its update was being prepared",
                self.name
            ));
            return Err(error.hint("Nothing was written. Update it again."));
        }

        self.new.note_withheld(plan, env);
        if let Some(summary) = &self.summary {
            self.new.accept(plan, env, &summary.facts)?;
        }

        if !self.has_gh_record {
            Receipt::write(plan, env, folder, &self.new, &self.merge.merged)?;
        }
        if let Some(project) = &self.provenance.locked_in {
            locks.set(project, &self.name, &self.new);
        }

        let overruled: Vec<_> = self
            .merge
            .overruled
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        if !overruled.is_empty() {
            plan.note(format!(
                "Your conflicting edits to {} give way; undo brings them back.",
                overruled.join(", ")
            ));
        } else if !self.merge.merged.is_alike(&self.new.tree) {
            plan.note(format!("Your edits to {} are kept.", self.name));
        }
        Ok(())
    }
}

/// Whether a skill found in another folder of the source is an older namesake, and not the installed skill after a
/// move.
fn is_only_a_namesake(
    provenance: &Provenance,
    found: &Package,
    fetched: &Fetched,
    monitor: &Monitor,
) -> bool {
    let old_folder = &provenance.source.subpath;
    if found.source.subpath.starts_with(old_folder) {
        return false;
    }

    let commit = match &provenance.receipt {
        Some(receipt) => &receipt.commit,
        None => &provenance.pin.commit,
    };
    let commits = commit.as_deref().into_iter().collect();
    let earlier = summary::earlier_folders(fetched, &commits, monitor);
    earlier.is_some_and(|folders| {
        folders.contains(old_folder) && folders.contains(&found.source.subpath)
    })
}

/// Refuses a new version that could not be installed, unless the installed one has the same kind of problem.
fn refuse_unusable(installed: &Skill, new: &Package) -> Result<()> {
    let old_problems = &installed.file.header.problems;
    if let Some(problem) = new.fatal_problem()
        && old_problems.iter().all(|old| old.code != problem.code)
    {
        let message = format!(
            "the new version of {} is not a valid skill: {}",
            new.name, problem.message
        );
        return Err(Error::refused(message).hint("The installed copy is untouched."));
    }
    Ok(())
}
