//! Adding, choosing, rewording, removing and moving one learning.

use jiff::{Timestamp, tz::TimeZone};

use super::edit::{edit, edit_unchanged, lines_of, note_effects, refuse_wider_file};
use crate::core::{
    change::Plan,
    learn::memory::{Learning, Memory, Tier, TierFile, splice},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        text,
    },
};

/// The most characters of a learning that a plan's title quotes.
const QUOTED_LEARNING_LIMIT: usize = 50;

/// What becomes of the learnings that a new file would mask.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Masked {
    /// They are copied into the new file, and so still load. That shares the user's own with the project.
    CarryUp,
    /// They are carried up, unless they are the user's own.
    CarryUpProjects,
    /// They stay in the masked file only, and no longer load.
    Leave,
}

impl Masked {
    /// Whether the learnings of this file are carried up.
    pub fn carries(self, lower: &TierFile) -> bool {
        match self {
            Self::CarryUp => true,
            Self::CarryUpProjects => lower.tier != Tier::User,
            Self::Leave => false,
        }
    }
}

/// Plans to add a learning to a tier, with today's date.
pub fn add(env: &Env, memory: &Memory, learning: &str, tier: Tier, masked: Masked) -> Result<Plan> {
    let path = env.short(&memory.tier(tier).path);
    let mut plan = Plan::new(format!("Add a learning to {} in {path}", memory.name));
    add_to(&mut plan, env, memory, learning, tier, masked)?;
    Ok(plan)
}

/// Like `add`, as one step of a larger plan.
pub fn add_to(
    plan: &mut Plan,
    env: &Env,
    memory: &Memory,
    learning: &str,
    tier: Tier,
    masked: Masked,
) -> Result<()> {
    let learning = learning.trim();
    if learning.is_empty() {
        return Err(Error::failed("the learning is empty")
            .hint("Write the rule that the agent should follow."));
    }
    if memory
        .tier(tier)
        .learnings
        .iter()
        .any(|other| says_the_same(&other.text, learning))
    {
        plan.note("The same learning is already there.");
        return Ok(());
    }

    // The date is in UTC, as SpecWeave writes it.
    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    let lines = splice::bullet(learning, Some(today));
    let mut carried = learnings_to_carry(memory, tier, masked);
    carried.retain(|other| !says_the_same(&other.text, learning));
    append(plan, env, memory, tier, &carried, lines)
}

/// Whether two learnings differ only in their spacing, the case of their first letter or a full stop.
fn says_the_same(one: &str, other: &str) -> bool {
    let plain = |learning: &str| {
        let line = text::one_line(learning);
        let mut letters = line.trim_end_matches('.').chars();
        let first = letters.next().into_iter().flat_map(char::to_lowercase);
        first.chain(letters).collect::<String>()
    };
    plain(one) == plain(other)
}

/// The learnings of a lower tier that are to be copied into a new file in this one.
fn learnings_to_carry(memory: &Memory, tier: Tier, masked: Masked) -> Vec<&Learning> {
    match memory.would_mask(tier) {
        Some(lower) if masked.carries(lower) => lower.learnings.iter().collect(),
        _ => Vec::new(),
    }
}

/// Adds the carried learnings and then the new lines to a tier, and says what that does to the
/// others.
fn append(
    plan: &mut Plan,
    env: &Env,
    memory: &Memory,
    tier: Tier,
    carried: &[&Learning],
    new_lines: Vec<String>,
) -> Result<()> {
    refuse_wider_file(env, memory, tier)?;
    let mut lines = Vec::new();
    if let Some(lower) = memory.would_mask(tier)
        && !carried.is_empty()
    {
        lines = lines_of(lower, carried.iter().copied());
        plan.keep_as_private(&memory.tier(tier).path, &lower.path)?;
    }
    lines.extend(new_lines);

    edit(plan, memory.tier(tier), |bytes| {
        Ok(splice::append(bytes, &memory.name, lines))
    })?;
    note_effects(plan, env, memory, tier, carried.len());
    Ok(())
}

/// Plans merging another memory file into a tier's. It is copied whole if the tier has no file. Otherwise the tier's
/// file gets the learnings that it lacks.
pub fn take_in(plan: &mut Plan, own: &TierFile, name: &str, text: &str) -> Result<()> {
    let Ok(own_bytes) = plan.read(&own.path) else {
        return edit(plan, own, |_| Ok(text.into()));
    };

    let known = own.with_content(own_bytes).learnings;
    let other = own.with_content(text.into());
    let lacking = other
        .learnings
        .iter()
        .filter(|learning| known.iter().all(|old| old.text != learning.text));
    let lines = lines_of(&other, lacking);
    if lines.is_empty() {
        return Ok(());
    }
    edit(plan, own, |bytes| Ok(splice::append(bytes, name, lines)))
}

