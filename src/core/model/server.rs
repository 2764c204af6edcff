//! The chat completions of an OpenAI-compatible server, in the forms that real servers give them.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::{
    skill::tokens,
    sys::{
        error::{Error, Result},
        http::{self, Reply},
        task::Task,
        text::regex,
    },
};

const RETRIES: u32 = 3;
const REDIRECTS: u32 = 5;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// The values of `finish_reason` by which servers say that the model had finished.
const FINISHED: &[&str] = &[
    "",
    "stop",
    "end_turn",
    "stop_sequence",
    "end",
    "eos",
    "eos_token",
    "complete",
    "completed",
    "normal",
];

/// A model on a server.
#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    /// The address that the API's paths are added to.
    pub base: String,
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Completion {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    error: Option<Complaint>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Answer>,
    finish_reason: Option<String>,
    error: Option<Complaint>,
}

#[derive(Default, Deserialize)]
struct Answer {
    content: Option<Content>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    #[serde(rename = "type")]
    kind: Option<String>,
    text: Option<String>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: Option<usize>,
}

/// What a server says of a failure.
#[derive(Deserialize)]
#[serde(untagged)]
enum Complaint {
    Text(String),
    Detailed { message: String },
    Other(Value),
}

impl Complaint {
    fn words(self) -> String {
        match self {
            Self::Text(message) | Self::Detailed { message } => message,
            Self::Other(value) => value.to_string(),
        }
    }
}

impl Server {
    /// The text of a finished completion. Anything less is an error, in the server's own words where it has some.
    pub fn complete(
        &self,
        rules: &str,
        question: &str,
        key: Option<&str>,
        timeout: Duration,
        task: &Task,
    ) -> Result<String> {
        let messages = [
            Message {
                role: "system",
                content: rules,
            },
            Message {
                role: "user",
                content: question,
            },
        ];
        let body = serde_json::to_vec(&Request {
            model: &self.model,
            messages,
        })
        .map_err(|cause| Error::failed(format!("cannot write the request: {cause}")))?;
        let reply = post(endpoint(&self.base), key, &body, timeout, task)?;
        if reply.status != 200 {
            return Err(failure(&reply));
        }

        let completion: Completion = serde_json::from_slice(&reply.body).unwrap_or_default();
        if completion.error.is_some() {
            return Err(failure(&reply));
        }
        let Some(choice) = completion.choices.into_iter().flatten().next() else {
            return Err(Error::failed("the server's answer is no chat completion")
                .hint("Check OPENAI_BASE_URL; it usually ends in /v1."));
        };
        if let Some(read) = completion.usage.and_then(|usage| usage.prompt_tokens) {
            warn_if_cut(
                read,
                tokens::estimate(rules) + tokens::estimate(question),
                task,
            );
        }
        choice.finished_text()
    }
}

impl Choice {
    fn finished_text(self) -> Result<String> {
        if let Some(complaint) = self.error {
            return Err(Error::failed(format!(
                "the model failed part of the way: {}",
                complaint.words()
            ))
            .hint("Try again, or choose another model."));
        }
        let answer = self.message.unwrap_or_default();
        let mut refusal = answer.refusal.unwrap_or_default();
        let mut text = String::new();
        match answer.content {
            Some(Content::Text(whole)) => text = whole,
            Some(Content::Parts(parts)) => {
                for part in parts {
                    refusal.extend(part.refusal);
                    if matches!(part.kind.as_deref(), None | Some("text" | "output_text")) {
                        text.extend(part.text);
                    }
                }
            }
            None => {}
        }
        if !refusal.trim().is_empty() {
            return Err(Error::failed(format!("the model refused: {refusal}"))
                .hint("Reword the request, or choose another model."));
        }

        match self
            .finish_reason
            .unwrap_or_default()
            .to_lowercase()
            .as_str()
        {
            reason if FINISHED.contains(&reason) => Ok(text),
            "length" | "max_tokens" | "model_length" => Err(Error::failed(
                "the model's reply was cut off by its length limit",
            )
            .hint("Use a model with a larger context.")),
            "content_filter" => Err(Error::failed(
                "the model's reply was cut off by a content filter",
            )
            .hint("Choose another model.")),
            reason => Err(Error::failed(format!(
                "the model's reply was cut off, for the reason \"{reason}\""
            ))
            .hint("Try again, or choose another model.")),
        }
    }
}

