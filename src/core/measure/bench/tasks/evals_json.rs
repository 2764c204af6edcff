//! `evals.json`, as skill-creator, agentskills.io and NVIDIA write it.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::{Check, Count, Fixture, FixtureSource, Subject, Task, malformed};
use crate::core::sys::{error::Result, file, remedy::Remedy, text::regex};

/// One task, with every name that its fields go by.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    id: Option<Id>,
    name: Option<String>,
    eval_name: Option<String>,
    prompt: Option<String>,
    question: Option<String>,
    query: Option<String>,
    task: Option<String>,
    expected_output: Option<String>,
    ground_truth: Option<String>,
    files: Option<Vec<InputFile>>,
    assertions: Option<Assertions>,
    expectations: Option<Assertions>,
    expected_behavior: Option<Assertions>,
    must_not: Option<Vec<String>>,
    should_trigger: Option<bool>,
    model_written: bool,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an id must be a text or a number")]
enum Id {
    Text(String),
    Number(serde_json::Number),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a file must be a path, or have a path and a content"
)]
enum InputFile {
    Path(String),
    Inline { path: String, content: String },
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "checks must be a list of texts or of objects")]
enum Assertions {
    One(String),
    List(Vec<Assertion>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Assertion {
    Prose(String),
    Typed(TypedAssertion),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TypedAssertion {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    description: Option<String>,
    pattern: Option<String>,
    phrase: Option<String>,
    /// A pattern or a phrase, as the type says.
    value: Option<Value>,
}

pub fn read(path: &Path, skill_folder: &Path) -> Result<Vec<Task>> {
    let document: Value =
        serde_json::from_str(&file::read_text(path)?).map_err(|cause| malformed(path, cause))?;
    let list = document
        .get("evals")
        .or(document.get("cases"))
        .unwrap_or(&document);
    let values = match list {
        Value::Array(values) => values.as_slice(),
        Value::Object(_) => std::slice::from_ref(list),
        _ => return Err(malformed(path, "it holds no list of tasks")),
    };

    let mut entries = Vec::new();
    for (value, number) in values.iter().zip(1..) {
        let entry = Entry::deserialize(value)
            .map_err(|cause| malformed(path, format!("in task {number}, {cause}")))?;
        entries.push(entry);
    }
    if !entries.is_empty() && entries.iter().all(Entry::is_trigger) {
        return Err(
            malformed(path, "it is a trigger set, which has no checks").hint(Remedy::RunTriggerSet)
        );
    }

    let numbered = entries.into_iter().zip(1..);
    Ok(numbered
        .map(|(entry, number)| entry.into_task(number, path, skill_folder))
        .collect())
}

impl Entry {
    fn is_trigger(&self) -> bool {
        self.should_trigger.is_some() && self.checks().is_empty() && self.reference().is_none()
    }

    fn reference(&self) -> Option<&String> {
        let texts = [&self.expected_output, &self.ground_truth];
        texts
            .into_iter()
            .flatten()
            .find(|text| !text.trim().is_empty())
    }

    fn checks(&self) -> Vec<Check> {
        let fields = [
            &self.assertions,
            &self.expectations,
            &self.expected_behavior,
        ];
        let mut checks = Vec::new();
        for assertions in fields.into_iter().flatten() {
            match assertions {
                Assertions::One(text) => checks.push(Check::prose(text)),
                Assertions::List(list) => checks.extend(list.iter().map(Assertion::check)),
            }
        }
        for forbidden in self.must_not.iter().flatten() {
            checks.push(Check::prose(&format!("It does not do this: {forbidden}")));
        }
        checks.retain(|check| !check.text.is_empty());
        checks
    }

    fn into_task(self, number: usize, path: &Path, skill_folder: &Path) -> Task {
        let mut checks = self.checks();
        let reference = self.reference().cloned();
        if checks.is_empty()
            && let Some(reference) = &reference
        {
            checks.push(Check::prose(&format!(
                "The result agrees with this: {reference}"
            )));
        }

        checks.extend(Check::for_other_keys(
            self.others.keys(),
            &["description", "tags", "category", "notes"],
        ));
        let id = match (self.id, self.name.or(self.eval_name)) {
            (Some(Id::Text(id)), _) | (_, Some(id)) => id,
            (Some(Id::Number(id)), None) => id.to_string(),
            (None, None) => number.to_string(),
        };
        let prompt = self
            .prompt
            .or(self.question)
            .or(self.query)
            .or(self.task)
            .unwrap_or_default();
        let files = self.files.unwrap_or_default().into_iter();
        Task {
            fixtures: files
                .map(|input| input.into_fixture(path, skill_folder))
                .collect(),
            checks,
            reference,
            is_model_written: self.model_written,
            ..Task::new(id, prompt, path)
        }
    }
}

impl InputFile {
    fn into_fixture(self, task_file: &Path, skill_folder: &Path) -> Fixture {
        let (path, origin) = match self {
            Self::Inline { path, content } => (path, FixtureSource::Text(content)),
            Self::Path(path) => {
                // A path should start at the skill, which is the folder above `evals/`. A few start at `evals/`.
                let evals = file::parent(task_file);
                let origin =
                    FixtureSource::first_of(&[file::parent(evals), evals, skill_folder], &path);
                (path, origin)
            }
        };
        Fixture {
            is_announced: true,
            ..Fixture::new(origin, &path)
        }
    }
}

impl Assertion {
    fn check(&self) -> Check {
        let typed = match self {
            Self::Prose(text) => return Check::prose(text),
            Self::Typed(typed) => typed,
        };
        let words = typed.text.as_ref().or(typed.description.as_ref());
        let negation = regex!("^(?:must_not|does_not|not|no)(?:_|$)");
        let written_kind = typed.kind.replace('-', "_");
        let count = if negation.is_match(&written_kind) {
            Count::NONE
        } else {
            Count::SOME
        };
        let kind = negation.replace(&written_kind, "");
        let value = typed.value.as_ref().and_then(Value::as_str);
        let is_search =
            regex!("^(?:content|regex|pattern|match(?:es)?|contains?(?:_pattern|_phrase)?)?$")
                .is_match(&kind);
        let is_value_plain = regex!("^contains?(?:_phrase)?$").is_match(&kind);
        let check = match (typed.pattern.as_deref(), typed.phrase.as_deref(), value) {
            (Some(pattern), _, _) if is_search => {
                Check::matches(Subject::Answer, pattern, "", count)
            }
            (_, Some(phrase), _) if is_search => Check::contains(Subject::Answer, phrase, count),
            (_, _, Some(phrase)) if is_value_plain => {
                Check::contains(Subject::Answer, phrase, count)
            }
            (_, _, Some(pattern)) if is_search => {
                Check::matches(Subject::Answer, pattern, "", count)
            }
            // Whatever its type, a sentence can be judged.
            _ if count == Count::NONE
                && let Some(words) = words =>
            {
                return Check::prose(&format!("It does not do this: {words}"));
            }
            _ => match words {
                Some(words) => Check::prose(words),
                None => Check::of_unknown_type(&format!("A check of the type \"{}\"", typed.kind)),
            },
        };
        match words {
            Some(words) => Check {
                text: words.clone(),
                ..check
            },
            None => check,
        }
    }
}
