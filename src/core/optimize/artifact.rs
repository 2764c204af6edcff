//! SpecMem's artifact folders: their files, and finding the one that belongs to a skill.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::gate::Rule;
use crate::core::{
    host::Skill,
    skill::header::Kind,
    sys::{
        env::Env,
        error::{Error, Result},
        file, hash,
        store::Record,
        stored_path,
        text::{self, Encoding, regex},
        watch::WatchList,
    },
};

pub const INITIAL: &str = "initial_skill.md";
pub const CANDIDATE: &str = "candidate_skill.md";
pub const BEST: &str = "best_skill.md";
pub const REPORT: &str = "evaluation_report.json";
/// Ours: how a candidate that waits for review was made.
pub const PENDING: &str = "pending_candidate.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub version: String,
    pub generated_at: String,
    pub accepted: bool,
    pub evaluator: String,
    #[serde(serialize_with = "stored_path::lossy")]
    pub source_path: PathBuf,
    #[serde(serialize_with = "stored_path::lossy")]
    pub candidate_path: PathBuf,
    pub source_sha256: String,
    pub candidate_sha256: String,
    pub score_before: Option<f64>,
    pub score_after: Option<f64>,
    pub static_score_before: Option<f64>,
    pub static_score_after: Option<f64>,
    pub issues: Vec<String>,
    pub notes: String,
    pub allow_static_non_regression: bool,
    /// SpecMem passes over a field that it does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skilldeck: Option<Extra>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extra {
    /// From the workspace, or from `~`, so that it holds in a clone.
    #[serde(with = "stored_path")]
    pub source: PathBuf,
    pub rejected_because: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
}

/// How a description was improved against a trigger set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    pub judge: String,
    pub training_queries: usize,
    pub held_out_queries: usize,
    /// The first is the source's own description.
    pub rounds: Vec<Round>,
    pub chosen: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub description: String,
    pub training_score: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub rule: Rule,
    pub evaluator: String,
    pub by_model: bool,
    pub source_sha256: String,
    pub candidate_sha256: String,
    /// These belong to the candidate as it was made, and lapse if it is edited.
    pub scores: Option<(f64, f64)>,
    pub tuning: Option<Tuning>,
}

impl Record for Pending {
    const VERSION: u32 = 1;
}

/// A file's text as SpecMem hashes and scores it: with its byte order mark and with LF line ends.
pub fn content(bytes: &[u8]) -> String {
    let decoded = text::decode(bytes);
    format!(
        "{}{}",
        if decoded.encoding == Encoding::Utf8WithBom {
            "\u{feff}"
        } else {
            ""
        },
        text::with_lf(&decoded.text)
    )
}

/// Artifacts are written without asking, so a link that came with the project must not steer the write.
pub fn unlinked(path: PathBuf) -> Result<PathBuf> {
    if path.is_symlink() {
        return Err(Error::refused(format!("{} is a link", path.display()))
            .hint("Nothing was written. Remove the link."));
    }
    Ok(path)
}

pub fn read_content(path: &Path) -> Result<String> {
    Ok(content(&file::read(path)?))
}

impl Report {
    fn read(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = file::read_optional(path)? else {
            return Ok(None);
        };
        let source = text::decode(&bytes).text;
        let parsed = if source.trim_start().starts_with('{') {
            serde_json::from_str(&source).map_err(|cause| cause.to_string())
        } else {
            Err("it is not an object".into())
        };
        parsed
            .map(Some)
            .map_err(|cause| Error::failed(format!("the report is damaged: {cause}")))
    }

