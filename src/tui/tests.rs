//! The browser on the demo, with its background work done at once and in order.

use std::{collections::HashSet, sync::Arc};

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Modifier},
};
use strum::IntoEnumIterator;

use super::{
    flows::Job,
    keymap::{Action, Keymap},
    state::State,
    step::{Effect, Event},
    theme::Palette,
    view,
    workers::{Detail, Request, SearchWorker, Snapshot},
};
use crate::core::{deck::Deck, demo::Demo, sys::text};

struct Browser {
    state: State,
    area: Rect,
    copied: Vec<String>,
    /// Random keys must not reach another host or run what they have typed.
    skips_slow_jobs: bool,
    _demo: Demo,
}

impl Browser {
    fn new(width: u16, height: u16) -> Self {
        let demo = Demo::unpack(std::env::vars_os().filter(|(name, _)| name == "PATH")).unwrap();
        let state = State::new(
            demo.context.clone(),
            Keymap::new(&demo.context).unwrap(),
            Palette::Dark,
        );
        let mut browser = Self {
            state,
            area: Rect::new(0, 0, width, height),
            copied: Vec::new(),
            skips_slow_jobs: false,
            _demo: demo,
        };
        browser.send(Input::FocusGained);
        browser
    }

    fn send(&mut self, input: Input) {
        self.state.handle(Event::Input(input));
        while let Some(effect) = self.state.effects.pop_front() {
            let event = match effect {
                Effect::Background(Request::Scan(scan, context)) => Event::Scanned(Arc::new(
                    Snapshot::new(Deck::discover(&context), scan, true, false),
                )),
                Effect::Background(Request::Detail(snapshot, query)) => {
                    Event::Loaded(Box::new(Detail::load(&snapshot, query)))
                }
                Effect::Background(Request::Search(snapshot, question)) => Event::Found(
                    SearchWorker::default()
                        .answer(&snapshot, &question)
                        .unwrap(),
                ),
                Effect::Background(Request::Job(number, _, job, _))
                    if self.skips_slow_jobs && !job.is_quick() && !matches!(*job, Job::Run(_)) =>
                {
                    Event::Done(number, Ok(Vec::new()))
                }
                Effect::Background(Request::Job(number, snapshot, job, task)) => {
                    Event::Done(number, job.run(&snapshot, &task))
                }
                Effect::Copy(text) => {
                    self.copied.push(text);
                    continue;
                }
                Effect::Edit(_)
                | Effect::Mouse(_)
                | Effect::Repaint
                | Effect::Suspend
                | Effect::Quit => continue,
            };
            self.state.handle(event);
        }
        self.buffer();
    }

    /// Each character is a key; `\n`, `\t` and `\x1b` are Enter, Tab and Esc, and other controls are held with Ctrl.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.send(Input::Key(match key {
                '\n' => KeyCode::Enter.into(),
                '\t' => KeyCode::Tab.into(),
                '\x1b' => KeyCode::Esc.into(),
                '\x01'..' ' => KeyEvent::new(
                    KeyCode::Char(char::from(key as u8 + b'a' - 1)),
                    KeyModifiers::CONTROL,
                ),
                _ => KeyCode::Char(key).into(),
            }));
        }
        self
    }

    fn click(&mut self, label: &str) {
        let screen = self.screen();
        let (row, line) = screen
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(label))
            .unwrap();
        let column = line[..line.find(label).unwrap()].chars().count();
        self.send(Input::Mouse(MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column: column as u16,
            row: row as u16,
            modifiers: KeyModifiers::NONE,
        }));
    }

    fn buffer(&mut self) -> Buffer {
        let mut buffer = Buffer::empty(self.area);
        view::draw(&mut self.state, &mut buffer);
        buffer
    }

    fn screen(&mut self) -> String {
        let buffer = self.buffer();
        buffer
            .area
            .rows()
            .map(|row| {
                format!(
                    "{}\n",
                    row.columns()
                        .map(|cell| buffer[(cell.x, cell.y)].symbol())
                        .collect::<String>()
                        .trim_end()
                )
            })
            .collect()
    }

    #[track_caller]
    fn sees(&mut self, wanted: &str) -> &mut Self {
        let screen = self.screen();
        assert!(
            screen.contains(wanted),
            "{wanted:?} is not on the screen:\n{screen}"
        );
        self
    }

    fn file(&self, path: &str) -> std::path::PathBuf {
        self.state.context.env.expand(path)
    }

    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.file(path)).unwrap()
    }
}

const MEMORY: &str = ".claude/skill-memories/frontend.md";

#[test]
fn the_first_screens_look_like_this() {
    insta::assert_snapshot!("four_panes", Browser::new(110, 30).screen());
    insta::assert_snapshot!("tabs_on_memory", Browser::new(80, 24).press("3").screen());
    insta::assert_snapshot!(
        "host_matrix",
        Browser::new(120, 44).press("/ship\n[2z").screen()
    );
}

