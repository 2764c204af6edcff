//! A transcript's events, joined into one conversation: what the person said, and which skills were used in between.

use std::{collections::VecDeque, path::Path};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Answer, Detail, Event, How, QueueChange, ReadPosition, SavedCatalog, Turn, TurnKind, Use,
    format::Transcript,
};
use crate::core::{
    agent::Agent,
    sys::{error::Result, monitor::Monitor, process, stored_path::StoredPath, text, text::regex},
};

/// How many characters of a turn a brief reading keeps, and how many a full one does.
const BRIEF_TURN: usize = 1000;
const FULL_TURN: usize = 32 << 10;
const LONGEST_REPLY: usize = 300;
const LONGEST_CAUSE: usize = 200;
/// How far back a row may be written again, or refer to a use.
const LOOK_BACK: usize = 30;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    /// It is `None` until a row has shown whose transcript this is.
    pub agent: Option<Agent>,
    /// The id by which the agent resumes it.
    id: Option<String>,
    folder: Option<StoredPath>,
    /// Whether another agent spoke in the person's place.
    is_between_agents: bool,
    /// The id of the conversation that it was forked from, and the length of that one's transcript then.
    pub fork_of: Option<(String, u64)>,
    pub turns: Vec<Turn>,
    pub uses: Vec<Use>,
    pub catalogs: Vec<SavedCatalog>,
    queue: VecDeque<Option<Turn>>,
    position: ReadPosition,
}

impl Conversation {
    pub fn read(
        transcript: &Transcript,
        agent: Option<Agent>,
        detail: Detail,
        monitor: &Monitor,
    ) -> Result<Self> {
        Self {
            agent,
            ..Self::default()
        }
        .continued(transcript, detail, monitor)
    }

    /// Reads what the transcript has gained since. One that has been replaced is read from its start.
    pub fn continued(
        mut self,
        transcript: &Transcript,
        detail: Detail,
        monitor: &Monitor,
    ) -> Result<Self> {
        if !self.position.holds_for(transcript) {
            self = Self {
                agent: self.agent,
                ..Self::default()
            };
        }
        let from = self.position.clone();
        self.position = super::read(
            transcript,
            self.agent,
            &from,
            detail,
            monitor,
            |agent, event| {
                self.agent = Some(agent);
                self.follow(event, detail);
            },
        )?;

        self.id.get_or_insert_with(|| transcript.conversation());
        if self.folder.is_none() {
            self.folder = super::folder_of(self.agent, &transcript.path).map(StoredPath);
        }
        Ok(self)
    }

