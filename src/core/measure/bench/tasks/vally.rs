//! Vally's form of `eval.yaml`, with `stimuli`.

use super::{
    Check, Count, Fixture, FixtureSource, Subject, Task, Test,
    eval_yaml::{duration_of, other_keys, text_of},
};
use crate::core::{skill::yaml::Yaml, sys::file};

/// The second is the older name.
const ENVIRONMENT_KEYS: [&str; 2] = ["agent_environment", "environment"];
/// The type of the grader that judges the rubric.
const JUDGE: &str = "prompt";

/// The checks that one grader stands for. A rubric has several.
struct Grader<'a> {
    kind: &'a str,
    checks: Vec<Check>,
}

/// Completes a task that has its prompt and its rubric.
pub fn from_stimulus(stimulus: &Yaml, mut task: Task, document: &Yaml) -> Task {
    if let [first, later @ ..] = stimulus.get("turns").items() {
        task.prompt = first
            .scalar()
            .unwrap_or(text_of(first, "prompt"))
            .to_owned();
        if !later.is_empty() {
            task.obstacle = Some("it is a conversation of several turns".into());
        }
    }
    let graders = graders_of(stimulus, std::mem::take(&mut task.checks));
    task.checks = weighed(graders, document.get("scoring").get("weights"));

    for holder in [document, stimulus] {
        for key in ENVIRONMENT_KEYS {
            add_environment(&mut task, holder.get(key));
        }
    }
    if let Some(key) = ["attachments", "simulation"]
        .into_iter()
        .find(|key| *stimulus.get(key) != Yaml::Null)
    {
        task.obstacle = Some(format!("skilldeck does not apply its `{key}`"));
    }

    let constraints = stimulus.get("constraints");
    let limits = [
        constraints.get("max_agent_duration"),
        constraints.get("max_duration"),
    ];
    let timeouts =
        [stimulus, document.get("defaults"), document.get("config")].map(|map| map.get("timeout"));
    task.time_limit = limits.into_iter().chain(timeouts).find_map(duration_of);
    task.max_turns = text_of(constraints, "max_turns").parse().ok();

    let of_stimulus = [
        "name",
        "prompt",
        "turns",
        "tags",
        "rubric",
        "graders",
        "constraints",
        "timeout",
    ];
    let of_document = [
        "name",
        "description",
        "version",
        "type",
        "tags",
        "stimuli",
        "scoring",
        "defaults",
        "config",
    ];
    task.checks.extend(other_keys(
        stimulus,
        &[&of_stimulus[..], &ENVIRONMENT_KEYS].concat(),
    ));
    task.checks.extend(other_keys(
        document,
        &[&of_document[..], &ENVIRONMENT_KEYS].concat(),
    ));
    task.checks.extend(other_keys(
        constraints,
        &["max_turns", "max_duration", "max_agent_duration"],
    ));
    task.checks
        .extend(other_keys(document.get("scoring"), &["weights"]));
    for defaults in ["defaults", "config"] {
        task.checks
            .extend(other_keys(document.get(defaults), &["timeout"]));
    }
    task
}

fn add_environment(task: &mut Task, environment: &Yaml) {
    if let Some(name) = environment.scalar() {
        task.obstacle = Some(format!("it needs the named environment {name}"));
    }
    if let Some(key) = ["git", "mcpServers", "env"]
        .into_iter()
        .find(|key| *environment.get(key) != Yaml::Null)
    {
        task.obstacle = Some(format!(
            "skilldeck does not apply its environment's `{key}`"
        ));
    }
    for entry in environment.get("files").items() {
        if text_of(entry, "dest_root") == "assets" {
            task.obstacle = Some("it needs files outside its workspace".into());
        }
        let origin = FixtureSource::Path(file::parent(&task.source).join(text_of(entry, "src")));
        task.fixtures
            .push(Fixture::new(origin, text_of(entry, "dest")));
    }
    task.setup
        .extend(environment.get("commands").strings().map(str::to_owned));
    task.checks
        .extend(other_keys(environment, &["files", "commands"]));
}

fn graders_of(stimulus: &Yaml, rubric: Vec<Check>) -> Vec<Grader<'_>> {
    let mut graders = vec![Grader {
        kind: JUDGE,
        checks: rubric,
    }];
    for grader in stimulus.get("graders").items() {
        let kind = text_of(grader, "type");
        let config = grader.get("config");
        let check = match kind {
            // Without a prompt of its own, it stands for the rubric.
            JUDGE if config.get("prompt").scalar().is_none() => continue,
            JUDGE => Check::prose(text_of(config, "prompt")),
            "skill-invocation" => Check::on_activation(),
            _ => mechanical_check(kind, config),
        };
        graders.push(Grader {
            kind,
            checks: vec![check.knowing_only(grader, &["type", "name", "config"])],
        });
    }
    graders.retain(|grader| !grader.checks.is_empty());
    graders
}

/// Each grader counts alike. With weights, each type has its own, which its graders share.
fn weighed(graders: Vec<Grader>, weights: &Yaml) -> Vec<Check> {
    let mut checks = Vec::new();
    for grader in &graders {
        let mut weight = 1.0;
        if !weights.entries().is_empty() {
            let sharing = graders
                .iter()
                .filter(|other| other.kind == grader.kind)
                .count();
            weight = text_of(weights, grader.kind).parse().unwrap_or(0.0) / sharing as f64;
        }
        weight /= grader.checks.len() as f64;
        checks.extend(grader.checks.iter().map(|check| Check {
            weight,
            ..check.clone()
        }));
    }
    checks
}

fn mechanical_check(kind: &str, config: &Yaml) -> Check {
    let is_negated = config
        .get("negate")
        .flag()
        .unwrap_or(kind.contains("-not-"));
    let count = if is_negated { Count::NONE } else { Count::SOME };
    let glob = text_of(config, "path");
    let files = Subject::Files {
        glob: glob.to_owned(),
        must_exist: false,
    };
    let pattern = text_of(config, "pattern");
    let (check, settings): (_, &[_]) = match kind.replace("-not-", "-").as_str() {
        "output-contains" => {
            let is_exact = config.get("case_sensitive").flag() == Some(true);
            let search = if is_exact {
                Check::contains_exactly
            } else {
                Check::contains
            };
            (
                search(Subject::Answer, text_of(config, "substring"), count),
                &["substring", "case_sensitive", "negate"],
            )
        }
        "output-matches" => (
            Check::matches(Subject::Answer, pattern, "", count),
            &["pattern", "negate"],
        ),
        "file-contains" => (
            Check::contains_exactly(files, text_of(config, "value"), count),
            &["path", "value", "negate"],
        ),
        "file-matches" => (
            Check::matches(files, pattern, "", count),
            &["path", "pattern", "negate"],
        ),
        "file-exists" => (Check::file_exists(glob, count), &["path", "negate"]),
        "exit-success" | "completed" => (Check::new("The agent answers", Test::Answers), &[]),
        "run-command" => (
            command_check(config),
            &[
                "command",
                "expected_exit_code",
                "stdout_contains",
                "timeout",
            ],
        ),
        _ => return Check::of_unknown_type(kind),
    };
    check.knowing_only(config, settings)
}

fn command_check(config: &Yaml) -> Check {
    let script = text_of(config, "command").to_owned();
    let text = format!("The command `{script}` works");
    if script.is_empty() {
        return Check::unusable(text, "it names no command");
    }
    let exit_code = text_of(config, "expected_exit_code").parse().unwrap_or(0);
    Check::new(
        text,
        Test::Command {
            script,
            exit_code,
            prints: text_of(config, "stdout_contains").to_owned(),
        },
    )
}
