//! Putting a file, link or folder at a path, while keeping its metadata.
//!
//! What stands at the path now decides the mode, the owner and the hard links. Where nothing stands, the journal's copy
//! decides, and a file that is wholly new gets what the umask allows.

mod create;
mod in_place;
mod originals;
mod swap;

use std::{fs, io, os::unix::fs::MetadataExt, path::Path};

pub use self::originals::Backup;
use self::originals::{Originals, is_real_folder};
use crate::core::{
    files::{Leaf, Node},
    sys::file,
};

/// The name of the folder in which a folder is prepared before it is swapped in.
pub const STAGING: &str = ".skilldeck-staging";

/// Makes `path` hold `node`. A folder is prepared in `staging` where that can be done.
pub fn put(
    path: &Path,
    node: &Node,
    staging: Option<&Path>,
    backup: Option<&Backup>,
) -> io::Result<()> {
    let originals = Originals {
        present: Some(path.to_owned()),
        backup: backup.cloned(),
    };
    if *node != Node::Absent {
        file::create_folders(file::parent(path))?;
    }

    if is_real_folder(path) || matches!(node, Node::Folder(_)) {
        // A rename cannot cross mounts, and the folder above a root may not be writable. So a staging folder beside the
        // path is the second choice.
        let beside = file::parent(path).join(STAGING);
        let choices = [staging, Some(beside.as_path())];
        for staging in choices.into_iter().flatten() {
            let swapped = swap::swap_in(node, path, &originals, staging);
            file::remove_own_folder(staging).ok();
            match swapped {
                Ok(()) => return Ok(()),
                Err(cause) if swap::rules_out_renaming(&cause) => {}
                Err(cause) => return Err(cause),
            }
        }
    }
    in_place::put_in_place(node, path, &originals)
}

/// Copies what stands at `path`, and is about to become `after`, into the journal.
pub fn back_up(path: &Path, before: &Node, after: &Node, backup: &Backup) -> io::Result<()> {
    // The user's files are passed as the backup to copy from, so that they are copied and never hard-linked.
    let originals = Originals {
        present: None,
        backup: Some(Backup {
            copy: path.to_owned(),
            links: backup.links.clone(),
        }),
    };
    create::create(before, &backup.copy, &originals)?;
    keep_hard_links(path, before, after, &backup.links)
}

/// Keeps in `links` a hard link to each file that the change deletes and that has another name.
fn keep_hard_links(path: &Path, before: &Node, after: &Node, links: &Path) -> io::Result<()> {
    let staying = after.as_tree();
    for (relative, _) in before.as_tree().files() {
        let original = file::join_unless_empty(path, relative);
        let stays = matches!(staying.leaves.get(relative), Some(Leaf::File(_)));
        if !stays && original.symlink_metadata()?.nlink() > 1 {
            let link = file::join_unless_empty(links, relative);
            file::create_folders(file::parent(&link))?;
            // Across file systems there can be no link, and undo then brings back a copy.
            fs::hard_link(original, link).ok();
        }
    }
    Ok(())
}
