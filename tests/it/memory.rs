//! The tiers, their two readings, and edits that keep every other byte.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::support::*;

const USER: &str = "home/.claude/skill-memories/kiln.md";

fn with_memory(content: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::new()
        .with(KILN, kiln(&format!("!`{ONE_LINER}`")))
        .with(MEMORY, content)
}

fn awk(sandbox: &Sandbox) -> String {
    String::from_utf8_lossy(
        &sandbox
            .command("sh")
            .args(["-c", ONE_LINER])
            .output()
            .unwrap()
            .stdout,
    )
    .into_owned()
}

#[test]
fn a_file_that_awk_misreads_is_understood_explained_and_repaired() {
    let files: [(Vec<u8>, &str); 8] = [
        ("## Learnings\r\n- Vent\r\n".into(), "CRLF"),
        ("\u{feff}## Learnings\n- Vent".into(), "byte order mark"),
        ("## learnings\n* Vent\n".into(), "\"## learnings\""),
        ("## Learnings \n1. Vent\n".into(), "a space"),
        ("## Learnings\r• Vent\r".into(), "CR"),
        (utf16("## Learnings\n- Vent\n"), "UTF-16"),
        (
            "```\n## Learnings\nnot this\n```\n## Learnings\n- Vent\n".into(),
            "code fence",
        ),
        (
            "### Learnings\n- Vent\n# Learnings\n- Not this\n".into(),
            "\"### Learnings\"",
        ),
    ];
    for (content, cause) in files {
        let sandbox = with_memory(content);
        let shown = sandbox.json("memory show kiln");
        assert_eq!(
            (
                column(&shown["learnings"], "text"),
                shown["injected"].as_str().unwrap()
            ),
            (vec!["Vent"], &*awk(&sandbox))
        );
        assert!(
            shown["problems"][0]["message"]
                .as_str()
                .unwrap()
                .contains(cause),
            "{shown}"
        );
        sandbox.ok("memory repair kiln");
        assert_eq!(awk(&sandbox), sandbox.ok("memory inject kiln"));
        assert_eq!(
            column(&sandbox.json("memory show kiln")["learnings"], "text"),
            ["Vent"]
        );
    }
}

#[test]
fn dates_are_read_in_their_common_spellings() {
    let dates = [
        "**2026-02-13**:",
        "**2026-02-13:**",
        "[2026/2/13]",
        "13.02.2026 -",
        "Feb 13, 2026:",
        "13 February 2026:",
        "02/13/2026:",
    ];
    let shown = with_memory(format!(
        "## Learnings\n{}- 03/04/2026: Vent\n",
        dates.map(|date| format!("- {date} Vent\n")).concat()
    ))
    .json("memory show kiln");
    assert_eq!(
        shown["learnings"].as_array().unwrap()[..7],
        vec![json!({"text": "Vent", "date": "2026-02-13"}); 7]
    );
    assert_eq!(column(&shown["problems"], "code"), ["ambiguous-date"]);
}

