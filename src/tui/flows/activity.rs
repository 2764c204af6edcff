//! From a moment in a conversation to a fix: a learning, a trigger or a task.

use enumset::EnumSet;

use super::{changes, changes::Change, learnings};
use crate::{
    core::{
        agent::Skill,
        change::Plan,
        learn::{
            activity::{Moment, SkillUse, UsedSkill},
            memory::Memory,
            reflect,
        },
        measure::{bench::tasks::draft, private_tests},
        model::Model,
        sys::{
            error::{Error, Result},
            text,
        },
    },
    tui::{
        app::App,
        dialogs::{Item, Menu, Sheet},
        flows::triggers,
        jobs::{Job, Pace, Work},
        messages::ActivityMessage,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

#[derive(Clone, Copy)]
pub enum Fix {
    Learning,
    Trigger,
    Task,
    /// Putting the private triggers and tasks into the skill.
    Share,
}

/// The job that opens a fix's dialog.
pub struct Start {
    pub fix: Fix,
    pub moment: Moment,
    /// The use, unless the moment is only a request.
    pub used: Option<SkillUse>,
    pub skill: UsedSkill,
}

impl Job for Start {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let listing = &work.deck().listing;
        let step = match self.fix {
            Fix::Learning => {
                let memory = Memory::resolve(work.env(), &self.skill.memory_name(listing))?;
                let words = self
                    .used
                    .as_ref()
                    .map_or(self.moment.request(), SkillUse::correction);
                learnings::add(
                    &memory,
                    memory.default_tier(work.env()),
                    &text::capitalise(&text::one_line(words)),
                )
            }
            Fix::Trigger => {
                let full = self.moment.in_full(work.monitor);
                let query = reflect::without_command(self.moment.request_in(&full));
                triggers::sets::ask_for_one(
                    &self.skill.installed(listing)?,
                    &text::one_line(&query),
                )
            }
            Fix::Task => {
                let Some(used) = self.used.clone() else {
                    return Err(Error::refused(
                        "a task is made from a use, and this is a request",
                    ));
                };
                offer_draft(DraftTask {
                    skill: self.skill.installed(listing)?,
                    used,
                    model: Model::offered(work.context())?,
                })
            }
            Fix::Share => share_tests(&self.skill.installed(listing)?),
        };
        Ok(vec![step])
    }
}

/// Asks which skill should have been used.
pub fn choose_skill(app: &App) -> Option<Step> {
    let mut items = Vec::new();
    for skill in app.snapshot.as_ref()?.skills() {
        let words = [
            span(skill.name(), theme::PLAIN),
            span(&format!("  {}", skill.scope()), theme::QUIET),
        ];
        items.push(
            Item::new(words).step(Step::Activity(ActivityMessage::Explain(Box::new(
                skill.clone(),
            )))),
        );
    }
    Some(Step::open(
        Menu::new("Which skill did you expect?", "choose", items).searchable(),
    ))
}

/// Offers tags to add to the filter.
pub fn choose_filter(app: &App, filter: &str) -> Step {
    let mut tags = vec![
        ("project:this".to_owned(), "conversations in this project"),
        ("is:objection".to_owned(), "you objected"),
        ("is:failed".to_owned(), "the call failed"),
        ("since:1d".to_owned(), "the last day"),
        ("since:7d".to_owned(), "the last week"),
    ];
    let agents: EnumSet<_> = app
        .insights
        .activity
        .iter()
        .flat_map(|activity| activity.history.transcripts())
        .filter_map(|recorded| recorded.conversation.agent)
        .collect();
    tags.extend(
        agents
            .iter()
            .map(|agent| (format!("agent:{agent}"), agent.title())),
    );

    let mut items = Vec::new();
    for (tag, meaning) in tags {
        let words = [
            span(&format!("{tag:16}"), theme::KEY),
            span(meaning, theme::QUIET),
        ];
        let filter = format!("{filter} {tag}").trim().to_owned();
        items.push(Item::new(words).step(Step::Activity(ActivityMessage::SetFilter(filter))));
    }
    Step::open(Menu::new("Filter by", "add", items))
}

fn offer_draft(job: DraftTask) -> Step {
    let mut doc = Doc::default();
    doc.text(
        &format!(
            "The skill and this moment go to {}.",
            job.model.destination()
        ),
        theme::PLAIN,
    );
    doc.text("It writes a task that stands alone, with your correction as its check. You read that before it is saved.", theme::QUIET);
    let title = format!("Draft a task for {}?", job.skill.name());
    Step::open(Sheet::new(title, doc).button("y", "draft", Step::work(job)))
}

struct DraftTask {
    skill: Skill,
    used: SkillUse,
    model: Model,
}

impl Job for DraftTask {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Drafting a task for {}", self.skill.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let context = work.context().with_agent_as_model(self.model.agent());
        let plan = draft::plan_from_use(&context, &self.skill, &self.used, work.monitor)?;
        Ok(vec![changes::offer(work, plan)])
    }
}

pub fn share_tests(skill: &Skill) -> Step {
    changes::propose(ShareTests(skill.clone()))
}

struct ShareTests(Skill);

impl Change for ShareTests {
    fn plan(&self, work: &Work) -> Result<Plan> {
        private_tests::plan_share(work.env(), &self.0)
    }
}
