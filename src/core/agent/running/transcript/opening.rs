//! How an agent's latest conversation in this folder began: the catalogue that it really offered.

use std::{cmp::Reverse, path::PathBuf};

use jiff::Timestamp;

use super::{Detail, Event, find, format, rows};
use crate::core::{
    agent::{Agent, running::transcript::SavedCatalog},
    sys::{env::Env, file, monitor::Monitor, text::regex},
};

/// How many of an agent's newest transcripts are looked at.
const NEWEST: usize = 200;

/// The catalogue comes before the first answer, and so within this many bytes.
const START: u64 = 1 << 20;

const RELEASE: &str =
    r#"[{,]\s*"(?:version|cli_version|copilotVersion)":\s*"(?<release>[0-9]+\.[0-9]+[\w.+-]*)""#;

pub struct Opening {
    pub transcript: PathBuf,
    pub began: Timestamp,
    /// The agent's release, where it records that.
    pub release: Option<String>,
    pub catalog: SavedCatalog,
}

impl Opening {
    pub fn latest(env: &Env, agent: Agent) -> Option<Self> {
        let (_, format) = super::formats().find(|(owner, _)| *owner == agent)?;
        let mut listed = find::files_of(env, format);
        listed.sort_by_key(|listed| Reverse(listed.changed));
        let paths = listed
            .into_iter()
            .take(NEWEST)
            .map(|listed| listed.transcript.path);
        paths
            .filter(|path| format.is_of_project(env, path))
            .take(3)
            .find_map(|path| Self::read(env, agent, path))
    }

    /// Reads a transcript's start, if a person began that conversation in this very folder.
    fn read(env: &Env, agent: Agent, transcript: PathBuf) -> Option<Self> {
        let mut first_folder = None;
        let mut has_person = true;
        let mut first_catalog = None;
        let listen = |_, event| match event {
            Event::Began {
                folder,
                is_with_person,
                ..
            } => {
                first_folder = first_folder.take().or(folder);
                has_person &= is_with_person;
            }
            Event::ForkOf { .. } => has_person = false,
            Event::Offered(catalog) | Event::OfferedAlready(catalog) => {
                first_catalog.get_or_insert(catalog);
            }
            _ => {}
        };
        rows::read(
            &transcript,
            Some(agent),
            0..START,
            Detail::Brief,
            &Monitor::default(),
            listen,
        )
        .ok()?;
        if !has_person || file::resolve(&first_folder?) != env.folder() {
            return None;
        }

        let metadata = transcript.metadata().ok()?;
        let modified = metadata.modified().ok()?;
        let head = format::head(&transcript);
        // A conversation may go on for days with the catalogue of its start.
        let began = match metadata.created() {
            Ok(created) => created.min(modified).try_into().ok()?,
            Err(_) => regex!(r#""timestamp":\s*"([^"]+)""#).captures(&head)?[1]
                .parse()
                .ok()?,
        };
        Some(Self {
            began,
            release: regex!(RELEASE)
                .captures(&head)
                .map(|found| found["release"].to_owned()),
            catalog: first_catalog.filter(|catalog| !catalog.is_addition)?,
            transcript,
        })
    }
}
