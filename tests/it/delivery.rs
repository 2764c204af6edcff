//! Getting learnings to each agent: hooks, loaders and copies.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::{learn::run_hook, support::*};

const SETTINGS: &str = "home/.claude/settings.json";

/// The line that `memory enable` writes to load the learnings of "kiln".
const LOADER: &str = "skilldeck memory inject kiln 2>/dev/null; true";

const SHARED_KILN: &str = "up/repo/.agents/skills/kiln/SKILL.md";
const CODEX_HOOKS: &str = "home/.codex/hooks.json";
const CODEX_CONFIG: &str = "home/.codex/config.toml";

/// Makes a sandbox with two skills that have a learning each, in the root that all agents but
/// Claude Code read.
fn two_skills() -> Sandbox {
    Sandbox::new()
        .with(SHARED_KILN, kiln(""))
        .with(MEMORY, "## Learnings\n- Vent\n")
        .with(
            "up/repo/.agents/skills/group/awl/SKILL.md",
            skill("awl", "x", ""),
        )
        .with(
            "up/repo/.claude/skill-memories/awl.md",
            "## Learnings\n- Sharpen\n",
        )
}

/// Sends an agent's hook an event, and gives its answer.
fn answer(sandbox: &Sandbox, flags: &str, event: Value) -> String {
    let output = sandbox.feed(
        &format!("hook run {flags}"),
        &sandbox.fill(&event.to_string()),
    );
    assert_eq!(output.code, 0);
    output.out
}

fn tool_use(event: &str, tool: &str, input: Value) -> Value {
    json!({"hook_event_name": event, "cwd": "@ROOT@/up/repo", "tool_name": tool, "tool_input": input})
}

fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "cwd": "@ROOT@/up/repo", "prompt": text})
}

/// Gives what `memory show` says about the delivery of the learnings of "kiln" to one agent.
fn delivery_to(sandbox: &Sandbox, agent: &str) -> Value {
    let shown = sandbox.json("memory show kiln");
    let deliveries = shown["delivery"].as_array().unwrap();
    let delivery = deliveries.iter().find(|row| row["host"] == agent).unwrap();
    delivery.clone()
}

fn hook_state(sandbox: &Sandbox, agent: &str) -> Value {
    let status = sandbox.json("hook status");
    let hooks = status["hooks"].as_array().unwrap();
    let hook = hooks.iter().find(|row| row["host"] == agent).unwrap();
    hook["state"].clone()
}

/// Gives the hook's answer when the agent has called a skill.
fn call_skill(sandbox: &Sandbox, name: &str) -> String {
    let event = json!({
        "hook_event_name": "PostToolUse",
        "tool_name": "Skill",
        "tool_input": {"skill": name},
    });
    run_hook(sandbox, event)
}

#[test]
fn the_hook_delivers_once_by_any_name_and_never_fails() {
    let sandbox = Sandbox::new()
        .with(KILN, skill("oven", "x", ""))
        .with(MEMORY, "## learnings\r\n- Vent\r\n")
        .with("up/repo/.claude/secret.md", "## Learnings\n- Vent\n");
    let delivers = |name: &str| call_skill(&sandbox, name).contains("Vent");

    for name in ["kiln", "oven", "plugin:kiln"] {
        assert!(delivers(name), "{name}");
    }
    for name in ["awl", "../secret"] {
        assert!(!delivers(name), "{name}");
    }

    sandbox.ok("memory enable kiln --yes");
    assert!(delivers("kiln"), "the loader does not find skilldeck");
    sandbox.script("bin/skilldeck", "true");
    assert!(!delivers("kiln"));

    run_hook(&sandbox, json!("not an event"));
    let report = sandbox.json("doctor");
    assert!(column(&report["problems"], "code").contains(&"hook-failed"));
}

