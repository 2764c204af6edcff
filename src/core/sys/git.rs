//! Every call of the system's git. None prompts, and none runs a program that a repository names.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use foldhash::HashSet;
use indexmap::IndexMap;

use super::{
    env::Env,
    error::{Error, Result},
    file,
    monitor::Monitor,
    process,
    process::Output,
    secret,
};

const TIMEOUT: Duration = Duration::from_secs(600);
/// The most that git may print. A listing of a large repository runs to many megabytes.
const OUTPUT_LIMIT: usize = 256 << 20;

/// These overrule whatever a repository's own settings say.
const SETTINGS: [&str; 7] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "log.showSignature=false",
    "maintenance.auto=false",
    "protocol.ext.allow=never",
    // A clone can hold a folder that looks like a bare repository, with settings of its own.
    "safe.bareRepository=explicit",
];

const VARIABLES: [(&str, &str); 7] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    // An empty value overrules `core.askPass` and `SSH_ASKPASS` too.
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    // Some failures are recognised by git's English error text.
    ("LC_ALL", "C"),
];

/// Inside a git hook, these would point at the user's repository.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];

/// A git command for a folder. It never discovers a repository above that folder.
fn command(env: &Env, folder: &Path) -> Result<Command> {
    let Some(program) = env.which("git") else {
        return Err(Error::failed("git is not on PATH").hint("Install git."));
    };
    let mut command = env.command(program);
    command.arg("-C").arg(folder);
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    command.envs(VARIABLES);
    command.env("GIT_CEILING_DIRECTORIES", file::parent(folder));
    // With `.` on PATH, git would look for its helpers among the repository's files.
    if let Ok(path) = std::env::join_paths(env.program_folders()) {
        command.env("PATH", path);
    }
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    Ok(command)
}

/// What git has printed. A failure is an error in git's own words.
fn printed(output: Output) -> Result<Vec<u8>> {
    if output.code != 0 {
        let complaint = secret::redact(&output.complaint());
        return Err(Error::failed(format!("git: {complaint}")));
    }
    Ok(output.stdout)
}

/// Runs git in a repository that skilldeck has made itself, or in none. Only this call can reach a remote.
pub fn run_in_own(env: &Env, folder: &Path, args: &[&str], monitor: &Monitor) -> Result<Vec<u8>> {
    let mut command = command(env, folder)?;
    command.args(args);
    printed(process::run_up_to(
        command,
        None,
        TIMEOUT,
        OUTPUT_LIMIT,
        monitor,
    )?)
}

/// The objects of one of skilldeck's own repositories, by any names that git knows. One that is not there gives `None`.
pub fn objects_in_own(
    env: &Env,
    folder: &Path,
    names: &[String],
    monitor: &Monitor,
) -> Result<Vec<Option<GitObject>>> {
    let mut command = command(env, folder)?;
    command.args(["cat-file", "--batch"]);
    let input: String = names
        .iter()
        .map(|name| name.replace('\n', " ") + "\n")
        .collect();
    let output = printed(process::run_up_to(
        command,
        Some(input.into()),
        TIMEOUT,
        OUTPUT_LIMIT,
        monitor,
    )?)?;

    let mut objects = Vec::new();
    let mut rest = &output[..];
    // Each has a line with its id, its kind and its size, and then its bytes and a line feed.
    while let Some(end) = memchr::memchr(b'\n', rest) {
        let header = String::from_utf8_lossy(&rest[..end]).into_owned();
        rest = &rest[end + 1..];
        let size = header
            .rsplit(' ')
            .next()
            .and_then(|size| size.parse::<usize>().ok());
        let Some((bytes, after)) = size.and_then(|size| rest.split_at_checked(size)) else {
            objects.push(None);
            continue;
        };
        objects.push(Some(GitObject {
            id: header.split(' ').next().unwrap_or_default().to_owned(),
            bytes: bytes.into(),
        }));
        rest = after.get(1..).unwrap_or_default();
    }
    Ok(objects)
}

