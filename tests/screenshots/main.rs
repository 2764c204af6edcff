//! Remakes `screenshots/` from the demo: `cargo build && cargo run --example screenshots`.
//! The pictures are SVG, so nothing else has to be installed.

#[path = "../support/mod.rs"]
mod support;
mod svg;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use support::*;
use vt100::Screen;

/// How long the browser must print nothing before its picture is taken.
const QUIET: Duration = Duration::from_millis(700);

/// One frame of the tour through the browser.
struct Frame {
    /// The name of its picture, if it is also saved by itself.
    name: Option<&'static str>,
    /// The keys that lead to it from the frame before.
    keys: &'static str,
    /// A text that shows when it is ready.
    ready: &'static str,
}

const TOUR: [Frame; 13] = [
    Frame {
        name: Some("browser"),
        keys: "",
        ready: "You have objected",
    },
    Frame {
        name: Some("bench"),
        keys: "4jj",
        ready: "[0.50]",
    },
    Frame {
        name: None,
        keys: "1r",
        ready: "Run 1 command",
    },
    Frame {
        name: Some("add-learning"),
        keys: "yaKeep error messages next to their field",
        ready: "their field",
    },
    Frame {
        name: Some("learnings"),
        keys: "\rI",
        ready: "you said",
    },
    Frame {
        name: Some("agents"),
        keys: "I/ship\r[",
        ready: "Other copies",
    },
    Frame {
        name: None,
        keys: "/\x15\rv1",
        ready: "view: claude",
    },
    Frame {
        name: Some("activity"),
        keys: "Uj",
        ready: "much the same",
    },
    Frame {
        name: Some("budget"),
        keys: "C",
        ready: "characters  fits",
    },
    Frame {
        name: Some("sources"),
        keys: "ij",
        ready: "Add a source",
    },
    Frame {
        name: Some("doctor"),
        keys: "D",
        ready: "Doctor:",
    },
    Frame {
        name: Some("optimize"),
        keys: ">/review\rot",
        ready: "A candidate for",
    },
    Frame {
        name: Some("search"),
        keys: "\x03/\x15\rscheck a pull request for bugs",
        ready: "Reviews a pull",
    },
];

/// Finds the program, which cargo builds beside the folder of the examples.
fn built_program() -> PathBuf {
    let this_example = std::env::current_exe().unwrap();
    let build_folder = this_example.ancestors().nth(2).unwrap();
    build_folder.join("skilldeck")
}

/// Writes a picture of a screen's size, with these SVG elements in it.
fn save(name: &str, screen: &Screen, elements: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("screenshots/{name}.svg"));
    fs::write(path, svg::document(screen, elements)).unwrap();
}

/// Goes through the tour, and saves its named frames and an animation of all of them.
fn save_tour(terminal: &mut Terminal) {
    let mut pictures = Vec::new();
    for frame in TOUR {
        terminal.press(frame.keys).sees(frame.ready).settle(QUIET);

        let screen = terminal.parser.screen();
        let picture = svg::draw(screen, &svg::DARK);
        if let Some(name) = frame.name {
            save(name, screen, &picture);
        }
        pictures.push(picture);
    }
    save("tour", terminal.parser.screen(), &svg::animate(&pictures));
}

/// Saves the browser as it looks on a small terminal with a light background.
fn save_small_light(sandbox: &Sandbox) {
    let mut terminal = Terminal::open(sandbox, &["--demo"], 80, 24);
    terminal.is_light = true;
    terminal
        .sees("frontend")
        .press("3")
        .sees("masked")
        .settle(QUIET);

    let screen = terminal.parser.screen();
    save("small-light", screen, &svg::draw(screen, &svg::LIGHT));
}

fn main() {
    let mut sandbox = Sandbox::new();
    sandbox.binary = built_program();

    let mut terminal = Terminal::open(&sandbox, &["--demo"], 130, 38);
    save_tour(&mut terminal);
    save_small_light(&sandbox);
}
