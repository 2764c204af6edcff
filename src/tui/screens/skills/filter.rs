//! The tree's filter, and the menus for its tags and for the tree's order.

use std::collections::BTreeSet;

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{CaseMatching, Normalization, Pattern},
};
use strum::IntoEnumIterator;

use crate::{
    core::{
        agent::{Agent, Scope, Skill, Status},
        inspect::deck::marks::Marks,
        measure::optimize::OptimizationState,
        review::FactKind,
    },
    tui::{
        dialogs::{Item, Menu},
        insights::Insights,
        messages::{SkillOrder, SkillsMessage},
        snapshot::Snapshot,
        step::Step,
        text::span,
        theme,
    },
};

/// The menu lists no more sources than this. Any other can be typed.
const SOURCES_OFFERED: usize = 50;

/// A word of the filter that selects by a property, and not by the name.
#[derive(Debug, Clone, PartialEq, Eq, strum::Display)]
enum Tag {
    #[strum(to_string = "is:problem")]
    Problem,
    #[strum(to_string = "is:learned")]
    Learned,
    #[strum(to_string = "is:optimized")]
    Optimized,
    #[strum(to_string = "is:edited")]
    Edited,
    #[strum(to_string = "is:contested")]
    Contested,
    #[strum(to_string = "is:unused")]
    Unused,
    #[strum(to_string = "is:grave")]
    Grave,
    #[strum(to_string = "fact:{0}")]
    Fact(FactKind),
    /// Part of the name of a source or a plugin, in lower case.
    #[strum(to_string = "source:{0}")]
    Source(String),
    #[strum(to_string = "status:{0}")]
    Status(Status),
    #[strum(to_string = "scope:{0}")]
    Scope(Scope),
    #[strum(to_string = "agent:{0}")]
    Agent(Agent),
}

impl Tag {
    fn all() -> Vec<Self> {
        let mut all = vec![
            Self::Problem,
            Self::Learned,
            Self::Optimized,
            Self::Edited,
            Self::Contested,
            Self::Unused,
            Self::Grave,
        ];
        all.extend(FactKind::iter().map(Self::Fact));
        all.extend(Status::iter().map(Self::Status));
        all.extend(Scope::iter().map(Self::Scope));
        all.extend(Agent::all().map(Self::Agent));
        all
    }

    /// The tags that start with this word, so that a half-typed tag already filters.
    fn starting_with(word: &str) -> Vec<Self> {
        if let Some(source) = word.strip_prefix("source:") {
            return vec![Self::Source(source.to_lowercase())];
        }
        if !word.contains(':') {
            return Vec::new();
        }
        let mut tags = Self::all();
        tags.retain(|tag| tag.to_string().starts_with(word));
        tags
    }

    fn meaning(&self) -> String {
        match self {
            Self::Problem => "has problems".into(),
            Self::Learned => "has learnings".into(),
            Self::Optimized => "has an optimized version, in any state".into(),
            Self::Edited => "was edited since it was installed".into(),
            Self::Contested => "an agent that you use picks another copy".into(),
            Self::Unused => "no transcript shows a use, and it is not too new to judge".into(),
            Self::Grave => "has a grave fact that you have not accepted".into(),
            Self::Fact(kind) => kind.meaning().into(),
            Self::Status(_) | Self::Scope(_) | Self::Source(_) => String::new(),
            Self::Agent(agent) => format!("{} loads it", agent.title()),
        }
    }

    fn holds_for(&self, skill: &Skill, marks: &Marks, insights: &Insights) -> bool {
        match self {
            Self::Problem => {
                marks.has_problem()
                    || insights
                        .diagnosed
                        .as_ref()
                        .is_some_and(|diagnosed| diagnosed.with_problems.contains(&skill.file.real))
            }
            Self::Learned => marks.learnings > 0,
            Self::Optimized => marks.optimization != OptimizationState::Raw,
            Self::Edited => marks.is_edited,
            Self::Grave => insights.reach.found_in(skill).is_grave,
            Self::Fact(kind) => insights.reach.found_in(skill).kinds.contains(*kind),
            Self::Contested => !skill.contested.is_empty(),
            Self::Status(status) => skill.status() == *status && !skill.is_second_copy(),
            Self::Scope(scope) => skill.scope() == *scope,
            Self::Agent(agent) => skill.agents.contains(*agent),
            Self::Unused => insights.uses(skill).is_some_and(|uses| uses.is_unused()),
            Self::Source(part) => insights
                .survey
                .source(skill)
                .is_some_and(|source| source.to_lowercase().contains(part)),
        }
    }

    /// Returns `filter` with this tag toggled. A status, scope, agent or source tag replaces another of its kind.
    fn toggled_in(&self, filter: &str) -> String {
        let name = self.to_string();
        let replaced_prefix = match self {
            Self::Status(_) => "status:",
            Self::Scope(_) => "scope:",
            Self::Agent(_) => "agent:",
            Self::Source(_) => "source:",
            _ => &name,
        };
        let mut words: Vec<_> = filter
            .split_whitespace()
            .filter(|word| !word.starts_with(replaced_prefix))
            .collect();
        if !self.is_in(filter) {
            words.push(&name);
        }
        words.join(" ")
    }

    fn is_in(&self, filter: &str) -> bool {
        filter
            .split_whitespace()
            .any(|word| word == self.to_string())
    }
}

