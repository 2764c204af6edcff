//! Search by task, with results as you type.

use crossterm::event::Event;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::Widget,
};

use super::{Frame, Gesture, Reaction, centred, width_in};
use crate::{
    core::sys::env::Env,
    tui::{
        keymap::Action,
        step::Step,
        text::{self, Doc, Motion, Viewport, span},
        theme,
        workers::{Question, Results},
    },
};

#[derive(Clone, Default)]
pub struct Finder {
    question: Question,
    results: Option<Results>,

    cursor: usize,
    viewport: Viewport,
    hints: Vec<(Rect, String)>,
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

    pub(super) fn show(&mut self, results: &Results) {
        if self
            .results
            .as_ref()
            .is_none_or(|shown| shown.question != results.question)
        {
            (self.cursor, self.viewport) = (0, Viewport::default());
        }
        self.results = Some(results.clone());
    }

    fn choose(&self) -> Reaction {
        let hit = self
            .results
            .as_ref()
            .and_then(|results| results.hits.get(self.cursor));
        hit.map_or(Reaction::Stay, |(skill, _)| {
            Reaction::Close(Some(Step::Jump(skill.file.real.clone(), None, None)))
        })
    }

    fn go(&mut self, motion: Motion) {
        self.cursor = motion.applied(
            self.cursor,
            self.results
                .as_ref()
                .map_or(0, |results| results.hits.len()),
            self.viewport.area.height / 2,
        );
        self.viewport.reveal();
    }

    pub(super) fn react(&mut self, input: &Event) -> Reaction {
        match Gesture::of(input, &self.hints) {
            Gesture::Key(key) if key == "esc" => return Reaction::Close(None),
            Gesture::Key(key) if key == "enter" => return self.choose(),
            Gesture::Key(key) if key == "ctrl-d" => {
                return Reaction::Keep(Step::Act(Action::DownloadModel));
            }
            Gesture::Key(key) if key == "ctrl-o" => {
                self.question.optimized ^= true;
                return Reaction::Seek;
            }
            Gesture::Key(key) if let Some(motion) = Motion::of_key(&key, false) => self.go(motion),
            Gesture::Scroll(motion) => self.go(motion),
            Gesture::Click(at) if let Some(hit) = self.viewport.item_at(at.y) => {
                self.cursor = hit;
                return self.choose();
            }
            _ if text::type_into(&mut self.question.words, input) => return Reaction::Seek,
            _ => {}
        }
        Reaction::Stay
    }

    pub(super) fn draw(&mut self, env: &Env, body: Rect, buffer: &mut Buffer) {
        let mut hints = vec![
            ("enter", "go to it"),
            (
                "ctrl-o",
                if self.question.optimized {
                    "search sources"
                } else {
                    "search optimized texts"
                },
            ),
        ];
        hints.extend(
            self.results
                .as_ref()
                .filter(|results| results.offers_download)
                .map(|_| ("ctrl-d", "search by meaning")),
        );
        hints.push(("esc", "close"));
        let area = centred(body, width_in(body, 124), 34);
        let inner;
        (inner, self.hints) = Frame {
            title: "Search by task",
            hints,
        }
        .draw(area, buffer);
        let [query, method, list] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Length(1),
            Constraint::Fill(1),
        ])
        .areas(inner);
        text::query_line("› ", &self.question.words, query.width, true).render(query, buffer);
        Line::from(span(
            self.results
                .as_ref()
                .map_or("reading the skills…", |results| &results.method),
            theme::BORDER,
        ))
        .right_aligned()
        .render(method, buffer);
        let mut doc = Doc::default();
        for (index, (skill, passage)) in self
            .results
            .iter()
            .flat_map(|results| &results.hits)
            .enumerate()
        {
            doc.item(index, |doc| {
                doc.line([
                    span(skill.name(), theme::TITLE),
                    span(&format!("  {}", env.short(&skill.root.path)), theme::QUIET),
                ]);
                doc.hanging(
                    [span("  ", theme::PLAIN)],
                    passage.runs().map(|(run, matches)| {
                        span(run, if matches { theme::MATCH } else { theme::PLAIN })
                    }),
                );
            });
        }
        if self.question.words.trim().is_empty() {
            doc.text(
                "Describe what you want to get done, in your own words.",
                theme::QUIET,
            );
        } else if doc.blocks.is_empty() && self.is_answered() {
            doc.text("No skill matches. Try other words.", theme::QUIET);
        }
        self.viewport.draw(
            &doc,
            Some(self.cursor),
            list,
            area.right().saturating_sub(1),
            buffer,
        );
    }
}
