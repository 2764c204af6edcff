//! `eval`, and the flags for judging triggers that `optimize` shares.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Console, Stream},
        json,
    },
    core::{
        agent::{Agent, running::headless::Runner},
        context::Context,
        measure::{triggers, triggers::Judge},
        model::Model,
        sys::error::Result,
    },
};

#[derive(Args)]
pub struct Judging {
    /// Who decides which skill a query would load
    #[arg(long, default_value = "proxy")]
    judge: JudgeKind,
    /// The model's name on an OpenAI-compatible server [default: gpt-5-mini]
    #[arg(long)]
    pub model: Option<String>,
    /// The agent that runs tasks, or stands in where no model is set up; by default, one that is installed
    #[arg(long, value_parser = one_of::<Agent>(Runner::agents()))]
    pub agent: Option<Agent>,
}

#[derive(Clone, Copy, ValueEnum)]
enum JudgeKind {
    /// skilldeck's own ranking
    Proxy,
    /// The configured model
    Model,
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
    pub fn judge(&self, context: &Context, console: &mut Console) -> Result<Judge> {
        match self.judge {
            JudgeKind::Proxy => Ok(Judge::Proxy),
            JudgeKind::Model => {
                let context = self.with_model(context, console)?;
                let model = Model::choose(&context, self.model.as_deref())?;
                console.note(format!(
                    "The catalogue and the queries go to {}",
                    model.destination()
                ));
                Ok(Judge::Model(model))
            }
        }
    }
}

#[derive(Args)]
pub struct Eval {
    /// A name or a path
    skill: String,
    /// A list of {query, should_trigger}; by default, evals/triggers.json in the skill
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(context: &Context, console: &mut Console, args: &Eval) -> Result<Exit> {
    let listing = context.listing();
    let request = triggers::Request {
        skill: listing.find(&context.env, &args.skill)?,
        path: args.queries.clone(),
        judge: args.judging.judge(context, console)?,
    };
    let evaluation =
        console.work(|monitor| triggers::evaluate(context, &listing, &request, monitor))?;
    if console.wants_json {
        console.json(&json::search::Evaluated::new(&request.skill, &evaluation));
    } else {
        console.sections(Stream::Out, &evaluation.outline());
    }
    Ok(Exit::ok_if(evaluation.score() >= 1.0))
}
