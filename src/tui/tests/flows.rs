//! Each flow, from its key to its result.

use ratatui::style::{Color, Modifier};

use super::browser::Browser;
use crate::tui::theme::Palette;

const MEMORY: &str = ".claude/skill-memories/frontend.md";

#[test]
fn the_selection_shows_without_colour() {
    let mut browser = Browser::new(140, 30);
    assert_eq!(browser.buffer()[(6, 4)].bg, Color::Indexed(237));

    browser.state.palette = Palette::Mono;
    let buffer = browser.buffer();
    assert!(buffer[(6, 4)].modifier.contains(Modifier::REVERSED));
    for cell in &buffer.content {
        assert_eq!(cell.fg, Color::Reset);
        assert_eq!(cell.bg, Color::Reset);
    }
}

#[test]
fn a_learning_is_added_moved_removed_and_undone() {
    let mut browser = Browser::new(140, 40);
    let before = browser.read(MEMORY);
    browser
        .press("a\t")
        .sees("reaches every project")
        .press("\t")
        .sees("masks 3 learnings")
        .press("\tVent first\n")
        .sees("4 learnings, in use");

    browser.press("3Gy");
    assert_eq!(browser.copied, ["Vent first"]);

    browser.press("mu");
    assert!(
        browser
            .read("~/.claude/skill-memories/frontend.md")
            .ends_with("Vent first\n")
    );

    browser
        .press("x")
        .sees("2 learnings, in use")
        .press("u")
        .sees("Undo: Remove the learning")
        .press("y");
    assert_eq!(browser.read(MEMORY), before);
}

#[test]
fn a_draft_survives_escape_a_failed_save_and_a_conflict() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("e\x08 at all\x1b")
        .sees("Drop the draft?")
        .press("n");

    let theirs = browser.read(MEMORY).replace("do not jump", "stay still");
    std::fs::write(browser.file(MEMORY), &theirs).unwrap();
    browser
        .press("\x13")
        .sees("<<<<<<<")
        .sees("at all")
        .sees("stay still")
        .press("\x13")
        .sees("still has conflict markers");
    assert_eq!(browser.read(MEMORY), theirs);
    assert_eq!(browser.state.drafts().len(), 1);
}

#[test]
fn one_key_repairs_a_memory_and_another_delivers_it() {
    let mut browser = Browser::new(160, 45);
    browser
        .press("/review\n")
        .sees("gets nothing from this file")
        .press("R");
    assert!(
        browser
            .read(".claude/skill-memories/review.md")
            .contains("\n## Learnings\n")
    );

    browser
        .press("R")
        .sees("skilldeck memory inject review")
        .press("y");
    assert!(
        browser
            .read("~/.claude/settings.json")
            .contains("Bash(skilldeck memory inject *)")
    );
}

#[test]
fn always_lasts_until_the_folder_changes() {
    let mut browser = Browser::new(140, 40);
    browser
        .sees("not run (r)")
        .press("r")
        .sees("$ git rev-parse")
        .press("a")
        .sees("┃ main")
        .press("r");
    assert!(browser.state.dialogs.is_empty());

    std::fs::write(browser.file(".claude/skills/frontend/new.sh"), "").unwrap();
    browser.press("r").sees("Run 1 command of frontend?");
}

#[test]
fn views_capabilities_filters_and_search_change_what_shows() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("fgated\n")
        .sees("1 found")
        .sees("needs the capability canvas")
        .press("c \n")
        .sees("No skill matches the filter")
        .press("\x1b");
    browser
        .press("v2")
        .sees("view: codex")
        .sees("not read by codex")
        .press("v0sslow program")
        .sees("Finds out why a program is slow")
        .press("\n");
    assert_eq!(browser.selected_name(), "profiling");
}

#[test]
fn marked_skills_are_disabled_and_removed_together() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("  d")
        .sees("Disable frontend, migrations")
        .press("y");
    assert!(
        browser
            .read(".claude/settings.local.json")
            .contains(r#""migrations": "off""#)
    );

    browser.press("Xy");
    assert!(!browser.file(".claude/skills/frontend").exists());
    assert!(!browser.file(".claude/skills/migrations").exists());

    browser.press("uy").sees("migrations");
}

#[test]
fn the_mouse_and_the_help_reach_everything() {
    let mut browser = Browser::new(140, 40);
    browser.click("files");
    browser.click("checklist.md");
    browser
        .sees("Every input has a label.")
        .press("\x1b")
        .click("profiling");
    browser
        .press("?catalogue model\n")
        .sees("of 30000 characters");
}

