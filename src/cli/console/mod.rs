//! The two streams. Results go to stdout, and all else to stderr.

mod changes;
mod problems;
mod progress;
mod spending;
mod table;

use std::{
    fs::{File, Permissions},
    io,
    io::{BufWriter, IsTerminal, Write},
    os::{fd::AsFd, unix::fs::PermissionsExt},
};

use crossterm::style::{Color, Stylize};
use serde::Serialize;

pub use self::{changes::Ask, table::Cell};
use super::{args::Global, json};
use crate::{
    cli::remedies,
    core::sys::{
        diff::{DiffLine, DiffSide},
        error::{Error, Result},
        outline::{Section, Tone},
        text,
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

/// All that a command prints, asks and writes goes through this.
pub struct Console {
    pub wants_json: bool,
    /// Whether problems are printed as GitHub's annotations.
    pub wants_annotations: bool,
    pub dry_run: bool,
    /// Whether `--yes` was given.
    yes: bool,
    out: BufWriter<io::Stdout>,
    out_takes_colour: bool,
    err_takes_colour: bool,
    /// The first failure to write to stdout, which is reported at the end.
    failure: Option<io::Error>,
}

/// Whether the terminal, if there is one, can do more than print text.
pub fn takes_escape_codes() -> bool {
    std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

impl Console {
    pub fn new(global: &Global) -> Self {
        let colour_is_wanted = takes_escape_codes()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self {
            wants_json: global.wants_json(),
            wants_annotations: global.wants_annotations(),
            dry_run: global.dry_run,
            yes: global.yes,
            out: BufWriter::with_capacity(1 << 16, io::stdout()),
            out_takes_colour: colour_is_wanted && io::stdout().is_terminal(),
            err_takes_colour: colour_is_wanted && io::stderr().is_terminal(),
            failure: None,
        }
    }

    /// Flushes stdout, and fails if any of it could not be written. A closed pipe is no failure.
    pub fn finish(&mut self) -> Result<()> {
        let flushed = self.out.flush();
        self.keep_failure(flushed);
        match self.failure.take() {
            Some(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::failed(format!("cannot write the output: {cause}")))
            }
            _ => Ok(()),
        }
    }

    /// Prints a line of the result.
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.toned(Stream::Out, Tone::Plain, text.as_ref());
    }

    /// Tells the user something that is not the result.
    pub fn note(&mut self, text: impl AsRef<str>) {
        self.toned(Stream::Err, Tone::Plain, text.as_ref());
    }

    pub fn warn(&mut self, text: impl AsRef<str>) {
        self.styled(
            Stream::Err,
            &[(Tone::Warning, "warning: "), (Tone::Plain, text.as_ref())],
        );
    }

    pub fn error(&mut self, error: &Error) {
        self.styled(
            Stream::Err,
            &[(Tone::Bad, "error: "), (Tone::Plain, &error.message)],
        );
        let hint = &remedies::for_error(error);
        if !hint.is_empty() {
            self.styled(Stream::Err, &[(Tone::Quiet, "hint: "), (Tone::Plain, hint)]);
        }
    }

    pub fn toned(&mut self, stream: Stream, tone: Tone, text: &str) {
        self.styled(stream, &[(tone, text)]);
    }

    /// Prints a line of styled pieces, with control characters made visible.
    pub fn styled(&mut self, stream: Stream, pieces: &[(Tone, &str)]) {
        let takes_colour = match stream {
            Stream::Out => self.out_takes_colour,
            Stream::Err => self.err_takes_colour,
        };
        let mut line = String::new();
        for (tone, piece) in pieces {
            let safe = text::visible(piece);
            if takes_colour {
                line += &coloured(*tone, &safe);
            } else {
                line += &safe;
            }
        }
        self.write(stream, &format!("{}\n", line.trim_end_matches(' ')));
    }

    /// Prints a text verbatim when stdout is redirected, and with control characters made visible on a terminal.
    pub fn raw(&mut self, text: &str) {
        if io::stdout().is_terminal() {
            self.write(Stream::Out, &text::with_final_newline(&text::visible(text)));
        } else {
            self.write(Stream::Out, text);
        }
    }

    /// If stdout is redirected to a file, makes that file accessible to its owner only.
    pub fn keep_output_private(&self) {
        let Ok(output) = io::stdout().as_fd().try_clone_to_owned().map(File::from) else {
            return;
        };
        if output.metadata().is_ok_and(|meta| meta.is_file()) {
            output.set_permissions(Permissions::from_mode(0o600)).ok();
        }
    }

    pub fn json(&mut self, value: &impl Serialize) {
        let written = json::write(&mut self.out, value);
        self.keep_failure(written);
    }

    /// Prints a report, with a blank line between its sections.
    pub fn sections(&mut self, stream: Stream, sections: &[Section]) {
        for (index, section) in sections.iter().enumerate() {
            if index > 0 {
                self.write(stream, "\n");
            }
            self.toned(stream, Tone::Plain, &section.title);

            let width = section.label_width();
            let indent = " ".repeat(width + 4);
            for row in &section.rows {
                let label = format!("  {:width$}  ", row.label);
                let text = row.text.replace('\n', &format!("\n{indent}"));
                self.styled(stream, &[(Tone::Quiet, &label), (row.tone, &text)]);
                if let Some(remedy) = &row.remedy {
                    self.toned(
                        stream,
                        Tone::Quiet,
                        &format!("{indent}{}", remedies::words(remedy)),
                    );
                }
            }
        }
    }

    pub fn diff(&mut self, stream: Stream, lines: &[DiffLine]) {
        for line in lines {
            let tone = match line.side {
                DiffSide::Both => Tone::Plain,
                DiffSide::Removed => Tone::Bad,
                DiffSide::Added => Tone::Good,
                DiffSide::Gap => Tone::Quiet,
            };
            self.toned(stream, tone, &format!("{}{}", line.sign(), line.text()));
        }
    }

    fn write(&mut self, stream: Stream, text: &str) {
        let written = match stream {
            Stream::Out => self.out.write_all(text.as_bytes()),
            Stream::Err => {
                // Stdout is flushed first, to keep the order when both streams go to the same place.
                let flushed = self.out.flush();
                io::stderr().write_all(text.as_bytes()).ok();
                flushed
            }
        };
        self.keep_failure(written);
    }

    fn keep_failure(&mut self, written: io::Result<()>) {
        if self.failure.is_none() {
            self.failure = written.err();
        }
    }
}

fn coloured(tone: Tone, text: &str) -> String {
    match tone {
        Tone::Plain => text.to_owned(),
        Tone::Quiet => text.dim().to_string(),
        Tone::Good => text.with(Color::DarkGreen).to_string(),
        Tone::Warning => text.with(Color::DarkYellow).to_string(),
        Tone::Bad => text.with(Color::DarkRed).to_string(),
    }
}
