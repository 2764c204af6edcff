//! Temporary folders. One that a killed run left behind is deleted when the next is made.

use std::{
    fs::{File, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{
    error::{At, Result},
    file,
};

const PREFIX: &str = "skilldeck-scratch-";

/// A folder that is deleted when this is dropped. It must never hold the only copy of a user's text.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _folder: TempDir,
    /// Tells other runs that the folder is in use. The system lets go of it when the process dies.
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = private_folder(PREFIX)?;
        let path = file::resolve(folder.path());
        let lock = File::open(&path).at("open", &path)?;
        // Where folders cannot be locked, no other run can take the lock to delete this one either.
        lock.lock().ok();

        for neighbour in file::children(file::parent(&path)) {
            if file::name_of(&neighbour).starts_with(PREFIX) && is_abandoned(&neighbour) {
                file::remove_own_folder(&neighbour).ok();
            }
        }
        Ok(Self {
            path,
            _folder: folder,
            _lock: lock,
        })
    }

    /// Where the folder is, with links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Makes a folder among the system's temporary files, which only the user may enter.
pub fn private_folder(prefix: &str) -> Result<TempDir> {
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .at("create", Path::new("a temporary folder"))
}

/// Whether a scratch folder is this user's, and no run holds its lock.
fn is_abandoned(folder: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    let is_ours = folder
        .symlink_metadata()
        .is_ok_and(|meta| meta.is_dir() && meta.uid() == user);
    if !is_ours {
        return false;
    }
    // An empty one may have been made a moment ago, and not be locked yet.
    if file::children(folder).is_empty() {
        return false;
    }
    File::open(folder).is_ok_and(|opened| opened.try_lock().is_ok())
}
