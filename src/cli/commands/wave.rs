//! `preflight` and `provision`.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        agent::Agent,
        context::Context,
        install::wave::{pipeline, pipeline::Wave, provision, provision::Request},
        skill::problem::Severity,
        sys::error::Result,
    },
};

#[derive(Args)]
pub struct Preflight {
    /// A name or a path; by default, every pipeline
    pipeline: Option<String>,
}

pub fn preflight(context: &Context, console: &mut Console, args: &Preflight) -> Result<Exit> {
    let env = &context.env;
    let declared = Wave::open(env)?.preflight(env, &context.listing(), args.pipeline.as_deref())?;
    let is_ok = declared
        .iter()
        .all(|skill| skill.severity != Some(Severity::Error));
    if console.wants_json {
        console.json(&json::diagnose::Preflight::new(&declared, is_ok));
    } else {
        console.sections(Stream::Out, &pipeline::outline(&declared));
    }
    Ok(Exit::ok_if(is_ok))
}

#[derive(Args)]
pub struct Provision {
    /// A name or a path
    pipeline: String,
    /// The step's id
    #[arg(long, value_name = "ID")]
    step: String,
    /// The agent that will run the step
    #[arg(long, value_name = "AGENT", value_parser = one_of::<Agent>(provision::ADAPTERS.map(|adapter| adapter.agent)))]
    adapter: Agent,
    /// The folder that it will run in
    #[arg(long, value_name = "DIR")]
    workspace: PathBuf,
}

pub fn provision(context: &Context, console: &mut Console, args: Provision) -> Result<Exit> {
    let request = Request {
        pipeline: args.pipeline,
        step: args.step,
        adapter: args.adapter,
        workspace: args.workspace,
    };
    let plan = provision::plan(&context.env, &context.listing(), &request)?;
    console.carry_out(&context.env, &plan, Ask::First)?;
    Ok(Exit::Done)
}
