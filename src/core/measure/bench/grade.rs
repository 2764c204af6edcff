//! The checks that need no judge.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use fancy_regex::Regex;
use globset::{GlobBuilder, GlobMatcher};

use super::{
    Graded,
    tasks::{CallPattern, Check, Subject, Test},
};
use crate::core::{
    agent::running::headless::{Ending, ToolCall},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
        process,
        process::Output,
        secret, text,
    },
};

/// How many characters of a match or of error output a reason quotes.
const QUOTE_LENGTH: usize = 120;

/// What a run has left behind, while its workspace still exists.
pub struct RunOutput<'a> {
    pub workspace: &'a Path,
    pub ending: Ending,
    pub answer: String,
    pub calls: Vec<ToolCall>,
    /// Every file of the workspace, by its path from there.
    pub files: Vec<PathBuf>,
    /// Those that the agent made or changed.
    pub written: Vec<PathBuf>,
    pub created: Vec<PathBuf>,
}

impl RunOutput<'_> {
    /// The content of a file of the workspace, if it is a text.
    pub fn text_of(&self, path: &Path) -> Option<String> {
        let text = file::read_text(&self.workspace.join(path)).ok()?;
        if text.contains('\0') {
            None
        } else {
            Some(text)
        }
    }

    /// The texts in which a check searches.
    fn texts_of(&self, subject: &Subject) -> Vec<String> {
        match subject {
            Subject::Answer => vec![self.answer.clone()],
            Subject::FileNames => {
                let names: Vec<_> = self
                    .created
                    .iter()
                    .map(|path| path.to_string_lossy())
                    .collect();
                vec![names.join("\n")]
            }
            Subject::Files { glob, .. } => matching(glob, &self.files)
                .into_iter()
                .filter_map(|path| self.text_of(path))
                .collect(),
            Subject::Everything => {
                let mut texts: Vec<_> = self.calls.iter().map(|call| call.input.clone()).collect();
                texts.push(self.answer.clone());
                texts
            }
        }
    }

    fn positions_of(&self, wanted: &CallPattern) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for (position, call) in self.calls.iter().enumerate() {
            if call.tool == wanted.tool
                && !find_all(&wanted.input, std::slice::from_ref(&call.input))?.is_empty()
            {
                positions.push(position);
            }
        }
        Ok(positions)
    }
}

/// What is wrong with a check itself, whichever agent runs it.
pub fn flaw_of(check: &Check) -> Option<String> {
    if !(check.weight.is_finite() && check.weight > 0.0) {
        return Some("its weight is not above zero".into());
    }
    match &check.test {
        Test::Unusable(reason) => Some(reason.clone()),
        Test::Prose(_) if check.text.is_empty() => Some("it is empty".into()),
        Test::Matches {
            subject: Subject::Files { glob, .. },
            ..
        }
        | Test::FileExists { glob, .. }
        | Test::FileWritten { glob, .. }
            if glob_matcher(glob).is_none() =>
        {
            Some("its path is no valid glob".into())
        }
        Test::Matches { pattern, .. } => flaw_of_pattern(pattern),
        Test::ToolUsed { call, .. } => flaw_of_pattern(&call.input),
        Test::ToolOrder { before, after } => {
            flaw_of_pattern(&before.input).or(flaw_of_pattern(&after.input))
        }
        _ => None,
    }
}

fn flaw_of_pattern(pattern: &str) -> Option<String> {
    let cause = Regex::new(pattern).err()?;
    Some(format!(
        "skilldeck cannot read its pattern ({})",
        text::one_line(&cause.to_string())
    ))
}

