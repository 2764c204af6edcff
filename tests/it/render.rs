//! What the model gets, and what never runs.

use serde_json::Value;

use crate::support::*;

fn with_body(body: &str) -> Sandbox {
    Sandbox::new().with(KILN, kiln(body))
}

#[test]
fn nothing_runs_without_consent_but_the_loader_shows() {
    let sandbox = with_body(&format!(
        "!`{ONE_LINER}`\nPrefer `todo!` to `panic!`.\n```text\n!`touch ran`\n```"
    ))
    .with(MEMORY, "## Learnings\n- Vent\n");
    let rendered = sandbox.json("render /kiln");
    assert_eq!(
        rendered["text"],
        "- Vent\nPrefer `todo!` to `panic!`.\n```text\n!`touch ran`\n```\n"
    );
    assert_eq!(
        (
            column(&rendered["problems"], "code"),
            &rendered["pending"][0]
        ),
        (vec!["live-example"], &Value::from("touch ran"))
    );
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
    for host in ["claude", "mewbo", "opencode"] {
        sandbox.fails(
            1,
            &format!("render kiln --host {host} --run --args 'a;touch b;touch'"),
            "so it is not run",
        );
    }
    assert_eq!(sandbox.tree(PROJECT).len(), 1);
}

#[test]
fn a_failure_is_shown_in_place_or_aborts_as_the_host_does() {
    let sandbox = with_body("a !`echo half; echo cold >&2; exit 3` b !`yes`");
    assert_eq!(
        sandbox.ok("render kiln --run"),
        "a [ERROR: command exited 3: cold] b [ERROR: command printed more than the limit of 1 MiB: yes]\n"
    );
    let aborted = sandbox.exits(1, "render kiln --run --host claude");
    assert!(aborted.out.is_empty() && aborted.err.contains("aborts the whole skill"));
}

#[test]
fn claude_codes_texts_are_matched_to_the_byte() {
    let sandbox = Sandbox::new();
    for case in serde_json::from_str::<Vec<Value>>(&fixture("render.json")).unwrap() {
        sandbox.write(KILN, case["skill"].as_str().unwrap());
        let output = sandbox.feed(
            &format!(
                "render kiln --host claude --run --args {}",
                shlex::try_quote(case["args"].as_str().unwrap()).unwrap()
            ),
            "",
        );
        assert_eq!(
            (output.code, output.out),
            case["receives"]
                .as_str()
                .map_or((1, String::new()), |text| (0, sandbox.fill(text)))
        );
    }
}

#[test]
fn other_hosts_wrap_or_fill_in_their_own_way() {
    let path = "home/.agents/skills/kiln/SKILL.md";
    let sandbox = Sandbox::new().with(path, kiln("$1 $2 x!`echo run`"));
    assert_eq!(
        sandbox.ok("render kiln --host codex"),
        format!(
            "<skill>\n<name>kiln</name>\n<path>{}</path>\n{}\n</skill>",
            sandbox.path(path),
            sandbox.read(path)
        )
    );
    assert!(
        sandbox.ok("render kiln --host gemini").starts_with(
            "<activated_skill name=\"kiln\">\n  <instructions>\n    $1 $2 x!`echo run`\n  </instructions>"
        )
    );
    assert!(
        sandbox
            .ok("render kiln --host opencode")
            .starts_with("<skill_content name=\"kiln\">\n# Skill: kiln\n\n$1")
    );
    assert!(
        sandbox
            .ok("render kiln --host opencode --run --args 'a b c'")
            .starts_with("a b c xrun\n")
    );
    assert_eq!(
        sandbox.ok("render kiln --host mewbo --run --args 'a b'"),
        "b $2 xrun\n"
    );
}

#[test]
fn a_refusal_of_permission_is_foreseen() {
    let refused = |script: &str| {
        column(
            &with_body(&format!("!`{script}`")).json("render kiln --host claude")["problems"],
            "code",
        )
        .contains(&"permission-refused")
    };
    assert!(
        [
            ONE_LINER,
            "./script.sh",
            "cat ~/.profile",
            "echo $(date)",
            "echo a > b"
        ]
        .map(refused)
        .iter()
        .all(|refused| *refused)
    );
    assert!(
        ["git status | head -3", "cat README.md 2>/dev/null; true"]
            .map(refused)
            .iter()
            .all(|refused| !refused)
    );
}
