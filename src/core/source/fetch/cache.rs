//! The copies of sources that are kept, so that they can be read, searched and installed from without a fetch.
//!
//! Each source has a folder, with a record and the files that it names. Any of it may be deleted at any time.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fs,
    fs::File,
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{Fetched, Gap};
use crate::core::{
    source::{Location, Source},
    sys::{
        env::Env,
        error::{At, Result},
        file, hash, store,
        store::Record,
        stored_path,
    },
};

const RECORD_FILE: &str = "copy.json";
const SEEN_FILE: &str = "seen.json";
/// Past either limit, the sources that were fetched longest ago are dropped.
const SIZE_LIMIT: u64 = 1 << 30;
const SOURCE_LIMIT: usize = 200;

/// The record of a kept copy.
#[derive(Serialize, Deserialize)]
struct Kept {
    /// The top of the copy, from the source's folder. Each copy gets a new one, so that a reader of an earlier copy
    /// never sees files of this one.
    #[serde(with = "stored_path")]
    top: PathBuf,
    commit: Option<String>,
    gaps: Vec<Gap>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    site_digests: BTreeMap<String, String>,
    fetched_at: Timestamp,
    size: u64,
}

impl Record for Kept {
    const VERSION: u32 = 1;
}

/// The folders that held a skill when the user last installed from a source that has no history.
#[derive(Serialize, Deserialize)]
struct Seen {
    folders: Vec<String>,
}

impl Record for Seen {
    const VERSION: u32 = 1;
}

fn all_folders(env: &Env) -> PathBuf {
    env.cache_dir().join("sources")
}

fn folder_of(env: &Env, location: &Location) -> PathBuf {
    all_folders(env).join(hash::of(Source::at(location.clone()).to_string()))
}

fn record_in(folder: &Path) -> Option<Kept> {
    store::load(&folder.join(RECORD_FILE)).ok()?
}

/// The source as it is on this machine without a fetch: a folder where it lies, or else the kept copy.
pub fn open(env: &Env, source: &Source) -> Option<Fetched> {
    if let Location::Path(path) = &source.location
        && path.is_dir()
    {
        return Some(Fetched::held_in(env, source, path));
    }
    let folder = folder_of(env, &source.location);
    let kept = record_in(&folder)?;
    let top = file::resolve(&folder.join(kept.top));
    top.is_dir().then(|| Fetched {
        commit: kept.commit,
        gaps: kept.gaps,
        site_digests: kept.site_digests,
        kept_since: Some(kept.fetched_at),
        ..Fetched::in_folder(env, source, top)
    })
}

/// Keeps a copy of a source that has just been fetched, in the place of any earlier one.
pub fn keep(fetched: &Fetched) -> Result<()> {
    if fetched.scratch.is_none() {
        return Ok(());
    }
    let env = &fetched.env;
    let _lock = lock_cache(env)?;
    let folder = folder_of(env, &fetched.source.location);
    store::create_private(&folder)?;

    let is_same = |kept: &Kept| {
        kept.commit.is_some()
            && kept.commit == fetched.commit
            && kept.gaps == fetched.gaps
            && folder.join(&kept.top).is_dir()
    };
    let kept = match record_in(&folder).filter(is_same) {
        Some(kept) => Kept {
            fetched_at: Timestamp::now(),
            ..kept
        },
        None => copy_into(&folder, fetched).at("write", &folder)?,
    };
    store::save(&folder.join(RECORD_FILE), &kept)?;

    for child in file::children(&folder) {
        if child.is_dir() && !folder.join(&kept.top).starts_with(&child) {
            discard(env, &child);
        }
    }
    drop_oldest(env);
    Ok(())
}

pub fn forget(env: &Env, location: &Location) {
    if let Ok(_lock) = lock_cache(env) {
        discard(env, &folder_of(env, location));
    }
}

/// Notes which skills a source holds now, unless its history can tell that later.
pub fn remember_skills(fetched: &Fetched) -> Result<()> {
    if fetched.commit.is_some() {
        return Ok(());
    }
    let offers = fetched.whole().offers.iter();
    let seen = Seen {
        folders: offers
            .map(|offer| offer.inside.to_string_lossy().into_owned())
            .collect(),
    };
    store::save(
        &folder_of(&fetched.env, &fetched.source.location).join(SEEN_FILE),
        &seen,
    )
}

/// The folders that `remember_skills` has noted.
pub fn remembered_skills(fetched: &Fetched) -> Option<HashSet<PathBuf>> {
    let seen: Seen =
        store::load(&folder_of(&fetched.env, &fetched.source.location).join(SEEN_FILE)).ok()??;
    Some(seen.folders.into_iter().map(PathBuf::from).collect())
}

/// Waits until no other run changes the cache. Dropping the file lets the next one in.
fn lock_cache(env: &Env) -> Result<File> {
    let folder = all_folders(env);
    store::create_private(&folder)?;
    let opened = File::open(&folder).at("open", &folder)?;
    opened.lock().ok();
    Ok(opened)
}

fn copy_into(folder: &Path, fetched: &Fetched) -> io::Result<Kept> {
    let holder = tempfile::Builder::new()
        .prefix("copy-")
        .tempdir_in(folder)?;
    let top = holder
        .path()
        .join(fetched.top.file_name().unwrap_or_default());

    let mut size = 0;
    for entry in WalkDir::new(&fetched.top)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git")
    {
        let entry = entry?;
        let copy = file::join_unless_empty(&top, &file::relative(&fetched.top, entry.path()));
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else if entry.file_type().is_symlink() {
            symlink(entry.path().read_link()?, copy)?;
        } else {
            size += fs::copy(entry.path(), copy)?;
        }
    }
    let top = file::relative(folder, &top);
    let _ = holder.keep();
    Ok(Kept {
        top,
        commit: fetched.commit.clone(),
        gaps: fetched.gaps.clone(),
        site_digests: fetched.site_digests.clone(),
        fetched_at: Timestamp::now(),
        size,
    })
}

fn drop_oldest(env: &Env) {
    let mut folders = file::children(&all_folders(env));
    folders.sort_by_cached_key(|folder| {
        let modified = folder.metadata().and_then(|metadata| metadata.modified());
        Reverse(modified.ok())
    });

    let mut total = 0;
    for (position, folder) in folders.iter().enumerate() {
        total += record_in(folder).map_or(0, |kept| kept.size);
        if total > SIZE_LIMIT || position >= SOURCE_LIMIT {
            discard(env, folder);
        }
    }
}

/// Deletes a folder of the cache. It is moved away first, so that nobody reads half of it.
fn discard(env: &Env, folder: &Path) {
    let bin = env.cache_dir().join("discarded-source");
    file::remove_own_folder(&bin).ok();
    fs::rename(folder, &bin).ok();
    file::remove_own_folder(&bin).ok();
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Kept>("1/copy.json");
        crate::testing::assert_opens_whole::<super::Seen>("1/seen.json");
    }
}
