//! The score, the gate and the artifacts.

use serde_json::{Value, json};

use crate::{
    server::{Answer, KEY, Server, chat},
    support::*,
};

/// The command that offers `new.md` as a candidate, with scores that say it is better.
const OFFER_WITH_SCORES: &str =
    "optimize kiln --candidate @ROOT@/new.md --score-before 0.62 --score-after 0.74";

const REWRITE: &str = "optimize kiln --instruction x";

/// Makes the text of "kiln" before it is optimized.
pub fn source() -> String {
    kiln(
        "# Kiln\n\nLoad the shelves from the bottom up.\nFire slowly to cone six.\nLet it cool overnight.",
    )
}

/// Makes a candidate for it that is one word shorter.
pub fn better() -> String {
    source().replace("Fire slowly", "Fire")
}

/// Gives one field of the first skill's optimization status.
fn status(sandbox: &Sandbox, field: &str) -> String {
    let report = sandbox.json("optimized-status");
    report["skills"][0][field].as_str().unwrap().to_owned()
}

/// Writes the artifact that SpecMem left for a recorded skill, if any, as if the project had moved.
fn write_moved_artifact(sandbox: &Sandbox, name: &str, case: &Value) {
    let Some(files) = case["artifact"].as_object() else {
        return;
    };
    let folder = format!("{PROJECT}/.specmem/skillopt/{name}-000000000000");
    for (file, text) in files {
        let text = text.as_str().unwrap().replace("@PROJECT@", "/elsewhere");
        sandbox.write(&format!("{folder}/{file}"), text);
    }
}

/// Gives the state that a recorded skill must have: SpecMem's, except where skilldeck differs.
fn expected_state<'a>(name: &str, case: &'a Value) -> &'a str {
    match name {
        // Without a readable report, a moved artifact folder cannot be matched to its skill.
        "invalid-dry-run" | "invalid-bad-json" => "raw",
        "optimized-best-edited" | "optimized-bloated" | "optimized-no-frontmatter" => "invalid",
        _ => case["specmem_state"].as_str().unwrap(),
    }
}

#[test]
fn scores_and_states_are_specmems_even_after_a_move() {
    let recorded: Value = serde_json::from_str(&fixture("specmem.json")).unwrap();
    let sandbox = Sandbox::new();

    for case in recorded["scores"].as_array().unwrap() {
        sandbox.write("one/SKILL.md", case["text"].as_str().unwrap());
        let score = sandbox.json("score-skill @ROOT@/one")["score"].as_f64();
        assert_eq!(score, case["score"].as_f64(), "{}", case["name"]);
    }

    for case in recorded["skills"].as_array().unwrap() {
        let path = case["path"].as_str().unwrap();
        let name = path.split('/').nth(2).unwrap();
        sandbox.write(&format!("{PROJECT}/{path}"), case["text"].as_str().unwrap());
        write_moved_artifact(&sandbox, name, case);

        let shown = sandbox.json(&format!("show {path}"));
        assert_eq!(shown["optimization"], expected_state(name, case), "{name}");
    }
}

#[test]
fn a_rejection_names_its_rule_and_undo_brings_the_best_back() {
    let with_loader = |text: &str| format!("{text}!`{ONE_LINER}`\n");
    let original = with_loader(&source());
    let improved = with_loader(&better());
    let sandbox = Sandbox::new()
        .with(KILN, &original)
        .with("new.md", &improved);

    let offer = "optimize kiln --candidate @ROOT@/new.md";
    sandbox.fails(1, offer, "the static score must improve");
    sandbox.fails(
        2,
        &format!("{offer} --score-after inf"),
        "not a finite number",
    );
    sandbox.ok(OFFER_WITH_SCORES);

    let renamed = improved.replace("name: kiln", "name: oven");
    let markers = "<<<<<<< a\n=======\n>>>>>>> b\n";
    let repeats = "Again.\n".repeat(40);
    let steps: String = (0..900)
        .map(|step| format!("Step {step} of many.\n"))
        .collect();
    let failures = [
        (String::new(), "empty"),
        (original, "identical"),
        (better(), "drops a memory loader"),
        (renamed, "changes the name"),
        (with_loader("# Kiln\n"), "lost its frontmatter"),
        (format!("{improved}{markers}"), "conflict markers"),
        (format!("{improved}{repeats}"), "duplicates"),
        (format!("{improved}{steps}"), "twice the source"),
    ];
    for (candidate, rule) in failures {
        sandbox.write("new.md", candidate);
        sandbox.fails(1, OFFER_WITH_SCORES, rule);
        assert_eq!(status(&sandbox, "state"), "rejected");

        sandbox.ok("undo --yes");
        assert_eq!(status(&sandbox, "state"), "optimized");
    }

    sandbox.write("up/repo/AGENTS.md", "# Rules\n");
    sandbox.fails(1, "optimize AGENTS.md --tidy", "is no skill");
}

