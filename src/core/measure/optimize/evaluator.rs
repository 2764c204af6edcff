//! Scoring a trial with a command of the user's, which gets a file's path and prints a number.

use std::{path::Path, time::Duration};

use super::Score;
use crate::core::{
    measure::optimize::Trial,
    sys::{
        env::Env,
        error::{At, Error, Result},
        file,
        monitor::Monitor,
        process,
        scratch::Scratch,
        text,
    },
};

/// How long the command may take for one file.
const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// How many bytes the command may print. Past that, it is taken to be in a loop.
const LOG_LIMIT: usize = 16 << 20;

/// How many characters of a failed command's error output an error quotes.
const COMPLAINT_LENGTH: usize = 400;
/// How many characters of a last line without a score an error quotes.
const LAST_LINE_LENGTH: usize = 80;

/// Runs the command on the source and on the candidate.
pub fn measure(env: &Env, script: &str, trial: &Trial, monitor: &Monitor) -> Result<Score> {
    // The copy has the names of the source's folder and file, which the command may rely on.
    let scratch = Scratch::new()?;
    let source = &trial.source.real;
    let copy = scratch
        .path()
        .join(trial.name().as_ref())
        .join(file::name_of(source).as_ref());
    file::write_atomically(&copy, trial.candidate.text.as_bytes()).at("write", &copy)?;

    monitor.say("Measuring the source");
    let before = score_of(env, script, source, monitor)?;
    monitor.say("Measuring the candidate");
    let after = score_of(
        env,
        script,
        trial.candidate.file.as_ref().unwrap_or(&copy),
        monitor,
    )?;
    Ok(Score::Given {
        before: Some(before),
        after: Some(after),
        by: "command".into(),
    })
}

/// Runs the script with the path as its last argument, and gives the score that it prints.
fn score_of(env: &Env, script: &str, path: &Path, monitor: &Monitor) -> Result<f64> {
    let script = format!("{} \"$@\"", script.trim());
    let mut command = env.command("/bin/sh");
    command.args(["-c", "--", script.as_str(), "sh"]).arg(path);

    // An evaluator may log at length, and only its last line matters.
    let mut bytes_printed = 0;
    let mut last_line = String::new();
    let keep_last = |line: &[u8]| {
        bytes_printed += line.len() + 1;
        if bytes_printed > LOG_LIMIT {
            return Err(Error::failed(format!(
                "printed more than the limit of {} MiB",
                LOG_LIMIT >> 20
            )));
        }
        if !line.trim_ascii().is_empty() {
            last_line = text::decode(line).text.into_owned();
        }
        Ok(())
    };
    let mut output = process::run_by_line(command, None, TIME_LIMIT, monitor, keep_last)
        .map_err(|error| error.reworded(|what| format!("the evaluator {what}")))?;
    output.stdout = last_line.into_bytes();

    if output.code != 0 {
        let complaint = text::shorten(&output.complaint(), COMPLAINT_LENGTH);
        let message = format!("the evaluator exited {}: {complaint}", output.code);
        return Err(Error::failed(message).hint("Run it by hand on a SKILL.md."));
    }

    let printed = text::decode(&output.stdout).text;
    score_in(&printed)
}

/// The one number on the last line that is not blank, as in `0.7` or `score: 0.7`.
fn score_in(printed: &str) -> Result<f64> {
    let last_line = printed
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty())
        .unwrap_or_default();
    let numbers: Vec<f64> = last_line
        .split([' ', '\t', ':', '='])
        .filter_map(|word| word.parse().ok())
        .collect();

    let [score] = numbers[..] else {
        let quote = text::shorten(last_line, LAST_LINE_LENGTH);
        let message = format!("the evaluator's last line is not one number: \"{quote}\"");
        return Err(Error::failed(message).hint("Print the score on the last line."));
    };
    Ok(score)
}
