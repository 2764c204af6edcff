//! One skill's entry in a lock, and how it spells a source.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::{
    source::{
        Location, Source,
        package::Package,
        pin::{Pin, is_commit_id},
    },
    sys::{
        error::{Error, Result},
        file,
        text::regex,
    },
};

/// The clone address of a GitHub repository. It captures `owner/repo`.
const GITHUB_CLONE_URL: &str = r"^https://github\.com/([^/]+/[^/]+)\.git$";
/// The ending of an address that leads to an archive or a SKILL.md, before any query. A top-level domain such as `.zip`
/// does not count.
const DOWNLOAD_ENDING: &str = r"(?i)://[^/]+/.*\.(?:zip|skill|tar|tgz|gz|md)(?:\?|$)";

/// What a lock records of one skill: where it came from, and the hash of its files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LockEntry {
    /// A path from the lock's folder, `owner/repo` or an address, depending on `source_type`.
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_url: Option<String>,
    /// A site's own address. The global lock gives that of one file as `source_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    source_base_url: Option<String>,
    #[serde(
        rename = "ref",
        alias = "pinnedRef",
        skip_serializing_if = "Option::is_none"
    )]
    reference: Option<String>,
    source_type: String,
    /// The path of the SKILL.md inside a repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    skill_path: Option<String>,
    /// The hash of the version that was installed. It is empty where the lock gives none.
    #[serde(alias = "skillFolderHash")]
    computed_hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    well_known_digest: Option<String>,
    /// This field and those after it are skilldeck's own. `npx skills` passes over them.
    #[serde(skip_serializing_if = "Option::is_none")]
    installed_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// The skill's name in its source, where it is installed under another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream_name: Option<String>,
}

impl LockEntry {
    /// Reads an entry as any tool has stored it.
    pub(super) fn from_json(mut json: Value) -> serde_json::Result<Self> {
        // gh writes both `ref` and `pinnedRef`, and `pinnedRef` counts.
        if let Some(fields) = json.as_object_mut()
            && fields.contains_key("pinnedRef")
        {
            fields.remove("ref");
        }
        Self::deserialize(json)
    }

    /// The entry that names this version of a skill in a project's lock.
    pub(super) fn of(package: &Package, project: &Path) -> Self {
        let mut entry = Self::of_source(&package.source, &package.pin, project);
        entry.upstream_name = package.upstream_name.clone();
        if let Location::Path(path) = &package.source.location {
            entry.source = local_source(named_path(path, package), project);
        }
        entry
    }

    pub fn pin(&self) -> Pin {
        Pin {
            hash: self.computed_hash.clone(),
            installed_hash: self.installed_hash.clone(),
            site_digest: self.well_known_digest.clone(),
            commit: self.commit.clone().filter(|commit| is_commit_id(commit)),
        }
    }

    /// The entry for one version of a source, in the lock of `owner`.
    pub fn of_source(source: &Source, pin: &Pin, owner: &Path) -> Self {
        let entry = match &source.without_credentials().location {
            Location::Path(path) if path.is_dir() => Self::new(
                "local",
                local_source(&file::join_unless_empty(path, &source.subpath), owner),
            ),
            Location::Path(path) => Self::new("local", local_source(path, owner)),
            // `npx skills` has no source type for a download. It falls back on one where a `well-known` address has no
            // index.
            Location::Download(url) | Location::Site(url) => Self {
                source_url: Some(url.clone()),
                ..Self::new("well-known", url.clone())
            },
            Location::Git { url, reference } => Self {
                reference: reference.clone(),
                skill_path: Some(
                    source
                        .subpath
                        .join("SKILL.md")
                        .to_string_lossy()
                        .into_owned(),
                ),
                ..Self::of_repository(url)
            },
        };
        Self {
            computed_hash: pin.hash.clone(),
            installed_hash: pin.installed_hash.clone(),
            well_known_digest: pin.site_digest.clone(),
            commit: pin.commit.clone().filter(|commit| is_commit_id(commit)),
            ..entry
        }
    }

