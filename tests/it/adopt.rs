//! Taking over skills that were copied by hand.

use crate::support::{Sandbox, column, kiln, skill};
const IN_CLAUDE: &str = "home/.claude/skills/kiln/SKILL.md";
const IN_CODEX: &str = "home/.codex/skills/kiln/SKILL.md";
const ADOPTED: &str = "home/.agents/skills/kiln/SKILL.md";
const UPSTREAM: &str = "source/skills/kiln/SKILL.md";

/// A text of twelve steps, of which those with these numbers read otherwise.
fn steps(changed: &[(usize, &str)]) -> String {
    let mut body = String::new();
    for number in 1..=12 {
        match changed.iter().find(|(at, _)| *at == number) {
            Some((_, text)) => body.push_str(text),
            None => body.push_str(&format!("Step {number} of the firing is done with care.")),
        }
        body.push('\n');
    }
    kiln(&body)
}

/// A source with two versions of "kiln", the second of which changes the last step.
fn with_history() -> Sandbox {
    let sandbox = Sandbox::new().with(UPSTREAM, steps(&[]));
    sandbox.commit("source");
    sandbox.write(UPSTREAM, steps(&[(12, "Let it cool overnight.")]));
    sandbox.commit("source");
    sandbox
}

#[test]
fn edits_over_an_old_version_merge_and_survive_the_update() {
    let sandbox = with_history()
        .with(IN_CLAUDE, steps(&[(1, "Open the vent.")]))
        .with(IN_CODEX, steps(&[(6, "Watch the cones.")]))
        .with("home/.codex/skills/kiln/notes.md", "mine");
    sandbox.ok("adopt --from @ROOT@/source --yes");

    let merged = steps(&[(1, "Open the vent."), (6, "Watch the cones.")]);
    for path in [IN_CLAUDE, IN_CODEX, ADOPTED] {
        assert_eq!(sandbox.read(path), merged);
    }
    assert_eq!(sandbox.read("home/.claude/skills/kiln/notes.md"), "mine");
    assert_eq!(column(&sandbox.json("list")["skills"], "name"), ["kiln"]);

    sandbox.ok("update --yes");
    assert_eq!(
        sandbox.read(ADOPTED),
        steps(&[
            (1, "Open the vent."),
            (6, "Watch the cones."),
            (12, "Let it cool overnight.")
        ])
    );
}

#[test]
fn a_plain_older_version_gives_way_and_one_undo_brings_it_back() {
    let newer = steps(&[(12, "Let it cool overnight.")]);
    let sandbox = with_history()
        .with(IN_CLAUDE, steps(&[]))
        .with(IN_CODEX, &newer);
    sandbox.ok("adopt --from @ROOT@/source --yes");
    assert_eq!(sandbox.read(IN_CLAUDE), newer);

    sandbox.ok("undo --yes");
    assert_eq!(sandbox.read(IN_CLAUDE), steps(&[]));
    assert!(!sandbox.exists(ADOPTED));
}

#[test]
fn copies_that_disagree_stay_until_one_is_chosen() {
    let mine = steps(&[(1, "Open the vent.")]);
    let other = steps(&[(1, "Close the vent.")]);
    let sandbox = with_history().with(IN_CLAUDE, &mine).with(IN_CODEX, &other);
    sandbox.fails(1, "adopt --from @ROOT@/source --yes", "--keep");
    assert_eq!(sandbox.read(IN_CLAUDE), mine);
    assert_eq!(sandbox.read(IN_CODEX), other);

    sandbox.ok("adopt --from @ROOT@/source --keep @ROOT@/home/.codex/skills/kiln --yes");
    assert_eq!(sandbox.read(IN_CLAUDE), other);
}

#[test]
fn a_name_alone_gives_no_origin_and_an_unreachable_source_costs_only_that() {
    let own = kiln("Something else altogether.");
    let sandbox = with_history().with(IN_CLAUDE, &own);
    sandbox.ok("adopt --from @ROOT@/source --from file://@ROOT@/gone.git --yes");
    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(ADOPTED), own);
}

