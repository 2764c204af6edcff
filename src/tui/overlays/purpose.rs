//! What each form is for: what it says, and what its text becomes.

use crate::{
    core::{
        host::Skill,
        install::add::Destination,
        learn::inbox::Finding,
        memory::{Memory, Tier, plans::Masked},
        optimize::trial::Trial,
        sys::{
            env::Env,
            error::{Error, Result},
            text,
        },
        triggers::Judge,
        wave::provision::Request,
    },
    tui::{
        flows::{
            changes::Change,
            install, learnings,
            optimize::{self, Attempt},
        },
        step::Step,
        text::{Doc, span},
        theme,
    },
};

#[derive(Clone)]
pub enum Purpose {
    Learning {
        memory: Memory,
        tier: Tier,
        masked: Masked,
    },
    /// `base` is the section as it was when the draft was begun.
    Section {
        memory: Memory,
        tier: Tier,
        base: String,
    },
    Reword(Finding),
    Arguments,
    Source,
    NewSkill(Destination),
    /// With where the text will be sent.
    Instruction(Skill, String),
    Tuning(Skill, String),
    CandidateFile(Skill),
    Scores(Trial),
    Evaluator(Trial),
    Triggers(Skill, Judge),
    Workspace(Request),
}

type Hints = Vec<(&'static str, &'static str)>;

impl Purpose {
    pub fn is_long(&self) -> bool {
        matches!(self, Self::Section { .. })
    }

    /// Whether dropping the text needs a question.
    pub fn is_precious(&self) -> bool {
        self.is_about_memory() || matches!(self, Self::Reword(_) | Self::Instruction(..))
    }

    pub fn is_about_memory(&self) -> bool {
        matches!(self, Self::Learning { .. } | Self::Section { .. })
    }

    /// Where Esc leads.
    pub fn back(&self) -> Option<Step> {
        match self {
            Self::Scores(trial) | Self::Evaluator(trial) => {
                Some(Step::work(optimize::Job::Review(trial.clone())))
            }
            Self::Reword(_) => Some(Step::work(learnings::Job::Inbox)),
            _ => None,
        }
    }

    /// Says whether the key changed one of the form's choices.
    pub fn switch(&mut self, key: &str) -> bool {
        match (self, key) {
            (Self::Learning { tier, .. }, "tab" | "shift-tab") => {
                *tier = Tier::ALL[(*tier as usize + if key == "tab" { 1 } else { 2 }) % 3]
            }
            (Self::Learning { masked, .. }, "ctrl-t") => {
                *masked = if *masked == Masked::CarryUp {
                    Masked::Leave
                } else {
                    Masked::CarryUp
                }
            }
            (Self::NewSkill(destination), "tab") => *destination = destination.other(),
            _ => return false,
        }
        true
    }

    /// The title, the notes below the text, and the keys.
    pub fn describe(&self, env: &Env) -> (String, Doc, Hints) {
        let simple = |title: &str, note: &str, verb| {
            let mut doc = Doc::default();
            doc.text(note, theme::QUIET);
            (title.to_owned(), doc, vec![("enter", verb)])
        };
        match self {
            Self::Learning {
                memory,
                tier,
                masked,
            } => {
                let mut hints = vec![("enter", "save"), ("tab", "tier")];
                hints.extend(memory.would_mask(*tier).map(|_| {
                    (
                        "ctrl-t",
                        if *masked == Masked::CarryUp {
                            "do not carry"
                        } else {
                            "carry up"
                        },
                    )
                }));
                (
                    format!("Add a learning to {}", memory.name()),
                    tier_notes(env, memory, *tier, *masked),
                    hints,
                )
            }
            Self::Section { memory, tier, .. } => (
                format!("Learnings of {}", memory.name()),
                tier_notes(env, memory, *tier, Masked::Leave),
                vec![("ctrl-s", "save"), ("ctrl-u", "undo"), ("ctrl-r", "redo")],
            ),
            Self::Reword(finding) => simple(
                &format!("A learning for {}", finding.skill),
                &format!("From: \"{}\"", finding.quote),
                "accept",
            ),
            Self::Arguments => simple(
                "Arguments",
                "What you would type after the skill's name. Quotes group words.",
                "render",
            ),
            Self::Source => simple(
                "Install from",
                "A folder or archive, owner/repo[/subpath][#ref], a git or tree URL, or an https URL of an archive or a SKILL.md. You see what it holds before anything is written.",
                "look",
            ),
            Self::NewSkill(destination) => {
                let (title, doc, mut hints) = simple(
                    "New skill",
                    &format!(
                        "Its name, or \"name: what it does\". It goes to {}.",
                        env.short(&destination.root(env))
                    ),
                    "create",
                );
                hints.push(("tab", "project or user"));
                (title, doc, hints)
            }
            Self::Instruction(skill, to) => simple(
                &format!("What should improve in {}?", skill.name()),
                &format!("The skill's text and your instruction go to {to}."),
                "send",
            ),
            Self::Tuning(_, to) => simple(
                "Trigger set to improve the description against",
                &format!("The description and the training queries that it fails go to {to}."),
                "start",
            ),
            Self::CandidateFile(_) => {
                simple("Candidate file", "The path of a whole SKILL.md.", "review")
            }
            Self::Scores(_) => simple(
                "Your own scores",
                "The score before, the score after, and optionally who gave them: 0.62 0.74 rollout",
                "judge",
            ),
            Self::Evaluator(_) => simple(
                "Evaluator command",
                "It is run with the path of the source, then of the candidate. The number on its last line is the score.",
                "run",
            ),
            Self::Triggers(_, Judge::Proxy) => simple(
                "Trigger set",
                "A JSON list of {query, should_trigger}.",
                "run",
            ),
            Self::Triggers(_, Judge::Model(model)) => simple(
                "Trigger set",
                &format!(
                    "The catalogue and the queries go to {}.",
                    model.destination()
                ),
                "run",
            ),
            Self::Workspace(request) => simple(
                &format!("Workspace for step {}", request.step),
                &format!(
                    "The folder in which {} will run it.",
                    request.adapter.title()
                ),
                "preview",
            ),
        }
    }

