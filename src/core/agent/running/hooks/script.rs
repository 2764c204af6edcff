//! A script of skilldeck's own, for the agents that have no hooks but load JavaScript.

use std::path::{Path, PathBuf};

use super::{HookCommand, InstalledHooks, TIMEOUT_SECONDS};
use crate::core::{
    agent::settings::Reader,
    change::Plan,
    files::Node,
    sys::{
        error::{Error, Result},
        file, text,
        text::regex,
    },
};

/// How every such script starts: with the command, and the function that runs it.
const START: &str = include_str!("script.js");

/// What stands before the command in a script's text.
const COMMAND_LINE: &str = "const COMMAND = ";

/// Plans writing a script that ends in the agent's own part.
pub fn install(plan: &mut Plan, file: &Path, command: &HookCommand, own_part: &str) -> Result<()> {
    plan.edit(file, |old| {
        if !old.is_empty() && command_in(&text::decode(old).text).is_none() {
            let message = format!("{} is not a plugin that skilldeck wrote", file.display());
            return Err(Error::refused(message).hint("Give that file another name."));
        }
        let start = START
            .replace("@TIMEOUT@", &(TIMEOUT_SECONDS * 1000).to_string())
            .replace("@COMMAND@", &serde_json::json!(command.words()).to_string());
        Ok(format!("{start}\n{own_part}").into())
    })
}

pub fn uninstall(plan: &mut Plan, file: &Path) -> Result<()> {
    if command_in(&file::read_text(file).unwrap_or_default()).is_some() {
        plan.replace(file, Node::Absent, file)?;
    }
    Ok(())
}

/// The hooks in a file, if that is a script of ours.
pub fn installation(reader: &mut Reader, file: PathBuf) -> Option<InstalledHooks> {
    reader.consulted.push(file.clone());
    let command = command_in(&file::read_text(&file).ok()?)?;
    Some(InstalledHooks {
        file,
        command,
        obstacle: None,
    })
}

/// The command that a script runs, if the script is ours. A formatter may have spread it over several lines.
fn command_in(script: &str) -> Option<HookCommand> {
    let (_, rest) = script.split_once(COMMAND_LINE)?;
    let list = regex!(r#"^\[(?:"(?:[^"\\]|\\.)*"|[^"\]])*\]"#).find(rest)?;
    let words: Vec<String> =
        jsonc_parser::parse_to_serde_value(list.as_str(), &Default::default()).ok()?;
    HookCommand::from_words(&words)
}
