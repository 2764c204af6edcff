//! Putting a moment into words: who said what, and what the agent had been offered.

use jiff::tz::TimeZone;

use super::{Moment, SkillUse};
use crate::core::{
    agent::{
        Agent, Listing, Skill,
        running::transcript::{Answer, Conversation, Detail, How, Offered, TurnKind},
    },
    sys::{
        env::Env,
        monitor::Monitor,
        outline::{Section, Tone},
        remedy::Remedy,
        secret, text,
    },
};

/// A moment, as the lines of a dialogue.
#[derive(Debug, Clone, Default)]
pub struct Scene {
    pub lines: Vec<SceneLine>,
}

#[derive(Debug, Clone)]
pub struct SceneLine {
    pub speaker: Speaker,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Speaker {
    #[strum(to_string = "you")]
    Person,
    #[strum(to_string = "you !")]
    PersonObjecting,
    Skill,
    #[strum(to_string = "skill")]
    FailedSkill,
    Agent,
    /// A remark of skilldeck's on the line before.
    #[strum(to_string = "")]
    Remark,
}

impl Speaker {
    pub fn tone(self) -> Tone {
        match self {
            Self::Person => Tone::Plain,
            Self::PersonObjecting => Tone::Warning,
            Self::Skill => Tone::Good,
            Self::FailedSkill => Tone::Bad,
            Self::Agent | Self::Remark => Tone::Quiet,
        }
    }
}

impl Moment {
    /// The conversation with whole messages and with what the agent did, which the history does not hold. Where the
    /// transcript cannot be read or has been rewritten, it is what the history has.
    pub fn in_full(&self, monitor: &Monitor) -> Conversation {
        let brief = &self.recorded.conversation;
        let is_same = |full: &Conversation| {
            full.turns.len() >= brief.turns.len() && full.uses.len() >= brief.uses.len()
        };
        let full = Conversation::read(
            &self.recorded.transcript(),
            Some(self.agent),
            Detail::Full,
            monitor,
        );
        full.ok().filter(is_same).unwrap_or_else(|| brief.clone())
    }

    /// The whole request, from the conversation in full.
    pub fn request_in<'a>(&self, full: &'a Conversation) -> &'a str {
        self.request
            .and_then(|turn| full.turns.get(turn))
            .map_or("", |turn| &turn.text)
    }

    pub fn local_time(&self, format: &str) -> String {
        self.at
            .to_zoned_datetime(TimeZone::system())
            .strftime(format)
            .to_string()
    }

    /// The agent, the folder and the time.
    pub fn heading(&self, env: &Env) -> String {
        let mut parts = vec![self.agent.to_string()];
        parts.extend(
            self.recorded
                .conversation
                .folder()
                .map(|folder| env.short(folder)),
        );
        parts.push(self.local_time("%a %-d %b %H:%M"));
        parts.join(" · ")
    }

    /// How much of a skill the model had been told when it got this request.
    pub fn offered(&self, listing: &Listing, skill: &Skill) -> Offered {
        match self.request_turn().and_then(|turn| turn.catalog) {
            Some(position) => self.recorded.conversation.catalogs[position]
                .offered(listing.seen_by(skill, self.agent).name()),
            None => Offered::Unknown,
        }
    }

    /// Says what the model had been offered of a skill, and what to do about that.
    pub fn explain_offer(&self, listing: &Listing, skill: &Skill) -> Section {
        let agent = self.agent.title();
        let offered = self.offered(listing, skill);
        let (words, remedy) = match offered {
            Offered::Full => (
                format!("{agent} gave the model the whole description."),
                Remedy::KeepTrigger,
            ),
            Offered::Cut => (
                format!("{agent} gave the model only the start of the description."),
                Remedy::CutCatalog,
            ),
            Offered::Name if self.agent == Agent::Codex => (
                "Codex gave the model the name alone.".to_owned(),
                Remedy::SendDescriptions,
            ),
            Offered::Name => (
                format!(
                    "{agent} gave the model the name alone: the catalogue was over its budget, or the skill was lowered."
                ),
                Remedy::CutCatalog,
            ),
            Offered::Absent => (
                format!(
                    "{agent} did not tell the model of it: it was not installed there, switched off or hidden."
                ),
                Remedy::CompareAgents,
            ),
            Offered::Unknown => (
                format!("This transcript of {agent} does not record what the model was offered."),
                Remedy::CompareAgents,
            ),
        };

        let mut section = Section::new(format!("What the model knew of {}", skill.name()));
        section.toned(offered, words, offered.tone());
        section.hint(remedy);
        section
    }
}

