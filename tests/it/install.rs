//! Installing, updating and provisioning, from real repositories, archives and a server.

use std::io::Write;

use serde_json::{Value, json};

use crate::{server::Server, support::*};

const SOURCE: &str = "src/skills/kiln";
const INSTALLED: &str = "up/repo/.agents/skills/kiln";
const LOCK: &str = "up/repo/skills-lock.json";
const ADD: &str = "add file://@ROOT@/src/.git --skill kiln --project --yes";

pub fn version(first: &str, last: &str) -> String {
    kiln(&format!("{first}\n\nmiddle\n\n{last}"))
}

pub fn with_source() -> Sandbox {
    let sandbox = Sandbox::new()
        .with("src/skills/kiln/SKILL.md", version("a", "z"))
        .with("src/skills/awl/SKILL.md", skill("awl", "Pierces", ""));
    sandbox.script("src/skills/kiln/scripts/heat.sh", "true");
    sandbox.commit("src");
    sandbox
}

pub fn publish(sandbox: &Sandbox, first: &str, last: &str) {
    sandbox.write("src/skills/kiln/SKILL.md", version(first, last));
    sandbox.commit("src");
}

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, text) in files {
        zip.start_file(*path, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn an_install_keeps_every_byte_links_for_claude_and_is_undone_whole() {
    let sandbox = with_source().with("home/.claude/settings.json", "{}");
    sandbox.fails(2, "add file://@ROOT@/src/.git --yes", "--skill NAME");
    assert!(sandbox.ok(ADD).contains("kiln is loaded by claude"));
    assert_eq!(sandbox.tree(INSTALLED), sandbox.tree(SOURCE));
    assert_eq!(
        std::fs::read_link(sandbox.path("up/repo/.claude/skills/kiln"))
            .unwrap()
            .to_str(),
        Some("../../.agents/skills/kiln")
    );
    sandbox.ok("remove kiln --yes");
    assert!(
        !sandbox.exists(INSTALLED)
            && !sandbox.exists("up/repo/.claude/skills/kiln")
            && !sandbox.read(LOCK).contains("kiln")
    );
    sandbox.ok("undo --yes");
    assert_eq!(
        sandbox.tree("up/repo/.claude/skills/kiln/"),
        sandbox.tree(SOURCE)
    );
    sandbox.ok("undo --yes");
    assert!(!sandbox.exists("up/repo/.agents") && !sandbox.exists(LOCK));
}

#[test]
fn the_locks_hash_is_the_one_that_npx_skills_computes() {
    let header = "---\nname: alpha\ndescription: Demo alpha. Use when testing installs.\n# my comment\nlicense: MIT\n---\n# alpha\nv1\n";
    let files = [
        ("SKILL.md", header),
        ("references/a-b.md", "s\n"),
        ("references/a_b.md", "r\n"),
        ("scripts/run.sh", "#!/bin/sh\necho hi\n"),
    ];
    let sandbox = files.iter().fold(Sandbox::new(), |sandbox, (path, text)| {
        sandbox.with(&format!("up/alpha/{path}"), text)
    });
    sandbox.ok("add ../alpha --project --yes");
    let entry = json!({"source": "../alpha", "sourceType": "local", "computedHash": "15067a68359f054ca802ec8f3ab09e56fa2abb198cf2ec1e3cf51b9c8ce12125"});
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read(LOCK)).unwrap(),
        json!({"version": 1, "skills": {"alpha": entry}})
    );
}

#[test]
fn an_update_merges_and_a_conflict_touches_nothing() {
    let (sandbox, file) = (with_source(), &format!("{INSTALLED}/SKILL.md"));
    sandbox.ok(ADD);
    sandbox.write(file, version("mine", "z"));
    sandbox.write(&format!("{INSTALLED}/notes.txt"), "mine");
    assert!(sandbox.ok("list").contains("edited"));
    publish(&sandbox, "a", "new");
    assert_eq!(sandbox.ok("update --check"), "kiln has an update\n");
    sandbox.ok("update --yes");
    assert_eq!(
        (
            sandbox.read(file),
            sandbox.read(&format!("{INSTALLED}/notes.txt"))
        ),
        (version("mine", "new"), "mine".into())
    );
    publish(&sandbox, "theirs", "newer");
    sandbox.fails(1, "update kiln --yes", "--resolve");
    assert_eq!(sandbox.read(file), version("mine", "new"));
    sandbox.ok("update kiln --yes --resolve mine");
    assert_eq!(sandbox.read(file), version("mine", "newer"));
    sandbox.ok("undo --yes");
    sandbox.ok("update kiln --yes --resolve new");
    assert_eq!(sandbox.read(file), version("theirs", "newer"));
}

