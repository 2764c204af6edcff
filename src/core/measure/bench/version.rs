//! The versions of a skill that a bench compares, as an agent finds them in its workspace.

use std::{
    fmt,
    ops::Range,
    path::{Path, PathBuf},
};

use super::{Bench, copy};
use crate::core::{
    agent::running::headless::ShellAccess,
    author::split,
    files::{Blob, Leaf, Tree},
    measure::bench::version::git::Checkout,
    skill::{command, command::Syntax, frontmatter, loader, yaml},
    sys::{
        env::Env,
        error::{At, Error, Result},
        file, git,
        scratch::Scratch,
        text,
    },
};

const SKILL_FILE: &str = "SKILL.md";
/// The fields that would let a skill reach past its workspace, or keep the model from choosing it.
const DROPPED_FIELDS: &[&str] = &[
    "allowed-tools",
    "hooks",
    "disable-model-invocation",
    "paths",
];
/// What holds tasks in a skill's folder, whether or not this bench runs them.
const TASK_PLACES: &[&str] = &[
    "evals",
    "eval.yaml",
    "eval.yml",
    "evals.json",
    "tests/eval.yaml",
    "tests/eval.yml",
    "tests/evals.json",
];

/// What a skill and its learnings are compared with.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Against {
    /// No skill at all.
    #[default]
    Nothing,
    /// The skill without its learnings.
    NoLearnings,
    /// The skill as it was before a section last moved out of it.
    BeforeSplit,
    /// Another SKILL.md, or another skill's folder, with the same learnings.
    Path(PathBuf),
    /// The skill's folder at a git revision, with the same learnings.
    Revision(String),
}

impl Against {
    /// Reads the user's word for it. A file that exists is taken before a revision of the same name.
    pub fn parse(env: &Env, word: &str) -> Self {
        match word {
            "none" => Self::Nothing,
            "no-learnings" => Self::NoLearnings,
            "before-split" => Self::BeforeSplit,
            _ if env.expand(word).exists() => Self::Path(word.into()),
            _ => Self::Revision(word.to_owned()),
        }
    }
}

impl fmt::Display for Against {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("no skill"),
            Self::NoLearnings => f.write_str("no learnings"),
            Self::BeforeSplit => f.write_str("before the split"),
            Self::Path(path) => path.display().fmt(f),
            Self::Revision(revision) => f.write_str(revision),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Version {
    /// What the user is shown as its name.
    pub label: String,
    /// The skill's folder. It is empty for the version that is no skill at all.
    pub(super) files: Tree,
    pub(super) fingerprint: String,
    /// The hash of the text and the learnings that it was made from.
    pub(super) text_hash: String,
}

impl Version {
    fn new(label: &str, files: Tree) -> Self {
        Self {
            label: label.to_owned(),
            fingerprint: files.fingerprint(),
            text_hash: String::new(),
            files,
        }
    }
}

impl Bench {
    /// The skill's folder with this text as its SKILL.md, and with its learnings.
    pub fn version_with(&self, label: &str, source: &str) -> Result<Version> {
        self.stage(label, self.skill_folder(), source, &self.learnings)
    }

    /// The version that a skill is compared with.
    pub fn baseline(&self, against: &Against) -> Result<Version> {
        let label = against.to_string();
        match against {
            Against::Nothing => Ok(Version::new(&label, Tree::default())),
            Against::NoLearnings => self.stage(&label, self.skill_folder(), &self.source, ""),
            Against::BeforeSplit => {
                let earlier = split::earlier_text_path(self.env(), &self.skill);
                if !earlier.exists() {
                    let error = Error::failed(format!("{} has not been split", self.skill.name()));
                    return Err(
                        error.hint("Compare with none, no-learnings, a file or a git revision.")
                    );
                }
                self.version_with(&label, &file::read_text(&earlier)?)
            }
            Against::Path(path) => {
                let path = file::resolve(&self.env().expand(path));
                if path.is_dir() {
                    self.stage_folder(&label, &path)
                } else {
                    self.version_with(&label, &file::read_text(&path)?)
                }
            }
            Against::Revision(revision) => {
                let scratch = Scratch::new()?;
                let folder = export(self.env(), self.skill_folder(), revision, scratch.path())?;
                self.stage_folder(&label, &folder)
            }
        }
    }

    /// The skill's private files, which no run gets.
    pub(super) fn withheld(&self) -> Vec<String> {
        let folder = self.skill_folder();
        let all = copy::files_at(folder, |real| real.starts_with(folder)).unwrap_or_default();
        let private = copy::private_among(self.env(), folder, folder, &all);
        private
            .keys()
            .map(|path| file::relative(folder, path).display().to_string())
            .collect()
    }

    fn skill_folder(&self) -> &Path {
        file::parent(&self.skill.file.real)
    }

    fn stage_folder(&self, label: &str, folder: &Path) -> Result<Version> {
        let path = folder.join(&*file::name_of(&self.skill.file.real));
        if !path.exists() {
            return Err(Error::failed(format!(
                "{label} has no {SKILL_FILE} to compare with"
            )));
        }
        self.stage(label, folder, &file::read_text(&path)?, &self.learnings)
    }

