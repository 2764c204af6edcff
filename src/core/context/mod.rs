//! What one run works with: the environment, the settings and the choices made on top of them.

pub mod project_settings;
pub mod settings;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::core::{
    agent::{
        Agent, CheckRules, Inventory, Layout, Listing, View,
        catalog::Catalog,
        discovery::layout::{Search, packages},
        others::OtherAgent,
    },
    context::{project_settings::ProjectSettings, settings::Settings},
    skill::repository::{Repository, TreeSearch},
    sys::{env::Env, error::Result, file},
};

/// The environment and the user's settings, with a view, extra roots and capabilities.
#[derive(Debug, Clone)]
pub struct Context {
    /// Whether its home is the demo's, which is deleted afterwards.
    pub is_demo: bool,
    pub env: Env,
    pub settings: Settings,
    pub view: View,
    /// The roots from the settings, and after them those that were given for this run.
    pub extra_roots: Vec<PathBuf>,
    pub tree_search: TreeSearch,
    pub capabilities: Vec<String>,
    /// Whether `capabilities` were given for this run, and so outlast a change to the settings.
    has_own_capabilities: bool,
    /// The agent that the user has agreed to use as the chat model where none is set up.
    pub agent_as_model: Option<Agent>,
    /// Whether the user has agreed, for this run, to have the model read their conversations.
    pub model_may_read: bool,
}

impl Context {
    /// Reads the user's settings file, if there is one.
    pub fn new(env: Env) -> Result<Self> {
        let settings = Settings::load(&Settings::path(&env))?;
        Ok(Self::with_settings(env, settings))
    }

    pub fn with_settings(env: Env, settings: Settings) -> Self {
        let extra_roots = settings
            .roots
            .iter()
            .map(|root| file::resolve(&env.expand(root)))
            .collect();
        Self {
            view: settings.view.unwrap_or_default(),
            capabilities: settings.capabilities.clone(),
            tree_search: TreeSearch::default(),
            is_demo: false,
            has_own_capabilities: false,
            agent_as_model: None,
            model_may_read: false,
            extra_roots,
            env,
            settings,
        }
    }

    /// The same run under changed settings. Roots and capabilities that were given on top of the old ones stay.
    pub fn with_new_settings(self, settings: Settings) -> Self {
        let has_new_view = settings.view.is_some() && settings.view != self.settings.view;
        let given_roots = &self.extra_roots[self.settings.roots.len()..];

        let mut context = Self::with_settings(self.env, settings);
        context.extra_roots.extend_from_slice(given_roots);
        context.tree_search = self.tree_search;
        if !has_new_view {
            context.view = self.view;
        }
        if self.has_own_capabilities {
            context = context.with_capabilities(self.capabilities);
        }
        context
    }

    pub fn in_folder(&self, folder: &Path) -> Result<Self> {
        Ok(Self::with_settings(
            self.env.in_folder(folder)?,
            self.settings.clone(),
        ))
    }

    pub fn with_view(self, view: View) -> Self {
        Self { view, ..self }
    }

    /// Adds a folder of skills. A relative path starts at the project.
    pub fn with_root(mut self, root: &Path) -> Self {
        self.extra_roots.push(file::resolve(&self.env.expand(root)));
        self
    }

    /// Gives these capabilities to gated skills, instead of those in the settings.
    pub fn with_capabilities(self, capabilities: Vec<String>) -> Self {
        Self {
            capabilities,
            has_own_capabilities: true,
            ..self
        }
    }

    /// Lets an agent stand in where no model is set up.
    pub fn with_agent_as_model(&self, agent: Option<Agent>) -> Self {
        Self {
            agent_as_model: agent,
            ..self.clone()
        }
    }

    /// Lets the model read the user's conversations, whatever the settings say.
    pub fn with_consent_to_read(self) -> Self {
        Self {
            model_may_read: true,
            ..self
        }
    }

    /// What a check reports here. It checks for the view's agent, or else for the agents that the project names, or
    /// else for those that are present.
    pub fn check_rules(&self) -> Result<CheckRules> {
        Ok(self.check_rules_under(ProjectSettings::of(&self.env)?))
    }

    pub fn check_rules_under(&self, project: ProjectSettings) -> CheckRules {
        let chosen = match self.view {
            View::Agent(agent) => Some(vec![agent]),
            View::All => project.check.agents,
        };
        let agents = match &chosen {
            Some(agents) => agents.iter().copied().collect(),
            None => Agent::present(&self.env),
        };
        CheckRules {
            agents,
            are_agents_chosen: chosen.is_some(),
            ignored: project.check.ignore,
        }
    }

    /// Works out where every view looks.
    pub fn layout(&self) -> Layout {
        self.layout_with(self.find_packages())
    }

    /// Finds the subfolders of the project that have skills of their own. In a large repository, this is slow.
    pub fn find_packages(&self) -> Vec<PathBuf> {
        let mut agents = Agent::present(&self.env);
        agents.extend(self.view.agent());
        packages::find(&self.env, agents)
    }

    pub fn layout_with(&self, packages: Vec<PathBuf>) -> Layout {
        let search = Search {
            extra_roots: self.extra_roots.clone(),
            other_agents: self.other_agents(),
            packages,
        };
        let repository = Repository::around(&self.env, self.tree_search);
        Layout::new(&self.env, self.view, &search, repository)
    }

    pub fn other_agents(&self) -> Vec<OtherAgent> {
        OtherAgent::all(&self.settings.other_agents)
    }

    /// Scans every root, and lists the view's skills.
    pub fn listing(&self) -> Listing {
        let inventory = Inventory::scan(self.layout(), None, None);
        Listing::new(Arc::new(inventory), &self.capabilities)
    }

    /// Gives this view's catalogue a budget in characters, instead of its agent's or the settings'.
    pub fn with_budget(&self, characters: usize) -> Self {
        let mut context = self.clone();
        context.settings.budgets.insert(self.view, characters);
        context
    }

    pub fn catalog<'a>(&'a self, listing: &'a Listing) -> Catalog<'a> {
        Catalog::new(&self.env, listing, &self.settings.budgets)
    }
}
