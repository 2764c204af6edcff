//! Which manifests make an agent drop a plugin. Each verdict was seen in the real program.

use serde_json::{Value, json};

use crate::support::{Sandbox, column, kiln};

const SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

fn merged(mut manifest: Value, fields: &Value) -> String {
    manifest
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    manifest.to_string()
}

#[test]
fn claude_drops_a_plugin_only_for_what_loading_depends_on() {
    let installed = json!({"version": 2, "plugins": {"clay@m": [{"installPath": "@ROOT@/clay"}]}});
    let sandbox = Sandbox::new()
        .with("clay/skills/kiln/SKILL.md", kiln(""))
        .with(
            "home/.claude/settings.json",
            r#"{"enabledPlugins": {"clay@m": true}}"#,
        );
    sandbox.write(
        "home/.claude/plugins/installed_plugins.json",
        sandbox.fill(&installed.to_string()),
    );
    for (fields, status, check_code) in [
        (json!({}), "active", 0),
        (json!({"author": "A potter"}), "active", 1),
        (json!({"keywords": "a"}), "active", 1),
        (json!({"homepage": "nowhere"}), "active", 1),
        (json!({"version": 1}), "skipped", 1),
        (json!({"agents": "./agents/"}), "skipped", 1),
        (json!({"skills": [{"path": "./skills"}]}), "skipped", 1),
        (json!({"mcpServers": {"a": {}}}), "skipped", 1),
        (json!({"dependencies": ["gone"]}), "skipped", 0),
    ] {
        sandbox.write(
            "clay/.claude-plugin/plugin.json",
            merged(json!({"name": "clay"}), &fields),
        );
        assert_eq!(
            column(&sandbox.json("list --host claude")["skills"], "status"),
            [status],
            "{fields}"
        );
        sandbox.exits(check_code, "check @ROOT@/clay");
    }
}

#[test]
fn a_plugin_of_the_standard_is_loaded_checked_and_installed_from() {
    const PLUGIN: &str = "home/.codex/plugins/cache/m/clay/1.0.0";
    let sandbox = Sandbox::new()
        .with(&format!("{PLUGIN}/skills/kiln/SKILL.md"), kiln(""))
        .with(
            "home/.codex/config.toml",
            "[plugins.'clay@m']\nenabled = true",
        );
    for (fields, status, check_code) in [
        (json!({"name": "Clay"}), "skipped", 1),
        (json!({"keywords": "a"}), "skipped", 1),
        (json!({"author": {"age": "9"}}), "skipped", 1),
        (
            json!({"$schema": SCHEMA.replace("1.0.0", "9.0.0")}),
            "skipped",
            1,
        ),
        (json!({"unknown": 1, "skills": "./elsewhere"}), "active", 0),
    ] {
        sandbox.write(
            &format!("{PLUGIN}/plugin.json"),
            merged(json!({"$schema": SCHEMA, "name": "clay"}), &fields),
        );
        assert_eq!(
            column(&sandbox.json("list --host codex")["skills"], "status"),
            [status],
            "{fields}"
        );
        sandbox.exits(check_code, &format!("check @ROOT@/{PLUGIN}"));
    }
    assert_eq!(
        column(
            &sandbox.json(&format!("add @ROOT@/{PLUGIN} --list"))["skills"],
            "plugin"
        ),
        ["clay"]
    );
}

#[test]
fn a_marketplace_needs_a_free_name_and_whole_sources() {
    let list = json!({"name": "Inline", "owner": {"name": "x"}, "plugins": [{"name": "clay", "source": {"source": "github", "url": "x"}}]});
    let sandbox = Sandbox::new().with("up/repo/.claude-plugin/marketplace.json", list.to_string());
    let output = sandbox.exits(1, "check");
    assert!(output.out.contains("is reserved") && output.out.contains("has no repo"));
}
