//! One run: a fresh workspace, the agent, and the checks that need no judge.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    time::{Instant, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{
    Bench, ReadyTask, Version, grade,
    grade::RunOutput,
    tasks::{Subject, Test},
};
use crate::core::{
    agent::running::{
        headless::{Ending, Role, RunFolders, Tool, ToolCall},
        transcript,
    },
    sys::{
        error::{At, Error, Result},
        file,
        monitor::Monitor,
        secret, text,
    },
};

/// How many written files a run keeps the text of, and how many characters of each.
const MAX_FILES_KEPT: usize = 30;
const LONGEST_FILE_KEPT: usize = 20_000;
/// How many characters of a tool's arguments are kept, and how many of each end of its result.
const LONGEST_INPUT_KEPT: usize = 300;
const END_OF_RESULT_KEPT: usize = 600;

/// What an agent did with one task and one version. Once it is kept, whatever looks like a credential is hidden.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub ending: Ending,
    pub answer: String,
    /// The tool calls, without those that load the skill, since these would tell a judge which version ran.
    pub calls: Vec<ToolCall>,
    pub files: Vec<WrittenFile>,
    /// Whether the agent loaded the skill.
    pub was_activated: bool,
    /// Whether a shell that nothing confines was pointed at the user's installed copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sought_installed_copy: bool,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
    /// The agent's own time.
    pub seconds: f64,
    pub checks: Vec<Graded>,
}

/// A file that the agent made or changed, or that a judge is to read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WrittenFile {
    pub path: String,
    /// The start of its text, or `None` if it is binary or past `MAX_FILES_KEPT`.
    pub text: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graded {
    pub text: String,
    pub weight: f64,
    pub passed: bool,
    pub reason: String,
}

impl Run {
    /// The run with each of the agent's texts changed.
    pub(super) fn changed_by(&self, change: impl Fn(&str) -> String) -> Self {
        let mut run = self.clone();
        let of_calls = run
            .calls
            .iter_mut()
            .flat_map(|call| [&mut call.input, &mut call.result]);
        let of_files = run.files.iter_mut().filter_map(|file| file.text.as_mut());
        for words in of_calls.chain(of_files).chain([&mut run.answer]) {
            *words = change(words);
        }
        run
    }

    /// What the agent did, for a model to read: its calls with their results, its files and its answer.
    pub fn for_model(&self, most_listed: usize, longest_text: usize) -> String {
        let mut work = "<tool_calls>\n".to_owned();
        for ToolCall {
            tool,
            input,
            result,
        } in self.calls.iter().take(most_listed)
        {
            work += &format!("{tool}: {input}\n<result>{result}</result>\n");
        }
        work += "</tool_calls>\n\n";
        for file in self.files.iter().take(most_listed) {
            let content =
                text::shorten(file.text.as_deref().unwrap_or("(not shown)"), longest_text);
            work += &format!("<file path={:?}>\n{content}\n</file>\n\n", file.path);
        }
        work + &format!(
            "<answer>\n{}\n</answer>\n",
            text::shorten(&self.answer, longest_text)
        )
    }

    /// The share of the checks that passed, by weight.
    pub fn score(&self) -> f64 {
        let mut passed = 0.0;
        let mut total = 0.0;
        for check in &self.checks {
            total += check.weight;
            if check.passed {
                passed += check.weight;
            }
        }
        if total > 0.0 { passed / total } else { 0.0 }
    }
}

impl Bench {
    /// Runs the agent once, and applies the checks that need no judge. It also gives the model that answered.
    pub(super) fn run_once(
        &self,
        ready: &ReadyTask,
        version: &Version,
        monitor: &Monitor,
    ) -> Result<(Run, Option<String>)> {
        let env = self.env();
        let mut place = RunFolders::new(env)?;
        self.set_up_workspace(&place.workspace, ready, version, monitor)?;
        let before = self.stamps(&place.workspace);

        let role = Role::Worker {
            shell: self.options.shell,
            max_turns: ready.max_turns,
            hidden: &self.copies,
        };
        let began = Instant::now();
        let report = self.runs.runner.run(
            env,
            &mut place,
            role,
            &ready.message,
            ready.time_limit,
            monitor,
        )?;
        let seconds = began.elapsed().as_secs_f64();

        let after = self.stamps(&place.workspace);
        let (skill_calls, calls): (Vec<_>, Vec<_>) = report
            .calls
            .into_iter()
            .partition(|call| self.is_about_skills(call));
        let output = RunOutput {
            workspace: &place.workspace,
            ending: report.ending.unwrap_or(Ending::Answered),
            answer: report.answer,
            calls,
            written: after
                .iter()
                .filter(|(path, stamp)| before.get(*path) != Some(stamp))
                .map(|(path, _)| path.clone())
                .collect(),
            created: after
                .keys()
                .filter(|path| !before.contains_key(*path))
                .cloned()
                .collect(),
            files: after.into_keys().collect(),
        };

        // The files are read first, since a check's command may change them.
        let files = files_to_keep(ready, &output);
        let mut checks = Vec::new();
        for check in &ready.task.checks {
            checks.extend(grade::apply(
                env,
                check,
                &output,
                ready.time_limit,
                monitor,
            )?);
        }

        let is_typed = transcript::mentions(&ready.message, &self.folder_name());
        let run = Run {
            ending: output.ending,
            answer: output.answer.clone(),
            calls: output
                .calls
                .iter()
                .map(|call| as_kept(call, &place.workspace))
                .collect(),
            files,
            was_activated: !version.files.leaves.is_empty()
                && (is_typed || skill_calls.iter().any(|call| self.activates(call))),
            sought_installed_copy: output
                .calls
                .iter()
                .any(|call| self.names_installed_copy(call)),
            tokens: report.tokens,
            cost: report.cost,
            seconds,
            checks,
        };
        Ok((
            run.changed_by(|words| secret::without_own_keys(env, words)),
            report.model,
        ))
    }