#[test]
fn the_doctor_leads_to_the_line_with_the_problem() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("D")
        .sees("Doctor: ")
        .press("/payments\nj")
        .sees("invalid YAML")
        .press("\n")
        .sees("[source]");
    assert_eq!(browser.selected_name(), "payments");
}

#[test]
fn usage_is_listed_and_sorts_the_tree() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("\x1bU")
        .sees("5 uses, 4 objections")
        .sees("╭ frontend")
        .press("\x1bSu")
        .sees("by usage");
    assert_eq!(browser.selected_name(), "frontend");
}

#[test]
fn the_history_brings_a_committed_version_back() {
    let mut browser = Browser::new(140, 40);
    let committed = browser.read(MEMORY);
    browser
        .press("aVent first\nH")
        .sees("Add the team's skills")
        .press("\n")
        .sees("Vent first")
        .press("y");
    assert_eq!(browser.read(MEMORY), committed);
}

#[test]
fn reflect_finds_what_was_said_since() {
    let mut browser = Browser::new(140, 40);
    let transcript = "~/.claude/projects/shop/sample-5.jsonl";
    let said = r#"{"type":"user","message":{"content":"From now on, always label every input."}}"#;
    std::fs::write(
        browser.file(transcript),
        format!("{}{said}\n", browser.read(transcript)),
    )
    .unwrap();
    browser
        .press("N")
        .sees("Learnings 4")
        .press("I")
        .sees("label every input");
}

#[test]
fn restore_reviews_and_installs_what_the_lock_names() {
    let mut browser = Browser::new(140, 40);
    browser.press("ii~/team-skills/security\n\ty");
    std::fs::remove_dir_all(browser.file(".agents/skills/security")).unwrap();
    browser
        .press("\x12?restore: bring\n")
        .sees("Read, Grep")
        .press("y");
    assert_eq!(
        browser.read(".agents/skills/security/SKILL.md"),
        browser.read("~/team-skills/security/SKILL.md")
    );
}

#[test]
fn a_pipeline_is_checked_and_a_step_provisioned() {
    let mut browser = Browser::new(140, 40);
    std::fs::write(
        browser.file(".agents/pipelines/feature.yaml"),
        "steps: [{id: build, skills: [frontend]}]",
    )
    .unwrap();
    browser
        .press("w")
        .sees("Preflight")
        .press("p")
        .sees("feature › build")
        .press("\n~/workspace\ny");
    assert!(
        browser
            .file("~/workspace/.claude/skills/frontend/.wave-managed")
            .exists()
    );
}

#[test]
fn a_trigger_set_is_evaluated() {
    Browser::new(140, 40)
        .press("T")
        .sees("There is no agent on PATH")
        .press("\n")
        .sees("Triggers of frontend")
        .sees("score");
}

#[test]
fn a_candidate_is_measured_and_accepted() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("/migrations\nof~/drafts/frontend.md\n")
        .sees("changes the name")
        .press("n/\x15frontend\n");

    let evaluator = "sh -c 'case $0 in *drafts*) echo 0.9;; *) echo 0.4;; esac'";
    browser
        .press(&format!("of~/drafts/frontend.md\nm{evaluator}\n"))
        .sees("0.40 → 0.90 (command)")
        .press("a");
    browser.press("4").sees("optimized").sees("0.40 → 0.90");
}

#[test]
fn the_agent_memory_is_built_with_the_optimized_texts() {
    let mut browser = Browser::new(140, 40);
    browser.press("Bo");
    assert!(
        browser
            .read(".specmem/agent_memory.json")
            .contains("skillopt:score:0.6200->0.7400")
    );
}

#[test]
fn each_score_has_a_field_of_its_own() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("of~/drafts/frontend.md\ns0.4\n")
        .sees("\"Score after\" needs a number");
    browser
        .press("\t0.8\tour own harness\n")
        .sees("0.40 → 0.80 (our own harness)");
}

#[test]
fn a_new_skill_gets_its_description_and_its_place_from_fields() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("nglaze\tMixes glazes: by weight\t \n")
        .sees("Created glaze");
    assert!(
        browser
            .read(".agents/skills/glaze/SKILL.md")
            .contains("Mixes glazes: by weight")
    );
    assert_eq!(browser.selected_name(), "glaze");
}

#[test]
fn a_remedy_names_the_key_that_is_in_force_and_no_flag() {
    let mut browser = Browser::new(160, 45);
    let settings = browser.file("~/.config/skilldeck/config.toml");
    std::fs::create_dir_all(settings.parent().unwrap()).unwrap();
    std::fs::write(&settings, "keys.capabilities = ['f7']").unwrap();
    browser
        .reload_settings()
        .press("fgated\n")
        .sees("f7 switches capabilities on");
    assert!(!browser.screen().contains("--capabilities"));
}
