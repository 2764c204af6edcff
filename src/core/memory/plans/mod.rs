//! The changes that can be made to learnings.

use jiff::{Timestamp, tz::TimeZone};

use super::{
    Learning, Memory, Tier, TierFile, TierState, diagnose,
    document::{self, Document},
    splice,
};
use crate::core::{
    change::{Node, Plan},
    remedy::Remedy,
    sys::{
        diff::{self, Merged},
        env::Env,
        error::{Error, Result},
        file,
        text::{self, Encoding},
    },
};

/// What becomes of the learnings that a new file would mask.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Masked {
    CarryUp,
    Leave,
}

/// Edits a tier's file. UTF-16 is edited as text and saved as UTF-16 again.
fn edit(
    plan: &mut Plan,
    file: &TierFile,
    change: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<()> {
    plan.edit(&file.path, |bytes| {
        let decoded = text::decode(bytes);
        let changed = match decoded.encoding {
            Encoding::Utf16 if decoded.lossy => Err(Error::refused(format!(
                "{} is damaged UTF-16",
                file.path.display()
            ))
            .hint("Save it as UTF-8.")),
            Encoding::Utf16 => Ok(text::encode_like(
                bytes,
                &String::from_utf8_lossy(&change(decoded.text.as_bytes())?),
            )),
            _ => change(bytes),
        }?;
        if changed.len().max(bytes.len()) as u64 > file::SIZE_LIMIT {
            return Err(Error::refused(format!(
                "{} would be over the limit of 8 MiB",
                file.path.display()
            ))
            .hint("Remove some learnings first."));
        }
        Ok(changed)
    })
}

/// Refuses where the file is no longer the one whose line numbers the caller holds.
fn edit_unchanged(
    plan: &mut Plan,
    file: &TierFile,
    change: impl FnOnce(&[u8]) -> Vec<u8>,
) -> Result<()> {
    edit(plan, file, |bytes| {
        let unchanged = *bytes == *document::as_utf8(&file.bytes);
        unchanged.then(|| change(bytes)).ok_or_else(|| {
            Error::refused(format!("{} has just changed", file.path.display()))
                .hint("Look again, then retry.")
        })
    })
}

/// The lines of some of a file's learnings, ready to stand in another file.
fn lines_of<'a>(file: &TierFile, learnings: impl IntoIterator<Item = &'a Learning>) -> Vec<String> {
    let utf8 = document::as_utf8(&file.bytes);
    let document = Document::parse(&utf8);
    let mut all = Vec::new();
    for learning in learnings {
        let lines: Vec<_> = document.lines[learning.lines.clone()]
            .iter()
            .map(|line| line.text.as_str())
            .collect();
        all.extend(as_one_bullet(&lines));
    }
    all
}

fn as_one_bullet(lines: &[&str]) -> Vec<String> {
    // One indent for all keeps code as it is, and keeps it inside the bullet.
    let indent = if lines[1..]
        .iter()
        .all(|line| line.is_empty() || line.starts_with([' ', '\t']))
    {
        ""
    } else {
        "  "
    };
    let first = match super::learning::after_bullet(lines[0]) {
        Some(_) => vec![lines[0].trim_start().to_owned()],
        None => splice::bullet(lines[0], None),
    };
    first
        .into_iter()
        .chain(lines[1..].iter().map(|line| {
            if line.is_empty() {
                String::new()
            } else {
                format!("{indent}{line}")
            }
        }))
        .collect()
}

/// Adds lines to a tier, and says what that does to the others.
fn append(
    plan: &mut Plan,
    env: &Env,
    memory: &Memory,
    tier: Tier,
    carried: Vec<&Learning>,
    lines: Vec<String>,
) -> Result<()> {
    let mut all = match memory.would_mask(tier) {
        Some(lower) => lines_of(lower, carried.iter().copied()),
        None => Vec::new(),
    };
    all.extend(lines);
    edit(plan, memory.tier(tier), |bytes| {
        Ok(splice::append(bytes, &memory.name, all))
    })?;
    note_effects(plan, env, memory, tier, carried.len());
    Ok(())
}

