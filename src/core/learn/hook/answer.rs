//! Answering an agent's call of a hook. The agent waits for this, so it scans no root.

use std::{path::Path, process::Stdio};

use super::{hooks_of, this_program};
use crate::core::{
    context::Context,
    host::{Host, headless, hooks::HookEvent, lookup::Lookup},
    learn::{
        delivery,
        reflect::{self, Reading},
    },
    memory::{self, Memory},
    skill::loader,
    sys::{
        env::Env,
        error::{Error, Result},
        process,
        task::Task,
    },
};

/// Acts on what an agent has sent to a hook, and gives what the hook is to print, if anything.
pub fn answer(env: &Env, host: Host, input: &[u8]) -> Result<Option<String>> {
    let hooks = hooks_of(host)?;
    let call = hooks.read_call(env, input)?;
    let env = match &call.project {
        Some(project) => &env.in_project(project)?,
        None => env,
    };
    // skilldeck has started this agent as its model. Answering its hooks could start another, without end.
    if env.flag(headless::INSIDE_CALL) {
        return Ok(None);
    }

    match &call.event {
        HookEvent::SkillUsed(name) => {
            let text = learnings_for(env, host, name.trim().trim_start_matches('/'))?;
            Ok(text.map(|text| hooks.reply(&call, &text)))
        }
        HookEvent::TurnEnded(transcript) => {
            reflect_on(env, &env.expand(transcript))?;
            Ok(None)
        }
        HookEvent::Other => Ok(None),
    }
}

/// What the model should be told when it uses a skill, unless there is nothing or the skill's loader tells it.
fn learnings_for(env: &Env, host: Host, name: &str) -> Result<Option<String>> {
    let skill = Lookup::new(env, host).by_name_or_alias(name, &memory::names(env));
    let memory_name = delivery::memory_name(skill.as_ref(), name);
    if !loader::is_safe_name(&memory_name) {
        return Ok(None);
    }

    let memory = Memory::resolve(env, &memory_name)?;
    let has_own_loader =
        skill.is_some_and(|skill| delivery::own_loader_prints(env, &skill, &memory));
    if memory.learnings().is_empty() || has_own_loader {
        return Ok(None);
    }
    Ok(Some(format!(
        "Learnings that the user has recorded for the {name} skill. Follow them while you use it:\n\n{}",
        memory.section().trim()
    )))
}

/// Looks for corrections in what a transcript has gained. A model is asked in a process of its own.
fn reflect_on(env: &Env, transcript: &Path) -> Result<()> {
    // A conversation that is not being saved has no transcript.
    if !transcript.exists() {
        return Ok(());
    }
    let context = Context::new(env.clone())?;
    if !reflect::uses_model(&context) {
        reflect::find(&context, transcript, Reading::New, &Task::default())?.file(env)?;
        return Ok(());
    }

    let mut command = env.command(this_program()?);
    command.args(["hook", "reflect", "--"]).arg(transcript);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    process::spawn_apart(&mut command)?;
    Ok(())
}

/// The part of answering a turn's end that waits for a model, and so runs in the background.
pub fn reflect_with_model(env: &Env, transcript: &Path) -> Result<()> {
    let task = Task::default();
    reflect::find(&Context::new(env.clone())?, transcript, Reading::New, &task)?.file(env)?;
    // Nobody would read a warning here, and a failure is logged.
    match task.warnings().pop() {
        Some(warning) => Err(Error::failed(warning)),
        None => Ok(()),
    }
}
