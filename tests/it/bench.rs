//! `bench` and `optimize --tasks`, with stand-ins that replay the real agents' output.

use serde_json::{Value, json};

use crate::support::*;

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
const TASKS: &str = "up/repo/.claude/skills/kiln/evals/evals.json";
const BENCH: &str = "bench kiln --repeats 1 --yes";
const PLAIN: &str = "# Kiln\n\nLoad the shelves from the bottom up.\nFire slowly to cone six.\nLet it cool overnight.";
/// A stand-in's prelude that has it answer as a judge, who passes what says FACT-GOOD.
const JUDGE: &str = r#"case $prompt in
    *"<answer>"*FACT-GOOD*) reply='{"checks":[{"number":1,"passed":true,"reason":"It does."}]}';;
    *"<answer>"*) reply='{"checks":[{"number":1,"passed":false,"reason":"It does not."}]}';;
esac"#;

/// Makes the text of a task file in which every task has this one check.
fn tasks_with(count: usize, check: Value) -> String {
    let mut tasks = Vec::new();
    for number in 0..count {
        tasks.push(json!({"prompt": format!("Fire BATCH{number:02}."), "assertions": [check]}));
    }
    Value::Array(tasks).to_string()
}

/// Makes tasks that pass where the skill says FACT-GOOD.
fn tasks(count: usize) -> String {
    tasks_with(count, json!({"phrase": "FACT-GOOD"}))
}

fn with_skill(body: &str, task_count: usize) -> Sandbox {
    Sandbox::new()
        .with(KILN, kiln(body))
        .with(TASKS, tasks(task_count))
}

#[test]
fn each_agents_output_gives_the_answer_the_activation_and_the_tokens() {
    for (agent, tokens) in AGENTS.into_iter().zip([440, 440, 550, 440]) {
        let sandbox = with_skill("FACT-GOOD", 4).with_agent(agent, "echo done > out.txt");
        let before = sandbox.tree(PROJECT);
        let result = sandbox.json(BENCH);
        assert_eq!(result["verdict"], "better", "{agent}");
        assert_eq!(result["score"], 1.0);
        assert_eq!(result["baseline_score"], 0.0);
        assert_eq!(result["p"], 0.0625);

        let run = &result["tasks"][0]["runs"][0];
        assert_eq!(run["tokens"], tokens, "{agent}");
        assert_eq!(run["was_activated"], true, "{agent}");
        assert_eq!(run["files"], json!([{"path": "out.txt", "text": "done\n"}]));
        assert_eq!(sandbox.tree(PROJECT), before);
        assert!(sandbox.tree("tmp").is_empty());
    }
}

