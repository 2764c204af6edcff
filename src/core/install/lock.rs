//! The lock files of `npx skills`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{
    package::{Package, folder_name},
    source::{Location, Source},
};
use crate::core::{
    change::{Plan, Tree},
    sys::{
        config_file::{self, Dialect},
        env::Env,
        error::{Error, Result},
        file, hash, store,
        text::{self, regex},
    },
};

pub const FILE: &str = "skills-lock.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Lock {
    version: u32,
    /// Entries that are not rewritten keep every field, in their order.
    skills: BTreeMap<String, Value>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_url: Option<String>,
    #[serde(rename = "ref", alias = "pinnedRef", skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    source_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    skill_path: Option<PathBuf>,
    #[serde(alias = "skillFolderHash")]
    pub computed_hash: String,
}

pub fn is_vendored(path: &Path) -> bool {
    file::parent(path).iter().any(|part| part == "node_modules" || part == ".git")
}

/// Paths in ICU's order, each followed by its bytes.
pub fn hash(tree: &Tree) -> String {
    let mut files: Vec<_> = tree
        .files()
        .filter(|(path, _)| !is_vendored(path))
        .map(|(path, blob)| (path.to_string_lossy(), blob))
        .collect();
    files.sort_by_cached_key(|(path, _)| text::collation_key(path));
    hash::finish(
        files
            .iter()
            .fold(Sha256::new(), |hasher, (path, blob)| hasher.chain_update(path.as_bytes()).chain_update(&blob.bytes)),
    )
}

impl Entry {
    fn of(package: &Package, project: &Path) -> Self {
        let plain = |source_type: &str, source: String| Self {
            source,
            source_type: source_type.into(),
            computed_hash: package.hash.clone(),
            ..Self::default()
        };
        match &package.source.location {
            Location::Path(path) => {
                let relative = file::relative(
                    project,
                    if path.exists() && !package.folder.starts_with(path) && !path.starts_with(&package.folder) {
                        path
                    } else {
                        &package.folder
                    },
                );
                plain("local", format!("{}{}", if relative.starts_with("..") { "" } else { "./" }, relative.display()))
            }
            Location::Download(url) => plain("download", url.clone()),
            Location::Git { url, reference } => {
                let entry = match regex!(r"^https://github\.com/([^/]+/[^/]+)\.git$").captures(url) {
                    Some(parts) => plain("github", parts[1].to_owned()),
                    None => Self {
                        source_url: Some(url.clone()),
                        ..plain(if url.starts_with("https://gitlab.com/") { "gitlab" } else { "git" }, url.clone())
                    },
                };
                Self {
                    reference: reference.clone(),
                    skill_path: Some(package.source.subpath.join("SKILL.md")),
                    ..entry
                }
            }
        }
    }

    /// `folder` holds the lock.
    pub fn source(&self, folder: &Path) -> Result<Source> {
        let url = self.source_url.clone().unwrap_or_else(|| self.source.clone());
        let git = |url| Location::Git { url, reference: self.reference.clone() };
        let location = match self.source_type.as_str() {
            "local" => Location::Path(file::resolve(&folder.join(&self.source))),
            "node_modules" => Location::Path(file::resolve(&folder.join("node_modules").join(&self.source))),
            "github" | "gitlab" if !url.contains(':') => git(format!("https://{}.com/{url}.git", self.source_type)),
            "github" | "gitlab" | "git" => git(url),
            _ if regex!(r"(?i)\.(?:zip|skill|tar|tgz|gz|md)(?:\?|$)").is_match(&url) => Location::Download(url),
            other => {
                return Err(Error::refused(format!(
                    "the source {url} is of the kind \"{other}\", which skilldeck cannot fetch"
                ))
                .hint("Use `npx skills` for this one."));
            }
        };
        let subpath = self.skill_path.as_deref().map(file::parent).filter(|_| !matches!(location, Location::Path(_)));
        Source { subpath: subpath.map(Path::to_owned).unwrap_or_default(), ..Source::at(location) }.checked()
    }
}

/// A lock names a skill and not a folder. It means the copy in its owner's `.agents/skills`, if there is one.
pub fn means(owner: &Path, folder: &Path) -> bool {
    let usual = owner.join(".agents/skills").join(folder.file_name().unwrap_or_default());
    !usual.exists() || file::resolve(&usual) == folder
}

pub fn global_path(env: &Env) -> PathBuf {
    env.path_var("XDG_STATE_HOME")
        .map_or_else(|| env.home().join(".agents/.skill-lock.json"), |state| state.join("skills/.skill-lock.json"))
}

/// The entries of a project's lock or of the global one, by folder name.
pub fn read(path: &Path) -> Result<BTreeMap<String, Entry>> {
    let Some(lock) = config_file::read::<Lock>(path, Dialect::Json)? else { return Ok(BTreeMap::new()) };
    store::refuse_newer(path, lock.version, if path.ends_with(FILE) { VERSION } else { 3 })?;
    let entry = |(name, mut value): (String, Value)| {
        // gh writes both, and the pinned one counts.
        value.as_object_mut().filter(|fields| fields.contains_key("pinnedRef")).map(|fields| fields.remove("ref"));
        Ok((
            folder_name(&name),
            Entry::deserialize(value).map_err(|cause| {
                Error::failed(format!("the entry {name} of {} is damaged: {cause}", path.display()))
                    .hint("Correct it by hand.")
            })?,
        ))
    };
    lock.skills.into_iter().map(entry).collect()
}

/// Sets a skill's entry in a project's lock, or with `None` takes it out.
pub fn set(plan: &mut Plan, project: &Path, name: &str, package: Option<&Package>) -> Result<()> {
    let path = project.join(FILE);
    plan.edit(&path, |old| {
        let mut lock = config_file::parse(&path, old, Dialect::Json)?.unwrap_or(Lock {
            version: VERSION,
            skills: BTreeMap::new(),
            rest: Map::new(),
        });
        store::refuse_newer(&path, lock.version, VERSION)?;
        let before = lock.skills.clone();
        let key = before.keys().find(|key| folder_name(key) == folder_name(name)).map_or(name, String::as_str);
        match package.and_then(|package| serde_json::to_value(Entry::of(package, project)).ok()) {
            Some(entry) => lock.skills.insert(key.to_owned(), entry),
            None => lock.skills.remove(key),
        };
        if lock.skills == before {
            return Ok(old.to_vec());
        }
        let json = serde_json::to_string_pretty(&lock).map_err(|cause| Error::failed(cause.to_string()))?;
        Ok(text::encode_like(old, &format!("{json}\n").replace('\n', text::line_end(old))))
    })
}

/// What keeps the project's lock from being read.
pub fn fault(env: &Env) -> Option<(PathBuf, Error)> {
    let path = env.project().join(FILE);
    read(&path).err().map(|error| (path, error))
}

/// Otherwise `npx skills update` would bring a removed skill back.
pub fn forget_global(plan: &mut Plan, env: &Env, name: &str) -> Result<()> {
    let path = global_path(env);
    if !read(&path).is_ok_and(|entries| entries.contains_key(name)) {
        return Ok(());
    }
    plan.edit(&path, |old| {
        config_file::edit_json(&path, old, Dialect::Json, |root| {
            let is_it = |property: &jsonc_parser::cst::CstObjectProp| {
                property.name().and_then(|key| key.decoded_value().ok()).is_some_and(|key| folder_name(&key) == name)
            };
            root.object_value("skills")?.properties().into_iter().filter(is_it).for_each(|property| property.remove());
            Some(())
        })
    })
}
