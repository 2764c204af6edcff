//! Reading zip and tar archives, within the size limits and without a path that leaves them.

use std::{
    fmt::Display,
    io::{Cursor, Read},
    ops::Range,
    path::{Component, Path, PathBuf},
};

use crate::core::{
    files::{Blob, FILE_COUNT_LIMIT, Leaf, OWNER_MAY_EXECUTE, Quota, Tree},
    sys::{
        error::{Error, Result},
        file,
    },
};

const ZIP_SIGNATURE: &[u8] = b"PK";
const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
const TAR_SIGNATURE: &[u8] = b"ustar";
/// Where a tar archive's first header holds its signature.
const TAR_SIGNATURE_RANGE: Range<usize> = 257..262;

/// Folders are entries too, so an archive may have this many entries for each file that is allowed.
const ENTRIES_PER_FILE: usize = 2;

/// Unpacks an archive in memory, or gives `None` where the bytes are no archive.
///
/// `name` is what errors call the archive.
pub fn read(bytes: &[u8], name: &Path) -> Option<Result<Tree>> {
    let unpacker = Unpacker {
        tree: Tree::default(),
        quota: Quota::default(),
        name,
    };
    if bytes.starts_with(ZIP_SIGNATURE) {
        Some(unpacker.unpack_zip(bytes))
    } else if bytes.starts_with(GZIP_SIGNATURE) {
        Some(unpacker.unpack_tar(flate2::read::MultiGzDecoder::new(bytes)))
    } else if bytes.get(TAR_SIGNATURE_RANGE) == Some(TAR_SIGNATURE) {
        Some(unpacker.unpack_tar(bytes))
    } else {
        None
    }
}

/// Gathers the entries of one archive, and counts them against the limits.
struct Unpacker<'a> {
    tree: Tree,
    quota: Quota,
    name: &'a Path,
}

