//! Our own records: JSON with a version, so that a newer release's files are refused and never overwritten.

use std::{fs::File, path::Path};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    attributes,
    env::Env,
    error::{At, Error, Result},
    file,
};

/// The most that is read of a record.
const SIZE_LIMIT: u64 = 256 << 20;

/// A value that is stored in a file of our own.
pub trait Record: Serialize + DeserializeOwned {
    /// The newest format that this release reads, and the one that it writes.
    const VERSION: u32;
}

/// A record as it is written, with the version of its format first.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    record: T,
}

/// The part of a record that every release can read.
#[derive(Deserialize)]
struct Header {
    version: u32,
}

/// Refuses a file whose format version, `found`, is newer than the one that this release knows.
pub fn refuse_newer(path: &Path, found: u32, known: u32) -> Result<()> {
    if found <= known {
        return Ok(());
    }
    let message = format!(
        "{} has format version {found}, and this skilldeck reads up to {known}",
        path.display()
    );
    Err(Error::refused(message).hint("Upgrade skilldeck. The file was left as it is."))
}

/// Reads a record. Gives `None` where there is no such file.
pub fn load<T: Record>(path: &Path) -> Result<Option<T>> {
    let bytes = match file::read_up_to(path, SIZE_LIMIT) {
        Ok(bytes) => bytes,
        Err(cause) if file::is_absent(&cause) => return Ok(None),
        Err(cause) => return Err(Error::io("read", path, cause)),
    };

    decode(path, &bytes).map(Some)
}

/// Reads a record from the content of its file, which `path` names in errors.
pub fn decode<T: Record>(path: &Path, bytes: &[u8]) -> Result<T> {
    let header: Header = parse(path, bytes)?;
    refuse_newer(path, header.version, T::VERSION)?;
    parse(path, bytes)
}

fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|cause| {
        Error::failed(format!("{} is damaged: {cause}", path.display()))
            .hint("Repair that file, or move it away.")
    })
}

pub fn encode<T: Record>(record: &T) -> Result<Vec<u8>> {
    let versioned = Versioned {
        version: T::VERSION,
        record,
    };
    let mut json = serde_json::to_string_pretty(&versioned)
        .map_err(|cause| Error::failed(format!("cannot record this: {cause}")))?;
    json.push('\n');
    Ok(json.into())
}

/// Writes a record in one step, and creates its folder if need be.
pub fn save<T: Record>(path: &Path, record: &T) -> Result<()> {
    create_private(file::parent(path))?;
    file::write_atomically(path, &encode(record)?).at("write", path)
}

/// Creates a folder that only the user may enter, since our state can hold copies of private files.
pub fn create_private(folder: &Path) -> Result<()> {
    file::create_folders_with_mode(folder, 0o700).at("create", folder)
}

/// Like `create_private`, but also narrows the mode of a folder that already exists.
pub fn close_to_others(folder: &Path) -> Result<()> {
    create_private(folder)?;
    attributes::set_mode(folder, 0o700).at("close", folder)
}

/// The lock that a run holds while it writes, so that two processes take turns. Dropping it releases it.
pub struct FileLock {
    _file: File,
}

fn lock_file(env: &Env) -> Result<File> {
    create_private(&env.state_dir())?;
    let path = env.state_dir().join("lock");
    let file = File::create(&path).at("create", &path)?;
    attributes::give_to_folder_owner(&path);
    Ok(file)
}

/// Takes the lock, waiting until no other run is writing.
pub fn lock(env: &Env) -> Result<FileLock> {
    let file = lock_file(env)?;
    file.lock().at("take the lock in", &env.state_dir())?;
    Ok(FileLock { _file: file })
}

/// Takes the lock only if it is free.
pub fn try_lock(env: &Env) -> Option<FileLock> {
    let file = lock_file(env).ok()?;
    file.try_lock().ok()?;
    Some(FileLock { _file: file })
}