pub struct GitObject {
    pub id: String,
    pub bytes: Arc<[u8]>,
}

/// The settings in a file of git's format, such as `.gitmodules`. What it includes is not read.
pub fn settings_in(env: &Env, path: &Path) -> IndexMap<String, String> {
    let path = path.to_string_lossy();
    let args = ["config", "--file", &path, "--no-includes", "--list", "-z"];
    let listing = run_in_own(env, Path::new("/"), &args, &Monitor::default()).unwrap_or_default();

    let mut settings = IndexMap::new();
    for setting in String::from_utf8_lossy(&listing).split('\0') {
        if let Some((key, value)) = setting.split_once('\n') {
            settings.insert(key.to_owned(), value.to_owned());
        }
    }
    settings
}

/// The top of the working tree that holds a path. git puts no `.git` into a clone, so a clone cannot forge one.
pub fn top_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// A working tree that may be untrusted. It runs only git commands that need no filter, hook or fetch.
///
/// The paths that it takes must be absolute, with the links on the way to them resolved.
pub struct Checkout<'a> {
    env: &'a Env,
    top: PathBuf,
}

/// A file or a link as a commit has it.
pub struct Committed {
    /// Its path from the folder that was asked for.
    pub path: PathBuf,
    pub kind: CommittedKind,
    /// The content of a file, or the target of a link.
    pub bytes: Vec<u8>,
}

pub enum CommittedKind {
    File,
    Executable,
    Link,
}

impl<'a> Checkout<'a> {
    pub fn around(env: &'a Env, path: &Path) -> Option<Self> {
        let top = top_of(path)?.to_owned();
        Some(Self { env, top })
    }

    /// Those of these paths that git ignores. A file that it tracks is never ignored.
    pub fn ignored_among(&self, paths: &[PathBuf]) -> Result<HashSet<PathBuf>> {
        const NONE_IS_IGNORED: i32 = 1;

        let mut input = Vec::new();
        for path in paths {
            input.extend(path.as_os_str().as_bytes());
            input.push(0);
        }
        let args = ["check-ignore", "-z", "--stdin"].map(OsStr::new);
        let output = self.attempt(&args, Some(input))?;
        if output.code == NONE_IS_IGNORED {
            return Ok(HashSet::default());
        }
        Ok(paths_in(&printed(output)?).map(Path::to_owned).collect())
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.ignored_among(&[path.to_owned()])
            .is_ok_and(|ignored| !ignored.is_empty())
    }

    /// The files that git tracks at or below a path.
    pub fn tracked_at(&self, path: &Path) -> Result<HashSet<PathBuf>> {
        let listing = self.ask_about(&["ls-files", "-z"], path)?;
        Ok(paths_in(&listing).map(|path| self.top.join(path)).collect())
    }

    /// Whether git tracks a file, or any file in a folder.
    pub fn tracks(&self, path: &Path) -> bool {
        self.tracked_at(path).is_ok_and(|files| !files.is_empty())
    }

    /// The files that match a pattern, tracked or not. Those that git ignores are left out.
    pub fn files_like(&self, pattern: &str) -> Result<Vec<PathBuf>> {
        let listing = self.ask(&[
            "ls-files",
            "-z",
            "-c",
            "-o",
            "--exclude-standard",
            "--",
            pattern,
        ])?;
        Ok(paths_in(&listing).map(|path| self.top.join(path)).collect())
    }

    /// The full name of a commit.
    pub fn commit_named(&self, revision: &str) -> Result<String> {
        let object = format!("{revision}^{{commit}}");
        let name = self.ask(&["rev-parse", "--verify", "--end-of-options", &object])?;
        Ok(String::from_utf8_lossy(name.trim_ascii()).into_owned())
    }

