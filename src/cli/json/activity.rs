//! The answers of `activity`.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use super::path;
use crate::core::{
    agent::{
        Agent,
        running::transcript::{How, Offered, TurnKind},
    },
    learn::{
        activity,
        activity::{Scene, SkillUse, UserRequest},
    },
};

#[derive(Serialize)]
pub struct Uses<'a> {
    pub uses: Vec<Use<'a>>,
}

#[derive(Serialize)]
pub struct Requests<'a> {
    pub requests: Vec<Request<'a>>,
}

/// The answer of `activity show`.
#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    moment: Moment<'a>,
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Moment<'a> {
    id: &'a str,
    agent: Agent,
    conversation: &'a str,
    /// The folder in which the conversation took place.
    project: Option<Cow<'a, str>>,
    time: Timestamp,
    /// The command that resumes the conversation.
    resume: Option<String>,
}

#[derive(Serialize)]
pub struct Use<'a> {
    #[serde(flatten)]
    moment: Moment<'a>,
    skill: &'a str,
    /// It is null where there is no such skill now.
    path: Option<Cow<'a, str>>,
    how: How,
    failed: bool,
    cause: Option<&'a str>,
    request: &'a str,
    objection: bool,
    after: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Turn<'a> {
    text: &'a str,
    kind: TurnKind,
}

#[derive(Serialize)]
pub struct Request<'a> {
    #[serde(flatten)]
    moment: Moment<'a>,
    text: &'a str,
    skills: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offered: Option<Offered>,
}

#[derive(Serialize)]
struct Line<'a> {
    speaker: String,
    text: &'a str,
}

impl<'a> Moment<'a> {
    fn new(moment: &'a activity::Moment) -> Self {
        let conversation = &moment.recorded.conversation;
        Self {
            id: &moment.id,
            agent: moment.agent,
            conversation: conversation.id(),
            project: conversation.folder().map(path),
            time: moment.at,
            resume: conversation.resume_command(),
        }
    }
}

impl<'a> Use<'a> {
    pub fn new(skill_use: &'a SkillUse) -> Self {
        let used = skill_use.used();
        Self {
            moment: Moment::new(&skill_use.moment),
            skill: &skill_use.skill.name,
            path: skill_use.skill.file.as_deref().map(path),
            how: used.how,
            failed: used.failure.is_some(),
            cause: used.failure.as_deref(),
            request: skill_use.moment.request(),
            objection: !skill_use.objections.is_empty(),
            after: skill_use
                .after()
                .map(|turn| Turn {
                    text: &turn.text,
                    kind: turn.kind,
                })
                .collect(),
        }
    }
}

impl<'a> Request<'a> {
    pub fn new(request: &'a UserRequest, offered: Option<Offered>) -> Self {
        Self {
            moment: Moment::new(&request.moment),
            text: request.moment.request(),
            skills: request.skills.iter().map(|name| &**name).collect(),
            offered,
        }
    }
}

impl<'a> Shown<'a> {
    pub fn new(moment: &'a activity::Moment, scene: &'a Scene) -> Self {
        let lines = scene.lines.iter().map(|line| Line {
            speaker: line.speaker.to_string(),
            text: &line.text,
        });
        Self {
            moment: Moment::new(moment),
            lines: lines.collect(),
        }
    }
}