fn note_effects(plan: &mut Plan, env: &Env, memory: &Memory, tier: Tier, carried: usize) {
    if let Some(lower) = memory.would_mask(tier) {
        let path = env.short(&lower.path);
        plan.note(match carried {
            0 => format!("This file now masks {path}, whose learnings no longer load."),
            _ => format!(
                "{} carried up from {path}, which is now masked.",
                text::count(carried, "learning")
            ),
        });
    } else if let Some(winner) = memory
        .winner()
        .filter(|winner| winner.tier < tier && memory.tier(tier).state != TierState::Same)
    {
        plan.note(format!(
            "{} masks this tier, so it does not load here.",
            env.short(&winner.path)
        ));
    }
    if diagnose::misreading(&memory.tier(tier).bytes).is_some() {
        plan.note("The one-liner misreads this file; `memory repair` mends it.");
    }
    if env.project() != env.top() && !memory.tier(tier).exists() && tier != Tier::User {
        plan.note(format!(
            "This file is in {}, and counts only for an agent that is started there.",
            env.short(env.project())
        ));
    }
    if tier.reaches_every_project(env) {
        plan.note("This tier reaches every project.");
    }
}

pub fn add(env: &Env, memory: &Memory, learning: &str, tier: Tier, masked: Masked) -> Result<Plan> {
    let mut plan = Plan::new(format!(
        "Add a learning to {} in {}",
        memory.name,
        env.short(&memory.tier(tier).path)
    ));
    add_to(&mut plan, env, memory, learning, tier, masked)?;
    Ok(plan)
}

pub fn add_to(
    plan: &mut Plan,
    env: &Env,
    memory: &Memory,
    learning: &str,
    tier: Tier,
    masked: Masked,
) -> Result<()> {
    if learning.trim().is_empty() {
        return Err(Error::failed("the learning is empty")
            .hint("Write the rule that the agent should follow."));
    }
    if memory
        .tier(tier)
        .learnings
        .iter()
        .any(|known| known.text == learning.trim())
    {
        plan.note("The same learning was already there.");
    }
    // UTC, as SpecWeave writes it.
    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    let carried = memory
        .would_mask(tier)
        .filter(|_| masked == Masked::CarryUp)
        .map_or(Vec::new(), |lower| lower.learnings.iter().collect());
    append(
        plan,
        env,
        memory,
        tier,
        carried,
        splice::bullet(learning, Some(today)),
    )
}

/// The learning that a number from 1, or a part of its text, means.
pub fn choose<'a>(file: &'a TierFile, wanted: &str) -> Result<&'a Learning> {
    let by_number = wanted.parse::<usize>().ok().map(|number| {
        file.learnings
            .get(number.wrapping_sub(1))
            .into_iter()
            .collect()
    });
    let exact = || {
        file.learnings
            .iter()
            .find(|learning| learning.text == wanted)
            .map(|learning| vec![learning])
    };
    let containing = || {
        file.learnings
            .iter()
            .filter(|learning| {
                !wanted.is_empty()
                    && learning
                        .text
                        .to_lowercase()
                        .contains(&wanted.to_lowercase())
            })
            .collect()
    };
    let matches: Vec<_> = by_number.or_else(exact).unwrap_or_else(containing);
    match matches[..] {
        [only] => Ok(only),
        _ => Err(Error::failed(format!(
            "\"{wanted}\" matches {} of the {} in the {} tier",
            matches.len(),
            text::count(file.learnings.len(), "learning"),
            file.tier
        ))
        .hint(Remedy::NameOneLearning)),
    }
}

pub fn remove(file: &TierFile, learning: &Learning) -> Result<Plan> {
    let mut plan = Plan::new(format!(
        "Remove the learning \"{}\"",
        text::shorten(&text::one_line(&learning.text), 50)
    ));
    edit_unchanged(&mut plan, file, |bytes| {
        splice::remove(bytes, learning.lines.clone())
    })?;
    Ok(plan)
}

pub fn relocate(
    env: &Env,
    memory: &Memory,
    from: &TierFile,
    learning: &Learning,
    to: Tier,
    masked: Masked,
) -> Result<Plan> {
    if file::is_same(&memory.tier(to).path, &from.path) {
        return Err(Error::refused(format!(
            "the learning is already in {}",
            env.short(&from.path)
        ))
        .hint("Choose another tier."));
    }
    let mut plan = Plan::new(format!(
        "Move a learning of {} from {} to {}",
        memory.name,
        from.tier.label(),
        to.label()
    ));
    let lower = memory.would_mask(to).filter(|_| masked == Masked::CarryUp);
    let carried = lower
        .iter()
        .flat_map(|lower| &lower.learnings)
        .filter(|other| !std::ptr::eq(*other, learning))
        .collect();
    if learning.text.contains('\u{fffd}') && text::decode(&from.bytes).lossy {
        return Err(
            Error::refused("this learning is not valid UTF-8, and would not arrive whole")
                .hint("Save the file as UTF-8 first."),
        );
    }
    // The copy is written first, so that a kill in between loses nothing.
    if !memory
        .tier(to)
        .learnings
        .iter()
        .any(|there| (&there.text, there.date) == (&learning.text, learning.date))
    {
        append(
            &mut plan,
            env,
            memory,
            to,
            carried,
            lines_of(from, [learning]),
        )?;
    }
    edit_unchanged(&mut plan, from, |bytes| {
        splice::remove(bytes, learning.lines.clone())
    })?;
    Ok(plan)
}

