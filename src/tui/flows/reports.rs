//! The lists and texts that only tell: the catalogue, the doctor, usage, pipelines, a file.

use std::{path::PathBuf, sync::Arc};

use super::Editing;
use crate::{
    core::{
        demo::Demo,
        diagnose::doctor::{Diagnosis, PlacedProblem},
        host::{
            Skill, View,
            catalog::{Catalog, Fit},
        },
        search::meaning,
        settings::Remembered,
        skill::problem::Code,
        specweave::ProjectContext,
        sys::{env::Env, error::Result, file, task::Task, text},
        usage::{Usage, Uses},
        wave::{
            pipeline::{self, Wave},
            provision::{ADAPTERS, Request},
        },
    },
    tui::{
        keymap::Action,
        overlays::{Form, Item, Menu, Purpose, Sheet},
        panes::{filter::Order, prompt::Tab},
        step::Step,
        text::{Doc, highlight, markdown, span},
        theme,
        workers::Snapshot,
    },
};

#[derive(Clone)]
pub enum Job {
    Catalog,
    Doctor,
    /// Without `list`, it sorts the tree instead.
    Usage {
        list: bool,
    },
    Context,
    Pipelines,
    File(PathBuf),
    Download,
    Demo,
    Remember(View),
}

impl Job {
    pub fn is_quick(&self) -> bool {
        !matches!(self, Self::Doctor | Self::Usage { .. } | Self::Download)
    }

    pub fn run(self, snapshot: &Snapshot, task: &Task) -> Result<Vec<Step>> {
        let env = snapshot.deck.env();
        Ok(match self {
            Self::Catalog => vec![catalog(snapshot)],
            Self::Doctor => {
                task.say("Examining");
                let menu = doctor(snapshot);
                task.check().map(|()| vec![Step::open(menu)])?
            }
            Self::Usage { list } => {
                let usage = Arc::new(Usage::read(env, task)?);
                let shown = if list {
                    Step::open(usage_menu(snapshot, &usage))
                } else {
                    Step::SetOrder(Order::Usage)
                };
                [Step::Counted(usage.clone()), shown]
                    .into_iter()
                    .chain(usage.warning.clone().map(Step::Say))
                    .collect()
            }
            Self::Context => {
                let (mut doc, context) = (Doc::default(), ProjectContext::read(env));
                context
                    .warning
                    .iter()
                    .for_each(|warning| doc.text(warning, theme::WARNING));
                doc.text(&context.to_string(), theme::PLAIN);
                vec![Step::open(Sheet::new(
                    "What `skilldeck context` prints",
                    doc,
                ))]
            }
            Self::Pipelines => vec![pipelines(snapshot)?],
            Self::File(path) => vec![file_sheet(env, path)?],
            Self::Download => meaning::download(env, task).map(|()| {
                vec![
                    Step::Rescan,
                    Step::Say("The model is in place. Searches now use meaning too.".into()),
                ]
            })?,
            Self::Demo => vec![Step::EnterDemo(Arc::new(Demo::unpack(
                env.vars()
                    .map(|(name, value)| (name.clone(), value.clone())),
            )?))],
            Self::Remember(view) => Remembered { view: Some(view) }
                .save(env)
                .map(|()| Vec::new())?,
        })
    }
}

fn jump(skill: &Skill, tab: Option<Tab>, line: Option<usize>) -> Step {
    Step::Jump(skill.file.real.clone(), tab, line)
}

pub fn offer_download(env: &Env) -> Result<Step> {
    let mut doc = Doc::default();
    doc.text(
        &format!("{}.", meaning::describe_download(env)?),
        theme::PLAIN,
    );
    doc.text(
        "It runs on this machine, and lets a search find skills that use other words than yours.",
        theme::QUIET,
    );
    Ok(Step::open(Sheet::new("Search by meaning", doc).button(
        "y",
        "download",
        Step::work(Job::Download),
    )))
}

fn catalog(snapshot: &Snapshot) -> Step {
    let catalog = Catalog::new(&snapshot.deck.listing, snapshot.deck.context.budget());
    let items = catalog.entries.iter().map(|entry| {
        let mut preview = Doc::default();
        preview.text(&entry.text, theme::PLAIN);
        let fate = if entry.fit == Fit::Whole {
            String::new()
        } else {
            format!("{}  ", entry.fit)
        };
        let line = [
            span(&format!("{:>5}  ", entry.cost), theme::QUIET),
            span(&format!("{:28} ", entry.skill.name()), theme::STRONG),
            span(&fate, theme::WARNING),
            span(&text::shorten(entry.skill.description(), 100), theme::QUIET),
        ];
        Item::new(line)
            .preview(preview)
            .step(jump(entry.skill, None, None))
    });
    Step::open(
        Menu::new(
            format!(
                "Catalogue of {}: {}",
                snapshot.deck.listing.view,
                catalog.summary()
            ),
            "go to it",
            items,
        )
        .searchable(),
    )
}

