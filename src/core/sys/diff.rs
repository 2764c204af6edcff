//! Differences between two texts, and the merge of two edits of one.

use std::time::Duration;

use similar::{ChangeTag, MergeResolution, TextDiff, TextMerge};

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
        self.pieces
            .iter()
            .map(|piece| piece.text.as_str())
            .collect()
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
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(500))
        .diff_lines(old, new);
    let mut shown = Vec::new();
    for group in diff.grouped_ops(2) {
        let first = group.first().map_or(0, |op| op.new_range().start);
        if first > 0 {
            shown.push(DiffLine {
                side: Side::Gap,
                pieces: vec![Piece {
                    text: format!(" line {}", first + 1),
                    changed: false,
                }],
            });
        }
        for change in group.iter().flat_map(|op| diff.iter_inline_changes(op)) {
            let side = match change.tag() {
                ChangeTag::Equal => Side::Both,
                ChangeTag::Delete => Side::Removed,
                ChangeTag::Insert => Side::Added,
            };
            let pieces = change.iter_strings_lossy().map(|(changed, text)| Piece {
                text: super::text::without_end(&text).to_owned(),
                changed,
            });
            shown.push(DiffLine {
                side,
                pieces: pieces.collect(),
            });
        }
    }
    shown
}

/// The result of merging two edits of one text.
pub enum Merged {
    Clean(String),
    Conflicted(Conflicted),
}

/// A merge in which both sides changed the same lines. Each of its texts holds all that merged cleanly.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflicted {
    /// With both sides of each conflict, between markers.
    pub marked: String,
    /// With my side of each conflict.
    pub with_mine: String,
    /// With their side of each conflict.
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

/// One side's last line may have no end, and must not run into the lines that the other side added.
fn push_lines(text: &mut String, lines: &str) {
    if !text.is_empty() && !lines.is_empty() && !text.ends_with(['\n', '\r']) {
        *text += super::text::line_end(text.as_bytes());
    }
    *text += lines;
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
