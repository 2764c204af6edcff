//! `memory …`.

mod edit;
mod print;

use std::cell::LazyCell;

use clap::{Args, Subcommand};

use crate::{
    cli::{
        Exit,
        args::{SkillArg, one_of},
        console::{Ask, Console},
    },
    core::{
        agent::Listing,
        context::Context,
        learn::{
            enable,
            enable::Style,
            memory::{Memory, Tier, history, plans, plans::Masked},
            status::MemoryStatus,
        },
        sys::{env::Env, error::Result, text},
    },
};

#[derive(Subcommand)]
pub enum Command {
    /// List every learning of every skill, with the inbox on top
    List {
        /// Only this skill's
        skill: Option<String>,
    },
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
        /// Copy the learnings in as plain text, for wherever no hook reaches
        #[arg(long, conflicts_with = "portable")]
        plain: bool,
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

impl Target {
    fn resolve(&self, env: &Env, listing: &Listing) -> Result<(Memory, Tier)> {
        let memory = MemoryStatus::find(env, listing, &self.skill)?.memory;
        let tier = self.tier.unwrap_or_else(|| memory.default_tier(env));
        Ok((memory, tier))
    }
}

#[derive(Args)]
pub struct Carry {
    /// Where a new file would mask a lower tier, copy that tier's learnings into it, even your own
    #[arg(long)]
    carry: bool,
    /// Let it mask them
    #[arg(long, conflicts_with = "carry")]
    no_carry: bool,
}

impl Carry {
    /// Decides what happens to learnings that a new file would mask. User-tier ones are shared only with consent.
    fn decide(&self, console: &mut Console, memory: &Memory, tier: Tier) -> Masked {
        if self.carry {
            return Masked::CarryUp;
        }
        if self.no_carry {
            return Masked::Leave;
        }
        let usual = Masked::CarryUpProjects;
        let Some(lower) = memory.would_mask(tier) else {
            return usual;
        };
        if !console.is_interactive() || !console.wants_questions() {
            return usual;
        }

        let choice = if usual.carries(lower) {
            "Carry them up? [Y/n]"
        } else {
            "Copy them into it, for all who share this project? [y/N]"
        };
        let question = format!(
            "A new {} file would mask {} in {}. {choice}",
            tier.label(),
            text::count(lower.learnings.len(), "learning"),
            lower.tier.label()
        );
        match console.prompt(&question).chars().next() {
            Some('y') => Masked::CarryUp,
            Some('n') => Masked::Leave,
            _ => usual,
        }
    }
}

pub fn run(context: &Context, console: &mut Console, command: Command) -> Result<Exit> {
    let env = &context.env;
    // The scan is lazy, since a loader blocks on `inject`, which often does not need it.
    let listing = LazyCell::new(|| context.listing());
    // Each change reads the files again once it holds the lock.
    let reread = |memory: &Memory| Memory::resolve(env, memory.name());

    match command {
        Command::List { skill } => print::list(context, console, skill.as_deref())?,
        Command::Show(args) => print::show(context, console, &args.skill)?,
        Command::Inject(args) => print::inject(context, console, &args.skill)?,
        Command::Log(target) => print::log(context, console, &target)?,
        Command::Edit {
            target,
            stdin: true,
        } => edit::from_stdin(env, &listing, console, &target)?,
        Command::Edit {
            target,
            stdin: false,
        } => edit::in_editor(env, &listing, console, &target)?,
        Command::Add {
            target,
            text,
            carry,
        } => {
            let (memory, tier) = target.resolve(env, &listing)?;
            let status = MemoryStatus::find(env, &listing, &target.skill)?;
            let masked = carry.decide(console, &memory, tier);
            console.change_learnings(env, &listing, || {
                let mut plan = plans::add(env, &reread(&memory)?, &text, tier, masked)?;
                status.note_if_unheard(&mut plan);
                Ok(plan)
            })?;
        }
        Command::Remove { target, learning } => {
            let (memory, tier) = target.resolve(env, &listing)?;
            console.change_learnings(env, &listing, || {
                let memory = reread(&memory)?;
                let file = memory.tier(tier);
                plans::remove(file, plans::choose(file, &learning)?)
            })?;
        }
        Command::Move {
            target,
            learning,
            to,
            carry,
        } => {
            let (memory, from) = target.resolve(env, &listing)?;
            let masked = carry.decide(console, &memory, to);
            console.change_learnings(env, &listing, || {
                let memory = reread(&memory)?;
                let file = memory.tier(from);
                let chosen = plans::choose(file, &learning)?;
                plans::relocate(env, &memory, file, chosen, to, masked)
            })?;
        }
        Command::Repair(args) => {
            let memory = MemoryStatus::find(env, &listing, &args.skill)?.memory;
            console.change_learnings(env, &listing, || plans::repair(env, &reread(&memory)?))?;
        }
        Command::Enable {
            skill,
            portable,
            plain,
        } => {
            let style = if portable {
                Style::Portable
            } else if plain {
                Style::Plain
            } else {
                Style::Skilldeck
            };
            let plan = enable::plan(env, &listing, &listing.find(env, &skill)?, style)?;
            console.carry_out(env, &plan, Ask::First)?;
        }
        Command::Restore { target, commit } => {
            let (memory, tier) = target.resolve(env, &listing)?;
            console.change_learnings(env, &listing, || {
                history::restore(env, &memory.tier(tier).path, &commit)
            })?;
        }
    }
    Ok(Exit::Done)
}
