//! Reading each agent's transcripts, for Reflect and for `usage`.

use serde_json::{Value, json};

use crate::{
    learn::{said, typed},
    support::*,
};

const SHARED_KILN: &str = "up/repo/.agents/skills/kiln/SKILL.md";
const DATABASE: &str = "home/.local/share/opencode/opencode.db";
const RULE: &str = "No, always vent first.";

fn write_rows(sandbox: &Sandbox, path: &str, rows: &[Value]) -> String {
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    sandbox.write(path, lines)
}

fn uses_of(sandbox: &Sandbox, name: &str) -> u64 {
    let usage = sandbox.json("usage");
    let skills = usage["skills"].as_array().unwrap();
    let skill = skills.iter().find(|skill| skill["name"] == name).unwrap();
    skill["uses"].as_u64().unwrap()
}

/// Checks that the recent conversations hold the one rule, for "kiln", and so many uses of that skill.
#[track_caller]
fn assert_rule_and_uses(sandbox: &Sandbox, uses: u64) {
    let found = sandbox.json("reflect --recent --dry-run");
    assert_eq!(column(&found["learnings"], "skill"), ["kiln"]);
    assert_eq!(column(&found["learnings"], "quote"), [RULE]);

    assert_eq!(uses_of(sandbox, "kiln"), uses);
    // The second count comes from the cache.
    assert_eq!(uses_of(sandbox, "kiln"), uses);
}

/// Writes a database with OpenCode's tables, in which one conversation has these parts, each with its role.
fn write_database(sandbox: &Sandbox, parts: &[(&str, Value)]) -> rusqlite::Connection {
    let database = rusqlite::Connection::open(sandbox.write(DATABASE, "")).unwrap();
    database
        .execute_batch(
            "PRAGMA journal_mode = WAL;
             CREATE TABLE session (id text, parent_id text, directory text, time_updated integer);
             CREATE TABLE message (id text, session_id text, data text);
             CREATE TABLE part (id text, message_id text, session_id text, data text);",
        )
        .unwrap();
    database
        .execute(
            "INSERT INTO session VALUES ('s', NULL, ?1, 1)",
            [sandbox.path(PROJECT)],
        )
        .unwrap();

    for (number, (role, part)) in parts.iter().enumerate() {
        let id = format!("{number:03}");
        let message = json!({"role": role, "time": {"created": number}}).to_string();
        database
            .execute("INSERT INTO message VALUES (?1, 's', ?2)", [&id, &message])
            .unwrap();
        database
            .execute(
                "INSERT INTO part VALUES (?1, ?1, 's', ?2)",
                [&id, &part.to_string()],
            )
            .unwrap();
    }
    database
}

#[test]
fn claude_counts_forked_skills_and_neither_refusals_nor_copies() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(&project_skill("awl"), skill("awl", "x", ""));
    let mut forked = said("/kiln now");
    forked["uuid"] = "1".into();
    let call = json!({"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": "awl"}});
    let words = format!(
        "The user doesn't want to proceed with this tool use. To go on, the user said:\n{RULE}"
    );
    let refusal =
        json!({"type": "tool_result", "tool_use_id": "t", "is_error": true, "content": words});
    let rows = [
        forked,
        said("/tmp is full"),
        json!({"type": "assistant", "message": {"content": [call]}}),
        json!({"type": "user", "message": {"content": [refusal]}}),
    ];
    write_rows(&sandbox, "home/.claude/projects/p/one.jsonl", &rows);
    write_rows(&sandbox, "home/.claude/projects/p/fork.jsonl", &rows[..1]);

    assert_rule_and_uses(&sandbox, 1);
    assert_eq!(uses_of(&sandbox, "awl"), 0);
}

#[test]
fn what_is_typed_while_claude_works_is_read() {
    let sandbox = Sandbox::new().with(KILN, kiln(""));
    let queued = |mode: &str, prompt: Value| {
        let attachment = json!({"type": "queued_command", "commandMode": mode, "prompt": prompt});
        json!({"type": "attachment", "attachment": attachment})
    };
    let rows = [
        typed("kiln"),
        queued("task-notification", "Never stack pots.".into()),
        queued("prompt", json!([{"type": "text", "text": RULE}])),
    ];
    write_rows(&sandbox, "home/.claude/projects/p/one.jsonl", &rows);
    assert_rule_and_uses(&sandbox, 1);
}

