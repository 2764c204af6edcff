//! One skill of a source, read whole and checked.

mod caveats;
mod links;

mod review;
mod versions;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub use self::{
    links::{ever_steps_out, refuse_escaping_links},
    versions::Wanted,
};
use super::{Source, fetch::Fetched, pin, pin::Pin};
use crate::core::{
    change::Plan,
    files,
    files::{Blob, FileRole, Leaf, Privacy, Reading, Tree},
    learn::memory::copy,
    skill::{
        file::is_skill_file,
        fix,
        header::{FileTrait, Header, Kind},
        naming,
        problem::{Code, Problem},
        repository::find::Offer,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        text,
    },
};

/// One version of a skill with all its files in memory, ready to be installed.
#[derive(Debug, Clone, PartialEq)]
pub struct Package {
    /// The name of the folder that it is installed in.
    pub name: String,
    /// Its name in the source, where it has been given another.
    pub upstream_name: Option<String>,
    /// The whole text of its SKILL.md.
    pub text: String,
    pub header: Header,
    /// All that its folder holds.
    pub tree: Tree,
    pub pin: Pin,
    /// Where it came from, with the skill's own folder as the subpath.
    pub source: Source,
    /// Sentences about what it lacks, or needs beside its own files.
    pub caveats: Vec<String>,
    /// The private files of a folder of the user's, whether or not they are still in `tree`.
    private: BTreeMap<PathBuf, Privacy>,
    /// The folder that its files were read from.
    pub folder: PathBuf,
    /// The lock's hash, if the locked version was unavailable and this one is restored in its place.
    pub stands_in_for: Option<String>,
}

impl Package {
    /// Reads the files of a skill that a source offers. A link that leads out of the source is refused.
    pub fn read(fetched: &Fetched, offer: &Offer) -> Result<Self> {
        let folder = fetched.folder(&offer.inside)?;
        let in_source = Tree::read(&folder, Reading::AllButGit)?;
        let mut followed = links::follow(fetched, &folder, &in_source)?;
        let mut private = BTreeMap::new();
        let mut notes = Plan::default();
        if fetched.is_in_place() {
            private = files::private_in(&fetched.env, &folder, &followed.tree);
            close_like_folders(&mut followed.tree, &folder);
            copy::take_out_of(&mut notes, &fetched.env, &folder, &mut followed.tree);
        }
        let source = Source {
            subpath: offer.inside.clone(),
            skill: None,
            ..fetched.source.without_credentials()
        };
        let mut pin = Pin::new(
            pin::hash(&in_source),
            &followed.tree,
            fetched.commit.clone(),
        );
        pin.site_digest = fetched
            .site_digests
            .get(&*offer.inside.to_string_lossy())
            .cloned();

        let mut package = Self::of_files(&offer.name, followed.tree, source, pin)?;
        package.folder = folder;
        package.private = private;
        package.caveats = caveats::of(&package, &fetched.gaps, &followed.dropped);
        package
            .caveats
            .extend(notes.notes().iter().map(|note| note.text.clone()));
        Ok(package)
    }

    /// The same version for a project, where git may commit it. Of its private files, only the wanted ones stay.
    pub fn without_private(mut self, is_wanted: impl Fn(&Path) -> bool) -> Self {
        if !self.private.is_empty() {
            self.tree
                .leaves
                .retain(|inside, _| !self.private.contains_key(inside) || is_wanted(inside));
            self.pin = self.pin.installed_as(&self.tree);
        }
        self
    }

    /// Says in a plan which private files it has left behind.
    pub fn note_withheld(&self, plan: &mut Plan, env: &Env) {
        for (inside, privacy) in &self.private {
            if !self.tree.leaves.contains_key(inside) && FileRole::of(inside) == FileRole::Own {
                plan.withhold(env, &self.folder.join(inside), *privacy);
            }
        }
    }

    /// A version whose files are at hand.
    pub fn of_files(name: &str, tree: Tree, source: Source, pin: Pin) -> Result<Self> {
        let Some(bytes) = skill_bytes_in(&tree) else {
            let error = Error::refused(format!(
                "the SKILL.md of {name} is missing, or a link that leads nowhere"
            ));
            return Err(error.hint("Ask its author to mend that."));
        };
        let decoded = text::decode(bytes);
        Ok(Self {
            name: naming::checked_folder_name(name)?,
            upstream_name: None,
            header: Header::read(&decoded, Kind::Skill),
            text: decoded.text.into_owned(),
            tree,
            pin,
            source,
            caveats: Vec::new(),
            private: BTreeMap::new(),
            folder: PathBuf::new(),
            stands_in_for: None,
        })
    }

