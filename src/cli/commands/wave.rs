//! `preflight` and `provision`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Ask, Console, Stream},
    },
    core::{
        context::Context,
        host::Host,
        skill::problem::Severity,
        sys::error::Result,
        wave::{
            pipeline::{self, Wave},
            provision::{self, Request},
        },
    },
};

#[derive(Args)]
pub struct Preflight {
    /// A name or a path; by default, every pipeline
    pipeline: Option<String>,
}

pub fn preflight(context: &Context, console: &mut Console, args: &Preflight) -> Result<Exit> {
    #[derive(Serialize)]
    struct Checked<'a> {
        ok: bool,
        checks: Vec<Row<'a>>,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        scope: &'a str,
        skill: &'a str,
        severity: Option<Severity>,
        message: &'a str,
        hint: Option<String>,
    }
    let checks = Wave::open(&context.env)?.preflight(
        &context.env,
        &context.listing(),
        args.pipeline.as_deref(),
    )?;
    let ok = checks
        .iter()
        .all(|check| check.severity != Some(Severity::Error));
    if console.wants_json {
        console.json(&Checked {
            ok,
            checks: checks
                .iter()
                .map(|check| Row {
                    scope: &check.scope,
                    skill: &check.skill,
                    severity: check.severity,
                    message: &check.message,
                    hint: check.remedy.as_ref().map(ToString::to_string),
                })
                .collect(),
        })
    } else {
        console.sections(Stream::Out, &pipeline::outline(&checks))
    }
    Ok(Exit::findings_if(!ok))
}

#[derive(Args)]
pub struct Provision {
    /// A name or a path
    pipeline: String,
    /// The step's id
    #[arg(long, value_name = "ID")]
    step: String,
    /// The agent that will run the step
    #[arg(long, value_name = "HOST", value_parser = one_of::<Host>(provision::ADAPTERS))]
    adapter: Host,
    /// The folder that it will run in
    #[arg(long, value_name = "DIR")]
    workspace: PathBuf,
}

pub fn provision(
    context: &Context,
    console: &mut Console,
    Provision {
        pipeline,
        step,
        adapter,
        workspace,
    }: Provision,
) -> Result<Exit> {
    let plan = provision::plan(
        &context.env,
        &context.listing(),
        &Request {
            pipeline,
            step,
            adapter,
            workspace,
        },
    )?;
    console
        .carry_out(&context.env, &plan, Ask::First)
        .map(|_| Exit::Done)
}