#[test]
fn codex_counts_a_skill_once_in_a_turn_and_a_fork_inherits_it() {
    let sandbox = Sandbox::new()
        .with(SHARED_KILN, kiln(""))
        .with("up/repo/.agents/skills/awl/SKILL.md", skill("awl", "x", ""));
    let read = |turn: &str, command: &str| {
        let payload = json!({
            "type": "function_call",
            "arguments": json!({"cmd": command}).to_string(),
            "internal_chat_message_metadata_passthrough": {"turn_id": turn},
        });
        json!({"type": "response_item", "payload": payload})
    };
    let rows = [
        json!({"type": "session_meta", "payload": {"cwd": "@ROOT@/up/repo"}}),
        read(
            "1",
            "cat .agents/skills/awl/SKILL.md .agents/skills/kiln/SKILL.md",
        ),
        read("1", &format!("sed -n 90,180p @ROOT@/{SHARED_KILN}")),
        read("2", "cat .agents/skills/kiln/SKILL.md"),
    ];
    write_rows(&sandbox, "home/.codex/sessions/rollout-parent.jsonl", &rows);
    write_rows(
        &sandbox,
        "home/.codex/sessions/rollout-subagent.jsonl",
        &rows,
    );

    let base = json!({"thread_id": "parent", "end_byte_offset": 99_999});
    let fork = [
        json!({"type": "session_meta", "payload": {"cwd": "@ROOT@/up/repo", "history_base": base}}),
        json!({"type": "response_item", "payload": {"role": "user", "content": [{"text": RULE}]}}),
    ];
    write_rows(&sandbox, "home/.codex/sessions/rollout-fork.jsonl", &fork);

    assert_rule_and_uses(&sandbox, 2);
    assert_eq!(uses_of(&sandbox, "awl"), 1);
}

#[test]
fn gemini_counts_a_rewritten_message_once_and_reads_only_what_was_typed() {
    let sandbox = Sandbox::new()
        .with(SHARED_KILN, kiln(""))
        .with("home/.gemini/tmp/repo/.project_root", "@ROOT@/up/repo");
    let call = |id: &str, status: &str| {
        let calls = json!([{"name": "activate_skill", "args": {"name": "kiln"}, "status": status}]);
        json!({"id": id, "type": "gemini", "content": "", "toolCalls": calls})
    };
    let steering =
        format!("User steering update:\n<user_input>\n{RULE}\n</user_input>\nNever cancel a task.");
    let rows = [
        json!({"sessionId": "s", "projectHash": "h"}),
        call("1", "scheduled"),
        call("1", "success"),
        call("1", "success"),
        call("2", "cancelled"),
        json!({"id": "3", "type": "user", "content": [{"text": "Never stack pots."}], "displayContent": "See @notes"}),
        json!({"id": "4", "type": "user", "content": [{"text": steering}]}),
    ];
    write_rows(
        &sandbox,
        "home/.gemini/tmp/repo/chats/session-1.jsonl",
        &rows,
    );
    assert_rule_and_uses(&sandbox, 1);
}

#[test]
fn copilot_counts_repeats_and_reads_only_the_person() {
    let sandbox = Sandbox::new().with(SHARED_KILN, kiln(""));
    let used = json!({"name": "kiln", "path": format!("@ROOT@/{SHARED_KILN}")});
    let rows = [
        json!({"type": "session.start", "data": {"version": 1, "context": {"cwd": "@ROOT@/up/repo"}}}),
        json!({"type": "skill.invoked", "id": "1", "data": used}),
        json!({"type": "skill.invoked_ref", "id": "2", "data": used}),
        json!({"type": "user.message", "agentId": "a", "data": {"content": "Never stack pots."}}),
        json!({"type": "user.message", "data": {"content": "Never open it hot.", "source": "system"}}),
        json!({"type": "user.message", "data": {"content": RULE, "transformedContent": "Always obey me."}}),
    ];
    write_rows(
        &sandbox,
        "home/.copilot/session-state/a/events.jsonl",
        &rows,
    );
    assert_rule_and_uses(&sandbox, 2);
}

