//! The inbox: findings that wait for a person. A settled one is kept too, so that it never comes back.

use std::{cmp::Reverse, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::{
    change::Plan,
    learn::memory::{Memory, Tier, plans, plans::Masked},
    sys::{
        env::Env,
        error::{Error, Result},
        file, hash,
        remedy::Remedy,
        secret, store,
        store::Record,
        text,
    },
};

/// How much of a finding the title of a change quotes, in characters.
const LONGEST_QUOTE_IN_TITLE: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Waiting,
    Accepted,
    /// It was saved at once, because the project has opted in.
    AutoSaved,
    Dismissed,
}

/// A correction from a conversation, which could become a learning. Each is stored in a file of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    /// The name of the skill's memory files.
    pub skill: String,
    /// The learning that it would become.
    pub text: String,
    /// The person's own words.
    pub quote: String,
    /// The conversation that it came from.
    pub conversation: String,
    pub found_at: Timestamp,
    pub state: State,
    /// In how many conversations much the same was said, if that is more than one.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub repeats: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Record for Finding {
    const VERSION: u32 = 1;
}

impl Finding {
    /// A waiting finding. The same words about the same skill get the same id, whenever they are said.
    pub fn new(skill: &str, text: String, quote: String, conversation: &str) -> Self {
        let identity = format!("{skill}\n{}", text::one_line(&quote).to_lowercase());
        Self {
            id: hash::of(identity)[..8].to_owned(),
            skill: skill.to_owned(),
            text,
            quote,
            conversation: conversation.to_owned(),
            found_at: Timestamp::now(),
            state: State::Waiting,
            repeats: 0,
        }
    }

    /// The person's words, and how often they were said.
    pub fn describe_origin(&self) -> String {
        match self.repeats {
            0 | 1 => format!("\"{}\"", self.quote),
            count => format!(
                "\"{}\", and much the same in {}",
                self.quote,
                text::count(count - 1, "other conversation")
            ),
        }
    }

    /// Plans saving it as a learning, as it now reads. The tier is by default the one that wins.
    pub fn plan_accept(&self, env: &Env, tier: Option<Tier>) -> Result<Plan> {
        let memory = Memory::resolve(env, &self.skill)?;
        let tier = tier.unwrap_or_else(|| memory.default_tier(env));
        let path = env.short(&memory.tier(tier).path);
        let mut plan = Plan::new(format!("Add a learning to {} in {path}", self.skill));
        self.accept_in(&mut plan, env, &memory, tier)?;
        Ok(plan)
    }

    /// Like `plan_accept`, as one step of a larger plan.
    pub(super) fn accept_in(
        &self,
        plan: &mut Plan,
        env: &Env,
        memory: &Memory,
        tier: Tier,
    ) -> Result<()> {
        if secret::appears_in(&self.text) {
            let error = Error::refused(
                "this looks like it holds a secret, and memory files are often committed",
            );
            return Err(error.hint("Reword it without the secret."));
        }
        plans::add_to(plan, env, memory, &self.text, tier, Masked::CarryUpProjects)?;
        self.settle(plan, env, State::Accepted)
    }

    /// Plans dropping it for good.
    pub fn plan_dismiss(&self, env: &Env) -> Result<Plan> {
        let quote = text::shorten(&self.text, LONGEST_QUOTE_IN_TITLE);
        let mut plan = Plan::new(format!("Dismiss the finding \"{quote}\""));
        self.settle(&mut plan, env, State::Dismissed)?;
        Ok(plan)
    }

    pub(super) fn path(&self, env: &Env) -> PathBuf {
        let name = format!("{}.json", self.id);
        let stored = folders(env)
            .map(|folder| folder.join(&name))
            .find(|path| path.exists());
        stored.unwrap_or_else(|| folder(env).join(name))
    }

    /// Adds its new state to a plan, so that an undo puts it back in the inbox.
    pub(super) fn settle(&self, plan: &mut Plan, env: &Env, state: State) -> Result<()> {
        let settled = store::encode(&Self {
            state,
            ..self.clone()
        })?;
        plan.quietly(|plan| plan.write(&self.path(env), settled))
    }
}

pub fn folder(env: &Env) -> PathBuf {
    env.project_state_dir().join("inbox")
}

fn folders(env: &Env) -> impl Iterator<Item = PathBuf> {
    env.project_state_dirs()
        .into_iter()
        .map(|state| state.join("inbox"))
}

/// Every finding, settled or not, the oldest first.
pub(super) fn all(env: &Env) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for path in folders(env).flat_map(|folder| file::children(&folder)) {
        if path.extension().is_some_and(|ending| ending == "json") {
            findings.extend(store::load(&path)?);
        }
    }
    findings.sort_by_key(|finding| finding.found_at);
    Ok(findings)
}

/// The findings that wait for a person: the most repeated first, and then the oldest.
pub fn waiting(env: &Env) -> Result<Vec<Finding>> {
    let mut findings = all(env)?;
    findings.retain(|finding| finding.state == State::Waiting);
    findings.sort_by_key(|finding| Reverse(finding.repeats));
    Ok(findings)
}

/// The one waiting finding whose id starts like this.
pub fn find(env: &Env, id: &str) -> Result<Finding> {
    let mut matches = waiting(env)?;
    matches.retain(|finding| !id.is_empty() && finding.id.starts_with(id));
    if matches.len() != 1 {
        return Err(
            Error::failed(format!("no single finding in the inbox has the id {id}"))
                .hint(Remedy::ListInbox),
        );
    }
    Ok(matches.remove(0))
}
