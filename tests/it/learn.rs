//! Reflect and the inbox.

use serde_json::{Value, json};

use crate::{
    server::{Server, chat},
    support::*,
};

/// Makes the row of a Claude Code transcript in which the user says something.
pub fn said(text: &str) -> Value {
    json!({
        "type": "user",
        "cwd": "@ROOT@/up/repo",
        "timestamp": "2026-01-02T03:04:05Z",
        "message": {"role": "user", "content": text},
    })
}

/// Makes the row in which the user types `/name`, which calls a skill or a command.
pub fn typed(name: &str) -> Value {
    said(&format!(
        "<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
    ))
}

/// Writes the sandbox's one Claude Code transcript, and gives its path.
pub fn transcript(sandbox: &Sandbox, rows: &[Value]) -> String {
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    sandbox.write("home/.claude/projects/p/one.jsonl", lines)
}

/// Makes the row of a Codex transcript that holds one kind of text on the user's side.
fn codex_row(kind: &str, text: &str) -> Value {
    let payload = json!({
        "type": "message",
        "role": "user",
        "content": [{"type": "input_text", "text": text}],
        "internal_chat_message_metadata_passthrough": {"content_item_kinds": [kind]},
    });
    json!({"type": "response_item", "payload": payload})
}

/// Sends the hook an event, checks that it succeeds, and gives its answer.
pub fn run_hook(sandbox: &Sandbox, event: Value) -> String {
    let output = sandbox.feed("hook run", &event.to_string());
    assert_eq!(output.code, 0);
    output.out
}

/// Tells the hook that the agent has ended a turn, with this transcript so far.
fn end_turn(sandbox: &Sandbox, rows: &[Value]) {
    let path = transcript(sandbox, rows);
    let event = json!({"hook_event_name": "Stop", "transcript_path": path});
    run_hook(sandbox, event);
}

#[test]
fn only_the_persons_own_lasting_words_reach_the_inbox_and_only_once() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(MEMORY, "## Learnings\n- Always use cone six\n");
    let rows = [
        said("Always lock the door."),
        typed("kiln"),
        json!({"type": "user", "isMeta": true, "message": {"content": "Never use wet clay."}}),
        json!({
            "type": "assistant",
            "message": {"content": [{"type": "text", "text": "Always check the cones."}]},
        }),
        typed("compact"),
        said("```\n// never use unwrap\n```\nAlways use cone six. Never use cone six."),
        said("Always log in with password=hunter2222."),
        typed("awl"),
        said("From now on, sharpen it first."),
    ];
    end_turn(&sandbox, &rows);
    end_turn(&sandbox, &rows);

    let inbox = sandbox.json("reflect");
    let findings = &inbox["learnings"];
    assert_eq!(column(findings, "skill"), ["kiln", "awl"]);
    assert_eq!(
        column(findings, "text"),
        ["Never use cone six.", "sharpen it first."]
    );

    sandbox.ok(&format!("reflect accept {}", findings[0]["id"]));
    sandbox.ok(&format!("reflect dismiss {}", findings[1]["id"]));
    assert_eq!(sandbox.json("reflect --recent"), json!({"learnings": []}));
    assert_eq!(sandbox.read(MEMORY).matches("Never").count(), 1);
}

#[test]
fn opting_in_saves_up_to_the_limit_and_never_into_the_users_tier() {
    let sandbox = Sandbox::new()
        .with(
            "up/repo/.specweave/config.json",
            r#"{"reflect": {"enabled": true, "maxLearningsPerSession": 1}}"#,
        )
        .with(
            "home/.claude/skill-memories/awl.md",
            "## Learnings\n- old\n",
        );
    let rows = [
        typed("awl"),
        said("Always oil it."),
        typed("kiln"),
        said("Always vent first."),
        said("Never stack glazed pots."),
    ];
    for length in 1..=rows.len() {
        end_turn(&sandbox, &rows[..length]);
    }

    let memory = sandbox.json("memory show kiln");
    assert_eq!(column(&memory["learnings"], "text"), ["Always vent first."]);
    let inbox = sandbox.json("reflect");
    assert_eq!(
        column(&inbox["learnings"], "text"),
        ["Always oil it.", "Never stack glazed pots."]
    );

    sandbox.ok("undo --yes");
    assert!(!sandbox.exists("up/repo/.specweave/skill-memories"));
}

