//! Which skill each of the person's turns was about.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::core::{
    agent::{
        Agent, Skill, View,
        discovery::lookup::Lookup,
        running::{
            transcript,
            transcript::{Conversation, How, Use},
        },
    },
    learn::{activity, delivery, memory},
    skill::loader,
    sys::{env::Env, monitor::Monitor, text::regex},
};

/// The name of a skill at the start of a message: `/name`, `$name` or `[$name](path)`.
const LEADING_SKILL: &str = r"^\s*(?:[/$][\w:.-]+|\[\$[\w:.-]+\]\([^)]*\))(?:[\s,:]+|$)";
/// How many forks of forks are followed.
const FORK_LIMIT: usize = 20;

/// A skill that was in use.
#[derive(Clone)]
pub struct Topic {
    pub memory_name: String,
    /// It is `None` where there is no such skill now.
    pub skill: Option<Skill>,
}

/// Something that the person typed while a skill was in use.
pub struct SaidOfSkill {
    pub topic: Topic,
    pub words: String,
    /// What the agent had just done.
    pub answered: String,
    pub is_objection: bool,
    pub conversation: String,
}

/// A message without the command with which it starts.
pub fn without_command(message: &str) -> String {
    regex!(LEADING_SKILL).replace(message, "").into_owned()
}

pub fn in_conversation(
    env: &Env,
    conversation: &Conversation,
    id: &str,
    monitor: &Monitor,
) -> Vec<SaidOfSkill> {
    let Some(agent) = conversation
        .agent
        .filter(|_| !conversation.turns.is_empty())
    else {
        return Vec::new();
    };
    let mut subjects = Subjects::new(env, agent);
    let mut active = subjects.inherited(conversation, monitor);
    let mut uses = conversation.uses.iter().peekable();

    let mut said = Vec::new();
    for (position, turn) in conversation.turns.iter().enumerate() {
        while let Some(used) = uses.next_if(|used| used.turns_before <= position) {
            active = subjects.of(conversation, used).or(active);
        }
        // A message that names a skill is about that one, and not the last.
        let named = uses
            .peek()
            .filter(|used| used.how == How::Typed && used.request == Some(position));
        let topic = named
            .and_then(|used| subjects.of(conversation, used))
            .or(active.clone());

        if let Some(topic) = topic.filter(|topic| loader::is_safe_name(&topic.memory_name)) {
            said.push(SaidOfSkill {
                topic,
                words: without_command(&turn.text),
                answered: conversation
                    .answer_before(position)
                    .map(|answer| answer.describe())
                    .unwrap_or_default(),
                is_objection: activity::objection_in(turn).is_some(),
                conversation: id.to_owned(),
            });
        }
    }
    said
}

/// Finds skills without a scan, since a hook keeps its agent waiting.
struct Subjects<'a> {
    env: &'a Env,
    lookup: Lookup,
    memory_names: Vec<String>,
    known: HashMap<(String, Option<PathBuf>), Option<Skill>>,
}

impl<'a> Subjects<'a> {
    fn new(env: &'a Env, agent: Agent) -> Self {
        Self {
            env,
            lookup: Lookup::new(env, agent),
            memory_names: memory::names(env),
            known: HashMap::default(),
        }
    }

    /// The skill that a use has loaded, if it has loaded one.
    fn of(&mut self, conversation: &Conversation, used: &Use) -> Option<Topic> {
        let key = (
            used.name.clone(),
            activity::loaded_file(self.env, conversation, used),
        );
        let skill = self
            .known
            .entry(key)
            .or_insert_with_key(|(name, file)| match file {
                Some(file) => Some(Skill::loose(file, View::All)),
                None => self.lookup.by_name_or_alias(name, &self.memory_names),
            });
        if used.failure.is_some() || (!used.is_sure && skill.is_none()) {
            return None;
        }
        Some(Topic {
            memory_name: delivery::memory_name(skill.as_ref(), &used.name),
            skill: skill.clone(),
        })
    }

    /// The skill that was in use where a conversation was forked from another. What was said there stays there.
    fn inherited(&mut self, conversation: &Conversation, monitor: &Monitor) -> Option<Topic> {
        let mut fork_of = conversation.fork_of.clone()?;
        let all = transcript::all(self.env, &Monitor::default());
        for _ in 0..FORK_LIMIT {
            let (id, length) = fork_of;
            let listed = all
                .iter()
                .find(|listed| listed.transcript.conversation().ends_with(&id))?;
            let parent = Conversation::until_fork(&listed.transcript, length, monitor)
                .inspect_err(|error| monitor.warn(error.message.clone()))
                .ok()?;
            if let Some(topic) = parent
                .uses
                .iter()
                .rev()
                .find_map(|used| self.of(&parent, used))
            {
                return Some(topic);
            }
            fork_of = parent.fork_of?;
        }
        None
    }
}
