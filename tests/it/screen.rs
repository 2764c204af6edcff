//! The browser through a real pseudo-terminal.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    install::{publish, version, with_source},
    optimize::{better, source},
    server::{Server, chat},
    support::*,
};

const CTRL_X: &str = "\x18";
const CTRL_Q: &str = "\x11";
const CTRL_Z: &str = "\x1a";

/// Starts the browser, and waits for its first frame.
fn browse(sandbox: &Sandbox) -> Terminal {
    let mut terminal = Terminal::open(sandbox, &[], 150, 40);
    terminal.sees("Skills");
    terminal
}

/// Sends a signal to the program that runs in a terminal.
fn send_signal(terminal: &Terminal, signal: Signal) {
    let pid = Pid::from_raw(terminal.pid() as i32).unwrap();
    kill_process(pid, signal).unwrap();
}

/// Replaces a file as many editors do: by writing another, and renaming that.
fn save_by_rename(sandbox: &Sandbox, path: &str, content: &str) {
    let saved = sandbox.write("tmp/saved", content);
    fs::rename(saved, sandbox.path(path)).unwrap();
}

#[test]
fn changes_on_disk_show_and_a_draft_survives_them() {
    let kiln_saying = |word: &str| kiln(&format!("{word}\n\n!`{ONE_LINER}`"));
    let sandbox = Sandbox::new().with(KILN, kiln_saying("Glazeword"));
    // A skill may link to a huge tree, which must not be watched.
    sandbox.link("up/repo/.claude/skills/kiln/data", "/usr");
    let mut terminal = browse(&sandbox);
    terminal
        .sees("Glazeword")
        .press("aDraftword")
        .sees("Draftword");

    let zither = skill("zither", "x", "");
    sandbox.write("home/.gemini/skills/zither/SKILL.md", zither);
    terminal.sees("zither");

    for word in ["Slipword", "Wareword"] {
        save_by_rename(&sandbox, KILN, &kiln_saying(word));
        terminal.sees(word);
    }

    sandbox.write(MEMORY, "## Learnings\n- Ventword\n");
    sandbox.remove_folder("home/.gemini");
    terminal.sees("Ventword");
    terminal.until("the root to go", |terminal| {
        !terminal.contents().contains("zither")
    });

    terminal.press("\r").sees("2 learnings, in use").press("q");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn polling_stands_in_for_watches() {
    let sandbox = Sandbox::new().with(CONFIG, "poll = true\n[keys]\nquit = ['ctrl-q']");
    let mut terminal = browse(&sandbox);
    terminal
        .sees("No skills yet")
        .sees("~/.claude/skills")
        .sees("polling");

    sandbox.write(KILN, kiln("Fire slowly."));
    terminal.sees("Fire slowly.");
    sandbox.write(KILN, kiln("Cool overnight."));
    terminal.sees("Cool overnight.").press(CTRL_Q);
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn an_empty_library_offers_the_demo_and_keys_can_be_changed() {
    let sandbox = Sandbox::new().with(CONFIG, "[keys]\nquit = ['ctrl-q']");
    let mut terminal = browse(&sandbox);
    terminal
        .sees("No skills yet")
        .press("q\r")
        .sees("frontend")
        .press(CTRL_Q);

    assert_eq!(terminal.exit_code(), 0);
    assert!(sandbox.tree("tmp").is_empty());
}

#[test]
fn a_skill_is_installed_updated_and_undone() {
    let sandbox = with_source();
    let file = "up/repo/.agents/skills/kiln/SKILL.md";
    let mut terminal = browse(&sandbox);
    terminal
        .press(&sandbox.fill("iifile://@ROOT@/src/.git\r"))
        .sees("Sources › ")
        .press("j\r")
        .sees("scripts/heat.sh")
        .press("\ty")
        .sees("Install kiln.");

    sandbox.write(file, version("mine", "z"));
    publish(&sandbox, "theirs", "new");
    terminal
        .sees("edited")
        .press("p")
        .sees("conflicts with your edits")
        .press("m")
        .sees("commits")
        .press("d")
        .sees("+ new")
        .press("y")
        .sees("Your edits to kiln are kept");
    terminal.until("the update", |_| {
        sandbox.read(file) == version("mine", "new")
    });

    terminal.press("uy");
    terminal.until("the undo", |_| sandbox.read(file) == version("mine", "z"));
}

#[test]
fn an_edit_in_the_users_editor_is_undone() {
    let mut sandbox = Sandbox::new().with(KILN, kiln("Fire slowly."));
    let editor = sandbox.script("edit", "echo Added. >> \"$1\"");
    sandbox.vars.insert("EDITOR", editor);
    let mut terminal = browse(&sandbox);

    terminal
        .sees("Fire slowly.")
        .press("E")
        .sees("Edit .claude/skills/kiln/SKILL.md");
    assert!(sandbox.read(KILN).ends_with("Added.\n"));
    terminal
        .press("uH")
        .sees("Past changes")
        .press("\r")
        .sees("Undo: Edit")
        .press("y");
    terminal.until("the undo", |_| sandbox.read(KILN) == kiln("Fire slowly."));
}

#[test]
fn the_browser_asks_before_it_writes_through_a_strangers_link() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln("Fire slowly."))
        .with("home/notes.md", "");
    sandbox.link(MEMORY, "@ROOT@/home/notes.md");
    sandbox.commit(PROJECT);
    let mut terminal = browse(&sandbox);

    terminal
        .sees("Fire slowly.")
        .press("aVent first\r")
        .sees("Write outside the project?");
    assert_eq!(sandbox.read("home/notes.md"), "");
    terminal.press("y").sees("Add a learning to kiln in");
    assert!(sandbox.read("home/notes.md").contains("Vent first"));
}

