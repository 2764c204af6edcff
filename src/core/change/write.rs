//! Putting a file, link or folder at a path, while keeping all that is not content.
//!
//! What stands at the path now decides the mode, the owner and the hard links. Where nothing stands, the
//! journal's copy decides, and a file that is wholly new gets what the umask allows.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, symlink},
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use rustix::{
    fs::{CWD, RenameFlags, renameat_with},
    io::Errno,
};

use super::node::{BYTE_LIMIT, Blob, Leaf, Node, Tree};
use crate::core::sys::{
    attributes,
    file::{self, FileId},
};

/// The name of the folder in which a folder is prepared before it is swapped in.
pub const STAGING: &str = ".skilldeck-staging";

/// Where the journal keeps what stood at one path.
#[derive(Debug, Clone, PartialEq)]
pub struct Backup {
    /// A copy, with its modes and owners.
    pub copy: PathBuf,
    /// A hard link to each deleted file that has another name, by which undo joins the two again.
    pub links: PathBuf,
}

/// The places whose files lend their attributes to those being written.
struct Originals {
    /// What is being replaced, if anything is.
    present: Option<PathBuf>,
    backup: Option<Backup>,
}

impl Originals {
    /// The originals of something inside a folder.
    fn join(&self, relative: &Path) -> Self {
        // What lies behind a link is not being replaced.
        let present = self.present.as_ref().filter(|top| {
            relative
                .ancestors()
                .skip(1)
                .all(|step| is_folder(&file::below(top, step)))
        });
        Self {
            present: present.map(|top| file::below(top, relative)),
            backup: self.backup.as_ref().map(|backup| Backup {
                copy: file::below(&backup.copy, relative),
                links: file::below(&backup.links, relative),
            }),
        }
    }

    /// The regular file that is being replaced.
    fn present_file(&self) -> Option<(&Path, Metadata)> {
        let path = self.present.as_deref()?;
        let meta = path.symlink_metadata().ok().filter(Metadata::is_file)?;
        Some((path, meta))
    }

    /// Gives a new file, link or folder the attributes of the original of its kind. Says whether there was one.
    fn lend_attributes(&self, path: &Path) -> io::Result<bool> {
        let kind = path.symlink_metadata()?.file_type();
        let of_that_kind = |original: &Path| {
            original
                .symlink_metadata()
                .ok()
                .filter(|meta| meta.file_type() == kind)
        };

        let (original, meta) = if let Some(present) = &self.present
            && let Some(meta) = of_that_kind(present)
        {
            attributes::copy_owner(&meta, path)?;
            (present, meta)
        } else if let Some(backup) = &self.backup
            && let Some(meta) = of_that_kind(&backup.copy)
        {
            // Getting the text back matters more than who owns it.
            attributes::copy_owner(&meta, path).ok();
            (&backup.copy, meta)
        } else {
            return Ok(false);
        };
        if !kind.is_symlink() {
            attributes::copy_extended(original, path);
            attributes::set_mode(path, attributes::mode_of(&meta))?;
        }
        Ok(true)
    }
}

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
    if is_folder(path) || matches!(node, Node::Folder(_)) {
        // A rename cannot leave a mount, and the folder above a root may be closed to us.
        let beside = file::parent(path).join(STAGING);
        for staging in staging.into_iter().chain([beside.as_path()]) {
            let swapped = swap_in(node, path, &originals, staging);
            file::remove_own_folder(staging).ok();
            match swapped {
                Err(cause) if rules_out_renaming(&cause) => {}
                done => return done,
            }
        }
    }
    put_in_place(node, path, &originals)
}

/// Copies what stands at `path`, and is about to become `after`, into the journal.
pub fn back_up(path: &Path, before: &Node, after: &Node, backup: &Backup) -> io::Result<()> {
    // The user's files stand in the place of a backup here, so that they are copied and never linked.
    let originals = Originals {
        present: None,
        backup: Some(Backup {
            copy: path.to_owned(),
            links: backup.links.clone(),
        }),
    };
    create(before, &backup.copy, &originals)?;

    let staying = after.as_tree();
    for (relative, _) in before.as_tree().files() {
        let original = file::below(path, relative);
        let stays = matches!(staying.0.get(relative), Some(Leaf::File(_)));
        if !stays && original.symlink_metadata()?.nlink() > 1 {
            let link = file::below(&backup.links, relative);
            file::create_folders(file::parent(&link))?;
            // Across file systems there can be no link, and undo then brings back a copy.
            fs::hard_link(original, link).ok();
        }
    }
    Ok(())
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

/// Whether a failure concerns only the way of preparing elsewhere and renaming.
fn rules_out_renaming(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::CrossesDevices
            | ErrorKind::PermissionDenied
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::ResourceBusy
            | ErrorKind::Unsupported
    )
}

