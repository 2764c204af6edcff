//! Reflect: finding lasting corrections in transcripts, and putting them in the inbox.

mod auto_save;
mod by_model;
mod novelty;
mod repeated;
mod turns;

use std::path::PathBuf;

use foldhash::HashSet;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use self::turns::SaidOfSkill;
pub use self::{by_model::uses_model, turns::without_command};
use super::{
    activity::{Activity, History},
    inbox::Finding,
    remarks,
    remarks::{Firmness, Remark},
    specweave::Specweave,
};
use crate::core::{
    agent::running::{
        transcript,
        transcript::{Conversation, Detail, format::Transcript},
    },
    context::Context,
    sys::{error::Result, hash, monitor::Monitor, store, store::Record},
};

/// How many learnings one conversation may save unasked, unless the project sets another number.
const DEFAULT_AUTO_SAVES: usize = 3;
/// Bounds what one transcript can put into the inbox.
const MOST_CORRECTIONS: usize = 500;
/// How many bytes of other transcripts a hook reads to find repeats, since its agent waits meanwhile.
const BYTES_FOR_HOOK: u64 = 256 << 20;

/// What the user is told before a model reads.
pub const WHAT_A_MODEL_GETS: &str = "The model gets each skill's text, what you typed while it was in use, and in brief what the agent had just done. \
Pasted text and whatever seems to hold a secret are left out.";

/// A request to look through whole transcripts.
pub struct Request {
    /// The transcript to read. By default, this project's recent ones are read, and all are searched for repeats.
    pub transcript: Option<PathBuf>,
    /// Whether to leave the inbox as it is.
    pub dry_run: bool,
}

/// Something that a person has said about how a skill should work.
struct Correction {
    /// The skill's memory name.
    skill: String,
    remark: Remark,
    conversation: String,
    /// In how many conversations it was said, if that is more than one.
    repeats: usize,
    other_wordings: Vec<String>,
}

impl Correction {
    fn of(said: &SaidOfSkill, remark: Remark) -> Self {
        Self {
            skill: said.topic.memory_name.clone(),
            remark,
            conversation: said.conversation.clone(),
            repeats: 0,
            other_wordings: Vec::new(),
        }
    }
}

/// Where the last look at a growing transcript ended. It holds none of the person's words.
#[derive(Default, Serialize, Deserialize)]
struct Bookmark {
    #[serde(default)]
    conversation: Conversation,
}

impl Record for Bookmark {
    const VERSION: u32 = 2;
}

/// Looks through transcripts, files what is new, and gives that.
pub fn run(context: &Context, request: &Request, monitor: &Monitor) -> Result<Vec<Finding>> {
    let env = &context.env;
    let transcripts = match &request.transcript {
        Some(path) => transcript::at(env, &env.expand(path), monitor)?,
        None => transcript::recent(env, monitor),
    };

    let mut said = Vec::new();
    for (done, transcript) in transcripts.iter().enumerate() {
        monitor.advance("Reading transcripts", done as u64, transcripts.len() as u64);
        match Conversation::read(transcript, None, Detail::Full, monitor) {
            Ok(conversation) => said.extend(turns::in_conversation(
                env,
                &conversation,
                &transcript.conversation(),
                monitor,
            )),
            // One transcript that cannot be read does not cost the others.
            Err(error) if transcripts.len() > 1 || request.transcript.is_none() => {
                monitor.check()?;
                monitor.warn(error.message);
            }
            Err(error) => return Err(error),
        }
    }

    let mut corrections = corrections_in(context, &said, monitor)?;
    if request.transcript.is_none() {
        corrections.extend(repeats_in(context, History::read(env, monitor)?));
    }
    if request.dry_run {
        return novelty::new_findings(env, &corrections);
    }
    file(context, &corrections)
}

