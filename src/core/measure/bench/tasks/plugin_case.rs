//! The cases of `claude plugin eval`: each is a folder with a prompt and its graders.

use std::path::Path;

use super::{
    Check, Count, Fixture, FixtureSource, Subject, Task, Test,
    eval_yaml::{duration_of, read_yaml, text_of},
    malformed,
};
use crate::core::{
    agent::running::headless::Tool,
    skill::{frontmatter, frontmatter::Delimiters, yaml::Yaml},
    sys::{error::Result, file, process, text},
};

const PROMPT_FILE: &str = "prompt.md";
const CASE_FILE: &str = "case.yaml";
/// A folder with either of these files is a case.
pub const FILES: [&str; 2] = [PROMPT_FILE, CASE_FILE];

pub fn is_case(folder: &Path) -> bool {
    FILES.iter().any(|name| folder.join(name).is_file())
}

pub fn read(folder: &Path) -> Result<Task> {
    let mut task = Task::new(file::name_of(folder), "", folder);
    if folder.join(CASE_FILE).exists() {
        add_case(&mut task, &read_yaml(&folder.join(CASE_FILE))?)?;
    }
    if folder.join(PROMPT_FILE).exists() {
        let prompt = Markdown::read(&folder.join(PROMPT_FILE))?;
        add_limits(&mut task, &prompt.fields);
        task.prompt = prompt.body;
    }

    let mut graders = file::children(&folder.join("graders"));
    graders.retain(|path| file::has_extension(path, &["md"]));
    graders.sort();
    for path in graders {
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
    for grader in case.get("graders").items() {
        task.checks.push(check_of(grader, ""));
    }
    Ok(())
}

fn add_limits(task: &mut Task, fields: &Yaml) {
    task.time_limit = duration_of(fields.get("timeout_seconds")).or(task.time_limit);
    task.max_turns = text_of(fields, "max_turns").parse().ok().or(task.max_turns);
}

/// The check of one grader. In a file of its own, the body is its rubric or its pattern.
fn check_of(grader: &Yaml, body: &str) -> Check {
    let field_or_body = |key| grader.get(key).scalar().unwrap_or(body);
    let mut check = match text_of(grader, "type") {
        "llm" => Check::new(
            field_or_body("criteria").trim(),
            Test::Prose(subject_of(grader.get("focus"))),
        ),
        "regex" => match match_count(text_of(grader, "match")) {
            Some(count) => Check::matches(
                subject_of(grader.get("target")),
                field_or_body("pattern"),
                text_of(grader, "flags"),
                count,
            ),
            None => {
                Check::of_unknown_type(&format!("regex with `match: {}`", text_of(grader, "match")))
            }
        },
        "tool_used" => {
            let count = Count {
                at_least: text_of(grader, "min").parse().unwrap_or(1),
                at_most: text_of(grader, "max").parse().ok(),
            };
            Check::tool_used(
                text_of(grader, "tool"),
                text_of(grader, "input_match"),
                count,
            )
        }
        "tool_order" => order_check(text_of(grader, "before"), text_of(grader, "after")),
        "file_exists" => {
            let must_be_missing = grader.get("exists").flag() == Some(false);
            let count = if must_be_missing {
                Count::NONE
            } else {
                Count::SOME
            };
            Check::file_written(text_of(grader, "path"), count)
        }
        kind => Check::of_unknown_type(kind),
    };

    if text_of(grader, "arm").starts_with("with-") {
        return Check::unusable(check.text, "it is meant only for runs with the skill");
    }
    if let Ok(weight) = text_of(grader, "weight").parse() {
        check.weight = weight;
    }
    check
}

fn order_check(before: &str, after: &str) -> Check {
    let test = Test::ToolOrder {
        before: Tool::named(before),
        after: Tool::named(after),
    };
    Check::new(format!("The tool {before} is used before {after}"), test)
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

fn subject_of(target: &Yaml) -> Subject {
    match (target.scalar(), target.get("path").scalar()) {
        (_, Some(path)) => Subject::Files(path.to_owned()),
        (Some("trace"), _) => Subject::Everything,
        (Some("files"), _) => Subject::FileNames,
        _ => Subject::Answer,
    }
}
