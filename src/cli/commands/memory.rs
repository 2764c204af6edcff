//! `memory …`.

use std::{borrow::Cow, io::Read};

use clap::{Args, Subcommand};
use serde::Serialize;

use crate::{
    cli::{
        Exit,
        args::{SkillArg, one_of},
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        context::Context,
        host::lookup::Lookup,
        learn::{
            delivery::Delivery,
            enable::{self, Style},
            status::MemoryStatus,
        },
        memory::{
            Learning, Memory, Tier, TierFile, TierState,
            history::{self, Sharing, Version},
            plans::{self, Masked, Saved},
        },
        sys::{
            editor,
            error::{At, Error, Result},
            outline::{Section, Tone},
            text,
        },
    },
};

#[derive(Subcommand)]
pub enum Command {
    /// Show the three tiers, the learnings, and whether they arrive
    Show(SkillArg),
    /// Print the winning Learnings section, for a loader
    Inject(SkillArg),
    /// Add one learning
    Add {
        #[command(flatten)]
        target: Target,
        /// The rule to follow
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        carry: Carry,
    },
    /// Edit the Learnings section in your editor
    Edit {
        #[command(flatten)]
        target: Target,
        /// Read the new section from stdin instead
        #[arg(long)]
        stdin: bool,
    },
    /// Remove one learning
    Remove {
        #[command(flatten)]
        target: Target,
        /// Its number from 1, or a part of its text
        learning: String,
    },
    /// Move one learning to another tier
    Move {
        #[command(flatten)]
        target: Target,
        /// Its number from 1, or a part of its text
        learning: String,
        /// The tier to move it to
        #[arg(long, value_name = "TIER", value_parser = one_of::<Tier>(Tier::ALL))]
        to: Tier,
        #[command(flatten)]
        carry: Carry,
    },
    /// Repair a file that the one-liner cannot read, or an empty one that masks another
    Repair(SkillArg),
    /// Make a skill load its own learnings
    Enable {
        /// A name or a path
        skill: String,
        /// Write the awk one-liner, which does not need skilldeck
        #[arg(long)]
        portable: bool,
    },
    /// List the commits of a memory file
    Log(Target),
    /// Bring a memory file back from a commit
    Restore {
        #[command(flatten)]
        target: Target,
        /// As `memory log` lists it
        commit: String,
    },
}

#[derive(Args)]
pub struct Target {
    /// A name or a path
    skill: String,
    /// By default, the one that wins
    #[arg(long, visible_alias = "from", value_parser = one_of::<Tier>(Tier::ALL))]
    tier: Option<Tier>,
}

#[derive(Args)]
pub struct Carry {
    /// Where a new file would mask a lower tier, copy that tier's learnings into it
    #[arg(long)]
    carry: bool,
    /// Let it mask them
    #[arg(long, conflicts_with = "carry")]
    no_carry: bool,
}

impl Target {
    fn resolve(&self, context: &Context) -> Result<(Memory, Tier)> {
        let memory = MemoryStatus::find(context, &self.skill)?.memory;
        let tier = self
            .tier
            .unwrap_or_else(|| memory.default_tier(&context.env));
        Ok((memory, tier))
    }
}

impl Carry {
    /// Unless told otherwise it carries them, which loses nothing.
    fn decide(&self, console: &mut Console, memory: &Memory, tier: Tier) -> Masked {
        let declines = |lower: &TierFile| {
            let question = format!(
                "A new {} file would mask {} in {}. Carry them up? [Y/n]",
                tier.label(),
                text::count(lower.learnings.len(), "learning"),
                lower.tier.label()
            );
            console.is_interactive()
                && console.previews()
                && !console.dry_run
                && console.prompt(&question).starts_with('n')
        };
        if self.no_carry || !self.carry && memory.would_mask(tier).is_some_and(declines) {
            Masked::Leave
        } else {
            Masked::CarryUp
        }
    }
}