    pub fn encode(&self) -> Result<String> {
        text::ascii_json(self)
            .map_err(|cause| Error::failed(format!("cannot write the report: {cause}")))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Artifact {
    pub folder: PathBuf,
    pub report: Result<Option<Report>>,
}

/// The artifacts of a workspace.
#[derive(PartialEq)]
pub struct Store {
    pub workspace: PathBuf,
    home: PathBuf,
    /// By the readable part of their slugs.
    artifacts: HashMap<String, Vec<Artifact>>,
}

impl Store {
    pub fn open(env: &Env) -> Self {
        let workspace = env
            .up_to_top()
            .find(|folder| folder.join(".specmem").is_dir())
            .unwrap_or(env.project())
            .to_owned();
        let mut store = Self {
            workspace,
            home: env.home().to_owned(),
            artifacts: HashMap::default(),
        };
        for folder in file::children(&store.folder())
            .into_iter()
            .filter(|folder| folder.is_dir())
        {
            let Some((readable, _)) = file::name_of(&folder)
                .rsplit_once('-')
                .map(|(readable, hash)| (readable.to_owned(), hash.len()))
            else {
                continue;
            };
            store.artifacts.entry(readable).or_default().push(Artifact {
                report: Report::read(&folder.join(REPORT)),
                folder,
            });
        }
        store
    }

    pub fn folder(&self) -> PathBuf {
        self.workspace.join(".specmem/skillopt")
    }

    /// Where this skill's artifact is written.
    pub fn own_folder(&self, skill: &Skill) -> PathBuf {
        self.folder().join(slug(&skill.file.real))
    }

    /// A path as it reads in any clone.
    pub(super) fn portable(&self, real: &Path) -> PathBuf {
        let from_home = || {
            real.strip_prefix(&self.home)
                .map(|rest| Path::new("~").join(rest))
        };
        real.strip_prefix(&self.workspace)
            .map(Path::to_owned)
            .or_else(|_| from_home())
            .unwrap_or_else(|_| real.to_owned())
    }

    /// The skill's own artifact first, then those made for it at another path, newest first.
    pub(super) fn artifacts_of(&self, skill: &Skill) -> Vec<&Artifact> {
        if self.artifacts.is_empty() {
            return Vec::new();
        }
        let Some(named) = self.artifacts.get(&readable_part(&skill.file.real)) else {
            return Vec::new();
        };
        let (own, portable) = (self.own_folder(skill), self.portable(&skill.file.real));
        let moved = |report: &Report| match &report.skilldeck {
            Some(extra) => extra.source == portable,
            // A path that still leads to a file of this workspace or home is that file's.
            None => {
                report.source_path.ends_with(&portable)
                    && report.source_path != self.home.join(&portable)
                    && !report.source_path.starts_with(&self.workspace)
            }
        };
        let mut found: Vec<_> = named
            .iter()
            .filter(|artifact| {
                artifact.folder == own
                    || artifact
                        .report
                        .as_ref()
                        .is_ok_and(|report| report.as_ref().is_some_and(moved))
            })
            .collect();
        found.sort_by_key(|artifact| {
            std::cmp::Reverse((
                artifact.folder == own,
                artifact
                    .report
                    .iter()
                    .flatten()
                    .next()
                    .map(|report| &report.generated_at),
            ))
        });
        if skill.file.kind == Kind::Command {
            found
                .into_iter()
                .filter(|artifact| artifact.folder == own)
                .collect()
        } else {
            found
        }
    }

    pub fn watch(&self, watch_list: &mut WatchList) {
        watch_list.folder(&self.folder());
        self.artifacts
            .values()
            .flatten()
            .for_each(|artifact| watch_list.folder(&artifact.folder));
    }
}

fn readable_part(real: &Path) -> String {
    let folder = file::name_of(file::parent(real));
    let name = if folder.is_empty() {
        real.file_stem().unwrap_or_default().to_string_lossy()
    } else {
        folder
    };
    Some(
        regex!("[^A-Za-z0-9_.-]+")
            .replace_all(&name, "-")
            .trim_matches('-')
            .to_owned(),
    )
    .filter(|safe| !safe.is_empty())
    .unwrap_or_else(|| "skill".into())
}

fn slug(real: &Path) -> String {
    format!(
        "{}-{}",
        readable_part(real),
        &hash::of(real.as_os_str().as_bytes())[..12]
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_slug_is_specmems() {
        assert_eq!(
            super::slug("/p/.claude/skills/review/SKILL.md".as_ref()),
            "review-f7af633b08cd"
        );
    }
}
