//! Writing a change in place, one file at a time.

use std::{fs, fs::File, io, io::ErrorKind, os::unix::fs::FileExt, path::Path};

use foldhash::HashMap;

use super::{
    create::{create, create_file, create_link, has_content, mode_for, write_new_file},
    originals::{Originals, is_real_folder},
    swap::rules_out_renaming,
};
use crate::core::{
    files::{Blob, Node, Tree},
    sys::{attributes, file, file::FileId},
};

/// Makes `path` hold `node`, one file at a time.
pub(super) fn put_in_place(node: &Node, path: &Path, originals: &Originals) -> io::Result<()> {
    if is_real_folder(path) && !matches!(node, Node::Folder(_)) {
        fs::remove_dir_all(path)?;
    }
    match node {
        Node::Absent => remove_if_present(path),
        Node::File(blob) => put_file(blob, path, originals),
        Node::Link(target) => put_link(target, path, originals),
        Node::Folder(tree) if is_real_folder(path) => update_folder(tree, path, originals),
        Node::Folder(_) => {
            put_in_place(&Node::Absent, path, originals)?;
            let backup_alone = Originals {
                present: None,
                backup: originals.backup.clone(),
            };
            create(node, path, &backup_alone)
        }
    }
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if file::is_absent(&cause) => Ok(()),
        removed => removed,
    }
}

fn update_folder(tree: &Tree, path: &Path, originals: &Originals) -> io::Result<()> {
    // What the folder holds and the tree does not is to be deleted.
    let mut wanted = tree.children();
    for child in fs::read_dir(path)? {
        let name = child?.file_name();
        wanted.entry(name.into()).or_insert(Node::Absent);
    }

    separate_diverging_hard_links(tree, originals)?;
    for (name, node) in &wanted {
        put_in_place(node, &path.join(name), &originals.join(name))?;
    }
    Ok(())
}

/// Breaks a hard link where two names of one file are to get different content.
fn separate_diverging_hard_links(tree: &Tree, originals: &Originals) -> io::Result<()> {
    let mut first_blobs: HashMap<FileId, &Blob> = HashMap::default();
    for (relative, blob) in tree.files() {
        let originals = originals.join(relative);
        let Some((present, meta)) = originals.present_file() else {
            continue;
        };
        let first_blob = *first_blobs.entry(FileId::from(&meta)).or_insert(blob);
        if first_blob != blob {
            replace_by_draft(present, |draft| write_new_file(blob, draft, &originals))?;
        }
    }
    Ok(())
}

fn put_link(target: &Path, path: &Path, originals: &Originals) -> io::Result<()> {
    if path.read_link().is_ok_and(|present| present == target) {
        return Ok(());
    }
    replace_by_draft(path, |draft| create_link(target, draft, originals))
}

fn put_file(blob: &Blob, path: &Path, originals: &Originals) -> io::Result<()> {
    let present = originals.present_file();

    if !has_content(path, blob) {
        let replaced = replace_by_draft(path, |draft| {
            create_file(blob, draft, originals)?;
            File::open(draft)?.sync_all()
        });
        match replaced {
            Ok(()) => return Ok(()),
            // The file has hard links or another owner, is a mount point, or lies in a folder that we cannot write.
            Err(cause) if present.is_some() && rules_out_renaming(&cause) => {
                overwrite(path, &blob.bytes)?;
            }
            Err(cause) => return Err(cause),
        }
    }

    // The existing inode was kept, so its execute bits may still have to change.
    if let Some((_, meta)) = present {
        attributes::set_mode(path, mode_for(attributes::mode_of(&meta), blob))?;
    }
    Ok(())
}

/// Has `make` create a file or link beside `path`, and renames it into place.
fn replace_by_draft(path: &Path, make: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = tempfile::Builder::new()
        .prefix(file::DRAFT_PREFIX)
        .make_in(file::parent(path), |draft| make_or_clear(draft, &make))?;
    draft.persist(path)?;
    Ok(())
}

/// Has `make` create a draft, and deletes what a failure leaves of it.
fn make_or_clear(draft: &Path, make: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let made = make(draft);
    // A file that had the name already is not ours to delete.
    if let Err(cause) = &made
        && cause.kind() != ErrorKind::AlreadyExists
    {
        fs::remove_file(draft).ok();
    }
    made
}

/// Overwrites a file in place. It is extended first, so that a full disk fails before any old byte is lost.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    let old_length = file.metadata()?.len();
    let (start, growth) = bytes.split_at(bytes.len().min(old_length as usize));
    if let Err(cause) = file.write_all_at(growth, old_length) {
        file.set_len(old_length)?;
        return Err(cause);
    }

    file.write_all_at(start, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}
