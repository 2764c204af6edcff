//! Receipts, which are skilldeck's own records of the skills that it has installed.

use std::{
    fs::Metadata,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::core::{
    change::Plan,
    files::{Blob, Leaf, Node, Reading, Tree},
    source::{Source, package::Package, pin, pin::Pin},
    sys::{env::Env, error::Result, file, hash, store, store::Record, stored_path},
};

const RECEIPT_FILE: &str = "receipt.json";
const BASE_FOLDER: &str = "base";

/// The record of where one installed skill came from, and when.
///
/// It is kept with a copy of the skill as it came, which is the base of a later merge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The installed skill's real folder.
    #[serde(with = "stored_path")]
    pub folder: PathBuf,
    pub source: Source,
    /// The commit that was installed, where the source is a repository.
    pub commit: Option<String>,
    /// The version that was installed. A stored record may lack this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pin: Option<Pin>,
    /// The skill's name in its source, where it is installed under another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream_name: Option<String>,
    pub installed_at: Timestamp,
    /// Whether the folder differed from the base when this was written.
    edited: bool,
    /// The lock's hash, if the locked version was unavailable and the base was restored in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stands_in_for: Option<String>,
}

impl Record for Receipt {
    const VERSION: u32 = 1;
}

impl Receipt {
    /// Reads the receipt of the skill in `folder`, if it has one. `folder` must be resolved.
    pub fn load(env: &Env, folder: &Path) -> Result<Option<Self>> {
        store::load(&storage_of(env, folder).join(RECEIPT_FILE))
    }

    /// Reads the copy of the skill as it came from its source.
    pub fn base(&self, env: &Env) -> Result<Tree> {
        Tree::read(
            &storage_of(env, &self.folder).join(BASE_FOLDER),
            Reading::Everything,
        )
    }

    /// The version that was installed.
    pub fn pin(&self, env: &Env) -> Result<Pin> {
        if let Some(pin) = &self.pin {
            return Ok(pin.clone());
        }
        let base = self.base(env)?;
        Ok(Pin::new(pin::hash(&base), &base, self.commit.clone()))
    }

    /// Whether the version that was installed is the one that a lock names.
    pub fn is_of_version(&self, env: &Env, locked: &Pin) -> bool {
        self.pin(env).is_ok_and(|own| locked.names(&own))
            || self.base(env).is_ok_and(|base| locked.matches(&base))
    }

    /// Plans writing the receipt and the base of a package that is installed in `folder`.
    ///
    /// `files` are what the folder will hold, with any edits.
    pub fn write(
        plan: &mut Plan,
        env: &Env,
        folder: &Path,
        package: &Package,
        files: &Tree,
    ) -> Result<()> {
        // An earlier receipt that cannot be read, such as a newer release's, is not overwritten.
        Self::load(env, folder)?;

        let receipt = Self {
            folder: folder.to_owned(),
            source: package.source.clone(),
            commit: package.pin.commit.clone(),
            pin: Some(package.pin.clone()),
            upstream_name: package.upstream_name.clone(),
            installed_at: Timestamp::now(),
            edited: !files.is_alike(&package.tree),
            stands_in_for: package.stands_in_for.clone(),
        };
        receipt.store(plan, env, &package.tree)
    }

    /// Plans moving the receipt and its base along with their skill.
    pub fn relocate(&self, plan: &mut Plan, env: &Env, new_folder: &Path) -> Result<()> {
        let moved = Self {
            folder: new_folder.to_owned(),
            edited: self.is_edited(env),
            ..self.clone()
        };
        moved.store(plan, env, &self.base(env)?)?;
        Self::remove(plan, env, &self.folder)
    }

    fn store(&self, plan: &mut Plan, env: &Env, base: &Tree) -> Result<()> {
        let mut stored = Tree::default();
        for (path, leaf) in &base.leaves {
            stored
                .leaves
                .insert(Path::new(BASE_FOLDER).join(path), leaf.clone());
        }
        let receipt_file = Leaf::File(Blob::new(store::encode(self)?));
        stored.leaves.insert(RECEIPT_FILE.into(), receipt_file);
        replace_storage(plan, env, &self.folder, Node::Folder(stored))
    }

    pub fn remove(plan: &mut Plan, env: &Env, folder: &Path) -> Result<()> {
        replace_storage(plan, env, folder, Node::Absent)
    }

    /// Whether the skill differs from its base.
    ///
    /// Content is compared only where something in the folder has been touched since the receipt
    /// was written.
    pub fn is_edited(&self, env: &Env) -> bool {
        let storage = storage_of(env, &self.folder);
        let written_at = match storage.join(RECEIPT_FILE).metadata() {
            Ok(metadata) => ChangeTime::of(&metadata),
            Err(_) => ChangeTime::default(),
        };
        if is_untouched_since(&self.folder, written_at) {
            return self.edited;
        }

        match (Tree::read(&self.folder, Reading::Own), self.base(env)) {
            (Ok(installed), Ok(base)) => !installed.is_alike(&base),
            _ => true,
        }
    }

    /// Every receipt that can be read, even if its skill has gone.
    pub fn all(env: &Env) -> Vec<Self> {
        let storages = file::children(&receipts_folder(env));
        storages
            .iter()
            .filter_map(|storage| store::load(&storage.join(RECEIPT_FILE)).ok()?)
            .collect()
    }

    /// The real folders of the installed skills that have been edited since they were installed.
    pub fn edited_folders(env: &Env) -> HashSet<PathBuf> {
        let edited = Self::all(env)
            .into_iter()
            .filter(|receipt| receipt.folder.is_dir() && receipt.is_edited(env));
        edited.map(|receipt| receipt.folder).collect()
    }
}

pub fn receipts_folder(env: &Env) -> PathBuf {
    env.data_dir().join("receipts")
}

/// The folder that holds one skill's receipt and base.
fn storage_of(env: &Env, skill_folder: &Path) -> PathBuf {
    receipts_folder(env).join(hash::of_path(skill_folder))
}

fn replace_storage(plan: &mut Plan, env: &Env, skill_folder: &Path, node: Node) -> Result<()> {
    plan.quietly(|plan| {
        plan.replace(&storage_of(env, skill_folder), node, &receipts_folder(env))?;
        Ok(())
    })
}

/// The moment at which a file's content or metadata last changed.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct ChangeTime {
    seconds: i64,
    nanoseconds: i64,
}

impl ChangeTime {
    fn of(metadata: &Metadata) -> Self {
        Self {
            seconds: metadata.ctime(),
            nanoseconds: metadata.ctime_nsec(),
        }
    }
}

/// Whether a folder and all in it are known to have last changed before this moment.
fn is_untouched_since(folder: &Path, moment: ChangeTime) -> bool {
    WalkDir::new(folder).into_iter().all(|entry| {
        let metadata = entry.and_then(|entry| entry.metadata());
        metadata.is_ok_and(|metadata| ChangeTime::of(&metadata) < moment)
    })
}
