//! The top of the help: the commands in groups, by the job that they are for.

use std::io::IsTerminal;

use clap::CommandFactory;

use super::args::Cli;

const GROUPS: [(&str, &[&str]); 7] = [
    (
        "See your skills",
        &["list", "show", "render", "search", "catalog", "doctor"],
    ),
    (
        "Keep your library",
        &[
            "adopt", "set", "enable", "disable", "move", "remove", "undo",
        ],
    ),
    (
        "See what happened",
        &["activity", "usage", "reflect", "memory", "hook"],
    ),
    (
        "Install",
        &["add", "review", "update", "source", "restore", "export"],
    ),
    (
        "Write and prove",
        &["new", "check", "eval", "bench", "optimize", "split", "pack"],
    ),
    ("For your shell", &["completions", "man"]),
    (
        "For other tools",
        &[
            "context",
            "preflight",
            "provision",
            "score-skill",
            "optimized-status",
            "build",
        ],
    ),
];

/// The whole command line. Like `ls`, its help puts several commands on a line only on a terminal.
pub fn command() -> clap::Command {
    let command = Cli::command();
    let is_brief = std::io::stdout().is_terminal()
        && std::env::args_os()
            .nth(1)
            .is_none_or(|first| first != "help");
    let mut list = String::new();
    for (job, names) in GROUPS {
        if is_brief {
            list += &format!("  {job:19}{}\n", names.join(", "));
            continue;
        }
        list += &format!("  {job}:\n");
        for listed in names
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            list += &format!(
                "  {:18}{}\n",
                listed.get_name(),
                listed.get_about().unwrap_or_default()
            );
        }
    }
    if is_brief {
        list += "`skilldeck help` says what each does. Without a command, the browser opens.\n";
    }
    command.help_template(format!("{{about}}\n{{usage-heading}} {{usage}}\n\nCommands:\n{list}\nOptions:\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let command = Cli::command();
        let mut all: Vec<_> = command
            .get_subcommands()
            .map(clap::Command::get_name)
            .collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        all.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(all, grouped);
    }
}
