//! What already stands where an imported skill is to go.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Files, changes};
use crate::core::{
    change::Plan,
    files,
    files::{Reading, Tree},
    install::provenance::Receipt,
    source::pin,
    sys::{env::Env, error::Result, file, hash, store, store::Record},
};

/// The hash of what an import last put in one folder. It tells imported content from edits made on this machine.
#[derive(Serialize, Deserialize)]
struct Imported {
    hash: String,
}

impl Record for Imported {
    const VERSION: u32 = 1;
}

fn record_path(env: &Env, folder: &Path) -> PathBuf {
    env.data_dir()
        .join("imported")
        .join(format!("{}.json", hash::of_path(folder)))
}

fn fingerprint(files: &Tree) -> String {
    pin::hash(&files.without_litter().with_line_ends("\n"))
}

/// Plans noting that an export has put these files in a folder.
pub fn note_import(plan: &mut Plan, env: &Env, folder: &Path, files: &Tree) -> Result<()> {
    let record = store::encode(&Imported {
        hash: fingerprint(files),
    })?;
    plan.quietly(|plan| plan.write(&record_path(env, folder), record))
}

/// An installed skill, as an import sees it.
pub struct ExistingSkill {
    /// The files that an export of this skill would cover.
    carried: Tree,
    /// The files that an export leaves out. Their absence from an export does not delete them.
    uncarried: Tree,
    /// Whether it has text that has come neither from its source nor from an export.
    pub has_own_text: bool,
}

impl ExistingSkill {
    /// Reads the skill in a folder, if there is one.
    pub fn read(env: &Env, folder: &Path, receipt: Option<&Receipt>) -> Result<Option<Self>> {
        if folder.symlink_metadata().is_err() {
            return Ok(None);
        }
        let mut carried = Tree::read(&file::resolve(folder), Reading::Everything)?;
        let private = files::private_in(env, folder, &carried);
        let base = receipt.map(|receipt| receipt.base(env)).transpose()?;
        let uncarried = changes::take_uncarried(
            &mut carried,
            base.as_ref().unwrap_or(&Tree::default()),
            &private,
        );
        let imported: Option<Imported> = store::load(&record_path(env, folder))?;
        let is_as_imported =
            imported.is_some_and(|imported| imported.hash == fingerprint(&carried));
        let is_as_installed = base.is_some_and(|base| base.is_alike(&carried));
        Ok(Some(Self {
            carried,
            uncarried,
            has_own_text: !is_as_imported && !is_as_installed,
        }))
    }

    /// The incoming files, plus the installed files that an export leaves out. The export's `edits` take precedence.
    pub(super) fn completed(&self, incoming: &Tree, edits: &Files) -> Tree {
        let mut files = incoming.clone();
        for (path, leaf) in &self.uncarried.leaves {
            let is_taken = edits.contains_key(&*path.to_string_lossy())
                || path
                    .ancestors()
                    .skip(1)
                    .any(|above| incoming.leaves.contains_key(above))
                || incoming.at_and_below(path).any(|(below, _)| below != path);
            if !is_taken {
                files.leaves.insert(path.clone(), leaf.clone());
            }
        }
        files
    }

    /// Whether it already holds just these files.
    pub fn is(&self, files: &Tree) -> bool {
        let mut whole = self.carried.clone();
        whole.leaves.extend(self.uncarried.leaves.clone());
        whole.is_alike(files)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Imported>("1/imported.json");
    }
}
