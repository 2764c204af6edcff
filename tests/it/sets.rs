//! Skills that load only in the projects that use their set.

use crate::support::{PROJECT, Sandbox, column, kiln, skill};
/// A user of Claude Code and Codex, who has "kiln" in the set "pottery", and "awl" in none.
fn with_set() -> Sandbox {
    let sandbox = Sandbox::new()
        .with("source/skills/kiln/SKILL.md", kiln("one"))
        .with("source/skills/awl/SKILL.md", skill("awl", "Pricks", ""))
        .with("home/.claude/settings.json", "{}")
        .with("home/.codex/config.toml", "")
        .with("up/other/README.md", "");
    sandbox.commit("up/other");
    sandbox.ok("add @ROOT@/source --all --yes");
    sandbox.ok("set save pottery kiln --yes");
    sandbox
}

/// The names that both agents load. It fails if they differ.
fn loaded(sandbox: &Sandbox) -> Vec<String> {
    let [in_claude, in_codex] = ["claude", "codex"].map(|agent| {
        let listed = sandbox.json(&format!("list --host {agent}"));
        let mut names = Vec::new();
        for skill in listed["skills"].as_array().unwrap() {
            if skill["status"] == "active" {
                names.push(skill["name"].as_str().unwrap().to_owned());
            }
        }
        names.sort();
        names
    });
    assert_eq!(in_claude, in_codex);
    in_claude
}

#[test]
fn a_set_loads_only_where_it_is_used_and_leaves_nothing_for_git() {
    let mut sandbox = with_set();
    assert_eq!(loaded(&sandbox), ["awl"]);

    sandbox.ok("set use pottery --yes");
    assert_eq!(loaded(&sandbox), ["awl", "kiln"]);
    assert_eq!(sandbox.git(PROJECT, &["status", "--porcelain"]), "");
    let sets = sandbox.json("set list");
    assert_eq!(column(&sets["sets"], "name"), ["pottery"]);
    assert_eq!(sets["sets"][0]["projects"][0], sandbox.path(PROJECT));

    sandbox.cwd = sandbox.root.join("up/other");
    assert_eq!(loaded(&sandbox), ["awl"]);
    sandbox.ok("set delete pottery --yes");
    assert_eq!(loaded(&sandbox), ["awl", "kiln"]);
    assert!(!sandbox.exists("up/repo/.claude/skills/kiln"));
}

#[test]
fn a_skill_in_a_set_still_updates_and_exports() {
    let sandbox = with_set();
    sandbox.write("source/skills/kiln/SKILL.md", kiln("two"));
    sandbox.ok("update --yes");
    sandbox.ok("set use pottery --yes");
    assert_eq!(
        sandbox.read("up/repo/.claude/skills/kiln/SKILL.md"),
        kiln("two")
    );
    sandbox.ok("export --output @ROOT@/carried.json --yes");
    assert!(sandbox.read("carried.json").contains("kiln"));
}

#[test]
fn switching_it_off_is_the_users_choice_and_outlives_the_set() {
    let sandbox = with_set();
    sandbox.ok("set use pottery --yes");
    sandbox.ok("disable kiln --yes");
    assert_eq!(sandbox.git(PROJECT, &["status", "--porcelain"]), "");
    assert!(sandbox.read("home/.claude/settings.json").contains("kiln"));

    let said = sandbox.exits(0, "set delete pottery --yes");
    assert!(!format!("{}{}", said.out, said.err).contains("will load"));
    assert_eq!(loaded(&sandbox), ["awl"]);
}

#[test]
fn the_doctor_links_a_new_worktree() {
    let mut sandbox = with_set();
    sandbox.cwd = sandbox.root.join("up/other");
    sandbox.ok("set use pottery --yes");
    sandbox.git("up/other", &["worktree", "add", "-q", "../branch"]);
    sandbox.cwd = sandbox.root.join("up/branch");
    assert_eq!(
        column(&sandbox.json("doctor")["problems"], "code"),
        ["no-descriptions", "set-not-linked"]
    );

    sandbox.ok("doctor --fix --yes");
    assert_eq!(loaded(&sandbox), ["awl", "kiln"]);
    assert_eq!(sandbox.git("up/branch", &["status", "--porcelain"]), "");
}

#[test]
fn removing_a_skill_takes_it_out_of_its_set_and_of_each_project() {
    let sandbox = with_set();
    sandbox.ok("set use pottery --yes");
    sandbox.ok("remove kiln --yes");
    assert!(!sandbox.exists("up/repo/.agents/skills/kiln"));
    assert_eq!(
        sandbox.json("set list")["sets"][0]["skills"],
        serde_json::json!([])
    );
}
