//! Making one skill load its own learnings.

use std::path::Path;

use crate::core::{
    change::Plan,
    host::{Scope, Skill, settings::claude},
    remedy::Remedy,
    skill::{
        frontmatter,
        loader::{self, LoaderKind},
        markdown,
    },
    sys::{
        config_file::{self, Dialect},
        env::Env,
        error::{Error, Result},
        text,
    },
};

const RULE: &str = "Bash(skilldeck memory inject *)";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Needs skilldeck, and passes Claude Code's permissions with one narrow rule.
    Ours,
    /// The awk one-liner, which needs only a shell.
    Portable,
}

pub fn plan(env: &Env, skill: &Skill, style: Style) -> Result<Plan> {
    let name = skill.memory_name();
    if let Some(plugin) = &skill.root.plugin {
        return Err(Error::refused(format!(
            "{} belongs to the plugin {}, whose next update would drop the edit",
            skill.name(),
            plugin.name
        ))
        .hint(Remedy::UseHook));
    }
    if !loader::is_inert_name(&name) {
        return Err(Error::refused(format!(
            "the name \"{name}\" cannot be put into a command safely"
        ))
        .hint(Remedy::RenameOrUseHook));
    }
    let (kind, script) = if style == Style::Ours {
        (LoaderKind::Ours, loader::ours(&name))
    } else {
        (LoaderKind::OneLiner, loader::one_liner(&name))
    };
    let mut plan = Plan::new(format!("Make {} load its learnings", skill.name()));
    match &skill.file.loader {
        Some(old) if old.kind == LoaderKind::Custom => {
            return Err(Error::refused(format!(
                "{} already has a loader of its own",
                skill.name()
            ))
            .hint("Take that command out first."));
        }
        Some(old) if old.kind == LoaderKind::OneLiner && kind != old.kind => plan
            .note("This replaces the one-liner, which Claude Code's default permissions refuse."),
        _ => {}
    }
    plan.edit(&skill.file.real, |old| {
        let decoded = Some(text::decode(old)).filter(|decoded| !decoded.lossy);
        let decoded = decoded.ok_or_else(|| {
            Error::refused(format!("{} is not valid UTF-8", skill.path.display()))
                .hint("Save it as UTF-8.")
        })?;
        Ok(text::encode_like(
            old,
            &with_loader(&decoded.text, kind, &script),
        ))
    })?;
    if style == Style::Portable {
        plan.note("The one-liner needs sh and awk. Claude Code refuses its loop and aborts the skill, unless all of Bash is allowed, as by `allowed-tools: Bash`.");
        return Ok(plan);
    }
    allow(&mut plan, &claude::user_file(env))?;
    if skill.scope() == Scope::Project {
        let owner = env
            .up_to_top()
            .find(|folder| skill.root.path.starts_with(folder))
            .unwrap_or(env.project());
        allow(&mut plan, &claude::shared_file(owner))?;
        plan.note("Commit .claude/settings.json with the skill, or it aborts for teammates. Without skilldeck, they get the skill without its learnings.");
    }
    if env.which("skilldeck").is_none() {
        plan.note("skilldeck is not on PATH, so the loader prints nothing until it is.");
    }
    Ok(plan)
}

fn allow(plan: &mut Plan, path: &Path) -> Result<()> {
    plan.edit(path, |old| {
        config_file::edit_json(path, old, Dialect::Json, |root| {
            let rules = root
                .object_value_or_create("permissions")?
                .array_value_or_create("allow")?;
            if config_file::strings_in(&rules, |rule| rule == RULE).is_empty() {
                rules.append(RULE.into());
            }
            Some(())
        })
    })
}

/// In the place of an older loader, else after the title, else at the top of the body.
fn with_loader(source: &str, kind: LoaderKind, script: &str) -> String {
    let (start, end) = (
        frontmatter::layout(source).body,
        text::line_end(source.as_bytes()),
    );
    let body = &source[start..];
    match loader::find(body) {
        Some(old) if old.kind == kind => return source.to_owned(),
        Some(old) => {
            return format!(
                "{}!`{script}`{}",
                &source[..start + old.span.start],
                &body[old.span.end..]
            );
        }
        None => {}
    }
    let fences = markdown::fences(body);
    let first_heading = text::lines(body).find(|(offset, line)| {
        markdown::heading_level(line).is_some() && !markdown::within(&fences, *offset)
    });
    let at = start
        + first_heading
            .filter(|(_, line)| markdown::heading_level(line) == Some(1))
            .map_or(0, |(offset, line)| offset + line.len());
    let (before, after) = source.split_at(at);
    let opening = if before.is_empty() {
        String::new()
    } else {
        end.repeat(if before.ends_with(['\n', '\r']) { 1 } else { 2 })
    };
    let closing = if after.is_empty() || after.starts_with(['\n', '\r']) {
        ""
    } else {
        end
    };
    format!("{before}{opening}## Project Overrides{end}!`{script}`{end}{closing}{after}")
}
