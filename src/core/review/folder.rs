//! Reading a skill on disk. Whatever cannot be read is a fact.

use std::{fs::Metadata, io::Read, os::unix::fs::MetadataExt, path::Path};

use rustix::fs::OFlags;
use walkdir::WalkDir;

use super::{Fact, FactKind, add_file, credentials, too_large};
use crate::core::{
    files::{OWNER_MAY_EXECUTE, Quota, Reading},
    sys::{file, git},
};

pub fn facts_of(skill_file: &Path) -> Vec<Fact> {
    let folder = file::parent(skill_file);
    let mut facts = Vec::new();
    let mut quota = Quota::default();
    let mut entries = WalkDir::new(folder)
        .min_depth(1)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                facts.extend(of_failure(folder, &error));
                continue;
            }
        };

        let inside = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let is_folder = entry.file_type().is_dir();
        let is_read = Reading::AllButGit.takes(entry.file_name())
            && (!entry.path_is_symlink() || is_followed(&mut facts, skill_file, folder, inside));
        if !is_read && is_folder {
            entries.skip_current_dir();
        }
        if !is_read || is_folder {
            continue;
        }

        let size = add_from_disk(&mut facts, entry.path(), inside);
        if quota.spend(1, size, folder).is_err() {
            let words = "and the files after it were not all read, since the skill is too large";
            facts.push(Fact::about_file(FactKind::Unreadable, inside, words));
            break;
        }
    }
    facts
}

/// A link in a circle or to nothing holds nothing to read, though the latter may be meant for a key.
fn of_failure(folder: &Path, error: &walkdir::Error) -> Option<Fact> {
    let path = error.path().unwrap_or(folder);
    let inside = path.strip_prefix(folder).unwrap_or(path);
    let cause = error.io_error()?;
    if file::is_absent(cause) {
        return credentials::of_link(inside, &path.read_link().ok()?);
    }
    Some(Fact::about_file(
        FactKind::Unreadable,
        inside,
        &format!("cannot be read: {cause}"),
    ))
}

/// Says whether what a link leads to is to be read. Only what lies in the skill's own repository or root is, since a
/// stranger's link could otherwise bring the user's files into a report.
fn is_followed(facts: &mut Vec<Fact>, skill_file: &Path, folder: &Path, inside: &Path) -> bool {
    let target = file::resolve(&folder.join(inside));
    if let Some(fact) = credentials::of_link(inside, &target) {
        facts.push(fact);
        return false;
    }

    let real_file = file::resolve(skill_file);
    let real_folder = file::parent(&real_file);
    let is_near = target.starts_with(git::top_of(real_folder).unwrap_or(file::parent(real_folder)));
    if !is_near {
        let words = format!("is a link to {}, which was not read", target.display());
        facts.push(Fact::about_file(FactKind::Unreadable, inside, &words));
    }
    is_near
}

/// Adds the facts of one file, and gives how many bytes were read.
fn add_from_disk(facts: &mut Vec<Fact>, path: &Path, inside: &Path) -> u64 {
    let (bytes, meta) = match read_start(path) {
        Ok(read) => read,
        Err(cause) => {
            facts.push(Fact::about_file(
                FactKind::Unreadable,
                inside,
                &format!("cannot be read: {cause}"),
            ));
            return 0;
        }
    };

    facts.extend(too_large(inside, &bytes, meta.len()));
    if !was_compiled_here(path, &bytes) {
        add_file(facts, inside, &bytes, meta.mode() & OWNER_MAY_EXECUTE != 0);
    }
    bytes.len() as u64
}

fn read_start(path: &Path) -> std::io::Result<(Vec<u8>, Metadata)> {
    let (opened, meta) = file::open(path, OFlags::empty())?;
    let mut bytes = Vec::with_capacity(meta.len().min(file::SIZE_LIMIT) as usize + 1);
    opened.take(file::SIZE_LIMIT).read_to_end(&mut bytes)?;
    Ok((bytes, meta))
}

/// Whether Python has made this file from the script beside its folder. Its header then holds the moment at which that
/// script was written to this disk, which no author can know (PEP 552).
fn was_compiled_here(path: &Path, bytes: &[u8]) -> bool {
    let cache = file::parent(path);
    if !cache.ends_with("__pycache__") {
        return false;
    }
    let name = file::name_of(path);
    let script = cache.with_file_name(format!("{}.py", name.split('.').next().unwrap_or_default()));
    script.metadata().is_ok_and(|meta| {
        let header = [[0; 4], (meta.ctime() as u32).to_le_bytes()].concat();
        bytes.get(4..12) == Some(&header)
    })
}
