//! Whether a skill's learnings reach each agent's model, and by which route.

use std::{cell::OnceCell, collections::BTreeMap};

use serde::Serialize;

use super::{hook::message::Message, loader_output::LoaderOutput};
use crate::core::{
    agent::{
        Agent, Listing, Skill,
        prompt::{Commands, permissions::CommandRules},
        running::hooks::{BlindSpots, Hooks, ObstacleKind, Registration},
        settings::Reader,
    },
    learn::{
        delivery::copy::Audiences,
        memory::{Memory, copy, copy::CopyState},
    },
    skill::{
        command,
        command::Syntax,
        frontmatter,
        loader::LoaderKind,
        problem::{Code, FileProblem, Problem},
    },
    sys::{env::Env, outline::Tone, remedy::Remedy},
};

/// What would make the learnings arrive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fix {
    InstallHook,
    /// The user has to tell the agent that they trust the hook or the folder.
    GiveTrust,
    EnableLoader,
    /// Copying the learnings into the skill's text.
    CopyIn,
    RepairFile,
}

/// How much of the learnings arrives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    All,
    /// Only some of them, or only in some ways of using the skill.
    Part,
    Nothing,
}

/// Whether one skill's learnings reach one agent's model.
#[derive(Debug, Clone, PartialEq)]
pub struct Delivery {
    pub agent: Agent,
    pub extent: Extent,
    /// The route by which they arrive, or what stops them.
    pub how: String,
    pub fix: Option<Fix>,
    /// What to do, where skilldeck cannot do it.
    pub remedy: Option<Remedy>,
    /// The positions of the learnings that do not fit into the hook's reply.
    pub left_out: Vec<usize>,
}

impl Extent {
    pub fn tone(self) -> Tone {
        match self {
            Self::All => Tone::Good,
            Self::Part | Self::Nothing => Tone::Warning,
        }
    }
}

impl Delivery {
    fn new(agent: Agent, extent: Extent, how: impl Into<String>, fix: Option<Fix>) -> Self {
        Self {
            agent,
            extent,
            how: how.into(),
            fix,
            remedy: None,
            left_out: Vec::new(),
        }
    }

    fn whole(agent: Agent, route: impl Into<String>) -> Self {
        Self::new(agent, Extent::All, route, None)
    }

    /// The outcome in a phrase, without the agent's name.
    pub fn summary(&self) -> String {
        let verb = match self.extent {
            Extent::All => "arrives",
            Extent::Part => "arrives in part:",
            Extent::Nothing => "does not arrive:",
        };
        format!("{verb} {}", self.how)
    }
}

/// What one agent's settings say. Each part is read when it is first needed.
#[derive(Default)]
struct AgentFacts {
    registration: OnceCell<Registration>,
    blind_spots: OnceCell<BlindSpots>,
    command_rules: OnceCell<Box<dyn CommandRules>>,
}

/// The agents' hooks and permissions, read once so that many skills can be asked about.
pub struct DeliveryRoutes<'a> {
    env: &'a Env,
    facts: BTreeMap<Agent, AgentFacts>,
    audiences: Audiences<'a>,
}

impl<'a> DeliveryRoutes<'a> {
    pub fn new(env: &'a Env) -> Self {
        let facts = Agent::all()
            .map(|agent| (agent, AgentFacts::default()))
            .collect();
        Self {
            env,
            facts,
            audiences: Audiences::new(env),
        }
    }

    /// Why an agent would refuse a skill's loader, and so abort the skill.
    pub fn loader_refusal(&self, agent: Agent, skill: &Skill) -> Option<String> {
        let loader = skill.file.loader.as_ref()?;
        let rules = self
            .command_rules(agent)
            .filter(|rules| !rules.runs_none())?;
        let source = skill.source().ok()?;
        let commands = command::find(frontmatter::body(&source), Syntax::Spaced);
        let command = commands
            .iter()
            .find(|command| command.span == loader.span)?;
        rules.refusal(self.env, skill, &command.script)
    }

