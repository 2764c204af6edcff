//! What an agent's model gets once a skill is chosen, and the tools with which each agent builds that text.

pub mod arguments;
pub mod parts;
pub mod permissions;
pub(super) mod shell;

use std::ops::Range;

pub use self::{
    parts::{Origin, Part},
    shell::Shell,
};
use super::Skill;
use crate::core::{
    skill::{
        command,
        command::{Embedded, Syntax},
        frontmatter, lint,
        problem::{Code, Problem},
    },
    sys::{env::Env, text, text::Encoding},
};

/// How one agent turns a skill into a prompt.
pub struct PromptFormat {
    /// What the model gets, in a phrase for the manual.
    pub summary: &'static str,
    /// Builds the text. It runs no command, but marks each with `Origin::Pending`.
    pub render: fn(&Input) -> Rendered,
    pub commands: Commands,
}

impl PromptFormat {
    /// The format of an agent that passes the body on unchanged.
    pub(super) const VERBATIM: Self = Self {
        summary: "the body as it is",
        render: verbatim,
        commands: Commands::NotRun,
    };
}

/// Whether an agent runs the commands that are embedded in a skill.
#[derive(Clone, Copy)]
pub enum Commands {
    /// They reach the model as text.
    NotRun,
    Run(&'static dyn Shell),
    /// They run only where the person types the skill as a command.
    RunWhenTyped(&'static dyn Shell),
}

impl Commands {
    /// How the commands are run, if they ever are.
    pub fn shell(self) -> Option<&'static dyn Shell> {
        match self {
            Self::NotRun => None,
            Self::Run(shell) | Self::RunWhenTyped(shell) => Some(shell),
        }
    }
}

/// What a prompt is made from.
pub struct Input<'a> {
    pub env: &'a Env,
    pub skill: &'a Skill,
    /// The whole text of the skill's file.
    pub source: &'a str,
    /// How that file was saved.
    pub encoding: Encoding,
    /// What follows the skill's name, as typed.
    pub arguments: &'a str,
}

impl Input<'_> {
    pub fn body(&self) -> &str {
        frontmatter::body(self.source)
    }
}

/// A prompt whose commands have not run.
pub struct Rendered {
    pub parts: Vec<Part>,
    /// What the user should know about it.
    pub warnings: Vec<Problem>,
}

impl Rendered {
    /// A prompt of these parts, with a warning for each command that is withheld.
    pub(super) fn new(parts: Vec<Part>) -> Self {
        let mut warnings = Vec::new();
        for part in &parts {
            if let Origin::Withheld(script) = &part.origin {
                let message = format!(
                    "this agent would splice shell metacharacters from the arguments into `{script}`, so it is not run"
                );
                warnings.push(Problem::new(Code::UnsafeArgument, message));
            }
        }
        Self { parts, warnings }
    }

    /// A prompt that only wraps some of the skill's text, and fills nothing in.
    pub(super) fn wrapped(input: &Input, before: String, text: &str, after: String) -> Self {
        let mut rendered = Self::new(vec![
            Part::new(Origin::Frame, before),
            Part::new(Origin::Source, text),
            Part::new(Origin::Frame, after),
        ]);
        let commands = command::find(input.body(), Syntax::Spaced).len();
        if commands > 0 {
            let agent = input.skill.view.rules().title;
            let message = format!(
                "{agent} passes on {} as text, without running any",
                text::count(commands, "command")
            );
            rendered
                .warnings
                .push(Problem::new(Code::Portability, message));
        }
        rendered
    }

    /// A prompt of an agent that puts the arguments in first, and then takes any `!` before backticks for a command.
    pub(super) fn with_commands_anywhere(parts: Vec<Part>) -> Self {
        let commands = command::find(&parts::text(&parts), Syntax::Anywhere);
        Self::new(mark_commands(parts, commands))
    }

    /// Adds a warning for each command that looks like an example, but would run.
    pub(super) fn warn_of_live_examples(&mut self, input: &Input) {
        let body_start = frontmatter::layout(input.source).body;
        self.warnings
            .extend(lint::commands::live_examples(input.source, body_start));
    }
}

fn verbatim(input: &Input) -> Rendered {
    Rendered::wrapped(input, String::new(), input.body(), String::new())
}

/// Marks commands that were found after the arguments had been put in.
///
/// A command is withheld where an argument would become shell code in it.
pub(super) fn mark_commands(parts: Vec<Part>, commands: Vec<Embedded>) -> Vec<Part> {
    let spans: Vec<(Range<usize>, String)> = commands
        .into_iter()
        .map(|command| (command.span, command.script))
        .collect();
    parts::replace_with(parts, spans, |script, covered| {
        let is_unsafe = covered.iter().any(|part| {
            part.origin == Origin::Argument && arguments::has_metacharacters(&part.text)
        });
        let origin = if is_unsafe {
            Origin::Withheld(script)
        } else {
            Origin::Pending(script)
        };
        Part::new(origin, parts::text(&covered))
    })
}
