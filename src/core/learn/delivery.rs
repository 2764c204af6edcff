//! Whether a skill's learnings reach each host's model, and by which route.

use std::{cell::OnceCell, collections::BTreeMap};

use serde::Serialize;

use super::{hook::message::Message, own_route::OwnRoute};
use crate::core::{
    host::{
        Host, Listing, Skill,
        hooks::{BlindSpots, Hooks, ObstacleKind, Registration},
        permissions::CommandRules,
        prompt::Commands,
        settings::Reader,
    },
    learn::delivery::copy::Audiences,
    memory::{
        Memory,
        copy::{
            CopyState, {self},
        },
    },
    remedy::Remedy,
    skill::{
        command::{
            Syntax, {self},
        },
        frontmatter,
        loader::LoaderKind,
        problem::{Code, FileProblem, Problem},
    },
    sys::{env::Env, outline::Tone},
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

/// Whether one skill's learnings reach one host's model.
#[derive(Debug, Clone, PartialEq)]
pub struct Delivery {
    pub host: Host,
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
    fn new(host: Host, extent: Extent, how: impl Into<String>, fix: Option<Fix>) -> Self {
        Self {
            host,
            extent,
            how: how.into(),
            fix,
            remedy: None,
            left_out: Vec::new(),
        }
    }

    fn whole(host: Host, route: impl Into<String>) -> Self {
        Self::new(host, Extent::All, route, None)
    }

    /// The outcome in a phrase, without the host's name.
    pub fn summary(&self) -> String {
        let verb = match self.extent {
            Extent::All => "arrives",
            Extent::Part => "arrives in part:",
            Extent::Nothing => "does not arrive:",
        };
        format!("{verb} {}", self.how)
    }
}

/// What one host's settings say. Each part is read when it is first needed.
#[derive(Default)]
struct HostFacts {
    registration: OnceCell<Registration>,
    blind_spots: OnceCell<BlindSpots>,
    command_rules: OnceCell<Box<dyn CommandRules>>,
}

/// The hosts' hooks and permissions, read once so that many skills can be asked about.
pub struct DeliveryRoutes<'a> {
    env: &'a Env,
    facts: BTreeMap<Host, HostFacts>,
    audiences: Audiences<'a>,
}

impl<'a> DeliveryRoutes<'a> {
    pub fn new(env: &'a Env) -> Self {
        let facts = Host::all()
            .map(|host| (host, HostFacts::default()))
            .collect();
        Self {
            env,
            facts,
            audiences: Audiences::new(env),
        }
    }

    /// Why a host would refuse a skill's loader, and so abort the skill.
    pub fn loader_refusal(&self, host: Host, skill: &Skill) -> Option<String> {
        let loader = skill.file.loader.as_ref()?;
        let rules = self
            .command_rules(host)
            .filter(|rules| !rules.runs_none())?;
        let source = skill.source().ok()?;
        let commands = command::find(frontmatter::body(&source), Syntax::Spaced);
        let command = commands
            .iter()
            .find(|command| command.span == loader.span)?;
        rules.refusal(self.env, skill, &command.script)
    }

