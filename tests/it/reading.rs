//! Discovery and checking, on files as people really save them.

use serde_json::{Value, json};

use crate::support::*;

fn row(content: impl AsRef<[u8]>) -> Value {
    Sandbox::new().with(KILN, content).json("show kiln")
}

#[test]
fn every_form_of_a_file_gives_its_description_and_names_its_fault() {
    let plain = kiln("Body");
    let forms: [(Vec<u8>, &str, &[&str]); 10] = [
        (plain.replace('\n', "\r\n").into(), "Fires pots", &[]),
        (plain.replace("---\n", "---  \n").into(), "Fires pots", &[]),
        (
            format!("\u{feff}{plain}").into(),
            "Fires pots",
            &["byte-order-mark"],
        ),
        (utf16(&plain), "Fires pots", &["encoding"]),
        (
            [plain.as_bytes(), b"\xe9"].concat(),
            "Fires pots",
            &["encoding"],
        ),
        (
            format!("\n{plain}").into(),
            "Fires pots",
            &["misplaced-frontmatter"],
        ),
        (
            skill("kiln", "Fires pots. Stages: bisque, glaze", "").into(),
            "Fires pots. Stages: bisque, glaze",
            &["invalid-yaml"],
        ),
        (
            skill("kiln", ">-\n  Fires pots\n  overnight", "").into(),
            "Fires pots overnight",
            &[],
        ),
        (
            "# Kiln\n\n## Purpose\nFires pots.\n".into(),
            "Fires pots.",
            &["no-frontmatter"],
        ),
        (
            skill("oven", "Fires pots", "").into(),
            "Fires pots",
            &["name-mismatch"],
        ),
    ];
    for (content, description, codes) in forms {
        let row = row(content);
        assert_eq!(
            (
                row["description"].as_str().unwrap(),
                column(&row["problems"], "code")
            ),
            (description, codes.to_vec())
        );
    }
}

#[test]
fn limits_count_characters_and_never_hide_a_skill() {
    assert!(
        !column(
            &row(skill("kiln", &"窯".repeat(1024), ""))["problems"],
            "severity"
        )
        .contains(&"error")
    );
    let long = row(skill("kiln", &"窯".repeat(1025), ""));
    assert_eq!(
        (
            &long["status"],
            &long["problems"][0]["code"],
            &long["problems"][0]["line"]
        ),
        (&json!("active"), &json!("description-too-long"), &json!(3))
    );
}

#[test]
fn tools_split_outside_parentheses() {
    assert_eq!(
        row(skill(
            "kiln",
            "x\nallowed-tools: Bash(wc -l *) Read, Grep",
            ""
        ))["allowed_tools"],
        json!(["Bash(wc -l *)", "Read", "Grep"])
    );
    assert_eq!(row(kiln(""))["allowed_tools"], Value::Null);
}

