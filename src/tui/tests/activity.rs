//! The Activity screen, and the ways from a moment to a fix.

use super::browser::Browser;

#[test]
fn an_objection_becomes_a_learning_and_its_conversation_can_be_resumed() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("Uj")
        .sees("Plan the coupon field.")
        .sees("You said much the same in 2 other conversations.")
        .press("y");
    assert!(browser.copied[0].ends_with("claude --resume sample-5"));

    browser.press("a, please\n");
    let memory = browser.read(".claude/skill-memories/frontend.md");
    assert!(
        memory.ends_with("Stop, not another new dependency, please\n"),
        "{memory}"
    );
}

#[test]
fn a_request_is_explained_kept_privately_and_shared() {
    const SHARED: &str = ".claude/skills/review/evals/triggers.json";
    let mut browser = Browser::new(140, 40);
    browser
        .press("U]\nreview\n")
        .sees("gave the model the whole description")
        .press("T\n")
        .sees("Run the triggers of review")
        .press("\x1b");
    assert!(!browser.file(SHARED).exists());

    browser.press("\x10y");
    assert!(browser.read(SHARED).contains("Plan the coupon field."));
}

#[test]
fn a_task_is_drafted_from_a_moment_and_read_before_it_is_saved() {
    let draft =
        r#"reply='{"evals":[{"prompt":"Add a date picker.","assertions":["Adds no package"]}]}'"#;
    let mut browser = Browser::new(140, 40).with_agent(draft);
    browser
        .press("Ujb")
        .sees("go to Claude Code")
        .press("y")
        .sees("Adds no package")
        .press("y");
    assert_eq!(
        std::fs::read_dir(browser.file("~/.local/share/skilldeck/tests/frontend"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn the_filter_keeps_failed_calls() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("\x1bU/is:failed\n")
        .sees("Unknown skill: deploy");
    assert!(!browser.screen().contains("frontend"));
}

#[test]
fn a_missed_request_leads_to_a_description_that_passes() {
    let chooses = r#"grep -qs '^description:.*coupon' .claude/skills/review/SKILL.md &&
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Skill","input":{"skill":"review"}}]}}'"#;
    let ends =
        r#"echo '{"type":"result","subtype":"success","is_error":false,"result":"no"}'; exit"#;
    let mut browser = Browser::new(140, 40).with_agent(&format!("{chooses}\n{ends}"));
    browser
        .press("U]\nreview\nT\n\n")
        .sees("3 to pay for")
        .press("y")
        .sees("no skill was loaded")
        .press("e Also plans a coupon.")
        .sees("tokens in every conversation")
        .press("\ny")
        .sees("miss → hit")
        .press("y");
    assert!(
        browser
            .read(".claude/skills/review/SKILL.md")
            .contains("Also plans a coupon.")
    );
}
