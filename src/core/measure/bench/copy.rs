//! Reading files for a workspace. A workspace gets no links, since an agent could write through one.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::core::{
    files,
    files::{Blob, Leaf, Node, Privacy, Reading, Tree},
    sys::{env::Env, error::Result, file},
};

/// A file that may be copied.
pub struct FoundFile {
    /// Its path from where the search began.
    pub relative: PathBuf,
    /// Its path with links resolved.
    pub real: PathBuf,
    pub blob: Blob,
}

/// The file at a real path, or the files below it. A link is followed once, if `may_follow` allows its target.
pub fn files_at(path: &Path, may_follow: impl Fn(&Path) -> bool) -> Result<Vec<FoundFile>> {
    let mut files = Vec::new();
    for (relative, leaf) in leaves_at(path)? {
        let real = file::resolve(&file::join_unless_empty(path, &relative));
        match leaf {
            Leaf::File(blob) => files.push(FoundFile {
                relative,
                real,
                blob,
            }),
            Leaf::Link(_) if may_follow(&real) => {
                for (inner, leaf) in leaves_at(&real)? {
                    if let Leaf::File(blob) = leaf {
                        let relative = file::join_unless_empty(&relative, &inner);
                        files.push(FoundFile {
                            relative,
                            real: file::join_unless_empty(&real, &inner),
                            blob,
                        });
                    }
                }
            }
            Leaf::Link(_) | Leaf::EmptyFolder => {}
        }
    }
    Ok(files)
}

/// The private ones among the files found under `top`, keyed by their unresolved paths.
pub fn private_among(
    env: &Env,
    skill_folder: &Path,
    top: &Path,
    found: &[FoundFile],
) -> BTreeMap<PathBuf, Privacy> {
    let paths: Vec<_> = found
        .iter()
        .map(|file| file::join_unless_empty(top, &file.relative))
        .collect();
    files::private_among(env, skill_folder, &paths)
}

fn leaves_at(path: &Path) -> Result<Vec<(PathBuf, Leaf)>> {
    if path.is_dir() {
        return Ok(Tree::read(path, Reading::Own)?.leaves.into_iter().collect());
    }
    Ok(match Node::read(path)? {
        Node::File(blob) => vec![(PathBuf::new(), Leaf::File(blob))],
        Node::Absent | Node::Link(_) | Node::Folder(_) => Vec::new(),
    })
}
