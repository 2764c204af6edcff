//! Keeping a team and two machines in step: the lock, and the export.

use serde_json::{Value, json};

use crate::{
    install::{publish, version, with_source},
    support::*,
};

const ADD: &str = "add file://@ROOT@/src/.git --skill kiln --yes";
const LOCK: &str = "up/repo/skills-lock.json";
const IN_PROJECT: &str = "up/repo/.agents/skills/kiln/SKILL.md";
const IN_HOME: &str = "home/.agents/skills/kiln/SKILL.md";

/// Makes a sandbox in which "kiln" is installed in the project, and so named in its lock.
fn with_lock() -> Sandbox {
    let sandbox = with_source();
    sandbox.ok(&format!("{ADD} --project"));
    sandbox
}

/// Leaves only what git would bring to a teammate, where the skills' files are ignored.
fn become_teammate(sandbox: &Sandbox) {
    sandbox.remove_folder("up/repo/.agents");
    sandbox.remove_folder("home/.local");
    sandbox.remove_folder("home/.cache");
}

/// Saves an export, and then empties the home.
fn move_to_another_machine(sandbox: &Sandbox) {
    sandbox.write("carried.json", sandbox.ok("export"));
    sandbox.remove_folder("home");
    sandbox.write("home/.keep", "");
}

#[test]
fn restore_takes_the_pinned_commit_however_far_the_source_has_moved() {
    let sandbox = with_lock();
    for round in 0..3 {
        publish(&sandbox, "unreviewed", &round.to_string());
    }
    become_teammate(&sandbox);
    sandbox.fails(
        1,
        "restore --check",
        "kiln is in the lock, but not installed",
    );
    sandbox.says("restore --yes", "`restore --agent claude`");
    assert_eq!(sandbox.read(IN_PROJECT), version("a", "z"));

    sandbox.ok("restore --check");
    sandbox.fails(1, "restore --check --agent claude", "not linked");
    sandbox.ok("restore --agent claude --yes");
    sandbox.ok("restore --check --agent claude");
}

#[test]
fn an_unedited_copy_follows_the_lock_and_an_edited_one_stays() {
    let sandbox = with_lock();
    publish(&sandbox, "a", "reviewed");
    sandbox.ok("update --yes");
    let updated_lock = sandbox.read(LOCK);
    sandbox.ok("undo --yes");
    sandbox.write(LOCK, &updated_lock);
    publish(&sandbox, "a", "unreviewed");

    sandbox.fails(1, "restore --check", "kiln is another version");
    assert!(sandbox.ok("list").contains("≠lock"));
    let doctor = sandbox.feed("doctor", "");
    assert!(doctor.out.contains("another version than the lock names"));

    // Without a receipt, only the source's history tells that the copy is unedited.
    sandbox.remove_folder("home/.local");
    sandbox.ok("restore --yes");
    assert_eq!(sandbox.read(IN_PROJECT), version("a", "reviewed"));

    sandbox.write(IN_PROJECT, version("mine", "z"));
    sandbox.remove_folder("home/.local");
    sandbox.says("restore --yes", "has been edited");
    assert_eq!(sandbox.read(IN_PROJECT), version("mine", "z"));
    assert_eq!(sandbox.read(LOCK), updated_lock);
}

#[test]
fn line_ends_that_git_has_changed_are_no_edit() {
    let sandbox = with_lock();
    sandbox.write(IN_PROJECT, version("a", "z").replace('\n', "\r\n"));
    sandbox.write(LOCK, utf16(&sandbox.read(LOCK).replace('\n', "\r\n")));
    sandbox.ok("restore --check");
    sandbox.remove_folder("home/.local");
    sandbox.ok("restore --check");

    publish(&sandbox, "a", "new");
    sandbox.ok("update --yes");
    sandbox.ok("restore --check");
    assert_eq!(
        sandbox.read(IN_PROJECT).replace('\r', ""),
        version("a", "new")
    );
}

#[test]
fn a_pin_that_is_gone_installs_nothing_unless_asked() {
    let sandbox = with_lock();
    sandbox.remove_folder("src/.git");
    publish(&sandbox, "rewritten", "z");
    become_teammate(&sandbox);

    sandbox.fails(1, "restore --yes", "--newest");
    assert!(!sandbox.exists(IN_PROJECT));

    sandbox.says("restore --newest --yes", "stands in for");
    assert_eq!(sandbox.read(IN_PROJECT), version("rewritten", "z"));
    sandbox.exits(1, "restore --check");

    sandbox.says("update --yes", "Only the lock changes");
    sandbox.ok("restore --check");
    assert_eq!(sandbox.ok("update --check"), "kiln is up to date\n");
}

