//! Differences between two texts, and the merge of two edits of one.

use std::time::Duration;

use similar::{ChangeTag, TextDiff, TextMerge};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Both,
    Removed,
    Added,
    /// Stands for unchanged lines that are left out.
    Gap,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    pub text: String,
    /// These words are what changed in the line.
    pub changed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DiffLine {
    pub side: Side,
    pub pieces: Vec<Piece>,
}

impl DiffLine {
    pub fn text(&self) -> String {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    pub fn sign(&self) -> char {
        match self.side {
            Side::Both => ' ',
            Side::Removed => '-',
            Side::Added => '+',
            Side::Gap => '@',
        }
    }
}

/// The changed lines, each group with a little context.
pub fn lines(old: &str, new: &str) -> Vec<DiffLine> {
    let diff = TextDiff::configure().timeout(Duration::from_millis(500)).diff_lines(old, new);
    let mut shown = Vec::new();
    for group in diff.grouped_ops(2) {
        let first = group.first().map_or(0, |op| op.new_range().start);
        if first > 0 {
            shown.push(DiffLine {
                side: Side::Gap,
                pieces: vec![Piece { text: format!(" line {}", first + 1), changed: false }],
            });
        }
        for change in group.iter().flat_map(|op| diff.iter_inline_changes(op)) {
            let side = match change.tag() {
                ChangeTag::Equal => Side::Both,
                ChangeTag::Delete => Side::Removed,
                ChangeTag::Insert => Side::Added,
            };
            let pieces = change
                .iter_strings_lossy()
                .map(|(changed, text)| Piece { text: super::text::without_end(&text).to_owned(), changed });
            shown.push(DiffLine { side, pieces: pieces.collect() });
        }
    }
    shown
}

pub enum Merged {
    Clean(String),
    /// Holds conflict markers.
    Conflicted(String),
}

pub fn merge(base: &str, mine: &str, theirs: &str, their_label: &str) -> Merged {
    let mut merge = TextMerge::from_lines(base, mine, theirs);
    merge.labels("base", "yours", their_label);
    if merge.is_conflicted() { Merged::Conflicted(merge.to_string()) } else { Merged::Clean(merge.to_string()) }
}

/// Whether a merge was left unfinished. A row of `=` alone is a Markdown heading's underline, not a marker.
pub fn has_conflict_markers(text: &str) -> bool {
    let marker =
        |line: &str, sign: &str| line.strip_prefix(sign).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    text.lines().any(|line| marker(line, "<<<<<<<") || marker(line, ">>>>>>>"))
}

/// A conflicted merge with one side of each conflict kept. `None` where the markers do not pair up.
pub fn one_side(marked: &str, mine: bool) -> Option<String> {
    #[derive(PartialEq)]
    enum Zone {
        Outside,
        Mine,
        Theirs,
    }
    let (mut kept, mut zone) = (String::new(), Zone::Outside);
    for line in marked.split_inclusive('\n') {
        match (&zone, line.trim_end()) {
            (Zone::Outside, "<<<<<<< yours") => zone = Zone::Mine,
            (Zone::Mine, "=======") => zone = Zone::Theirs,
            // A heading's underline inside a conflict cannot be told from the divider.
            (Zone::Theirs, "=======") => return None,
            (Zone::Theirs, end) if end.starts_with(">>>>>>> ") => zone = Zone::Outside,
            _ if zone == Zone::Outside || (zone == Zone::Mine) == mine => kept += line,
            _ => {}
        }
    }
    (zone == Zone::Outside).then_some(kept)
}
