//! Files and paths: bounded reads, atomic writes, and following links.

use std::{
    borrow::Cow,
    fs,
    fs::{File, Metadata, Permissions},
    io,
    io::Write,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

use rustix::{buffer::spare_capacity, fs::OFlags};

use super::{
    attributes,
    error::{At, Error, Result},
    text,
};

/// The most that is read of a skill, a memory or a settings file.
pub const SIZE_LIMIT: u64 = 8 << 20;

/// How the name of a file starts while it is being written, before it is renamed into place.
pub const DRAFT_PREFIX: &str = ".skilldeck-draft-";

/// How many dangling links in a row are followed, so that a circle of them ends.
const DANGLING_LINK_LIMIT: u8 = 8;

/// The identity of a file, which all its hard links have in common.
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
    /// The length of the file in bytes.
    pub size: u64,
    /// When the inode last changed. Unlike the modification time, a program cannot set this one back.
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl From<&Metadata> for Stamp {
    fn from(meta: &Metadata) -> Self {
        Self {
            inode: meta.ino(),
            size: meta.len(),
            changed_seconds: meta.ctime(),
            changed_nanoseconds: meta.ctime_nsec(),
        }
    }
}

impl Stamp {
    /// Whether the last change is older than one tick of the file system's clock.
    /// Until then, a second change could give the same stamp.
    pub fn is_settled(self) -> bool {
        const COARSE_TICK_MILLISECONDS: i64 = 2000;
        const FINE_TICK_MILLISECONDS: i64 = 20;

        // A time without a fraction suggests a file system that counts only seconds.
        let tick = if self.changed_nanoseconds == 0 {
            COARSE_TICK_MILLISECONDS
        } else {
            FINE_TICK_MILLISECONDS
        };
        let changed = self.changed_seconds * 1000 + self.changed_nanoseconds / 1_000_000;
        let now = jiff::Timestamp::now().as_millisecond();
        now - changed > tick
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

    let size = meta.len() as usize;
    buffer.clear();
    buffer.reserve(size);
    // `read_to_end` would take several calls for a file of over 8 KiB.
    while buffer.len() < size {
        let count = rustix::io::retry_on_intr(|| rustix::io::read(file, spare_capacity(buffer)))?;
        if count == 0 {
            break;
        }
    }
    buffer.truncate(size);
    Ok(())
}

/// Reads a whole regular file. It fails if the file has more than `limit` bytes.
pub fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, meta) = open(path, OFlags::empty())?;
    let mut bytes = Vec::new();
    read_into(&file, &meta, limit, &mut bytes)?;
    Ok(bytes)
}

/// Reads a whole regular file. It fails if the file is over [`SIZE_LIMIT`].
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_up_to(path, SIZE_LIMIT).at("read", path)
}

/// Reads a file as [`read`] does, but gives `None` where there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    match read_up_to(path, SIZE_LIMIT) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if is_absent(&cause) => Ok(None),
        Err(cause) => Err(Error::io("read", path, cause)),
    }
}

/// Reads a file as text, in UTF-8 or in the encoding that its byte order mark names.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    Ok(text::decode(&bytes).text.into_owned())
}

/// Whether a failure means that nothing stands at the path.
pub fn is_absent(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Whether a path leads to a regular file that somebody may run.
pub fn is_executable(path: &Path) -> bool {
    const EXECUTE_BITS: u32 = 0o111;

    path.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.mode() & EXECUTE_BITS != 0)
}

/// The paths in a folder, sorted; none where it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The last part of a path, as text.
pub fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// The folder that holds a path. The root is its own parent.
pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Resolves links and `..` as `canonicalize` does, in a path whose end may not exist yet.
/// A dangling link gives its target.
pub fn resolve(path: &Path) -> PathBuf {
    resolve_within(path, DANGLING_LINK_LIMIT)
}

fn resolve_within(path: &Path, links_left: u8) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let Some(folder) = path.parent() else {
        return path.to_owned();
    };
    if links_left > 0
        && let Ok(target) = path.read_link()
    {
        return resolve_within(&folder.join(target), links_left - 1);
    }

    let real_folder = resolve_within(folder, links_left);
    match path.components().next_back() {
        Some(Component::ParentDir) => parent(&real_folder).to_owned(),
        last => real_folder.components().chain(last).collect(),
    }
}

/// Follows an absolute path one part at a time, as the system does. `link_at` gets each real path on the way, and tells
/// the target of the link there, if there is one. A circle of links gives `None`.
pub fn follow(path: &Path, mut link_at: impl FnMut(&Path) -> Option<PathBuf>) -> Option<PathBuf> {
    const LINK_LIMIT: usize = 40;

    let mut real = PathBuf::new();
    let mut remaining = path.to_owned();
    let mut links_followed = 0;
    loop {
        let mut parts = remaining.components();
        match parts.next() {
            None => return Some(real),
            Some(Component::ParentDir) => {
                real.pop();
            }
            Some(Component::CurDir) => {}
            Some(part) => real.push(part),
        }
        remaining = parts.as_path().to_owned();

        if let Some(target) = link_at(&real) {
            links_followed += 1;
            if links_followed > LINK_LIMIT {
                return None;
            }
            real.pop();
            remaining = target.join(remaining);
        }
    }
}

/// The relative path that leads from a folder to a path. Both must be resolved.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder
        .components()
        .zip(path.components())
        .take_while(|(a, b)| a == b)
        .count();
    let way_up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let way_down = path.components().skip(shared);
    way_up.chain(way_down).collect()
}

/// Whether a path is relative and has no `..`, so that it cannot leave the folder it is joined to.
pub fn stays_inside(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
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

pub fn create_folders(folder: &Path) -> io::Result<()> {
    create_folders_with_mode(folder, 0o777)
}

/// Creates a folder and those on the way to it, with as much of this mode as the umask allows.
pub fn create_folders_with_mode(folder: &Path, mode: u32) -> io::Result<()> {
    let missing: Vec<_> = folder
        .ancestors()
        .take_while(|step| !step.is_dir())
        .collect();
    // They are made one at a time, so that each gets its owner.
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

/// Joins two paths as `join` does, except that an empty one gives `top` itself, without a slash at its end.
pub fn join_unless_empty(top: &Path, relative: &Path) -> PathBuf {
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

/// Makes a path absolute and free of `..`. Its last two parts keep their names even where they are links.
pub fn resolve_except_last_two(path: &Path) -> PathBuf {
    let folder = parent(path);
    if let Some(name) = path.file_name()
        && let Some(folder_name) = folder.file_name()
    {
        return resolve(parent(folder)).join(folder_name).join(name);
    }
    resolve(path)
}
