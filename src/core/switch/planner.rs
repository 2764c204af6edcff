//! Working out which entries in the agents' settings switch a skill off or on.

use std::{collections::BTreeMap, path::PathBuf};

use super::{edits::SwitchEdits, link_in};
use crate::core::{
    agent::{
        Agent, Listing, Scope, Skill, Status, View, Why,
        discovery::root::Approach,
        placement,
        placement::{Destination, Placement},
        settings::switches::{Owner, Switch, SwitchEdit, SwitchEntry, SwitchFormat, Target, Value},
    },
    change::Plan,
    sys::{env::Env, error::Result, file, remedy::Remedy},
};

/// Collects the edits for one request, skill by skill.
pub struct Planner<'a> {
    env: &'a Env,
    listing: &'a Listing,
    pub plan: Plan,
    pub edits: SwitchEdits<'a>,
    /// Why some agent cannot do what was asked.
    pub obstacles: Vec<String>,
    /// The skills that each agent loses, and where: in all of the user's projects, or in this one.
    switched_off: BTreeMap<(Agent, Destination), Vec<Skill>>,
}

impl<'a> Planner<'a> {
    pub fn new(env: &'a Env, listing: &'a Listing, title: String) -> Self {
        Self {
            env,
            listing,
            plan: Plan::new(title),
            edits: SwitchEdits::new(env),
            obstacles: Vec::new(),
            switched_off: BTreeMap::new(),
        }
    }

    /// Switches a skill off in every agent in question that loads it.
    pub fn disable(&mut self, skill: &Skill) -> Result<()> {
        let sightings = self.seen_by_agents(skill);
        let is_read = |seen: &Skill| seen.status().is_loaded() || seen.status() == Status::Disabled;
        if !sightings.iter().any(|(_, seen)| is_read(seen)) {
            let nearest = sightings
                .iter()
                .min_by_key(|(_, seen)| seen.why == Why::Elsewhere);
            let obstacle = match nearest.and_then(|(_, seen)| seen.reason(self.env)) {
                Some(reason) => format!("{} is not loaded: {}", skill.name(), reason.text),
                None => format!("no present agent loads {}", skill.name()),
            };
            self.obstacles.push(obstacle);
        }

        for (agent, seen) in sightings {
            if seen.status().is_loaded() {
                self.disable_in(agent, &seen)?;
            } else if let Why::BeatenBy(other) = &seen.why {
                self.obstacles.push(format!(
                    "{} loads {} instead, which stays on",
                    agent.title(),
                    self.env.short(other)
                ));
            }
        }
        Ok(())
    }

    /// Switches a skill on wherever it is off. In an agent's own view, one that the agent does not read is linked.
    pub fn enable(&mut self, skill: &Skill) -> Result<()> {
        if skill.is_uninstalled() {
            return link_in::add_to(&mut self.plan, self.env, self.listing, skill);
        }
        for (agent, seen) in self.seen_by_agents(skill) {
            if seen.status() == Status::Disabled {
                self.enable_in(agent, &seen)?;
            } else if seen.why == Why::Elsewhere && self.listing.view != View::All {
                self.link(skill, Placement::for_agents([agent]))?;
            }
        }
        Ok(())
    }

    fn seen_by_agents(&self, skill: &Skill) -> Vec<(Agent, Skill)> {
        let agents = self.listing.agents_in_question().iter();
        agents
            .map(|agent| (agent, self.listing.seen_by(skill, agent)))
            .collect()
    }

    fn disable_in(&mut self, agent: Agent, skill: &Skill) -> Result<()> {
        let Some(format) = agent.profile().switches else {
            self.obstacles.push(format!(
                "{} has no setting that disables a skill, and still loads {}",
                agent.title(),
                skill.name()
            ));
            return Ok(());
        };
        if skill.root.plugin.is_some()
            && let Some(obstacle) = format.plugin_obstacle()
        {
            self.obstacles
                .push(format!("{} {obstacle} of {}", agent.title(), skill.name()));
            return Ok(());
        }

        let switches = switches_for(self.listing, agent, skill);
        let deciding = switches.last().copied();
        if let Some(switch) = deciding
            && switch.owner != Owner::Skilldeck
        {
            let obstacle = format!(
                "In {}, {} is kept on by a setting in {}, which overrules any that skilldeck would write",
                agent.title(),
                skill.name(),
                self.env.short(&switch.file)
            );
            self.obstacles.push(obstacle);
            return Ok(());
        }
        let scope = if format.goes_by_path() {
            skill.scope()
        } else {
            self.listing.owning_scope(skill)
        };
        let path = file_to_disable_in(self.env, format, scope, deciding);
        let is_own_entry = |switch: &Switch| switch.file == path && format.writes(&switch.target);

        let file = self.edits.file(agent, &path)?;
        file.take_word(skill.name());
        if switches.iter().copied().any(is_own_entry)
            && let Some(word) = deciding.and_then(|switch| switch.word.as_deref())
        {
            file.remember_word(skill.name(), word);
        }
        file.push(SwitchEdit::Set(SwitchEntry {
            is_deciding: deciding.is_some_and(is_own_entry),
            ..new_entry(skill, Value::Off)
        }));

        let is_for_project = path != format.file(self.env, Scope::User)
            || (scope == Scope::Project && format.writes_paths());
        let reach = if is_for_project {
            Destination::Project
        } else {
            Destination::User
        };
        self.switched_off
            .entry((agent, reach))
            .or_default()
            .push(skill.clone());
        Ok(())
    }

