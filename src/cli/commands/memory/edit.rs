//! `memory edit`.

use std::io::Read;

use super::Target;
use crate::{
    cli::console::Console,
    core::{
        agent::Listing,
        learn::memory::{Memory, Tier, plans, plans::SaveOutcome},
        sys::{
            editor,
            env::Env,
            error::{At, Error, Result},
            text,
        },
    },
};

const CONFLICT: &str =
    "the same lines changed in the file while you edited them, so nothing was saved";

pub fn from_stdin(
    env: &Env,
    listing: &Listing,
    console: &mut Console,
    target: &Target,
) -> Result<()> {
    let (memory, tier) = target.resolve(env, listing)?;
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .at("read", "stdin".as_ref())?;
    if bytes.is_empty() {
        return Err(Error::failed("stdin is empty, so nothing was changed")
            .hint("Send a blank line to clear every learning."));
    }
    let draft = text::decode(&bytes).text.into_owned();
    save(env, listing, console, &memory, tier, draft)
}

pub fn in_editor(
    env: &Env,
    listing: &Listing,
    console: &mut Console,
    target: &Target,
) -> Result<()> {
    let (memory, tier) = target.resolve(env, listing)?;
    if editor::chosen(env).is_none() && !console.is_interactive() {
        return Err(Error::failed("there is no editor and no terminal")
            .hint("Set EDITOR, or pass the new section with --stdin."));
    }
    let draft = editor::edit(
        env,
        &format!("{}.md", memory.name()),
        &memory.tier(tier).section(),
    )?;
    let draft = plans::with_bullets(&memory.tier(tier).section(), &draft);
    save(env, listing, console, &memory, tier, draft)
}

/// Saves a draft that was begun from `memory`. If that fails, the draft is kept in a file that the error names.
fn save(
    env: &Env,
    listing: &Listing,
    console: &mut Console,
    memory: &Memory,
    tier: Tier,
    mut draft: String,
) -> Result<()> {
    let base = memory.tier(tier).section();
    let saved = console.change_learnings(env, listing, || {
        match plans::save(env, memory.name(), tier, &base, &draft)? {
            SaveOutcome::Ready(plan) => Ok(plan),
            SaveOutcome::Conflict {
                draft: with_both_sides,
                ..
            } => {
                draft = with_both_sides;
                Err(Error::refused(CONFLICT))
            }
        }
    });
    saved.map_err(|error| editor::keep_draft(env, &draft, error))
}
