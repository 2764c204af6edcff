//! The entries that disable skills which are being removed or moved. None may stay to catch a later namesake.

use std::path::Path;

use foldhash::HashSet;

use super::{
    edits::SwitchEdits,
    planner::{new_entry, switches_for},
};
use crate::core::{
    change::Plan,
    host::{
        Host, Listing, Scope, Skill,
        switches::{Entry, Keeper, Switch, SwitchEdit, Target, Value},
    },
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
        for host in Host::all() {
            let seen = listing.seen_by(skill, host);
            for switch in switches_for(listing, host, &seen) {
                if !switch.is_off()
                    || !switch.target.is_exact()
                    || switch.keeper != Keeper::Skilldeck
                {
                    continue;
                }
                let is_by_name = switch.target.name().is_some();
                if is_by_name
                    && (has_namesake(seen.name())
                        || may_serve_other_projects(env, host, skill, switch))
                {
                    continue;
                }
                let file = edits.file(host, &switch.file)?;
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
fn may_serve_other_projects(env: &Env, host: Host, skill: &Skill, switch: &Switch) -> bool {
    let usual_file = host
        .agent()
        .switches
        .map(|format| format.file(env, Scope::Project));
    skill.scope() == Scope::Project
        && !switch.file.starts_with(env.top())
        && usual_file.as_ref() != Some(&switch.file)
}

/// Plans carrying the entries that disable a skill by its file over to the file's new place.
pub fn follow_move(
    edits: &mut SwitchEdits,
    listing: &Listing,
    skill: &Skill,
    new_file: &Path,
) -> Result<()> {
    for host in Host::all() {
        let seen = listing.seen_by(skill, host);
        if let Some(switch) = switches_for(listing, host, &seen).last()
            && switch.is_off()
            && switch.keeper == Keeper::Skilldeck
            && matches!(switch.target, Target::File(_))
        {
            let file = edits.file(host, &switch.file)?;
            file.push(SwitchEdit::Clear(switch.target.clone()));
            file.push(SwitchEdit::Set(Entry {
                real: new_file.to_owned(),
                ..new_entry(&seen, Value::Off)
            }));
        }
    }
    Ok(())
}
