//! `completions` and `man`, and the command reference, all made from the one list of commands.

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

/// The commands that do something, with their whole names and without the global flags.
fn leaves(command: &clap::Command, prefix: &str) -> Vec<(String, clap::Command)> {
    let visible = command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set());
    let with_inner = visible.flat_map(|inner| {
        let name = format!("{prefix} {}", inner.get_name());
        let own = (!inner.is_subcommand_required_set()).then(|| {
            (
                name.clone(),
                inner
                    .clone()
                    .bin_name(&name)
                    .disable_help_flag(true)
                    .disable_help_subcommand(true),
            )
        });
        own.into_iter().chain(leaves(inner, &name))
    });
    with_inner.collect()
}

/// One page that holds every command.
pub fn man(console: &mut Console) -> Result<Exit> {
    let render = || {
        let (top, mut page) = (Man::new(Cli::command()), Vec::new());
        for section in [
            Man::render_title,
            Man::render_name_section,
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
            Man::render_extra_section,
        ] {
            section(&top, &mut page)?;
        }
        page.extend(b".SH COMMANDS\n");
        for (name, command) in leaves(&Cli::command(), "skilldeck") {
            let (man, mut part) = (Man::new(command), Vec::new());
            for section in [Man::render_description_section, Man::render_options_section] {
                section(&man, &mut part)?;
            }
            let lines: Vec<_> = part
                .split_inclusive(|byte| *byte == b'\n')
                .filter(|line| !line.starts_with(b".SH"))
                .collect();
            page.extend([format!(".SS \"{name}\"\n").into_bytes(), lines.concat()].concat());
        }
        std::io::Result::Ok(page)
    };
    console.raw(&String::from_utf8_lossy(
        &render().at("make", "the manual page".as_ref())?,
    ));
    Ok(Exit::Done)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(command: &clap::Command) -> String {
        let row = |arg: &clap::Arg| {
            let values: Vec<_> = arg
                .get_possible_values()
                .iter()
                .filter(|_| arg.get_action().takes_values())
                .map(|value| value.get_name().to_owned())
                .collect();
            let choices = if values.is_empty() {
                String::new()
            } else {
                format!(" ({})", values.join(", "))
            };
            format!(
                "- `{arg}`: {}{choices}\n",
                arg.get_help().unwrap_or_default()
            )
        };
        command
            .get_arguments()
            .filter(|arg| !matches!(arg.get_id().as_str(), "help" | "version"))
            .map(row)
            .collect()
    }

    #[test]
    fn the_command_reference_is_current() {
        let mut top = Cli::command();
        top.build();
        let mut page = format!("## Global options\n\n{}", flags(&top));
        for (name, mut command) in leaves(&Cli::command(), "skilldeck") {
            command.build();
            page += format!(
                "\n## {}\n\n{}.\n\n{}",
                &name["skilldeck ".len()..],
                command.get_about().unwrap_or_default(),
                flags(&command)
            )
            .trim_end();
            page += "\n";
        }
        crate::testing::assert_generated("docs/commands.md", &page);
    }
}