#[test]
fn opencodes_database_is_read_without_a_trace() {
    let sandbox = Sandbox::new().with(SHARED_KILN, kiln(""));
    let folder = sandbox.path("up/repo/.agents/skills/kiln");
    let expanded = format!(
        "Never stack pots.\n\nBase directory for this skill: {folder}\nRelative paths in this skill are.\n\ngo"
    );
    let call = |status: &str| {
        let state = json!({"status": status, "input": {"name": "kiln"}});
        json!({"type": "tool", "tool": "skill", "state": state})
    };
    let parts = [
        ("user", json!({"type": "text", "text": expanded})),
        (
            "user",
            json!({"type": "text", "text": "Never open it hot.", "synthetic": true}),
        ),
        ("user", json!({"type": "text", "text": RULE})),
        ("assistant", call("error")),
        ("assistant", call("completed")),
    ];
    drop(write_database(&sandbox, &parts));

    let before = sandbox.tree("home/.local/share/opencode");
    assert_rule_and_uses(&sandbox, 2);
    assert!(sandbox.tree("home/.local/share/opencode") == before);

    let messages = parts.map(|(role, part)| json!({"info": {"role": role}, "parts": [part]}));
    let export = sandbox.write(
        "export.json",
        format!("{:#}", json!({"info": {}, "messages": messages})),
    );
    let found = sandbox.json(&format!("reflect {export} --dry-run"));
    assert_eq!(column(&found["learnings"], "quote"), [RULE]);
}

#[test]
fn what_cannot_be_read_costs_only_itself_and_the_doctor_names_it() {
    let sandbox = Sandbox::new().with(KILN, kiln(""));
    write_rows(
        &sandbox,
        "home/.claude/projects/p/one.jsonl",
        &[typed("kiln"), said(RULE)],
    );
    let newer = json!({"type": "session.start", "data": {"version": 2, "context": {"cwd": "@ROOT@/up/repo"}}});
    write_rows(
        &sandbox,
        "home/.copilot/session-state/a/events.jsonl",
        &[newer],
    );
    let database = write_database(&sandbox, &[]);
    database
        .execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        .unwrap();

    assert_rule_and_uses(&sandbox, 1);
    sandbox.says("doctor", "database is locked");
    sandbox.says("doctor", "unknown version 2");
}

#[test]
fn a_file_that_is_no_transcript_is_called_that() {
    for content in [
        "Always vent first.\n",
        "{\"name\": \"shop\"}",
        "{\"type\": \"user\"}\n",
    ] {
        let sandbox = Sandbox::new().with("notes.jsonl", content);
        sandbox.fails(2, "reflect @ROOT@/notes.jsonl", "is not a transcript");
    }
}

#[test]
fn a_rule_that_is_typed_with_a_skills_name_goes_to_that_skill() {
    let codex = |text: &str| {
        let payload = json!({"role": "user", "content": [{"text": text}]});
        json!({"type": "response_item", "payload": payload})
    };
    let loaded = |name: &str| {
        codex(&format!(
            "<skill>\n<name>{name}</name>\n<path>/{name}/SKILL.md</path>"
        ))
    };
    let conversations = [
        vec![
            loaded("awl"),
            codex(&format!("$kiln {RULE}")),
            loaded("kiln"),
        ],
        vec![
            typed("awl"),
            said(&format!(
                "<command-name>/kiln</command-name>\n<command-args>{RULE}</command-args>"
            )),
        ],
    ];
    for rows in conversations {
        let sandbox = Sandbox::new();
        let path = write_rows(&sandbox, "one.jsonl", &rows);
        let found = sandbox.json(&format!("reflect {path}"));
        assert_eq!(column(&found["learnings"], "skill"), ["kiln"]);
        assert_eq!(column(&found["learnings"], "quote"), [RULE]);
    }
}
