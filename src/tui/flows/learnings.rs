//! Editing, moving and delivering learnings; their history; the inbox.

use std::path::PathBuf;

use super::changes::{self, Change};
use crate::{
    core::{
        change::{self, Plan},
        host::Skill,
        learn::{
            delivery::Fix,
            enable::Style,
            inbox::{self, Finding},
            reflect::{self, Reading},
            status::MemoryStatus,
        },
        memory::{
            Learning, Memory, Tier, TierFile, history,
            plans::{self, Masked, Saved},
        },
        sys::{env::Env, error::Result, task::Task, text},
        transcript,
    },
    tui::{
        keymap::Action,
        overlays::{Form, Item, Menu, Purpose, Sheet},
        step::Step,
        text::{Doc, span},
        theme,
        workers::Snapshot,
    },
};

const VERSIONS_SHOWN: usize = 50;

#[derive(Clone)]
pub enum Job {
    Save {
        name: String,
        tier: Tier,
        base: String,
        draft: String,
    },
    History(PathBuf),
    Inbox,
    /// The inbox again, unless it has become empty.
    RestOfInbox,
    Reassign(Finding),
    Reflect,
}

impl Job {
    pub fn is_quick(&self) -> bool {
        !matches!(self, Self::History(_) | Self::Reflect)
    }

    pub fn run(self, snapshot: &Snapshot, task: &Task) -> Result<Vec<Step>> {
        let env = snapshot.deck.env();
        Ok(match self {
            Self::Save {
                name,
                tier,
                base,
                draft,
            } => {
                let mut conflict = None;
                let plan = change::apply_fresh(env, || {
                    Ok(match plans::save(env, &name, tier, &base, &draft)? {
                        Saved::Ready(plan) => plan,
                        Saved::Conflict { draft, base } => {
                            conflict = Some(Step::Conflict { draft, base });
                            Plan::new("")
                        }
                    })
                })?;
                conflict.map_or_else(|| changes::done(&plan), |conflict| vec![conflict])
            }
            Self::History(path) => vec![versions(env, path, task)?],
            Self::Inbox => vec![inbox_menu(env)?.unwrap_or_else(empty_inbox)],
            Self::RestOfInbox => inbox_menu(env)?.into_iter().collect(),
            Self::Reassign(finding) => vec![Step::open(reassign_menu(snapshot, &finding))],
            Self::Reflect => {
                let (mut found, mut warnings) = (0, Vec::new());
                for path in transcript::recent(env) {
                    task.say("Reading transcripts");
                    let reading =
                        reflect::find(&snapshot.deck.context, &path, Reading::Whole, task)?;
                    warnings.extend(reading.warning.clone());
                    found += reading.file(env)?.len();
                }
                warnings.dedup();
                vec![
                    Step::Rescan,
                    Step::Say(format!(
                        "{}. {}",
                        text::count(found, "new finding"),
                        warnings.join(" ")
                    )),
                    Step::work(Self::RestOfInbox),
                ]
            }
        })
    }
}

pub fn editor(memory: &Memory, tier: Tier) -> Form {
    let base = memory.tier(tier).section();
    let text = if base.is_empty() { "\n" } else { &base };
    Form::new(
        Purpose::Section {
            memory: memory.clone(),
            tier,
            base: base.clone(),
        },
        text,
    )
    .after_last_line()
}

pub fn move_menu(memory: &Memory, (file, learning): (&TierFile, &Learning)) -> Menu {
    let index = file.learnings.element_offset(learning).unwrap_or_default();
    let step = |to, masked| {
        Change::MoveLearning {
            memory: memory.clone(),
            from: file.tier,
            learning: index,
            to,
            masked,
        }
        .commit()
    };
    let choices = Tier::ALL
        .into_iter()
        .zip([("s", "S"), ("p", "P"), ("u", "U")])
        .filter(|(tier, _)| *tier != file.tier);
    let items = choices.flat_map(|(tier, (key, other_key))| {
        match memory
            .would_mask(tier)
            .filter(|lower| lower.tier != file.tier || lower.learnings.len() > 1)
        {
            Some(lower) => vec![
                Item::keyed(
                    key,
                    tier.label(),
                    &format!(
                        "and carry up the rest of {}, which it masks",
                        lower.tier.label()
                    ),
                    step(tier, Masked::CarryUp),
                ),
                Item::keyed(
                    other_key,
                    tier.label(),
                    &format!("alone; the rest of {} no longer loads", lower.tier.label()),
                    step(tier, Masked::Leave),
                ),
            ],
            None => vec![Item::keyed(
                key,
                tier.label(),
                if tier == Tier::User {
                    "reaches every project that has no file of its own"
                } else {
                    ""
                },
                step(tier, Masked::Leave),
            )],
        }
    });
    Menu::new(
        format!(
            "Move \"{}\" to",
            text::shorten(&text::one_line(&learning.text), 40)
        ),
        "move",
        items,
    )
}

pub fn fix(skill: &Skill, memory_status: &MemoryStatus) -> Step {
    match memory_status.fix() {
        Some(Fix::RepairFile) => Change::RepairMemory(memory_status.memory.clone()).commit(),
        Some(Fix::InstallHook) => Change::InstallHook { in_project: false }.propose(),
        Some(Fix::EnableLoader) => Change::EnableLoader(skill.clone(), Style::Ours).propose(),
        None => Step::Act(Action::Delivery),
    }
}