#[test]
fn the_doctor_reports_an_agent_that_misses_a_skill_and_cures_it() {
    let sandbox = Sandbox::new()
        .with(IN_CLAUDE, kiln(""))
        .with("home/.codex/config.toml", "");
    assert_eq!(
        column(&sandbox.json("doctor")["problems"], "code"),
        ["unseen"]
    );
    sandbox.ok("doctor --fix --yes");
    assert_eq!(sandbox.json("show kiln --host codex")["status"], "active");
}

#[test]
fn a_skill_that_was_switched_off_stays_off() {
    let sandbox = Sandbox::new()
        .with(IN_CLAUDE, kiln(""))
        .with(IN_CODEX, kiln(""));
    sandbox.ok("disable kiln --host codex --yes");
    sandbox.ok("adopt --yes");
    assert_eq!(sandbox.json("show kiln --host codex")["status"], "disabled");
    assert_eq!(sandbox.json("show kiln --host claude")["status"], "active");
}

#[test]
fn the_projects_copies_are_taken_only_when_asked_and_get_a_lock() {
    let sandbox = with_history()
        .with("home/.claude/settings.json", "{}")
        .with("up/repo/.claude/skills/kiln/SKILL.md", steps(&[]));
    sandbox.ok("adopt --from @ROOT@/source --yes");
    assert!(!sandbox.exists("up/repo/skills-lock.json"));

    sandbox.ok("adopt --project --from @ROOT@/source --yes");
    assert!(sandbox.read("up/repo/skills-lock.json").contains("kiln"));
    assert_eq!(
        sandbox.read("up/repo/.claude/skills/kiln/SKILL.md"),
        steps(&[])
    );
}

#[test]
fn some_skills_of_a_plugin_are_kept_and_the_rest_goes_with_it() {
    let plugin = "home/.claude/plugins/cache/shop/kit/1.0.0";
    let sandbox = Sandbox::new()
        .with("home/.claude/settings.json", r#"{"enabledPlugins": {"kit@shop": true}}"#)
        .with(
            "home/.claude/plugins/installed_plugins.json",
            format!(r#"{{"version": 2, "plugins": {{"kit@shop": [{{"scope": "user", "installPath": "@ROOT@/{plugin}"}}]}}}}"#),
        )
        .with(&format!("{plugin}/.claude-plugin/plugin.json"), r#"{"name": "kit"}"#)
        .with(&format!("{plugin}/agents/potter.md"), "Throws.")
        .with(&format!("{plugin}/skills/kiln/SKILL.md"), kiln(""))
        .with(&format!("{plugin}/skills/awl/SKILL.md"), skill("awl", "Pricks", ""));
    let said = sandbox.exits(0, "adopt kit:kiln --yes");
    let said = format!("{}{}", said.out, said.err);
    assert!(said.contains("awl") && said.contains("potter"), "{said}");
    assert_eq!(sandbox.json("show kiln --host claude")["status"], "active");
    assert!(sandbox.read("home/.claude/settings.json").contains("false"));
}

#[test]
fn a_skill_that_needs_another_is_offered_it_and_warns_of_its_removal() {
    let sandbox = Sandbox::new()
        .with(
            UPSTREAM,
            kiln("Read [the recipes](../glaze/recipes.md). An awl may help."),
        )
        .with("source/skills/glaze/SKILL.md", skill("glaze", "Coats", ""))
        .with("source/skills/glaze/recipes.md", "Ash.")
        .with("source/skills/awl/SKILL.md", skill("awl", "Pricks", ""))
        .with("home/.claude/settings.json", "{}");
    let planned = sandbox.json("add @ROOT@/source --skill kiln --dry-run");
    assert_eq!(column(&planned["needs"], "name"), ["glaze"]);

    sandbox.ok("add @ROOT@/source --skill kiln --with-needs --yes");
    sandbox.says("remove glaze --yes", "kiln needs glaze");
}
