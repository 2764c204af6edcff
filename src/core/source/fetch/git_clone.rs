//! Fetching a source that is a git repository.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Once},
};

use super::Fetched;
use crate::core::{
    source::{Location, Source, fetch::git::GitObject},
    sys::{
        env::Env,
        error::{At, Error, ErrorKind, Result},
        file, git,
        monitor::Monitor,
        text,
    },
};

/// With these, files come out as their repository has them, whatever the user's own settings say.
const GIT_SETTINGS: [&str; 6] = [
    "core.attributesFile=/dev/null",
    "core.autocrlf=false",
    "core.eol=lf",
    "core.symlinks=true",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
];
/// These overrule the repository's own attributes, so that no filter runs and an archive of a folder is whole.
const ATTRIBUTES: &str = "* -filter -export-ignore -export-subst\n";
/// The refspecs that fetch every branch and every tag.
const EVERY_REF: [&str; 2] = [
    "+refs/heads/*:refs/remotes/origin/*",
    "+refs/tags/*:refs/tags/*",
];
/// The fewest hex digits that are taken for the short name of a commit.
const SHORT_COMMIT_LENGTH: usize = 7;
/// The most that is checked out of one repository.
const SIZE_LIMIT: u64 = 512 << 20;
const FILE_LIMIT: usize = 200_000;

/// How much of a repository's history is fetched. The value is the number of commits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Newest = 1,
    /// Enough to say what has happened lately.
    Recent = 100,
    /// The limit when searching for a version that is known only by its hash.
    Deep = 1000,
    /// git's own number for all of it.
    Whole = 2_147_483_647,
}

/// A repository in a scratch folder, and the address that it fetches from.
#[derive(Debug)]
pub struct GitClone {
    env: Arc<Env>,
    folder: PathBuf,
    pub url: String,
    /// Has run once the history has been fetched to `Depth::Deep`.
    pub deepening: Once,
}

impl GitClone {
    pub fn create(env: &Arc<Env>, folder: &Path, url: &str, monitor: &Monitor) -> Result<Self> {
        let repository = Self {
            env: env.clone(),
            folder: folder.to_owned(),
            url: url.to_owned(),
            deepening: Once::new(),
        };
        repository.initialise("--object-format=sha1", monitor)?;
        Ok(repository)
    }

    fn initialise(&self, format: &str, monitor: &Monitor) -> Result<()> {
        self.git(&["init", "-q", "--template=", format], monitor)?;
        let attributes = self.folder.join(".git/info/attributes");
        fs::create_dir_all(file::parent(&attributes))
            .and_then(|()| fs::write(&attributes, ATTRIBUTES))
            .at("write", &attributes)
    }

    /// Fetches a branch, a tag or a commit, and gives the commit's full name.
    pub fn fetch(&self, wanted: &str, depth: Depth, monitor: &Monitor) -> Result<String> {
        let Err(error) = self.fetch_refs(&[wanted], depth, monitor) else {
            return self.commit_named("FETCH_HEAD", monitor);
        };
        monitor.check()?;
        if !looks_like_commit(wanted) {
            return Err(error);
        }
        // Some servers refuse to fetch a commit by its hash, and all refuse an abbreviated hash.
        self.fetch_refs(&EVERY_REF, Depth::Whole, monitor)?;
        self.commit_named(wanted, monitor)
            .map_err(|_| Error::failed(format!("the repository has no commit {wanted}")))
    }

    fn fetch_refs(&self, refs: &[&str], depth: Depth, monitor: &Monitor) -> Result<String> {
        let depth = format!("--depth={}", depth as u32);
        let fetch = |options: &[&str]| {
            let args = [
                &["fetch", "-q", "--no-tags", "--no-recurse-submodules"],
                options,
                &["--", &self.url],
                refs,
            ]
            .concat();
            self.git(&args, monitor)
        };
        // git tells these cases apart only in its error text.
        match fetch(&[&depth]) {
            Err(error) if error.message.contains("find remote ref") => Err(Error {
                kind: ErrorKind::NoSuchRef,
                ..error
            }),
            // The dumb HTTP protocol cannot make a shallow fetch.
            Err(error) if error.message.contains("dumb http") => fetch(&[]),
            Err(error) if error.message.contains("mismatched algorithms") => {
                let git_folder = self.folder.join(".git");
                file::remove_own_folder(&git_folder).at("remove", &git_folder)?;
                self.initialise("--object-format=sha256", monitor)?;
                fetch(&[&depth])
            }
            outcome => outcome,
        }
    }

    /// The full name of a commit that has been fetched.
    pub fn commit_named(&self, revision: &str, monitor: &Monitor) -> Result<String> {
        let object = format!("{revision}^{{commit}}");
        self.git(&["rev-parse", "--verify", "-q", &object], monitor)
    }

