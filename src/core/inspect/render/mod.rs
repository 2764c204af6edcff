//! The text that a model gets from a skill, with the origin of each part. Making it never runs a command.

mod run;
pub mod trust;

pub use self::run::Outputs;
pub use crate::core::agent::prompt::{Origin, Part};
use crate::core::{
    agent::{
        Skill, Status, View,
        prompt::{Input, Shell, parts},
    },
    learn::memory::Memory,
    skill::{
        loader,
        loader::LoaderKind,
        problem::{Code, Problem},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        monitor::Monitor,
        text,
    },
};

/// A skill as a view's model gets it. Standard memory loaders are filled in; other commands wait for `run`.
#[derive(Debug, Clone, PartialEq)]
pub struct Prompt {
    parts: Vec<Part>,
    warnings: Vec<Problem>,
    view: View,
    arguments: String,
}

impl Prompt {
    /// Renders a skill in its view. `arguments` is what follows the skill's name, as typed.
    pub fn new(env: &Env, skill: &Skill, arguments: &str) -> Result<Self> {
        refuse_gated(env, skill)?;
        Ok(Self::of_text(env, skill, &skill.bytes()?, arguments))
    }

    /// Renders these bytes as if they were the skill's file.
    pub fn of_text(env: &Env, skill: &Skill, bytes: &[u8], arguments: &str) -> Self {
        let decoded = text::decode(bytes);
        let input = Input {
            env,
            skill,
            source: &decoded.text,
            encoding: decoded.encoding,
            arguments: arguments.trim(),
        };
        let rendered = (skill.view.profile().prompt.render)(&input);

        let mut prompt = Self {
            parts: rendered.parts,
            warnings: rendered.warnings,
            view: skill.view,
            arguments: arguments.to_owned(),
        };
        prompt.fill_in_loaders(env, skill);
        prompt
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The whole text. A command that has not run stays as it is written.
    pub fn text(&self) -> String {
        parts::text(&self.parts)
    }

    /// What could surprise someone who uses the skill in this view.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The commands that `run` would run, exactly.
    pub fn pending(&self) -> Vec<&str> {
        let mut scripts = Vec::new();
        for part in &self.parts {
            if let Origin::Pending(script) = &part.origin {
                scripts.push(script.as_str());
            }
        }
        scripts
    }

    /// Why the agent would send nothing at all, if a command has failed and the agent gives up on that.
    pub fn aborted(&self) -> Option<String> {
        if !self.shell()?.aborts_on_failure() {
            return None;
        }
        for part in &self.parts {
            if let Origin::Failed(script) = &part.origin {
                let agent = self.view.rules().title;
                return Some(format!(
                    "`{script}` failed, and {agent} aborts the whole skill: {}",
                    part.text
                ));
            }
        }
        None
    }

    /// Whether a command is left out because an argument would become shell code in it.
    pub fn withholds_a_command(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part.origin, Origin::Withheld(_)))
    }

    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// Runs the pending commands, and leaves the prompt as it is.
    pub fn execute(&self, env: &Env, monitor: &Monitor) -> Result<Outputs> {
        Outputs::of(self, env, monitor)
    }

    /// Puts outputs in place, provided that they came from these very commands.
    pub fn fill(&mut self, outputs: &Outputs) {
        let Some(finished) = outputs.parts_for(self) else {
            return;
        };
        let pending = self
            .parts
            .iter_mut()
            .filter(|part| matches!(part.origin, Origin::Pending(_)));
        for (part, output) in pending.zip(finished) {
            *part = output.clone();
        }
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        self.view.profile().prompt.commands.shell()
    }

    /// Puts in what each standard loader would print, without running it.
    fn fill_in_loaders(&mut self, env: &Env, skill: &Skill) {
        let Some(shell) = self.shell() else {
            return;
        };
        for part in &mut self.parts {
            if let Origin::Pending(script) = &part.origin
                && let Some((kind, name)) = loader::recognise(script)
                && let Ok(memory) = Memory::resolve(env, name)
            {
                if self.view != View::All
                    && let Some(cause) = why_loader_cannot_run(env, kind)
                {
                    let message = format!("the loader would print nothing, since {cause}");
                    self.warnings
                        .push(Problem::new(Code::BinaryNotFound, message));
                }

                let (printed, source) = match kind {
                    LoaderKind::Skilldeck => (memory.section_in(env, skill), memory.winner()),
                    _ => (
                        String::from_utf8_lossy(&memory.injected()).into_owned(),
                        memory.read_by_one_liner(),
                    ),
                };
                let winner = source.map(|file| file.path.clone());
                *part = Part::new(Origin::Memory(winner), shell.shape(&printed));
            }
        }
    }
}

fn refuse_gated(env: &Env, skill: &Skill) -> Result<()> {
    if skill.status() == Status::Gated
        && let Some(reason) = skill.reason(env)
    {
        let message = format!("{} is gated: {}", skill.name(), reason.text);
        let mut error = Error::refused(message);
        error.remedies.extend(reason.remedy);
        return Err(error);
    }
    Ok(())
}

fn why_loader_cannot_run(env: &Env, kind: LoaderKind) -> Option<&'static str> {
    match kind {
        LoaderKind::Skilldeck if env.which("skilldeck").is_none() => {
            Some("skilldeck is not on PATH")
        }
        LoaderKind::Script if !env.folder().join(loader::SCRIPT_PATH).exists() => {
            Some("its script is not in this project")
        }
        _ => None,
    }
}
