//! The command line: it parses, calls the core, and prints.

mod args;
mod commands;
mod console;
mod help;
mod json;
mod remedies;

use std::{io::IsTerminal, path::Path, process::ExitCode};

use clap::FromArgMatches;

use self::{
    args::{Cli, Command, Global},
    commands::{
        activity, author, bench, catalog, diagnose, eval, hook, install, lifecycle, list, memory,
        meta, optimize, optimized, reflect, render, restore, search, source, update, usage, wave,
    },
    console::Console,
};
use crate::{
    cli::commands::{adopt, sets},
    core::{
        agent::View,
        change,
        context::Context,
        demo::Demo,
        sys::{
            env::Env,
            error::{Error, ErrorKind, Result},
        },
    },
};

/// How a command ended, if it did not end with an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done,
    /// The command found a problem or rejected a candidate. The exit code is 1.
    NotOk,
}

impl Exit {
    fn ok_if(is_ok: bool) -> Self {
        if is_ok { Self::Done } else { Self::NotOk }
    }
}

/// Opens the browser, in the view given with `--host` if there is one.
pub type Browse = fn(Context, Option<View>) -> Result<()>;

/// Runs the program with the process's own arguments.
pub fn run(browse: Browse) -> ExitCode {
    let Cli { global, command } =
        Cli::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit());
    let mut console = Console::new(&global);
    let outcome = start(&global, command, &mut console, browse);
    match console.finish().and(outcome) {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::NotOk) => ExitCode::from(1),
        Err(error) => {
            console.error(&error);
            match error.kind {
                ErrorKind::Failed => ExitCode::from(2),
                _ => ExitCode::from(1),
            }
        }
    }
}

fn start(
    global: &Global,
    command: Option<Command>,
    console: &mut Console,
    browse: Browse,
) -> Result<Exit> {
    let env = || {
        Env::new(
            global.folder.as_deref().unwrap_or(Path::new(".")),
            std::env::vars_os(),
        )
    };

    global.ensure_consistent()?;
    if global.wants_annotations()
        && !matches!(
            command,
            Some(Command::Check(_) | Command::Doctor(_) | Command::Review(_))
        )
    {
        return Err(
            Error::failed("only `check`, `doctor` and `review` can print annotations")
                .hint("Leave out --format github."),
        );
    }

    // These commands must work even if the settings are broken.
    match &command {
        Some(Command::Completions(args)) => return meta::completions(console, args),
        Some(Command::Man) => return meta::man(console),
        Some(Command::Hook(hook::Command::FromAgent(call))) => {
            return Ok(hook::serve(console, env(), call));
        }
        _ => {}
    }

    // The demo's temporary files are deleted when this is dropped.
    let demo = if global.demo {
        Some(Demo::unpack(std::env::vars_os())?)
    } else {
        None
    };
    let context = match &demo {
        Some(demo) => demo.context.clone(),
        None => Context::new(env()?)?,
    };
    let context = global.apply_to(context);
    if !console.dry_run {
        change::clear_leftovers(&context.env);
    }

    if command.is_none() && has_screen() && !console.wants_json {
        browse(context, global.host)?;
        return Ok(Exit::Done);
    }
    dispatch(command.unwrap_or(Command::List), &context, console)
}

fn has_screen() -> bool {
    std::io::stdin().is_terminal()
        && std::io::stdout().is_terminal()
        && console::takes_escape_codes()
}

fn dispatch(command: Command, context: &Context, console: &mut Console) -> Result<Exit> {
    match command {
        Command::List => list::list(context, console),
        Command::Show(args) => list::show(context, console, &args),
        Command::Render(args) => render::run(context, console, &args),
        Command::Catalog(args) => catalog::run(context, console, &args),
        Command::Check(args) => diagnose::check(context, console, &args),
        Command::Doctor(args) => diagnose::doctor(context, console, &args),
        Command::Review(args) => commands::review::run(context, console, &args),
        Command::Search(args) => search::run(context, console, &args),
        Command::Usage => usage::run(context, console),
        Command::Activity(args) => activity::run(context, console, args),
        Command::Eval(args) => eval::run(context, console, &args),
        Command::Memory(args) => memory::run(context, console, args),
        Command::Context => reflect::project_context(context, console),
        Command::Reflect(args) => reflect::run(context, console, args),
        Command::Hook(hook::Command::FromUser(args)) => hook::register(context, console, &args),
        Command::New(args) => lifecycle::new(context, console, args),
        Command::Add(args) => install::add(context, console, args),
        Command::Adopt(args) => adopt::run(context, console, &args),
        Command::Set(command) => sets::run(context, console, command),
        Command::Update(args) => update::run(context, console, &args),
        Command::Restore(args) => restore::restore(context, console, args),
        Command::Export(args) => restore::export(context, console, &args),
        Command::Source(args) => source::run(context, console, args),
        Command::Move(args) => lifecycle::relocate(context, console, &args),
        Command::Split(args) => author::split(context, console, args),
        Command::Pack(args) => author::pack(context, console, args),
        Command::Remove(args) => lifecycle::remove(context, console, &args),
        Command::Enable(args) => lifecycle::enable(context, console, args),
        Command::Disable(args) => lifecycle::disable(context, console, args),
        Command::Preflight(args) => wave::preflight(context, console, &args),
        Command::Provision(args) => wave::provision(context, console, args),
        Command::ScoreSkill(args) => optimized::score(context, console, &args),
        Command::Bench(args) => bench::run(context, console, &args),
        Command::Optimize(args) => optimize::run(context, console, &args),
        Command::OptimizedStatus(args) => optimized::status(context, console, &args),
        Command::Build(args) => optimized::build(context, console, &args),
        Command::Undo(args) => lifecycle::undo(context, console, &args),
        Command::Completions(_) | Command::Man | Command::Hook(hook::Command::FromAgent(_)) => {
            unreachable!("`start` answers these before it reads the settings")
        }
    }
}
