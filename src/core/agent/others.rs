//! The agents of which only the folders are known. Their skills are shown and can be linked, but get no verdict.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::core::sys::{env::Env, file};

/// Each agent's name, its roots in a project, and its roots of the user's. They come from the agents' docs.
const WELL_KNOWN: [(&str, &[&str], &[&str]); 14] = [
    ("Amp", &[], &["~/.config/agents/skills"]),
    ("Antigravity", &[], &["~/.gemini/antigravity-cli/skills"]),
    (
        "Cline",
        &[".cline/skills", ".clinerules/skills"],
        &["~/.cline/skills"],
    ),
    ("Crush", &[".crush/skills"], &["~/.config/crush/skills"]),
    ("Droid", &[".factory/skills"], &["~/.factory/skills"]),
    ("Goose", &[".goose/skills"], &["~/.config/goose/skills"]),
    ("Hermes", &[], &["~/.hermes/skills"]),
    ("Kilo", &[".kilo/skills"], &["~/.kilo/skills"]),
    ("Kiro", &[".kiro/skills"], &["~/.kiro/skills"]),
    ("OpenClaw", &[], &["~/.openclaw/skills"]),
    ("Qwen", &[".qwen/skills"], &["~/.qwen/skills"]),
    ("Roo", &[".roo/skills"], &["~/.roo/skills"]),
    ("Vibe", &[".vibe/skills"], &["~/.vibe/skills"]),
    (
        "Windsurf",
        &[".windsurf/skills"],
        &["~/.codeium/windsurf/skills"],
    ),
];

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherAgent {
    pub name: String,
    /// Its roots, from a project's folder.
    #[serde(default)]
    pub project: Vec<PathBuf>,
    #[serde(default)]
    pub user: Vec<PathBuf>,
}

impl OtherAgent {
    /// Those that the settings add, and then the well-known ones that they do not replace.
    pub fn all(added: &[Self]) -> Vec<Self> {
        let paths = |written: &[&str]| written.iter().map(PathBuf::from).collect();
        let mut all = added.to_vec();
        for (name, project, user) in WELL_KNOWN {
            if !added.iter().any(|agent| agent.is_called(name)) {
                all.push(Self {
                    name: name.to_owned(),
                    project: paths(project),
                    user: paths(user),
                });
            }
        }
        all
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// Its roots of the user's, or those of the project in this folder.
    pub fn roots(&self, env: &Env, project: Option<&Path>) -> Vec<PathBuf> {
        match project {
            Some(folder) => self.project.iter().map(|root| folder.join(root)).collect(),
            None => self
                .user
                .iter()
                .map(|root| env.home().join(root.strip_prefix("~").unwrap_or(root)))
                .collect(),
        }
    }

    /// Whether the folder that would hold one of its roots is there.
    pub fn is_present(&self, env: &Env) -> bool {
        let roots = [self.roots(env, None), self.roots(env, Some(env.project()))].concat();
        roots.iter().any(|root| file::parent(root).is_dir())
    }
}
