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
        learn::{hook, registration},
        sys::{
            env::Env,
            error::{At, Error, Result},
        },
    },
};

const INPUT_LIMIT: u64 = 64 << 20;

#[derive(Subcommand)]
pub enum Command {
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
    /// Answer one hook event from stdin; it always exits 0
    Run,
    /// The part of the Stop hook that waits for a model
    #[command(hide = true)]
    Reflect { transcript: PathBuf },
}

impl Command {
    pub fn is_for_the_agent(&self) -> bool {
        matches!(self, Self::Run | Self::Reflect { .. })
    }
}

pub fn register(context: &Context, console: &mut Console, command: &Command) -> Result<Exit> {
    let plan = match *command {
        Command::Install { project } => {
            registration::plan_install(&context.env, &registration::this_program()?, project)?
        }
        Command::Uninstall { project } => registration::plan_uninstall(&context.env, project)?,
        Command::Run | Command::Reflect { .. } => unreachable!("`serve` answers these"),
    };
    console
        .carry_out(&context.env, &plan, Ask::First)
        .map(|_| Exit::Done)
}

/// Whatever goes wrong, a panic included, the agent goes on.
pub fn serve(console: &mut Console, env: Result<Env>, command: &Command) -> Exit {
    let Ok(env) = env else { return Exit::Done };
    let answer = || {
        if let Command::Reflect { transcript } = command {
            return hook::reflect_with_model(&env, transcript).map(|()| None);
        }
        let mut input = Vec::new();
        std::io::stdin()
            .take(INPUT_LIMIT)
            .read_to_end(&mut input)
            .at("read", "stdin".as_ref())?;
        hook::answer(&env, &input, &registration::this_program()?)
    };
    match panic::catch_unwind(answer).unwrap_or_else(|_| Err(Error::failed("skilldeck crashed"))) {
        Ok(answer) => answer.iter().for_each(|answer| console.json(answer)),
        Err(error) => hook::log_failure(&env, &error.message),
    }
    Exit::Done
}