#[test]
fn tidying_spares_code_and_promotion_keeps_the_rest() {
    let header = "---\nname: kiln\n# keep me\ndescription: Fires pots\nx-studio: {shelf: 2}\n---\n";
    let said = "Open the door only once the kiln is quite cold.\n";
    let code = "```\na\n\n\n\n|  b  |\n```\n";
    let untidy = format!(
        "{header}# Kiln\n\n{said}\n\n\n## Empty\n\n## Table\n\n| a    | `b  c` |\n|------|---|\n\n{said}\n{code}"
    );
    let tidy = format!(
        "{header}# Kiln\n\n{said}\n## Empty\n\n## Table\n\n| a | `b  c` |\n|---|---|\n\n{said}\n{code}"
    );
    let sandbox = Sandbox::new().with(KILN, untidy.replace('\n', "\r\n"));

    let report = sandbox.ok("optimize kiln --tidy --write-source --yes");
    assert!(report.contains("saved"));
    assert_eq!(sandbox.read(KILN), tidy.replace('\n', "\r\n"));
    assert!(status(&sandbox, "reason").starts_with("promoted"));
}

#[test]
fn a_dry_run_waits_and_keeps_its_rule() {
    let mut sandbox = Sandbox::new().with(KILN, source());
    let answers = vec![
        Answer::new(429, ""),
        Answer::new(503, ""),
        chat(&format!("```markdown\n{}```", better()), "stop"),
    ];
    let server = Server::model(&mut sandbox, answers);

    let held = sandbox.json("optimize kiln --instruction tighten --dry-run");
    let requests = server.requests();
    assert!(requests[2].contains(&format!("Bearer {KEY}")));
    assert!(requests[2].contains("tighten"));
    let reason = status(&sandbox, "reason");
    assert_eq!(reason, "no optimized version; a candidate waits");

    let candidate = &held["candidate_path"];
    sandbox.ok(&format!("optimize kiln --candidate {candidate}"));
    assert_eq!(status(&sandbox, "reason"), "accepted and current");
}

#[test]
fn a_model_can_neither_add_power_nor_damage_the_artifact() {
    let mut sandbox = Sandbox::new().with(KILN, source()).with("new.md", better());
    sandbox.fails(2, REWRITE, "no model is set up");
    sandbox.ok(OFFER_WITH_SCORES);

    let refusal = json!({"error": {"message": format!("Wrong key {KEY}")}});
    let with_command = format!("{}!`ls`", better());
    let with_tools = better().replace("pots\n", "pots\nallowed-tools: Bash\n");
    let answers = vec![
        Answer::new(401, refusal.to_string()),
        chat(&better(), "length"),
        chat("", "stop"),
        chat(&with_command, "stop"),
        chat(&with_tools, "stop"),
    ];
    Server::model(&mut sandbox, answers);

    for cause in ["Wrong key [hidden]", "cut off", "empty"] {
        sandbox.fails(2, REWRITE, cause);
        assert_eq!(status(&sandbox, "state"), "optimized");
    }
    for rule in ["adds the command", "widens allowed-tools"] {
        sandbox.fails(1, REWRITE, rule);
    }
}

#[test]
fn commands_serve_as_the_model_and_as_the_evaluator() {
    let sandbox = Sandbox::new()
        .with(KILN, source())
        .with("new.md", better())
        .with(CONFIG, "[model]\ncommand = 'cat @ROOT@/new.md'");
    let evaluator = "echo noise; grep -q slowly \"$1\" && echo 0.4 || echo 'score: 0.9'";
    sandbox.script("measure", evaluator);

    let judged = sandbox.json("optimize kiln --instruction x --evaluator-command @ROOT@/measure");
    assert_eq!(judged["accepted"], true);
    assert_eq!(judged["score_before"], json!(0.4));
    assert_eq!(judged["score_after"], json!(0.9));

    let edits_the_source =
        format!("[model]\ncommand = 'echo more >> @ROOT@/{KILN}; cat @ROOT@/new.md'");
    sandbox.write(CONFIG, edits_the_source);
    sandbox.fails(1, REWRITE, "the source changed");
}

