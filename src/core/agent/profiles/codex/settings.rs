//! Codex's `config.toml`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{SYSTEM, catalog, catalog::BYTES_PER_TOKEN, plugins};
use crate::core::{
    agent::{
        Agent,
        catalog::Budget,
        settings::{
            AgentSettings, Reader,
            plugins::{Plugin, PluginState},
            switches::{Position, Switch, Target},
        },
    },
    change::Plan,
    sys::{config_file, config_file::Dialect, env::Env, error::Result, file},
};

/// Codex takes no larger budget than this many tokens.
const MAX_BUDGET_TOKENS: usize = 10_000;
const BUDGET_PERCENT: usize = 2;
const USUAL_CONTEXT: usize = 272_000;
const LARGE_CONTEXT: usize = 500_000;
const LARGE_MODELS: [&str; 3] = ["gpt-6.2-sol", "gpt-6.1-sol", "gpt-6.1-terra"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    model: Option<String>,
    model_context_window: Option<usize>,
    projects: BTreeMap<PathBuf, Project>,
    skills: Skills,
    plugins: BTreeMap<String, Toggle>,
    features: Features,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    config: Vec<SkillEntry>,
    max_context_tokens: Option<usize>,
    bundled: Toggle,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

#[derive(Deserialize)]
struct SkillEntry {
    path: Option<String>,
    name: Option<String>,
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Toggle {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Features {
    omit_skill_descriptions: Option<bool>,
}

pub fn user_file(env: &Env) -> PathBuf {
    Agent::Codex.home(env).join("config.toml")
}

fn trusted_files(env: &Env) -> Vec<PathBuf> {
    project_files(env, &[read_file(&mut Reader::new(env), user_file(env))])
}

pub fn is_trusted(env: &Env) -> bool {
    !trusted_files(env).is_empty()
}

/// The user's file, and those of a project that they trust, lowest precedence first.
pub fn files(env: &Env) -> Vec<PathBuf> {
    [vec![user_file(env)], trusted_files(env)].concat()
}

/// Reads the system's settings, the user's, and those of a project that the user trusts.
pub fn read(reader: &mut Reader) -> AgentSettings {
    let env = reader.env;
    let system_file = env.system_folder(SYSTEM).join("config.toml");
    let mut configs = vec![
        read_file(reader, system_file.clone()),
        read_file(reader, user_file(env)),
    ];

    // Codex ignores skill switches in a project's settings.
    let mut settings = AgentSettings::default();
    for (path, config) in &configs {
        for entry in &config.skills.config {
            if let Some(switch) = switch_of(reader, entry, path) {
                let is_managed = *path == system_file && switch.is_off();
                settings.switches.push(switch.managed_if(is_managed));
            }
        }
    }
    for path in project_files(env, &configs) {
        configs.push(read_file(reader, path));
    }

    settings.plugins = read_plugins(reader, &configs);
    settings.catalog.budget = Some(budget(&configs));
    let omits_descriptions =
        deciding(&configs, |config| config.features.omit_skill_descriptions) != Some(false);
    settings.catalog.omits_descriptions = omits_descriptions;

    let bundled_root = catalog::bundled_root(env);
    if let Some((path, _)) = configs
        .iter()
        .rfind(|(_, config)| config.skills.bundled.enabled.is_some())
        && deciding(&configs, |config| config.skills.bundled.enabled) == Some(false)
    {
        let reason = reader.off_by("[skills.bundled]", path, "Set enabled = true there.");
        settings.roots_off.push((bundled_root, reason));
    } else if !bundled_root.exists() {
        settings.catalog.bundled = catalog::not_yet_unpacked(omits_descriptions);
    }
    settings
}

fn read_file(reader: &mut Reader, path: PathBuf) -> (PathBuf, Config) {
    let config = reader.read(&path, Dialect::Toml).unwrap_or_default();
    (path, config)
}

/// The project's settings files, lowest precedence first. They count only once the user trusts the project.
fn project_files(env: &Env, configs: &[(PathBuf, Config)]) -> Vec<PathBuf> {
    let answer_for = |folder: &Path| {
        deciding(configs, |config| {
            config.projects.get(folder)?.trust_level.as_deref()
        })
    };
    let main_checkout = env.main_checkout();
    let answer = env
        .up_to_top()
        .chain(main_checkout.as_deref())
        .find_map(answer_for);
    if answer != Some("trusted") {
        return Vec::new();
    }
    let mut files: Vec<_> = env
        .up_to_top()
        .map(|folder| folder.join(".codex/config.toml"))
        .collect();
    files.reverse();
    files
}

fn read_plugins(reader: &mut Reader, configs: &[(PathBuf, Config)]) -> Vec<Plugin> {
    let mut entries = BTreeMap::new();
    for (path, config) in configs {
        for (id, entry) in &config.plugins {
            entries.insert(id, (entry, path));
        }
    }

    let mut found = Vec::new();
    for (id, (entry, path)) in entries {
        let Some(mut plugin) = plugins::cached(reader, id) else {
            continue;
        };
        if entry.enabled == Some(false) {
            let setting = format!("[plugins.\"{id}\"]");
            plugin.state =
                PluginState::Off(reader.off_by(&setting, path, "Set enabled = true there."));
        }
        found.push(plugin);
    }
    found
}

/// The switch that an entry stands for. Codex ignores one with both a path and a name, or with neither.
fn switch_of(reader: &Reader, entry: &SkillEntry, settings_file: &Path) -> Option<Switch> {
    let target = match (&entry.path, &entry.name) {
        (Some(path), None) => Target::File(file::resolve(&reader.env.expand(path))),
        (None, Some(name)) => Target::Name(name.clone()),
        _ => return None,
    };
    Some(match entry.enabled {
        Some(false) => reader.switch_off(target, "[[skills.config]]", settings_file),
        _ => Switch::with_word(target, Position::On, "enabled", settings_file),
    })
}

/// 2% of the model's context, unless the settings give a number of tokens.
fn budget(configs: &[(PathBuf, Config)]) -> Budget {
    if let Some(tokens) = deciding(configs, |config| config.skills.max_context_tokens) {
        return Budget::new(
            tokens.min(MAX_BUDGET_TOKENS) * BYTES_PER_TOKEN,
            "set by skills.max_context_tokens",
        );
    }

    let model = deciding(configs, |config| config.model.as_deref());
    let context_window = deciding(configs, |config| config.model_context_window);
    let (context, context_source) = match (context_window, model) {
        (Some(tokens), _) => (tokens, "that model_context_window sets".to_owned()),
        (None, Some(model)) if LARGE_MODELS.iter().any(|large| model.starts_with(large)) => {
            (LARGE_CONTEXT, format!("of {model}"))
        }
        (None, Some(model)) => (USUAL_CONTEXT, format!("that is assumed for {model}")),
        (None, None) => (
            USUAL_CONTEXT,
            "of the default model, which is assumed since no setting names one".to_owned(),
        ),
    };

    let tokens = context.saturating_mul(BUDGET_PERCENT) / 100;
    let basis = format!(
        "{BUDGET_PERCENT}% of the {}k-token context {context_source}",
        context / 1000
    );
    Budget::new(tokens * BYTES_PER_TOKEN, basis)
}

/// A setting's value in the highest file that has one.
fn deciding<'a, T>(
    configs: &'a [(PathBuf, Config)],
    value: impl Fn(&'a Config) -> Option<T>,
) -> Option<T> {
    configs.iter().rev().find_map(|(_, config)| value(config))
}

/// Plans switching `omit_skill_descriptions` off, in the file that decides it or else in the user's.
pub fn plan_descriptions(plan: &mut Plan, env: &Env) -> Result<()> {
    let decides = |path: &PathBuf| {
        read_file(&mut Reader::new(env), path.clone())
            .1
            .features
            .omit_skill_descriptions
            .is_some()
    };
    let path = files(env)
        .into_iter()
        .rfind(decides)
        .unwrap_or_else(|| user_file(env));
    plan.edit(&path, |old| {
        config_file::edit_toml(&path, old, |document| {
            let features = document
                .entry("features")
                .or_insert(toml_edit::table())
                .as_table_like_mut()?;
            let setting = features
                .entry("omit_skill_descriptions")
                .or_insert(toml_edit::value(false))
                .as_value_mut()?;
            let decor = setting.decor().clone();
            *setting = false.into();
            *setting.decor_mut() = decor;
            Some(())
        })
    })
}
