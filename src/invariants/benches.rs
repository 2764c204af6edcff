//! The checks of reading a file of tasks, and an agent's output.

use std::{fs, path::Component};

use foldhash::HashSet;

use super::ENV;
use crate::core::{
    agent::{Agent, Skill, View, running::headless::RunReport},
    measure::bench::{tasks, tasks::fixture},
};

/// Each format's file, and what is named to have it read.
const TASK_FILES: [(&str, &str); 4] = [
    ("evals.json", "evals.json"),
    ("eval.yaml", "eval.yaml"),
    ("case/prompt.md", "case"),
    ("graded/graders/a.md", "graded"),
];

/// In every format, a file is refused or gives tasks that can be told apart, and whose files stay in their workspace.
pub fn task_files(bytes: &[u8]) {
    let scratch = tempfile::tempdir().expect("a temporary folder can be made");
    let folder = scratch.path().join("kiln");
    for inner in ["case", "graded/graders"] {
        fs::create_dir_all(folder.join(inner)).expect("it can be written");
    }
    fs::write(folder.join("graded/prompt.md"), "Fire a mug.").expect("it can be written");
    let skill = Skill::loose(&folder.join("SKILL.md"), View::All);

    for (name, source) in TASK_FILES {
        fs::write(folder.join(name), bytes).expect("it can be written");
        let Ok(tasks) = tasks::load(&ENV, &skill, Some(&folder.join(source))) else {
            continue;
        };
        let ids: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
        assert_eq!(ids.len(), tasks.len());
        for task in &tasks {
            assert!(!task.prompt.trim().is_empty());
            let workspace = fixture::read(&ENV, task, skill.path()).unwrap_or_default();
            for path in workspace.leaves.keys() {
                assert!(
                    path.components()
                        .all(|part| matches!(part, Component::Normal(_)))
                );
            }
        }
    }
}

/// Every agent's reader takes any output, and a line that it cannot read changes nothing.
pub fn streams(bytes: &[u8]) {
    for headless in Agent::all().filter_map(|agent| agent.profile().headless) {
        let mut report = RunReport::default();
        for line in bytes.split(|byte| *byte == b'\n') {
            let before = report.clone();
            if headless.read_event(line, &mut report).is_err() {
                assert_eq!(report, before);
            }
        }
    }
}
