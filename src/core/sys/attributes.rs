//! What a file or folder has besides its content: an owner, a mode and extended attributes.

use std::{
    fs,
    fs::{Metadata, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt, lchown},
    path::Path,
};

/// The bits of a mode that are permissions, and not the kind of file.
const PERMISSION_BITS: u32 = 0o7777;

/// Gives `path` the owner and group of another file. Only root may give a file away.
pub fn copy_owner(original: &Metadata, path: &Path) -> io::Result<()> {
    let own = path.symlink_metadata()?;
    if own.uid() == original.uid() && own.gid() == original.gid() {
        return Ok(());
    }
    lchown(path, Some(original.uid()), Some(original.gid()))
}

/// Gives `path` the extended attributes of another file, access control lists among them. Those that the
/// file system or the user's rights do not allow are left out.
pub fn copy_extended(original: &Path, path: &Path) {
    let Ok(names) = xattr::list(original) else {
        return;
    };
    for name in names {
        if let Ok(Some(value)) = xattr::get(original, &name) {
            xattr::set(path, &name, &value).ok();
        }
    }
}

pub fn mode_of(meta: &Metadata) -> u32 {
    meta.mode() & PERMISSION_BITS
}

/// Sets a mode only where it differs, since some file systems refuse every `chmod`.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    if mode_of(&path.metadata()?) == mode {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Gives a new file to the owner of its folder, so that a run under `sudo` locks nobody out of their own home.
pub fn give_to_folder_owner(path: &Path) {
    if !rustix::process::geteuid().is_root() {
        return;
    }
    if let Some(folder) = path.parent()
        && let Ok(folder) = folder.metadata()
    {
        copy_owner(&folder, path).ok();
    }
}
