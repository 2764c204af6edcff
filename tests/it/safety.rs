//! Safety in an untrusted clone, private files, and which folder counts as the project.

use serde_json::json;

use crate::{install::with_source, support::*};

const OWN_KILN: &str = "home/.claude/skills/kiln/SKILL.md";

/// What the hook tells Claude Code's model of a skill, from the folder in which commands run.
fn delivered(sandbox: &Sandbox, name: &str) -> String {
    let call =
        json!({"hook_event_name": "UserPromptExpansion", "cwd": sandbox.cwd, "command_name": name});
    sandbox.feed("hook run", &call.to_string()).out
}

fn work_in(sandbox: &mut Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}/.keep"), "");
    sandbox.cwd = sandbox.root.join(folder);
}

#[test]
fn a_folder_that_looks_like_a_repository_runs_nothing() {
    let folder = "up/repo/.claude/skill-memories";
    let settings = "[core]\nrepositoryformatversion = 1\nbare = false\nworktree = .\n[extensions]\npartialClone = origin\n\
        [remote \"origin\"]\nurl = .\npromisor = true\nuploadpack = \"touch @ROOT@/ran; false\"\n";
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(MEMORY, "## Learnings\n- Vent first\n")
        .with(&format!("{folder}/objects/.keep"), "")
        .with(&format!("{folder}/HEAD"), "ref: refs/heads/main\n")
        .with(&format!("{folder}/refs/heads/main"), format!("{:040}\n", 1))
        .with(&format!("{folder}/config"), settings);
    let commit = sandbox.commit(PROJECT);

    sandbox.says("memory show kiln", " committed");
    sandbox.says("memory log kiln", &commit[..7]);
    assert!(!sandbox.exists("ran"));
}

#[test]
fn a_link_that_came_with_the_project_needs_its_real_path_once() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("home/notes/.keep", "");
    sandbox.link("up/repo/.claude/skill-memories", "../../../home/notes");
    sandbox.ok("memory add kiln 'Through my own link'");

    sandbox.commit(PROJECT);
    sandbox.fails(
        1,
        "memory add kiln Second --yes",
        &sandbox.path("home/notes"),
    );
    sandbox.ok("memory add kiln Second --allow @ROOT@/home/notes");
    sandbox.ok("memory add kiln Third");
    assert_eq!(
        sandbox.read("home/notes/kiln.md").matches("\n- ").count(),
        3
    );
}

#[test]
fn no_repair_install_or_removal_goes_through_such_a_link() {
    let sandbox = with_source()
        .with("home/.bashrc", "export A=1\n")
        .with("home/docs/plan/SKILL.md", skill("plan", "Plans", ""));
    sandbox.link(KILN, "../../../../../home/.bashrc");
    sandbox.link("up/repo/.claude/skills/more", "../../../../home/docs");
    sandbox.link("up/repo/.agents/skills", "../../../home/docs");
    sandbox.link(
        "up/repo/.claude/skill-memories/plan.md",
        "../../.git/config",
    );
    sandbox.commit(PROJECT);
    let before = sandbox.tree("home/docs");

    for line in [
        "check kiln --fix",
        "doctor --fix",
        "add @ROOT@/src --skill awl --project",
        "remove plan",
        "memory add plan x",
    ] {
        sandbox.fails(
            1,
            &format!("{line} --yes"),
            "may have come with this project",
        );
    }
    assert_eq!(sandbox.read("home/.bashrc"), "export A=1\n");
    assert_eq!(sandbox.tree("home/docs"), before);
}

#[test]
fn the_model_is_told_whose_learnings_it_gets() {
    let sandbox = Sandbox::new().with(OWN_KILN, kiln(""));
    sandbox.ok("memory add kiln Mine --tier user");
    assert!(delivered(&sandbox, "kiln").contains("the user has recorded"));

    sandbox.write(MEMORY, "## Learnings\n- Theirs\n");
    for text in [
        delivered(&sandbox, "kiln"),
        sandbox.ok("memory inject kiln"),
    ] {
        assert!(
            text.contains("this project keeps") && !text.contains("the user has recorded"),
            "{text}"
        );
    }
}

