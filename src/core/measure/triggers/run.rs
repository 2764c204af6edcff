//! Putting a trigger set's queries to a judge, with a view's catalogue to choose from.

use std::{path::Path, sync::Arc};

use super::{Evaluation, Judge, Ruling, Trigger, evaluation::Gap, judge};
use crate::core::{
    agent::{
        Listing, Skill, View,
        catalog::{CatalogEntry, Fit},
        profiles::Agent,
        running::headless::Runner,
    },
    context::Context,
    measure::runs::{RunOptions, Runs},
    model::Model,
    skill::ranking::{
        index::{Index, IndexedSkill},
        packed::Vocabulary,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        monitor::Monitor,
        remedy::Remedy,
    },
};

enum ReadyJudge {
    Agent(Box<Runs>),
    Model(Model),
    Proxy,
}

/// A skill, its triggers and a judge, ready for runs. Making one runs nothing.
pub struct TriggerTest {
    /// These two are in the view of the agent that judges, if one does.
    pub(super) context: Context,
    pub(super) listing: Listing,
    pub skill: Skill,
    /// A skill from elsewhere is tested as if it were in the catalogue.
    pub(super) is_installed: bool,
    pub triggers: Vec<Trigger>,
    judge: ReadyJudge,
}

impl TriggerTest {
    /// Reads the set in a file, or by default the skill's own. An installed skill that the catalogue leaves out is refused.
    pub fn prepare(
        context: &Context,
        listing: &Listing,
        skill: &Skill,
        path: Option<&Path>,
        judge: Judge,
    ) -> Result<Self> {
        let env = &context.env;
        let triggers = super::load(env, skill, path)?;
        let mut view = context.view;
        let mut skill = skill.clone();
        let judge = match judge {
            Judge::Agent(options) => {
                let agent = options
                    .agent
                    .or(Judge::agents_for(context, &skill).first().copied());
                let runs = Runs::prepare(env, RunOptions { agent, ..options })?;
                view = View::Agent(runs.agent());
                ReadyJudge::Agent(Box::new(runs))
            }
            Judge::Model(model) => ReadyJudge::Model(model),
            Judge::Proxy => ReadyJudge::Proxy,
        };
        let is_installed =
            !listing.inventory.paths_to(&skill.file.real).is_empty() && !skill.is_uninstalled();
        if let Some(agent) = view.agent().filter(|_| is_installed) {
            skill = listing.seen_by(&skill, agent);
        }

        let context = context.clone().with_view(view);
        let listing = listing.in_view(view);
        let is_listed = context
            .catalog(&listing)
            .entries
            .iter()
            .any(|entry| entry.skill.file.real == skill.file.real);
        if is_installed && !is_listed {
            return Err(not_in_catalog(env, &skill));
        }
        Ok(Self {
            context,
            listing,
            skill,
            is_installed,
            triggers,
            judge,
        })
    }

    pub fn env(&self) -> &Env {
        &self.context.env
    }

    pub(super) fn runs(&self) -> Option<&Runs> {
        match &self.judge {
            ReadyJudge::Agent(runs) => Some(runs),
            ReadyJudge::Model(_) | ReadyJudge::Proxy => None,
        }
    }

    pub fn agent(&self) -> Option<Agent> {
        self.runs().map(Runs::agent)
    }

    pub fn is_guess(&self) -> bool {
        matches!(self.judge, ReadyJudge::Proxy)
    }

    /// The judge's name in reports and in JSON.
    pub fn judge_label(&self) -> String {
        match &self.judge {
            ReadyJudge::Agent(runs) => runs.agent().to_string(),
            ReadyJudge::Model(model) => model.label(),
            ReadyJudge::Proxy => "proxy".into(),
        }
    }

    pub fn description_of(&self, rival: &str) -> &str {
        self.listing
            .named(rival)
            .next()
            .map_or("", Skill::description)
    }

    /// What the catalogue leaves out of a skill's entry.
    pub(super) fn gap(&self, skill: &Skill) -> Option<Gap> {
        let catalog = self.context.catalog(&self.listing).with_skill(skill);
        let entry = catalog
            .entries
            .iter()
            .find(|entry| entry.skill.name() == skill.name());
        match entry.map_or(Fit::Dropped, |entry| entry.fit) {
            Fit::Dropped => Some(Gap::OverBudget(Fit::Dropped)),
            _ if catalog.gauge.omits_descriptions => Some(Gap::NoDescriptions),
            Fit::Whole if entry.is_some_and(|entry| entry.description.is_empty()) => {
                Some(Gap::Lowered)
            }
            Fit::Whole => None,
            fit => Some(Gap::OverBudget(fit)),
        }
    }