fn doctor(snapshot: &Snapshot) -> Menu {
    let (deck, diagnosis) = (&snapshot.deck, Diagnosis::of(&snapshot.deck));
    let item = |PlacedProblem {
                    finding,
                    skill,
                    diff,
                }: &PlacedProblem| {
        let (problem, skill, mut preview) = (
            &finding.problem,
            skill.map(|index| &deck.skills()[index]),
            Doc::default(),
        );
        preview.text(
            &format!(
                "{}{}",
                deck.env().short(&finding.path),
                problem
                    .line
                    .map(|line| format!(":{line}"))
                    .unwrap_or_default()
            ),
            theme::STRONG,
        );
        preview.problem(problem);
        preview.text(problem.code.hint(), theme::QUIET);
        preview.diff(&diff[..diff.len().min(60)]);
        let step = match skill {
            Some(skill) if *skill.path == *finding.path => Some(jump(
                skill,
                Some(if problem.line.is_some() {
                    Tab::Source
                } else {
                    Tab::Details
                }),
                problem.line,
            )),
            Some(skill) => Some(jump(skill, None, None)),
            None if problem.code == Code::OverBudget => Some(Step::Act(Action::Catalog)),
            None => finding
                .path
                .is_file()
                .then(|| Step::work(Job::File(finding.path.clone()))),
        };
        let subject = text::fit(
            &skill.map_or_else(|| file::name_of(&finding.path), |skill| skill.name().into()),
            24,
        );
        Item::new([
            span(
                &format!("{:8}", problem.severity()),
                theme::tone(problem.tone()),
            ),
            span(&format!("{subject:25}"), theme::STRONG),
            span(&problem.message, theme::PLAIN),
        ])
        .preview(preview)
        .step(step)
    };
    let mut overview = Doc::default();
    overview.sections(&diagnosis.outline(deck));
    let last = Item::new([span(
        &format!("{:33}the roots that were scanned, and totals", "info"),
        theme::QUIET,
    )])
    .preview(overview);
    Menu::new(
        format!(
            "Doctor: {}",
            text::count(diagnosis.symptoms.len(), "finding")
        ),
        "go to it",
        diagnosis.symptoms.iter().map(item).chain([last]),
    )
    .searchable()
}

fn usage_menu(snapshot: &Snapshot, usage: &Usage) -> Menu {
    let mut rows: Vec<_> = snapshot
        .deck
        .skills()
        .iter()
        .zip(&snapshot.costs)
        .map(|(skill, cost)| (usage.of(skill), *cost, skill))
        .collect();
    rows.sort_by_key(|(uses, cost, _)| std::cmp::Reverse((*uses, *cost)));
    let item = |(uses, cost, skill): (Option<Uses>, u32, &Skill)| {
        let style = if uses.is_some_and(|uses| uses.count > 0) {
            theme::PLAIN
        } else {
            theme::QUIET
        };
        Item::new([
            span(&format!("{:32} ", skill.name()), theme::STRONG),
            span(&format!("{:32}", Uses::describe(uses)), style),
            span(
                &format!("{cost:>5} characters in the catalogue"),
                theme::QUIET,
            ),
        ])
        .step(jump(skill, None, None))
    };
    Menu::new(
        format!(
            "Usage, from {}",
            text::count(usage.transcripts, "transcript")
        ),
        "go to it",
        rows.into_iter().map(item),
    )
    .searchable()
}

fn pipelines(snapshot: &Snapshot) -> Result<Step> {
    let (env, wave) = (snapshot.deck.env(), Wave::open(snapshot.deck.env())?);
    let mut doc = Doc::default();
    doc.sections(&pipeline::outline(&wave.preflight(
        env,
        &snapshot.deck.listing,
        None,
    )?));
    let step_item = |pipeline: &pipeline::Pipeline, step: &pipeline::Step| {
        let request = |adapter| Request {
            pipeline: pipeline.name.clone(),
            step: step.id.clone(),
            adapter,
            workspace: PathBuf::new(),
        };
        let adapters = ADAPTERS.map(|adapter| {
            Item::new([span(adapter.title(), theme::PLAIN)]).step(Step::open(Form::new(
                Purpose::Workspace(request(adapter)),
                "",
            )))
        });
        let skills = Vec::from_iter(wave.skills_of(pipeline, step)).join(", ");
        Item::new([
            span(&format!("{} › {}  ", pipeline.name, step.id), theme::STRONG),
            span(&skills, theme::QUIET),
        ])
        .step(Step::open(Menu::new(
            "For which adapter?",
            "choose",
            adapters,
        )))
    };
    let steps: Vec<_> = wave
        .pipelines()
        .flatten()
        .flat_map(|pipeline| {
            pipeline
                .steps
                .iter()
                .map(|step| step_item(&pipeline, step))
                .collect::<Vec<_>>()
        })
        .collect();
    let sheet = Sheet::new("Preflight", doc).button("i", "install", Step::Act(Action::Install));
    Ok(Step::open(sheet.button_if(
        !steps.is_empty(),
        "p",
        "provision a step",
        || Step::open(Menu::new("Provision which step?", "choose", steps).searchable()),
    )))
}

fn file_sheet(env: &Env, path: PathBuf) -> Result<Step> {
    let bytes = file::read(&path)?;
    let (source, ending) = (
        text::decode(&bytes).text,
        path.extension()
            .or(path.file_name())
            .unwrap_or_default()
            .to_string_lossy(),
    );
    let mut doc = Doc::default();
    match &*ending {
        _ if source.contains('\0') => doc.text(
            &format!(
                "This is a binary file of {}.",
                text::size(bytes.len() as u64)
            ),
            theme::QUIET,
        ),
        _ if source.is_empty() => doc.text("The file is empty.", theme::QUIET),
        "md" => doc = markdown::render(&source),
        language => doc = highlight::numbered(&source, language),
    }
    Ok(Step::open(Sheet::new(env.short(&path), doc).button(
        "E",
        "open in the editor",
        Step::edit(Editing::File(path.clone(), None)),
    )))
}
