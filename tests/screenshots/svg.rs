//! Drawing a terminal's screen as SVG.

use std::mem;

use vt100::{Cell, Color, Screen};

const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 17;
/// How far below the top of its cell a character stands.
const BASELINE: u16 = 13;
/// The space on each side of the screen.
const PADDING: u16 = 6;
const FONT: &str =
    r#"font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14.95""#;
const SECONDS_PER_FRAME: usize = 3;

/// Where the cube of 6 × 6 × 6 colours begins among a terminal's 256.
const FIRST_OF_CUBE: u8 = 16;
/// Where the greys begin among them.
const FIRST_GREY: u8 = 232;

/// The colours that a terminal uses where a program sets none.
pub struct Palette {
    foreground: &'static str,
    background: &'static str,
}

pub const DARK: Palette = Palette {
    foreground: "#d4d4d4",
    background: "#1a1b21",
};

pub const LIGHT: Palette = Palette {
    foreground: "#24292f",
    background: "#ffffff",
};

struct PlacedCell<'a> {
    column: u16,
    cell: &'a Cell,
}

/// Wraps elements in an SVG document that has room for a screen.
pub fn document(screen: &Screen, elements: &str) -> String {
    let (rows, columns) = screen.size();
    let width = columns.get() * CELL_WIDTH + 2 * PADDING;
    let height = rows.get() * CELL_HEIGHT + 2 * PADDING;
    let size = format!(r#"viewBox="0 0 {width} {height}" width="{width}" height="{height}""#);
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {FONT}>\n{elements}</svg>\n")
}

/// Makes elements that show pictures one after another, over and over.
/// A viewer that cannot animate shows the first.
pub fn animate(pictures: &[String]) -> String {
    let seconds = pictures.len() * SECONDS_PER_FRAME;
    let count = pictures.len() as f64;

    let mut svg = String::new();
    for (index, picture) in pictures.iter().enumerate() {
        let from = index as f64 / count;
        let until = (index + 1) as f64 / count;
        let timing = format!(
            r#"values="none;inline;none" keyTimes="0;{from};{until}" dur="{seconds}s" calcMode="discrete" repeatCount="indefinite""#
        );
        let display = if index == 0 { "inline" } else { "none" };
        svg += &format!(
            r#"<g display="{display}"><animate attributeName="display" {timing}/>{picture}</g>"#
        );
        svg.push('\n');
    }
    svg
}

/// Makes the elements that show a screen, for one run of cells in one style at a time.
pub fn draw(screen: &Screen, palette: &Palette) -> String {
    let (rows, columns) = screen.size();
    let background = palette.background;
    let mut svg = format!(r#"<rect width="100%" height="100%" rx="6" fill="{background}"/>"#);

    for row in 0..rows.get() {
        let mut cells = Vec::new();
        for column in 0..columns.get() {
            if let Some(cell) = screen.cell(row, column) {
                cells.push(PlacedCell { column, cell });
            }
        }
        for run in cells.chunk_by(|left, right| have_same_style(left.cell, right.cell)) {
            svg += &draw_run(run, row, palette);
        }
        svg.push('\n');
    }
    svg
}

fn have_same_style(left: &Cell, right: &Cell) -> bool {
    left.fgcolor() == right.fgcolor()
        && left.bgcolor() == right.bgcolor()
        && left.bold() == right.bold()
        && left.italic() == right.italic()
        && left.underline() == right.underline()
        && left.inverse() == right.inverse()
}

/// Draws neighbouring cells of one style.
/// Each word is given its place and its width, so that any monospace font lines up.
fn draw_run(run: &[PlacedCell], row: u16, palette: &Palette) -> String {
    let first = run[0].cell;
    let mut foreground = css_colour(first.fgcolor(), palette.foreground);
    let mut background = css_colour(first.bgcolor(), palette.background);
    if first.inverse() {
        mem::swap(&mut foreground, &mut background);
    }
    let top = row * CELL_HEIGHT + PADDING;

    let mut svg = String::new();
    if background != palette.background {
        let left = left_of(run);
        let width = width_of(run);
        svg += &format!(
            r#"<rect x="{left}" y="{top}" width="{width}" height="{CELL_HEIGHT}" fill="{background}"/>"#
        );
    }

    let baseline = top + BASELINE;
    let font = font_attributes(first);
    for word in run.split(|placed| placed.cell.contents().trim().is_empty()) {
        if word.is_empty() {
            continue;
        }
        let left = left_of(word);
        let width = width_of(word);
        let text = escaped_text(word);
        svg += &format!(
            r#"<text x="{left}" y="{baseline}" textLength="{width}" fill="{foreground}"{font}>{text}</text>"#
        );
    }
    svg
}

fn left_of(cells: &[PlacedCell]) -> u16 {
    cells[0].column * CELL_WIDTH + PADDING
}

fn width_of(cells: &[PlacedCell]) -> u16 {
    cells.len() as u16 * CELL_WIDTH
}

fn escaped_text(cells: &[PlacedCell]) -> String {
    let text: String = cells.iter().map(|placed| placed.cell.contents()).collect();
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// Gives the attributes for a cell's bold, italics and underline, each after a space.
fn font_attributes(cell: &Cell) -> String {
    let mut attributes = String::new();
    if cell.bold() {
        attributes += r#" font-weight="bold""#;
    }
    if cell.italic() {
        attributes += r#" font-style="italic""#;
    }
    if cell.underline() {
        attributes += r#" text-decoration="underline""#;
    }
    attributes
}

/// Gives one of xterm's greys or cube colours as `#rrggbb`, and `default` for any other colour.
fn css_colour(colour: Color, default: &str) -> String {
    match colour {
        Color::Idx(index) if index >= FIRST_GREY => {
            let grey = 8 + 10 * (index - FIRST_GREY);
            format!("#{grey:02x}{grey:02x}{grey:02x}")
        }
        Color::Idx(index) if index >= FIRST_OF_CUBE => {
            let place = index - FIRST_OF_CUBE;
            let red = cube_intensity(place / 36);
            let green = cube_intensity(place / 6 % 6);
            let blue = cube_intensity(place % 6);
            format!("#{red:02x}{green:02x}{blue:02x}")
        }
        _ => default.to_owned(),
    }
}

/// Gives the intensity of one of the six levels along an edge of the colour cube.
fn cube_intensity(level: u8) -> u8 {
    if level == 0 { 0 } else { 55 + 40 * level }
}