    /// The same skill under another name, in its frontmatter too.
    pub fn renamed(self, name: &str) -> Result<Self> {
        naming::ensure_valid(name)?;
        if self.header.name.as_deref() == Some(name) {
            return Ok(self);
        }
        let old_bytes = skill_bytes_in(&self.tree).unwrap_or_default();
        let new_bytes = match self.header.name {
            Some(_) => fix::rename(old_bytes, name),
            None => fix::repair(old_bytes, Kind::Skill, name),
        };
        let upstream_name = self.name.clone();
        let renamed = self.with_skill_file(new_bytes);
        if renamed.header.name.as_deref() != Some(name) {
            let error = Error::refused(format!(
                "the name of {upstream_name} cannot be changed in its frontmatter"
            ));
            return Err(error.hint("Copy the skill, and rename it by hand."));
        }
        Ok(Self {
            name: name.to_owned(),
            upstream_name: Some(upstream_name),
            pin: renamed.pin.installed_as(&renamed.tree),
            ..renamed
        })
    }

    /// The same version with other content in its SKILL.md.
    pub fn with_skill_file(mut self, bytes: Vec<u8>) -> Self {
        let decoded = text::decode(&bytes);
        self.header = Header::read(&decoded, Kind::Skill);
        self.text = decoded.text.into_owned();
        set_skill_bytes(&mut self.tree, bytes);
        self
    }

    /// The problem that leaves it without a usable name or without a description. No other keeps it from being
    /// installed.
    pub fn fatal_problem(&self) -> Option<&Problem> {
        let name = self.header.name.as_deref().unwrap_or_default();
        let looks_like_path =
            name.starts_with('.') || name.contains(['/', '\\']) || name.contains(char::is_control);
        let lacks_description = !self
            .header
            .traits
            .is_disjoint(FileTrait::NoDescription | FileTrait::EmptyDescription);
        if !name.is_empty() && !looks_like_path && !lacks_description {
            return None;
        }

        let is_minor = |problem: &Problem| {
            is_too_long(problem) || (problem.code == Code::NameInvalid && !looks_like_path)
        };
        self.header
            .problems
            .iter()
            .find(|problem| problem.is_error() && !is_minor(problem))
    }
}

/// Narrows each file's mode to that of the folders above it, since a copy's folders get default modes.
fn close_like_folders(tree: &mut Tree, folder: &Path) {
    for (inside, leaf) in &mut tree.leaves {
        if let Leaf::File(Blob {
            mode: Some(mode), ..
        }) = leaf
        {
            for above in inside.ancestors().skip(1) {
                *mode &= files::limit_of(&folder.join(above)).unwrap_or(*mode);
            }
        }
    }
}

/// Whether a problem is only that a field is longer than the format allows.
pub fn is_too_long(problem: &Problem) -> bool {
    matches!(
        problem.code,
        Code::DescriptionTooLong | Code::CompatibilityTooLong
    )
}

/// The path of the SKILL.md at the top of a skill's folder, as it is spelled there.
pub fn skill_file_in(tree: &Tree) -> Option<&PathBuf> {
    tree.leaves.keys().find(|path| is_own_skill_file(path))
}

fn is_own_skill_file(path: &Path) -> bool {
    path.iter().count() == 1 && is_skill_file(path)
}

/// The content of that file, unless it is a link.
pub fn skill_bytes_in(tree: &Tree) -> Option<&[u8]> {
    match &tree.leaves[skill_file_in(tree)?] {
        Leaf::File(blob) => Some(&blob.bytes),
        Leaf::Link(_) | Leaf::EmptyFolder => None,
    }
}

/// Replaces the content of that file, and keeps its mode.
pub fn set_skill_bytes(tree: &mut Tree, bytes: Vec<u8>) {
    if let Some(path) = skill_file_in(tree).cloned()
        && let Some(Leaf::File(blob)) = tree.leaves.get_mut(&path)
    {
        blob.bytes = bytes.into();
    }
}
