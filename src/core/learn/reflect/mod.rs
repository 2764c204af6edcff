//! Reflect: finding lasting corrections in transcripts, and putting them in the inbox.

mod auto_save;
mod by_model;
mod conversation;
mod novelty;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::by_model::uses_model;
use self::conversation::Conversation;
use super::{inbox::Finding, remarks::Remark};
use crate::core::{
    agent::running::{
        transcript,
        transcript::{ReadPosition, format::Transcript},
    },
    context::Context,
    learn::{remarks::Firmness, specweave::Specweave},
    sys::{env::Env, error::Result, hash, monitor::Monitor, store, store::Record},
};

/// How many learnings one conversation may save unasked, unless the project sets another number.
const DEFAULT_AUTO_SAVES: usize = 3;

/// A request to look through whole transcripts.
pub struct Request {
    /// The transcript to read. By default, this project's recent ones are read.
    pub transcript: Option<PathBuf>,
    /// Whether to leave the inbox as it is.
    pub dry_run: bool,
}

/// Looks through transcripts, puts the new findings in the inbox, and gives them.
pub fn run(context: &Context, request: &Request, monitor: &Monitor) -> Result<Vec<Finding>> {
    let env = &context.env;
    let transcripts = match &request.transcript {
        Some(path) => transcript::at(env, &env.expand(path), monitor)?,
        None => transcript::recent(env, monitor),
    };

    let mut findings = Vec::new();
    for (done, transcript) in transcripts.iter().enumerate() {
        monitor.advance("Reading transcripts", done as u64, transcripts.len() as u64);
        match find(context, transcript, ReadFrom::Whole, monitor) {
            Ok(found) if request.dry_run => findings.extend(found.findings),
            Ok(found) => findings.extend(found.file(context)?),
            // One unreadable transcript does not stop the others from being read.
            Err(error) if transcripts.len() > 1 || request.transcript.is_none() => {
                monitor.check()?;
                monitor.warn(error.message);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(findings)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadFrom {
    Whole,
    /// Only what has been added since the last such reading.
    New,
}

/// Where the last look at a growing transcript ended.
#[derive(Default, Serialize, Deserialize)]
struct Bookmark {
    cursor: ReadPosition,
    /// The memory name of the skill that was in use there.
    active: Option<String>,
}

impl Record for Bookmark {
    const VERSION: u32 = 1;
}

impl Bookmark {
    fn path(env: &Env, transcript: &Transcript) -> PathBuf {
        env.cache_dir()
            .join("reflect")
            .join(format!("{}.json", hash::of_path(&transcript.key())))
    }

    /// The stored bookmark if it still holds, and otherwise the transcript's start.
    fn load(env: &Env, transcript: &Transcript) -> Self {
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
pub struct Findings {
    /// The findings that are neither known nor a repeat.
    findings: Vec<Finding>,
    /// The quotes in which the person has said outright that a rule lasts. Only those are ever saved unasked.
    explicit_quotes: Vec<String>,
    transcript: Transcript,
    /// Where the next reading starts. It is set only for `ReadFrom::New`.
    bookmark: Option<Bookmark>,
}

/// Reads one transcript. Where the user's model fails, the rules stand in, with a warning to the monitor.
pub fn find(
    context: &Context,
    transcript: &Transcript,
    reading: ReadFrom,
    monitor: &Monitor,
) -> Result<Findings> {
    let env = &context.env;
    let start = match reading {
        ReadFrom::Whole => Bookmark::default(),
        ReadFrom::New => Bookmark::load(env, transcript),
    };
    let mut conversation = Conversation::resume(context, start.active, monitor);
    let cursor = transcript::read(transcript, &start.cursor, monitor, |agent, event| {
        conversation.follow(agent, event)
    })?;

    let mut corrections = conversation.corrections;
    if !conversation.turns.is_empty() {
        let answer = by_model::corrections(context, &conversation.turns, monitor);
        monitor.check()?;
        match answer {
            Ok(by_model) => corrections = by_model,
            Err(error) => {
                monitor.warn(format!("the model failed, so the rules were used: {error}"))
            }
        }
    }

    let mut explicit_quotes = Vec::new();
    for Correction { remark, .. } in &corrections {
        if remark.firmness == Firmness::Explicit {
            explicit_quotes.push(remark.quote.clone());
        }
    }
    let bookmark = Bookmark {
        cursor,
        active: conversation.active,
    };
    Ok(Findings {
        findings: novelty::new_findings(env, corrections, &transcript.conversation())?,
        explicit_quotes,
        transcript: transcript.clone(),
        bookmark: (reading == ReadFrom::New).then_some(bookmark),
    })
}

impl Findings {
    /// Puts each finding in the inbox, or saves an explicit one where the project has opted in. It gives those filed.
    pub fn file(mut self, context: &Context) -> Result<Vec<Finding>> {
        let env = &context.env;
        self.add_to_inbox(env)?;
        if let Some(bookmark) = &self.bookmark {
            store::save(&Bookmark::path(env, &self.transcript), bookmark)?;
        }

        let mut explicit: Vec<_> = self
            .findings
            .iter_mut()
            .filter(|finding| self.explicit_quotes.contains(&finding.quote))
            .collect();
        if !explicit.is_empty() {
            let settings = Specweave::read(env)?.reflect;
            if settings.enabled {
                let most = settings
                    .max_learnings_per_session
                    .unwrap_or(DEFAULT_AUTO_SAVES);
                auto_save::save(context, &mut explicit, most)?;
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
