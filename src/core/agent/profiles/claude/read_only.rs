//! Which simple commands Claude Code refuses where no rule allows them.
//!
//! Its own check knows many flags of many programs. Here a program that it may let through is refused only in the
//! forms that it was seen to refuse, and gets no forecast otherwise.

use crate::core::sys::{env::Env, file, text::regex};

/// The programs that run without a rule, at least in some forms.
const MAY_RUN: &str = "[ [[ arch base64 basename cal cat cd cmp column comm cut date df diff dirname docker du echo egrep \
    expand expr false fd fdfind fgrep file find fmt fold free gh grep groups head help hexdump history hostname id \
    ifconfig ip jq locale ls lsof man md5sum netstat nl nproc numfmt od paste pgrep pr printf ps pwd readlink realpath \
    rev rg seq sha1sum sha256sum sleep sort ss stat strings tac tail test timeout tput tr tree true tsort type uname \
    unexpand uniq uptime wc which whoami xargs";

/// The programs that may tell their version.
const TELL_VERSION: [&str; 4] = ["claude", "node", "python", "python3"];

/// The git commands that run without a rule, at least in some forms.
const GIT_MAY_RUN: &str = "blame branch cat-file config describe diff for-each-ref grep log ls-files ls-remote merge-base \
    reflog remote rev-list rev-parse shortlog show stash status tag worktree";

/// The programs whose files must lie in the project.
const READ_FILES: &str = "cat cd cut diff file find grep head jq ls nl rg sed sort stat tail wc";

/// Those among them whose first operand is no file.
const TAKE_A_PATTERN: [&str; 4] = ["grep", "jq", "rg", "sed"];

/// The programs that the mode `acceptEdits` lets change files.
const EDIT_FILES: [&str; 7] = ["cp", "mkdir", "mv", "rm", "rmdir", "sed", "touch"];

/// What the settings allow beyond reading in the project.
pub struct Leeway {
    pub accepts_edits: bool,
    pub has_more_folders: bool,
}

pub fn why_refused(env: &Env, command: &str, leeway: &Leeway) -> Option<String> {
    let words = shlex::split(command).unwrap_or_default();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (&program, arguments) = words.split_first()?;
    if leeway.accepts_edits && EDIT_FILES.contains(&program) {
        return None;
    }
    if needs_rule(program, arguments) {
        return Some(format!("no rule allows {program}"));
    }
    let unquoted = regex!(r#"'[^']*'|"[^"]*""#).replace_all(command, "");
    if unquoted.contains('>') && !leeway.accepts_edits && program != "[[" {
        return Some("it writes to a file".into());
    }
    if !is_among(program, READ_FILES) || leeway.has_more_folders {
        return None;
    }
    let mut files = operands(arguments)
        .into_iter()
        .skip(TAKE_A_PATTERN.contains(&program).into());
    let outside = files.find(|operand| leaves_project(env, operand))?;
    Some(format!("{outside} is outside the project"))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The arguments that are no flags, and that cannot be the value of the flag before them.
fn operands<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    const WITH_VALUE: &str = "-A -B -C -d -e -f -g -k -m -name -path -s -t -w --arg --glob";
    let mut found = Vec::new();
    let mut previous = "";
    for argument in arguments {
        if !argument.starts_with('-') && !is_among(previous, WITH_VALUE) {
            found.push(*argument);
        }
        previous = argument;
    }
    found
}

fn needs_rule(program: &str, arguments: &[&str]) -> bool {
    let has = |flag: &str| arguments.iter().any(|argument| argument.starts_with(flag));
    match (program, arguments) {
        ("git", ["branch" | "tag", name, ..]) => !name.starts_with('-'),
        ("git", ["remote", "add", ..]) => true,
        ("git", [command, ..]) => !is_among(command, GIT_MAY_RUN) || has("--output"),
        ("sed", _) => has("-i") || sed_needs_rule(&operands(arguments)),
        ("find", _) => has("-exec") || has("-delete"),
        ("sort", _) => has("-o") || has("--output"),
        ("date", _) => has("-s"),
        ("uniq", _) => operands(arguments).len() > 1,
        (_, ["--version" | "-v"]) if TELL_VERSION.contains(&program) => false,
        _ => !is_among(program, MAY_RUN),
    }
}

/// `sed` may print lines by their numbers, and may substitute as a filter.
fn sed_needs_rule(operands: &[&str]) -> bool {
    match operands {
        [] => false,
        [script] if script.starts_with('s') => false,
        [script, ..] => !regex!(r"^[0-9,p; ]+$").is_match(script),
    }
}

fn leaves_project(env: &Env, operand: &str) -> bool {
    if operand.starts_with("$HOME") {
        return true;
    }
    let could_leave = operand.starts_with(['/', '~']) || operand.starts_with("..");
    could_leave
        && operand != "/dev/null"
        && !file::resolve(&env.expand(operand)).starts_with(env.folder())
}
