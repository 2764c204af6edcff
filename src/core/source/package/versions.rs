//! Finding one version of an installed skill in its source: the newest, or the one that a pin names.

use std::path::Path;

use super::Package;
use crate::core::{
    files::Tree,
    source::{fetch::Fetched, pin, pin::Pin},
    sys::{error::Result, monitor::Monitor},
};

/// The file that `npx skills` leaves out of its copy of a skill, but not out of its hash.
const UNCOPIED_FILE: &str = "metadata.json";

/// A skill to look for in a source, as a receipt or a lock describes it.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The folder of the source that it came from.
    pub inside: &'a Path,
    /// The name of its installed folder.
    pub name: &'a str,
    /// Its name in the source, where the user has given it another.
    pub upstream_name: Option<&'a str>,
}

impl Wanted<'_> {
    /// Reads the version that a source holds, if it holds one.
    pub fn read_from(self, fetched: &Fetched) -> Result<Option<Package>> {
        let Some(offer) = fetched.locate(self.inside, self.upstream_name.unwrap_or(self.name))
        else {
            return Ok(None);
        };
        let package = Package::read(fetched, &offer)?;
        Ok(Some(match self.upstream_name {
            Some(_) => package.renamed(self.name)?,
            None => Package {
                name: self.name.to_owned(),
                ..package
            },
        }))
    }

    /// Finds the version that a pin names: at its commit, or else wherever the source has the same files.
    pub fn pinned(self, fetched: &Fetched, pin: &Pin, monitor: &Monitor) -> Option<Package> {
        if let Some(commit) = &pin.commit
            && let Some(version) = self.read_at(fetched, commit, monitor)
        {
            let has_tree_id = || {
                fetched
                    .tree_id(commit, &version.source.subpath, monitor)
                    .as_ref()
                    == Some(&pin.hash)
            };
            if pin.hash.is_empty() || pin.names(&version.pin) || has_tree_id() {
                return Some(version);
            }
        }

        let newest = self.read_from(fetched).ok().flatten();
        if let Some(newest) = &newest {
            let as_in_project = newest.clone().without_private(|_| false);
            if pin.names(&as_in_project.pin) {
                return Some(as_in_project);
            }
        }
        if let Some(newest) = newest
            && (pin.is_empty() || pin.names(&newest.pin) || pin.matches(&newest.tree))
        {
            return Some(newest);
        }

        let version = self.with_hash(fetched, &[&pin.hash], monitor)?;
        // The source's hash does not cover what links lead to.
        if pin.installed_hash.is_some() && !pin.names(&version.pin) {
            return None;
        }
        Some(version)
    }

    /// Whether these files are some version that the source has had, and so hold no edit.
    pub fn is_some_version(self, fetched: &Fetched, files: &Tree, monitor: &Monitor) -> bool {
        if let Ok(Some(newest)) = self.read_from(fetched)
            && newest.is_copied_in(files)
        {
            return true;
        }
        if self.upstream_name.is_some() {
            return false;
        }
        let hashes = [
            pin::hash(files),
            pin::hash(&files.without_litter().with_line_ends("\n")),
        ];
        self.with_hash(fetched, &[&hashes[0], &hashes[1]], monitor)
            .is_some_and(|version| version.is_copied_in(files))
    }

    fn with_hash(self, fetched: &Fetched, hashes: &[&str], monitor: &Monitor) -> Option<Package> {
        let mut commit = fetched.commit_with_hash(self.inside, hashes, monitor);
        if commit.is_none() {
            fetched.deepen(monitor);
            commit = fetched.commit_with_hash(self.inside, hashes, monitor);
        }
        self.read_at(fetched, &commit?, monitor)
    }

    fn read_at(self, fetched: &Fetched, commit: &str, monitor: &Monitor) -> Option<Package> {
        self.read_from(&fetched.at(commit, monitor).ok()?).ok()?
    }
}

impl Package {
    /// Whether these files are an unedited copy of it, by skilldeck or by `npx skills`.
    pub fn is_copied_in(&self, files: &Tree) -> bool {
        self.tree.is_alike(&self.with_uncopied_file(files))
    }

    /// Installed files, with the one of this version's that `npx skills` would not have copied.
    pub fn with_uncopied_file(&self, files: &Tree) -> Tree {
        let mut files = files.clone();
        if let Some(leaf) = self.tree.leaves.get(Path::new(UNCOPIED_FILE)) {
            files
                .leaves
                .entry(UNCOPIED_FILE.into())
                .or_insert_with(|| leaf.clone());
        }
        files
    }
}
