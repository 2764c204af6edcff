//! `hook …`.

use std::{io::Read, panic, path::PathBuf};

use clap::Subcommand;

use crate::{
    cli::{
        Exit,
        console::{Ask, Console},
    },
    core::{
        context::Context,
        host::hooks::HookScope,
        learn::hook::{self, DEFAULT_HOST},
        sys::{
            env::Env,
            error::{At, Error, Result},
        },
    },
};

/// No more bytes than this are read from an agent.
const INPUT_LIMIT: u64 = 64 << 20;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    FromUser(Registering),
    #[command(flatten)]
    FromAgent(Call),
}

#[derive(Subcommand)]
pub enum Registering {
    /// Add skilldeck's hooks to Claude Code's settings
    Install {
        /// Use the project's local settings instead of the user's
        #[arg(long)]
        project: bool,
    },
    /// Take out skilldeck's hooks, and no others
    Uninstall {
        /// Use the project's local settings instead of the user's
        #[arg(long)]
        project: bool,
    },
}

#[derive(Subcommand)]
pub enum Call {
    /// Answer one hook event from stdin; it always exits 0
    Run,
    /// The part of the Stop hook that waits for a model
    #[command(hide = true)]
    Reflect { transcript: PathBuf },
}

pub fn register(context: &Context, console: &mut Console, command: &Registering) -> Result<Exit> {
    let env = &context.env;
    let scope = |project| {
        if project {
            HookScope::Project
        } else {
            HookScope::User
        }
    };
    let plan = match *command {
        Registering::Install { project } => hook::plan_install(env, DEFAULT_HOST, scope(project))?,
        Registering::Uninstall { project } => {
            hook::plan_uninstall(env, DEFAULT_HOST, scope(project))?
        }
    };
    console.carry_out(env, &plan, Ask::First)?;
    Ok(Exit::Done)
}

/// Answers an agent. Whatever goes wrong, a panic included, is only logged, so that the agent goes on.
pub fn serve(console: &mut Console, env: Result<Env>, call: &Call) -> Exit {
    let Ok(env) = env else {
        return Exit::Done;
    };
    match panic::catch_unwind(|| reply_to(&env, call)) {
        Ok(Ok(Some(reply))) => console.raw(&format!("{reply}\n")),
        Ok(Ok(None)) => {}
        Ok(Err(Error { message, .. })) => hook::log::add(&env, &message),
        Err(_) => hook::log::add(&env, "skilldeck crashed"),
    }
    Exit::Done
}

fn reply_to(env: &Env, call: &Call) -> Result<Option<String>> {
    match call {
        Call::Run => {
            let mut input = Vec::new();
            std::io::stdin()
                .take(INPUT_LIMIT)
                .read_to_end(&mut input)
                .at("read", "stdin".as_ref())?;
            hook::answer(env, DEFAULT_HOST, &input)
        }
        Call::Reflect { transcript } => {
            hook::reflect_with_model(env, transcript)?;
            Ok(None)
        }
    }
}
