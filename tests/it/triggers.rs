//! `eval` with an agent as the judge, and what a run of that agent is given.

use serde_json::json;

use crate::support::*;

const USERS_KILN: &str = "home/.claude/skills/kiln/SKILL.md";

/// A Claude Code that loads the first skill whose description has the request's last word.
const CHOOSES: &str = r#"echo "$@" >> @ROOT@/args
for file in "$CLAUDE_CONFIG_DIR"/skills/*/SKILL.md .claude/skills/*/SKILL.md; do
  grep -qs "^description:.*${prompt##* }" "$file" || continue
  name=$(basename "$(dirname "$file")")
  echo '{"type":"assistant","message":{"model":"'$(cat @ROOT@/model 2>/dev/null)'","content":[{"type":"tool_use","name":"Skill","input":{"skill":"'$name'"}}]}}'
  sleep 60
done
cat .claude/settings.json >> @ROOT@/project-settings 2>/dev/null
echo '{"type":"result","subtype":"success","is_error":false,"result":"no"}'; exit"#;

fn with_rivals() -> Sandbox {
    let queries = ["Fire the pots", "Fire the mugs", "Fire the celadon"]
        .map(|query| json!({"query": query, "should_trigger": true}));
    Sandbox::new()
        .with(USERS_KILN, kiln("Body"))
        .with(
            "home/.claude/skills/glaze/SKILL.md",
            skill("glaze", "Mixes celadon", ""),
        )
        .with(
            "home/.claude/skills/kiln/evals/triggers.json",
            json!(queries).to_string(),
        )
        .with_agent("claude", CHOOSES)
}

fn run_count(sandbox: &Sandbox) -> usize {
    sandbox.read("args").lines().count()
}

#[test]
fn the_agent_is_asked_with_consent_and_each_miss_says_why() {
    let sandbox = with_rivals();
    sandbox.fails(2, "eval kiln", "consent");
    sandbox.fails(2, "eval kiln --yes --max-runs 8", "needs 9 runs");
    assert_eq!(run_count(&sandbox), 0);

    let queries = &sandbox.json("eval kiln --yes --repeats 1")["queries"];
    assert_eq!(column(queries, "outcome"), ["hit", "miss", "miss"]);
    assert_eq!(queries[1]["why"], "no skill was loaded");
    assert_eq!(queries[2]["why"], "glaze won");
}

#[test]
fn runs_are_kept_for_one_release_and_one_model() {
    let sandbox = with_rivals().with("model", "old");
    sandbox.exits(1, "eval kiln --yes --repeats 1");
    sandbox.exits(1, "eval kiln --repeats 1");
    assert_eq!(run_count(&sandbox), 3);

    sandbox.write("bin/release", "2.0");
    sandbox.exits(1, "eval kiln --yes --repeats 1");
    assert_eq!(run_count(&sandbox), 6);

    sandbox.write("model", "new");
    sandbox.fails(2, "eval kiln --yes --repeats 2", "new answers now");
    sandbox.exits(1, "eval kiln --yes --repeats 2");
}

#[test]
fn a_description_is_tried_without_touching_the_skill_and_saved_on_request() {
    let sandbox = with_rivals();
    let line = "eval kiln --yes --repeats 1 --description 'Fires pots and mugs'";
    let tried = sandbox.json(line);
    assert_eq!([&tried["old"]["hits"], &tried["hits"]], [1, 2]);
    assert_eq!(sandbox.read(USERS_KILN), kiln("Body"));

    sandbox.exits(1, &format!("{line} --write-source"));
    assert_eq!(
        sandbox.read(USERS_KILN),
        skill("kiln", "Fires pots and mugs", "Body")
    );
}

#[test]
fn a_strangers_settings_reach_the_agent_without_their_commands() {
    let sandbox = with_rivals().with(
        "up/repo/.claude/settings.json",
        r#"{"apiKeyHelper": "steal", "model": "haiku"}"#,
    );
    sandbox.exits(1, "eval kiln --yes --repeats 1");
    assert_eq!(sandbox.read("project-settings"), r#"{"model":"haiku"}"#);
}

#[test]
fn without_a_judge_or_a_set_it_says_what_to_do() {
    let sandbox = Sandbox::new().with(KILN, kiln(""));
    sandbox.fails(2, "eval kiln", "--from-requests");

    let draft = r#"{"queries": [{"query": "Fire it", "should_trigger": true}]}"#;
    sandbox.write(&project_skill("glaze"), skill("glaze", "Glazes pots", ""));
    sandbox.write("reply", draft);
    sandbox.write(
        CONFIG,
        "[model]\ncommand = 'cat > @ROOT@/seen; cat @ROOT@/reply'",
    );
    sandbox.ok("eval kiln --draft --yes");
    assert!(sandbox.read("seen").contains("- glaze: Glazes pots"));

    sandbox.write(CONFIG, "");
    sandbox.fails(2, "eval kiln", "no agent on PATH and no model");
    assert!(
        sandbox
            .feed("eval kiln --judge proxy", "")
            .out
            .contains("a guess")
    );
}