#[test]
fn with_only_a_lock_the_base_comes_from_the_history() {
    let (sandbox, file) = (with_source(), &format!("{INSTALLED}/SKILL.md"));
    sandbox.ok(ADD);
    publish(&sandbox, "a", "new");
    ["home/.local", INSTALLED]
        .iter()
        .for_each(|folder| std::fs::remove_dir_all(sandbox.path(folder)).unwrap());
    assert!(
        sandbox
            .exits(0, "restore --yes")
            .err
            .contains("no longer matches the lock")
    );
    assert_eq!(sandbox.read(file), version("a", "z"));
    std::fs::remove_dir_all(sandbox.path("home/.local")).unwrap();
    sandbox.write(file, version("mine", "z"));
    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(file), version("mine", "new"));
}

#[test]
fn skills_of_the_global_lock_and_of_gh_are_updated() {
    let (sandbox, file) = (with_source(), "home/.agents/skills/kiln/SKILL.md");
    let tree = sandbox.git("src", &["rev-parse", "HEAD:skills/kiln"]);
    publish(&sandbox, "a", "new");
    let provenance = format!(
        "pots\nmetadata:\n  github-repo: file://@ROOT@/src/.git\n  github-path: skills/kiln\n  github-tree-sha: \"{tree}\""
    );
    sandbox.write(file, version("a", "z").replace("pots", &provenance));
    sandbox.ok("update --yes");
    assert!(sandbox.read(file).ends_with("new\n"));
    sandbox.ok("undo --yes");
    let entry = json!({"sourceType": "git", "sourceUrl": "file://@ROOT@/src/.git", "skillPath": "skills/kiln/SKILL.md", "skillFolderHash": tree});
    sandbox.write(
        "home/.agents/.skill-lock.json",
        json!({"version": 3, "skills": {"kiln": entry}}).to_string(),
    );
    sandbox.write(file, version("mine", "z"));
    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(file), version("mine", "new"));
}

