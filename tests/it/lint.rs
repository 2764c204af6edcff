//! What `check` reports and what it leaves alone, in skills and in manifests.

use serde_json::{Value, json};

use crate::{
    authors::{MARKETPLACE, PLUGIN, marketplace},
    support::*,
};

const SETTINGS: &str = "up/repo/.skilldeck.toml";

/// Gives the codes of the problems that `check` finds in the first skill.
fn codes(sandbox: &Sandbox) -> Vec<String> {
    let checked = sandbox.json("check");
    let codes = column(&checked["skills"][0]["problems"], "code");
    codes.into_iter().map(str::to_owned).collect()
}

/// Makes the text of "kiln", with these lines added to its frontmatter.
fn with_keys(keys: &str) -> String {
    format!("---\nname: kiln\ndescription: Fires\n{keys}\n---\nBody\n")
}

#[test]
fn each_cause_is_one_problem_and_ordinary_writing_is_none() {
    let cases: [(String, &[&str]); 13] = [
        (
            "---\nname: kiln\ndescripton: Fires\n---\n".into(),
            &["description-missing"],
        ),
        (
            with_keys("version: 1\ntags: [a]\ntools: Read\nagents: x\ncontent: y"),
            &[],
        ),
        (with_keys("allowedTools: Read"), &["unknown-key"]),
        (with_keys("licence: MIT"), &["unknown-key"]),
        (
            kiln("Excel shows `#REF!` or `#DIV/0!`.\n\n```js\nsay(`Hi!`, `b`)\n```"),
            &[],
        ),
        (kiln("Stop!`now` and wait!`then`"), &["accidental-command"]),
        (kiln("```\n!`date`\n!`ls`\n```"), &["live-example"]),
        (
            kiln("a\u{200b}\nb\u{200b}\nc\u{202e}"),
            &["invisible-character"],
        ),
        (
            kiln("[a](gone/a.md) [b](gone/b.md) [a](gone/a.md)"),
            &["missing-file"],
        ),
        (
            kiln("[a](path/to/a.md) [b](.github/b.md) [c](YYYY-MM.md) [d](README.md)"),
            &[],
        ),
        (skill("Kiln Tool", "Fires", ""), &["name-invalid"]),
        (skill("kiln", "Fills <kiln-card>", ""), &["upload-refused"]),
        (skill("kiln", "Turns a -> b when n < 3", ""), &[]),
    ];
    let sandbox = Sandbox::new()
        .with("home/.config/opencode/opencode.json", "{}")
        .with("up/repo/README.md", "");
    for (text, expected) in cases {
        sandbox.write(KILN, &text);
        assert_eq!(codes(&sandbox), expected, "{text}");
    }
}

#[test]
fn a_command_is_not_held_to_the_format_of_skills() {
    let text = "---\ndescription: Usage: /fire <cone>\nargument-hint: [cone] [hours]\n---\nSee [it](src/a.rs).";
    let sandbox = Sandbox::new().with("up/repo/.claude/commands/fire.md", text);
    sandbox.says("check --strict", "1 skill: 0 errors, 0 warnings");
}

#[test]
fn portability_concerns_the_agents_that_are_present_or_chosen() {
    let sandbox = Sandbox::new().with(KILN, with_keys("argument-hint: [cone]"));
    sandbox.ok("check --strict");
    sandbox.fails(1, "check --strict --host copilot", "Copilot CLI skips");
    sandbox.write(SETTINGS, "[check]\nhosts = [\"copilot\"]\n");
    sandbox.fails(1, "check --strict", "Copilot CLI skips");

    sandbox.write("home/.copilot/config.json", "{}");
    sandbox.write(SETTINGS, "[check]\nhosts = [\"claude\"]\n");
    sandbox.ok("check --strict");
}

#[test]
fn a_project_can_ignore_codes_and_choose_nothing_else() {
    let sandbox = Sandbox::new().with(KILN, kiln("[a](a.md)"));
    sandbox.fails(1, "check --strict", "missing-file");
    sandbox.ok("check --strict --ignore missing-file");
    sandbox.write(SETTINGS, fixture("stored/1/skilldeck.toml"));
    sandbox.ok("check --strict");
    sandbox.ok("-C .claude doctor --strict");

    sandbox.write(SETTINGS, "[check]\nignore = [\"missing-fil\"]\n");
    sandbox.fails(2, "check", "missing-fil");

    sandbox.write(SETTINGS, "roots = [\"/\"]\n");
    sandbox.fails(2, "check", "can hold only [check]");
    sandbox.says("doctor", ".skilldeck.toml");
    assert_eq!(column(&sandbox.json("list")["skills"], "name"), ["kiln"]);

    sandbox.write(SETTINGS, "version = 2\nnew = 1\n");
    sandbox.fails(1, "check", "format version 2");
}

