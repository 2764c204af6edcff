//! What happened with each skill: its uses in all conversations, and what the person typed around them.

mod explain;
mod filter;
mod history;
mod objection;
mod which_skill;

use std::{cmp::Reverse, sync::Arc};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

use self::which_skill::SkillFinder;
pub use self::{
    explain::{Scene, Speaker},
    filter::Filter,
    history::{History, Recorded},
    objection::in_turn as objection_in,
    which_skill::{UsedSkill, loaded_file},
};
use crate::core::{
    agent::{
        Agent, Listing,
        running::transcript::{How, Turn, TurnKind, Use},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        hash,
        monitor::Monitor,
        remedy::Remedy,
    },
};

/// How many of the person's turns after a use count as being about it.
const TURNS_AFTER: usize = 5;
const ID_LENGTH: usize = 10;

#[derive(Debug, Default)]
pub struct Activity {
    pub history: History,
    /// The newest first.
    pub uses: Vec<SkillUse>,
    /// The newest first.
    pub requests: Vec<UserRequest>,
}

/// A point in a conversation.
#[derive(Debug, Clone)]
pub struct Moment {
    /// It stays the same for as long as the transcript is there.
    pub id: String,
    pub agent: Agent,
    pub at: Timestamp,
    pub recorded: Arc<Recorded>,
    /// The position of the turn with the person's request.
    request: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct SkillUse {
    pub moment: Moment,
    pub skill: UsedSkill,
    /// Its position among the conversation's uses.
    position: usize,
    /// The positions of the person's next turns.
    after: Vec<usize>,
    pub objections: Vec<Objection>,
}

#[derive(Debug, Clone)]
pub struct Objection {
    /// The position of its turn.
    turn: usize,
    /// They are empty for an interrupt.
    pub words: String,
    /// Objections to one skill that say the same have the same number.
    pub group: usize,
    /// In how many conversations that was said.
    pub conversations: usize,
}

/// Something that the person typed, with the skills that it led to.
#[derive(Debug, Clone)]
pub struct UserRequest {
    pub moment: Moment,
    pub skills: Vec<Arc<str>>,
}

impl Moment {
    /// What the person asked for. It is empty where the transcript does not tell.
    pub fn request(&self) -> &str {
        self.request_turn().map_or("", |turn| &turn.text)
    }

    fn request_turn(&self) -> Option<&Turn> {
        self.recorded.conversation.turns.get(self.request?)
    }

    /// Whether it is from the demo's made-up conversations.
    pub fn is_sample(&self) -> bool {
        self.recorded.conversation.id().starts_with("sample-")
    }
}

impl SkillUse {
    pub fn used(&self) -> &Use {
        &self.moment.recorded.conversation.uses[self.position]
    }

    pub fn after(&self) -> impl Iterator<Item = &Turn> {
        let turns = &self.moment.recorded.conversation.turns;
        self.after.iter().map(|position| &turns[*position])
    }

    fn find_objections(&mut self) {
        for turn in self.after.iter().copied() {
            if let Some(words) = objection::in_turn(&self.moment.recorded.conversation.turns[turn])
            {
                self.objections.push(Objection {
                    turn,
                    words,
                    group: 0,
                    conversations: 1,
                });
            }
        }
    }

    /// The words from which a learning would start: the objection that came back most, or else what was said next.
    pub fn correction(&self) -> &str {
        let worded = self
            .objections
            .iter()
            .filter(|objection| !objection.words.is_empty());
        match worded.min_by_key(|objection| Reverse(objection.conversations)) {
            Some(objection) => &objection.words,
            None => {
                let first_objection = self
                    .objections
                    .first()
                    .map_or(0, |objection| objection.turn);
                let turns = &self.moment.recorded.conversation.turns;
                let mut later = self
                    .after
                    .iter()
                    .filter(|position| **position >= first_objection)
                    .map(|position| turns[*position].text.as_str());
                later.find(|text| !text.is_empty()).unwrap_or_default()
            }
        }
    }
}

impl Activity {
    pub fn read(env: &Env, listing: &Listing, monitor: &Monitor) -> Result<Self> {
        Ok(Self::of(env, listing, History::read(env, monitor)?))
    }

    pub fn of(env: &Env, listing: &Listing, history: History) -> Self {
        let mut finder = SkillFinder::new(env, listing);
        let mut uses: IndexMap<String, SkillUse> = IndexMap::new();
        let mut requests = IndexMap::new();
        for recorded in history.transcripts() {
            let Some(agent) = recorded.conversation.agent else {
                continue;
            };
            let own_uses = uses_in(recorded, agent, &mut finder);
            for request in requests_in(recorded, agent, &own_uses) {
                requests.entry(request.moment.id.clone()).or_insert(request);
            }
            // A fork copies a use, and the copy after which more was said is kept.
            for used in own_uses {
                if uses
                    .get(&used.moment.id)
                    .is_none_or(|copy| copy.after.len() < used.after.len())
                {
                    uses.insert(used.moment.id.clone(), used);
                }
            }
        }

        let mut uses: Vec<_> = uses.into_values().collect();
        uses.sort_by_key(|used| used.moment.at);
        uses.par_iter_mut().for_each(SkillUse::find_objections);
        group_objections(&mut uses);
        uses.reverse();
        let mut requests: Vec<_> = requests.into_values().collect();
        requests.sort_by_key(|request| request.moment.at);
        requests.reverse();
        Self {
            history,
            uses,
            requests,
        }
    }

