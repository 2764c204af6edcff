//! The formats of tasks, where they are found, and how their checks are applied.

use serde_json::json;

use crate::support::*;

const SKILL: &str = "up/repo/.claude/skills/kiln";

/// The text of each check of the first task's first run, with whether it passed.
fn graded(sandbox: &Sandbox, arguments: &str) -> Vec<(String, bool)> {
    let result = sandbox.json(&format!("bench {arguments} --repeats 1 --yes"));
    let checks = result["tasks"][0]["runs"][0]["checks"].as_array().unwrap();

    let mut graded = Vec::new();
    for check in checks {
        let text = check["text"].as_str().unwrap().to_owned();
        let passed = check["passed"] == true;
        graded.push((text, passed));
    }
    graded
}

fn passes(graded: &[(String, bool)]) -> Vec<bool> {
    graded.iter().map(|(_, passed)| *passed).collect()
}

#[test]
fn evals_json_is_read_in_each_of_its_shapes() {
    let sandbox = Sandbox::new().with(KILN, kiln("Fire."));
    for shape in [
        json!({"evals": [{"id": 1, "prompt": "Fire", "expectations": ["It vents"]}]}),
        json!({"cases": [{"id": "a", "query": "Fire", "assertions": [{"text": "It vents"}]}]}),
        json!([{"question": "Fire", "ground_truth": "Vent", "expected_behavior": ["It vents"]}]),
        json!([{"task": "Fire", "assertions": [{"id": "1.1", "description": "It vents"}]}]),
        json!({"prompt": "Fire", "assertions": "It vents"}),
    ] {
        for text in [
            shape.to_string().into_bytes(),
            format!("\u{feff}{shape}\r\n").into_bytes(),
            utf16(&shape.to_string()),
        ] {
            sandbox.write(&format!("{SKILL}/evals/evals.json"), text);
            let task = &sandbox.json("bench kiln --list")["tasks"][0];
            assert_eq!(task["prompt"], "Fire", "{shape}");
            assert_eq!(column(&task["checks"], "text"), ["It vents"], "{shape}");
        }
    }
}

#[test]
fn a_malformed_file_is_named_with_its_fault() {
    let sandbox = Sandbox::new().with(KILN, kiln("Fire."));
    for (name, text, fault) in [
        ("a.json", "[{", "EOF"),
        (
            "b.json",
            r#"[{"assertions": ["It vents"]}]"#,
            "has no prompt",
        ),
        (
            "c.json",
            r#"[{"query": "Fire", "should_trigger": true}]"#,
            "a trigger set",
        ),
        ("d.yaml", "tasks: []", "neither a list of `scenarios`"),
    ] {
        sandbox.write(name, text);
        sandbox.fails(
            2,
            &format!("bench kiln --list --tasks @ROOT@/{name}"),
            fault,
        );
    }
}

#[test]
fn both_forms_of_eval_yaml_are_checked_and_an_unknown_check_is_left_out() {
    let old = "scenarios:
- prompt: Fire
  setup: {files: [{path: cone.txt, content: six}]}
  assertions:
  - {type: output_contains, value: fact-good}
  - {type: output_not_matches, pattern: 'FACT-(?=G)'}
  - {type: file_contains, path: '*.log', value: six}
  - {type: file_not_exists, path: cone.txt}
  - {type: smells_right}";
    let current = "stimuli:
- prompt: Fire
  environment: {files: [{src: cone.txt, dest: cone.txt}]}
  graders:
  - {type: output-contains, config: {substring: FACT-GOOD}}
  - {type: run-command, config: {command: grep seven fired.log}}
  - {type: run-command, config: {command: grep six fired.log}}";
    let sandbox = Sandbox::new()
        .with(
            "up/repo/plugins/pots/skills/kiln/SKILL.md",
            kiln("FACT-GOOD"),
        )
        .with("up/repo/tests/pots/kiln/eval.yaml", old)
        .with("up/repo/cone.txt", "six")
        .with("up/repo/eval.yaml", current)
        .with_agent("claude", "cp cone.txt fired.log");

    let skill = "plugins/pots/skills/kiln";
    assert_eq!(passes(&graded(&sandbox, skill)), [true, false, true, false]);
    sandbox.says(
        &format!("bench {skill} --dry-run"),
        "\"smells_right\": skilldeck has no check of this type",
    );

    let without_commands = graded(&sandbox, &format!("{skill} --tasks eval.yaml"));
    assert_eq!(passes(&without_commands), [true]);
    let with_commands = graded(&sandbox, &format!("{skill} --tasks eval.yaml --run"));
    assert_eq!(passes(&with_commands), [true, false, true]);
}

