//! Which hooks and folders the user has told Codex to trust. skilldeck only reads this.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::settings;
use crate::core::{
    agent::{
        running::hooks::{Obstacle, groups::FoundHook},
        settings::Reader,
    },
    sys::{config_file::Dialect, env::Env, file, hash, text::regex},
};

/// How long Codex waits for a hook that sets no time, in seconds.
const DEFAULT_TIMEOUT: u64 = 600;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    hooks: HookSettings,
    projects: BTreeMap<PathBuf, Project>,
    features: Features,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookSettings {
    /// The user's answers, under keys of the form `FILE:event:GROUP:HOOK`.
    state: BTreeMap<String, Answer>,
}

#[derive(Deserialize)]
struct Answer {
    trusted_hash: Option<String>,
    enabled: Option<bool>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

#[derive(Default, Deserialize)]
struct Features {
    hooks: Option<bool>,
}

/// The administrator's `requirements.toml`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirements {
    allow_managed_hooks_only: bool,
    features: Features,
}

/// What Codex hashes of a hook. The fields are in alphabetical order, as it has them.
#[derive(Serialize)]
struct Definition<'a> {
    event_name: &'a str,
    hooks: [HookDefinition<'a>; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    matcher: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HookDefinition<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context_limit: Option<&'a Number>,
    r#async: bool,
    command: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_message: Option<&'a str>,
    timeout: Number,
    r#type: &'a str,
}

/// The user's answers, and the settings that overrule them.
pub struct Trust {
    file: PathBuf,
    config: Config,
    /// A setting that turns the user's hooks off.
    pub ban: Option<Obstacle>,
}

impl Trust {
    pub fn read(reader: &mut Reader) -> Self {
        let file = settings::user_file(reader.env);
        let system_file = reader.env.system_folder(super::SYSTEM).join("config.toml");
        let requirements_file = reader
            .env
            .system_folder(super::SYSTEM)
            .join("requirements.toml");
        let config: Config = reader.read(&file, Dialect::Toml).unwrap_or_default();
        let system: Config = reader.read(&system_file, Dialect::Toml).unwrap_or_default();
        let requirements: Requirements = reader
            .read(&requirements_file, Dialect::Toml)
            .unwrap_or_default();

        let features = [
            (requirements.features.hooks, &requirements_file),
            (config.features.hooks, &file),
            (system.features.hooks, &system_file),
        ];
        let deciding = features.into_iter().find(|(is_on, _)| is_on.is_some());
        let ban = if requirements.allow_managed_hooks_only {
            Some(Obstacle::barred(
                &requirements_file,
                "allow_managed_hooks_only",
            ))
        } else if let Some((Some(false), path)) = deciding {
            Some(Obstacle::barred(path, "features.hooks"))
        } else {
            None
        };
        Self { file, config, ban }
    }

    /// Why Codex would not read the project's own hooks. The nearest folder with a trust level decides.
    pub fn missing_for_project(&self, env: &Env) -> Option<Obstacle> {
        let answer_for = |folder: &Path| self.config.projects.get(folder)?.trust_level.as_deref();
        let main_checkout = env.main_checkout();
        let mut folders = env.up_to_top().chain(main_checkout.as_deref());
        if folders.find_map(answer_for) == Some("trusted") {
            return None;
        }
        Some(Obstacle::untrusted(
            &self.file,
            "you have not trusted this folder in Codex",
            "Start codex here, and trust the folder and the hooks when it asks.",
        ))
    }

    /// Why Codex would not run one hook.
    pub fn missing_for_hook(
        &self,
        hooks_file: &Path,
        event: &str,
        found: &FoundHook,
    ) -> Option<Obstacle> {
        let event = regex!("([a-z])([A-Z])")
            .replace_all(event, "${1}_$2")
            .to_lowercase();
        let place = format!(":{event}:{}:{}", found.group_index, found.hook_index);
        let is_about_hook = |key: &str| {
            key.strip_suffix(&place)
                .is_some_and(|path| file::is_same(path.as_ref(), hooks_file))
        };
        let mut answers = self.config.hooks.state.iter();
        let answer = answers
            .find(|(key, _)| is_about_hook(key))
            .map(|(_, answer)| answer);

        let cause = match answer {
            Some(answer) if answer.enabled == Some(false) => {
                "you have switched the hook off in Codex"
            }
            Some(answer) if answer.trusted_hash == hash_of(&event, found) => return None,
            Some(_) => "the hook has changed since you trusted it in Codex",
            None => "you have not trusted the hook in Codex",
        };
        Some(Obstacle::untrusted(
            &self.file,
            cause,
            "Start codex and trust the hooks when it asks, or type /hooks there.",
        ))
    }
}

/// The hash under which Codex records its trust in a hook. It covers the definition, and not the program.
fn hash_of(event: &str, found: &FoundHook) -> Option<String> {
    let hook = found.hook;
    let definition = Definition {
        event_name: event,
        hooks: [HookDefinition {
            additional_context_limit: hook.additional_context_limit.as_ref(),
            r#async: false,
            command: &hook.command,
            status_message: hook.status_message.as_deref(),
            timeout: hook.timeout.clone().unwrap_or(DEFAULT_TIMEOUT.into()),
            r#type: "command",
        }],
        matcher: found.matcher,
    };
    let json = serde_json::to_vec(&definition).ok()?;
    Some(format!("sha256:{}", hash::of(json)))
}
