//! The global flags and the list of commands. Each command's own flags are in its file.

use std::path::PathBuf;

use clap::{
    Args, Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};

use super::commands::{
    activity, author, bench, catalog, diagnose, eval, hook, install, lifecycle, memory, meta,
    optimize, optimized, reflect, render, restore, review, search, source, update, wave,
};
use crate::{
    cli::commands::{adopt, sets},
    core::{
        agent::{
            View,
            placement::{Destination, Placement},
        },
        context::Context,
        sys::error::{Error, Result},
    },
};

/// See what your coding agent really gets from a skill, and fix it in place
#[derive(Parser)]
#[command(name = "skilldeck", version, max_term_width = 110)]
#[command(
    after_help = "Exit codes: 0 done; 1 problems, a refusal or a rejected candidate; 2 wrong usage or failure."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Work as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// See the skills as one agent does, such as claude or codex
    #[arg(long, global = true, value_name = "AGENT", hide_possible_values = true, value_parser = one_of::<View>(View::every()))]
    pub host: Option<View>,
    /// One more folder of skills; may be repeated
    #[arg(long = "root", value_name = "DIR", global = true)]
    roots: Vec<PathBuf>,
    /// For Mewbo: the capabilities that its skills may need
    #[arg(long, value_name = "A,B", value_delimiter = ',', global = true)]
    capabilities: Option<Vec<String>>,
    /// Work in a temporary world with every state on show
    #[arg(long, global = true)]
    pub demo: bool,
    /// Print JSON
    #[arg(long, visible_alias = "robot", global = true)]
    json: bool,
    /// table, json, or github for annotations in CI
    #[arg(long, global = true, hide_possible_values = true)]
    format: Option<Format>,
    /// Show the change without making it
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Do not ask before a change
    #[arg(long, short, global = true)]
    pub yes: bool,
    /// Allow a private file, or a link that leaves the project
    #[arg(long = "allow", value_name = "PATH", global = true)]
    allowed: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Json,
    Github,
}

impl Global {
    pub fn wants_json(&self) -> bool {
        self.json || self.format == Some(Format::Json)
    }

    pub fn wants_annotations(&self) -> bool {
        self.format == Some(Format::Github)
    }

    /// Refuses conflicting flags. clap misses the conflict when one comes before the subcommand and one after it.
    pub fn ensure_consistent(&self) -> Result<()> {
        if self.json && self.format.is_some_and(|format| format != Format::Json) {
            return Err(
                Error::failed("--json cannot be used with another --format").hint("Leave one out.")
            );
        }
        Ok(())
    }

    /// Puts the view, the capabilities and the roots from the flags on top of the settings.
    pub fn apply_to(&self, context: Context) -> Context {
        let view = self.host.unwrap_or(context.view);
        let mut context = context.with_view(view);
        if let Some(names) = &self.capabilities {
            let names = names.iter().map(|name| name.trim().to_owned());
            context = context.with_capabilities(names.collect());
        }
        for path in &self.allowed {
            context.env = context.env.allowing(path);
        }
        for root in &self.roots {
            context = context.with_root(root);
        }
        context
    }
}

pub fn at_least_one() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..)
}

/// Parses one of a fixed set of values, which the help and the completions then list.
pub fn one_of<T>(values: impl IntoIterator<Item = T>) -> impl TypedValueParser<Value = T>
where
    T: std::fmt::Display
        + std::str::FromStr<Err: std::error::Error + Send + Sync + 'static>
        + Clone
        + Send
        + Sync
        + 'static,
{
    PossibleValuesParser::new(values.into_iter().map(|value| value.to_string()))
        .try_map(|name| name.parse::<T>())
}

#[derive(Args)]
pub struct SkillArg {
    /// A name or a path
    pub skill: String,
}

#[derive(Args)]
pub struct PlacementArgs {
    /// Use the project's .agents/skills instead of the user's
    #[arg(long)]
    project: bool,
    /// Link it for this agent, such as claude or kiro; by default, for each that is present and needs it
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
}

impl PlacementArgs {
    pub fn into_placement(self, context: &Context) -> Result<Placement> {
        let destination = if self.project {
            Destination::Project
        } else {
            Destination::User
        };
        Ok(Placement {
            destination,
            ..Placement::for_names(&self.agents, &context.other_agents())?
        })
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// List every skill, with its status and problems
    List,
    /// Show one skill's details, and what each agent makes of it
    Show(SkillArg),
    /// Print the text that the model gets
    Render(render::Render),
    /// Print the names and descriptions that the model gets, against its budget
    Catalog(catalog::Catalog),
    /// Validate skills
    Check(diagnose::Check),
    /// Find what is wrong, and fix it
    Doctor(diagnose::Doctor),
    /// Tell what skills reach: downloads, credentials, hidden text, hosts and scripts
    Review(review::Review),
    /// Rank skills for a task
    Search(search::Search),
    /// Tell how often each skill was used, beside what it costs
    Usage,
    /// Show what happened each time a skill was used, or why it was not
    Activity(activity::ActivityArgs),
    /// See whether your agent loads a skill for the right requests
    Eval(eval::Eval),
    /// Read and change a skill's learnings
    #[command(subcommand)]
    Memory(memory::Command),
    /// SpecWeave: print the project's settings, tech stack and active increment
    Context,
    /// Find lasting corrections in transcripts, and settle the inbox
    Reflect(reflect::Reflect),
    /// Deliver learnings through the agents' hooks
    #[command(subcommand)]
    Hook(hook::Command),
    /// Create a skill from a template
    New(lifecycle::New),
    /// Install skills from a folder, an archive, a git repository or a URL
    Add(install::Add),
    /// Merge hand-made copies into one that every agent loads, and that updates
    Adopt(adopt::Adopt),
    /// Have some skills load only in the projects that want them
    #[command(subcommand)]
    Set(sets::SetCommand),
    /// Update installed skills, keeping your edits
    Update(update::Update),
    /// Install what the project's skills-lock.json names, or apply an export
    Restore(restore::Restore),
    /// Print your skills, edits and learnings as one file, for another machine
    Export(restore::Export),
    /// Keep a list of sources, to read and search without fetching
    #[command(subcommand)]
    Source(source::Command),
    /// Show the size of a skill's sections, or move one to references/
    Split(author::Split),
    /// Check a skill, and make the .skill archive that Claude's upload takes
    Pack(author::Pack),
    /// Remove skills
    Remove(lifecycle::Skills),
    /// Move skills to the project, or to your own folders
    Move(lifecycle::Move),
    /// Switch skills on in the agents' own settings, or link them for an agent
    Enable(lifecycle::Enable),
    /// Switch skills off in the agents' own settings
    Disable(lifecycle::Skills),
    /// Wave: check that every skill of a pipeline is there
    Preflight(wave::Preflight),
    /// Wave: copy a step's skills into a workspace
    Provision(wave::Provision),
    /// SpecMem: give a skill's static score
    ScoreSkill(SkillArg),
    /// Run a skill's tasks through an agent, to see whether the skill helps
    Bench(bench::BenchArgs),
    /// Try a better or shorter text for a skill
    Optimize(Box<optimize::Optimize>),
    /// SpecMem: tell the state of each skill's optimized version
    OptimizedStatus(optimized::Status),
    /// SpecMem: write its agent_memory.json; also make missing search vectors
    Build(optimized::Build),
    /// Take back the last change to this project or to your own folders
    Undo(lifecycle::Undo),
    /// Print a shell's completions
    Completions(meta::Completions),
    /// Print the manual page
    Man,
}
