//! The Memory pane: the three tiers, whether the learnings arrive, and one tier's learnings.

use ratatui::buffer::Buffer;

use super::layout::Inside;
use crate::{
    core::{
        learn::memory::{Learning, Tier, TierFile, TierState, history::Sharing},
        skill::extensibility::Extensibility,
        sys::text,
    },
    tui::{
        keymap::{Keymap, LearningAction},
        screens::skills::detail::Detail,
        text::{Doc, Motion, Viewport, span},
        theme,
    },
};

/// Only this many learnings on each side of the cursor are laid out for a frame.
const WINDOW: usize = 500;
/// A learning is cut after this many characters.
const LONGEST_LEARNING: usize = 2000;
/// A learning's item number is its index. Item numbers from this one up are the tiers' rows.
const FIRST_TIER_ITEM: usize = usize::MAX - Tier::ALL.len();

#[derive(Default)]
pub struct MemoryPane {
    /// The tier that the user has turned to, if they have.
    chosen_tier: Option<Tier>,
    /// The position of the selected learning.
    cursor: usize,
    viewport: Viewport,
}

pub struct SelectedLearning<'a> {
    pub file: &'a TierFile,
    pub position: usize,
}

impl SelectedLearning<'_> {
    pub fn learning(&self) -> &Learning {
        &self.file.learnings[self.position]
    }
}

impl MemoryPane {
    fn on_tier(tier: Tier) -> Self {
        Self {
            chosen_tier: Some(tier),
            ..Self::default()
        }
    }

    /// The tier whose learnings show.
    pub fn tier(&self, detail: &Detail) -> Tier {
        self.chosen_tier.unwrap_or(detail.default_tier)
    }

    /// That tier's file.
    pub fn file<'a>(&self, detail: &'a Detail) -> Option<&'a TierFile> {
        let status = detail.memory_status.as_ref().ok()?;
        Some(status.memory.tier(self.tier(detail)))
    }

    pub fn selected<'a>(&self, detail: &'a Detail) -> Option<SelectedLearning<'a>> {
        let file = self.file(detail)?;
        let last = file.learnings.len().checked_sub(1)?;
        Some(SelectedLearning {
            file,
            position: self.cursor.min(last),
        })
    }

    /// Moves the cursor. Past either end it scrolls instead, so that the rows above the learnings can be reached.
    pub fn go(&mut self, motion: Motion, detail: &Detail) {
        let count = self.file(detail).map_or(0, |file| file.learnings.len());
        let moved = motion.move_cursor(
            self.cursor.min(count.saturating_sub(1)),
            count,
            self.viewport.area.height,
        );
        if moved == self.cursor || motion == Motion::Top {
            self.viewport.go(motion);
        } else {
            self.viewport.reveal();
        }
        self.cursor = moved;
    }

    /// Shows the tier `by` places after the present one, wrapping around.
    pub fn turn(&mut self, by: isize, detail: &Detail) {
        if let Ok(status) = &detail.memory_status {
            *self = Self::on_tier(status.memory.tier_after(self.tier(detail), by));
        }
    }

    /// Selects the tier or the learning at terminal row `y`.
    pub fn click(&mut self, y: u16) {
        match self.viewport.item_at(y) {
            Some(item) if item >= FIRST_TIER_ITEM => {
                *self = Self::on_tier(Tier::ALL[item - FIRST_TIER_ITEM])
            }
            Some(item) => self.cursor = item,
            None => {}
        }
    }

    /// Draws the pane, and gives a remark for the border.
    pub fn draw(
        &mut self,
        detail: &Detail,
        keys: &Keymap,
        is_focused: bool,
        inside: Inside,
        buffer: &mut Buffer,
    ) -> Option<String> {
        let mut doc = Doc::default();
        match &detail.memory_status {
            Err(error) => doc.error(error, keys),
            Ok(status) => {
                let shown = status.memory.tier(self.tier(detail));
                self.cursor = self.cursor.min(shown.learnings.len().saturating_sub(1));
                for file in status.memory.tiers() {
                    // A tier without a file shows only while the pane is focused.
                    if !detail.tiers.contains(&file.tier)
                        || (!is_focused && file.state == TierState::Absent)
                    {
                        continue;
                    }
                    let is_pointed_at = is_focused && file.tier == shown.tier;
                    doc.item(FIRST_TIER_ITEM + file.tier as usize, |doc| {
                        add_tier(doc, file, is_pointed_at)
                    });
                }

                doc.memory_status(status, keys);
                if let Some(sharing) = detail.sharing
                    && sharing != Sharing::Committed
                {
                    doc.hanging(
                        [span("± ", theme::WARNING)],
                        [span(&sharing.to_string(), theme::QUIET)],
                    );
                }
                doc.rule();
                self.add_learnings(&mut doc, shown, keys);
            }
        }
        self.viewport.draw(
            &doc,
            is_focused.then_some(self.cursor),
            inside.area,
            inside.edge,
            buffer,
        );

        let mut remarks = Vec::new();
        if is_focused {
            remarks.push("←→ tier".to_owned());
        }
        if detail.tiers.contains(&Tier::Specweave)
            && detail.skill.extensibility() != Extensibility::NotExtensible
        {
            remarks.push(detail.skill.extensibility().to_string());
        }
        if remarks.is_empty() {
            None
        } else {
            Some(remarks.join(" · "))
        }
    }

    fn add_learnings(&self, doc: &mut Doc, file: &TierFile, keys: &Keymap) {
        if file.learnings.is_empty() {
            let key = keys.key(LearningAction::AddLearning);
            doc.text(
                &format!(
                    "No learnings in {}. Press {key} to add one.",
                    file.tier.label()
                ),
                theme::QUIET,
            );
        }
        let first = self.cursor.saturating_sub(WINDOW);
        for (position, learning) in file
            .learnings
            .iter()
            .enumerate()
            .skip(first)
            .take(2 * WINDOW)
        {
            let date = learning
                .date()
                .map(|date| format!("  {date}"))
                .unwrap_or_default();
            let spans = [
                span(
                    &text::shorten(&learning.text, LONGEST_LEARNING),
                    theme::PLAIN,
                ),
                span(&date, theme::BORDER),
            ];
            doc.item(position, |doc| {
                doc.hanging([span("• ", theme::INJECTED)], spans)
            });
        }
    }
}

fn add_tier(doc: &mut Doc, file: &TierFile, is_pointed_at: bool) {
    let count = text::count(file.learnings.len(), "learning");
    let (sign, state, style) = match file.state {
        TierState::Winning => ("● ", format!("{count}, in use"), theme::GOOD),
        TierState::Masked => ("◌ ", format!("{count}, masked"), theme::WARNING),
        TierState::Unreadable => ("✗ ", "unreadable".into(), theme::BAD),
        TierState::Same => ("= ", "the same file".into(), theme::QUIET),
        TierState::Absent => ("○ ", "none".into(), theme::QUIET),
    };
    let label_style = if is_pointed_at {
        theme::KEY
    } else if file.exists() {
        theme::PLAIN
    } else {
        theme::QUIET
    };
    let label = span(&format!("{:11}", file.tier.label()), label_style);
    let pointer = span(if is_pointed_at { "  ◂" } else { "" }, theme::KEY);
    doc.hanging([span(sign, style), label], [span(&state, style), pointer]);
}
