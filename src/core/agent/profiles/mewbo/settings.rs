//! Mewbo's plugins. It reads Claude Code's registry, and then its own.

use std::path::PathBuf;

use serde::Deserialize;

use crate::core::{
    agent::{
        Agent,
        settings::{
            AgentSettings, Reader, plugins,
            plugins::{Plugin, PluginState, registry},
        },
    },
    sys::config_file::Dialect,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    plugins: PluginConfig,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PluginConfig {
    enabled: Option<bool>,
    /// Names or ids. An empty list means all.
    enabled_plugins: Vec<String>,
    install_path: String,
}

impl PluginConfig {
    fn enables(&self, id: &str) -> bool {
        let is_chosen = self
            .enabled_plugins
            .iter()
            .any(|chosen| chosen == id || chosen == name_in(id));
        self.enabled != Some(false) && (is_chosen || self.enabled_plugins.is_empty())
    }
}

/// Lists the installed plugins, and whether each is on.
pub fn read(reader: &mut Reader) -> AgentSettings {
    let env = reader.env;
    let (config, config_file) = read_config(reader);
    let own_folder = if config.install_path.is_empty() {
        Agent::Mewbo.home(env).join("plugins")
    } else {
        env.expand(&config.install_path)
    };

    let mut settings = AgentSettings::default();
    for folder in [env.home().join(".claude/plugins"), own_folder] {
        for (id, installs) in registry::read(reader, &folder) {
            let Some(install) = installs.into_iter().next() else {
                continue;
            };
            let mut plugin = read_plugin(reader, &id, install.install_path);
            if plugin.state == PluginState::On && !config.enables(&id) {
                plugin.state = PluginState::Off(reader.off_by(
                    "plugins",
                    &config_file,
                    "Enable the plugin there.",
                ));
            }
            settings.plugins.push(plugin);
        }
    }
    settings
}

/// The project's configuration or else the user's, and the file that it is from.
fn read_config(reader: &mut Reader) -> (PluginConfig, PathBuf) {
    let env = reader.env;
    for path in [
        env.folder().join("configs/app.json"),
        Agent::Mewbo.home(env).join("app.json"),
    ] {
        if let Some(config) = reader.read::<Config>(&path, Dialect::Json) {
            return (config.plugins, path);
        }
    }
    Default::default()
}

fn read_plugin(reader: &mut Reader, id: &str, folder: PathBuf) -> Plugin {
    let manifest = plugins::manifest_in(reader, &folder).unwrap_or_default();
    let mut plugin = Plugin::new(manifest.name.as_deref().unwrap_or(name_in(id)), folder);
    plugin.command_roots = vec![plugin.folder.join("commands").into()];
    plugin.capabilities = manifest.capabilities();
    if manifest.name.is_none() {
        plugin.state = PluginState::refused(
            "its plugin has no plugin.json with a name",
            "Add .claude-plugin/plugin.json.",
        );
    }
    plugin
}

/// The name in an id of the form `name@marketplace`.
fn name_in(id: &str) -> &str {
    id.split('@').next().unwrap_or_default()
}
