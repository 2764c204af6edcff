//! What stands at a path, held whole in memory: nothing, a file, a link or a folder.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs::{self, Permissions},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};

use crate::core::sys::{
    error::{At, Error, Result},
    file, hash,
};

pub const BYTE_LIMIT: u64 = 200 << 20;
pub const FILE_COUNT_LIMIT: usize = 20_000;
/// The names of what running or browsing a skill leaves in its folder. They are no edit of the user's.
pub const LITTER: &[&str] = &["__pycache__", ".DS_Store"];

/// Counts a folder or an archive against the limits as it is read.
#[derive(Default)]
pub struct Quota {
    bytes: u64,
    files: usize,
}

impl Quota {
    pub fn bytes_left(&self) -> u64 {
        BYTE_LIMIT.saturating_sub(self.bytes)
    }

    pub fn spend(&mut self, files: usize, bytes: u64, what: &Path) -> Result<()> {
        self.files += files;
        self.bytes = self.bytes.saturating_add(bytes);
        let limit = if self.files > FILE_COUNT_LIMIT {
            "20,000 files"
        } else if self.bytes > BYTE_LIMIT {
            "200 MiB"
        } else {
            return Ok(());
        };
        Err(
            Error::refused(format!("{} is over the limit of {limit}", what.display()))
                .hint("Take out what the skill does not need, or name a smaller folder."),
        )
    }
}

#[derive(Debug, Clone)]
pub struct Blob {
    pub bytes: Arc<[u8]>,
    /// `None` for a new file, whose mode the umask decides.
    pub mode: Option<u32>,
}

impl Blob {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            bytes: bytes.into().into(),
            mode: None,
        }
    }

    pub fn is_executable(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o100 != 0)
    }

    fn read(path: &Path, mode: u32) -> Result<Self> {
        Ok(Self {
            bytes: file::read_up_to(path, BYTE_LIMIT).at("read", path)?.into(),
            mode: Some(mode & 0o7777),
        })
    }
}

/// Like git, this looks only at the bytes and the execute bit, which no umask changes.
impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.is_executable() == other.is_executable()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Leaf {
    File(Blob),
    Link(PathBuf),
    EmptyFolder,
}

/// A folder's contents, by relative path.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Tree(pub BTreeMap<PathBuf, Leaf>);

