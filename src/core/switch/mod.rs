//! Switching skills off and on through each agent's own setting.

mod edits;
pub mod keep;
mod leftovers;
pub mod levels;
mod link_in;
mod planner;

pub(super) use self::leftovers::clear_entries;
use self::planner::Planner;
use crate::core::{
    agent::{
        Agent, Listing, Skill, Status, View, Why,
        placement::{Destination, Placement},
        settings::switches::Level,
    },
    change::Plan,
    switch::levels::WantedLevel,
    sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
        text,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Toggle {
    Enable,
    Disable,
}

#[derive(Debug, Clone)]
pub enum Request {
    /// Switch the skills that these names or paths mean.
    Named(Vec<String>, Toggle),
    /// Switch these very copies: on if all of them are off, at least in some agent, and otherwise off.
    Flip(Vec<Skill>),
    /// Link these skills into the folders of some agents.
    Link(Vec<Skill>, Placement),
}

/// Plans switching skills on or off. In the `all` view, this goes through every present agent that it concerns.
pub fn plan(env: &Env, listing: &Listing, request: &Request) -> Result<Plan> {
    let (skills, toggle) = match request {
        Request::Named(names, Toggle::Enable) => {
            (skills_to_enable(env, listing, names)?, Toggle::Enable)
        }
        Request::Named(names, Toggle::Disable) => (listing.find_each(env, names)?, Toggle::Disable),
        Request::Flip(skills) if skills.iter().all(|skill| is_off_somewhere(listing, skill)) => {
            (skills.clone(), Toggle::Enable)
        }
        Request::Flip(skills) => (skills.clone(), Toggle::Disable),
        Request::Link(skills, _) => (skills.clone(), Toggle::Enable),
    };

    let names = Skill::names(&skills);
    let only_links =
        matches!(request, Request::Link(..)) || skills.iter().all(Skill::is_uninstalled);
    let title = if toggle == Toggle::Enable && only_links {
        format!("Link in {names}")
    } else {
        format!("{toggle} {names}")
    };
    let mut planner = Planner::new(env, listing, title);
    for skill in &skills {
        match (request, toggle) {
            (Request::Link(_, wanted), _) => planner.link(skill, wanted.clone())?,
            (_, Toggle::Enable) => planner.enable(skill)?,
            (_, Toggle::Disable) => planner.disable(skill)?,
        }
        listing.note_namesakes(&mut planner.plan, env, skill);
    }

    planner.note_switched_off();
    let Planner {
        mut plan,
        edits,
        obstacles,
        ..
    } = planner;
    if let Some(error) = edits.add_to(&mut plan).into_iter().next() {
        return Err(error);
    }
    if plan.is_empty() && !obstacles.is_empty() {
        let is_of_plugin = skills
            .iter()
            .any(|skill| skill.root.plugin.is_some() && skill.agents.contains(Agent::Claude));
        let remedy = if is_of_plugin {
            Remedy::AdoptFromPlugin
        } else {
            Remedy::ChooseOneAgent
        };
        return Err(Error::refused(obstacles.join("; ")).hint(remedy));
    }
    if toggle == Toggle::Disable {
        listing.note_dependents(&mut plan, &skills);
    }
    for obstacle in obstacles {
        plan.note(format!("{obstacle}."));
    }
    Ok(plan)
}

/// Plans switching skills off for this project alone, in each agent that has a setting for that.
pub fn plan_off_here(env: &Env, listing: &Listing, skills: &[Skill]) -> Result<Plan> {
    let mut choices = Vec::new();
    let mut reached = Vec::new();
    let mut unreached = Vec::new();
    for agent in listing.agents_in_question() {
        let mut own = Vec::new();
        for skill in skills.iter().filter(|skill| skill.agents.contains(agent)) {
            own.push(WantedLevel {
                agent,
                skill: listing.seen_by(skill, agent),
                level: Level::Off,
            });
        }
        if own.is_empty() {
            continue;
        }
        let is_free = own
            .iter()
            .all(|choice| levels::obstacle(env, listing, agent, &choice.skill).is_none());
        if is_free && levels::plan(env, listing, &own, Destination::Project).is_ok() {
            choices.extend(own);
            reached.push(agent.title());
        } else {
            unreached.push(agent.title());
        }
    }
    let mut plan = levels::plan(env, listing, &choices, Destination::Project)?;
    plan.title = format!("Disable {} for this project", Skill::names(skills));
    plan.note(format!(
        "This holds in {}, for this project alone.",
        text::all_of(&reached)
    ));
    if !unreached.is_empty() {
        plan.note_with_remedy(
            format!(
                "It stays on in {}, where a switch for this project would not count. A set works in every agent:",
                text::all_of(&unreached)
            ),
            Remedy::ManageSets,
        );
    }
    Ok(plan)
}

/// With the winner switched off another copy may win, so a name also means the copy that is off.
fn skills_to_enable(env: &Env, listing: &Listing, names: &[String]) -> Result<Vec<Skill>> {
    let mut skills = listing.find_each(env, names)?;
    let mut disabled_namesakes = Vec::new();
    for skill in &skills {
        if names.iter().any(|name| name == skill.name())
            && let Some(namesake) = listing
                .namesakes(skill)
                .find(|namesake| namesake.status() == Status::Disabled)
        {
            disabled_namesakes.push(namesake.clone());
        }
    }
    skills.extend(disabled_namesakes);
    Ok(skills)
}

/// Whether flipping the skill would switch it on.
pub fn is_off_somewhere(listing: &Listing, skill: &Skill) -> bool {
    if matches!(skill.why, Why::Off(_) | Why::Elsewhere | Why::NotInstalled) {
        return true;
    }
    // In the `all` view, a skill that only some agents have switched off is still active.
    let mut present = listing.present_agents().iter();
    listing.view == View::All
        && present.any(|agent| listing.seen_by(skill, agent).status() == Status::Disabled)
}
