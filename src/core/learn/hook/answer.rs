//! Answering an agent's call of a hook. The agent waits for this, so it tries a few paths instead of scanning the
//! roots.

use std::{process::Stdio, time::Duration};

use super::{delivered::Delivered, hooks_of, message::Message, this_program};
use crate::core::{
    agent::{
        Agent, Skill, View,
        discovery::lookup::Lookup,
        running::{
            headless,
            hooks::{HookCall, HookEvent, HookScope, Hooks, Mention, MentionKind},
            transcript::format::Transcript,
        },
        settings::Reader,
    },
    context::Context,
    learn::{
        delivery, delivery::DeliveryRoutes, loader_output::LoaderOutput, memory, memory::Memory,
        reflect,
    },
    skill::{loader, loader::LoaderKind},
    sys::{
        env::Env,
        error::{Error, Result},
        monitor::Monitor,
        process,
    },
};

/// Only this many different skills are looked up for one call. A pasted script may have any number of `$words`.
const MAX_MENTIONS: usize = 64;

/// How long an agent may take to write a turn that has ended.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(700);

/// What stands between the learnings of two skills.
const SEPARATOR: &str = "\n\n";

/// Acts on what an agent has sent to a hook of some scope, and gives what the hook is to print, if anything.
pub fn answer(
    env: &Env,
    agent: Agent,
    scope: Option<HookScope>,
    input: &[u8],
) -> Result<Option<String>> {
    let hooks = hooks_of(agent)?;
    let call = hooks.read_call(env, input)?;
    // Where skilldeck has started this agent as its model, answering could start another, without end.
    if matches!(call.event, HookEvent::Other) || env.flag(headless::INSIDE_CALL) {
        return Ok(None);
    }

    let env = &match &call.folder {
        Some(folder) => env.in_folder(folder)?,
        None => env.clone(),
    };
    if let Some(scope) = scope
        && hooks
            .read_setup(&mut Reader::new(env))
            .is_answered_before(env, scope)
    {
        return Ok(None);
    }

    match &call.event {
        HookEvent::Skills(mentions) => {
            let due = learnings_due(env, agent, mentions)?;
            let text = text_for(env, agent, &call, due, input)?;
            Ok(text.map(|text| hooks.reply(&call, &text)))
        }
        HookEvent::TurnEnded(transcript) => {
            reflect_on(env, hooks, transcript)?;
            Ok(None)
        }
        HookEvent::Other => Ok(None),
    }
}

/// Learnings that the model should get now.
struct Due {
    memory: Memory,
    way: MentionKind,
}

/// The learnings of each skill that has come into use, unless it has none or its own loader delivers them.
fn learnings_due(env: &Env, agent: Agent, mentions: &[Mention]) -> Result<Vec<Due>> {
    let mut due: Vec<Due> = Vec::new();
    let memory_names = memory::names(env);
    if memory_names.is_empty() {
        return Ok(due);
    }

    let finder = Finder {
        env,
        agent,
        lookup: Lookup::new(env, agent),
        memory_names,
    };
    for mention in distinct(mentions) {
        let skill = finder.skill_of(mention)?;
        // A typed or called skill may be bundled, and so have no file. A `$name` or a read counts only if a skill is
        // found.
        if skill.is_none() && matches!(mention.way, MentionKind::Named | MentionKind::Read) {
            continue;
        }
        let name = delivery::memory_name(skill.as_ref(), &mention.name);
        if !loader::is_safe_name(&name) || due.iter().any(|earlier| earlier.memory.name() == name) {
            continue;
        }

        let memory = Memory::resolve(env, &name)?;
        let brings_its_own =
            skill.is_some_and(|skill| brings_its_own(env, agent, &skill, &memory, mention.way));
        if !memory.learnings().is_empty() && !brings_its_own {
            due.push(Due {
                memory,
                way: mention.way,
            });
        }
    }
    Ok(due)
}

fn distinct(mentions: &[Mention]) -> Vec<&Mention> {
    let mut distinct: Vec<&Mention> = Vec::new();
    for mention in mentions {
        if distinct.len() < MAX_MENTIONS && !distinct.contains(&mention) {
            distinct.push(mention);
        }
    }
    distinct
}

