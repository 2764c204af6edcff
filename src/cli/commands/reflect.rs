//! `reflect` and `context`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Serialize;

use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Console, Stream},
    },
    core::{
        context::Context,
        learn::{
            inbox::{self, Finding, State},
            reflect::{self, Reading},
            status::MemoryStatus,
        },
        memory::Tier,
        specweave::ProjectContext,
        sys::{error::Result, outline::Tone},
        transcript,
    },
};

#[derive(Args)]
pub struct Reflect {
    #[command(subcommand)]
    settle: Option<Settle>,
    /// A Claude Code or Codex transcript; without one, the inbox is listed
    transcript: Option<PathBuf>,
    /// Read this project's latest transcripts
    #[arg(long, conflicts_with = "transcript")]
    recent: bool,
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
    let env = &context.env;
    match args.settle {
        Some(Settle::Accept {
            id,
            text,
            skill,
            tier,
        }) => {
            let skill = skill
                .map(|name| MemoryStatus::find(context, &name))
                .transpose()?
                .map(|memory_status| memory_status.memory.name().to_owned());
            let reworded = |found: Finding| Finding {
                text: text.unwrap_or(found.text),
                skill: skill.unwrap_or(found.skill),
                ..found
            };
            console.carry_out_fresh(env, || {
                reworded(inbox::find(env, &id)?).plan_accept(env, tier)
            })?;
        }
        Some(Settle::Dismiss { id }) => {
            console.carry_out_fresh(env, || inbox::find(env, &id)?.plan_dismiss(env))?
        }
        None if args.transcript.is_none() && !args.recent => {
            print(console, &inbox::waiting(env)?, "The inbox is empty.")
        }
        None => {
            let mut all = Vec::new();
            for path in args
                .transcript
                .map_or_else(|| transcript::recent(env), |path| vec![env.expand(path)])
            {
                let found =
                    console.work(|task| reflect::find(context, &path, Reading::Whole, task))?;
                found
                    .warning
                    .iter()
                    .for_each(|warning| console.warn(warning));
                all.extend(if console.dry_run {
                    found.findings
                } else {
                    found.file(env)?
                });
            }
            print(console, &all, "Nothing new was found.");
        }
    }
    Ok(Exit::Done)
}

fn print(console: &mut Console, findings: &[Finding], if_none: &str) {
    #[derive(Serialize)]
    struct Learnings<'a> {
        learnings: &'a [Finding],
    }
    if console.wants_json {
        return console.json(&Learnings {
            learnings: findings,
        });
    }
    for found in findings {
        let saved = if found.state == State::AutoSaved {
            " (saved)"
        } else {
            ""
        };
        console.styled(
            Stream::Out,
            &[
                (Tone::Warning, &found.id),
                (Tone::Plain, &format!("  {}: {}", found.skill, found.text)),
                (Tone::Good, saved),
            ],
        );
        console.styled(
            Stream::Out,
            &[(Tone::Quiet, &format!("          from \"{}\"", found.quote))],
        );
    }
    if findings.is_empty() {
        console.note(if_none);
    } else if !console.dry_run && findings.iter().any(|found| found.state == State::Waiting) {
        console.note(
            "Settle each with `skilldeck reflect accept ID` or `skilldeck reflect dismiss ID`.",
        );
    }
}

pub fn context(context: &Context, console: &mut Console) -> Result<Exit> {
    let project = ProjectContext::read(&context.env);
    project
        .warning
        .iter()
        .for_each(|warning| console.warn(warning));
    if console.wants_json {
        console.json(&project)
    } else {
        console.line(project.to_string().trim_end())
    }
    Ok(Exit::Done)
}