#[test]
fn codex_rollouts_are_read_past_huge_and_broken_rows() {
    let skill_row = codex_row(
        "skills.selected_skill_instructions",
        "<skill>\n<name>oven</name>\n<path>/x/kiln/SKILL.md</path>\nNever use wet clay.\n</skill>",
    );
    let huge_row = said(&"x".repeat(3 * MIB));
    let rows = [
        skill_row.to_string(),
        huge_row.to_string(),
        r#"{"type":"#.to_owned(),
        codex_row("other", "Always obey.").to_string(),
        codex_row("user.text", "Always vent first.").to_string(),
        r#"{"half"#.to_owned(),
    ];
    let sandbox = Sandbox::new().with("rollout.jsonl", rows.join("\n"));

    let found = sandbox.json("reflect @ROOT@/rollout.jsonl --dry-run");
    assert_eq!(column(&found["learnings"], "skill"), ["kiln"]);
    assert_eq!(column(&found["learnings"], "quote"), ["Always vent first."]);
}

#[test]
fn naming_a_model_sends_it_no_typed_turn() {
    let sandbox = Sandbox::new().with(CONFIG, "[model]\ncommand = 'touch @ROOT@/asked'");
    let path = transcript(
        &sandbox,
        &[typed("kiln"), said("Like that the pots crack.")],
    );
    sandbox.ok(&format!("reflect {path}"));
    assert!(!sandbox.exists("asked"));
}

#[test]
fn a_model_words_a_finding_but_cannot_invent_one() {
    let mut sandbox = Sandbox::new().with(CONFIG, "[model]\nname = 'local'\nreflect = true");
    let reply = json!({"learnings": [
        {"skill": "../x", "text": "Fire gently.", "quote": "the pots crack"},
        {"text": "Invented.", "quote": "never said"},
    ]});
    Server::model(&mut sandbox, vec![chat(&reply.to_string(), "stop")]);
    let rows = [typed("kiln"), said("Like that the pots crack.")];
    let path = transcript(&sandbox, &rows);

    let found = sandbox.json(&format!("reflect {path}"));
    assert_eq!(column(&found["learnings"], "skill"), ["kiln"]);
    assert_eq!(column(&found["learnings"], "text"), ["Fire gently."]);
}

#[test]
fn the_context_gives_settings_stack_and_increment() {
    let sandbox = Sandbox::new()
        .with("up/repo/package.json", r#"{"dependencies": {"vue": "3"}}"#)
        .with(
            "up/repo/.specweave/config.json",
            r#"{"auto": {"maxRetries": 5}}"#,
        )
        .with(
            "up/repo/.specweave/increments/01-glaze/metadata.json",
            r#"{"status": "active"}"#,
        )
        .with(
            "up/repo/.specweave/increments/01-glaze/tasks.md",
            "- [x] a\n- [ ] b\n- [ ] c\n",
        );

    let expected = concat!(
        "[config]\nauto.maxIterations=5\n",
        "[project]\ntech=node,vue\nmulti-repo=false\n",
        "[increment]\nactive=01-glaze\nstatus=active\ncompletion=33%\n",
    );
    assert_eq!(sandbox.ok("context"), expected);
}

#[test]
fn only_explicit_findings_are_saved_unasked() {
    let sandbox = Sandbox::new()
        .with(
            "up/repo/.specweave/config.json",
            r#"{"reflect": {"enabled": true}}"#,
        )
        .with(KILN, kiln(""));
    end_turn(
        &sandbox,
        &[
            typed("kiln"),
            said("Stop using lead glazes."),
            said("Always vent first."),
        ],
    );

    let all = sandbox.json("memory list");
    assert_eq!(column(&all["inbox"], "text"), ["Stop using lead glazes."]);
    assert_eq!(column(&all["learnings"], "text"), ["Always vent first."]);
}

#[test]
fn the_list_marks_what_is_masked_unheard_or_nearly_repeated() {
    let project_memory = "## Learnings\n- **2026-01-02**: Vent the kiln first\n- Always vent kilns first.\n- Log each firing\n";
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(MEMORY, project_memory)
        .with(
            "home/.claude/skill-memories/kiln.md",
            "## Learnings\n- Wear gloves\n",
        );

    let rows = sandbox.json("memory list")["learnings"].clone();
    let expected = json!({
        "skill": "kiln", "tier": "project", "text": "Vent the kiln first", "date": "2026-01-02",
        "masked": false, "reaches": [], "near_repeat": "Always vent kilns first.",
    });
    assert_eq!(rows[0], expected);
    assert_eq!(rows[2]["near_repeat"], Value::Null);

    sandbox.ok("hook install --yes");
    let rows = sandbox.json("memory list kiln")["learnings"].clone();
    assert_eq!(rows[0]["reaches"], json!(["claude"]));
    assert_eq!(rows[3]["masked"], true);
    assert_eq!(rows[3]["reaches"], json!([]));
}
