//! Updating an installed skill by a three-way merge of the base, the user's edits and the new version.

mod base;
mod merge;

use std::path::{Path, PathBuf};

use foldhash::HashMap;

pub use self::merge::Keep;
use self::merge::{Conflict, Merge};
use super::{
    fetch::Fetched,
    lock::LockEdits,
    package::Package,
    provenance::{Provenance, Receipt, Registry},
    source::{Location, Source},
};
use crate::core::{
    change::{self, Node, Plan, Tree},
    host::Skill,
    remedy::Remedy,
    sys::{
        diff, editor,
        env::Env,
        error::{Error, Result},
        file,
        task::Task,
    },
};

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

/// The new version of an installed skill, merged with the user's edits.
#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    pub name: String,
    provenance: Provenance,
    root: PathBuf,
    new: Package,
    /// Whether the source has anything that the installed version has not.
    is_news: bool,
    merge: Merge,
    /// What the user has written while settling conflicts.
    by_hand: Vec<String>,
}

/// What a look at one skill's source gave.
pub struct Checked {
    pub name: String,
    pub update: Result<Update>,
}

/// Fetches each source once. With `named`, a skill that no tool installed is an error; otherwise it is passed over.
pub fn check(env: &Env, skills: &[Skill], named: bool, task: &Task) -> Result<Vec<Checked>> {
    let (mut registry, mut sources, mut checked) = (
        Registry::new(env),
        HashMap::<Location, Result<Fetched>>::default(),
        Vec::new(),
    );
    for skill in skills {
        let provenance = match registry.provenance(skill).transpose() {
            None if !named => continue,
            None => Err(Error::refused(format!(
                "nothing records where {} came from",
                skill.name()
            ))
            .hint(Remedy::InstallToTrack)),
            Some(provenance) => provenance,
        };
        let update = provenance.and_then(|provenance| {
            let location = provenance.source.location.clone();
            let fetched = sources
                .entry(location.clone())
                .or_insert_with(|| Fetched::new(env, &Source::at(location), task));
            Update::prepare(
                env,
                skill,
                provenance,
                fetched.as_ref().map_err(Clone::clone)?,
                task,
            )
        });
        task.check()?;
        checked.push(Checked {
            name: skill.name().to_owned(),
            update,
        });
    }
    Ok(checked)
}

impl Update {
    fn prepare(
        env: &Env,
        skill: &Skill,
        provenance: Provenance,
        fetched: &Fetched,
        task: &Task,
    ) -> Result<Self> {
        let name = file::name_of(&provenance.folder).into_owned();
        let new = fetched.find(&provenance.source.subpath, &name)?;
        let had = |code| {
            skill
                .file
                .header
                .problems
                .iter()
                .any(|problem| problem.code == code)
        };
        if let Some(problem) = new.errors().find(|problem| !had(problem.code)) {
            return Err(Error::refused(format!(
                "the new version of {name} is not a valid skill: {}",
                problem.message
            ))
            .hint("The installed copy is untouched."));
        }
        if !provenance.folder.is_dir() {
            return Err(Error::refused(format!("the folder of {name} is gone"))
                .hint("Install it again, or remove the link that is left."));
        }
        let mine = Tree::read(&provenance.folder, &[])?;
        let base = base::find(env, &provenance, &mine, &new, fetched, task)?;
        let (merge, is_news) = match base {
            Some(base) if base == new.tree => (Merge::keeping(&name, mine), false),
            Some(base) => (Merge::new(&name, Some(&base), mine, new.tree.clone()), true),
            None => {
                let merge = Merge::new(&name, None, mine, new.tree.clone());
                let is_news = merge.merged != merge.mine || !merge.conflicts.is_empty();
                (merge, is_news)
            }
        };
        let root = if provenance
            .folder
            .starts_with(file::resolve(&skill.root.path))
        {
            skill.root.path.clone()
        } else {
            file::parent(&provenance.folder).to_owned()
        };
        Ok(Self {
            name,
            provenance,
            root,
            new,
            is_news,
            merge,
            by_hand: Vec::new(),
        })
    }

