//! Links to files that a skill does not have.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

use crate::core::{
    skill::problem::{Code, Problem},
    sys::{text, text::regex},
};

/// The most problems of this kind for one file, so that they cannot bury the others.
const MOST_PROBLEMS: usize = 20;

/// A relative path that ends with an extension or a slash. It is neither an address, nor a
/// placeholder such as `url` or `{path}`.
const LOCAL_PATH: &str = r"^[\w.][^:${}<>*@\[\]]*(?:\.\w+|/)$";

/// A path that is not meant to lie in the skill: a site, a file in a dot-folder of the project, or a pattern.
const NOT_THE_SKILLS: &str = r"^www\.|^\.\w[^/]*/|path/to/|YYYY|NNN|XXX|\.\.\.|…";

/// The links that fail for one cause: a file, or a whole folder, is not there.
struct Absence {
    /// The offset of the first such link.
    first_at: usize,
    paths: IndexSet<String>,
}

/// Reports each missing file once, and the files of a missing folder together.
pub fn problems(source: &str, body_start: usize, exists: impl Fn(&Path) -> bool) -> Vec<Problem> {
    let mut absences: IndexMap<PathBuf, Absence> = IndexMap::new();
    for (event, span) in Parser::new(&source[body_start..]).into_offset_iter() {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && let Some(path) = local_path(&dest_url)
            && let Some(missing) = first_missing_part(Path::new(&path), &exists)
        {
            let absence = absences.entry(missing).or_insert_with(|| Absence {
                first_at: body_start + span.start,
                paths: IndexSet::new(),
            });
            absence.paths.insert(path);
        }
    }

    let mut problems = Vec::new();
    for (missing, Absence { first_at, paths }) in absences.iter().take(MOST_PROBLEMS) {
        let message = match paths.len() {
            1 => format!("the linked file {} does not exist", paths[0]),
            count => format!(
                "{} does not exist, so {count} linked files are missing, the first being {}",
                missing.display(),
                paths[0]
            ),
        };
        let line = text::line_at(source, *first_at);
        problems.push(Problem::new(Code::MissingFile, message).at(line));
    }
    problems
}

/// The path from the skill's folder that a link leads to, if it leads to one.
fn local_path(url: &str) -> Option<String> {
    let path = url.split(['#', '?']).next()?;
    if !regex!(LOCAL_PATH).is_match(path) || regex!(NOT_THE_SKILLS).is_match(path) {
        return None;
    }
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned())
}

/// The outermost part of a path that does not exist.
fn first_missing_part(path: &Path, exists: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let path = path.strip_prefix(".").unwrap_or(path);
    let missing = path
        .ancestors()
        .take_while(|part| !part.as_os_str().is_empty() && !exists(part));
    missing.last().map(Path::to_owned)
}
