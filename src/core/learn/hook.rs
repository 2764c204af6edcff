//! Answering Claude Code's hooks. This is on the agent's path, so it scans no root.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::Stdio,
};

use serde::{Deserialize, Serialize};

use super::{
    delivery,
    reflect::{self, Reading},
};
use crate::core::{
    context::Context,
    host::lookup::Lookup,
    memory::{self, Memory},
    model,
    skill::loader,
    sys::{
        env::Env,
        error::{Error, Result},
        file, process, secret, store,
        task::Task,
        text,
    },
};

const LOG_LIMIT: u64 = 64 << 10;

#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    command_name: Option<String>,
    tool_name: Option<String>,
    tool_input: Option<ToolInput>,
    transcript_path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct ToolInput {
    skill: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    hook_specific_output: Output,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Output {
    hook_event_name: String,
    additional_context: String,
}

/// `binary` is this program, which is started again for a model call in the background.
pub fn answer(env: &Env, input: &[u8], binary: &Path) -> Result<Option<Answer>> {
    let input: Input = serde_json::from_slice(input).map_err(|cause| {
        Error::failed(format!(
            "the hook's input is not what Claude Code sends: {cause}"
        ))
    })?;
    // The agent may have changed its folder since it started in the project.
    let env = &env
        .path_var("CLAUDE_PROJECT_DIR")
        .or(input.cwd)
        .map_or_else(|| Ok(env.clone()), |folder| env.in_project(&folder))?;
    let name = match input.hook_event_name.as_str() {
        _ if env.flag(model::INSIDE_CALL) => None,
        "UserPromptExpansion" => input.command_name,
        "PostToolUse" if input.tool_name.as_deref() == Some("Skill") => {
            input.tool_input.and_then(|call| call.skill)
        }
        "Stop" => {
            return input
                .transcript_path
                .map_or(Ok(()), |path| reflect_on(env, &env.expand(path), binary))
                .map(|()| None);
        }
        _ => None,
    };
    let text = name
        .map(|name| learnings_for(env, name.trim().trim_start_matches('/')))
        .transpose()?
        .flatten();
    Ok(text.map(|additional_context| Answer {
        hook_specific_output: Output {
            hook_event_name: input.hook_event_name,
            additional_context,
        },
    }))
}

fn learnings_for(env: &Env, name: &str) -> Result<Option<String>> {
    let (lookup, names) = (Lookup::new(env), memory::names(env));
    let skill = lookup
        .by_name(name)
        .or_else(|| lookup.by_alias(name, names.iter().map(String::as_str)));
    // A skill that is bundled with the agent has no file, but may have learnings.
    let memory_name = skill.as_ref().map_or_else(
        || name.rsplit(':').next().unwrap_or_default().into(),
        |skill| skill.memory_name(),
    );
    if !loader::is_safe_name(&memory_name) {
        return Ok(None);
    }
    let memory = Memory::resolve(env, &memory_name)?;
    if memory.learnings().is_empty()
        || skill
            .as_ref()
            .is_some_and(|skill| delivery::own_loader_prints(env, skill, &memory))
    {
        return Ok(None);
    }
    Ok(Some(format!(
        "Learnings that the user has recorded for the {name} skill. Follow them while you use it:\n\n{}",
        memory.section().trim()
    )))
}

fn reflect_on(env: &Env, transcript: &Path, binary: &Path) -> Result<()> {
    // A conversation that is not being saved has no transcript.
    if !transcript.exists() {
        return Ok(());
    }
    let context = Context::new(env.clone())?;
    if reflect::model(&context).is_none() {
        return reflect::find(&context, transcript, Reading::New, &Task::default())?
            .file(env)
            .map(drop);
    }
    let mut command = env.command(binary);
    command
        .args(["hook", "reflect", "--"])
        .arg(transcript)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    process::spawn_apart(&mut command).map(drop)
}

/// The background half of the `Stop` hook.
pub fn reflect_with_model(env: &Env, transcript: &Path) -> Result<()> {
    let found = reflect::find(
        &Context::new(env.clone())?,
        transcript,
        Reading::New,
        &Task::default(),
    )?;
    let warning = found.warning.clone();
    found.file(env)?;
    warning.map_or(Ok(()), |warning| Err(Error::failed(warning)))
}

pub fn log_path(env: &Env) -> PathBuf {
    env.state_dir().join("hook.log")
}

/// A hook has nobody to tell, so `doctor` reads this. There is nothing to do where even that fails.
pub fn log_failure(env: &Env, message: &str) {
    let path = log_path(env);
    let is_full = path.metadata().is_ok_and(|meta| meta.len() > LOG_LIMIT);
    store::create_private(file::parent(&path)).ok();
    let opened = std::fs::File::options()
        .create(true)
        .write(true)
        .append(!is_full)
        .truncate(is_full)
        .open(&path);
    let line = format!(
        "{:.0} {}\n",
        jiff::Timestamp::now(),
        secret::redact(&text::one_line(message))
    );
    opened
        .and_then(|mut log| log.write_all(line.as_bytes()))
        .ok();
}
