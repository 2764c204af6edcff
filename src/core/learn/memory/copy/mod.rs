//! The fallback: a skill's learnings as plain text in its own file, for wherever no hook reaches.
//!
//! A copy never holds a learning that more people or more projects would see there than in its memory file. Every
//! plan that changes learnings goes through `keep_current`, and every one that takes a skill elsewhere refits its copy.

use std::path::Path;

use foldhash::HashMap;

use super::{Memory, Tier, TierFile};
use crate::core::{
    agent::{Listing, Skill},
    change::Plan,
    files,
    files::{Blob, Leaf, Tree},
    skill::{
        file::is_skill_file,
        loader::{LoaderKind, MarkedCopy},
    },
    sys::{
        env::Env,
        error::{At, Error, Result},
        file,
        remedy::Remedy,
        text,
    },
};
mod audience;
mod made;
mod wording;

pub use self::audience::{Audience, Audiences};

/// How a skill's copy relates to its learnings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyState {
    /// It holds them all.
    Current,
    /// It is not allowed to hold the winning file's learnings, and so points at that file.
    PointsToFile,
    Stale,
    /// It came with the skill, and has nothing to do with the user's learnings.
    Authors,
}

pub fn has_copy(skill: &Skill) -> bool {
    skill
        .file
        .loader
        .as_ref()
        .is_some_and(|loader| loader.kind == LoaderKind::Copy)
}

/// Whether the copy in a skill holds the winning file's learnings, whether or not it is allowed to.
pub fn holds_winner(skill: &Skill, memory: &Memory) -> bool {
    let source = skill.source().unwrap_or_default();
    MarkedCopy::find(&source).is_some_and(|copy| wording::holds(copy.text, memory.winner()))
}

/// Whether the copy in a skill is as it should be.
pub fn state(env: &Env, audiences: &Audiences, skill: &Skill, memory: &Memory) -> CopyState {
    let source = skill.source().unwrap_or_default();
    let real = &skill.file.real;
    let Some(copy) =
        MarkedCopy::find(&source).filter(|copy| made::is_ours(env, real, copy, memory))
    else {
        return CopyState::Authors;
    };
    let allowed = audiences.of(skill).source(env, memory, real);
    if !wording::holds(copy.text, allowed) {
        CopyState::Stale
    } else if wording::holds(copy.text, memory.winner()) {
        CopyState::Current
    } else if MarkedCopy::sum_of(copy.text)
        == MarkedCopy::sum_of(&wording::text_for(memory.name(), allowed))
    {
        CopyState::PointsToFile
    } else {
        CopyState::Stale
    }
}

/// Gives the copy, with its marks, that a skill should have, and adds to a plan what goes with putting it in.
pub fn new_copy(plan: &mut Plan, env: &Env, skill: &Skill, memory: &Memory) -> Result<String> {
    let audience = Audiences::new(env).of(skill);
    let allowed = audience.source(env, memory, &skill.file.real);
    if let Some(file) = allowed {
        plan.keep_as_private(skill.path(), &file.path)?;
    }
    plan.note(match audience {
        Audience::Project => "Others share this skill, so it gets only the learnings that they share too, and else a line that points to the file.",
        Audience::User => "This skill serves every project, so it gets only the learnings in ~/.claude, and a line that points to a project's own.",
        Audience::Anyone => "Other people and other projects get this skill, so it only points to the files of learnings.",
    });

    let text = wording::text_for(memory.name(), allowed);
    let sum = MarkedCopy::sum_of(&text);
    made::record(plan, env, &skill.file.real, &sum)?;
    Ok(MarkedCopy::marked(memory.name(), &sum, &text))
}

/// A skill's text with the marks removed from an author's copy, so that a new loader does not replace that text.
pub fn with_authors_text_unmarked(
    env: &Env,
    skill: &Skill,
    memory: &Memory,
    source: &str,
) -> String {
    let mut unmarked = source.to_owned();
    if let Some(copy) = MarkedCopy::find(source)
        && !made::is_ours(env, &skill.file.real, &copy, memory)
    {
        unmarked.replace_range(copy.span.clone(), copy.text.trim());
    }
    unmarked
}

/// The content of a skill's file with another copy in it.
struct Rewritten {
    bytes: Vec<u8>,
    sum: String,
    /// Whether the copy was edited by hand, in which case learnings are only removed from it.
    is_edited: bool,
}

