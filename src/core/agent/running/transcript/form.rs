//! Telling what kind of transcript a file is, if it is one.

use std::{
    io::{BufRead, BufReader, Read},
    path::Path,
};

use crate::core::{
    agent::{
        Agent,
        running::transcript::{
            Event,
            format::{Recognition, RowFields},
        },
    },
    sys::{
        error::{At, Error, Result},
        file, text,
    },
};

/// How every SQLite database starts.
const DATABASE_MAGIC: &[u8] = b"SQLite format 3\0";

/// A file counts as a transcript only if an agent recognises one of its first rows, within its first bytes.
const FIRST_ROWS: usize = 200;
const FIRST_BYTES: u64 = 32 << 20;

/// The most bytes of an exported conversation, which has to be held whole.
const EXPORT_LIMIT: u64 = 64 << 20;

/// A kind of file that holds conversations.
pub enum Form {
    /// A JSON object on each line, of this agent. An empty file has none.
    Rows(Option<Agent>),
    Database,
    /// One JSON document, which had these events.
    Export(Agent, Vec<Event>),
}

impl Form {
    /// Looks at a file's start. A file that is no transcript is an error.
    pub fn of(path: &Path) -> Result<Self> {
        let opened = super::rows::open(path, 0).at("read", path)?;
        let mut reader = BufReader::new(opened.take(FIRST_BYTES));
        let start = reader.fill_buf().at("read", path)?;
        if start.starts_with(DATABASE_MAGIC) {
            return Ok(Self::Database);
        }

        let mut first_byte = None;
        for row in reader.split(b'\n').take(FIRST_ROWS) {
            let row = row.at("read", path)?;
            let row = row.strip_prefix(text::BOM).unwrap_or(&row).trim_ascii();
            if first_byte.is_none() {
                first_byte = row.first().copied();
            }
            if let Some(agent) = owner_of(path, row)? {
                return Ok(Self::Rows(Some(agent)));
            }
        }

        match first_byte {
            None => Ok(Self::Rows(None)),
            Some(b'{') => read_export(path),
            Some(_) => Err(no_transcript(path)),
        }
    }
}

/// The agent whose form a row has. One of an unknown version is an error.
fn owner_of(path: &Path, row: &[u8]) -> Result<Option<Agent>> {
    let Ok(fields) = serde_json::from_slice::<RowFields>(row) else {
        return Ok(None);
    };
    for (agent, format) in super::formats() {
        match format.recognises(&fields) {
            Recognition::Foreign => {}
            Recognition::Own => return Ok(Some(agent)),
            Recognition::UnknownVersion(version) => {
                let message = format!(
                    "{} is a transcript of {} in the unknown version {version}",
                    path.display(),
                    agent.title()
                );
                return Err(Error::failed(message).hint("Upgrade skilldeck."));
            }
        }
    }
    Ok(None)
}

fn read_export(path: &Path) -> Result<Form> {
    let bytes = file::read_up_to(path, EXPORT_LIMIT).map_err(|_| no_transcript(path))?;
    let json = text::decode(&bytes).text;
    for (agent, store) in super::stores() {
        if let Some(events) = store.read_export(json.as_bytes()) {
            return Ok(Form::Export(agent, events));
        }
    }
    Err(no_transcript(path))
}

fn no_transcript(path: &Path) -> Error {
    let mut agents = Vec::new();
    for agent in Agent::all() {
        if agent.profile().transcripts.is_some() {
            agents.push(agent.title());
        }
    }
    Error::failed(format!(
        "{} is not a transcript in any form that skilldeck knows",
        path.display()
    ))
    .hint(format!("It reads those of {}.", agents.join(", ")))
}
