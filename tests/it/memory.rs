//! The memory tiers, how skilldeck and awk each read them, and edits that keep every other byte.

use serde_json::{Value, json};

use crate::support::*;

/// The memory file of "kiln" in the user tier.
const USER: &str = "home/.claude/skill-memories/kiln.md";

/// Makes a sandbox in which "kiln" has the portable loader, and this memory file.
fn with_memory(content: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::new()
        .with(KILN, kiln(&format!("!`{ONE_LINER}`")))
        .with(MEMORY, content)
}

/// Runs the portable loader in a real shell, and gives what its awk printed.
fn awk(sandbox: &Sandbox) -> String {
    let mut shell = sandbox.command("sh");
    let output = shell.args(["-c", ONE_LINER]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn show(sandbox: &Sandbox) -> Value {
    sandbox.json("memory show kiln")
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
        let shown = show(&sandbox);
        assert_eq!(column(&shown["learnings"], "text"), ["Vent"]);
        assert_eq!(shown["injected"].as_str().unwrap(), awk(&sandbox));
        let message = shown["problems"][0]["message"].as_str().unwrap();
        assert!(message.contains(cause), "{shown}");

        sandbox.ok("memory repair kiln");
        assert_eq!(awk(&sandbox), sandbox.ok("memory inject kiln"));
        assert_eq!(column(&show(&sandbox)["learnings"], "text"), ["Vent"]);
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
    let dated = dates.map(|date| format!("- {date} Vent\n")).concat();
    let sandbox = with_memory(format!("## Learnings\n{dated}- 03/04/2026: Vent\n"));

    let shown = show(&sandbox);
    let learnings = shown["learnings"].as_array().unwrap();
    for learning in &learnings[..dates.len()] {
        assert_eq!(*learning, json!({"text": "Vent", "date": "2026-02-13"}));
    }
    assert_eq!(column(&shown["problems"], "code"), ["ambiguous-date"]);
}

#[test]
fn an_addition_keeps_the_link_the_mode_the_line_ends_and_the_rest() {
    let head = "\u{feff}# Kiln\r\n## Learnings\r\n- old\r\n";
    let tail = "\r\n## Notes\r\nmine  ";
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("store.md", format!("{head}{tail}"));
    sandbox.set_mode("store.md", 0o640);
    sandbox.link(MEMORY, "@ROOT@/store.md");

    sandbox.ok("memory add kiln 'one\n## two'");
    let shown = show(&sandbox);
    let date = shown["learnings"][1]["date"].as_str().unwrap();
    assert_eq!(
        sandbox.read("store.md"),
        format!("{head}- **{date}**: one\r\n  ## two\r\n{tail}")
    );
    assert_eq!(sandbox.mode("store.md"), 0o640);

    sandbox.ok("undo --yes");
    assert_eq!(sandbox.read(MEMORY), format!("{head}{tail}"));
}

#[test]
fn a_new_file_carries_up_the_users_learnings_only_on_their_word() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(USER, "## Learnings\n- low\n");

    sandbox.says("memory add kiln high --tier project", "no longer load");
    assert_eq!(column(&show(&sandbox)["learnings"], "text"), ["high"]);
    sandbox.ok("undo --yes");

    sandbox.ok("memory add kiln high --tier project --carry");
    sandbox.says("memory add kiln 'High.'", "already there");
    let carried = show(&sandbox);
    assert_eq!(column(&carried["learnings"], "text"), ["low", "high"]);

    sandbox.ok("memory move kiln high --to user");
    sandbox.ok("memory remove kiln 1");
    let emptied = show(&sandbox);
    assert_eq!(column(&emptied["problems"], "code"), ["memory-masked"]);

    sandbox.ok("memory repair kiln");
    assert_eq!(show(&sandbox)["tier"], "user");
}

#[test]
fn a_stale_save_merges_or_keeps_the_draft() {
    let mut sandbox = with_memory("## Learnings\n- old\n");
    sandbox.vars.insert("EDITOR", sandbox.path("editor"));

    // Each editor also changes the memory file itself, as another writer would meanwhile.
    let appends = format!("echo '- vent first' >> @ROOT@/{MEMORY}; echo '- new' > \"$1\"");
    sandbox.script("editor", &appends);
    sandbox.ok("memory edit kiln");
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- new\n- vent first\n");

    let conflicts =
        format!("printf '## Learnings\\n- theirs\\n' > @ROOT@/{MEMORY}; echo '- mine' > \"$1\"");
    sandbox.script("editor", &conflicts);
    sandbox.fails(1, "memory edit kiln", "Your text is kept in");
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- theirs\n");
    let drafts = sandbox.tree(DRAFTS);
    assert!(!drafts.is_empty());
    for draft in drafts.values() {
        assert!(draft.contains("- mine"));
    }
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    const WRITERS: usize = 12;

    let sandbox = &with_memory("## Learnings\n");
    std::thread::scope(|scope| {
        for number in 0..WRITERS {
            scope.spawn(move || sandbox.ok(&format!("memory add kiln rule{number}")));
        }
    });

    let shown = show(sandbox);
    assert_eq!(shown["learnings"].as_array().unwrap().len(), WRITERS);
}

#[test]
fn a_write_that_cannot_finish_changes_nothing() {
    let before = format!("## Learnings\n- {}\n", "x".repeat(400));
    let sandbox = with_memory(&before);

    // A limit on a file's size fails a write as a full disk does.
    let learning = "y".repeat(2000);
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" memory add kiln {learning}");
    let output = sandbox
        .command("sh")
        .args(["-c", &script])
        .arg(&sandbox.binary)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));

    sandbox.set_mode(MEMORY, 0o444);
    sandbox.fails(1, "memory add kiln y", "read-only");

    assert_eq!(sandbox.read(MEMORY), before);
    assert_eq!(sandbox.tree("up/repo/.claude/skill-memories").len(), 1);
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
    assert_eq!(show(&sandbox)["sharing"], "uncommitted");

    let good = sandbox.commit(PROJECT);
    sandbox.write(MEMORY, "## Learnings\n- bad\n");
    sandbox.commit(PROJECT);
    let log = sandbox.json("memory log kiln");
    assert_eq!(column(&log["commits"], "commit")[1], good);
    assert_eq!(show(&sandbox)["sharing"], "committed");

    let short_hash = &good[..7];
    sandbox.ok(&format!("memory restore kiln {short_hash}"));
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- good\n");
}

#[test]
fn odd_sections_are_edited_and_moved_whole() {
    let sandbox = with_memory("## Learnings\n- code:\n```\na\n\n    b\n```\n\n<!-- open\u{a0}\n");

    sandbox.ok("memory move kiln 1 --to user");
    let moved = sandbox.read(USER);
    assert!(moved.ends_with("- code:\n  ```\n  a\n\n      b\n  ```\n"));

    let edited = sandbox.feed("memory edit kiln --stdin", "<!-- open\n");
    assert_eq!(edited.code, 0);
    sandbox.ok("memory add kiln seen");
    assert_eq!(show(&sandbox)["learnings"][1]["text"], "seen");
}

#[test]
fn looking_at_a_memory_runs_no_filter_of_the_repository() {
    let sandbox = with_memory("## Learnings\n- a\n").with("up/repo/.gitattributes", "* filter=x\n");
    sandbox.commit(PROJECT);
    sandbox.git(PROJECT, &["config", "filter.x.clean", "touch ran; cat"]);
    sandbox.write(MEMORY, "## Learnings\n- b\n");

    assert_eq!(show(&sandbox)["sharing"], "uncommitted");
    assert!(!sandbox.exists("up/repo/ran"));
}
