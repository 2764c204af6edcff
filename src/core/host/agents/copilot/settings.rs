//! Copilot CLI's settings and installed plugins.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::core::{
    host::{
        Host, Scope,
        plugins::Plugin,
        settings::{HostSettings, Reader},
        switches::{self, SwitchEdit, SwitchFormat, Target},
    },
    sys::{
        config_file::Dialect,
        env::Env,
        error::Result,
        file,
        json_members::{self, Container},
    },
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    disabled_skills: Vec<String>,
    skill_directories: Vec<String>,
}

pub fn settings_file(env: &Env) -> PathBuf {
    Host::Copilot.home(env).join("settings.json")
}

/// Reads the user's settings, and lists the installed plugins.
pub fn read(reader: &mut Reader) -> HostSettings {
    let env = reader.env;
    let path = settings_file(env);
    let written: Settings = reader.read(&path, Dialect::Jsonc).unwrap_or_default();

    let mut settings = HostSettings::default();
    for name in written.disabled_skills {
        settings
            .switches
            .push(reader.switch_off(Target::Name(name), "disabledSkills", &path));
    }
    for root in written.skill_directories {
        settings.roots.push(env.expand(root));
    }
    for marketplace in reader.subfolders(&Host::Copilot.home(env).join("installed-plugins")) {
        for folder in reader.subfolders(&marketplace) {
            settings
                .plugins
                .push(Plugin::new(&file::name_of(&folder), folder.clone()));
        }
    }
    settings
}

/// The `disabledSkills` list, which only the user's settings have.
pub struct DisabledSkills;

impl SwitchFormat for DisabledSkills {
    fn file(&self, env: &Env, _scope: Scope) -> PathBuf {
        settings_file(env)
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let list = Container::list(&["disabledSkills"]);
        json_members::edit(
            path,
            old,
            Dialect::Jsonc,
            &list,
            &switches::as_list_edits(edits),
        )
    }
}
