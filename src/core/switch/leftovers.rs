//! Removing the entries that disable removed skills, which would otherwise disable a later skill of the same name.

use std::path::Path;

use foldhash::HashSet;

use super::{edits::SwitchEdits, planner::switches_for};
use crate::core::{
    agent::{
        Agent, Listing, Scope, Skill,
        settings::switches::{Owner, Switch, SwitchEdit},
    },
    change::Plan,
    sys::{env::Env, error::Result},
};

/// Plans taking out the entries that disable removed skills. One that cannot be taken out becomes a note, and does
/// not stop the removal.
pub fn clear_entries(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    removed: &[&Skill],
) -> Result<()> {
    let removed_files: HashSet<&Path> = removed.iter().map(|skill| &*skill.file.real).collect();
    let has_namesake = |name: &str| {
        listing
            .answering_to(name)
            .iter()
            .any(|other| !removed_files.contains(&*other.file.real))
    };

    let mut edits = SwitchEdits::new(env);
    for skill in removed {
        for agent in Agent::all() {
            let seen = listing.seen_by(skill, agent);
            for switch in switches_for(listing, agent, &seen) {
                if !switch.is_off() || !switch.target.is_exact() || switch.owner != Owner::Skilldeck
                {
                    continue;
                }
                let is_by_name = switch.target.name().is_some();
                if is_by_name
                    && (has_namesake(seen.name())
                        || may_serve_other_projects(env, agent, skill, switch))
                {
                    continue;
                }
                let file = edits.file(agent, &switch.file)?;
                file.take_word(seen.name());
                file.push(SwitchEdit::Clear(switch.target.clone()));
            }
        }
    }
    for error in edits.add_to(plan) {
        plan.note(format!(
            "An entry that disables what is removed stays, because {}.",
            error.message
        ));
    }
    Ok(())
}

/// Whether a project's skill is named in the user's settings, in a file where disabling it would not have put it.
fn may_serve_other_projects(env: &Env, agent: Agent, skill: &Skill, switch: &Switch) -> bool {
    let usual_file = agent
        .profile()
        .switches
        .map(|format| format.file(env, Scope::Project));
    skill.scope() == Scope::Project
        && !switch.file.starts_with(env.project())
        && usual_file.as_ref() != Some(&switch.file)
}
