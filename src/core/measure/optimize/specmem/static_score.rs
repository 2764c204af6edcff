//! SpecMem's static score. Its oddities are kept, so that both tools give the same number.

use std::path::Path;

use foldhash::HashSet;

use crate::core::{
    measure::optimize::specmem,
    sys::{error::Result, text, text::regex},
};

/// The number of characters above which a skill is too long.
pub const BLOAT_LIMIT: usize = 12_000;
/// The number of characters below which a skill is too short.
const LEAST_LENGTH: usize = 80;
/// The share of repeated lines that costs nothing.
const FREE_REPETITION: f64 = 0.20;

const SHORT_PENALTY: f64 = 0.20;
const LONG_PENALTY: f64 = 0.25;
const NO_HEADING_PENALTY: f64 = 0.15;
const LARGEST_REPETITION_PENALTY: f64 = 0.30;
const CONFLICT_PENALTY: f64 = 0.50;

/// Matches one to three `#` at the start of a line, then what `is_space` takes, then any text.
const HEADING: &str = r"(?m)^#{1,3}[\s\x1c-\x1f]+[^\s\x1c-\x1f]";
/// Matches seven of `<`, `=` or `>` anywhere in a line.
const CONFLICT_MARKER: &str = "<{7}|={7}|>{7}";
/// The characters at which Python's `splitlines` ends a line, apart from CR.
const LINE_BREAKS: [char; 9] = [
    '\n', '\u{b}', '\u{c}', '\u{1c}', '\u{1d}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}',
];

/// How well a skill's text is formed, judged without running it.
#[derive(Debug, Clone, PartialEq)]
pub struct StaticScore {
    /// The score, from 0 to 1.
    pub value: f64,
    /// The reason for each deduction, with its size.
    pub issues: Vec<String>,
}

impl StaticScore {
    fn deduct(&mut self, penalty: f64, reason: &str) {
        self.value -= penalty;
        self.issues.push(format!("{reason} (-{penalty:.2})"));
    }
}

pub fn of_file(path: &Path) -> Result<StaticScore> {
    Ok(of(&specmem::read_content(path)?))
}

/// Scores a skill's whole text. It starts at 1, and each problem takes something off.
pub fn of(source: &str) -> StaticScore {
    let source = text::with_lf(source);
    let text = source.trim_matches(is_space);
    if text.is_empty() {
        return StaticScore {
            value: 0.0,
            issues: vec!["the skill is empty (scores 0)".into()],
        };
    }

    let mut score = StaticScore {
        value: 1.0,
        issues: Vec::new(),
    };
    let length = text.chars().count();
    if length < LEAST_LENGTH {
        let reason = format!("it has only {length} characters, fewer than {LEAST_LENGTH}");
        score.deduct(SHORT_PENALTY, &reason);
    }
    if length > BLOAT_LIMIT {
        let reason = format!("it has {length} characters, more than 12,000");
        score.deduct(LONG_PENALTY, &reason);
    }
    if !regex!(HEADING).is_match(text) {
        score.deduct(NO_HEADING_PENALTY, "it has no heading");
    }
    let repeated = repetition(text);
    if repeated > FREE_REPETITION {
        let reason = format!("{:.0}% of its lines are repeats", repeated * 100.0);
        score.deduct(repeated.min(LARGEST_REPETITION_PENALTY), &reason);
    }
    if regex!(CONFLICT_MARKER).is_match(text) {
        let reason = "it has a run of <, = or > that looks like a conflict marker";
        score.deduct(CONFLICT_PENALTY, reason);
    }

    score.value = rounded(score.value).max(0.0);
    score
}

/// The share of the lines that repeat an earlier one. Blank lines do not count.
pub fn repetition(text: &str) -> f64 {
    let lines: Vec<_> = text
        .split(LINE_BREAKS)
        .map(|line| line.trim_matches(is_space))
        .filter(|line| !line.is_empty())
        .collect();
    if lines.is_empty() {
        return 0.0;
    }

    let distinct: HashSet<_> = lines.iter().collect();
    1.0 - distinct.len() as f64 / lines.len() as f64
}

/// Rounds to four decimals, with ties to even.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.4}").parse().unwrap_or(value)
}

/// Whether Python takes a character for whitespace, as it does the four ASCII separators.
fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&character)
}
