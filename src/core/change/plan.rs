//! A change as data: everything that one operation will write.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    ops::Bound,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use foldhash::{HashMap, HashSet};

use super::{
    preview::{FilePreview, preview_trees},
    write::{Backup, STAGING},
};
use crate::core::{
    files,
    files::{Blob, Node, Privacy},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        file::FileId,
        remedy::Remedy,
    },
};

const WRITE_BITS: u32 = 0o222;
const OWNER_BITS: u32 = 0o700;

/// What a plan does at one path.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    /// What stood at the path when the plan was made.
    pub before: Node,
    /// What is to stand there.
    pub after: Node,
    /// Where a folder is best prepared before it is swapped in.
    pub staging: Option<PathBuf>,
    /// The files from which `after` takes its attributes: the journal's copy for an undo, or what is being moved.
    pub backup: Option<Backup>,
    /// Whether this is our own bookkeeping, which no preview shows.
    pub quiet: bool,
    /// The mode that the file is to have, where that is not the one that it has or would get.
    pub mode: Option<u32>,
    /// Whether the user's editor has already written the change, so that it only has to be journaled.
    pub is_made: bool,
}

impl Change {
    /// A change of nothing but the content.
    pub fn new(path: PathBuf, before: Node, after: Node) -> Self {
        Self {
            path,
            before,
            after,
            staging: None,
            backup: None,
            quiet: false,
            mode: None,
            is_made: false,
        }
    }

    pub fn does_something(&self) -> bool {
        self.before != self.after
    }
}

/// Something that the user should know beside a plan's diff.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    /// What to say, in whole sentences.
    pub text: String,
    /// What the user could do about it.
    pub remedy: Option<Remedy>,
}

/// Everything that one operation will write, in order. Making a plan writes nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    /// What it does, in words that also read well after "Undo:".
    pub title: String,
    notes: Vec<Note>,
    /// The text of each note, so that none is added twice.
    noted: HashSet<String>,
    changes: Vec<Change>,
    /// The index of the change at each path.
    by_path: BTreeMap<PathBuf, usize>,
    /// The paths as they were asked for, with the links on them unresolved.
    ways: BTreeSet<PathBuf>,
    /// The private files that it leaves out, and that the user could ask for by name.
    withheld: Vec<PathBuf>,
    /// The name under which each file with several hard links is edited, so that its edits see each other.
    first_names: HashMap<FileId, PathBuf>,
}

