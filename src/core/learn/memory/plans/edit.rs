//! The steps that the plans share: editing a tier's file, copying learnings, and noting the
//! effects.

use crate::core::{
    change::Plan,
    learn::memory::{
        Learning, Memory, Tier, TierFile, TierState, diagnose, document,
        document::{Document, INDENT, Line},
        learning, splice,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        text,
        text::Encoding,
    },
};

/// Plans a change to a tier's file. UTF-16 is edited as text and saved as UTF-16 again.
pub(super) fn edit(
    plan: &mut Plan,
    file: &TierFile,
    change: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<()> {
    plan.edit(&file.path, |bytes| {
        let changed = change_in_own_encoding(file, bytes, change)?;
        check_size(file, changed.len().max(bytes.len()))?;
        Ok(changed)
    })
}

fn change_in_own_encoding(
    file: &TierFile,
    bytes: &[u8],
    change: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let decoded = text::decode(bytes);
    if decoded.encoding != Encoding::Utf16 {
        return change(bytes);
    }
    if decoded.lossy {
        let message = format!("{} is damaged UTF-16", file.path.display());
        return Err(Error::refused(message).hint("Save it as UTF-8."));
    }

    let changed = change(decoded.text.as_bytes())?;
    Ok(text::encode_like(bytes, &String::from_utf8_lossy(&changed)))
}

fn check_size(file: &TierFile, size: usize) -> Result<()> {
    if size as u64 > file::SIZE_LIMIT {
        let message = format!("{} would be over the limit of 8 MiB", file.path.display());
        return Err(Error::refused(message).hint("Remove some learnings first."));
    }
    Ok(())
}

/// Refuses to write a project's learnings where a link would make them those of every project.
pub(super) fn refuse_wider_file(env: &Env, memory: &Memory, tier: Tier) -> Result<()> {
    let path = &memory.tier(tier).path;
    let real = file::resolve(path);
    let is_users = real.starts_with(file::resolve(&Tier::User.folder(env)))
        || file::is_same(path, &memory.tier(Tier::User).path);
    if tier != Tier::User && is_users && env.project() != env.home() {
        let message = format!(
            "{} is a link to {}, which reaches every project",
            env.short(path),
            real.display()
        );
        return Err(Error::refused(message).hint("Choose the user tier, or remove the link."));
    }
    Ok(())
}

/// Like `edit`, but refuses if the file has changed since it was read, since the caller's line numbers would be stale.
pub(super) fn edit_unchanged(
    plan: &mut Plan,
    file: &TierFile,
    change: impl FnOnce(&[u8]) -> Vec<u8>,
) -> Result<()> {
    edit(plan, file, |bytes| {
        if *bytes != *document::as_utf8(&file.bytes) {
            let message = format!("{} has just changed", file.path.display());
            return Err(Error::refused(message).hint("Look again, then retry."));
        }
        Ok(change(bytes))
    })
}

/// The lines of some of a file's learnings, ready to stand in another file.
pub(super) fn lines_of<'a>(
    file: &TierFile,
    learnings: impl IntoIterator<Item = &'a Learning>,
) -> Vec<String> {
    let utf8 = document::as_utf8(&file.bytes);
    let document = Document::parse(&utf8);

    let mut lines = Vec::new();
    for learning in learnings {
        lines.extend(as_one_bullet(&document.lines[learning.lines.clone()]));
    }
    lines
}

/// The lines of a learning as one bullet, even if it is written as a paragraph.
fn as_one_bullet(lines: &[Line]) -> Vec<String> {
    let Some((first, rest)) = lines.split_first() else {
        return Vec::new();
    };
    let mut bullet = match learning::after_bullet(&first.text) {
        Some(_) => vec![first.text.trim_start().to_owned()],
        None => splice::bullet(&first.text, None),
    };

    // Every line gets the same indent, so that code keeps its shape and stays inside the bullet.
    let is_indented = rest
        .iter()
        .all(|line| line.text.is_empty() || line.text.starts_with([' ', '\t']));
    for line in rest {
        if is_indented || line.text.is_empty() {
            bullet.push(line.text.clone());
        } else {
            bullet.push(format!("{INDENT}{}", line.text));
        }
    }
    bullet
}

/// Notes in a plan who will get what is written to a tier, and what that does to the other tiers.
/// `carried` is how many learnings the plan carries up from the file that it masks.
pub(super) fn note_effects(
    plan: &mut Plan,
    env: &Env,
    memory: &Memory,
    tier: Tier,
    carried: usize,
) {
    let file = memory.tier(tier);
    note_masking(plan, env, memory, tier, carried);

    if diagnose::misreading(&file.bytes).is_some() {
        plan.note_with_remedy("The one-liner misreads this file;", Remedy::RepairMemory);
    }

    if tier.reaches_every_project(env) {
        plan.note("This tier reaches every project.");
    }
}

fn note_masking(plan: &mut Plan, env: &Env, memory: &Memory, tier: Tier, carried: usize) {
    if let Some(lower) = memory.would_mask(tier) {
        let path = env.short(&lower.path);
        if carried == 0 {
            plan.note(format!(
                "This file now masks {path}, whose learnings no longer load."
            ));
        } else {
            let learnings = text::count(carried, "learning");
            plan.note(format!(
                "{learnings} carried up from {path}, which is now masked."
            ));
        }
    } else if let Some(winner) = memory.winner()
        && winner.tier.is_above(tier)
        && memory.tier(tier).state != TierState::Same
    {
        let path = env.short(&winner.path);
        plan.note(format!("{path} masks this tier, so it does not load here."));
    }
}