impl Offered {
    pub fn tone(self) -> Tone {
        match self {
            Self::Full => Tone::Good,
            Self::Cut | Self::Name => Tone::Warning,
            Self::Absent => Tone::Bad,
            Self::Unknown => Tone::Quiet,
        }
    }
}

impl Scene {
    /// A request, the skills that it led to, and the agent's answer.
    pub fn of_request(moment: &Moment, conversation: &Conversation) -> Self {
        let mut scene = Self::default();
        scene.add(Speaker::Person, moment.request_in(conversation));
        let Some(turn) = moment.request else {
            return scene;
        };
        scene.add_answer(conversation.turns.get(turn).map(|turn| &turn.answer));
        for used in conversation
            .uses
            .iter()
            .filter(|used| used.request == Some(turn) && used.is_sure)
        {
            match &used.failure {
                Some(cause) => scene.add(
                    Speaker::FailedSkill,
                    format!("{} failed: {cause}", used.name),
                ),
                None => scene.add(Speaker::Skill, format!("{} loaded", used.name)),
            }
            scene.add_answer(Some(&used.answer));
        }
        scene
    }

    /// A use, from its request to the last turn that counts as being about it.
    pub fn of_use(skill_use: &SkillUse, conversation: &Conversation) -> Self {
        let mut scene = Self::default();
        scene.add(Speaker::Person, skill_use.moment.request_in(conversation));
        let used = &conversation.uses[skill_use.position];
        match (&used.failure, used.how) {
            (Some(cause), _) => scene.add(Speaker::FailedSkill, format!("failed: {cause}")),
            (None, How::Typed) => scene.add(Speaker::Skill, "loaded, typed by you"),
            (None, How::Chosen) => scene.add(Speaker::Skill, "loaded, chosen by the model"),
        }
        if skill_use.skill.is_removed {
            scene.add(Speaker::Remark, "It is no longer installed.");
        }
        scene.add_answer(Some(&used.answer));

        for position in &skill_use.after {
            let turn = &conversation.turns[*position];
            let objection = skill_use
                .objections
                .iter()
                .find(|objection| objection.turn == *position);
            let speaker = objection.map_or(Speaker::Person, |_| Speaker::PersonObjecting);
            let lead = match turn.kind {
                TurnKind::Turn => "",
                TurnKind::MidTurn => "(while it worked) ",
                TurnKind::Refusal => "(refused) ",
                TurnKind::Interrupt => "(interrupted)",
            };
            scene.add(speaker, format!("{lead}{}", turn.text));
            if let Some(objection) = objection
                && objection.conversations > 1
            {
                let others = text::count(objection.conversations - 1, "other conversation");
                scene.add(
                    Speaker::Remark,
                    format!("You said much the same in {others}."),
                );
            }
            scene.add_answer(Some(&turn.answer));
        }
        scene
    }

    /// The lines for a model to read, each cut short, and without those that seem to hold a secret.
    pub fn for_model(&self) -> String {
        const LONGEST_LINE: usize = 1500;

        let mut lines = String::new();
        for SceneLine { speaker, text } in &self.lines {
            let label = match speaker {
                Speaker::Person | Speaker::PersonObjecting => "Person",
                Speaker::Agent => "Agent",
                Speaker::Skill | Speaker::FailedSkill | Speaker::Remark => continue,
            };
            if !secret::appears_in(text) {
                lines += &format!(
                    "{label}: {}\n",
                    text::shorten(&text::one_line(text), LONGEST_LINE)
                );
            }
        }
        lines
    }

    fn add(&mut self, speaker: Speaker, text: impl Into<String>) {
        let text = text.into();
        if !text.is_empty() {
            self.lines.push(SceneLine { speaker, text });
        }
    }

    fn add_answer(&mut self, answer: Option<&Answer>) {
        self.add(
            Speaker::Agent,
            answer.map(Answer::describe).unwrap_or_default(),
        );
    }
}
