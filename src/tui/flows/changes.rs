//! Every write from the browser: plan it, show it where it needs consent, apply it, undo it.

use std::path::PathBuf;

use super::learnings;
use crate::{
    core::{
        change::{self, Plan, Undo},
        diagnose::check,
        host::Skill,
        install::remove,
        learn::{
            enable::{self, Style},
            inbox::Finding,
            registration,
        },
        memory::{
            Learning, Memory, Tier, TierFile, history,
            plans::{self, Masked},
        },
        optimize::{
            policy::{self, Policy},
            trial::{self, Trial},
        },
        skill::problem,
        sys::{editor, env::Env, error::Result, task::Task},
        wave::provision,
    },
    tui::{overlays::Sheet, step::Step, text::Doc, theme, workers::Snapshot},
};

#[derive(Clone)]
pub enum Change {
    AddLearning {
        name: String,
        text: String,
        tier: Tier,
        masked: Masked,
    },
    RemoveLearning(TierFile, Learning),
    MoveLearning {
        memory: Memory,
        from: Tier,
        learning: usize,
        to: Tier,
        masked: Masked,
    },
    RepairMemory(Memory),
    RestoreMemory(PathBuf, String),
    EnableLoader(Skill, Style),
    InstallHook {
        in_project: bool,
    },
    UninstallHook {
        in_project: bool,
    },
    Accept(Finding),
    Dismiss(Finding),
    Remove(Vec<Skill>),
    Fix(Vec<Skill>),
    Provision(provision::Request),
    Record {
        trial: Trial,
        promote: bool,
    },
    Hold(Trial),
    Discard(Trial),
    Promote(Skill),
    SwitchPolicy,
}

impl Change {
    /// Shows the diff, and asks.
    pub fn propose(self) -> Step {
        Step::work(Job::Propose(Box::new(self)))
    }

    /// Writes at once.
    pub fn commit(self) -> Step {
        Step::work(Job::Commit(Box::new(self)))
    }

    fn plan(&self, snapshot: &Snapshot) -> Result<Plan> {
        let (deck, env) = (&snapshot.deck, snapshot.deck.env());
        match self {
            Self::AddLearning {
                name,
                text,
                tier,
                masked,
            } => plans::add(env, &Memory::resolve(env, name)?, text, *tier, *masked),
            Self::RemoveLearning(file, learning) => plans::remove(file, learning),
            Self::MoveLearning {
                memory,
                from,
                learning,
                to,
                masked,
            } => plans::relocate(
                env,
                memory,
                memory.tier(*from),
                &memory.tier(*from).learnings[*learning],
                *to,
                *masked,
            ),
            Self::RepairMemory(memory) => plans::repair(env, &Memory::resolve(env, memory.name())?),
            Self::RestoreMemory(path, commit) => history::restore(env, path, commit),
            Self::EnableLoader(skill, style) => enable::plan(env, skill, *style),
            Self::InstallHook { in_project } => {
                registration::plan_install(env, &registration::this_program()?, *in_project)
            }
            Self::UninstallHook { in_project } => registration::plan_uninstall(env, *in_project),
            Self::Accept(finding) => finding.plan_accept(env, None),
            Self::Dismiss(finding) => finding.plan_dismiss(env),
            Self::Remove(skills) => remove::plan(env, &deck.listing, skills),
            Self::Fix(skills) => check::plan_fix(skills),
            Self::Provision(request) => provision::plan(env, &deck.listing, request),
            Self::Record { trial, promote } => trial.plan_record(*promote),
            Self::Hold(trial) => trial.plan_hold(),
            Self::Discard(trial) => trial.plan_discard(),
            Self::Promote(skill) => trial::plan_promote(&deck.store, skill),
            Self::SwitchPolicy => policy::plan_switch(
                env,
                &deck.store,
                snapshot.policy() == Some(Policy::SourceOnly),
            ),
        }
    }
}

#[derive(Clone)]
pub enum Job {
    Propose(Box<Change>),
    Commit(Box<Change>),
    Apply(Plan),
    OfferUndo,
    Undo(Undo),
    Forget,
}