    /// Fills an empty workspace with the fixtures and the skill, and runs the task's own commands there.
    fn set_up_workspace(
        &self,
        workspace: &Path,
        ready: &ReadyTask,
        version: &Version,
        monitor: &Monitor,
    ) -> Result<()> {
        ready.workspace.write(workspace).at("write", workspace)?;
        for script in &ready.task.setup {
            let output =
                grade::run_script(self.env(), workspace, script, ready.time_limit, monitor)?;
            if output.code != 0 {
                let complaint =
                    text::shorten(&secret::redact(&output.complaint()), LONGEST_INPUT_KEPT);
                let message = format!(
                    "the set-up of the task {} failed: `{script}` exited {}: {complaint}",
                    ready.task.id, output.code
                );
                return Err(
                    Error::failed(message).hint("Install what it needs, or correct the task.")
                );
            }
        }

        if !version.files.leaves.is_empty() {
            let folder = workspace
                .join(self.runs.runner.headless.skills_folder())
                .join(self.folder_name());
            version.files.write(&folder).at("write", &folder)?;
        }
        Ok(())
    }

    /// The size and the time of each file of a workspace, without the skill's.
    fn stamps(&self, workspace: &Path) -> BTreeMap<PathBuf, (u64, Option<SystemTime>)> {
        let skills = workspace.join(self.runs.runner.headless.skills_folder());
        let entries = walkdir::WalkDir::new(workspace)
            .into_iter()
            .filter_entry(|entry| entry.path() != skills && entry.file_name() != ".git");
        let mut stamps = BTreeMap::new();
        for entry in entries.flatten() {
            if let Ok(meta) = entry.metadata()
                && meta.is_file()
                && let Ok(relative) = entry.path().strip_prefix(workspace)
            {
                stamps.insert(relative.to_owned(), (meta.len(), meta.modified().ok()));
            }
        }
        stamps
    }

    pub(super) fn folder_name(&self) -> String {
        file::name_of(file::parent(&self.skill.file.real)).into_owned()
    }

    /// Whether a call loads a skill, or reads one of its files.
    fn is_about_skills(&self, call: &ToolCall) -> bool {
        let is_in_skills = call
            .input
            .contains(self.runs.runner.headless.skills_folder())
            && !self.names_installed_copy(call);
        match call.tool {
            Tool::Skill => true,
            // A command may just as well run one of the skill's scripts, which is work on the task.
            Tool::Shell => is_in_skills && call.input.contains("SKILL.md"),
            _ => is_in_skills,
        }
    }

    fn names_installed_copy(&self, call: &ToolCall) -> bool {
        self.copies.iter().any(|folder| {
            let from_home = folder
                .strip_prefix(self.env().home())
                .map(|inside| format!("~/{}", inside.display()));
            call.input.contains(&*folder.to_string_lossy())
                || from_home.is_ok_and(|path| call.input.contains(&path))
        })
    }

    fn activates(&self, call: &ToolCall) -> bool {
        let folder = self.folder_name();
        if call.tool != Tool::Skill {
            return call.input.contains(&format!("{folder}/SKILL.md"));
        }
        let own_name = self.skill.file.header.name.as_deref().unwrap_or(&folder);
        [own_name, &folder]
            .iter()
            .any(|name| call.input.contains(&format!("\"{name}\"")))
    }
}

/// A call as a run keeps it: without the workspace's path, and shortened. A test's verdict is at the end of its output.
fn as_kept(call: &ToolCall, workspace: &Path) -> ToolCall {
    let top = format!("{}/", workspace.display());
    let mut result = call.result.replace(&top, "");
    if result.len() > 2 * END_OF_RESULT_KEPT {
        let middle = result.floor_char_boundary(END_OF_RESULT_KEPT)
            ..result.ceil_char_boundary(result.len() - END_OF_RESULT_KEPT);
        result.replace_range(middle, "\n[…]\n");
    }
    ToolCall {
        tool: call.tool,
        input: text::shorten(&call.input.replace(&top, ""), LONGEST_INPUT_KEPT),
        result,
    }
}

/// The files that a judge's check names, and then those that were written.
fn files_to_keep(ready: &ReadyTask, output: &RunOutput) -> Vec<WrittenFile> {
    let mut paths = Vec::new();
    for check in &ready.task.checks {
        if let Test::Prose(Subject::Files { glob, .. }) = &check.test {
            paths.extend(grade::matching(glob, &output.files));
        }
    }
    paths.extend(&output.written);

    let mut files: Vec<WrittenFile> = Vec::new();
    let mut seen = HashSet::new();
    for path in paths {
        if !seen.insert(path) {
            continue;
        }
        let text = if files.len() < MAX_FILES_KEPT {
            output.text_of(path)
        } else {
            None
        };
        files.push(WrittenFile {
            path: path.to_string_lossy().into_owned(),
            text: text.map(|text| text::shorten(&text, LONGEST_FILE_KEPT)),
        });
    }
    files
}