pub fn delivery_menu(skill: Option<&Skill>) -> Menu {
    let mut items = vec![
        Item::keyed(
            "h",
            "Install the hook",
            "Claude Code, every skill, no skill is edited",
            Change::InstallHook { in_project: false }.propose(),
        ),
        Item::keyed(
            "H",
            "Install it for this project only",
            "",
            Change::InstallHook { in_project: true }.propose(),
        ),
    ];
    if let Some(skill) = skill {
        items.push(Item::keyed(
            "l",
            &format!("Put skilldeck's loader into {}", skill.name()),
            "with a narrow allow rule",
            Change::EnableLoader(skill.clone(), Style::Ours).propose(),
        ));
        items.push(Item::keyed(
            "p",
            "Put in the portable one-liner",
            "needs no skilldeck, but all of Bash",
            Change::EnableLoader(skill.clone(), Style::Portable).propose(),
        ));
    }
    items.push(Item::keyed(
        "u",
        "Uninstall the hook",
        "",
        Change::UninstallHook { in_project: false }.propose(),
    ));
    items.push(Item::keyed(
        "U",
        "Uninstall it from this project",
        "",
        Change::UninstallHook { in_project: true }.propose(),
    ));
    Menu::new("How learnings reach the agent", "preview", items)
}

fn versions(env: &Env, path: PathBuf, task: &Task) -> Result<Step> {
    task.say("Reading the history");
    let item = |version: history::Version| {
        task.check()?;
        let mut preview = Doc::default();
        preview.diff(&history::changes(env, &path, &version.commit));
        let facts = format!("  {}  {}  ", version.date.strftime("%F"), version.author);
        let line = [
            span(version.short(), theme::WARNING),
            span(&facts, theme::QUIET),
            span(&version.subject, theme::PLAIN),
        ];
        Ok(Item::new(line)
            .preview(preview)
            .step(Change::RestoreMemory(path.clone(), version.commit).propose()))
    };
    let items = history::log(env, &path)?
        .into_iter()
        .take(VERSIONS_SHOWN)
        .map(item)
        .collect::<Result<Vec<_>>>()?;
    let name = env.short(&path);
    Ok(if items.is_empty() {
        Step::Say(format!("{name} has not been committed."))
    } else {
        Step::open(Menu::new(format!("History of {name}"), "restore", items))
    })
}

fn inbox_menu(env: &Env) -> Result<Option<Step>> {
    let item = |found: Finding| {
        let mut preview = Doc::default();
        preview.hanging(
            [span("learning  ", theme::QUIET)],
            [span(&found.text, theme::PLAIN)],
        );
        preview.hanging(
            [span("you said  ", theme::QUIET)],
            [span(&found.quote, theme::INJECTED)],
        );
        if let Ok(memory) = Memory::resolve(env, &found.skill) {
            let tier = memory.default_tier(env);
            let reach = if tier.reaches_every_project(env) {
                "  which reaches every project"
            } else {
                ""
            };
            preview.hanging(
                [span("saves to  ", theme::QUIET)],
                [
                    span(&env.short(&memory.tier(tier).path), theme::PLAIN),
                    span(reach, theme::WARNING),
                ],
            );
        }
        Item::new([
            span(&format!("{:18} ", found.skill), theme::ACCENT),
            span(&found.text, theme::PLAIN),
        ])
        .preview(preview)
        .step(Change::Accept(found.clone()).commit())
        .button(
            "e",
            "edit",
            Step::open(Form::new(Purpose::Reword(found.clone()), &found.text)),
        )
        .button("s", "reassign", Step::work(Job::Reassign(found.clone())))
        .button("x", "dismiss", Change::Dismiss(found).commit())
    };
    Ok(Some(inbox::waiting(env)?)
        .filter(|waiting| !waiting.is_empty())
        .map(|waiting| Step::open(Menu::new("Inbox", "accept", waiting.into_iter().map(item)))))
}

fn empty_inbox() -> Step {
    let mut doc = Doc::default();
    doc.text(
        "When you correct an agent after it has used a skill, the correction waits here for you to make it a learning.",
        theme::PLAIN,
    );
    let sheet = Sheet::new("The inbox is empty", doc).button(
        "r",
        "read recent transcripts",
        Step::Act(Action::Reflect),
    );
    Step::open(sheet.button(
        "h",
        "install the hook",
        Change::InstallHook { in_project: false }.propose(),
    ))
}

fn reassign_menu(snapshot: &Snapshot, found: &Finding) -> Menu {
    let mut names: Vec<_> = snapshot
        .deck
        .skills()
        .iter()
        .map(|skill| skill.memory_name())
        .collect();
    names.sort();
    names.dedup();
    let item = |name: std::borrow::Cow<str>| {
        Item::new([span(&name, theme::PLAIN)]).step(
            Change::Accept(Finding {
                skill: name.into_owned(),
                ..found.clone()
            })
            .commit(),
        )
    };
    Menu::new(
        "Save the learning for which skill?",
        "accept",
        names.into_iter().map(item),
    )
    .searchable()
}
