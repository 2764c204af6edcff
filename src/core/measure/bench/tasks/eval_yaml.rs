//! `eval.yaml`: dotnet's old form with `scenarios`, and Vally's with `stimuli`.

use std::{path::Path, time::Duration};

use super::{Check, Count, Fixture, FixtureSource, Subject, Task, Test, malformed};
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
                tasks.push(from_stimulus(stimulus, task, &document));
            }
        }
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
        let kind = text_of(assertion, "type").replace('_', "-");
        let ignore_case = "i";
        task.checks
            .push(mechanical_check(&kind, assertion, ignore_case));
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
    task
}

fn from_stimulus(stimulus: &Yaml, mut task: Task, document: &Yaml) -> Task {
    if let [first, later @ ..] = stimulus.get("turns").items() {
        task.prompt = first
            .scalar()
            .unwrap_or(text_of(first, "prompt"))
            .to_owned();
        if !later.is_empty() {
            task.obstacle = Some("it is a conversation of several turns".into());
        }
    }
    let folder = file::parent(&task.source).to_owned();
    for environment in [document.get("environment"), stimulus.get("environment")] {
        for entry in environment.get("files").items() {
            let origin = FixtureSource::Path(folder.join(text_of(entry, "src")));
            task.fixtures
                .push(Fixture::new(origin, text_of(entry, "dest")));
        }
        task.setup
            .extend(environment.get("commands").strings().map(str::to_owned));
    }

    let settings = [stimulus, document.get("defaults"), document.get("config")];
    task.time_limit = settings
        .into_iter()
        .find_map(|map| duration_of(map.get("timeout")));

    for grader in stimulus.get("graders").items() {
        let config = grader.get("config");
        match text_of(grader, "type") {
            // Without a prompt of its own, it stands for the rubric, which is among the checks already.
            "prompt" => {
                if let Some(prompt) = config.get("prompt").scalar() {
                    task.checks.push(Check::prose(prompt));
                }
            }
            "skill-invocation" => task.checks.push(Check::on_activation()),
            kind => task.checks.push(mechanical_check(kind, config, "")),
        }
    }
    task
}

/// The check of a type such as `output-not-contains`, with its settings.
fn mechanical_check(kind: &str, config: &Yaml, pattern_flags: &str) -> Check {
    let is_negated = kind.contains("-not-") != (config.get("negate").flag() == Some(true));
    let count = if is_negated { Count::NONE } else { Count::SOME };
    let phrase = config
        .get("substring")
        .scalar()
        .unwrap_or(text_of(config, "value"));
    let pattern = text_of(config, "pattern");
    let glob = text_of(config, "path");
    let files = Subject::Files(glob.to_owned());
    let contains = |subject| {
        if config.get("case_sensitive").flag() == Some(true) {
            Check::matches(subject, &fancy_regex::escape(phrase), "", count)
        } else {
            Check::contains(subject, phrase, count)
        }
    };

    match kind.replace("-not-", "-").as_str() {
        "output-contains" => contains(Subject::Answer),
        "output-matches" => Check::matches(Subject::Answer, pattern, pattern_flags, count),
        "file-contains" => contains(files),
        "file-matches" => Check::matches(files, pattern, pattern_flags, count),
        "file-exists" => Check::file_exists(glob, count),
        "exit-success" => Check::new("The agent answers", Test::Answers),
        "run-command" => command_check(config),
        _ => Check::of_unknown_type(kind),
    }
}

fn command_check(config: &Yaml) -> Check {
    const KNOWN_SETTINGS: &[&str] = &[
        "command",
        "expected_exit_code",
        "stdout_contains",
        "timeout",
    ];

    let script = text_of(config, "command").to_owned();
    let text = format!("The command `{script}` works");
    if script.is_empty() {
        return Check::unusable(text, "it names no command");
    }
    // To pass it without a condition that was not understood would be to pass it unchecked.
    if let Some((key, _)) = config
        .entries()
        .iter()
        .find(|(key, _)| !KNOWN_SETTINGS.contains(&key.as_str()))
    {
        return Check::unusable(text, format!("skilldeck does not know its setting `{key}`"));
    }

    let exit_code = text_of(config, "expected_exit_code").parse().unwrap_or(0);
    let prints = text_of(config, "stdout_contains").to_owned();
    Check::new(
        text,
        Test::Command {
            script,
            exit_code,
            prints,
        },
    )
}