    /// Makes a version of a folder: its files without the tasks, and `source` as its SKILL.md.
    fn stage(&self, label: &str, folder: &Path, source: &str, learnings: &str) -> Result<Version> {
        let text_hash = super::results::hash_of(source, learnings);
        let mut hidden: Vec<_> = TASK_PLACES.iter().map(|place| folder.join(place)).collect();
        hidden.push(folder.join(&*file::name_of(&self.skill.file.real)));
        for source in &self.task_sources {
            hidden.push(source.clone());
            // An older revision of the folder has the tasks at the same place.
            if let Ok(inside) = source.strip_prefix(self.skill_folder()) {
                hidden.push(folder.join(inside));
            }
        }

        let mut files = Tree::default();
        let all = copy::files_at(folder, |real| real.starts_with(folder))?;
        let private = copy::private_among(self.env(), folder, folder, &all);
        for found in all {
            let is_hidden = hidden.iter().any(|place| found.real.starts_with(place));
            if !is_hidden && !private.contains_key(&folder.join(&found.relative)) {
                files.leaves.insert(found.relative, Leaf::File(found.blob));
            }
        }
        let text = staged_text(source, learnings, &self.introduction, self.options.shell);
        files
            .leaves
            .insert(SKILL_FILE.into(), Leaf::File(Blob::new(text)));
        Ok(Version {
            text_hash,
            ..Version::new(label, files)
        })
    }
}

/// A skill's text for a run: with its learnings written in, and without the fields and commands that a run does not
/// allow.
fn staged_text(source: &str, learnings: &str, introduction: &str, shell: ShellAccess) -> String {
    let source = text::with_lf(source);
    let layout = frontmatter::layout(&source);
    let mut head = source[..layout.body].to_owned();
    for field in frontmatter::fields(&source, &layout).iter().rev() {
        if DROPPED_FIELDS.contains(&field.key.trim_matches(['"', '\''])) {
            head.replace_range(field.span.clone(), "");
        }
    }

    // Fields that are indented or in braces cannot be cut out line by line.
    let left = frontmatter::parse(&head, &frontmatter::layout(&head)).map;
    let is_dropped = |key: &String| DROPPED_FIELDS.contains(&key.as_str());
    if left.entries().iter().any(|(key, _)| is_dropped(key)) {
        head = "---\n".to_owned();
        for (key, value) in left.entries().iter().filter(|(key, _)| !is_dropped(key)) {
            if let Some(value) = value.scalar() {
                head += &format!("{}: {}\n", yaml::value(key), yaml::quote(value));
            }
        }
        head += "---\n";
    }

    // The loaders would read the user's files, which a run does not have.
    let mut body = source[layout.body..].to_owned();
    let mut loaders: Vec<Range<usize>> = loader::find_all(&body)
        .into_iter()
        .map(|loader| loader.span)
        .collect();
    loaders.sort_by_key(|span| span.start);
    for span in loaders.iter().skip(1).rev() {
        body.replace_range(span.clone(), "");
    }
    match loaders.first() {
        Some(span) => body.replace_range(span.clone(), learnings.trim()),
        None if learnings.trim().is_empty() => {}
        None => {
            body = format!(
                "{}\n\n{introduction}\n\n{}\n",
                body.trim_end(),
                learnings.trim()
            )
        }
    }

    // Claude refuses to load a skill with a command that it may not run. Without its `!`, a command is only text.
    if shell == ShellAccess::Withheld {
        for embedded in command::find(&body, Syntax::Claude).into_iter().rev() {
            let as_text = body[embedded.span.clone()].replacen('!', "", 1);
            body.replace_range(embedded.span, &as_text);
        }
    }
    head + &body
}

/// Writes a folder as it was at a revision, and gives where that is.
fn export(env: &Env, folder: &Path, revision: &str, scratch: &Path) -> Result<PathBuf> {
    let unknown_revision = || {
        Error::failed(format!(
            "\"{revision}\" is neither a file nor a revision of the skill's repository"
        ))
        .hint("Compare with none, no-learnings, a file or a git revision.")
    };
    let checkout = Checkout::around(env, folder).ok_or_else(unknown_revision)?;
    let commit = checkout
        .commit_named(revision)
        .map_err(|_| unknown_revision())?;
    let committed = checkout.folder_at(&commit, folder).map_err(|error| {
        error.reworded(|cause| format!("cannot read the skill at {revision}: {cause}"))
    })?;

    let unpacked = scratch.join("skill");
    Tree::of_commit(committed)
        .write(&unpacked)
        .at("write", &unpacked)?;
    Ok(unpacked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_staged_skill_has_its_learnings_and_no_power() {
        let loader = loader::one_liner("kiln");
        let source = format!(
            "---\nname: kiln\nallowed-tools:\n  - Write\ndescription: d\n---\n!`{loader}`\nIt is !`date`.\n"
        );
        assert_eq!(
            staged_text(
                &source,
                "- Vent first\n",
                "The user says:",
                ShellAccess::Withheld
            ),
            "---\nname: kiln\n\ndescription: d\n---\n- Vent first\nIt is `date`.\n"
        );
        assert!(
            staged_text(&source, "", "The user says:", ShellAccess::Allowed)
                .ends_with("---\n\nIt is !`date`.\n")
        );
    }

    #[test]
    fn learnings_follow_a_skill_without_a_loader() {
        let staged = staged_text(
            "---\nname: kiln\n---\nFire.\n",
            "- Vent first\n",
            "The user says:",
            ShellAccess::Withheld,
        );
        assert_eq!(
            staged,
            "---\nname: kiln\n---\nFire.\n\nThe user says:\n\n- Vent first\n"
        );
    }
}
