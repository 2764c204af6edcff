//! Printing a problem, for a person or for GitHub Actions.

use std::path::Path;

use super::{Console, Stream};
use crate::{
    cli::remedies,
    core::{
        review::Fact,
        skill::problem::Problem,
        sys::{env::Env, outline::Tone, text},
    },
};

impl Console {
    /// Prints a grave fact as an annotation.
    pub fn annotate_fact(&mut self, env: &Env, path: &Path, fact: &Fact) {
        let place = properties_of(env, path, fact.line);
        let message = format!("{}: {}", text::capitalise(fact.kind.meaning()), fact.text);
        self.line(format!(
            "::error {place},title={}::{}",
            fact.kind,
            escape(&message)
        ));
    }

    /// Prints a problem as compilers do, so that editors can jump to it, or else as an annotation.
    pub fn problem(&mut self, env: &Env, path: &Path, problem: &Problem) {
        if self.wants_annotations {
            let message = format!(
                "{}\n{}",
                problem.message,
                remedies::words(&problem.code.remedy())
            );
            let place = properties_of(env, path, problem.line);
            self.line(format!(
                "::{} {place},title={}::{}",
                problem.severity(),
                problem.code,
                escape(&message)
            ));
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

/// A place as a GitHub Actions workflow command has it, with the path relative to the repository's root.
fn properties_of(env: &Env, path: &Path, line: Option<usize>) -> String {
    let path = path.strip_prefix(env.project()).unwrap_or(path);
    let mut properties = format!("file={}", escape_property(&path.to_string_lossy()));
    if let Some(line) = line {
        properties += &format!(",line={line}");
    }
    properties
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
