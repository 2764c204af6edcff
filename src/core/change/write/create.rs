//! Creating a file, link or folder at a path where nothing stands.

use std::{
    collections::BTreeSet,
    fs,
    fs::File,
    io,
    io::{ErrorKind, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, symlink},
    path::Path,
};

use super::originals::Originals;
use crate::core::{
    files::{BYTE_LIMIT, Blob, Leaf, Node, OWNER_MAY_EXECUTE, Tree},
    sys::{attributes, file},
};

/// Creates `node` at a path where nothing stands.
pub(super) fn create(node: &Node, path: &Path, originals: &Originals) -> io::Result<()> {
    match node {
        Node::Absent => Ok(()),
        Node::File(blob) => create_file(blob, path, originals),
        Node::Link(target) => create_link(target, path, originals),
        Node::Folder(tree) => create_folder(tree, path, originals),
    }
}

fn create_folder(tree: &Tree, path: &Path, originals: &Originals) -> io::Result<()> {
    let folders = folders_of(tree);
    for folder in &folders {
        file::create_folders(&file::join_unless_empty(path, folder))?;
    }

    for (relative, leaf) in &tree.leaves {
        let leaf_path = path.join(relative);
        match leaf {
            Leaf::File(blob) => create_file(blob, &leaf_path, &originals.join(relative))?,
            Leaf::Link(target) => create_link(target, &leaf_path, &originals.join(relative))?,
            Leaf::EmptyFolder => {}
        }
    }

    // Folder modes are set last, since a mode may forbid writing in its folder.
    for folder in folders.iter().rev() {
        originals
            .join(folder)
            .lend_attributes(&file::join_unless_empty(path, folder))?;
    }
    Ok(())
}

/// Every folder of a tree, its top included, with each before those inside it.
fn folders_of(tree: &Tree) -> BTreeSet<&Path> {
    let mut folders = BTreeSet::from([Path::new("")]);
    for (path, leaf) in &tree.leaves {
        if *leaf == Leaf::EmptyFolder {
            folders.insert(path.as_path());
        }
        folders.extend(path.ancestors().skip(1));
    }
    folders
}

pub(super) fn create_link(target: &Path, path: &Path, originals: &Originals) -> io::Result<()> {
    symlink(target, path)?;
    let has_original = originals.lend_attributes(path)?;
    if !has_original {
        attributes::give_to_folder_owner(path);
    }
    Ok(())
}

/// Creates a file, as a hard link to an original with the same content where it can. It fails with `Unsupported` where
/// a new file would break the hard links of the one that it replaces.
pub(super) fn create_file(blob: &Blob, path: &Path, originals: &Originals) -> io::Result<()> {
    if let Some((present, meta)) = originals.present_file() {
        let mode = attributes::mode_of(&meta);
        let is_unchanged = mode_for(mode, blob) == mode && has_content(present, blob);
        // An unchanged file keeps its inode.
        if is_unchanged && fs::hard_link(present, path).is_ok() {
            return Ok(());
        }
        if meta.nlink() > 1 {
            return Err(io::Error::new(
                ErrorKind::Unsupported,
                "a new file would not have the other names",
            ));
        }
    } else if let Some(backup) = &originals.backup
        && has_content(&backup.links, blob)
        && fs::hard_link(&backup.links, path).is_ok()
    {
        return Ok(());
    }
    write_new_file(blob, path, originals)
}

/// Creates a file with an inode of its own, and never a hard link.
pub(super) fn write_new_file(blob: &Blob, path: &Path, originals: &Originals) -> io::Result<()> {
    const OWNER_ONLY: u32 = 0o600;
    const READ_AND_WRITE: u32 = 0o666;
    const READ_WRITE_AND_EXECUTE: u32 = 0o777;

    // Nobody else may open it before it has the original's mode.
    let opening_mode = if originals.has_file() {
        OWNER_ONLY
    } else {
        blob.mode.unwrap_or(READ_AND_WRITE) & READ_WRITE_AND_EXECUTE
    };
    File::options()
        .write(true)
        .create_new(true)
        .mode(opening_mode)
        .open(path)?
        .write_all(&blob.bytes)?;

    let has_original = originals.lend_attributes(path)?;
    if has_original {
        let original_mode = attributes::mode_of(&path.metadata()?);
        attributes::set_mode(path, mode_for(original_mode, blob))?;
    } else {
        attributes::give_to_folder_owner(path);
    }
    Ok(())
}

/// Whether a regular file with the blob's bytes stands at a path.
pub(super) fn has_content(path: &Path, blob: &Blob) -> bool {
    !path.is_symlink()
        && file::read_up_to(path, BYTE_LIMIT).is_ok_and(|bytes| *bytes == *blob.bytes)
}

/// The mode that a file has now, with the execute bits that its new version needs.
pub(super) fn mode_for(present: u32, blob: &Blob) -> u32 {
    const READ: u32 = 0o444;
    const EXECUTE: u32 = 0o111;

    let Some(wanted) = blob.mode else {
        return present;
    };
    let is_executable = present & OWNER_MAY_EXECUTE != 0;
    if is_executable == blob.is_executable() {
        return present;
    }
    let other_bits = present & !EXECUTE;
    if other_bits == wanted & !EXECUTE {
        return wanted;
    }

    // Only those who may read it get to run it. Each execute bit lies two below its read bit.
    let execute_for_readers = (present & READ) >> 2;
    other_bits | (wanted & execute_for_readers)
}
