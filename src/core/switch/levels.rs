//! Giving skills a level in one agent: in full, by name only, only when typed, or off.

use std::path::Path;

use super::{
    edits::SwitchEdits,
    planner::{new_entry, switches_for},
};
use crate::core::{
    agent::{
        Agent, Listing, Scope, Skill, View,
        placement::Destination,
        settings::switches::{Level, Owner, Switch, SwitchEdit, SwitchEntry, SwitchFormat, Target},
    },
    change::Plan,
    sys::{
        env::Env,
        error::{Error, Result},
        text,
    },
};

#[derive(Debug, Clone)]
pub struct WantedLevel {
    pub agent: Agent,
    /// The skill as that agent sees it.
    pub skill: Skill,
    pub level: Level,
}

/// Why skilldeck cannot change a skill's level in an agent, if it cannot.
pub fn obstacle(env: &Env, listing: &Listing, agent: Agent, skill: &Skill) -> Option<String> {
    let Some(format) = agent.profile().switches else {
        return Some(format!(
            "{} has no setting for single skills.",
            agent.title()
        ));
    };
    if let Some(plugin) = &skill.root.plugin
        && let Some(obstacle) = format.plugin_obstacle()
    {
        return Some(format!("{} {obstacle} {}.", agent.title(), plugin.name));
    }
    let deciding = switches_for(listing, agent, skill).pop()?;
    let is_fixed =
        deciding.owner != Owner::Skilldeck || matches!(deciding.target, Target::Everything);
    if !is_fixed {
        return None;
    }
    Some(format!(
        "A setting in {} overrules any that skilldeck would write.",
        env.short(&deciding.file)
    ))
}

/// Plans all choices as one change, for the user or for this project alone.
pub fn plan(
    env: &Env,
    listing: &Listing,
    choices: &[WantedLevel],
    destination: Destination,
) -> Result<Plan> {
    let mut plan = Plan::new(title(choices));
    let mut edits = SwitchEdits::new(env);
    for choice in choices {
        let Some(format) = choice.agent.profile().switches else {
            continue;
        };
        let user_file = format.file(env, Scope::User);
        let project_file = format.file(env, Scope::Project);
        let is_out_of_reach = format.goes_by_path() && choice.skill.scope() != Scope::Project;
        if destination == Destination::Project && (user_file == project_file || is_out_of_reach) {
            let message = format!(
                "{} has no such setting for one project",
                choice.agent.title()
            );
            return Err(Error::refused(message).hint("Make the change for all your projects."));
        }

        let barred = &listing
            .inventory
            .layout
            .settings(View::Agent(choice.agent))
            .project_barred;
        if destination == Destination::Project
            && let Some(reason) = barred
        {
            let error = Error::refused(format!(
                "a setting for this project would not count, since {}",
                reason.text
            ));
            return Err(error.hint("Make the change for all your projects."));
        }

        // An entry for a project's skill in the user's file would also apply to its namesakes in other projects.
        let is_for_project =
            destination == Destination::Project || choice.skill.scope() == Scope::Project;
        let setter = Setter {
            env,
            format,
            choice,
            path: if is_for_project {
                &project_file
            } else {
                &user_file
            },
            spares_user_file: is_for_project && user_file != project_file,
        };
        setter.add_edits(
            &mut edits,
            &switches_for(listing, choice.agent, &choice.skill),
        )?;
    }
    match edits.add_to(&mut plan).into_iter().next() {
        Some(error) => Err(error),
        None => Ok(plan),
    }
}

/// Counts the choices by level, as in "Set 12 skills to name-only and 1 skill to off".
fn title(choices: &[WantedLevel]) -> String {
    let mut levels: Vec<_> = choices.iter().map(|choice| choice.level).collect();
    levels.sort();
    let mut parts = Vec::new();
    for alike in levels.chunk_by(Level::eq) {
        parts.push(format!(
            "{} to {}",
            text::count(alike.len(), "skill"),
            alike[0]
        ));
    }
    if parts.is_empty() {
        "Change no skill".to_owned()
    } else {
        format!("Set {}", parts.join(" and "))
    }
}

/// One choice, and the settings file that is to hold it.
struct Setter<'a> {
    env: &'a Env,
    format: &'a dyn SwitchFormat,
    choice: &'a WantedLevel,
    path: &'a Path,
    /// Whether the entries that hold for the user's other projects have to stay.
    spares_user_file: bool,
}

impl Setter<'_> {
    /// Clears the skill's own entries that are in the way, and writes one where the rest would not give the level.
    fn add_edits(&self, edits: &mut SwitchEdits, switches: &[&Switch]) -> Result<()> {
        let WantedLevel {
            agent,
            skill,
            level,
        } = self.choice;
        let mut remaining = None;
        let mut own_entry = None;
        for switch in switches {
            if !self.may_clear(switch) {
                remaining = Some(switch);
            } else if switch.file == self.path && self.format.writes(&switch.target) {
                own_entry = Some(switch);
            } else {
                edits
                    .file(*agent, &switch.file)?
                    .push(SwitchEdit::Clear(switch.target.clone()));
            }
        }

        let file = edits.file(*agent, self.path)?;
        file.take_word(skill.name());
        if *level == Level::Full
            && remaining.is_none_or(|switch| switch.position.level() == Level::Full)
        {
            if let Some(entry) = own_entry {
                file.push(SwitchEdit::Clear(entry.target.clone()));
            }
            return Ok(());
        }

        let Some(value) = self.format.value_of(*level) else {
            let message = format!(
                "{} cannot set {} to {level} in {}",
                agent.title(),
                skill.name(),
                self.env.short(self.path)
            );
            return Err(Error::refused(message)
                .hint("Change the setting that holds for all your projects."));
        };
        if *level == Level::Off
            && let Some(word) = own_entry.and_then(|entry| entry.word.as_deref())
        {
            file.remember_word(skill.name(), word);
        }
        let is_deciding = own_entry
            .zip(switches.last())
            .is_some_and(|(own, last)| std::ptr::eq(*own, *last));
        file.push(SwitchEdit::Set(SwitchEntry {
            is_deciding,
            ..new_entry(skill, value)
        }));
        Ok(())
    }

    fn may_clear(&self, switch: &Switch) -> bool {
        let is_users = switch.file != self.path && !switch.file.starts_with(self.env.project());
        switch.owner == Owner::Skilldeck
            && switch.target.is_exact()
            && !(is_users && self.spares_user_file)
    }
}
