//! Undo gives back every byte, mode and link, or refuses and touches nothing.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use crate::{
    install::{version, with_source},
    support::*,
};

const SETTINGS: &str = "home/.claude/settings.json";

/// What is at a path.
#[derive(Debug, PartialEq)]
enum Content {
    File {
        bytes: Vec<u8>,
        /// The first path at which the file was met. All of its hard links have the same.
        first_name: PathBuf,
    },
    /// A symbolic link, with its target.
    Link(PathBuf),
    Folder,
}

/// All that undo must give back at one path.
#[derive(Debug, PartialEq)]
pub struct Item {
    content: Content,
    mode: u32,
    user: u32,
    group: u32,
}

impl Item {
    /// Reads what is at a path. `first_names` holds the first path of each inode met so far.
    fn read(path: &Path, first_names: &mut BTreeMap<u64, PathBuf>) -> Self {
        let metadata = path.symlink_metadata().unwrap();
        let content = if metadata.is_symlink() {
            Content::Link(path.read_link().unwrap())
        } else if metadata.is_dir() {
            Content::Folder
        } else {
            let first_name = first_names.entry(metadata.ino()).or_insert(path.to_owned());
            Content::File {
                bytes: fs::read(path).unwrap(),
                first_name: first_name.clone(),
            }
        };
        Self {
            content,
            mode: metadata.mode(),
            user: metadata.uid(),
            group: metadata.gid(),
        }
    }
}

/// Reads everything in the home and the project, except git's folder and skilldeck's own state and cache.
pub fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, Item> {
    let mut items = BTreeMap::new();
    let mut first_names = BTreeMap::new();
    for top in ["home", "up"] {
        let entries = walkdir::WalkDir::new(sandbox.path(top))
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| {
                !matches!(
                    entry.file_name().to_str(),
                    Some(".git" | ".local" | ".cache")
                )
            });
        for entry in entries {
            let path = entry.unwrap().into_path();
            let item = Item::read(&path, &mut first_names);
            items.insert(path, item);
        }
    }
    items
}

/// Makes a home and a project with private files, both kinds of link, and commented settings.
pub fn lived_in() -> Sandbox {
    let sandbox = with_source()
        .with(
            SETTINGS,
            "{\r\n  \"skillOverrides\": {\r\n    \"kiln\": \"name-only\"\r\n  }\r\n}\r\n",
        )
        .with(
            "home/.codex/config.toml",
            "# Mine\n[skills]\nconfig = [] # none yet\n",
        )
        .with(
            "home/.config/opencode/opencode.jsonc",
            "{\n  // Mine\n  \"permission\": \"ask\"\n}\n",
        )
        .with(
            "home/.claude/skills/glaze/SKILL.md",
            skill("glaze", "Mixes", "Stir.\n\n\n\nSieve."),
        )
        .with("home/.claude/skills/glaze/private/recipe.txt", "secret")
        .with(
            "home/.claude/skill-memories/glaze.md",
            "# Glaze\n\n## Learnings\n\n- Sieve twice\n",
        );
    sandbox.ok("add @ROOT@/src --skill kiln --project --yes");
    sandbox.ok("undo --forget --yes");

    sandbox.link(
        "up/repo/.agents/skills/glaze",
        "@ROOT@/home/.claude/skills/glaze",
    );
    sandbox.hard_link("home/settings-twin.json", SETTINGS);
    sandbox.hard_link(
        "home/recipe-twin.txt",
        "home/.claude/skills/glaze/private/recipe.txt",
    );
    sandbox.hard_link("home/kiln-twin.md", "up/repo/.agents/skills/kiln/SKILL.md");

    sandbox.set_mode("home/.claude/skills/glaze/private", 0o700);
    sandbox.set_mode("up/repo/.agents/skills/kiln", 0o750);
    for private in [
        SETTINGS,
        "home/.claude/skill-memories/glaze.md",
        "up/repo/.agents/skills/kiln/SKILL.md",
    ] {
        sandbox.set_mode(private, 0o600);
    }
    sandbox
}

/// Finds the journal's copy of the first file that a change replaced.
fn stored_copy(sandbox: &Sandbox) -> PathBuf {
    let state = sandbox.tree("home/.local/state");
    let copy = state.keys().find(|path| path.ends_with("0")).unwrap();
    Path::new(&sandbox.path("home/.local/state")).join(copy)
}

#[test]
fn a_missing_or_altered_copy_is_refused() {
    let sandbox = lived_in();
    sandbox.ok("disable glaze --host claude --yes");
    let before = snapshot(&sandbox);
    let copy = stored_copy(&sandbox);

    let altered = fs::read_to_string(&copy).unwrap().replace("kiln", "oven");
    fs::write(&copy, altered).unwrap();
    sandbox.fails(1, "undo --yes", "missing or damaged");

    fs::remove_file(&copy).unwrap();
    sandbox.fails(1, "undo --yes", "missing or damaged");
    assert_eq!(snapshot(&sandbox), before);
}

#[test]
fn edits_and_updates_keep_modes_and_hard_links() {
    let sandbox = lived_in();
    sandbox.write("src/skills/kiln/SKILL.md", version("a", "new"));
    sandbox.ok("update kiln --yes");
    sandbox.ok("disable glaze --host claude --yes");

    assert_eq!(sandbox.read("home/kiln-twin.md"), version("a", "new"));
    let settings_twin = sandbox.read("home/settings-twin.json");
    assert!(settings_twin.contains("\"glaze\": \"off\""));
    assert_eq!(sandbox.mode(SETTINGS), 0o600);
    assert_eq!(sandbox.mode("up/repo/.agents/skills/kiln/SKILL.md"), 0o600);
    assert_eq!(sandbox.mode("up/repo/.agents/skills/kiln"), 0o750);
}

#[test]
fn undo_keeps_a_mode_that_was_tightened_since() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(MEMORY, "## Learnings\n");
    sandbox.ok("memory add kiln 'Vent first'");
    sandbox.set_mode(MEMORY, 0o600);
    sandbox.ok("undo --yes");
    assert_eq!(sandbox.read(MEMORY), "## Learnings\n");
    assert_eq!(sandbox.mode(MEMORY), 0o600);
}

#[test]
fn what_running_a_skill_leaves_does_not_block_undo() {
    let sandbox = with_source();
    sandbox.ok("add @ROOT@/src --skill kiln --yes");
    sandbox.write("home/.agents/skills/kiln/scripts/__pycache__/heat.pyc", "");
    sandbox.ok("undo --yes");
    assert!(!sandbox.exists("home/.agents"));
}

#[test]
fn the_next_run_clears_what_a_kill_left() {
    let note = r#"{"version": 1, "folders": ["@ROOT@/home/.agents"], "trees": [], "journal": "@ROOT@/none"}"#;
    let sandbox = Sandbox::new()
        .with("home/.local/state/skilldeck/unfinished.json", note)
        .with("home/.agents/.skilldeck-staging/x/new/SKILL.md", "half")
        .with("home/.agents/.skilldeck-draft-x", "half")
        .with("home/.agents/mine.txt", "mine");

    sandbox.ok("list");
    let left: Vec<PathBuf> = sandbox.tree("home/.agents").into_keys().collect();
    assert_eq!(left, [Path::new("mine.txt")]);
}
