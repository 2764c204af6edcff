//! Uses, what was said around them, and the tests that are made from them.

use serde_json::{Value, json};

use crate::support::*;

const REFUSAL: &str = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

fn call(tool: &str, input: Value, result: &str, is_error: bool) -> Vec<Value> {
    let content = json!([{"type": "tool_use", "id": tool, "name": tool, "input": input}]);
    vec![
        json!({"type": "assistant", "message": {"role": "assistant", "content": content}}),
        user(
            json!([{"type": "tool_result", "tool_use_id": tool, "content": result, "is_error": is_error}]),
        ),
    ]
}

/// A request, and the rows with which Claude Code loads the kiln from a folder.
fn loading(request: &str, folder: &str) -> Vec<Value> {
    let mut body = user(
        json!([{"type": "text", "text": format!("Base directory for this skill: @ROOT@/{folder}\n\nBody")}]),
    );
    body["isMeta"] = true.into();
    [
        vec![user(request)],
        call(
            "Skill",
            json!({"skill": "kiln"}),
            "Launching skill: kiln",
            false,
        ),
        vec![body],
    ]
    .concat()
}

fn save(sandbox: &Sandbox, day: u32, rows: Vec<Value>) {
    let mut text = String::new();
    for (number, mut row) in rows.into_iter().enumerate() {
        row["sessionId"] = format!("day{day}").into();
        row["cwd"] = sandbox.path(PROJECT).into();
        row["uuid"] = format!("{day}-{number}").into();
        row["timestamp"] = format!("2026-03-{day:02}T10:00:{number:02}Z").into();
        text += &format!("{row}\n");
    }
    sandbox.write(&format!("home/.claude/projects/p/day{day}.jsonl"), text);
}

fn with_a_refusal() -> Sandbox {
    let sandbox = Sandbox::new().with(KILN, kiln(""));
    let refused = call(
        "Bash",
        json!({"command": "fire"}),
        &format!("{REFUSAL}vent the kiln first \x1b[31m"),
        true,
    );
    save(
        &sandbox,
        1,
        [
            loading("Fire the mugs.", "up/repo/.claude/skills/kiln"),
            refused,
        ]
        .concat(),
    );
    sandbox
}

#[test]
fn uses_come_newest_first_with_what_followed() {
    let sandbox = with_a_refusal();
    let thanks = vec![user("Thanks, that looks good.")];
    save(
        &sandbox,
        2,
        [
            loading("Fire the bowls.", "up/repo/.claude/skills/kiln"),
            thanks,
        ]
        .concat(),
    );
    let unknown = call(
        "Skill",
        json!({"skill": "glaze"}),
        "<tool_use_error>Unknown skill: glaze</tool_use_error>",
        true,
    );
    save(
        &sandbox,
        3,
        [vec![user("Glaze the jugs.")], unknown].concat(),
    );

    let uses = &sandbox.json("activity")["uses"];
    assert_eq!(
        column(uses, "request"),
        ["Glaze the jugs.", "Fire the bowls.", "Fire the mugs."]
    );
    assert_eq!(uses[0]["cause"], "Unknown skill: glaze");
    assert_eq!(uses[1]["objection"], false);
    assert_eq!(uses[2]["objection"], true);
    assert_eq!(uses[2]["after"][0]["kind"], "refusal");
    assert!(!sandbox.ok("activity").contains('\x1b'));

    for (filter, count) in [
        ("--since 2026-03-02", 2),
        ("--agent codex", 0),
        ("--text VENT", 1),
        ("--project @ROOT@/home", 0),
        ("glaze", 1),
    ] {
        let uses = &sandbox.json(&format!("activity {filter}"))["uses"];
        assert_eq!(uses.as_array().unwrap().len(), count, "{filter}");
    }
}

#[test]
fn the_folder_that_was_loaded_gets_the_use() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("other/.claude/skills/kiln/SKILL.md", kiln(""));
    save(
        &sandbox,
        1,
        loading("Fire the mugs.", "other/.claude/skills/kiln"),
    );
    assert_eq!(sandbox.json("activity kiln")["uses"], json!([]));
    assert_eq!(
        sandbox.json("activity")["uses"][0]["path"],
        sandbox.path("other/.claude/skills/kiln/SKILL.md")
    );
}

#[test]
fn the_cache_is_closed_and_forgets_with_the_transcript() {
    const CACHE: &str = "home/.cache/skilldeck";
    let sandbox = with_a_refusal();
    let holds_the_words = || {
        sandbox
            .tree(CACHE)
            .values()
            .any(|file| file.contains("mugs"))
    };
    sandbox.ok("activity");
    assert!(holds_the_words());
    assert_eq!(sandbox.mode(CACHE), 0o700);

    sandbox.remove_folder("home/.claude/projects");
    sandbox.ok("activity");
    assert!(!holds_the_words());
}

#[test]
fn a_kept_request_is_run_by_eval_and_stays_out_of_the_skill_until_it_is_shared() {
    let sandbox = with_a_refusal();
    let uses = sandbox.json("activity");
    let id = column(&uses["uses"], "id")[0];
    sandbox.ok(&format!("activity expect {id} kiln --not"));
    sandbox.ok(&format!("activity expect {id} kiln"));
    sandbox.ok("move kiln --to user --yes");
    assert_eq!(sandbox.tree("home/.claude/skills/kiln").len(), 1);
    assert!(
        sandbox
            .json("eval kiln --judge proxy")
            .to_string()
            .contains("Fire the mugs.")
    );

    sandbox.ok("activity share kiln --yes");
    let shared: Value =
        serde_json::from_str(&sandbox.read("home/.claude/skills/kiln/evals/triggers.json"))
            .unwrap();
    assert_eq!(
        shared,
        json!([{"query": "Fire the mugs.", "should_trigger": true}])
    );
}

#[test]
fn an_objection_that_comes_back_in_other_words_is_found() {
    let sandbox = with_a_refusal();
    sandbox.ok("reflect --recent");
    assert!(!sandbox.ok("reflect").contains("vent"));

    let again = vec![user("No, vent that kiln before anything else")];
    save(
        &sandbox,
        2,
        [
            loading("Fire the bowls.", "up/repo/.claude/skills/kiln"),
            again,
        ]
        .concat(),
    );
    sandbox.ok("reflect --recent");
    assert!(sandbox.ok("reflect").to_lowercase().contains("vent"));
}

#[test]
fn a_set_can_start_from_the_requests_that_led_to_the_skill() {
    let sandbox = with_a_refusal();
    save(
        &sandbox,
        2,
        loading(
            "Fire the blue stoneware bowls.",
            "up/repo/.claude/skills/kiln",
        ),
    );
    save(&sandbox, 3, loading("yes", "up/repo/.claude/skills/kiln"));
    sandbox.ok("eval kiln --from-requests --yes");
    let evaluation = sandbox.json("eval kiln --judge proxy");
    assert_eq!(
        column(&evaluation["queries"], "query"),
        ["Fire the blue stoneware bowls."]
    );
}