    /// The deliveries that matter: to the view's agent, or else to the present agents that load the skill or a copy of
    /// it.
    pub fn deliveries(&self, listing: &Listing, skill: &Skill, memory: &Memory) -> Vec<Delivery> {
        let present = listing.present_agents();
        let own_agents = match skill.view.agent() {
            Some(agent) => agent.into(),
            // If none of the agents that load it is present, the two most common stand in.
            None if skill.agents.is_disjoint(present) => {
                skill.agents & (Agent::Claude | Agent::Codex)
            }
            None => skill.agents & present,
        };

        let mut deliveries = Vec::new();
        for agent in own_agents | listing.agents_in_question() {
            let is_other_copy = !own_agents.contains(agent);
            let loaded = if is_other_copy {
                listing.namesakes(skill).find(|namesake| {
                    namesake.agents.contains(agent) && namesake.memory_name() == memory.name()
                })
            } else {
                Some(skill)
            };
            let Some(loaded) = loaded else {
                continue;
            };

            let mut delivery = self.delivery(agent, loaded, memory);
            // An edit would not help an agent that loads another copy, and a plugin's next update would undo it.
            let cannot_be_edited = is_other_copy || skill.root.plugin.is_some();
            if cannot_be_edited && matches!(delivery.fix, Some(Fix::CopyIn | Fix::EnableLoader)) {
                delivery.fix = None;
            }
            if is_other_copy && delivery.extent != Extent::All {
                delivery.how += &format!(" (it loads {})", self.env.short(loaded.path()));
            }
            deliveries.push(delivery);
        }
        deliveries
    }

    /// The problems of a memory's files, and those of its delivery to the model.
    pub fn problems(
        &self,
        skill: &Skill,
        memory: &Memory,
        deliveries: &[Delivery],
    ) -> Vec<FileProblem> {
        let mut problems = memory.problems();
        let name = skill.name();
        if copy::has_copy(skill)
            && copy::state(self.env, &self.audiences, skill, memory) == CopyState::Stale
        {
            let message = format!("the copy of the learnings in {name} is out of date");
            problems.push(Problem::new(Code::StaleCopy, message).in_file(skill.path()));
            return problems;
        }
        let Some(winner) = memory
            .winner()
            .filter(|winner| !winner.learnings.is_empty())
        else {
            return problems;
        };

        let has_working_hook = |agent| self.registration(agent) == Some(&Registration::Working);
        let reaches_some = deliveries
            .iter()
            .any(|delivery| delivery.extent != Extent::Nothing);
        if skill.file.loader.is_none()
            && !reaches_some
            && !skill.agents.iter().any(has_working_hook)
        {
            let message = format!("{name} has learnings, but nothing loads them");
            problems.push(Problem::new(Code::MemoryNotLoaded, message).in_file(&winner.path));
        }
        for delivery in deliveries {
            if delivery.extent == Extent::Part && has_working_hook(delivery.agent) {
                let message = format!(
                    "the learnings of {name} reach {} in part: {}",
                    delivery.agent.title(),
                    delivery.how
                );
                problems.push(Problem::new(Code::MemoryInPart, message).in_file(&winner.path));
            }
        }
        problems
    }

    fn registration(&self, agent: Agent) -> Option<&Registration> {
        let hooks = agent.profile().hooks?;
        let read = || {
            hooks
                .read_setup(&mut Reader::new(self.env))
                .registration(self.env)
        };
        Some(self.facts[&agent].registration.get_or_init(read))
    }

    fn command_rules(&self, agent: Agent) -> Option<&dyn CommandRules> {
        let permissions = agent.profile().permissions?;
        let rules = self.facts[&agent]
            .command_rules
            .get_or_init(|| permissions.read(self.env));
        Some(&**rules)
    }

    /// What a skill's own loader gives this agent's model.
    pub(super) fn loader_output(
        &self,
        agent: Agent,
        skill: &Skill,
        memory: &Memory,
    ) -> LoaderOutput {
        LoaderOutput::of(self.env, &self.audiences, agent, skill, memory, || {
            self.command_rules(agent)
                .is_some_and(CommandRules::runs_none)
        })
    }