#[test]
fn annotations_start_at_the_top_and_keep_text_from_becoming_a_command() {
    let text = "---\nname: \"5%\\n::error::x\"\ndescription: d\n---\n";
    let sandbox = Sandbox::new().with("up/repo/skills/a,b:c/SKILL.md", text);
    let printed = sandbox.exits(1, "-C skills check . --format github").out;
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), 2, "{printed}");
    assert!(lines[0].starts_with(
        "::error file=skills/a%2Cb%3Ac/SKILL.md,line=2,title=name-invalid::the name \"5%25%0A::error::x\""
    ));
    sandbox.fails(2, "list --format github", "only `check`, `doctor`");
}

/// The messages about the manifests, once one of them has these fields changed. A null takes a field out.
fn messages_with(path: &str, pointer: &str, changes: &Value) -> Vec<String> {
    let sandbox = marketplace();
    let mut manifest: Value = serde_json::from_str(&sandbox.read(path)).unwrap();
    let fields = manifest
        .pointer_mut(pointer)
        .unwrap()
        .as_object_mut()
        .unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    sandbox.write(path, manifest.to_string());

    let checked = sandbox.json("check");
    let messages = column(&checked["problems"], "message");
    messages.into_iter().map(str::to_owned).collect()
}

#[test]
fn manifests_are_refused_where_claude_code_refuses_them() {
    let entry = "/plugins/0";
    let twice = json!([{"name": "a", "source": "."}, {"name": "a", "source": "./"}]);
    let refused = [
        (MARKETPLACE, "", json!({"name": null}), "has no name"),
        (MARKETPLACE, "", json!({"name": "a b"}), "is not letters"),
        (MARKETPLACE, "", json!({"owner": null}), "has no owner"),
        (MARKETPLACE, "", json!({"owner": "t"}), "not an object"),
        (
            MARKETPLACE,
            "",
            json!({"plugins": null}),
            "no list of plugins",
        ),
        (MARKETPLACE, "", json!({"plugins": twice}), "two plugins"),
        (MARKETPLACE, entry, json!({"source": null}), "has no source"),
        (
            MARKETPLACE,
            entry,
            json!({"source": "plugins/clay"}),
            "start with ./",
        ),
        (
            MARKETPLACE,
            entry,
            json!({"source": "./../x"}),
            "leaves its folder",
        ),
        (
            MARKETPLACE,
            entry,
            json!({"source": "./gone"}),
            "leads to nothing",
        ),
        (PLUGIN, "", json!({"skills": 3}), "not a path"),
        (
            PLUGIN,
            "",
            json!({"skills": "./skills/wheel/SKILL.md"}),
            "is a file",
        ),
        (
            PLUGIN,
            "",
            json!({"commands": ["./gone.md"]}),
            "leads to nothing",
        ),
        (
            PLUGIN,
            "",
            json!({"hooks": "./gone.json"}),
            "leads to nothing",
        ),
        (PLUGIN, "", json!({"version": 1}), "not text"),
    ];
    for (path, pointer, changes, saying) in refused {
        let messages = messages_with(path, pointer, &changes);
        assert_eq!(messages.len(), 1, "{changes}: {messages:?}");
        assert!(messages[0].contains(saying), "{changes}: {messages:?}");
    }

    let below_root = json!({
        "metadata": {"pluginRoot": "./plugins"},
        "plugins": [{"name": "Clay", "source": "clay"}],
    });
    assert_eq!(messages_with(MARKETPLACE, "", &below_root), [""; 0]);
    let remote = json!({"source": {"source": "github", "repo": "o/r"}});
    assert_eq!(messages_with(MARKETPLACE, entry, &remote), [""; 0]);
}

#[test]
fn a_broken_manifest_is_reported_at_its_line_and_hides_no_skill() {
    let sandbox = marketplace().with(MARKETPLACE, "{\n\"name\": \"m\",\n}");
    for line in [
        "check",
        "check .",
        "doctor",
        "check .claude-plugin/marketplace.json",
    ] {
        sandbox.fails(1, line, "marketplace.json:2: error[invalid-manifest]");
    }
    sandbox.says("list", "wheel");
}

#[test]
fn a_named_folder_is_searched_ten_deep_and_without_its_build() {
    let sandbox = Sandbox::new()
        .with("up/repo/1/2/3/4/5/6/7/8/9/kiln/SKILL.md", kiln(""))
        .with("up/repo/target/classes/awl/SKILL.md", "broken")
        .with("up/repo/pyvenv.cfg", "");
    let checked = sandbox.json("check .");
    assert_eq!(column(&checked["skills"], "name"), ["kiln"]);
}

#[test]
fn a_source_with_a_python_environment_at_its_top_offers_its_skills() {
    let sandbox = Sandbox::new()
        .with("src/pyvenv.cfg", "")
        .with("src/kiln/SKILL.md", kiln(""));
    sandbox.says("add @ROOT@/src --list", "kiln");
}
