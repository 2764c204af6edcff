//! Differences between two texts, and the merge of two edits of one.

use std::time::Duration;

use similar::{ChangeTag, DiffOp, InlineChange, MergeResolution, TextDiff, TextMerge};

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

/// A merge in which both sides changed the same lines.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflicted {
    /// The hunks that are still open, in their order.
    pub hunks: Vec<Hunk>,
    /// The settled text after the last of them.
    end: String,
    their_label: String,
}

/// Lines on which the two sides disagree.
#[derive(Debug, Clone, PartialEq)]
pub struct Hunk {
    /// The settled text between the hunk before and this one.
    pub before: String,
    pub mine: String,
    pub theirs: String,
}

impl Hunk {
    pub fn both(&self) -> String {
        let mut both = self.mine.clone();
        push_lines(&mut both, &self.theirs);
        both
    }
}

impl Conflicted {
    pub fn with_mine(&self) -> String {
        self.with(|hunk| hunk.mine.clone())
    }

    pub fn with_theirs(&self) -> String {
        self.with(|hunk| hunk.theirs.clone())
    }

    /// The text with both sides of each hunk, between markers.
    pub fn marked(&self) -> String {
        self.with(|hunk| self.mark(hunk))
    }

    pub fn mark(&self, hunk: &Hunk) -> String {
        let end = text::line_end(format!("{}{}", hunk.before, hunk.mine).as_bytes());
        let mut marked = format!("<<<<<<< yours{end}");
        for lines in [
            &hunk.mine,
            &format!("======={end}"),
            &hunk.theirs,
            &format!(">>>>>>> {}{end}", self.their_label),
        ] {
            push_lines(&mut marked, lines);
        }
        marked
    }

    /// Puts these lines in the place of the first hunk.
    pub fn settle_first(&mut self, lines: &str) {
        let mut settled = self.hunks.remove(0).before;
        push_lines(&mut settled, lines);
        let next = self
            .hunks
            .first_mut()
            .map_or(&mut self.end, |hunk| &mut hunk.before);
        push_lines(&mut settled, next);
        *next = settled;
    }

    /// Whether an edit of the marked text still holds markers, beyond those that a text about git has anyway.
    pub fn is_unfinished(&self, edited: &str) -> bool {
        gains_conflict_markers(&self.with(Hunk::both), edited)
    }

    fn with(&self, lines_of: impl Fn(&Hunk) -> String) -> String {
        let mut whole = String::new();
        for hunk in &self.hunks {
            push_lines(&mut whole, &hunk.before);
            push_lines(&mut whole, &lines_of(hunk));
        }
        push_lines(&mut whole, &self.end);
        whole
    }

    fn add_hunk(&mut self, mine: String, theirs: String) {
        self.hunks.push(Hunk {
            before: std::mem::take(&mut self.end),
            mine,
            theirs,
        });
    }

    /// Adds two texts that have no base. Only the lines in which they differ are hunks.
    fn add_differences(&mut self, mine: &str, theirs: &str) {
        let [my_lines, their_lines] =
            [mine, theirs].map(|side| side.split_inclusive('\n').collect::<Vec<_>>());
        for operation in TextDiff::configure()
            .timeout(TIMEOUT)
            .diff_slices(&my_lines, &their_lines)
            .ops()
        {
            let own = my_lines[operation.old_range()].concat();
            match operation {
                DiffOp::Equal { .. } => push_lines(&mut self.end, &own),
                _ => self.add_hunk(own, their_lines[operation.new_range()].concat()),
            }
        }
    }
}

/// Merges my edit and their edit of `base`, line by line.
pub fn merge(base: &str, mine: &str, theirs: &str, their_label: &str) -> Merged {
    let merge = TextMerge::from_lines(base, mine, theirs);
    let mut result = Conflicted {
        hunks: Vec::new(),
        end: String::new(),
        their_label: their_label.to_owned(),
    };
    for region in merge.regions() {
        let my_lines: String = region
            .ours_range()
            .filter_map(|index| merge.ours_line(index))
            .collect();
        let their_lines: String = region
            .theirs_range()
            .filter_map(|index| merge.theirs_line(index))
            .collect();
        match region.resolution() {
            MergeResolution::Conflict if base.is_empty() => {
                result.add_differences(&my_lines, &their_lines)
            }
            MergeResolution::Conflict => result.add_hunk(my_lines, their_lines),
            MergeResolution::Theirs => push_lines(&mut result.end, &their_lines),
            _ => push_lines(&mut result.end, &my_lines),
        }
    }
    if result.hunks.is_empty() {
        Merged::Clean(result.end)
    } else {
        Merged::Conflicted(result)
    }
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