#[test]
fn shared_artifacts_work_in_a_clone_and_the_build_keeps_other_blocks() {
    let memory_path = "up/repo/.specmem/agent_memory.json";
    let their_memory = r#"{"blocks": [{"id": "theirs", "type": "task"}]}"#;
    let sandbox = Sandbox::new()
        .with(KILN, source())
        .with("new.md", better())
        .with("up/repo/.gitignore", ".specmem/\n")
        .with(memory_path, their_memory);
    sandbox.ok(OFFER_WITH_SCORES);
    assert_eq!(sandbox.json("optimized-status")["policy"], "source-only");

    sandbox.ok("optimized-status --artifacts share");
    sandbox.commit(PROJECT);
    sandbox.git("up", &["clone", "-q", "repo", "clone"]);
    assert_eq!(sandbox.tree("up/clone/.specmem").len(), 2);
    let in_clone = sandbox.json("show kiln -C ../clone");
    assert_eq!(in_clone["optimization"], "optimized");

    sandbox.ok("build");
    sandbox.ok("build --optimize-skills");
    let memory: Value = serde_json::from_str(&sandbox.read(memory_path)).unwrap();
    let blocks = &memory["blocks"];
    assert_eq!(column(blocks, "type"), ["task", "knowledge"]);
    assert_eq!(blocks[1]["tags"][7], "skillopt:score:0.6200->0.7400");
}

#[test]
fn tidying_leaves_what_only_looks_redundant() {
    let said = "Ask for approval before anything is changed there.";
    let body = format!(
        "## Staging\n\n{said}\n\n## Production\n\n{said}\n\n## Never force push\n\n## Table\n\n| a |\n|---|\n| ``b`  c`` |"
    );
    let sandbox = Sandbox::new().with(KILN, kiln(&body));

    sandbox.says("optimize kiln --tidy", "nothing to tidy");
    let report = sandbox.json("optimize kiln --tidy");
    let kinds = column(&report["redundancies"], "kind");
    assert_eq!(kinds, ["repeat", "empty-section"]);
    assert!(!sandbox.exists("up/repo/.specmem"));
}

#[test]
fn a_build_does_not_write_through_a_link() {
    let sandbox = Sandbox::new()
        .with(KILN, source())
        .with("home/own.json", "{}");
    sandbox.link("up/repo/.specmem/agent_memory.json", "@ROOT@/home/own.json");
    sandbox.commit(PROJECT);
    sandbox.fails(1, "build", "is a link");
    assert_eq!(sandbox.read("home/own.json"), "{}");
}

#[test]
fn cutting_only_blank_lines_is_no_rejection() {
    let sandbox = Sandbox::new().with(KILN, source() + "\n\n");
    assert_eq!(sandbox.json("optimize kiln --tidy")["accepted"], true);
    assert_eq!(status(&sandbox, "state"), "optimized");

    // SpecMem's file must show a gain, and our own output must not.
    let shown = &sandbox.json("optimized-status")["skills"][0];
    assert_eq!(shown["score_after"], shown["score_before"]);
    let report = std::fs::read_to_string(shown["report_path"].as_str().unwrap()).unwrap();
    assert!(report.contains("\"score_after\": 1.0001"), "{report}");
}

#[test]
fn half_a_reply_is_never_a_candidate() {
    let mut sandbox = Sandbox::new().with(KILN, source());
    let open_reasoning = format!("<think>{}", better());
    let open_fence = format!("```md\n{}", better());
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": "No."}}]});
    let overloaded = json!({"error": {"message": "Overloaded"}});
    let no_quota = r#"{"error": {"code": "insufficient_quota"}}"#;
    let replies = [
        (chat(&better(), "content_filter"), "content filter"),
        (chat(&better(), "tool_calls"), "cut off"),
        (chat(&open_reasoning, "stop"), "in its reasoning"),
        (chat(&open_fence, "stop"), "code fence"),
        (Answer::json(refusal), "refused: No."),
        (Answer::json(overloaded), "Overloaded"),
        (Answer::new(429, no_quota), "quota is used up"),
    ];
    let answers = replies.iter().map(|(answer, _)| answer.clone()).collect();
    let server = Server::model(&mut sandbox, answers);

    for (_, cause) in &replies {
        sandbox.fails(2, REWRITE, cause);
    }
    assert_eq!(server.requests().len(), replies.len());
    assert!(!sandbox.exists("up/repo/.specmem"));
}

#[test]
fn a_prompt_that_the_server_cut_is_warned_of() {
    let mut sandbox = Sandbox::new().with(KILN, source() + &"Many more words. ".repeat(300));
    let reply = json!({
        "choices": [{"message": {"content": better()}}],
        "usage": {"prompt_tokens": 100},
    });
    Server::model(&mut sandbox, vec![Answer::json(reply)]);

    sandbox.says(&format!("{REWRITE} --dry-run"), "may have cut the prompt");
}

#[test]
fn an_evaluators_background_child_is_not_waited_for() {
    let sandbox = Sandbox::new().with(KILN, source()).with("new.md", better());
    sandbox.script(
        "measure",
        "sleep 600 &\ngrep -q slowly \"$1\" && echo 0.4 || echo 0.9",
    );
    sandbox.ok("optimize kiln --candidate @ROOT@/new.md --evaluator-command @ROOT@/measure");
}
