//! Making learnings arrive: by the hooks, by a loader, as a copy, or by repairing the memory file.

use super::{changes, changes::Change};
use crate::{
    core::{
        agent::{
            Agent, Skill,
            running::hooks::{HookScope, ObstacleKind, Registration},
        },
        change::Plan,
        learn::{
            delivery::Fix,
            enable,
            enable::Style,
            hook,
            hook::{install, install::Request, status::HookStatus},
            memory::{Memory, plans},
            status::MemoryStatus,
        },
        sys::{error::Result, text},
    },
    tui::{
        dialogs::{Item, Menu, Sheet},
        jobs::{Job, Work},
        keymap::LearningAction,
        remedies,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

enum DeliveryChange {
    UninstallHooks(Request),
    PutInLoader(Skill, Style),
    /// Repairs the memory files of this name.
    RepairMemory(String),
}

impl Change for DeliveryChange {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let env = work.env();
        match self {
            Self::UninstallHooks(request) => Ok(install::plan_uninstall(env, request)?.plan),
            Self::PutInLoader(skill, style) => {
                enable::plan(env, &work.deck().listing, skill, *style)
            }
            Self::RepairMemory(name) => plans::repair(env, &Memory::resolve(env, name)?),
        }
    }
}

/// Starts the first fix that a skill's learnings need to reach the agents. Without one, it opens the delivery menu.
pub fn fix(skill: &Skill, status: &MemoryStatus) -> Step {
    match status.fix() {
        Some(Fix::RepairFile) => changes::commit(DeliveryChange::RepairMemory(
            status.memory.name().to_owned(),
        )),
        Some(Fix::InstallHook) => {
            install_hooks(status.agents_needing(Fix::InstallHook), HookScope::User)
        }
        Some(Fix::GiveTrust) => Step::work(ExplainTrust),
        Some(Fix::EnableLoader) => put_in_loader(skill, Style::Skilldeck),
        Some(Fix::CopyIn) => put_in_loader(skill, Style::Plain),
        None => Step::act(LearningAction::Delivery),
    }
}

/// Offers the ways in which learnings can reach an agent.
pub fn choose(skill: Option<&Skill>) -> Step {
    let mut items = vec![
        Item::keyed(
            "h",
            "Install the hooks",
            "in each agent that you use; no skill is edited",
            install_hooks(Vec::new(), HookScope::User),
        ),
        Item::keyed(
            "H",
            "Install them for this project only",
            "",
            install_hooks(Vec::new(), HookScope::Project),
        ),
        Item::keyed(
            "t",
            "Install them for your team",
            "in files to commit",
            install_hooks(Vec::new(), HookScope::Shared),
        ),
        Item::keyed(
            "a",
            "See and choose agent by agent",
            "",
            Step::work(ListAgents),
        ),
    ];
    if let Some(skill) = skill {
        let name = skill.name();
        items.extend([
            Item::keyed(
                "c",
                &format!("Copy the learnings into {name}"),
                "as plain text, for wherever no hook reaches",
                put_in_loader(skill, Style::Plain),
            ),
            Item::keyed(
                "l",
                &format!("Put skilldeck's loader into {name}"),
                "with a narrow allow rule",
                put_in_loader(skill, Style::Skilldeck),
            ),
            Item::keyed(
                "p",
                "Put in the portable one-liner",
                "needs no skilldeck, but all of Bash",
                put_in_loader(skill, Style::Portable),
            ),
        ]);
    }
    items.extend([
        Item::keyed(
            "u",
            "Uninstall the hooks",
            "",
            uninstall_hooks(Vec::new(), HookScope::User),
        ),
        Item::keyed(
            "U",
            "Uninstall them from this project",
            "",
            uninstall_hooks(Vec::new(), HookScope::Project),
        ),
        Item::keyed(
            "T",
            "Uninstall the team's",
            "",
            uninstall_hooks(Vec::new(), HookScope::Shared),
        ),
    ]);
    Step::open(Menu::new(
        "How learnings reach the agents",
        "preview",
        items,
    ))
}

fn install_hooks(agents: Vec<Agent>, scope: HookScope) -> Step {
    Step::work(OfferHooks(Request { agents, scope }))
}

struct OfferHooks(Request);

impl Job for OfferHooks {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let plan = install::plan_install(work.env(), &self.0)?.plan;
        if plan.is_empty() {
            return Ok(vec![changes::offer(work, plan)]);
        }
        Ok(vec![Step::open(changes::question_then(
            work,
            Doc::default(),
            plan,
            Some(ReportHooks),
        ))])
    }
}

