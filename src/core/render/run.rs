//! Running a prompt's commands as each host does.

use std::{process::Command, time::Duration};

use super::{Origin, Part};
use crate::core::sys::{
    env::Env,
    error::Result,
    process::{self, Output},
    task::Task,
    text::{self, regex},
};

const TIMEOUT: Duration = Duration::from_secs(30);
const SIDE_BY_SIDE: usize = 32;
const CLAUDE_INLINE_LIMIT: usize = 30_000;

#[derive(Debug, Clone, PartialEq)]
pub enum Shell {
    /// The arguments reach a command as the shell's own parameters.
    Neutral {
        raw: String,
        words: Vec<String>,
    },
    Claude,
    Opencode,
    Mewbo,
}

/// What a prompt's commands gave.
#[derive(Debug, Clone, PartialEq)]
pub struct Outputs {
    shell: Shell,
    scripts: Vec<String>,
    parts: Vec<Part>,
}

impl Outputs {
    pub(super) fn matching(&self, shell: &Shell, scripts: &[&str]) -> Option<&[Part]> {
        (self.shell == *shell && self.scripts == scripts).then_some(&self.parts)
    }

    pub fn failures(&self) -> usize {
        self.parts
            .iter()
            .filter(|part| matches!(part.origin, Origin::Failed(_)))
            .count()
    }
}

impl Shell {
    pub fn run_all(&self, env: &Env, scripts: &[&str], task: &Task) -> Result<Outputs> {
        let mut parts = Vec::new();
        for batch in scripts.chunks(if *self == Self::Mewbo {
            1
        } else {
            SIDE_BY_SIDE
        }) {
            task.advance("Running commands", parts.len() as u64, scripts.len() as u64);
            std::thread::scope(|scope| {
                let running: Vec<_> = batch
                    .iter()
                    .map(|script| scope.spawn(move || self.run(env, script, task)))
                    .collect();
                parts.extend(running.into_iter().map(|thread| {
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }));
            });
            task.check()?;
        }
        Ok(Outputs {
            shell: self.clone(),
            scripts: scripts.iter().map(|script| (*script).to_owned()).collect(),
            parts,
        })
    }

    fn command(&self, env: &Env, script: &str) -> Command {
        let bash = || env.which("bash").unwrap_or_else(|| "/bin/sh".into());
        let mut command = env.command(if matches!(self, Self::Claude | Self::Opencode) {
            bash()
        } else {
            "/bin/sh".into()
        });
        command.args(["-c", "--"]);
        match self {
            Self::Neutral { raw, words } => {
                // `$ARGUMENTS[N]` means nothing to a shell, so it becomes the parameter that holds that argument.
                let script = regex!(r"\$ARGUMENTS\[([0-9]{1,4})\]").replace_all(script, "$${$1}");
                command
                    .arg(&*script)
                    .arg(words.first().map_or("", String::as_str))
                    .args(words.iter().skip(1))
                    .env("ARGUMENTS", raw)
            }
            Self::Claude => command.arg(format!("exec 2>&1; {script}")),
            Self::Opencode | Self::Mewbo => command.arg(script),
        };
        command
    }

    fn run(&self, env: &Env, script: &str, task: &Task) -> Part {
        let failed = |text: String| Part::new(Origin::Failed(script.to_owned()), text);
        match process::run(self.command(env, script), None, TIMEOUT, task) {
            Ok(output) if self.accepts(script, &output) => Part::new(
                Origin::Output(script.to_owned()),
                self.shape(&String::from_utf8_lossy(&output.stdout)),
            ),
            Ok(output) => failed(format!(
                "[ERROR: command exited {}: {}]",
                output.code,
                output.complaint()
            )),
            Err(error) => failed(format!("[ERROR: command {error}: {script}]")),
        }
    }

    fn accepts(&self, script: &str, output: &Output) -> bool {
        let finds_nothing = || {
            regex!(r"(?:^|[|;&\n])\s*(?:grep|rg|find|diff|test|\[|git diff|git grep)(?:\s(?:'[^']*'|\x22[^\x22]*\x22|>&|[^|;&\n])*)?$").is_match(script)
        };
        output.code == 0
            || *self == Self::Opencode
            || *self == Self::Claude && output.code == 1 && finds_nothing()
    }

    /// What stands in the prompt for what a command printed.
    pub fn shape(&self, printed: &str) -> String {
        match self {
            Self::Neutral { .. } => printed.trim().to_owned(),
            Self::Mewbo => text::with_lf(printed).trim().to_owned(),
            Self::Opencode => printed.to_owned(),
            Self::Claude => match regex!(r"^\s*\n").replace(printed, "").trim_end() {
                "" => "(Bash completed with no output)".into(),
                long if long.chars().count() > CLAUDE_INLINE_LIMIT => {
                    let preview = &long[..long.floor_char_boundary(2000)];
                    format!(
                        "<persisted-output>\nOutput too large ({}). Claude Code saves it to a file and sends this preview:\n\n{preview}\n...\n</persisted-output>",
                        text::size(long.len() as u64)
                    )
                }
                kept => kept.to_owned(),
            },
        }
    }
}