/// The address of the completions. Azure's base has a query, which stays at the end.
fn endpoint(base: &str) -> String {
    let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    format!("{}/chat/completions{query}", path.trim_end_matches('/'))
}

/// Posts, tries again after a failure that may pass, and follows a redirect within the same server.
fn post(
    mut url: String,
    key: Option<&str>,
    body: &[u8],
    timeout: Duration,
    task: &Task,
) -> Result<Reply> {
    let mut retries = 0;
    let mut redirects = 0;
    loop {
        let reply = http::post_json(&url, key, body.to_vec(), timeout, task)?;
        if matches!(reply.status, 307 | 308)
            && redirects < REDIRECTS
            && let Some(moved) = reply
                .location
                .as_deref()
                .and_then(|location| on_same_server(&url, location))
        {
            url = moved;
            redirects += 1;
            continue;
        }

        let wait = reply
            .retry_after
            .unwrap_or(Duration::from_millis(500 << retries));
        let may_pass = matches!(reply.status, 429 | 500..) && !is_out_of_quota(&reply);
        if !may_pass || retries == RETRIES || wait > LONGEST_WAIT {
            return Ok(reply);
        }
        task.say(format!(
            "The server answered {}; trying again in {:.0}s",
            reply.status,
            wait.as_secs_f32().ceil()
        ));
        task.sleep(wait)?;
        retries += 1;
    }
}

/// The whole address of a redirect, if its scheme, host and port are those of `url`.
fn on_same_server(url: &str, location: &str) -> Option<String> {
    let origin = regex!("^[^/]+//[^/?#]+").find(url)?.as_str();
    let path = location.strip_prefix(origin).unwrap_or(location);
    (path.starts_with('/') && !path.starts_with("//")).then(|| format!("{origin}{path}"))
}

/// OpenAI says so with the status of a rate limit, though no wait helps.
fn is_out_of_quota(reply: &Reply) -> bool {
    String::from_utf8_lossy(&reply.body).contains("insufficient_quota")
}

fn failure(reply: &Reply) -> Error {
    if let (300..400, Some(location)) = (reply.status, &reply.location) {
        return Error::failed(format!(
            "the server answered {}: it has moved to {location}",
            reply.status
        ))
        .hint("If you trust that address, put it in OPENAI_BASE_URL, without /chat/completions.");
    }
    let complaint = serde_json::from_slice::<Completion>(&reply.body)
        .ok()
        .and_then(|body| body.error);
    let words = match complaint {
        Some(complaint) => complaint.words(),
        None => String::from_utf8_lossy(&reply.body).into_owned(),
    };
    let hint: String = match (reply.status, reply.retry_after) {
        _ if is_out_of_quota(reply) => {
            "The account's quota is used up. Check its plan and billing.".into()
        }
        (401 | 403, _) => "Check OPENAI_API_KEY.".into(),
        (_, Some(wait)) => format!("Try again in {}s.", wait.as_secs()),
        (429 | 500.., _) => "Try again later.".into(),
        _ => "Check the model's name and OPENAI_BASE_URL.".into(),
    };
    let answered = if reply.status == 200 {
        "with an error".to_owned()
    } else {
        reply.status.to_string()
    };
    Error::failed(format!("the server answered {answered}: {words}")).hint(hint)
}

/// Ollama drops the part of a prompt that its context cannot hold, and answers as if it had read it all.
fn warn_if_cut(tokens_read: usize, tokens_sent: usize, task: &Task) {
    // The margin allows for the error of our estimate, and for a server that counts nothing.
    if tokens_read > 0 && tokens_sent > 500 && tokens_read < tokens_sent / 4 * 3 {
        task.warn(format!(
            "The server read {tokens_read} tokens of a prompt of about {tokens_sent}, so it may have cut the prompt \
             to fit the model's context. Check the reply, or give the model a larger context."
        ));
    }
}
