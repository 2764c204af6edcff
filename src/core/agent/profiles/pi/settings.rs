//! Pi's settings, and which projects it trusts.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;

use super::{packages, switches};
use crate::core::{
    agent::{
        Agent, Reason, Scope,
        settings::{AgentSettings, Reader},
    },
    skill::file::SKILL_FILE,
    sys::{config_file::Dialect, env::Env, file},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// Paths to add, and patterns that switch skills on and off.
    pub skills: Vec<String>,
    pub packages: Vec<packages::PackageEntry>,
    default_project_trust: Option<String>,
    pub session_dir: Option<PathBuf>,
}

pub struct Layer {
    pub path: PathBuf,
    pub scope: Scope,
    pub settings: Settings,
}

impl Layer {
    pub fn read(reader: &mut Reader, scope: Scope) -> Self {
        let path = file_of(reader.env, scope);
        let settings = reader.read(&path, Dialect::Json).unwrap_or_default();
        Self {
            path,
            scope,
            settings,
        }
    }

    /// Where its relative paths start.
    pub fn folder(&self) -> &Path {
        file::parent(&self.path)
    }
}

pub fn file_of(env: &Env, scope: Scope) -> PathBuf {
    match scope {
        Scope::Project => env.folder().join(".pi/settings.json"),
        _ => Agent::Pi.home(env).join("settings.json"),
    }
}

pub fn trust_file(env: &Env) -> PathBuf {
    Agent::Pi.home(env).join("trust.json")
}

/// Whether Pi loads anything of this project's. The nearest answer at or above the folder decides.
pub fn is_trusted(reader: &mut Reader) -> bool {
    let env = reader.env;
    let answers: BTreeMap<PathBuf, Option<bool>> = reader
        .read(&trust_file(env), Dialect::Json)
        .unwrap_or_default();
    let answer = env
        .folder()
        .ancestors()
        .find_map(|folder| *answers.get(folder)?);
    answer.unwrap_or_else(|| {
        Layer::read(reader, Scope::User)
            .settings
            .default_project_trust
            .as_deref()
            == Some("always")
    })
}

/// The place that a path in the settings means. Pi resolves `..` without a look at links.
pub fn path_from(env: &Env, base: &Path, written: &str) -> PathBuf {
    let written = Path::new(written.trim());
    let whole = match written.strip_prefix("~") {
        Ok(in_home) => env.home().join(in_home),
        Err(_) => base.join(written),
    };
    let mut path = PathBuf::new();
    for part in whole.components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

/// The root that a path names. A SKILL.md stands for its folder.
pub fn root_at(path: PathBuf) -> PathBuf {
    if path.ends_with(SKILL_FILE) {
        file::parent(&path).to_owned()
    } else {
        path
    }
}

pub fn read(reader: &mut Reader) -> AgentSettings {
    let env = reader.env;
    let mut settings = AgentSettings::default();
    let mut layers = Vec::new();
    if is_trusted(reader) {
        layers.push(Layer::read(reader, Scope::Project));
    } else {
        let reason = Reason::new(
            "Pi loads a project's skills only once you trust its folder",
            "Start pi here, and trust the folder when it asks.",
        );
        settings.project_barred = Some(Arc::new(reason));
    }
    layers.push(Layer::read(reader, Scope::User));

    for layer in &layers {
        let mut added = Vec::new();
        for entry in &layer.settings.skills {
            if !switches::is_pattern(entry) {
                added.push(root_at(path_from(env, layer.folder(), entry)));
            }
        }
        switches::read(reader, layer, &added, &mut settings.switches);
        match layer.scope {
            Scope::Project => settings.project_roots = added,
            _ => settings.roots = added,
        }
    }
    packages::read(reader, &layers, &mut settings);
    settings
}
