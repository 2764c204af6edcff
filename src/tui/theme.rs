//! Named styles. Everything is drawn in the terminal's own colours, and a last pass fits them to its background.

use ratatui::{
    buffer::{Buffer, Cell},
    style::{Color, Modifier, Style},
};

use crate::core::{
    context::{Context, settings::ThemeChoice},
    sys::outline::Tone,
};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const QUIET: Style = Style::new().fg(Color::Gray);
pub const BORDER: Style = Style::new().fg(Color::DarkGray);
pub const ACCENT: Style = Style::new().fg(Color::Blue);
pub const TITLE: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const KEY: Style = Style::new().fg(Color::Cyan).add_modifier(Modifier::BOLD);
pub const CODE: Style = Style::new().fg(Color::Cyan);
pub const INJECTED: Style = Style::new().fg(Color::Magenta);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const WARNING: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const MATCH: Style = WARNING
    .add_modifier(Modifier::BOLD)
    .add_modifier(Modifier::UNDERLINED);
pub const SELECTED: Style = Style::new().bg(Color::Black);
pub const WORDS_ADDED: Style = GOOD.bg(Color::Green).add_modifier(Modifier::BOLD);
pub const WORDS_REMOVED: Style = BAD.bg(Color::Red).add_modifier(Modifier::BOLD);

pub fn tone(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Quiet => QUIET,
        Tone::Good => GOOD,
        Tone::Warning => WARNING,
        Tone::Bad => BAD,
    }
}

/// The colours that the named styles end up in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Palette {
    Dark,
    Light,
    /// Mid tones, for a terminal that does not report its background colour.
    Either,
    /// The terminal's own sixteen colours.
    Ansi,
    /// No colour at all.
    Mono,
}

impl Palette {
    /// Picks the palette for the terminal's background. It queries the terminal, so call it before `Terminal::enter`.
    pub fn detect(context: &Context) -> Self {
        if context.settings.theme != ThemeChoice::Auto || context.env.var("NO_COLOR").is_some() {
            return Self::Either;
        }
        match terminal_colorsaurus::background_color(Default::default()) {
            Ok(background) if background.perceived_lightness() > 0.5 => Self::Light,
            Ok(_) => Self::Dark,
            Err(_) => Self::Either,
        }
    }

    /// The palette that the settings ask for.
    pub fn choose(context: &Context, automatic: Self) -> Self {
        match context.settings.theme {
            _ if context.env.var("NO_COLOR").is_some() => Self::Mono,
            ThemeChoice::Dark => Self::Dark,
            ThemeChoice::Light => Self::Light,
            ThemeChoice::Ansi => Self::Ansi,
            ThemeChoice::Mono => Self::Mono,
            ThemeChoice::Auto => automatic,
        }
    }

    /// Fits a drawn frame to the terminal.
    pub fn apply(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            match self {
                Self::Dark | Self::Light => {
                    // The faintest grey would vanish in the selected row.
                    if cell.fg == Color::DarkGray && cell.bg == Color::Black {
                        cell.fg = Color::Gray;
                    }
                    cell.fg = self.pick(foreground(cell.fg));
                    cell.bg = self.pick(background(cell.bg));
                }
                Self::Either => {
                    self.use_modifiers(cell);
                    cell.fg = middle_tone(cell.fg);
                }
                Self::Ansi | Self::Mono => self.use_modifiers(cell),
            }
        }
    }

    fn pick(self, shades: Option<Shades>) -> Color {
        match shades {
            Some(shades) if self == Self::Light => Color::Indexed(shades.on_light),
            Some(shades) => Color::Indexed(shades.on_dark),
            None => Color::Reset,
        }
    }

    /// With the background unknown, grey becomes dim text and a background becomes reversed text.
    fn use_modifiers(self, cell: &mut Cell) {
        let is_grey = matches!(cell.fg, Color::Gray | Color::DarkGray);
        let has_background = cell.bg != Color::Reset;
        let is_selected = cell.bg == Color::Black;

        cell.modifier.set(Modifier::DIM, is_grey && !has_background);
        if self == Self::Mono || is_grey || is_selected {
            cell.fg = Color::Reset;
        }
        if has_background {
            cell.bg = Color::Reset;
            cell.modifier.toggle(Modifier::REVERSED);
        }
    }
}

/// The 256-colour indices for one named colour.
struct Shades {
    on_dark: u8,
    on_light: u8,
}

fn foreground(colour: Color) -> Option<Shades> {
    let (on_dark, on_light) = match colour {
        Color::Red => (210, 124),
        Color::Green => (114, 28),
        Color::Yellow => (179, 130),
        Color::Blue => (111, 25),
        Color::Magenta => (176, 90),
        Color::Cyan => (116, 30),
        Color::Gray => (246, 242),
        Color::DarkGray => (240, 248),
        _ => return None,
    };
    Some(Shades { on_dark, on_light })
}

fn background(colour: Color) -> Option<Shades> {
    let (on_dark, on_light) = match colour {
        Color::Black => (237, 254),
        Color::Green => (22, 194),
        Color::Red => (52, 224),
        _ => return None,
    };
    Some(Shades { on_dark, on_light })
}

/// A shade whose contrast is about 4 to 1 or better on both black and white.
fn middle_tone(colour: Color) -> Color {
    match colour {
        Color::Red => Color::Indexed(167),
        Color::Green => Color::Indexed(28),
        Color::Yellow => Color::Indexed(130),
        Color::Blue => Color::Indexed(32),
        Color::Magenta => Color::Indexed(133),
        Color::Cyan => Color::Indexed(30),
        other => other,
    }
}
