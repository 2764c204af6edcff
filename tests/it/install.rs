//! Installing, updating and provisioning, from real repositories, archives and a server.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::{
    server::{Answer, Server},
    support::*,
};

const SOURCE: &str = "src/skills/kiln";
const INSTALLED: &str = "up/repo/.agents/skills/kiln";
const INSTALLED_FILE: &str = "up/repo/.agents/skills/kiln/SKILL.md";
const LOCK: &str = "up/repo/skills-lock.json";
/// The folder with skilldeck's own records, receipts included, which a teammate would not have.
const RECORDS: &str = "home/.local";
const ADD: &str = "add file://@ROOT@/src/.git --skill kiln --project --yes";

/// Makes a version of "kiln". Its first and last lines are far enough apart to merge separately.
pub fn version(first: &str, last: &str) -> String {
    kiln(&format!("{first}\n\nmiddle\n\n{last}"))
}

/// Makes a sandbox with a git repository at `src`, from which "kiln" and "awl" can be installed.
pub fn with_source() -> Sandbox {
    let sandbox = Sandbox::new()
        .with("src/skills/kiln/SKILL.md", version("a", "z"))
        .with("src/skills/awl/SKILL.md", skill("awl", "Pierces", ""));
    sandbox.script("src/skills/kiln/scripts/heat.sh", "true");
    sandbox.commit("src");
    sandbox
}

/// Commits a new version of "kiln" to that repository.
pub fn publish(sandbox: &Sandbox, first: &str, last: &str) {
    sandbox.write("src/skills/kiln/SKILL.md", version(first, last));
    sandbox.commit("src");
}

/// Makes a zip archive from pairs of a path and a text.
fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, text) in files {
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file(*path, options).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Packs the source's "kiln" with the system's tar.
fn kiln_tarball(sandbox: &Sandbox) -> Vec<u8> {
    let archive = sandbox.path("kiln.tgz");
    let skills = sandbox.path("src/skills");
    let args = ["-czf", &archive, "-C", &skills, "kiln"];
    sandbox.command("tar").args(args).status().unwrap();
    fs::read(archive).unwrap()
}

#[test]
fn an_install_keeps_every_byte_links_for_claude_and_is_undone_whole() {
    let link = "up/repo/.claude/skills/kiln";
    let sandbox = with_source().with("home/.claude/settings.json", "{}");
    sandbox.fails(2, "add file://@ROOT@/src/.git --yes", "--skill NAME");

    sandbox.says(ADD, "Claude Code will load kiln.");
    assert_eq!(sandbox.tree(INSTALLED), sandbox.tree(SOURCE));
    let target = fs::read_link(sandbox.path(link)).unwrap();
    assert_eq!(target.to_str(), Some("../../.agents/skills/kiln"));

    sandbox.ok("remove kiln --yes");
    assert!(!sandbox.exists(INSTALLED));
    assert!(!sandbox.exists(link));
    assert!(!sandbox.read(LOCK).contains("kiln"));

    sandbox.ok("undo --yes");
    assert_eq!(sandbox.tree(&format!("{link}/")), sandbox.tree(SOURCE));

    sandbox.ok("undo --yes");
    assert!(!sandbox.exists("up/repo/.agents"));
    assert!(!sandbox.exists(LOCK));
}

#[test]
fn the_locks_hash_is_the_one_that_npx_skills_computes() {
    let alpha = "---\nname: alpha\ndescription: Demo alpha. Use when testing installs.\n# my comment\nlicense: MIT\n---\n# alpha\nv1\n";
    let sandbox = Sandbox::new()
        .with("up/alpha/SKILL.md", alpha)
        .with("up/alpha/references/a-b.md", "s\n")
        .with("up/alpha/references/a_b.md", "r\n")
        .with("up/alpha/scripts/run.sh", "#!/bin/sh\necho hi\n");
    sandbox.ok("add ../alpha --project --yes");

    let entry = json!({
        "source": "../alpha",
        "sourceType": "local",
        "computedHash": "15067a68359f054ca802ec8f3ab09e56fa2abb198cf2ec1e3cf51b9c8ce12125",
    });
    let lock: Value = serde_json::from_str(&sandbox.read(LOCK)).unwrap();
    assert_eq!(lock, json!({"version": 1, "skills": {"alpha": entry}}));
}

#[test]
fn an_update_merges_and_a_conflict_touches_nothing() {
    let sandbox = with_source();
    let notes = format!("{INSTALLED}/notes.txt");
    sandbox.ok(ADD);
    sandbox.write(INSTALLED_FILE, version("mine", "z"));
    sandbox.write(&notes, "mine");
    assert!(sandbox.ok("list").contains("edited"));

    publish(&sandbox, "a", "new");
    assert_eq!(
        sandbox.ok("update --check"),
        "kiln has an update\n  files    edit   SKILL.md  +1 -1\n  commits  change\n"
    );
    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(INSTALLED_FILE), version("mine", "new"));
    assert_eq!(sandbox.read(&notes), "mine");

    publish(&sandbox, "theirs", "newer");
    sandbox.fails(1, "update kiln --yes", "--resolve");
    assert_eq!(sandbox.read(INSTALLED_FILE), version("mine", "new"));

    sandbox.ok("update kiln --yes --resolve mine");
    assert_eq!(sandbox.read(INSTALLED_FILE), version("mine", "newer"));

    sandbox.ok("undo --yes");
    sandbox.ok("update kiln --yes --resolve new");
    assert_eq!(sandbox.read(INSTALLED_FILE), version("theirs", "newer"));
}