#[test]
fn hooks_go_in_once_and_come_out_alone() {
    let mine = "{\n  \"z\": 1,\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"type\": \"command\", \"command\": \"say\" }] }\n    ]\n  }\n}\n";
    let sandbox = Sandbox::new()
        .with(SETTINGS, mine)
        .with(KILN, kiln(""))
        .with(MEMORY, "## Learnings\n- Vent\n");
    let before = sandbox.json("memory show kiln");
    assert_eq!(before["delivery"][0]["fix"], "install-hook");

    sandbox.ok("hook install --yes");
    sandbox.ok("hook install --yes");
    assert_eq!(sandbox.read(SETTINGS).matches("hook run").count(), 3);
    let after = sandbox.json("memory show kiln");
    assert_eq!(after["delivery"][0]["how"], "by the hook");

    sandbox.ok("hook uninstall --yes");
    assert_eq!(sandbox.read(SETTINGS), mine);
}

#[test]
fn a_loader_goes_after_the_title_with_its_rule() {
    let sandbox = Sandbox::new().with(KILN, kiln("# Kiln\n\nBody"));
    let with_loader = |loader: &str| {
        let body = format!("# Kiln\n\n## Project Overrides\n!`{loader}`\n\nBody");
        kiln(&body)
    };

    sandbox.ok("memory enable kiln --portable --yes");
    assert_eq!(sandbox.read(KILN), with_loader(ONE_LINER));

    sandbox.ok("memory enable kiln --yes");
    assert_eq!(sandbox.read(KILN), with_loader(LOADER));
    for path in [SETTINGS, "up/repo/.claude/settings.json"] {
        let settings = sandbox.read(path);
        assert!(settings.contains("Bash(skilldeck memory inject *)"));
    }
}

#[test]
fn each_agent_gets_the_learnings_of_the_skill_in_use_in_its_own_form() {
    let sandbox = two_skills().with(
        "home/.gemini/trustedFolders.json",
        r#"{"@ROOT@": "TRUST_FOLDER"}"#,
    );
    let file = format!("@ROOT@/{SHARED_KILN}");
    let folder = file.trim_end_matches("/SKILL.md");
    let nested = "/hookSpecificOutput/additionalContext";
    let copilot_prompt =
        format!("<skill-context name=\"kiln\">\nBase directory for this skill: {folder}\n\n$awl");
    let calls = [
        ("codex", prompt("Use $kiln, with $HOME."), nested),
        ("codex", prompt(&format!("[$kiln]({file})")), nested),
        (
            "codex",
            tool_use(
                "PostToolUse",
                "Bash",
                json!({"command": "cat .agents/skills/kiln/SKILL.md"}),
            ),
            nested,
        ),
        (
            "gemini",
            tool_use("AfterTool", "activate_skill", json!({"name": "kiln"})),
            nested,
        ),
        (
            "gemini",
            tool_use("AfterTool", "read_file", json!({"file_path": file})),
            nested,
        ),
        ("copilot", prompt(&copilot_prompt), "/additionalContext"),
        (
            "copilot",
            tool_use("PostToolUse", "skill", json!({"skill": "kiln"})),
            "/additionalContext",
        ),
    ];

    for (agent, event, field) in calls {
        let reply = answer(&sandbox, &format!("--agent {agent}"), event.clone());
        let reply: Value =
            serde_json::from_str(&reply).unwrap_or_else(|_| panic!("no reply to {event}"));
        let context = reply.pointer(field).unwrap().as_str().unwrap();
        assert!(context.ends_with("\n- Vent"), "{reply}");
        assert_eq!(reply.as_object().unwrap().len(), 1);
    }

    let called = tool_use(
        "tool.execute.after",
        "skill",
        json!({"name": "kiln", "folder": folder}),
    );
    assert!(answer(&sandbox, "--agent opencode", called).ends_with("\n- Vent\n"));
}

#[test]
fn codex_gets_nothing_for_what_only_looks_like_a_skill() {
    let sandbox = two_skills()
        .with("up/repo/vendor/kiln/SKILL.md", kiln(""))
        .with(
            "up/repo/.claude/skill-memories/gone.md",
            "## Learnings\n- Old\n",
        );
    let shell = |command: &str| tool_use("PostToolUse", "Bash", json!({"command": command}));
    for event in [
        prompt("the kiln, $kilns and $gone"),
        shell("cat vendor/kiln/SKILL.md"),
        shell("cat .agents/skills/gone/SKILL.md"),
        shell("ls .agents/skills/kiln/SKILL.md"),
        tool_use("PostToolUse", "apply_patch", json!("text")),
    ] {
        assert_eq!(answer(&sandbox, "--agent codex", event), "");
    }
    assert!(!sandbox.exists("home/.local/state/skilldeck/hook.log"));
}

