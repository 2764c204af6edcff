//! Reading a file in a sheet, and opening one in the user's editor.

use std::path::{Path, PathBuf};

use crate::{
    core::sys::{editor, env::Env, error::Result, file, text},
    tui::{
        dialogs::Sheet,
        jobs::{Job, Work},
        step::{Editing, Step},
        text::{Doc, highlight, markdown},
        theme,
    },
};

pub fn show(path: PathBuf) -> Step {
    Step::work(ShowFile(path))
}

/// Opens a file in the editor, at a line if one is given.
pub fn edit(path: PathBuf, line: Option<usize>) -> Step {
    Step::edit(EditFile { path, line })
}

struct ShowFile(PathBuf);

impl Job for ShowFile {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(path) = self;
        let sheet = Sheet::new(work.env().short(path), doc_of(path, &file::read(path)?));
        Ok(vec![Step::open(sheet.button(
            "E",
            "open in the editor",
            edit(path.clone(), None),
        ))])
    }
}

fn doc_of(path: &Path, bytes: &[u8]) -> Doc {
    let source = text::decode(bytes).text;
    let mut doc = Doc::default();
    if source.contains('\0') {
        doc.text(
            &format!(
                "This is a binary file of {}.",
                text::size(bytes.len() as u64)
            ),
            theme::QUIET,
        );
        return doc;
    }
    if source.is_empty() {
        doc.text("The file is empty.", theme::QUIET);
        return doc;
    }
    // A file such as a Makefile is known by its whole name.
    let language = path
        .extension()
        .or(path.file_name())
        .unwrap_or_default()
        .to_string_lossy();
    if language == "md" {
        markdown::render(&source)
    } else {
        highlight::numbered(&source, &language)
    }
}

struct EditFile {
    path: PathBuf,
    line: Option<usize>,
}

impl Editing for EditFile {
    fn run(&self, env: &Env) -> Vec<Step> {
        match editor::open(env, &self.path, self.line) {
            Ok(()) => vec![Step::Rescan],
            Err(error) => vec![Step::Rescan, Step::Fail(error)],
        }
    }
}
