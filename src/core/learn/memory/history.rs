//! A memory file in git: its versions, and whether the team gets it.

use std::path::Path;

use jiff::Timestamp;

use super::TierFile;
use crate::core::{
    change::Plan,
    learn::memory::history::git::Checkout,
    sys::{
        diff,
        diff::DiffLine,
        env::Env,
        error::{Error, Result},
        file, git,
        remedy::Remedy,
        text,
    },
};

/// How many characters a commit's short hash has.
const SHORT_HASH_LENGTH: usize = 7;

/// The most characters of a commit's name that a plan's title shows.
const COMMIT_IN_TITLE_LIMIT: usize = 12;

/// Makes `git log` print a commit's hash, time, author and subject, with a NUL between them.
const LOG_FORMAT: &str = "%H%x00%at%x00%an%x00%s";

#[derive(Debug, Clone, PartialEq)]
pub struct Revision {
    /// The commit's full hash.
    pub commit: String,
    pub date: Timestamp,
    pub author: String,
    /// The first line of the commit's message.
    pub subject: String,
}

impl Revision {
    /// Reads a line that was printed with `LOG_FORMAT`.
    fn parse(row: &str) -> Option<Self> {
        let (commit, rest) = row.split_once('\0')?;
        let (seconds, rest) = rest.split_once('\0')?;
        let (author, subject) = rest.split_once('\0')?;
        let seconds = seconds.parse().ok()?;
        Some(Self {
            commit: commit.to_owned(),
            date: Timestamp::from_second(seconds).ok()?,
            author: author.to_owned(),
            subject: subject.to_owned(),
        })
    }

    pub fn short(&self) -> &str {
        &self.commit[..self.commit.len().min(SHORT_HASH_LENGTH)]
    }
}

/// Whether the team gets a memory file through git.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Sharing {
    /// The file has the text that the last commit has.
    #[strum(to_string = "committed")]
    Committed,
    /// The file is new or has changed since the last commit.
    #[strum(to_string = "uncommitted, so not shared with the team")]
    Uncommitted,
    /// The file is not committed as it is, and git ignores it.
    #[strum(to_string = "ignored by git, so not shared with the team")]
    Ignored,
}

/// Tells whether the team gets a file. It gives `None` for the user's tier, and outside git.
pub fn sharing(env: &Env, file: &TierFile) -> Option<Sharing> {
    if git::top_of(env.project()).is_none() || file.tier.reaches_every_project(env) {
        return None;
    }

    // `git status` would run the filters that the repository's own settings name, and browsing runs
    // nothing.
    if let Ok(committed) = content_at(env, &file.path, "HEAD")
        && text_with_lf(&committed) == text_with_lf(&file.bytes)
    {
        Some(Sharing::Committed)
    } else if git::ignores(env, &file.path) == Some(true) {
        Some(Sharing::Ignored)
    } else {
        Some(Sharing::Uncommitted)
    }
}

fn text_with_lf(bytes: &[u8]) -> String {
    text::with_lf(&text::decode(bytes).text).into_owned()
}

/// The working tree in which a file really lies.
fn checkout_of<'a>(env: &'a Env, path: &Path) -> Result<Checkout<'a>> {
    Checkout::around(env, &file::resolve(path)).ok_or_else(|| {
        let message = format!("{} is not in a git repository", env.short(path));
        Error::refused(message).hint(Remedy::UndoOwnChanges)
    })
}

/// The commits that changed a file, newest first.
pub fn log(env: &Env, path: &Path) -> Result<Vec<Revision>> {
    let checkout = checkout_of(env, path)?;
    let has_commits = checkout.commit_named("HEAD").is_ok();
    if !has_commits {
        return Ok(Vec::new());
    }
    let rows = checkout.log(&file::resolve(path), LOG_FORMAT)?;
    Ok(rows.lines().filter_map(Revision::parse).collect())
}

/// The bytes that a file has in a commit.
fn content_at(env: &Env, path: &Path, commit: &str) -> Result<Vec<u8>> {
    checkout_of(env, path)?
        .file_at(commit, &file::resolve(path))
        .map_err(|cause| {
            let message = format!("cannot read {} at {commit}: {cause}", env.short(path));
            Error::failed(message).hint(Remedy::ListCommits)
        })
}

/// The text that a file has in a commit, which is empty if it cannot be read there.
fn text_at(env: &Env, path: &Path, commit: &str) -> String {
    let bytes = content_at(env, path, commit).unwrap_or_default();
    text::decode(&bytes).text.into_owned()
}

/// What a commit changed in the file.
pub fn changes(env: &Env, path: &Path, commit: &str) -> Vec<DiffLine> {
    let before = text_at(env, path, &format!("{commit}^"));
    let after = text_at(env, path, commit);
    diff::lines(&before, &after)
}

/// Plans to put a file back as a commit has it.
pub fn restore(env: &Env, path: &Path, commit: &str) -> Result<Plan> {
    let short_commit = text::shorten(commit, COMMIT_IN_TITLE_LIMIT);
    let mut plan = Plan::new(format!("Restore {} from {short_commit}", env.short(path)));
    plan.write(path, content_at(env, path, commit)?)?;
    Ok(plan)
}