impl Tree {
    /// Reads a folder without following links. `skip` names what to leave out, at any depth.
    pub fn read(folder: &Path, skip: &[&str]) -> Result<Self> {
        let (mut leaves, mut quota) = (BTreeMap::new(), Quota::default());
        let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !skip.iter().any(|name| entry.file_name() == *name))
        {
            let entry = entry.at("read", folder)?;
            let (path, meta) = (entry.path(), entry.metadata().at("read", entry.path())?);
            let relative = path.strip_prefix(folder).unwrap_or(path);
            // A folder counts as empty until something turns up in it.
            leaves.remove(file::parent(relative));
            let leaf = if meta.is_dir() {
                Leaf::EmptyFolder
            } else {
                quota.spend(1, meta.len(), folder)?;
                if meta.is_symlink() {
                    Leaf::Link(path.read_link().at("read", path)?)
                } else {
                    Leaf::File(Blob::read(path, meta.mode())?)
                }
            };
            leaves.insert(relative.to_owned(), leaf);
        }
        Ok(Self(leaves))
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &Blob)> {
        self.0.iter().filter_map(|(path, leaf)| match leaf {
            Leaf::File(blob) => Some((path.as_path(), blob)),
            _ => None,
        })
    }

    /// What stands directly in the folder, by name.
    pub(super) fn children(&self) -> BTreeMap<PathBuf, Node> {
        let mut children = BTreeMap::new();
        for (path, leaf) in &self.0 {
            let mut parts = path.components();
            let Some(name) = parts.next() else { continue };
            let child = children
                .entry(PathBuf::from(&name))
                .or_insert_with(|| Node::Folder(Self::default()));
            let inside = parts.as_path();
            match (leaf, child) {
                (_, Node::Folder(tree)) if !inside.as_os_str().is_empty() => {
                    tree.0.insert(inside.to_owned(), leaf.clone());
                }
                (Leaf::File(blob), child) => *child = Node::File(blob.clone()),
                (Leaf::Link(target), child) => *child = Node::Link(target.clone()),
                (Leaf::EmptyFolder, _) => {}
            }
        }
        children
    }

    /// The tree as it would read if its litter were deleted.
    pub fn without_litter(&self) -> Self {
        let mut clean = Self::default();
        let mut littered_folders = Vec::new();
        for (path, leaf) in &self.0 {
            match path.ancestors().filter(|step| is_litter(step)).last() {
                Some(litter) => littered_folders.push(file::parent(litter)),
                None => drop(clean.0.insert(path.clone(), leaf.clone())),
            }
        }
        for folder in littered_folders {
            if clean.at_and_below(folder).next().is_none() && !folder.as_os_str().is_empty() {
                clean.0.insert(folder.to_owned(), Leaf::EmptyFolder);
            }
        }
        clean
    }

    /// The leaf at a path, or those in the folder of that path.
    pub fn at_and_below<'a>(
        &'a self,
        path: &'a Path,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Leaf)> {
        self.0
            .range(path.to_owned()..)
            .take_while(move |(other, _)| other.starts_with(path))
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        // Links come last, so that no file is ever written through one.
        let (links, others): (Vec<_>, Vec<_>) = self
            .0
            .iter()
            .partition(|(_, leaf)| matches!(leaf, Leaf::Link(_)));
        for relative in self.0.keys() {
            fs::create_dir_all(file::parent(&folder.join(relative)))?;
        }
        for (relative, leaf) in others.into_iter().chain(links) {
            let path = folder.join(relative);
            match leaf {
                Leaf::EmptyFolder => fs::create_dir_all(path)?,
                Leaf::Link(target) => symlink(target, path)?,
                Leaf::File(blob) => {
                    fs::write(&path, &blob.bytes)?;
                    blob.mode.map_or(Ok(()), |mode| {
                        fs::set_permissions(&path, Permissions::from_mode(mode))
                    })?;
                }
            }
        }
        Ok(())
    }

    pub fn fingerprint(&self) -> String {
        let mut hasher = Sha256::new();
        for (path, leaf) in &self.0 {
            let (kind, content): (&[u8], &[u8]) = match leaf {
                Leaf::File(blob) => (if blob.is_executable() { b"x" } else { b"f" }, &blob.bytes),
                Leaf::Link(target) => (b"l", target.as_os_str().as_bytes()),
                Leaf::EmptyFolder => (b"d", b""),
            };
            for part in [
                path.as_os_str().as_bytes(),
                b"\0",
                kind,
                &(content.len() as u64).to_le_bytes(),
                content,
            ] {
                hasher.update(part);
            }
        }
        hash::finish(hasher)
    }
}

fn is_litter(path: &Path) -> bool {
    LITTER.iter().any(|name| path.ends_with(name))
}

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Absent,
    File(Blob),
    Link(PathBuf),
    Folder(Tree),
}

impl Node {
    pub fn read(path: &Path) -> Result<Self> {
        match path.symlink_metadata() {
            Err(cause) if file::is_absent(&cause) => Ok(Self::Absent),
            Err(cause) => Err(Error::io("read", path, cause)),
            Ok(meta) if meta.is_symlink() => path.read_link().map(Self::Link).at("read", path),
            Ok(meta) if meta.is_dir() => Tree::read(path, &[]).map(Self::Folder),
            Ok(meta) => Blob::read(path, meta.mode()).map(Self::File),
        }
    }

    /// A folder's contents. A file or link is a tree whose one leaf has an empty path.
    pub(super) fn as_tree(&self) -> Cow<'_, Tree> {
        let leaf = match self {
            Self::Absent => return Cow::Owned(Tree::default()),
            Self::Folder(tree) => return Cow::Borrowed(tree),
            Self::File(blob) => Leaf::File(blob.clone()),
            Self::Link(target) => Leaf::Link(target.clone()),
        };
        Cow::Owned(Tree([(PathBuf::new(), leaf)].into()))
    }

    /// The folder without its litter, or `None` where there is none to leave out.
    pub(super) fn without_litter(&self) -> Option<Self> {
        let Self::Folder(tree) = self else {
            return None;
        };
        let has_litter = tree.0.keys().any(|path| path.ancestors().any(is_litter));
        has_litter.then(|| Self::Folder(tree.without_litter()))
    }

    /// Stored in the journal, so it must not change between releases.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Absent => "absent".into(),
            Self::File(blob) => format!("file:{}", hash::of(&blob.bytes)),
            Self::Link(target) => format!("link:{}", hash::of(target.as_os_str().as_bytes())),
            Self::Folder(tree) => format!("folder:{}", tree.fingerprint()),
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::File(blob) => blob.bytes.len() as u64,
            Self::Folder(tree) => tree.files().map(|(_, blob)| blob.bytes.len() as u64).sum(),
            Self::Absent | Self::Link(_) => 0,
        }
    }
}
