//! A scratch home and git project. Paths start at its root: `home`, `up/repo` and `etc`.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

use super::programs;

pub const MIB: usize = 1024 * 1024;

/// The user's settings for skilldeck.
pub const CONFIG: &str = "home/.config/skilldeck/config.toml";
/// The folder in which skilldeck keeps texts that it could not save.
pub const DRAFTS: &str = "home/.local/state/skilldeck/drafts";
/// The git project in which commands run.
pub const PROJECT: &str = "up/repo";
/// Where most tests put their one skill, which is called "kiln".
pub const KILN: &str = "up/repo/.claude/skills/kiln/SKILL.md";
/// That skill's memory file in the project tier.
pub const MEMORY: &str = "up/repo/.claude/skill-memories/kiln.md";
/// The portable loader for "kiln": a shell line that prints its learnings with awk.
pub const ONE_LINER: &str = r#"s="kiln"; for d in .specweave/skill-memories .claude/skill-memories "$HOME/.claude/skill-memories"; do p="$d/$s.md"; [ -f "$p" ] && awk '/^## Learnings$/{ok=1;next}/^## /{ok=0}ok' "$p" && break; done 2>/dev/null; true"#;

/// Makes the text of a SKILL.md.
pub fn skill(name: &str, description: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n{body}\n")
}

/// Makes the text of the skill "kiln", with this body.
pub fn kiln(body: &str) -> String {
    skill("kiln", "Fires pots", body)
}

/// Gives the path of a skill's SKILL.md in the root that holds `KILN`.
pub fn project_skill(name: &str) -> String {
    KILN.replace("kiln", name)
}

/// Encodes a text as little-endian UTF-16, with a byte order mark.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// Gives one field of each row of a JSON list, as text.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    let rows = rows.as_array().unwrap();
    rows.iter()
        .map(|row| row[field].as_str().unwrap())
        .collect()
}

/// Reads a file of `tests/fixtures`.
pub fn fixture(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    fs::read_to_string(folder.join(name)).unwrap()
}

/// One of the files that `Sandbox::tree` lists.
#[derive(Debug, PartialEq)]
pub struct TreeFile {
    pub bytes: Vec<u8>,
    /// Whether its owner may run it.
    pub is_executable: bool,
}

impl TreeFile {
    fn read(path: &Path) -> Self {
        const OWNER_MAY_EXECUTE: u32 = 0o100;

        let mode = path.metadata().unwrap().permissions().mode();
        Self {
            bytes: fs::read(path).unwrap(),
            is_executable: mode & OWNER_MAY_EXECUTE != 0,
        }
    }

    pub fn contains(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.bytes).contains(text)
    }
}

/// How one run of the program ended, and what it printed.
pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// A temporary folder with a home and a project, and the environment that points the program there.
pub struct Sandbox {
    /// The temporary folder, which goes when the sandbox is dropped.
    pub root: PathBuf,
    /// The folder in which commands run.
    pub cwd: PathBuf,
    /// The program under test.
    pub binary: PathBuf,
    /// All the environment variables that commands get.
    pub vars: BTreeMap<&'static str, String>,
    _folder: tempfile::TempDir,
}

impl Sandbox {
    /// Makes an empty home and an empty git project.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home", PROJECT, "tmp"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }

        programs::link_tools(&root.join("bin"));
        let inside = |name: &str| root.join(name).display().to_string();
        let vars = BTreeMap::from([
            ("HOME", inside("home")),
            ("TMPDIR", inside("tmp")),
            ("SKILLDECK_SYSTEM_DIR", inside("etc")),
            ("PATH", inside("bin")),
        ]);
        let binary = option_env!("CARGO_BIN_EXE_skilldeck").unwrap_or("skilldeck");