/// Says which agents get learnings, now that the hooks are in.
#[derive(Clone)]
struct ReportHooks;

impl From<ReportHooks> for Step {
    fn from(report: ReportHooks) -> Self {
        Self::work(report)
    }
}

impl Job for ReportHooks {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut working = Vec::new();
        let mut waiting = Vec::new();
        for status in hook::status::of_all(work.env()) {
            match status.registration {
                Registration::Working => working.push(status.agent.title()),
                Registration::Stopped(obstacle) if !status.files.is_empty() => waiting.push(
                    format!("Not yet in {}: {}.", status.agent.title(), obstacle.cause),
                ),
                _ => {}
            }
        }
        let mut sentences = vec!["Done: the hooks are installed.".to_owned()];
        if !working.is_empty() {
            sentences.push(format!(
                "Your learnings now reach {}.",
                text::all_of(&working)
            ));
        }
        sentences.extend(waiting);
        Ok(vec![Step::say(sentences.join(" "))])
    }
}

fn uninstall_hooks(agents: Vec<Agent>, scope: HookScope) -> Step {
    changes::propose(DeliveryChange::UninstallHooks(Request { agents, scope }))
}

fn put_in_loader(skill: &Skill, style: Style) -> Step {
    changes::propose(DeliveryChange::PutInLoader(skill.clone(), style))
}

/// Lists the agents with the state of their hooks.
struct ListAgents;

impl Job for ListAgents {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let items = hook::status::of_all(work.env())
            .into_iter()
            .filter(HookStatus::is_worth_showing)
            .map(|status| agent_item(work, &status));
        Ok(vec![Step::open(Menu::new(
            "The hooks in each agent",
            "install",
            items,
        ))])
    }
}

fn agent_item(work: &Work, status: &HookStatus) -> Item {
    let mut preview = Doc::default();
    for file in &status.files {
        preview.text(&work.env().short(file), theme::QUIET);
    }
    if let Registration::Stopped(obstacle) = &status.registration {
        preview.text(
            &remedies::words(&obstacle.remedy, work.keys()),
            theme::PLAIN,
        );
    }

    let agents = || vec![status.agent];
    let line = [
        span(&format!("{:14}", status.agent.title()), theme::STRONG),
        span(status.summary(), theme::tone(status.tone())),
    ];
    Item::new(line)
        .preview(preview)
        .step(install_hooks(agents(), HookScope::User))
        .button(
            "t",
            "for the team",
            install_hooks(agents(), HookScope::Shared),
        )
        .button("u", "uninstall", uninstall_hooks(agents(), HookScope::User))
}

/// Explains how to trust the hooks in each agent that requires it. Only the user can give that trust.
struct ExplainTrust;

impl Job for ExplainTrust {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut doc = Doc::default();
        for status in hook::status::of_all(work.env()) {
            if let Registration::Stopped(obstacle) = &status.registration
                && obstacle.kind == ObstacleKind::Untrusted
            {
                doc.heading(status.agent.title());
                doc.text(
                    &remedies::words(&obstacle.remedy, work.keys()),
                    theme::PLAIN,
                );
            }
        }
        doc.gap();
        doc.text(
            "skilldeck never gives this trust for you. It shows here as soon as you have.",
            theme::QUIET,
        );
        Ok(vec![Step::open(Sheet::new(
            "The hooks wait for your trust",
            doc,
        ))])
    }
}