/// How closely a name matches the filter's words. The closer sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// It has their letters in order, with this score.
    Loose(u32),
    /// It holds each word as it was typed.
    Part,
    Start,
    Whole,
}

/// A filter, ready to be tried on many skills.
pub struct Filter {
    /// One tag of each list must hold.
    tags: Vec<Vec<Tag>>,
    /// The other words, which are matched fuzzily against the name.
    pattern: Pattern,
    /// The same words, in lower case.
    words: Vec<String>,
    matcher: Matcher,
    scratch: Vec<char>,
}

impl Filter {
    pub fn parse(text: &str) -> Self {
        let mut tags = Vec::new();
        let mut words = Vec::new();
        for word in text.split_whitespace() {
            let begun = Tag::starting_with(word);
            if begun.is_empty() {
                words.push(word);
            } else {
                tags.push(begun);
            }
        }
        let pattern = Pattern::parse(&words.join(" "), CaseMatching::Ignore, Normalization::Smart);
        Self {
            tags,
            pattern,
            words: words.into_iter().map(str::to_lowercase).collect(),
            matcher: Matcher::new(Config::DEFAULT),
            scratch: Vec::new(),
        }
    }

    /// Whether it has words other than tags, in which case it also ranks the matching skills.
    pub fn has_words(&self) -> bool {
        !self.pattern.atoms.is_empty()
    }

    /// How well a skill matches, if it passes at all.
    pub fn score(
        &mut self,
        skill: &Skill,
        marks: &Marks,
        insights: &Insights,
    ) -> Option<Closeness> {
        let holds = |tag: &Tag| tag.holds_for(skill, marks, insights);
        for alternatives in &self.tags {
            if !alternatives.iter().any(holds) {
                return None;
            }
        }
        let score = self.pattern.score(
            Utf32Str::new(skill.name(), &mut self.scratch),
            &mut self.matcher,
        )?;
        let name = skill.name().to_lowercase();
        let bare = name.rsplit(':').next().unwrap_or_default();
        Some(match self.words.as_slice() {
            [word] if name == *word || bare == word => Closeness::Whole,
            words if !words.iter().all(|word| name.contains(word)) => Closeness::Loose(score),
            [first, ..] if name.starts_with(first) || bare.starts_with(first) => Closeness::Start,
            _ => Closeness::Part,
        })
    }

    /// The positions of the graphemes in a name that match.
    pub fn matches_in(&mut self, name: &str) -> Vec<u32> {
        let mut positions = Vec::new();
        self.pattern.indices(
            Utf32Str::new(name, &mut self.scratch),
            &mut self.matcher,
            &mut positions,
        );
        positions
    }
}

/// Opens the list of the tags that select something. Choosing one adds it to the filter, or takes it out.
pub fn choose_tags(snapshot: &Snapshot, insights: &Insights, filter: &str) -> Step {
    let skills = snapshot.skills();
    let present = snapshot.deck.listing.present_agents();
    let mut tags = Tag::all();
    tags.retain(|tag| !matches!(tag, Tag::Agent(agent) if !present.contains(*agent)));
    let sources: BTreeSet<_> = skills
        .iter()
        .filter_map(|skill| insights.survey.source(skill))
        .collect();
    for source in sources.into_iter().take(SOURCES_OFFERED) {
        // A filter's words cannot hold a space.
        if let Some(last_word) = source.split_whitespace().next_back() {
            tags.push(Tag::Source(last_word.to_lowercase()));
        }
    }

    let mut items = Vec::new();
    for tag in tags {
        let count = skills
            .iter()
            .zip(&snapshot.marks)
            .filter(|(skill, marks)| tag.holds_for(skill, marks, insights))
            .count();
        if count == 0 && !tag.is_in(filter) {
            continue;
        }
        let line = [
            span(if tag.is_in(filter) { "● " } else { "  " }, theme::KEY),
            span(&format!("{count:>5}  "), theme::QUIET),
            span(&format!("{:23}", tag.to_string()), theme::PLAIN),
            span(&tag.meaning(), theme::QUIET),
        ];
        items.push(
            Item::new(line).step(Step::from(SkillsMessage::SetFilter(tag.toggled_in(filter)))),
        );
    }
    Step::open(Menu::new("Filter by", "switch", items).searchable())
}

pub fn choose_order(current: SkillOrder) -> Step {
    let choices = [
        (
            "n",
            SkillOrder::Name,
            "Folder",
            "a tree of the folders that agents read",
        ),
        (
            "s",
            SkillOrder::Source,
            "Source",
            "a tree of repositories and plugins",
        ),
        (
            "u",
            SkillOrder::Usage,
            "Usage ",
            "from your agents' transcripts",
        ),
        (
            "t",
            SkillOrder::Size,
            "Tokens",
            "what a skill costs once it is used",
        ),
        (
            "c",
            SkillOrder::Cost,
            "Cost  ",
            "its characters in the catalogue, used or not",
        ),
    ];
    let position = choices.iter().position(|(_, order, ..)| *order == current);
    let items = choices.map(|(key, order, label, remark)| {
        Item::keyed(key, label, remark, SkillsMessage::SetOrder(order).into())
    });
    Step::open(Menu::new("Group or sort by", "choose", items).with_current(position))
}
