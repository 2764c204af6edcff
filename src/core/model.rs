//! Asking a language model: an OpenAI-compatible server, or a command from the user's settings.

use std::time::Duration;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::core::{
    context::Context,
    settings::Settings,
    sys::{
        env::Env,
        error::{Error, Result},
        http::{self, Reply},
        process, secret,
        task::Task,
        text,
    },
};

const DEFAULT_MODEL: &str = "gpt-5-mini";
const DEFAULT_BASE: &str = "https://api.openai.com/v1";
const RETRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// It holds no key: that is read from the environment at each call.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    backend: Backend,
    timeout: Duration,
}

#[derive(Debug, Clone, PartialEq)]
enum Backend {
    Server { base: String, name: String },
    Command(String),
}

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: [Message<'a>; 2],
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: &'a str,
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    message: Answer,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    content: Option<String>,
}

impl Model {
    /// Naming a model chooses the server, even where the settings have a command.
    pub fn choose(context: &Context, name: Option<&str>) -> Result<Self> {
        let (env, settings) = (&context.env, &context.settings.model);
        let timeout = Duration::from_secs(settings.timeout.unwrap_or(300));
        if let Some(command) = settings.command.clone().filter(|_| name.is_none()) {
            return Ok(Self { backend: Backend::Command(command), timeout });
        }
        let base = env
            .var("OPENAI_BASE_URL")
            .or(settings.base_url.as_deref())
            .unwrap_or(DEFAULT_BASE)
            .trim()
            .trim_end_matches('/')
            .to_owned();
        if base == DEFAULT_BASE && key(env).is_none() {
            let file = env.short(&Settings::path(env));
            return Err(Error::failed("no model is set up")
                .hint(format!("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server, or a command under [model] in {file}. Tidying needs no model.")));
        }
        let name = name.or(settings.name.as_deref()).unwrap_or(DEFAULT_MODEL).to_owned();
        Ok(Self { backend: Backend::Server { base, name }, timeout })
    }

    /// Where a text goes, for saying so before it is sent.
    pub fn destination(&self) -> String {
        match &self.backend {
            Backend::Server { base, name } => secret::redact(&format!("{name} at {base}")),
            Backend::Command(command) => format!("the command `{}`", secret::redact(command)),
        }
    }

    /// For a report's `evaluator` field.
    pub fn label(&self) -> String {
        match &self.backend {
            Backend::Server { name, .. } => format!("openai:{name}"),
            Backend::Command(_) => "command".into(),
        }
    }

    /// The reply, trimmed and out of any code fence that wraps it whole.
    pub fn ask(&self, env: &Env, rules: &str, question: &str, task: &Task) -> Result<String> {
        let hide = |text: &str| {
            key(env).filter(|key| key.len() > 7).map_or_else(|| text.to_owned(), |key| text.replace(key, "[hidden]"))
        };
        let reply = match &self.backend {
            Backend::Server { base, name } => {
                let messages =
                    [Message { role: "system", content: rules }, Message { role: "user", content: question }];
                self.post(env, base, &Request { model: name, messages }, task)
            }
            Backend::Command(command) => self.pipe(env, command, format!("{rules}\n\n{question}"), task),
        };
        let reply = reply.map_err(|error| Error { message: secret::redact(&hide(&error.message)), ..error })?;
        match unwrap(&hide(&reply)) {
            "" => Err(Error::failed("the model's reply was empty").hint("Try again, or choose another model.")),
            reply => Ok(reply.to_owned()),
        }
    }

    /// The first JSON object in the reply.
    pub fn ask_for<T: DeserializeOwned>(&self, env: &Env, rules: &str, question: &str, task: &Task) -> Result<T> {
        let reply = self.ask(env, rules, question, task)?;
        let parsed = reply
            .match_indices('{')
            .find_map(|(at, _)| serde_json::Deserializer::from_str(&reply[at..]).into_iter().next()?.ok());
        parsed.ok_or_else(|| {
            Error::failed("the model's reply was not the JSON that was asked for")
                .hint("Try again, or choose another model.")
        })
    }

    fn pipe(&self, env: &Env, script: &str, prompt: String, task: &Task) -> Result<String> {
        let mut command = env.command("/bin/sh");
        // An agent in print mode fires our hooks, which must not start another model call.
        command.args(["-c", "--", script]).env(INSIDE_CALL, "1");
        let output = process::run(command, Some(prompt.into()), self.timeout, task)
            .map_err(|error| Error { message: format!("the model command {error}"), ..error })?;
        if output.code != 0 {
            let complaint = text::shorten(&output.complaint(), 400);
            return Err(Error::failed(format!("the model command exited {}: {complaint}", output.code))
                .hint("Check the command under [model] in the settings."));
        }
        Ok(text::decode(&output.stdout).text.into_owned())
    }

