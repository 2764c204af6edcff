//! The text that a model gets from a skill, with the origin of each part. Making it never runs a command.

mod arguments;
mod claude;
mod frames;
mod parts;
pub mod permission;
mod run;
mod styles;
pub mod trust;

use std::path::PathBuf;

pub use parts::{Origin, Part};
pub use run::Outputs;

use self::run::Shell;
use crate::core::{
    host::{Skill, Status, rules::Rendering},
    memory::Memory,
    skill::{
        loader::{self, LoaderKind},
        problem::{Code, Problem},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        task::Task,
        text,
    },
};

/// A skill as a view's model gets it. Standard memory loaders are filled in; other commands wait for `run`.
#[derive(Debug, Clone, PartialEq)]
pub struct Prompt {
    parts: Vec<Part>,
    warnings: Vec<Problem>,
    shell: Shell,
    arguments: String,
}

impl Prompt {
    /// `arguments` is what follows the skill's name, as typed.
    pub fn new(env: &Env, skill: &Skill, arguments: &str) -> Result<Self> {
        if let Some(reason) = skill
            .reason(env)
            .filter(|_| skill.status() == Status::Gated)
        {
            return Err(
                Error::refused(format!("{} is gated: {}", skill.name(), reason.text))
                    .hint(reason.what_to_do),
            );
        }
        Ok(Self::of_text(
            env,
            skill,
            &file::read(&skill.file.real)?,
            arguments,
        ))
    }

    /// Renders these bytes as if they were the skill's file.
    pub(crate) fn of_text(env: &Env, skill: &Skill, bytes: &[u8], arguments: &str) -> Self {
        let decoded = text::decode(bytes);
        let input = styles::Input {
            env,
            skill,
            source: &decoded.text,
            encoding: decoded.encoding,
            arguments: arguments.trim(),
        };
        let mut prompt = match skill.view.rules().rendering {
            Rendering::Neutral => styles::neutral(&input),
            Rendering::Claude => claude::render(&input),
            Rendering::Codex => frames::codex(&input),
            Rendering::Gemini => frames::gemini(&input),
            Rendering::Opencode if input.arguments.is_empty() => frames::opencode_tool(&input),
            Rendering::Opencode => styles::opencode_command(&input),
            Rendering::Mewbo => styles::mewbo(&input),
            Rendering::Verbatim => frames::verbatim(&input),
        };
        prompt.load_memories(env, skill.view.host().is_some());
        Self {
            arguments: arguments.to_owned(),
            ..prompt
        }
    }

    pub(crate) fn arguments(&self) -> &str {
        &self.arguments
    }

    fn with_parts(parts: Vec<Part>, shell: Shell) -> Self {
        let withheld = parts.iter().filter_map(|part| match &part.origin {
            Origin::Withheld(script) => Some(Problem::new(
                Code::UnsafeArgument,
                format!(
                    "this host would splice shell metacharacters from the arguments into `{script}`, so it is not run"
                ),
            )),
            _ => None,
        });
        Self {
            warnings: withheld.collect(),
            parts,
            shell,
            arguments: String::new(),
        }
    }

    fn load_memories(&mut self, env: &Env, for_a_host: bool) {
        for part in &mut self.parts {
            let Origin::Pending(script) = &part.origin else {
                continue;
            };
            let Some((kind, name)) = loader::recognise(script) else {
                continue;
            };
            let Ok(memory) = Memory::resolve(env, name) else {
                continue;
            };
            let missing = match kind {
                LoaderKind::Ours => env
                    .which("skilldeck")
                    .is_none()
                    .then_some("skilldeck is not on PATH"),
                LoaderKind::Script => (!env.project().join(loader::SCRIPT_PATH).exists())
                    .then_some("its script is not in this project"),
                _ => None,
            };
            if let Some(cause) = missing.filter(|_| for_a_host) {
                self.warnings.push(Problem::new(
                    Code::BinaryNotFound,
                    format!("the loader would print nothing, since {cause}"),
                ));
            }
            let printed = if kind == LoaderKind::Ours {
                memory.section()
            } else {
                String::from_utf8_lossy(&memory.injected()).into_owned()
            };
            let file: Option<PathBuf> = memory.winner().map(|file| file.path.clone());
            *part = Part {
                text: self.shell.shape(&printed),
                origin: Origin::Memory(file),
            };
        }
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// A command that has not run stays as it is written.
    pub fn text(&self) -> String {
        parts::text(&self.parts)
    }

    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The commands that `run` would run, exactly.
    pub fn pending(&self) -> Vec<&str> {
        self.parts
            .iter()
            .filter_map(|part| {
                if let Origin::Pending(script) = &part.origin {
                    Some(script.as_str())
                } else {
                    None
                }
            })
            .collect()
    }

    /// Runs the pending commands in the project folder. Calling this is the consent.
    pub fn run(&mut self, env: &Env) -> Result<()> {
        let outputs = self.execute(env, &Task::default())?;
        self.fill(&outputs);
        Ok(())
    }

    pub(crate) fn execute(&self, env: &Env, task: &Task) -> Result<Outputs> {
        self.shell.run_all(env, &self.pending(), task)
    }

    /// Puts outputs in place, provided that they came from these very commands and arguments.
    pub(crate) fn fill(&mut self, outputs: &Outputs) {
        let Some(finished) = outputs.matching(&self.shell, &self.pending()) else {
            return;
        };
        let waiting = self
            .parts
            .iter_mut()
            .filter(|part| matches!(part.origin, Origin::Pending(_)));
        waiting
            .zip(finished)
            .for_each(|(part, done)| *part = done.clone());
    }

    /// Why the host would send nothing at all.
    pub fn aborted(&self) -> Option<String> {
        self.parts.iter().find_map(|part| match &part.origin {
            Origin::Failed(script) if self.shell == Shell::Claude => Some(format!(
                "`{script}` failed, and Claude Code aborts the whole skill: {}",
                part.text
            )),
            _ => None,
        })
    }
}
