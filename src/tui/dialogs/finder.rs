//! Search by task, with results as you type.

use crossterm::event::Event;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout},
    text::Line,
    widgets::Widget,
};

use super::{
    DialogArea, Reaction, frame,
    frame::{DrawnHints, Frame, Gesture, Hint},
};
use crate::{
    core::sys::env::Env,
    tui::{
        keymap::AppAction,
        messages::{Jump, SkillsMessage},
        step::Step,
        text,
        text::{Doc, Motion, Viewport, span},
        theme,
        workers::search::{Question, Results},
    },
};

const WIDTH: u16 = 124;
const HEIGHT: usize = 34;

/// The search's dialog. A worker answers its question.
#[derive(Clone, Default)]
pub struct Finder {
    question: Question,
    /// The latest answer, which may be to an earlier question.
    results: Option<Results>,
    cursor: usize,
    viewport: Viewport,
    hints: DrawnHints,
}

impl Finder {
    pub fn question(&self) -> Question {
        self.question.clone()
    }

    /// Whether the results answer what is typed.
    pub fn is_answered(&self) -> bool {
        self.results
            .as_ref()
            .is_some_and(|results| results.question == self.question)
    }

    /// Shows new results. The cursor is reset unless they refine the results of the same query.
    pub fn show(&mut self, results: Results) {
        if self
            .results
            .as_ref()
            .is_none_or(|shown| shown.question != results.question)
        {
            self.cursor = 0;
            self.viewport = Viewport::default();
        }
        self.results = Some(results);
    }

    pub(super) fn react(&mut self, input: &Event) -> Reaction {
        match self.hints.gesture(input) {
            Gesture::Key(key) => self.press(&key, input),
            Gesture::Scroll(motion) => self.go(motion),
            Gesture::Click(position) if !self.viewport.area.contains(position) => Reaction::Stay,
            Gesture::Click(position) => match self.viewport.item_at(position.y) {
                Some(hit) => self.choose(hit),
                None => Reaction::Stay,
            },
            Gesture::Other => self.type_words(input),
        }
    }

    fn press(&mut self, key: &str, input: &Event) -> Reaction {
        match key {
            "esc" => Reaction::Close(None),
            "enter" => self.choose(self.cursor),
            "ctrl-d" => Reaction::StayAnd(Step::act(AppAction::DownloadModel)),
            "ctrl-a" => {
                let hits = self.results.iter().flat_map(|results| &results.hits);
                Reaction::Close(Some(
                    SkillsMessage::Mark(hits.map(|(skill, _)| skill.file.real.clone()).collect())
                        .into(),
                ))
            }
            "ctrl-o" => {
                self.question.in_optimized = !self.question.in_optimized;
                Reaction::Search
            }
            _ => match Motion::of_key_while_typing(key) {
                Some(motion) => self.go(motion),
                None => self.type_words(input),
            },
        }
    }

    fn type_words(&mut self, input: &Event) -> Reaction {
        if text::type_into(&mut self.question.words, input) {
            Reaction::Search
        } else {
            Reaction::Stay
        }
    }

    fn go(&mut self, motion: Motion) -> Reaction {
        let count = self
            .results
            .as_ref()
            .map_or(0, |results| results.hits.len());
        // A hit takes at least two rows.
        self.cursor = motion.move_cursor(self.cursor, count, self.viewport.area.height / 2);
        self.viewport.reveal();
        Reaction::Stay
    }

    fn choose(&self, position: usize) -> Reaction {
        match self
            .results
            .as_ref()
            .and_then(|results| results.hits.get(position))
        {
            Some((skill, _)) => Reaction::Close(Some(Jump::to(skill).into())),
            None => Reaction::Stay,
        }
    }

    pub(super) fn draw(&mut self, dialog_area: &DialogArea, buffer: &mut Buffer) {
        let area = dialog_area.centred(dialog_area.width(WIDTH), HEIGHT);
        let frame = Frame {
            title: "Search by task",
            hints: self.hints_now(),
        };
        let inner = frame.draw(area, &mut self.hints, buffer);
        let [query_area, method_area, hits_area] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Length(1),
            Constraint::Fill(1),
        ])
        .areas(inner);

        text::query_line("› ", &self.question.words, query_area.width, true)
            .render(query_area, buffer);
        let method = self
            .results
            .as_ref()
            .map_or("reading the skills…", |results| &results.status_line);
        Line::from(span(method, theme::BORDER))
            .right_aligned()
            .render(method_area, buffer);
        let hits = self.hits_doc(&dialog_area.app.context.env);
        self.viewport.draw(
            &hits,
            Some(self.cursor),
            hits_area,
            frame::right_edge(area),
            buffer,
        );
    }

    fn hints_now(&self) -> Vec<Hint> {
        let other_texts = if self.question.in_optimized {
            "search sources"
        } else {
            "search optimized texts"
        };
        let mut hints = vec![
            Hint::new("enter", "go to it"),
            Hint::new("ctrl-a", "mark all, as for a set"),
            Hint::new("ctrl-o", other_texts),
        ];
        if self
            .results
            .as_ref()
            .is_some_and(|results| results.offers_download)
        {
            hints.push(Hint::new("ctrl-d", "search by meaning"));
        }
        hints.push(Hint::new("esc", "close"));
        hints
    }

    fn hits_doc(&self, env: &Env) -> Doc {
        let hits = self
            .results
            .as_ref()
            .map_or(&[][..], |results| &results.hits);
        let mut doc = Doc::default();
        for (position, (skill, passage)) in hits.iter().enumerate() {
            let root = format!("  {}", env.short(&skill.root.path));
            let runs = passage.runs().map(|(run, is_match)| {
                span(run, if is_match { theme::MATCH } else { theme::PLAIN })
            });
            doc.item(position, |doc| {
                doc.line([span(skill.name(), theme::TITLE), span(&root, theme::QUIET)]);
                doc.hanging([span("  ", theme::PLAIN)], runs);
            });
        }
        if self.question.words.trim().is_empty() {
            doc.text(
                "Describe what you want to get done, in your own words.",
                theme::QUIET,
            );
        } else if hits.is_empty() && self.is_answered() {
            doc.text("No skill matches. Try other words.", theme::QUIET);
        }
        doc
    }
}
