//! Every command that writes, in seeded random orders, in a stranger's clone and among private files.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Read,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::{
    install::version,
    support::*,
    undo::{Item, lived_in, snapshot},
};

/// Markers that occur only in a private file, in the user's learnings and in the project's, respectively.
const SECRET: &str = "SECRET-MARK";
const USERS: &str = "USERS-MARK";
const PROJECTS: &str = "PROJECTS-MARK";
/// A marker that occurs only in what the user typed to an agent.
const TYPED: &str = "TYPED-MARK";

const DONE: &[i32] = &[0];
const DONE_OR_REFUSED: &[i32] = &[0, 1];
/// The exit codes of a command whose skill or learning an earlier command may have removed.
const ANY: &[i32] = &[0, 1, 2];

/// Each command line, with the exit codes that it may give.
const OPERATIONS: &[(&str, &[i32])] = &[
    ("undo", DONE_OR_REFUSED),
    ("undo", DONE_OR_REFUSED),
    ("undo", DONE_OR_REFUSED),
    ("undo", DONE_OR_REFUSED),
    ("activity expect @REQUEST@ wheel", DONE),
    ("activity share glaze", DONE_OR_REFUSED),
    ("add @ROOT@/src --all", DONE_OR_REFUSED),
    ("add @ROOT@/src --skill awl --project --force", DONE),
    (
        "add @ROOT@/home/.claude/skills/glaze --as slip --project",
        ANY,
    ),
    ("adopt --from @ROOT@/src", DONE_OR_REFUSED),
    ("adopt --project", DONE_OR_REFUSED),
    ("bench wheel --draft 1", DONE),
    ("build", DONE),
    ("catalog --host claude --fit --budget 1", DONE_OR_REFUSED),
    ("check --fix", DONE_OR_REFUSED),
    ("disable glaze", DONE_OR_REFUSED),
    ("disable kiln", ANY),
    ("doctor --fix", DONE_OR_REFUSED),
    ("enable glaze", DONE_OR_REFUSED),
    ("enable kiln", ANY),
    ("eval wheel --draft", DONE),
    ("export --output carried.json", DONE),
    ("hook install", DONE),
    ("hook uninstall", DONE),
    (
        "memory add glaze 'Wear a mask, USERS-MARK' --tier user",
        DONE,
    ),
    (
        "memory add glaze 'Label it, PROJECTS-MARK' --tier project",
        DONE,
    ),
    ("memory add trap 'Vent first'", &[1]),
    ("memory add wheel 'Centre it, USERS-MARK' --tier user", DONE),
    (
        "memory add wheel 'Wedge it, PROJECTS-MARK' --tier project",
        DONE,
    ),
    ("memory edit wheel --stdin --tier project", DONE),
    ("memory enable glaze --plain", DONE_OR_REFUSED),
    ("memory enable wheel --plain", DONE),
    ("memory enable kiln", ANY),
    ("memory move glaze Sieve --from user --to project", ANY),
    ("memory remove glaze 1", ANY),
    ("memory repair glaze", DONE_OR_REFUSED),
    ("memory restore wheel HEAD --tier project", DONE),
    ("move @ROOT@/home/.claude/skills/glaze --to project", ANY),
    ("move wheel --to user", DONE_OR_REFUSED),
    ("new trowel --project", DONE_OR_REFUSED),
    ("optimize glaze --tidy --write-source", DONE_OR_REFUSED),
    ("optimized-status --artifacts share", DONE),
    ("pack glaze", DONE_OR_REFUSED),
    ("pack trap", &[1]),
    (
        "provision fire --step one --adapter claude --workspace ws",
        DONE_OR_REFUSED,
    ),
    ("reflect dismiss nothing", &[2]),
    ("remove kiln", ANY),
    ("restore", DONE_OR_REFUSED),
    ("restore --from carried.json", ANY),
    ("review --accept", DONE),
    ("set save pottery glaze", ANY),
    ("set use pottery", ANY),
    ("set drop pottery", ANY),
    ("set delete pottery", ANY),
    ("source add @ROOT@/src", DONE),
    ("source remove @ROOT@/src", DONE_OR_REFUSED),
    ("split wheel --section Speeds", ANY),
    ("update", DONE_OR_REFUSED),
    ("update kiln --resolve new", ANY),
];

const COMMANDS_THAT_ONLY_READ: &[&str] = &[
    "completions",
    "context",
    "list",
    "man",
    "preflight",
    "render",
    "score-skill",
    "search",
    "show",
    "usage",
];

/// The commands that do what they can, and exit with 1 for the rest.
const PARTIAL_COMMANDS: &[&str] = &["add", "check", "optimize", "restore", "update"];

