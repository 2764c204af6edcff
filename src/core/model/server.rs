//! Asking an OpenAI-compatible server for a chat completion, with retries and redirects.

use std::time::Duration;

use serde::Serialize;

use super::completion::Completion;
use crate::core::{
    skill::tokens,
    sys::{
        error::{Error, Result},
        http,
        http::Reply,
        monitor::Monitor,
        text::regex,
    },
};

const OK: u16 = 200;
const UNAUTHORIZED: u16 = 401;
const FORBIDDEN: u16 = 403;
const TOO_MANY_REQUESTS: u16 = 429;
const FIRST_SERVER_ERROR: u16 = 500;
/// The redirects after which the same request is to be sent again.
const REPEATING_REDIRECTS: [u16; 2] = [307, 308];

const MAX_RETRIES: u32 = 3;
const MAX_REDIRECTS: u32 = 5;
/// The wait before the first retry, where the server names none. It doubles with each retry.
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// The longest wait that is worth sitting out before a retry.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    /// The address that the API's paths are added to.
    pub base: String,
    /// The name by which the server knows the model.
    pub model: String,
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

impl Server {
    /// Asks the model, and gives the text of its finished completion.
    /// Anything less is an error, in the server's own words where it has some.
    pub fn complete(
        &self,
        rules: &str,
        question: &str,
        key: Option<&str>,
        timeout: Duration,
        monitor: &Monitor,
    ) -> Result<String> {
        let body = self.request_body(rules, question)?;
        let reply = post(endpoint(&self.base), key, &body, timeout, monitor)?;
        if reply.status != OK {
            return Err(failure(&reply));
        }

        let completion = Completion::parse(&reply.body);
        if completion.error.is_some() {
            return Err(failure(&reply));
        }
        let choices = completion.choices.unwrap_or_default();
        let Some(choice) = choices.into_iter().next() else {
            return Err(Error::failed("the server's answer is no chat completion")
                .hint("Check OPENAI_BASE_URL; it usually ends in /v1."));
        };

        if let Some(usage) = completion.usage
            && let Some(tokens_read) = usage.prompt_tokens
        {
            let tokens_sent = tokens::estimate(rules) + tokens::estimate(question);
            warn_if_cut(tokens_read, tokens_sent, monitor);
        }
        choice.finished_text()
    }

    fn request_body(&self, rules: &str, question: &str) -> Result<Vec<u8>> {
        let request = Request {
            model: &self.model,
            messages: [
                Message {
                    role: "system",
                    content: rules,
                },
                Message {
                    role: "user",
                    content: question,
                },
            ],
        };
        serde_json::to_vec(&request)
            .map_err(|cause| Error::failed(format!("cannot write the request: {cause}")))
    }
}

/// The address of the completions. Azure's base has a query, which stays at the end.
fn endpoint(base: &str) -> String {
    let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    format!("{}/chat/completions{query}", path.trim_end_matches('/'))
}

/// Posts, retries after a transient failure, and follows a redirect within the same server.
fn post(
    mut url: String,
    key: Option<&str>,
    body: &[u8],
    timeout: Duration,
    monitor: &Monitor,
) -> Result<Reply> {
    let mut retries = 0;
    let mut redirects = 0;
    loop {
        let reply = http::post_json(&url, key, body.to_vec(), timeout, monitor)?;
        if REPEATING_REDIRECTS.contains(&reply.status)
            && redirects < MAX_REDIRECTS
            && let Some(location) = &reply.location
            && let Some(moved) = on_same_server(&url, location)
        {
            url = moved;
            redirects += 1;
            continue;
        }

        let own_wait = FIRST_WAIT * 2_u32.pow(retries);
        let wait = reply.retry_after.unwrap_or(own_wait);
        if !may_pass(&reply) || retries == MAX_RETRIES || wait > LONGEST_WAIT {
            return Ok(reply);
        }

        let status = reply.status;
        let seconds = wait.as_secs_f32().ceil();
        monitor.say(format!(
            "The server answered {status}; trying again in {seconds:.0}s"
        ));
        monitor.sleep(wait)?;
        retries += 1;
    }
}

/// The whole address of a redirect, if its scheme, host and port are those of `url`.
fn on_same_server(url: &str, location: &str) -> Option<String> {
    let scheme_host_and_port = regex!("^[^/]+//[^/?#]+");
    let origin = scheme_host_and_port.find(url)?.as_str();

    let path = location.strip_prefix(origin).unwrap_or(location);
    // After two slashes comes the name of another host.
    if !path.starts_with('/') || path.starts_with("//") {
        return None;
    }
    Some(format!("{origin}{path}"))
}

/// Whether a reply is a transient failure, which is worth a retry.
fn may_pass(reply: &Reply) -> bool {
    let is_busy_or_broken = reply.status == TOO_MANY_REQUESTS || reply.status >= FIRST_SERVER_ERROR;
    is_busy_or_broken && !is_out_of_quota(reply)
}

/// Whether the account's quota is used up. OpenAI says so with the status of a rate limit, though no wait helps.
fn is_out_of_quota(reply: &Reply) -> bool {
    String::from_utf8_lossy(&reply.body).contains("insufficient_quota")
}

fn failure(reply: &Reply) -> Error {
    let status = reply.status;
    let is_redirect = (300..400).contains(&status);
    if is_redirect && let Some(location) = &reply.location {
        let message = format!("the server answered {status}: it has moved to {location}");
        return Error::failed(message).hint(
            "If you trust that address, put it in OPENAI_BASE_URL, without /chat/completions.",
        );
    }

    let words = match Completion::parse(&reply.body).error {
        Some(complaint) => complaint.words(),
        None => String::from_utf8_lossy(&reply.body).into_owned(),
    };
    let message = if status == OK {
        format!("the server answered with an error: {words}")
    } else {
        format!("the server answered {status}: {words}")
    };
    Error::failed(message).hint(advice(reply))
}

fn advice(reply: &Reply) -> String {
    if is_out_of_quota(reply) {
        "The account's quota is used up. Check its plan and billing.".into()
    } else if matches!(reply.status, UNAUTHORIZED | FORBIDDEN) {
        "Check OPENAI_API_KEY.".into()
    } else if let Some(wait) = reply.retry_after {
        format!("Try again in {}s.", wait.as_secs())
    } else if may_pass(reply) {
        "Try again later.".into()
    } else {
        "Check the model's name and OPENAI_BASE_URL.".into()
    }
}

/// Warns where the server has read much less than was sent.
/// Ollama drops the part of a prompt that its context cannot hold, and answers as if it had read it all.
fn warn_if_cut(tokens_read: usize, tokens_sent: usize, monitor: &Monitor) {
    const SHORT_PROMPT_TOKENS: usize = 500;

    // The margin allows for the error of our estimate, and for a server that counts nothing.
    let can_tell = tokens_read > 0 && tokens_sent > SHORT_PROMPT_TOKENS;
    let three_quarters = tokens_sent / 4 * 3;
    if can_tell && tokens_read < three_quarters {
        monitor.warn(format!(
            "The server read {tokens_read} tokens of a prompt of about {tokens_sent}, so it may have cut the prompt \
             to fit the model's context. Check the reply, or give the model a larger context."
        ));
    }
}
