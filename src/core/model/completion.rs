//! A chat completion, in the forms that real OpenAI-compatible servers give it.

use serde::Deserialize;
use serde_json::Value;

use crate::core::sys::error::{Error, Result};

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

/// The body of a server's reply.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Completion {
    pub choices: Option<Vec<Alternative>>,
    pub usage: Option<TokenCounts>,
    pub error: Option<Complaint>,
}

impl Completion {
    /// Reads a body. One that is no completion reads as having no choices and no error.
    pub fn parse(body: &[u8]) -> Self {
        serde_json::from_slice(body).unwrap_or_default()
    }
}

/// One of the model's tries at an answer.
#[derive(Deserialize)]
pub(super) struct Alternative {
    message: Option<Answer>,
    finish_reason: Option<String>,
    error: Option<Complaint>,
}

impl Alternative {
    /// The text of the answer. It is an error if the model failed, refused or was cut off.
    pub fn finished_text(self) -> Result<String> {
        if let Some(complaint) = self.error {
            let message = format!("the model failed part of the way: {}", complaint.words());
            return Err(Error::failed(message).hint("Try again, or choose another model."));
        }
        let text = self.message.unwrap_or_default().into_text()?;

        let reason = self.finish_reason.unwrap_or_default().to_lowercase();
        if !FINISHED.contains(&reason.as_str()) {
            return Err(cut_off(&reason));
        }
        Ok(text)
    }
}

/// The error for a `finish_reason` which says that the model had not finished.
fn cut_off(reason: &str) -> Error {
    match reason {
        "length" | "max_tokens" | "model_length" => {
            Error::failed("the model's reply was cut off by its length limit")
                .hint("Use a model with a larger context.")
        }
        "content_filter" => Error::failed("the model's reply was cut off by a content filter")
            .hint("Choose another model."),
        _ => {
            let message = format!("the model's reply was cut off, for the reason \"{reason}\"");
            Error::failed(message).hint("Try again, or choose another model.")
        }
    }
}

#[derive(Default, Deserialize)]
struct Answer {
    content: Option<Content>,
    refusal: Option<String>,
}

impl Answer {
    /// All the text of the answer. It is an error if the answer, or any part of it, is a refusal.
    fn into_text(self) -> Result<String> {
        let mut refusal = self.refusal.unwrap_or_default();
        let mut text = String::new();
        match self.content {
            Some(Content::Text(whole)) => text = whole,
            Some(Content::Parts(parts)) => {
                for part in parts {
                    refusal += &part.refusal.unwrap_or_default();
                    if matches!(part.kind.as_deref(), None | Some("text" | "output_text")) {
                        text += &part.text.unwrap_or_default();
                    }
                }
            }
            None => {}
        }

        if !refusal.trim().is_empty() {
            return Err(Error::failed(format!("the model refused: {refusal}"))
                .hint("Reword the request, or choose another model."));
        }
        Ok(text)
    }
}

/// The content of an answer, as one text or as a list of parts.
#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

/// A part of an answer. Some kinds, such as reasoning, are not its text.
#[derive(Deserialize)]
struct Part {
    #[serde(rename = "type")]
    kind: Option<String>,
    text: Option<String>,
    refusal: Option<String>,
}

/// What the server has counted.
#[derive(Deserialize)]
pub(super) struct TokenCounts {
    /// How many tokens of the prompt it has read.
    pub prompt_tokens: Option<usize>,
}

/// The error in a server's reply.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Complaint {
    Text(String),
    Detailed { message: String },
    Other(Value),
}

impl Complaint {
    pub fn words(self) -> String {
        match self {
            Self::Text(message) | Self::Detailed { message } => message,
            Self::Other(value) => value.to_string(),
        }
    }
}
