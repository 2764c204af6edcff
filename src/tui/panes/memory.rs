//! The Memory pane: the three tiers, whether the learnings arrive, and one tier's learnings.

use ratatui::{buffer::Buffer, layout::Rect};

use crate::{
    core::{
        learn::{delivery::Fix, status::MemoryStatus},
        memory::{Learning, Tier, TierFile, TierState, history::Sharing},
        skill::problem::Code,
        sys::text,
    },
    tui::{
        keymap::{Action, Keymap},
        text::{Doc, Motion, Viewport, span},
        theme,
        workers::Detail,
    },
};

/// Only this many learnings around the cursor are laid out for a frame.
const WINDOW: usize = 500;
/// Items from here on are the tiers.
const TIER_ITEMS: usize = usize::MAX - 3;

#[derive(Default)]
pub struct MemoryPane {
    /// The tier that the user has turned to.
    chosen: Option<Tier>,
    cursor: usize,
    viewport: Viewport,
}

impl MemoryPane {
    pub fn tier(&self, detail: &Detail) -> Tier {
        self.chosen.unwrap_or(detail.default_tier)
    }

    fn file<'a>(&self, detail: &'a Detail) -> Option<&'a TierFile> {
        detail
            .memory_status
            .as_ref()
            .ok()
            .map(|memory_status| memory_status.memory.tier(self.tier(detail)))
    }

    pub fn learning<'a>(&self, detail: &'a Detail) -> Option<(&'a TierFile, &'a Learning)> {
        self.file(detail).and_then(|file| {
            Some((
                file,
                file.learnings.get(self.cursor).or(file.learnings.last())?,
            ))
        })
    }

    pub fn go(&mut self, motion: Motion, detail: &Detail) {
        let count = self.file(detail).map_or(0, |file| file.learnings.len());
        let moved = motion.applied(
            self.cursor.min(count.saturating_sub(1)),
            count,
            self.viewport.area.height,
        );
        if std::mem::replace(&mut self.cursor, moved) == moved || motion == Motion::Top {
            self.viewport.go(motion);
        } else {
            self.viewport.reveal();
        }
    }

    pub fn turn(&mut self, by: isize, detail: &Detail) {
        *self = Self {
            chosen: Some(Tier::ALL[(self.tier(detail) as isize + by).rem_euclid(3) as usize]),
            ..Self::default()
        };
    }

    pub fn click(&mut self, row: u16) {
        match self.viewport.item_at(row) {
            Some(item) if item >= TIER_ITEMS => {
                *self = Self {
                    chosen: Some(Tier::ALL[item - TIER_ITEMS]),
                    ..Self::default()
                }
            }
            Some(item) => self.cursor = item,
            None => {}
        }
    }

    /// Gives the remark for the border.
    pub fn draw(
        &mut self,
        detail: &Detail,
        keymap: &Keymap,
        is_focused: bool,
        area: Rect,
        edge: u16,
        buffer: &mut Buffer,
    ) -> String {
        let mut doc = Doc::default();
        match &detail.memory_status {
            Err(error) => doc.error(error),
            Ok(memory_status) => {
                let shown = memory_status.memory.tier(self.tier(detail));
                self.cursor = self.cursor.min(shown.learnings.len().saturating_sub(1));
                memory_status.memory.tiers().iter().for_each(|file| {
                    doc.item(TIER_ITEMS + file.tier as usize, |doc| {
                        tier_row(doc, file, is_focused && file.tier == shown.tier)
                    })
                });
                status(&mut doc, memory_status, detail.sharing, keymap);
                doc.rule();
                for (index, learning) in shown
                    .learnings
                    .iter()
                    .enumerate()
                    .skip(self.cursor.saturating_sub(WINDOW))
                    .take(2 * WINDOW)
                {
                    let date = learning
                        .date()
                        .map(|date| format!("  {date}"))
                        .unwrap_or_default();
                    doc.item(index, |doc| {
                        doc.hanging(
                            [span("• ", theme::INJECTED)],
                            [
                                span(&text::shorten(&learning.text, 2000), theme::PLAIN),
                                span(&date, theme::BORDER),
                            ],
                        )
                    });
                }
                if shown.learnings.is_empty() {
                    doc.text(
                        &format!(
                            "No learnings in {}. Press {} to add one.",
                            shown.tier.label(),
                            keymap.key(Action::AddLearning)
                        ),
                        theme::QUIET,
                    );
                }
            }
        }
        self.viewport
            .draw(&doc, is_focused.then_some(self.cursor), area, edge, buffer);
        format!(
            "{}{}",
            if is_focused { "←→ tier · " } else { "" },
            detail.skill.extensibility()
        )
    }
}

fn tier_row(doc: &mut Doc, file: &TierFile, is_shown: bool) {
    let count = text::count(file.learnings.len(), "learning");
    let (sign, state, style) = match file.state {
        TierState::Winning => ("●", format!("{count}, wins"), theme::GOOD),
        TierState::Masked => ("◌", format!("{count}, masked"), theme::WARNING),
        TierState::Unreadable => ("✗", "unreadable".into(), theme::BAD),
        TierState::Same => ("=", "the same file".into(), theme::QUIET),
        TierState::Absent => ("○", "none".into(), theme::QUIET),
    };
    let label = span(
        &format!("{:11}", file.tier.label()),
        if is_shown {
            theme::KEY
        } else if file.exists() {
            theme::PLAIN
        } else {
            theme::QUIET
        },
    );
    doc.hanging(
        [span(&format!("{sign} "), style), label],
        [
            span(&state, style),
            span(if is_shown { "  ◂" } else { "" }, theme::KEY),
        ],
    );
}

fn status(doc: &mut Doc, memory_status: &MemoryStatus, sharing: Option<Sharing>, keymap: &Keymap) {
    // The rows on delivery say the same for each host.
    let problems = memory_status.problems.iter().filter(|finding| {
        finding.problem.code != Code::MemoryNotLoaded || memory_status.deliveries.is_empty()
    });
    problems.for_each(|finding| doc.problem(&finding.problem));
    let has_learnings = !memory_status.memory.learnings().is_empty();
    for same in memory_status
        .deliveries
        .chunk_by(|a, b| a.how == b.how)
        .filter(|same| has_learnings || same[0].arrives)
    {
        let hosts: Vec<_> = same
            .iter()
            .map(|delivery| delivery.host.to_string())
            .collect();
        let (sign, style) = if same[0].arrives {
            ("✓ ", theme::GOOD)
        } else {
            (
                "✗ ",
                if same[0].fix.is_some() {
                    theme::WARNING
                } else {
                    theme::QUIET
                },
            )
        };
        doc.hanging(
            [span(sign, style)],
            [span(
                &format!("{}: {}", hosts.join(", "), same[0].summary()),
                if same[0].arrives { theme::QUIET } else { style },
            )],
        );
    }
    if let Some(fix) = memory_status
        .fix()
        .filter(|_| has_learnings || !memory_status.problems.is_empty())
    {
        let outcome = match fix {
            Fix::RepairFile => "repairs the file",
            Fix::InstallHook => "installs the hook",
            Fix::EnableLoader => "puts in skilldeck's loader",
        };
        doc.hanging(
            [span(
                &format!("{} ", keymap.key(Action::FixMemory)),
                theme::KEY,
            )],
            [span(outcome, theme::PLAIN)],
        );
    }
    sharing
        .filter(|sharing| *sharing != Sharing::Committed)
        .into_iter()
        .for_each(|sharing| {
            doc.hanging(
                [span("± ", theme::WARNING)],
                [span(&sharing.to_string(), theme::QUIET)],
            )
        });
}
