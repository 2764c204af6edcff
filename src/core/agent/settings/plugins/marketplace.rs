//! Marketplaces: the lists of plugins that Claude Code and Copilot CLI install from.

use std::path::{Path, PathBuf};

use serde::{Deserialize, de::IgnoredAny};

use crate::core::{
    agent::settings::Reader,
    skill::repository::{plugin, plugin::Manifest},
    sys::{config_file::Dialect, env::Env},
};

/// A marketplace as an agent's settings or records name it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeclaredMarketplace {
    source: Source,
    /// Where the agent keeps its copy.
    pub install_location: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
struct Source {
    /// Such as "github" or "directory".
    #[serde(rename = "source")]
    kind: String,
    path: Option<PathBuf>,
    repo: Option<String>,
    url: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
}

/// A marketplace that an agent has on this machine.
#[derive(Debug, Clone, PartialEq)]
pub struct HeldMarketplace {
    pub folder: PathBuf,
    /// The repository that the folder is a copy of, if it is one.
    pub url: Option<String>,
    /// The branch or tag of that repository, unless it is the default one.
    pub reference: Option<String>,
}

impl DeclaredMarketplace {
    /// The marketplace as it lies in a folder.
    pub fn held_in(&self, folder: PathBuf) -> HeldMarketplace {
        let url = match self.source.kind.as_str() {
            "github" => self
                .source
                .repo
                .as_ref()
                .map(|repo| format!("https://github.com/{repo}.git")),
            "git" => self.source.url.clone(),
            _ => None,
        };
        HeldMarketplace {
            folder,
            url,
            reference: self.source.reference.clone(),
        }
    }

    /// Its folder, if it is one on this machine. Its plugins are then loaded from there, and not from a copy.
    pub fn local_folder(&self, env: &Env) -> Option<PathBuf> {
        if self.source.kind != "directory" {
            return None;
        }
        let path = self
            .install_location
            .as_ref()
            .or(self.source.path.as_ref())?;
        Some(env.expand(path))
    }
}

#[derive(Deserialize)]
struct Marketplace {
    plugins: Vec<MarketplaceEntry>,
}

/// What a marketplace says of one plugin.
#[derive(Deserialize)]
pub struct MarketplaceEntry {
    source: EntrySource,
    /// Where this is false, the entry stands in for the plugin's own manifest.
    pub strict: Option<bool>,
    #[serde(flatten)]
    pub manifest: Manifest,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum EntrySource {
    /// A folder of the marketplace.
    Path(String),
    Remote(IgnoredAny),
}

impl MarketplaceEntry {
    /// Reads a marketplace's list, and gives the entry of one plugin.
    pub fn read(reader: &mut Reader, list: &Path, name: &str) -> Option<Self> {
        let marketplace: Marketplace = reader.read(list, Dialect::Json)?;
        marketplace
            .plugins
            .into_iter()
            .find(|entry| entry.manifest.name.as_deref() == Some(name))
    }

    /// The plugin's folder, if it lies in the marketplace's.
    pub fn folder_in(&self, marketplace: &Path) -> Option<PathBuf> {
        match &self.source {
            EntrySource::Path(path) => plugin::path_inside(marketplace, path),
            EntrySource::Remote(_) => None,
        }
    }

    /// Whether the plugin's folder is the marketplace's own.
    pub fn is_at_top(&self) -> bool {
        let any_folder = Path::new("/");
        self.folder_in(any_folder).as_deref() == Some(any_folder)
    }
}
