//! The one interface between shared code and an agent.

use super::{
    Root,
    catalog::CatalogFormat,
    discovery::rules::Rules,
    prompt::{PromptFormat, permissions::Permissions},
    running::{headless::Headless, hooks::Hooks, transcript::format::Transcripts},
    settings::{
        AgentSettings, Reader,
        plugins::{Plugin, marketplace::HeldMarketplace},
        switches::SwitchFormat,
    },
};
use crate::core::sys::env::Env;

/// Everything that shared code knows about one agent. No field has a default, so the compiler makes a new agent fill in
/// each.
pub struct Profile {
    /// Where it looks for skills, and which files it loads.
    pub rules: Rules,
    /// Reads what its settings files say about skills and plugins.
    pub read_settings: fn(&mut Reader) -> AgentSettings,
    /// Finds the plugins that lie among its skills, if it loads such. Only its own view can afford to look.
    pub find_bundled_plugins: Option<FindPlugins>,
    /// Lists the marketplaces that the user has added to it, if it has such.
    pub marketplaces: Option<fn(&Env) -> Vec<HeldMarketplace>>,
    /// How a skill is switched off in its settings, if it can be.
    pub switches: Option<&'static dyn SwitchFormat>,
    /// How it lists skills for its model.
    pub catalog: &'static dyn CatalogFormat,
    /// What its model gets once a skill is chosen.
    pub prompt: PromptFormat,
    /// How it limits a skill's commands, if it does.
    pub permissions: Option<&'static dyn Permissions>,
    /// Its hooks, if skilldeck can deliver learnings through them.
    pub hooks: Option<&'static dyn Hooks>,
    /// Its transcripts, if skilldeck can read them.
    pub transcripts: Option<Transcripts>,
    /// How it is run without a terminal, if skilldeck can run it.
    pub headless: Option<&'static dyn Headless>,
}

pub type FindPlugins = fn(&mut Reader, &[Root]) -> Vec<Plugin>;
