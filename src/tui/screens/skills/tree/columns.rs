//! The columns beside the skills' names: who loads each, how large it is, and how often it was used.

use enumset::EnumSet;
use ratatui::text::Span;

use crate::{
    core::{
        agent::{Agent, Listing, Skill, Status},
        sys::text,
    },
    tui::{insights::Insights, snapshot::Snapshot, text::span, theme},
};

/// The columns leave this much for the indent, a name and its badges.
const ROOM_FOR_NAMES: usize = 23;
/// The indent before a name, and room for one badge after it.
const BESIDE_A_NAME: usize = 10;
const AGENT_WIDTH: usize = 3;
const TOKENS_WIDTH: usize = 7;
const USES_WIDTH: usize = 5;

/// The columns that fit beside the names.
pub struct Columns<'a> {
    listing: &'a Listing,
    pub agents: EnumSet<Agent>,
    has_tokens: bool,
    has_uses: bool,
}

impl<'a> Columns<'a> {
    pub fn new(snapshot: &'a Snapshot, width: u16) -> Self {
        let present = snapshot.deck.listing.present_agents();
        let width = usize::from(width);
        let agents = if ROOM_FOR_NAMES + present.len() * AGENT_WIDTH <= width {
            present
        } else {
            EnumSet::empty()
        };
        let for_names = ROOM_FOR_NAMES.max(snapshot.usual_name_width + BESIDE_A_NAME);
        let room = width.saturating_sub(for_names + agents.len() * AGENT_WIDTH);
        Self {
            listing: &snapshot.deck.listing,
            agents,
            has_tokens: room >= USES_WIDTH + TOKENS_WIDTH,
            has_uses: room >= USES_WIDTH,
        }
    }

    /// Their names, each as wide as its column.
    pub fn heading(&self) -> String {
        let mut heading = String::new();
        if self.agents.len() > 1 {
            heading += " agents";
        }
        if self.has_tokens {
            heading += &format!("{:>TOKENS_WIDTH$}", "tokens");
        }
        if self.has_uses {
            heading += &format!("{:>USES_WIDTH$}", "uses");
        }
        heading
    }

    /// One skill's cells. What is not known yet stays blank.
    pub fn cells(&self, skill: &Skill, insights: &Insights) -> Vec<Span<'static>> {
        let mut cells = Vec::new();
        // No agent loads a skill that is not installed, so its name gets that room.
        let agents = if skill.is_uninstalled() {
            EnumSet::empty()
        } else {
            self.agents
        };
        for agent in agents {
            cells.push(if skill.agents.contains(agent) {
                let is_conditional =
                    self.listing.seen_by(skill, agent).status() == Status::Conditional;
                span(
                    &format!(" {}", agent.initials()),
                    if is_conditional {
                        theme::QUIET
                    } else {
                        theme::GOOD
                    },
                )
            } else {
                span(" ··", theme::BORDER)
            });
        }
        if self.has_tokens {
            let tokens = insights
                .survey
                .tokens(skill)
                .map(text::rounded)
                .unwrap_or_default();
            cells.push(span(&format!("{tokens:>TOKENS_WIDTH$}"), theme::QUIET));
        }
        if self.has_uses {
            let (uses, style) = match insights.uses(skill) {
                Some(uses) if uses.count > 0 => (text::rounded(uses.count), theme::PLAIN),
                Some(_) => ("0".to_owned(), theme::BORDER),
                None if insights.usage.is_some() => ("–".to_owned(), theme::BORDER),
                None => (String::new(), theme::PLAIN),
            };
            cells.push(span(&format!("{uses:>USES_WIDTH$}"), style));
        }
        cells
    }
}
