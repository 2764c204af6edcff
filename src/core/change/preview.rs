//! How a change looks before it is made.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::core::{
    files::{Blob, Leaf, Tree},
    sys::{diff, diff::DiffLine, file, secret, text},
};

/// The size in bytes of the largest file that gets a diff.
const LARGEST_DIFF: usize = 512 << 10;
/// The most files that a plan may have for all their diffs to be shown.
const FEW_FILES: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FileEffect {
    Create,
    Edit,
    Delete,
}

/// The change to one file, for a person to read.
#[derive(Debug, Clone, PartialEq)]
pub struct FilePreview {
    pub path: PathBuf,
    pub effect: FileEffect,
    /// What a diff cannot show: a link's target, a mode, binary content.
    pub remark: Option<String>,
    /// The changed lines. A file that is binary or too large has none.
    pub diff: Vec<DiffLine>,
}

impl FilePreview {
    /// Whether to show the diff in a plan of this many files. The whole text of each new or deleted resource
    /// would bury what matters.
    pub fn is_worth_reading(&self, file_count: usize) -> bool {
        match self.effect {
            FileEffect::Edit => true,
            FileEffect::Create => file_count <= FEW_FILES || self.path.ends_with("SKILL.md"),
            FileEffect::Delete => file_count <= FEW_FILES,
        }
    }
}

/// How each file differs between two versions of a folder.
pub fn preview_trees(folder: &Path, before: &Tree, after: &Tree) -> Vec<FilePreview> {
    let paths: BTreeSet<_> = before.leaves.keys().chain(after.leaves.keys()).collect();
    let mut previews = Vec::new();
    for path in paths {
        let old = before.leaves.get(path);
        let new = after.leaves.get(path);
        if old != new {
            let full_path = file::join_unless_empty(folder, path);
            previews.push(preview_leaf(full_path, old, new));
        }
    }
    previews
}

fn preview_leaf(path: PathBuf, old: Option<&Leaf>, new: Option<&Leaf>) -> FilePreview {
    let effect = match (old, new) {
        (None, _) => FileEffect::Create,
        (_, None) => FileEffect::Delete,
        _ => FileEffect::Edit,
    };
    let diff = match (shown_text(&path, old), shown_text(&path, new)) {
        (Some(old), Some(new)) => Some(diff::lines(&old, &new)),
        _ => None,
    };
    let remark = match new.or(old) {
        Some(Leaf::Link(target)) => Some(format!("link to {}", target.display())),
        Some(Leaf::EmptyFolder) => Some("empty folder".into()),
        Some(Leaf::File(blob)) => remark_on_file(old, blob, diff.as_deref()),
        None => None,
    };
    FilePreview {
        path,
        effect,
        remark,
        diff: diff.unwrap_or_default(),
    }
}

/// The text to compare, or `None` for a file that is binary or too large.
fn shown_text(path: &Path, leaf: Option<&Leaf>) -> Option<String> {
    let Some(Leaf::File(blob)) = leaf else {
        return Some(String::new());
    };
    if blob.bytes.len() > LARGEST_DIFF {
        return None;
    }
    let text = text::decode(&blob.bytes).text;
    if text.contains('\0') {
        return None;
    }

    // An agent's settings may hold a key on the lines beside a change.
    let is_settings = file::has_extension(path, &["json", "jsonc", "toml"]);
    if is_settings {
        return Some(secret::redact(&text));
    }
    Some(text.into_owned())
}

/// The most important thing about a file that its diff does not show. For a deleted file, `new` is the old one.
fn remark_on_file(old: Option<&Leaf>, new: &Blob, diff: Option<&[DiffLine]>) -> Option<String> {
    let old = match old {
        Some(Leaf::File(blob)) => blob,
        _ => new,
    };
    let old_text = text::decode(&old.bytes);
    let new_text = text::decode(&new.bytes);
    let old_line_end = text::line_end(old_text.text.as_bytes());
    let new_line_end = text::line_end(new_text.text.as_bytes());

    if old_text.encoding != new_text.encoding {
        Some("the encoding changes".into())
    } else if diff.is_none() {
        Some(text::size(new.bytes.len() as u64))
    } else if new.is_executable() {
        Some("executable".into())
    } else if old.is_executable() {
        Some("no longer executable".into())
    } else if old_line_end != new_line_end {
        Some("line ends change".into())
    } else {
        None
    }
}
