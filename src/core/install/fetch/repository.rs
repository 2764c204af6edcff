//! Fetching a source that is a git repository, and looking through its history.

use std::path::Path;

use super::Fetched;
use crate::core::{
    install::{
        package::Package,
        source::{Location, Source},
    },
    sys::{
        env::Env,
        error::{Error, Result},
        git,
        task::Task,
    },
};

/// The options of every git command here. No hook or helper program runs, line ends stay as they
/// were committed, and a folder's name is never taken for a pattern.
const GIT_OPTIONS: [&str; 7] = [
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.autocrlf=false",
    "-c",
    "protocol.ext.allow=never",
    "--literal-pathspecs",
];
/// The depth that fetches only the newest commit.
const SHALLOW_DEPTH: &str = "--depth=1";
/// The depth to which a base for merging is looked for.
const HISTORY_DEPTH: &str = "--depth=300";
/// The most versions of a skill that are compared with a recorded hash.
const VERSIONS_TRIED: usize = 40;
/// The fewest hex digits that are taken for the short name of a commit.
const SHORT_COMMIT_LENGTH: usize = 7;
/// The refspec that fetches every branch.
const ALL_BRANCHES: &str = "+refs/heads/*:refs/remotes/origin/*";
/// git's name for the commit that it fetched last.
const FETCH_HEAD: &str = "FETCH_HEAD";

impl Fetched {
    /// Checks out the source's ref in its scratch folder, without the history.
    pub(super) fn clone_shallow(&mut self, env: &Env, task: &Task) -> Result<()> {
        self.git(env, &["init", "-q", "--template="], task)?;
        let revision = match self.fetch(env, &self.source, SHALLOW_DEPTH, task) {
            Ok(revision) => revision,
            Err(error) if error.message.contains("find remote ref") => {
                self.fetch_branch_with_slash(env, task).ok_or(error)?
            }
            Err(error) => return Err(error),
        };
        self.git(env, &["checkout", "-q", "--detach", &revision], task)?;
        self.commit = Some(self.git(env, &["rev-parse", "HEAD"], task)?);
        Ok(())
    }

    /// Moves one folder after another from the subpath to the ref, until that ref can be fetched.
    /// Then it corrects the source, and gives the revision to check out.
    ///
    /// In a tree URL, a branch with a slash looks like a branch and a folder.
    fn fetch_branch_with_slash(&mut self, env: &Env, task: &Task) -> Option<String> {
        let mut source = self.source.clone();
        loop {
            source = with_longer_reference(source)?;
            if let Ok(revision) = self.fetch(env, &source, SHALLOW_DEPTH, task) {
                self.source = source;
                return Some(revision);
            }
        }
    }

    /// Fetches the ref of `source` to this depth, and gives the revision to check out.
    fn fetch(&self, env: &Env, source: &Source, depth: &str, task: &Task) -> Result<String> {
        let Location::Git { url, reference } = &source.location else {
            return Err(Error::failed("the source is not a git repository"));
        };
        let wanted = reference.as_deref().unwrap_or("HEAD");

        let args = [
            "fetch",
            "-q",
            "--no-tags",
            depth,
            "--",
            url.as_str(),
            wanted,
        ];
        let Err(error) = self.git(env, &args, task) else {
            return Ok(FETCH_HEAD.to_owned());
        };
        task.check()?;
        if looks_like_commit(wanted) {
            // A server gives out a commit by its short name only as part of its branches.
            self.git(env, &["fetch", "-q", "--", url, ALL_BRANCHES], task)?;
            Ok(wanted.to_owned())
        } else if error.message.contains("dumb http") {
            // A server of plain files cannot cut history short.
            self.git(env, &["fetch", "-q", "--", url, wanted], task)?;
            Ok(FETCH_HEAD.to_owned())
        } else {
            Err(error)
        }
    }

    /// Finds the earlier version of a skill that another tool recorded by this hash, which is
    /// either git's for the folder or the lock's.
    pub fn version_with_hash(
        &self,
        env: &Env,
        current: &Package,
        hash: &str,
        task: &Task,
    ) -> Option<Package> {
        let head = self.commit.as_deref()?;
        let inside = current.source.subpath.to_str()?;
        let has_history = *self
            .has_history
            .get_or_init(|| self.fetch(env, &self.source, HISTORY_DEPTH, task).is_ok());
        if !has_history {
            return None;
        }

        let log_args = ["log", "--format=%H", head, "--", pathspec(inside)];
        let commits = self.git(env, &log_args, task).ok()?;
        let mut found = None;
        for commit in commits.lines().take(VERSIONS_TRIED) {
            if let Some(version) = self.read_version(env, commit, inside, &current.name, task)
                && (version.package.hash == hash || version.tree_hash == hash)
            {
                found = Some(version.package);
                break;
            }
        }

        // The newest files are put back even if the user has cancelled the task.
        self.restore(env, head, inside, &Task::default()).ok()?;
        found
    }

    /// Reads a skill as it was at a commit, and leaves that commit's files in its folder.
    fn read_version(
        &self,
        env: &Env,
        commit: &str,
        inside: &str,
        name: &str,
        task: &Task,
    ) -> Option<Version> {
        self.restore(env, commit, inside, task).ok()?;
        let offer = self.offer_at(Path::new(inside), name)?;
        let package = Package::read(self, &offer).ok()?;

        let tree = format!("{commit}:{inside}");
        let tree_hash = self.git(env, &["rev-parse", &tree], task).ok()?;
        Some(Version { package, tree_hash })
    }

    /// Makes a folder of the repository what it was at a commit.
    fn restore(&self, env: &Env, commit: &str, inside: &str, task: &Task) -> Result<()> {
        let args = [
            "restore",
            "-q",
            "--staged",
            "--worktree",
            "--source",
            commit,
            "--",
            pathspec(inside),
        ];
        self.git(env, &args, task)?;
        Ok(())
    }

    /// Runs git at the top of the source, and gives what it printed.
    fn git(&self, env: &Env, args: &[&str], task: &Task) -> Result<String> {
        let output = git::run(env, &self.top, GIT_OPTIONS.iter().chain(args), task)?;
        Ok(String::from_utf8_lossy(&output).trim().to_owned())
    }
}

/// A skill as it was at one commit.
struct Version {
    package: Package,
    /// git's hash of the skill's folder.
    tree_hash: String,
}

/// The source with the first folder of its subpath moved to the end of its ref, if it has both.
fn with_longer_reference(mut source: Source) -> Option<Source> {
    let Location::Git {
        reference: Some(reference),
        ..
    } = &mut source.location
    else {
        return None;
    };
    let first_folder = source.subpath.iter().next()?;
    reference.push('/');
    reference.push_str(&first_folder.to_string_lossy());
    source.subpath = source.subpath.iter().skip(1).collect();
    Some(source)
}

fn looks_like_commit(reference: &str) -> bool {
    reference.len() >= SHORT_COMMIT_LENGTH && reference.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// How a folder of the repository is named to git, which takes no empty path for the top.
fn pathspec(inside: &str) -> &str {
    if inside.is_empty() { "." } else { inside }
}