    /// The entry as the global lock spells it.
    pub(super) fn to_global_json(&self) -> serde_json::Result<Value> {
        let mut json = serde_json::to_value(self)?;
        if let Some(fields) = json.as_object_mut() {
            if self.well_known_digest.is_some() {
                fields.insert("sourceBaseUrl".into(), self.source_url.clone().into());
            }
            fields.remove("computedHash");
            fields.insert("skillFolderHash".into(), self.computed_hash.as_str().into());
        }
        Ok(json)
    }

    fn new(source_type: &str, source: String) -> Self {
        Self {
            source,
            source_type: source_type.into(),
            ..Self::default()
        }
    }

    fn of_repository(url: &str) -> Self {
        if let Some(parts) = regex!(GITHUB_CLONE_URL).captures(url) {
            return Self::new("github", parts[1].to_owned());
        }
        let source_type = if url.starts_with("https://gitlab.com/") {
            "gitlab"
        } else {
            "git"
        };
        Self {
            source_url: Some(url.to_owned()),
            ..Self::new(source_type, url.to_owned())
        }
    }

    /// The source that this entry names. A local one is relative to `lock_folder`.
    pub fn source(&self, lock_folder: &Path) -> Result<Source> {
        let location = self.location(lock_folder)?;
        let is_local = matches!(location, Location::Path(_));
        let subpath = match &self.skill_path {
            Some(skill_path) if !is_local => file::parent(Path::new(skill_path)).to_owned(),
            _ => PathBuf::new(),
        };
        let source = Source {
            subpath,
            ..Source::at(location)
        };
        source.checked()
    }

    fn location(&self, lock_folder: &Path) -> Result<Location> {
        let given_url = self.source_base_url.as_ref().or(self.source_url.as_ref());
        let url = given_url.unwrap_or(&self.source).clone();
        let reference = self.reference.clone();

        match self.source_type.as_str() {
            "local" => {
                let path = lock_folder.join(&self.source);
                Ok(Location::Path(file::resolve(&path)))
            }
            "node_modules" => {
                let path = lock_folder.join("node_modules").join(&self.source);
                Ok(Location::Path(file::resolve(&path)))
            }
            site @ ("github" | "gitlab") if !url.contains(':') => Ok(Location::Git {
                url: format!("https://{site}.com/{url}.git"),
                reference,
            }),
            "github" | "gitlab" | "git" => Ok(Location::Git { url, reference }),
            _ if regex!(DOWNLOAD_ENDING).is_match(&url) => Ok(Location::Download(url)),
            "well-known" => Ok(Location::site(&url)),
            other => {
                let message = format!(
                    "the source {url} is of the kind \"{other}\", which skilldeck cannot fetch"
                );
                Err(Error::refused(message).hint("Use `npx skills` for this one."))
            }
        }
    }
}

/// The path by which a source on this machine is named.
///
/// An archive is named itself, since the skill was read from a scratch copy. Any other source is
/// named by the skill's own folder.
fn named_path<'a>(path: &'a Path, package: &'a Package) -> &'a Path {
    let was_read_in_place = package.folder.starts_with(path) || path.starts_with(&package.folder);
    if path.exists() && !was_read_in_place {
        path
    } else {
        &package.folder
    }
}

/// Spells a path from the lock's owner, so that it starts with `./` or `..`.
fn local_source(path: &Path, owner: &Path) -> String {
    let relative = file::relative(owner, path);
    let prefix = if relative.starts_with("..") { "" } else { "./" };
    format!("{prefix}{}", relative.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_top_level_domain_is_no_ending_of_a_file() {
        let is_download = |url| regex!(DOWNLOAD_ENDING).is_match(url);
        assert!(is_download("https://example.com/a/SKILL.md?v=1"));
        assert!(!is_download("https://example.md"));
    }
}
