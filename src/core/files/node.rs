//! What stands at a path, held whole in memory: nothing, a file, a link or a folder.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    fs::{Metadata, Permissions},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};

use super::{
    FileRole, Reading,
    quota::{BYTE_LIMIT, Quota},
};
use crate::core::sys::{
    attributes,
    error::{At, Error, Result},
    file,
    git::{Committed, CommittedKind},
    hash,
};

/// The bit of a mode by which a file counts as executable.
pub const OWNER_MAY_EXECUTE: u32 = 0o100;

/// The content and the mode of a regular file.
#[derive(Debug, Clone)]
pub struct Blob {
    pub bytes: Arc<[u8]>,
    /// The permission bits, or `None` for a new file, whose mode the umask decides.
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
        self.mode.is_some_and(|mode| mode & OWNER_MAY_EXECUTE != 0)
    }

    /// Whether only its owner may read it.
    pub fn is_closed(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o044 == 0)
    }

    /// The mode that it gets on another machine, unless that is the usual one.
    pub fn portable_mode(&self) -> Option<u32> {
        Self::mode_for(self.is_executable(), self.is_closed())
    }

    /// The mode for a file of which only these two facts are known, or `None` for the usual mode.
    pub fn mode_for(is_executable: bool, is_closed: bool) -> Option<u32> {
        match (is_executable, is_closed) {
            (true, true) => Some(0o700),
            (true, false) => Some(0o755),
            (false, true) => Some(0o600),
            (false, false) => None,
        }
    }

    /// Its text, unless it is binary or not UTF-8.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
    }

    fn read(path: &Path, meta: &Metadata) -> Result<Self> {
        let bytes = file::read_up_to(path, BYTE_LIMIT).at("read", path)?;
        Ok(Self {
            bytes: bytes.into(),
            mode: Some(attributes::mode_of(meta)),
        })
    }
}

/// Like git, this looks only at the bytes and the execute bit, which no umask changes.
impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.is_executable() == other.is_executable()
    }
}

/// An entry of a [`Tree`]. A folder that holds something has no entry of its own.
#[derive(Debug, Clone, PartialEq)]
pub enum Leaf {
    File(Blob),
    /// A symbolic link, with its target as it is written.
    Link(PathBuf),
    EmptyFolder,
}

impl Leaf {
    /// The leaf with this end on each line of its text. git turns LF and CRLF into each other in the same way.
    pub fn with_line_ends(&self, end: &str) -> Self {
        let Self::File(blob) = self else {
            return self.clone();
        };
        let Some(text) = blob.text() else {
            return self.clone();
        };
        let converted = text.replace("\r\n", "\n").replace('\n', end);
        Self::File(Blob {
            mode: blob.mode,
            ..Blob::new(converted)
        })
    }

    /// Whether the two differ in nothing but their line ends.
    pub fn is_alike(&self, other: &Self) -> bool {
        self == other || self.with_line_ends("\n") == other.with_line_ends("\n")
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::EmptyFolder => fs::create_dir_all(path),
            Self::Link(target) => symlink(target, path),
            Self::File(blob) => {
                fs::write(path, &blob.bytes)?;
                if let Some(mode) = blob.mode {
                    fs::set_permissions(path, Permissions::from_mode(mode))?;
                }
                Ok(())
            }
        }
    }

    /// The letter that stands for its kind in a fingerprint.
    fn kind_letter(&self) -> u8 {
        match self {
            Self::File(blob) if blob.is_executable() => b'x',
            Self::File(_) => b'f',
            Self::Link(_) => b'l',
            Self::EmptyFolder => b'd',
        }
    }

    /// The bytes of a file, or the target of a link.
    fn content(&self) -> &[u8] {
        match self {
            Self::File(blob) => &blob.bytes,
            Self::Link(target) => target.as_os_str().as_bytes(),
            Self::EmptyFolder => &[],
        }
    }
}

/// A folder's contents, by relative path.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Tree {
    /// Each file and link, by its path from the top.
    pub leaves: BTreeMap<PathBuf, Leaf>,
}

impl Tree {
    /// Reads a folder without following links.
    pub fn read(folder: &Path, reading: Reading) -> Result<Self> {
        let entries = walkdir::WalkDir::new(folder)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| reading.takes(entry.file_name()));

