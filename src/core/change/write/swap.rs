//! Replacing a folder in one step, by preparing the new version elsewhere and renaming it.

use std::{
    fs, io,
    io::ErrorKind,
    os::unix::fs::{MetadataExt, chown},
    path::Path,
};

use rustix::{
    fs::{CWD, RenameFlags, renameat_with},
    io::Errno,
};

use super::{create::create, originals::Originals};
use crate::core::{
    files::Node,
    sys::{attributes, file},
};

/// Prepares the new version in `staging`, and exchanges it with the old one in a single step.
/// The old one is left in `staging`, for the caller to delete.
pub(super) fn swap_in(
    node: &Node,
    path: &Path,
    originals: &Originals,
    staging: &Path,
) -> io::Result<()> {
    file::create_folders(staging)?;
    let workspace = tempfile::tempdir_in(staging)?.keep();
    copy_defaults_for_new_files(file::parent(path), &workspace)?;
    let new = workspace.join("new");
    let old = workspace.join("old");
    if *node == Node::Absent {
        return fs::rename(path, old);
    }

    create(node, &new, originals)?;
    match renameat_with(CWD, &new, CWD, path, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(()),
        Err(Errno::NOENT) => fs::rename(new, path),
        // NFS and WSL's Windows drives have no atomic exchange.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => swap_by_two_renames(path, &new, &old),
        Err(cause) => Err(cause.into()),
    }
}

/// Moves `path` to `old`, and then `new` to `path`. The journal covers the moment between the two.
fn swap_by_two_renames(path: &Path, new: &Path, old: &Path) -> io::Result<()> {
    let was_moved = fs::rename(path, old).is_ok();
    let renamed = fs::rename(new, path);
    if renamed.is_err() && was_moved {
        fs::rename(old, path)?;
    }
    renamed
}

/// Makes new files in `workspace` get the group and the default access list that they would get in `destination`.
fn copy_defaults_for_new_files(destination: &Path, workspace: &Path) -> io::Result<()> {
    const OWNER_ONLY: u32 = 0o700;
    const SET_GROUP: u32 = 0o2000;

    let meta = destination.metadata()?;
    if attributes::copy_owner(&meta, workspace).is_err() {
        chown(workspace, None, Some(meta.gid())).ok();
    }
    attributes::copy_extended(destination, workspace);
    attributes::set_mode(workspace, OWNER_ONLY | (meta.mode() & SET_GROUP)).ok();
    Ok(())
}

/// Whether an error rules out only staging and renaming, so that writing in place may still work.
pub(super) fn rules_out_renaming(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::CrossesDevices
            | ErrorKind::PermissionDenied
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::ResourceBusy
            | ErrorKind::Unsupported
    )
}