#[test]
fn odd_files_are_listed_beside_good_ones() {
    let bomb: String = (1..12)
        .map(|n| {
            format!(
                "\na{n}: &a{n} [{}]",
                vec![format!("*a{}", n - 1); 9].join(",")
            )
        })
        .collect();
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(
            &KILN.replace("kiln", "awl"),
            skill("awl", "[never closed", ""),
        )
        .with(
            &KILN.replace("kiln", "bomb"),
            skill("bomb", &format!("x\na0: &a0 [x]{bomb}"), ""),
        )
        .with(&KILN.replace("kiln", "huge"), vec![b'x'; 9 << 20])
        .with(
            "up/repo/.claude/skills/lower/skill.md",
            skill("lower", "x", ""),
        )
        .with("up/repo/.claude/skills/pipe/other", "");
    sandbox
        .command("mkfifo")
        .arg(".claude/skills/pipe/SKILL.md")
        .status()
        .unwrap();
    sandbox.link("up/repo/.claude/skills/gone", "nowhere");
    let listed = sandbox.json("list");
    let codes: Vec<_> = listed["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| column(&row["problems"], "code").concat())
        .collect();
    assert_eq!(
        column(&listed["skills"], "name"),
        ["awl", "bomb", "gone", "huge", "kiln", "lower", "pipe"]
    );
    assert_eq!(
        codes,
        [
            "invalid-yaml",
            "frontmatter-too-large",
            "broken-link",
            "too-large",
            "",
            "file-name-case",
            "unreadable"
        ]
    );
}

#[test]
fn one_file_behind_several_links_is_one_skill() {
    let sandbox = Sandbox::new().with("store/kiln/SKILL.md", kiln(""));
    sandbox.link("up/repo/.claude/skills/kiln", "@ROOT@/store/kiln");
    sandbox.link("up/repo/.agents/skills", "../.claude/skills");
    sandbox.link("up/repo/.claude/skills/loop", ".");
    assert_eq!(
        column(&sandbox.json("list")["skills"], "status"),
        ["active"]
    );
    assert_eq!(
        sandbox.json("show kiln")["locations"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn equal_names_show_which_wins_for_each_host() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln("mine"))
        .with("home/.claude/skills/kiln/SKILL.md", kiln("theirs"));
    let listed = sandbox.json("list");
    assert_eq!(
        (
            column(&listed["skills"], "status"),
            &listed["skills"][0]["contested_by"]
        ),
        (vec!["active", "shadowed"], &json!(["claude"]))
    );
    assert_eq!(sandbox.json("show kiln --host claude")["scope"], "user");
    assert!(sandbox.ok("show kiln").contains("-mine\n+theirs"));
}

#[test]
fn nothing_is_listed_twice_from_a_subfolder_outside_git_or_in_the_home() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("home/.claude/skills/awl/SKILL.md", skill("awl", "x", ""))
        .with("up/repo/sub/x", "")
        .with("home/plain/x", "");
    for (folder, scopes) in [
        ("up/repo/sub", &["project", "user"][..]),
        ("home/plain", &["user"]),
        ("home", &["user"]),
    ] {
        assert_eq!(
            column(
                &sandbox.json(&format!("list -C @ROOT@/{folder}"))["skills"],
                "scope"
            ),
            scopes
        );
    }
    assert_eq!(
        column(
            &sandbox.json("list -C @ROOT@/home --root @ROOT@/up/repo/.claude/skills")["skills"],
            "scope"
        ),
        ["extra", "user"]
    );
}

#[test]
fn extensibility_ignores_examples_in_fences() {
    let bodies = [
        (format!("!`{ONE_LINER}`"), "extensible"),
        (format!("```\n!`{ONE_LINER}`\n```"), "not-extensible"),
        ("Has Lifecycle Hooks".into(), "semi-extensible"),
    ];
    bodies
        .iter()
        .for_each(|(body, category)| assert_eq!(row(kiln(body))["extensibility"], *category));
}

#[test]
fn a_fix_splices_and_changes_no_other_byte() {
    let broken = "\u{feff}---\r\nname: kiln\r\n# keep me\r\ndescription: Stages: bisque\r\nmetadata:\r\n  v: 1.10\r\n---\r\nBody  \r\n";
    let sandbox = Sandbox::new().with(KILN, broken);
    sandbox.fails(1, "check .claude", "SKILL.md:4: error[invalid-yaml]");
    sandbox.fails(2, "check kiln --fix", "--yes");
    sandbox.ok("check kiln --fix --yes");
    assert_eq!(
        sandbox.read(KILN),
        broken
            .replace("Stages: bisque", "\"Stages: bisque\"")
            .replace("1.10", "\"1.10\"")
    );
    sandbox.fails(1, "check kiln --strict", "byte-order-mark");
}

#[test]
fn the_doctor_names_each_kind_of_trouble() {
    let sandbox = Sandbox::new()
        .with("up/repo/.wave/skills/x", "")
        .with("home/.claude/settings.json", "{ // no")
        .with(MEMORY.replace("kiln", "lost").as_str(), "## Learnings\n- a");
    assert_eq!(
        column(&sandbox.json("doctor")["problems"], "code"),
        ["settings", "memory-orphan", "old-wave-folder"]
    );
    sandbox.write("up/repo/.claude/skills/flat.md", kiln(""));
    sandbox.fails(1, "doctor --strict", "flat.md: warning[misnamed]");
    let demo = sandbox.json("doctor --demo");
    for code in [
        "invalid-yaml",
        "drifted",
        "look-alike",
        "stale-artifact",
        "memory-masked",
        "memory-not-injected",
        "memory-not-loaded",
        "loader-refused",
    ] {
        assert!(column(&demo["problems"], "code").contains(&code), "{code}");
    }
}

#[test]
fn text_from_files_never_steers_the_terminal() {
    let sandbox = Sandbox::new()
        .with(KILN, skill("kiln", r#""\e]0;x\a \u202e pots""#, ""))
        .with(MEMORY, "## Learnings\n- \x1b[2J\n");
    for line in [
        "list",
        "list --json",
        "show kiln",
        "memory show kiln",
        "catalog",
        "search pots",
    ] {
        assert!(!sandbox.ok(line).contains(['\x1b', '\u{202e}']), "{line}");
    }
}

#[test]
fn a_miss_suggests_near_names_and_the_manual_holds_every_command() {
    let sandbox = Sandbox::new().with(KILN, kiln(""));
    sandbox.fails(2, "show kilm", "Did you mean kiln?");
    assert!(
        sandbox.ok("man").contains("skilldeck memory inject")
            && sandbox.ok("completions bash").contains("optimized-status")
    );
}