        let mut leaves = BTreeMap::new();
        let mut quota = Quota::default();
        for entry in entries {
            let entry = entry.at("read", folder)?;
            let path = entry.path();
            let meta = entry.metadata().at("read", path)?;
            if !meta.is_dir() {
                quota.spend(1, meta.len(), folder)?;
            }

            let leaf = if meta.is_dir() {
                Leaf::EmptyFolder
            } else if meta.is_symlink() {
                Leaf::Link(path.read_link().at("read", path)?)
            } else {
                Leaf::File(Blob::read(path, &meta)?)
            };

            let relative = path.strip_prefix(folder).unwrap_or(path);
            // A folder counts as empty until something turns up in it.
            leaves.remove(file::parent(relative));
            leaves.insert(relative.to_owned(), leaf);
        }
        Ok(Self { leaves })
    }

    /// A folder as a commit has it. A forged commit can name a path outside the folder, which is left out.
    pub fn of_commit(files: Vec<Committed>) -> Self {
        let mut leaves = BTreeMap::new();
        for Committed { path, kind, bytes } in files {
            let leaf = match kind {
                CommittedKind::File => Leaf::File(Blob::new(bytes)),
                CommittedKind::Executable => Leaf::File(Blob {
                    mode: Some(0o755),
                    ..Blob::new(bytes)
                }),
                CommittedKind::Link => Leaf::Link(OsStr::from_bytes(&bytes).into()),
            };
            if file::stays_inside(&path) {
                leaves.insert(path, leaf);
            }
        }
        Self { leaves }
    }

    /// The regular files at any depth, by relative path.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Blob)> {
        self.leaves.iter().filter_map(|(path, leaf)| match leaf {
            Leaf::File(blob) => Some((path.as_path(), blob)),
            _ => None,
        })
    }

    /// The symbolic links at any depth, with their targets.
    pub fn links(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.leaves.iter().filter_map(|(path, leaf)| match leaf {
            Leaf::Link(target) => Some((path.as_path(), target.as_path())),
            _ => None,
        })
    }

    /// Whether a leaf at this path would collide with a leaf of the tree, or with a folder that holds one.
    pub fn is_taken(&self, path: &Path) -> bool {
        self.at_and_below(path).next().is_some()
            || path
                .ancestors()
                .any(|above| self.leaves.contains_key(above))
    }

    /// What stands directly in the folder, by name.
    pub fn children(&self) -> BTreeMap<PathBuf, Node> {
        let mut children = BTreeMap::new();
        for (path, leaf) in &self.leaves {
            let mut parts = path.components();
            let Some(name) = parts.next() else { continue };
            let inside = parts.as_path();
            let child = children
                .entry(PathBuf::from(&name))
                .or_insert_with(|| Node::Folder(Self::default()));

            if !inside.as_os_str().is_empty()
                && let Node::Folder(tree) = &mut *child
            {
                tree.leaves.insert(inside.to_owned(), leaf.clone());
                continue;
            }
            match leaf {
                Leaf::File(blob) => *child = Node::File(blob.clone()),
                Leaf::Link(target) => *child = Node::Link(target.clone()),
                Leaf::EmptyFolder => {}
            }
        }
        children
    }

    /// The tree as it would read if its litter were deleted.
    pub fn without_litter(&self) -> Self {
        let mut clean = Self::default();
        let mut littered_folders = Vec::new();
        for (path, leaf) in &self.leaves {
            let outermost_litter = path.ancestors().filter(|step| is_litter(step)).last();
            if let Some(litter) = outermost_litter {
                littered_folders.push(file::parent(litter));
            } else {
                clean.leaves.insert(path.clone(), leaf.clone());
            }
        }

        // A folder that held nothing but litter is still there.
        for folder in littered_folders {
            let is_top = folder.as_os_str().is_empty();
            let is_empty = clean.at_and_below(folder).next().is_none();
            if is_empty && !is_top {
                clean.leaves.insert(folder.to_owned(), Leaf::EmptyFolder);
            }
        }
        clean
    }

    /// The tree with this end on each line of its texts.
    pub fn with_line_ends(&self, end: &str) -> Self {
        let leaves = self
            .leaves
            .iter()
            .map(|(path, leaf)| (path.clone(), leaf.with_line_ends(end)));
        Self {
            leaves: leaves.collect(),
        }
    }

    /// Whether the two differ in nothing that a person did. Only the skill's own files count, and not their
    /// line ends, which git changes, or empty folders, which it does not carry.
    pub fn is_alike(&self, other: &Self) -> bool {
        let normalise = |tree: &Self| {
            let mut own = tree.clone();
            own.leaves.retain(|path, leaf| {
                FileRole::of(path) == FileRole::Own && *leaf != Leaf::EmptyFolder
            });
            own.with_line_ends("\n")
        };
        self == other || normalise(self) == normalise(other)
    }

    /// The leaf at a path, or those in the folder of that path.
    pub fn at_and_below<'a>(
        &'a self,
        path: &'a Path,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Leaf)> {
        self.leaves
            .range(path.to_owned()..)
            .take_while(move |(other, _)| other.starts_with(path))
    }

    /// Writes the tree into a folder of our own. A user's folder is written through a `Plan` instead.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        for relative in self.leaves.keys() {
            fs::create_dir_all(file::parent(&folder.join(relative)))?;
        }

        // Links come last, so that no file is ever written through one.
        let (links, others): (Vec<_>, Vec<_>) = self
            .leaves
            .iter()
            .partition(|(_, leaf)| matches!(leaf, Leaf::Link(_)));
        for (relative, leaf) in others.into_iter().chain(links) {
            leaf.write(&folder.join(relative))?;
        }
        Ok(())
    }

    /// A hash of every leaf's path, kind and content. It is stored, so it must not change between releases.
    pub fn fingerprint(&self) -> String {
        let mut hasher = Sha256::new();
        for (path, leaf) in &self.leaves {
            let content = leaf.content();
            hasher.update(path.as_os_str().as_bytes());
            hasher.update(b"\0");
            hasher.update([leaf.kind_letter()]);
            hasher.update((content.len() as u64).to_le_bytes());
            hasher.update(content);
        }
        hash::finish(hasher)
    }
}

