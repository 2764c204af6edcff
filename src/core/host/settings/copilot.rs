//! Copilot CLI's settings and installed plugins.

use serde::Deserialize;

use super::{HostSettings, Reader, Switches, Target};
use crate::core::{
    host::{Host, plugins::Plugin},
    sys::{config_file::Dialect, file},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    disabled_skills: Vec<String>,
    skill_directories: Vec<String>,
}

pub fn read(reader: &mut Reader) -> HostSettings {
    let home = Host::Copilot.home(reader.env);
    let path = home.join("settings.json");
    let settings: Settings = reader.read(&path, Dialect::Jsonc).unwrap_or_default();
    let markets = reader.children(&home.join("installed-plugins"));
    let folders: Vec<_> = markets
        .iter()
        .flat_map(|market| reader.children(market))
        .collect();
    let mut switches = Switches::default();
    for name in settings.disabled_skills {
        switches.push(reader.switch_off(Target::Name(name), "disabledSkills", &path));
    }
    HostSettings {
        switches,
        roots: settings
            .skill_directories
            .iter()
            .map(|root| reader.env.expand(root))
            .collect(),
        plugins: folders
            .iter()
            .map(|folder| Plugin::new(&file::name_of(folder), folder.clone()))
            .collect(),
        ..HostSettings::default()
    }
}
