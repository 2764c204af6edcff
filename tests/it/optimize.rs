//! The score, the gate and the artifacts.

use serde_json::{Value, json};

use crate::{
    server::{KEY, Server, chat},
    support::*,
};

const SCORES: &str = "--score-before 0.62 --score-after 0.74";

pub fn source() -> String {
    kiln(
        "# Kiln\n\nLoad the shelves from the bottom up.\nFire slowly to cone six.\nLet it cool overnight.",
    )
}

pub fn better() -> String {
    source().replace("Fire slowly", "Fire")
}

fn state(sandbox: &Sandbox) -> String {
    sandbox.json("optimized-status")["skills"][0]["state"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn scores_and_states_are_specmems_even_after_a_move() {
    let (recorded, sandbox): (Value, _) = (
        serde_json::from_str(&fixture("specmem.json")).unwrap(),
        Sandbox::new(),
    );
    for case in recorded["scores"].as_array().unwrap() {
        sandbox.write("one/SKILL.md", case["text"].as_str().unwrap());
        assert_eq!(
            sandbox.json("score-skill @ROOT@/one")["score"].as_f64(),
            case["score"].as_f64(),
            "{}",
            case["name"]
        );
    }
    for case in recorded["skills"].as_array().unwrap() {
        let path = case["path"].as_str().unwrap();
        let name = path.split('/').nth(2).unwrap();
        sandbox.write(&format!("{PROJECT}/{path}"), case["text"].as_str().unwrap());
        for (file, text) in case["artifact"].as_object().into_iter().flatten() {
            sandbox.write(
                &format!("{PROJECT}/.specmem/skillopt/{name}-000000000000/{file}"),
                text.as_str().unwrap().replace("@PROJECT@", "/elsewhere"),
            );
        }
        let ours = match name {
            // Without a readable report, nothing says whose artifact a moved folder is.
            "invalid-dry-run" | "invalid-bad-json" => "raw",
            "optimized-best-edited" | "optimized-bloated" | "optimized-no-frontmatter" => "invalid",
            _ => case["specmem_state"].as_str().unwrap(),
        };
        assert_eq!(
            sandbox.json(&format!("show {path}"))["optimization"],
            ours,
            "{name}"
        );
    }
}

#[test]
fn a_rejection_names_its_rule_and_undo_brings_the_best_back() {
    let loaded = |text: String| format!("{text}!`{ONE_LINER}`\n");
    let sandbox = Sandbox::new()
        .with(KILN, loaded(source()))
        .with("new.md", loaded(better()));
    sandbox.fails(
        1,
        "optimize kiln --candidate @ROOT@/new.md",
        "the static score must improve",
    );
    sandbox.fails(
        2,
        "optimize kiln --candidate @ROOT@/new.md --score-after inf",
        "not a finite number",
    );
    sandbox.ok(&format!("optimize kiln --candidate @ROOT@/new.md {SCORES}"));
    let failures = [
        (String::new(), "empty"),
        (loaded(source()), "identical"),
        (better(), "drops a memory loader"),
        (
            loaded(better()).replace("name: kiln", "name: oven"),
            "changes the name",
        ),
        (loaded("# Kiln\n".into()), "lost its frontmatter"),
        (
            loaded(better()) + "<<<<<<< a\n=======\n>>>>>>> b\n",
            "conflict markers",
        ),
        (loaded(better()) + &"Again.\n".repeat(40), "duplicates"),
        (
            loaded(better())
                + &(0..900)
                    .map(|step| format!("Step {step} of many.\n"))
                    .collect::<String>(),
            "twice the source",
        ),
    ];
    for (candidate, rule) in failures {
        sandbox.write("new.md", candidate);
        sandbox.fails(
            1,
            &format!("optimize kiln --candidate @ROOT@/new.md {SCORES}"),
            rule,
        );
        assert_eq!(state(&sandbox), "rejected");
        sandbox.ok("undo --yes");
        assert_eq!(state(&sandbox), "optimized");
    }
    sandbox.write("up/repo/AGENTS.md", "# Rules\n");
    sandbox.fails(1, "optimize AGENTS.md --tidy", "is no skill");
}

#[test]
fn tidying_spares_code_and_promotion_keeps_the_rest() {
    let header = "---\nname: kiln\n# keep me\ndescription: Fires pots\nx-studio: {shelf: 2}\n---\n";
    let (said, code) = (
        "Open the door only once the kiln is quite cold.\n",
        "```\na\n\n\n\n|  b  |\n```\n",
    );
    let sandbox = Sandbox::new().with(
        KILN,
        format!(
            "{header}# Kiln\n\n{said}\n\n\n## Empty\n\n## Table\n\n| a    | `b  c` |\n|------|---|\n\n{said}\n{code}"
        )
        .replace('\n', "\r\n"),
    );
    assert!(
        sandbox
            .ok("optimize kiln --tidy --write-source --yes")
            .contains("saved")
    );
    assert_eq!(
        sandbox.read(KILN),
        format!("{header}# Kiln\n\n{said}\n## Empty\n\n## Table\n\n| a | `b  c` |\n|---|---|\n\n{said}\n{code}")
            .replace('\n', "\r\n")
    );
    assert!(
        sandbox.json("optimized-status")["skills"][0]["reason"]
            .as_str()
            .unwrap()
            .starts_with("promoted")
    );
}

#[test]
fn a_dry_run_waits_and_keeps_its_rule() {
    let mut sandbox = Sandbox::new().with(KILN, source());
    let server = Server::model(
        &mut sandbox,
        vec![
            (429, Vec::new()),
            (503, Vec::new()),
            chat(&format!("```markdown\n{}```", better()), "stop"),
        ],
    );
    let held = sandbox.json("optimize kiln --instruction tighten --dry-run");
    assert!(
        server.requests()[2].contains(&format!("Bearer {KEY}"))
            && server.requests()[2].contains("tighten")
    );
    assert_eq!(
        sandbox.json("optimized-status")["skills"][0]["reason"],
        "no optimized version; a candidate waits"
    );
    sandbox.ok(&format!(
        "optimize kiln --candidate {}",
        held["candidate_path"]
    ));
    assert_eq!(
        sandbox.json("optimized-status")["skills"][0]["reason"],
        "accepted and current"
    );
}

#[test]
fn a_model_can_neither_add_power_nor_damage_the_artifact() {
    let mut sandbox = Sandbox::new().with(KILN, source()).with("new.md", better());
    sandbox.fails(2, "optimize kiln --instruction x", "no model is set up");
    sandbox.ok(&format!("optimize kiln --candidate @ROOT@/new.md {SCORES}"));
    let refusal = (
        401,
        json!({"error": {"message": format!("Wrong key {KEY}")}})
            .to_string()
            .into(),
    );
    let wider = better().replace("pots\n", "pots\nallowed-tools: Bash\n");
    Server::model(
        &mut sandbox,
        vec![
            refusal,
            chat(&better(), "length"),
            chat("", "stop"),
            chat(&format!("{}!`ls`", better()), "stop"),
            chat(&wider, "stop"),
        ],
    );
    for cause in ["Wrong key [hidden]", "cut off", "empty"] {
        sandbox.fails(2, "optimize kiln --instruction x", cause);
        assert_eq!(state(&sandbox), "optimized");
    }
    ["adds the command", "widens allowed-tools"]
        .iter()
        .for_each(|rule| sandbox.fails(1, "optimize kiln --instruction x", rule));
}

#[test]
fn commands_serve_as_the_model_and_as_the_evaluator() {
    let sandbox = Sandbox::new()
        .with(KILN, source())
        .with("new.md", better())
        .with(
            "home/.config/skilldeck/config.toml",
            "[model]\ncommand = 'cat @ROOT@/new.md'",
        );
    sandbox.script(
        "measure",
        "echo noise; grep -q slowly \"$1\" && echo 0.4 || echo 'score: 0.9'",
    );
    let judged = sandbox.json("optimize kiln --instruction x --evaluator-command @ROOT@/measure");
    assert_eq!(
        [
            &judged["accepted"],
            &judged["score_before"],
            &judged["score_after"]
        ],
        [&json!(true), &json!(0.4), &json!(0.9)]
    );
    sandbox.write(
        "home/.config/skilldeck/config.toml",
        format!("[model]\ncommand = 'echo more >> @ROOT@/{KILN}; cat @ROOT@/new.md'"),
    );
    sandbox.fails(1, "optimize kiln --instruction x", "the source changed");
}

#[test]
fn shared_artifacts_work_in_a_clone_and_the_build_keeps_other_blocks() {
    let sandbox = Sandbox::new()
        .with(KILN, source())
        .with("new.md", better())
        .with("up/repo/.gitignore", ".specmem/\n");
    sandbox.write(
        "up/repo/.specmem/agent_memory.json",
        r#"{"blocks": [{"id": "theirs", "type": "task"}]}"#,
    );
    sandbox.ok(&format!("optimize kiln --candidate @ROOT@/new.md {SCORES}"));
    assert_eq!(sandbox.json("optimized-status")["policy"], "source-only");
    sandbox.ok("optimized-status --artifacts share");
    sandbox.commit(PROJECT);
    sandbox.git("up", &["clone", "-q", "repo", "clone"]);
    assert_eq!(
        (
            sandbox.tree("up/clone/.specmem").len(),
            &sandbox.json("show kiln -C ../clone")["optimization"]
        ),
        (2, &json!("optimized"))
    );
    ["build", "build --optimize-skills"]
        .iter()
        .for_each(|line| drop(sandbox.ok(line)));
    let memory: Value =
        serde_json::from_str(&sandbox.read("up/repo/.specmem/agent_memory.json")).unwrap();
    assert_eq!(
        (
            column(&memory["blocks"], "type"),
            &memory["blocks"][1]["tags"][7]
        ),
        (
            vec!["task", "knowledge"],
            &json!("skillopt:score:0.6200->0.7400")
        )
    );
}

#[test]
fn tidying_leaves_what_only_looks_redundant() {
    let said = "Ask for approval before anything is changed there.";
    let sandbox = Sandbox::new().with(KILN, kiln(&format!("## Staging\n\n{said}\n\n## Production\n\n{said}\n\n## Never force push\n\n## Table\n\n| a |\n|---|\n| ``b`  c`` |")));
    sandbox.fails(0, "optimize kiln --tidy", "nothing to tidy");
    let found = &sandbox.json("optimize kiln --tidy")["redundancies"];
    assert_eq!(column(found, "kind"), ["repeat", "empty-section"]);
    assert!(!sandbox.exists("up/repo/.specmem"));
}

#[test]
fn a_build_does_not_write_through_a_link() {
    let sandbox = Sandbox::new()
        .with(KILN, source())
        .with("home/own.json", "{}");
    sandbox.link("up/repo/.specmem/agent_memory.json", "@ROOT@/home/own.json");
    sandbox.fails(1, "build", "is a link");
    assert_eq!(sandbox.read("home/own.json"), "{}");
}

#[test]
fn cutting_only_blank_lines_is_no_rejection() {
    let sandbox = Sandbox::new().with(KILN, source() + "\n\n");
    assert_eq!(sandbox.json("optimize kiln --tidy")["accepted"], true);
    assert_eq!(state(&sandbox), "optimized");
}

#[test]
fn half_a_reply_is_never_a_candidate() {
    let mut sandbox = Sandbox::new().with(KILN, source());
    let body = |value: Value| (200, value.to_string().into_bytes());
    let replies = [
        (chat(&better(), "content_filter"), "content filter"),
        (chat(&better(), "tool_calls"), "cut off"),
        (
            chat(&format!("<think>{}", better()), "stop"),
            "in its reasoning",
        ),
        (chat(&format!("```md\n{}", better()), "stop"), "code fence"),
        (
            body(json!({"choices": [{"message": {"content": null, "refusal": "No."}}]})),
            "refused: No.",
        ),
        (
            body(json!({"error": {"message": "Overloaded"}})),
            "Overloaded",
        ),
        (
            (
                429,
                br#"{"error": {"code": "insufficient_quota"}}"#.to_vec(),
            ),
            "quota is used up",
        ),
    ];
    let server = Server::model(
        &mut sandbox,
        replies.iter().map(|(reply, _)| reply.clone()).collect(),
    );
    for (_, cause) in &replies {
        sandbox.fails(2, "optimize kiln --instruction x", cause);
    }
    assert_eq!(server.requests().len(), replies.len());
    assert!(!sandbox.exists("up/repo/.specmem"));
}

#[test]
fn a_prompt_that_the_server_cut_is_warned_of() {
    let mut sandbox = Sandbox::new().with(KILN, source() + &"Many more words. ".repeat(300));
    let reply =
        json!({"choices": [{"message": {"content": better()}}], "usage": {"prompt_tokens": 100}});
    Server::model(&mut sandbox, vec![(200, reply.to_string().into())]);
    sandbox.fails(
        0,
        "optimize kiln --instruction x --dry-run",
        "may have cut the prompt",
    );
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
