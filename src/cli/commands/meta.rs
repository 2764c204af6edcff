//! `completions` and `man`, and the command reference, all made from the one list of commands.

use std::io;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::{
    cli::{Exit, args::Cli, console::Console},
    core::sys::error::{At, Result},
};

#[derive(Args)]
pub struct Completions {
    /// The shell to complete for
    shell: Shell,
}

pub fn completions(console: &mut Console, args: &Completions) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "skilldeck", &mut script);
    console.raw(&String::from_utf8_lossy(&script));
    Ok(Exit::Done)
}

pub fn man(console: &mut Console) -> Result<Exit> {
    let page = manual_page().at("make", "the manual page".as_ref())?;
    console.raw(&String::from_utf8_lossy(&page));
    Ok(Exit::Done)
}

/// One page that holds every command.
fn manual_page() -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let top = Man::new(Cli::command());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_description_section(&mut page)?;
    top.render_options_section(&mut page)?;
    top.render_extra_section(&mut page)?;

    page.extend(b".SH COMMANDS\n");
    for (name, command) in runnable_commands(&Cli::command(), "skilldeck") {
        let man = Man::new(command);
        let mut sections = Vec::new();
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;

        page.extend(format!(".SS \"{name}\"\n").bytes());
        for line in sections.split_inclusive(|byte| *byte == b'\n') {
            // Each command's own `.SH` headings are dropped, since they would end the COMMANDS section.
            if !line.starts_with(b".SH") {
                page.extend(line);
            }
        }
    }
    Ok(page)
}

/// The visible, runnable subcommands at any depth, with their full names and without the global flags.
fn runnable_commands(parent: &clap::Command, parent_name: &str) -> Vec<(String, clap::Command)> {
    let mut commands = Vec::new();
    for command in parent.get_subcommands() {
        if command.is_hide_set() {
            continue;
        }
        let name = format!("{parent_name} {}", command.get_name());
        if !command.is_subcommand_required_set() {
            let alone = command
                .clone()
                .bin_name(&name)
                .disable_help_flag(true)
                .disable_help_subcommand(true);
            commands.push((name.clone(), alone));
        }
        commands.extend(runnable_commands(command, &name));
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe_flags(command: &clap::Command) -> String {
        let mut list = String::new();
        for flag in command.get_arguments() {
            if matches!(flag.get_id().as_str(), "help" | "version") {
                continue;
            }
            list += &format!("- `{flag}`: {}", flag.get_help().unwrap_or_default());
            let values = flag.get_possible_values();
            if flag.get_action().takes_values() && !values.is_empty() {
                let names: Vec<_> = values.iter().map(|value| value.get_name()).collect();
                list += &format!(" ({})", names.join(", "));
            }
            list += "\n";
        }
        list
    }

    #[test]
    fn the_command_reference_is_current() {
        let mut top = Cli::command();
        top.build();
        let mut page = format!("## Global options\n\n{}", describe_flags(&top));
        for (name, mut command) in runnable_commands(&Cli::command(), "skilldeck") {
            command.build();
            let title = name.trim_start_matches("skilldeck ");
            let about = command.get_about().unwrap_or_default();
            page += format!("\n## {title}\n\n{about}.\n\n{}", describe_flags(&command)).trim_end();
            page += "\n";
        }
        crate::testing::assert_generated("docs/commands.md", &page);
    }
}