    /// The uses of the last week that came after a time.
    pub fn uses_after(&self, seen: Option<Timestamp>) -> &[SkillUse] {
        let week_ago = Timestamp::now() - SignedDuration::from_hours(7 * 24);
        let since = seen.map_or(week_ago, |seen| seen.max(week_ago));
        // An objection may come long after the use that it is about.
        let is_new = |used: &SkillUse| {
            used.moment.at > since || used.after().any(|turn| turn.at > Some(since))
        };
        let recent = self.uses.partition_point(|used| used.moment.at > week_ago);
        let count = self.uses[..recent]
            .iter()
            .rposition(is_new)
            .map_or(0, |last| last + 1);
        &self.uses[..count]
    }

    /// The one moment whose id starts like this, and its use if it is one.
    pub fn find(&self, id: &str) -> Result<(&Moment, Option<&SkillUse>)> {
        let uses = self.uses.iter().map(|used| (&used.moment, Some(used)));
        let all = uses.chain(self.requests.iter().map(|request| (&request.moment, None)));
        let mut found = all.filter(|(moment, _)| !id.is_empty() && moment.id.starts_with(id));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            _ => Err(
                Error::failed(format!("no single use or request has the id {id}"))
                    .hint(Remedy::ShowActivity),
            ),
        }
    }
}

fn moment(
    recorded: &Arc<Recorded>,
    agent: Agent,
    what: &str,
    own_id: Option<&str>,
    position: usize,
    at: Option<Timestamp>,
) -> Moment {
    let identity = match own_id {
        Some(id) => format!("{agent} {id} {what}"),
        None => format!(
            "{} {position} {what}",
            recorded.transcript().key().display()
        ),
    };
    Moment {
        id: hash::of(identity)[..ID_LENGTH].to_owned(),
        agent,
        at: at.unwrap_or(recorded.changed),
        recorded: recorded.clone(),
        request: None,
    }
}

fn uses_in(recorded: &Arc<Recorded>, agent: Agent, finder: &mut SkillFinder) -> Vec<SkillUse> {
    let conversation = &recorded.conversation;
    let mut found = Vec::new();

    // This goes backwards, since what follows a use ends where the next skill loads.
    let mut end = conversation.turns.len();
    for (position, used) in conversation.uses.iter().enumerate().rev() {
        let skill = finder.of(agent, conversation, used);
        if !used.is_sure && skill.file.is_none() {
            continue;
        }
        let after: Vec<_> = (used.turns_before..end).take(TURNS_AFTER).collect();

        let moment = Moment {
            request: used.request,
            ..moment(
                recorded,
                agent,
                &format!("use {}", used.name),
                used.id.as_deref(),
                position,
                used.at,
            )
        };
        found.push(SkillUse {
            moment,
            skill,
            position,
            after,
            objections: Vec::new(),
        });
        if used.failure.is_none() {
            end = used
                .request
                .filter(|_| used.how == How::Typed)
                .unwrap_or(used.turns_before);
        }
    }
    found.reverse();
    found
}

fn requests_in(recorded: &Arc<Recorded>, agent: Agent, uses: &[SkillUse]) -> Vec<UserRequest> {
    let mut skills: HashMap<usize, Vec<Arc<str>>> = HashMap::default();
    for used in uses {
        if let Some(turn) = used.moment.request
            && used.used().failure.is_none()
        {
            skills
                .entry(turn)
                .or_default()
                .push(used.skill.name.clone());
        }
    }

    let mut requests = Vec::new();
    for (position, turn) in recorded.conversation.turns.iter().enumerate() {
        if matches!(turn.kind, TurnKind::Turn | TurnKind::MidTurn) {
            let moment = Moment {
                request: Some(position),
                ..moment(
                    recorded,
                    agent,
                    &turn.text,
                    turn.id.as_deref(),
                    position,
                    turn.at,
                )
            };
            requests.push(UserRequest {
                moment,
                skills: skills.remove(&position).unwrap_or_default(),
            });
        }
    }
    requests
}

/// Numbers the objections that say the same of one skill, and counts the conversations in which each was said.
fn group_objections(uses: &mut [SkillUse]) {
    let mut by_skill: HashMap<&UsedSkill, Vec<(&str, &mut Objection)>> = HashMap::default();
    for SkillUse {
        moment,
        skill,
        objections,
        ..
    } in uses
    {
        let conversation = moment.recorded.conversation.id();
        by_skill.entry(skill).or_default().extend(
            objections
                .iter_mut()
                .map(|objection| (conversation, objection)),
        );
    }

    for objections in by_skill.into_values() {
        let words: Vec<_> = objections
            .iter()
            .map(|(_, objection)| objection.words.as_str())
            .collect();
        let groups = objection::group(&words);
        let mut conversations: HashMap<usize, HashSet<&str>> = HashMap::default();
        for ((conversation, _), group) in objections.iter().zip(&groups) {
            conversations
                .entry(*group)
                .or_default()
                .insert(conversation);
        }
        for ((_, objection), group) in objections.into_iter().zip(groups) {
            objection.group = group;
            objection.conversations = conversations[&group].len();
        }
    }
}