#[test]
fn with_only_a_lock_the_base_comes_from_the_history() {
    let sandbox = with_source();
    sandbox.ok(ADD);
    publish(&sandbox, "a", "new");

    sandbox.remove_folder(RECORDS);
    sandbox.remove_folder(INSTALLED);
    let restored = sandbox.exits(0, "restore --yes");
    assert!(restored.err.contains("no longer matches the lock"));
    assert_eq!(sandbox.read(INSTALLED_FILE), version("a", "z"));

    sandbox.remove_folder(RECORDS);
    sandbox.write(INSTALLED_FILE, version("mine", "z"));
    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(INSTALLED_FILE), version("mine", "new"));
}

#[test]
fn skills_of_the_global_lock_and_of_gh_are_updated() {
    let sandbox = with_source();
    let file = "home/.agents/skills/kiln/SKILL.md";
    let tree = sandbox.git("src", &["rev-parse", "HEAD:skills/kiln"]);
    publish(&sandbox, "a", "new");

    // gh writes a skill's source into its frontmatter.
    let provenance = format!(
        "pots\nmetadata:\n  github-repo: file://@ROOT@/src/.git\n  github-path: skills/kiln\n  github-tree-sha: \"{tree}\""
    );
    sandbox.write(file, version("a", "z").replace("pots", &provenance));
    sandbox.ok("update --yes");
    assert!(sandbox.read(file).ends_with("new\n"));
    sandbox.ok("undo --yes");

    let entry = json!({
        "sourceType": "git",
        "sourceUrl": "file://@ROOT@/src/.git",
        "skillPath": "skills/kiln/SKILL.md",
        "skillFolderHash": tree,
    });
    let global_lock = json!({"version": 3, "skills": {"kiln": entry}});
    sandbox.write("home/.agents/.skill-lock.json", global_lock.to_string());
    sandbox.write(file, version("mine", "z"));
    sandbox.ok("update --yes");
    assert_eq!(sandbox.read(file), version("mine", "new"));
}

