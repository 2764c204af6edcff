//! Named styles. Everything is drawn in the terminal's own colours, and a last pass fits them to its background.

use ratatui::{
    buffer::Buffer,
    style::{Color, Modifier, Style},
};

use crate::core::{context::Context, settings::ThemeChoice, sys::outline::Tone};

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Palette {
    Dark,
    Light,
    Ansi,
    Mono,
}

impl Palette {
    /// The palette that suits the terminal's background. Asking for it must come before the terminal is taken over.
    pub fn detect(context: &Context) -> Self {
        if context.settings.theme != ThemeChoice::Auto || context.env.var("NO_COLOR").is_some() {
            return Self::Ansi;
        }
        match terminal_colorsaurus::background_color(Default::default()) {
            Ok(background) if background.perceived_lightness() > 0.5 => Self::Light,
            Ok(_) => Self::Dark,
            Err(_) => Self::Ansi,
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

    pub fn apply(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            match self {
                Self::Dark | Self::Light => {
                    let pick = |pair: Option<[u8; 2]>| {
                        pair.map_or(Color::Reset, |pair| {
                            Color::Indexed(pair[usize::from(self == Self::Light)])
                        })
                    };
                    (cell.fg, cell.bg) = (pick(foreground(cell.fg)), pick(background(cell.bg)));
                }
                Self::Ansi | Self::Mono => {
                    cell.modifier.set(
                        Modifier::DIM,
                        matches!(cell.fg, Color::Gray | Color::DarkGray) && cell.bg == Color::Reset,
                    );
                    if self == Self::Mono
                        || cell.bg == Color::Black
                        || matches!(cell.fg, Color::Gray | Color::DarkGray)
                    {
                        cell.fg = Color::Reset;
                    }
                    if std::mem::take(&mut cell.bg) != Color::Reset {
                        cell.modifier.toggle(Modifier::REVERSED);
                    }
                }
            }
        }
    }
}

/// Among the 256 colours: on dark, and on light.
fn foreground(colour: Color) -> Option<[u8; 2]> {
    Some(match colour {
        Color::Red => [210, 124],
        Color::Green => [114, 28],
        Color::Yellow => [179, 130],
        Color::Blue => [111, 25],
        Color::Magenta => [176, 90],
        Color::Cyan => [116, 30],
        Color::Gray => [246, 242],
        Color::DarkGray => [240, 248],
        _ => return None,
    })
}

fn background(colour: Color) -> Option<[u8; 2]> {
    Some(match colour {
        Color::Black => [237, 254],
        Color::Green => [22, 194],
        Color::Red => [52, 224],
        _ => return None,
    })
}
