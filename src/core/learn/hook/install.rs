//! Putting the hooks into the agents' settings, and taking them out.

use super::{DEFAULT_AGENT, hooks_of, program};
use crate::core::{
    agent::{
        Agent,
        running::hooks::{HookCommand, HookScope, Registration},
        settings::Reader,
    },
    change::Plan,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

#[derive(Debug, Clone)]
pub struct Request {
    /// An empty list means every agent that the request applies to.
    pub agents: Vec<Agent>,
    pub scope: HookScope,
}

pub struct HookPlan {
    pub plan: Plan,
    /// The agents that were left out, since their settings could not be edited.
    pub skipped: Vec<Agent>,
}

/// Plans adding the hooks, by default to each agent that is present.
pub fn plan_install(env: &Env, request: &Request) -> Result<HookPlan> {
    let mut agents = request.agents.clone();
    if agents.is_empty() {
        agents.extend(super::agents().filter(|agent| agent.is_present(env)));
    }
    if agents.is_empty() {
        agents.push(DEFAULT_AGENT);
    }

    let scope = request.scope;
    // Shared hooks are for other machines too.
    let program = if scope == HookScope::Shared {
        program::NAME.to_owned()
    } else {
        program::for_hooks(env)?
    };
    let mut outcome = plan_each_agent(&agents, |plan, agent| {
        let command = HookCommand {
            program: program.clone(),
            agent,
            scope: Some(scope),
        };
        install_in(plan, env, &command, scope)
    })?;

    agents.retain(|agent| !outcome.skipped.contains(agent));
    let plan = &mut outcome.plan;
    plan.title = format!("Install skilldeck's hooks in {}", titles(&agents));
    plan.note("An agent then gets a skill's learnings whenever the skill is used, and corrections that you type wait for you to keep or dismiss them.");
    if scope == HookScope::Shared {
        plan.note("Commit these files. They do nothing for a teammate who does not have skilldeck on PATH.");
        if env.which(program::NAME).is_none() {
            plan.note("It is not on your own PATH now.");
        }
    }
    Ok(outcome)
}

/// Plans taking the hooks out, by default of each agent that has them.
pub fn plan_uninstall(env: &Env, request: &Request) -> Result<HookPlan> {
    let mut agents = request.agents.clone();
    if agents.is_empty() {
        for agent in super::agents() {
            if hooks_of(agent)?.file(env, request.scope).exists() {
                agents.push(agent);
            }
        }
    }

    let mut changed = Vec::new();
    let mut outcome = plan_each_agent(&agents, |plan, agent| {
        let hooks = hooks_of(agent)?;
        let file = hooks.file(env, request.scope);
        hooks.uninstall(plan, &file)?;
        if plan.read(&file).ok() != file::read(&file).ok() {
            changed.push(agent);
        }
        Ok(())
    })?;
    note_what_stays(&mut outcome.plan, env, request)?;
    outcome.plan.title = match &changed[..] {
        [] => "Remove skilldeck's hooks".to_owned(),
        agents => format!("Remove skilldeck's hooks from {}", titles(agents)),
    };
    Ok(outcome)
}

/// Names the files of other scopes that still hold our hooks.
fn note_what_stays(plan: &mut Plan, env: &Env, request: &Request) -> Result<()> {
    for agent in super::agents() {
        if !request.agents.is_empty() && !request.agents.contains(&agent) {
            continue;
        }
        let hooks = hooks_of(agent)?;
        for other in hooks.read_setup(&mut Reader::new(env)).installations {
            if other.file != hooks.file(env, request.scope) {
                let scope = match other.command.scope {
                    Some(scope) => format!("{scope} "),
                    None => String::new(),
                };
                plan.note(format!(
                    "The {scope}hooks in {} stay.",
                    env.short(&other.file)
                ));
            }
        }
    }
    Ok(())
}

/// Plans a step for each agent. An agent whose step fails is skipped, and it is an error only if all fail.
fn plan_each_agent(
    agents: &[Agent],
    mut step: impl FnMut(&mut Plan, Agent) -> Result<()>,
) -> Result<HookPlan> {
    let mut plan = Plan::default();
    let mut failures: Vec<(Agent, Error)> = Vec::new();
    for agent in agents {
        if let Err(error) = step(&mut plan, *agent) {
            failures.push((*agent, error));
        }
    }
    if !failures.is_empty() && failures.len() == agents.len() {
        return Err(failures.remove(0).1);
    }

    let mut skipped = Vec::new();
    for (agent, error) in failures {
        plan.note(format!("{} is left out: {}.", agent.title(), error.message));
        skipped.push(agent);
    }
    Ok(HookPlan { plan, skipped })
}

fn install_in(plan: &mut Plan, env: &Env, command: &HookCommand, scope: HookScope) -> Result<()> {
    let hooks = hooks_of(command.agent)?;
    let file = hooks.file(env, scope);
    hooks.install(plan, &file, command)?;

    let setup = hooks.read_setup(&mut Reader::new(env));
    let changes = plan.read(&file).ok() != file::read(&file).ok();
    if let Some(ban) = &setup.ban {
        let note = format!(
            "In {}, {} ({}).",
            command.agent.title(),
            ban.cause,
            env.short(&ban.file)
        );
        plan.note_with_remedy(note, ban.remedy.clone());
    } else if let Some(trust) = hooks.trust_needed(scope)
        && (changes || setup.registration(env) != Registration::Working)
    {
        plan.note(trust);
    }

    let may_be_committed =
        scope == HookScope::Project && file == hooks.file(env, HookScope::Shared);
    if may_be_committed && command.program != program::NAME {
        plan.note(format!(
            "{} names a path on this machine, so do not commit it.",
            env.short(&file)
        ));
    }
    Ok(())
}

fn titles(agents: &[Agent]) -> String {
    let titles: Vec<_> = agents.iter().map(|agent| agent.title()).collect();
    titles.join(", ")
}
