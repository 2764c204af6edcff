//! How Claude Code runs a skill's commands.

use std::process::Command;

use crate::core::{
    agent::prompt::{Shell, shell},
    sys::{env::Env, process::Output, text, text::regex},
};

/// An output of more characters is saved to a file instead of being put into the prompt.
const LONGEST_OUTPUT: usize = 30_000;
/// How many bytes of such an output the model gets.
const PREVIEW_SIZE: usize = 2000;

/// Claude Code's Bash tool.
pub struct Bash;

impl Shell for Bash {
    fn command(&self, env: &Env, script: &str, _arguments: &str) -> Command {
        shell::bash(env, &format!("exec 2>&1; {script}"))
    }

    fn shape(&self, printed: &str) -> String {
        let without_blank_start = regex!(r"^\s*\n").replace(printed, "");
        let output = without_blank_start.trim_end();
        if output.is_empty() {
            return "(Bash completed with no output)".into();
        }
        if output.chars().count() <= LONGEST_OUTPUT {
            return output.to_owned();
        }
        let size = text::size(output.len() as u64);
        let preview = &output[..output.floor_char_boundary(PREVIEW_SIZE)];
        format!(
            "<persisted-output>\nOutput too large ({size}). Claude Code saves it to a file and sends this preview:\n\n{preview}\n...\n</persisted-output>"
        )
    }

    fn accepts(&self, script: &str, output: &Output) -> bool {
        output.code == 0 || (output.code == 1 && ends_in_search(script))
    }

    fn aborts_on_failure(&self) -> bool {
        true
    }
}

/// Whether a script's last command is one whose exit code 1 means "nothing found" or "they differ".
fn ends_in_search(script: &str) -> bool {
    regex!(r"(?:^|[|;&\n])\s*(?:grep|rg|find|diff|test|\[|git diff|git grep)(?:\s(?:'[^']*'|\x22[^\x22]*\x22|>&|[^|;&\n])*)?$").is_match(script)
}
