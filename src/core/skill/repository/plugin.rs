//! What a plugin's `plugin.json` says about its skills and commands.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::IndexMap;
use serde::{Deserialize, de::IgnoredAny};

use crate::core::sys::{config_file, config_file::Dialect, file};

/// Where a plugin's manifest lies in its folder.
pub const MANIFEST: &str = ".claude-plugin/plugin.json";

/// Where Claude Code's form of a marketplace's list lies in its folder.
pub const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// Where the manifest of Agent Plugins lies, and Copilot CLI's own.
pub const TOP_MANIFEST: &str = "plugin.json";

/// What the `$schema` of every version of that standard starts with, and the one that agents know.
pub const STANDARD_SCHEMAS: &str = "https://agent-plugins.org/schemas/";
pub const STANDARD_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

/// Whether a `plugin.json` is at the top of an agent's plugin. Other programs have files of that name too.
pub fn is_top_manifest(path: &Path) -> bool {
    path.ends_with(TOP_MANIFEST)
        && path.is_file()
        && (path.with_file_name("skills").is_dir() || follows_standard(path))
}

/// Whether a manifest says that it follows some version of Agent Plugins.
pub fn follows_standard(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct Header {
        #[serde(rename = "$schema")]
        schema: String,
    }
    let header: Option<Header> = config_file::read(path, Dialect::Json).ok().flatten();
    header.is_some_and(|header| header.schema.starts_with(STANDARD_SCHEMAS))
}

/// A plugin's manifest. A marketplace's entry for a plugin has the same fields.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Manifest {
    pub name: Option<String>,
    pub skills: Option<Strings>,
    pub commands: Option<DeclaredCommands>,
    requires_capabilities: Option<Strings>,
    dependencies: Option<Dependencies>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Dependencies {
    List(Vec<Dependency>),
    Other(IgnoredAny),
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Dependency {
    Id(String),
    Described {
        name: String,
        marketplace: Option<String>,
    },
}

impl Manifest {
    pub fn capabilities(&self) -> Vec<String> {
        match &self.requires_capabilities {
            Some(names) => names.as_slice().to_vec(),
            None => Vec::new(),
        }
    }

    /// The plugins that it needs, each as `name` or as `name@marketplace`.
    pub fn dependencies(&self) -> Vec<String> {
        let Some(Dependencies::List(list)) = &self.dependencies else {
            return Vec::new();
        };
        let id_of = |dependency: &Dependency| match dependency {
            Dependency::Described {
                name,
                marketplace: Some(marketplace),
            } => format!("{name}@{marketplace}"),
            Dependency::Id(name) | Dependency::Described { name, .. } => name.clone(),
        };
        list.iter().map(id_of).collect()
    }

    /// Every path that it gives for skills and commands, as written.
    pub fn written_paths(&self) -> Vec<&String> {
        let mut paths: Vec<_> = self.skills.iter().flat_map(Strings::as_slice).collect();
        match &self.commands {
            Some(DeclaredCommands::Named(commands)) => {
                paths.extend(commands.values().flat_map(|command| &command.source))
            }
            Some(DeclaredCommands::Paths(written)) => paths.extend(written.as_slice()),
            None => {}
        }
        paths
    }
}

/// A manifest's field that holds one string or a list of them.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Strings {
    One(String),
    Many(Vec<String>),
    /// Any other form, which names nothing.
    Other(IgnoredAny),
}

impl Strings {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(string) => std::slice::from_ref(string),
            Self::Many(strings) => strings,
            Self::Other(_) => &[],
        }
    }

    /// The strings as paths in a plugin's folder, without those that would leave it.
    pub fn paths_inside(&self, folder: &Path) -> Vec<PathBuf> {
        self.as_slice()
            .iter()
            .filter_map(|path| path_inside(folder, path))
            .collect()
    }
}

/// The place that a written path means in a plugin's folder, unless it would leave that.
pub fn path_inside(folder: &Path, written: &str) -> Option<PathBuf> {
    file::stays_inside(written.as_ref()).then(|| folder.join(written).components().collect())
}

/// A manifest's `commands`.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum DeclaredCommands {
    Named(IndexMap<String, NamedCommand>),
    /// Folders and files.
    Paths(Strings),
}

/// A command that has a file, or whose text stands in the manifest.
#[derive(Debug, Deserialize)]
pub struct NamedCommand {
    source: Option<String>,
    content: Option<String>,
    description: Option<String>,
}

impl DeclaredCommands {
    /// The roots that they stand for in a plugin's folder. `written_in` is the file that declares them.
    pub fn roots(&self, folder: &Path, written_in: &Path) -> Vec<CommandRoot> {
        let commands = match self {
            Self::Named(commands) => commands,
            Self::Paths(paths) => {
                return paths
                    .paths_inside(folder)
                    .into_iter()
                    .map(Into::into)
                    .collect();
            }
        };
        let mut roots = Vec::new();
        for (name, command) in commands {
            let path = match &command.source {
                Some(source) => path_inside(folder, source),
                // An inline command has no file, so its path is the manifest's with `#name` added.
                None => Some(format!("{}#{}", written_in.display(), name.replace('/', "-")).into()),
            };
            let declared = DeclaredCommand {
                name: name.clone(),
                description: command.description.clone(),
                content: command.content.clone(),
            };
            if let Some(path) = path {
                roots.push(CommandRoot {
                    path,
                    declared: Some(Arc::new(declared)),
                });
            }
        }
        roots
    }
}

/// A folder of a plugin's commands, or one command.
#[derive(Debug, Clone, PartialEq)]
pub struct CommandRoot {
    pub path: PathBuf,
    pub declared: Option<Arc<DeclaredCommand>>,
}

impl From<PathBuf> for CommandRoot {
    fn from(path: PathBuf) -> Self {
        Self {
            path,
            declared: None,
        }
    }
}

/// A command to which a manifest gives a name.
#[derive(Debug, PartialEq)]
pub struct DeclaredCommand {
    pub name: String,
    /// What replaces the description in its file.
    pub description: Option<String>,
    /// Its text, if it has no file.
    pub content: Option<String>,
}
