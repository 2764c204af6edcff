//! The browser under random input.

use crossterm::event::{Event as Input, MouseButton, MouseEventKind};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use ratatui::layout::Rect;

use super::browser::{Browser, SlowJobs};
use crate::core::sys::text;

/// The keys to choose from. Those that confirm or close dialogs are repeated, to make them more likely.
const KEYS: &str = "baexmRLHIIN><\x01r$OyY/fsSvcCFndXwoTVBu?jjjkkhlgGJK[]1234zt yyy\n\n\n\t\x1b\x1b\x1b\x13\x15\x18窯";

#[derive(Debug, Clone)]
enum Gesture {
    Press(char),
    Resize(u16, u16),
    Mouse(MouseEventKind, u16, u16),
    Paste,
}

fn gestures() -> impl Strategy<Value = Vec<Gesture>> {
    let keys: Vec<_> = KEYS.chars().collect();
    let mouse_kinds = vec![
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::ScrollDown,
    ];
    let gesture = prop_oneof![
        7 => prop::sample::select(keys).prop_map(Gesture::Press),
        1 => (0..170u16, 0..50u16).prop_map(|(width, height)| Gesture::Resize(width, height)),
        1 => (0..12u16, 0..7u16).prop_map(|(width, height)| Gesture::Resize(width, height)),
        2 => (prop::sample::select(mouse_kinds), 0..170u16, 0..50u16)
            .prop_map(|(kind, column, row)| Gesture::Mouse(kind, column, row)),
        1 => Just(Gesture::Paste),
    ];
    prop::collection::vec(gesture, 150)
}

fn perform(browser: &mut Browser, gesture: Gesture) {
    match gesture {
        Gesture::Press(key) => {
            browser.press(&key.to_string());
        }
        Gesture::Resize(width, height) => browser.area = Rect::new(0, 0, width, height),
        Gesture::Mouse(kind, column, row) => browser.point(kind, column, row),
        Gesture::Paste => browser.send(Input::Paste("a\x1b[31m\r\n## b\u{202e}".into())),
    }
}

fn config() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        cases: 8,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_keys_clicks_and_sizes_leave_a_clean_screen(gestures in gestures()) {
        let mut browser = Browser::new(120, 40);
        // Slow jobs are held, so that random keys cannot reach a network host or run a command that they have typed.
        browser.slow_jobs = SlowJobs::Held(Vec::new());
        for gesture in gestures {
            perform(&mut browser, gesture);
            prop_assert!(!browser.screen().contains(text::is_invisible));
            prop_assert!(browser.state.waiting_input.is_empty());
        }
    }
}