#[test]
fn within_a_turn_and_from_a_subfolder_each_skill_is_delivered_once() {
    let sandbox = two_skills().with("up/repo/src/main.c", "");
    let in_turn = |turn: &str, mut event: Value| {
        event["turn_id"] = turn.into();
        event["cwd"] = "@ROOT@/up/repo/src".into();
        answer(&sandbox, "--agent codex", event)
    };
    let read = || {
        tool_use(
            "PostToolUse",
            "Bash",
            json!({"command": "head ../.agents/skills/kiln/SKILL.md"}),
        )
    };

    let both = in_turn("1", prompt("$kiln, $awl, and $kiln again"));
    assert_eq!(both.matches("Vent").count(), 1);
    assert_eq!(both.matches("Sharpen").count(), 1);
    assert_eq!(in_turn("1", read()), "");
    assert!(in_turn("2", read()).contains("Vent"));
}

#[test]
fn a_loader_silences_the_hook_only_where_it_runs() {
    let sandbox = two_skills().with(SHARED_KILN, kiln(&format!("!`{ONE_LINER}`")));
    let folder = sandbox.path("up/repo/.agents/skills/kiln");
    let typed = json!({
        "hook_event_name": "command.execute.before",
        "prompt": format!("Vent\n\nBase directory for this skill: {folder}\nRelative paths in this skill"),
    });
    let called = tool_use("tool.execute.after", "skill", json!({"name": "kiln"}));

    assert_eq!(answer(&sandbox, "--agent opencode", typed), "");
    assert!(answer(&sandbox, "--agent opencode", called).contains("Vent"));
    assert!(answer(&sandbox, "--agent codex", prompt("$kiln")).contains("Vent"));
}

#[test]
fn hooks_for_every_present_agent_come_out_as_they_went_in() {
    let sandbox = two_skills()
        .with(CODEX_CONFIG, "")
        .with(
            "home/.gemini/settings.json",
            "{\n  // mine\n  \"theme\": \"dark\"\n}\n",
        )
        .with("home/.config/opencode/opencode.json", "{}")
        .with("home/.copilot/config.json", "{}");
    let folders = ["home/.codex", "home/.gemini"];
    let before = folders.map(|folder| sandbox.tree(folder));

    sandbox.ok("hook install --yes");
    assert_eq!(sandbox.json("hook install --yes")["applied"], false);
    let states = ["claude", "codex", "gemini", "opencode", "copilot"]
        .map(|agent| hook_state(&sandbox, agent));
    assert_eq!(
        states,
        ["working", "untrusted", "untrusted", "working", "working"]
    );

    sandbox.ok("hook uninstall --yes");
    assert!(folders.map(|folder| sandbox.tree(folder)) == before);
    assert!(!sandbox.exists("home/.config/opencode/plugins/skilldeck.js"));
    assert!(!sandbox.exists("home/.copilot/hooks/skilldeck.json"));
}

#[test]
fn a_malformed_settings_file_costs_only_its_agent() {
    let sandbox = two_skills().with(CODEX_HOOKS, "{ hooks");
    sandbox.exits(1, "hook install --yes");
    assert_eq!(sandbox.read(CODEX_HOOKS), "{ hooks");
    assert_eq!(hook_state(&sandbox, "claude"), "working");
    assert!(column(&sandbox.json("doctor")["problems"], "code").contains(&"settings"));
}

