//! Differences between two texts, and the merge of two edits of one.

use std::time::Duration;

use similar::{ChangeTag, InlineChange, MergeResolution, TextDiff, TextMerge};

use super::text;

/// How long to look for the shortest diff before settling for a longer one.
const TIMEOUT: Duration = Duration::from_millis(500);
/// How many unchanged lines are shown on each side of a change.
const CONTEXT_LINES: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiffSide {
    /// The line is unchanged.
    Both,
    Removed,
    Added,
    /// The line stands for unchanged lines that are left out.
    Gap,
}

/// A run of words in a line of a diff.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    pub text: String,
    /// Whether these words are what changed in the line.
    pub changed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DiffLine {
    pub side: DiffSide,
    /// The text of the line, cut where changed words begin and end.
    pub pieces: Vec<Piece>,
}

impl DiffLine {
    /// The line that stands for unchanged lines, and gives the number of the line after them.
    fn gap_before(line_number: usize) -> Self {
        let label = Piece {
            text: format!(" line {line_number}"),
            changed: false,
        };
        Self {
            side: DiffSide::Gap,
            pieces: vec![label],
        }
    }

    fn from_change(change: &InlineChange<'_, str>) -> Self {
        let side = match change.tag() {
            ChangeTag::Equal => DiffSide::Both,
            ChangeTag::Delete => DiffSide::Removed,
            ChangeTag::Insert => DiffSide::Added,
        };
        let mut pieces = Vec::new();
        for (changed, words) in change.iter_strings_lossy() {
            pieces.push(Piece {
                text: text::without_end(&words).to_owned(),
                changed,
            });
        }
        Self { side, pieces }
    }

    /// The whole line, without its sign or its end.
    pub fn text(&self) -> String {
        self.pieces
            .iter()
            .map(|piece| piece.text.as_str())
            .collect()
    }

    pub fn sign(&self) -> char {
        match self.side {
            DiffSide::Both => ' ',
            DiffSide::Removed => '-',
            DiffSide::Added => '+',
            DiffSide::Gap => '@',
        }
    }
}

/// The lines that differ between two texts, each group with a little context.
pub fn lines(old: &str, new: &str) -> Vec<DiffLine> {
    let diff = TextDiff::configure().timeout(TIMEOUT).diff_lines(old, new);

    let mut shown = Vec::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let lines_before = group.first().map_or(0, |op| op.new_range().start);
        if lines_before > 0 {
            shown.push(DiffLine::gap_before(lines_before + 1));
        }
        for operation in &group {
            for change in diff.iter_inline_changes(operation) {
                shown.push(DiffLine::from_change(&change));
            }
        }
    }
    shown
}

pub enum Merged {
    /// The merged text, where the edits did not touch the same lines.
    Clean(String),
    Conflicted(Conflicted),
}

/// A merge in which both sides changed the same lines. Each of its texts holds all that merged cleanly.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflicted {
    /// The text with both sides of each conflict, between markers.
    pub marked: String,
    /// The text with my side of each conflict.
    pub with_mine: String,
    /// The text with their side of each conflict.
    pub with_theirs: String,
}

impl Conflicted {
    /// Whether an edit of the marked text still holds markers, beyond those that a text about git has anyway.
    pub fn is_unfinished(&self, edited: &str) -> bool {
        let mut own_markers = conflict_markers(&self.with_mine);
        own_markers.extend(conflict_markers(&self.with_theirs));
        conflict_markers(edited)
            .iter()
            .any(|marker| !own_markers.contains(marker))
    }
}

/// Merges my edit and their edit of `base`, line by line.
pub fn merge(base: &str, mine: &str, theirs: &str, their_label: &str) -> Merged {
    let mut merge = TextMerge::from_lines(base, mine, theirs);
    merge.labels("base", "yours", their_label);

    let mut with_mine = String::new();
    let mut with_theirs = String::new();
    for region in merge.regions() {
        let my_lines: String = region
            .ours_range()
            .filter_map(|index| merge.ours_line(index))
            .collect();
        let their_lines: String = region
            .theirs_range()
            .filter_map(|index| merge.theirs_line(index))
            .collect();
        let (for_mine, for_theirs) = match region.resolution() {
            MergeResolution::Conflict => (&my_lines, &their_lines),
            MergeResolution::Theirs => (&their_lines, &their_lines),
            _ => (&my_lines, &my_lines),
        };
        push_lines(&mut with_mine, for_mine);
        push_lines(&mut with_theirs, for_theirs);
    }

    if !merge.is_conflicted() {
        return Merged::Clean(with_mine);
    }
    Merged::Conflicted(Conflicted {
        marked: merge.to_string(),
        with_mine,
        with_theirs,
    })
}

/// Appends lines, starting on a line of their own.
/// One side's last line may have no end, and must not run into the lines that the other side added.
fn push_lines(merged: &mut String, lines: &str) {
    let last_line_is_open = !merged.is_empty() && !merged.ends_with(['\n', '\r']);
    if last_line_is_open && !lines.is_empty() {
        *merged += text::line_end(merged.as_bytes());
    }
    *merged += lines;
}

/// Whether `edited` holds a conflict marker that `original` did not.
pub fn gains_conflict_markers(original: &str, edited: &str) -> bool {
    let known = conflict_markers(original);
    conflict_markers(edited)
        .iter()
        .any(|marker| !known.contains(marker))
}

/// The lines that open or close a conflict. A row of `=` alone may be a Markdown heading's underline.
fn conflict_markers(text: &str) -> foldhash::HashSet<&str> {
    let is_marker = |line: &&str| matches!(line.split(' ').next(), Some("<<<<<<<" | ">>>>>>>"));
    text.lines().filter(is_marker).collect()
}
