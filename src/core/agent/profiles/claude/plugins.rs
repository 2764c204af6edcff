//! Claude Code's plugins: those that are installed or enabled, and those that lie among the skills.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::IndexSet;

use super::{
    settings,
    settings::{Enabled, Layer},
};
use crate::core::{
    agent::{
        Agent, Reason, Root,
        settings::{
            Reader, plugins,
            plugins::{
                Plugin, PluginState,
                marketplace::{DeclaredMarketplace, HeldMarketplace, MarketplaceEntry},
                registry,
                registry::Install,
            },
        },
    },
    change::Plan,
    skill::{
        file::SKILL_FILE,
        header::Kind,
        repository::{
            plugin::{MANIFEST, MARKETPLACE, Manifest},
            validate::Effect,
        },
    },
    sys::{
        config_file,
        config_file::Dialect,
        env::Env,
        error::{Error, Result},
        file,
    },
};

/// A marketplace's entry for a plugin, and the file that it stands in.
struct Listed {
    entry: MarketplaceEntry,
    file: PathBuf,
}

pub fn folder(env: &Env) -> PathBuf {
    env.path_var("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        .unwrap_or_else(|| Agent::Claude.home(env).join("plugins"))
}

/// Lists the plugins of the user and of this project, and whether each is on.
pub fn installed(reader: &mut Reader, layers: &[Layer]) -> Vec<Plugin> {
    let env = reader.env;
    let registry = registry::read(reader, &folder(env));
    let known = known_marketplaces(reader);

    let mut ids: IndexSet<&String> = layers
        .iter()
        .flat_map(|layer| layer.settings.enabled_plugins.keys())
        .collect();
    let named_in_settings = ids.len();
    ids.extend(registry.keys());

    let mut found = Vec::new();
    for (position, id) in ids.into_iter().enumerate() {
        let installs = registry.get(id).map_or(&[][..], Vec::as_slice);
        let install = installs.iter().find(|install| applies_here(env, install));
        let is_in_settings = position < named_in_settings;
        if install.is_none() && !is_in_settings {
            continue;
        }

        let (name, marketplace) = id.split_once('@').unwrap_or((id, ""));
        let declared = || {
            settings::deciding(layers, |settings| {
                settings.extra_known_marketplaces.get(marketplace)
            })
        };
        let marketplace = known.get(marketplace).or_else(declared);
        let Some(mut plugin) = read_installed(reader, name, install, marketplace) else {
            continue;
        };
        plugin.id = id.clone();
        if plugin.state == PluginState::On {
            plugin.state = state(reader, layers, id);
        }
        found.push(plugin);
    }
    drop_unmet(&mut found);
    found
}

/// Refuses each plugin that needs one which is missing or off, and then those that need the refused ones.
fn drop_unmet(plugins: &mut [Plugin]) {
    while let Some((position, needed)) = first_unmet(plugins) {
        let cause = format!("its plugin fails to load without the plugin {needed}");
        plugins[position].state = PluginState::refused(cause, "Install and enable that plugin.");
    }
}

fn first_unmet(plugins: &[Plugin]) -> Option<(usize, String)> {
    let loaded = || {
        plugins
            .iter()
            .enumerate()
            .filter(|(_, plugin)| plugin.state == PluginState::On)
    };
    for (position, plugin) in loaded() {
        let (_, marketplace) = plugin.id.split_once('@').unwrap_or_default();
        for dependency in &plugin.dependencies {
            let id = if dependency.contains('@') {
                dependency.clone()
            } else {
                format!("{dependency}@{marketplace}")
            };
            if loaded().all(|(_, other)| other.id != id) {
                return Some((position, id));
            }
        }
    }
    None
}

fn known_marketplaces(reader: &mut Reader) -> BTreeMap<String, DeclaredMarketplace> {
    let record = folder(reader.env).join("known_marketplaces.json");
    reader.read(&record, Dialect::Json).unwrap_or_default()
}

/// The marketplaces that the user has added.
pub fn marketplaces(env: &Env) -> Vec<HeldMarketplace> {
    let mut held = Vec::new();
    for marketplace in known_marketplaces(&mut Reader::new(env)).values() {
        if let Some(folder) = marketplace
            .local_folder(env)
            .or_else(|| marketplace.install_location.clone())
        {
            held.push(marketplace.held_in(folder));
        }
    }
    held
}

fn applies_here(env: &Env, install: &Install) -> bool {
    install
        .project_path
        .as_ref()
        .is_none_or(|path| env.folder().starts_with(path))
}

/// Reads a plugin where Claude Code loads it: in a marketplace that is a local folder, or else in the cache.
fn read_installed(
    reader: &mut Reader,
    name: &str,
    install: Option<&Install>,
    marketplace: Option<&DeclaredMarketplace>,
) -> Option<Plugin> {
    let local_folder = marketplace.and_then(|marketplace| marketplace.local_folder(reader.env));
    let copy = marketplace.and_then(|marketplace| marketplace.install_location.as_ref());

    let mut listed = None;
    if let Some(top) = local_folder.as_ref().or(copy) {
        let file = top.join(MARKETPLACE);
        listed = MarketplaceEntry::read(reader, &file, name).map(|entry| Listed { entry, file });
    }
    let in_place = match (&listed, &local_folder) {
        (Some(listed), Some(top)) => listed.entry.folder_in(top),
        _ => None,
    };
    let (folder, bounds) = match in_place {
        Some(folder) => (folder, local_folder?),
        None => (install?.install_path.clone(), install?.install_path.clone()),
    };
    Some(Plugin {
        bounds: Some(file::resolve(&bounds)),
        ..read_plugin(reader, name, &folder, listed.as_ref())
    })
}

/// Makes a plugin from its manifest and its marketplace's entry, either of which may be missing.
fn read_plugin(
    reader: &mut Reader,
    fallback_name: &str,
    folder: &Path,
    listed: Option<&Listed>,
) -> Plugin {
    let manifest_file = folder.join(MANIFEST);
    let own_manifest = plugins::manifest_in(reader, folder);
    let entry = listed.map(|listed| &listed.entry);
    let refusal = refusal(&manifest_file, own_manifest.as_ref(), entry);

    let manifest = own_manifest.unwrap_or_default();

    let mut plugin = Plugin::new(
        manifest.name.as_deref().unwrap_or(fallback_name),
        folder.to_owned(),
    );
    plugin.state = refusal.unwrap_or(PluginState::On);
    plugin.capabilities = manifest.capabilities();
    plugin.dependencies = manifest.dependencies();
    plugin
        .dependencies
        .extend(entry.iter().flat_map(|entry| entry.manifest.dependencies()));
    plugin.skill_roots = skill_roots(reader, folder, &manifest, entry);

    plugin.command_roots = match &manifest.commands {
        Some(commands) => commands.roots(folder, &manifest_file),
        None => vec![folder.join("commands").into()],
    };
    if let Some(listed) = listed
        && let Some(commands) = &listed.entry.manifest.commands
    {
        let mut roots = commands.roots(folder, &listed.file);
        // Claude Code loads only the command files that a marketplace entry names, and not its inline commands.
        roots.retain(|root| {
            root.declared
                .as_ref()
                .is_none_or(|command| command.content.is_none())
        });
        plugin.command_roots.extend(roots);
    }
    plugin
}

/// The usual folder and those that are declared. A plugin with none of them may be one skill.
fn skill_roots(
    reader: &mut Reader,
    folder: &Path,
    manifest: &Manifest,
    entry: Option<&MarketplaceEntry>,
) -> Vec<PathBuf> {
    let usual = folder.join("skills");
    let in_entry = entry.and_then(|entry| entry.manifest.skills.as_ref());
    if manifest.skills.is_none()
        && in_entry.is_none()
        && !usual.exists()
        && reader.exists(&folder.join(SKILL_FILE))
    {
        return vec![usual, folder.to_owned()];
    }

    // Plugins that share a marketplace's top folder would otherwise each load all of its skills.
    let shares_folder = in_entry.is_some() && entry.is_some_and(MarketplaceEntry::is_at_top);
    let mut roots = if shares_folder {
        Vec::new()
    } else {
        vec![usual]
    };
    for declared in manifest.skills.iter().chain(in_entry) {
        roots.extend(declared.paths_inside(folder));
    }
    roots
}

/// Why Claude Code refuses a whole plugin, if it does.
fn refusal(
    manifest_file: &Path,
    manifest: Option<&Manifest>,
    entry: Option<&MarketplaceEntry>,
) -> Option<PluginState> {
    if manifest_file.exists()
        && let Some(refused) = PluginState::refused_for(manifest_file, &[Effect::Dropped])
    {
        return Some(refused);
    }
    for path in entry
        .iter()
        .flat_map(|entry| entry.manifest.written_paths())
    {
        if !path.starts_with("./") && path != "." {
            let cause =
                format!("its plugin gives the path \"{path}\", which does not start with ./");
            return Some(PluginState::refused(
                cause,
                "`claude plugin validate` names the fault.",
            ));
        }
    }

    let is_whole_entry = |entry: &MarketplaceEntry| {
        entry.strict == Some(false)
            && (entry.manifest.skills.is_some() || entry.manifest.commands.is_some())
    };
    if manifest.is_some() && entry.is_some_and(is_whole_entry) {
        return Some(PluginState::refused(
            "its plugin has a plugin.json, though its marketplace defines it with \"strict\": false",
            "Remove that plugin.json, or set \"strict\": true in the marketplace.",
        ));
    }
    None
}

/// Plans switching a plugin off in each file of the user's or the project's that has it on.
pub fn plan_switch_off(plan: &mut Plan, env: &Env, id: &str) -> Result<()> {
    for layer in super::settings::layers(&mut Reader::new(env)) {
        if layer
            .settings
            .enabled_plugins
            .get(id)
            .is_none_or(|enabled| matches!(enabled, Enabled::Flag(false)))
        {
            continue;
        }
        if layer.is_managed {
            return Err(Error::refused(format!(
                "an administrator has switched the plugin {id} on, in {}",
                layer.path.display()
            )));
        }
        plan.edit(&layer.path, |old| {
            config_file::edit_json(&layer.path, old, Dialect::Json, |top| {
                top.object_value("enabledPlugins")?
                    .get(id)?
                    .set_value(false.into());
                Some(())
            })
        })?;
    }
    Ok(())
}

/// The names of a plugin's hooks, agents and servers, each kind with what it is called.
pub fn other_parts(folder: &Path) -> [(&'static str, Vec<String>); 3] {
    let read = |path: &Path| {
        config_file::read::<serde_json::Value>(path, Dialect::Json)
            .ok()
            .flatten()
            .unwrap_or_default()
    };
    let manifest = read(&folder.join(".claude-plugin/plugin.json"));
    let keys_of = |usual: &str, key: &str| {
        let mut names = Vec::new();
        let named = manifest[key]
            .as_str()
            .map_or(manifest[key].clone(), |path| read(&folder.join(path)));
        for declared in [read(&folder.join(usual)), named] {
            names.extend(
                declared
                    .get(key)
                    .unwrap_or(&declared)
                    .as_object()
                    .into_iter()
                    .flat_map(|entries| entries.keys().cloned()),
            );
        }
        names.sort();
        names.dedup();
        names
    };
    let agents = file::children(&folder.join("agents"))
        .iter()
        .filter_map(|path| Some(file::name_of(path).strip_suffix(".md")?.to_owned()))
        .collect();
    [
        ("hooks", keys_of("hooks/hooks.json", "hooks")),
        ("agents", agents),
        ("servers", keys_of(".mcp.json", "mcpServers")),
    ]
}

fn state(reader: &Reader, layers: &[Layer], id: &str) -> PluginState {
    let advice = format!("Run `claude plugin enable {id}`.");
    for layer in layers.iter().rev() {
        match layer.settings.enabled_plugins.get(id) {
            Some(Enabled::Flag(false)) => {
                return PluginState::Off(reader.off_by("enabledPlugins", &layer.path, advice));
            }
            Some(_) => return PluginState::On,
            None => {}
        }
    }
    let reason = Reason::new(
        format!("no enabledPlugins setting names the plugin {id}"),
        advice,
    );
    PluginState::NotEnabled(Arc::new(reason))
}

/// Finds the skill folders that hold a manifest, which Claude Code also loads as plugins.
pub fn bundled(reader: &mut Reader, roots: &[Root]) -> Vec<Plugin> {
    let mut found = Vec::new();
    for root in roots {
        if root.kind != Kind::Skill || root.plugin.is_some() || root.barrier.is_some() {
            continue;
        }
        for folder in file::children(&root.path) {
            if folder.join(MANIFEST).exists() {
                found.push(read_plugin(reader, &file::name_of(&folder), &folder, None));
            }
        }
    }
    found
}
