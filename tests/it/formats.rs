//! Version 1 of each stored format must open in every later release, and a newer version is never overwritten. The
//! fixtures in `stored` are never edited; a new version gets a new folder.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    optimize::{better, source},
    support::*,
};

const INSTALLED: &str = "home/.agents/skills/awl";

/// Gives the first hex digits of the hash of a path, by which stored folders are named.
fn path_hash(sandbox: &Sandbox, path: &str, digits: usize) -> String {
    let digest = Sha256::digest(sandbox.path(path).as_str());
    let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    hex[..digits].to_owned()
}

/// Makes a version of the installed skill. Its first and last lines are far enough apart to merge separately.
fn awl(first: &str, last: &str) -> String {
    skill("awl", "x", &format!("{first}\n\nmiddle\n\n{last}"))
}

/// A sandbox that holds version 1 of every stored format.
struct Stored {
    sandbox: Sandbox,
    /// The folder of the project's state.
    state: String,
    /// The folder of the installed skill's receipt.
    receipt: String,
    /// The folder of the artifact of "kiln".
    artifact: String,
}

impl Stored {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let project_hash = path_hash(&sandbox, PROJECT, 16);
        let installed_hash = path_hash(&sandbox, INSTALLED, 16);
        let kiln_hash = path_hash(&sandbox, KILN, 12);

        let stored = Self {
            sandbox,
            state: format!("home/.local/state/skilldeck/projects/{project_hash}"),
            receipt: format!("home/.local/share/skilldeck/receipts/{installed_hash}"),
            artifact: format!("up/repo/.specmem/skillopt/kiln-{kiln_hash}"),
        };
        stored.write_described_files();
        stored.write_fixtures();
        stored
    }

    /// Writes the files that the fixtures speak of.
    fn write_described_files(&self) {
        let Self {
            sandbox,
            state,
            receipt,
            ..
        } = self;

        sandbox.write(KILN, source());
        sandbox.write(&self.candidate(), better());
        sandbox.write(
            "up/repo/skills/run/SKILL.md",
            skill("run", "x", "!`touch ran`"),
        );

        sandbox.write(MEMORY, "## Learnings\n- new\n");
        sandbox.write(
            &format!("{state}/journal/00000001/0"),
            "## Learnings\n- old\n",
        );

        sandbox.write(&format!("{receipt}/base/SKILL.md"), awl("a", "z"));
        sandbox.write(&format!("{INSTALLED}/SKILL.md"), awl("mine", "z"));
        sandbox.write("src/awl/SKILL.md", awl("a", "new"));
    }

    fn write_fixtures(&self) {
        for name in [
            "journal.json",
            "inbox.json",
            "trust.json",
            "receipt.json",
            "pending.json",
            "browser.json",
            "config.toml",
        ] {
            let content = fixture(&format!("stored/1/{name}"));
            self.sandbox.write(&self.path_of(name), content);
        }
    }

    /// Says where in the sandbox a fixture belongs.
    fn path_of(&self, name: &str) -> String {
        match name {
            "journal.json" => format!("{}/journal/00000001/entry.json", self.state),
            "inbox.json" => format!("{}/inbox/0a1b2c3d.json", self.state),
            "trust.json" => format!("{}/trust.json", self.state),
            "receipt.json" => format!("{}/receipt.json", self.receipt),
            "pending.json" => format!("{}/pending_candidate.json", self.artifact),
            "browser.json" => "home/.local/state/skilldeck/browser.json".to_owned(),
            "config.toml" => CONFIG.to_owned(),
            _ => panic!("{name} is not a fixture"),
        }
    }

    /// Gives the path of the candidate that `pending.json` describes.
    fn candidate(&self) -> String {
        format!("{}/candidate_skill.md", self.artifact)
    }
}

#[test]
fn version_1_opens_whole() {
    let stored = Stored::new();
    let sandbox = &stored.sandbox;

    // The journal.
    sandbox.ok("undo --yes");
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- old\n");

    // The inbox.
    let inbox = sandbox.json("reflect");
    assert_eq!(column(&inbox["learnings"], "text"), ["Always vent first."]);

    // The settings.
    assert_eq!(sandbox.json("catalog")["budget"], json!(1234));

    // The receipt.
    sandbox.ok("update awl --yes");
    let updated = sandbox.read(&format!("{INSTALLED}/SKILL.md"));
    assert_eq!(updated, awl("mine", "new"));

    // The candidate that waits.
    let candidate = stored.candidate();
    sandbox.ok(&format!("optimize kiln --candidate @ROOT@/{candidate}"));

    // The browser's state, and the trusted command.
    let mut terminal = Terminal::open(sandbox, &[], 120, 40);
    terminal
        .sees("view: mewbo")
        .press("v0/run\r")
        .sees("touch ran")
        .press("r")
        .until("the trusted command", |_| sandbox.exists("up/repo/ran"));
}

#[test]
fn a_newer_version_is_refused_and_left_alone() {
    for (name, line) in [
        ("journal.json", "undo --yes"),
        ("inbox.json", "reflect"),
        ("receipt.json", "update awl --yes"),
        ("pending.json", "optimize kiln --candidate @CANDIDATE@"),
        ("config.toml", "list"),
    ] {
        let stored = Stored::new();
        let sandbox = &stored.sandbox;
        let path = stored.path_of(name);
        let newer = sandbox
            .read(&path)
            .replace("\"version\": 1", "\"version\": 2")
            .replace("version = 1", "version = 2");
        sandbox.write(&path, &newer);

        let line = line.replace("@CANDIDATE@", &sandbox.path(&stored.candidate()));
        sandbox.fails(1, &line, "format version 2");
        assert_eq!(sandbox.read(&path), newer);
    }

    let stored = Stored::new();
    let sandbox = &stored.sandbox;
    sandbox.write(&stored.path_of("trust.json"), r#"{"version": 2}"#);
    Terminal::open(sandbox, &["--host", "all"], 200, 40)
        .sees("Skills")
        .press("/run\rr")
        .sees("format version 2");
    assert_eq!(
        sandbox.read(&stored.path_of("trust.json")),
        r#"{"version": 2}"#
    );
}

#[test]
fn an_export_of_version_1_restores() {
    let sandbox = Sandbox::new().with("export.json", fixture("stored/1/export.json"));
    sandbox.ok("restore --from @ROOT@/export.json --yes");
    assert!(
        sandbox
            .read(&format!("{INSTALLED}/SKILL.md"))
            .ends_with("Prick.\nMine.\n")
    );
    assert!(sandbox.exists("home/.agents/skills/kiln/cone.bin"));
    sandbox.says("memory show kiln", "Vent first");
}

#[test]
fn sets_of_version_1_open() {
    let sandbox = Sandbox::new()
        .with(
            "home/.local/share/skilldeck/sets.json",
            fixture("stored/1/sets.json"),
        )
        .with(
            "home/.local/share/skilldeck/sets/kiln/SKILL.md",
            skill("kiln", "Fires", ""),
        );
    let sets = sandbox.json("set list");
    assert_eq!(sets["sets"][0]["skills"], json!(["kiln"]));
    assert_eq!(sets["sets"][0]["projects"], json!([sandbox.path(PROJECT)]));
    sandbox.ok("set delete pottery --yes");
    assert!(sandbox.exists("home/.agents/skills/kiln/SKILL.md"));
}
