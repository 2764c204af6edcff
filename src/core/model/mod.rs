//! Asking a language model: an OpenAI-compatible server, a command from the user's settings, or the user's agent.

mod completion;
pub mod reply;
mod server;

use std::time::Duration;

use serde::de::DeserializeOwned;

use self::server::Server;
use crate::core::{
    agent::{
        Agent,
        running::headless::{Ending, INSIDE_CALL, Role, RunFolders, Runner},
    },
    context::{Context, settings::Settings},
    sys::{
        env::Env,
        error::{Error, Result},
        monitor::Monitor,
        process, secret, text,
    },
};

const DEFAULT_MODEL: &str = "gpt-5-mini";
const DEFAULT_BASE: &str = "https://api.openai.com/v1";
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;
const LONGEST_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;
/// The most characters of a server's or a command's error text that an error repeats.
const LONGEST_ERROR: usize = 500;

/// A model that can be asked. It holds no key: that is read from the environment at each call.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    backend: Backend,
    timeout: Duration,
}

#[derive(Debug, Clone, PartialEq)]
enum Backend {
    Server(Server),
    /// Shell code that reads the prompt on its input, and prints the reply.
    Command(String),
    /// The user's agent, with its tools off.
    Agent(Agent),
}

impl Model {
    /// The model of the user's settings. Naming one chooses the server, even where the settings have a command.
    ///
    /// Where none is set up, it is the agent that the user has agreed to, if they have.
    pub fn choose(context: &Context, name: Option<&str>) -> Result<Self> {
        let settings = &context.settings.model;
        let backend = match &settings.command {
            Some(command) if name.is_none() => Backend::Command(command.clone()),
            _ => match (choose_server(context, name), context.agent_as_model) {
                (Ok(server), _) => Backend::Server(server),
                (Err(_), Some(agent)) if name.is_none() => Backend::Agent(agent),
                (Err(error), _) => return Err(error),
            },
        };
        let seconds = settings.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let timeout = Duration::from_secs(seconds.min(LONGEST_TIMEOUT_SECONDS));
        Ok(Self { backend, timeout })
    }

