//! skilldeck's hooks: putting them into an agent's settings, and answering when the agent calls them.

mod answer;
pub mod log;

use std::path::PathBuf;

use crate::core::{
    change::Plan,
    host::{
        Host,
        hooks::{HookScope, Hooks},
    },
    sys::{
        env::Env,
        error::{At, Error, Result},
        file, process,
    },
};

pub use self::answer::{answer, reflect_with_model};

/// The agent whose hooks are meant where none is named.
pub const DEFAULT_HOST: Host = Host::Claude;

/// Plans adding the hooks to an agent's settings.
pub fn plan_install(env: &Env, host: Host, scope: HookScope) -> Result<Plan> {
    let mut plan = Plan::new(format!("Install skilldeck's hooks in {}", host.title()));
    hooks_of(host)?.install(&mut plan, env, &hook_command(env)?, scope)?;
    plan.note(format!("{} then gets a skill's learnings whenever the skill is typed or called, and corrections go to the inbox.", host.title()));
    Ok(plan)
}

/// Plans taking the hooks out of an agent's settings.
pub fn plan_uninstall(env: &Env, host: Host, scope: HookScope) -> Result<Plan> {
    let mut plan = Plan::new(format!("Remove skilldeck's hooks from {}", host.title()));
    hooks_of(host)?.uninstall(&mut plan, env, scope)?;
    Ok(plan)
}

fn hooks_of(host: Host) -> Result<&'static dyn Hooks> {
    host.agent()
        .hooks
        .ok_or_else(|| Error::refused(format!("skilldeck has no hooks for {}", host.title())))
}

/// The shell command that the hooks run. It names this program by its path, unless PATH finds it.
fn hook_command(env: &Env) -> Result<String> {
    let program = this_program()?;
    let is_on_path = env
        .which("skilldeck")
        .is_some_and(|found| file::resolve(&found) == file::resolve(&program));
    let name = if is_on_path {
        "skilldeck".into()
    } else {
        process::quote(&program.to_string_lossy())
    };
    Ok(format!("{name} hook run"))
}

fn this_program() -> Result<PathBuf> {
    std::env::current_exe().at("find", "this program".as_ref())
}
