//! The cases of `claude plugin eval`: each is a folder with a prompt and its graders.

use std::path::{Path, PathBuf};

use super::{
    CallPattern, Check, Count, Fixture, FixtureSource, Subject, Task, Test,
    eval_yaml::{duration_of, other_keys, read_yaml, text_of},
    malformed, pattern,
};
use crate::core::{
    skill::{frontmatter, frontmatter::Delimiters, yaml::Yaml},
    sys::{error::Result, file, process, text, text::regex},
};

const PROMPT_FILE: &str = "prompt.md";
const CASE_FILE: &str = "case.yaml";
/// A folder with either of these files is a case.
pub const FILES: [&str; 2] = [PROMPT_FILE, CASE_FILE];

pub fn is_case(folder: &Path) -> bool {
    FILES.iter().any(|name| folder.join(name).is_file())
}

/// Which of a plugin's skills a case is for: the one that its path names, or else those that its graders expect to be loaded.
pub fn skills_of<'a>(case: &Path, evals: &Path, names: &'a [String]) -> Vec<&'a String> {
    let plugin = file::name_of(file::parent(evals));
    let in_case = read_yaml(&case.join(CASE_FILE)).unwrap_or(Yaml::Null);
    let in_files: Vec<_> = grader_files(case)
        .iter()
        .filter_map(|path| Markdown::read(path).ok())
        .map(|grader| grader.fields)
        .collect();
    let mut patterns = Vec::new();
    for grader in in_case.get("graders").items().iter().chain(&in_files) {
        if text_of(grader, "tool") == "Skill"
            && text_of(grader, "max") != "0"
            && !text_of(grader, "input_match").is_empty()
        {
            patterns.extend(fancy_regex::Regex::new(&pattern::translated(text_of(
                grader,
                "input_match",
            ))));
        }
    }

    let in_path: Vec<_> = names
        .iter()
        .filter(|name| {
            case.strip_prefix(evals)
                .is_ok_and(|inside| inside.starts_with(name))
        })
        .collect();
    if !in_path.is_empty() {
        return in_path;
    }
    let is_expected = |name: &&String| {
        let calls = [
            format!(r#"{{"skill":"{name}"}}"#),
            format!(r#"{{"skill":"{plugin}:{name}"}}"#),
        ];
        patterns.iter().any(|pattern| {
            calls
                .iter()
                .any(|call| pattern.is_match(call.as_str()).unwrap_or(false))
        })
    };
    names.iter().filter(is_expected).collect()
}

fn grader_files(case: &Path) -> Vec<PathBuf> {
    let mut files = file::children(&case.join("graders"));
    files.retain(|path| file::has_extension(path, &["md"]));
    files.sort();
    files
}

pub fn read(folder: &Path) -> Result<Task> {
    let mut task = Task::new(file::name_of(folder), "", folder);
    if folder.join(CASE_FILE).exists() {
        add_case(&mut task, &read_yaml(&folder.join(CASE_FILE))?)?;
    }
    if folder.join(PROMPT_FILE).exists() {
        let prompt = Markdown::read(&folder.join(PROMPT_FILE))?;
        add_limits(&mut task, &prompt.fields);
        task.checks.extend(other_keys(
            &prompt.fields,
            &[
                "name",
                "description",
                "tags",
                "schema_version",
                "max_turns",
                "timeout_seconds",
            ],
        ));
        task.prompt = prompt.body;
    }

    for path in grader_files(folder) {
        let grader = Markdown::read(&path)?;
        task.checks.push(check_of(&grader.fields, &grader.body));
    }
    Ok(task)
}

struct Markdown {
    fields: Yaml,
    body: String,
}

impl Markdown {
    fn read(path: &Path) -> Result<Self> {
        let source = text::with_lf(&file::read_text(path)?).into_owned();
        let layout = frontmatter::layout(&source);
        if layout.delimiters != Delimiters::Closed {
            return Ok(Self {
                fields: Yaml::Null,
                body: source.trim().to_owned(),
            });
        }
        Ok(Self {
            fields: Yaml::parse_fully(&source[layout.yaml])
                .map_err(|cause| malformed(path, cause))?,
            body: source[layout.body..].trim().to_owned(),
        })
    }
}

fn add_case(task: &mut Task, case: &Yaml) -> Result<()> {
    let folder = task.source.clone();
    if let Some(name) = case.get("name").scalar() {
        task.id = name.to_owned();
    }
    task.prompt = text_of(case.get("execution"), "prompt").to_owned();
    task.reference = case.get("expected_outcome").scalar().map(str::to_owned);
    add_limits(task, case.get("execution"));

    // These are copied into the workspace, so that no path leads the agent to the graders.
    let context = case.get("context");
    for added in context.get("add_dirs").strings() {
        let path = folder.join(added);
        let name = file::name_of(&file::resolve(&path)).into_owned();
        task.fixtures.push(Fixture {
            is_announced: true,
            ..Fixture::new(FixtureSource::Path(path), &name)
        });
    }
    if let Some(script) = context.get("scaffold_script").scalar() {
        let path = file::resolve(&folder.join(script));
        if !path.starts_with(file::parent(&folder)) {
            return Err(malformed(
                &folder,
                "its scaffold script lies outside the folder of the cases",
            ));
        }
        task.setup
            .push(format!("bash {}", process::quote(&path.to_string_lossy())));
    }
    if context.get("history_file").scalar().is_some() {
        task.obstacle = Some("it goes on from an earlier conversation".into());
    }
    for grader in case.get("graders").items() {
        task.checks.push(check_of(grader, ""));
    }
    task.checks.extend(other_keys(
        case,
        &[
            "name",
            "description",
            "tags",
            "schema_version",
            "expected_outcome",
            "execution",
            "context",
            "graders",
        ],
    ));
    task.checks.extend(other_keys(
        case.get("execution"),
        &["prompt", "max_turns", "timeout_seconds"],
    ));
    task.checks.extend(other_keys(
        context,
        &["add_dirs", "scaffold_script", "history_file"],
    ));
    Ok(())
}

fn add_limits(task: &mut Task, fields: &Yaml) {
    task.time_limit = duration_of(fields.get("timeout_seconds")).or(task.time_limit);
    task.max_turns = text_of(fields, "max_turns").parse().ok().or(task.max_turns);
}

/// The check of one grader. In a file of its own, the body is its rubric or its pattern.
fn check_of(grader: &Yaml, body: &str) -> Check {
    let field_or_body = |key| grader.get(key).scalar().unwrap_or(body);
    let (check, settings): (_, &[_]) = match text_of(grader, "type") {
        "llm" => (
            Check::new(
                field_or_body("criteria").trim(),
                Test::Prose(subject_of(grader.get("focus"))),
            ),
            &["criteria", "focus"],
        ),
        "regex" => (
            regex_check(grader, field_or_body("pattern")),
            &["pattern", "flags", "match", "target"],
        ),
        "tool_used" if !text_of(grader, "tool").starts_with(char::is_uppercase) => {
            return Check::unusable(
                format!("The tool {}", text_of(grader, "tool")),
                "no built-in tool of Claude Code has that name",
            );
        }
        "file_exists" if text_of(grader, "path").starts_with("./") => {
            return Check::unusable(
                text_of(grader, "path"),
                "`claude plugin eval` finds no path that starts with ./",
            );
        }
        "tool_used" => {
            let count = Count {
                at_least: text_of(grader, "min").parse().unwrap_or(1),
                at_most: text_of(grader, "max").parse().ok(),
            };
            (
                Check::tool_used(
                    text_of(grader, "tool"),
                    text_of(grader, "input_match"),
                    count,
                ),
                &["tool", "input_match", "min", "max"],
            )
        }
        "tool_order" => (
            order_check(grader.get("before"), grader.get("after")),
            &["before", "after"],
        ),
        "file_exists" => {
            let count = if grader.get("exists").flag() == Some(false) {
                Count::NONE
            } else {
                Count::SOME
            };
            // Only `*` and `?` are special there.
            let glob = regex!(r"[\[\]{}]").replace_all(text_of(grader, "path"), "[$0]");
            (Check::file_written(&glob, count), &["path", "exists"])
        }
        kind => return Check::of_unknown_type(kind),
    };

    if text_of(grader, "arm").starts_with("with-") {
        return Check::unusable(check.text, "it is meant only for runs with the skill");
    }
    Check {
        weight: text_of(grader, "weight").parse().unwrap_or(1.0),
        ..check.knowing_only(
            grader,
            &[settings, &["type", "name", "description", "weight", "arm"]].concat(),
        )
    }
}

fn regex_check(grader: &Yaml, pattern: &str) -> Check {
    let Some(count) = match_count(text_of(grader, "match")) else {
        return Check::of_unknown_type(&format!(
            "regex with `match: {}`",
            text_of(grader, "match")
        ));
    };
    if grader
        .get("target")
        .scalar()
        .is_some_and(|target| !["last_message", "trace", "files"].contains(&target))
    {
        return Check::of_unknown_type(&format!(
            "regex with `target: {}`",
            text_of(grader, "target")
        ));
    }
    let subject = subject_of(grader.get("target"));
    let is_on_trace = subject == Subject::Everything;
    let check = Check::matches(subject, pattern, text_of(grader, "flags"), count);
    if is_on_trace {
        return Check::unusable(
            check.text,
            "it searches the raw output of `claude plugin eval`",
        );
    }
    check
}

fn order_check(before: &Yaml, after: &Yaml) -> Check {
    let name_of = |call: &Yaml| call.scalar().unwrap_or(text_of(call, "tool")).to_owned();
    let pattern_of = |call: &Yaml| CallPattern::new(&name_of(call), text_of(call, "input_match"));
    let test = Test::ToolOrder {
        before: pattern_of(before),
        after: pattern_of(after),
    };
    Check::new(
        format!(
            "The tool {} is used before {}",
            name_of(before),
            name_of(after)
        ),
        test,
    )
}

fn subject_of(target: &Yaml) -> Subject {
    match (target.scalar(), target.get("path").scalar()) {
        (_, Some(path)) => Subject::Files {
            glob: globset::escape(path),
            must_exist: true,
        },
        (Some("trace"), _) => Subject::Everything,
        (Some("files"), _) => Subject::FileNames,
        _ => Subject::Answer,
    }
}

fn match_count(setting: &str) -> Option<Count> {
    match setting {
        "" | "contains" => Some(Count::SOME),
        "not_contains" => Some(Count::NONE),
        _ => {
            let number = setting.strip_prefix("count:")?.trim().parse().ok()?;
            Some(Count::exactly(number))
        }
    }
}
