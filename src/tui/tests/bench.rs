//! Running tasks from the browser, with a stand-in for the agent.

use serde_json::json;

use super::browser::{Browser, SlowJobs};

const SKILL: &str = ".claude/skills/testing/SKILL.md";

/// A browser on the skill "testing", with tasks that pass where it says FACT-GOOD.
fn with_tasks(count: usize, prelude: &str) -> Browser {
    let mut browser = Browser::new(150, 50).with_agent(prelude);
    let mut tasks = Vec::new();
    for number in 0..count {
        tasks.push(json!({
            "id": format!("task-{number}"),
            "prompt": format!("Do {number}"),
            "assertions": [{"text": "It says the fact", "phrase": "FACT-GOOD"}],
        }));
    }
    std::fs::write(
        browser.file(".claude/skills/testing/evals.json"),
        json!(tasks).to_string(),
    )
    .unwrap();
    browser.press("/testing\n");
    browser
}

/// Writes the text of "testing" to a path, with FACT-GOOD added.
fn add_fact(browser: &Browser, path: &str) {
    std::fs::write(browser.file(path), browser.read(SKILL) + "FACT-GOOD\n").unwrap();
}

#[test]
fn the_demo_has_a_bench_whose_failure_becomes_a_learning() {
    let mut browser = Browser::new(150, 50);
    browser
        .sees("sample data")
        .press("4jj\n")
        .sees("This is sample data")
        .sees("✗ Every image has an alt text")
        .sees("Hero.tsx");

    browser.press("a\n");
    assert!(
        browser
            .read(".claude/skill-memories/frontend.md")
            .ends_with("Every image has an alt text\n")
    );

    browser
        .sees("not of the present text")
        .press("l\n")
        .sees("hero-image · no skill")
        .press("py");
    assert_eq!(
        browser.read(".claude/skills/frontend/SKILL.md"),
        browser.read("~/drafts/frontend.md")
    );
}

#[test]
fn a_bench_asks_first_and_ends_in_a_verdict() {
    let mut browser = with_tasks(4, "");
    add_fact(&browser, SKILL);
    browser.sees("Not measured").sees("b measures it");
    browser
        .press("b\t\t\t\x151\n")
        .sees("8 to pay for")
        .sees("Claude Code with its default model");
    browser
        .press("y")
        .sees("testing: better (skill 1.00, no skill 0.00).");
    browser
        .press("4")
        .sees("[1.00]")
        .sees("task-3")
        .sees("o improves it");
}

#[test]
fn a_failed_login_is_no_verdict() {
    let mut browser = with_tasks(4, r#"cat "$streams/claude-auth-error.jsonl"; exit 1"#);
    browser
        .press("b\ny")
        .sees("Claude Code failed")
        .sees("Not measured");
}

#[test]
fn a_hand_edit_is_measured_and_saved_without_an_artifact() {
    let mut browser = with_tasks(4, "");
    add_fact(&browser, "~/new.md");
    std::fs::remove_dir_all(browser.file(".specmem")).unwrap();
    browser
        .press("\x12of~/new.md\n")
        .sees("not measured")
        .sees("+ FACT-GOOD");
    browser.press("b\n\x1b").sees("Your edit of testing");
    browser.press("b\ny").sees("better").press("y");
    assert!(!browser.file(".specmem").exists());
    assert!(browser.read(SKILL).ends_with("FACT-GOOD\n"));
}

#[test]
fn a_candidate_outlives_its_cancelled_bench() {
    let mut browser = with_tasks(4, "");
    add_fact(&browser, "~/new.md");
    browser.slow_jobs = SlowJobs::Held(Vec::new());
    browser.press("of~/new.md\nb\ny");
    assert_eq!(browser.state.drafts(), [browser.read("~/new.md")]);
    browser
        .press("\x18")
        .finish_held_jobs()
        .sees("Your edit of testing");
}

#[test]
fn the_agent_edits_a_skill_in_rounds() {
    let rewriter = r#"case $prompt in *"<failure>"*) reply='{"edits":[{"op":"append","content":"FACT-GOOD"}]}';; esac"#;
    let mut browser = with_tasks(7, rewriter);
    browser
        .press("or\t\t\t\x151\n")
        .sees("2 to train on, 5 held out")
        .press("y")
        .sees("held out  better")
        .press("y");
    browser.sees("optimized").sees("0.00 → 1.00");
}

#[test]
fn the_agent_drafts_tasks_for_a_skill_without_any() {
    let drafter =
        r#"reply='{"evals":[{"prompt":"Test the basket","assertions":["It never sleeps"]}]}'"#;
    let mut browser = Browser::new(150, 50).with_agent(drafter);
    browser
        .press("/testing\n")
        .sees("o tests or improves it")
        .press("b")
        .sees("asks Claude Code")
        .press("n")
        .sees("with its tools");
    browser
        .press("\n")
        .sees("It never sleeps")
        .press("y")
        .sees("b measures it");
    assert!(
        browser
            .read(".claude/skills/testing/evals/drafted-1.json")
            .contains(r#""model_written": true"#)
    );
}

#[test]
fn the_agent_reads_for_reflect() {
    let reader =
        r#"reply='{"learnings":[{"text":"Label inputs.","quote":"an input wants a label"}]}'"#;
    let mut browser = Browser::new(150, 50).with_agent(reader);
    let transcript = "~/.claude/projects/shop/sample-5.jsonl";
    let said = r#"{"type":"user","message":{"content":"Hm, an input wants a label."}}"#;
    std::fs::write(
        browser.file(transcript),
        format!("{}{said}\n", browser.read(transcript)),
    )
    .unwrap();

    browser
        .press("?reflect with your agent\n")
        .sees("go to Claude Code")
        .press("y")
        .press("I")
        .sees("Label inputs.");
}

#[test]
fn without_an_agent_it_says_what_to_install() {
    Browser::new(150, 50)
        .press("b")
        .sees("no agent that can run tasks is on PATH");
}