#[test]
fn the_selection_shows_without_colour() {
    let mut browser = Browser::new(110, 30);
    assert_eq!(browser.buffer()[(6, 4)].bg, Color::Indexed(237));
    browser.state.palette = Palette::Mono;
    let buffer = browser.buffer();
    assert!(buffer[(6, 4)].modifier.contains(Modifier::REVERSED));
    assert!(
        buffer
            .content
            .iter()
            .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    );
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
        .sees("4 learnings, wins");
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
        .sees("2 learnings, wins")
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
    assert_eq!(browser.state.drafts().count(), 1);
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
    assert!(browser.state.overlays.is_empty());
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
    assert_eq!(browser.state.selected().unwrap().name(), "profiling");
}

#[test]
fn the_inbox_accepts_rewords_and_dismisses() {
    let mut browser = Browser::new(140, 40);
    browser
        .sees("2 in inbox")
        .press("Ix")
        .sees("theme's tokens")
        .press("e Always.\n");
    assert!(
        browser
            .read(MEMORY)
            .ends_with("Use the theme's tokens instead. Always.\n")
    );
    browser.press("I").sees("The inbox is empty");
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
    assert!(
        !browser.file(".claude/skills/frontend").exists()
            && !browser.file(".claude/skills/migrations").exists()
    );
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
    browser.press("?catalogue model\n").sees("Catalogue of all");
}

#[test]
fn the_doctor_leads_to_the_line_with_the_problem() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("D")
        .sees("Doctor: ")
        .press("payments")
        .sees("invalid YAML")
        .press("\n")
        .sees("[source]");
    assert_eq!(browser.state.selected().unwrap().name(), "payments");
}

#[test]
fn usage_is_listed_and_sorts_the_tree() {
    let mut browser = Browser::new(140, 40);
    browser
        .press("U")
        .sees("Usage, from 1 transcript")
        .press("\x1bSu")
        .sees("by usage")
        .sees("1×");
    assert_eq!(browser.state.selected().unwrap().name(), "frontend");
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
    let transcript = "~/.claude/projects/shop/first.jsonl";
    let said = r#"{"type":"user","message":{"content":"From now on, always label every input."}}"#;
    std::fs::write(
        browser.file(transcript),
        format!("{}{said}\n", browser.read(transcript)),
    )
    .unwrap();
    browser
        .press("?reflect: look\n")
        .sees("3 in inbox")
        .sees("label every input");
}

#[test]
fn restore_installs_what_the_lock_names() {
    let mut browser = Browser::new(140, 40);
    browser.press("i~/team-skills/security\n\ty");
    std::fs::remove_dir_all(browser.file(".agents/skills/security")).unwrap();
    browser
        .press("\x12?restore: install\n")
        .sees("security")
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
        .press("\n\n~/workspace\ny");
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
        .sees("evals/triggers.json")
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
        .press("y");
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
fn no_key_is_bound_twice_and_the_key_reference_is_current() {
    let keymap = Browser::new(1, 1).state.keymap;
    let mut seen = HashSet::new();
    let mut page = String::new();
    for same in Vec::from_iter(Action::iter()).chunk_by(|a, b| a.topic() == b.topic()) {
        page += &format!(
            "## {}\n\n| Keys | Does | In the settings |\n|---|---|---|\n",
            same[0].topic()
        );
        for action in same {
            let keys: Vec<_> = keymap
                .keys(*action)
                .inspect(|key| assert!(seen.insert(*key), "{key} is bound twice"))
                .map(|key| format!("`{key}`"))
                .collect();
            page += &format!("| {} | {} | `{action}` |\n", keys.join(" "), action.help());
        }
        page += "\n";
    }
    crate::testing::assert_generated("docs/keys.md", &text::with_final_newline(page.trim_end()));
}

fn inputs() -> impl Strategy<Value = Vec<(char, u16, u16, u8)>> {
    let keys: Vec<_> =
        "aexmRLHIr$OyY/fsSvcCFndXwoTVBu?jjjkkhlgGJK[]1234zt yyy\n\n\n\t\x1b\x1b\x1b\x13\x15窯"
            .chars()
            .collect();
    prop::collection::vec(
        (prop::sample::select(keys), 0..170u16, 0..50u16, 0..12u8),
        150,
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 8, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn any_keys_clicks_and_sizes_leave_a_clean_screen(inputs in inputs()) {
        let mut browser = Browser::new(120, 40);
        browser.skips_slow_jobs = true;
        for (key, column, row, kind) in inputs {
            let mouse = |kind| Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE });
            match kind {
                0 => browser.area = Rect::new(0, 0, column, row),
                1 => browser.area = Rect::new(0, 0, column % 12, row % 7),
                2 => browser.send(mouse(MouseEventKind::Down(MouseButton::Left))),
                3 => browser.send(mouse(MouseEventKind::ScrollDown)),
                4 => browser.send(Input::Paste("a\x1b[31m\r\n## b\u{202e}".into())),
                _ => drop(browser.press(&key.to_string())),
            }
            prop_assert!(!browser.screen().contains(text::is_invisible) && browser.state.deferred.is_empty());
        }
    }
}
