//! Saving an edited Learnings section, merged with what has changed in the file meanwhile.

use super::edit::{edit_unchanged, note_effects, refuse_wider_file};
use crate::core::{
    change::Plan,
    learn::memory::{Memory, Tier, TierState, splice},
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