impl Job {
    pub fn is_quick(&self) -> bool {
        true
    }

    pub fn run(self, snapshot: &Snapshot, _task: &Task) -> Result<Vec<Step>> {
        let env = snapshot.deck.env();
        Ok(match self {
            Self::Propose(change) => match (change.plan(snapshot)?, *change) {
                (plan, Change::Fix(skills)) if plan.is_empty() => {
                    vec![unrepairable(&skills, &plan)]
                }
                (plan, _) => vec![offer(env, plan)],
            },
            Self::Commit(change) => {
                match (change::apply_fresh(env, || change.plan(snapshot)), *change) {
                    (Ok(plan), Change::Accept(_) | Change::Dismiss(_)) => {
                        [done(&plan), vec![Step::work(learnings::Job::RestOfInbox)]].concat()
                    }
                    (Ok(plan), _) => done(&plan),
                    // A candidate may have cost a model call or an hour's editing, so it comes back.
                    (Err(error), Change::Record { trial, .. }) => {
                        vec![
                            Step::work(super::optimize::Job::Review(trial)),
                            Step::Fail(error),
                        ]
                    }
                    (Err(error), Change::Hold(trial)) => {
                        return Err(editor::keep_draft(env, &trial.candidate, error));
                    }
                    (Err(error), _) => return Err(error),
                }
            }
            Self::Apply(plan) => change::apply(env, &plan).map(|()| done(&plan))?,
            Self::OfferUndo => vec![offer_undo(env)?],
            Self::Undo(undo) => {
                change::undo(env, &undo).map(|()| vec![Step::Rescan, Step::Say(undo.plan.title)])?
            }
            Self::Forget => vec![Step::Say(format!(
                "Forgot how to undo: {}",
                change::forget_last(env, |_| Ok(true))?
            ))],
        })
    }
}

pub fn done(plan: &Plan) -> Vec<Step> {
    let title = if plan.is_empty() {
        "Nothing needed to change"
    } else {
        &plan.title
    };
    vec![
        Step::Rescan,
        Step::Say(format!(
            "{title}. {}",
            plan.notes()
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        )),
    ]
}

pub fn offer(env: &Env, plan: Plan) -> Step {
    if plan.is_empty() {
        return Step::Say(format!(
            "Nothing needs to change. {}",
            plan.notes()
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        ));
    }
    Step::open(question(env, plan))
}

pub fn question(env: &Env, plan: Plan) -> Sheet {
    let mut doc = Doc::default();
    doc.plan(env, &plan);
    Sheet::new(&plan.title, doc).button("y", "apply", Step::work(Job::Apply(plan)))
}

fn unrepairable(skills: &[Skill], plan: &Plan) -> Step {
    let mut doc = Doc::default();
    for (skill, problems) in skills
        .iter()
        .zip(check::all_problems(skills))
        .filter(|(_, problems)| !problems.is_empty())
    {
        doc.sections(&[problem::outline(skill.name(), &problems)]);
    }
    if doc.blocks.is_empty() {
        return Step::Say("No problems.".into());
    }
    doc.gap();
    plan.notes()
        .iter()
        .for_each(|note| doc.text(&note.to_string(), theme::QUIET));
    Step::open(Sheet::new("These need your own hand", doc).button(
        "E",
        "open in the editor",
        Step::Act(crate::tui::keymap::Action::OpenEditor),
    ))
}

fn offer_undo(env: &Env) -> Result<Step> {
    let mut doc = Doc::default();
    match change::plan_undo(env) {
        Ok(undo) => {
            doc.plan(env, &undo.plan);
            Ok(Step::open(Sheet::new(&undo.plan.title, doc).button(
                "y",
                "undo",
                Step::work(Job::Undo(undo)),
            )))
        }
        // There is a change, but a file has moved on since.
        Err(error) if change::forget_last(env, |_| Ok(false)).is_ok() => {
            doc.error(&error);
            Ok(Step::open(Sheet::new("Undo", doc).button(
                "F",
                "forget this step",
                Step::work(Job::Forget),
            )))
        }
        Err(error) => Err(error),
    }
}
