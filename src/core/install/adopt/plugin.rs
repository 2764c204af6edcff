//! Keeping some skills of a plugin. Claude Code cannot switch off one, so the wanted ones are adopted and the plugin is
//! switched off.

use std::collections::HashSet;

use crate::core::{
    agent::{Agent, Listing, Skill, Why, profiles::claude},
    change::Plan,
    sys::{
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

pub(super) fn ensure_can_be_left(listing: &Listing, skill: &Skill) -> Result<()> {
    let in_claude = listing.seen_by(skill, Agent::Claude);
    if in_claude.root.plugin.is_none()
        || in_claude.why == Why::Elsewhere
        || skill.real_folder().is_none()
    {
        let message = format!("{} is no skill of a plugin of Claude Code", skill.name());
        return Err(Error::refused(message)
            .hint("Other agents can switch off the skills that you do not want."));
    }
    Ok(())
}

/// Switches off the plugins of the skills that have been adopted, and says what goes with each.
pub(super) fn switch_off(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    kept: &[&Skill],
) -> Result<()> {
    let mut done = HashSet::new();
    for plugin in kept
        .iter()
        .filter_map(|skill| skill.root.plugin.as_ref())
        .filter(|plugin| done.insert(&plugin.id))
    {
        claude::plugins::plan_switch_off(plan, env, &plugin.id)?;

        let is_lost = |skill: &&Skill| {
            skill
                .root
                .plugin
                .as_ref()
                .is_some_and(|own| own.id == plugin.id)
                && kept.iter().all(|kept| kept.file.real != skill.file.real)
        };
        let skills: Vec<_> = listing
            .skills
            .iter()
            .filter(is_lost)
            .map(|skill| skill.name().to_owned())
            .collect();
        let mut losses = Vec::new();
        for (what, names) in [("skills and commands", skills)]
            .into_iter()
            .chain(claude::plugins::other_parts(&plugin.folder))
        {
            if !names.is_empty() {
                losses.push(format!("its {what} ({})", text::some_of(&names)));
            }
        }
        let losses = if losses.is_empty() {
            "nothing else".to_owned()
        } else {
            text::all_of(&losses)
        };
        plan.note(format!(
            "The plugin {} is switched off in Claude Code, and with it go {losses}.",
            plugin.name
        ));
    }
    for skill in kept.iter().filter(|skill| {
        skill
            .source()
            .is_ok_and(|source| source.contains("CLAUDE_PLUGIN_ROOT"))
    }) {
        plan.note(format!(
            "{} names CLAUDE_PLUGIN_ROOT, which is set only inside a plugin.",
            file::name_of(file::parent(skill.path()))
        ));
    }
    Ok(())
}
