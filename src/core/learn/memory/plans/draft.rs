//! Saving an edited Learnings section, merged with what has changed in the file meanwhile.

use std::collections::HashSet;

use super::edit::{edit_unchanged, note_effects, refuse_wider_file};
use crate::core::{
    change::Plan,
    learn::memory::{Memory, Tier, TierState, document::Document, learning, splice},
    sys::{
        diff,
        diff::Merged,
        env::Env,
        error::{Error, Result},
        text,
    },
};

pub enum SaveOutcome {
    /// The draft can be written, by applying this plan.
    Ready(Plan),
    /// The file changed meanwhile, in the same lines as the draft.
    Conflict {
        /// The draft with both sides marked.
        draft: String,
        /// The section as it is in the file, which is the base of the next save.
        base: String,
    },
}

/// Plans to make a draft a tier's Learnings section. `base` is the section as it was when the draft
/// was begun.
pub fn save(env: &Env, name: &str, tier: Tier, base: &str, draft: &str) -> Result<SaveOutcome> {
    if diff::gains_conflict_markers(base, draft) {
        return Err(Error::refused("the draft still has conflict markers")
            .hint("Keep the lines that you want, and delete the markers."));
    }
    let memory = Memory::resolve(env, name)?;
    let file = memory.tier(tier);

    let current = file.section();
    let merged = match merge(base, draft, &current) {
        Merged::Clean(merged) => merged,
        Merged::Conflicted(conflicted) => {
            return Ok(SaveOutcome::Conflict {
                draft: conflicted.marked(),
                base: current,
            });
        }
    };
    if file.state == TierState::Same && tier != Tier::User {
        let message = "this tier is the same file as a higher one";
        return Err(Error::refused(message).hint("Edit that tier."));
    }

    refuse_wider_file(env, &memory, tier)?;
    let path = env.short(&file.path);
    let mut plan = Plan::new(format!("Edit the learnings of {name} in {path}"));
    edit_unchanged(&mut plan, file, |bytes| {
        splice::rewrite(bytes, name, &merged)
    })?;
    note_effects(&mut plan, env, &memory, tier, 0);
    Ok(SaveOutcome::Ready(plan))
}

/// Gives each newly typed line a bullet. Without one, Markdown would make it part of the learning above.
/// An indented line is meant as that, and stays.
pub fn with_bullets(base: &str, draft: &str) -> String {
    let old_lines: HashSet<_> = base.lines().collect();
    let section = under_heading(draft);
    let document = Document::parse(section.as_bytes());
    let in_learnings: HashSet<_> = learning::all(&document)
        .into_iter()
        .flat_map(|learning| learning.lines)
        .collect();
    let mut bulleted = String::new();
    for (position, line) in document.lines.iter().enumerate().skip(1) {
        let is_bare = line
            .text
            .starts_with(|first: char| !first.is_whitespace() && !"|<=>".contains(first))
            && learning::after_bullet(&line.text).is_none();
        if is_bare
            && !line.fenced
            && in_learnings.contains(&position)
            && !old_lines.contains(line.text.as_str())
        {
            bulleted += "- ";
        }
        bulleted += &String::from_utf8_lossy(line.bytes);
    }
    bulleted
}

/// How many learnings a draft holds.
pub fn count_in(draft: &str) -> usize {
    learning::all(&Document::parse(under_heading(draft).as_bytes())).len()
}

fn under_heading(draft: &str) -> String {
    format!("## Learnings\n{draft}")
}

/// Joins the changes of the draft with those that the file has had since `base`.
fn merge(base: &str, draft: &str, current: &str) -> Merged {
    let draft = text::with_final_newline(&text::with_lf(draft));
    if current == base {
        return Merged::Clean(draft);
    }

    // Learnings that were only added at the end never conflict.
    if let Some(added) = current.strip_prefix(without_final_blank_lines(base)) {
        return Merged::Clean(text::with_final_newline(draft.trim_end()) + added);
    }
    diff::merge(base, &draft, current, "on disk")
}

fn without_final_blank_lines(section: &str) -> &str {
    let mut end = section.len();
    for line in section.split_inclusive('\n').rev() {
        if !line.trim().is_empty() {
            break;
        }
        end -= line.len();
    }
    &section[..end]
}