#[test]
fn an_addition_keeps_the_link_the_mode_the_line_ends_and_the_rest() {
    let (head, tail) = (
        "\u{feff}# Kiln\r\n## Learnings\r\n- old\r\n",
        "\r\n## Notes\r\nmine  ",
    );
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("store.md", format!("{head}{tail}"));
    fs::set_permissions(sandbox.path("store.md"), fs::Permissions::from_mode(0o640)).unwrap();
    sandbox.link(MEMORY, "@ROOT@/store.md");
    sandbox.ok("memory add kiln 'one\n## two'");
    let date = sandbox.json("memory show kiln")["learnings"][1]["date"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        sandbox.read("store.md"),
        format!("{head}- **{date}**: one\r\n  ## two\r\n{tail}")
    );
    assert_eq!(
        fs::metadata(sandbox.path("store.md"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    sandbox.ok("undo --yes");
    assert_eq!(sandbox.read(MEMORY), format!("{head}{tail}"));
}

#[test]
fn a_new_file_carries_up_what_it_would_mask() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(USER, "## Learnings\n- low\n");
    sandbox.ok("memory add kiln high --tier project");
    assert_eq!(
        column(&sandbox.json("memory show kiln")["learnings"], "text"),
        ["low", "high"]
    );
    sandbox.ok("memory move kiln high --to user");
    sandbox.ok("memory remove kiln 1");
    assert_eq!(
        column(&sandbox.json("memory show kiln")["problems"], "code"),
        ["memory-masked"]
    );
    sandbox.ok("memory repair kiln");
    assert_eq!(sandbox.json("memory show kiln")["tier"], "user");
}

#[test]
fn a_stale_save_merges_or_keeps_the_draft() {
    let mut sandbox = with_memory("## Learnings\n- old\n");
    let editor = sandbox.script(
        "editor",
        &format!("echo '- vent first' >> @ROOT@/{MEMORY}; echo '- new' > \"$1\""),
    );
    sandbox.vars.insert("EDITOR", editor);
    sandbox.ok("memory edit kiln");
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- new\n- vent first\n");
    sandbox.script(
        "editor",
        &format!("printf '## Learnings\\n- theirs\\n' > @ROOT@/{MEMORY}; echo '- mine' > \"$1\""),
    );
    sandbox.fails(1, "memory edit kiln", "Your text is kept in");
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- theirs\n");
    assert!(
        sandbox
            .tree("home/.local/state/skilldeck/drafts")
            .values()
            .all(|(draft, _)| String::from_utf8_lossy(draft).contains("- mine"))
    );
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let sandbox = with_memory("## Learnings\n");
    std::thread::scope(|scope| {
        (0..12).for_each(|number| {
            drop(scope.spawn({
                let sandbox = &sandbox;
                move || sandbox.ok(&format!("memory add kiln rule{number}"))
            }))
        })
    });
    assert_eq!(
        sandbox.json("memory show kiln")["learnings"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
}

#[test]
fn a_write_that_cannot_finish_changes_nothing() {
    let before = format!("## Learnings\n- {}\n", "x".repeat(400));
    let sandbox = with_memory(&before);
    // A limit on a file's size fails a write as a full disk does.
    let script = format!(
        "trap '' XFSZ; ulimit -f 1; exec \"$0\" memory add kiln {}",
        "y".repeat(2000)
    );
    assert_eq!(
        sandbox
            .command("sh")
            .args(["-c", &script])
            .arg(&sandbox.binary)
            .output()
            .unwrap()
            .status
            .code(),
        Some(2)
    );
    fs::set_permissions(sandbox.path(MEMORY), fs::Permissions::from_mode(0o444)).unwrap();
    sandbox.fails(1, "memory add kiln y", "read-only");
    assert_eq!(
        (
            sandbox.read(MEMORY),
            sandbox.tree("up/repo/.claude/skill-memories").len()
        ),
        (before, 1)
    );
    sandbox.fails(1, "undo --yes", "nothing to undo");
}

#[test]
fn undo_refuses_where_the_file_has_moved_on() {
    let sandbox = with_memory("## Learnings\n");
    sandbox.ok("memory add kiln one");
    sandbox.write(MEMORY, "changed");
    sandbox.fails(1, "undo --yes", "has changed since");
    assert_eq!(sandbox.read(MEMORY), "changed");
}

#[test]
fn git_gives_the_history_and_says_what_is_shared() {
    let sandbox = with_memory("## Learnings\n- good\n");
    assert_eq!(sandbox.json("memory show kiln")["sharing"], "uncommitted");
    let good = sandbox.commit(PROJECT);
    sandbox.write(MEMORY, "## Learnings\n- bad\n");
    sandbox.commit(PROJECT);
    assert_eq!(
        (
            column(&sandbox.json("memory log kiln")["commits"], "commit")[1],
            &sandbox.json("memory show kiln")["sharing"]
        ),
        (&*good, &json!("committed"))
    );
    sandbox.ok(&format!("memory restore kiln {good:.7}"));
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- good\n");
}

#[test]
fn odd_sections_are_edited_and_moved_whole() {
    let sandbox = with_memory("## Learnings\n- code:\n```\na\n\n    b\n```\n\n<!-- open\u{a0}\n");
    sandbox.ok("memory move kiln 1 --to user");
    assert!(
        sandbox
            .read(USER)
            .ends_with("- code:\n  ```\n  a\n\n      b\n  ```\n")
    );
    assert_eq!(
        sandbox.feed("memory edit kiln --stdin", "<!-- open\n").code,
        0
    );
    sandbox.ok("memory add kiln seen");
    assert_eq!(
        sandbox.json("memory show kiln")["learnings"][1]["text"],
        "seen"
    );
}

#[test]
fn looking_at_a_memory_runs_no_filter_of_the_repository() {
    let sandbox = with_memory("## Learnings\n- a\n").with("up/repo/.gitattributes", "* filter=x\n");
    sandbox.commit(PROJECT);
    sandbox.git(PROJECT, &["config", "filter.x.clean", "touch ran; cat"]);
    sandbox.write(MEMORY, "## Learnings\n- b\n");
    assert_eq!(
        (
            &sandbox.json("memory show kiln")["sharing"],
            sandbox.exists("up/repo/ran")
        ),
        (&json!("uncommitted"), false)
    );
}
