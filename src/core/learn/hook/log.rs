//! The log of the hooks' failures. A hook cannot show an error, so the doctor reports them from here.

use std::{fs::File, io, io::Write, path::PathBuf};

use crate::core::sys::{env::Env, file, secret, store, text};

/// A log of more bytes is started afresh.
const SIZE_LIMIT: u64 = 64 << 10;

pub fn path(env: &Env) -> PathBuf {
    env.state_dir().join("hook.log")
}

/// Adds one line to the log. Where even that fails, there is nothing left to do.
pub fn add(env: &Env, message: &str) {
    let line = format!(
        "{:.0} {}\n",
        jiff::Timestamp::now(),
        secret::redact(&text::one_line(message))
    );
    append(env, &line).ok();
}

fn append(env: &Env, line: &str) -> io::Result<()> {
    let path = path(env);
    let is_full = path
        .metadata()
        .is_ok_and(|metadata| metadata.len() > SIZE_LIMIT);
    store::create_private(file::parent(&path)).ok();
    let mut log = File::options()
        .create(true)
        .write(true)
        .append(!is_full)
        .truncate(is_full)
        .open(&path)?;
    log.write_all(line.as_bytes())
}
