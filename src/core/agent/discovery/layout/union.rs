//! The roots of the `all` view, which are those of every agent together.

use std::sync::Arc;

use enumset::EnumSet;
use foldhash::HashSet;

use crate::core::{
    agent::{
        Agent, Root, Scope, View, Why,
        discovery::{
            layout::Search,
            root::Approach,
            rules::{Prefix, Route},
        },
        others::OtherAgent,
        settings::plugins::{Plugin, PluginState},
    },
    skill::{header::Kind, repository::Repository},
    sys::{env::Env, file},
};

/// Among roots that are otherwise equal, those in these folders win, in this order.
const PREFERRED_FOLDERS: [&str; 4] = ["agents", "claude", "opencode", "gemini"];

/// Joins every view's roots and the user's extra ones, highest precedence first.
///
/// Only the agents in `in_question` add their plugins, since an absent agent may read another's plugins differently.
pub fn of(
    env: &Env,
    by_view: &[Vec<Root>],
    in_question: EnumSet<Agent>,
    search: &Search,
    repository: Option<&Arc<Repository>>,
) -> Vec<Root> {
    let mut roots = in_project(env);
    for path in &search.extra_roots {
        roots.push(Root::plain(path.clone(), Kind::Skill, Scope::Extra));
    }
    for (view, own_roots) in View::every().zip(by_view) {
        let brings_plugins = view
            .agent()
            .is_some_and(|agent| in_question.contains(agent));
        for root in own_roots {
            if root.plugin.is_none() || brings_plugins {
                roots.push(without_agent_limits(env, root));
            }
        }
    }

    roots.push(Root {
        approach: Approach::ThroughSets,
        ..Root::plain(super::set_store(env), Kind::Skill, Scope::User)
    });

    for agent in &search.other_agents {
        roots.extend(of_other_agent(env, agent));
    }

    // In the home folder, a project root is the user's root.
    let user_paths: Vec<_> = roots
        .iter()
        .filter(|root| root.scope == Scope::User)
        .map(|root| root.path.clone())
        .collect();
    roots.retain(|root| root.scope != Scope::Project || !user_paths.contains(&root.path));

    if let Some(repository) = repository {
        add_repository(&mut roots, repository, by_view, in_question);
    }

    roots.sort_by_cached_key(|root| (root.scope, precedence_in_scope(env, root)));
    let mut seen = HashSet::default();
    roots.retain(|root| seen.insert((root.path.clone(), root.kind)));
    roots
}

/// Adds a repository of skills. Its `skills` folder is then no root of the project, unless an agent here reads that.
fn add_repository(
    roots: &mut Vec<Root>,
    repository: &Arc<Repository>,
    by_view: &[Vec<Root>],
    in_question: EnumSet<Agent>,
) {
    let skills_folder = repository.top.join("skills");
    let mut own_roots = in_question
        .iter()
        .flat_map(|agent| &by_view[View::Agent(agent).index()]);
    if !own_roots.any(|root| root.path == skills_folder) {
        for root in roots.iter_mut() {
            if root.scope == Scope::Project && root.path == skills_folder {
                *root = Root::in_repository(skills_folder.clone(), repository);
            }
        }
    }
    roots.push(Root::in_repository(repository.top.clone(), repository));
}

/// Every agent's project roots, in each folder up to the git root, whether or not that agent climbs so far.
fn in_project(env: &Env) -> Vec<Root> {
    let mut roots = Vec::new();
    for rule in View::every().flat_map(|view| view.rules().roots) {
        if rule.is_in_project() {
            for folder in env.up_to_project() {
                roots.push(Root::plain(
                    folder.join(rule.path),
                    rule.kind,
                    Scope::Project,
                ));
            }
        }
    }
    roots
}

/// The roots of an agent without a profile. Those that are absent are left out, and so are not even watched.
fn of_other_agent(env: &Env, agent: &OtherAgent) -> Vec<Root> {
    let mut roots = Vec::new();
    let projects = env
        .up_to_project()
        .map(|folder| (Some(folder), Scope::Project));
    for (project, scope) in projects.chain([(None, Scope::User)]) {
        for path in agent.roots(env, project) {
            if path.is_dir() {
                roots.push(Root {
                    approach: Approach::OfOtherAgent,
                    barrier: Some(Why::OfOtherAgent(agent.name.as_str().into())),
                    ..Root::plain(path, Kind::Skill, scope)
                });
            }
        }
    }
    roots
}

/// An agent's root as the `all` view reads it. Only a plugin that the user has switched off stays barred.
fn without_agent_limits(env: &Env, root: &Root) -> Root {
    let is_switched_off = root
        .plugin
        .as_ref()
        .is_some_and(|plugin| matches!(plugin.state, PluginState::Off(_)));
    let barrier = if is_switched_off {
        root.barrier.clone()
    } else {
        None
    };
    let mut walk = View::All.rules().walk;
    let mut prefix = Prefix::Never;
    if let Some(plugin) = &root.plugin {
        walk.avoids |= root.walk.avoids & Route::UnderRootSkill;
        // A plugin that declares capabilities is written for Mewbo, where a namesake shadows it and no prefix helps.
        if root.prefix.is_always_given() && plugin.capabilities.is_empty() {
            prefix = Prefix::WhereTaken;
        }
    }
    let plugin = root.plugin.as_deref().map(|plugin| {
        Arc::new(Plugin {
            bounds: None,
            ..plugin.clone()
        })
    });
    // A project's settings may name a folder of the user's, whose skills stay theirs.
    let is_named_from_project = root.approach == Approach::Added && root.scope == Scope::Project;
    let scope = if is_named_from_project && !env.is_in_project(&root.path) {
        Scope::User
    } else {
        root.scope
    };
    Root {
        scope,
        honours_paths: false,
        walk,
        prefix,
        barrier,
        plugin,
        ..root.clone()
    }
}

/// The sort key for the roots of one scope. The smaller wins, and the fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    /// Whether it is a package's or an unchecked agent's.
    stands_apart: bool,
    /// How many folders above the project a project root lies.
    distance: Option<usize>,
    kind: Kind,
    /// The position of its folder in `PREFERRED_FOLDERS`.
    preference: usize,
}

/// Gives `None` for the scopes whose roots keep the order in which they came.
fn precedence_in_scope(env: &Env, root: &Root) -> Option<Precedence> {
    let distance = match root.scope {
        Scope::Project => env
            .folder()
            .ancestors()
            .position(|folder| root.path.starts_with(folder)),
        Scope::User => None,
        Scope::Extra | Scope::System | Scope::Plugin | Scope::Repository => return None,
    };
    let folder = file::name_of(file::parent(&root.path));
    let preference = PREFERRED_FOLDERS
        .iter()
        .position(|name| folder.trim_start_matches('.') == *name);
    Some(Precedence {
        stands_apart: !root.shares_names(),
        distance,
        kind: root.kind,
        preference: preference.unwrap_or(usize::MAX),
    })
}
