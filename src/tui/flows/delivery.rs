//! Making learnings arrive: by the hook, by a loader, or by repairing the memory file.

use super::changes::{self, Change};
use crate::{
    core::{
        change::Plan,
        host::{Skill, hooks::HookScope},
        learn::{
            delivery::Fix,
            enable::{self, Style},
            hook::{self, DEFAULT_HOST},
            status::MemoryStatus,
        },
        memory::{Memory, plans},
        sys::error::Result,
    },
    tui::{
        dialogs::{Item, Menu},
        jobs::Work,
        keymap::SkillsAction,
        step::Step,
    },
};

enum DeliveryChange {
    InstallHook(HookScope),
    UninstallHook(HookScope),
    PutInLoader(Skill, Style),
    /// Repairs the memory files of this name.
    RepairMemory(String),
}

impl Change for DeliveryChange {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let env = work.env();
        match self {
            Self::InstallHook(scope) => hook::plan_install(env, DEFAULT_HOST, *scope),
            Self::UninstallHook(scope) => hook::plan_uninstall(env, DEFAULT_HOST, *scope),
            Self::PutInLoader(skill, style) => {
                enable::plan(env, &work.deck().listing, skill, *style)
            }
            Self::RepairMemory(name) => plans::repair(env, &Memory::resolve(env, name)?),
        }
    }
}

/// Does the first thing that would make a skill's learnings arrive. Where none is known, it offers all the ways.
pub fn fix(skill: &Skill, status: &MemoryStatus) -> Step {
    match status.fix() {
        Some(Fix::RepairFile) => changes::commit(DeliveryChange::RepairMemory(
            status.memory.name().to_owned(),
        )),
        Some(Fix::InstallHook) => install_hook(HookScope::User),
        Some(Fix::EnableLoader) => put_in_loader(skill, Style::Skilldeck),
        None => Step::act(SkillsAction::Delivery),
    }
}

/// Offers the ways in which learnings can reach an agent.
pub fn choose(skill: Option<&Skill>) -> Step {
    let uninstall = |scope| changes::propose(DeliveryChange::UninstallHook(scope));
    let mut items = vec![
        Item::keyed(
            "h",
            "Install the hook",
            "Claude Code, every skill, no skill is edited",
            install_hook(HookScope::User),
        ),
        Item::keyed(
            "H",
            "Install it for this project only",
            "",
            install_hook(HookScope::Project),
        ),
    ];
    if let Some(skill) = skill {
        let label = format!("Put skilldeck's loader into {}", skill.name());
        items.push(Item::keyed(
            "l",
            &label,
            "with a narrow allow rule",
            put_in_loader(skill, Style::Skilldeck),
        ));
        items.push(Item::keyed(
            "p",
            "Put in the portable one-liner",
            "needs no skilldeck, but all of Bash",
            put_in_loader(skill, Style::Portable),
        ));
    }
    items.push(Item::keyed(
        "u",
        "Uninstall the hook",
        "",
        uninstall(HookScope::User),
    ));
    items.push(Item::keyed(
        "U",
        "Uninstall it from this project",
        "",
        uninstall(HookScope::Project),
    ));
    Step::open(Menu::new("How learnings reach the agent", "preview", items))
}

pub fn install_hook(scope: HookScope) -> Step {
    changes::propose(DeliveryChange::InstallHook(scope))
}

fn put_in_loader(skill: &Skill, style: Style) -> Step {
    changes::propose(DeliveryChange::PutInLoader(skill.clone(), style))
}
