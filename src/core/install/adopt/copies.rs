//! The copies of one skill, and making one of them.

use std::{cmp::Reverse, path::PathBuf};

use super::origin::FoundOrigin;
use crate::core::{
    agent::Skill,
    files::{FileRole, Tree},
    install::merge::Merge,
    source::package::Package,
    sys::{env::Env, error::Error, remedy::Remedy, text},
};

/// One real folder with a skill in it.
#[derive(Clone)]
pub struct SkillCopy {
    pub skill: Skill,
    pub folder: PathBuf,
    /// All that it holds, but for litter.
    pub tree: Tree,
    pub(super) origin: Option<FoundOrigin>,
    pub(super) is_tracked: bool,
    /// Whether it has to stay where it is, as a checkout or a folder outside the roots does.
    pub(super) is_anchored: bool,
}

#[derive(Clone)]
pub struct Copies {
    /// The name of each copy's folder.
    pub name: String,
    /// The one with the newest base first.
    pub copies: Vec<SkillCopy>,
    /// The first copies, as far as they have been brought together.
    pub merge: Merge,
    merged_count: usize,
    /// The copy that the user has chosen, to the loss of the others.
    pub(super) kept: Option<usize>,
}

impl SkillCopy {
    fn is_edited(&self) -> bool {
        self.origin
            .as_ref()
            .is_some_and(|origin| !origin.version.tree.is_alike(&self.tree))
    }

    fn base_in(&self, source: &FoundOrigin) -> Option<&Tree> {
        let own = self.origin.as_ref()?;
        (own.version.source.location == source.version.source.location).then_some(&own.version.tree)
    }
}

impl Copies {
    pub(super) fn new(name: String, mut copies: Vec<SkillCopy>) -> Self {
        copies.sort_by_key(|copy| {
            (
                copy.origin.is_none(),
                copy.origin.as_ref().map(|origin| origin.age),
                Reverse(copy.is_tracked),
            )
        });
        let mut group = Self {
            merge: Merge::keeping(&name, copies[0].tree.clone()),
            name,
            copies,
            merged_count: 1,
            kept: None,
        };
        group.go_on();
        group
    }

    /// Brings in one copy after another, until one disagrees.
    pub fn go_on(&mut self) {
        while self.is_settled()
            && let Some(next) = self.copies.get(self.merged_count)
        {
            let so_far = self.merge.merged.clone();
            let mut base = self.copies[0]
                .origin
                .as_ref()
                .and_then(|newest| next.base_in(newest))
                .cloned();
            if self.copies[..self.merged_count]
                .iter()
                .any(|earlier| earlier.tree.is_alike(&next.tree))
            {
                // It can only add what is no part of the skill, such as installed packages.
                let mut shared = next.tree.clone();
                shared
                    .leaves
                    .retain(|path, _| FileRole::of(path) == FileRole::Own);
                base = Some(shared);
            }

            let by_hand = std::mem::take(&mut self.merge.by_hand);
            self.merge = Merge::new(&self.name, base.as_ref(), so_far, next.tree.clone());
            self.merge.by_hand = by_hand;
            self.merged_count += 1;
        }
    }

    pub fn is_settled(&self) -> bool {
        self.merge.conflicts.is_empty()
    }

    pub fn keep(&mut self, position: usize) {
        self.merge = Merge::keeping(&self.name, self.copies[position].tree.clone());
        self.merged_count = self.copies.len();
        self.kept = Some(position);
    }

    /// What the left and the right side of the open disagreement are.
    pub fn sides(&self, env: &Env) -> [String; 2] {
        let folders: Vec<_> = self.copies[..self.merged_count]
            .iter()
            .map(|copy| env.short(&copy.folder))
            .collect();
        let (last, earlier) = folders
            .split_last()
            .map_or(("", &[][..]), |(last, earlier)| (last, earlier));
        [earlier.join(" + "), last.to_owned()]
    }

    /// The copy whose origin becomes the base.
    pub(super) fn leading(&self) -> &SkillCopy {
        &self.copies[self.kept.unwrap_or(0)]
    }

    pub fn origin(&self) -> Option<&Package> {
        Some(&self.leading().origin.as_ref()?.version)
    }

    /// Why it is left as it is, if it is.
    pub fn refusal(&self, env: &Env) -> Option<Error> {
        let paths: Vec<_> = self
            .merge
            .conflicts
            .iter()
            .map(|conflict| conflict.path.to_string_lossy())
            .collect();
        if paths.is_empty() {
            return None;
        }
        let [left, right] = self.sides(env);
        let message = format!(
            "the copies of {} disagree in {}: {left} and {right}",
            self.name,
            text::some_of(&paths)
        );
        Some(Error::refused(message).hint(Remedy::ChooseCopy))
    }

    /// What becomes of the copies, in a few words.
    pub fn describe(&self, env: &Env) -> String {
        let count = self.copies.len();
        let mut parts = Vec::new();
        match self.kept {
            _ if count == 1 => {}
            Some(position) => parts.push(format!(
                "{} is kept, and the other copies go",
                env.short(&self.copies[position].folder)
            )),
            None if self
                .copies
                .iter()
                .all(|copy| copy.tree.is_alike(&self.merge.merged)) =>
            {
                parts.push(format!("{count} identical copies become one"))
            }
            None if self.copies[1..]
                .iter()
                .all(|copy| copy.origin.is_some() && !copy.is_edited()) =>
            {
                parts.push("an older version gives way".to_owned())
            }
            None => parts.push(format!("{count} copies are merged")),
        }
        match self.origin() {
            Some(version) => {
                let commit = version
                    .pin
                    .commit
                    .as_ref()
                    .map(|commit| format!(" at {commit:.7}"))
                    .unwrap_or_default();
                let edits = if version.tree.is_alike(&self.merge.merged) {
                    ""
                } else {
                    ", with your edits"
                };
                parts.push(format!(
                    "from {}{commit}{edits}",
                    version.source.location.label(env)
                ));
            }
            None if self.leading().is_tracked => {}
            None => parts.push("no origin found".to_owned()),
        }
        parts.join("; ")
    }
}
