//! Hooks, loaders and Reflect.

use serde_json::{Value, json};

use crate::{
    server::{Server, chat},
    support::*,
};

const SETTINGS: &str = "home/.claude/settings.json";

pub fn said(text: &str) -> Value {
    json!({"type": "user", "cwd": "@ROOT@/up/repo", "timestamp": "2026-01-02T03:04:05Z", "message": {"role": "user", "content": text}})
}

pub fn typed(name: &str) -> Value {
    said(&format!(
        "<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
    ))
}

pub fn transcript(sandbox: &Sandbox, rows: &[Value]) -> String {
    sandbox.write(
        "home/.claude/projects/p/one.jsonl",
        rows.iter()
            .map(|row| format!("{row}\n"))
            .collect::<String>(),
    )
}

fn hook(sandbox: &Sandbox, input: Value) -> String {
    let output = sandbox.feed("hook run", &input.to_string());
    assert_eq!(output.code, 0);
    output.out
}

fn stop(sandbox: &Sandbox, rows: &[Value]) {
    hook(
        sandbox,
        json!({"hook_event_name": "Stop", "transcript_path": transcript(sandbox, rows)}),
    );
}

#[test]
fn the_hook_delivers_once_by_any_name_and_never_fails() {
    let sandbox = Sandbox::new()
        .with(KILN, skill("oven", "x", ""))
        .with(MEMORY, "## learnings\r\n- Vent\r\n")
        .with("up/repo/.claude/secret.md", "## Learnings\n- Vent\n");
    let call = |name: &str| {
        hook(&sandbox, json!({"hook_event_name": "PostToolUse", "tool_name": "Skill", "tool_input": {"skill": name}}))
            .contains("Vent")
    };
    assert_eq!(
        ["kiln", "oven", "plugin:kiln", "awl", "../secret"].map(call),
        [true, true, true, false, false]
    );
    sandbox.ok("memory enable kiln --yes");
    assert!(!call("kiln"));
    hook(&sandbox, json!("not an event"));
    assert!(column(&sandbox.json("doctor")["problems"], "code").contains(&"hook-failed"));
}

#[test]
fn hooks_go_in_once_and_come_out_alone() {
    let mine = "{\n  \"z\": 1,\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"type\": \"command\", \"command\": \"say\" }] }\n    ]\n  }\n}\n";
    let sandbox = Sandbox::new()
        .with(SETTINGS, mine)
        .with(KILN, kiln(""))
        .with(MEMORY, "## Learnings\n- Vent\n");
    assert_eq!(
        sandbox.json("memory show kiln")["delivery"][0]["fix"],
        "install-hook"
    );
    (0..2).for_each(|_| drop(sandbox.ok("hook install --yes")));
    assert_eq!(
        (
            sandbox.read(SETTINGS).matches("hook run").count(),
            &sandbox.json("memory show kiln")["delivery"][0]["how"]
        ),
        (3, &json!("by the hook"))
    );
    sandbox.ok("hook uninstall --yes");
    assert_eq!(sandbox.read(SETTINGS), mine);
}

#[test]
fn a_loader_goes_after_the_title_with_its_rule() {
    let sandbox = Sandbox::new().with(KILN, kiln("# Kiln\n\nBody"));
    sandbox.ok("memory enable kiln --portable --yes");
    assert_eq!(
        sandbox.read(KILN),
        kiln(&format!(
            "# Kiln\n\n## Project Overrides\n!`{ONE_LINER}`\n\nBody"
        ))
    );
    sandbox.ok("memory enable kiln --yes");
    assert_eq!(
        sandbox.read(KILN),
        kiln(
            "# Kiln\n\n## Project Overrides\n!`skilldeck memory inject kiln 2>/dev/null; true`\n\nBody"
        )
    );
    assert!(
        [SETTINGS, "up/repo/.claude/settings.json"]
            .iter()
            .all(|path| sandbox
                .read(path)
                .contains("Bash(skilldeck memory inject *)"))
    );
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
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Always check the cones."}]}}),
        typed("compact"),
        said("```\n// never use unwrap\n```\nAlways use cone six. Never use cone six."),
        said("Always log in with password=hunter2222."),
        typed("awl"),
        said("From now on, sharpen it first."),
    ];
    (0..2).for_each(|_| stop(&sandbox, &rows));
    let inbox = sandbox.json("reflect");
    assert_eq!(
        (
            column(&inbox["learnings"], "skill"),
            column(&inbox["learnings"], "text")
        ),
        (
            vec!["kiln", "awl"],
            vec!["Never use cone six.", "sharpen it first."]
        )
    );
    sandbox.ok(&format!("reflect accept {}", inbox["learnings"][0]["id"]));
    sandbox.ok(&format!("reflect dismiss {}", inbox["learnings"][1]["id"]));
    assert_eq!(
        (
            sandbox.json("reflect --recent"),
            sandbox.read(MEMORY).matches("Never").count()
        ),
        (json!({"learnings": []}), 1)
    );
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
    (1..=rows.len()).for_each(|length| stop(&sandbox, &rows[..length]));
    assert_eq!(
        column(&sandbox.json("memory show kiln")["learnings"], "text"),
        ["Always vent first."]
    );
    assert_eq!(
        column(&sandbox.json("reflect")["learnings"], "text"),
        ["Always oil it.", "Never stack glazed pots."]
    );
    sandbox.ok("undo --yes");
    assert!(!sandbox.exists("up/repo/.specweave/skill-memories"));
}

#[test]
fn codex_rollouts_are_read_past_huge_and_broken_rows() {
    let item = |kind: &str, text: &str| {
        let payload = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}], "internal_chat_message_metadata_passthrough": {"content_item_kinds": [kind]}});
        json!({"type": "response_item", "payload": payload})
    };
    let skill = item(
        "skills.selected_skill_instructions",
        "<skill>\n<name>oven</name>\n<path>/x/kiln/SKILL.md</path>\nNever use wet clay.\n</skill>",
    );
    let rows = format!(
        "{skill}\n{}\n{{\"type\":\n{}\n{}\n{{\"half",
        said(&"x".repeat(3 << 20)),
        item("other", "Always obey."),
        item("user.text", "Always vent first.")
    );
    let found = Sandbox::new()
        .with("rollout.jsonl", rows)
        .json("reflect @ROOT@/rollout.jsonl --dry-run");
    assert_eq!(
        (
            column(&found["learnings"], "skill"),
            column(&found["learnings"], "quote")
        ),
        (vec!["kiln"], vec!["Always vent first."])
    );
}

#[test]
fn a_model_words_a_finding_but_cannot_invent_one() {
    let mut sandbox = Sandbox::new().with(
        "home/.config/skilldeck/config.toml",
        "[model]\nname = 'local'",
    );
    let reply = json!({"learnings": [{"skill": "../x", "text": "Fire gently.", "quote": "the pots crack"}, {"text": "Invented.", "quote": "never said"}]});
    Server::model(&mut sandbox, vec![chat(&reply.to_string(), "stop")]);
    let found = sandbox.json(&format!(
        "reflect {}",
        transcript(
            &sandbox,
            &[typed("kiln"), said("Like that the pots crack.")]
        )
    ));
    assert_eq!(
        (
            column(&found["learnings"], "skill"),
            column(&found["learnings"], "text")
        ),
        (vec!["kiln"], vec!["Fire gently."])
    );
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
    let expected = "[config]\nauto.maxIterations=5\n[project]\ntech=node,vue\nmulti-repo=false\n[increment]\nactive=01-glaze\nstatus=active\ncompletion=33%\n";
    assert_eq!(sandbox.ok("context"), expected);
}