impl Unpacker<'_> {
    fn unpack_zip(mut self, bytes: &[u8]) -> Result<Tree> {
        let mut archive =
            zip::ZipArchive::new(Cursor::new(bytes)).map_err(|cause| self.unreadable(cause))?;
        let declared_total = match archive.decompressed_size() {
            Some(size) => u64::try_from(size).unwrap_or(u64::MAX),
            None => 0,
        };
        self.ensure_within_limits(archive.len() / ENTRIES_PER_FILE, declared_total)?;

        for index in 0..archive.len() {
            let entry = archive
                .by_index(index)
                .map_err(|cause| self.unreadable(cause))?;
            // Some Windows tools write their own separator.
            let written_path = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            let path = checked_path(Path::new(&written_path))?;
            let mode = entry.unix_mode().unwrap_or(0);
            let size = entry.size();

            let leaf = if entry.is_dir() {
                Leaf::EmptyFolder
            } else if entry.is_symlink() {
                let target = self.read_content(entry, size)?;
                Leaf::Link(String::from_utf8_lossy(&target).into_owned().into())
            } else {
                file_leaf(self.read_content(entry, size)?, mode)
            };
            self.add(path, leaf);
        }
        Ok(self.tree)
    }

    fn unpack_tar(mut self, reader: impl Read) -> Result<Tree> {
        // Headers and entries that are passed over are unpacked too, so the stream has a limit
        // of its own, with room for them.
        let stream_limit = 2 * self.quota.bytes_left();
        let mut archive = tar::Archive::new(reader.take(stream_limit));
        let entries = archive.entries().map_err(|cause| self.unreadable(cause))?;

        for (index, entry) in entries.enumerate() {
            let count = index + 1;
            if count > ENTRIES_PER_FILE * FILE_COUNT_LIMIT {
                self.ensure_within_limits(count, 0)?;
            }
            let entry = entry.map_err(|cause| self.unreadable(cause))?;
            self.add_tar_entry(entry)?;
        }
        Ok(self.tree)
    }

    fn add_tar_entry<R: Read>(&mut self, entry: tar::Entry<'_, R>) -> Result<()> {
        let path = checked_path(&entry.path().map_err(|cause| self.unreadable(cause))?)?;
        let target = match entry.link_name() {
            Ok(Some(target)) => target.into_owned(),
            Ok(None) | Err(_) => PathBuf::new(),
        };
        let mode = entry.header().mode().unwrap_or(0);
        let size = entry.size();

        let leaf = match entry.header().entry_type() {
            tar::EntryType::Directory => Leaf::EmptyFolder,
            tar::EntryType::Regular => file_leaf(self.read_content(entry, size)?, mode),
            tar::EntryType::Symlink => Leaf::Link(target),
            tar::EntryType::Link => file_leaf(self.read_hard_link(&path, &target)?, mode),
            tar::EntryType::XGlobalHeader => return Ok(()),
            _ => {
                let message = format!("{} in the archive is not a regular file", path.display());
                return Err(Error::refused(message).hint("Nothing was written."));
            }
        };
        self.add(path, leaf);
        Ok(())
    }

    /// Copies the earlier file that a hard link names. The copy counts against the limits.
    fn read_hard_link(&mut self, link: &Path, target: &Path) -> Result<Vec<u8>> {
        let target = checked_path(target)?;
        let Some(Leaf::File(blob)) = self.tree.leaves.get(&target).cloned() else {
            return Err(self.damaged(format!("{} is a hard link to nothing", link.display())));
        };
        self.read_content(&*blob.bytes, blob.bytes.len() as u64)
    }

    /// Reads one entry's bytes. The declared size gives a quick refusal; the real one counts.
    fn read_content(&mut self, entry: impl Read, declared_size: u64) -> Result<Vec<u8>> {
        let bytes_left = self.quota.bytes_left();
        self.quota.spend(1, declared_size, self.name)?;

        let mut bytes = Vec::new();
        entry
            .take(bytes_left + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| self.unreadable(cause))?;

        let undeclared_size = (bytes.len() as u64).saturating_sub(declared_size);
        self.quota.spend(0, undeclared_size, self.name)?;
        Ok(bytes)
    }

    /// Keeps an entry, unless it is the archive's own top or the metadata that macOS adds.
    fn add(&mut self, path: PathBuf, leaf: Leaf) {
        let is_from_macos = path.starts_with("__MACOSX") || file::name_of(&path).starts_with("._");
        if !is_from_macos && !path.as_os_str().is_empty() {
            self.tree.leaves.insert(path, leaf);
        }
    }

    /// Refuses totals that are over the limits by themselves, without spending any quota.
    fn ensure_within_limits(&self, files: usize, bytes: u64) -> Result<()> {
        Quota::default().spend(files, bytes, self.name)
    }

    fn damaged(&self, reason: impl Display) -> Error {
        Error::failed(format!("{} is damaged: {reason}", self.name.display()))
            .hint("Get the archive again.")
    }

    fn unreadable(&self, cause: impl std::error::Error + Send + Sync + 'static) -> Error {
        self.damaged(&cause)
    }
}

/// An entry's path without its `.` parts. A path that leaves the archive's folder is refused.
fn checked_path(written: &Path) -> Result<PathBuf> {
    if !file::stays_inside(written) || written.to_string_lossy().contains("..\\") {
        let message = format!("the archive's path {} leaves its folder", written.display());
        return Err(Error::refused(message).hint("Nothing was written. Do not trust this archive."));
    }
    Ok(written
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect())
}

/// A file that keeps nothing of its mode in the archive but whether it can be run.
fn file_leaf(bytes: Vec<u8>, mode: u32) -> Leaf {
    let is_executable = mode & OWNER_MAY_EXECUTE != 0;
    Leaf::File(Blob {
        bytes: bytes.into(),
        mode: Some(if is_executable { 0o755 } else { 0o644 }),
    })
}
