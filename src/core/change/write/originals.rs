//! The files from which a newly written file takes its mode, its owner and its extended attributes.

use std::{
    fs::{FileType, Metadata},
    io,
    path::{Path, PathBuf},
};

use crate::core::sys::{attributes, file};

/// Where the journal keeps what stood at one path.
#[derive(Debug, Clone, PartialEq)]
pub struct Backup {
    /// A copy, with its modes and owners.
    pub copy: PathBuf,
    /// A hard link to each deleted file that has other hard links, so that undo can restore the same inode.
    pub links: PathBuf,
}

/// The places whose files lend their attributes to those being written.
pub(super) struct Originals {
    /// What is being replaced, if anything is.
    pub present: Option<PathBuf>,
    /// The journal's copy, which counts where nothing of the same kind is being replaced.
    pub backup: Option<Backup>,
}

impl Originals {
    /// The originals of something inside a folder.
    pub fn join(&self, relative: &Path) -> Self {
        let present = match &self.present {
            // What lies behind a link is not being replaced.
            Some(top) if lies_in_real_folders(top, relative) => {
                Some(file::join_unless_empty(top, relative))
            }
            _ => None,
        };
        let backup = self.backup.as_ref().map(|backup| Backup {
            copy: file::join_unless_empty(&backup.copy, relative),
            links: file::join_unless_empty(&backup.links, relative),
        });
        Self { present, backup }
    }

    /// The regular file that is being replaced.
    pub fn present_file(&self) -> Option<(&Path, Metadata)> {
        let path = self.present.as_deref()?;
        match path.symlink_metadata() {
            Ok(meta) if meta.is_file() => Some((path, meta)),
            _ => None,
        }
    }

    /// Whether either original is a regular file.
    pub fn has_file(&self) -> bool {
        if self.present_file().is_some() {
            return true;
        }
        self.backup
            .as_ref()
            .is_some_and(|backup| backup.copy.is_file() && !backup.copy.is_symlink())
    }

    /// Gives a new file, link or folder the attributes of the original of its kind. Says whether there was one.
    pub fn lend_attributes(&self, path: &Path) -> io::Result<bool> {
        let kind = path.symlink_metadata()?.file_type();

        if let Some(present) = &self.present
            && let Some(meta) = metadata_of_kind(present, kind)
        {
            attributes::copy_owner(&meta, path)?;
            copy_mode_and_extended(present, &meta, path)?;
            return Ok(true);
        }
        if let Some(backup) = &self.backup
            && let Some(meta) = metadata_of_kind(&backup.copy, kind)
        {
            // Getting the text back matters more than who owns it.
            attributes::copy_owner(&meta, path).ok();
            copy_mode_and_extended(&backup.copy, &meta, path)?;
            return Ok(true);
        }
        Ok(false)
    }
}

pub(super) fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

/// Whether each step from `top` down to the parent of `relative` is a folder, and not a link to one.
fn lies_in_real_folders(top: &Path, relative: &Path) -> bool {
    relative
        .ancestors()
        .skip(1)
        .all(|step| is_real_folder(&file::join_unless_empty(top, step)))
}

fn metadata_of_kind(path: &Path, kind: FileType) -> Option<Metadata> {
    match path.symlink_metadata() {
        Ok(meta) if meta.file_type() == kind => Some(meta),
        _ => None,
    }
}

/// Gives `path` the mode and the extended attributes of an original, unless the two are links.
fn copy_mode_and_extended(original: &Path, meta: &Metadata, path: &Path) -> io::Result<()> {
    if meta.is_symlink() {
        return Ok(());
    }
    attributes::copy_extended(original, path);
    attributes::set_mode(path, attributes::mode_of(meta))
}
