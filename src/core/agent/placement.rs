//! Where a new skill is put, and the links through which other agents find it.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use enumset::EnumSet;

use crate::core::{
    agent::{
        Agent, Layout, Scope, View,
        discovery::{forecast::Overlay, root::Approach},
        others::OtherAgent,
    },
    change::Plan,
    files::Node,
    skill::header::Kind,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        text,
    },
};

/// The project's lock. The skills that it names lie beside it.
pub const LOCK_FILE: &str = "skills-lock.json";

/// Whose `.agents/skills` a skill goes into.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Destination {
    #[default]
    User,
    Project,
}

impl Destination {
    pub fn of(scope: Scope) -> Option<Self> {
        match scope {
            Scope::User => Some(Self::User),
            Scope::Project => Some(Self::Project),
            Scope::Extra | Scope::System | Scope::Plugin | Scope::Repository => None,
        }
    }

    /// Where a change there counts, in words.
    pub fn reach(self) -> &'static str {
        match self {
            Self::User => "for all your projects",
            Self::Project => "for this project alone",
        }
    }

    /// The one that this is not.
    pub fn other(self) -> Self {
        match self {
            Self::User => Self::Project,
            Self::Project => Self::User,
        }
    }

    /// The folder that holds its roots.
    pub fn owner(self, env: &Env) -> &Path {
        match self {
            Self::User => env.home(),
            Self::Project => env.owner_of(LOCK_FILE),
        }
    }

    pub fn root(self, env: &Env) -> PathBuf {
        self.owner(env).join(".agents/skills")
    }

    /// An agent's skill roots here, in its own order. A project's are those of an agent that was started in its folder.
    pub fn roots_of(self, env: &Env, layout: &Layout, agent: Agent) -> Vec<PathBuf> {
        let scope = self.scope(env);
        let mut paths = Vec::new();
        let mut roots: Vec<_> = layout.roots(View::Agent(agent)).iter().collect();
        // A link goes into the first, which is not to be a folder that a setting names.
        roots.sort_by_key(|root| root.approach == Approach::Added);
        for root in roots {
            if root.kind != Kind::Skill
                || root.scope != scope
                || root.approach == Approach::InPackage
            {
                continue;
            }
            if scope == Scope::User {
                paths.push(root.path.clone());
            } else if let Ok(inside) = root.path.strip_prefix(env.folder()) {
                paths.push(self.owner(env).join(inside));
            }
        }
        paths
    }

    pub fn root_of_other(self, env: &Env, agent: &OtherAgent) -> Result<PathBuf> {
        let scope = self.scope(env);
        let project = (scope == Scope::Project).then(|| self.owner(env));
        agent.roots(env, project).into_iter().next().ok_or_else(|| {
            Error::refused(format!("no {scope} folder of {} is known", agent.name))
                .hint("Name one under other_agents in the settings.")
        })
    }

    /// Where the folder of a skill of this name really lies, even if the root is a link.
    pub fn folder(self, env: &Env, name: &str) -> PathBuf {
        file::resolve(&self.root(env)).join(name)
    }

    pub fn scope(self, env: &Env) -> Scope {
        if self == Self::Project && env.project() != env.home() {
            Scope::Project
        } else {
            Scope::User
        }
    }
}

/// Where a skill is put, and for whom.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Placement {
    pub destination: Destination,
    /// The agents that should load it. If none is named in either list, it is for those that are present.
    pub agents: Vec<Agent>,
    /// The agents without a profile that get a link too.
    pub other_agents: Vec<OtherAgent>,
    /// Whether to replace what is there, and to accept an invalid skill.
    pub force: bool,
}

impl Placement {
    pub fn for_agents(agents: impl IntoIterator<Item = Agent>) -> Self {
        Self {
            agents: agents.into_iter().collect(),
            ..Self::default()
        }
    }

    /// For the agents with these names, which may be among `others`.
    pub fn for_names(names: &[String], others: &[OtherAgent]) -> Result<Self> {
        let mut placement = Self::default();
        for name in names {
            if let Ok(agent) = name.parse() {
                placement.agents.push(agent);
            } else if let Some(other) = others.iter().find(|other| other.is_called(name)) {
                placement.other_agents.push(other.clone());
            } else {
                let mut known: Vec<_> = Agent::all().map(|agent| agent.to_string()).collect();
                known.extend(others.iter().map(|other| other.name.to_lowercase()));
                let error = Error::failed(format!("there is no agent named \"{name}\""));
                return Err(error.hint(format!("The agents are {}.", text::all_of(&known))));
            }
        }
        Ok(placement)
    }