        let sandbox = Self {
            cwd: root.join(PROJECT),
            root,
            binary: PathBuf::from(binary),
            vars,
            _folder: folder,
        };
        sandbox.git(PROJECT, &["init", "-q"]);
        sandbox
    }

    /// Writes a file, and gives the sandbox back for more.
    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Puts a stand-in for an agent on PATH, and gives the sandbox back for more.
    pub fn with_agent(self, name: &str, prelude: &str) -> Self {
        programs::add_agent(&self.root.join("bin"), name, &self.fill(prelude));
        self
    }

    /// Puts the sandbox's folder in the place of each `@ROOT@` in a text.
    pub fn fill(&self, text: &str) -> String {
        text.replace("@ROOT@", &self.root.to_string_lossy())
    }

    /// Makes a path in the sandbox absolute.
    pub fn path(&self, path: &str) -> String {
        self.root.join(path).display().to_string()
    }

    /// Writes a file and gives its absolute path. In a text, `@ROOT@` is filled in.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> String {
        let content = content.as_ref();
        let bytes = match str::from_utf8(content) {
            Ok(text) => self.fill(text).into_bytes(),
            Err(_) => content.to_vec(),
        };
        self.create_parent(path);
        fs::write(self.root.join(path), bytes).unwrap();
        self.path(path)
    }

    fn create_parent(&self, path: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
    }

    /// Removes a folder with all that it holds.
    pub fn remove_folder(&self, path: &str) {
        fs::remove_dir_all(self.root.join(path)).unwrap();
    }

    /// Writes an executable shell script and gives its absolute path.
    pub fn script(&self, path: &str, lines: &str) -> String {
        self.write(path, format!("#!/bin/sh\n{lines}\n"));
        self.set_mode(path, 0o755);
        self.path(path)
    }

    /// Makes a symbolic link. In its target, `@ROOT@` is filled in.
    pub fn link(&self, path: &str, target: &str) {
        self.create_parent(path);
        symlink(self.fill(target), self.root.join(path)).unwrap();
    }

    /// Makes `path` another name of the file `original`.
    pub fn hard_link(&self, path: &str, original: &str) {
        fs::hard_link(self.root.join(original), self.root.join(path)).unwrap();
    }

    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn mode(&self, path: &str) -> u32 {
        const PERMISSION_BITS: u32 = 0o7777;

        let metadata = self.root.join(path).metadata().unwrap();
        metadata.permissions().mode() & PERMISSION_BITS
    }

    /// Reads a text file. One that cannot be read counts as empty.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    /// Whether anything is at a path, even a broken link.
    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// Reads each file below a folder, by its path from there. Git's own files are left out.
    pub fn tree(&self, folder: &str) -> BTreeMap<PathBuf, TreeFile> {
        let top = self.root.join(folder);
        let entries = walkdir::WalkDir::new(&top)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");

        let mut files = BTreeMap::new();
        for entry in entries.flatten() {
            if entry.file_type().is_file() {
                let relative = entry.path().strip_prefix(&top).unwrap();
                files.insert(relative.to_owned(), TreeFile::read(entry.path()));
            }
        }
        files
    }

    /// Prepares a command that has the sandbox's environment and no other.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.vars)
            .current_dir(&self.cwd)
            .stdin(Stdio::null());
        command
    }

    /// Runs git in a folder, checks that it succeeds, and gives what it printed.
    pub fn git(&self, folder: &str, args: &[&str]) -> String {
        let output = self
            .command("git")
            .args(["-c", "user.name=t"])
            .args(["-c", "user.email=t@example.invalid"])
            .args(["-C", &self.path(folder)])
            .args(args)
            .output()
            .unwrap();

        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{stderr}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits all that a folder holds, making it a repository if need be, and gives the hash.
    pub fn commit(&self, folder: &str) -> String {
        self.git(folder, &["init", "-q"]);
        self.git(folder, &["add", "-A"]);
        self.git(folder, &["commit", "-qm", "change"]);
        self.git(folder, &["rev-parse", "HEAD"])
    }

    /// Runs the program with this standard input.
    /// In the line, `@ROOT@` is filled in, and then it is split as a shell would.
    pub fn feed(&self, line: &str, input: &str) -> Output {
        let args = shlex::split(&self.fill(line)).unwrap();
        let mut child = self
            .command(&self.binary)
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // The program may end without reading its input.
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();

        let output = child.wait_with_output().unwrap();
        Output {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs the program, and checks its exit code.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Output {
        let output = self.feed(line, "");
        assert_eq!(output.code, code, "{line}\n{}{}", output.out, output.err);
        output
    }

    /// Runs the program, checks that it succeeds, and gives its standard output.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line).out
    }

    /// Runs the program, and checks its exit code and that it says something on either stream.
    #[track_caller]
    pub fn fails(&self, code: i32, line: &str, saying: &str) {
        let output = self.exits(code, line);
        assert!(
            output.err.contains(saying) || output.out.contains(saying),
            "{line} does not say {saying:?}:\n{}{}",
            output.out,
            output.err
        );
    }

    /// Runs the program, and checks that it succeeds and says something on either stream.
    #[track_caller]
    pub fn says(&self, line: &str, saying: &str) {
        self.fails(0, line, saying);
    }

    /// Runs the program with `--json`, and parses its answer whatever the exit code.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let output = self.feed(&format!("--json {line}"), "");
        serde_json::from_str(&output.out).unwrap_or_else(|_| panic!("{line}: {}", output.err))
    }
}