    pub fn state(&self) -> UpdateState {
        if !self.is_news {
            UpdateState::Current
        } else if self.conflicts().is_empty() {
            UpdateState::Available
        } else {
            UpdateState::Conflict
        }
    }

    /// What is still to be settled.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.merge.conflicts
    }

    /// Whether any conflict is in a text, which an editor can open.
    pub fn can_be_edited(&self) -> bool {
        self.conflicts()
            .iter()
            .any(|conflict| conflict.draft.is_some())
    }

    pub fn folder(&self) -> &Path {
        &self.provenance.folder
    }

    /// From the user's version of a file to the new one.
    pub fn difference(&self, path: &Path) -> Vec<diff::DiffLine> {
        let only = |tree: &Tree| {
            Tree(
                tree.at_and_below(path)
                    .map(|(path, leaf)| (path.clone(), leaf.clone()))
                    .collect(),
            )
        };
        let previews = change::preview_trees(
            self.folder(),
            &only(&self.merge.mine),
            &only(&self.new.tree),
        );
        previews.into_iter().flat_map(|file| file.diff).collect()
    }

    /// Settles every conflict for one side. What merged cleanly stays merged, as far as the skill stays valid.
    pub fn keep(&mut self, side: Keep) {
        self.merge.keep(side);
    }

    /// Opens each conflicting text in the user's editor, and stops at the first that is not settled.
    pub fn settle_in_editor(&mut self, env: &Env) -> Result<()> {
        for conflict in self.conflicts().to_vec() {
            let Some(draft) = conflict.draft else {
                continue;
            };
            let edited = editor::edit(env, &file::name_of(&conflict.path), &draft)?;
            if edited != draft {
                self.by_hand.push(edited.clone());
            }
            self.merge.settle(&conflict.path, &edited)?;
        }
        Ok(())
    }

    /// Work that exists nowhere else until the update is applied.
    pub fn hand_merged(&self) -> impl Iterator<Item = &str> {
        self.by_hand.iter().map(String::as_str)
    }

    /// Why it cannot be applied yet.
    pub fn refusal(&self) -> Option<Error> {
        let cause = self.merge.obstacle()?;
        Some(
            Error::refused(format!("the update of {} conflicts: {cause}", self.name))
                .hint(Remedy::SettleConflict),
        )
    }

    fn add_to(&self, plan: &mut Plan, env: &Env, locks: &mut LockEdits) -> Result<()> {
        // The skill goes first: after a kill, an old receipt only makes the same merge again.
        let installed = plan.replace(
            self.folder(),
            Node::Folder(self.merge.merged.clone()),
            &self.root,
        )?;
        if !matches!(installed, Node::Folder(tree) if *tree == self.merge.mine) {
            return Err(Error::refused(format!(
                "{} changed while its update was being prepared",
                self.name
            ))
            .hint("Nothing was written. Update it again."));
        }
        let keeps_edits = self.merge.merged.without_litter() != self.new.tree.without_litter();
        Receipt::write(plan, env, self.folder(), &self.new, keeps_edits)?;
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
        } else if keeps_edits {
            plan.note(format!("Your edits to {} are kept.", self.name));
        }
        Ok(())
    }
}

/// One plan for every update that has news and no conflict.
pub fn plan(env: &Env, updates: &[Update]) -> Result<Plan> {
    let ready: Vec<_> = updates
        .iter()
        .filter(|update| update.state() == UpdateState::Available)
        .collect();
    let names: Vec<_> = ready.iter().map(|update| update.name.as_str()).collect();
    let mut plan = Plan::new(format!("Update {}", names.join(", ")));
    let mut locks = LockEdits::default();
    for update in ready {
        update.add_to(&mut plan, env, &mut locks)?;
    }
    locks.add_to(&mut plan, env)?;
    Ok(plan)
}
