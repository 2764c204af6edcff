//! What the model gets, and what never runs.

use serde_json::Value;

use crate::support::*;

fn with_body(body: &str) -> Sandbox {
    Sandbox::new().with(KILN, kiln(body))
}

/// Whether skilldeck foresees that Claude Code will not permit a skill's command.
fn is_refused(command: &str) -> bool {
    let sandbox = with_body(&format!("!`{command}`"));
    let rendered = sandbox.json("render kiln --host claude");
    column(&rendered["problems"], "code").contains(&"permission-refused")
}

#[test]
fn nothing_runs_without_consent_but_the_loader_shows() {
    let body = format!("!`{ONE_LINER}`\nPrefer `todo!` to `panic!`.\n```text\n!`touch ran`\n```");
    let sandbox = with_body(&body).with(MEMORY, "## Learnings\n- Vent\n");

    let rendered = sandbox.json("render /kiln");
    assert_eq!(
        rendered["text"],
        "- Vent\nPrefer `todo!` to `panic!`.\n```text\n!`touch ran`\n```\n"
    );
    assert_eq!(column(&rendered["problems"], "code"), ["live-example"]);
    assert_eq!(rendered["pending"][0], "touch ran");
    assert!(!sandbox.exists("up/repo/ran"));
}

#[test]
fn arguments_are_data() {
    let sandbox =
        with_body("$1.75 <$0|$ARGUMENTS[1]|$7> !`printf '%s' \"$1\"` !`echo '$0' | tr -d '\\n'`");
    assert_eq!(
        sandbox.ok(r#"render kiln --run --args 'red "$(touch pwned); x"'"#),
        "$1.75 <red|$(touch pwned); x|$7> $(touch pwned); x $0\n"
    );

    for agent in ["claude", "mewbo", "opencode"] {
        let line = format!("render kiln --host {agent} --run --args 'a;touch b;touch'");
        sandbox.fails(1, &line, "so it is not run");
    }
    assert_eq!(sandbox.tree(PROJECT).len(), 1);
}

#[test]
fn a_failure_is_shown_in_place_or_aborts_as_the_agent_does() {
    let sandbox = with_body("a !`echo half; echo cold >&2; exit 3` b !`yes`");
    assert_eq!(
        sandbox.ok("render kiln --run"),
        "a [ERROR: command exited 3: cold] b [ERROR: command printed more than the limit of 1 MiB: yes]\n"
    );

    let aborted = sandbox.exits(1, "render kiln --run --host claude");
    assert!(aborted.out.is_empty());
    assert!(aborted.err.contains("aborts the whole skill"));
}

#[test]
fn claude_codes_texts_are_matched_to_the_byte() {
    let sandbox = Sandbox::new();
    let cases: Vec<Value> = serde_json::from_str(&fixture("render.json")).unwrap();

    for case in cases {
        sandbox.write(KILN, case["skill"].as_str().unwrap());
        let args = shlex::try_quote(case["args"].as_str().unwrap()).unwrap();
        let line = format!("render kiln --host claude --run --args {args}");
        let output = sandbox.feed(&line, "");

        if let Some(received) = case["receives"].as_str() {
            assert_eq!(output.code, 0, "{line}");
            assert_eq!(output.out, sandbox.fill(received));
        } else {
            assert_eq!(output.code, 1, "{line}");
            assert_eq!(output.out, "");
        }
    }
}

#[test]
fn other_agents_wrap_or_fill_in_their_own_way() {
    let path = "home/.agents/skills/kiln/SKILL.md";
    let sandbox = Sandbox::new().with(path, kiln("$1 $2 x!`echo run`"));

    let codex = sandbox.ok("render kiln --host codex");
    let full_path = sandbox.path(path);
    let file = sandbox.read(path);
    assert_eq!(
        codex,
        format!("<skill>\n<name>kiln</name>\n<path>{full_path}</path>\n{file}\n</skill>")
    );

    let gemini = sandbox.ok("render kiln --host gemini");
    assert!(gemini.starts_with(
        "<activated_skill name=\"kiln\">\n  <instructions>\n    $1 $2 x!`echo run`\n  </instructions>"
    ));

    let opencode = sandbox.ok("render kiln --host opencode");
    assert!(opencode.starts_with("<skill_content name=\"kiln\">\n# Skill: kiln\n\n$1"));
    let opencode_with_args = sandbox.ok("render kiln --host opencode --run --args 'a b c'");
    assert!(opencode_with_args.starts_with("a b c xrun\n"));

    let mewbo = sandbox.ok("render kiln --host mewbo --run --args 'a b'");
    assert_eq!(mewbo, "b $2 xrun\n");
}

#[test]
fn a_refusal_of_permission_is_foreseen() {
    for command in [
        ONE_LINER,
        "./script.sh",
        "cat ~/.profile",
        "echo $(date)",
        "echo a > b",
        "git branch new",
        "sort -o x in.txt",
        "sed -n 1p ~/notes.txt",
        "sed -n '/a/p' in.txt",
        "cargo --version",
    ] {
        assert!(is_refused(command), "{command}");
    }
    for command in [
        "git status | head -3",
        "cat README.md 2>/dev/null; true",
        "git branch --show-current",
        "cat a | sed 's/a/b/'",
        "grep /api/ in.txt",
        "test -f ~/notes.txt",
        "if true; then echo a; fi",
        "echo $((1+1))",
        "hostname",
    ] {
        assert!(!is_refused(command), "{command}");
    }
}
