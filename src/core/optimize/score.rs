//! SpecMem's static score. Its oddities are kept, so that both tools give the same number.

use foldhash::HashSet;

use crate::core::sys::{
    error::Result,
    text::{self, regex},
};

pub const BLOAT_LIMIT: usize = 12_000;

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Score {
    #[serde(rename = "score")]
    pub value: f64,
    /// The reason for each deduction, with its size.
    pub issues: Vec<String>,
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c)
}

/// The share of the lines that repeat an earlier one.
pub fn repetition(text: &str) -> f64 {
    let breaks = [
        '\n', '\u{b}', '\u{c}', '\u{1c}', '\u{1d}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}',
    ];
    let lines: Vec<_> = text
        .split(breaks)
        .map(|line| line.trim_matches(is_space))
        .filter(|line| !line.is_empty())
        .collect();
    if lines.is_empty() {
        0.0
    } else {
        1.0 - lines.iter().collect::<HashSet<_>>().len() as f64 / lines.len() as f64
    }
}

pub fn of_file(path: &std::path::Path) -> Result<Score> {
    Ok(score(&super::artifact::read_content(path)?))
}

pub fn score(source: &str) -> Score {
    let normal = text::with_lf(source);
    let text = normal.trim_matches(is_space);
    if text.is_empty() {
        return Score {
            value: 0.0,
            issues: vec!["the skill is empty (scores 0)".into()],
        };
    }
    let (length, repeated) = (text.chars().count(), repetition(text));
    let deductions = [
        (
            length < 80,
            0.20,
            format!("it has only {length} characters, fewer than 80"),
        ),
        (
            length > BLOAT_LIMIT,
            0.25,
            format!("it has {length} characters, more than 12,000"),
        ),
        (
            !regex!(r"(?m)^#{1,3}[\s\x1c-\x1f]+[^\s\x1c-\x1f]").is_match(text),
            0.15,
            "it has no heading".into(),
        ),
        (
            repeated > 0.20,
            repeated.min(0.30),
            format!("{:.0}% of its lines are repeats", repeated * 100.0),
        ),
        (
            regex!("<{7}|={7}|>{7}").is_match(text),
            0.50,
            "it has a run of <, = or > that looks like a conflict marker".into(),
        ),
    ];
    let mut score = Score {
        value: 1.0,
        issues: Vec::new(),
    };
    for (_, amount, reason) in deductions.into_iter().filter(|(applies, ..)| *applies) {
        score.value -= amount;
        score.issues.push(format!("{reason} (-{amount:.2})"));
    }
    Score {
        value: rounded(score.value).max(0.0),
        ..score
    }
}

/// To four decimals, with ties to even.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.4}").parse().unwrap_or(value)
}
