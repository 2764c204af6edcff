//! Making one skill load its own learnings, by putting a loader into it.

use crate::core::{
    agent::{Agent, Listing, Skill},
    change::Plan,
    learn::memory::{Memory, copy},
    skill::{frontmatter, loader, loader::LoaderKind, markdown},
    sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
        text,
    },
};

/// Which loader is put in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// skilldeck's own, which passes an agent's permissions with one narrow rule.
    Skilldeck,
    /// The awk one-liner, which needs only a shell.
    Portable,
    /// A copy of the learnings as plain text, which needs nothing of the agent.
    Plain,
}

/// Plans putting a loader into a skill, with the permission that it needs.
pub fn plan(env: &Env, listing: &Listing, skill: &Skill, style: Style) -> Result<Plan> {
    refuse_if_unsuitable(skill)?;
    let name = skill.memory_name();
    let memory = Memory::resolve(env, &name)?;
    let mut plan = Plan::new(format!("Make {} load its learnings", skill.name()));
    let (kind, loader_text) = match style {
        Style::Skilldeck => (
            LoaderKind::Skilldeck,
            format!("!`{}`", loader::skilldeck_command(&name)),
        ),
        Style::Portable => (
            LoaderKind::OneLiner,
            format!("!`{}`", loader::one_liner(&name)),
        ),
        Style::Plain => (
            LoaderKind::Copy,
            copy::new_copy(&mut plan, env, skill, &memory)?,
        ),
    };
    if style == Style::Skilldeck && present_loader(skill) == Some(LoaderKind::OneLiner) {
        plan.note("This replaces the one-liner, which Claude Code's default permissions refuse.");
    }
    plan.edit(skill.path(), |old| {
        let decoded = text::decode(old);
        if decoded.lossy {
            return Err(
                Error::refused(format!("{} is not valid UTF-8", skill.path.display()))
                    .hint("Save it as UTF-8."),
            );
        }
        let source = copy::with_authors_text_unmarked(env, skill, &memory, &decoded.text);
        Ok(text::encode_like(
            old,
            &with_loader(&source, kind, &loader_text),
        ))
    })?;

    match style {
        Style::Skilldeck => allow_our_loader(&mut plan, env, skill)?,
        Style::Plain => {
            plan.note("The copy changes whenever you change the learnings in skilldeck.");
        }
        Style::Portable => {
            let note = "The one-liner needs sh and awk. Claude Code refuses its loop and aborts the skill, \
                unless all of Bash is allowed, as by `allowed-tools: Bash`.";
            plan.note(note);
        }
    }
    listing.note_namesakes(&mut plan, env, skill);
    Ok(plan)
}

fn present_loader(skill: &Skill) -> Option<LoaderKind> {
    skill.file.loader.as_ref().map(|loader| loader.kind)
}

fn refuse_if_unsuitable(skill: &Skill) -> Result<()> {
    if let Some(plugin) = &skill.root.plugin {
        let message = format!(
            "{} belongs to the plugin {}, whose next update would drop the edit",
            skill.name(),
            plugin.name
        );
        return Err(Error::refused(message).hint(Remedy::UseHook));
    }
    let name = skill.memory_name();
    if !loader::is_inert_name(&name) {
        let message = format!("the name \"{name}\" cannot be put into a command safely");
        return Err(Error::refused(message).hint(Remedy::RenameOrUseHook));
    }
    if present_loader(skill) == Some(LoaderKind::Custom) {
        let message = format!("{} already has a loader of its own", skill.name());
        return Err(Error::refused(message).hint("Take that command out first."));
    }
    Ok(())
}

fn allow_our_loader(plan: &mut Plan, env: &Env, skill: &Skill) -> Result<()> {
    for permissions in Agent::all().filter_map(|agent| agent.profile().permissions) {
        permissions.allow_loader(plan, env, skill)?;
    }
    if env.which("skilldeck").is_none() {
        plan.note("skilldeck is not on PATH, so the loader prints nothing until it is.");
    }
    Ok(())
}

/// Gives a skill's text with this loader, in the place of an older one or else in a new section.
fn with_loader(source: &str, kind: LoaderKind, loader_text: &str) -> String {
    let line_end = text::line_end(source.as_bytes());
    let loader_text = loader_text.replace('\n', line_end);
    let body_start = frontmatter::layout(source).body;
    let (header, body) = source.split_at(body_start);
    if let Some(old) = loader::find(body) {
        if old.kind == kind && kind != LoaderKind::Copy {
            return source.to_owned();
        }
        return format!(
            "{header}{}{loader_text}{}",
            &body[..old.span.start],
            &body[old.span.end..]
        );
    }

    let (before, after) = source.split_at(body_start + end_of_title(body));
    let breaks_before = match before.chars().last() {
        None => 0,
        Some('\n' | '\r') => 1,
        Some(_) => 2,
    };
    let opening = line_end.repeat(breaks_before);
    let closing = if after.is_empty() || after.starts_with(['\n', '\r']) {
        ""
    } else {
        line_end
    };
    format!(
        "{before}{opening}## Project Overrides{line_end}{loader_text}{line_end}{closing}{after}"
    )
}

/// Where a body's title ends. A body whose first heading is no title gives 0.
fn end_of_title(body: &str) -> usize {
    let fences = markdown::fences(body);
    for (offset, line) in text::lines(body) {
        if let Some(level) = markdown::heading_level(line)
            && !markdown::within(&fences, offset)
        {
            return if level == 1 { offset + line.len() } else { 0 };
        }
    }
    0
}
