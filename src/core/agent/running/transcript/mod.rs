//! Finding the agents' transcripts, and reading each as a `Conversation`.

mod conversation;
mod event;
mod find;
mod form;
pub mod format;
pub mod opening;
mod rows;
mod saved_catalog;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::{
    conversation::{Conversation, mentions},
    event::{Answer, Detail, Event, How, QueueChange, RowStamp, Turn, TurnKind, Use},
    find::{Listed, all, at, recent, unreadable},
    saved_catalog::{Offered, SavedCatalog},
};
use self::{
    form::Form,
    format::{ConversationStore, Transcript, TranscriptFormat, Transcripts},
};
use crate::core::{
    agent::Agent,
    sys::{
        error::{Error, Result},
        monitor::Monitor,
    },
};

/// How far a transcript has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct ReadPosition {
    /// In a file, the number of bytes.
    offset: u64,
    /// In a file, a hash of the bytes just before the offset, to tell one that has grown from one that was replaced.
    /// In a database, the agent's own mark.
    tail: String,
}

impl ReadPosition {
    /// Whether the transcript still begins as it did, so that reading can go on from here.
    fn holds_for(&self, transcript: &Transcript) -> bool {
        transcript.session.is_some()
            || (self.offset > 0
                && rows::position_at(&transcript.path, self.offset).is_ok_and(|now| now == *self))
    }
}

/// Reads a transcript from a position on, and gives the position for next time. Unknown rows are skipped.
///
/// Without an `agent`, each is asked in turn. `listen` gets each event, and the agent that has recorded it.
fn read(
    transcript: &Transcript,
    agent: Option<Agent>,
    from: &ReadPosition,
    detail: Detail,
    monitor: &Monitor,
    mut listen: impl FnMut(Agent, Event),
) -> Result<ReadPosition> {
    let path = &transcript.path;
    if let Some(session) = &transcript.session {
        let mut stores = stores().filter(|(owner, _)| agent.is_none_or(|agent| agent == *owner));
        let (agent, store) = stores
            .next()
            .ok_or_else(|| Error::failed("no agent keeps a database"))?;
        let excerpt = store.read(path, session, &from.tail, detail)?;
        for event in excerpt.events {
            listen(agent, event);
        }
        return Ok(ReadPosition {
            offset: 0,
            tail: excerpt.mark,
        });
    }

    let mut agent = agent;
    if from.offset == 0 {
        match Form::of(path)? {
            Form::Rows(owner) => agent = owner.or(agent),
            Form::Database => {}
            Form::Export(agent, events) => {
                for event in events {
                    listen(agent, event);
                }
                return Ok(ReadPosition::default());
            }
        }
    }
    rows::read(path, agent, from.offset..u64::MAX, detail, monitor, listen)
}

fn folder_of(agent: Option<Agent>, transcript: &Path) -> Option<PathBuf> {
    let (_, format) = formats().find(|(owner, _)| Some(*owner) == agent)?;
    format.folder_of(transcript)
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
