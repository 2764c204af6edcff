//! What a newcomer meets: what needs them, the few actions, the help's search and a quiet tree.

use std::fs;

use super::browser::Browser;

fn add_skill(browser: &mut Browser, folder: &str, header: &str) {
    let path = browser.file(folder);
    let name = path.file_name().unwrap().to_str().unwrap();
    fs::create_dir_all(&path).unwrap();
    fs::write(
        path.join("SKILL.md"),
        format!("---\nname: {name}\ndescription: Does {name}\n{header}---\nBody\n"),
    )
    .unwrap();
    browser.press("\x12");
}

#[test]
fn what_needs_the_user_shows_until_they_move_and_each_key_goes_there() {
    let mut browser = Browser::new(160, 45);
    browser
        .sees("Needs you")
        .sees("You have objected to what frontend");
    browser
        .press("F")
        .sees("Have Codex send descriptions")
        .press("y");
    assert!(!browser.screen().contains("gives its model no descriptions"));

    browser
        .press("U")
        .sees("Unknown skill: deploy")
        .press("\x1b\x1b")
        .sees("Needs you");
    assert!(!browser.screen().contains("You have objected"));

    browser.press("j");
    assert!(!browser.screen().contains("Needs you"));
    browser
        .sees("esc what needs you")
        .press("\x1b")
        .sees("Needs you");
}

#[test]
fn the_menu_has_only_what_applies_and_runs_it() {
    let mut browser = Browser::new(140, 40);
    let menu = browser
        .press("/changelog\n:")
        .sees("See which agents load it")
        .screen();
    assert!(!menu.contains("Repair its file") && !menu.contains("Run its commands"));
    browser
        .press("\x1b/\x15payments\n:")
        .sees("Repair its file")
        .press("\n")
        .sees("Repair 1 skill");
}

#[test]
fn the_help_starts_here_and_finds_everyday_words() {
    let mut browser = Browser::new(160, 45);
    browser
        .press("C?")
        .sees("Here")
        .sees("Tell the model less")
        .press("\x1b\x1b");
    for (typed, found) in [
        ("merge", "Adopt"),
        ("duplicate", "Adopt"),
        ("safe", "what it reaches"),
        ("projects", "Sets"),
    ] {
        browser
            .press(&format!("?{typed}"))
            .sees(found)
            .press("\x1b");
    }
}

#[test]
fn switching_off_says_where_and_offers_this_project_alone() {
    let mut browser = Browser::new(160, 45);
    browser
        .press("/commit\n")
        .sees("d off in all projects")
        .press("d")
        .sees("in Claude Code, for all your projects");
    browser.press("p").sees("for this project alone").press("y");
    assert!(
        browser
            .read(".claude/settings.local.json")
            .contains(r#""commit": "off""#)
    );
}

#[test]
fn the_filter_takes_loose_matches_only_where_there_is_no_exact_one() {
    let mut browser = Browser::new(140, 40);
    for name in ["a-pdf-tool", "pdf", "plain-diff"] {
        add_skill(&mut browser, &format!(".claude/skills/{name}"), "");
    }
    browser.press("/pdf").sees("2 found");
    assert_eq!(browser.selected_name(), "pdf");
    browser.press("\x15plndf").sees("1 found");
}

#[test]
fn a_name_is_whole_and_an_authors_concern_is_no_badge() {
    let mut browser = Browser::new(100, 30);
    add_skill(
        &mut browser,
        ".claude/skills/a-name-of-some-size",
        "paths: '*.go'\n",
    );
    add_skill(&mut browser, ".claude/skills/awl", "colour: red\n");
    let screen = browser.sees("  a-name-of-some-size ").screen();
    assert!(!screen.contains("awl warning") && !screen.contains("shadowed"));
}

#[test]
fn each_typed_line_is_one_learning() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("/commit\neVent first\nCool slowly\n  and in the dark")
        .sees("2 learnings.")
        .press("\x13");
    let saved = browser.read(".specweave/skill-memories/commit.md");
    assert!(
        saved.contains("- Vent first\n- Cool slowly\n  and in the dark"),
        "{saved}"
    );
}

#[test]
fn a_fit_goes_on_from_the_levels_that_were_chosen() {
    let mut browser = Browser::new(140, 40);
    let settings = browser.file("~/.config/skilldeck/config.toml");
    fs::create_dir_all(settings.parent().unwrap()).unwrap();
    fs::write(settings, "[budgets]\nclaude = 7000").unwrap();
    browser
        .reload_settings()
        .press("C/frontend\nd\x1bF\n")
        .sees(r#""frontend": "off""#);
}

#[test]
fn an_update_is_known_from_its_sources_copy_until_it_is_applied() {
    let mut browser = Browser::new(160, 45);
    let waiting = |browser: &Browser| browser.state.app.insights.upkeep.updates.waiting.clone();
    assert_eq!(waiting(&browser), ["changelog"]);
    browser.press("P").sees("changelog").press("y");
    assert!(waiting(&browser).is_empty());
}

#[test]
fn the_menu_leads_to_what_needs_the_user_and_to_every_screen() {
    let mut browser = Browser::new(140, 40);
    browser.press(":\n").sees("Unknown skill: deploy");
    browser
        .press(":Gk\n")
        .sees("skills to install")
        .press("G\n")
        .sees("Doctor: ");
    browser.press("?install\n").sees("Add a source");
}

#[test]
fn additions_to_copies_are_kept_with_one_key() {
    let mut browser = Browser::new(160, 45);
    for name in ["awl", "loom"] {
        add_skill(&mut browser, &format!("~/.claude/skills/{name}"), "");
        add_skill(
            &mut browser,
            &format!("~/.codex/skills/{name}"),
            "license: MIT\n",
        );
    }
    browser.press("&\n").sees("awl disagree").press("ay");
    assert!(
        browser
            .read("~/.claude/skills/loom/SKILL.md")
            .contains("license: MIT")
    );
}