#[test]
fn private_files_stay_out_unless_they_are_named() {
    let beside = |name: &str| KILN.replace("SKILL.md", name);
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("up/repo/.gitignore", "*.log\n")
        .with(&beside(".env.example"), "KEY=")
        .with(&beside("prod.env"), "KEY=1")
        .with(
            &beside("settings.json"),
            r#"{"key": "sk_live_abcdefghijklmnop1234"}"#,
        )
        .with(&beside("debug.log"), "x")
        .with(&beside("diary/day.md"), "x");
    sandbox.set_mode(&beside("diary"), 0o700);

    let said = sandbox.exits(0, "pack kiln").err;
    for words in [
        "prod.env is left out",
        "settings.json is left out",
        "since it is ignored by git",
        "since it is closed",
        "It holds 2 files",
    ] {
        assert!(said.contains(words), "{said}");
    }
    sandbox.says("pack kiln --allow diary/day.md", "It holds 3 files");
    assert_eq!(sandbox.mode("up/repo/kiln.skill"), 0o600);
    sandbox.ok("undo --yes");
    assert_ne!(sandbox.mode("up/repo/kiln.skill"), 0o600);
}

#[test]
fn a_skill_without_its_private_files_still_matches_the_lock() {
    let sandbox = with_source().with("src/skills/kiln/.env", "KEY=1");
    sandbox.says(
        "add @ROOT@/src --skill kiln --project --yes",
        ".env is left out",
    );
    sandbox.says("update --check", "up to date");
    sandbox.remove_folder("up/repo/.agents");
    sandbox.remove_folder("home/.local");

    sandbox.ok("restore --yes");
    sandbox.ok("restore --check");
    assert!(!sandbox.exists("up/repo/.agents/skills/kiln/.env"));
    sandbox.link("up/repo/.agents/skills/kiln/more.md", "SKILL.md");
    sandbox.exits(1, "restore --check");
}

#[test]
fn what_is_made_from_a_closed_file_is_closed() {
    let sandbox = Sandbox::new().with(OWN_KILN, kiln("# Kiln\n\n## Cones\n\nSix."));
    sandbox.set_mode(OWN_KILN, 0o600);
    sandbox.ok("split kiln --section Cones --yes");
    assert_eq!(
        sandbox.mode("home/.claude/skills/kiln/references/cones.md"),
        0o600
    );

    sandbox.ok("export --output @ROOT@/carried.json");
    assert_eq!(sandbox.mode("carried.json"), 0o600);
    sandbox.remove_folder("home/.claude/skills");
    sandbox.ok("restore --from @ROOT@/carried.json --yes");
    assert_eq!(sandbox.mode("home/.agents/skills/kiln/SKILL.md"), 0o600);
}

#[test]
fn a_copy_that_came_with_a_skill_stays() {
    let copy = "<!-- skilldeck:learnings name=\"kiln\" sum=\"0\" -->\n- The author's rule\n<!-- /skilldeck:learnings -->";
    let sandbox = Sandbox::new().with(OWN_KILN, kiln(copy));
    sandbox.ok("memory add kiln Mine --tier user");
    assert_eq!(sandbox.read(OWN_KILN), kiln(copy));
    assert!(delivered(&sandbox, "kiln").contains("Mine"));

    sandbox.ok("memory enable kiln --plain --yes");
    sandbox.ok("memory remove kiln Mine");
    let text = sandbox.read(OWN_KILN);
    assert!(
        text.contains("The author's rule") && !text.contains("Mine"),
        "{text}"
    );
}

#[test]
fn a_removed_learning_leaves_an_edited_copy_and_one_that_is_not_listed() {
    let elsewhere = "home/more/kiln/SKILL.md";
    let sandbox = Sandbox::new()
        .with(OWN_KILN, kiln(""))
        .with(elsewhere, kiln(""));
    sandbox.ok("memory add kiln Mine --tier user");
    sandbox.ok("memory enable kiln --plain --yes");
    sandbox.ok("memory enable @ROOT@/home/more/kiln --plain --yes");
    sandbox.write(
        OWN_KILN,
        sandbox.read(OWN_KILN).replace("Mine", "Mine\n- By hand"),
    );
    assert!(sandbox.read(elsewhere).contains("Mine"));

    sandbox.ok("memory remove kiln Mine");
    assert!(sandbox.read(OWN_KILN).contains("By hand"));
    assert!(!sandbox.read(OWN_KILN).contains("Mine") && !sandbox.read(elsewhere).contains("Mine"));
}

#[test]
fn linking_in_takes_the_projects_learnings_out_of_the_copy() {
    let file = "up/repo/SKILL.md";
    let sandbox = Sandbox::new().with(file, kiln(""));
    sandbox.ok("memory add kiln Ours");
    sandbox.ok("memory enable kiln --plain --yes");
    assert!(sandbox.read(file).contains("Ours"));

    sandbox.ok("enable kiln --yes");
    sandbox.ok("memory add kiln Mine --tier user");
    assert!(!sandbox.read(file).contains("Ours") && !sandbox.read(file).contains("Mine"));
}

