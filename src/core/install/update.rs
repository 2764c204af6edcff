//! Updating an installed skill by a three-way merge of the base, the user's edits and the new version.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use foldhash::HashMap;

use super::{
    fetch::Fetched,
    lock,
    package::Package,
    provenance::{Installer, Provenance, Receipt, Registry},
    source::{Location, Source},
};
use crate::core::{
    change::{self, Blob, Leaf, Node, Plan, Tree},
    host::Skill,
    skill::{file::SKILL_FILE, frontmatter, header::Header},
    sys::{
        diff::{self, Merged},
        env::Env,
        error::{Error, Result},
        file,
        task::Task,
        text,
    },
};

#[derive(Debug, Clone, PartialEq)]
pub struct Conflict {
    pub path: PathBuf,
    /// With both sides marked. `None` where they cannot be merged as text.
    pub marked: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Mine,
    New,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Outlook {
    #[strum(to_string = "is up to date")]
    Current,
    #[strum(to_string = "has an update")]
    Available,
    #[strum(to_string = "has an update that conflicts with your edits")]
    Conflict,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    pub name: String,
    pub conflicts: Vec<Conflict>,
    /// False where another tool installed it and no version of the source has its recorded hash.
    pub base_known: bool,
    provenance: Provenance,
    root: PathBuf,
    new: Package,
    is_news: bool,
    /// The files in which the user's side of a conflict was given up.
    overruled: Vec<String>,
    /// What the user has written while settling conflicts.
    by_hand: Vec<String>,
    mine: Tree,
    /// Holds the user's side of each conflict.
    merged: Tree,
}

/// What a look at one skill's source gave.
pub struct Checked {
    pub name: String,
    pub update: Result<Update>,
}

/// Fetches each source once. With `named`, a skill that no tool installed is an error; otherwise it is passed over.
pub fn check(env: &Env, skills: &[Skill], named: bool, task: &Task) -> Result<Vec<Checked>> {
    let (mut registry, mut sources, mut checked) =
        (Registry::new(env), HashMap::<Location, Result<Fetched>>::default(), Vec::new());
    for skill in skills {
        let provenance = match registry.provenance(skill).transpose() {
            None if !named => continue,
            None => Err(Error::refused(format!("nothing records where {} came from", skill.name()))
                .hint("Install it with `skilldeck add SOURCE --force`, and it can be updated from then on.")),
            Some(provenance) => provenance,
        };
        let update = provenance.and_then(|provenance| {
            let location = provenance.source.location.clone();
            let fetched =
                sources.entry(location.clone()).or_insert_with(|| Fetched::new(env, &Source::at(location), task));
            Update::prepare(env, skill, provenance, fetched.as_ref().map_err(Clone::clone)?, task)
        });
        task.check()?;
        checked.push(Checked { name: skill.name().to_owned(), update });
    }
    Ok(checked)
}

impl Update {
    fn prepare(env: &Env, skill: &Skill, provenance: Provenance, fetched: &Fetched, task: &Task) -> Result<Self> {
        let name = file::name_of(&provenance.folder).into_owned();
        let new = fetched.find(&provenance.source.subpath, &name)?;
        let had = |code| skill.file.header.problems.iter().any(|problem| problem.code == code);
        if let Some(problem) = new.errors().find(|problem| !had(problem.code)) {
            return Err(Error::refused(format!("the new version of {name} is not a valid skill: {}", problem.message))
                .hint("The installed copy is untouched."));
        }
        if !provenance.folder.is_dir() {
            return Err(Error::refused(format!("the folder of {name} is gone"))
                .hint("Install it again, or remove the link that is left."));
        }
        let mine = Tree::read(&provenance.folder, &[])?;
        let base = base(env, &provenance, &mine, &new, fetched, task)?;
        let (merged, conflicts) = merge(base.as_ref().unwrap_or(&Tree::default()), &mine, &new.tree);
        let is_news = base.as_ref().map_or(merged != mine || !conflicts.is_empty(), |base| *base != new.tree);
        let (merged, conflicts) = if is_news { (merged, conflicts) } else { (mine.clone(), Vec::new()) };
        let root = if provenance.folder.starts_with(file::resolve(&skill.root.path)) {
            skill.root.path.clone()
        } else {
            file::parent(&provenance.folder).to_owned()
        };
        Ok(Self {
            name,
            conflicts,
            base_known: base.is_some(),
            provenance,
            root,
            new,
            is_news,
            overruled: Vec::new(),
            by_hand: Vec::new(),
            mine,
            merged,
        })
    }

