//! What version 1 of each format stored must open in every later release, and a newer version is never overwritten.
//! The fixtures in `stored` are never edited; a new version gets a new folder.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{optimize::source, support::*};

const INSTALLED: &str = "home/.agents/skills/awl";

fn digest(text: &str, length: usize) -> String {
    Sha256::digest(text)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<String>()[..length]
        .to_owned()
}

/// The sandbox, and where each fixture was put.
fn stored() -> (Sandbox, Vec<(&'static str, String)>) {
    let sandbox = Sandbox::new()
        .with(KILN, source())
        .with(MEMORY, "## Learnings\n- new\n")
        .with(
            "up/repo/skills/run/SKILL.md",
            skill("run", "x", "!`touch ran`"),
        );
    let state = format!(
        "home/.local/state/skilldeck/projects/{}",
        digest(&sandbox.path(PROJECT), 16)
    );
    let receipt = format!(
        "home/.local/share/skilldeck/receipts/{}",
        digest(&sandbox.path(INSTALLED), 16)
    );
    let artifact = format!(
        "up/repo/.specmem/skillopt/kiln-{}",
        digest(&sandbox.path(KILN), 12)
    );
    sandbox.write(
        &format!("{state}/journal/00000001/0"),
        "## Learnings\n- old\n",
    );
    sandbox.write(
        &format!("{artifact}/candidate_skill.md"),
        crate::optimize::better(),
    );
    for (folder, first, last) in [
        (&*format!("{receipt}/base"), "a", "z"),
        (INSTALLED, "mine", "z"),
        ("src/awl", "a", "new"),
    ] {
        sandbox.write(
            &format!("{folder}/SKILL.md"),
            skill("awl", "x", &format!("{first}\n\nmiddle\n\n{last}")),
        );
    }
    let places = vec![
        (
            "journal.json",
            format!("{state}/journal/00000001/entry.json"),
        ),
        ("inbox.json", format!("{state}/inbox/0a1b2c3d.json")),
        ("trust.json", format!("{state}/trust.json")),
        ("receipt.json", format!("{receipt}/receipt.json")),
        ("pending.json", format!("{artifact}/pending_candidate.json")),
        (
            "browser.json",
            "home/.local/state/skilldeck/browser.json".into(),
        ),
        ("config.toml", "home/.config/skilldeck/config.toml".into()),
    ];
    places
        .iter()
        .for_each(|(name, path)| drop(sandbox.write(path, fixture(&format!("stored/1/{name}")))));
    (sandbox, places)
}

#[test]
fn version_1_opens_whole() {
    let (sandbox, places) = stored();
    sandbox.ok("undo --yes");
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n- old\n");
    assert_eq!(
        column(&sandbox.json("reflect")["learnings"], "text"),
        ["Always vent first."]
    );
    assert_eq!(sandbox.json("catalog")["budget"], json!(1234));
    sandbox.ok("update awl --yes");
    assert_eq!(
        sandbox.read(&format!("{INSTALLED}/SKILL.md")),
        skill("awl", "x", "mine\n\nmiddle\n\nnew")
    );
    sandbox.ok(&format!(
        "optimize kiln --candidate @ROOT@/{}",
        places[4]
            .1
            .replace("pending_candidate.json", "candidate_skill.md")
    ));
    let mut terminal = Terminal::open(&sandbox, &[], 120, 40);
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
        let (sandbox, places) = stored();
        let path = &places
            .iter()
            .find(|(fixture, _)| *fixture == name)
            .unwrap()
            .1;
        let newer = sandbox
            .read(path)
            .replace("\"version\": 1", "\"version\": 2")
            .replace("version = 1", "version = 2");
        sandbox.write(path, &newer);
        sandbox.fails(
            1,
            &line.replace(
                "@CANDIDATE@",
                &sandbox.path(&path.replace("pending_candidate.json", "candidate_skill.md")),
            ),
            "format version 2",
        );
        assert_eq!(sandbox.read(path), newer);
    }
    let (sandbox, places) = stored();
    sandbox.write(&places[2].1, r#"{"version": 2}"#);
    Terminal::open(&sandbox, &["--host", "all"], 200, 40)
        .sees("Skills")
        .press("/run\rr")
        .sees("format version 2");
}
