//! A text to type. It stays open until its job has worked, so a failure never loses it.

use crossterm::event::Event;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
    widgets::Widget,
};
use tui_textarea::{CursorMove, TextArea, WrapMode};

use super::{Frame, Gesture, Purpose, Reaction, centred, width_in};
use crate::{
    core::sys::{env::Env, error::Error, text},
    tui::{
        step::Step,
        text::{Motion, Viewport},
        theme,
    },
};

#[derive(Clone)]
pub struct Form {
    purpose: Purpose,
    area: TextArea<'static>,
    /// The text that it opened with.
    initial: String,
    pub(super) error: Option<Error>,
    place: Rect,
    hints: Vec<(Rect, String)>,
}

fn text_area(text: &str) -> TextArea<'static> {
    let mut area = TextArea::new(text.split('\n').map(str::to_owned).collect());
    area.set_wrap_mode(WrapMode::WordOrGlyph);
    area.set_cursor_line_style(Style::new());
    area.set_max_histories(10_000);
    area.move_cursor(CursorMove::Bottom);
    area.move_cursor(CursorMove::End);
    area
}

impl Form {
    pub fn new(purpose: Purpose, text: &str) -> Self {
        Self {
            purpose,
            area: text_area(text),
            initial: text.to_owned(),
            error: None,
            place: Rect::default(),
            hints: Vec::new(),
        }
    }

    /// Puts the cursor at the end of the last line that is not blank.
    pub fn after_last_line(mut self) -> Self {
        let blank = self
            .area
            .lines()
            .iter()
            .rev()
            .take_while(|line| line.trim().is_empty())
            .count();
        (1..blank.min(self.area.lines().len() - 1))
            .for_each(|_| self.area.move_cursor(CursorMove::Up));
        self
    }

    fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    /// The text, where it is worth keeping and has been changed.
    pub(super) fn draft(&self) -> Option<String> {
        Some(self.text())
            .filter(|text| self.purpose.is_precious() && text.trim() != self.initial.trim())
    }

    pub(super) fn conflict(&mut self, draft: &str, new_base: &str) {
        if let Purpose::Section { base, .. } = &mut self.purpose {
            new_base.clone_into(base);
        }
        self.area = text_area(draft);
        self.error = Some(
            Error::refused("the same lines changed on disk meanwhile")
                .hint("Both sides are marked in the draft. Keep what you want, and save again."),
        );
    }

    pub(super) fn react(&mut self, input: &Event, env: &Env) -> Reaction {
        let is_long = self.purpose.is_long();
        match (Gesture::of(input, &self.hints), input) {
            (Gesture::Key(key), _) if key == "esc" && self.draft().is_some() => {
                return Reaction::Keep(super::question_about_draft());
            }
            (Gesture::Key(key), _) if key == "esc" => return Reaction::Close(self.purpose.back()),
            (Gesture::Key(key), _) if key == "ctrl-s" || key == "enter" && !is_long => {
                self.error = None;
                match self.purpose.submit(env, self.text()) {
                    Ok(Step::Work(job)) => return Reaction::Submit(job),
                    Ok(step) => return Reaction::Close(Some(step)),
                    Err(error) => self.error = Some(error),
                }
            }
            (Gesture::Key(key), _) if self.purpose.switch(&key) => {}
            (Gesture::Key(key), _) if key == "ctrl-u" && !self.purpose.is_precious() => {
                self.area = text_area("")
            }
            (Gesture::Key(key), _)
                if !is_long
                    && matches!(key.as_str(), "tab" | "ctrl-m" | "ctrl-j" | "alt-enter") => {}
            (Gesture::Scroll(Motion::By(rows)), _) => self.area.scroll((rows as i16, 0)),
            (Gesture::Click(at), _) if self.place.contains(at) => {
                let spot = self.area.screen_to_data(
                    usize::from(at.y - self.place.y + self.area.scroll_offset().0),
                    usize::from(at.x - self.place.x),
                );
                self.area
                    .move_cursor(CursorMove::Jump(spot.0 as _, spot.1 as _));
            }
            (_, Event::Paste(pasted)) if self.purpose.is_precious() => {
                self.area.insert_str(text::with_lf(pasted));
            }
            (_, Event::Paste(pasted)) => {
                self.area.insert_str(
                    text::with_lf(pasted)
                        .trim_end_matches('\n')
                        .replace('\n', " "),
                );
            }
            (_, Event::Key(key)) => {
                self.area.input(*key);
            }
            _ => {}
        }
        Reaction::Stay
    }

    pub(super) fn draw(
        &mut self,
        env: &Env,
        is_busy: bool,
        body: Rect,
        beside_skills: Option<Rect>,
        buffer: &mut Buffer,
    ) {
        let (title, mut notes, mut hints) = self.purpose.describe(env);
        self.error.iter().for_each(|error| notes.error(error));
        hints.push(("esc", "cancel"));
        let frame = Frame {
            title: &title,
            hints: if is_busy { Vec::new() } else { hints },
        };
        // Learnings are edited in place, over the Memory pane, with the prompt still in sight.
        let home = beside_skills.filter(|side| self.purpose.is_about_memory() && side.width >= 70);
        let width = home.map_or_else(|| width_in(body, 92), |side| side.width);
        let room = usize::from(width.saturating_sub(5).max(1));
        let typed: usize = self
            .area
            .lines()
            .iter()
            .take(60)
            .map(|line| line.len() / room + 1)
            .sum();
        let note_rows = notes.rows(width.saturating_sub(4)).take(8).count();
        let wanted = typed.max(if self.purpose.is_long() { 12 } else { 2 })
            + note_rows
            + 1
            + frame.height(width);
        let area = match home {
            Some(side) => Layout::vertical([
                Constraint::Fill(1),
                Constraint::Length(
                    wanted
                        .max(usize::from(side.height / 3).clamp(10, 14))
                        .min(side.height.into()) as u16,
                ),
            ])
            .areas::<2>(side)[1],
            None => centred(body, width, wanted),
        };
        let inner;
        (inner, self.hints) = frame.draw(area, buffer);
        let [place, rule, below] = Layout::vertical([
            Constraint::Min(1),
            Constraint::Length(1),
            Constraint::Length(note_rows as u16),
        ])
        .areas(inner);
        self.place = place;
        if place.width > 1 && place.height > 0 {
            self.area.render(place, buffer);
        }
        for cell in place
            .positions()
            .filter(|at| buffer[*at].symbol().contains(text::is_invisible))
            .collect::<Vec<_>>()
        {
            buffer[cell].set_symbol("\u{fffd}");
        }
        crate::tui::text::span(&"─".repeat(rule.width.into()), theme::BORDER).render(rule, buffer);
        Viewport::default().draw(&notes, None, below, area.right().saturating_sub(1), buffer);
    }
}