    /// What a conversation held when another was forked from it, so many bytes into its transcript.
    pub fn until_fork(transcript: &Transcript, length: u64, monitor: &Monitor) -> Result<Self> {
        let mut conversation = Self::default();
        super::rows::read(
            &transcript.path,
            None,
            0..length,
            Detail::Brief,
            monitor,
            |agent, event| {
                conversation.agent = Some(agent);
                conversation.follow(event, Detail::Brief);
            },
        )?;
        Ok(conversation)
    }

    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_ref().map(|folder| folder.0.as_path())
    }

    pub fn began_at(&self) -> Option<Timestamp> {
        let of_turns = self.turns.iter().find_map(|turn| turn.at);
        of_turns.or(self.uses.iter().find_map(|used| used.at))
    }

    /// The shell command that resumes it. Some agents find a conversation only from its own folder.
    pub fn resume_command(&self) -> Option<String> {
        if !regex!(r"^[A-Za-z0-9][A-Za-z0-9_.-]*$").is_match(self.id()) {
            return None;
        }
        let command = format!(
            "{}{}",
            self.agent?.profile().transcripts?.resume_command(),
            self.id()
        );
        match self.folder().and_then(Path::to_str) {
            Some(folder) if folder.starts_with('/') && !folder.contains(char::is_control) => {
                Some(format!("cd {} && {command}", process::quote(folder)))
            }
            _ => Some(command),
        }
    }

    /// What the agent had done just before the turn at a position.
    pub fn answer_before(&self, turn: usize) -> Option<&Answer> {
        match self.uses.iter().rfind(|used| used.turns_before == turn) {
            Some(used) => Some(&used.answer),
            None => Some(&self.turns.get(turn.checked_sub(1)?)?.answer),
        }
    }

    /// Only what is needed to read on: the last uses, and none of the person's words.
    pub fn without_words(mut self) -> Self {
        self.uses.drain(..self.uses.len().saturating_sub(LOOK_BACK));
        for used in &mut self.uses {
            used.request = None;
            used.turns_before = 0;
            used.failure = used.failure.take().map(|_| String::new());
        }
        Self {
            turns: Vec::new(),
            catalogs: Vec::new(),
            queue: VecDeque::new(),
            ..self
        }
    }

    fn follow(&mut self, event: Event, detail: Detail) {
        match event {
            Event::Began {
                id,
                folder,
                is_with_person,
            } => {
                self.id = self.id.take().or(id);
                self.folder = self.folder.take().or(folder.map(StoredPath));
                self.is_between_agents |= !is_with_person;
            }
            Event::ForkOf {
                conversation,
                length,
            } => self.fork_of = Some((conversation, length)),
            Event::Said(turn) => self.add_turn(turn, detail),
            Event::Queue(QueueChange::Added(turn)) => self.queue.push_back(turn),
            Event::Queue(QueueChange::Cleared) => self.queue.clear(),
            Event::Queue(change) => {
                if let Some(Some(turn)) = self.queue.pop_front()
                    && change == QueueChange::Delivered
                {
                    self.add_turn(turn, detail);
                }
            }
            Event::Used(used) => self.add_use(used),
            Event::Loaded(loaded) => self.complete_use(loaded),
            Event::Failed { call, cause } => {
                if let Some(used) = self.use_by(call.as_deref()) {
                    used.failure = Some(cause_in(&cause));
                    used.is_sure = true;
                }
            }
            Event::NoSkill => self.drop_command(),
            Event::Offered(catalog) => self.add_catalog(catalog),
            Event::OfferedAlready(catalog) => {
                self.add_catalog(catalog);
                if let Some(turn) = self.turns.last_mut() {
                    turn.catalog = Some(self.catalogs.len() - 1);
                }
            }
            Event::Replied(reply) => {
                if let Some(answer) = self.latest_answer()
                    && !reply.trim().is_empty()
                {
                    answer.last_reply = text::shorten(&text::one_line(&reply), LONGEST_REPLY);
                }
            }
            Event::Called(call) => {
                if let Some(answer) = self.latest_answer()
                    && answer.last_call != call
                {
                    answer.call_count += 1;
                    answer.last_call = call;
                }
            }
        }
    }

    fn add_turn(&mut self, mut turn: Turn, detail: Detail) {
        let longest = if detail == Detail::Brief {
            BRIEF_TURN
        } else {
            FULL_TURN
        };
        turn.text = text::shorten(&turn.text, longest);
        let is_rewritten = |earlier: &Turn| {
            turn.id.is_some() && earlier.id == turn.id && earlier.text == turn.text
        };
        if self.is_between_agents || self.turns.iter().rev().take(LOOK_BACK).any(is_rewritten) {
            return;
        }

        if let Some(last) = self.turns.last() {
            // Claude Code may record one message in mid-turn, or one interrupt, in two rows.
            if turn.kind != TurnKind::Turn && last.kind == turn.kind && last.text == turn.text {
                return;
            }
            // Codex gives what is typed while it works the id of the turn that is going on.
            if turn.kind == TurnKind::Turn && turn.id.is_some() && last.id == turn.id {
                turn.kind = TurnKind::MidTurn;
            }
        }

        // Gemini CLI and Copilot CLI record a typed skill before the message that names it.
        let position = self.turns.len();
        if let Some(used) = self.use_by(None)
            && used.request.is_none()
            && mentions(&turn.text, &used.name)
        {
            used.request = Some(position);
            used.turns_before += 1;
        }
        turn.catalog = self.catalogs.len().checked_sub(1);
        self.turns.push(turn);
    }

    fn add_use(&mut self, mut used: Use) {
        used.failure = used.failure.map(|cause| cause_in(&cause));
        let mut recent = self.uses.iter_mut().rev().take(LOOK_BACK);
        if used.id.is_some()
            && let Some(same) =
                recent.find(|earlier| earlier.id == used.id && earlier.name == used.name)
        {
            // A call that failed may have been tried again in the same turn.
            if same.failure.is_some() {
                same.failure = used.failure;
                same.path = used.path;
            }
            same.call = used.call.filter(|_| same.call.is_some());
            return;
        }

        used.turns_before = self.turns.len();
        used.request = self
            .turns
            .iter()
            .rposition(|turn| turn.kind != TurnKind::Interrupt);
        if used.how == How::Typed {
            let is_taken =
                |position| {
                    self.uses.iter().rev().take(LOOK_BACK).any(|earlier| {
                        earlier.name == used.name && earlier.request == Some(position)
                    })
                };
            used.request = used.request.filter(|position| {
                mentions(&self.turns[*position].text, &used.name) && !is_taken(*position)
            });
        }
        self.uses.push(used);
    }

    fn complete_use(&mut self, loaded: Use) {
        let turn_count = self.turns.len();
        let waiting = self
            .uses
            .iter_mut()
            .rev()
            .take(LOOK_BACK)
            .filter(|used| used.path.is_none() && used.failure.is_none());
        let fitting = waiting.filter(|used| {
            used.turns_before == turn_count || (used.call.is_some() && used.call == loaded.call)
        });

        // Several calls may wait at once. The call's id tells which one this is, or else the name.
        let mismatch =
            |used: &&mut Use| (used.call != loaded.call, !used.name.ends_with(&loaded.name));
        match fitting.min_by_key(mismatch) {
            Some(used) => {
                used.path = loaded.path;
                used.is_sure = true;
            }
            None if loaded.is_sure => self.add_use(loaded),
            None => {}
        }
    }

    /// The use that a tool call made, or without one the command that was just typed.
    fn use_by(&mut self, call: Option<&str>) -> Option<&mut Use> {
        let turn_count = self.turns.len();
        match call {
            Some(_) => self
                .uses
                .iter_mut()
                .rev()
                .take(LOOK_BACK)
                .find(|used| used.call.as_deref() == call),
            None => self
                .uses
                .last_mut()
                .filter(|used| used.how == How::Typed && used.turns_before == turn_count),
        }
    }

    fn drop_command(&mut self) {
        if self.use_by(None).is_some_and(|used| used.path.is_none())
            && let Some(Use {
                request: Some(position),
                ..
            }) = self.uses.pop()
            && position + 1 == self.turns.len()
            && self
                .uses
                .iter()
                .rev()
                .take(LOOK_BACK)
                .all(|used| used.turns_before <= position)
        {
            self.turns.pop();
        }
    }

    fn add_catalog(&mut self, catalog: SavedCatalog) {
        let whole = catalog.completed(self.catalogs.last());
        if self.catalogs.last() != Some(&whole) {
            self.catalogs.push(whole);
        }
    }

    fn latest_answer(&mut self) -> Option<&mut Answer> {
        match self.uses.last_mut() {
            Some(used) if used.turns_before == self.turns.len() => Some(&mut used.answer),
            _ => Some(&mut self.turns.last_mut()?.answer),
        }
    }
}

fn cause_in(error: &str) -> String {
    let plain = regex!(r"</?[a-z]+[_-][a-z_-]+>").replace_all(error, "");
    text::shorten(&text::one_line(&plain), LONGEST_CAUSE)
}

/// Whether a message names a skill as a command, with `/`, `$` or `/skill:` before its whole name.
pub fn mentions(message: &str, name: &str) -> bool {
    let is_in_name = |sign: char| sign.is_alphanumeric() || sign == '-' || sign == '_';
    message.match_indices(name).any(|(at, _)| {
        let before = &message[..at];
        (before.ends_with(['/', '$']) || before.ends_with("/skill:"))
            && !message[at + name.len()..].starts_with(is_in_name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_of_another_name_is_no_mention() {
        assert!(mentions("Use $review, always.", "review"));
        assert!(!mentions("$review-pr always run the linter", "review"));
    }
}
