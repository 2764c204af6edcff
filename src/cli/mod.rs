//! The command line: it parses, calls the core, and prints.

mod args;
mod commands;
mod console;
mod json;
mod remedies;

use std::{io::IsTerminal, process::ExitCode};

use clap::Parser;

use self::{
    args::{Cli, Command, Global},
    commands::{
        diagnose, hook, inspect, install, lifecycle, memory, meta, optimize, reflect, search, wave,
    },
    console::Console,
};
use crate::core::{
    change,
    context::Context,
    demo::Demo,
    sys::{
        env::Env,
        error::{ErrorKind, Result},
    },
};

/// How a command ended, short of an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done,
    /// Findings, or a rejected candidate.
    Findings,
}

impl Exit {
    fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Done }
    }
}

/// `browse` opens the browser, and is told whether the command line chose the view.
pub fn run(browse: impl FnOnce(Context, bool) -> Result<()>) -> ExitCode {
    let Cli { global, command } = Cli::parse();
    let mut console = Console::new(&global);
    let outcome = start(&global, command, &mut console, browse);
    match console.finish().and(outcome) {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::Findings) => ExitCode::from(1),
        Err(error) => {
            console.error(&error);
            ExitCode::from(if error.kind == ErrorKind::Failed {
                2
            } else {
                1
            })
        }
    }
}

fn start(
    global: &Global,
    command: Option<Command>,
    console: &mut Console,
    browse: impl FnOnce(Context, bool) -> Result<()>,
) -> Result<Exit> {
    let env = || {
        Env::new(
            global.folder.as_deref().unwrap_or(".".as_ref()),
            std::env::vars_os(),
        )
    };
    // These must work whatever state the settings are in.
    let command = match command {
        Some(Command::Completions(args)) => return meta::completions(console, &args),
        Some(Command::Man) => return meta::man(console),
        Some(Command::Hook(args)) if args.is_for_the_agent() => {
            return Ok(hook::serve(console, env(), &args));
        }
        command => command,
    };
    let demo = global
        .demo
        .then(|| Demo::unpack(std::env::vars_os()))
        .transpose()?;
    let context = demo
        .as_ref()
        .map_or_else(|| Context::new(env()?), |demo| Ok(demo.context.clone()))?;
    let context = &global.apply_to(context);
    if !console.dry_run {
        change::clear_leftovers(&context.env);
    }
    let has_screen = std::io::stdin().is_terminal()
        && std::io::stdout().is_terminal()
        && console::takes_escape_codes();
    let is_interactive = has_screen && !console.wants_json;
    match command {
        None if is_interactive => {
            browse(context.clone(), global.host.is_some()).map(|()| Exit::Done)
        }
        None | Some(Command::List) => inspect::list(context, console),
        Some(Command::Show(args)) => inspect::show(context, console, &args),
        Some(Command::Render(args)) => inspect::render(context, console, &args),
        Some(Command::Catalog(args)) => inspect::catalog(context, console, &args),
        Some(Command::Check(args)) => diagnose::check(context, console, &args),
        Some(Command::Doctor(args)) => diagnose::doctor(context, console, &args),
        Some(Command::Search(args)) => search::search(context, console, &args),
        Some(Command::Usage) => search::usage(context, console),
        Some(Command::Eval(args)) => search::eval(context, console, &args),
        Some(Command::Memory(args)) => memory::run(context, console, args),
        Some(Command::Context) => reflect::context(context, console),
        Some(Command::Reflect(args)) => reflect::run(context, console, args),
        Some(Command::Hook(args)) => hook::register(context, console, &args),
        Some(Command::New(args)) => lifecycle::new(context, console, args),
        Some(Command::Add(args)) => install::add(context, console, args),
        Some(Command::Update(args)) => install::update(context, console, &args),
        Some(Command::Restore) => install::restore(context, console),
        Some(Command::Remove(args)) => lifecycle::remove(context, console, &args),
        Some(Command::Enable(args)) => lifecycle::enable(context, console, &args),
        Some(Command::Disable(args)) => lifecycle::disable(context, console, &args),
        Some(Command::Preflight(args)) => wave::preflight(context, console, &args),
        Some(Command::Provision(args)) => wave::provision(context, console, args),
        Some(Command::ScoreSkill(args)) => optimize::score(context, console, &args),
        Some(Command::Optimize(args)) => optimize::optimize(context, console, &args),
        Some(Command::OptimizedStatus(args)) => optimize::status(context, console, &args),
        Some(Command::Build(args)) => optimize::build(context, console, &args),
        Some(Command::Undo(args)) => lifecycle::undo(context, console, &args),
        Some(Command::Completions(_) | Command::Man) => unreachable!("answered above"),
    }
}