pub fn run(context: &Context, console: &mut Console, command: Command) -> Result<Exit> {
    let env = &context.env;
    // Each change reads the files again once it holds the lock.
    let fresh = |memory: &Memory| Memory::resolve(env, memory.name());
    match command {
        Command::Show(args) => show(context, console, &MemoryStatus::find(context, &args.skill)?),
        Command::Inject(args) => inject(context, console, &args.skill)?,
        Command::Add {
            target,
            text,
            carry,
        } => {
            let (memory, tier) = target.resolve(context)?;
            let masked = carry.decide(console, &memory, tier);
            console.carry_out_fresh(env, || {
                plans::add(env, &fresh(&memory)?, &text, tier, masked)
            })?;
        }
        Command::Edit { target, stdin } => edit(context, console, &target, stdin)?,
        Command::Remove { target, learning } => {
            let (memory, tier) = target.resolve(context)?;
            console.carry_out_fresh(env, || {
                fresh(&memory).and_then(|now| {
                    plans::remove(now.tier(tier), plans::choose(now.tier(tier), &learning)?)
                })
            })?;
        }
        Command::Move {
            target,
            learning,
            to,
            carry,
        } => {
            let (memory, from) = target.resolve(context)?;
            let masked = carry.decide(console, &memory, to);
            console.carry_out_fresh(env, || {
                fresh(&memory).and_then(|now| {
                    plans::relocate(
                        env,
                        &now,
                        now.tier(from),
                        plans::choose(now.tier(from), &learning)?,
                        to,
                        masked,
                    )
                })
            })?;
        }
        Command::Repair(args) => {
            let memory = MemoryStatus::find(context, &args.skill)?.memory;
            console.carry_out_fresh(env, || plans::repair(env, &fresh(&memory)?))?;
        }
        Command::Enable { skill, portable } => {
            let listing = context.listing();
            let skill = listing.find(env, &skill)?;
            let mut plan = enable::plan(
                env,
                &skill,
                if portable {
                    Style::Portable
                } else {
                    Style::Ours
                },
            )?;
            listing.note_rivals(&mut plan, env, &skill);
            console.carry_out(env, &plan, Ask::First)?;
        }
        Command::Log(target) => log(context, console, &target)?,
        Command::Restore { target, commit } => {
            let (memory, tier) = target.resolve(context)?;
            console.carry_out_fresh(env, || {
                history::restore(env, &memory.tier(tier).path, &commit)
            })?;
        }
    }
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct Shown<'a> {
    name: &'a str,
    tier: Option<Tier>,
    path: Option<Cow<'a, str>>,
    injected: Cow<'a, str>,
    learnings: Vec<Item<'a>>,
    tiers: Vec<ShownTier<'a>>,
    problems: Vec<json::Problem>,
    delivery: &'a [Delivery],
    sharing: Option<Sharing>,
}

#[derive(Serialize)]
struct ShownTier<'a> {
    tier: Tier,
    path: Cow<'a, str>,
    state: TierState,
    learnings: Vec<Item<'a>>,
}

#[derive(Serialize)]
struct Item<'a> {
    text: &'a str,
    date: Option<String>,
}

fn items(learnings: &[Learning]) -> Vec<Item<'_>> {
    learnings
        .iter()
        .map(|learning| Item {
            text: &learning.text,
            date: learning.date(),
        })
        .collect()
}

