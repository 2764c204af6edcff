//! The gate: the checks and the rule on scores that a candidate has to pass.

use serde::{Deserialize, Serialize};

use super::score::{
    BLOAT_LIMIT, {self},
};
use crate::core::{
    skill::{
        command::{
            Syntax, {self},
        },
        frontmatter::{
            Delimiters, {self},
        },
        header::{FileTrait, Header},
        loader, markdown,
    },
    sys::{diff, text},
};

/// The traits that show a frontmatter to be damaged, if a candidate gains one.
const DAMAGE: [FileTrait; 5] = [
    FileTrait::BrokenYaml,
    FileTrait::UnquotedColon,
    FileTrait::UnquotedReserved,
    FileTrait::NoDescription,
    FileTrait::EmptyDescription,
];
/// The largest share of duplicate lines that a candidate may reach.
const REPETITION_LIMIT: f64 = 0.5;
/// How many characters of an added command a failure quotes.
const QUOTE_LENGTH: usize = 60;

/// What a candidate's score has to do, compared with the source's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The score that was given or measured has to rise.
    #[strum(to_string = "the score after must be above the score before")]
    ScoresImprove,
    /// The static score has to rise.
    #[strum(to_string = "the static score must improve")]
    StaticImproves,
    /// The static score has to rise, or stay the same.
    #[strum(to_string = "the static score must not fall")]
    StaticHolds,
}

impl Rule {
    /// Whether the source's score and the candidate's satisfy the rule.
    pub fn holds(self, before: f64, after: f64) -> bool {
        match self {
            Self::ScoresImprove | Self::StaticImproves => after > before,
            Self::StaticHolds => after >= before,
        }
    }
}

/// The hard checks that a candidate fails, whatever its scores.
pub fn hard_failures(source: &str, candidate: &str) -> Vec<String> {
    let source = text::with_lf(source);
    let source = source.trim_start_matches('\u{feff}');
    let candidate = text::with_lf(candidate);
    let candidate = candidate.trim_start_matches('\u{feff}');
    if candidate.trim().is_empty() {
        return vec!["it is empty".into()];
    }

    let mut failures = Vec::new();
    if source.trim() == candidate.trim() {
        failures.push("it is identical to the source");
    }
    if diff::gains_conflict_markers(source, candidate) {
        failures.push("it has conflict markers");
    }
    failures.extend(frontmatter_failures(source, candidate));
    if drops_a_loader(source, candidate) {
        failures.push("it drops a memory loader");
    }
    if is_bloated(source, candidate) {
        failures.push("it is over 12,000 characters and more than twice the source");
    }
    if is_repetitive(source, candidate) {
        failures.push("more than half its lines are duplicates");
    }
    failures.into_iter().map(str::to_owned).collect()
}

/// A sign that a candidate has been cut off or gutted. Only a measurement outweighs it.
pub fn likely_damage(source: &str, candidate: &str) -> Option<&'static str> {
    if candidate.chars().count() * 4 < source.chars().count() {
        return Some("it is under a quarter of the source's length, and has not been measured");
    }
    if markdown::leaves_fence_open(candidate) && !markdown::leaves_fence_open(source) {
        return Some("it ends inside a code fence, and has not been measured");
    }
    None
}

fn frontmatter_failures(source: &str, candidate: &str) -> Vec<&'static str> {
    let mut failures = Vec::new();
    if !has_frontmatter(candidate) {
        if has_frontmatter(source) {
            failures.push("it has lost its frontmatter");
        }
        return failures;
    }

    let old = Header::of_text(source);
    let new = Header::of_text(candidate);
    let gains_damage = DAMAGE
        .into_iter()
        .any(|damage| new.traits.contains(damage) && !old.traits.contains(damage));
    if has_frontmatter(source) && gains_damage {
        failures.push("its frontmatter has lost its description or is no longer valid YAML");
    }
    if old.name.is_some() && old.name != new.name {
        failures.push("it changes the name");
    }
    failures
}

fn has_frontmatter(text: &str) -> bool {
    frontmatter::layout(text).delimiters == Delimiters::Closed
}

fn drops_a_loader(source: &str, candidate: &str) -> bool {
    let new_loaders = loader::find_all(frontmatter::body(candidate));
    for old in loader::find_all(frontmatter::body(source)) {
        let is_kept = new_loaders
            .iter()
            .any(|new| new.kind == old.kind && new.name == old.name);
        if !is_kept {
            return true;
        }
    }
    false
}

fn is_bloated(source: &str, candidate: &str) -> bool {
    let length = candidate.chars().count();
    length > BLOAT_LIMIT && length > 2 * source.chars().count()
}

fn is_repetitive(source: &str, candidate: &str) -> bool {
    let repetition = score::repetition(candidate);
    repetition > REPETITION_LIMIT && repetition > score::repetition(source)
}

/// The ways in which a candidate has more power than its source.
///
/// A model may reword a skill, but never give it more power.
pub fn escalations(source: &str, candidate: &str) -> Vec<String> {
    let source = text::with_lf(source);
    let candidate = text::with_lf(candidate);

    let mut escalations = Vec::new();
    if let Some(script) = added_command(&source, &candidate) {
        let quote = text::shorten(&script, QUOTE_LENGTH);
        escalations.push(format!("it adds the command `{quote}`"));
    }
    let new_hooks = hooks(&candidate);
    if !new_hooks.is_empty() && new_hooks != hooks(&source) {
        escalations.push("it adds a command through hooks".to_owned());
    }
    if widens_allowed_tools(&source, &candidate) {
        escalations.push("it widens allowed-tools".to_owned());
    }
    escalations
}

/// The first command that some agent would run from the candidate, and not from the source.
fn added_command(source: &str, candidate: &str) -> Option<String> {
    for syntax in [Syntax::Claude, Syntax::Spaced, Syntax::Anywhere] {
        let old_commands = command::find(source, syntax);
        for new in command::find(candidate, syntax) {
            if old_commands.iter().all(|old| old.script != new.script) {
                return Some(new.script);
            }
        }
    }
    None
}

/// The frontmatter's `hooks` field as text, which is empty where there is no such field.
fn hooks(text: &str) -> String {
    let fields = frontmatter::parse(text, &frontmatter::layout(text)).map;
    fields.get("hooks").to_string()
}

fn widens_allowed_tools(source: &str, candidate: &str) -> bool {
    let old = Header::of_text(source).allowed_tools;
    let new = Header::of_text(candidate).allowed_tools;

    // A skill without a list inherits every tool, yet in Claude Code a list grants permission, so
    // neither may become the other.
    match (old, new) {
        (Some(old), Some(new)) => new.iter().any(|tool| !is_allowed_by(&old, tool)),
        (None, Some(new)) => !new.is_empty(),
        (Some(_), None) => true,
        (None, None) => false,
    }
}

/// Whether a list has a tool, or a wider form of it: `Bash` allows `Bash(git:*)`.
fn is_allowed_by(allowed_tools: &[String], tool: &str) -> bool {
    allowed_tools
        .iter()
        .filter_map(|allowed| tool.strip_prefix(allowed.as_str()))
        .any(|rest| rest.is_empty() || rest.starts_with('('))
}
