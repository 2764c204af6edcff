//! Where an installed skill came from: our own receipt, a lock of `npx skills`, or what gh wrote into it.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    lock::{self, Entry},
    package::Package,
    source::{Location, Source},
};
use crate::core::{
    change::{Blob, LITTER, Leaf, Node, Plan, Tree},
    host::{Scope, Skill},
    skill::frontmatter,
    sys::{
        env::Env,
        error::Result,
        file, hash,
        store::{self, Record},
        stored_path,
    },
};

const RECEIPT_FILE: &str = "receipt.json";
const BASE_FOLDER: &str = "base";

/// Kept with a copy of the skill as it came, which is the base of a later merge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    #[serde(with = "stored_path")]
    pub folder: PathBuf,
    pub source: Source,
    pub commit: Option<String>,
    pub installed_at: Timestamp,
    /// Whether the folder differed from the base when this was written.
    edited: bool,
    /// The hash in a lock, where that version was not to be had and the base was restored in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) stands_in_for: Option<String>,
}

impl Record for Receipt {
    const VERSION: u32 = 1;
}

pub fn receipts_folder(env: &Env) -> PathBuf {
    env.data_dir().join("receipts")
}

fn home_of(env: &Env, folder: &Path) -> PathBuf {
    receipts_folder(env).join(hash::of_path(folder))
}

impl Receipt {
    /// `folder` must be resolved.
    pub fn load(env: &Env, folder: &Path) -> Result<Option<Self>> {
        store::load(&home_of(env, folder).join(RECEIPT_FILE))
    }

    pub fn base(&self, env: &Env) -> Result<Tree> {
        Tree::read(&home_of(env, &self.folder).join(BASE_FOLDER), &[])
    }

    pub(super) fn write(
        plan: &mut Plan,
        env: &Env,
        folder: &Path,
        package: &Package,
        edited: bool,
    ) -> Result<()> {
        Self::load(env, folder)?;
        let receipt = Self {
            folder: folder.to_owned(),
            source: package.source.clone(),
            commit: package.commit.clone(),
            installed_at: Timestamp::now(),
            edited,
            stands_in_for: package.stands_in_for.clone(),
        };
        let mut tree = Tree(
            package
                .tree
                .0
                .iter()
                .map(|(path, leaf)| (Path::new(BASE_FOLDER).join(path), leaf.clone()))
                .collect(),
        );
        tree.0.insert(
            RECEIPT_FILE.into(),
            Leaf::File(Blob::new(store::encode(&receipt)?)),
        );
        plan.quietly(|plan| {
            plan.replace(
                &home_of(env, folder),
                Node::Folder(tree),
                &receipts_folder(env),
            )
            .map(drop)
        })
    }

    pub(super) fn remove(plan: &mut Plan, env: &Env, folder: &Path) -> Result<()> {
        plan.quietly(|plan| {
            plan.replace(&home_of(env, folder), Node::Absent, &receipts_folder(env))
                .map(drop)
        })
    }

    /// Compares content only where something in the folder has been touched since the receipt was written.
    pub fn is_edited(&self, env: &Env) -> bool {
        let home = home_of(env, &self.folder);
        let changed = |meta: std::fs::Metadata| (meta.ctime(), meta.ctime_nsec());
        let written = home
            .join(RECEIPT_FILE)
            .metadata()
            .map(changed)
            .unwrap_or_default();
        if walkdir::WalkDir::new(&self.folder)
            .into_iter()
            .all(|entry| {
                entry
                    .and_then(|entry| entry.metadata())
                    .is_ok_and(|meta| changed(meta) < written)
            })
        {
            return self.edited;
        }
        Tree::read(&self.folder, LITTER).ok() != Tree::read(&home.join(BASE_FOLDER), LITTER).ok()
    }