fn holds(path: &Path, blob: &Blob) -> bool {
    !path.is_symlink()
        && file::read_up_to(path, BYTE_LIMIT).is_ok_and(|bytes| *bytes == *blob.bytes)
}

/// The mode that a file has now, with the execute bits that its new version needs.
fn mode_for(present: u32, blob: &Blob) -> u32 {
    const EXECUTE: u32 = 0o111;
    let Some(wanted) = blob.mode else {
        return present;
    };
    if (present & 0o100 != 0) == blob.is_executable() {
        return present;
    }
    if present & !EXECUTE == wanted & !EXECUTE {
        return wanted;
    }
    let for_readers = (present & 0o444) >> 2;
    present & !EXECUTE | wanted & for_readers
}

/// Prepares the new version in `staging`, and exchanges it with the old one in a single step.
fn swap_in(node: &Node, path: &Path, originals: &Originals, staging: &Path) -> io::Result<()> {
    file::create_folders(staging)?;
    let own = tempfile::tempdir_in(staging)?.keep();
    take_after(file::parent(path), &own)?;
    let new = own.join("new");
    let old = own.join("old");
    if *node == Node::Absent {
        return fs::rename(path, old);
    }

    create(node, &new, originals)?;
    match renameat_with(CWD, &new, CWD, path, RenameFlags::EXCHANGE) {
        Err(Errno::NOENT) => fs::rename(new, path),
        // NFS and WSL's Windows drives cannot exchange. The journal covers the moment between the two renames.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            let was_moved = fs::rename(path, &old).is_ok();
            let renamed = fs::rename(new, path);
            if renamed.is_err() && was_moved {
                fs::rename(old, path)?;
            }
            renamed
        }
        exchanged => Ok(exchanged?),
    }
}

/// Makes new files in `own` get the group and the default access list that they would get in `destination`.
fn take_after(destination: &Path, own: &Path) -> io::Result<()> {
    const SET_GROUP: u32 = 0o2000;
    let meta = destination.metadata()?;
    if attributes::copy_owner(&meta, own).is_err() {
        std::os::unix::fs::chown(own, None, Some(meta.gid())).ok();
    }
    attributes::copy_extended(destination, own);
    attributes::set_mode(own, 0o700 | meta.mode() & SET_GROUP).ok();
    Ok(())
}

/// Every folder of a tree, its top included, with each before those inside it.
fn folders_of(tree: &Tree) -> BTreeSet<&Path> {
    let mut folders = BTreeSet::from([Path::new("")]);
    for (path, leaf) in &tree.0 {
        let own = usize::from(*leaf != Leaf::EmptyFolder);
        folders.extend(path.ancestors().skip(own));
    }
    folders
}

/// Creates `node` at a path where nothing stands.
fn create(node: &Node, path: &Path, originals: &Originals) -> io::Result<()> {
    let tree = match node {
        Node::Absent => return Ok(()),
        Node::File(blob) => return create_file(blob, path, originals),
        Node::Link(target) => return create_link(target, path, originals),
        Node::Folder(tree) => tree,
    };
    let folders = folders_of(tree);
    for folder in &folders {
        file::create_folders(&file::below(path, folder))?;
    }
    for (relative, leaf) in &tree.0 {
        match leaf {
            Leaf::File(blob) => create_file(blob, &path.join(relative), &originals.join(relative))?,
            Leaf::Link(target) => {
                create_link(target, &path.join(relative), &originals.join(relative))?
            }
            Leaf::EmptyFolder => {}
        }
    }
    // The modes come last, since one may close its folder.
    for folder in folders.iter().rev() {
        originals
            .join(folder)
            .lend_attributes(&file::below(path, folder))?;
    }
    Ok(())
}

fn create_link(target: &Path, path: &Path, originals: &Originals) -> io::Result<()> {
    symlink(target, path)?;
    if !originals.lend_attributes(path)? {
        attributes::give_to_folder_owner(path);
    }
    Ok(())
}

