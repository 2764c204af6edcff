//! Reading a file in a sheet, and opening one in the user's editor.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{changes, changes::Change};
use crate::{
    core::{
        change::Plan,
        files::Node,
        sys::{editor, env::Env, error::Result, file, text},
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Work},
        step::{Editing, Step},
        text::{Doc, highlight, markdown},
        theme,
    },
};

pub fn show(path: PathBuf) -> Step {
    show_at(path, None)
}

/// Shows a file as it is written, at a line.
pub fn show_at(path: PathBuf, line: Option<usize>) -> Step {
    Step::work(ShowFile { path, line })
}

/// Shows a file that is not on disk.
pub fn show_content(path: &Path, bytes: Arc<[u8]>, line: Option<usize>) -> Step {
    Step::work(ShowContent {
        path: path.to_owned(),
        bytes,
        line,
    })
}

struct ShowContent {
    path: PathBuf,
    bytes: Arc<[u8]>,
    line: Option<usize>,
}

impl Job for ShowContent {
    fn run(&self, _work: &Work) -> Result<Vec<Step>> {
        // Rendering would leave out what is hidden, so Markdown shows as it is written.
        let doc = doc_of(&self.path, &self.bytes, false);
        Ok(vec![Step::open(
            Sheet::new(self.path.to_string_lossy(), doc).at(self.line),
        )])
    }
}

/// Opens a file in the editor, at a line if one is given.
pub fn edit(path: PathBuf, line: Option<usize>) -> Step {
    Step::edit(EditFile { path, line })
}

struct ShowFile {
    path: PathBuf,
    line: Option<usize>,
}

impl Job for ShowFile {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self { path, line } = self;
        let doc = doc_of(path, &file::read(path)?, line.is_none());
        let sheet = Sheet::new(work.env().short(path), doc).at(*line).button(
            "E",
            "open in the editor",
            edit(path.clone(), *line),
        );
        Ok(vec![Step::open(sheet)])
    }
}

fn doc_of(path: &Path, bytes: &[u8], renders_markdown: bool) -> Doc {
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
    // A file without an extension, such as a Makefile, is recognised by its name.
    let language = path
        .extension()
        .or(path.file_name())
        .unwrap_or_default()
        .to_string_lossy();
    if language == "md" && renders_markdown {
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
        // The editor gets the resolved path, so that the user sees where a symlink would send the write.
        let real = file::resolve(&self.path);
        let before = match Node::read(&real) {
            Ok(before) => before,
            Err(error) => return vec![Step::Fail(error)],
        };
        let outcome = editor::open(env, &real, self.line);

        let mut steps = vec![Step::Rescan];
        if Node::read(&real).is_ok_and(|now| now != before) {
            steps.push(changes::commit(RecordEdit { real, before }));
        }
        steps.extend(outcome.err().map(Step::Fail));
        steps
    }
}

/// Records an edit made in the user's editor in the journal, so that it can be undone.
struct RecordEdit {
    real: PathBuf,
    before: Node,
}

impl Change for RecordEdit {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let mut plan = Plan::new(format!("Edit {}", work.env().short(&self.real)));
        plan.record_edit(&self.real, self.before.clone())?;
        Ok(plan)
    }
}
