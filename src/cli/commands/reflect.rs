//! `reflect` and `context`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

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
        learn::{
            inbox,
            inbox::{Finding, State},
            memory::Tier,
            reflect,
            specweave::ProjectContext,
            status::MemoryStatus,
        },
        sys::{
            error::{Error, Result},
            outline::Tone,
        },
    },
};

#[derive(Args)]
pub struct Reflect {
    #[command(subcommand)]
    settle: Option<Settle>,
    /// An agent's transcript, or OpenCode's database or export; without one, the inbox is listed
    transcript: Option<PathBuf>,
    /// Read this project's latest transcripts
    #[arg(long, conflicts_with = "transcript")]
    recent: bool,
    /// Where no model is set up, have this agent read the transcripts instead of the rules
    #[arg(long, value_parser = one_of::<Agent>(Runner::agents()))]
    agent: Option<Agent>,
}

#[derive(Subcommand)]
enum Settle {
    /// Save a finding as a learning
    Accept {
        /// As `reflect` lists it
        id: String,
        /// Save these words instead
        #[arg(long)]
        text: Option<String>,
        /// Give it to this skill instead
        #[arg(long)]
        skill: Option<String>,
        /// By default, the one that wins
        #[arg(long, value_parser = one_of::<Tier>(Tier::ALL))]
        tier: Option<Tier>,
    },
    /// Drop a finding for good
    Dismiss {
        /// As `reflect` lists it
        id: String,
    },
}

pub fn run(context: &Context, console: &mut Console, args: Reflect) -> Result<Exit> {
    let reads = args.recent || args.transcript.is_some();
    if reads && args.settle.is_some() {
        return Err(
            Error::failed("a finding cannot be settled while transcripts are read")
                .hint("Do one after the other."),
        );
    }
    if !reads && args.agent.is_some() {
        return Err(Error::failed("--agent has nothing to read")
            .hint("Add --recent, or name a transcript."));
    }

    if let Some(settle) = args.settle {
        settle_finding(context, console, settle)?;
    } else if reads {
        let request = reflect::Request {
            transcript: args.transcript,
            dry_run: console.dry_run,
        };
        let context = match args.agent {
            Some(agent) => {
                console.note(reflect::WHAT_A_MODEL_GETS);
                console
                    .offer_agent_as_model(context, Some(agent))?
                    .with_consent_to_read()
            }
            None => context.clone(),
        };
        let findings = console.work(|monitor| reflect::run(&context, &request, monitor))?;
        print_findings(console, &findings, "Nothing new was found.");
    } else {
        let findings = inbox::waiting(&context.env)?;
        print_findings(console, &findings, "The inbox is empty.");
    }
    Ok(Exit::Done)
}

fn settle_finding(context: &Context, console: &mut Console, settle: Settle) -> Result<()> {
    let env = &context.env;
    match settle {
        Settle::Dismiss { id } => {
            console.carry_out_fresh(env, || inbox::find(env, &id)?.plan_dismiss(env))
        }
        Settle::Accept {
            id,
            text,
            skill,
            tier,
        } => {
            let listing = context.listing();
            let other_memory = match skill {
                Some(name) => Some(MemoryStatus::find(env, &listing, &name)?.memory),
                None => None,
            };
            console.change_learnings(env, &listing, || {
                let mut finding = inbox::find(env, &id)?;
                if let Some(text) = &text {
                    finding.text = text.clone();
                }
                if let Some(memory) = &other_memory {
                    finding.skill = memory.name().to_owned();
                }
                finding.plan_accept(env, tier)
            })
        }
    }
}

fn print_findings(console: &mut Console, findings: &[Finding], if_none: &str) {
    if console.wants_json {
        console.json(&json::learnings::Findings::new(findings));
        return;
    }

    for finding in findings {
        let learning = format!("  {}: {}", finding.skill, finding.text);
        let saved = if finding.state == State::AutoSaved {
            " (saved)"
        } else {
            ""
        };
        console.styled(
            Stream::Out,
            &[
                (Tone::Warning, &finding.id),
                (Tone::Plain, &learning),
                (Tone::Good, saved),
            ],
        );
        console.toned(
            Stream::Out,
            Tone::Quiet,
            &format!("          from {}", finding.describe_origin()),
        );
    }

    let has_waiting = findings
        .iter()
        .any(|finding| finding.state == State::Waiting);
    if findings.is_empty() {
        console.note(if_none);
    } else if has_waiting && !console.dry_run {
        console.note(
            "Settle each with `skilldeck reflect accept ID` or `skilldeck reflect dismiss ID`.",
        );
    }
}

pub fn project_context(context: &Context, console: &mut Console) -> Result<Exit> {
    let project = ProjectContext::read(&context.env);
    if let Some(warning) = &project.warning {
        console.warn(warning);
    }
    if console.wants_json {
        console.json(&json::learnings::ProjectContext::new(&project));
    } else {
        console.line(project.to_string().trim_end());
    }
    Ok(Exit::Done)
}
