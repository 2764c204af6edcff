//! Agent views, against what the real agents did and against their settings.

use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};

use crate::support::*;

/// Gives the status of "kiln" in an agent's view.
fn status(sandbox: &Sandbox, agent: &str) -> String {
    let shown = sandbox.json(&format!("show kiln --host {agent}"));
    shown["status"].as_str().unwrap().to_owned()
}

/// Reads the recorded cases: the files of each, and what each real agent loaded from them.
fn recorded_cases() -> Vec<Value> {
    // One recorded file holds a byte that is not UTF-8, which Python wrote as a lone surrogate.
    let lone_surrogate = regex::Regex::new(r"\\udc[89a-f][0-9a-f]").unwrap();
    let recorded = fixture("agents.json");
    let valid_json = lone_surrogate.replace_all(&recorded, "@BYTE@");
    serde_json::from_str(&valid_json).unwrap()
}

/// Makes the files, the links and the working folder of a recorded case.
fn sandbox_for(case: &Value) -> Sandbox {
    const NOT_UTF8: u8 = 0xff;

    let sandbox = Sandbox::new();
    for (path, text) in case["files"].as_object().unwrap() {
        let text = text.as_str().unwrap();
        let pieces: Vec<&[u8]> = text.split("@BYTE@").map(str::as_bytes).collect();
        sandbox.write(path, pieces.join(&NOT_UTF8));
    }
    for (path, target) in case["links"].as_object().unwrap() {
        sandbox.link(path, target.as_str().unwrap());
    }
    fs::create_dir_all(sandbox.path(case["cwd"].as_str().unwrap())).unwrap();
    sandbox
}

/// Checks an agent's view against what the real agent loaded in a recorded case. Each item of `recorded` is a pair of a
/// name and, where it is known, a path.
fn assert_view_loads(sandbox: &Sandbox, case: &Value, agent: &str, recorded: &[Value]) {
    let cwd = case["cwd"].as_str().unwrap();
    let listed = sandbox.json(&format!("list --host {agent} -C @ROOT@/{cwd}"));
    let rows = listed["skills"].as_array().unwrap();
    let loaded: Vec<&Value> = rows
        .iter()
        .filter(|row| row["status"] == "active" || row["status"] == "ambiguous")
        .collect();

    let names: BTreeSet<_> = loaded.iter().map(|row| row["name"].as_str()).collect();
    let recorded_names: BTreeSet<_> = recorded.iter().map(|pair| pair[0].as_str()).collect();
    assert_eq!(names, recorded_names, "{agent} in {}", case["name"]);

    let real_path = |row: &Value| fs::canonicalize(row["path"].as_str().unwrap()).unwrap();
    for path in recorded.iter().filter_map(|pair| pair[1].as_str()) {
        let expected = sandbox.root.join(path);
        let is_loaded = loaded.iter().any(|&row| real_path(row) == expected);
        assert!(is_loaded, "{agent} loads {path}");
    }
}

#[test]
fn each_view_loads_what_its_agent_loaded() {
    for case in recorded_cases() {
        let sandbox = sandbox_for(&case);
        for (agent, recorded) in case["loads"].as_object().unwrap() {
            assert_view_loads(&sandbox, &case, agent, recorded.as_array().unwrap());
        }
    }
}

#[test]
fn a_plugin_counts_only_as_installed_and_passes_on_its_gate() {
    let plugin = "home/.claude/plugins/cache/m/p/1.0.0";
    let manifest = r#"{"name": "p", "requires-capabilities": ["gpu"]}"#;
    let in_marketplace = "home/.claude/plugins/marketplaces/m/plugins/p/skills/kiln/SKILL.md";
    let installed = json!({"plugins": {"p@m": [{"installPath": format!("@ROOT@/{plugin}")}]}});
    let sandbox = Sandbox::new()
        .with(&format!("{plugin}/skills/kiln/SKILL.md"), kiln(""))
        .with(&format!("{plugin}/.claude-plugin/plugin.json"), manifest)
        .with(in_marketplace, kiln(""))
        .with(
            "home/.claude/plugins/installed_plugins.json",
            installed.to_string(),
        );

    assert_eq!(column(&sandbox.json("list")["skills"], "status"), ["gated"]);
    sandbox.fails(1, "render kiln --host mewbo", "--capabilities gpu");
    assert_eq!(sandbox.json("catalog")["skills"], json!([]));
    assert_eq!(sandbox.json("search pots")["skills"], json!([]));
    assert_eq!(status(&sandbox, "all --capabilities gpu"), "active");
    assert_eq!(status(&sandbox, "claude"), "disabled");

    let enabled = r#"{"enabledPlugins": {"p@m": true}}"#;
    sandbox.write("home/.claude/settings.json", enabled);
    let catalog = sandbox.json("catalog --host claude");
    assert_eq!(catalog["text"], "- p:kiln: Fires pots\n");
}