#[test]
fn a_subfolder_belongs_to_its_project_with_or_without_git() {
    for has_git in [true, false] {
        let mut sandbox = with_source()
            .with("home/.claude/settings.json", "{}")
            .with(KILN, kiln(""));
        if !has_git {
            sandbox.remove_folder("up/repo/.git");
        }
        work_in(&mut sandbox, "up/repo/web");
        sandbox.ok("memory add kiln 'Vent first'");
        sandbox.ok("add @ROOT@/src --skill awl --project --yes");

        assert!(sandbox.read(MEMORY).contains("Vent first"));
        assert!(delivered(&sandbox, "kiln").contains("Vent first"));
        assert!(
            sandbox.exists("up/repo/.claude/skills/awl")
                && sandbox.exists("up/repo/skills-lock.json")
        );
        assert_eq!(sandbox.tree("up/repo/web").len(), 1);
        assert_eq!(sandbox.json("memory show kiln")["injected"], "");
    }
}

#[test]
fn a_home_in_git_is_no_project() {
    let mut sandbox = Sandbox::new().with(OWN_KILN, kiln(""));
    sandbox.commit("home");
    work_in(&mut sandbox, "home/work");
    sandbox.ok("memory add kiln Ours");
    assert!(sandbox.exists("home/work/.claude/skill-memories/kiln.md"));
}

#[test]
fn a_subfolders_memory_file_stays_visible_until_the_doctor_moves_it() {
    let stray = "up/repo/web/.claude/skill-memories/kiln.md";
    let mut sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with(MEMORY, learnings("Vent first"))
        .with(stray, learnings("Cone 6"));
    sandbox.says("doctor", "memory-in-subfolder");
    work_in(&mut sandbox, "up/repo/web");
    assert!(delivered(&sandbox, "kiln").contains("Cone 6"));

    sandbox.ok("doctor --fix memory-in-subfolder --yes");
    assert!(!sandbox.exists(stray));
    assert_eq!(
        column(&sandbox.json("memory show kiln")["learnings"], "text"),
        ["Vent first", "Cone 6"]
    );
}

fn learnings(only: &str) -> String {
    format!("# Kiln Memory\n\n## Learnings\n\n- {only}\n")
}

#[test]
fn a_forced_install_says_what_it_replaces() {
    let sandbox = with_source().with(OWN_KILN, kiln("My own"));
    sandbox.says(
        "add @ROOT@/src --skill kiln --force --yes",
        "replaces ~/.claude/skills/kiln, which differs",
    );
}

#[test]
fn a_move_keeps_a_skill_off_and_its_links_alive() {
    let sandbox = Sandbox::new()
        .with("home/.copilot/settings.json", "{}")
        .with(OWN_KILN, kiln(""))
        .with(
            "home/.claude/skills/kiln/awl/SKILL.md",
            skill("awl", "Pierces", ""),
        );
    sandbox.link("home/.claude/skills/awl", "kiln/awl");
    sandbox.ok("disable kiln --yes");

    sandbox.says("move kiln --to project --yes", "kiln stays switched off");
    assert_eq!(
        sandbox.json("show kiln --host copilot")["status"],
        "disabled"
    );
    assert_eq!(sandbox.json("show awl --host claude")["status"], "active");
}

#[test]
fn the_users_own_changes_are_undone_from_any_project() {
    let mut sandbox = Sandbox::new().with(OWN_KILN, kiln(""));
    sandbox.ok("remove kiln --yes");
    sandbox.ok("new awl --project");
    work_in(&mut sandbox, "other");

    assert_eq!(
        column(&sandbox.json("undo --list")["changes"], "title"),
        ["Remove kiln"]
    );
    sandbox.ok("undo --yes");
    assert!(sandbox.exists(OWN_KILN) && sandbox.exists("up/repo/.agents/skills/awl"));
    sandbox.fails(1, "undo --yes", "nothing to undo");
}

#[test]
fn flags_that_exclude_each_other_are_refused() {
    let sandbox = Sandbox::new().with(KILN, kiln(""));
    for line in [
        "optimize kiln --candidate a --instruction b",
        "update --check --resolve new",
        "list --json --format table",
        "undo --list --forget",
    ] {
        sandbox.fails(2, line, "cannot be used with");
    }
}
