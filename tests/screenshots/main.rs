//! Remakes `screenshots/` from the demo: `cargo build && cargo run --example screenshots`.
//! The pictures are SVG, so nothing else has to be installed.

#[path = "../support/mod.rs"]
mod support;

use std::{fmt::Write, path::Path, time::Duration};

use support::*;
use vt100::{Cell, Color, Screen};

const CELL: (u16, u16) = (9, 17);
const SECONDS_PER_FRAME: usize = 3;

/// Each with the keys that lead to it from the one before, and a text that shows when it is ready.
const TOUR: [(&str, &str, &str); 8] = [
    ("browser", "", "not run"),
    ("", "r", "Run 1 command"),
    (
        "add-learning",
        "yaKeep error messages next to their field",
        "their field",
    ),
    ("hosts", "\r/ship\r[", "which one"),
    ("", "[[[/\x15\rv1", "view: claude"),
    ("doctor", "D", "Doctor:"),
    ("optimize", "\x03/review\rot", "A candidate for"),
    (
        "search",
        "\x03/\x15\rscheck a pull request for bugs",
        "Reviews a pull",
    ),
];

fn colour(colour: Color, default: &str) -> String {
    match colour {
        Color::Idx(index @ 232..) => format!("#{0:02x}{0:02x}{0:02x}", 8 + 10 * (index - 232)),
        Color::Idx(index @ 16..) => [36, 6, 1]
            .map(|place| (index - 16) / place % 6)
            .iter()
            .fold("#".into(), |hex, level| {
                format!("{hex}{:02x}", if *level == 0 { 0 } else { 55 + 40 * level })
            }),
        _ => default.into(),
    }
}

/// One element for each run of cells in one style, with every character placed, so that any monospace font lines up.
fn cells(screen: &Screen, (ink, paper): (&str, &str)) -> String {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let style = |cell: &Cell| {
        (
            cell.fgcolor(),
            cell.bgcolor(),
            cell.bold(),
            cell.italic(),
            cell.underline(),
            cell.inverse(),
        )
    };
    let mut svg = format!(r#"<rect width="100%" height="100%" rx="6" fill="{paper}"/>"#);
    for row in 0..rows {
        let line: Vec<_> = (0..columns)
            .filter_map(|column| Some((column, screen.cell(row, column)?)))
            .collect();
        for run in line.chunk_by(|a, b| style(a.1) == style(b.1)) {
            let ((x, first), y) = (run[0], row * CELL.1 + 6);
            let colours = (colour(first.fgcolor(), ink), colour(first.bgcolor(), paper));
            let (front, back) = if first.inverse() {
                (colours.1, colours.0)
            } else {
                colours
            };
            if back != paper {
                write!(
                    svg,
                    r#"<rect x="{}" y="{y}" width="{}" height="{}" fill="{back}"/>"#,
                    x * CELL.0 + 6,
                    run.len() as u16 * CELL.0,
                    CELL.1
                )
                .unwrap();
            }
            let looks = [
                (first.bold(), r#" font-weight="bold""#),
                (first.italic(), r#" font-style="italic""#),
                (first.underline(), r#" text-decoration="underline""#),
            ];
            let looks: String = looks
                .into_iter()
                .filter_map(|(applies, attribute)| applies.then_some(attribute))
                .collect();
            for word in run
                .split(|(_, cell)| cell.contents().trim().is_empty())
                .filter(|word| !word.is_empty())
            {
                let text = word
                    .iter()
                    .map(|(_, cell)| cell.contents())
                    .collect::<String>()
                    .replace('&', "&amp;")
                    .replace('<', "&lt;");
                let (left, width) = (word[0].0 * CELL.0 + 6, word.len() as u16 * CELL.0);
                write!(
                    svg,
                    r#"<text x="{left}" y="{}" textLength="{width}" fill="{front}"{looks}>{text}</text>"#,
                    y + 13
                )
                .unwrap();
            }
        }
        svg.push('\n');
    }
    svg
}

fn save(name: &str, screen: &Screen, content: &str) {
    let (width, height) = (
        screen.size().1.get() * CELL.0 + 12,
        screen.size().0.get() * CELL.1 + 12,
    );
    let font = r#"font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14.95""#;
    let svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" {font}>\n{content}</svg>\n"
    );
    std::fs::write(
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("screenshots/{name}.svg")),
        svg,
    )
    .unwrap();
}

fn main() {
    let mut sandbox = Sandbox::new();
    sandbox.binary = std::env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .join("skilldeck");
    let (mut terminal, mut tour) = (
        Terminal::open(&sandbox, &["--demo"], 130, 38),
        String::new(),
    );
    for (index, (name, keys, ready)) in TOUR.into_iter().enumerate() {
        let frame = cells(
            terminal
                .press(keys)
                .sees(ready)
                .settle(Duration::from_millis(700))
                .parser
                .screen(),
            ("#d4d4d4", "#1a1b21"),
        );
        if !name.is_empty() {
            save(name, terminal.parser.screen(), &frame);
        }
        let (from, until, length) = (
            index as f64 / TOUR.len() as f64,
            (index + 1) as f64 / TOUR.len() as f64,
            TOUR.len() * SECONDS_PER_FRAME,
        );
        let timing = format!(
            r#"values="none;inline;none" keyTimes="0;{from};{until}" dur="{length}s" calcMode="discrete" repeatCount="indefinite""#
        );
        writeln!(
            tour,
            r#"<g display="{}"><animate attributeName="display" {timing}/>{frame}</g>"#,
            if index == 0 { "inline" } else { "none" }
        )
        .unwrap();
    }
    save("tour", terminal.parser.screen(), &tour);
    let mut small = Terminal::open(&sandbox, &["--demo"], 80, 24);
    small.is_light = true;
    small
        .sees("frontend")
        .press("3")
        .sees("masked")
        .settle(Duration::from_millis(700));
    save(
        "small-light",
        small.parser.screen(),
        &cells(small.parser.screen(), ("#24292f", "#ffffff")),
    );
}