    /// The deliveries that matter: to the view's host, or else to the present hosts that load the skill or a copy of it.
    pub fn deliveries(&self, listing: &Listing, skill: &Skill, memory: &Memory) -> Vec<Delivery> {
        let present = listing.present_hosts();
        let own_hosts = match skill.view.host() {
            Some(host) => host.into(),
            // With none of them on this machine, the two most common stand in.
            None if skill.hosts.is_disjoint(present) => skill.hosts & (Host::Claude | Host::Codex),
            None => skill.hosts & present,
        };

        let mut deliveries = Vec::new();
        for host in own_hosts | listing.hosts_in_question() {
            let is_other_copy = !own_hosts.contains(host);
            let loaded = if is_other_copy {
                listing.rivals(skill).find(|rival| {
                    rival.hosts.contains(host) && rival.memory_name() == memory.name()
                })
            } else {
                Some(skill)
            };
            let Some(loaded) = loaded else {
                continue;
            };

            let mut delivery = self.delivery(host, loaded, memory);
            // An edit would be made in this copy, and a plugin's next update would drop it.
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

    /// A memory's own problems, and those of its way to the model.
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

        let has_working_hook = |host| self.registration(host) == Some(&Registration::Working);
        let reaches_some = deliveries
            .iter()
            .any(|delivery| delivery.extent != Extent::Nothing);
        if skill.file.loader.is_none() && !reaches_some && !skill.hosts.iter().any(has_working_hook)
        {
            let message = format!("{name} has learnings, but nothing loads them");
            problems.push(Problem::new(Code::MemoryNotLoaded, message).in_file(&winner.path));
        }
        for delivery in deliveries {
            if delivery.extent == Extent::Part && has_working_hook(delivery.host) {
                let message = format!(
                    "the learnings of {name} reach {} in part: {}",
                    delivery.host.title(),
                    delivery.how
                );
                problems.push(Problem::new(Code::MemoryInPart, message).in_file(&winner.path));
            }
        }
        problems
    }

    fn registration(&self, host: Host) -> Option<&Registration> {
        let hooks = host.agent().hooks?;
        let read = || {
            hooks
                .read_setup(&mut Reader::new(self.env))
                .registration(self.env)
        };
        Some(self.facts[&host].registration.get_or_init(read))
    }

    fn command_rules(&self, host: Host) -> Option<&dyn CommandRules> {
        let permissions = host.agent().permissions?;
        let rules = self.facts[&host]
            .command_rules
            .get_or_init(|| permissions.read(self.env));
        Some(&**rules)
    }

    /// What a skill's own loader gives this host's model.
    pub(super) fn own_route(&self, host: Host, skill: &Skill, memory: &Memory) -> OwnRoute {
        OwnRoute::of(self.env, &self.audiences, host, skill, memory, || {
            self.command_rules(host)
                .is_some_and(CommandRules::runs_none)
        })
    }

    fn delivery(&self, host: Host, skill: &Skill, memory: &Memory) -> Delivery {
        if self.loader_refusal(host, skill).is_some() {
            let cause = "its permissions refuse the loader, which aborts the skill";
            return Delivery::new(host, Extent::Nothing, cause, Some(Fix::EnableLoader));
        }

        let working_hooks = match self.registration(host) {
            Some(Registration::Working) => host.agent().hooks,
            _ => None,
        };
        match (self.own_route(host, skill, memory), working_hooks) {
            (OwnRoute::Delivers(LoaderKind::Prose), _) => {
                Delivery::whole(host, "if the model follows the prose line")
            }
            (OwnRoute::Delivers(kind), _) => Delivery::whole(host, format!("by {kind}")),
            (OwnRoute::PointsToFile, hooks) => {
                match hooks.map(|hooks| self.by_hook(host, hooks, skill, memory)) {
                    Some(by_hook) if by_hook.extent == Extent::All => by_hook,
                    _ => Delivery::whole(
                        host,
                        "if the model follows the line that points to the file",
                    ),
                }
            }
            (_, Some(hooks)) => self.by_hook(host, hooks, skill, memory),
            (OwnRoute::MissesSome, None) => Delivery::new(
                host,
                Extent::Part,
                "its loader misreads the file",
                Some(Fix::RepairFile),
            ),
            (OwnRoute::HasStaleCopy, None) => Delivery::new(
                host,
                Extent::Part,
                "the copy in its text is out of date",
                Some(Fix::CopyIn),
            ),
            (OwnRoute::DeliversWhenTyped(kind), None) => Delivery {
                extent: Extent::Part,
                how: format!("by {kind}, only when typed as a command"),
                ..self.without_route(host)
            },
            (
                OwnRoute::Fails {
                    cause,
                    fix: Some(fix),
                },
                None,
            ) => Delivery::new(host, Extent::Nothing, cause, Some(fix)),
            (OwnRoute::Fails { cause, fix: None }, None) => Delivery {
                how: cause.to_owned(),
                ..self.without_route(host)
            },
            (OwnRoute::Missing, None) => self.without_route(host),
        }
    }

    /// The delivery by a hook that works, which may still miss some uses or some learnings.
    fn by_hook(&self, host: Host, hooks: &dyn Hooks, skill: &Skill, memory: &Memory) -> Delivery {
        let blind_spots = self.facts[&host]
            .blind_spots
            .get_or_init(|| hooks.blind_spots(&mut Reader::new(self.env)));
        let header = &skill.file.header;
        let misses_calls =
            blind_spots.called_forks && header.is_forked && !header.hidden_from_model;
        if misses_calls && header.hidden_from_user {
            return Delivery::new(
                host,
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
            Delivery::whole(host, "by the hook")
        } else {
            Delivery {
                left_out,
                ..Delivery::new(host, Extent::Part, gaps.join("; "), Some(Fix::CopyIn))
            }
        }
    }

    /// The delivery where the skill does nothing for itself and no hook works.
    fn without_route(&self, host: Host) -> Delivery {
        let runs_commands = matches!(host.agent().prompt.commands, Commands::Run(_));
        let stopped = |cause: &str, fix| Delivery::new(host, Extent::Nothing, cause, Some(fix));
        match self.registration(host) {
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