    /// Refuses to pay for comparing descriptions that the model would never get.
    pub fn ensure_description_counts(&self) -> Result<()> {
        match self.gap(&self.skill) {
            Some(gap @ (Gap::NoDescriptions | Gap::Lowered)) => Err(Error::refused(format!(
                "another description would change nothing: {}",
                gap.explain(self.context.view)
            ))
            .hint(gap.remedy())),
            _ => Ok(()),
        }
    }

    /// Tells for each trigger which skill was chosen, with the skill as it lies or with another description.
    pub fn run(
        &self,
        description: Option<&str>,
        triggers: &[Trigger],
        monitor: &Monitor,
    ) -> Result<Evaluation> {
        let skill = description.map_or_else(
            || self.skill.clone(),
            |description| self.skill.with_description(description),
        );
        let (choices, judge_words) = match &self.judge {
            ReadyJudge::Agent(runs) => (
                self.ask_agent(runs, description, triggers, monitor)?,
                format!("{}, with your whole catalogue", runs.agent().title()),
            ),
            ReadyJudge::Model(model) => (
                self.ask_stand_in(Some(model), &skill, triggers, monitor)?,
                format!("{}, given the catalogue as a list", model.label()),
            ),
            ReadyJudge::Proxy => (
                self.ask_stand_in(None, &skill, triggers, monitor)?,
                "proxy: a guess from skilldeck's word ranking, and no model's choice".into(),
            ),
        };
        let rulings = triggers
            .iter()
            .zip(choices)
            .map(|(trigger, choices)| Ruling::new(trigger, skill.name(), &choices));
        Ok(Evaluation {
            judge: self.judge_label(),
            judge_words,
            rulings: rulings.collect(),
            gap: self.gap(&skill),
            view: self.context.view,
        })
    }

    /// Has a model choose from the catalogue, or without one the ranking.
    fn ask_stand_in(
        &self,
        model: Option<&Model>,
        skill: &Skill,
        triggers: &[Trigger],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<Option<String>>>> {
        let catalog = self.context.catalog(&self.listing).with_skill(skill);
        let mut entries: Vec<_> = catalog
            .entries
            .iter()
            .filter(|entry| entry.fit != Fit::Dropped)
            .collect();
        // The skill under test comes last, so that it loses a tie.
        entries.sort_by_key(|entry| entry.skill.name() == skill.name());
        let index = index_of(&entries);

        let mut choices = Vec::new();
        for (done, trigger) in triggers.iter().enumerate() {
            monitor.check()?;
            monitor.advance("Judging queries", done as u64, triggers.len() as u64);
            let chosen = match model {
                Some(model) => {
                    judge::choose_by_model(self.env(), model, &entries, &trigger.query, monitor)?
                }
                None => judge::choose_by_ranking(&index, &trigger.query),
            };
            choices.push(vec![
                chosen.map(|position| entries[position].skill.name().to_owned()),
            ]);
        }
        Ok(choices)
    }
}

impl Judge {
    /// The installed agents, with the view's first, and then those that load the skill.
    pub fn agents_for(context: &Context, skill: &Skill) -> Vec<Agent> {
        let mut agents: Vec<_> = Runner::installed(&context.env)
            .iter()
            .map(|runner| runner.agent)
            .collect();
        agents.sort_by_key(|agent| {
            (
                context.view.agent() != Some(*agent),
                !skill.agents.contains(*agent),
            )
        });
        agents
    }

    /// The user's agent, or else their model.
    pub fn usual(context: &Context, options: RunOptions) -> Result<Self> {
        let Err(no_agent) = Runner::choose(&context.env, options.agent) else {
            return Ok(Self::Agent(options));
        };
        if options.agent.is_some() {
            return Err(no_agent);
        }
        Model::choose(context, None).map(Self::Model).map_err(|_| {
            Error::failed("there is no agent on PATH and no model to ask")
                .hint(Remedy::GuessTriggers)
        })
    }
}

/// An index of what the catalogue shows of each skill, in the same order.
fn index_of(choices: &[&CatalogEntry]) -> Index {
    let vocabulary = Vocabulary::default();
    let document = |entry: &&CatalogEntry| {
        Arc::new(IndexedSkill::new(
            &vocabulary,
            entry.skill.name(),
            &entry.description,
            "",
        ))
    };
    Index::new(vocabulary.clone(), choices.iter().map(document).collect())
}

fn not_in_catalog(env: &Env, skill: &Skill) -> Error {
    let cause = match skill.reason(env) {
        Some(reason) => reason.text,
        None => "it is hidden from the model".to_owned(),
    };
    let name = skill.name();
    let message = format!("{name} is not in the catalogue, so no query can trigger it: {cause}");
    Error::refused(message).hint(Remedy::ShowDetails)
}
