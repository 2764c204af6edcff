//! What each agent will load once a plan has been applied. It is worked out from the plan's steps, so that what a
//! plan says of its effects cannot differ from what it does.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use foldhash::HashSet;

use crate::core::{
    agent::{Agent, Listing, Skill, Status, View, Why},
    change::Plan,
    sys::{env::Env, text},
};
mod overlay;

pub use self::overlay::Overlay;

/// The skills before a plan and after it.
pub struct Forecast<'a> {
    before: &'a Listing,
    pub after: Listing,
}

/// What a plan does to one name in one agent.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Loads,
    NoLongerLoads,
    /// The agent loads the copy at this path in the place of another.
    LoadsInstead(String),
    /// The agent will not load a new skill, for this reason.
    PassesOver(String),
    /// The agent will have a new skill beside another of its name, with this outcome.
    Doubles(String),
}

impl Listing {
    /// Says in a plan which agents gain or lose which skills by it.
    pub fn note_effects(&self, plan: &mut Plan, env: &Env) {
        if !plan.is_empty() {
            Forecast::of(self, plan).note(plan, env, &HashSet::default());
        }
    }
}

impl<'a> Forecast<'a> {
    /// Judges the skills as a plan leaves them, under the agents' settings as they are now.
    pub fn of(before: &'a Listing, plan: &Plan) -> Self {
        let overlay = Overlay::new(plan);
        let inventory = before
            .inventory
            .with_places(|root, places| overlay.places_in(root, places));
        Self {
            before,
            after: Listing::new(Arc::new(inventory), &before.capabilities),
        }
    }

    /// The skills that an agent loads now, and that will be shadowed there. Each comes with the file that shadows it.
    pub fn displaced_in(&self, agent: Agent) -> Vec<(Skill, Arc<Path>)> {
        let mut displaced = Vec::new();
        for skill in self.after.in_view(View::Agent(agent)).skills {
            if let Why::BeatenBy(winner) | Why::Beside(winner) = skill.why.clone()
                && let Some(earlier) = self.before.at(&skill.file.real)
                && self.before.seen_by(earlier, agent).why == Why::Loaded
            {
                displaced.push((skill, winner));
            }
        }
        displaced
    }

    /// Says in the plan what changes for the present agents. It leaves out what the plan itself keeps switched off.
    pub fn note(&self, plan: &mut Plan, env: &Env, kept_off: &HashSet<(Agent, String)>) {
        let mut agents_by_name: BTreeMap<(Effect, String), Vec<&str>> = BTreeMap::new();
        for agent in self.before.present_agents() {
            for (effect, name) in self.effects_in(env, agent) {
                if !kept_off.contains(&(agent, name.clone())) {
                    agents_by_name
                        .entry((effect, name))
                        .or_default()
                        .push(agent.title());
                }
            }
        }
        let mut names_by_agents: BTreeMap<(Effect, Vec<&str>), Vec<String>> = BTreeMap::new();
        for ((effect, name), agents) in agents_by_name {
            names_by_agents
                .entry((effect, agents))
                .or_default()
                .push(name);
        }

        for ((effect, agents), names) in names_by_agents {
            let agents = text::all_of(&agents);
            let names = text::some_of(&names);
            plan.note(match effect {
                Effect::Loads => format!("{agents} will load {names}."),
                Effect::NoLongerLoads => format!("{agents} will no longer load {names}."),
                Effect::LoadsInstead(path) => {
                    format!("For {names}, {agents} will load {path} instead.")
                }
                Effect::PassesOver(reason) => {
                    format!("{agents} will not load the new {names}: {reason}.")
                }
                Effect::Doubles(outcome) => {
                    format!("In {agents}, {names} will be ambiguous: {outcome}.")
                }
            });
        }
    }

    fn effects_in(&self, env: &Env, agent: Agent) -> Vec<(Effect, String)> {
        let before = self.before.in_view(View::Agent(agent));
        let after = self.after.in_view(View::Agent(agent));
        let loaded = |listing: &Listing, name: &str| -> Vec<Skill> {
            listing
                .named(name)
                .filter(|skill| skill.status().is_loaded())
                .cloned()
                .collect()
        };

        let mut effects = BTreeSet::new();
        for skill in &after.skills {
            let name = skill.name().to_owned();
            let is_new = self.before.at(&skill.file.real).is_none();
            if !skill.status().is_loaded() {
                if is_new && let Some(reason) = skill.reason(env) {
                    effects.insert((Effect::PassesOver(reason.text), name));
                }
                continue;
            }

            let earlier = loaded(&before, &name);
            let is_another = |old: &Skill| old.file.real != skill.file.real;
            // A skill that has only moved does not count as a second copy.
            let was_beside = |old: &Skill| !is_new || self.after.at(&old.file.real).is_some();
            if earlier.is_empty() {
                effects.insert((Effect::Loads, name));
            } else if skill.why == Why::Loaded
                && earlier.iter().all(is_another)
                && earlier.iter().any(was_beside)
            {
                effects.insert((Effect::LoadsInstead(env.short(skill.path())), name));
            } else if is_new
                && skill.status() == Status::Ambiguous
                && let Some(reason) = skill.reason(env)
            {
                effects.insert((Effect::Doubles(reason.text), name));
            }
        }
        for skill in before
            .skills
            .iter()
            .filter(|skill| skill.status().is_loaded())
        {
            if loaded(&after, skill.name()).is_empty() {
                effects.insert((Effect::NoLongerLoads, skill.name().to_owned()));
            }
        }
        effects.into_iter().collect()
    }
}
