//! Looking through the history of a source that is a repository. Any other source has none.

use std::{
    path::{Path, PathBuf},
    sync::PoisonError,
};

use foldhash::HashSet;

use super::{Depth, Fetched, git_clone, git_clone::reference_of};
use crate::core::{
    skill::file::is_skill_file,
    source::{archive, pin},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
        text::regex,
    },
};

/// The most versions of a skill that are compared with a recorded hash.
const VERSIONS_TRIED: &str = "--max-count=400";
/// The tag of a release, which no suffix such as `-beta` follows.
const RELEASE_TAG: &str = r"refs/tags/v?\d+(?:\.\d+)*$";

/// What has been committed to a skill since some version of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Commits {
    /// The subject of each commit, the newest first.
    pub subjects: Vec<String>,
    /// Whether that version is not in the history that was fetched, so that these are merely the latest.
    pub is_start_unknown: bool,
}

impl Fetched {
    /// The source as it was at a commit or a tag. Its files are valid until the next call for another revision.
    pub fn at(&self, revision: &str, monitor: &Monitor) -> Result<Self> {
        let (Some(repository), Some(scratch)) = (&self.repository, &self.scratch) else {
            return Err(Error::refused(format!(
                "{} keeps no earlier versions",
                self.source
            )));
        };
        let mut past = self.past.lock().unwrap_or_else(PoisonError::into_inner);
        for known in past.iter().chain([self]) {
            if known.commit.as_deref() == Some(revision) {
                return Ok(known.clone());
            }
        }

        let commit = repository
            .commit_named(revision, monitor)
            .or_else(|_| repository.fetch(revision, Depth::Newest, monitor))?;
        let top = scratch
            .path()
            .join("past")
            .join(self.top.file_name().unwrap_or_default());
        *past = None;
        repository.check_out_in(&top, &commit, monitor)?;

        let mut earlier = Self::in_folder(&self.env, &self.source, top);
        earlier.commit = Some(commit);
        earlier.scratch = self.scratch.clone();
        earlier.fetch_submodules(&repository.url, monitor)?;
        *past = Some(earlier.clone());
        Ok(earlier)
    }

    /// Fetches more of the history, once.
    pub fn deepen(&self, monitor: &Monitor) {
        if let Some(repository) = &self.repository {
            // Where that fails, the search goes through what there is.
            repository.deepening.call_once(|| {
                let reference = reference_of(&self.source);
                repository.fetch(reference, Depth::Deep, monitor).ok();
            });
        }
    }

    /// The fetched commit at which a folder had one of these hashes, each git's own or a lock's.
    pub fn commit_with_hash(
        &self,
        inside: &Path,
        hashes: &[&str],
        monitor: &Monitor,
    ) -> Option<String> {
        let has_hash = |commit: &str| {
            let is_wanted =
                |hash: Option<String>| hash.is_some_and(|hash| hashes.contains(&hash.as_str()));
            is_wanted(self.tree_id(commit, inside, monitor))
                || is_wanted(self.lock_hash(commit, inside, monitor))
        };
        // Skills that were installed together are usually found at one commit, whose files are then at hand.
        let last_visited = self
            .past
            .lock()
            .ok()?
            .as_ref()
            .and_then(|past| past.commit.clone());
        if let Some(commit) = last_visited
            && has_hash(&commit)
        {
            return Some(commit);
        }
        let commits = self.log(
            &[VERSIONS_TRIED, "--format=%H", self.commit.as_deref()?],
            inside,
            monitor,
        )?;
        commits.into_iter().find(|commit| has_hash(commit))
    }

    /// git's hash of a folder at a commit.
    pub fn tree_id(&self, commit: &str, inside: &Path, monitor: &Monitor) -> Option<String> {
        let object = format!("{commit}:{}", inside.to_str()?);
        self.repository
            .as_ref()?
            .git(&["rev-parse", "--verify", "-q", &object], monitor)
            .ok()
    }

    fn lock_hash(&self, commit: &str, inside: &Path, monitor: &Monitor) -> Option<String> {
        let object = format!("{commit}:{}", inside.to_str()?);
        let tar = self
            .repository
            .as_ref()?
            .git_bytes(&["archive", "--format=tar", &object], monitor)
            .ok()?;
        Some(pin::hash(&archive::read(&tar, inside)?.ok()?))
    }

    /// The commits that have touched a folder since `start`.
    pub fn commits_since(&self, start: Option<&str>, inside: &Path, monitor: &Monitor) -> Commits {
        let Some(head) = &self.commit else {
            return Commits::default();
        };
        // The oldest commit of a shallow history has no parent, and so seems to touch everything.
        let subjects_of = |range: &str| {
            self.log(
                &["--format=%s", "--no-merges", "--min-parents=1", range],
                inside,
                monitor,
            )
        };
        match start.and_then(|start| subjects_of(&format!("{start}..{head}"))) {
            Some(subjects) => Commits {
                subjects,
                is_start_unknown: false,
            },
            None => Commits {
                subjects: subjects_of(head).unwrap_or_default(),
                is_start_unknown: true,
            },
        }
    }

    /// The folders that held a skill at the newest of these commits, or at the oldest that was fetched if they all lie
    /// further back.
    pub fn skill_folders_at_newest_of(
        &self,
        commits: &HashSet<&str>,
        monitor: &Monitor,
    ) -> Option<HashSet<PathBuf>> {
        if commits.is_empty() {
            return None;
        }
        let repository = self.repository.as_ref()?;
        let history = repository
            .git(
                &["rev-list", "--topo-order", self.commit.as_deref()?],
                monitor,
            )
            .ok()?;
        let newest = history
            .lines()
            .find(|commit| commits.contains(commit))
            .or(history.lines().last())?;

        let listing = repository
            .git(&["ls-tree", "-r", "-z", "--name-only", newest], monitor)
            .ok()?;
        let mut folders = HashSet::default();
        for path in listing.split_terminator('\0').map(Path::new) {
            if is_skill_file(path) {
                folders.insert(file::parent(path).to_owned());
            } else if self.top.join(path).join(".git").exists() {
                // What a submodule held then is not known, so none of its skills counts as new.
                for offer in &self.whole().offers {
                    if offer.inside.starts_with(path) {
                        folders.insert(offer.inside.clone());
                    }
                }
            }
        }
        Some(folders)
    }

    fn log(&self, options: &[&str], inside: &Path, monitor: &Monitor) -> Option<Vec<String>> {
        // git takes no empty path for the top.
        let folder = Path::new(".").join(inside);
        let args = [
            &["log", "--no-show-signature", "--no-follow"],
            options,
            &["--", folder.to_str()?],
        ]
        .concat();
        let printed = self.repository.as_ref()?.git(&args, monitor).ok()?;
        Some(printed.lines().map(str::to_owned).collect())
    }
}

/// The ref of a repository's highest version tag, which stands for its latest release.
pub fn latest_release(env: &Env, url: &str, monitor: &Monitor) -> Option<String> {
    let args = [
        "ls-remote",
        "--tags",
        "--refs",
        "--sort=-version:refname",
        "--",
        url,
    ];
    let listing = git_clone::run(env, Path::new("/"), &args, monitor).ok()?;
    let listing = String::from_utf8_lossy(&listing);
    let tag = listing
        .lines()
        .find_map(|line| regex!(RELEASE_TAG).find(line))?;
    Some(tag.as_str().to_owned())
}