/// Makes our copy in a file hold the learnings of `allowed`. `memory` is what the copy was made from. A copy that was
/// edited by hand only loses the memory's other learnings. Gives `None` where nothing has to change.
fn rewrite(
    env: &Env,
    real: &Path,
    bytes: &[u8],
    memory: &Memory,
    allowed: Option<&TierFile>,
) -> Option<Rewritten> {
    let decoded = text::decode(bytes);
    let copy =
        MarkedCopy::find(&decoded.text).filter(|copy| made::is_ours(env, real, copy, memory))?;
    let is_edited = copy.is_edited();
    let (text, sum) = if is_edited {
        let unwanted = &wording::as_copied(memory.tiers()) - &wording::as_copied(allowed);
        (wording::without(copy.text, &unwanted), copy.sum.to_owned())
    } else {
        let text = wording::text_for(copy.name, allowed);
        let sum = MarkedCopy::sum_of(&text);
        (text, sum)
    };
    if MarkedCopy::sum_of(&text) == MarkedCopy::sum_of(copy.text) {
        return None;
    }

    let marked = MarkedCopy::marked(copy.name, &sum, &text)
        .replace('\n', text::line_end(decoded.text.as_bytes()));
    let old_marked = &decoded.text[copy.span.clone()];
    // The bytes around the copy stay as they are, even where they are not valid text.
    let bytes = match memchr::memmem::find(bytes, old_marked.as_bytes()) {
        Some(start) => [
            &bytes[..start],
            marked.as_bytes(),
            &bytes[start + old_marked.len()..],
        ]
        .concat(),
        None => text::encode_like(bytes, &decoded.text.replacen(old_marked, &marked, 1)),
    };
    Some(Rewritten {
        bytes,
        sum,
        is_edited,
    })
}

/// The memory that the copy in a file names.
fn memory_of(env: &Env, bytes: &[u8]) -> Option<Memory> {
    let source = text::decode(bytes).text;
    Memory::resolve(env, MarkedCopy::find(&source)?.name).ok()
}

/// Plans making the copy in the file at a path hold the learnings of `allowed`.
fn plan_rewrite(
    plan: &mut Plan,
    env: &Env,
    path: &Path,
    memory: &Memory,
    allowed: Option<&TierFile>,
) -> Result<()> {
    let real = file::resolve(path);
    let bytes = plan.read(path).at("read", path)?;
    let Some(rewritten) = rewrite(env, &real, &bytes, memory, allowed) else {
        return Ok(());
    };
    plan.write(path, rewritten.bytes)?;
    made::record(plan, env, &real, &rewritten.sum)?;
    if let Some(file) = allowed
        && !rewritten.is_edited
    {
        plan.keep_as_private(path, &file.path)?;
    }
    plan.note(format!(
        "The copy of the learnings in {} changes with it.",
        env.short(path)
    ));
    Ok(())
}

/// Extends a plan so that the copies of any learnings that it changes are updated too. A copy that cannot be updated
/// gets a note.
pub fn keep_current(mut plan: Plan, env: &Env, listing: &Listing) -> Plan {
    let audiences = Audiences::new(env);
    let earlier = plan.earlier_state();
    for skill in &listing.skills {
        if has_copy(skill) && skill.root.plugin.is_none() {
            let followed = follow(&mut plan, env, &earlier, &audiences, skill);
            note_if_failed(&mut plan, env, skill.path(), followed);
        }
    }
    leave_other_projects(&mut plan, env, &earlier, listing);
    plan
}

fn follow(
    plan: &mut Plan,
    env: &Env,
    earlier: &Plan,
    audiences: &Audiences,
    skill: &Skill,
) -> Result<()> {
    let name = skill.memory_name();
    let before = Memory::after(earlier, env, &name)?;
    let after = Memory::after(plan, env, &name)?;
    if before == after {
        return Ok(());
    }
    let allowed = audiences.of(skill).source(env, &after, &skill.file.real);
    plan_rewrite(plan, env, skill.path(), &before, allowed)?;

    let source = skill.source()?;
    if MarkedCopy::find(&source).is_some_and(|copy| {
        copy.is_edited() && made::is_ours(env, &skill.file.real, &copy, &before)
    }) {
        return Err(Error::refused("it was edited by hand"));
    }
    Ok(())
}

