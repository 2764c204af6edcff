//! `eval.yaml`: dotnet's old form with `scenarios`, and what that shares with Vally's.

use std::{path::Path, time::Duration};

use super::{Check, Count, Fixture, FixtureSource, Subject, Task, Test, malformed, vally};
use crate::core::{
    skill::yaml::Yaml,
    sys::{error::Result, file},
};

pub fn read(path: &Path, skill_folder: &Path) -> Result<Vec<Task>> {
    let document = read_yaml(path)?;
    let mut tasks = Vec::new();
    match (document.get("scenarios"), document.get("stimuli")) {
        (Yaml::List(scenarios), _) => {
            for (scenario, number) in scenarios.iter().zip(1..) {
                let task = base_task(scenario, number, path);
                tasks.push(from_scenario(scenario, task, skill_folder));
            }
        }
        (_, Yaml::List(stimuli)) => {
            for (stimulus, number) in stimuli.iter().zip(1..) {
                let task = base_task(stimulus, number, path);
                tasks.push(vally::from_stimulus(stimulus, task, &document));
            }
        }
        _ if !document.get("tasks").items().is_empty() => tasks.push(Task {
            obstacle: Some(
                "it is in waza's or skillgrade's format, which skilldeck does not read".into(),
            ),
            ..Task::new(file::name_of(path), "", path)
        }),
        _ => {
            return Err(malformed(
                path,
                "it has neither a list of `scenarios` nor one of `stimuli`",
            ));
        }
    }
    Ok(tasks)
}

pub(super) fn read_yaml(path: &Path) -> Result<Yaml> {
    Yaml::parse_fully(&file::read_text(path)?).map_err(|cause| malformed(path, cause))
}

/// A field as text, which is empty where it is missing.
pub(super) fn text_of<'a>(map: &'a Yaml, key: &str) -> &'a str {
    map.get(key).scalar().unwrap_or_default()
}

pub(super) fn other_keys(map: &Yaml, known: &[&str]) -> Vec<Check> {
    Check::for_other_keys(map.entries().iter().map(|(key, _)| key), known)
}

/// A number of seconds, or a duration such as `90s` or `5m`.
pub(super) fn duration_of(value: &Yaml) -> Option<Duration> {
    let text = value.scalar()?;
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    text.parse::<jiff::SignedDuration>().ok()?.try_into().ok()
}

/// A task with the fields that both forms share.
fn base_task(entry: &Yaml, number: usize, path: &Path) -> Task {
    let id = match entry.get("name").scalar() {
        Some(name) => name.to_owned(),
        None => number.to_string(),
    };
    let mut task = Task::new(id, text_of(entry, "prompt"), path);
    task.checks
        .extend(entry.get("rubric").strings().map(Check::prose));
    task
}

fn from_scenario(scenario: &Yaml, mut task: Task, skill_folder: &Path) -> Task {
    let folder = file::parent(&task.source).to_owned();
    let setup = scenario.get("setup");
    if setup.get("copy_test_files").flag() == Some(true) {
        task.fixtures
            .push(Fixture::new(FixtureSource::Path(folder.clone()), ""));
    }
    for entry in setup.get("files").items() {
        let origin = match entry.get("source").scalar() {
            Some(source) => FixtureSource::first_of(&[skill_folder, &folder], source),
            None => FixtureSource::Text(text_of(entry, "content").to_owned()),
        };
        task.fixtures
            .push(Fixture::new(origin, text_of(entry, "path")));
    }
    task.setup
        .extend(setup.get("commands").strings().map(str::to_owned));
    task.time_limit = duration_of(scenario.get("timeout"));
    task.max_turns = text_of(scenario, "max_turns").parse().ok();

    for assertion in scenario.get("assertions").items() {
        task.checks.push(
            assertion_check(assertion)
                .knowing_only(assertion, &["type", "value", "pattern", "path"]),
        );
    }
    for tool in scenario.get("expect_tools").strings() {
        task.checks.push(Check::tool_used(tool, "", Count::SOME));
    }
    for tool in scenario.get("reject_tools").strings() {
        task.checks.push(Check::tool_used(tool, "", Count::NONE));
    }
    if let Some(tokens) = scenario.get("max_tokens").scalar() {
        task.checks.push(Check::unusable(
            format!("At most {tokens} tokens are used"),
            "agents count tokens differently",
        ));
    }
    let known = [
        "name",
        "prompt",
        "rubric",
        "setup",
        "timeout",
        "max_turns",
        "assertions",
        "expect_tools",
        "reject_tools",
        "max_tokens",
    ];
    task.checks.extend(other_keys(scenario, &known));
    task.checks
        .extend(other_keys(setup, &["copy_test_files", "files", "commands"]));
    task
}

/// dotnet ignores case in the answer, but not in a file.
fn assertion_check(assertion: &Yaml) -> Check {
    let kind = text_of(assertion, "type");
    let count = if kind.contains("_not_") {
        Count::NONE
    } else {
        Count::SOME
    };
    let phrase = text_of(assertion, "value");
    let glob = text_of(assertion, "path");
    match kind.replace("_not_", "_").as_str() {
        "output_contains" => Check::contains(Subject::Answer, phrase, count),
        "output_matches" => {
            Check::matches(Subject::Answer, text_of(assertion, "pattern"), "i", count)
        }
        "file_contains" => Check::contains_exactly(
            Subject::Files {
                glob: glob.to_owned(),
                must_exist: true,
            },
            phrase,
            count,
        ),
        "file_exists" => Check::file_exists(glob, count),
        "exit_success" => Check::new("The agent answers", Test::Answers),
        _ => Check::of_unknown_type(kind),
    }
}