    /// Puts a commit's files in the repository's folder.
    pub fn check_out(&self, commit: &str, monitor: &Monitor) -> Result<()> {
        self.refuse_too_large(commit, monitor)?;
        self.git(&["checkout", "-q", "--detach", commit], monitor)?;
        Ok(())
    }

    /// Puts a commit's files in a second folder, which may hold those of another commit.
    pub fn check_out_in(&self, folder: &Path, commit: &str, monitor: &Monitor) -> Result<()> {
        self.refuse_too_large(commit, monitor)?;
        if folder.join(".gitmodules").exists() {
            // git would leave the files of the submodules as they are.
            file::remove_own_folder(folder).at("remove", folder)?;
        }

        if folder.exists() {
            let args = ["checkout", "-q", "--force", "--detach", commit];
            run(&self.env, folder, &args, monitor)?;
        } else {
            let path: &str = &folder.to_string_lossy();
            let args = ["worktree", "add", "-q", "--force", "--detach", path, commit];
            self.git(&args, monitor)?;
        }
        Ok(())
    }

    fn refuse_too_large(&self, commit: &str, monitor: &Monitor) -> Result<()> {
        // Each line has a file's mode, kind, hash, size and path.
        let listing = self.git(&["ls-tree", "-r", "--long", commit], monitor)?;
        let sizes = listing
            .lines()
            .filter_map(|line| line.split_whitespace().nth(3)?.parse::<u64>().ok());
        let limit = if listing.lines().count() > FILE_LIMIT {
            format!("{FILE_LIMIT} files")
        } else if sizes.sum::<u64>() > SIZE_LIMIT {
            text::size(SIZE_LIMIT)
        } else {
            return Ok(());
        };
        let source = Source::at(Location::Git {
            url: self.url.clone(),
            reference: None,
        });
        Err(
            Error::refused(format!("{source} is over the limit of {limit}"))
                .hint("Clone it yourself, and install from the skill's folder."),
        )
    }

    pub fn git(&self, args: &[&str], monitor: &Monitor) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git_bytes(args, monitor)?)
            .trim()
            .to_owned())
    }

    pub fn objects(&self, names: &[String], monitor: &Monitor) -> Result<Vec<Option<GitObject>>> {
        git::objects_in_own(&self.env, &self.folder, names, monitor)
    }

    pub fn git_bytes(&self, args: &[&str], monitor: &Monitor) -> Result<Vec<u8>> {
        run(&self.env, &self.folder, args, monitor)
    }
}

/// Runs git in a folder with `GIT_SETTINGS`, and gives what it printed.
pub fn run(env: &Env, folder: &Path, args: &[&str], monitor: &Monitor) -> Result<Vec<u8>> {
    let mut all_args = vec!["--literal-pathspecs"];
    for setting in GIT_SETTINGS {
        all_args.extend(["-c", setting]);
    }
    all_args.extend(args);
    git::run_in_own(env, folder, &all_args, monitor)
}

impl Fetched {
    /// Checks out the source's ref in a scratch folder, with its submodules.
    pub(super) fn clone_repository(
        &mut self,
        url: &str,
        depth: Depth,
        monitor: &Monitor,
    ) -> Result<()> {
        self.make_scratch(repository_name(url))?;
        let repository = GitClone::create(&self.env, &self.top, url, monitor)?;
        let commit = match repository.fetch(reference_of(&self.source), depth, monitor) {
            Err(error) if error.kind == ErrorKind::NoSuchRef => self
                .fetch_branch_with_slash(&repository, depth, monitor)
                .ok_or(error)?,
            outcome => outcome?,
        };
        repository.check_out(&commit, monitor)?;
        self.commit = Some(commit);
        self.repository = Some(Arc::new(repository));
        self.fetch_submodules(url, monitor)
    }

    /// Moves one folder after another from the subpath to the ref, until that ref can be fetched.
    /// Then it corrects the source, and gives the commit.
    ///
    /// In a tree URL, a branch with a slash looks like a branch and a folder.
    fn fetch_branch_with_slash(
        &mut self,
        repository: &GitClone,
        depth: Depth,
        monitor: &Monitor,
    ) -> Option<String> {
        let mut source = self.source.clone();
        loop {
            source = with_longer_reference(source)?;
            if let Ok(commit) = repository.fetch(reference_of(&source), depth, monitor) {
                self.source = source;
                return Some(commit);
            }
        }
    }
}

pub fn reference_of(source: &Source) -> &str {
    match &source.location {
        Location::Git {
            reference: Some(reference),
            ..
        } => reference,
        _ => "HEAD",
    }
}

/// A repository's address without `.git`, as a path whose last part is the repository's name.
fn repository_name(url: &str) -> &Path {
    Path::new(
        url.trim_end_matches('/')
            .trim_end_matches(".git")
            .trim_end_matches('/'),
    )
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