fn is_litter(path: &Path) -> bool {
    path.file_name().map(FileRole::named) == Some(FileRole::Litter)
}

/// What stands at a path, with all its content.
#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    /// Nothing stands there.
    Absent,
    File(Blob),
    /// A symbolic link, with its target as it is written.
    Link(PathBuf),
    Folder(Tree),
}

impl Node {
    /// Reads what stands at a path, without following a link there.
    pub fn read(path: &Path) -> Result<Self> {
        match path.symlink_metadata() {
            Err(cause) if file::is_absent(&cause) => Ok(Self::Absent),
            Err(cause) => Err(Error::io("read", path, cause)),
            Ok(meta) if meta.is_symlink() => path.read_link().map(Self::Link).at("read", path),
            Ok(meta) if meta.is_dir() => Tree::read(path, Reading::Everything).map(Self::Folder),
            Ok(meta) => Blob::read(path, &meta).map(Self::File),
        }
    }

    /// The node as a tree. A file or link is a tree whose one leaf has an empty path.
    pub fn as_tree(&self) -> Cow<'_, Tree> {
        let leaf = match self {
            Self::Absent => return Cow::Owned(Tree::default()),
            Self::Folder(tree) => return Cow::Borrowed(tree),
            Self::File(blob) => Leaf::File(blob.clone()),
            Self::Link(target) => Leaf::Link(target.clone()),
        };
        let leaves = BTreeMap::from([(PathBuf::new(), leaf)]);
        Cow::Owned(Tree { leaves })
    }

    /// The folder without its litter, or `None` where there is none to leave out.
    pub fn without_litter(&self) -> Option<Self> {
        let Self::Folder(tree) = self else {
            return None;
        };
        let has_litter = tree
            .leaves
            .keys()
            .any(|path| path.ancestors().any(is_litter));
        if !has_litter {
            return None;
        }
        Some(Self::Folder(tree.without_litter()))
    }

    /// Its kind and a hash of its content. The journal stores this, so it must not change between releases.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Absent => "absent".into(),
            Self::File(blob) => format!("file:{}", hash::of(&blob.bytes)),
            Self::Link(target) => format!("link:{}", hash::of(target.as_os_str().as_bytes())),
            Self::Folder(tree) => format!("folder:{}", tree.fingerprint()),
        }
    }

    /// The number of bytes in all its regular files.
    pub fn size(&self) -> u64 {
        match self {
            Self::File(blob) => blob.bytes.len() as u64,
            Self::Folder(tree) => tree.files().map(|(_, blob)| blob.bytes.len() as u64).sum(),
            Self::Absent | Self::Link(_) => 0,
        }
    }
}
