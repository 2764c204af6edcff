//! Settling a merge's conflicts one hunk at a time.

use std::path::{Path, PathBuf};

use super::{Keep, Merge, trees::Cause};
use crate::core::{
    files::Leaf,
    sys::{
        editor,
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

/// How many settled lines are shown above a hunk.
const CONTEXT_LINES: usize = 2;

/// The next thing to decide.
pub struct Disagreement {
    pub path: PathBuf,
    /// How many are open, with this one.
    pub open: usize,
    pub context: String,
    pub left: String,
    pub right: String,
    /// Whether the sides are lines, which can both be kept. Otherwise they say what each side has.
    pub is_lines: bool,
    pub can_be_edited: bool,
}

impl Disagreement {
    /// The side that has every line of the other, in order, so that choosing it loses nothing.
    pub fn side_that_only_adds(&self) -> Option<HunkChoice> {
        let holds = |longer: &str, shorter: &str| {
            let mut lines = longer.lines();
            self.is_lines
                && shorter
                    .lines()
                    .all(|wanted| lines.any(|line| line == wanted))
        };
        if holds(&self.left, &self.right) {
            Some(HunkChoice::Left)
        } else if holds(&self.right, &self.left) {
            Some(HunkChoice::Right)
        } else {
            None
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum HunkChoice {
    #[strum(serialize = "left", serialize = "l")]
    Left,
    #[strum(serialize = "right", serialize = "r")]
    Right,
    #[strum(serialize = "both", serialize = "b")]
    Both,
    #[strum(serialize = "edit", serialize = "e")]
    Edit,
}

impl Merge {
    pub fn next_disagreement(&self) -> Option<Disagreement> {
        let conflict = self.conflicts.first()?;
        let count_of = |cause: &Cause| match cause {
            Cause::SameLines(lines) => lines.hunks.len(),
            Cause::WholeFile | Cause::Invalid(_) => 1,
        };
        let [left, right] =
            [Keep::Mine, Keep::New].map(|side| self.describe_side(&conflict.path, side));
        let mut next = Disagreement {
            path: conflict.path.clone(),
            open: self
                .conflicts
                .iter()
                .map(|conflict| count_of(&conflict.cause))
                .sum(),
            context: String::new(),
            left,
            right,
            is_lines: false,
            can_be_edited: conflict.draft.is_some(),
        };
        match &conflict.cause {
            Cause::SameLines(lines) => {
                let hunk = lines.hunks.first()?;
                let before: Vec<_> = hunk.before.lines().collect();
                next.context = before[before.len().saturating_sub(CONTEXT_LINES)..].join("\n");
                next.left = hunk.mine.clone();
                next.right = hunk.theirs.clone();
                next.is_lines = true;
            }
            Cause::Invalid(error) => {
                next.context = format!("Merged, the skill would not be valid: {error}");
                [next.left, next.right] = [Keep::Mine, Keep::New].map(|side| {
                    super::split_frontmatter(
                        super::utf8_at(self.version(side), &conflict.path).unwrap_or_default(),
                    )
                    .0
                    .to_owned()
                });
            }
            Cause::WholeFile => {}
        }
        Some(next)
    }

    /// Settles the next disagreement. Only editing can fail, and what was written is kept.
    pub fn choose(&mut self, env: &Env, choice: HunkChoice) -> Result<()> {
        let Some(conflict) = self.conflicts.first().cloned() else {
            return Ok(());
        };
        let side = if choice == HunkChoice::Right {
            Keep::New
        } else {
            Keep::Mine
        };
        match (conflict.cause, choice) {
            (Cause::SameLines(mut lines), _) => {
                let hunk = &lines.hunks[0];
                let chosen = match choice {
                    HunkChoice::Left => hunk.mine.clone(),
                    HunkChoice::Right => hunk.theirs.clone(),
                    HunkChoice::Both => hunk.both(),
                    HunkChoice::Edit => self.edited(env, &conflict.path, &lines.mark(hunk))?,
                };
                if lines.is_unfinished(&chosen) {
                    return Err(super::refuse_edit(
                        "the lines still have conflict markers".into(),
                    ));
                }
                lines.settle_first(&chosen);
                if lines.hunks.is_empty() {
                    self.conflicts.remove(0);
                    self.set_bytes(&conflict.path, lines.with_mine().into_bytes());
                } else {
                    self.conflicts[0].draft = Some(lines.marked());
                    self.conflicts[0].cause = Cause::SameLines(lines);
                }
            }
            (Cause::Invalid(_), HunkChoice::Edit) => {
                let edited =
                    self.edited(env, &conflict.path, &conflict.draft.unwrap_or_default())?;
                return self.settle(&conflict.path, &edited);
            }
            (_, HunkChoice::Both | HunkChoice::Edit) => {
                return Err(Error::refused("here one side has to be chosen"));
            }
            (Cause::Invalid(_), _) => {
                self.keep(side);
                return Ok(());
            }
            (Cause::WholeFile, _) => {
                self.conflicts.remove(0);
                self.take_whole(&conflict.path, side);
            }
        }
        if side == Keep::New {
            self.overruled.insert(conflict.path);
        }
        self.add_conflict_if_invalid();
        Ok(())
    }

    /// Opens a text in the user's editor.
    pub fn edited(&mut self, env: &Env, path: &Path, draft: &str) -> Result<String> {
        let edited = editor::edit(env, &file::name_of(path), draft)?;
        if edited != draft {
            self.by_hand.push(edited.clone());
        }
        Ok(edited)
    }

    fn describe_side(&self, path: &Path, side: Keep) -> String {
        match self.version(side).at_and_below(path).next() {
            None => "(no such file)".to_owned(),
            Some((found, Leaf::File(blob))) if found == path => match blob.text() {
                Some(content) => content.to_owned(),
                None => format!("(a binary file of {})", text::size(blob.bytes.len() as u64)),
            },
            Some((found, Leaf::Link(target))) if found == path => {
                format!("(a link to {})", target.display())
            }
            Some(_) => "(a folder)".to_owned(),
        }
    }
}
