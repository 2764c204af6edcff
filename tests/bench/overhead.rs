//! What a bench adds to the agent's own time: `cargo bench --bench overhead`.

#[path = "../support/mod.rs"]
mod support;

use std::time::Instant;

use serde_json::json;
use support::*;

const TASKS: usize = 10;
/// The stand-in takes a second. A real agent takes about that long when its model answers at once.
const PRELUDE: &str = "sleep 1; echo done > out.txt";

/// Makes a skill of 50 files, and tasks that each bring a fixture of 100 KB.
fn sandbox_with_tasks() -> Sandbox {
    let sandbox = Sandbox::new()
        .with(KILN, kiln("FACT-GOOD"))
        .with_agent("claude", PRELUDE);
    let beside_skill = |name: &str| KILN.replace("SKILL.md", name);
    for number in 0..50 {
        sandbox.write(
            &beside_skill(&format!("references/{number}.md")),
            "Words. ".repeat(1000),
        );
    }
    sandbox.write(&beside_skill("evals/log.txt"), "Cone six.\n".repeat(10_000));

    let mut tasks = Vec::new();
    for number in 0..TASKS {
        tasks.push(json!({
            "prompt": format!("Fire {number}"),
            "files": ["evals/log.txt"],
            "assertions": [{"pattern": "FACT-\\w+"}],
        }));
    }
    sandbox.write(&beside_skill("evals/evals.json"), json!(tasks).to_string());
    sandbox
}

fn main() {
    let sandbox = sandbox_with_tasks();
    let runs = 2 * TASKS;

    let began = Instant::now();
    for _ in 0..runs {
        assert!(sandbox.command("claude").output().unwrap().status.success());
    }
    let alone = began.elapsed().as_secs_f64();

    let began = Instant::now();
    assert_eq!(
        sandbox.json("bench kiln --repeats 1 --jobs 1 --yes")["runs"],
        runs
    );
    let added = began.elapsed().as_secs_f64() - alone;

    println!(
        "{runs} runs take the agent {alone:.1} s; a bench adds {:.0} ms a run, or {:.1}%",
        added * 1000.0 / runs as f64,
        added / alone * 100.0
    );
}