    /// Says in one sentence for each agent what is switched off there.
    pub fn note_switched_off(&mut self) {
        for ((agent, reach), skills) in &self.switched_off {
            let verb = if skills.len() == 1 { "is" } else { "are" };
            self.plan.note(format!(
                "{} {verb} switched off in {}, {}.",
                Skill::names(skills),
                agent.title(),
                reach.reach()
            ));
        }
    }

    fn enable_in(&mut self, agent: Agent, skill: &Skill) -> Result<()> {
        let switches = switches_for(self.listing, agent, skill);
        let off: Vec<_> = switches
            .iter()
            .copied()
            .filter(|switch| switch.is_off())
            .collect();
        if skill.root.barrier.is_some() {
            self.add_fixed_obstacle(agent, skill);
            return Ok(());
        }
        if let Some(deciding) = off.last()
            && self.restore_earlier_word(agent, skill, deciding)?
        {
            return Ok(());
        }

        let is_fixed = off.iter().any(|switch| {
            matches!(switch.target, Target::Everything) || switch.owner != Owner::Skilldeck
        });
        if is_fixed {
            self.add_fixed_obstacle(agent, skill);
            return Ok(());
        }

        for switch in off {
            if switch.target.is_exact() {
                self.edits
                    .file(agent, &switch.file)?
                    .push(SwitchEdit::Clear(switch.target.clone()));
            }
        }
        // A pattern is about other skills too, so it stays, and this skill becomes an exception.
        let remaining = switches
            .iter()
            .rfind(|switch| !(switch.is_off() && switch.target.is_exact()));
        if let Some(pattern) = remaining
            && pattern.is_off()
        {
            let word = switches.iter().rev().find_map(|switch| switch.word.clone());
            let exception = new_entry(skill, word.map_or(Value::On, Value::Word));
            self.edits
                .file(agent, &pattern.file)?
                .push(SwitchEdit::Set(exception));
        }
        Ok(())
    }

    /// Gives a skill's entry the word that it had before it was disabled. Says whether there was one.
    fn restore_earlier_word(
        &mut self,
        agent: Agent,
        skill: &Skill,
        deciding: &Switch,
    ) -> Result<bool> {
        if !deciding.target.is_exact() || deciding.owner != Owner::Skilldeck {
            return Ok(false);
        }
        let file = self.edits.file(agent, &deciding.file)?;
        let Some(word) = file.take_word(skill.name()) else {
            return Ok(false);
        };
        self.plan.note(format!(
            "In {}, {} is \"{word}\" again, as it was.",
            agent.title(),
            skill.name()
        ));
        file.push(SwitchEdit::Set(SwitchEntry {
            is_deciding: true,
            ..new_entry(skill, Value::Word(word))
        }));
        Ok(true)
    }

    /// Reports that a skill is off for a cause that no entry of the user's can lift.
    fn add_fixed_obstacle(&mut self, agent: Agent, skill: &Skill) {
        let Some(reason) = skill.reason(self.env) else {
            return;
        };
        let advice = match &reason.remedy {
            Some(Remedy::Advice(advice)) => advice.trim_end_matches('.'),
            _ => "Another setting that skilldeck cannot change switches it off too",
        };
        self.obstacles.push(format!(
            "In {}, {} is {}. {advice}",
            agent.title(),
            skill.name(),
            reason.text
        ));
    }

    /// Links a skill for some agents, in the project if it is the project's.
    pub fn link(&mut self, skill: &Skill, wanted: Placement) -> Result<()> {
        let Some(folder) = skill.folder() else {
            self.obstacles.push(format!(
                "{} has no folder that could be linked",
                skill.name()
            ));
            return Ok(());
        };
        let destination = if skill.scope() == Scope::Project {
            Destination::Project
        } else {
            Destination::User
        };
        let is_below_top =
            destination == Destination::Project && self.env.folder() != destination.owner(self.env);
        for agent in &wanted.agents {
            if is_below_top && !agent.rules().looks_upwards() {
                self.obstacles.push(format!(
                    "{} reads a project's skills only where it is started at the project's top",
                    agent.title()
                ));
            }
        }
        let placement = Placement {
            destination,
            ..wanted
        };
        placement::link(
            &mut self.plan,
            self.env,
            &self.listing.inventory.layout,
            &file::resolve(folder),
            &placement,
        )
    }
}

/// An agent's switches that concern a skill, with the deciding one last.
pub fn switches_for<'a>(listing: &'a Listing, agent: Agent, skill: &Skill) -> Vec<&'a Switch> {
    let settings = listing.inventory.layout.settings(View::Agent(agent));
    settings.switches.matching(skill.as_switched())
}

/// The usual file for a skill's scope, unless the switch that decides now is in one that would overrule it.
fn file_to_disable_in(
    env: &Env,
    format: &dyn SwitchFormat,
    scope: Scope,
    deciding: Option<&Switch>,
) -> PathBuf {
    if let Some(Switch { file, .. }) = deciding {
        let outranks = match scope {
            Scope::Project => format.outranks_project_file(env, file),
            _ => file.starts_with(env.project()),
        };
        if outranks {
            return file.clone();
        }
    }
    format.file(env, scope)
}

/// An entry for a skill, to be put after all others.
pub fn new_entry(skill: &Skill, value: Value) -> SwitchEntry {
    SwitchEntry {
        name: skill.name().to_owned(),
        real: skill.file.real.to_path_buf(),
        path: skill.path.to_path_buf(),
        base: (skill.root.approach != Approach::Added)
            .then(|| file::parent(&skill.root.path).to_owned()),
        value,
        is_deciding: false,
    }
}