    fn delivery(&self, agent: Agent, skill: &Skill, memory: &Memory) -> Delivery {
        if self.loader_refusal(agent, skill).is_some() {
            let cause = "its permissions refuse the loader, which aborts the skill";
            return Delivery::new(agent, Extent::Nothing, cause, Some(Fix::EnableLoader));
        }

        let working_hooks = match self.registration(agent) {
            Some(Registration::Working) => agent.profile().hooks,
            _ => None,
        };
        match (self.loader_output(agent, skill, memory), working_hooks) {
            (LoaderOutput::Delivers(LoaderKind::Prose), _) => {
                Delivery::whole(agent, "if the model follows the prose line")
            }
            (LoaderOutput::Delivers(kind), _) => Delivery::whole(agent, format!("by {kind}")),
            (LoaderOutput::PointsToFile, hooks) => {
                match hooks.map(|hooks| self.by_hook(agent, hooks, skill, memory)) {
                    Some(by_hook) if by_hook.extent == Extent::All => by_hook,
                    _ => Delivery::whole(
                        agent,
                        "if the model follows the line that points to the file",
                    ),
                }
            }
            (_, Some(hooks)) => self.by_hook(agent, hooks, skill, memory),
            (LoaderOutput::MissesSome, None) => Delivery::new(
                agent,
                Extent::Part,
                "its loader misreads the file",
                Some(Fix::RepairFile),
            ),
            (LoaderOutput::HasStaleCopy, None) => Delivery::new(
                agent,
                Extent::Part,
                "the copy in its text is out of date",
                Some(Fix::CopyIn),
            ),
            (LoaderOutput::DeliversWhenTyped(kind), None) => Delivery {
                extent: Extent::Part,
                how: format!("by {kind}, only when typed as a command"),
                ..self.without_route(agent)
            },
            (
                LoaderOutput::Fails {
                    cause,
                    fix: Some(fix),
                },
                None,
            ) => Delivery::new(agent, Extent::Nothing, cause, Some(fix)),
            (LoaderOutput::Fails { cause, fix: None }, None) => Delivery {
                how: cause.to_owned(),
                ..self.without_route(agent)
            },
            (LoaderOutput::Missing, None) => self.without_route(agent),
        }
    }

    /// The delivery by a hook that works, which may still miss some uses or some learnings.
    fn by_hook(&self, agent: Agent, hooks: &dyn Hooks, skill: &Skill, memory: &Memory) -> Delivery {
        let blind_spots = self.facts[&agent]
            .blind_spots
            .get_or_init(|| hooks.blind_spots(&mut Reader::new(self.env)));
        let header = &skill.file.header;
        let misses_calls =
            blind_spots.called_forks && header.is_forked && !header.hidden_from_model;
        if misses_calls && header.hidden_from_user {
            return Delivery::new(
                agent,
                Extent::Nothing,
                "the hook comes after its fork has ended",
                Some(Fix::CopyIn),
            );
        }

        let mut gaps = Vec::new();
        if misses_calls {
            gaps.push("not when the model calls it, since it runs in a fork".to_owned());
        }
        if let Some(preload) = blind_spots
            .preloads
            .iter()
            .find(|preload| skill.answers_to(&preload.skill))
        {
            gaps.push(format!(
                "not in the subagent {}, which preloads it",
                preload.subagent
            ));
        }
        let left_out = Message::new(self.env, memory, hooks.capacity()).left_out;
        if !left_out.is_empty() {
            let all = memory.learnings().len();
            gaps.push(format!(
                "only {} of {all} learnings fit into the hook's reply",
                all - left_out.len()
            ));
        }

        if gaps.is_empty() {
            Delivery::whole(agent, "by the hook")
        } else {
            Delivery {
                left_out,
                ..Delivery::new(agent, Extent::Part, gaps.join("; "), Some(Fix::CopyIn))
            }
        }
    }

    /// The delivery for a skill that has neither a working loader nor a working hook.
    fn without_route(&self, agent: Agent) -> Delivery {
        let runs_commands = matches!(agent.profile().prompt.commands, Commands::Run(_));
        let stopped = |cause: &str, fix| Delivery::new(agent, Extent::Nothing, cause, Some(fix));
        match self.registration(agent) {
            None if runs_commands => stopped("the skill has no loader", Fix::EnableLoader),
            None => stopped("it has no usable hook, and runs no commands", Fix::CopyIn),
            Some(Registration::Stopped(obstacle)) => match obstacle.kind {
                ObstacleKind::Broken => stopped(&obstacle.cause, Fix::InstallHook),
                ObstacleKind::Barred => stopped(&obstacle.cause, Fix::CopyIn),
                ObstacleKind::Untrusted => Delivery {
                    remedy: Some(obstacle.remedy.clone()),
                    ..stopped(&obstacle.cause, Fix::GiveTrust)
                },
            },
            Some(Registration::Absent | Registration::Working) => {
                stopped("the hook is not installed", Fix::InstallHook)
            }
        }
    }
}

/// The name of the memory files for a skill that an agent has named.
///
/// A skill that is bundled with the agent has no file to be found, but may have learnings.
pub(super) fn memory_name(found: Option<&Skill>, name: &str) -> String {
    match found {
        Some(skill) => skill.memory_name().into_owned(),
        None => name.rsplit(':').next().unwrap_or_default().to_owned(),
    }
}