#[test]
fn a_shared_hook_is_harmless_without_skilldeck_and_yields_to_the_users() {
    let sandbox = two_skills().with(KILN, kiln(""));
    sandbox.ok("hook install --shared --yes");
    let settings: Value =
        serde_json::from_str(&sandbox.read("up/repo/.claude/settings.json")).unwrap();
    let command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    assert!(command.starts_with("skilldeck hook run"));

    let missing = sandbox
        .command("sh")
        .args(["-c", command])
        .stdin(Stdio::null())
        .output()
        .unwrap();
    assert!(missing.status.success());
    assert!(missing.stdout.is_empty());
    assert!(missing.stderr.is_empty());

    let called = || tool_use("PostToolUse", "Skill", json!({"skill": "kiln"}));
    assert!(answer(&sandbox, "--scope shared", called()).contains("Vent"));
    sandbox.ok("hook install --yes");
    assert_eq!(answer(&sandbox, "--scope shared", called()), "");
    assert!(answer(&sandbox, "--scope user", called()).contains("Vent"));
}

#[test]
fn trust_that_codex_has_recorded_is_recognised() {
    let sandbox = two_skills().with(CODEX_CONFIG, "");
    sandbox.script("bin/skilldeck", "true");
    sandbox.ok("hook install --agent codex --shared --yes");
    assert_eq!(delivery_to(&sandbox, "codex")["fix"], "give-trust");

    // These hashes are the ones that Codex 0.177.3 gives the two hooks.
    let hooks = sandbox.path("up/repo/.codex/hooks.json");
    let trust = format!(
        "[projects.\"{}\"]\ntrust_level = 'trusted'\n\
         [hooks.state.\"{hooks}:user_prompt_submit:0:0\"]\ntrusted_hash = 'sha256:b84b349b65a8c065450ce246c3031902ddb8271a63004fbd718c4fd3b61bafe7'\n\
         [hooks.state.\"{hooks}:post_tool_use:0:0\"]\ntrusted_hash = 'sha256:be51388443656d11d69315e30a393a438ae7ed612d0a9c21b1b5419b7f2730df'\n",
        sandbox.path(PROJECT)
    );
    sandbox.write(CODEX_CONFIG, &trust);
    assert_eq!(delivery_to(&sandbox, "codex")["how"], "by the hook");

    sandbox.write(CODEX_CONFIG, trust.replace("'trusted'", "'untrusted'"));
    assert_eq!(hook_state(&sandbox, "codex"), "untrusted");
}

#[test]
fn what_a_working_hook_misses_is_told() {
    let delivery_with = |path: &str, content: &str| {
        let sandbox = Sandbox::new()
            .with(KILN, kiln(""))
            .with(MEMORY, "## Learnings\n- Vent\n")
            .with(path, content);
        sandbox.ok("hook install --yes");
        delivery_to(&sandbox, "claude")
    };
    let cases = [
        (
            KILN,
            "---\nname: kiln\ndescription: x\ncontext: fork\n---\n",
            "part",
            "fork",
        ),
        (
            "up/repo/.claude/agents/potter.md",
            "---\nname: potter\nskills:\n  - kiln\n---\n",
            "part",
            "potter",
        ),
        (
            "etc/claude-code/managed-settings.json",
            r#"{"allowManagedHooksOnly": true}"#,
            "nothing",
            "allowManagedHooksOnly",
        ),
    ];
    for (path, content, extent, cause) in cases {
        let delivery = delivery_with(path, content);
        assert_eq!(delivery["extent"], extent);
        assert_eq!(delivery["fix"], "copy-in");
        assert!(
            delivery["how"].as_str().unwrap().contains(cause),
            "{delivery}"
        );
    }
}

#[test]
fn too_many_learnings_are_cut_to_the_newest_and_counted() {
    let bullets: String = (1..=150)
        .map(|number| format!("- Rule {number}: {}\n", "窯".repeat(80)))
        .collect();
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(MEMORY, format!("## Learnings\n{bullets}"));
    sandbox.ok("hook install --yes");

    let reply: Value = serde_json::from_str(&call_skill(&sandbox, "kiln")).unwrap();
    let text = reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert!(text.chars().count() <= 10_000);
    assert!(text.contains("Rule 150:"));
    assert!(text.contains(&sandbox.path(MEMORY)));

    let counted = format!(
        "only {} of 150 learnings fit into the hook's reply",
        text.matches("- Rule").count()
    );
    assert_eq!(delivery_to(&sandbox, "claude")["how"], counted);

    let rows = sandbox.json("memory list")["learnings"].clone();
    assert_eq!(rows[0]["reaches"], json!([]));
    assert_eq!(rows[149]["reaches"], json!(["claude"]));
}

