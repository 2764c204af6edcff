//! The name of the folder that a skill is installed in.

use crate::core::{
    skill::header,
    sys::{
        error::{Error, Result},
        text::regex,
    },
};

/// The most characters in the name of a skill's folder.
const FOLDER_NAME_LIMIT: usize = 200;

/// Turns a skill's name into the name of its folder, as `npx skills` does. A name in another script, of which that
/// would leave nothing, stays as it is.
pub fn folder_name(name: &str) -> String {
    if header::is_valid_name(name) || header::is_plain_name(name) {
        return name.to_owned();
    }
    regex!("[^a-z0-9._]+")
        .replace_all(&name.to_lowercase(), "-")
        .trim_matches(['.', '-'])
        .chars()
        .take(FOLDER_NAME_LIMIT)
        .collect()
}

/// Like `folder_name`, but refuses a name that leaves nothing.
pub fn checked_folder_name(name: &str) -> Result<String> {
    let folder = folder_name(name);
    if folder.is_empty() {
        let message = format!("\"{name}\" cannot be the name of a folder");
        return Err(
            Error::refused(message).hint("Give the skill a name of letters, digits and hyphens.")
        );
    }
    Ok(folder)
}

/// Refuses a name that the user has chosen, unless every agent would take it.
pub fn ensure_valid(name: &str) -> Result<()> {
    if !header::is_valid_name(name) || !header::is_plain_name(name) {
        let error = Error::refused(format!("\"{name}\" is not a valid name"));
        return Err(error.hint("Use up to 64 lower-case letters, digits and inner hyphens."));
    }
    Ok(())
}
