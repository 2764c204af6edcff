//! Pi: its roots, switches, transcripts and extension.

use serde_json::json;

use crate::support::{MEMORY, PROJECT, Sandbox, column, kiln, skill};

const USERS_KILN: &str = "home/.pi/agent/skills/kiln/SKILL.md";
const SETTINGS: &str = "home/.pi/agent/settings.json";

fn offered(sandbox: &Sandbox) -> String {
    column(&sandbox.json("catalog --host pi")["skills"], "name").join(" ")
}

fn typed(sandbox: &Sandbox) -> String {
    format!(
        "<skill name=\"kiln\" location=\"{}\">\nBody\n</skill>\n\nFire it.",
        sandbox.path(USERS_KILN)
    )
}

#[test]
fn it_loads_loose_files_obeys_ignore_files_and_waits_for_trust() {
    let sandbox = Sandbox::new()
        .with("home/.pi/agent/skills/loose.md", skill("loose", "x", ""))
        .with("home/.pi/agent/skills/awl/SKILL.md", skill("awl", "x", ""))
        .with("home/.pi/agent/skills/.gitignore", "awl\n")
        .with("up/repo/.pi/skills/kiln/SKILL.md", kiln(""));
    assert_eq!(offered(&sandbox), "loose");
    sandbox.write(
        "home/.pi/agent/trust.json",
        sandbox.fill(r#"{"@ROOT@/up": true}"#),
    );
    assert_eq!(offered(&sandbox), "kiln loose");
}

#[test]
fn a_switch_goes_by_path_and_an_exception_leaves_a_pattern_alone() {
    let sandbox = Sandbox::new()
        .with(USERS_KILN, kiln(""))
        .with(SETTINGS, r#"{"skills": ["!a*"]}"#)
        .with("home/.pi/agent/skills/awl/SKILL.md", skill("awl", "x", ""));
    assert_eq!(offered(&sandbox), "kiln");
    sandbox.ok("disable kiln --yes");
    sandbox.ok("enable awl --yes");
    assert_eq!(offered(&sandbox), "awl");
    let settings: serde_json::Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    assert_eq!(
        settings["skills"],
        json!(["!a*", "-skills/kiln/SKILL.md", "+skills/awl/SKILL.md"])
    );
}

#[test]
fn its_transcripts_give_typed_and_chosen_uses_and_corrections() {
    let sandbox = Sandbox::new().with(USERS_KILN, kiln(""));
    let read = json!([{"type": "toolCall", "id": "c", "name": "read", "arguments": {"path": sandbox.path(USERS_KILN)}}]);
    let at = jiff::Timestamp::now().to_string();
    let mut rows = vec![
        json!({"type": "session", "version": 3, "id": "s", "timestamp": at, "cwd": sandbox.path(PROJECT)}),
    ];
    for (role, content) in [
        ("user", json!(typed(&sandbox))),
        ("user", json!("Once more.")),
        ("assistant", read),
        ("user", json!("No, always vent first.")),
    ] {
        rows.push(json!({"type": "message", "id": rows.len().to_string(), "parentId": null, "timestamp": at, "message": {"role": role, "content": content}}));
    }
    sandbox.write(
        "home/.pi/agent/sessions/--repo--/a.jsonl",
        rows.iter()
            .map(|row| format!("{row}\n"))
            .collect::<String>(),
    );
    assert_eq!(sandbox.json("usage")["skills"][0]["uses"], 2);
    assert_eq!(
        column(
            &sandbox.json("reflect --recent --dry-run")["learnings"],
            "quote"
        ),
        ["No, always vent first."]
    );
}

#[test]
fn its_extension_gets_the_learnings_of_a_typed_skill() {
    let sandbox = Sandbox::new()
        .with(USERS_KILN, kiln(""))
        .with(MEMORY, "## Learnings\n- Vent\n");
    sandbox.ok("hook install --agent pi --yes");
    assert!(
        sandbox
            .read("home/.pi/agent/extensions/skilldeck.js")
            .contains("before_agent_start")
    );
    let event = json!({"hook_event_name": "before_agent_start", "cwd": sandbox.path(PROJECT), "prompt": typed(&sandbox)});
    assert!(
        sandbox
            .feed("hook run --agent pi", &event.to_string())
            .out
            .contains("- Vent")
    );
}
