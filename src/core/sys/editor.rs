//! The user's own editor. The caller must have given the terminal back.

use std::path::Path;

use super::{
    env::Env,
    error::{At, Error, Result},
    file,
};

/// These take `+LINE` before the file.
const TAKE_A_LINE: &[&str] = &[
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

pub fn chosen(env: &Env) -> Option<&str> {
    env.var("VISUAL").or(env.var("EDITOR"))
}

pub fn open(env: &Env, path: &Path, line: Option<usize>) -> Result<()> {
    let editor = chosen(env).unwrap_or("vi");
    let takes_a_line = TAKE_A_LINE.contains(&&*file::name_of(
        editor.split(' ').next().unwrap_or_default().as_ref(),
    ));
    let mut command = env.command("/bin/sh");
    // As in git, the setting is shell code and the file is an argument.
    command
        .args(["-c", "--", &format!("{editor} \"$@\""), "sh"])
        .args(line.filter(|_| takes_a_line).map(|line| format!("+{line}")))
        .arg(path);
    match command.status().at("start", editor.as_ref())? {
        status if status.success() => Ok(()),
        status if status.code() == Some(127) => Err(Error::failed(format!(
            "the editor `{editor}` was not found"
        ))
        .hint("Set VISUAL or EDITOR to one that is installed.")),
        status => Err(
            Error::failed(format!("the editor `{editor}` failed ({status})"))
                .hint("Check VISUAL and EDITOR."),
        ),
    }
}

/// Edits a copy of a text. If the editor fails after saving, its work is kept as a draft.
pub fn edit(env: &Env, name: &str, text: &str) -> Result<String> {
    let folder = tempfile::Builder::new()
        .prefix("skilldeck-")
        .tempdir()
        .at("create", Path::new("a temporary folder"))?;
    let path = folder.path().join(name);
    std::fs::write(&path, text).at("write", &path)?;
    match (open(env, &path, None), file::read_text(&path)) {
        (Ok(()), edited) => edited,
        (Err(error), Ok(edited)) if edited != text => Err(keep_draft(env, &edited, error)),
        (Err(error), _) => Err(error),
    }
}

/// Stores a text that could not be saved, and makes the error say where.
pub fn keep_draft(env: &Env, text: &str, error: Error) -> Error {
    let keep = |folder: std::path::PathBuf| {
        super::store::create_private(&folder).ok()?;
        let mut draft = tempfile::Builder::new()
            .prefix("draft-")
            .suffix(".md")
            .tempfile_in(folder)
            .ok()?;
        std::io::Write::write_all(&mut draft, text.as_bytes()).ok()?;
        Some(draft.keep().ok()?.1)
    };
    let kept = keep(env.state_dir().join("drafts"))
        .or_else(|| keep(env.path_var("TMPDIR").unwrap_or_else(|| "/tmp".into())));
    let whereabouts = kept.map_or_else(
        || format!("Your text could not be stored either. It was:\n{text}"),
        |path| format!("Your text is kept in {}.", path.display()),
    );
    error.and_hint(whereabouts)
}
