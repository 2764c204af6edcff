//! What a candidate has to pass.

use serde::{Deserialize, Serialize};

use super::score::{self, BLOAT_LIMIT};
use crate::core::{
    skill::{
        command::{self, Syntax},
        frontmatter::{self, Fencing},
        header::{FileTrait, Header},
        loader,
    },
    sys::{diff, text},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    #[strum(to_string = "the score after must be above the score before")]
    ScoresImprove,
    #[strum(to_string = "the static score must improve")]
    StaticImproves,
    #[strum(to_string = "the static score must not fall")]
    StaticHolds,
}

impl Rule {
    pub fn holds(self, before: f64, after: f64) -> bool {
        after > before || self == Self::StaticHolds && after == before
    }
}

/// The hard checks that a candidate fails, whatever its scores.
pub fn hard_failures(source: &str, candidate: &str) -> Vec<String> {
    let (source, candidate) = (text::with_lf(source), text::with_lf(candidate));
    let (source, candidate) = (
        source.trim_start_matches('\u{feff}'),
        candidate.trim_start_matches('\u{feff}'),
    );
    if candidate.trim().is_empty() {
        return vec!["it is empty".into()];
    }
    let (old, new) = (Header::of_text(source), Header::of_text(candidate));
    let has_frontmatter = |text| frontmatter::layout(text).fencing == Fencing::Closed;
    let gains = |file_trait| new.traits.contains(file_trait) && !old.traits.contains(file_trait);
    let damage = [
        FileTrait::BrokenYaml,
        FileTrait::UnquotedColon,
        FileTrait::UnquotedReserved,
        FileTrait::NoDescription,
        FileTrait::EmptyDescription,
    ];
    let loaders = |text| {
        loader::find_all(frontmatter::body(text))
            .into_iter()
            .map(|loader| (loader.kind, loader.name))
            .collect::<Vec<_>>()
    };
    let kept = loaders(candidate);
    let (length, repeated) = (candidate.chars().count(), score::repetition(candidate));
    let checks = [
        (
            source.trim() == candidate.trim(),
            "it is identical to the source",
        ),
        (
            diff::gains_conflict_markers(source, candidate),
            "it has conflict markers",
        ),
        (
            has_frontmatter(source) && !has_frontmatter(candidate),
            "it has lost its frontmatter",
        ),
        (
            has_frontmatter(source) && has_frontmatter(candidate) && damage.into_iter().any(gains),
            "its frontmatter has lost its description or is no longer valid YAML",
        ),
        (
            has_frontmatter(candidate) && old.name.is_some() && old.name != new.name,
            "it changes the name",
        ),
        (
            loaders(source).iter().any(|loader| !kept.contains(loader)),
            "it drops a memory loader",
        ),
        (
            length > BLOAT_LIMIT && length > 2 * source.chars().count(),
            "it is over 12,000 characters and more than twice the source",
        ),
        (
            repeated > 0.5 && repeated > score::repetition(source),
            "more than half its lines are duplicates",
        ),
    ];
    checks
        .into_iter()
        .filter(|(fails, _)| *fails)
        .map(|(_, rule)| rule.to_owned())
        .collect()
}

/// A model may reword a skill, but never give it more power.
pub fn escalations(source: &str, candidate: &str) -> Vec<String> {
    let (source, candidate) = (text::with_lf(source), text::with_lf(candidate));
    let added = [Syntax::Claude, Syntax::Spaced, Syntax::Anywhere]
        .into_iter()
        .find_map(|syntax| {
            let old = command::find(&source, syntax);
            command::find(&candidate, syntax)
                .into_iter()
                .find(|new| old.iter().all(|old| old.script != new.script))
        });
    let (old, new) = (
        Header::of_text(&source).allowed_tools,
        Header::of_text(&candidate).allowed_tools,
    );
    // No list inherits every tool, yet in Claude Code a list grants permission, so neither may become the other.
    let widens = match (&old, &new) {
        (Some(old), Some(new)) => new.iter().any(|tool| {
            !old.iter().any(|had| {
                had == tool
                    || tool
                        .strip_prefix(had.as_str())
                        .is_some_and(|rest| rest.starts_with('('))
            })
        }),
        (None, Some(new)) => !new.is_empty(),
        (old, None) => old.is_some(),
    };
    let hooks = |text: &str| {
        frontmatter::parse(text, &frontmatter::layout(text))
            .map
            .get("hooks")
            .to_string()
    };
    let added = added.map(|command| {
        format!(
            "it adds the command `{}`",
            text::shorten(&command.script, 60)
        )
    });
    let hooked = (hooks(&source) != hooks(&candidate) && !hooks(&candidate).is_empty())
        .then(|| "it adds a command through hooks".to_owned());
    added
        .into_iter()
        .chain(hooked)
        .chain(widens.then(|| "it widens allowed-tools".to_owned()))
        .collect()
}
