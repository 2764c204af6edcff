//! Running the user's editor. The caller must have restored the terminal first.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use super::{
    env::Env,
    error::{At, Error, Result},
    file, scratch, store,
};

/// The editors that take `+LINE` before the file.
const EDITORS_THAT_TAKE_A_LINE: &[&str] = &[
    "emacs",
    "emacsclient",
    "hx",
    "kak",
    "micro",
    "nano",
    "nvim",
    "vi",
    "vim",
];

/// The exit status by which a shell says that it found no such program.
const COMMAND_NOT_FOUND: i32 = 127;

/// The editor command that the user has set in `VISUAL` or `EDITOR`.
pub fn chosen(env: &Env) -> Option<&str> {
    env.var("VISUAL").or(env.var("EDITOR"))
}

/// Opens a file in the editor, at a line if the editor can, and waits until it exits.
pub fn open(env: &Env, path: &Path, line: Option<usize>) -> Result<()> {
    let editor = chosen(env).unwrap_or("vi");

    // As in git, the setting is shell code and the file is an argument.
    let script = format!("{editor} \"$@\"");
    let mut command = env.command("/bin/sh");
    command.args(["-c", "--", &script, "sh"]);
    if let Some(line) = line
        && takes_a_line(editor)
    {
        command.arg(format!("+{line}"));
    }
    command.arg(path);

    let status = command.status().at("start", Path::new(editor))?;
    if status.code() == Some(COMMAND_NOT_FOUND) {
        let message = format!("the editor `{editor}` was not found");
        return Err(Error::failed(message).hint("Set VISUAL or EDITOR to one that is installed."));
    }
    if !status.success() {
        let message = format!("the editor `{editor}` failed ({status})");
        return Err(Error::failed(message).hint("Check VISUAL and EDITOR."));
    }
    Ok(())
}

fn takes_a_line(editor: &str) -> bool {
    let program = editor.split(' ').next().unwrap_or_default();
    let name = file::name_of(Path::new(program));
    EDITORS_THAT_TAKE_A_LINE.contains(&&*name)
}

/// Lets the user edit a text in a temporary file of this name, and gives the result.
/// If the editor fails after saving, its work is kept as a draft.
pub fn edit(env: &Env, name: &str, text: &str) -> Result<String> {
    let folder = scratch::private_folder("skilldeck-")?;
    let path = folder.path().join(name);
    std::fs::write(&path, text).at("write", &path)?;

    let Err(error) = open(env, &path, None) else {
        return file::read_text(&path);
    };
    match file::read_text(&path) {
        Ok(edited) if edited != text => Err(keep_draft(env, &edited, error)),
        _ => Err(error),
    }
}

/// Stores a text that could not be saved, and makes the error say where.
pub fn keep_draft(env: &Env, text: &str, error: Error) -> Error {
    let mut draft = write_draft(&env.state_dir().join("drafts"), text);
    if draft.is_none() {
        let temporary_folder = env.path_var("TMPDIR").unwrap_or_else(|| "/tmp".into());
        draft = write_draft(&temporary_folder, text);
    }

    let whereabouts = match draft {
        Some(path) => format!("Your text is kept in {}.", path.display()),
        None => format!("Your text could not be stored either. It was:\n{text}"),
    };
    error.and_hint(whereabouts)
}

/// Writes a text to a new file in a folder, and gives the file's path if that worked.
fn write_draft(folder: &Path, text: &str) -> Option<PathBuf> {
    store::create_private(folder).ok()?;
    let mut draft = tempfile::Builder::new()
        .prefix("draft-")
        .suffix(".md")
        .tempfile_in(folder)
        .ok()?;
    draft.write_all(text.as_bytes()).ok()?;
    let (_file, path) = draft.keep().ok()?;
    Some(path)
}