/// Applies a check. One that is for a judge gives `None`.
pub fn apply(
    env: &Env,
    check: &Check,
    output: &RunOutput,
    time_limit: Duration,
    monitor: &Monitor,
) -> Result<Option<Graded>> {
    let (passed, reason) = match &check.test {
        Test::Prose(_) | Test::Unusable(_) => return Ok(None),
        // Otherwise an agent that never finished would pass each check on what it must not do.
        _ if output.ending != Ending::Answered => (false, format!("The agent {}.", output.ending)),
        Test::Answers if output.answer.trim().is_empty() => (false, "The answer is empty.".into()),
        Test::Answers => (true, "There is an answer.".into()),
        Test::Matches {
            subject:
                Subject::Files {
                    glob,
                    must_exist: true,
                },
            ..
        } if matching(glob, &output.files).is_empty() => (false, "There is no such file.".into()),
        Test::Matches {
            pattern,
            subject,
            count,
        } => {
            let found = find_all(pattern, &output.texts_of(subject))?;
            (count.allows(found.len()), describe_matches(&found))
        }
        Test::FileExists { glob, count } => {
            let found = matching(glob, &output.files).len();
            (
                count.allows(found),
                format!("The workspace has {}.", text::count(found, "such file")),
            )
        }
        Test::FileWritten { glob, count } => {
            let found = matching(glob, &output.created).len();
            (
                count.allows(found),
                format!("The agent wrote {}.", text::count(found, "such file")),
            )
        }
        Test::ToolUsed { call, count } => {
            let found = output.positions_of(call)?.len();
            (
                count.allows(found),
                format!("The agent made {}.", text::count(found, "such call")),
            )
        }
        Test::ToolOrder { before, after } => {
            match (
                output.positions_of(before)?.first(),
                output.positions_of(after)?.first(),
            ) {
                (Some(first), Some(second)) if first < second => {
                    (true, "They came in that order.".into())
                }
                (Some(_), Some(_)) => (false, "They came in the other order.".into()),
                _ => (false, "One of them was not used.".into()),
            }
        }
        Test::Command {
            script,
            exit_code,
            prints,
        } => {
            let output = run_script(env, output.workspace, script, time_limit, monitor)?;
            let has_printed = text::decode(&output.stdout).text.contains(prints.as_str());
            let reason = format!("It exited {}. {}", output.code, quote(&output.complaint()));
            (
                output.code == *exit_code && has_printed,
                reason.trim_end().to_owned(),
            )
        }
    };
    Ok(Some(Graded {
        text: check.text.clone(),
        weight: check.weight,
        passed,
        reason,
    }))
}

/// Runs one of a task's own commands in its workspace.
pub fn run_script(
    env: &Env,
    workspace: &Path,
    script: &str,
    time_limit: Duration,
    monitor: &Monitor,
) -> Result<Output> {
    let mut command = env.command("/bin/sh");
    command
        .args(["-c", "--", script])
        .current_dir(workspace)
        .env("PWD", workspace);

    let mut stdout = Vec::new();
    let keep_line = |line: &[u8]| {
        if stdout.len() < process::OUTPUT_LIMIT {
            stdout.extend_from_slice(line);
            stdout.push(b'\n');
        }
        Ok(())
    };
    let output = process::run_leaving_nothing(command, None, time_limit, monitor, keep_line)
        .map_err(|error| error.reworded(|what| format!("the task's command `{script}`: {what}")))?;
    Ok(Output { stdout, ..output })
}

pub fn matching<'a>(glob: &str, paths: &'a [PathBuf]) -> Vec<&'a PathBuf> {
    let Some(matcher) = glob_matcher(glob) else {
        return Vec::new();
    };
    paths.iter().filter(|path| matcher.is_match(path)).collect()
}

fn glob_matcher(glob: &str) -> Option<GlobMatcher> {
    if glob.is_empty() {
        return None;
    }
    let built = GlobBuilder::new(glob.trim_start_matches("./"))
        .literal_separator(true)
        .build();
    Some(built.ok()?.compile_matcher())
}

/// Every match of a pattern in some texts.
fn find_all(pattern: &str, texts: &[String]) -> Result<Vec<String>> {
    let pattern_error = |cause: fancy_regex::Error| {
        Error::failed(format!("cannot apply the pattern /{pattern}/: {cause}"))
            .hint("Simplify it in the task.")
    };
    let regex = Regex::new(pattern).map_err(pattern_error)?;
    let mut found = Vec::new();
    for text in texts {
        for one in regex.find_iter(text.as_str()) {
            found.push(one.map_err(pattern_error)?.as_str().to_owned());
        }
    }
    Ok(found)
}

fn describe_matches(found: &[String]) -> String {
    match found {
        [] => "It was not found.".into(),
        [one] => format!("Found: {}", quote(one)),
        [first, ..] => format!("Found {} times, first: {}", found.len(), quote(first)),
    }
}

fn quote(words: &str) -> String {
    text::shorten(&text::one_line(&secret::redact(words)), QUOTE_LENGTH)
}
