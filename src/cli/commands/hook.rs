//! `hook …`.

use std::{io::Read, panic, path::PathBuf};

use clap::{Args, Subcommand};

use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Ask, Cell, Console},
        json, remedies,
    },
    core::{
        agent::{
            Agent,
            running::{
                hooks::{HookScope, Registration},
                transcript::format::Transcript,
            },
        },
        context::Context,
        learn::{
            hook,
            hook::{DEFAULT_AGENT, install, status::HookStatus},
        },
        sys::{
            env::Env,
            error::{At, Error, Result},
            outline::Tone,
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
    /// Add skilldeck's hooks to the agents' settings
    Install(Where),
    /// Take out skilldeck's hooks, and no others
    Uninstall(Where),
    /// Show for each agent whether the hooks are installed, trusted and able to run
    Status,
}

#[derive(Args)]
pub struct Where {
    /// Only for this agent; by default, for each that is present
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', value_parser = one_of::<Agent>(hook::agents()))]
    agents: Vec<Agent>,
    /// Use this project's settings instead of the user's
    #[arg(long)]
    project: bool,
    /// Use project files that a team can commit, which find skilldeck on PATH
    #[arg(long)]
    shared: bool,
}

impl Where {
    fn request(&self) -> install::Request {
        let scope = if self.shared {
            HookScope::Shared
        } else if self.project {
            HookScope::Project
        } else {
            HookScope::User
        };
        let mut agents = self.agents.clone();
        agents.sort();
        agents.dedup();
        install::Request { agents, scope }
    }
}

#[derive(Subcommand)]
pub enum Call {
    /// Answer one hook event from stdin; it always exits 0
    Run {
        /// The agent that sends it
        #[arg(long, value_name = "AGENT", default_value_t = DEFAULT_AGENT, value_parser = one_of::<Agent>(hook::agents()))]
        agent: Agent,
        /// Where this hook is installed, so that only one of several answers
        #[arg(long, value_parser = one_of::<HookScope>(HookScope::ALL))]
        scope: Option<HookScope>,
    },
    /// The part of the Stop hook that has to wait
    #[command(hide = true)]
    Reflect {
        transcript: PathBuf,
        session: Option<String>,
    },
}

pub fn register(context: &Context, console: &mut Console, command: &Registering) -> Result<Exit> {
    let env = &context.env;
    let outcome = match command {
        Registering::Install(place) => install::plan_install(env, &place.request())?,
        Registering::Uninstall(place) => install::plan_uninstall(env, &place.request())?,
        Registering::Status => {
            print_status(env, console);
            return Ok(Exit::Done);
        }
    };
    console.carry_out(env, &outcome.plan, Ask::First)?;
    Ok(Exit::ok_if(outcome.skipped.is_empty()))
}

fn print_status(env: &Env, console: &mut Console) {
    let all = hook::status::of_all(env);
    if console.wants_json {
        console.json(&json::learnings::Hooks::new(&all));
        return;
    }

    let in_use = all.iter().filter(|status| status.is_worth_showing());
    let rows = in_use.map(|status| status_cells(env, status)).collect();
    console.table(["AGENT", "HOOKS", "IN"], rows);
    for status in &all {
        for malformed in &status.problems {
            console.note(format!("{}: {}", status.agent, malformed.problem.message));
        }
        if let Registration::Stopped(obstacle) = &status.registration {
            console.note(format!(
                "{}: {}",
                status.agent,
                remedies::words(&obstacle.remedy)
            ));
        }
    }
}

fn status_cells(env: &Env, status: &HookStatus) -> [Cell; 3] {
    let files: Vec<_> = status.files.iter().map(|file| env.short(file)).collect();
    [
        Cell::plain(status.agent),
        Cell::new(status.tone(), status.summary()),
        Cell::new(Tone::Quiet, files.join(", ")),
    ]
}

/// Handles a hook call. Errors and panics are only logged, so that they never interrupt the agent.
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
        Call::Run { agent, scope } => {
            let mut input = Vec::new();
            std::io::stdin()
                .take(INPUT_LIMIT)
                .read_to_end(&mut input)
                .at("read", "stdin".as_ref())?;
            hook::answer(env, *agent, *scope, &input)
        }
        Call::Reflect {
            transcript,
            session,
        } => {
            let transcript = Transcript {
                path: transcript.clone(),
                session: session.clone(),
            };
            hook::reflect_later(env, &transcript)?;
            Ok(None)
        }
    }
}