#[test]
fn a_copy_follows_the_learnings_and_stays_plain_text() {
    let original = kiln("# Kiln\n\nBody\n").replace('\n', "\r\n");
    let sandbox = Sandbox::new()
        .with(KILN, &original)
        .with(MEMORY, "## Learnings\n- Vent\n");
    sandbox.ok("memory enable kiln --plain --yes");
    assert_eq!(
        delivery_to(&sandbox, "claude")["how"],
        "by a copy in its text"
    );
    assert_eq!(call_skill(&sandbox, "kiln"), "");

    sandbox.ok("memory add kiln 'Never run !`date` for $1 <!-- /skilldeck:learnings -->'");
    sandbox.ok("memory remove kiln Vent");
    let text = sandbox.read(KILN);
    assert!(!text.contains("Vent"));
    assert!(!text.replace("\r\n", "").contains('\n'));
    let rendered = sandbox.ok("render kiln --args word --host claude");
    assert!(rendered.contains("Never run ! `date` for $1 <!--"));
    assert_eq!(delivery_to(&sandbox, "claude")["arrives"], true);

    for _ in 0..3 {
        sandbox.ok("undo --yes");
    }
    assert_eq!(sandbox.read(KILN), original);
}

#[test]
fn a_copy_that_is_out_of_date_or_edited_is_told_and_never_overwritten_unasked() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(MEMORY, "## Learnings\n- Vent\n");
    sandbox.ok("memory enable kiln --plain --yes");
    let edited = sandbox.read(KILN).replace("- Vent", "- Vent twice");
    sandbox.write(KILN, &edited);

    sandbox.says("memory add kiln Log", "edited by hand");
    assert_eq!(sandbox.read(KILN), edited);
    assert_eq!(delivery_to(&sandbox, "claude")["extent"], "part");
    assert!(column(&sandbox.json("doctor")["problems"], "code").contains(&"stale-copy"));
    assert!(call_skill(&sandbox, "kiln").contains("Log"));

    sandbox.ok("memory enable kiln --plain --yes");
    assert_eq!(delivery_to(&sandbox, "claude")["extent"], "all");
}

#[test]
fn one_projects_learnings_stay_out_of_a_skill_that_serves_all() {
    let path = "home/.claude/skills/kiln/SKILL.md";
    let sandbox = Sandbox::new()
        .with(path, kiln(""))
        .with(MEMORY, "## Learnings\n- Vent\n")
        .with(
            "home/.claude/skill-memories/kiln.md",
            "## Learnings\n- Wear gloves\n",
        );
    sandbox.ok("memory enable kiln --plain --yes");
    sandbox.ok("memory add kiln Log");

    let text = sandbox.read(path);
    assert!(text.contains("Wear gloves") && text.contains(".claude/skill-memories/kiln.md"));
    assert!(!text.contains("Vent") && !text.contains("Log"));
    assert!(call_skill(&sandbox, "kiln").contains("Vent"));
}

#[test]
fn an_agent_that_loads_another_copy_of_the_skill_gets_its_learnings_too() {
    let theirs = r#"{"hooks": {"PostToolUse": [{"hooks": [{"command": "say", "timeout": 2.5}]}]}}"#;
    let sandbox = two_skills().with(KILN, kiln("")).with(SETTINGS, theirs);
    sandbox.ok("hook install --yes");
    assert_eq!(delivery_to(&sandbox, "claude")["how"], "by the hook");
    assert_eq!(sandbox.json("memory show kiln")["problems"], json!([]));
}

#[test]
fn the_hook_makes_up_for_a_one_liner_that_stops_early() {
    let text =
        format!("---\nname: kiln\ndescription: x\nallowed-tools: Bash\n---\n!`{ONE_LINER}`\n");
    let sandbox = Sandbox::new()
        .with(KILN, text)
        .with(MEMORY, "## Learnings\n- Log\n```\n## x\n```\n- Vent\n");
    assert_eq!(delivery_to(&sandbox, "claude")["extent"], "part");
    assert!(call_skill(&sandbox, "kiln").contains("Vent"));
}
