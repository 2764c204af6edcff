//! Following a transcript: which skill is in use, and what the person says meanwhile.

use std::{collections::BTreeMap, path::PathBuf};

use super::{Correction, by_model};
use crate::core::{
    agent::{
        Agent, Skill, View,
        discovery::lookup::Lookup,
        running::{
            transcript,
            transcript::format::{Event, Transcripts, Use},
        },
    },
    context::Context,
    learn::{delivery, memory, remarks},
    skill::loader,
    sys::{env::Env, monitor::Monitor, secret, text, text::regex},
};

/// Bounds the memory that one transcript can take.
const MAX_CORRECTIONS: usize = 500;
/// A model reads only this many of the latest turns.
const MAX_TURNS: usize = 40;
/// A turn is cut after this many characters.
const LONGEST_TURN: usize = 2000;
/// A turn of at most this many bytes, such as "yes", holds no rule.
const TOO_SHORT: usize = 10;

/// The name of a skill at the start of a message: `/name`, `$name` or `[$name](path)`.
const LEADING_SKILL: &str = r"^\s*(?:[/$][\w:.-]+|\[\$[\w:.-]+\]\([^)]*\))[\s,:]+";

/// What the person typed while a skill was in use, without what they pasted.
pub struct Turn {
    /// The skill's memory name.
    pub skill: String,
    pub words: String,
}

/// The person's last message, and what it has added.
struct LastSaid {
    text: String,
    new_corrections: usize,
    is_kept_turn: bool,
}

/// The state of a conversation, as far as its transcript has been read.
pub struct Conversation<'a> {
    env: &'a Env,
    monitor: &'a Monitor,
    /// The memory name of the skill in use.
    pub active: Option<String>,
    /// What `active` was before the last command, in case that turns out to be no skill.
    active_before: Option<String>,
    /// The tool call that has made it active, in case that is refused.
    activating_call: Option<String>,
    /// The conversations that this one was forked from, as far as they have been read.
    ancestors: Vec<String>,
    /// What the agent last called a skill.
    last_name: Option<String>,
    /// What the rules have found.
    pub(super) corrections: Vec<Correction>,
    /// The turns for a model to read. Without a model, none is kept.
    pub turns: Vec<Turn>,
    keeps_turns: bool,
    last_said: Option<LastSaid>,
    memory_names: Vec<String>,
    lookups: BTreeMap<Agent, Lookup>,
}

impl<'a> Conversation<'a> {
    /// Starts at a point at which this skill, if any, was in use.
    pub fn resume(context: &'a Context, active: Option<String>, monitor: &'a Monitor) -> Self {
        Self {
            env: &context.env,
            monitor,
            activating_call: None,
            ancestors: Vec::new(),
            active,
            active_before: None,
            last_name: None,
            corrections: Vec::new(),
            turns: Vec::new(),
            last_said: None,
            keeps_turns: by_model::uses_model(context),
            memory_names: memory::names(&context.env),
            lookups: BTreeMap::new(),
        }
    }

    pub fn follow(&mut self, agent: Agent, event: Event) {
        match event {
            Event::Used(Use {
                name, path, call, ..
            }) => {
                self.active_before = self.active.clone();
                self.activating_call = call;
                if !self.is_own_command(agent, &name) {
                    self.activate(agent, name.clone(), path);
                    self.hear_again_if_it_named(&name);
                }
            }
            Event::MayHaveUsed(used) => {
                let lookup = lookup(&mut self.lookups, self.env, agent);
                if lookup
                    .by_name_or_alias(&used.name, &self.memory_names)
                    .is_some()
                {
                    self.follow(agent, Event::Used(used));
                }
            }
            Event::Refused(call) => {
                if self.activating_call == Some(call) {
                    self.active = self.active_before.clone();
                    self.last_name = None;
                }
            }
            Event::ForkOf {
                conversation,
                length,
            } => self.inherit_skill(conversation, length),
            Event::Active(name) => {
                if self.last_name.as_ref() != Some(&name) {
                    self.activate(agent, name, None);
                }
            }
            Event::NoSkill => self.active = self.active_before.clone(),
            Event::Said(said) => self.hear(said),
        }
    }