#[test]
fn a_failed_login_and_an_unknown_format_are_errors() {
    for agent in AGENTS {
        let fails = format!(r#"cat "$streams/{agent}-auth-error.jsonl"; exit 1"#);
        let sandbox = with_skill(PLAIN, 4).with_agent(agent, &fails);
        sandbox.fails(2, BENCH, "authentication_error");

        let sandbox = sandbox.with_agent(agent, "echo Hello; exit");
        sandbox.fails(2, BENCH, "a format that skilldeck does not know");
    }
    with_skill(PLAIN, 4).fails(2, BENCH, "no agent that can run tasks");
}

#[test]
fn only_what_is_missing_is_paid_for() {
    let sandbox =
        with_skill("FACT-GOOD", 4).with_agent("claude", "case $prompt in *BATCH02*) exit 9;; esac");
    sandbox.fails(
        2,
        &format!("{BENCH} --jobs 1"),
        "The runs that finished are kept",
    );

    let sandbox = sandbox.with_agent("claude", "");
    sandbox.fails(2, &format!("{BENCH} --max-runs 3"), "this needs 4 runs");
    assert_eq!(sandbox.json(BENCH)["runs"], 4);
    assert_eq!(sandbox.json(BENCH)["runs"], 0);

    sandbox.write(&KILN.replace("SKILL.md", "cones.md"), "Six");
    assert_eq!(sandbox.json(BENCH)["runs"], 4);
    assert_eq!(sandbox.json(&format!("{BENCH} --fresh"))["runs"], 8);
}

#[test]
fn a_skill_is_compared_with_a_revision_or_without_its_learnings() {
    let sandbox = with_skill("FACT-GOOD", 4).with_agent("claude", "");
    sandbox.commit(PROJECT);
    sandbox.write(KILN, kiln(PLAIN));
    sandbox.fails(1, &format!("{BENCH} --against HEAD"), "worse");
    sandbox.fails(
        2,
        &format!("{BENCH} --against nowhere"),
        "neither a file nor a revision",
    );
    assert_eq!(sandbox.json(BENCH)["verdict"], "unclear");

    sandbox.write(MEMORY, "## Learnings\n- FACT-GOOD\n");
    assert_eq!(
        sandbox.json(&format!("{BENCH} --against no-learnings"))["verdict"],
        "better"
    );

    sandbox.write(TASKS, tasks(3));
    assert_eq!(sandbox.json(BENCH)["verdict"], "too-few-tasks");
}

#[test]
fn nothing_runs_without_consent_and_no_command_without_its_own() {
    let with_setup = "scenarios:\n- prompt: Fire\n  setup: {commands: [touch @ROOT@/ran]}\n  assertions: [{type: exit_success}]";
    let sandbox = with_skill(PLAIN, 4)
        .with("eval.yaml", with_setup)
        .with_agent("claude", "");
    sandbox.fails(2, "bench kiln", "needs your consent");
    sandbox.says("bench kiln --dry-run", "24 to pay for");
    sandbox.fails(
        2,
        &format!("{BENCH} --tasks @ROOT@/eval.yaml"),
        "commands are not allowed",
    );
    assert!(!sandbox.exists("bin/prompts"));
    assert!(!sandbox.exists("ran"));

    sandbox.ok(&format!("{BENCH} --tasks @ROOT@/eval.yaml --run"));
    assert!(sandbox.exists("ran"));
}

#[test]
fn the_agent_sees_no_check_and_the_judge_no_version() {
    let prelude = format!("grep -rl glossy . >> @ROOT@/leaks\n{JUDGE}");
    let sandbox = with_skill("FACT-GOOD", 0)
        .with(TASKS, tasks_with(4, json!("The pot is glossy")))
        .with_agent("claude", &prelude);
    assert_eq!(sandbox.json(BENCH)["verdict"], "better");
    assert_eq!(sandbox.read("leaks"), "");
    assert!(!sandbox.read("bin/prompts").contains("kiln"));
}

#[test]
fn a_judges_outage_costs_no_run_and_fails_no_task() {
    let sandbox = with_skill("FACT-GOOD", 0)
        .with(TASKS, tasks_with(4, json!("The pot is glossy")))
        .with(CONFIG, "[model]\ncommand = 'exit 3'")
        .with_agent("claude", JUDGE);
    sandbox.fails(2, &format!("{BENCH} --jobs 1"), "the judge failed");

    sandbox.write(CONFIG, "");
    let result = sandbox.json(BENCH);
    assert_eq!(result["verdict"], "better");
    assert_eq!(result["runs"], 7);
}

#[test]
fn a_fixture_stays_within_the_repository_and_the_workspace() {
    let sandbox = with_skill(PLAIN, 0)
        .with("home/secret", "s")
        .with_agent("claude", "");
    sandbox.link("up/repo/link", "@ROOT@/home/secret");
    for (file, fault) in [
        ("{src: ../../home/secret, dest: a}", "comes from outside"),
        ("{src: link, dest: a}", "comes from outside"),
        ("{src: eval.yaml, dest: ../a}", "land outside"),
    ] {
        let stimulus = format!(
            "stimuli:\n- prompt: Fire\n  rubric: [Good]\n  environment: {{files: [{file}]}}"
        );
        sandbox.write("up/repo/eval.yaml", stimulus);
        sandbox.fails(2, &format!("{BENCH} --tasks eval.yaml"), fault);
    }
    assert!(!sandbox.exists("bin/prompts"));
}

/// Makes a sandbox whose model always proposes to append this text, and logs its prompts in `seen`.
fn with_rewriter(addition: &str) -> Sandbox {
    with_skill(PLAIN, 9)
        .with(
            "reply",
            json!({"edits": [{"op": "append", "content": addition}]}).to_string(),
        )
        .with(
            CONFIG,
            "[model]\ncommand = 'cat >> @ROOT@/seen; cat @ROOT@/reply'",
        )
        .with_agent("claude", "")
}

#[test]
fn an_edit_is_chosen_on_training_tasks_and_tested_on_the_others() {
    let sandbox = with_rewriter("FACT-GOOD");
    let judged = sandbox.json("optimize kiln --tasks --repeats 1 --yes");
    assert_eq!(judged["accepted"], true);
    assert_eq!(judged["proof"]["comparison"]["tasks"], 5);
    assert_eq!(sandbox.read("seen").matches("BATCH").count(), 4);
    assert_eq!(sandbox.read(KILN), kiln(PLAIN));
    assert_eq!(sandbox.json("show kiln")["optimization"], "optimized");
}

#[test]
fn a_useless_edit_is_shown_to_the_rewriter_and_never_recorded() {
    let sandbox = with_rewriter("Be careful.");
    let line = "optimize kiln --tasks --repeats 1 --rounds 2 --yes";
    sandbox.fails(1, line, "no edit did better");
    assert!(sandbox.read("seen").contains("These edits did not help"));
    assert_eq!(sandbox.json(line)["accepted"], false);
    assert!(!sandbox.exists("up/repo/.specmem"));

    sandbox.write(TASKS, tasks(5));
    sandbox.fails(2, line, "5 tasks to hold out and more to train on");
}

#[test]
fn only_a_measurement_lets_a_gutted_skill_through() {
    let steps: String = (0..40)
        .map(|step| format!("Hold shelf {step} steady.\n"))
        .collect();
    let sandbox = with_skill(&format!("# Kiln\nFACT-GOOD\n{steps}"), 5).with_agent("claude", "");
    let offer = "optimize kiln --candidate @ROOT@/new.md";
    let measure = format!("{offer} --tasks --repeats 1 --yes");

    sandbox.write("new.md", kiln("# Kiln\nBananas are yellow."));
    sandbox.fails(1, offer, "under a quarter");
    sandbox.fails(1, &measure, "worse");

    sandbox.write("new.md", kiln(&format!("# Kiln\n{steps}```sh\nfire")));
    sandbox.fails(1, offer, "ends inside a code fence");

    sandbox.write("new.md", kiln("# Kiln\nFACT-GOOD"));
    sandbox.says(&measure, "could have missed a loss of up to 0.37");
}

#[test]
fn the_agent_stands_in_for_a_model_after_consent() {
    let sandbox = Sandbox::new().with(KILN, kiln(PLAIN)).with_agent(
        "claude",
        r#"reply='{"evals":[{"prompt":"Fire a mug","assertions":["It vents"]}]}'"#,
    );
    sandbox.fails(
        2,
        "optimize kiln --instruction shorter",
        "Claude Code can stand in",
    );
    assert!(!sandbox.exists("bin/prompts"));
    sandbox.ok("bench kiln --draft 1 --yes");
    sandbox.says("bench kiln --list", "drafted-1.1 (model-written)");
}

#[test]
fn a_kept_run_of_version_1_still_counts() {
    let sandbox = with_skill(PLAIN, 1).with_agent("claude", "");
    sandbox.ok(BENCH);
    let runs = "home/.local/state/skilldeck/runs";
    for name in sandbox.tree(runs).keys() {
        sandbox.write(
            &format!("{runs}/{}", name.display()),
            fixture("stored/1/run.json"),
        );
    }
    let result = sandbox.json(BENCH);
    assert_eq!(result["runs"], 0);
    assert_eq!(result["score"], 0.75);
}
