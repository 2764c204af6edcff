//! What a task expects of a run.

use serde::Serialize;

use super::pattern;
use crate::core::{agent::running::headless::Tool, skill::yaml::Yaml};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    /// The expectation in words.
    pub text: String,
    /// How much it counts beside the task's other checks.
    pub weight: f64,
    pub test: Test,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Test {
    /// A judge reads the check's text and this part of the run.
    Prose(Subject),
    /// A regular expression matches this often.
    Matches {
        pattern: String,
        subject: Subject,
        count: Count,
    },
    /// The agent has answered at all.
    Answers,
    /// This many files of the workspace match a glob.
    FileExists { glob: String, count: Count },
    /// This many of the files that the agent created match a glob.
    FileWritten { glob: String, count: Count },
    /// Such a call was made this often.
    ToolUsed { call: CallPattern, count: Count },
    /// The first call of one kind came before the first of another.
    ToolOrder {
        before: CallPattern,
        after: CallPattern,
    },
    /// A shell command in the workspace ends with this code, and prints this text.
    Command {
        script: String,
        exit_code: i32,
        prints: String,
    },
    /// It cannot be tested, for this reason.
    Unusable(String),
}

/// The calls of a tool whose arguments match a regular expression.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CallPattern {
    pub tool: Tool,
    pub input: String,
}

impl CallPattern {
    pub fn new(name: &str, input: &str) -> Self {
        Self {
            tool: Tool::named(name),
            input: pattern::translated(input),
        }
    }
}

/// The part of a run that a check is about.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Subject {
    /// The agent's last message.
    Answer,
    /// The answer, the tool calls and the files that were written.
    Everything,
    /// The list of the files that were created, with one on each line.
    FileNames,
    /// The content of the workspace's files that match a glob.
    Files {
        glob: String,
        /// Whether a check on what they must not hold fails where there is no such file. The formats differ.
        must_exist: bool,
    },
}

/// How often something has to occur.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Count {
    pub at_least: usize,
    pub at_most: Option<usize>,
}

impl Count {
    pub const SOME: Self = Self {
        at_least: 1,
        at_most: None,
    };
    pub const NONE: Self = Self::exactly(0);

    pub const fn exactly(number: usize) -> Self {
        Self {
            at_least: number,
            at_most: Some(number),
        }
    }

    pub fn allows(self, found: usize) -> bool {
        found >= self.at_least && self.at_most.is_none_or(|most| found <= most)
    }

    /// The count as it ends a sentence. It is empty for "at least once".
    fn suffix(self) -> String {
        match (self.at_least, self.at_most) {
            (1, None) | (0, Some(0)) => String::new(),
            (least, None) => format!(" at least {least} times"),
            (least, Some(most)) if least == most => format!(" exactly {least} times"),
            (least, Some(most)) => format!(" {least} to {most} times"),
        }
    }

    /// Chooses between the words for something that has to occur and for something that must not.
    fn verb(self, affirmed: &'static str, denied: &'static str) -> &'static str {
        if self == Self::NONE { denied } else { affirmed }
    }
}

impl Subject {
    fn words(&self) -> &str {
        match self {
            Self::Answer => "The answer",
            Self::Everything => "The run",
            Self::FileNames => "The list of written files",
            Self::Files { glob, .. } => glob,
        }
    }
}

impl Check {
    pub fn new(text: impl Into<String>, test: Test) -> Self {
        Self {
            text: text.into(),
            weight: 1.0,
            test,
        }
    }

    /// A check for a judge, who sees the whole run.
    pub fn prose(text: &str) -> Self {
        Self::new(text.trim(), Test::Prose(Subject::Everything))
    }

    /// A check that is named to the user, and left out.
    pub fn unusable(text: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::new(text, Test::Unusable(reason.into()))
    }

    pub fn of_unknown_type(name: &str) -> Self {
        Self::unusable(name, "skilldeck has no check of this type")
    }

