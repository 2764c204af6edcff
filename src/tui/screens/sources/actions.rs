//! What the Sources screen's keys do.

use super::{Row, SourcesScreen};
use crate::{
    core::{
        install::add::Choice,
        source::user_sources::{KnownSource, SUGGESTED},
        sys::error::Error,
    },
    tui::{
        app::App,
        flows::{install, sources},
        keymap::SkillsAction,
        step::Step,
        text::Motion,
    },
};

impl SourcesScreen {
    /// The source that the cursor is on, or in.
    fn selected_source(&self) -> Option<&KnownSource> {
        let position = match self.list.selected() {
            Some(Row::Source(source)) => source,
            Some(Row::Skill(place)) => place.source,
            _ => self.entered?,
        };
        Some(&self.overview.as_ref()?.sources()[position])
    }

    pub(super) fn open(&mut self, app: &App) -> Option<Step> {
        match self.list.selected()? {
            Row::Address => Some(sources::ask_for_address("")),
            Row::Suggestion(position) => Some(sources::ask_for_address(SUGGESTED[position].0)),
            Row::Action(action) => Some(Step::act(action)),
            Row::Skill(_) => Some(self.install()),
            Row::Source(source) => {
                let known = self.selected_source()?;
                if known.opened().is_none() {
                    let error =
                        Error::refused(format!("{}: {}", known.label, known.describe_copy()));
                    return Some(Step::Fail(error.hint(format!(
                        "{} fetches it.",
                        app.keymap.key(SkillsAction::Update)
                    ))));
                }
                self.enter(source);
                None
            }
        }
    }

    /// Reviews the marked skills, or else the selected one. With neither, it asks for an address.
    pub fn install(&self) -> Step {
        let mut places: Vec<_> = self.marked.iter().copied().collect();
        if places.is_empty()
            && let Some(Row::Skill(place)) = self.list.selected()
        {
            places.push(place);
        }
        if places.is_empty() {
            return sources::ask_for_address("");
        }
        let Some(overview) = &self.overview else {
            return sources::ask_for_address("");
        };

        let mut choices = Vec::new();
        for of_one_source in places.chunk_by(|one, other| one.source == other.source) {
            if let Some(source) = overview.sources()[of_one_source[0].source].opened() {
                let offers = of_one_source
                    .iter()
                    .map(|place| overview.offer(*place).clone());
                choices.push(Choice {
                    source: source.clone(),
                    offers: offers.collect(),
                });
            }
        }
        install::review(choices)
    }

    /// Handles a Skills screen action that also has a meaning here. Returns `None` for any other.
    pub fn act(&mut self, action: SkillsAction) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        match action {
            SkillsAction::Update => steps.push(self.fetch()),
            SkillsAction::Remove => {
                if let Some(Row::Source(_)) = self.list.selected() {
                    steps.push(sources::remove(self.selected_source()?.clone()));
                } else {
                    return None;
                }
            }
            SkillsAction::PromptDown => self.viewport.go(Motion::By(1)),
            SkillsAction::PromptUp => self.viewport.go(Motion::By(-1)),
            SkillsAction::NextPane | SkillsAction::PreviousPane => {
                self.is_reading =
                    !self.is_reading && matches!(self.list.selected(), Some(Row::Skill(_)));
            }
            _ => return None,
        }
        Some(steps)
    }

    /// Fetches the selected source, or with none selected all of them.
    fn fetch(&self) -> Step {
        let addresses: Vec<_> = match self.selected_source() {
            Some(known) => vec![known.source.clone()],
            None => self
                .overview
                .iter()
                .flat_map(|overview| overview.sources())
                .map(|known| known.source.clone())
                .collect(),
        };
        if addresses.is_empty() {
            Step::say("There is no source to fetch.")
        } else {
            sources::fetch(addresses)
        }
    }

    pub(super) fn copy(&self) -> Vec<Step> {
        match self.selected_source() {
            Some(known) => vec![
                Step::Copy(known.source.to_string()),
                Step::say("Copied the source's address."),
            ],
            None => Vec::new(),
        }
    }
}
