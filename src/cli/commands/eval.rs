//! `eval`, and the flags for judging triggers that `optimize` shares.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{bench, bench::Running};
use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        agent::{Skill, profiles::Agent, running::headless::Runner},
        context::Context,
        learn::activity::Activity,
        measure::{
            triggers,
            triggers::{Judge, TriggerTest, describe, start},
        },
        model::Model,
        sys::error::Result,
    },
};

#[derive(Args)]
pub struct Judging {
    /// Who decides which skill a query loads; by default your agent, or without one your model
    #[arg(long)]
    judge: Option<JudgeKind>,
    /// The model's name on an OpenAI-compatible server [default: gpt-5-mini]
    #[arg(long)]
    pub model: Option<String>,
    /// The agent that is run, or stands in where no model is set up; by default, one that is installed
    #[arg(long, value_parser = one_of::<Agent>(Runner::agents()))]
    pub agent: Option<Agent>,
}

#[derive(Clone, Copy, ValueEnum)]
enum JudgeKind {
    /// Your real agent, with your whole catalogue
    Agent,
    /// The configured model, given the catalogue as a list
    Model,
    /// A guess from skilldeck's word ranking
    Proxy,
}

impl Judging {
    /// The context in which to call a model. Unless the user has named one, their agent is offered as a stand-in.
    pub fn with_model(&self, context: &Context, console: &mut Console) -> Result<Context> {
        if self.model.is_some() {
            return Ok(context.clone());
        }
        console.offer_agent_as_model(context, self.agent)
    }

    /// The judge that the flags ask for. For a model, the user is told where their text goes.
    pub fn judge(
        &self,
        context: &Context,
        console: &mut Console,
        running: &Running,
    ) -> Result<Judge> {
        let options = running.options(self.agent);
        let judge = match self.judge {
            None => Judge::usual(context, options)?,
            Some(JudgeKind::Agent) => Judge::Agent(options),
            Some(JudgeKind::Model) => Judge::Model(Model::choose(
                &self.with_model(context, console)?,
                self.model.as_deref(),
            )?),
            Some(JudgeKind::Proxy) => Judge::Proxy,
        };
        if let Judge::Model(model) = &judge {
            console.note(format!(
                "The catalogue and the queries go to {}",
                model.destination()
            ));
        }
        Ok(judge)
    }
}

#[derive(Args)]
pub struct Eval {
    /// A name or a path
    skill: String,
    /// A list of {query, should_trigger}; by default, the skill's evals/triggers.json and your private triggers
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Try this description against the present one
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Then save that description
    #[arg(long, requires = "description")]
    write_source: bool,
    /// Start a private set from your requests that led to the skill or a rival, and run nothing
    #[arg(long, conflicts_with_all = ["queries", "description", "draft"])]
    from_requests: bool,
    /// Have a model draft a set, with near misses against the real rivals, and run nothing
    #[arg(long, conflicts_with_all = ["queries", "description"])]
    draft: bool,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    running: Running,
}

pub fn run(context: &Context, console: &mut Console, args: &Eval) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    let skill = listing.find(env, &args.skill)?;
    if args.from_requests || args.draft {
        console.ensure_can_ask()?;
        let plan = if args.draft {
            let model = Model::choose(
                &args.judging.with_model(context, console)?,
                args.judging.model.as_deref(),
            )?;
            console.work(|monitor| start::plan_draft(context, &listing, &skill, &model, monitor))?
        } else {
            let activity = console.work(|monitor| Activity::read(env, &listing, monitor))?;
            start::plan_from_requests(env, &listing, &activity, &skill)?
        };
        console.carry_out(env, &plan, Ask::First)?;
        return Ok(Exit::Done);
    }

    // A missing set is the first thing to say, since it can be started without any judge.
    triggers::load(env, &skill, args.queries.as_deref())?;
    let judge = args.judging.judge(context, console, &args.running)?;
    // A model that was not asked for by name is paid for only with consent.
    if matches!(judge, Judge::Model(_)) && args.judging.judge.is_none() {
        console.ask_to_spend()?;
    }
    let test = TriggerTest::prepare(context, &listing, &skill, args.queries.as_deref(), judge)?;
    if let Some(description) = &args.description {
        return try_description(
            console,
            &test,
            &skill,
            &describe::checked(description)?,
            args.write_source,
        );
    }
    if let Some((cost, notice)) = test.estimate(&[None], 0)?
        && !bench::may_start(console, cost, notice, &[])?
    {
        return Ok(Exit::Done);
    }

    let evaluation = console.work(|monitor| test.run(None, &test.triggers, monitor))?;
    if console.wants_json {
        console.json(&json::search::Evaluated::new(&skill, &evaluation));
    } else {
        console.sections(Stream::Out, &evaluation.outline());
    }
    Ok(Exit::ok_if(evaluation.score() >= 1.0))
}

fn try_description(
    console: &mut Console,
    test: &TriggerTest,
    skill: &Skill,
    description: &str,
    saves: bool,
) -> Result<Exit> {
    console.note(format!(
        "The new description has {}.",
        describe::cost(skill, description)
    ));
    if let Some((cost, notice)) = test.estimate_contest(description)?
        && !bench::may_start(console, cost, notice, &[])?
    {
        return Ok(Exit::Done);
    }

    let contest = console.work(|monitor| test.contest(description, monitor))?;
    if !console.wants_json {
        console.sections(Stream::Out, &contest.outline());
    }
    let saved = saves && !console.dry_run && contest.new.score() >= contest.old.score();
    if saved {
        console.apply(test.env(), &describe::plan(skill, description)?, Ask::First)?;
    } else if saves && !console.dry_run {
        console.note("The new description does worse, so it was not saved.");
    }
    if console.wants_json {
        console.json(&json::search::Contested {
            new: json::search::Evaluated::new(skill, &contest.new),
            old: json::search::Evaluated::new(skill, &contest.old),
            verdict: contest.comparison().verdict,
            saved,
        });
    }
    Ok(Exit::ok_if(contest.new.score() >= 1.0))
}
