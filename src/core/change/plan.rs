//! A change as data, and how it looks before it is made.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::node::{Blob, Leaf, Node, Tree};
use crate::core::sys::{
    diff::{self, DiffLine},
    error::{Error, Result},
    file, secret, text,
};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Change {
    pub path: PathBuf,
    pub before: Node,
    pub after: Node,
    /// Where a folder or link is prepared before it is swapped in.
    pub staging: Option<PathBuf>,
    /// Our own bookkeeping, which no preview shows.
    pub quiet: bool,
}

/// Everything that one operation will write, in order. Making a plan writes nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// Reads after "Undo:".
    pub title: String,
    /// What the user should know beside the diff.
    pub notes: Vec<String>,
    pub(super) changes: Vec<Change>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    Create,
    Edit,
    Delete,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FilePreview {
    pub path: PathBuf,
    pub effect: Effect,
    /// What a diff cannot show: a link's target, a mode, binary content.
    pub remark: Option<String>,
    pub diff: Vec<DiffLine>,
}

impl FilePreview {
    /// In a plan of many files, the whole text of each new or deleted resource would bury what matters.
    pub fn is_worth_reading(&self, among: usize) -> bool {
        self.effect == Effect::Edit || among <= 2 || self.effect == Effect::Create && self.path.ends_with("SKILL.md")
    }
}

impl Plan {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), notes: Vec::new(), changes: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.iter().all(|change| change.before == change.after)
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn change_at(&mut self, path: PathBuf) -> Result<&mut Change> {
        let index = match self.changes.iter().position(|change| change.path == path) {
            Some(index) => index,
            None => {
                let before = Node::read(&path)?;
                self.changes.push(Change { path, after: before.clone(), before, staging: None, quiet: false });
                self.changes.len() - 1
            }
        };
        Ok(&mut self.changes[index])
    }

    /// Edits a file, through any link and keeping its mode. A missing file reads as empty, and a second edit of
    /// one file sees the first.
    pub fn edit(&mut self, path: &Path, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
        let real = file::resolve(path);
        if real.exists() && !real.is_file() {
            return Err(Error::refused(format!("{} is not a regular file", path.display()))
                .hint("Move it away, then try again."));
        }
        let change = self.change_at(real)?;
        let old = match &change.after {
            Node::File(blob) => blob.clone(),
            _ => Blob::new([]),
        };
        let bytes = edit(&old.bytes)?;
        if *bytes == *old.bytes {
            return Ok(());
        }
        // A rename would replace it all the same, against its owner's wish.
        if old.mode.is_some_and(|mode| mode & 0o222 == 0) {
            return Err(Error::refused(format!("{} is read-only", path.display()))
                .hint("Make it writable with chmod u+w, then try again."));
        }
        change.after = Node::File(Blob { bytes: bytes.into(), mode: old.mode });
        Ok(())
    }

    /// Gives a file this content, creating it even where the content is empty.
    pub fn write(&mut self, path: &Path, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.edit(path, |_| Ok(bytes.into()))?;
        let change = self.change_at(file::resolve(path))?;
        if change.after == Node::Absent {
            change.after = Node::File(Blob::new([]));
        }
        Ok(())
    }

    /// Replaces whatever stands at a path, a link itself included, and gives what stood there. The new one is
    /// prepared beside `root` and not in it, because agents load every folder in a root.
    pub fn replace(&mut self, path: &Path, node: Node, root: &Path) -> Result<&Node> {
        let change = self.change_at(file::resolve(file::parent(path)).join(path.file_name().unwrap_or_default()))?;
        change.after = node;
        change.staging = Some(file::parent(&file::resolve(root)).join(".skilldeck-staging"));
        Ok(&change.before)
    }

    /// Plans our own bookkeeping, which is undone with the rest but left out of previews.
    pub fn quietly(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let first = self.changes.len();
        steps(self)?;
        self.changes[first..].iter_mut().for_each(|change| change.quiet = true);
        Ok(())
    }

    pub fn preview(&self) -> Vec<FilePreview> {
        let shown = self.changes.iter().filter(|change| !change.quiet);
        shown
            .flat_map(|change| preview_trees(&change.path, &as_tree(&change.before), &as_tree(&change.after)))
            .collect()
    }
}

/// A file or link is a tree whose one leaf has an empty path.
fn as_tree(node: &Node) -> Tree {
    match node {
        Node::Absent => Tree::default(),
        Node::File(blob) => Tree([(PathBuf::new(), Leaf::File(blob.clone()))].into()),
        Node::Link(target) => Tree([(PathBuf::new(), Leaf::Link(target.clone()))].into()),
        Node::Folder(tree) => tree.clone(),
    }
}

/// How each file differs between two versions of the folder at `base`.
pub fn preview_trees(base: &Path, before: &Tree, after: &Tree) -> Vec<FilePreview> {
    let paths: BTreeSet<_> = before.0.keys().chain(after.0.keys()).collect();
    let differing =
        paths.into_iter().map(|path| (path, before.0.get(path), after.0.get(path))).filter(|(_, old, new)| old != new);
    differing.map(|(path, old, new)| preview_leaf(base.join(path).components().collect(), old, new)).collect()
}

fn preview_leaf(path: PathBuf, old: Option<&Leaf>, new: Option<&Leaf>) -> FilePreview {
    const LARGEST_DIFF: usize = 512 << 10;
    let effect = match (old, new) {
        (None, _) => Effect::Create,
        (_, None) => Effect::Delete,
        _ => Effect::Edit,
    };
    // An agent's settings may hold a key on the lines beside a change.
    let is_settings =
        path.extension().is_some_and(|ending| ["json", "jsonc", "toml"].iter().any(|known| ending == *known));
    let as_text = |leaf: Option<&Leaf>| match leaf {
        Some(Leaf::File(blob)) if blob.bytes.len() > LARGEST_DIFF => None,
        Some(Leaf::File(blob)) => Some(text::decode(&blob.bytes).text)
            .filter(|text| !text.contains('\0'))
            .map(|text| if is_settings { secret::redact(&text) } else { text.into_owned() }),
        _ => Some(String::new()),
    };
    let texts = as_text(old).zip(as_text(new));
    let remark = match (old, new.or(old)) {
        (_, Some(Leaf::Link(target))) => Some(format!("link to {}", target.display())),
        (_, Some(Leaf::EmptyFolder)) => Some("empty folder".into()),
        (Some(Leaf::File(was)), Some(Leaf::File(is)))
            if text::decode(&was.bytes).encoding != text::decode(&is.bytes).encoding =>
        {
            Some("the encoding changes".into())
        }
        (_, Some(Leaf::File(blob))) if texts.is_none() => Some(text::size(blob.bytes.len() as u64)),
        (_, Some(Leaf::File(blob))) if blob.is_executable() => Some("executable".into()),
        (Some(Leaf::File(blob)), _) if blob.is_executable() => Some("no longer executable".into()),
        (Some(Leaf::File(was)), Some(Leaf::File(is))) if text::line_end(&was.bytes) != text::line_end(&is.bytes) => {
            Some("line ends change".into())
        }
        _ => None,
    };
    FilePreview { path, effect, remark, diff: texts.map(|(old, new)| diff::lines(&old, &new)).unwrap_or_default() }
}
