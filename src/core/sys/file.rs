//! Bounded reads and atomic writes.

use std::{
    fs::{self, File, Metadata, Permissions},
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

use rustix::fs::OFlags;

use super::{
    attributes,
    error::{At, Result},
    text,
};

/// The most that is read of a skill, a memory or a settings file.
pub const SIZE_LIMIT: u64 = 8 << 20;

/// How the name of a file starts while it is being written, before it is renamed into place.
pub const DRAFT_PREFIX: &str = ".skilldeck-draft-";

/// What all the hard links of one file have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl From<&Metadata> for FileId {
    fn from(meta: &Metadata) -> Self {
        Self {
            device: meta.dev(),
            inode: meta.ino(),
        }
    }
}

/// Enough of a file's metadata to tell that it has not changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    pub size: u64,
    changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(meta: &Metadata) -> Self {
        // Unlike the modification time, a program cannot set this one back.
        Self {
            inode: meta.ino(),
            size: meta.len(),
            changed: (meta.ctime(), meta.ctime_nsec()),
        }
    }
}

impl Stamp {
    /// Whether the file's clock has moved on since the last change. Until then a second change could look the same.
    pub fn is_settled(self) -> bool {
        let tick = if self.changed.1 == 0 { 2000 } else { 20 };
        jiff::Timestamp::now().as_millisecond()
            - (self.changed.0 * 1000 + self.changed.1 / 1_000_000)
            > tick
    }
}

/// Opens a regular file, without waiting on a FIFO.
pub fn open(path: &Path, flags: OFlags) -> io::Result<(File, Metadata)> {
    let file = File::options()
        .read(true)
        .custom_flags((flags | OFlags::NONBLOCK).bits() as i32)
        .open(path)?;
    let meta = file.metadata()?;
    if !meta.is_file() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "it is not a regular file",
        ));
    }
    Ok((file, meta))
}

/// Reads an opened file into a buffer that the caller may reuse.
pub fn read_into(file: &File, meta: &Metadata, limit: u64, buffer: &mut Vec<u8>) -> io::Result<()> {
    if meta.len() > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over the limit of {} MiB", limit >> 20),
        ));
    }
    buffer.clear();
    buffer.reserve(meta.len() as usize);
    file.take(meta.len()).read_to_end(buffer).map(drop)
}

pub fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, meta) = open(path, OFlags::empty())?;
    let mut bytes = Vec::new();
    read_into(&file, &meta, limit, &mut bytes)?;
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_up_to(path, SIZE_LIMIT).at("read", path)
}

/// `None` where there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    match read_up_to(path, SIZE_LIMIT) {
        Err(cause) if is_absent(&cause) => Ok(None),
        read => read.map(Some).at("read", path),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(text::decode(&read(path)?).text.into_owned())
}

pub fn is_absent(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.mode() & 0o111 != 0)
}

/// The paths in a folder, sorted; none where it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// The last part of a path, as text.
pub fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Like `canonicalize`, for a path whose end may not exist yet. A dangling link gives its target.
pub fn resolve(path: &Path) -> PathBuf {
    fn follow(path: &Path, hops: u8) -> PathBuf {
        if let Ok(real) = path.canonicalize() {
            return real;
        }
        let Some(folder) = path.parent() else {
            return path.to_owned();
        };
        match (path.read_link(), path.components().next_back()) {
            (Ok(target), _) if hops > 0 => follow(&folder.join(target), hops - 1),
            (_, Some(Component::ParentDir)) => parent(&follow(folder, hops)).to_owned(),
            (_, last) => follow(folder, hops).components().chain(last).collect(),
        }
    }
    follow(path, 8)
}

/// The way from a folder to a path. Both must be resolved.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder
        .components()
        .zip(path.components())
        .take_while(|(a, b)| a == b)
        .count();
    folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(path.components().skip(shared))
        .collect()
}

/// Replaces one of our own files in one step. A user's file is written through a `Plan` instead.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = parent(path);
    create_folders(folder)?;
    let under_umask = Permissions::from_mode(0o666);
    let mut draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .permissions(under_umask)
        .tempfile_in(folder)?;
    attributes::give_to_folder_owner(draft.path());
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Creates a folder, and those on the way to it.
pub fn create_folders(folder: &Path) -> io::Result<()> {
    create_folders_with_mode(folder, 0o777)
}

/// Creates a folder and those on the way to it, with as much of this mode as the umask allows.
pub fn create_folders_with_mode(folder: &Path, mode: u32) -> io::Result<()> {
    let missing: Vec<_> = folder
        .ancestors()
        .take_while(|step| !step.is_dir())
        .collect();
    for step in missing.into_iter().rev() {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(mode)
            .create(step)?;
        attributes::give_to_folder_owner(step);
    }
    Ok(())
}

/// Deletes a folder of our own, which may hold copies of read-only folders.
pub fn remove_own_folder(folder: &Path) -> io::Result<()> {
    let entries = walkdir::WalkDir::new(folder).follow_root_links(false);
    for entry in entries.into_iter().flatten() {
        if entry.file_type().is_dir() {
            attributes::set_mode(entry.path(), 0o700).ok();
        }
    }
    fs::remove_dir_all(folder)
}

/// Like `join`, except that an empty path gives `top` itself, without a slash at its end.
pub fn below(top: &Path, relative: &Path) -> PathBuf {
    if relative.as_os_str().is_empty() {
        top.to_owned()
    } else {
        top.join(relative)
    }
}

/// The path with every link on the way resolved, but not one at its end.
pub fn resolve_parent(path: &Path) -> PathBuf {
    resolve(parent(path)).join(path.file_name().unwrap_or_default())
}

/// Whether a file's name ends in one of these extensions.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

/// Whether two paths lead to one file, by symbolic or hard links. Neither has to exist.
pub fn is_same(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => FileId::from(&one) == FileId::from(&other),
        _ => resolve(one) == resolve(other),
    }
}

/// An absolute path without `..`, by which its last two parts keep their names even where they are links.
pub fn tidy(path: &Path) -> PathBuf {
    match (path.file_name(), parent(path).file_name()) {
        (Some(name), Some(folder)) => resolve(parent(parent(path))).join(folder).join(name),
        _ => resolve(path),
    }
}