#[test]
fn short_forms_and_tree_urls_name_a_repository_a_ref_and_a_folder() {
    let redirects = concat!(
        "[url \"file://@ROOT@/src/.git\"]\n",
        "insteadOf = https://github.com/o/r.git\n",
        "insteadOf = https://gitlab.com/g/r.git\n",
    );
    let sandbox = with_source().with("home/.gitconfig", redirects);
    sandbox.git("src", &["branch", "old/line"]);

    for source in [
        "o/r/skills/kiln",
        "github:o/r/skills/kiln#old/line",
        "https://github.com/o/r/tree/old/line/skills/kiln",
        "https://gitlab.com/g/r/-/tree/old/line/skills/kiln",
    ] {
        let listed = sandbox.json(&format!("add {source} --list"));
        assert_eq!(column(&listed["skills"], "name"), ["kiln"], "{source}");
    }

    publish(&sandbox, "a", "new");
    sandbox.ok("add 'o/r#old/line@kiln' --project --yes");
    assert_eq!(sandbox.read(INSTALLED_FILE), version("a", "z"));
    assert!(sandbox.read(LOCK).contains(r#""source": "o/r""#));
}

#[test]
fn archives_and_files_come_from_a_server() {
    let sandbox = with_source();
    let server = Server::new(vec![
        Answer::ok(kiln_tarball(&sandbox)),
        Answer::ok(zipped(&[("awl/SKILL.md", &skill("awl", "x", ""))])),
        Answer::ok(skill("adze", "x", "")),
        Answer::new(404, ""),
    ]);
    let url = &server.url;

    for name in ["a.tar.gz", "b.skill", "c/SKILL.md"] {
        sandbox.ok(&format!("add {url}/{name} --project --yes"));
    }
    assert_eq!(sandbox.tree(INSTALLED), sandbox.tree(SOURCE));
    let listed = sandbox.json("list");
    assert_eq!(column(&listed["skills"], "name"), ["adze", "awl", "kiln"]);

    sandbox.fails(2, &format!("add {url}/d.zip --yes"), "404");
}

#[test]
fn bad_sources_are_refused_with_nothing_written() {
    let escaping_zip = zipped(&[("a/SKILL.md", &kiln("")), ("a/../../x", "")]);
    let sandbox = with_source()
        .with(INSTALLED_FILE, kiln("written here"))
        .with("out.zip", escaping_zip)
        .with("bad/SKILL.md", skill("../Bad", "x", ""));
    sandbox.link("src/skills/awl/key", "../../../home");
    sandbox.link("alias", "@ROOT@/up/repo/.agents/skills");
    let project_before = sandbox.tree("up");
    let home_before = sandbox.tree("home");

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
    for (code, source, cause) in refusals {
        sandbox.fails(code, &format!("add --project --yes {source}"), cause);
    }
    assert_eq!(sandbox.tree("up"), project_before);
    assert_eq!(sandbox.tree("home"), home_before);

    sandbox.write(LOCK, "{ broken");
    let forced = "add @ROOT@/src/skills/kiln --project --yes --force";
    sandbox.fails(2, forced, "cannot parse");
    assert_eq!(sandbox.read(LOCK), "{ broken");
    assert_eq!(sandbox.read(INSTALLED_FILE), kiln("written here"));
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
    let manifest = "project: {skill: kiln}\npersonas:\n  potter: {skills: [awl]}\n";
    let pipeline = "skills: [\"{{ project.skill }}\"]\nsteps: [{id: one, persona: potter}]\n";
    let sandbox = with_source()
        .with("up/repo/wave.yaml", manifest)
        .with("up/repo/.agents/pipelines/fire.yaml", pipeline)
        .with("ws/.claude/skills/awl/SKILL.md", "committed")
        .with("ws/.claude/skills/old/.wave-managed", "")
        .with("ws/CLAUDE.md", "Mine\n");
    sandbox.fails(1, "preflight", "skilldeck add SOURCE --skill awl");

    sandbox.ok("add @ROOT@/src --all --yes");
    let report = sandbox.ok("preflight fire");
    assert!(report.contains("Wave's own runs read only"));
    assert_eq!(sandbox.json("show awl")["pipelines"], json!(["fire"]));

    let provision = "provision fire --step one --adapter claude --workspace @ROOT@/ws --yes";
    sandbox.ok(provision);
    sandbox.ok(provision);

    let files = sandbox.tree("ws/.claude/skills");
    let paths: Vec<&str> = files.keys().map(|path| path.to_str().unwrap()).collect();
    let expected = [
        "awl/SKILL.md",
        "kiln/.wave-managed",
        "kiln/SKILL.md",
        "kiln/scripts/heat.sh",
    ];
    assert_eq!(paths, expected);
    let instructions = sandbox.read("ws/CLAUDE.md");
    assert!(instructions.starts_with("Mine\n"));
    assert_eq!(instructions.matches("**kiln**").count(), 1);
}

#[test]
fn an_update_spares_what_the_lock_does_not_vouch_for() {
    let sandbox = with_source();
    let alias = format!("{INSTALLED}/alias");
    sandbox.ok(ADD);
    sandbox.remove_folder(RECORDS);
    sandbox.write(KILN, kiln("written here"));
    sandbox.link(&alias, "SKILL.md");

    publish(&sandbox, "a", "new");
    sandbox.ok("update --yes --resolve new");
    assert_eq!(sandbox.read(KILN), kiln("written here"));
    assert_eq!(sandbox.read(&alias), version("a", "new"));
}

#[test]
fn removing_a_link_keeps_what_lies_beside_it_and_enabling_makes_one() {
    let sandbox = Sandbox::new()
        .with("home/.gemini/skills/kiln/SKILL.md", kiln(""))
        .with("up/repo/.claude/skills/kiln/notes.txt", "mine");
    sandbox.link(KILN, "@ROOT@/home/.gemini/skills/kiln/SKILL.md");

    sandbox.ok("remove kiln --yes");
    assert!(!sandbox.exists(KILN));
    assert!(sandbox.exists("up/repo/.claude/skills/kiln/notes.txt"));

    sandbox.ok("enable kiln --host claude --yes");
    assert_eq!(sandbox.json("show kiln --host claude")["status"], "active");
}

#[test]
fn a_token_in_an_address_is_not_written_down() {
    let sandbox = Sandbox::new();
    let server = Server::new(vec![Answer::ok(kiln(""))]);

    let line = format!("add {}/SKILL.md?token=hush --project --yes", server.url);
    let output = sandbox.exits(0, &line);
    assert!(server.requests()[0].contains("hush"));
    assert!(!output.err.contains("hush"));
    for (path, file) in sandbox.tree("") {
        assert!(!file.contains("hush"), "{}", path.display());
    }
}
