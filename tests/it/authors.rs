//! Working inside a repository of skills.

use serde_json::{Value, json};

use crate::support::*;

const WHEEL: &str = "up/repo/plugins/clay/skills/wheel/SKILL.md";
pub const MARKETPLACE: &str = "up/repo/.claude-plugin/marketplace.json";
pub const PLUGIN: &str = "up/repo/plugins/clay/.claude-plugin/plugin.json";

/// A project that is a marketplace, with one plugin and one skill.
pub fn marketplace() -> Sandbox {
    let plugins = json!([{"name": "clay", "source": "./plugins/clay"}]);
    let list = json!({"name": "m", "owner": {"name": "t"}, "plugins": plugins});
    Sandbox::new()
        .with(MARKETPLACE, list.to_string())
        .with(PLUGIN, r#"{"name": "clay"}"#)
        .with(WHEEL, skill("wheel", "Throws pots", "Centre the clay."))
}

fn listed(sandbox: &Sandbox) -> Value {
    sandbox.json("list")["skills"].clone()
}

#[test]
fn a_marketplace_shows_its_skills_by_plugin_and_not_its_fixtures() {
    let sandbox = marketplace()
        .with("up/repo/tests/fixtures/bad/SKILL.md", "broken")
        .with("up/repo/_template/SKILL.md", skill("your-name", "x", ""))
        .with("up/repo/target/CACHEDIR.TAG", "")
        .with("up/repo/target/built/SKILL.md", skill("built", "x", ""));
    let skills = listed(&sandbox);
    assert_eq!(column(&skills, "name"), ["wheel"]);
    assert_eq!(column(&skills, "scope"), ["repository"]);
    assert_eq!(column(&skills, "plugin"), ["clay"]);
    sandbox.says("list", "not installed");
    sandbox.says("-C plugins/clay/skills list", "wheel");
    sandbox.says("search throwing pots", "wheel");
    for line in [
        "check --strict",
        "check --strict .",
        "check --strict --host claude",
    ] {
        sandbox.says(line, "1 skill and 2 manifests: 0 errors, 0 warnings");
    }
    sandbox.ok("doctor --strict");
}

#[test]
fn an_ordinary_project_and_the_home_folder_are_not_searched() {
    let sandbox = Sandbox::new()
        .with(WHEEL, skill("wheel", "x", ""))
        .with("home/SKILL.md", skill("home", "x", ""));
    assert_eq!(listed(&sandbox), json!([]));
    assert_eq!(sandbox.json("-C @ROOT@/home list")["skills"], json!([]));

    assert!(sandbox.exits(0, "check").err.contains("no skill was found"));
    sandbox.fails(1, "check --strict", "no skill was found");

    Terminal::open(&sandbox, &[], 120, 30)
        .sees("look for skills anywhere below")
        .press(".")
        .sees("not installed")
        .sees("wheel");
}

#[test]
fn a_repository_that_is_one_skill_may_be_cloned_under_any_name() {
    let sandbox = Sandbox::new()
        .with("up/repo/SKILL.md", skill("studio", "x", ""))
        .with("up/repo/review/SKILL.md", skill("review", "y", ""));
    assert_eq!(column(&listed(&sandbox), "name"), ["review", "studio"]);
    sandbox.ok("check --strict");
    sandbox.ok("check --strict .");
    sandbox.fails(1, "remove studio --yes", "this is its source");
}

#[test]
fn a_repositorys_skill_never_shadows_an_installed_one() {
    let sandbox = marketplace()
        .with("up/repo/skills/kiln/SKILL.md", kiln("Mine"))
        .with("home/.claude/skills/kiln/SKILL.md", kiln("Installed"));
    let skills = listed(&sandbox);
    assert_eq!(
        column(&skills, "scope"),
        ["user", "repository", "repository"]
    );
    assert_eq!(column(&skills, "status"), ["active", "skipped", "skipped"]);
    sandbox.says("render kiln", "Installed");
    sandbox.fails(1, "enable skills/kiln --yes", "another kiln is installed");
    sandbox.ok("doctor --strict");
}

#[test]
fn a_skill_is_linked_in_for_trying_and_removing_it_leaves_the_source() {
    let sandbox = marketplace().with("home/.claude/settings.json", "{}");
    let before = sandbox.tree(PROJECT);
    Terminal::open(&sandbox, &[], 120, 30)
        .sees("Centre the clay")
        .press("+")
        .sees("Link in wheel")
        .press("y")
        .sees("undoes it");
    let in_claude = sandbox.json("list --host claude");
    assert_eq!(column(&in_claude["skills"], "status"), ["active"]);

    sandbox.ok("remove wheel --yes");
    assert!(!sandbox.exists("home/.claude/skills/wheel"));
    assert_eq!(column(&listed(&sandbox), "scope"), ["repository"]);
    assert_eq!(sandbox.tree(PROJECT), before);
}

#[test]
fn a_repositorys_skill_is_benched_and_tested_in_place() {
    let tasks = json!([{"prompt": "Throw.", "assertions": [{"phrase": "FACT-GOOD"}]}]);
    let queries = json!([{"query": "throws pots", "should_trigger": true}]);
    let sandbox = marketplace()
        .with(WHEEL, skill("wheel", "Throws pots", "FACT-GOOD"))
        .with(
            &WHEEL.replace("SKILL.md", "evals/evals.json"),
            tasks.to_string(),
        )
        .with("up/repo/queries.json", queries.to_string())
        .with_agent("claude", "");
    assert_eq!(sandbox.json("bench wheel --repeats 1 --yes")["score"], 1.0);
    sandbox.ok("eval wheel --queries queries.json --judge proxy");
}