pub enum Saved {
    Ready(Plan),
    /// The file changed meanwhile. This is the draft with both sides marked, and the text that it now stands against.
    Conflict {
        draft: String,
        base: String,
    },
}

/// `base` is the section as it was when the draft was begun.
pub fn save(env: &Env, name: &str, tier: Tier, base: &str, draft: &str) -> Result<Saved> {
    if diff::gains_conflict_markers(base, draft) {
        return Err(Error::refused("the draft still has conflict markers")
            .hint("Keep the lines that you want, and delete the markers."));
    }
    let memory = Memory::resolve(env, name)?;
    let (file, draft) = (
        memory.tier(tier),
        text::with_final_newline(&text::with_lf(draft)),
    );
    let current = file.section();
    let written: Vec<_> = base.split_inclusive('\n').collect();
    let kept = written[..written
        .iter()
        .rposition(|line| !line.trim().is_empty())
        .map_or(0, |last| last + 1)]
        .concat();
    let merged = match current.strip_prefix(&kept) {
        _ if current == base => draft,
        // Learnings that were only added at the end never conflict.
        Some(added) => format!("{}{added}", text::with_final_newline(draft.trim_end())),
        None => match diff::merge(base, &draft, &current, "on disk") {
            Merged::Clean(merged) => merged,
            Merged::Conflicted(merge) => {
                return Ok(Saved::Conflict {
                    draft: merge.marked,
                    base: current,
                });
            }
        },
    };
    let mut plan = Plan::new(format!(
        "Edit the learnings of {name} in {}",
        env.short(&file.path)
    ));
    if file.state == TierState::Same {
        return Err(
            Error::refused("this tier is the same file as a higher one").hint("Edit that tier.")
        );
    }
    edit_unchanged(&mut plan, file, |bytes| {
        splice::rewrite(bytes, name, &merged)
    })?;
    note_effects(&mut plan, env, &memory, tier, 0);
    Ok(Saved::Ready(plan))
}

/// Makes the winning file readable to the one-liner, or keeps an empty one from masking a full one.
pub fn repair(env: &Env, memory: &Memory) -> Result<Plan> {
    let mut plan = Plan::new(format!("Repair the memory of {}", memory.name));
    let Some(winner) = memory.winner() else {
        return Ok(plan);
    };
    if diagnose::misreading(&winner.bytes).is_some() {
        plan.edit(&winner.path, |bytes| Ok(splice::repair(bytes)))?;
    } else if let Some(lower) = memory.masked_by_empty() {
        if holds_only_its_headings(winner, &memory.name) {
            plan.replace(&winner.path, Node::Absent, &winner.tier.folder(env))?;
            plan.note(format!(
                "The file holds only headings. Without it, {} loads.",
                env.short(&lower.path)
            ));
        } else {
            let lines = lines_of(lower, &lower.learnings);
            edit(&mut plan, winner, |bytes| {
                Ok(splice::append(bytes, &memory.name, lines))
            })?;
            plan.note(format!(
                "The learnings are copied from {}.",
                env.short(&lower.path)
            ));
        }
    }
    Ok(plan)
}

/// Whether a file holds no more than a new one would: its title and the Learnings heading. Any other line that
/// starts with `#` may be a note.
fn holds_only_its_headings(file: &TierFile, name: &str) -> bool {
    let title = text::title_case(name);
    let titles = [
        format!("# {title} Memory"),
        format!("# {title}"),
        format!("# {name} Memory"),
        format!("# {name}"),
    ];
    let is_boilerplate = |line: &str| {
        line.is_empty()
            || document::learnings_level(line).is_some()
            || titles.iter().any(|title| title.eq_ignore_ascii_case(line))
    };
    let content = text::decode(&file.bytes).text;
    text::lines(&content).all(|(_, line)| is_boilerplate(line.trim()))
}
