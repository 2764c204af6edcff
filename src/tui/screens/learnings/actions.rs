//! What the keys for learnings do on the Learnings screen.

use super::{LearningsScreen, list::Item};
use crate::{
    core::{
        learn::{batch::SavedLearning, inbox::Finding, overview::Group},
        sys::{
            error::{Error, Result},
            text,
        },
    },
    tui::{
        flows::{delivery, history, inbox, learnings},
        keymap::LearningAction,
        messages::Jump,
        step::Step,
    },
};

/// The marked items, or else the selected one, by their kind.
struct Chosen {
    findings: Vec<Finding>,
    learnings: Vec<SavedLearning>,
}

impl LearningsScreen {
    /// Gives the steps that start a flow.
    pub fn act(&mut self, action: LearningAction) -> Result<Vec<Step>> {
        let step = match action {
            LearningAction::AddLearning => {
                let group = self.group()?;
                learnings::add_to(group.skill.as_ref(), &group.status, group.default_tier)
            }
            LearningAction::EditLearnings => match self.selected()? {
                Item::Finding(finding) => inbox::reword(finding),
                Item::Learning(_, entry) => learnings::reword(&entry.saved),
            },
            LearningAction::RemoveLearning => {
                let chosen = self.chosen()?;
                inbox::remove(chosen.learnings, chosen.findings)
            }
            LearningAction::MoveLearning => self.choose_destination()?,
            LearningAction::FixMemory => {
                let group = self.group()?;
                let skill = group.skill.as_ref().ok_or_else(|| no_skill(group))?;
                delivery::fix(skill, &group.status)
            }
            LearningAction::Delivery => delivery::choose(
                self.list
                    .selected_group()
                    .and_then(|group| group.skill.as_ref()),
            ),
            LearningAction::History => {
                let group = self.group()?;
                let tier = match self.selected()? {
                    Item::Finding(_) => group.default_tier,
                    Item::Learning(_, entry) => entry.saved.tier,
                };
                history::open(group.status.memory.tier(tier))
            }
        };
        Ok(vec![step])
    }

    /// Accepts the chosen findings. On a learning, it goes to its skill.
    pub(super) fn open(&self) -> Option<Step> {
        let chosen = self.chosen().ok()?;
        if !chosen.findings.is_empty() {
            return Some(inbox::accept(chosen.findings));
        }
        let group = self.list.selected_group()?;
        Some(match &group.skill {
            Some(skill) => Jump::to(skill).into(),
            None => Step::Fail(no_skill(group)),
        })
    }

    pub(super) fn copy(&self) -> Result<Vec<Step>> {
        self.chosen()?;
        let texts: Vec<_> = self.list.chosen().into_iter().map(Item::text).collect();
        let outcome = format!("Copied {}.", text::count(texts.len(), "learning"));
        Ok(vec![Step::Copy(texts.join("\n")), Step::say(outcome)])
    }

    fn choose_destination(&self) -> Result<Step> {
        let Chosen {
            findings,
            learnings,
        } = self.chosen()?;
        if learnings.is_empty() {
            return Ok(inbox::choose_skill(findings));
        }
        if findings.is_empty() {
            let tiers = self
                .list
                .selected_group()
                .map(|group| group.status.memory.tiers_in_use());
            return Ok(learnings::choose_tier_for_all(
                &learnings,
                &tiers.unwrap_or_default(),
            ));
        }
        Err(
            Error::refused("a finding moves to a skill, and a learning to a tier")
                .hint("Mark only one of the two kinds."),
        )
    }

    fn selected(&self) -> Result<Item<'_>> {
        self.list.selected().ok_or_else(nothing_selected)
    }

    fn group(&self) -> Result<&Group> {
        self.list.selected_group().ok_or_else(nothing_selected)
    }

    fn chosen(&self) -> Result<Chosen> {
        let items = self.list.chosen();
        if items.is_empty() {
            return Err(nothing_selected());
        }

        let mut chosen = Chosen {
            findings: Vec::new(),
            learnings: Vec::new(),
        };
        for item in items {
            match item {
                Item::Finding(finding) => chosen.findings.push(finding.clone()),
                Item::Learning(_, entry) => chosen.learnings.push(entry.saved.clone()),
            }
        }
        Ok(chosen)
    }
}

fn nothing_selected() -> Error {
    Error::refused("no learning is selected").hint("A skill gets its first on the Skills screen.")
}

fn no_skill(group: &Group) -> Error {
    Error::refused(format!("no skill here is named {}", group.name()))
        .hint("Its learnings count wherever there is one.")
}
