//! Where each view looks on this machine: its rules, applied to the environment and the agents' settings.

pub mod packages;
mod roots;
mod union;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use enumset::EnumSet;

pub use self::roots::{RootSearch, roots_of, upward};
use crate::core::{
    agent::{
        Agent, Root, Scope, View,
        others::OtherAgent,
        settings::{AgentSettings, Reader},
    },
    skill::{problem::FileProblem, repository, repository::Repository},
    sys::{env::Env, file},
};

/// The folder of the skills that are in sets. No agent reads it, and projects have links into it.
pub fn set_store(env: &Env) -> PathBuf {
    file::resolve(&env.data_dir()).join("sets")
}

/// Where to look, beside the agents' usual roots.
#[derive(Default)]
pub struct Search {
    pub extra_roots: Vec<PathBuf>,
    pub other_agents: Vec<OtherAgent>,
    /// The subfolders of the project that have roots of their own.
    pub packages: Vec<PathBuf>,
}

/// The roots and the settings of every view.
pub struct Layout {
    /// The view that the scan is for. It may look further than the others.
    pub view: View,
    /// Each view's roots, highest precedence first, by `View::index`.
    roots: Vec<Vec<Arc<Root>>>,
    /// Each view's settings, by `View::index`.
    settings: Vec<AgentSettings>,
    /// The agents that this user or this project uses.
    pub present: EnumSet<Agent>,
    pub other_agents: Vec<OtherAgent>,
    /// The repository of skills that the project is, or lies in.
    pub repository: Option<Arc<Repository>>,
    /// Paths whose change would alter this layout.
    pub consulted: Vec<PathBuf>,
    /// Folders whose entries would alter it.
    pub consulted_folders: Vec<PathBuf>,
    /// What is wrong with the agents' settings files.
    pub problems: Vec<FileProblem>,
}

impl Layout {
    /// The agents' own roots, for work that is not about any repository's skills.
    pub fn of_agents(env: &Env) -> Self {
        let search = Search {
            other_agents: OtherAgent::all(&[]),
            ..Search::default()
        };
        Self::new(env, View::All, &search, None)
    }

    /// Reads every agent's settings, and works out the roots. It looks at no skill.
    pub fn new(env: &Env, view: View, search: &Search, repository: Option<Repository>) -> Self {
        let repository = repository.map(Arc::new);
        let mut reader = Reader::new(env);
        let mut settings = Vec::new();
        let mut roots = Vec::new();
        for each in View::every() {
            let own_settings = (each.profile().read_settings)(&mut reader);
            let reach = RootSearch {
                enters_subtree: each == view,
                packages: &search.packages,
            };
            roots.push(roots_of(env, each, &own_settings, reach));
            settings.push(own_settings);
        }

        if let Some(find_bundled_plugins) = view.profile().find_bundled_plugins {
            let own_roots = &mut roots[view.index()];
            for plugin in find_bundled_plugins(&mut reader, own_roots) {
                own_roots.extend(roots::of_plugin(&plugin, view.rules()));
            }
        }

        let present: EnumSet<_> = Agent::present(env);
        let in_question = present | view.agent().into_iter().collect::<EnumSet<_>>();
        roots[View::All.index()] = union::of(env, &roots, in_question, search, repository.as_ref());

        // An agent becomes present when its home appears.
        reader
            .consulted
            .extend(Agent::all().map(|agent| agent.home(env)));
        reader.consulted.extend(repository::markers(env.project()));
        if let Some(repository) = &repository
            && let Some(problem) = repository.problem()
        {
            reader.problems.push(problem);
        }

        Self {
            view,
            roots: roots
                .into_iter()
                .map(|roots| roots.into_iter().map(Arc::new).collect())
                .collect(),
            settings,
            present,
            other_agents: search.other_agents.clone(),
            repository,
            consulted: reader.consulted,
            consulted_folders: reader.consulted_folders,
            problems: reader.problems,
        }
    }

    /// A view's roots, highest precedence first.
    pub fn roots(&self, view: View) -> &[Arc<Root>] {
        &self.roots[view.index()]
    }

    /// The roots that are worth showing. Outside git some agents climb to `/`, and the absent roots up there are noise.
    pub fn notable_roots(&self, env: &Env) -> Vec<&Root> {
        let mut notable = Vec::new();
        for root in self.roots(self.view) {
            let is_above_project =
                root.scope == Scope::Project && !root.path.starts_with(env.project());
            if !is_above_project || root.path.exists() {
                notable.push(&**root);
            }
        }
        notable
    }

    /// Whether this is the view in use, or that of a present agent.
    pub fn is_in_question(&self, view: View) -> bool {
        view == self.view
            || view
                .agent()
                .is_some_and(|agent| self.present.contains(agent))
    }

    /// The roots at a path, as the agents in question read them.
    pub fn roots_in_question<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Arc<Root>> {
        let views = Agent::all()
            .map(View::Agent)
            .filter(|view| self.is_in_question(*view));
        views
            .flat_map(|view| self.roots(view))
            .filter(move |root| root.path.as_os_str() == path.as_os_str())
    }

    pub fn settings(&self, view: View) -> &AgentSettings {
        &self.settings[view.index()]
    }
}
