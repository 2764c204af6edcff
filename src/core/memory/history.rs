//! A memory file in git: its versions, and whether the team gets it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::TierFile;
use crate::core::{
    change::Plan,
    remedy::Remedy,
    sys::{
        diff::{self, DiffLine},
        env::Env,
        error::{Error, Result},
        file, git,
        task::Task,
        text,
    },
};

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Version {
    pub commit: String,
    pub date: Timestamp,
    pub author: String,
    pub subject: String,
}

impl Version {
    pub fn short(&self) -> &str {
        &self.commit[..self.commit.len().min(7)]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Sharing {
    #[strum(to_string = "committed")]
    Committed,
    #[strum(to_string = "uncommitted, so not shared with the team")]
    Uncommitted,
    #[strum(to_string = "ignored by git, so not shared with the team")]
    Ignored,
}

/// The nearest folder that exists, and the file as git names it from there.
fn locate(path: &Path) -> (PathBuf, String) {
    let real = file::resolve(path);
    let folder = real
        .ancestors()
        .skip(1)
        .find(|folder| folder.is_dir())
        .unwrap_or(&real)
        .to_owned();
    let inside = file::relative(&folder, &real).display().to_string();
    (folder, inside)
}

/// `None` for the user's tier, and outside git.
pub fn sharing(env: &Env, file: &TierFile) -> Option<Sharing> {
    env.git_root()
        .filter(|_| !file.tier.reaches_every_project(env))?;
    // `git status` would run the filters that the repository's own settings name, and browsing runs nothing.
    let as_text = |bytes: &[u8]| text::with_lf(&text::decode(bytes).text).into_owned();
    Some(match content(env, &file.path, "HEAD") {
        Ok(committed) if as_text(&committed) == as_text(&file.bytes) => Sharing::Committed,
        _ if git::ignores(env, &file.path) == Some(true) => Sharing::Ignored,
        _ => Sharing::Uncommitted,
    })
}

/// Newest first.
pub fn log(env: &Env, path: &Path) -> Result<Vec<Version>> {
    let (folder, name) = locate(path);
    git::ask(env, &folder, ["rev-parse", "--git-dir"]).map_err(|_| {
        Error::refused(format!("{} is not in a git repository", env.short(path)))
            .hint(Remedy::UndoOwnChanges)
    })?;
    if git::ask(env, &folder, ["rev-parse", "--verify", "-q", "HEAD"]).is_err() {
        return Ok(Vec::new());
    }
    let format = "--format=%H%x00%at%x00%an%x00%s";
    let rows = git::ask(
        env,
        &folder,
        [
            "--literal-pathspecs",
            "log",
            "--no-show-signature",
            "--max-count=500",
            format,
            "--",
            &name,
        ],
    )?;
    let version = |row: &str| {
        let [commit, seconds, author, subject] = row.splitn(4, '\0').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Version {
            commit: commit.into(),
            date: Timestamp::from_second(seconds.parse().ok()?).ok()?,
            author: author.into(),
            subject: subject.into(),
        })
    };
    Ok(rows.lines().filter_map(version).collect())
}

fn content(env: &Env, path: &Path, commit: &str) -> Result<Vec<u8>> {
    let (folder, name) = locate(path);
    git::run(
        env,
        &folder,
        [
            "cat-file",
            "blob",
            "--end-of-options",
            &format!("{commit}:./{name}"),
        ],
        &Task::default(),
    )
    .map_err(|error| {
        Error::failed(format!(
            "cannot read {} at {commit}: {error}",
            env.short(path)
        ))
        .hint(Remedy::ListCommits)
    })
}

/// What a commit changed in the file.
pub fn changes(env: &Env, path: &Path, commit: &str) -> Vec<DiffLine> {
    let at = |commit: &str| {
        text::decode(&content(env, path, commit).unwrap_or_default())
            .text
            .into_owned()
    };
    diff::lines(&at(&format!("{commit}^")), &at(commit))
}

pub fn restore(env: &Env, path: &Path, commit: &str) -> Result<Plan> {
    let mut plan = Plan::new(format!(
        "Restore {} from {}",
        env.short(path),
        text::shorten(commit, 12)
    ));
    plan.write(path, content(env, path, commit)?)?;
    Ok(plan)
}
