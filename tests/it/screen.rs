//! The browser through a real pseudo-terminal.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    install::{publish, version, with_source},
    optimize::{better, source},
    server::{Server, chat},
    support::*,
};

fn browse(sandbox: &Sandbox) -> Terminal {
    let mut terminal = Terminal::open(sandbox, &[], 150, 40);
    terminal.sees("Skills");
    terminal
}

fn signal(terminal: &Terminal, signal: Signal) {
    kill_process(Pid::from_raw(terminal.pid() as i32).unwrap(), signal).unwrap();
}

#[test]
fn changes_on_disk_show_and_a_draft_survives_them() {
    let sandbox = Sandbox::new().with(KILN, kiln(&format!("Glazeword\n\n!`{ONE_LINER}`")));
    // A skill may link to a huge tree, which must not be watched.
    sandbox.link("up/repo/.claude/skills/kiln/data", "/usr");
    let mut terminal = browse(&sandbox);
    terminal
        .sees("Glazeword")
        .press("aDraftword")
        .sees("Draftword");
    sandbox.write(
        "home/.gemini/skills/zither/SKILL.md",
        skill("zither", "x", ""),
    );
    terminal.sees("zither");
    for word in ["Slipword", "Wareword"] {
        fs::rename(
            sandbox.write("tmp/saved", kiln(&format!("{word}\n\n!`{ONE_LINER}`"))),
            sandbox.path(KILN),
        )
        .unwrap();
        terminal.sees(word);
    }
    sandbox.write(MEMORY, "## Learnings\n- Ventword\n");
    fs::remove_dir_all(sandbox.path("home/.gemini")).unwrap();
    terminal
        .sees("Ventword")
        .until("the root to go", |terminal| {
            !terminal.parser.screen().contents().contains("zither")
        });
    terminal.press("\r").sees("2 learnings, wins").press("q");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn polling_stands_in_for_watches() {
    let sandbox = Sandbox::new().with(
        "home/.config/skilldeck/config.toml",
        "poll = true\n[keys]\nquit = ['ctrl-q']",
    );
    let mut terminal = browse(&sandbox);
    terminal
        .sees("No skills yet")
        .sees("~/.claude/skills")
        .sees("polling")
        .press("q\r")
        .sees("frontend")
        .press("\x11");
    assert_eq!((terminal.exit_code(), sandbox.tree("tmp").len()), (0, 0));
}

#[test]
fn a_skill_is_installed_updated_and_undone() {
    let (sandbox, file) = (with_source(), "up/repo/.agents/skills/kiln/SKILL.md");
    let mut terminal = browse(&sandbox);
    terminal
        .press(&sandbox.fill("ifile://@ROOT@/src/.git\r"))
        .sees("2 skills in")
        .press("kiln\r")
        .sees("scripts/heat.sh")
        .press("\ty")
        .sees("kiln is loaded by");
    sandbox.write(file, version("mine", "z"));
    publish(&sandbox, "theirs", "new");
    terminal
        .sees("edited")
        .press("p")
        .sees("conflicts with your edits")
        .press("m")
        .sees("+ new")
        .press("y")
        .sees("Your edits to kiln are kept");
    terminal
        .until("the update", |_| {
            sandbox.read(file) == version("mine", "new")
        })
        .press("uy")
        .until("the undo", |_| sandbox.read(file) == version("mine", "z"));
}

#[test]
fn a_skill_is_rewritten_reviewed_accepted_and_promoted() {
    let mut sandbox = Sandbox::new().with(KILN, source());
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
        .press("\x1b")
        .sees("Cancelled")
        .sees("not run");
}

#[test]
fn an_editor_gets_the_keys_and_its_failure_is_only_a_message() {
    let mut sandbox = Sandbox::new().with(KILN, kiln("Body"));
    sandbox.vars.insert(
        "VISUAL",
        sandbox.script(
            "editor",
            "echo Editing; read line; echo \"$line\" >> \"$1\"; exit 3",
        ),
    );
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
        .sees("Pasted")
        .press("\x1a")
        .until("the shell's screen", |terminal| {
            !terminal.parser.screen().alternate_screen()
        });
    // It may not have stopped yet when the first of these arrives.
    terminal.until("the browser", |terminal| {
        signal(terminal, Signal::CONT);
        terminal.parser.screen().contents().contains("Pasted")
    });
    signal(&terminal, Signal::TERM);
    assert_eq!(terminal.exit_code(), 1);
    assert_eq!(
        sandbox
            .tree("home/.local/state/skilldeck/drafts")
            .into_values()
            .next()
            .unwrap()
            .0,
        b"Pasted\nword"
    );
}

#[test]
fn changed_settings_take_effect_and_broken_ones_are_reported() {
    let settings = "home/.config/skilldeck/config.toml";
    let sandbox = Sandbox::new()
        .with(KILN, kiln(""))
        .with("more/zither/SKILL.md", skill("zither", "Plays", ""));
    let mut terminal = browse(&sandbox);
    terminal.sees("kiln");
    sandbox.write(
        settings,
        "roots = ['@ROOT@/more']\n[keys]\nquit = ['ctrl-q']",
    );
    terminal.sees("zither");
    fs::rename(
        sandbox.write("tmp/saved", "roots = ["),
        sandbox.path(settings),
    )
    .unwrap();
    terminal.sees("cannot parse").press("\x11");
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