fn create_file(blob: &Blob, path: &Path, originals: &Originals) -> io::Result<()> {
    if let Some((present, meta)) = originals.present_file() {
        let mode = attributes::mode_of(&meta);
        let is_unchanged = mode_for(mode, blob) == mode && holds(present, blob);
        // An unchanged file stays the very same file.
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
        && holds(&backup.links, blob)
        && fs::hard_link(&backup.links, path).is_ok()
    {
        return Ok(());
    }
    write_new_file(blob, path, originals)
}

fn write_new_file(blob: &Blob, path: &Path, originals: &Originals) -> io::Result<()> {
    let has_original = originals.present_file().is_some()
        || originals
            .backup
            .as_ref()
            .is_some_and(|backup| backup.copy.is_file() && !backup.copy.is_symlink());
    // Nobody else may open it before it has the original's mode.
    let opening_mode = if has_original {
        0o600
    } else {
        blob.mode.unwrap_or(0o666) & 0o777
    };
    File::options()
        .write(true)
        .create_new(true)
        .mode(opening_mode)
        .open(path)?
        .write_all(&blob.bytes)?;

    if originals.lend_attributes(path)? {
        attributes::set_mode(path, mode_for(attributes::mode_of(&path.metadata()?), blob))
    } else {
        attributes::give_to_folder_owner(path);
        Ok(())
    }
}

/// Makes the change where it belongs, one file at a time.
fn put_in_place(node: &Node, path: &Path, originals: &Originals) -> io::Result<()> {
    if is_folder(path) && !matches!(node, Node::Folder(_)) {
        fs::remove_dir_all(path)?;
    }
    match node {
        Node::Absent => match fs::remove_file(path) {
            Err(cause) if file::is_absent(&cause) => Ok(()),
            removed => removed,
        },
        Node::File(blob) => put_file(blob, path, originals),
        Node::Link(target) if path.read_link().is_ok_and(|present| present == *target) => Ok(()),
        Node::Link(target) => replace_by_draft(path, |draft| create_link(target, draft, originals)),
        Node::Folder(tree) if is_folder(path) => update_folder(tree, path, originals),
        Node::Folder(_) => {
            put_in_place(&Node::Absent, path, originals)?;
            create(
                node,
                path,
                &Originals {
                    present: None,
                    backup: originals.backup.clone(),
                },
            )
        }
    }
}

fn update_folder(tree: &Tree, path: &Path, originals: &Originals) -> io::Result<()> {
    let mut wanted: BTreeMap<PathBuf, Node> = tree.children();
    for child in fs::read_dir(path)? {
        wanted
            .entry(child?.file_name().into())
            .or_insert(Node::Absent);
    }
    part_diverging_links(tree, originals)?;
    for (name, node) in &wanted {
        put_in_place(node, &path.join(name), &originals.join(name))?;
    }
    Ok(())
}

/// Two names of one file cannot stay one file when each is to hold another text.
fn part_diverging_links(tree: &Tree, originals: &Originals) -> io::Result<()> {
    let mut texts: HashMap<FileId, &Blob> = HashMap::default();
    for (relative, blob) in tree.files() {
        let originals = originals.join(relative);
        let Some((present, meta)) = originals.present_file() else {
            continue;
        };
        if *texts.entry(FileId::from(&meta)).or_insert(blob) != blob {
            replace_by_draft(present, |draft| write_new_file(blob, draft, &originals))?;
        }
    }
    Ok(())
}

fn put_file(blob: &Blob, path: &Path, originals: &Originals) -> io::Result<()> {
    let present = originals.present_file();
    if !holds(path, blob) {
        let replaced = replace_by_draft(path, |draft| {
            create_file(blob, draft, originals)?;
            File::open(draft)?.sync_all()
        });
        match replaced {
            // It has other names or another owner, is a mount point, or lies in a folder that is closed to us.
            Err(cause) if present.is_some() && rules_out_renaming(&cause) => {
                overwrite(path, &blob.bytes)?
            }
            done => return done,
        }
    }
    match present {
        Some((_, meta)) => attributes::set_mode(path, mode_for(attributes::mode_of(&meta), blob)),
        None => Ok(()),
    }
}

/// Has `create` make a file or link beside `path`, and renames it into place.
fn replace_by_draft(path: &Path, create: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = tempfile::Builder::new()
        .prefix(file::DRAFT_PREFIX)
        .make_in(file::parent(path), |draft| {
            let created = create(draft);
            if created
                .as_ref()
                .is_err_and(|cause| cause.kind() != ErrorKind::AlreadyExists)
            {
                fs::remove_file(draft).ok();
            }
            created
        })?;
    draft.persist(path)?;
    Ok(())
}

/// Writes into the file itself. It grows first, so that a full disk shows before any old byte is lost.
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