    /// The agent that could stand in, if no model is set up. It needs the user's consent, since it spends their money.
    pub fn stand_in(context: &Context, named: Option<Agent>) -> Result<Option<Agent>> {
        if Self::choose(context, None).is_ok() {
            return Ok(None);
        }
        match Runner::choose(&context.env, named) {
            Ok(runner) => Ok(Some(runner.agent)),
            Err(error) if named.is_some() => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// The model to offer the user: their own, or else an installed agent.
    pub fn offered(context: &Context) -> Result<Self> {
        let agent = Self::stand_in(context, None)?;
        Self::choose(&context.with_agent_as_model(agent), None)
    }

    /// The agent that answers, if an agent stands in for the model.
    pub fn agent(&self) -> Option<Agent> {
        match self.backend {
            Backend::Agent(agent) => Some(agent),
            Backend::Server(_) | Backend::Command(_) => None,
        }
    }

    /// Where a text goes, for saying so before it is sent.
    pub fn destination(&self) -> String {
        match &self.backend {
            Backend::Server(server) => {
                secret::redact(&format!("{} at {}", server.model, server.base))
            }
            Backend::Command(command) => format!("the command `{}`", secret::redact(command)),
            Backend::Agent(agent) => {
                format!("{}, on your login and with its tools off", agent.title())
            }
        }
    }

    /// Its name in a report's `evaluator` field.
    pub fn label(&self) -> String {
        match &self.backend {
            Backend::Server(server) => format!("openai:{}", server.model),
            Backend::Command(_) => "command".into(),
            Backend::Agent(agent) => format!("agent:{agent}"),
        }
    }

    /// Asks the model, and gives its whole answer, without its reasoning or a code fence around it.
    pub fn ask(&self, env: &Env, rules: &str, question: &str, monitor: &Monitor) -> Result<String> {
        let reply = match &self.backend {
            Backend::Server(server) => {
                server.complete(rules, question, key(env), self.timeout, monitor)
            }
            Backend::Agent(agent) => self.ask_agent(env, *agent, rules, question, monitor),
            Backend::Command(script) => {
                self.run_command(env, script, format!("{rules}\n\n{question}"), monitor)
            }
        };
        let reply = reply.map_err(|error| error.reworded(|message| safe_to_show(env, message)))?;

        let reply = secret::without_own_keys(env, &reply);
        reply::answer_in(&reply).map(str::to_owned)
    }

    /// Asks the model, and gives the first JSON object of the right shape in its answer.
    pub fn ask_for<T: DeserializeOwned>(
        &self,
        env: &Env,
        rules: &str,
        question: &str,
        monitor: &Monitor,
    ) -> Result<T> {
        let answer = self.ask(env, rules, question, monitor)?;
        for (start, _) in answer.match_indices('{') {
            // Reading a stream of values lets other text follow the object.
            let mut values = serde_json::Deserializer::from_str(&answer[start..]).into_iter::<T>();
            if let Some(Ok(parsed)) = values.next() {
                return Ok(parsed);
            }
        }
        Err(
            Error::failed("the model's reply was not the JSON that was asked for")
                .hint("Try again, or choose another model."),
        )
    }

    fn ask_agent(
        &self,
        env: &Env,
        agent: Agent,
        rules: &str,
        question: &str,
        monitor: &Monitor,
    ) -> Result<String> {
        let mut place = RunFolders::new(env)?;
        let role = Role::Model { rules };
        let report =
            Runner::of(env, agent)?.run(env, &mut place, role, question, self.timeout, monitor)?;
        if report.ending != Some(Ending::Answered) {
            let message = format!("{} did not finish its reply", agent.title());
            return Err(Error::failed(message).hint("Try again."));
        }
        Ok(report.answer)
    }

    fn run_command(
        &self,
        env: &Env,
        script: &str,
        prompt: String,
        monitor: &Monitor,
    ) -> Result<String> {
        let mut command = env.command("/bin/sh");
        // An agent in print mode fires our hooks, which must not start another model call.
        command.args(["-c", "--", script]).env(INSIDE_CALL, "1");
        let output = process::run(command, Some(prompt.into()), self.timeout, monitor)
            .map_err(|error| error.reworded(|what| format!("the model command {what}")))?;
        if output.code != 0 {
            let complaint = output.complaint();
            let message = format!("the model command exited {}: {complaint}", output.code);
            return Err(
                Error::failed(message).hint("Check the command under [model] in the settings.")
            );
        }
        Ok(text::decode(&output.stdout).text.into_owned())
    }
}

/// The server and the model on it that the environment and the settings name. OpenAI's own needs a key.
fn choose_server(context: &Context, name: Option<&str>) -> Result<Server> {
    let env = &context.env;
    let settings = &context.settings.model;
    let base = env
        .var("OPENAI_BASE_URL")
        .or(settings.base_url.as_deref())
        .unwrap_or(DEFAULT_BASE);
    let base = base.trim().trim_end_matches('/');
    if base == DEFAULT_BASE && key(env).is_none() {
        let file = env.short(&Settings::path(env));
        return Err(Error::failed("no model is set up").hint(format!(
            "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server, or a command under [model] in {file}. \
             An installed agent can stand in for one. \
             Tidying needs no model."
        )));
    }

    let model = name.or(settings.name.as_deref()).unwrap_or(DEFAULT_MODEL);
    Ok(Server {
        base: base.to_owned(),
        model: model.to_owned(),
    })
}

/// A server's or a command's error text as one short line without secrets.
fn safe_to_show(env: &Env, message: &str) -> String {
    // Secrets are redacted before the text is cut, since half of one would not be recognised.
    let message = secret::redact(&secret::without_own_keys(env, message));
    text::shorten(&text::one_line(&message), LONGEST_ERROR)
}

fn key(env: &Env) -> Option<&str> {
    env.var("OPENAI_API_KEY").map(str::trim)
}