#[test]
fn a_plugins_cases_are_found_and_activation_is_never_scored() {
    let case = "up/repo/pots/evals/mug";
    let sandbox = Sandbox::new()
        .with("up/repo/pots/.claude-plugin/plugin.json", "{}")
        .with("up/repo/pots/skills/kiln/SKILL.md", kiln("FACT-GOOD"))
        .with(
            &format!("{case}/prompt.md"),
            "---\r\nmax_turns: 5\r\n---\r\nFire a mug\r\n",
        )
        .with(
            &format!("{case}/graders/a.md"),
            "---\ntype: regex\nflags: i\n---\nfact-\\w+\n",
        )
        .with(
            &format!("{case}/graders/b.md"),
            "---\ntype: tool_used\ntool: Skill\n---\n",
        )
        .with(
            &format!("{case}/graders/c.md"),
            "---\ntype: tool_used\ntool: Write\nmin: 3\n---\n",
        )
        .with_agent("claude", "");
    assert_eq!(
        graded(&sandbox, "pots/skills/kiln"),
        [
            ("The answer matches /fact-\\w+/".into(), true),
            ("The tool Write is used at least 3 times".into(), false)
        ]
    );
}

/// The score of a Claude Code that answers "done" and writes `Done` into `out.txt` with its tool Write.
fn score_on(path: &str, tasks: &str) -> serde_json::Value {
    let works = r#"echo Done > out.txt
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Write","input":{"file_path":"out.txt"}}]}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"done"}'; exit"#;
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(path, tasks)
        .with_agent("claude", works);
    sandbox.json(&format!(
        "bench kiln --tasks @ROOT@/{path} --repeats 1 --yes"
    ))["score"]
        .clone()
}

#[test]
fn a_check_means_what_its_formats_owner_means() {
    let dotnet = |check: &str| {
        (
            "t/eval.yaml",
            format!("scenarios: [{{prompt: Go, assertions: [{check}]}}]"),
        )
    };
    let vally = |check: &str| {
        (
            "t/eval.yaml",
            format!("stimuli: [{{prompt: Go, graders: [{check}]}}]"),
        )
    };
    let claude = |check: &str| {
        (
            "t/case.yaml",
            format!("execution: {{prompt: Go}}\ngraders: [{check}]"),
        )
    };
    let json = |check: &str| {
        (
            "t/evals.json",
            format!(r#"[{{"prompt": "Go", "assertions": [{check}]}}]"#),
        )
    };
    let (path, weighed) = vally("{type: completed}, {type: file-exists, config: {path: none}}");
    for ((path, tasks), score) in [
        (
            dotnet("{type: file_contains, path: out.txt, value: done}"),
            0.0,
        ),
        (
            dotnet("{type: file_not_contains, path: none, value: x}"),
            0.0,
        ),
        (
            vally("{type: file-not-contains, config: {path: none, value: x}}"),
            1.0,
        ),
        (
            vally("{type: output-not-contains, config: {substring: done, negate: true}}"),
            0.0,
        ),
        (
            (
                path,
                weighed + "\nscoring: {weights: {completed: 3, file-exists: 1}}",
            ),
            0.75,
        ),
        (claude("{type: tool_used, tool: Edit, min: 0, max: 0}"), 1.0),
        (
            claude(
                "{type: regex, match: not_contains, pattern: x, target: {source: file, path: none}}",
            ),
            0.0,
        ),
        (claude("{type: file_exists, path: '[o]ut.txt'}"), 0.0),
        (json(r#"{"type": "must_not", "pattern": "do.e"}"#), 0.0),
        (json(r#"{"type": "content", "value": "do.e"}"#), 1.0),
    ] {
        assert_eq!(score_on(path, &tasks), score, "{tasks}");
    }
}