#[test]
fn a_skill_is_rewritten_reviewed_accepted_and_promoted() {
    let mut sandbox = Sandbox::new()
        .with(KILN, source())
        .with("up/repo/.specmem/agent_memory.json", "{}");
    let server = Server::model(&mut sandbox, vec![chat(&better(), "stop")]);
    let mut terminal = browse(&sandbox);
    terminal
        .press("oi")
        .sees(&server.url)
        .press("tighten\r")
        .sees("+ Fire to cone six.")
        .press("y")
        .sees("accepted and current");
    assert_eq!(sandbox.read(KILN), source());

    terminal
        .press("O")
        .sees("This is the optimized text")
        .press("opy")
        .sees("stale");
    assert_eq!(sandbox.read(KILN), better());
}

#[test]
fn a_running_command_is_cancelled() {
    let sandbox = Sandbox::new().with(KILN, kiln("!`touch began; sleep 600`"));
    let mut terminal = browse(&sandbox);
    terminal.press("r").sees("Run 1 command");
    assert!(!sandbox.exists("up/repo/began"));

    terminal
        .press("y")
        .until("the command", |_| sandbox.exists("up/repo/began"))
        .press(CTRL_X)
        .sees("Cancelled")
        .sees("not run");
}

#[test]
fn an_editor_gets_the_keys_and_its_failure_is_only_a_message() {
    let mut sandbox = Sandbox::new().with(KILN, kiln("Body"));
    let appends_and_fails = "echo Editing; read line; echo \"$line\" >> \"$1\"; exit 3";
    let editor = sandbox.script("editor", appends_and_fails);
    sandbox.vars.insert("VISUAL", editor);

    let mut terminal = browse(&sandbox);
    terminal
        .press("E")
        .sees("Editing")
        .press("Typedword\r")
        .sees("failed")
        .sees("Body Typedword")
        .press("q");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn suspending_and_terminating_give_the_terminal_back_and_keep_the_draft() {
    let sandbox = Sandbox::new().with(KILN, kiln("Body"));
    let mut terminal = browse(&sandbox);
    terminal
        .press("a\x1b[200~Pasted\rword\x1b[201~")
        .sees("Pasted");

    terminal.press(CTRL_Z);
    terminal.until("the shell's screen", |terminal| {
        !terminal.parser.screen().alternate_screen()
    });
    // SIGCONT is sent repeatedly, since the process may not have stopped when the first one arrives.
    terminal.until("the browser", |terminal| {
        send_signal(terminal, Signal::CONT);
        terminal.contents().contains("Pasted")
    });

    send_signal(&terminal, Signal::TERM);
    assert_eq!(terminal.exit_code(), 1);
    let draft = sandbox.tree(DRAFTS).into_values().next().unwrap();
    assert_eq!(draft.bytes, b"Pasted\nword");
}

#[test]
fn changed_settings_take_effect_and_broken_ones_are_reported() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("more/zither/SKILL.md", skill("zither", "Plays", ""));
    let mut terminal = browse(&sandbox);
    terminal.sees("kiln");

    sandbox.write(CONFIG, "roots = ['@ROOT@/more']\n[keys]\nquit = ['ctrl-q']");
    terminal.sees("zither");

    save_by_rename(&sandbox, CONFIG, "roots = [");
    terminal.sees("cannot parse").press(CTRL_Q);
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn a_dumb_terminal_gets_a_list_without_escape_codes() {
    let mut sandbox = Sandbox::new().with(KILN, kiln(""));
    sandbox.vars.insert("TERM", "dumb".into());
    let mut terminal = Terminal::open(&sandbox, &[], 80, 24);
    terminal.sees("Fires pots");
    assert_eq!(terminal.exit_code(), 0);
    assert!(!terminal.raw.contains(&0x1b));
}