#[test]
fn disabling_goes_through_each_agents_setting_and_comes_back_clean() {
    let settings = [
        ("home/.claude/settings.json", "{\n  \"z\": 1\n}\n"),
        ("home/.codex/config.toml", "# mine\nmodel = \"m\"\n"),
        (
            "home/.gemini/settings.json",
            "{\n  // mine\n  \"theme\": \"x\"\n}\n",
        ),
        (
            "home/.config/opencode/opencode.jsonc",
            "{\n  \"permission\": { \"bash\": \"ask\" }\n}\n",
        ),
        ("home/.copilot/settings.json", "{\n  \"a\": 1\n}\n"),
    ];
    let sandbox = Sandbox::new();
    for (path, text) in settings {
        sandbox.write(path, text);
    }
    sandbox.write("home/.agents/skills/kiln/SKILL.md", kiln(""));
    sandbox.link("home/.claude/skills/kiln", "../../.agents/skills/kiln");

    sandbox.ok("disable kiln --yes");
    for agent in ["all", "claude", "codex", "gemini", "opencode", "copilot"] {
        assert_eq!(status(&sandbox, agent), "disabled", "{agent}");
    }
    sandbox.fails(1, "disable kiln --yes --host cursor", "has no setting");

    sandbox.ok("enable kiln --yes");
    let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
    for (path, text) in settings {
        assert_eq!(without_spaces(&sandbox.read(path)), without_spaces(text));
    }
}

#[test]
fn a_malformed_setting_is_one_problem_and_is_never_overwritten() {
    let settings = "home/.claude/settings.json";
    let sandbox = Sandbox::new()
        .with("home/.claude/skills/kiln/SKILL.md", kiln(""))
        .with(settings, "{,}");

    let listed = sandbox.json("list --host claude");
    assert_eq!(
        column(&listed["problems"], "path"),
        [sandbox.path(settings)]
    );
    assert_eq!(column(&listed["skills"], "status"), ["active"]);

    sandbox.fails(2, "disable kiln --yes", "cannot parse");
    sandbox.fails(2, "hook install --yes", "cannot parse");
    assert_eq!(sandbox.read(settings), "{,}");
}

#[test]
fn variables_and_trust_move_the_roots() {
    let mut sandbox = Sandbox::new()
        .with("up/repo/.gemini/skills/kiln/SKILL.md", kiln(""))
        .with("other/skills/awl/SKILL.md", skill("awl", "x", ""));
    let untrusted = sandbox.json("show kiln --host gemini");
    let reason = untrusted["reason"].as_str().unwrap();
    assert!(reason.contains("not trusted"));

    let trust = r#"{"@ROOT@/up": "TRUST_FOLDER"}"#;
    sandbox.write("home/.gemini/trustedFolders.json", trust);
    assert_eq!(status(&sandbox, "gemini"), "active");

    let other = sandbox.path("other");
    sandbox.vars.insert("CLAUDE_CONFIG_DIR", other);
    assert_eq!(sandbox.json("show awl")["hosts"], json!(["claude"]));
}

#[test]
fn an_overfull_catalogue_says_which_descriptions_go() {
    let sandbox = Sandbox::new();
    for number in 10..70 {
        let name = format!("s{number}");
        sandbox.write(&project_skill(&name), skill(&name, &"x".repeat(300), ""));
    }
    let by_default = sandbox.json("catalog --host claude");
    assert_eq!(by_default["budget"], 30_000);
    assert_eq!(by_default["over_budget"], false);

    sandbox.write(
        "home/.claude/settings.json",
        r#"{"model": "claude-sonnet-4-5"}"#,
    );
    let catalog = sandbox.json("catalog --host claude");
    assert_eq!(catalog["budget"], 8000);
    assert_eq!(
        catalog["total"],
        catalog["bundled"].as_u64().unwrap() + 60 * 308
    );
    let fates = [vec!["whole"; 4], vec!["name-only"; 56]].concat();
    assert_eq!(column(&catalog["skills"], "fate"), fates);

    sandbox.write(CONFIG, "[budgets]\nclaude = 30000\n");
    assert_eq!(sandbox.json("catalog --host claude")["over_budget"], false);
}

/// Each recorded case mixes plugins, settings and links, and holds the entries that the real agent
/// sent to its model.
#[test]
fn each_catalogue_lists_what_its_agent_sent() {
    let cases: Vec<Value> = serde_json::from_str(&fixture("catalogs.json")).unwrap();
    for case in cases {
        let sandbox = sandbox_for(&case);
        let agent = case["host"].as_str().unwrap();
        let cwd = case["cwd"].as_str().unwrap();
        let catalog = sandbox.json(&format!("catalog --host {agent} -C @ROOT@/{cwd}"));

        let mut listed = column(&catalog["skills"], "name");
        if agent == "gemini" {
            listed.sort();
        }
        assert_eq!(json!(listed), case["names"], "{agent}");

        let text = catalog["text"].as_str().unwrap();
        for line in case["lines"].as_array().unwrap() {
            let line = line.as_str().unwrap();
            assert!(text.lines().any(|ours| ours == line), "{agent} sent {line}");
        }
    }
}

#[test]
fn claude_lists_the_next_copy_where_the_winner_is_hidden() {
    let hidden = "---\nname: kiln\ndescription: Mine\ndisable-model-invocation: true\n---\n";
    let sandbox = Sandbox::new()
        .with("home/.claude/skills/kiln/SKILL.md", hidden)
        .with(&project_skill("kiln"), kiln(""));
    assert_eq!(
        sandbox.json("catalog --host claude")["text"],
        "- kiln: Fires pots\n"
    );
    assert_eq!(
        column(&sandbox.json("list --host claude")["skills"], "status"),
        ["active", "ambiguous"]
    );
}
