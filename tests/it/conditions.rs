//! Skills that load only sometimes, those of agents without a profile, and the agents' own records.

use serde_json::json;

use crate::support::{CONFIG, KILN, PROJECT, Sandbox, column, kiln, skill};

fn with_header(line: &str) -> String {
    format!("---\nname: kiln\ndescription: Fires pots\n{line}\n---\n")
}

fn codes(sandbox: &Sandbox) -> Vec<String> {
    let problems = &sandbox.json("doctor")["problems"];
    column(problems, "code")
        .into_iter()
        .map(String::from)
        .collect()
}

#[test]
fn a_skill_with_paths_says_when_it_loads_and_costs_nothing_until_then() {
    let sandbox = Sandbox::new().with(KILN, with_header("paths: '**/*.go'"));
    let listed = &sandbox.json("list --host claude")["skills"][0];
    assert_eq!(listed["status"], "conditional");
    assert_eq!(
        listed["reason"],
        "it loads only once a file is touched that matches **/*.go"
    );
    assert_eq!(listed["remedy"], json!(null));
    assert_eq!(sandbox.json("catalog --host claude")["text"], "");
    assert_eq!(
        sandbox.json("list --host opencode")["skills"][0]["status"],
        "active"
    );
}

#[test]
fn a_packages_skills_are_found_unless_git_ignores_them() {
    let sandbox = Sandbox::new()
        .with("up/repo/web/.claude/skills/kiln/SKILL.md", kiln(""))
        .with(
            "up/repo/dist/.claude/skills/awl/SKILL.md",
            skill("awl", "x", ""),
        )
        .with("up/repo/.gitignore", "dist\n");
    sandbox.commit(PROJECT);
    let skills = &sandbox.json("list --host claude")["skills"];
    assert_eq!(
        column(skills, "reason"),
        ["it loads only once the agent works in web"]
    );
}

#[test]
fn synced_and_other_agents_skills_get_no_verdict() {
    let sandbox = Sandbox::new()
        .with(
            "home/.claude/skills/synced/pdf/SKILL.md",
            skill("pdf", "x", ""),
        )
        .with("home/.kiro/skills/kiln/SKILL.md", "No frontmatter")
        .with("up/repo/.loom/skills/awl/SKILL.md", skill("awl", "x", ""))
        .with(
            CONFIG,
            "[[other_agents]]\nname = 'Loom'\nproject = ['.loom/skills']",
        );
    assert_eq!(
        column(&sandbox.json("list")["skills"], "status"),
        ["unchecked"; 3]
    );
    assert!(codes(&sandbox).is_empty());
    let before = sandbox.tree("home/.kiro");
    sandbox.ok("adopt --yes");
    assert_eq!(sandbox.tree("home/.kiro"), before);
}

#[test]
fn a_link_for_another_agent_follows_a_move_and_goes_with_the_skill() {
    let sandbox = Sandbox::new().with("home/.agents/skills/kiln/SKILL.md", kiln(""));
    sandbox.fails(2, "enable kiln --agent loom", "no agent named");
    sandbox.ok("enable kiln --agent kiro --yes");
    assert_eq!(sandbox.read("home/.kiro/skills/kiln/SKILL.md"), kiln(""));
    sandbox.ok("move kiln --to project --yes");
    assert!(!sandbox.exists("home/.kiro/skills/kiln"));
    assert_eq!(sandbox.read("up/repo/.kiro/skills/kiln/SKILL.md"), kiln(""));
    sandbox.ok("remove kiln --yes");
    assert!(!sandbox.exists("up/repo/.kiro/skills/kiln"));
}

#[test]
fn a_denied_call_and_a_taken_name_are_told() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(
            "up/repo/.claude/skills/compact/SKILL.md",
            skill("compact", "x", ""),
        )
        .with(
            "home/.claude/settings.json",
            r#"{"permissions": {"deny": ["Skill(kiln)"]}}"#,
        );
    assert_eq!(codes(&sandbox), ["takes-command", "call-denied"]);
    sandbox.write(
        "home/.claude/settings.json",
        r#"{"permissions": {"deny": ["Skill"]}}"#,
    );
    assert_eq!(sandbox.json("catalog --host claude")["text"], "");
}

#[test]
fn the_doctor_has_codex_send_descriptions_and_keep_a_manual_skill_manual() {
    let sandbox = Sandbox::new()
        .with(
            "home/.agents/skills/kiln/SKILL.md",
            with_header("disable-model-invocation: true"),
        )
        .with("home/.codex/config.toml", "# Mine\nmodel = 'x'\n");
    assert_eq!(codes(&sandbox), ["manual-in-part", "no-descriptions"]);
    sandbox.says("show kiln", "gets the name without the description");
    sandbox.ok("doctor --fix --yes");
    assert!(codes(&sandbox).is_empty());
    assert_eq!(
        sandbox.read("home/.codex/config.toml"),
        "# Mine\nmodel = 'x'\n\n[features]\nomit_skill_descriptions = false\n"
    );
    sandbox.says("show kiln", "the user only, in Codex");
}

#[test]
fn a_link_that_git_checked_out_as_text_is_named() {
    let sandbox = Sandbox::new()
        .with("up/repo/.agents/skills/kiln/SKILL.md", kiln(""))
        .with("up/repo/.claude/skills", "../.agents/skills");
    assert!(codes(&sandbox).contains(&"link-as-text".to_owned()));
}

#[test]
fn only_a_record_that_is_newer_than_the_skills_is_held_against_our_view() {
    let sandbox = Sandbox::new()
        .with("home/.agents/skills/kiln/SKILL.md", kiln(""))
        .with("home/.codex/config.toml", "");
    let record = |name: &str| {
        let developer = |text: String| json!({"type": "response_item", "payload": {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]}});
        let rows = [
            json!({"type": "session_meta", "payload": {"id": "a", "cwd": sandbox.path(PROJECT), "cli_version": "0.200.0"}}),
            developer("They are under \"### Available skills\".".into()),
            developer(format!(
                "### Available skills\n- {name}: (file: r0/{name}/SKILL.md)\n"
            )),
        ];
        let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
        sandbox.write("home/.codex/sessions/2026/01/01/rollout-a.jsonl", lines);
    };
    record("kiln");
    assert_eq!(codes(&sandbox), ["no-descriptions"]);

    record("awl");
    sandbox.says(
        "doctor",
        "Codex 0.200.0 offered awl, which skilldeck does not expect, and did not offer kiln",
    );

    let skill_file =
        std::fs::File::open(sandbox.path("home/.agents/skills/kiln/SKILL.md")).unwrap();
    skill_file
        .set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(60))
        .unwrap();
    assert_eq!(codes(&sandbox), ["no-descriptions"]);
}
