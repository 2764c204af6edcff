//! Discovery and checking, on files as people really save them.

use serde_json::{Value, json};

use crate::support::*;

/// Gives what `show` reports about a SKILL.md with this content, alone in a new sandbox.
fn show(content: impl AsRef<[u8]>) -> Value {
    Sandbox::new().with(KILN, content).json("show kiln")
}

/// Makes lines of YAML whose aliases, from the anchor `a0` on, expand ninefold at each level.
fn alias_bomb() -> String {
    let mut yaml = String::new();
    for level in 1..12 {
        let alias = format!("*a{}", level - 1);
        let aliases = [alias.as_str(); 9].join(",");
        yaml += &format!("\na{level}: &a{level} [{aliases}]");
    }
    yaml
}

#[test]
fn every_form_of_a_file_gives_its_description_and_names_its_fault() {
    let plain = kiln("Body");
    // Each form has the file's bytes, its description, and the codes of its problems.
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
        let shown = show(content);
        assert_eq!(shown["description"], description);
        assert_eq!(column(&shown["problems"], "code"), codes);
    }
}

#[test]
fn limits_count_characters_and_never_hide_a_skill() {
    let at_the_limit = show(skill("kiln", &"窯".repeat(1024), ""));
    assert!(!column(&at_the_limit["problems"], "severity").contains(&"error"));

    let too_long = show(skill("kiln", &"窯".repeat(1025), ""));
    assert_eq!(too_long["status"], "active");
    assert_eq!(too_long["problems"][0]["code"], "description-too-long");
    assert_eq!(too_long["problems"][0]["line"], json!(3));
}

#[test]
fn tools_split_outside_parentheses() {
    let description_and_tools = "x\nallowed-tools: Bash(wc -l *) Read, Grep";
    let shown = show(skill("kiln", description_and_tools, ""));
    let tools = json!(["Bash(wc -l *)", "Read", "Grep"]);
    assert_eq!(shown["allowed_tools"], tools);

    assert_eq!(show(kiln(""))["allowed_tools"], Value::Null);
}

#[test]
fn odd_files_are_listed_beside_good_ones() {
    let bomb = format!("x\na0: &a0 [x]{}", alias_bomb());
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(&project_skill("awl"), skill("awl", "[never closed", ""))
        .with(&project_skill("bomb"), skill("bomb", &bomb, ""))
        .with(&project_skill("huge"), vec![b'x'; 9 * MIB])
        .with(
            "up/repo/.claude/skills/lower/skill.md",
            skill("lower", "x", ""),
        )
        .with("up/repo/.claude/skills/pipe/other", "");
    let pipe = ".claude/skills/pipe/SKILL.md";
    sandbox.command("mkfifo").arg(pipe).status().unwrap();
    sandbox.link("up/repo/.claude/skills/gone", "nowhere");

    let listed = sandbox.json("list");
    assert_eq!(
        column(&listed["skills"], "name"),
        ["awl", "bomb", "gone", "huge", "kiln", "lower", "pipe"]
    );

    let rows = listed["skills"].as_array().unwrap();
    let codes: Vec<String> = rows
        .iter()
        .map(|row| column(&row["problems"], "code").concat())
        .collect();
    let expected = [
        "invalid-yaml",
        "frontmatter-too-large",
        "broken-link",
        "too-large",
        "",
        "file-name-case",
        "unreadable",
    ];
    assert_eq!(codes, expected);
}

#[test]
fn one_file_behind_several_links_is_one_skill() {
    let sandbox = Sandbox::new().with("store/kiln/SKILL.md", kiln(""));
    sandbox.link("up/repo/.claude/skills/kiln", "@ROOT@/store/kiln");
    sandbox.link("up/repo/.agents/skills", "../.claude/skills");
    sandbox.link("up/repo/.claude/skills/loop", ".");

    let listed = sandbox.json("list");
    assert_eq!(column(&listed["skills"], "status"), ["active"]);
    let shown = sandbox.json("show kiln");
    assert_eq!(shown["locations"].as_array().unwrap().len(), 2);
}

#[test]
fn equal_names_show_which_wins_for_each_agent() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln("mine"))
        .with("home/.claude/skills/kiln/SKILL.md", kiln("theirs"));

    let listed = sandbox.json("list");
    assert_eq!(column(&listed["skills"], "status"), ["active", "shadowed"]);
    assert_eq!(listed["skills"][0]["contested_by"], json!(["claude"]));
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
        ("up/repo/sub", vec!["project", "user"]),
        ("home/plain", vec!["user"]),
        ("home", vec!["user"]),
    ] {
        let listed = sandbox.json(&format!("list -C @ROOT@/{folder}"));
        assert_eq!(column(&listed["skills"], "scope"), scopes);
    }

    let with_root = sandbox.json("list -C @ROOT@/home --root @ROOT@/up/repo/.claude/skills");
    assert_eq!(column(&with_root["skills"], "scope"), ["extra", "user"]);
}

#[test]
fn extensibility_ignores_examples_in_fences() {
    let bodies = [
        (format!("!`{ONE_LINER}`"), "extensible"),
        (format!("```\n!`{ONE_LINER}`\n```"), "not-extensible"),
        ("Has Lifecycle Hooks".into(), "semi-extensible"),
    ];
    for (body, category) in bodies {
        assert_eq!(show(kiln(&body))["extensibility"], category);
    }
}

#[test]
fn a_fix_splices_and_changes_no_other_byte() {
    let broken = "\u{feff}---\r\nname: kiln\r\n# keep me\r\ndescription: Stages: bisque\r\nmetadata:\r\n  v: 1.10\r\n---\r\nBody  \r\n";
    let sandbox = Sandbox::new().with(KILN, broken);
    sandbox.fails(1, "check .claude", "SKILL.md:4: error[invalid-yaml]");
    sandbox.fails(2, "check kiln --fix", "--yes");

    sandbox.ok("check kiln --fix --yes");
    let fixed = broken
        .replace("Stages: bisque", "\"Stages: bisque\"")
        .replace("1.10", "\"1.10\"");
    assert_eq!(sandbox.read(KILN), fixed);
    sandbox.fails(1, "check kiln --strict", "byte-order-mark");
}

#[test]
fn the_doctor_names_each_kind_of_trouble() {
    let sandbox = Sandbox::new()
        .with("up/repo/.wave/skills/x", "")
        .with("home/.claude/settings.json", "{ // no")
        .with(&MEMORY.replace("kiln", "lost"), "## Learnings\n- a");
    let report = sandbox.json("doctor");
    assert_eq!(
        column(&report["problems"], "code"),
        ["settings", "memory-orphan", "old-wave-folder"]
    );

    sandbox.write("up/repo/.claude/skills/flat.md", kiln(""));
    sandbox.fails(1, "doctor --strict", "flat.md: warning[misnamed]");

    let demo = sandbox.json("doctor --demo");
    let demo_codes = column(&demo["problems"], "code");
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
        assert!(demo_codes.contains(&code), "{code}");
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
    assert!(sandbox.ok("man").contains("skilldeck memory inject"));
    assert!(sandbox.ok("completions bash").contains("optimized-status"));
}