    fn post(&self, env: &Env, base: &str, request: &Request, task: &Task) -> Result<String> {
        let body = serde_json::to_vec(request).map_err(|cause| Error::failed(cause.to_string()))?;
        let mut attempt = 0;
        let reply = loop {
            let reply =
                http::post_json(env, &format!("{base}/chat/completions"), key(env), body.clone(), self.timeout, task)?;
            let wait = reply.retry_after.unwrap_or(Duration::from_millis(500 << attempt));
            if !matches!(reply.status, 429 | 500..) || attempt == RETRIES || wait > LONGEST_WAIT {
                break reply;
            }
            task.say(format!(
                "The server answered {}; trying again in {:.0}s",
                reply.status,
                wait.as_secs_f32().ceil()
            ));
            task.sleep(wait)?;
            attempt += 1;
        };
        if reply.status != 200 {
            return Err(refusal(&reply));
        }
        let choice = serde_json::from_slice::<Completion>(&reply.body)
            .ok()
            .and_then(|completion| completion.choices.into_iter().next());
        let choice = choice.ok_or_else(|| {
            Error::failed("the server's answer is no chat completion")
                .hint("Check OPENAI_BASE_URL; it usually ends in /v1.")
        })?;
        match choice.finish_reason.as_deref() {
            Some("length") => Err(Error::failed("the model's reply was cut off by its length limit")
                .hint("Use a model with a larger context.")),
            Some("content_filter") => {
                Err(Error::failed("the model's reply was cut off by a content filter").hint("Choose another model."))
            }
            _ => Ok(choice.message.content.unwrap_or_default()),
        }
    }
}

/// Set for a model command.
pub const INSIDE_CALL: &str = "SKILLDECK_MODEL_CALL";

fn key(env: &Env) -> Option<&str> {
    env.var("OPENAI_API_KEY").map(str::trim)
}

fn refusal(reply: &Reply) -> Error {
    #[derive(Deserialize)]
    struct Body {
        error: Detail,
    }
    #[derive(Deserialize)]
    struct Detail {
        message: String,
    }
    let said = serde_json::from_slice::<Body>(&reply.body)
        .map_or_else(|_| String::from_utf8_lossy(&reply.body).into_owned(), |body| body.error.message);
    let hint: String = match (reply.status, reply.retry_after) {
        (401 | 403, _) => "Check OPENAI_API_KEY.".into(),
        (_, Some(wait)) => format!("Try again in {}s.", wait.as_secs()),
        (429 | 500.., _) => "Try again later.".into(),
        _ => "Check the model's name and OPENAI_BASE_URL.".into(),
    };
    // Whole words only, so that a cut never leaves half a key unrecognised.
    let words: Vec<_> = said.split_whitespace().take(60).collect();
    Error::failed(format!("the server answered {}: {}", reply.status, words.join(" "))).hint(hint)
}

fn unwrap(reply: &str) -> &str {
    let reply = reply.trim();
    let reply = reply
        .strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"))
        .map_or(reply, |(_, answer)| answer.trim());
    let whole = text::regex!(r"(?s)\A(?:`{3,}|~{3,})[\w-]*[ \t]*\r?\n(.*?)\s*(?:`{3,}|~{3,})\z");
    // A sentence before and after a fenced skill is common too.
    let introduced = text::regex!(r"(?s)\A[^\n`#-][^\n`]*\s*\n`{3,}[\w-]*[ \t]*\r?\n(---.*)\n`{3,}(?:\s*\n[^`]*)?\z");
    whole
        .captures(reply)
        .or_else(|| introduced.captures(reply))
        .and_then(|parts| parts.get(1))
        .map_or(reply, |inner| inner.as_str().trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_fence_around_the_reply_goes_and_those_inside_stay() {
        let skill = "---\nname: a\n---\n```sh\nls\n```";
        for reply in [
            skill.to_owned(),
            format!("````markdown\n{skill}\n````\n"),
            format!("Here it is:\n\n```md\n{skill}\n```\n\nEnjoy."),
        ] {
            assert_eq!(super::unwrap(&reply), skill);
        }
    }
}
