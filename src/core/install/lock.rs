//! The lock files of `npx skills`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use foldhash::HashMap;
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
        file, hash,
        json_members::{self, Container, MemberEdit},
        store,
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
    #[serde(
        rename = "ref",
        alias = "pinnedRef",
        skip_serializing_if = "Option::is_none"
    )]
    reference: Option<String>,
    source_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    skill_path: Option<String>,
    #[serde(alias = "skillFolderHash")]
    pub computed_hash: String,
}

pub fn is_vendored(path: &Path) -> bool {
    file::parent(path)
        .iter()
        .any(|part| part == "node_modules" || part == ".git")
}

/// Paths in ICU's order, each followed by its bytes.
pub fn hash(tree: &Tree) -> String {
    let mut files: Vec<_> = tree
        .files()
        .filter(|(path, _)| !is_vendored(path))
        .map(|(path, blob)| (path.to_string_lossy(), blob))
        .collect();
    files.sort_by_cached_key(|(path, _)| text::collation_key(path));
    hash::finish(files.iter().fold(Sha256::new(), |hasher, (path, blob)| {
        hasher
            .chain_update(path.as_bytes())
            .chain_update(&blob.bytes)
    }))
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
                    if path.exists()
                        && !package.folder.starts_with(path)
                        && !path.starts_with(&package.folder)
                    {
                        path
                    } else {
                        &package.folder
                    },
                );
                plain(
                    "local",
                    format!(
                        "{}{}",
                        if relative.starts_with("..") { "" } else { "./" },
                        relative.display()
                    ),
                )
            }
            Location::Download(url) => plain("download", url.clone()),
            Location::Git { url, reference } => {
                let entry = match regex!(r"^https://github\.com/([^/]+/[^/]+)\.git$").captures(url)
                {
                    Some(parts) => plain("github", parts[1].to_owned()),
                    None => Self {
                        source_url: Some(url.clone()),
                        ..plain(
                            if url.starts_with("https://gitlab.com/") {
                                "gitlab"
                            } else {
                                "git"
                            },
                            url.clone(),
                        )
                    },
                };
                Self {
                    reference: reference.clone(),
                    skill_path: Some(
                        package
                            .source
                            .subpath
                            .join("SKILL.md")
                            .to_string_lossy()
                            .into_owned(),
                    ),
                    ..entry
                }
            }
        }
    }

    /// `folder` holds the lock.
    pub fn source(&self, folder: &Path) -> Result<Source> {
        let url = self
            .source_url
            .clone()
            .unwrap_or_else(|| self.source.clone());
        let git = |url| Location::Git {
            url,
            reference: self.reference.clone(),
        };
        let location = match self.source_type.as_str() {
            "local" => Location::Path(file::resolve(&folder.join(&self.source))),
            "node_modules" => Location::Path(file::resolve(
                &folder.join("node_modules").join(&self.source),
            )),
            "github" | "gitlab" if !url.contains(':') => {
                git(format!("https://{}.com/{url}.git", self.source_type))
            }
            "github" | "gitlab" | "git" => git(url),
            _ if regex!(r"(?i)\.(?:zip|skill|tar|tgz|gz|md)(?:\?|$)").is_match(&url) => {
                Location::Download(url)
            }
            other => {
                return Err(Error::refused(format!(
                    "the source {url} is of the kind \"{other}\", which skilldeck cannot fetch"
                ))
                .hint("Use `npx skills` for this one."));
            }
        };
        let subpath = self
            .skill_path
            .as_deref()
            .map(Path::new)
            .map(file::parent)
            .filter(|_| !matches!(location, Location::Path(_)));
        Source {
            subpath: subpath.map(Path::to_owned).unwrap_or_default(),
            ..Source::at(location)
        }
        .checked()
    }
}

/// A lock names a skill and not a folder. It means the copy in its owner's `.agents/skills`, if there is one.
pub fn means(owner: &Path, folder: &Path) -> bool {
    let usual = owner
        .join(".agents/skills")
        .join(folder.file_name().unwrap_or_default());
    !usual.exists() || file::resolve(&usual) == folder
}

pub fn global_path(env: &Env) -> PathBuf {
    env.path_var("XDG_STATE_HOME").map_or_else(
        || env.home().join(".agents/.skill-lock.json"),
        |state| state.join("skills/.skill-lock.json"),
    )
}

fn load(path: &Path) -> Result<Option<Lock>> {
    let Some(lock) = config_file::read::<Lock>(path, Dialect::Json)? else {
        return Ok(None);
    };
    store::refuse_newer(
        path,
        lock.version,
        if path.ends_with(FILE) { VERSION } else { 3 },
    )?;
    Ok(Some(lock))
}