#[test]
fn short_forms_and_tree_urls_name_a_repository_a_ref_and_a_folder() {
    let sandbox = with_source().with("home/.gitconfig", "[url \"file://@ROOT@/src/.git\"]\ninsteadOf = https://github.com/o/r.git\ninsteadOf = https://gitlab.com/g/r.git\n");
    sandbox.git("src", &["branch", "old/line"]);
    for source in [
        "o/r/skills/kiln",
        "github:o/r/skills/kiln#old/line",
        "https://github.com/o/r/tree/old/line/skills/kiln",
        "https://gitlab.com/g/r/-/tree/old/line/skills/kiln",
    ] {
        assert_eq!(
            column(
                &sandbox.json(&format!("add {source} --list"))["skills"],
                "name"
            ),
            ["kiln"],
            "{source}"
        );
    }
    publish(&sandbox, "a", "new");
    sandbox.ok("add 'o/r#old/line@kiln' --project --yes");
    assert_eq!(
        sandbox.read(&format!("{INSTALLED}/SKILL.md")),
        version("a", "z")
    );
    assert!(sandbox.read(LOCK).contains(r#""source": "o/r""#));
}

#[test]
fn archives_and_files_come_from_a_server() {
    let sandbox = with_source();
    sandbox
        .command("tar")
        .args([
            "-czf",
            &sandbox.path("kiln.tgz"),
            "-C",
            &sandbox.path("src/skills"),
            "kiln",
        ])
        .status()
        .unwrap();
    let bodies = [
        std::fs::read(sandbox.path("kiln.tgz")).unwrap(),
        zipped(&[("awl/SKILL.md", &skill("awl", "x", ""))]),
        skill("adze", "x", "").into(),
    ];
    let server = Server::new(
        bodies
            .into_iter()
            .map(|body| (200, body))
            .chain([(404, Vec::new())])
            .collect(),
    );
    ["a.tar.gz", "b.skill", "c/SKILL.md"]
        .iter()
        .for_each(|name| drop(sandbox.ok(&format!("add {}/{name} --project --yes", server.url))));
    assert_eq!(
        (
            sandbox.tree(INSTALLED),
            column(&sandbox.json("list")["skills"], "name")
        ),
        (sandbox.tree(SOURCE), vec!["adze", "awl", "kiln"])
    );
    sandbox.fails(2, &format!("add {}/d.zip --yes", server.url), "404");
}

#[test]
fn bad_sources_are_refused_with_nothing_written() {
    let sandbox = with_source()
        .with(&format!("{INSTALLED}/SKILL.md"), kiln("written here"))
        .with(
            "out.zip",
            zipped(&[("a/SKILL.md", &kiln("")), ("a/../../x", "")]),
        )
        .with("bad/SKILL.md", skill("../Bad", "x", ""));
    sandbox.link("src/skills/awl/key", "../../../home");
    sandbox.link("alias", "@ROOT@/up/repo/.agents/skills");
    let before = (sandbox.tree("up"), sandbox.tree("home"));
    let refusals = [
        (2, "@ROOT@/missing", "does not exist"),
        (2, "file://@ROOT@/missing.git", "cannot fetch"),
        (1, "@ROOT@/bad", "not a valid skill"),
        (1, "@ROOT@/out.zip", "leaves its folder"),
        (1, "@ROOT@/src/skills/awl", "leads out"),
        (1, "@ROOT@/alias/kiln --force", "overlaps"),
        (1, "@ROOT@/src/skills/kiln", "did not install it"),
        (1, "-- --upload-pack=x", "is not a source"),
    ];
    refusals.iter().for_each(|(code, source, cause)| {
        sandbox.fails(*code, &format!("add --project --yes {source}"), cause)
    });
    assert_eq!((sandbox.tree("up"), sandbox.tree("home")), before);
    sandbox.write(LOCK, "{ broken");
    sandbox.fails(
        2,
        "add @ROOT@/src/skills/kiln --project --yes --force",
        "cannot parse",
    );
    assert_eq!(
        (
            sandbox.read(LOCK),
            sandbox.read(&format!("{INSTALLED}/SKILL.md"))
        ),
        ("{ broken".into(), kiln("written here"))
    );
}

#[test]
fn a_new_skill_is_valid_and_replaces_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok("new glaze --project --description 'Mixes: glazes'");
    sandbox.ok("check glaze --strict");
    sandbox.fails(1, "new glaze --project", "already exists");
    sandbox.fails(1, "new ../x", "not a valid name");
}

#[test]
fn a_step_is_checked_and_provisioned_around_what_the_user_committed() {
    let sandbox = with_source()
        .with(
            "up/repo/wave.yaml",
            "project: {skill: kiln}\npersonas:\n  potter: {skills: [awl]}\n",
        )
        .with(
            "up/repo/.agents/pipelines/fire.yaml",
            "skills: [\"{{ project.skill }}\"]\nsteps: [{id: one, persona: potter}]\n",
        )
        .with("ws/.claude/skills/awl/SKILL.md", "committed")
        .with("ws/.claude/skills/old/.wave-managed", "")
        .with("ws/CLAUDE.md", "Mine\n");
    sandbox.fails(1, "preflight", "skilldeck add SOURCE --skill awl");
    sandbox.ok("add @ROOT@/src --all --yes");
    assert!(
        sandbox
            .ok("preflight fire")
            .contains("Wave's own runs read only")
    );
    assert_eq!(sandbox.json("show awl")["pipelines"], json!(["fire"]));
    (0..2).for_each(|_| {
        drop(sandbox.ok("provision fire --step one --adapter claude --workspace @ROOT@/ws --yes"))
    });
    let paths: Vec<_> = sandbox
        .tree("ws/.claude/skills")
        .into_keys()
        .map(|path| path.display().to_string())
        .collect();
    assert_eq!(
        paths,
        [
            "awl/SKILL.md",
            "kiln/.wave-managed",
            "kiln/SKILL.md",
            "kiln/scripts/heat.sh"
        ]
    );
    assert!(
        sandbox.read("ws/CLAUDE.md").starts_with("Mine\n")
            && sandbox.read("ws/CLAUDE.md").matches("**kiln**").count() == 1
    );
}

#[test]
fn an_update_spares_what_the_lock_does_not_vouch_for() {
    let (sandbox, own) = (with_source(), "up/repo/.claude/skills/kiln/SKILL.md");
    sandbox.ok(ADD);
    std::fs::remove_dir_all(sandbox.path("home/.local")).unwrap();
    sandbox.write(own, kiln("written here"));
    sandbox.link(&format!("{INSTALLED}/alias"), "SKILL.md");
    publish(&sandbox, "a", "new");
    sandbox.ok("update --yes --resolve new");
    assert_eq!(
        (
            sandbox.read(own),
            sandbox.read(&format!("{INSTALLED}/alias"))
        ),
        (kiln("written here"), version("a", "new"))
    );
}

#[test]
fn removing_a_link_keeps_what_lies_beside_it_and_enabling_makes_one() {
    let sandbox = Sandbox::new()
        .with("home/.gemini/skills/kiln/SKILL.md", kiln(""))
        .with("up/repo/.claude/skills/kiln/notes.txt", "mine");
    sandbox.link(KILN, "@ROOT@/home/.gemini/skills/kiln/SKILL.md");
    sandbox.ok("remove kiln --yes");
    assert!(!sandbox.exists(KILN) && sandbox.exists("up/repo/.claude/skills/kiln/notes.txt"));
    sandbox.ok("enable kiln --host claude --yes");
    assert_eq!(sandbox.json("show kiln --host claude")["status"], "active");
}

#[test]
fn a_token_in_an_address_is_not_written_down() {
    let (sandbox, server) = (Sandbox::new(), Server::new(vec![(200, kiln("").into())]));
    let output = sandbox.exits(
        0,
        &format!("add {}/SKILL.md?token=hush --project --yes", server.url),
    );
    assert!(server.requests()[0].contains("hush") && !output.err.contains("hush"));
    assert!(
        sandbox
            .tree("")
            .values()
            .all(|(bytes, _)| !String::from_utf8_lossy(bytes).contains("hush"))
    );
}
