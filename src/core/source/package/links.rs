//! The links in a skill. One that stays in its folder is kept, and one to another part of its source becomes a copy.

use std::path::{Component, Path, PathBuf};

use super::is_own_skill_file;
use crate::core::{
    files::{Leaf, Node, Quota, Reading, Tree},
    source::fetch::Fetched,
    sys::{
        error::{Error, Result},
        file,
    },
};

/// A skill's files, once its links have been followed.
pub struct Followed {
    pub tree: Tree,
    /// The links that were left out, since they lead nowhere or in a circle.
    pub dropped: Vec<PathBuf>,
}

/// Follows the links of the skill in `folder`, which holds `tree`.
pub fn follow(fetched: &Fetched, folder: &Path, tree: &Tree) -> Result<Followed> {
    let mut copier = Copier {
        fetched,
        followed: Followed {
            tree: tree.clone(),
            dropped: Vec::new(),
        },
        quota: Quota::default(),
        open_folders: vec![folder.to_owned()],
    };
    for (path, leaf) in &tree.leaves {
        // Some agents pass over a SKILL.md that is a link.
        if let Leaf::Link(target) = leaf
            && (leads_out(folder, path, target) || is_own_skill_file(path))
        {
            copier.followed.tree.leaves.remove(path);
            let link = folder.join(path);
            copier.copy(&link, &link, path)?;
        }
    }
    Ok(copier.followed)
}

struct Copier<'a> {
    fetched: &'a Fetched,
    followed: Followed,
    quota: Quota,
    /// The real folders that are being copied, the outermost first.
    open_folders: Vec<PathBuf>,
}

impl Copier<'_> {
    /// Copies what `from` leads to. `link` is the skill's own link, by which it was reached.
    fn copy(&mut self, link: &Path, from: &Path, to: &Path) -> Result<()> {
        let real = file::resolve(from);
        if real.exists() && !self.fetched.may_read(link, &real) {
            let target = from.read_link().unwrap_or(real);
            let message = format!(
                "the link {} leads out of the source, to {}",
                to.display(),
                target.display()
            );
            return Err(Error::refused(message).hint("Ask its author to ship the file itself."));
        }
        if !real.exists() || self.open_folders.iter().any(|open| open.starts_with(&real)) {
            self.followed.dropped.push(to.to_owned());
            return Ok(());
        }

        self.quota.spend(1, 0, link)?;
        if real.is_dir() {
            self.open_folders.push(real.clone());
            for child in file::children(&real)
                .iter()
                .filter(|child| Reading::AllButGit.takes(child.file_name().unwrap_or_default()))
            {
                self.copy(link, child, &to.join(child.file_name().unwrap_or_default()))?;
            }
            self.open_folders.pop();
        } else if let Node::File(blob) = Node::read(&real)? {
            self.quota.spend(0, blob.bytes.len() as u64, link)?;
            self.followed
                .tree
                .leaves
                .insert(to.to_owned(), Leaf::File(blob));
        }
        Ok(())
    }
}

/// A link such as `../NAME/file` leads out too, since it breaks when the folder is renamed.
fn leads_out(folder: &Path, link: &Path, target: &Path) -> bool {
    ever_steps_out(&file::parent(link).join(target))
        || !file::resolve(&folder.join(link)).starts_with(folder)
}

/// Refuses a skill with a link that leads out of its folder. `tree` is what `folder` holds.
pub fn refuse_escaping_links(folder: &Path, tree: &Tree) -> Result<()> {
    for (path, leaf) in &tree.leaves {
        let Leaf::Link(target) = leaf else {
            continue;
        };
        if leads_out(folder, path, target) {
            let message = format!(
                "the link {} leads out of the skill's folder, to {}",
                path.display(),
                target.display()
            );
            return Err(Error::refused(message)
                .hint("Nothing was written. Ask its author to ship the file itself."));
        }
    }
    Ok(())
}

/// Whether a path, as it is written, is at any point outside the folder that it starts in.
pub fn ever_steps_out(path: &Path) -> bool {
    let mut depth: usize = 0;
    for part in path.components() {
        match part {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return true,
        }
    }
    false
}