    pub fn submit(&self, env: &Env, text: String) -> Result<Step> {
        let path = || {
            if text.trim().is_empty() {
                Err(Error::failed("no path is given").hint("Type one."))
            } else {
                Ok(env.expand(text.trim()))
            }
        };
        Ok(match self.clone() {
            Self::Learning {
                memory,
                tier,
                masked,
            } => Change::AddLearning {
                name: memory.name().to_owned(),
                text,
                tier,
                masked,
            }
            .commit(),
            Self::Section { memory, tier, base } => Step::work(learnings::Job::Save {
                name: memory.name().to_owned(),
                tier,
                base,
                draft: text,
            }),
            Self::Reword(finding) => Change::Accept(Finding { text, ..finding }).commit(),
            Self::Arguments => Step::SetArguments(text),
            Self::Source => Step::work(install::Job::Fetch(text)),
            Self::NewSkill(destination) => Step::work(install::Job::Create(text, destination)),
            Self::Instruction(skill, _) => {
                Step::work(optimize::Job::Try(skill, Attempt::Instruction(text)))
            }
            Self::Tuning(skill, _) => {
                Step::work(optimize::Job::Try(skill, Attempt::Triggers(path()?)))
            }
            Self::CandidateFile(skill) => {
                Step::work(optimize::Job::Try(skill, Attempt::File(path()?)))
            }
            Self::Scores(trial) => {
                let words: Vec<_> = text.split_whitespace().collect();
                let score = |index: usize| {
                    words
                        .get(index)
                        .and_then(|word| word.parse().ok())
                        .ok_or_else(|| {
                            Error::failed("two numbers are needed").hint("Such as 0.62 0.74")
                        })
                };
                Step::work(optimize::Job::Review(
                    trial
                        .scored(Some(score(0)?), Some(score(1)?))?
                        .evaluated_by(words.get(2).unwrap_or(&"manual")),
                ))
            }
            Self::Evaluator(trial) => Step::work(optimize::Job::Measure(trial, text)),
            Self::Triggers(skill, judge) => {
                Step::work(optimize::Job::Evaluate(skill, path()?, judge))
            }
            Self::Workspace(request) => Change::Provision(Request {
                workspace: path()?,
                ..request
            })
            .propose(),
        })
    }
}

fn tier_notes(env: &Env, memory: &Memory, tier: Tier, masked: Masked) -> Doc {
    let mut doc = Doc::default();
    doc.line([
        span("Saves to ", theme::QUIET),
        span(&env.short(&memory.tier(tier).path), theme::STRONG),
        span(&format!(" ({tier} tier)"), theme::QUIET),
    ]);
    let mut warn =
        |note: String| doc.hanging([span("! ", theme::WARNING)], [span(&note, theme::WARNING)]);
    if tier == Tier::User || env.project() == env.home() && tier == Tier::Project {
        warn("This tier reaches every project.".into());
    }
    if let Some(lower) = memory.would_mask(tier) {
        let fate = if masked == Masked::CarryUp {
            "They will be carried up"
        } else {
            "They will no longer load"
        };
        warn(format!(
            "The new file masks {} in {}. {fate}.",
            text::count(lower.learnings.len(), "learning"),
            lower.tier.label()
        ));
    } else if let Some(winner) = memory.winner().filter(|winner| winner.tier < tier) {
        warn(format!(
            "{} masks this tier, so it does not load in this project.",
            winner.tier.label()
        ));
    }
    doc
}