/// Looks through what a transcript has gained since the last such look, and files what is new.
pub fn follow(context: &Context, transcript: &Transcript, monitor: &Monitor) -> Result<()> {
    let env = &context.env;
    let path = env
        .cache_dir()
        .join("reflect")
        .join(format!("{}.json", hash::of_path(&transcript.key())));
    let bookmark: Bookmark = store::load(&path).ok().flatten().unwrap_or_default();
    let conversation = bookmark
        .conversation
        .continued(transcript, Detail::Full, monitor)?;

    let said = turns::in_conversation(env, &conversation, &transcript.conversation(), monitor);
    let mut corrections = corrections_in(context, &said, monitor)?;
    if said.iter().any(|said| said.is_objection) {
        let quiet = Monitor::default();
        let mut history = History::cached(env, &quiet).updated(env, BYTES_FOR_HOOK, &quiet)?;
        if history.unread > 0 {
            history.save(env)?;
        }
        corrections.extend(repeats_in(context, history));
    }
    file(context, &corrections)?;
    store::save(
        &path,
        &Bookmark {
            conversation: conversation.without_words(),
        },
    )
}

fn repeats_in(context: &Context, history: History) -> Vec<Correction> {
    // One conversation repeats nothing, and then the scan is not worth its time.
    if history.transcripts().len() < 2 {
        return Vec::new();
    }
    let listing = context.listing();
    repeated::corrections(
        &context.env,
        &listing,
        &Activity::of(&context.env, &listing, history),
    )
}

/// What the user's model finds, or else the rules. They also stand in where the model fails, with a warning.
fn corrections_in(
    context: &Context,
    said: &[SaidOfSkill],
    monitor: &Monitor,
) -> Result<Vec<Correction>> {
    if !uses_model(context) {
        return Ok(by_rules(said.iter()));
    }

    let mut by_skill: IndexMap<&str, Vec<&SaidOfSkill>> = IndexMap::new();
    for moment in said {
        by_skill
            .entry(&moment.topic.memory_name)
            .or_default()
            .push(moment);
    }
    let mut corrections = Vec::new();
    for of_skill in by_skill.into_values() {
        let answer = by_model::corrections(context, &of_skill, monitor);
        monitor.check()?;
        match answer {
            Ok(found) => corrections.extend(found),
            Err(error) => {
                monitor.warn(format!("the model failed, so the rules were used: {error}"));
                corrections.extend(by_rules(of_skill.into_iter()));
            }
        }
    }
    Ok(corrections)
}

fn by_rules<'a>(said: impl Iterator<Item = &'a SaidOfSkill>) -> Vec<Correction> {
    let mut corrections = Vec::new();
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for moment in said {
        let count = counts.entry(&moment.conversation).or_default();
        for remark in remarks::find(&moment.words)
            .into_iter()
            .take(MOST_CORRECTIONS - *count)
        {
            corrections.push(Correction::of(moment, remark));
            *count += 1;
        }
    }
    corrections
}

/// Puts each new finding in the inbox, or saves an explicit one where the project has opted in. It gives those filed.
fn file(context: &Context, corrections: &[Correction]) -> Result<Vec<Finding>> {
    if corrections.is_empty() {
        return Ok(Vec::new());
    }
    let env = &context.env;
    // The lock is taken first, since another hook may be filing the same words.
    let lock = store::lock(env)?;
    let mut findings = novelty::new_findings(env, corrections)?;
    for finding in &findings {
        store::save(&finding.path(env), finding)?;
    }
    drop(lock);

    // Only where the person has said outright that a rule lasts is it ever saved unasked.
    let is_explicit = |correction: &&Correction| correction.remark.firmness == Firmness::Explicit;
    let quotes: HashSet<_> = corrections
        .iter()
        .filter(is_explicit)
        .map(|correction| &correction.remark.quote)
        .collect();
    let mut explicit: Vec<_> = findings
        .iter_mut()
        .filter(|finding| quotes.contains(&finding.quote))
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
    Ok(findings)
}
