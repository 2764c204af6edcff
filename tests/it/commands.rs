//! What each command prints and how it exits on the demo, as text and as JSON.

use insta::assert_snapshot;
use regex::Regex;

use crate::support::*;

/// Puts a placeholder in the place of whatever differs from one run to the next.
fn with_placeholders(sandbox: &Sandbox, output: &str) -> String {
    let demo_home = format!("{}/[^/]+", regex::escape(&sandbox.path("tmp")));
    let replacements = [
        (demo_home.as_str(), "HOME"),
        (&regex::escape(&sandbox.binary.to_string_lossy()), "PROGRAM"),
        (r"20\d\d-\d\d-\d\d(?:T[\d:.]+Z?| \d\d:\d\d)?", "DATE"),
        (r"\b[0-9a-f]{40,64}\b|\b[0-9a-f]{12}\b", "HASH"),
        (r"(?m)^[0-9a-f]{7,8}  DATE", "HASH  DATE"),
    ];
    let mut output = output.to_owned();
    for (pattern, name) in replacements {
        output = Regex::new(pattern)
            .unwrap()
            .replace_all(&output, name)
            .into_owned();
    }
    output
}

/// Writes one line for each field of a JSON object, and for each row of a list in it.
fn json_as_lines(json: &str) -> String {
    let Ok(serde_json::Value::Object(fields)) = serde_json::from_str(json) else {
        return json.to_owned();
    };
    let mut lines = String::new();
    for (name, value) in fields {
        match value.as_array() {
            Some(rows) if rows.iter().any(serde_json::Value::is_object) => {
                for row in rows {
                    lines += &format!("{name}[]: {row}\n");
                }
            }
            _ => lines += &format!("{name}: {value}\n"),
        }
    }
    lines
}

/// Runs each command line on a demo of its own, as text and as JSON.
fn record(lines: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let mut record = String::new();
    for line in lines {
        let text = sandbox.feed(&format!("--demo {line}"), "");
        record += &format!(
            "$ skilldeck {line}\n{}--- stderr\n{}--- exit {}\n",
            text.out, text.err, text.code
        );
        let json = sandbox.feed(&format!("--demo --json {line}"), "");
        record += &format!(
            "--- json\n{}--- exit {}\n\n",
            json_as_lines(&json.out),
            json.code
        );
    }
    with_placeholders(&sandbox, &record)
}

#[test]
fn list() {
    assert_snapshot!("list", record(&["list", "list --host codex"]));
}

#[test]
fn show() {
    assert_snapshot!(
        "show",
        record(&[
            "show ship",
            "show frontend",
            "show changelog",
            "show live-widget",
            "show regex",
            "show fronted"
        ])
    );
}

#[test]
fn render() {
    assert_snapshot!(
        "render",
        record(&[
            "render frontend --args login",
            "render frontend --optimized",
            "render ship --optimized"
        ])
    );
}

#[test]
fn catalog() {
    assert_snapshot!(
        "catalog",
        record(&["catalog", "catalog --host claude --budget 7150"])
    );
}

#[test]
fn check() {
    assert_snapshot!(
        "check",
        record(&["check", "check payments --fix --yes", "check ship --strict"])
    );
}

#[test]
fn doctor() {
    assert_snapshot!(
        "doctor",
        record(&["doctor", "doctor --fix invalid-yaml --yes"])
    );
}

#[test]
fn search() {
    assert_snapshot!(
        "search",
        record(&["search slow program --limit 2", "search zzzqqq"])
    );
}

#[test]
fn usage() {
    assert_snapshot!("usage", record(&["usage"]));
}

#[test]
fn activity() {
    assert_snapshot!(
        "activity",
        record(&[
            "activity",
            "activity frontend --objections",
            "activity review --requests --limit 4",
            "activity show nothing"
        ])
    );
}

#[test]
fn author() {
    assert_snapshot!(
        "author",
        record(&["split frontend", "pack profiling --dry-run"])
    );
}

#[test]
fn r#move() {
    assert_snapshot!("move", record(&["move profiling --to project --dry-run"]));
}

#[test]
fn eval() {
    assert_snapshot!(
        "eval",
        record(&["eval frontend --judge proxy", "eval ship"])
    );
}

#[test]
fn memory() {
    assert_snapshot!(
        "memory",
        record(&[
            "memory list",
            "memory show frontend",
            "memory show review",
            "memory inject frontend",
            "memory add frontend 'Label every input' --dry-run",
            "memory remove frontend 1 --dry-run",
            "memory move frontend 1 --to user --dry-run",
            "memory repair review --dry-run",
            "memory enable review --dry-run",
            "memory enable sales-chart",
            "memory edit frontend --stdin",
            "memory log frontend",
            "memory restore frontend HEAD"
        ])
    );
}

#[test]
fn context() {
    assert_snapshot!("context", record(&["context"]));
}

#[test]
fn reflect() {
    assert_snapshot!(
        "reflect",
        record(&[
            "reflect",
            "reflect --recent",
            "reflect accept nothing",
            "reflect dismiss nothing"
        ])
    );
}

#[test]
fn hook() {
    assert_snapshot!(
        "hook",
        record(&[
            "hook install --dry-run",
            "hook uninstall --yes",
            "hook status"
        ])
    );
}

#[test]
fn new() {
    assert_snapshot!(
        "new",
        record(&[
            "new glaze --project --description 'Mixes glazes'",
            "new ship --project"
        ])
    );
}

#[test]
fn add() {
    assert_snapshot!(
        "add",
        record(&[
            "add ~/team-skills --list",
            "add ~/team-skills",
            "add ~/team-skills --skill nothing",
            "add ~/team-skills --skill security --project --dry-run",
            "add ~/team-skills/translations --yes"
        ])
    );
}

#[test]
fn update() {
    assert_snapshot!(
        "update",
        record(&["update --check", "update --yes", "update ship"])
    );
}

#[test]
fn restore() {
    assert_snapshot!("restore", record(&["restore"]));
}

#[test]
fn remove() {
    assert_snapshot!(
        "remove",
        record(&["remove testing --yes", "remove ship", "remove sales-chart"])
    );
}

#[test]
fn toggle() {
    assert_snapshot!(
        "toggle",
        record(&[
            "disable ship --dry-run",
            "enable regex --yes",
            "disable sales-chart",
            "enable ship --host codex --yes"
        ])
    );
}

#[test]
fn wave() {
    assert_snapshot!(
        "wave",
        record(&[
            "preflight",
            "preflight nothing",
            "provision feature --step nothing --adapter claude --workspace ws --yes"
        ])
    );
}

#[test]
fn optimize() {
    assert_snapshot!(
        "optimize",
        record(&[
            "score-skill frontend",
            "optimize ship --tidy",
            "optimize ship --instruction shorter",
            "optimize frontend --candidate ~/drafts/frontend.md --score-before 0.5 --score-after 0.6",
            "optimize release-notes --candidate ~/drafts/release-notes.md",
            "optimize frontend --write-source --yes",
            "optimize ship --write-source --yes",
            "optimized-status",
            "optimized-status --artifacts ignore"
        ])
    );
}

#[test]
fn bench() {
    assert_snapshot!(
        "bench",
        record(&[
            "bench frontend --list",
            "bench frontend",
            "bench ship",
            "optimize ship --tidy --repeats 2"
        ])
    );
}

#[test]
fn build() {
    assert_snapshot!("build", record(&["build"]));
}

#[test]
fn undo() {
    assert_snapshot!(
        "undo",
        record(&["undo", "undo --list", "undo --forget --yes"])
    );
}
