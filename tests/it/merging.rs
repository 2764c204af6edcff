//! An update merges from the right base, and never leaves a skill that neither side wrote.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
};

use crate::{
    install::{publish, version, with_source},
    support::*,
};

const INSTALLED: &str = "up/repo/.agents/skills/kiln/SKILL.md";
const SOURCE: &str = "src/skills/kiln/SKILL.md";

/// Makes a sandbox in which this text of "kiln" has been published and installed.
fn installed(text: &str) -> Sandbox {
    // The extra file gives git something to commit when `text` equals the source's current text.
    let sandbox = with_source().with(SOURCE, text).with("src/note", "");
    sandbox.commit("src");
    sandbox.ok("add file://@ROOT@/src/.git --skill kiln --project --yes");
    sandbox
}

#[test]
fn a_teammates_update_is_not_taken_for_the_users_edit() {
    let mut sandbox = installed(&version("a", "z"));
    publish(&sandbox, "a", "risky");

    sandbox.vars.insert("HOME", sandbox.path("teammate"));
    sandbox.ok("update --yes");
    sandbox.commit(PROJECT);

    sandbox.vars.insert("HOME", sandbox.path("home"));
    publish(&sandbox, "b", "z");
    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(INSTALLED), version("b", "z"));
}

#[test]
fn a_side_is_chosen_by_hunk_even_where_the_text_shows_markers() {
    let text = |first: &str, last: &str| {
        kiln(&format!(
            "{first}\n\n<<<<<<< a\n=======\n>>>>>>> b\n\n{last}"
        ))
    };
    let sandbox = installed(&text("a", "z"));
    sandbox.write(INSTALLED, text("mine", "z"));
    sandbox.write(SOURCE, text("theirs", "new"));
    sandbox.commit("src");

    sandbox.ok("update --resolve mine --yes");
    assert_eq!(sandbox.read(INSTALLED), text("mine", "new"));
}

#[test]
fn a_clean_merge_into_an_invalid_skill_is_a_conflict() {
    let text = |top: &str, bottom: &str| {
        format!("---\n{top}name: kiln\na: 1\nb: 2\ndescription: Fires\n{bottom}---\nBody\n")
    };
    let sandbox = installed(&text("", ""));
    sandbox.write(INSTALLED, text("license: MIT\n", ""));
    sandbox.write(SOURCE, text("", "license: BSD\n"));
    sandbox.commit("src");

    sandbox.fails(1, "update --yes", "would not be valid");
    assert_eq!(sandbox.read(INSTALLED), text("license: MIT\n", ""));

    sandbox.ok("update --resolve new --yes");
    assert_eq!(sandbox.read(INSTALLED), text("", "license: BSD\n"));
}

#[test]
fn a_half_settled_conflict_is_kept_as_a_draft() {
    let mut sandbox = installed(&version("a", "z"));
    sandbox.write(INSTALLED, version("mine", "z"));
    publish(&sandbox, "theirs", "z");
    let editor = sandbox.script("editor", "echo 'An hour of work' >> \"$1\"");
    sandbox.vars.insert("EDITOR", editor);

    sandbox.fails(1, "update --resolve edit --yes", "Your text is kept in");
    let drafts = sandbox.tree(DRAFTS);
    let is_kept = drafts
        .values()
        .any(|draft| draft.bytes.ends_with(b"An hour of work\n"));
    assert!(is_kept);
}

#[test]
fn a_lock_in_utf16_is_read_and_stays_utf16() {
    let sandbox = installed(&version("a", "z"));
    let lock = "up/repo/skills-lock.json";
    sandbox.write(lock, utf16(&sandbox.read(lock)));

    sandbox.ok("add @ROOT@/src --skill awl --project --yes");
    let bytes = fs::read(sandbox.path(lock)).unwrap();
    assert!(bytes.starts_with(b"\xff\xfe{\0"));
    let checked = sandbox.json("update --check");
    assert_eq!(column(&checked["skills"], "name"), ["awl", "kiln"]);
}

#[test]
fn a_home_and_a_project_need_not_be_utf8() {
    let mut sandbox = with_source();
    let odd = sandbox.root.join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir_all(odd.join("home/.codex")).unwrap();
    fs::create_dir_all(odd.join("project")).unwrap();
    symlink(odd.join("home"), sandbox.path("odd-home")).unwrap();
    sandbox.vars.insert("HOME", sandbox.path("odd-home"));
    sandbox.cwd = odd.join("project");

    sandbox.ok("add @ROOT@/src --skill kiln --project --yes");
    publish(&sandbox, "a", "new");
    let changes = [
        "update",
        "disable kiln",
        "enable kiln",
        "memory add kiln 'Vent first'",
        "build",
        "remove kiln",
    ];
    for change in changes {
        let answer = sandbox.json(&format!("{change} --yes"));
        assert_eq!(answer["applied"], true, "{change}");
        for report in ["list", "doctor", "optimized-status", "usage", "catalog"] {
            assert!(sandbox.json(report).is_object());
        }
    }

    // One more than the changes, for the install.
    for _ in 0..=changes.len() {
        sandbox.ok("undo --yes");
    }
    assert_eq!(fs::read_dir(&sandbox.cwd).unwrap().count(), 0);
}
