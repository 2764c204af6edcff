//! Pins, which name one exact version of a skill.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::core::{
    files::Tree,
    sys::{file, hash, text},
};

/// What tells one version of a skill from all others.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// The hash of its files in the source, as `npx skills` computes it, or git's for their folder. It is empty where
    /// none was recorded.
    pub hash: String,
    /// The hash of the installed files with LF line ends, if it differs from `hash`, as after renaming the skill or
    /// following a link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub installed_hash: Option<String>,
    /// The commit, where the source is a repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The digest, where the source is a site. Without it, `npx skills` cannot update the skill.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site_digest: Option<String>,
}

impl Pin {
    /// The pin of the files that are installed for a version with this hash.
    pub fn new(source_hash: String, installed: &Tree, commit: Option<String>) -> Self {
        let installed_hash = hash(&installed.without_litter().with_line_ends("\n"));
        Self {
            installed_hash: (installed_hash != source_hash).then_some(installed_hash),
            hash: source_hash,
            commit,
            site_digest: None,
        }
    }

    /// The pin of the same version, where these files are installed for it.
    pub fn installed_as(&self, installed: &Tree) -> Self {
        Self {
            site_digest: self.site_digest.clone(),
            ..Self::new(self.hash.clone(), installed, self.commit.clone())
        }
    }

    /// Whether any version would do, since nothing was recorded.
    pub fn is_empty(&self) -> bool {
        self.hash.is_empty() && self.commit.is_none()
    }

    /// Whether these are the files of the version, ignoring litter and line ends.
    pub fn matches(&self, files: &Tree) -> bool {
        let clean = files.without_litter();
        if let Some(installed_hash) = &self.installed_hash {
            return hash(&clean.with_line_ends("\n")) == *installed_hash;
        }
        hash(files) == self.hash
            || ["\n", "\r\n"]
                .iter()
                .any(|end| hash(&clean.with_line_ends(end)) == self.hash)
    }

    /// Whether this recorded pin names `version`, a pin that was computed from files.
    pub fn names(&self, version: &Self) -> bool {
        // Other tools record only `hash`. Our pins also omit `installed_hash` where it equals `hash`, so a pin counts
        // as another tool's only if it lacks `commit` too.
        let is_from_another_tool = self.installed_hash.is_none() && self.commit.is_none();
        self.as_installed() == version.as_installed()
            || (is_from_another_tool && self.hash == version.hash)
    }

    fn as_installed(&self) -> &str {
        self.installed_hash.as_deref().unwrap_or(&self.hash)
    }
}

/// Whether a text is the full name of a commit, and so nothing that git could take for an option.
pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether a file lies in a folder that a lock's hash leaves out.
pub fn is_vendored(path: &Path) -> bool {
    file::parent(path)
        .iter()
        .any(|part| part == "node_modules" || part == ".git")
}

/// Hashes a skill's files as `npx skills` does: the paths in ICU's order, each followed by its
/// file's bytes.
pub fn hash(tree: &Tree) -> String {
    let mut files: Vec<_> = tree
        .files()
        .filter(|(path, _)| !is_vendored(path))
        .map(|(path, blob)| (path.to_string_lossy(), blob))
        .collect();
    files.sort_by_cached_key(|(path, _)| text::collation_key(path));

    let mut hasher = Sha256::new();
    for (path, blob) in &files {
        hasher.update(path.as_bytes());
        hasher.update(&blob.bytes);
    }
    hash::finish(hasher)
}