    /// A line in this format for each of the latest commits that changed a path.
    pub fn log(&self, path: &Path, format: &str) -> Result<String> {
        let format = format!("--format={format}");
        let rows = self.ask_about(&["log", "--max-count=500", &format], path)?;
        Ok(String::from_utf8_lossy(&rows).into_owned())
    }

    /// The bytes that a file has in a commit.
    pub fn file_at(&self, revision: &str, path: &Path) -> Result<Vec<u8>> {
        let object = format!("{revision}:{}", file::relative(&self.top, path).display());
        self.ask(&["cat-file", "blob", "--end-of-options", &object])
    }

    /// All that a folder holds in a commit, as it is stored there.
    pub fn folder_at(&self, commit: &str, folder: &Path) -> Result<Vec<Committed>> {
        let object = format!("{commit}:{}", file::relative(&self.top, folder).display());
        let listing = self.ask(&["ls-tree", "-r", "-z", "--end-of-options", &object])?;

        let mut files = Vec::new();
        // Each row has a mode, a kind and a hash, and after a tab the path.
        for row in listing.split(|byte| *byte == 0) {
            let Some(tab) = row.iter().position(|byte| *byte == b'\t') else {
                continue;
            };
            let facts = String::from_utf8_lossy(&row[..tab]);
            let (kind, hash) = match facts.split(' ').collect::<Vec<_>>()[..] {
                ["120000", "blob", hash] => (CommittedKind::Link, hash),
                ["100755", "blob", hash] => (CommittedKind::Executable, hash),
                [_, "blob", hash] => (CommittedKind::File, hash),
                _ => continue,
            };
            files.push(Committed {
                path: OsStr::from_bytes(&row[tab + 1..]).into(),
                kind,
                bytes: self.ask(&["cat-file", "blob", hash])?,
            });
        }
        Ok(files)
    }

    fn ask(&self, args: &[&str]) -> Result<Vec<u8>> {
        let args: Vec<_> = args.iter().map(OsStr::new).collect();
        printed(self.attempt(&args, None)?)
    }

    fn ask_about(&self, args: &[&str], path: &Path) -> Result<Vec<u8>> {
        let mut all = vec![OsStr::new("--literal-pathspecs")];
        all.extend(args.iter().map(OsStr::new));
        all.extend([OsStr::new("--"), path.as_os_str()]);
        printed(self.attempt(&all, None)?)
    }

    fn attempt(&self, args: &[&OsStr], input: Option<Vec<u8>>) -> Result<Output> {
        let mut command = command(self.env, &self.top)?;
        // All protocols are forbidden, since some releases of git ignore `GIT_NO_LAZY_FETCH`.
        command.env("GIT_ALLOW_PROTOCOL", "").args(args);
        process::run_up_to(command, input, TIMEOUT, OUTPUT_LIMIT, &Monitor::default())
    }
}

/// The paths that git has printed with `-z`.
fn paths_in(listing: &[u8]) -> impl Iterator<Item = &Path> {
    listing
        .split(|byte| *byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| Path::new(OsStr::from_bytes(path)))
}

/// Whether git ignores a path, in whichever working tree it really lies. Outside any, this gives `None`.
pub fn ignores(env: &Env, path: &Path) -> Option<bool> {
    let real = file::resolve(path);
    Some(Checkout::around(env, &real)?.ignores(&real))
}

/// Whether git tracks a file or a link, or any file in a folder.
pub fn tracks(env: &Env, path: &Path) -> bool {
    let path = file::resolve_parent(path);
    Checkout::around(env, file::parent(&path)).is_some_and(|checkout| checkout.tracks(&path))
}

/// The line of a `.gitignore` that matches just this path from its folder.
pub fn ignore_line(inside: &Path) -> Vec<u8> {
    let mut line = vec![b'/'];
    for &byte in inside.as_os_str().as_bytes() {
        match byte {
            b'*' | b'?' | b'[' | b'\\' | b' ' => line.extend([b'\\', byte]),
            b'\n' | b'\r' => line.push(b'?'),
            _ => line.push(byte),
        }
    }
    line
}
