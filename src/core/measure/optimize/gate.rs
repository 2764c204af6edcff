//! The gate, which accepts or rejects a candidate. It goes by the two texts and the score alone.

use super::{
    candidate::{Author, Candidate},
    score::Score,
    specmem::{static_score, static_score::BLOAT_LIMIT},
};
use crate::core::{
    measure::bench::{Comparison, Verdict},
    skill::{
        command,
        command::Syntax,
        frontmatter,
        frontmatter::Delimiters,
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

#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    /// The words follow "passed".
    Accepted(String),
    /// Each rule that the candidate fails.
    Rejected(Vec<String>),
}

pub fn judge(source: &str, candidate: &Candidate, score: &Score) -> Decision {
    let reject = |failure: &str| Decision::Rejected(vec![failure.to_owned()]);
    let failures = failures_at_any_score(source, candidate);
    if !failures.is_empty() {
        return Decision::Rejected(failures);
    }

    let (before, after) = score.pair(source, &candidate.text);
    let (holds, rule) = match score {
        Score::Tasks(proof) if proof.possible_loss.is_some() => {
            return Decision::Accepted(" on the tasks".into());
        }
        Score::Tasks(proof) => return by_significance(&proof.comparison, "tasks"),
        Score::Triggers(comparison, _) => return by_significance(comparison, "queries"),
        Score::Given { .. } => (
            after > before,
            "the score after must be above the score before",
        ),
        Score::Static if candidate.is_tidied(source) => {
            return Decision::Accepted(", since it changes no word".into());
        }
        Score::Static if allows_tie(candidate, score) => {
            (after >= before, "the static score must not fall")
        }
        Score::Static => (after > before, "the static score must improve"),
    };

    if *score == Score::Static
        && let Some(damage) = likely_damage(source, &candidate.text)
    {
        reject(damage)
    } else if static_score::of(&candidate.text).value <= 0.0 {
        reject("its static score is 0")
    } else if holds {
        let why = if *score == Score::Static {
            ", on its form alone"
        } else {
            ", since it scores higher"
        };
        Decision::Accepted(why.to_owned())
    } else {
        reject(&format!("{rule}, but went from {before:.4} to {after:.4}"))
    }
}

fn by_significance(comparison: &Comparison, cases: &str) -> Decision {
    let Comparison {
        verdict,
        score,
        baseline_score,
        ..
    } = comparison;
    if *verdict == Verdict::Better {
        return Decision::Accepted(format!(" on the {cases}"));
    }
    Decision::Rejected(vec![format!(
        "the {cases} did not show it to be better: {baseline_score:.2} → {score:.2}, {verdict}"
    )])
}

/// Whether an unchanged static score is enough to pass. It is for a tidied text, or a rewrite that the user asked a
/// model for.
pub fn allows_tie(candidate: &Candidate, score: &Score) -> bool {
    *score == Score::Static && candidate.made_by != Author::User
}

/// The rules that a candidate fails, however well it scores.
pub fn failures_at_any_score(source: &str, candidate: &Candidate) -> Vec<String> {
    // A tidied text has the source's words in their order, so it can have broken nothing.
    if candidate.is_tidied(source) {
        return Vec::new();
    }

    let mut failures = hard_failures(source, &candidate.text);
    if let Author::Model(_) = candidate.made_by {
        failures.extend(escalations(source, &candidate.text));
    }
    failures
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
fn likely_damage(source: &str, candidate: &str) -> Option<&'static str> {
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
    let repetition = static_score::repetition(candidate);
    repetition > REPETITION_LIMIT && repetition > static_score::repetition(source)
}

/// The ways in which a candidate has more power than its source.
///
/// A model may reword a skill, but never give it more power.
fn escalations(source: &str, candidate: &str) -> Vec<String> {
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