#[test]
fn a_lock_without_a_commit_is_restored_by_its_hash() {
    let sandbox = with_lock();
    let mut lock: Value = serde_json::from_str(&sandbox.read(LOCK)).unwrap();
    let entry = lock["skills"]["kiln"].as_object_mut().unwrap();
    entry.remove("commit").unwrap();
    sandbox.write(LOCK, lock.to_string());
    publish(&sandbox, "a", "unreviewed");
    become_teammate(&sandbox);

    sandbox.ok("restore --yes");
    assert_eq!(sandbox.read(IN_PROJECT), version("a", "z"));
}

#[test]
fn an_export_carries_pins_edits_own_skills_and_learnings() {
    let sandbox = with_source()
        .with("home/.claude/skills/own/SKILL.md", skill("own", "Mine", ""))
        .with("home/.claude/skills/own/logo.bin", [0xff, 0, 1]);
    sandbox.ok(ADD);
    sandbox.write(IN_HOME, version("mine", "z"));
    sandbox.ok("memory add kiln Slowly --tier user");
    let kiln_files = sandbox.tree("home/.agents/skills/kiln");
    let own_files = sandbox.tree("home/.claude/skills/own");
    move_to_another_machine(&sandbox);
    publish(&sandbox, "a", "new");

    sandbox.says(
        "restore --from @ROOT@/carried.json --agent claude --yes",
        "comes with your edits",
    );
    assert_eq!(sandbox.tree("home/.agents/skills/kiln"), kiln_files);
    assert_eq!(sandbox.tree("home/.agents/skills/own"), own_files);
    assert!(sandbox.ok("memory inject kiln").contains("Slowly"));
    sandbox.says(
        "restore --from @ROOT@/carried.json --agent claude --yes",
        "Nothing needed to change",
    );

    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(IN_HOME), version("mine", "new"));
}

#[test]
fn an_export_names_secrets_and_what_it_leaves_behind() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let sandbox = Sandbox::new()
        .with(IN_HOME, kiln(&format!("Use {token}")))
        .with("home/.agents/skills/kiln/film.bin", vec![7; 300_000]);

    let output = sandbox.exits(0, "export");
    assert!(
        output.err.contains("looks like a secret, in kiln/SKILL.md"),
        "{}",
        output.err
    );
    assert!(!output.err.contains(&token));
    assert!(output.err.contains("film.bin"));
}

#[test]
fn an_export_overwrites_nothing_and_writes_nowhere_else() {
    let sandbox = Sandbox::new().with(IN_HOME, kiln("There."));
    let restore = "restore --from @ROOT@/carried.json --yes";
    move_to_another_machine(&sandbox);
    sandbox.write(IN_HOME, kiln("Here."));
    sandbox.fails(1, restore, "--force");
    assert_eq!(sandbox.read(IN_HOME), kiln("Here."));

    sandbox.ok(&format!("{restore} --force"));
    assert_eq!(sandbox.read(IN_HOME), kiln("There."));

    let mut export: Value = serde_json::from_str(&sandbox.read("carried.json")).unwrap();
    export["skills"][0]["edits"]["../../escaped"] = json!({"text": "x"});
    export["learnings"]["../../escaped"] = json!("## Learnings\n- x\n");
    sandbox.write("carried.json", export.to_string());
    let home = sandbox.tree("home");
    sandbox.fails(1, restore, "leaves its folder");

    export["version"] = json!(2);
    sandbox.write("carried.json", export.to_string());
    sandbox.fails(1, restore, "Upgrade skilldeck");
    assert_eq!(sandbox.tree("home"), home);
}

#[test]
fn a_later_export_replaces_an_earlier_one_and_keeps_what_none_can_carry() {
    let film = "home/.agents/skills/kiln/film.bin";
    let history = "home/.agents/skills/kiln/.git/description";
    let sandbox = Sandbox::new()
        .with(IN_HOME, kiln("First."))
        .with(film, "7".repeat(300_000));
    sandbox.write("first.json", sandbox.ok("export"));
    sandbox.says(
        "restore --from @ROOT@/first.json --yes",
        "Nothing needed to change",
    );
    sandbox.write(IN_HOME, kiln("Second."));
    move_to_another_machine(&sandbox);

    sandbox.says(
        "restore --from @ROOT@/first.json --yes",
        "lacks what the export could not carry: film.bin",
    );

    sandbox.write(film, "8".repeat(300_000));
    sandbox.write(history, "mine");
    sandbox.says(
        "restore --from @ROOT@/carried.json --yes",
        "is replaced by the export's version",
    );
    assert_eq!(sandbox.read(IN_HOME), kiln("Second."));
    assert_eq!(sandbox.read(film), "8".repeat(300_000));
    assert_eq!(sandbox.read(history), "mine");
}
