//! Reflect: finding lasting corrections in transcripts, and putting them in the inbox.

mod auto_save;
mod by_model;
mod conversation;
mod novelty;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::conversation::Conversation;
use super::{inbox::Finding, remarks::Remark};
use crate::core::{
    context::Context,
    specweave::Specweave,
    sys::{
        env::Env,
        error::Result,
        hash,
        store::{self, Record},
        task::Task,
    },
    transcript::{self, Cursor},
};

pub use self::by_model::uses_model;

/// How many learnings one conversation may save unasked, unless the project sets another number.
const DEFAULT_AUTO_SAVES: usize = 3;

/// A request to look through whole transcripts.
pub struct Request {
    /// The transcript to read. By default, this project's recent ones are read.
    pub transcript: Option<PathBuf>,
    /// Whether to leave the inbox as it is.
    pub dry_run: bool,
}

/// Looks through transcripts, files what is new, and gives that.
pub fn run(context: &Context, request: &Request, task: &Task) -> Result<Vec<Finding>> {
    let env = &context.env;
    let transcripts = match &request.transcript {
        Some(path) => vec![env.expand(path)],
        None => transcript::recent(env),
    };
    let mut findings = Vec::new();
    for (done, path) in transcripts.iter().enumerate() {
        task.advance("Reading transcripts", done as u64, transcripts.len() as u64);
        let found = find(context, path, Reading::Whole, task)?;
        findings.extend(if request.dry_run {
            found.findings
        } else {
            found.file(env)?
        });
    }
    Ok(findings)
}

/// How much of a transcript is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Whole,
    /// Only what has been added since the last such reading.
    New,
}

/// Where the last look at a growing transcript ended.
#[derive(Default, Serialize, Deserialize)]
struct Bookmark {
    cursor: Cursor,
    /// The memory name of the skill that was in use there.
    active: Option<String>,
}

impl Record for Bookmark {
    const VERSION: u32 = 1;
}

impl Bookmark {
    fn path(env: &Env, transcript: &Path) -> PathBuf {
        env.cache_dir()
            .join("reflect")
            .join(format!("{}.json", hash::of_path(transcript)))
    }

    /// The stored bookmark if it still holds, and otherwise the transcript's start.
    fn load(env: &Env, transcript: &Path) -> Self {
        match store::load::<Self>(&Self::path(env, transcript)) {
            Ok(Some(bookmark)) if bookmark.cursor.holds_for(transcript) => bookmark,
            _ => Self::default(),
        }
    }
}

/// Something that a person has said about how a skill should work.
#[derive(PartialEq)]
struct Correction {
    /// The skill's memory name.
    skill: String,
    remark: Remark,
}

/// What one reading of a transcript has found. Nothing is stored until it is filed.
pub struct Found {
    /// The findings that are neither known nor a repeat.
    findings: Vec<Finding>,
    transcript: PathBuf,
    /// Where the next reading goes on, if this one was of what is new.
    bookmark: Option<Bookmark>,
}

/// Reads one transcript. Where the user's model fails, the rules stand in, with a warning to the task.
pub fn find(context: &Context, transcript: &Path, reading: Reading, task: &Task) -> Result<Found> {
    let env = &context.env;
    let start = match reading {
        Reading::Whole => Bookmark::default(),
        Reading::New => Bookmark::load(env, transcript),
    };
    let mut conversation = Conversation::resume(context, start.active);
    let cursor = transcript::read(transcript, &start.cursor, task, |host, event| {
        conversation.follow(host, event)
    })?;

    let mut corrections = conversation.corrections;
    if !conversation.turns.is_empty() {
        let answer = by_model::corrections(context, &conversation.turns, task);
        task.check()?;
        match answer {
            Ok(by_model) => corrections = by_model,
            Err(error) => task.warn(format!("the model failed, so the rules were used: {error}")),
        }
    }

    let conversation_id = transcript.file_stem().unwrap_or_default().to_string_lossy();
    let bookmark = Bookmark {
        cursor,
        active: conversation.active,
    };
    Ok(Found {
        findings: novelty::new_findings(env, corrections, &conversation_id)?,
        transcript: transcript.to_owned(),
        bookmark: (reading == Reading::New).then_some(bookmark),
    })
}

impl Found {
    /// Puts each finding in the inbox, or saves it at once where the project has opted in. It gives those filed.
    pub fn file(mut self, env: &Env) -> Result<Vec<Finding>> {
        self.add_to_inbox(env)?;
        if let Some(bookmark) = &self.bookmark {
            store::save(&Bookmark::path(env, &self.transcript), bookmark)?;
        }
        if !self.findings.is_empty() {
            let settings = Specweave::read(env)?.reflect;
            if settings.enabled {
                let most = settings
                    .max_learnings_per_session
                    .unwrap_or(DEFAULT_AUTO_SAVES);
                auto_save::save(env, &mut self.findings, most)?;
            }
        }
        Ok(self.findings)
    }

    fn add_to_inbox(&mut self, env: &Env) -> Result<()> {
        let _lock = store::lock(env)?;
        // Another hook may have filed the same words meanwhile.
        self.findings.retain(|finding| !finding.path(env).exists());
        for finding in &self.findings {
            store::save(&finding.path(env), finding)?;
        }
        Ok(())
    }
}
