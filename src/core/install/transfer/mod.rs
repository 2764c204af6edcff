//! Carrying the user's skills and learnings to another machine, in one file.

mod changes;
pub mod existing;
pub mod export;
pub mod import;

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize};

use crate::core::{
    files::{Blob, FileRole, Leaf, Tree},
    source::{Source, package, pin::Pin},
    sys::{
        error::{Error, Result},
        file,
        store::Record,
    },
};

/// The file. It has no dates, so that it changes only when what it carries does.
#[derive(Debug, Default, Serialize, Deserialize)]
struct ExportFile {
    skills: Vec<CarriedSkill>,
    /// The text of each of the user's memory files, by its name.
    #[serde(default)]
    learnings: BTreeMap<String, String>,
    /// The names of those that only the user may read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    closed_learnings: Vec<String>,
    /// The sources that the user has added.
    #[serde(default)]
    sources: Vec<Source>,
}

impl Record for ExportFile {
    const VERSION: u32 = 1;
}

/// One skill: a version from a source, and the user's edits on top. One that has no source is all edits.
#[derive(Debug, Serialize, Deserialize)]
struct CarriedSkill {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<CarriedSource>,
    #[serde(default, skip_serializing_if = "Files::is_empty")]
    edits: Files,
    /// The paths that could not be carried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    left_behind: Vec<String>,
}

/// The version that a skill was installed from.
#[derive(Debug, Serialize, Deserialize)]
struct CarriedSource {
    source: Source,
    pin: Pin,
    #[serde(skip_serializing_if = "Option::is_none")]
    upstream_name: Option<String>,
    /// The version itself, where another machine could not fetch it.
    #[serde(default, skip_serializing_if = "Files::is_empty")]
    files: Files,
}

/// What stands at each path of a skill.
type Files = BTreeMap<String, CarriedFile>;

#[derive(Debug, Serialize, Deserialize)]
struct CarriedFile {
    #[serde(flatten)]
    content: Content,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    executable: bool,
    /// Whether only its owner may read it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    closed: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Content {
    Text(String),
    Base64(String),
    Link(String),
    Deleted(bool),
}

impl CarriedFile {
    /// Carries a file or a link, or with `None` its deletion.
    fn of(leaf: Option<&Leaf>) -> Self {
        let content = match leaf {
            Some(Leaf::File(blob)) => match blob.text() {
                Some(text) => Content::Text(text.to_owned()),
                None => Content::Base64(STANDARD.encode(&blob.bytes)),
            },
            Some(Leaf::Link(target)) => Content::Link(target.to_string_lossy().into_owned()),
            Some(Leaf::EmptyFolder) | None => Content::Deleted(true),
        };
        Self {
            content,
            executable: matches!(leaf, Some(Leaf::File(blob)) if blob.is_executable()),
            closed: matches!(leaf, Some(Leaf::File(blob)) if blob.is_closed()),
        }
    }

    fn to_leaf(&self, path: &str) -> Result<Option<Leaf>> {
        let bytes = match &self.content {
            Content::Text(text) => text.clone().into_bytes(),
            Content::Base64(encoded) => STANDARD
                .decode(encoded)
                .map_err(|cause| Error::failed(format!("its file {path} is damaged: {cause}")))?,
            Content::Link(target) => return Ok(Some(Leaf::Link(target.into()))),
            Content::Deleted(_) => return Ok(None),
        };
        Ok(Some(Leaf::File(Blob {
            mode: Blob::mode_for(self.executable, self.closed),
            ..Blob::new(bytes)
        })))
    }
}

/// A tree with carried files put in. A path or a link that leaves it is refused.
fn with_files(mut tree: Tree, files: &Files) -> Result<Tree> {
    for (written, carried) in files {
        let path: PathBuf = Path::new(written)
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        if !file::stays_inside(&path)
            || path.as_os_str().is_empty()
            || path
                .iter()
                .any(|name| FileRole::named(name) == FileRole::Git)
        {
            return Err(Error::refused(format!(
                "its path {written} leaves its folder"
            )));
        }
        match carried.to_leaf(written)? {
            Some(leaf) => tree.leaves.insert(path, leaf),
            None => tree.leaves.remove(&path),
        };
    }
    tree.leaves.retain(|_, leaf| *leaf != Leaf::EmptyFolder);

    for (path, leaf) in &tree.leaves {
        let lies_below_another = path
            .ancestors()
            .skip(1)
            .any(|above| tree.leaves.contains_key(above));
        if lies_below_another || matches!(leaf, Leaf::Link(target) if link_leaves(path, target)) {
            return Err(Error::refused(format!(
                "its path {} leaves its folder",
                path.display()
            )));
        }
    }
    Ok(tree)
}

/// Whether a link could lead out of its skill. A `..` after a name might, since that name could be another link.
fn link_leaves(link: &Path, target: &Path) -> bool {
    let is_up = |part: &Component| *part == Component::ParentDir;
    let turns_back = target
        .components()
        .skip_while(is_up)
        .any(|part| is_up(&part));
    turns_back || package::ever_steps_out(&file::parent(link).join(target))
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::ExportFile>("1/export.json");
    }
}
