//! Choosing among uses and requests.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp, civil::Date, tz::TimeZone};

use super::{Moment, SkillUse, UserRequest};
use crate::core::{
    agent::{Agent, Skill},
    sys::{
        env::Env,
        error::{Error, Result},
        text::regex,
    },
};

#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// A skill's name, and its real file if it is installed.
    skill: Option<(String, Option<PathBuf>)>,
    /// A folder that holds the conversation's own, or else a part of that one's path.
    pub project: Option<PathBuf>,
    pub agent: Option<Agent>,
    pub since: Option<Timestamp>,
    pub only_objections: bool,
    pub only_failures: bool,
    /// Whether to keep only the uses with an objection or a failure.
    pub only_amiss: bool,
    /// In lower case. Each must be in what the person typed, or in the skill's name.
    words: Vec<String>,
}

impl Filter {
    /// Reads words, and the tags `skill:`, `project:`, `agent:`, `since:` and `is:`. A tag that is still being typed
    /// lets all through.
    pub fn typed(env: &Env, text: &str) -> Self {
        let mut filter = Self::default();
        for word in text.split_whitespace() {
            match word.split_once(':') {
                Some(("skill" | "project", "")) => {}
                Some(("skill", name)) => filter.skill = Some((name.to_owned(), None)),
                Some(("project", "this")) => filter.project = Some(env.project().to_owned()),
                Some(("project", part)) => filter.project = Some(part.into()),
                Some(("agent", name)) => filter.agent = name.parse().ok(),
                Some(("since", time)) => filter.since = Self::time(time).ok(),
                Some(("is", what)) => {
                    filter.only_objections |= what == "objection";
                    filter.only_failures |= what == "failed";
                    filter.only_amiss |= what == "amiss";
                }
                _ => filter.words.push(word.to_lowercase()),
            }
        }
        filter
    }

    /// Reads a day such as `2026-12-01`, or an age such as `12h`, `7d` or `2w`.
    pub fn time(written: &str) -> Result<Timestamp> {
        let hours = regex!(r"^([0-9]{1,4})([hdw])$")
            .captures(written)
            .and_then(|age| {
                let count: i64 = age[1].parse().ok()?;
                Some(
                    count
                        * match &age[2] {
                            "h" => 1,
                            "d" => 24,
                            _ => 7 * 24,
                        },
                )
            });
        if let Some(hours) = hours {
            return Ok(Timestamp::now() - SignedDuration::from_hours(hours));
        }
        let start_of_day = written
            .parse::<Date>()
            .and_then(|day| day.to_zoned_datetime(TimeZone::system()));
        start_of_day.map(|time| time.timestamp()).map_err(|_| {
            Error::failed(format!("{written} is no time"))
                .hint("Give a day such as 2026-12-01, or an age such as 12h, 7d or 2w.")
        })
    }

    pub fn with_text(self, text: &str) -> Self {
        Self {
            words: text.split_whitespace().map(str::to_lowercase).collect(),
            ..self
        }
    }

    /// Keeps the uses of one skill. One that is no longer installed goes by its name.
    pub fn with_skill(self, name: &str, installed: Option<&Skill>) -> Self {
        let skill = match installed {
            Some(skill) => (skill.name().to_owned(), Some(skill.file.real.to_path_buf())),
            None => (name.to_owned(), None),
        };
        Self {
            skill: Some(skill),
            ..self
        }
    }

    pub fn takes_use(&self, used: &SkillUse) -> bool {
        let is_of_skill = match (&self.skill, &used.skill.file) {
            (None, _) => true,
            (Some((_, Some(wanted))), Some(file)) => **file == *wanted,
            (Some((name, _)), _) => {
                *used.skill.name == *name
                    || used
                        .skill
                        .name
                        .strip_suffix(name)
                        .is_some_and(|plugin| plugin.ends_with(':'))
            }
        };
        let texts = used
            .after()
            .map(|turn| turn.text.as_str())
            .chain([&*used.skill.name]);
        is_of_skill
            && (!self.only_objections || !used.objections.is_empty())
            && (!self.only_failures || used.used().failure.is_some())
            && (!self.only_amiss || used.used().failure.is_some() || !used.objections.is_empty())
            && self.takes(&used.moment, texts)
    }

    pub fn takes_request(&self, request: &UserRequest) -> bool {
        self.takes(&request.moment, request.skills.iter().map(|name| &**name))
    }

    fn takes<'a>(&self, moment: &'a Moment, more_texts: impl Iterator<Item = &'a str>) -> bool {
        let folder = moment
            .recorded
            .conversation
            .folder()
            .unwrap_or(Path::new(""));
        let is_in_project = match &self.project {
            Some(project) if project.is_absolute() => folder.starts_with(project),
            Some(part) => folder.to_string_lossy().contains(&*part.to_string_lossy()),
            None => true,
        };
        if !is_in_project
            || self.agent.is_some_and(|agent| agent != moment.agent)
            || self.since.is_some_and(|since| moment.at < since)
        {
            return false;
        }
        if self.words.is_empty() {
            return true;
        }
        let texts: Vec<_> = more_texts.chain([moment.request()]).collect();
        let whole = texts.join("\n").to_lowercase();
        self.words.iter().all(|word| whole.contains(word))
    }
}
