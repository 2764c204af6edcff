//! Keeping skills switched as they are, while a cure or a move changes their names or their places.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashSet;

use super::{
    edits::SwitchEdits,
    planner::{new_entry, switches_for},
};
use crate::core::{
    agent::{
        Agent, Listing, Scope, Skill, Status, Why,
        discovery::forecast::Forecast,
        settings::switches::{Owner, Switch, SwitchEdit, Target, Value},
    },
    change::Plan,
    sys::{env::Env, error::Result},
};
/// A skill that a plan changes, and where its file will really be.
pub struct Changed<'a> {
    pub skill: &'a Skill,
    pub real: PathBuf,
}

/// A changed skill that would be switched off, with a sentence that says where.
pub struct SideEffect {
    /// Where its file lies now.
    pub real: Arc<Path>,
    pub cause: String,
}

/// What an agent that did not see a skill gets, where all that saw it have it switched off.
#[derive(Clone, Copy, PartialEq)]
pub enum Newcomers {
    HaveItOff,
    LoadIt,
}

/// Adds to a plan the entries that keep changed skills off, or restricted, wherever they are so now, and says what
/// else changes for the agents. It gives the side effects that no entry can prevent.
pub fn keep_switches(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    forecast: &Forecast,
    changed: &[Changed],
    newcomers: Newcomers,
) -> Result<Vec<SideEffect>> {
    let mut edits = SwitchEdits::new(env);
    let mut kept_off = HashSet::default();
    let mut side_effects = Vec::new();
    for Changed { skill, real } in changed {
        let Some(new) = forecast.after.at(real) else {
            continue;
        };
        let present = listing.present_agents();
        let is_off_everywhere = newcomers == Newcomers::HaveItOff
            && skill.agents.is_disjoint(present)
            && present
                .iter()
                .any(|agent| listing.seen_by(skill, agent).status() == Status::Disabled);

        for agent in present {
            let before = listing.seen_by(skill, agent);
            let after = forecast.after.seen_by(new, agent);
            if before.status().is_loaded() && after.status() == Status::Disabled {
                side_effects.push(SideEffect {
                    real: skill.file.real.clone(),
                    cause: format!(
                        "{} would be switched off in {}",
                        skill.name(),
                        agent.title()
                    ),
                });
            }
            let Some(format) = agent.profile().switches else {
                continue;
            };

            let old_switch = switches_for(listing, agent, &before).pop();
            let value = match old_switch {
                Some(switch) if switch.is_off() => Value::Off,
                Some(Switch {
                    word: Some(word),
                    target,
                    ..
                }) if target.is_exact() => Value::Word(word.clone()),
                _ if is_off_everywhere => Value::Off,
                _ => continue,
            };
            let new_switch = switches_for(listing, agent, &after).pop();
            let still_applies = new_switch.is_some_and(|switch| {
                let says_the_same = switch.is_off()
                    || value == Value::Word(switch.word.clone().unwrap_or_default());
                // A skill that moves to the user's scope is loaded in other projects too, where this project's settings
                // do not apply.
                says_the_same
                    && (after.scope() == before.scope()
                        || after.scope() != Scope::User
                        || !env.is_in_project(&switch.file))
            });
            if still_applies || after.why == Why::Elsewhere {
                continue;
            }

            if let Some(switch) = old_switch
                && switch.owner == Owner::Skilldeck
                && is_left_over(&forecast.after, &switch.target)
            {
                edits
                    .file(agent, &switch.file)?
                    .push(SwitchEdit::Clear(switch.target.clone()));
            }
            if value == Value::Off {
                plan.note(format!("{} stays switched off.", after.name()));
                kept_off.insert((agent, after.name().to_owned()));
            }
            edits
                .file(agent, &format.file(env, after.scope()))?
                .push(SwitchEdit::Set(new_entry(&after, value)));
        }
    }

    if let Some(error) = edits.add_to(plan).into_iter().next() {
        return Err(error);
    }
    forecast.note(plan, env, &kept_off);
    Ok(side_effects)
}

/// Carries over the switches that name a skill by its path, whether or not the agent will find the skill from here.
/// It gives each agent with the names that stay off there.
pub fn follow_paths(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    changed: &[Changed],
) -> Result<HashSet<(Agent, String)>> {
    let mut kept_off = HashSet::default();
    let mut edits = SwitchEdits::new(env);
    for Changed { skill, real } in changed
        .iter()
        .filter(|changed| *changed.skill.file.real != *changed.real)
    {
        for agent in listing.present_agents() {
            for switch in switches_for(listing, agent, &listing.seen_by(skill, agent)) {
                if switch.is_off()
                    && switch.owner == Owner::Skilldeck
                    && matches!(switch.target, Target::File(_))
                {
                    let mut entry = new_entry(skill, Value::Off);
                    entry.real = real.clone();
                    let file = edits.file(agent, &switch.file)?;
                    file.push(SwitchEdit::Clear(switch.target.clone()));
                    file.push(SwitchEdit::Set(entry));
                    kept_off.insert((agent, skill.name().to_owned()));
                }
            }
        }
    }
    edits
        .add_to(plan)
        .into_iter()
        .next()
        .map_or(Ok(kept_off), Err)
}

/// Whether an entry names a file that no longer exists. An entry by name stays, since it may serve other projects too.
fn is_left_over(after: &Listing, target: &Target) -> bool {
    matches!(target, Target::File(path) if after.at(path).is_none())
}