/// The learning that a number from 1, or a part of its text, means.
pub fn choose<'a>(file: &'a TierFile, wanted: &str) -> Result<&'a Learning> {
    let matches = matching(&file.learnings, wanted);
    if let [only] = matches[..] {
        return Ok(only);
    }

    let found = matches.len();
    let all = text::count(file.learnings.len(), "learning");
    let tier = file.tier;
    let message = format!("\"{wanted}\" matches {found} of the {all} in the {tier} tier");
    Err(Error::failed(message).hint(Remedy::NameOneLearning))
}

/// The learning with that number, or else the first with exactly that text, or else all that hold
/// it.
fn matching<'a>(learnings: &'a [Learning], wanted: &str) -> Vec<&'a Learning> {
    if let Ok(number) = wanted.parse::<usize>() {
        if (1..=learnings.len()).contains(&number) {
            return vec![&learnings[number - 1]];
        }
        return Vec::new();
    }
    if let Some(exact) = learnings.iter().find(|learning| learning.text == wanted) {
        return vec![exact];
    }
    if wanted.is_empty() {
        return Vec::new();
    }

    let wanted = wanted.to_lowercase();
    learnings
        .iter()
        .filter(|learning| learning.text.to_lowercase().contains(&wanted))
        .collect()
}

pub fn remove(file: &TierFile, learning: &Learning) -> Result<Plan> {
    let quoted = text::shorten(&text::one_line(&learning.text), QUOTED_LEARNING_LIMIT);
    let mut plan = Plan::new(format!("Remove the learning \"{quoted}\""));
    remove_from(&mut plan, file, learning)?;
    Ok(plan)
}

/// Like `remove`, as one step of a larger plan.
pub fn remove_from(plan: &mut Plan, file: &TierFile, learning: &Learning) -> Result<()> {
    edit_unchanged(plan, file, |bytes| {
        splice::remove(bytes, learning.lines.clone())
    })
}

/// Plans to give one of a file's learnings other words. It keeps its place, its bullet and its date.
pub fn reword(file: &TierFile, learning: &Learning, words: &str) -> Result<Plan> {
    if words.trim().is_empty() {
        return Err(Error::failed("the learning is empty")
            .hint("Write the rule, or remove the learning instead."));
    }
    let quoted = text::shorten(&text::one_line(words), QUOTED_LEARNING_LIMIT);
    let mut plan = Plan::new(format!("Reword the learning \"{quoted}\""));
    if words.trim() != learning.text {
        refuse_if_garbled(file, learning)?;
        edit_unchanged(&mut plan, file, |bytes| {
            splice::reword(bytes, learning, words)
        })?;
    }
    Ok(plan)
}

fn refuse_if_garbled(file: &TierFile, learning: &Learning) -> Result<()> {
    if learning.text.contains(char::REPLACEMENT_CHARACTER) && text::decode(&file.bytes).lossy {
        let message = "this learning is not valid UTF-8, and would not arrive whole";
        return Err(Error::refused(message).hint("Save the file as UTF-8 first."));
    }
    Ok(())
}

/// Plans to move one of a file's learnings to another tier.
pub fn relocate(
    env: &Env,
    memory: &Memory,
    from: &TierFile,
    learning: &Learning,
    to: Tier,
    masked: Masked,
) -> Result<Plan> {
    let title = format!(
        "Move a learning of {} from {} to {}",
        memory.name,
        from.tier.label(),
        to.label()
    );
    let mut plan = Plan::new(title);
    relocate_in(&mut plan, env, memory, from, learning, to, masked)?;
    Ok(plan)
}

/// Like `relocate`, as one step of a larger plan.
pub fn relocate_in(
    plan: &mut Plan,
    env: &Env,
    memory: &Memory,
    from: &TierFile,
    learning: &Learning,
    to: Tier,
    masked: Masked,
) -> Result<()> {
    let target = memory.tier(to);
    if file::is_same(&target.path, &from.path) {
        let message = format!("the learning is already in {}", env.short(&from.path));
        return Err(Error::refused(message).hint("Choose another tier."));
    }
    refuse_if_garbled(from, learning)?;

    // The copy is written first, so that a kill in between loses nothing.
    if !has_copy_of(target, learning) {
        let mut carried = learnings_to_carry(memory, to, masked);
        carried.retain(|other| !std::ptr::eq(*other, learning));
        append(plan, env, memory, to, &carried, lines_of(from, [learning]))?;
        plan.keep_as_private(&target.path, &from.path)?;
    }
    remove_from(plan, from, learning)
}

/// Whether a file has a learning with the same text and date.
fn has_copy_of(file: &TierFile, learning: &Learning) -> bool {
    file.learnings
        .iter()
        .any(|other| other.text == learning.text && other.date == learning.date)
}
