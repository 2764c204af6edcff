//! Looking after a library: the tree's columns and filters, the Budget and Doctor screens, and moving.

use super::browser::Browser;

#[test]
fn levels_move_the_gauge_and_apply_as_one_plan() {
    let mut browser = Browser::new(140, 40);
    let settings = browser.read("~/.claude/settings.json");
    browser
        .press("C/testing\nl")
        .sees("1 change not yet applied");
    assert_eq!(browser.read("~/.claude/settings.json"), settings);

    browser
        .press("\n")
        .sees("all your projects")
        .press("p")
        .sees("this project alone")
        .press("y");
    assert!(
        browser
            .read(".claude/settings.local.json")
            .contains(r#""testing": "name-only""#)
    );
    assert_eq!(browser.read("~/.claude/settings.json"), settings);

    browser.sees("[name]").press("h\ny");
    assert!(
        !browser
            .read(".claude/settings.local.json")
            .contains("testing")
    );
}

#[test]
fn the_doctor_fixes_a_kind_and_the_header_counts_along() {
    let mut browser = Browser::new(140, 40);
    let count = |browser: &Browser| {
        let diagnosed = browser.state.app.insights.diagnosed.as_ref().unwrap();
        diagnosed
            .diagnosis
            .for_users()
            .map(|placed| placed.problem.code)
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    let before = count(&browser);
    browser.sees(&format!("Doctor {before} "));

    browser
        .press("D/invalid-yaml\nF")
        .sees("Fix 1 problem")
        .press("y");
    assert!(count(&browser) < before);

    browser.press("uy").sees(&format!("Doctor {before} "));
}

#[test]
fn a_narrow_header_keeps_every_tab_beside_the_gauge() {
    let screen = Browser::new(84, 24).screen();
    let header = screen.lines().next().unwrap();
    assert!(header.contains("i Sources  D Doctor "), "{header}");
    assert!(header.ends_with("7.5k/30k"), "{header}");
}

#[test]
fn a_moved_skill_stays_selected() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("/profiling\n\x1bM")
        .sees("Move profiling to the project")
        .press("y");

    let app = &browser.state.app;
    let skill = browser.state.screens.skills.selected(app).unwrap();
    assert_eq!(skill.name(), "profiling");
    assert!(skill.path().starts_with(app.context.env.folder()));
}

#[test]
fn the_unused_can_be_filtered_and_marked() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("/is:unused\n\x01")
        .sees("marked")
        .sees("profiling");
    assert!(!browser.screen().contains("● frontend"));
    browser.press("S").sees("● n").press("s").sees("by source");
}