impl Plan {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.changes.iter().any(Change::does_something)
    }

    /// Adds something that the user should know beside the diff, unless it has been said.
    pub fn note(&mut self, note: impl Into<String>) {
        self.add_note(Note {
            text: note.into(),
            remedy: None,
        });
    }

    pub fn note_with_remedy(&mut self, note: impl Into<String>, remedy: Remedy) {
        self.add_note(Note {
            text: note.into(),
            remedy: Some(remedy),
        });
    }

    fn add_note(&mut self, note: Note) {
        if self.noted.insert(note.text.clone()) {
            self.notes.push(note);
        }
    }

    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Says that a private file is left out, which the user could ask for by name.
    pub fn withhold(&mut self, env: &Env, path: &Path, privacy: Privacy) {
        self.note_withheld(
            path,
            format!("{} is left out, since it {privacy}.", env.short(path)),
        );
    }

    /// Like `withhold`, with the caller's own note.
    pub fn note_withheld(&mut self, path: &Path, note: impl Into<String>) {
        self.note_with_remedy(note, Remedy::AllowFile(path.to_owned()));
        self.withheld.push(path.to_owned());
    }

    pub fn withheld(&self) -> &[PathBuf] {
        &self.withheld
    }

    /// Records the unresolved path to something that the plan is given by its real path, so that its links are checked.
    pub fn reach_by(&mut self, path: &Path) {
        self.ways.insert(path.to_owned());
    }

    pub(super) fn ways(&self) -> &BTreeSet<PathBuf> {
        &self.ways
    }

    /// What it does at each of the user's paths that it changes, in order.
    pub fn steps(&self) -> impl Iterator<Item = &Change> {
        self.changes
            .iter()
            .filter(|change| change.does_something() && !change.quiet)
    }

    /// A plan through which each file reads as it was before this plan, and before any edit that it only records.
    pub fn earlier_state(&self) -> Self {
        let mut earlier = Self::default();
        for change in self.changes.iter().filter(|change| change.is_made) {
            earlier.push(Change::new(
                change.path.clone(),
                change.after.clone(),
                change.before.clone(),
            ));
        }
        earlier
    }

    /// Records what the user's editor has made of a file, so that it can be undone.
    pub fn record_edit(&mut self, real: &Path, before: Node) -> Result<()> {
        let change = self.change_at(real)?;
        change.before = before;
        change.is_made = true;
        Ok(())
    }

    /// Limits the mode of a file that the plan writes to its owner.
    pub fn keep_private(&mut self, path: &Path) -> Result<()> {
        self.limit_mode(path, OWNER_BITS)
    }

    /// Limits the mode of a file that the plan writes to those who can read `original`.
    pub fn keep_as_private(&mut self, path: &Path, original: &Path) -> Result<()> {
        match files::limit_of(original) {
            Some(limit) => self.limit_mode(path, limit),
            None => Ok(()),
        }
    }

    fn limit_mode(&mut self, path: &Path, limit: u32) -> Result<()> {
        const USUAL_MODE: u32 = 0o644;

        let change = self.change_to_file(path)?;
        let present = match &change.before {
            Node::File(blob) => blob.mode,
            _ => None,
        };
        let mode = change.mode.or(present).unwrap_or(USUAL_MODE) & limit;
        if Some(mode) != present {
            change.mode = Some(mode);
        }
        Ok(())
    }

    /// The change at each path, in order. Some may leave their path as it is.
    pub(super) fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Adds a change at a path that has none yet.
    pub(super) fn push(&mut self, change: Change) {
        self.by_path.insert(change.path.clone(), self.changes.len());
        self.changes.push(change);
    }

    /// The change at a path. A new one starts by leaving the path as it is on disk.
    fn change_at(&mut self, path: &Path) -> Result<&mut Change> {
        if !self.by_path.contains_key(path) {
            let before = Node::read(path)?;
            let after = before.clone();
            self.push(Change::new(path.to_owned(), before, after));
        }
        Ok(&mut self.changes[self.by_path[path]])
    }

    /// The change to the file that a path leads to, through symbolic and hard links.
    fn change_to_file(&mut self, path: &Path) -> Result<&mut Change> {
        self.reach_by(path);
        let mut real = file::resolve(path);
        if let Ok(meta) = real.metadata() {
            if !meta.is_file() {
                let message = format!("{} is not a regular file", path.display());
                return Err(Error::refused(message).hint("Move it away, then try again."));
            }
            if meta.nlink() > 1 {
                let first_name = self.first_names.entry(FileId::from(&meta)).or_insert(real);
                real = first_name.clone();
            }
        }
        self.change_at(&real)
    }

    /// Edits a file through any link. A missing file reads as empty, and a second edit of one file sees the first.
    pub fn edit(&mut self, path: &Path, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
        let change = self.change_to_file(path)?;
        let old = match &change.after {
            Node::File(blob) => blob.clone(),
            _ => Blob::new([]),
        };
        let bytes = edit(&old.bytes)?;
        if *bytes == *old.bytes {
            return Ok(());
        }

        // A read-only file is refused here, since a rename would ignore its permissions.
        if old.mode.is_some_and(|mode| mode & WRITE_BITS == 0) {
            return Err(Error::refused(format!("{} is read-only", path.display()))
                .hint("Make it writable with chmod u+w, then try again."));
        }
        change.after = Node::File(Blob {
            bytes: bytes.into(),
            mode: old.mode,
        });
        Ok(())
    }

    /// Reads a file as it will be once the plan has been applied.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.planned_for(path) {
            Some(Node::File(blob)) => Ok(blob.bytes.to_vec()),
            Some(Node::Absent) => Err(io::ErrorKind::NotFound.into()),
            _ => file::read_up_to(path, file::SIZE_LIMIT),
        }
    }

    /// What the plan puts at a path, or in the file that the path leads to.
    fn planned_for(&self, path: &Path) -> Option<&Node> {
        if self.changes.is_empty() {
            return None;
        }
        let meta = path.metadata().ok();
        let first_name = meta.and_then(|meta| self.first_names.get(&FileId::from(&meta)).cloned());
        let names = [
            Some(file::resolve_parent(path)),
            first_name,
            Some(file::resolve(path)),
        ];
        let index = names
            .iter()
            .flatten()
            .find_map(|name| self.by_path.get(name))?;
        Some(&self.changes[*index].after)
    }

    /// Gives a file this content, creating it even where the content is empty.
    pub fn write(&mut self, path: &Path, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.edit(path, |_| Ok(bytes.into()))?;
        let change = self.change_to_file(path)?;
        if change.after == Node::Absent {
            change.after = Node::File(Blob::new([]));
        }
        Ok(())
    }

    /// Replaces whatever stands at a path, a link itself included, and gives what stood there. The new one is
    /// prepared beside `root` if it can be, because agents load every folder in a root.
    pub fn replace(&mut self, path: &Path, node: Node, root: &Path) -> Result<&Node> {
        self.reach_by(file::parent(path));
        self.reach_by(root);
        let change = self.change_at(&file::resolve_parent(path))?;
        change.after = node;
        let root = file::resolve(root);
        change.staging = Some(file::parent(&root).join(STAGING));
        Ok(&change.before)
    }

    /// Deletes whatever stands at a path, a link itself included.
    pub fn delete(&mut self, path: &Path) -> Result<()> {
        self.replace(path, Node::Absent, file::parent(path))?;
        Ok(())
    }

    /// Makes the folder planned at `path` take its modes, owners and hard links from the folder `moved`.
    pub fn take_attributes(&mut self, path: &Path, moved: &Path) -> Result<()> {
        self.change_at(&file::resolve_parent(path))?.backup = Some(Backup {
            copy: moved.to_owned(),
            links: moved.to_owned(),
        });
        Ok(())
    }

    /// Whether it has a change at this very path.
    pub fn has_change_at(&self, path: &Path) -> bool {
        self.by_path.contains_key(&file::resolve_parent(path))
    }

    /// Whether it deletes whatever stands at this very path.
    pub fn deletes(&self, path: &Path) -> bool {
        let index = self.by_path.get(&file::resolve_parent(path));
        index.is_some_and(|index| self.changes[*index].after == Node::Absent)
    }

    /// Merges another plan into this one, unless they conflict at some path. Says whether it merged.
    pub fn absorb(&mut self, other: Self) -> bool {
        if other
            .changes
            .iter()
            .any(|change| self.disagrees_with(change))
        {
            return false;
        }

        for change in other.changes {
            if change.does_something() && !self.by_path.contains_key(&change.path) {
                self.push(change);
            }
        }
        self.ways.extend(other.ways);
        self.withheld.extend(other.withheld);
        for note in other.notes {
            self.add_note(note);
        }
        true
    }

    /// Whether this plan puts something else at a change's path, or changes something above or below it.
    fn disagrees_with(&self, change: &Change) -> bool {
        if let Some(&index) = self.by_path.get(&change.path)
            && self.changes[index].after != change.after
        {
            return true;
        }
        let changes_above = file::parent(&change.path)
            .ancestors()
            .any(|folder| self.by_path.contains_key(folder));
        // What lies below a path sorts directly after it.
        let next = self
            .by_path
            .range::<Path, _>((Bound::Excluded(&*change.path), Bound::Unbounded))
            .next();
        changes_above || next.is_some_and(|(path, _)| path.starts_with(&change.path))
    }

    /// Plans our own bookkeeping, which is undone with the rest but left out of previews.
    pub fn quietly(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let first = self.changes.len();
        steps(self)?;
        for change in &mut self.changes[first..] {
            change.quiet = true;
        }
        Ok(())
    }

    /// How each of the user's files would change.
    pub fn preview(&self) -> Vec<FilePreview> {
        let mut previews = Vec::new();
        for change in &self.changes {
            if !change.quiet {
                let before = change.before.as_tree();
                let after = change.after.as_tree();
                previews.extend(preview_trees(&change.path, &before, &after));
            }
        }
        previews
    }
}
