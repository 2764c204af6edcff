//! Finding the agents' transcripts, and reading them as a stream of what was typed and which skill was used.

mod find;
mod form;
pub mod format;
mod rows;

use serde::{Deserialize, Serialize};

pub use self::find::{Listed, all, at, recent, unreadable};
use self::form::Form;
use crate::core::{
    agent::{
        Agent,
        running::transcript::format::{
            ConversationStore, Event, Transcript, TranscriptFormat, Transcripts,
        },
    },
    sys::{
        error::{Error, Result},
        monitor::Monitor,
    },
};

/// How far a transcript has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadPosition {
    /// In a file, the number of bytes.
    offset: u64,
    /// In a file, a hash of the bytes just before the offset, to tell one that has grown from one that was replaced.
    /// In a database, the agent's own mark.
    tail: String,
}

impl ReadPosition {
    /// Whether the transcript still begins as it did, so that reading can go on from here.
    pub fn holds_for(&self, transcript: &Transcript) -> bool {
        transcript.session.is_some()
            || rows::cursor_at(&transcript.path, self.offset).is_ok_and(|now| now == *self)
    }
}

/// Reads any agent's transcript from a cursor on, and gives the cursor for next time.
///
/// `listen` gets each event, and the agent that has recorded it. Unknown rows are skipped.
pub fn read(
    transcript: &Transcript,
    from: &ReadPosition,
    monitor: &Monitor,
    mut listen: impl FnMut(Agent, Event),
) -> Result<ReadPosition> {
    let path = &transcript.path;
    if let Some(session) = &transcript.session {
        let (agent, store) = stores()
            .next()
            .ok_or_else(|| Error::failed("no agent keeps a database"))?;
        let excerpt = store.read(path, session, &from.tail)?;
        for event in excerpt.events {
            listen(agent, event);
        }
        return Ok(ReadPosition {
            offset: 0,
            tail: excerpt.mark,
        });
    }

    if from.offset == 0
        && let Form::Export(agent, events) = Form::of(path)?
    {
        for event in events {
            listen(agent, event);
        }
        return Ok(ReadPosition::default());
    }
    rows::read(path, from.offset..u64::MAX, monitor, listen)
}

/// Reads what a conversation held when it was forked: the first `length` bytes of its transcript.
pub fn read_until_fork(
    transcript: &Transcript,
    length: u64,
    monitor: &Monitor,
    listen: impl FnMut(Agent, Event),
) -> Result<()> {
    rows::read(&transcript.path, 0..length, monitor, listen)?;
    Ok(())
}

/// The agents that keep a file for each conversation.
fn formats() -> impl Iterator<Item = (Agent, &'static dyn TranscriptFormat)> {
    Agent::all().filter_map(|agent| match agent.profile().transcripts? {
        Transcripts::Files(format) => Some((agent, format)),
        Transcripts::Database(_) => None,
    })
}

/// The agents that keep a database.
fn stores() -> impl Iterator<Item = (Agent, &'static dyn ConversationStore)> {
    Agent::all().filter_map(|agent| match agent.profile().transcripts? {
        Transcripts::Database(store) => Some((agent, store)),
        Transcripts::Files(_) => None,
    })
}