    /// Looks for corrections in a message of the person's, if a skill is in use.
    fn hear(&mut self, said: String) {
        let known = self.corrections.len();
        let mut is_kept_turn = false;
        if let Some(skill) = self.active.clone() {
            let words = regex!(LEADING_SKILL).replace(&said, "");
            self.apply_rules(&skill, &words);
            is_kept_turn = self.keep_turn(skill, &words);
        }
        self.last_said = Some(LastSaid {
            text: said,
            new_corrections: self.corrections.len() - known,
            is_kept_turn,
        });
    }

    /// Credits the last message to a skill that it names, since Codex records the message before that skill's use.
    fn hear_again_if_it_named(&mut self, name: &str) {
        let Some(last) = self.last_said.take_if(|last| mentions(&last.text, name)) else {
            return;
        };
        self.corrections
            .truncate(self.corrections.len() - last.new_corrections);
        if last.is_kept_turn {
            self.turns.pop();
        }
        self.hear(last.text);
        // If a message names several skills, it is credited to the first.
        self.last_said = None;
    }

    /// Takes over the skill that was in use in the parent conversation at the fork. The parent's corrections are not
    /// taken over.
    fn inherit_skill(&mut self, conversation: String, length: u64) {
        if self.ancestors.contains(&conversation) {
            return;
        }
        let all = transcript::all(self.env, &Monitor::default());
        let parent = all
            .iter()
            .find(|listed| listed.transcript.conversation().ends_with(&conversation));
        self.ancestors.push(conversation);

        if let Some(parent) = parent {
            let read = transcript::read_until_fork(
                &parent.transcript,
                length,
                self.monitor,
                |agent, event| {
                    if !matches!(event, Event::Said(_)) {
                        self.follow(agent, event);
                    }
                },
            );
            if let Err(error) = read {
                self.monitor.warn(error.message);
            }
        }
    }

    /// Whether a name is one of the agent's own commands, and no skill has taken it.
    fn is_own_command(&mut self, agent: Agent, name: &str) -> bool {
        let is_reserved = match agent.profile().transcripts {
            Some(Transcripts::Files(format)) => format.is_own_command(name),
            Some(Transcripts::Database(_)) | None => false,
        };
        is_reserved
            && lookup(&mut self.lookups, self.env, agent)
                .by_name(name)
                .is_none()
    }

    fn activate(&mut self, agent: Agent, name: String, path: Option<PathBuf>) {
        let skill = match path {
            Some(path) => Some(Skill::loose(&self.env.expand(path), View::All)),
            None => lookup(&mut self.lookups, self.env, agent)
                .by_name_or_alias(&name, &self.memory_names),
        };
        let memory_name = delivery::memory_name(skill.as_ref(), &name);
        self.active = loader::is_safe_name(&memory_name).then_some(memory_name);
        self.last_name = Some(name);
    }

    fn apply_rules(&mut self, skill: &str, said: &str) {
        for remark in remarks::find(said) {
            let correction = Correction {
                skill: skill.to_owned(),
                remark,
            };
            if self.corrections.len() < MAX_CORRECTIONS && !self.corrections.contains(&correction) {
                self.corrections.push(correction);
            }
        }
    }

    /// Keeps a turn for the model to read, and says whether it was kept.
    fn keep_turn(&mut self, skill: String, said: &str) -> bool {
        if !self.keeps_turns {
            return false;
        }
        let words = text::shorten(&remarks::own_words(said), LONGEST_TURN);
        if words.len() <= TOO_SHORT || secret::appears_in(&words) {
            return false;
        }
        if self.turns.len() == MAX_TURNS {
            self.turns.remove(0);
        }
        self.turns.push(Turn { skill, words });
        true
    }
}

fn lookup<'a>(made: &'a mut BTreeMap<Agent, Lookup>, env: &Env, agent: Agent) -> &'a Lookup {
    made.entry(agent).or_insert_with(|| Lookup::new(env, agent))
}

/// Whether a message names a skill as Codex does, with `$` before its whole name.
fn mentions(message: &str, name: &str) -> bool {
    let mention = format!("${name}");
    message.match_indices(&mention).any(|(at, _)| {
        let after = &message[at + mention.len()..];
        !after.starts_with(|sign: char| sign.is_alphanumeric() || sign == '-' || sign == '_')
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
