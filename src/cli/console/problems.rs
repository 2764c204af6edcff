//! Printing a problem, for a person or for GitHub Actions.

use std::path::Path;

use super::{Console, Stream};
use crate::{
    cli::remedies,
    core::{
        skill::problem::Problem,
        sys::{env::Env, outline::Tone},
    },
};

impl Console {
    /// Prints a problem as compilers do, so that editors can jump to it, or else as an annotation.
    pub fn problem(&mut self, env: &Env, path: &Path, problem: &Problem) {
        if self.wants_annotations {
            self.line(annotation(env, path, problem));
            return;
        }
        let place = match problem.line {
            Some(line) => format!("{}:{line}: ", env.short(path)),
            None => format!("{}: ", env.short(path)),
        };
        let kind = format!("{}[{}]", problem.severity(), problem.code);
        let message = format!(": {}", problem.message);
        self.styled(
            Stream::Out,
            &[
                (Tone::Plain, &place),
                (problem.tone(), &kind),
                (Tone::Plain, &message),
            ],
        );
        self.toned(
            Stream::Out,
            Tone::Quiet,
            &format!("  {}", remedies::words(&problem.code.remedy())),
        );
    }
}

/// Formats a GitHub Actions workflow command, which needs the path relative to the repository's root.
fn annotation(env: &Env, path: &Path, problem: &Problem) -> String {
    let path = path.strip_prefix(env.project()).unwrap_or(path);
    let mut properties = format!("file={}", escape_property(&path.to_string_lossy()));
    if let Some(line) = problem.line {
        properties += &format!(",line={line}");
    }
    let message = escape(&format!(
        "{}\n{}",
        problem.message,
        remedies::words(&problem.code.remedy())
    ));
    format!(
        "::{} {properties},title={}::{message}",
        problem.severity(),
        problem.code
    )
}

/// Escapes a text so that it cannot end its workflow command or start another.
fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