/// The entries of a project's lock or of the global one, by folder name.
pub fn read(path: &Path) -> Result<BTreeMap<String, Entry>> {
    let Some(lock) = load(path)? else {
        return Ok(BTreeMap::new());
    };
    let entry = |(name, mut value): (String, Value)| {
        // gh writes both, and the pinned one counts.
        value
            .as_object_mut()
            .filter(|fields| fields.contains_key("pinnedRef"))
            .map(|fields| fields.remove("ref"));
        Ok((
            folder_name(&name),
            Entry::deserialize(value).map_err(|cause| {
                Error::failed(format!(
                    "the entry {name} of {} is damaged: {cause}",
                    path.display()
                ))
                .hint("Correct it by hand.")
            })?,
        ))
    };
    lock.skills.into_iter().map(entry).collect()
}

/// What one operation changes in the locks. They are gathered, so that each lock is rewritten only once.
#[derive(Default)]
pub struct LockEdits {
    /// For each project, the names of skills with their new entries. `None` takes an entry out.
    projects: BTreeMap<PathBuf, Vec<(String, Option<Entry>)>>,
    /// The skills to take out of the global lock, from which `npx skills update` would bring them back.
    removed_globally: foldhash::HashSet<String>,
}

impl LockEdits {
    /// Makes a project's lock name this version of a skill.
    pub fn set(&mut self, project: &Path, name: &str, package: &Package) {
        let entry = Entry::of(package, project);
        self.projects
            .entry(project.to_owned())
            .or_default()
            .push((name.to_owned(), Some(entry)));
    }

    /// Takes a skill out of a project's lock.
    pub fn remove(&mut self, project: &Path, name: &str) {
        self.projects
            .entry(project.to_owned())
            .or_default()
            .push((name.to_owned(), None));
    }

    /// Takes a skill out of the global lock.
    pub fn remove_globally(&mut self, name: &str) {
        self.removed_globally.insert(name.to_owned());
    }

    /// Plans the writes.
    pub fn add_to(self, plan: &mut Plan, env: &Env) -> Result<()> {
        for (project, entries) in self.projects {
            let path = project.join(FILE);
            plan.edit(&path, |old| with_entries(&path, old, entries))?;
        }
        if self.removed_globally.is_empty() {
            return Ok(());
        }

        let path = global_path(env);
        let Ok(Some(lock)) = load(&path) else {
            return Ok(());
        };
        let mut edits = Vec::new();
        for key in lock.skills.into_keys() {
            if self.removed_globally.contains(&folder_name(&key)) {
                edits.push(MemberEdit::Remove(key));
            }
        }
        if edits.is_empty() {
            return Ok(());
        }
        plan.edit(&path, |old| {
            json_members::edit(
                &path,
                old,
                Dialect::Json,
                &Container::object(&["skills"]).required(),
                &edits,
            )
        })
    }
}

/// A project's lock, with these entries set or taken out.
fn with_entries(path: &Path, old: &[u8], entries: Vec<(String, Option<Entry>)>) -> Result<Vec<u8>> {
    let empty = Lock {
        version: VERSION,
        skills: BTreeMap::new(),
        rest: Map::new(),
    };
    let mut lock = config_file::parse(path, old, Dialect::Json)?.unwrap_or(empty);
    store::refuse_newer(path, lock.version, VERSION)?;
    let unwritable = |cause| Error::failed(format!("cannot write {}: {cause}", path.display()));

    let before = lock.skills.clone();
    let keys_by_folder: HashMap<_, _> = before
        .keys()
        .rev()
        .map(|key| (folder_name(key), key))
        .collect();
    for (name, entry) in entries {
        let key = keys_by_folder
            .get(&folder_name(&name))
            .map_or(name, |key| (*key).clone());
        match entry {
            Some(entry) => lock
                .skills
                .insert(key, serde_json::to_value(entry).map_err(unwritable)?),
            None => lock.skills.remove(&key),
        };
    }
    if lock.skills == before {
        return Ok(old.to_vec());
    }
    let json = serde_json::to_string_pretty(&lock).map_err(unwritable)?;
    Ok(text::saved_like(old, &format!("{json}\n")))
}

/// What keeps the project's lock from being read.
pub fn fault(env: &Env) -> Option<(PathBuf, Error)> {
    let path = env.project().join(FILE);
    read(&path).err().map(|error| (path, error))
}