    /// Names each key of a task that is not among those that are applied, or that only describe it.
    pub fn for_other_keys<'a>(
        keys: impl IntoIterator<Item = &'a String>,
        known: &[&str],
    ) -> Vec<Self> {
        let others = keys
            .into_iter()
            .filter(|key| !known.contains(&key.as_str()));
        others
            .map(|key| Self::unusable(format!("The key `{key}`"), "skilldeck does not apply it"))
            .collect()
    }

    /// Leaves the check out if it has another setting than these, since that may change what it means.
    pub fn knowing_only(self, settings: &Yaml, known: &[&str]) -> Self {
        match settings
            .entries()
            .iter()
            .find(|(key, _)| !known.contains(&key.as_str()))
        {
            Some((key, _)) if !matches!(self.test, Test::Unusable(_)) => Self::unusable(
                self.text,
                format!("skilldeck does not know its setting `{key}`"),
            ),
            _ => self,
        }
    }

    /// A search for a plain text, exactly as it is written.
    pub fn contains_exactly(subject: Subject, phrase: &str, count: Count) -> Self {
        let mut check = Self::contains(subject, phrase, count);
        if let Test::Matches { pattern, .. } = &mut check.test {
            *pattern = fancy_regex::escape(phrase).into_owned();
        }
        check
    }

    /// A check on whether the skill is loaded. It is left out, since a run without the skill cannot load it.
    pub fn on_activation() -> Self {
        Self::unusable(
            "Whether the skill is activated",
            "activation is shown, and never scored",
        )
    }

    /// A search for a plain text, in upper or lower case.
    pub fn contains(subject: Subject, phrase: &str, count: Count) -> Self {
        let verb = count.verb("contains", "does not contain");
        let text = format!("{} {verb} \"{phrase}\"", subject.words());
        if phrase.is_empty() {
            return Self::unusable(text, "it names no text to look for");
        }
        let pattern = format!("(?i){}", fancy_regex::escape(phrase));
        Self::new(
            text,
            Test::Matches {
                pattern,
                subject,
                count,
            },
        )
    }

    /// A search for a regular expression. `flags` are letters such as `i` and `s`.
    pub fn matches(subject: Subject, pattern: &str, flags: &str, count: Count) -> Self {
        let verb = count.verb("matches", "does not match");
        let text = format!("{} {verb} /{pattern}/{}", subject.words(), count.suffix());
        if pattern.is_empty() {
            return Self::unusable(text, "it has no pattern");
        }
        if let Some(flag) = flags.chars().find(|flag| !"dgimsu".contains(*flag)) {
            return Self::unusable(text, format!("skilldeck does not know its flag `{flag}`"));
        }
        let flags: String = flags.matches(['i', 'm', 's']).collect();
        let pattern = pattern::translated(pattern);
        let pattern = if flags.is_empty() {
            pattern
        } else {
            format!("(?{flags}){pattern}")
        };
        Self::new(
            text,
            Test::Matches {
                pattern,
                subject,
                count,
            },
        )
    }

    pub fn file_exists(glob: &str, count: Count) -> Self {
        let text = format!("{glob} {}", count.verb("exists", "does not exist"));
        Self::new(
            text,
            Test::FileExists {
                glob: glob.to_owned(),
                count,
            },
        )
    }

    pub fn file_written(glob: &str, count: Count) -> Self {
        let text = format!("{glob} {}", count.verb("is written", "is not written"));
        Self::new(
            text,
            Test::FileWritten {
                glob: glob.to_owned(),
                count,
            },
        )
    }

    pub fn tool_used(name: &str, input: &str, count: Count) -> Self {
        let call = CallPattern::new(name, input);
        if call.tool == Tool::Skill {
            return Self::on_activation();
        }
        let text = format!(
            "The tool {name} {}{}",
            count.verb("is used", "is not used"),
            count.suffix()
        );
        Self::new(text, Test::ToolUsed { call, count })
    }

    pub fn is_prose(&self) -> bool {
        matches!(self.test, Test::Prose(_))
    }
}
