//! How close a copy is to a version of a skill.

use std::collections::HashSet;

use crate::core::{
    files::{FileRole, Leaf, Tree},
    skill::frontmatter,
};

/// What a file that only one side has, or a changed one that is no text, counts as in lines.
const WHOLE_FILE: usize = 3;

fn lines_of(text: &str) -> HashSet<&str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect()
}

/// Whether one SKILL.md can have been made from another. A name and a description prove nothing, so the bodies have to
/// share half of the shorter one, and a fifth of the longer.
pub fn is_made_from(copy: &str, version: &str) -> bool {
    let [own, other] = [copy, version]
        .map(|text| lines_of(frontmatter::body(text.trim_start_matches('\u{feff}'))));
    let size = |lines: &HashSet<&str>| lines.iter().map(|line| line.len()).sum::<usize>();
    let shared: usize = own.intersection(&other).map(|line| line.len()).sum();
    let (shorter, longer) = (size(&own).min(size(&other)), size(&own).max(size(&other)));
    let is_whole_within = shared == size(&other) && other.len() > 1;
    text_distance(copy, version) == 0
        || (shared > 0 && (is_whole_within || (2 * shared >= shorter && 5 * shared >= longer)))
}

/// In how many lines two texts differ, wherever those stand.
pub fn text_distance(one: &str, other: &str) -> usize {
    let mut balance: foldhash::HashMap<&str, isize> = foldhash::HashMap::default();
    for (text, sign) in [(one, 1), (other, -1)] {
        for line in text.trim_start_matches('\u{feff}').lines() {
            *balance.entry(line).or_default() += sign;
        }
    }
    balance.values().map(|count| count.unsigned_abs()).sum()
}

/// In about how many lines the skill's own files differ.
pub fn distance(copy: &Tree, version: &Tree) -> usize {
    let paths: HashSet<_> = copy
        .leaves
        .keys()
        .chain(version.leaves.keys())
        .filter(|path| FileRole::of(path) == FileRole::Own)
        .collect();
    let mut total = 0;
    for path in paths {
        total += match (copy.leaves.get(path), version.leaves.get(path)) {
            (Some(own), Some(other)) if own == other => 0,
            (Some(Leaf::File(own)), Some(Leaf::File(other)))
                if let (Some(own), Some(other)) = (own.text(), other.text()) =>
            {
                text_distance(own, other).max(usize::from(!own.lines().eq(other.lines())))
            }
            (Some(Leaf::EmptyFolder), None) => 0,
            _ => WHOLE_FILE,
        };
    }
    total
}