    /// The real folders of the installed skills that have been edited since.
    pub fn edited_folders(env: &Env) -> foldhash::HashSet<PathBuf> {
        let receipts = file::children(&receipts_folder(env))
            .into_iter()
            .filter_map(|home| store::load::<Self>(&home.join(RECEIPT_FILE)).ok()?);
        receipts
            .filter(|receipt| receipt.folder.is_dir() && receipt.is_edited(env))
            .map(|receipt| receipt.folder)
            .collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Installer {
    #[strum(to_string = "skilldeck")]
    Skilldeck,
    #[strum(to_string = "npx skills")]
    Npx,
    #[strum(to_string = "gh")]
    Gh,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Provenance {
    /// The skill's real folder.
    pub folder: PathBuf,
    pub source: Source,
    pub installer: Installer,
    pub receipt: Option<Receipt>,
    /// The hash that another tool recorded of the version that it installed.
    pub(super) hash: Option<String>,
    /// The project whose lock names it.
    pub(super) locked_in: Option<PathBuf>,
}

/// Reads each lock once, however many skills are asked about.
pub struct Registry<'a> {
    env: &'a Env,
    locks: BTreeMap<PathBuf, Result<BTreeMap<String, Entry>>>,
}

impl<'a> Registry<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self {
            env,
            locks: BTreeMap::new(),
        }
    }

    fn entry(&mut self, lock: PathBuf, name: &str) -> Result<Option<Entry>> {
        let entries = self
            .locks
            .entry(lock)
            .or_insert_with_key(|path| lock::read(path));
        entries
            .as_ref()
            .map(|entries| entries.get(name).cloned())
            .map_err(Clone::clone)
    }

    /// `None` for a skill that no tool installed.
    pub fn provenance(&mut self, skill: &Skill) -> Result<Option<Provenance>> {
        let Some(folder) = skill
            .folder()
            .filter(|_| skill.root.plugin.is_none())
            .map(file::resolve)
        else {
            return Ok(None);
        };
        let (name, owner) = (
            file::name_of(&folder).into_owned(),
            project_of(self.env, skill),
        );
        let lock = owner.as_ref().map_or_else(
            || lock::global_path(self.env),
            |project| project.join(lock::FILE),
        );
        let receipt = Receipt::load(self.env, &folder)?;
        let entry = match skill.scope() {
            _ if !lock::means(owner.as_deref().unwrap_or(self.env.home()), &folder) => None,
            Scope::Project => self.entry(lock, &name)?,
            Scope::User if receipt.is_none() => self.entry(lock, &name)?,
            _ => None,
        };
        let (locked_in, hash) = (
            owner.clone().filter(|_| entry.is_some()),
            entry.as_ref().map(|entry| entry.computed_hash.clone()),
        );
        let found = |source, installer, hash| {
            Ok(Some(Provenance {
                folder,
                source,
                installer,
                receipt: receipt.clone(),
                hash,
                locked_in,
            }))
        };
        match (&receipt, entry, from_gh(skill)?) {
            // The lock is shared, so where a teammate has changed its source, it is right.
            (Some(receipt), Some(entry), _)
                if let Ok(source) = entry.source(owner.as_deref().unwrap_or(self.env.home()))
                    && matches!(source.location, Location::Git { .. }) =>
            {
                found(
                    Source {
                        subpath: receipt.source.subpath.clone(),
                        ..source
                    },
                    Installer::Skilldeck,
                    hash,
                )
            }
            (Some(receipt), ..) => found(receipt.source.clone(), Installer::Skilldeck, hash),
            (None, _, Some((source, tree_hash))) => found(source, Installer::Gh, tree_hash),
            (None, Some(entry), None) => found(
                entry.source(owner.as_deref().unwrap_or(self.env.home()))?,
                Installer::Npx,
                hash,
            ),
            (None, None, None) => Ok(None),
        }
    }
}

/// The folder whose lock could name a project's skill.
pub(super) fn project_of(env: &Env, skill: &Skill) -> Option<PathBuf> {
    let owner = file::parent(file::parent(&skill.root.path));
    (skill.scope() == Scope::Project
        && env.project().starts_with(owner)
        && owner.starts_with(env.top()))
    .then(|| owner.to_owned())
}

fn from_gh(skill: &Skill) -> Result<Option<(Source, Option<String>)>> {
    let Some(text) = skill
        .source()
        .ok()
        .filter(|text| text.contains("github-repo") || text.contains("local-path"))
    else {
        return Ok(None);
    };
    let header = frontmatter::parse(&text, &frontmatter::layout(&text)).map;
    let field = |key| header.get("metadata").get(key).scalar().map(str::to_owned);
    let location = match (field("github-repo"), field("local-path")) {
        (Some(repo), _) => Location::Git {
            url: if repo.contains(':') {
                repo
            } else {
                format!("https://github.com/{repo}.git")
            },
            reference: field("github-pinned")
                .filter(|pin| pin != "true" && pin != "false")
                .or_else(|| field("github-ref")),
        },
        (None, Some(path)) => Location::Path(file::resolve(path.as_ref())),
        (None, None) => return Ok(None),
    };
    let subpath = field("github-path")
        .unwrap_or_default()
        .trim_end_matches("SKILL.md")
        .trim_matches('/')
        .into();
    Ok(Some((
        Source {
            subpath,
            ..Source::at(location)
        }
        .checked()?,
        field("github-tree-sha"),
    )))
}
