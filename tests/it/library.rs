//! Looking after a library: fitting the budget, the doctor's cures, and moving skills.

use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = "home/.claude/settings.json";

/// Makes a sandbox with the user's skills `s0` to `s9`, each described at more length than the last.
fn with_ten_skills() -> Sandbox {
    let sandbox = Sandbox::new().with(SETTINGS, r#"{"disableBundledSkills": true}"#);
    for number in 0..10 {
        let name = format!("s{number}");
        let description = "x".repeat(100 * (number + 1));
        sandbox.write(
            &format!("home/.claude/skills/{name}/SKILL.md"),
            skill(&name, &description, ""),
        );
    }
    sandbox
}

/// Writes a transcript in which the user called a skill long ago.
fn use_skill(sandbox: &Sandbox, name: &str) {
    let message =
        json!({"role": "user", "content": format!("<command-name>/{name}</command-name>")});
    let row = json!({"type": "user", "uuid": name, "timestamp": "2026-01-05T10:00:00Z", "message": message});
    sandbox.write("home/.claude/projects/p/s.jsonl", format!("{row}\n"));
}

/// Gives the `skillOverrides` of one of Claude Code's settings files.
fn overrides(sandbox: &Sandbox, path: &str) -> Value {
    let settings: Value = serde_json::from_str(&sandbox.read(path)).unwrap();
    settings["skillOverrides"].clone()
}

#[test]
fn fitting_lowers_the_fewest_unused_skills_and_never_guesses() {
    let sandbox = with_ten_skills();
    let total = sandbox.json("catalog")["total"].as_u64().unwrap();
    let fit = format!("catalog --fit --yes --budget {}", total - 1150);
    sandbox.fails(1, &fit, "no usage to go by");

    use_skill(&sandbox, "s9");
    sandbox.ok(&fit);
    assert_eq!(
        overrides(&sandbox, SETTINGS),
        json!({"s8": "name-only", "s2": "name-only"})
    );
}

#[test]
fn a_budget_that_unused_skills_cannot_meet_is_reported() {
    let sandbox = with_ten_skills();
    use_skill(&sandbox, "s9");
    sandbox.fails(1, "catalog --fit --yes --project --budget 900", "stays");

    let local = overrides(&sandbox, "up/repo/.claude/settings.local.json");
    assert_eq!(local["s0"], "user-invocable-only");
    assert!(local["s9"].is_null());
    assert!(overrides(&sandbox, SETTINGS).is_null());
}

#[test]
fn the_doctor_counts_all_that_check_does_and_cures_it() {
    let sandbox = Sandbox::new()
        .with(
            &project_skill("awl"),
            "---\r\nname: \"Awl Tool\" # mine\r\ndescription: Pricks\r\n---\r\n[a](gone.md)\r\n",
        )
        .with("home/.claude/skills/kiln/SKILL.md", kiln(""))
        .with("home/.codex/skills/kiln/SKILL.md", kiln(""));
    sandbox.link("home/.claude/skills/gone", "nowhere");
    assert!(!sandbox.exits(1, "doctor").out.contains("missing-file"));
    assert!(
        sandbox
            .exits(1, "doctor --strict")
            .out
            .contains("missing-file")
    );

    // A skill that one cure changes is adopted in the next round.
    sandbox.says("doctor --fix --yes", "another round");
    sandbox.ok("doctor --fix --yes");
    assert_eq!(
        column(&sandbox.json("doctor")["problems"], "code"),
        ["missing-file"]
    );
    assert!(
        sandbox
            .read(&project_skill("awl"))
            .starts_with("---\r\nname: \"awl\" # mine\r\n")
    );
    let agents = sandbox.json("show kiln")["hosts"].to_string();
    assert!(agents.contains("claude") && agents.contains("codex"));
}

#[test]
fn a_move_takes_along_the_links_the_lock_the_edits_and_the_switch() {
    let sandbox = Sandbox::new()
        .with("source/kiln/SKILL.md", kiln("one\n\n\n\nlast"))
        .with(SETTINGS, "{}")
        .with("home/.codex/config.toml", "");
    sandbox.ok("add @ROOT@/source --yes");
    sandbox.write("home/.agents/skills/kiln/notes.md", "mine");
    sandbox.ok("disable kiln --host codex --yes");

    sandbox.ok("move kiln --to project --yes");
    assert!(!sandbox.exists("home/.claude/skills/kiln"));
    assert_eq!(sandbox.read("up/repo/.claude/skills/kiln/notes.md"), "mine");
    assert!(
        sandbox
            .read("up/repo/skills-lock.json")
            .contains("source/kiln")
    );
    assert_eq!(sandbox.json("show kiln --host codex")["status"], "disabled");
    sandbox.fails(1, "move kiln --to project --yes", "already belongs");

    sandbox.ok("move kiln --to user --yes");
    assert!(!sandbox.read("up/repo/skills-lock.json").contains("kiln"));

    sandbox.write("source/kiln/SKILL.md", kiln("two"));
    sandbox.ok("update --yes");
    assert!(
        sandbox
            .read("home/.claude/skills/kiln/SKILL.md")
            .contains("two")
    );
    assert_eq!(sandbox.read("home/.claude/skills/kiln/notes.md"), "mine");
}

#[test]
fn a_move_keeps_to_its_agents_folder_and_never_replaces_a_namesake() {
    let sandbox = Sandbox::new()
        .with("home/.claude/skills/kiln/SKILL.md", kiln("mine"))
        .with("home/shared.md", "shared");
    sandbox.link("home/.claude/skills/kiln/shared.md", "../../../shared.md");
    sandbox.ok("move kiln --to project --yes");
    assert_eq!(
        sandbox.read("up/repo/.claude/skills/kiln/shared.md"),
        "shared"
    );
    assert!(!sandbox.exists("up/repo/.agents"));

    sandbox.ok("undo --yes");
    sandbox.write(&project_skill("kiln"), kiln("theirs"));
    sandbox.fails(
        1,
        "move @ROOT@/home/.claude/skills/kiln --to project --yes",
        "already there",
    );
    assert!(
        sandbox
            .read("home/.claude/skills/kiln/SKILL.md")
            .contains("mine")
    );
}