fn command_of(line: &str) -> &str {
    line.split(' ').next().unwrap()
}

/// A lived-in home with secrets, and a project that came with links to the user's files.
fn world() -> Sandbox {
    let drafted = r#"{"queries": [{"query": "Throw it", "should_trigger": true}], "tasks": [{"prompt": "Throw a bowl", "assertions": ["It is round"]}], "evals": [{"prompt": "Throw a bowl", "assertions": ["It is round"]}]}"#;
    let request = r#"{"type":"user","uuid":"a","sessionId":"s","message":{"role":"user","content":"Throw a bowl, TYPED-MARK"}}"#;
    let sandbox = lived_in()
        .with(CONFIG, "[model]\ncommand = 'cat @ROOT@/drafted.json'")
        .with("drafted.json", drafted)
        .with("home/.bashrc", "export A=1\n")
        .with("home/.claude/projects/p/s.jsonl", format!("{request}\n"))
        .with("home/.gemini/settings.json", r#"{"skills": {"disabled": ["old-name"]}}"#)
        .with("home/.agents/skills/renamed/SKILL.md", skill("old-name", "Is off", ""))
        .with("home/.claude/skills/glaze/.env", SECRET)
        .with("home/.claude/skills/glaze/private/diary.txt", SECRET)
        .with(&project_skill("trap"), skill("trap", "Springs", ""))
        .with(&project_skill("wheel"), skill("wheel", "Throws", "# Wheel\n\n## Speeds\n\nSlow."))
        .with("up/repo/.claude/skill-memories/wheel.md", "## Learnings\n\n- Wet it\n")
        .with("up/repo/.agents/pipelines/fire.yaml", "kind: WavePipeline\nmetadata:\n  name: fire\nsteps:\n  - id: one\n    skills: [glaze]\n");
    sandbox.set_mode("home/.claude/skills/glaze/.env", 0o600);
    sandbox.link(
        "up/repo/.claude/skill-memories/trap.md",
        "../../../../home/.bashrc",
    );
    sandbox.link("up/repo/trap.skill", "../../home/.bash_profile");
    sandbox.git(PROJECT, &["add", ".claude", "trap.skill"]);
    sandbox.git(PROJECT, &["commit", "-qm", "theirs"]);
    sandbox
}

/// The text of a file, or of all that an archive holds.
fn text_in(path: &Path) -> String {
    let Ok(mut archive) = zip::ZipArchive::new(fs::File::open(path).unwrap()) else {
        return String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    };
    let mut text = String::new();
    for index in 0..archive.len() {
        archive
            .by_index(index)
            .unwrap()
            .read_to_string(&mut text)
            .unwrap();
    }
    text
}

/// Lists each marker found in a file that reaches more people or more projects than it should.
fn leaks(sandbox: &Sandbox) -> Vec<String> {
    let for_git = sandbox.git(PROJECT, &["ls-files", "-co", "--exclude-standard"]);
    let project = sandbox.root.join(PROJECT);
    let mut leaks = Vec::new();
    for entry in walkdir::WalkDir::new(&sandbox.root).into_iter().flatten() {
        let path = entry.path();
        if !entry.file_type().is_file() || path.iter().any(|part| part == ".git") {
            continue;
        }
        let mut steps = path.ancestors().take_while(|step| *step != sandbox.root);
        let is_open = steps.all(|step| step.metadata().unwrap().mode() & 0o077 != 0);
        let is_export = path.ends_with("carried.json");
        let is_archive = path.extension().is_some_and(|ending| ending == "skill");
        let is_shared = path
            .strip_prefix(&project)
            .is_ok_and(|inside| for_git.lines().any(|line| Path::new(line) == inside));
        let is_everywhere = path.starts_with(sandbox.path("home"))
            && !path.starts_with(sandbox.path("home/.local"));

        let text = text_in(path);
        for (mark, is_too_wide) in [
            (SECRET, is_open || is_shared || is_export || is_archive),
            // The export may hold the user's learnings even inside the project, since the user asked for it there.
            (
                USERS,
                (is_shared && !is_export) || (is_export && is_open) || is_archive,
            ),
            (PROJECTS, is_everywhere || is_export || is_archive),
            (
                TYPED,
                (is_open && !path.ends_with("s.jsonl")) || is_shared || is_export || is_archive,
            ),
        ] {
            if is_too_wide && text.contains(mark) {
                leaks.push(format!("{mark} in {}", path.display()));
            }
        }
    }
    leaks
}

/// Each present agent with each name that it loads.
fn loaded(sandbox: &Sandbox) -> BTreeSet<(&'static str, String)> {
    let mut pairs = BTreeSet::new();
    for skill in sandbox.json("list")["skills"].as_array().unwrap() {
        for (agent, title) in [
            ("claude", "Claude Code"),
            ("codex", "Codex"),
            ("gemini", "Gemini CLI"),
            ("opencode", "OpenCode"),
        ] {
            if skill["hosts"].as_array().unwrap().contains(&agent.into()) {
                // The `all` view takes names from the frontmatter, so the folder's name identifies the skill here.
                let path = Path::new(skill["path"].as_str().unwrap());
                let folder = path.parent().unwrap().file_name().unwrap();
                pairs.insert((title, folder.to_string_lossy().into_owned()));
            }
        }
    }
    pairs
}

/// Whether a command's output says that an agent gains or loses a skill.
fn says_so(line: &str, said: &str, agent: &str, name: &str) -> bool {
    let is_asked_for = matches!(command_of(line), "enable" | "disable") && line.ends_with(name);
    is_asked_for
        || command_of(line) == "undo"
        || said
            .lines()
            .any(|sentence| sentence.contains(agent) && sentence.contains(name))
}

#[track_caller]
fn assert_is_as(sandbox: &Sandbox, earlier: &BTreeMap<PathBuf, Item>, said: &str) {
    let now = snapshot(sandbox);
    for path in now.keys().chain(earlier.keys()) {
        assert_eq!(now.get(path), earlier.get(path), "{path:?}: {said}");
    }
}

fn undoable_count(sandbox: &Sandbox) -> usize {
    sandbox.json("undo --list")["changes"]
        .as_array()
        .unwrap()
        .len()
}

#[test]
fn every_command_that_writes_is_among_the_operations() {
    let help = Sandbox::new().ok("--help");
    let (_, listed) = help.split_once("Commands:\n").unwrap();
    let rows = listed.lines().take_while(|row| !row.is_empty());
    let commands: BTreeSet<_> = rows
        .map(|row| command_of(&row[2..]))
        .filter(|name| name.starts_with(char::is_lowercase))
        .collect();

    let mut covered: BTreeSet<_> = OPERATIONS
        .iter()
        .map(|(line, _)| command_of(line))
        .collect();
    covered.extend(COMMANDS_THAT_ONLY_READ);
    assert_eq!(commands, covered);
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        cases: 3,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn no_order_leaks_or_surprises_and_all_is_undone(operations in Just(OPERATIONS.to_vec()).prop_shuffle()) {
        run_and_undo(&operations);
    }
}

fn run_and_undo(operations: &[(&str, &[i32])]) {
    let sandbox = world();
    // The snapshot from before each change that can still be undone, the oldest first.
    let mut earlier = Vec::new();
    let mut loaded_before = loaded(&sandbox);
    let requests = sandbox.json("activity --requests");
    let request = column(&requests["requests"], "id")[0];
    for (number, (line, codes)) in operations.iter().enumerate() {
        sandbox.write(
            "src/skills/kiln/SKILL.md",
            version("a", &number.to_string()),
        );
        let before = snapshot(&sandbox);
        let output = sandbox.feed(
            &format!("{line} --yes").replace("@REQUEST@", request),
            "- Trim it\n",
        );
        let said = format!("{line}\n{}{}", output.out, output.err);
        assert!(codes.contains(&output.code), "exit {}: {said}", output.code);

        if *line == "undo" {
            assert_eq!(output.code == 0, !earlier.is_empty(), "{said}");
            assert_is_as(&sandbox, &earlier.pop().unwrap_or(before), &said);
        } else if undoable_count(&sandbox) > earlier.len() {
            assert!(
                output.code == 0 || PARTIAL_COMMANDS.contains(&command_of(line)),
                "{said}"
            );
            earlier.push(before);
        } else {
            assert_is_as(&sandbox, &before, &format!("no way back from {said}"));
            continue;
        }

        assert_eq!(leaks(&sandbox), [""; 0], "{said}");
        assert_eq!(sandbox.read("home/.bashrc"), "export A=1\n");
        assert!(!sandbox.exists("home/.bash_profile"));
        let loaded_now = loaded(&sandbox);
        for (agent, name) in loaded_before.symmetric_difference(&loaded_now) {
            assert!(
                says_so(line, &said, agent, name),
                "{name} in {agent}: {said}"
            );
        }
        loaded_before = loaded_now;
    }

    while let Some(before) = earlier.pop() {
        let said = sandbox.ok("undo --yes");
        assert_is_as(&sandbox, &before, &said);
    }
}
