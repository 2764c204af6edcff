//! Mewbo's plugin settings. It reads Claude Code's registry, and then its own.

use std::sync::Arc;

use serde::Deserialize;

use super::{HostSettings, Reader};
use crate::core::{
    host::{
        Host, Reason,
        plugins::{self, Manifest, Plugin, PluginState},
    },
    sys::config_file::Dialect,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    plugins: Plugins,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plugins {
    enabled: Option<bool>,
    /// Empty means all.
    enabled_plugins: Vec<String>,
    install_path: String,
}

pub fn read(reader: &mut Reader) -> HostSettings {
    let (env, home) = (reader.env, Host::Mewbo.home(reader.env));
    let candidates = [
        env.project().join("configs/app.json"),
        home.join("app.json"),
    ];
    let found = candidates
        .into_iter()
        .find_map(|path| Some((reader.read::<Config>(&path, Dialect::Json)?.plugins, path)));
    let (config, path) = found.unwrap_or_default();
    let own = if config.install_path.is_empty() {
        home.join("plugins")
    } else {
        env.expand(&config.install_path)
    };
    let mut settings = HostSettings::default();
    for base in [env.home().join(".claude/plugins"), own] {
        for (id, installs) in plugins::registry(reader, &base) {
            let Some(install) = installs.into_iter().next() else {
                continue;
            };
            let name = id.split('@').next().unwrap_or_default();
            let manifest = Manifest::read(reader, &install.install_path).unwrap_or_default();
            let mut plugin = Plugin::new(
                manifest.name.as_deref().unwrap_or(name),
                install.install_path,
            );
            plugin.command_roots = vec![plugin.folder.join("commands")];
            plugin.capabilities = manifest.capabilities();
            let chosen = config.enabled_plugins.is_empty()
                || config
                    .enabled_plugins
                    .iter()
                    .any(|wanted| wanted == name || *wanted == id);
            if manifest.name.is_none() {
                plugin.state = PluginState::NotLoaded(Arc::new(Reason::new(
                    "its plugin has no plugin.json with a name",
                    "Add .claude-plugin/plugin.json.",
                )));
            } else if config.enabled == Some(false) || !chosen {
                plugin.state =
                    PluginState::Off(reader.off("plugins", &path, "Enable the plugin there."));
            }
            settings.plugins.push(plugin);
        }
    }
    settings
}
