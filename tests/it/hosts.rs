//! Host views, against what the real agents did and against their settings.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

fn status(sandbox: &Sandbox, host: &str) -> String {
    sandbox.json(&format!("show kiln --host {host}"))["status"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn each_view_loads_what_its_agent_loaded() {
    // One recorded file holds a byte that is not UTF-8, which Python wrote as a lone surrogate.
    let recorded = regex::Regex::new(r"\\udc[89a-f][0-9a-f]")
        .unwrap()
        .replace_all(&fixture("hosts.json"), "@BYTE@")
        .into_owned();
    for case in serde_json::from_str::<Vec<Value>>(&recorded).unwrap() {
        let sandbox = Sandbox::new();
        let entries = |field: &str| {
            case[field]
                .as_object()
                .unwrap()
                .iter()
                .map(|(path, value)| (path, value.as_str().unwrap()))
        };
        entries("files").for_each(|(path, text)| {
            drop(
                sandbox.write(
                    path,
                    text.split("@BYTE@")
                        .map(str::as_bytes)
                        .collect::<Vec<_>>()
                        .join(&0xff),
                ),
            )
        });
        entries("links").for_each(|(path, target)| sandbox.link(path, target));
        std::fs::create_dir_all(sandbox.path(case["cwd"].as_str().unwrap())).unwrap();
        for (host, loads) in case["loads"].as_object().unwrap() {
            let listed = sandbox.json(&format!(
                "list --host {host} -C @ROOT@/{}",
                case["cwd"].as_str().unwrap()
            ));
            let loaded: Vec<_> = listed["skills"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|row| row["status"] == "active" || row["status"] == "ambiguous")
                .collect();
            let loads = loads.as_array().unwrap();
            assert_eq!(
                loaded
                    .iter()
                    .map(|row| row["name"].as_str())
                    .collect::<BTreeSet<_>>(),
                loads.iter().map(|row| row[0].as_str()).collect(),
                "{host} in {}",
                case["name"]
            );
            for path in loads.iter().filter_map(|row| row[1].as_str()) {
                assert!(
                    loaded
                        .iter()
                        .any(
                            |row| std::fs::canonicalize(row["path"].as_str().unwrap()).unwrap()
                                == sandbox.root.join(path)
                        ),
                    "{host} loads {path}"
                );
            }
        }
    }
}

#[test]
fn a_plugin_counts_only_as_installed_and_passes_on_its_gate() {
    let plugin = "home/.claude/plugins/cache/m/p/1.0.0";
    let sandbox = Sandbox::new()
        .with(&format!("{plugin}/skills/kiln/SKILL.md"), kiln(""))
        .with(
            &format!("{plugin}/.claude-plugin/plugin.json"),
            r#"{"name": "p", "requires-capabilities": ["gpu"]}"#,
        )
        .with(
            "home/.claude/plugins/marketplaces/m/plugins/p/skills/kiln/SKILL.md",
            kiln(""),
        )
        .with(
            "home/.claude/plugins/installed_plugins.json",
            json!({"plugins": {"p@m": [{"installPath": format!("@ROOT@/{plugin}")}]}}).to_string(),
        );
    assert_eq!(column(&sandbox.json("list")["skills"], "status"), ["gated"]);
    sandbox.fails(1, "render kiln --host mewbo", "--capabilities gpu");
    assert_eq!(
        (
            sandbox.json("catalog")["skills"].clone(),
            sandbox.json("search pots")["skills"].clone()
        ),
        (json!([]), json!([]))
    );
    assert_eq!(
        (
            status(&sandbox, "all --capabilities gpu"),
            status(&sandbox, "claude")
        ),
        ("active".into(), "disabled".into())
    );
    sandbox.write(
        "home/.claude/settings.json",
        r#"{"enabledPlugins": {"p@m": true}}"#,
    );
    assert_eq!(
        sandbox.json("catalog --host claude")["text"],
        "- p:kiln: Fires pots\n"
    );
}

#[test]
fn disabling_goes_through_each_hosts_setting_and_comes_back_clean() {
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
    let sandbox = settings
        .iter()
        .fold(Sandbox::new(), |sandbox, (path, text)| {
            sandbox.with(path, text)
        })
        .with("home/.agents/skills/kiln/SKILL.md", kiln(""));
    sandbox.link("home/.claude/skills/kiln", "../../.agents/skills/kiln");
    sandbox.ok("disable kiln --yes");
    assert_eq!(
        ["all", "claude", "codex", "gemini", "opencode", "copilot"]
            .map(|host| status(&sandbox, host)),
        ["disabled"; 6]
    );
    sandbox.fails(1, "disable kiln --yes --host cursor", "has no setting");
    sandbox.ok("enable kiln --yes");
    let words = |text: &str| text.split_whitespace().collect::<String>();
    settings
        .iter()
        .for_each(|(path, text)| assert_eq!(words(&sandbox.read(path)), words(text)));
}

#[test]
fn a_malformed_setting_is_one_problem_and_is_never_overwritten() {
    let sandbox = Sandbox::new()
        .with("home/.claude/skills/kiln/SKILL.md", kiln(""))
        .with("home/.claude/settings.json", "{,}");
    let listed = sandbox.json("list --host claude");
    assert_eq!(
        (
            column(&listed["problems"], "path"),
            column(&listed["skills"], "status")
        ),
        (
            vec![&*sandbox.path("home/.claude/settings.json")],
            vec!["active"]
        )
    );
    ["disable kiln --yes", "hook install --yes"]
        .iter()
        .for_each(|line| sandbox.fails(2, line, "cannot parse"));
    assert_eq!(sandbox.read("home/.claude/settings.json"), "{,}");
}

#[test]
fn variables_and_trust_move_the_roots() {
    let mut sandbox = Sandbox::new()
        .with("up/repo/.gemini/skills/kiln/SKILL.md", kiln(""))
        .with("other/skills/awl/SKILL.md", skill("awl", "x", ""));
    assert!(
        sandbox.json("show kiln --host gemini")["reason"]
            .as_str()
            .unwrap()
            .contains("not trusted")
    );
    sandbox.write(
        "home/.gemini/trustedFolders.json",
        r#"{"@ROOT@/up": "TRUST_FOLDER"}"#,
    );
    assert_eq!(status(&sandbox, "gemini"), "active");
    sandbox
        .vars
        .insert("CLAUDE_CONFIG_DIR", sandbox.path("other"));
    assert_eq!(sandbox.json("show awl")["hosts"], json!(["claude"]));
}

#[test]
fn an_overfull_catalogue_says_which_descriptions_go() {
    let sandbox = (10..70).fold(Sandbox::new(), |sandbox, number| {
        sandbox.with(
            &KILN.replace("kiln", &format!("s{number}")),
            skill(&format!("s{number}"), &"x".repeat(300), ""),
        )
    });
    let catalog = sandbox.json("catalog --host claude");
    assert_eq!(
        (&catalog["total"], &catalog["skills"][0]["cost"]),
        (&json!(60 * 308), &json!(308))
    );
    assert_eq!(
        column(&catalog["skills"], "fate"),
        [vec!["whole"; 25], vec!["name-only"; 35]].concat()
    );
    sandbox.write(
        "home/.config/skilldeck/config.toml",
        "[budgets]\nclaude = 30000\n",
    );
    assert_eq!(sandbox.json("catalog --host claude")["over_budget"], false);
}
