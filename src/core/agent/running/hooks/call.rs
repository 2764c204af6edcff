//! What an agent tells a hook, in the same form for every agent.

use std::path::{Path, PathBuf};

use crate::core::{
    agent::running::transcript::{format, format::Transcript},
    skill::file::{SKILL_FILE, is_skill_file},
    sys::file,
};

/// One call of a hook by an agent.
pub struct HookCall {
    /// The agent's own name for the event, which a reply may have to repeat.
    pub event_name: String,
    /// Where the agent is working, if it says so.
    pub folder: Option<PathBuf>,
    /// The turn, or else the conversation, within which reading a skill again is no new use.
    pub occasion: Option<String>,
    pub event: HookEvent,
}

/// What has happened in the agent.
pub enum HookEvent {
    /// These skills may have come into use. There is at least one.
    Skills(Vec<Mention>),
    /// The agent has finished a turn, which is in this transcript.
    TurnEnded(Transcript),
    /// Something that does not concern skilldeck.
    Other,
}

impl HookEvent {
    /// The event for a prompt or a tool call that mentions these skills, if any.
    pub fn about(mentions: impl IntoIterator<Item = Mention>) -> Self {
        let mentions: Vec<_> = mentions.into_iter().collect();
        if mentions.is_empty() {
            Self::Other
        } else {
            Self::Skills(mentions)
        }
    }
}

/// A skill, as an agent refers to it.
#[derive(PartialEq)]
pub struct Mention {
    pub name: String,
    /// Its file, where the agent says which it is.
    pub path: Option<PathBuf>,
    pub way: MentionKind,
}

/// How a skill has come up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MentionKind {
    /// The person has typed it, and the agent has loaded it.
    Typed,
    /// The model has called the agent's tool for skills.
    Called,
    /// The person's prompt has a word that loads a skill, if there is one of that name.
    Named,
    /// The model has read a file, which may or may not be one of the agent's skills.
    Read,
}

impl Mention {
    pub fn by_name(name: &str, way: MentionKind) -> Self {
        Self {
            name: name.trim().trim_start_matches('/').to_owned(),
            path: None,
            way,
        }
    }

    pub fn in_folder(folder: &Path, way: MentionKind) -> Self {
        Self {
            name: file::name_of(folder).into_owned(),
            path: Some(folder.join(SKILL_FILE)),
            way,
        }
    }

    /// The mention for a file that the model has read, if that is a SKILL.md.
    pub fn of_read(path: PathBuf) -> Option<Self> {
        is_skill_file(&path).then(|| Self {
            name: format::folder_name(&path),
            path: Some(path),
            way: MentionKind::Read,
        })
    }
}
