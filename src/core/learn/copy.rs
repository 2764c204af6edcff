//! The fallback: a skill's learnings as plain text in its own file, for wherever no hook reaches.
//!
//! Every plan that changes learnings goes through `keep_current`, so that the copies change with them.

use crate::core::{
    change::Plan,
    host::{Listing, Scope, Skill},
    memory::{Memory, Tier},
    remedy::Remedy,
    skill::{
        frontmatter,
        loader::{self, LoaderKind},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        text::{self, regex},
    },
};

/// How a skill's copy relates to its learnings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyState {
    /// It holds them all.
    Current,
    /// It is as it should be, but serves every project, and so can only point at this one's file.
    PointsToProject,
    Stale,
}

/// Whether the copy in a skill holds its learnings as they are now.
pub fn state(skill: &Skill, memory: &Memory) -> CopyState {
    let source = skill.source().unwrap_or_default();
    let is_current =
        copy_in(&source).is_some_and(|marked| loader::is_copy_of(marked, &text_for(skill, memory)));
    if !is_current {
        CopyState::Stale
    } else if !is_of_project(skill)
        && memory
            .winner()
            .is_some_and(|winner| winner.tier != Tier::User)
    {
        CopyState::PointsToProject
    } else {
        CopyState::Current
    }
}

/// The copy, with its marks, that a skill should have.
pub(super) fn marked_for(skill: &Skill, memory: &Memory) -> String {
    loader::marked_copy(memory.name(), &text_for(skill, memory))
}

/// Says in a plan whom a copy will reach, where that may come as a surprise.
pub(super) fn note_reach(plan: &mut Plan, skill: &Skill, memory: &Memory) {
    let wins_in_user_tier = memory
        .winner()
        .is_some_and(|winner| winner.tier == Tier::User);
    if !is_of_project(skill) {
        plan.note("This skill serves every project, so it gets only the learnings in ~/.claude, and a line that points to a project's own.");
    } else if wins_in_user_tier {
        plan.note("These learnings are from ~/.claude. In the project's skill, they reach whoever shares it.");
    }
}

/// Adds to a plan the changes to the copies of whatever learnings it changes. A copy that cannot follow gets a note.
pub fn keep_current(mut plan: Plan, env: &Env, listing: &Listing) -> Plan {
    for skill in listing.skills.iter().filter(|skill| has_copy(skill)) {
        if let Err(error) = update_copy(&mut plan, env, skill) {
            let note = format!(
                "The copy in {} is now out of date, since {}.",
                env.short(skill.path()),
                error.message
            );
            plan.note_with_remedy(note, Remedy::CopyLearningsIn);
        }
    }
    plan
}

/// Whether a skill's learnings come from a copy in its text.
pub fn has_copy(skill: &Skill) -> bool {
    skill
        .file
        .loader
        .as_ref()
        .is_some_and(|loader| loader.kind == LoaderKind::Copy)
}

/// Plans rewriting a skill's copy, if the plan changes the learnings that it holds.
fn update_copy(plan: &mut Plan, env: &Env, skill: &Skill) -> Result<()> {
    let name = skill.memory_name();
    let after = Memory::after(plan, env, &name)?;
    if text_for(skill, &Memory::resolve(env, &name)?) == text_for(skill, &after) {
        return Ok(());
    }
    if skill.root.plugin.is_some() {
        return Err(Error::refused("it belongs to a plugin"));
    }

    plan.edit(&skill.file.real, |old| {
        let source = text::decode(old);
        match copy_in(&source.text) {
            None => Ok(old.to_vec()),
            Some(_) if source.lossy => Err(Error::refused("the file is not valid UTF-8")),
            Some(marked) if loader::is_edited_copy(marked) => {
                Err(Error::refused("it was edited by hand"))
            }
            Some(marked) => {
                let new =
                    marked_for(skill, &after).replace('\n', text::line_end(source.text.as_bytes()));
                Ok(text::encode_like(old, &source.text.replace(marked, &new)))
            }
        }
    })?;
    plan.note(format!(
        "The copy in {} changes with it.",
        env.short(skill.path())
    ));
    if is_of_project(skill) {
        note_reach(plan, skill, &after);
    }
    Ok(())
}

/// The copy in a skill's text, with its marks.
fn copy_in(source: &str) -> Option<&str> {
    let body = frontmatter::body(source);
    let copy = loader::find_all(body)
        .into_iter()
        .find(|loader| loader.kind == LoaderKind::Copy)?;
    Some(&body[copy.span])
}

fn is_of_project(skill: &Skill) -> bool {
    matches!(skill.scope(), Scope::Project | Scope::Repository)
}

/// What stands between the marks. One project's learnings never go into a skill that other projects use.
fn text_for(skill: &Skill, memory: &Memory) -> String {
    let section = if is_of_project(skill) {
        memory.section()
    } else {
        memory.section_for_every_project()
    };

    let mut paragraphs = Vec::new();
    if !section.trim().is_empty() {
        paragraphs
            .push("Follow these learnings, which the user has recorded for this skill:".to_owned());
        paragraphs.push(as_plain_text(section.trim()));
    }
    if !is_of_project(skill) {
        let name = memory.name();
        paragraphs.push(format!(
            "If the project has `.specweave/skill-memories/{name}.md` or `.claude/skill-memories/{name}.md`, read the first of them, and follow its learnings instead of any here."
        ));
    }
    paragraphs.join("\n\n")
}

/// Takes from a learning whatever an agent would run or replace in a skill's text, and whatever would end the copy.
fn as_plain_text(section: &str) -> String {
    let text = section
        .replace("!`", "! `")
        .replace("```!", "``` !")
        .replace(loader::COPY_MARK, "skilldeck learnings");
    regex!(r"\\?\$(\d|ARGUMENTS)")
        .replace_all(&text, r"\$$$1")
        .into_owned()
}
