//! Which skills the tree shows, and in what order.

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{CaseMatching, Normalization, Pattern},
};
use strum::IntoEnumIterator;

use crate::core::{
    deck::Marks,
    host::{Host, Scope, Skill, Status},
    optimize::OptimizationState,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    #[default]
    Name,
    Usage,
    Cost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Tag {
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
    #[strum(to_string = "status:{0}")]
    Status(Status),
    #[strum(to_string = "scope:{0}")]
    Scope(Scope),
    #[strum(to_string = "host:{0}")]
    Host(Host),
}

impl Tag {
    pub fn all() -> impl Iterator<Item = Self> {
        let own = [
            Self::Problem,
            Self::Learned,
            Self::Optimized,
            Self::Edited,
            Self::Contested,
        ]
        .into_iter();
        own.chain(Status::iter().map(Self::Status))
            .chain(Scope::iter().map(Self::Scope))
            .chain(Host::all().map(Self::Host))
    }

    pub fn meaning(self) -> String {
        match self {
            Self::Problem => "has problems".into(),
            Self::Learned => "has learnings".into(),
            Self::Optimized => "has an artifact, in any state".into(),
            Self::Edited => "was edited since it was installed".into(),
            Self::Contested => "a present host picks another copy".into(),
            Self::Status(_) | Self::Scope(_) => String::new(),
            Self::Host(host) => format!("{} loads it", host.title()),
        }
    }

    fn holds(self, skill: &Skill, marks: &Marks) -> bool {
        match self {
            Self::Problem => marks.problem.is_some() || marks.memory_trouble,
            Self::Learned => marks.learnings > 0,
            Self::Optimized => marks.optimization != OptimizationState::Raw,
            Self::Edited => marks.edited,
            Self::Contested => !skill.contested.is_empty(),
            Self::Status(status) => skill.status() == status,
            Self::Scope(scope) => skill.scope() == scope,
            Self::Host(host) => skill.hosts.contains(host),
        }
    }
}

pub struct Filter {
    /// One of each list must hold. A half-typed tag stands for all that it begins.
    tags: Vec<Vec<Tag>>,
    pattern: Pattern,
    matcher: Matcher,
    buffer: Vec<char>,
}

impl Filter {
    pub fn parse(text: &str) -> Self {
        let begun = |word: &str| {
            Tag::all()
                .filter(|tag| word.contains(':') && tag.to_string().starts_with(word))
                .collect::<Vec<_>>()
        };
        let (tags, words): (Vec<_>, Vec<_>) = text
            .split_whitespace()
            .partition(|word| !begun(word).is_empty());
        let pattern = Pattern::parse(&words.join(" "), CaseMatching::Ignore, Normalization::Smart);
        Self {
            tags: tags.into_iter().map(begun).collect(),
            pattern,
            matcher: Matcher::new(Config::DEFAULT),
            buffer: Vec::new(),
        }
    }

    /// Whether it ranks, and does not only select.
    pub fn has_words(&self) -> bool {
        !self.pattern.atoms.is_empty()
    }

    pub fn score(&mut self, skill: &Skill, marks: &Marks) -> Option<u32> {
        self.tags
            .iter()
            .all(|any| any.iter().any(|tag| tag.holds(skill, marks)))
            .then_some(())?;
        self.pattern.score(
            Utf32Str::new(skill.name(), &mut self.buffer),
            &mut self.matcher,
        )
    }

    /// The graphemes of a name that match.
    pub fn matches(&mut self, name: &str) -> Vec<u32> {
        let mut indices = Vec::new();
        self.pattern.indices(
            Utf32Str::new(name, &mut self.buffer),
            &mut self.matcher,
            &mut indices,
        );
        indices
    }
}
