//! The Learnings screen, and setting delivery up.

use super::browser::Browser;

const MEMORY: &str = ".claude/skill-memories/frontend.md";
const USERS_MEMORY: &str = "~/.claude/skill-memories/frontend.md";

#[test]
fn the_inbox_accepts_rewords_and_dismisses() {
    let mut browser = Browser::new(140, 40);
    browser
        .sees("Learnings 3")
        .press("I")
        .sees("in 2 other conversations")
        .press("xx")
        .sees("theme's tokens")
        .press("e Always.\n");
    assert!(
        browser
            .read(MEMORY)
            .ends_with("Use the theme's tokens instead. Always.\n")
    );
    browser.sees("Nothing waits");
}

#[test]
fn several_findings_go_to_one_skill_and_come_back_with_one_undo() {
    let mut browser = Browser::new(140, 40);
    let before = browser.read(MEMORY);
    browser
        .press("I  ")
        .sees("2 marked")
        .press("mfrontend\n")
        .sees("Accept 2 findings");
    assert_eq!(
        browser.read(MEMORY).lines().count(),
        before.lines().count() + 2
    );

    browser.press("uy").sees("Learnings 3");
    assert_eq!(browser.read(MEMORY), before);
}

#[test]
fn a_learning_is_found_and_reworded_in_place() {
    let mut browser = Browser::new(140, 40);
    let before = browser.read(MEMORY);
    browser
        .press("I/front jump\n")
        .sees("1 found")
        .press("e at all\n");
    assert_eq!(
        browser.read(MEMORY),
        before.replace("do not jump", "do not jump at all")
    );
}

#[test]
fn all_that_a_search_shows_are_moved_and_removed_together() {
    let mut browser = Browser::new(140, 40);
    let before = [browser.read(MEMORY), browser.read(USERS_MEMORY)];
    browser
        .press("I/frontend masked\n\x01mp")
        .sees("No learning has all these words");
    assert!(!browser.read(USERS_MEMORY).contains("\n- "));

    browser
        .press("/\x15frontend .claude\n\x01x")
        .sees("Remove 5 learnings");
    assert!(!browser.read(MEMORY).contains("\n- "));

    browser.press("uyuy");
    assert_eq!([browser.read(MEMORY), browser.read(USERS_MEMORY)], before);
}

#[test]
fn a_marked_row_that_the_search_hides_is_left_alone() {
    let mut browser = Browser::new(140, 40);
    browser.press("Ijj /jump\nx");
    let left = browser.read(MEMORY);
    assert!(left.contains("Build every form") && !left.contains("jump"));
}

#[test]
fn enter_on_a_learning_goes_to_its_skill() {
    let mut browser = Browser::new(140, 40);
    browser.press("IG\n").sees("2 Prompt");
    assert_eq!(browser.selected_name(), "testing");
}

#[test]
fn a_learning_that_would_reach_nobody_offers_the_hook() {
    let mut browser = Browser::new(160, 45);
    browser
        .press("/migrations\naKeep them small")
        .sees("No agent would get it yet")
        .press("\x0f")
        .sees("Install skilldeck's hooks in Claude Code")
        .press("y")
        .sees("claude: arrives by the hook");

    browser.press("Ry").press("aName them by date\n");
    assert!(
        browser
            .read(".claude/skills/migrations/SKILL.md")
            .contains("Name them by date")
    );
}

#[test]
fn each_agents_hooks_show_with_the_trust_that_they_wait_for() {
    Browser::new(160, 45)
        .press("Laj\ny")
        .press("Laj")
        .sees("you have not trusted the hook in Codex")
        .sees("/hooks");
}
