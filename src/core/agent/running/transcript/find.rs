//! Finding the conversations that the agents have recorded on this machine.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rayon::prelude::*;

use super::form::Form;
use crate::core::{
    agent::running::transcript::format::{ConversationStore, Transcript, TranscriptFormat},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
    },
};

/// How many transcripts count as recent.
const RECENT: usize = 10;

/// How deep below an agent's folder its transcripts may lie.
const SEARCH_DEPTH: usize = 6;

/// A transcript that was found.
pub struct Listed {
    pub transcript: Transcript,
    /// When the agent last wrote to it.
    pub changed: Timestamp,
    /// Its bytes. It is `None` in a database.
    pub size: Option<u64>,
    owner: Ownership,
}

/// Whether a conversation is one that a person had in this project.
enum Ownership {
    /// Not known until this format has read the file.
    Ask(&'static dyn TranscriptFormat),
    ThisProject,
    Other,
}

impl Listed {
    fn is_of_project(&self, env: &Env) -> bool {
        match self.owner {
            Ownership::Ask(format) => format.is_of_project(env, &self.transcript.path),
            Ownership::ThisProject => true,
            Ownership::Other => false,
        }
    }
}

/// Every transcript of every agent. A database that cannot be read is left out, with a warning to the monitor.
pub fn all(env: &Env, monitor: &Monitor) -> Vec<Listed> {
    let mut all = Vec::new();
    for (_, format) in super::formats() {
        all.extend(files_of(env, format));
    }
    for (store, database) in databases(env) {
        match sessions_in(env, store, &database) {
            Ok(sessions) => all.extend(sessions),
            Err(error) => monitor.warn(error.message),
        }
    }
    all
}

/// This project's newest transcripts, the oldest of them first.
pub fn recent(env: &Env, monitor: &Monitor) -> Vec<Transcript> {
    newest_of_project(env, all(env, monitor), RECENT)
}

/// The conversations in a file that the user has named. Of a database, those are this project's.
pub fn at(env: &Env, path: &Path, monitor: &Monitor) -> Result<Vec<Transcript>> {
    if !matches!(Form::of(path)?, Form::Database) {
        return Ok(vec![Transcript::in_file(path.to_owned())]);
    }

    let mut sessions = Vec::new();
    for (_, store) in super::stores() {
        sessions.extend(sessions_in(env, store, path)?);
    }
    let transcripts = newest_of_project(env, sessions, usize::MAX);
    if transcripts.is_empty() {
        monitor.warn(format!(
            "{} holds no conversation of this project",
            path.display()
        ));
    }
    Ok(transcripts)
}

/// The databases, and each agent's newest files, that cannot be read, with the cause.
pub fn unreadable(env: &Env) -> Vec<(PathBuf, Error)> {
    let mut unreadable = Vec::new();
    for (_, format) in super::formats() {
        let failures =
            files_of(env, format)
                .into_par_iter()
                .filter_map(|Listed { transcript, .. }| {
                    let error = Form::of(&transcript.path).err()?;
                    Some((transcript.path, error))
                });
        unreadable.par_extend(failures);
    }
    for (store, database) in databases(env) {
        if let Err(error) = store.sessions(&database) {
            unreadable.push((database, error));
        }
    }
    unreadable
}

fn newest_of_project(env: &Env, mut listed: Vec<Listed>, most: usize) -> Vec<Transcript> {
    listed.sort_by_key(|listed| Reverse(listed.changed));
    let ours = listed
        .into_iter()
        .filter(|listed| listed.is_of_project(env));
    let mut newest: Vec<_> = ours.take(most).map(|listed| listed.transcript).collect();
    newest.reverse();
    newest
}

pub(super) fn files_of(env: &Env, format: &'static dyn TranscriptFormat) -> Vec<Listed> {
    let mut files = Vec::new();
    for folder in format.folders(env) {
        let entries = walkdir::WalkDir::new(folder).max_depth(SEARCH_DEPTH);
        for entry in entries.into_iter().flatten() {
            let path = entry.into_path();
            let is_rows = file::has_extension(&path, &["jsonl"])
                || file::name_of(&path).ends_with(".jsonl.zst");
            if !is_rows || !format.is_transcript(&path) {
                continue;
            }
            let meta = path.metadata().ok();
            let modified = meta.as_ref().and_then(|meta| meta.modified().ok());
            files.push(Listed {
                changed: modified
                    .and_then(|time| time.try_into().ok())
                    .unwrap_or_default(),
                size: Some(meta.map_or(0, |meta| meta.len())),
                transcript: Transcript::in_file(path),
                owner: Ownership::Ask(format),
            });
        }
    }
    files
}

/// The agents' databases that exist, each with its path.
fn databases(env: &Env) -> impl Iterator<Item = (&'static dyn ConversationStore, PathBuf)> {
    super::stores()
        .map(|(_, store)| (store, store.path(env)))
        .filter(|(_, path)| path.exists())
}

fn sessions_in(env: &Env, store: &dyn ConversationStore, database: &Path) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for session in store.sessions(database)? {
        let is_ours =
            session.is_with_person && file::resolve(&session.folder).starts_with(env.project());
        listed.push(Listed {
            transcript: Transcript::in_database(database.to_owned(), &session.id),
            changed: session.changed,
            size: None,
            owner: if is_ours {
                Ownership::ThisProject
            } else {
                Ownership::Other
            },
        });
    }
    Ok(listed)
}
