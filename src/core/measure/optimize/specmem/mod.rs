//! SpecMem's formats: the report, the static score, `agent_memory.json`, and the artifact folders, which this file
//! finds.
//!
//! An artifact is the folder that holds a skill's candidate, its best text and the gate's report. Its name, the slug,
//! is a readable part and a hash of the skill's path.

pub mod agent_memory;
mod report;
pub mod static_score;

use std::{
    cmp::Reverse,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use foldhash::HashMap;

pub use self::report::Report;
use crate::core::{
    agent::Skill,
    skill::header::Kind,
    sys::{
        env::Env,
        error::Result,
        file, git, hash, text,
        text::{Encoding, regex},
        watch::WatchList,
    },
};

/// The file with the source as it was when the last candidate was judged.
pub const INITIAL: &str = "initial_skill.md";
/// The file with the last candidate.
pub const CANDIDATE: &str = "candidate_skill.md";
/// The file with the last accepted candidate, or with the source until one is accepted.
pub const BEST: &str = "best_skill.md";
/// The file with the gate's last verdict.
pub const REPORT: &str = "evaluation_report.json";

const BYTE_ORDER_MARK: char = '\u{feff}';
/// How many hexadecimal digits of the path's hash end a slug.
const SLUG_HASH_LENGTH: usize = 12;
/// Matches a run of characters that a slug may not hold.
const UNSAFE_IN_SLUG: &str = "[^A-Za-z0-9_.-]+";

/// A file's text as SpecMem hashes and scores it: with its byte order mark and with LF line ends.
pub fn content(bytes: &[u8]) -> String {
    let decoded = text::decode(bytes);
    let text = text::with_lf(&decoded.text);
    if decoded.encoding == Encoding::Utf8WithBom {
        format!("{BYTE_ORDER_MARK}{text}")
    } else {
        text.into_owned()
    }
}

pub fn read_content(path: &Path) -> Result<String> {
    Ok(content(&file::read(path)?))
}

pub fn without_mark(text: &str) -> &str {
    text.trim_start_matches(BYTE_ORDER_MARK)
}

/// One artifact folder, with its report.
#[derive(Debug, Clone, PartialEq)]
pub struct Artifact {
    pub folder: PathBuf,
    /// The report, `None` where the folder has none, or why it cannot be read.
    pub report: Result<Option<Report>>,
}

impl Artifact {
    pub fn readable_report(&self) -> Option<&Report> {
        self.report.as_ref().ok()?.as_ref()
    }
}

/// The artifacts of a workspace.
#[derive(PartialEq)]
pub struct Store {
    /// The nearest folder that has a `.specmem`, or else the project.
    pub workspace: PathBuf,
    home: PathBuf,
    /// The artifacts, by the readable part of their slugs.
    artifacts: HashMap<String, Vec<Artifact>>,
}

impl Store {
    /// Finds the workspace, and reads the report of each artifact in it.
    pub fn open(env: &Env) -> Self {
        let workspace = env.owner_of(".specmem");
        let mut store = Self {
            workspace: workspace.to_owned(),
            home: env.home().to_owned(),
            artifacts: HashMap::default(),
        };

        for folder in file::children(&store.folder()) {
            if folder.is_dir() {
                store.add(folder);
            }
        }
        store
    }

    /// Whether a skill lies in the workspace, so that those who get its artifact have the skill too.
    pub fn is_shared(&self, skill: &Skill) -> bool {
        skill
            .file
            .real
            .starts_with(git::top_of(&self.workspace).unwrap_or(&self.workspace))
    }

    /// Takes in a folder, if its name is a slug.
    fn add(&mut self, folder: PathBuf) {
        let slug = file::name_of(&folder).into_owned();
        let Some((readable, _hash)) = slug.rsplit_once('-') else {
            return;
        };
        let same_name = self.artifacts.entry(readable.to_owned()).or_default();
        let report = Report::read(&folder.join(REPORT));
        same_name.push(Artifact { folder, report });
    }

    pub fn folder(&self) -> PathBuf {
        self.workspace.join(".specmem/skillopt")
    }

    /// The folder to which this skill's artifact is written.
    pub fn own_folder(&self, skill: &Skill) -> PathBuf {
        self.folder().join(slug(&skill.file.real))
    }

    /// A path as it reads in any clone: from the workspace, or else from `~`.
    pub(super) fn portable(&self, real: &Path) -> PathBuf {
        if let Ok(in_workspace) = real.strip_prefix(&self.workspace) {
            in_workspace.to_owned()
        } else if let Ok(in_home) = real.strip_prefix(&self.home) {
            Path::new("~").join(in_home)
        } else {
            real.to_owned()
        }
    }

    /// The skill's artifacts: its own first, then those made for it at another path, newest first.
    /// A command file has only its own.
    pub(super) fn artifacts_of(&self, skill: &Skill) -> Vec<&Artifact> {
        // A scan calls this for every skill, and most workspaces have no artifact.
        if self.artifacts.is_empty() {
            return Vec::new();
        }
        let Some(same_name) = self.artifacts.get(&readable_part(&skill.file.real)) else {
            return Vec::new();
        };

        let own_folder = self.own_folder(skill);
        let portable = self.portable(&skill.file.real);
        let is_command = skill.file.kind == Kind::Command;
        let mut found = Vec::new();
        for artifact in same_name {
            let is_own = artifact.folder == own_folder;
            if is_own || (!is_command && self.is_from_another_clone(artifact, &portable)) {
                found.push(artifact);
            }
        }

        found.sort_by_key(|&artifact| {
            let is_own = artifact.folder == own_folder;
            let made_at = artifact
                .readable_report()
                .map(|report| &report.generated_at);
            Reverse((is_own, made_at))
        });
        found
    }

    /// Whether an artifact was made for the skill at `portable`, while the project was elsewhere.
    fn is_from_another_clone(&self, artifact: &Artifact, portable: &Path) -> bool {
        let Some(report) = artifact.readable_report() else {
            return false;
        };
        if let Some(extra) = &report.skilldeck {
            return extra.source == portable;
        }

        // SpecMem records only the absolute path. A path in this workspace or home belongs to that file, and not to
        // another clone.
        report.source_path.ends_with(portable)
            && report.source_path != self.home.join(portable)
            && !report.source_path.starts_with(&self.workspace)
    }

    pub fn watch(&self, watch_list: &mut WatchList) {
        watch_list.add_folder(&self.folder());
        for artifact in self.artifacts.values().flatten() {
            watch_list.add_folder(&artifact.folder);
        }
    }
}

/// The name of the artifact folder for the skill file at a real path.
fn slug(real: &Path) -> String {
    let readable = readable_part(real);
    let path_hash = hash::of(real.as_os_str().as_bytes());
    format!("{readable}-{}", &path_hash[..SLUG_HASH_LENGTH])
}

/// The start of a slug: the name of the skill's folder, in safe characters.
fn readable_part(real: &Path) -> String {
    let folder = file::name_of(file::parent(real));
    let name = if folder.is_empty() {
        real.file_stem().unwrap_or_default().to_string_lossy()
    } else {
        folder
    };

    let dashed = regex!(UNSAFE_IN_SLUG).replace_all(&name, "-");
    let safe = dashed.trim_matches('-');
    if safe.is_empty() {
        "skill".to_owned()
    } else {
        safe.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slug_is_specmems() {
        let real = Path::new("/p/.claude/skills/review/SKILL.md");
        assert_eq!(slug(real), "review-f7af633b08cd");
    }
}