    fn agents_in(&self, layout: &Layout) -> Vec<Agent> {
        if self.agents.is_empty() && self.other_agents.is_empty() {
            layout.present.iter().collect()
        } else {
            self.agents.clone()
        }
    }
}

/// Plans a relative link to a skill's folder for each wanted agent that does not read its root.
pub fn link(
    plan: &mut Plan,
    env: &Env,
    layout: &Layout,
    folder: &Path,
    placement: &Placement,
) -> Result<()> {
    link_as(
        plan,
        env,
        layout,
        folder,
        folder.file_name().unwrap_or_default(),
        placement,
    )
}

/// Like `link`, with a name for the links.
pub fn link_as(
    plan: &mut Plan,
    env: &Env,
    layout: &Layout,
    folder: &Path,
    name: &OsStr,
    placement: &Placement,
) -> Result<()> {
    for agent in placement.agents_in(layout) {
        let roots = placement.destination.roots_of(env, layout, agent);
        // A link in any of its roots will do, whether it is there or is planned.
        if roots
            .iter()
            .any(|root| Overlay::new(plan).resolve(&root.join(name)).as_deref() == Some(folder))
            && !placement.force
        {
            continue;
        }
        let Some(root) = root_for_link(env, layout, agent, placement.destination, folder) else {
            continue;
        };
        link_in_root(
            plan,
            env,
            folder,
            &root.join(name),
            agent.title(),
            placement.force,
        )?;
    }
    for agent in &placement.other_agents {
        let root = placement.destination.root_of_other(env, agent)?;
        link_in_root(
            plan,
            env,
            folder,
            &root.join(name),
            &agent.name,
            placement.force,
        )?;
    }
    Ok(())
}

fn link_in_root(
    plan: &mut Plan,
    env: &Env,
    folder: &Path,
    link: &Path,
    agent: &str,
    force: bool,
) -> Result<()> {
    let root = file::parent(link);
    let is_taken = link.symlink_metadata().is_ok() && !plan.deletes(link);
    if file::resolve(link) == folder && (is_taken || file::resolve(root) == file::parent(folder)) {
        return Ok(());
    }
    if is_taken && !force {
        let note = format!(
            "{} is already there and stays, so {agent} loads that one.",
            env.short(link)
        );
        plan.note_with_remedy(note, Remedy::ForceLink);
        return Ok(());
    }
    let target = file::relative(&file::resolve(root), folder);
    let replaced = plan.replace(link, Node::Link(target), root)?.clone();
    if is_taken {
        plan.note(describe_replacing(plan, env, link, &replaced, folder));
    }
    Ok(())
}

/// Says what gives way to a link to a skill's folder.
fn describe_replacing(
    plan: &Plan,
    env: &Env,
    link: &Path,
    replaced: &Node,
    folder: &Path,
) -> String {
    let new = plan
        .steps()
        .find(|step| step.path == folder)
        .map(|step| step.after.clone());
    let relation = match (replaced, new.or_else(|| Node::read(folder).ok())) {
        (Node::Link(_), _) => "a link to elsewhere",
        (Node::Folder(old), Some(Node::Folder(new))) if old.is_alike(&new) => {
            "which holds the same"
        }
        _ => "which differs",
    };
    format!(
        "A link to the new copy replaces {}, {relation}; undo brings it back.",
        env.short(link)
    )
}

/// The agents that would not find a skill's folder once it has been linked for this placement. Of the absent ones,
/// only the coding agents that most people have are named.
pub fn agents_left_out(
    env: &Env,
    layout: &Layout,
    folder: &Path,
    placement: &Placement,
) -> EnumSet<Agent> {
    let root_of = |agent| root_for_link(env, layout, agent, placement.destination, folder);
    let linked_roots: Vec<_> = placement
        .agents_in(layout)
        .into_iter()
        .filter_map(root_of)
        .collect();
    let is_left_out = |agent: &Agent| {
        let Some(root) = root_of(*agent) else {
            return false;
        };
        let is_linked = linked_roots.contains(&root)
            || root.join(folder.file_name().unwrap_or_default()).exists();
        !is_linked && (layout.present.contains(*agent) || agent.profile().hooks.is_some())
    };
    Agent::all().filter(is_left_out).collect()
}

/// The root in which an agent needs a link to the skill, or `None` if it already reads the skill's folder.
fn root_for_link(
    env: &Env,
    layout: &Layout,
    agent: Agent,
    destination: Destination,
    folder: &Path,
) -> Option<PathBuf> {
    let roots = destination.roots_of(env, layout, agent);
    if roots
        .iter()
        .any(|root| file::resolve(root) == file::parent(folder))
    {
        return None;
    }
    roots.into_iter().next()
}