fn show(context: &Context, console: &mut Console, memory_status: &MemoryStatus) {
    let (env, memory) = (&context.env, &memory_status.memory);
    let sharing = memory.winner().and_then(|file| history::sharing(env, file));
    if console.wants_json {
        return console.json(&Shown {
            name: memory.name(),
            tier: memory.winner().map(|file| file.tier),
            path: memory.winner().map(|file| json::path(&file.path)),
            injected: String::from_utf8_lossy(&memory.injected()),
            learnings: items(memory.learnings()),
            tiers: memory
                .tiers()
                .iter()
                .map(|file| ShownTier {
                    tier: file.tier,
                    path: json::path(&file.path),
                    state: file.state,
                    learnings: items(&file.learnings),
                })
                .collect(),
            problems: json::problems(memory_status.problems.iter().cloned()),
            delivery: &memory_status.deliveries,
            sharing,
        });
    }
    let tier = |file: &TierFile| {
        let mut section = Section::new(format!(
            "{}: {} ({})",
            file.tier,
            env.short(&file.path),
            file.state
        ));
        for (learning, number) in file.learnings.iter().zip(1..) {
            section.row(
                number,
                format!(
                    "{}{}",
                    learning
                        .date()
                        .map(|date| format!("{date}  "))
                        .unwrap_or_default(),
                    learning.text
                ),
            );
        }
        section
    };
    let mut status = Section::new("Status");
    for delivery in &memory_status.deliveries {
        status.toned(
            delivery.host,
            delivery.summary(),
            if delivery.arrives {
                Tone::Good
            } else {
                Tone::Warning
            },
        );
    }
    sharing
        .into_iter()
        .for_each(|sharing| status.row("git", sharing));
    for finding in &memory_status.problems {
        finding.problem.describe(&mut status);
        status.hint(finding.problem.code.remedy());
    }
    console.sections(
        Stream::Out,
        &memory
            .tiers()
            .iter()
            .map(tier)
            .chain(
                [status]
                    .into_iter()
                    .filter(|status| !status.rows.is_empty()),
            )
            .collect::<Vec<_>>(),
    );
}

fn inject(context: &Context, console: &mut Console, name: &str) -> Result<()> {
    #[derive(Serialize)]
    struct Injected {
        text: String,
    }
    // A loader calls this while the agent waits, so Claude Code's own roots are tried before any scan.
    let memory = match Lookup::new(&context.env)
        .by_name(name)
        .filter(|skill| skill.file.loader.is_some())
    {
        Some(skill) => Memory::resolve(&context.env, &skill.memory_name())?,
        None => MemoryStatus::find(context, name)?.memory,
    };
    if let Some(fault) = memory.winner().and_then(TierFile::fault) {
        return Err(
            Error::failed(format!("the memory file was not read: {fault}"))
                .hint("Make it smaller."),
        );
    }
    if console.wants_json {
        console.json(&Injected {
            text: memory.section(),
        })
    } else {
        console.raw(&memory.section())
    }
    Ok(())
}

fn edit(context: &Context, console: &mut Console, target: &Target, from_stdin: bool) -> Result<()> {
    let (env, (memory, tier)) = (&context.env, target.resolve(context)?);
    let base = memory.tier(tier).section();
    let draft = if from_stdin {
        let mut bytes = Vec::new();
        std::io::stdin()
            .read_to_end(&mut bytes)
            .at("read", "stdin".as_ref())?;
        if bytes.is_empty() {
            return Err(Error::failed("stdin is empty, so nothing was changed")
                .hint("Send a blank line to clear every learning."));
        }
        text::decode(&bytes).text.into_owned()
    } else if editor::chosen(env).is_some() || console.is_interactive() {
        editor::edit(env, &format!("{}.md", memory.name()), &base)?
    } else {
        return Err(Error::failed("there is no editor and no terminal")
            .hint("Set EDITOR, or pass the new section with --stdin."));
    };
    let mut kept = draft.clone();
    let saved = console.carry_out_fresh(env, || match plans::save(env, memory.name(), tier, &base, &draft)? {
        Saved::Ready(plan) => Ok(plan),
        Saved::Conflict { draft, .. } => {
            kept = draft;
            Err(Error::refused("the same lines changed in the file while you edited them, so nothing was saved"))
        }
    });
    saved.map_err(|error| editor::keep_draft(env, &kept, error))
}

fn log(context: &Context, console: &mut Console, target: &Target) -> Result<()> {
    #[derive(Serialize)]
    struct Log {
        commits: Vec<Version>,
    }
    let (memory, tier) = target.resolve(context)?;
    let commits = history::log(&context.env, &memory.tier(tier).path)?;
    if console.wants_json {
        console.json(&Log { commits });
    } else if commits.is_empty() {
        console.note(format!(
            "{} has not been committed.",
            context.env.short(&memory.tier(tier).path)
        ));
    } else {
        commits.iter().for_each(|version| {
            console.line(format!(
                "{}  {}  {}  {}",
                version.short(),
                version.date.strftime("%F"),
                version.author,
                version.subject
            ))
        });
    }
    Ok(())
}
