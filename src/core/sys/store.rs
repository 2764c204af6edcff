//! Our own records: JSON with a version, so that a newer release's files are refused and never overwritten.

use std::{fs::File, path::Path};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    attributes,
    env::Env,
    error::{At, Error, Result},
    file,
};

pub trait Record: Serialize + DeserializeOwned {
    /// The newest format that this release reads, and the one that it writes.
    const VERSION: u32;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    record: T,
}

pub fn refuse_newer(path: &Path, found: u32, known: u32) -> Result<()> {
    if found <= known {
        return Ok(());
    }
    Err(Error::refused(format!(
        "{} has format version {found}, and this skilldeck reads up to {known}",
        path.display()
    ))
    .hint("Upgrade skilldeck. The file was left as it is."))
}

pub fn load<T: Record>(path: &Path) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let bytes = match file::read_up_to(path, 256 << 20) {
        Err(cause) if file::is_absent(&cause) => return Ok(None),
        read => read.at("read", path)?,
    };
    let damaged = |cause| {
        Error::failed(format!("{} is damaged: {cause}", path.display()))
            .hint("Repair that file, or move it away.")
    };
    refuse_newer(
        path,
        serde_json::from_slice::<Header>(&bytes)
            .map_err(damaged)?
            .version,
        T::VERSION,
    )?;
    serde_json::from_slice(&bytes).map(Some).map_err(damaged)
}

pub fn encode<T: Record>(record: &T) -> Result<Vec<u8>> {
    let json = serde_json::to_string_pretty(&Versioned {
        version: T::VERSION,
        record,
    });
    Ok(
        (json.map_err(|cause| Error::failed(format!("cannot record this: {cause}")))? + "\n")
            .into(),
    )
}

pub fn save<T: Record>(path: &Path, record: &T) -> Result<()> {
    create_private(file::parent(path))?;
    file::write_atomically(path, &encode(record)?).at("write", path)
}

/// Our state can hold copies of private files, so only the user may enter it.
pub fn create_private(folder: &Path) -> Result<()> {
    file::create_folders_with_mode(folder, 0o700).at("create", folder)
}

/// Held while writing, so that two skilldecks take turns. Dropping it lets the next one in.
pub struct Lock {
    _file: File,
}

fn lock_file(env: &Env) -> Result<File> {
    create_private(&env.state_dir())?;
    let path = env.state_dir().join("lock");
    let file = File::create(&path).at("create", &path)?;
    attributes::give_to_folder_owner(&path);
    Ok(file)
}

/// Waits until no other run is writing.
pub fn lock(env: &Env) -> Result<Lock> {
    let file = lock_file(env)?;
    file.lock().at("take the lock in", &env.state_dir())?;
    Ok(Lock { _file: file })
}

/// Takes the lock only if it is free.
pub fn try_lock(env: &Env) -> Option<Lock> {
    let file = lock_file(env).ok()?;
    file.try_lock().ok()?;
    Some(Lock { _file: file })
}
