//! Findings that wait for a person. A settled one is kept too, so that it never comes back.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::{
    change::Plan,
    memory::{
        Memory, Tier,
        plans::{self, Masked},
    },
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
        file, hash, secret,
        store::{self, Record},
        text,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Waiting,
    Accepted,
    /// Saved at once, because the project has opted in.
    AutoSaved,
    Dismissed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    /// The name of the memory file.
    pub skill: String,
    pub text: String,
    pub quote: String,
    /// The conversation that it came from.
    pub conversation: String,
    pub found_at: Timestamp,
    pub state: State,
}

impl Record for Finding {
    const VERSION: u32 = 1;
}

pub fn folder(env: &Env) -> PathBuf {
    env.project_state_dir().join("inbox")
}

impl Finding {
    /// The same words about the same skill have the same id, whenever they are said.
    pub fn new(skill: &str, text: String, quote: String, conversation: &str) -> Self {
        let id = hash::of(format!(
            "{skill}\n{}",
            text::one_line(&quote).to_lowercase()
        ))[..8]
            .to_owned();
        Self {
            id,
            skill: skill.to_owned(),
            text,
            quote,
            conversation: conversation.to_owned(),
            found_at: Timestamp::now(),
            state: State::Waiting,
        }
    }

    pub(super) fn path(&self, env: &Env) -> PathBuf {
        folder(env).join(format!("{}.json", self.id))
    }

    pub(super) fn settle(&self, plan: &mut Plan, env: &Env, state: State) -> Result<()> {
        plan.quietly(|plan| {
            plan.write(
                &self.path(env),
                store::encode(&Self {
                    state,
                    ..self.clone()
                })?,
            )
        })
    }

    /// Saves it as it now reads, to its skill's winning tier unless another is given.
    pub fn plan_accept(&self, env: &Env, tier: Option<Tier>) -> Result<Plan> {
        if secret::appears_in(&self.text) {
            return Err(Error::refused(
                "this looks like it holds a secret, and memory files are often committed",
            )
            .hint("Reword it without the secret."));
        }
        let memory = Memory::resolve(env, &self.skill)?;
        let mut plan = plans::add(
            env,
            &memory,
            &self.text,
            tier.unwrap_or_else(|| memory.default_tier(env)),
            Masked::CarryUp,
        )?;
        self.settle(&mut plan, env, State::Accepted)?;
        Ok(plan)
    }

    pub fn plan_dismiss(&self, env: &Env) -> Result<Plan> {
        let mut plan = Plan::new(format!(
            "Dismiss the finding \"{}\"",
            text::shorten(&self.text, 50)
        ));
        self.settle(&mut plan, env, State::Dismissed)?;
        Ok(plan)
    }
}

/// Settled ones too, oldest first.
pub(super) fn all(env: &Env) -> Result<Vec<Finding>> {
    let paths = file::children(&folder(env))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"));
    let mut all = paths
        .filter_map(|path| store::load::<Finding>(&path).transpose())
        .collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|finding| finding.found_at);
    Ok(all)
}

pub fn waiting(env: &Env) -> Result<Vec<Finding>> {
    Ok(all(env)?
        .into_iter()
        .filter(|finding| finding.state == State::Waiting)
        .collect())
}

/// By the start of its id.
pub fn find(env: &Env, id: &str) -> Result<Finding> {
    let mut matches: Vec<_> = waiting(env)?
        .into_iter()
        .filter(|finding| !id.is_empty() && finding.id.starts_with(id))
        .collect();
    let only = matches.pop().filter(|_| matches.is_empty());
    only.ok_or_else(|| {
        Error::failed(format!("no single finding in the inbox has the id {id}"))
            .hint(Remedy::ListInbox)
    })
}
