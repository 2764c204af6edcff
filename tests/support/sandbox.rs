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

pub const PROJECT: &str = "up/repo";
pub const KILN: &str = "up/repo/.claude/skills/kiln/SKILL.md";
pub const MEMORY: &str = "up/repo/.claude/skill-memories/kiln.md";
pub const ONE_LINER: &str = r#"s="kiln"; for d in .specweave/skill-memories .claude/skill-memories "$HOME/.claude/skill-memories"; do p="$d/$s.md"; [ -f "$p" ] && awk '/^## Learnings$/{ok=1;next}/^## /{ok=0}ok' "$p" && break; done 2>/dev/null; true"#;

pub fn skill(name: &str, description: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n{body}\n")
}

pub fn kiln(body: &str) -> String {
    skill("kiln", "Fires pots", body)
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// One field of each row, as text.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap())
        .collect()
}

pub fn fixture(name: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(name),
    )
    .unwrap()
}

pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub struct Sandbox {
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub binary: PathBuf,
    pub vars: BTreeMap<&'static str, String>,
    _folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        ["home", PROJECT, "tmp"]
            .iter()
            .for_each(|name| fs::create_dir_all(root.join(name)).unwrap());
        let inside = |name: &str| root.join(name).display().to_string();
        let vars = [
            ("HOME", inside("home")),
            ("TMPDIR", inside("tmp")),
            ("SKILLDECK_SYSTEM_DIR", inside("etc")),
            ("PATH", std::env::var("PATH").unwrap()),
        ]
        .into();
        let binary = option_env!("CARGO_BIN_EXE_skilldeck")
            .unwrap_or("skilldeck")
            .into();
        let sandbox = Self {
            cwd: root.join(PROJECT),
            root,
            binary,
            vars,
            _folder: folder,
        };
        sandbox.git(PROJECT, &["init", "-q"]);
        sandbox
    }

    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// `@ROOT@` in a text stands for the sandbox.
    pub fn fill(&self, text: &str) -> String {
        text.replace("@ROOT@", &self.root.to_string_lossy())
    }

    pub fn path(&self, path: &str) -> String {
        self.root.join(path).display().to_string()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> String {
        let bytes = str::from_utf8(content.as_ref())
            .map_or_else(|_| content.as_ref().to_vec(), |text| self.fill(text).into());
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), bytes).unwrap();
        self.path(path)
    }

    pub fn script(&self, path: &str, lines: &str) -> String {
        let path = self.write(path, format!("#!/bin/sh\n{lines}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn link(&self, path: &str, target: &str) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        symlink(self.fill(target), self.root.join(path)).unwrap();
    }

    pub fn hard_link(&self, path: &str, original: &str) {
        fs::hard_link(self.root.join(original), self.root.join(path)).unwrap();
    }

    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn mode(&self, path: &str) -> u32 {
        self.root
            .join(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o7777
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// Each file below a folder with its bytes and execute bit, git's own left out.
    pub fn tree(&self, folder: &str) -> BTreeMap<PathBuf, (Vec<u8>, bool)> {
        let top = self.root.join(folder);
        let entries = walkdir::WalkDir::new(&top)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let content = |path: &Path| {
            (
                fs::read(path).unwrap(),
                path.metadata().unwrap().permissions().mode() & 0o100 != 0,
            )
        };
        entries
            .map(|entry| {
                (
                    entry.path().strip_prefix(&top).unwrap().to_owned(),
                    content(entry.path()),
                )
            })
            .collect()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.vars)
            .current_dir(&self.cwd)
            .stdin(Stdio::null());
        command
    }

    pub fn git(&self, folder: &str, args: &[&str]) -> String {
        let output = self
            .command("git")
            .args([
                "-c",
                "user.name=t",
                "-c",
                "user.email=t@example.invalid",
                "-C",
                &self.path(folder),
            ])
            .args(args)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn commit(&self, folder: &str) -> String {
        [
            &["init", "-q"][..],
            &["add", "-A"],
            &["commit", "-qm", "change"],
            &["rev-parse", "HEAD"],
        ]
        .map(|args| self.git(folder, args))[3]
            .clone()
    }

    /// The line is split as a shell would.
    pub fn feed(&self, line: &str, input: &str) -> Output {
        let mut command = self.command(&self.binary);
        let mut child = command
            .args(shlex::split(&self.fill(line)).unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        let output = child.wait_with_output().unwrap();
        Output {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Output {
        let output = self.feed(line, "");
        assert_eq!(output.code, code, "{line}\n{}{}", output.out, output.err);
        output
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line).out
    }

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

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let output = self.feed(&format!("--json {line}"), "");
        serde_json::from_str(&output.out).unwrap_or_else(|_| panic!("{line}: {}", output.err))
    }
}
