//! Reading zip and tar archives, within the limits and without a path that leaves them.

use std::{
    io::{Cursor, Read},
    path::{Component, Path, PathBuf},
};

use super::source;
use crate::core::{
    change::{Blob, FILE_COUNT_LIMIT, Leaf, Quota, Tree},
    sys::error::{Error, Result},
};

/// `None` where the bytes are no archive.
pub fn read(bytes: &[u8], name: &Path) -> Option<Result<Tree>> {
    let mut unpacker = Unpacker {
        tree: Tree::default(),
        quota: Quota::default(),
        name,
    };
    let done = match bytes {
        [b'P', b'K', ..] => unpacker.zip(bytes),
        [0x1f, 0x8b, ..] => unpacker.tar(flate2::read::MultiGzDecoder::new(bytes)),
        _ if bytes.get(257..262) == Some(b"ustar") => unpacker.tar(bytes),
        _ => return None,
    };
    Some(done.map(|()| unpacker.tree))
}

struct Unpacker<'a> {
    tree: Tree,
    quota: Quota,
    name: &'a Path,
}

impl Unpacker<'_> {
    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::failed(format!("{} is damaged: {cause}", self.name.display()))
            .hint("Get the archive again.")
    }

    fn place(&self, written: &Path) -> Result<PathBuf> {
        if !source::stays_inside(written) || written.to_string_lossy().contains("..\\") {
            return Err(Error::refused(format!(
                "the archive's path {} leaves its folder",
                written.display()
            ))
            .hint("Nothing was written. Do not trust this archive."));
        }
        Ok(written
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect())
    }

    /// The declared size gives a quick refusal; the real one is what counts.
    fn content(&mut self, entry: impl Read, declared: u64) -> Result<Vec<u8>> {
        let (left, mut bytes) = (self.quota.bytes_left(), Vec::new());
        self.quota.spend(1, declared, self.name)?;
        entry
            .take(left + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| self.damaged(cause))?;
        self.quota
            .spend(0, (bytes.len() as u64).saturating_sub(declared), self.name)?;
        Ok(bytes)
    }

    fn add(&mut self, path: PathBuf, leaf: Leaf) {
        if !path.starts_with("__MACOSX") && !path.as_os_str().is_empty() {
            self.tree.0.insert(path, leaf);
        }
    }

    fn zip(&mut self, bytes: &[u8]) -> Result<()> {
        let mut archive =
            zip::ZipArchive::new(Cursor::new(bytes)).map_err(|cause| self.damaged(cause))?;
        Quota::default().spend(
            archive.len() / 2,
            archive
                .decompressed_size()
                .map_or(0, |size| size.try_into().unwrap_or(u64::MAX)),
            self.name,
        )?;
        for index in 0..archive.len() {
            let entry = archive
                .by_index(index)
                .map_err(|cause| self.damaged(cause))?;
            // Some Windows tools write their own separator.
            let path = self.place(
                String::from_utf8_lossy(entry.name_raw())
                    .replace('\\', "/")
                    .as_ref(),
            )?;
            let (mode, is_link, is_folder, size) = (
                entry.unix_mode().unwrap_or(0),
                entry.is_symlink(),
                entry.is_dir(),
                entry.size(),
            );
            let leaf = match is_folder {
                true => Leaf::EmptyFolder,
                false if is_link => Leaf::Link(
                    String::from_utf8_lossy(&self.content(entry, size)?)
                        .as_ref()
                        .into(),
                ),
                false => file(self.content(entry, size)?, mode),
            };
            self.add(path, leaf);
        }
        Ok(())
    }

    fn tar(&mut self, reader: impl Read) -> Result<()> {
        // Headers and entries that are passed over are unpacked too.
        let mut archive = tar::Archive::new(reader.take(2 * self.quota.bytes_left()));
        for (entry, count) in archive
            .entries()
            .map_err(|cause| self.damaged(cause))?
            .zip(1..)
        {
            Quota::default().spend(
                if count > 2 * FILE_COUNT_LIMIT {
                    count
                } else {
                    0
                },
                0,
                self.name,
            )?;
            let entry = entry.map_err(|cause| self.damaged(cause))?;
            let path = self.place(&entry.path().map_err(|cause| self.damaged(cause))?)?;
            let target = entry
                .link_name()
                .ok()
                .flatten()
                .unwrap_or_default()
                .into_owned();
            let (mode, size) = (entry.header().mode().unwrap_or(0), entry.size());
            let leaf = match entry.header().entry_type() {
                tar::EntryType::Directory => Leaf::EmptyFolder,
                tar::EntryType::Regular => file(self.content(entry, size)?, mode),
                tar::EntryType::Symlink => Leaf::Link(target),
                tar::EntryType::Link => match self.tree.0.get(&self.place(&target)?).cloned() {
                    Some(Leaf::File(blob)) => {
                        file(self.content(&*blob.bytes, blob.bytes.len() as u64)?, mode)
                    }
                    _ => {
                        return Err(
                            self.damaged(format!("{} is a hard link to nothing", path.display()))
                        );
                    }
                },
                tar::EntryType::XGlobalHeader => continue,
                _ => {
                    return Err(Error::refused(format!(
                        "{} in the archive is not a regular file",
                        path.display()
                    ))
                    .hint("Nothing was written."));
                }
            };
            self.add(path, leaf);
        }
        Ok(())
    }
}

fn file(bytes: Vec<u8>, mode: u32) -> Leaf {
    Leaf::File(Blob {
        bytes: bytes.into(),
        mode: Some(if mode & 0o100 != 0 { 0o755 } else { 0o644 }),
    })
}