/// Whether the skill's own text has just given the model these learnings.
fn brings_its_own(
    env: &Env,
    agent: Agent,
    skill: &Skill,
    memory: &Memory,
    way: MentionKind,
) -> bool {
    match DeliveryRoutes::new(env).loader_output(agent, skill, memory) {
        LoaderOutput::Delivers(LoaderKind::Copy | LoaderKind::Prose) => true,
        LoaderOutput::Delivers(_) => way != MentionKind::Read,
        LoaderOutput::DeliversWhenTyped(_) => way == MentionKind::Typed,
        LoaderOutput::Missing
        | LoaderOutput::MissesSome
        | LoaderOutput::Fails { .. }
        | LoaderOutput::PointsToFile
        | LoaderOutput::HasStaleCopy => false,
    }
}

/// Finds the skills that an agent mentions.
struct Finder<'a> {
    env: &'a Env,
    agent: Agent,
    lookup: Lookup,
    memory_names: Vec<String>,
}

impl Finder<'_> {
    fn skill_of(&self, mention: &Mention) -> Result<Option<Skill>> {
        let by_name = || {
            self.lookup
                .by_name_or_alias(&mention.name, &self.memory_names)
        };
        let path = mention.path.as_ref().map(|path| self.env.expand(path));
        Ok(match (mention.way, path) {
            (MentionKind::Typed | MentionKind::Called, Some(path)) => self
                .lookup
                .by_path(&path)
                .or_else(|| Some(Skill::loose(&path, View::Agent(self.agent)))),
            (MentionKind::Typed | MentionKind::Called, None) => by_name(),
            (MentionKind::Named | MentionKind::Read, Some(path)) => self.lookup.by_path(&path),
            (MentionKind::Named | MentionKind::Read, None) => match by_name() {
                Some(skill) if self.lookup.is_switched_off(&skill) => None,
                Some(skill) => Some(skill),
                None => self.nested(&mention.name)?,
            },
        })
    }

    /// Finds a skill that lies deeper in a root. This takes a scan, so it is done only for a name that has a memory
    /// file.
    fn nested(&self, name: &str) -> Result<Option<Skill>> {
        if !self.memory_names.iter().any(|known| known == name) {
            return Ok(None);
        }
        let listing = Context::new(self.env.clone())?
            .with_view(View::Agent(self.agent))
            .listing();
        Ok(listing
            .named(name)
            .find(|skill| skill.status().is_loaded())
            .cloned())
    }
}

/// Joins the learnings into one text within the agent's limit. Reading a skill's file again does not repeat learnings
/// that were already delivered.
fn text_for(
    env: &Env,
    agent: Agent,
    call: &HookCall,
    due: Vec<Due>,
    input: &[u8],
) -> Result<Option<String>> {
    if due.is_empty() {
        return Ok(None);
    }

    let mut delivered = Delivered::load(env);
    let mut room = hooks_of(agent)?.capacity();
    let mut texts = Vec::new();
    for Due { memory, way } in due {
        let mut is_repeat = false;
        if let Some(occasion) = &call.occasion {
            let key = format!("{occasion} {}", memory.name());
            is_repeat = delivered.add(&key, &memory.section(), input);
        }
        if !is_repeat || way != MentionKind::Read {
            let text = Message::new(env, &memory, room).text;
            room = room.after(&text).after(SEPARATOR);
            texts.push(text);
        }
    }
    if call.occasion.is_some() {
        delivered.save(env);
    }
    Ok((!texts.is_empty()).then(|| texts.join(SEPARATOR)))
}

/// Looks for corrections in the new part of a transcript. Anything slow is left to a background process.
fn reflect_on(env: &Env, hooks: &dyn Hooks, transcript: &Transcript) -> Result<()> {
    // A conversation that is not being saved has no transcript.
    if !transcript.path.exists() {
        return Ok(());
    }

    let context = Context::new(env.clone())?;
    if !reflect::uses_model(&context) {
        reflect::follow(&context, transcript, &Monitor::default())?;
        if !hooks.transcript_lags() {
            return Ok(());
        }
    }

    let mut command = env.command(this_program()?);
    command
        .args(["hook", "reflect", "--"])
        .arg(&transcript.path)
        .args(&transcript.session);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    process::spawn_apart(&mut command)?;
    Ok(())
}

/// The part of answering a turn's end that waits for the transcript or for a model, and so runs in the background.
pub fn reflect_later(env: &Env, transcript: &Transcript) -> Result<()> {
    std::thread::sleep(TRANSCRIPT_LAG);
    if !transcript.path.exists() {
        return Ok(());
    }

    let monitor = Monitor::default();
    let context = Context::new(env.clone())?;
    reflect::follow(&context, transcript, &monitor)?;
    // Nobody would read a warning here, and a failure is logged.
    match monitor.warnings().pop() {
        Some(warning) => Err(Error::failed(warning)),
        None => Ok(()),
    }
}