    pub fn outlook(&self) -> Outlook {
        match self.is_news {
            false => Outlook::Current,
            true if self.conflicts.is_empty() => Outlook::Available,
            true => Outlook::Conflict,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.provenance.folder
    }

    /// From the user's version of a file to the new one.
    pub fn difference(&self, path: &Path) -> Vec<diff::DiffLine> {
        let only = |tree: &Tree| {
            Tree(tree.0.get_key_value(path).map(|(path, leaf)| (path.clone(), leaf.clone())).into_iter().collect())
        };
        change::preview_trees(self.folder(), &only(&self.mine), &only(&self.new.tree))
            .into_iter()
            .flat_map(|file| file.diff)
            .collect()
    }

    /// Settles every conflict for one side. What merged cleanly stays merged.
    pub fn keep(&mut self, side: Keep) {
        for Conflict { path, marked } in std::mem::take(&mut self.conflicts) {
            self.overruled.extend((side == Keep::New).then(|| path.display().to_string()));
            let chosen = if side == Keep::Mine { &self.mine } else { &self.new.tree };
            match (marked, self.merged.0.get_mut(&path)) {
                (Some(marked), Some(Leaf::File(blob)))
                    if self.base_known
                        && let Some(text) = diff::one_side(&marked, side == Keep::Mine) =>
                {
                    blob.bytes = text.into_bytes().into()
                }
                _ => {
                    self.merged.0.retain(|other, _| !other.starts_with(&path) && !path.starts_with(other));
                    self.merged.0.extend(
                        chosen
                            .0
                            .iter()
                            .filter(|(other, _)| other.starts_with(&path) || path.starts_with(other))
                            .map(|(path, leaf)| (path.clone(), leaf.clone())),
                    );
                }
            }
        }
    }

    /// Settles one conflict with the text that the user made of it.
    pub fn settle(&mut self, path: &Path, resolved: &str) -> Result<()> {
        if self.conflicts.iter().all(|conflict| conflict.marked.as_deref() != Some(resolved)) {
            self.by_hand.push(resolved.to_owned());
        }
        if diff::has_conflict_markers(resolved) {
            self.conflicts
                .iter_mut()
                .filter(|conflict| conflict.path == path)
                .for_each(|conflict| conflict.marked = Some(resolved.to_owned()));
            return Err(Error::refused(format!("{} still has conflict markers", path.display()))
                .hint("Edit it again, or choose a side."));
        }
        if let Some(Leaf::File(blob)) = self.merged.0.get_mut(path) {
            blob.bytes = resolved.as_bytes().into();
        }
        self.conflicts.retain(|conflict| conflict.path != path);
        Ok(())
    }

    /// Work that exists nowhere else until the update is applied.
    pub fn hand_merged(&self) -> impl Iterator<Item = &str> {
        self.by_hand.iter().map(String::as_str)
    }

    /// Why it cannot be applied yet.
    pub fn refusal(&self) -> Option<Error> {
        let paths: Vec<_> = self.conflicts.iter().map(|conflict| conflict.path.display().to_string()).collect();
        let cause = if self.base_known {
            "you and the new version both changed"
        } else {
            "the version that was installed is unknown, so your edits cannot be told from the news in"
        };
        (!paths.is_empty()).then(|| {
            Error::refused(format!("the update of {} conflicts: {cause} {}", self.name, paths.join(", ")))
                .hint("It is untouched. Choose with --resolve mine, --resolve new or --resolve edit.")
        })
    }

    pub fn add_to(&self, plan: &mut Plan, env: &Env) -> Result<()> {
        self.refusal().map_or(Ok(()), Err)?;
        // The skill goes first: after a kill, an old receipt only makes the same merge again.
        if *plan.replace(self.folder(), Node::Folder(self.merged.clone()), &self.root)?
            != Node::Folder(self.mine.clone())
        {
            return Err(Error::refused(format!("{} changed while its update was being prepared", self.name))
                .hint("Nothing was written. Update it again."));
        }
        Receipt::write(plan, env, self.folder(), &self.new, self.merged != self.new.tree)?;
        if !self.overruled.is_empty() {
            plan.note(format!(
                "Your conflicting edits to {} give way; undo brings them back.",
                self.overruled.join(", ")
            ));
        } else if self.merged != self.new.tree {
            plan.note(format!("Your edits to {} are kept.", self.name));
        }
        self.provenance.locked_in.iter().try_for_each(|project| lock::set(plan, project, &self.name, Some(&self.new)))
    }
}

/// One plan for every update that has news and no conflict.
pub fn plan<'a>(env: &Env, updates: impl IntoIterator<Item = &'a Update>) -> Result<Plan> {
    let ready: Vec<_> = updates.into_iter().filter(|update| update.outlook() == Outlook::Available).collect();
    let mut plan =
        Plan::new(format!("Update {}", ready.iter().map(|update| update.name.as_str()).collect::<Vec<_>>().join(", ")));
    ready.iter().try_for_each(|update| update.add_to(&mut plan, env))?;
    Ok(plan)
}

/// The skill as it was installed.
fn base(
    env: &Env,
    provenance: &Provenance,
    mine: &Tree,
    new: &Package,
    fetched: &Fetched,
    task: &Task,
) -> Result<Option<Tree>> {
    let recorded = provenance.hash.as_deref().filter(|hash| !hash.is_empty());
    let own = provenance.receipt.as_ref().map(|receipt| receipt.base(env)).transpose()?;
    // `npx skills` leaves this file out of its copy, but not out of its hash.
    let mut as_hashed = mine.clone();
    if let Some(leaf) = new.tree.0.get(Path::new("metadata.json")) {
        as_hashed.0.entry("metadata.json".into()).or_insert_with(|| leaf.clone());
    }
    let is_untouched = recorded.is_some_and(|hash| lock::hash(mine) == hash || lock::hash(&as_hashed) == hash);
    let found = match (own, recorded) {
        (Some(own), Some(hash)) if lock::hash(&own) == hash => return Ok(Some(own)),
        _ if is_untouched && recorded != Some(&new.hash) => Some(vouched_for(mine, &new.tree)),
        (Some(own), _) => return Ok(Some(own)),
        (None, Some(hash)) if hash == new.hash => Some(new.tree.clone()),
        (None, Some(hash)) => fetched.version_with_hash(env, new, hash, task).map(|package| package.tree),
        (None, None) => {
            (provenance.installer == Installer::Gh && differs_only_in_metadata(mine, new)).then(|| new.tree.clone())
        }
    };
    Ok(found)
}

/// The lock's hash covers only the bytes of regular files. A link or a mode may still be the user's own.
fn vouched_for(mine: &Tree, new: &Tree) -> Tree {
    let as_installed = |(path, blob): (&Path, &Blob)| {
        let mode = if let Some(Leaf::File(new)) = new.0.get(path) { new.mode } else { blob.mode };
        (path.to_owned(), Leaf::File(Blob { mode, ..blob.clone() }))
    };
    Tree(mine.files().filter(|(path, _)| !lock::is_vendored(path)).map(as_installed).collect())
}

/// gh rewrites the frontmatter to hold its provenance.
fn differs_only_in_metadata(mine: &Tree, new: &Package) -> bool {
    let Some(Leaf::File(blob)) = mine.0.get(Path::new(SKILL_FILE)) else { return false };
    let text = text::decode(&blob.bytes).text;
    let others_match = new.tree.0.iter().all(|(path, leaf)| path == SKILL_FILE || mine.0.get(path) == Some(leaf));
    others_match
        && frontmatter::body(&text).trim() == frontmatter::body(&new.text).trim()
        && Header::of_text(&text).description == new.header.description
}

fn merge(base: &Tree, mine: &Tree, theirs: &Tree) -> (Tree, Vec<Conflict>) {
    let (mut merged, mut conflicts) = (Tree::default(), Vec::new());
    for path in mine.0.keys().chain(theirs.0.keys()).collect::<BTreeSet<_>>() {
        let (was, own, new) = (base.0.get(path), mine.0.get(path), theirs.0.get(path));
        let kept = match (own, new) {
            _ if own == new || was == new => Ok(own.cloned()),
            _ if was == own => Ok(new.cloned()),
            (Some(Leaf::File(own)), Some(Leaf::File(new))) => {
                merge_files(was, own, new).map(|blob| Some(Leaf::File(blob)))
            }
            _ => Err(None),
        };
        let kept = kept.unwrap_or_else(|marked| {
            conflicts.push(Conflict { path: path.clone(), marked });
            own.cloned()
        });
        merged.0.extend(kept.map(|leaf| (path.clone(), leaf)));
    }
    // One side may have a file where the other has a folder.
    let paths: Vec<_> = merged.0.keys().cloned().collect();
    for pair in paths.windows(2).filter(|pair| pair[1].starts_with(&pair[0])) {
        if merged.0.remove(&pair[0]) != Some(Leaf::EmptyFolder) {
            conflicts.push(Conflict { path: pair[0].clone(), marked: None });
        }
    }
    (merged, conflicts)
}

/// The error holds the text with both sides marked, where there is one.
fn merge_files(was: Option<&Leaf>, own: &Blob, new: &Blob) -> Result<Blob, Option<String>> {
    let empty = Blob::new([]);
    let was = if let Some(Leaf::File(blob)) = was { blob } else { &empty };
    let mode = if own.is_executable() == was.is_executable() { new.mode } else { own.mode };
    if own.bytes == new.bytes || own.bytes == was.bytes || new.bytes == was.bytes {
        return Ok(Blob { bytes: if own.bytes == was.bytes { &new.bytes } else { &own.bytes }.clone(), mode });
    }
    let as_text = |blob| str::from_utf8(blob).ok().filter(|text: &&str| !text.contains('\0')).ok_or(None);
    let (base, mine, theirs) = (as_text(&was.bytes)?, as_text(&own.bytes)?, as_text(&new.bytes)?);
    // An editor that changed every line's end has changed no line.
    let end = text::line_end(mine.as_bytes());
    let like_mine = |text: &str| {
        if text::line_end(text.as_bytes()) == end { text.to_owned() } else { text::with_lf(text).replace('\n', end) }
    };
    match diff::merge(&like_mine(base), mine, &like_mine(theirs), "new") {
        Merged::Clean(text) => Ok(Blob { bytes: text.into_bytes().into(), mode }),
        Merged::Conflicted(marked) => Err(Some(marked)),
    }
}