/// When a plan removes one of the user's own learnings, takes the user's learnings out of the copies in skills that
/// this project does not list.
fn leave_other_projects(plan: &mut Plan, env: &Env, earlier: &Plan, listing: &Listing) {
    let mut shrunk = HashMap::default();
    for step in plan
        .steps()
        .filter(|step| file::has_extension(&step.path, &["md"]))
    {
        let name = step.path.file_stem().unwrap_or_default().to_string_lossy();
        if let Ok(before) = Memory::after(earlier, env, &name)
            && let Ok(after) = Memory::after(plan, env, &name)
            && !wording::as_copied([before.tier(Tier::User)])
                .is_subset(&wording::as_copied([after.tier(Tier::User)]))
        {
            shrunk.insert(name.into_owned(), before);
        }
    }
    if shrunk.is_empty() {
        return;
    }

    for path in made::files(env) {
        let source = file::read_text(&path).unwrap_or_default();
        let Some(copy) = MarkedCopy::find(&source).filter(|_| listing.at(&path).is_none()) else {
            continue;
        };
        let Some(before) = shrunk.get(copy.name) else {
            continue;
        };
        // Where that project has its own memory file, the copy holds the project's learnings and is left alone.
        let there = env
            .in_folder(file::parent(&path))
            .and_then(|there| Memory::resolve(&there, copy.name));
        if !there.is_ok_and(|memory| memory.is_the_projects()) {
            let left = plan_rewrite(plan, env, &path, before, None);
            note_if_failed(plan, env, &path, left);
        }
    }
}

fn note_if_failed(plan: &mut Plan, env: &Env, path: &Path, outcome: Result<()>) {
    if let Err(error) = outcome {
        let note = format!(
            "The copy in {} is now out of date, since {error}.",
            env.short(path)
        );
        plan.note_with_remedy(note, Remedy::CopyLearningsIn);
    }
}

/// Plans fitting a skill's copy to the audience that a new link gives it.
pub fn refit(plan: &mut Plan, env: &Env, skill: &Skill, audience: Audience) -> Result<()> {
    if !has_copy(skill) {
        return Ok(());
    }
    let memory = Memory::resolve(env, &skill.memory_name())?;
    plan_rewrite(
        plan,
        env,
        skill.path(),
        &memory,
        audience.source(env, &memory, &skill.file.real),
    )
}

/// Fits the copies in a folder that is being moved to the audience at its new place.
pub fn refit_moved(
    plan: &mut Plan,
    env: &Env,
    files: &mut Tree,
    [from, to]: [&Path; 2],
    audience: Audience,
) -> Result<()> {
    for (inside, blob, memory) in copies_in(env, files) {
        // A skill inside another may be linked from anywhere.
        let audience = if inside.iter().count() == 1 {
            audience
        } else {
            Audience::Anyone
        };
        let new_path = to.join(inside);
        let allowed = audience.source(env, &memory, &new_path);
        // A moved file keeps its mode, so it gets private learnings only if it is private itself.
        let allowed =
            allowed.filter(|file| blob.is_closed() || files::limit_of(&file.path).is_none());
        if let Some(rewritten) = rewrite(env, &from.join(inside), &blob.bytes, &memory, allowed) {
            blob.bytes = rewritten.bytes.into();
            made::record(plan, env, &new_path, &rewritten.sum)?;
            plan.note(format!(
                "The copy in {} keeps only the learnings that belong there.",
                env.short(&new_path)
            ));
        }
    }
    Ok(())
}

/// Takes the learnings out of our copies in files that were read from a folder, and are to be handed on.
pub fn take_out_of(plan: &mut Plan, env: &Env, folder: &Path, files: &mut Tree) {
    for (inside, blob, memory) in copies_in(env, files) {
        let Some(winner) = memory.winner().filter(|winner| !env.allows(&winner.path)) else {
            continue;
        };
        if let Some(rewritten) = rewrite(
            env,
            &file::resolve(&folder.join(inside)),
            &blob.bytes,
            &memory,
            None,
        ) {
            blob.bytes = rewritten.bytes.into();
            plan.note_withheld(
                &winner.path,
                format!(
                    "The copy of the learnings of {} is left out.",
                    memory.name()
                ),
            );
        }
    }
}

/// A text of a skill as a file of the project may hold it. Only the project's own skills keep their copy's learnings.
pub fn for_project(env: &Env, audiences: &Audiences, skill: &Skill, text: String) -> String {
    let Some(memory) = memory_of(env, text.as_bytes()) else {
        return text;
    };
    let allowed = match audiences.of(skill) {
        Audience::Project => Audience::Project.source(env, &memory, env.project()),
        Audience::User | Audience::Anyone => None,
    };
    match rewrite(env, &skill.file.real, text.as_bytes(), &memory, allowed) {
        Some(rewritten) => text::decode(&rewritten.bytes).text.into_owned(),
        None => text,
    }
}

/// The skill files that have a copy, each with the memory that it names.
fn copies_in<'a>(env: &Env, files: &'a mut Tree) -> Vec<(&'a Path, &'a mut Blob, Memory)> {
    let mut found = Vec::new();
    for (inside, leaf) in &mut files.leaves {
        if let Leaf::File(blob) = leaf
            && is_skill_file(inside)
            && let Some(memory) = memory_of(env, &blob.bytes)
        {
            found.push((inside.as_path(), blob, memory));
        }
    }
    found
}
