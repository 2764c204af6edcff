//! The two streams, and the one way in which a command asks and writes. Results go to stdout, all else to stderr.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use crossterm::style::{Color, Stylize};
use serde::Serialize;
use signal_hook::{consts::TERM_SIGNALS, flag};
use unicode_width::UnicodeWidthStr;

use super::{args::Global, json};
use crate::core::{
    change::{self, Plan},
    sys::{
        diff::{DiffLine, Side},
        env::Env,
        error::{Error, Result},
        outline::{Section, Tone},
        task::{Progress, Task},
        text,
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ask {
    First,
    Never,
}

pub struct Console {
    pub wants_json: bool,
    pub dry_run: bool,
    yes: bool,
    out: BufWriter<io::Stdout>,
    /// Whether stdout and stderr take colour.
    colour: [bool; 2],
    failure: Option<io::Error>,
}

/// Whether the terminal, if there is one, can do more than print text.
pub fn takes_escape_codes() -> bool {
    std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

impl Console {
    pub fn new(global: &Global) -> Self {
        let allowed = takes_escape_codes()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let colour = [io::stdout().is_terminal(), io::stderr().is_terminal()]
            .map(|is_terminal| is_terminal && allowed);
        Self {
            wants_json: global.wants_json(),
            dry_run: global.dry_run,
            yes: global.yes,
            out: BufWriter::with_capacity(1 << 16, io::stdout()),
            colour,
            failure: None,
        }
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        let written = match stream {
            Stream::Out => self.out.write_all(bytes),
            Stream::Err => self
                .out
                .flush()
                .inspect(|()| drop(io::stderr().write_all(bytes)))
                .inspect_err(|_| drop(io::stderr().write_all(bytes))),
        };
        self.failure = self.failure.take().or(written.err());
    }

    /// A closed pipe is no failure.
    pub fn finish(&mut self) -> Result<()> {
        match self
            .failure
            .take()
            .or(self.out.flush().err())
            .filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe)
        {
            Some(cause) => Err(Error::failed(format!("cannot write the output: {cause}"))),
            None => Ok(()),
        }
    }

    /// One line, with whatever could steer a terminal made visible.
    pub fn styled(&mut self, stream: Stream, pieces: &[(Tone, &str)]) {
        let paint = |(tone, piece): &(Tone, &str)| {
            let safe = text::visible(piece).into_owned();
            match tone {
                _ if !self.colour[stream as usize] => safe,
                Tone::Plain => safe,
                Tone::Quiet => safe.dim().to_string(),
                Tone::Good => safe.with(Color::DarkGreen).to_string(),
                Tone::Warning => safe.with(Color::DarkYellow).to_string(),
                Tone::Bad => safe.with(Color::DarkRed).to_string(),
            }
        };
        let line: String = pieces.iter().map(paint).collect();
        self.write(
            stream,
            format!("{}\n", line.trim_end_matches(' ')).as_bytes(),
        );
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.styled(Stream::Out, &[(Tone::Plain, text.as_ref())]);
    }

    pub fn note(&mut self, text: impl AsRef<str>) {
        self.styled(Stream::Err, &[(Tone::Plain, text.as_ref())]);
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
        error.hint.iter().for_each(|hint| {
            self.styled(Stream::Err, &[(Tone::Quiet, "hint: "), (Tone::Plain, hint)])
        });
    }

    /// To the byte where the output is piped.
    pub fn raw(&mut self, text: &str) {
        match io::stdout().is_terminal() {
            true => self.write(
                Stream::Out,
                text::with_final_newline(&text::visible(text)).as_bytes(),
            ),
            false => self.write(Stream::Out, text.as_bytes()),
        }
    }

    pub fn json(&mut self, value: &impl Serialize) {
        let written = json::write(&mut self.out, value);
        self.failure = self.failure.take().or(written.err());
    }

    /// The last column is cut to the terminal's width.
    pub fn table(&mut self, heads: &[&str], rows: &[Vec<(Tone, String)>]) {
        let head = heads
            .iter()
            .map(|head| (Tone::Quiet, (*head).to_owned()))
            .collect();
        let safe = |row: &Vec<(Tone, String)>| {
            row.iter()
                .map(|(tone, cell)| (*tone, text::visible(&text::one_line(cell)).into_owned()))
                .collect::<Vec<_>>()
        };
        let rows: Vec<_> = std::iter::once(head).chain(rows.iter().map(safe)).collect();
        let widths: Vec<_> = (0..heads.len() - 1)
            .map(|column| {
                rows.iter()
                    .map(|row| row[column].1.width())
                    .max()
                    .unwrap_or(0)
                    .min(48)
                    + 2
            })
            .collect();
        let room = crossterm::terminal::size()
            .ok()
            .filter(|_| io::stdout().is_terminal())
            .map_or(usize::MAX, |(width, _)| {
                usize::from(width)
                    .saturating_sub(widths.iter().sum())
                    .max(20)
            });
        for row in rows {
            let fit = |(column, (tone, cell)): (usize, (Tone, String))| match widths.get(column) {
                Some(width) => (
                    tone,
                    format!(
                        "{cell}{}",
                        " ".repeat(width.saturating_sub(cell.width()).max(1))
                    ),
                ),
                None => (tone, text::fit(&cell, room)),
            };
            let cells: Vec<_> = row.into_iter().enumerate().map(fit).collect();
            self.styled(
                Stream::Out,
                &cells
                    .iter()
                    .map(|(tone, cell)| (*tone, cell.as_str()))
                    .collect::<Vec<_>>(),
            );
        }
    }

    pub fn sections(&mut self, stream: Stream, sections: &[Section]) {
        for (index, section) in sections.iter().enumerate() {
            self.styled(
                stream,
                &[
                    (Tone::Plain, if index > 0 { "\n" } else { "" }),
                    (Tone::Plain, &section.title),
                ],
            );
            let width = section.label_width();
            for row in &section.rows {
                self.styled(
                    stream,
                    &[
                        (Tone::Quiet, &format!("  {:width$}  ", row.label)),
                        (
                            row.tone,
                            &row.text.replace('\n', &format!("\n    {:width$}", "")),
                        ),
                    ],
                );
                if let Some(remedy) = &row.remedy {
                    self.styled(
                        stream,
                        &[(Tone::Quiet, &format!("  {:width$}  {remedy}", ""))],
                    );
                }
            }
        }
    }

    pub fn diff(&mut self, stream: Stream, lines: &[DiffLine]) {
        for line in lines {
            let tone = match line.side {
                Side::Both => Tone::Plain,
                Side::Removed => Tone::Bad,
                Side::Added => Tone::Good,
                Side::Gap => Tone::Quiet,
            };
            self.styled(
                stream,
                &[(tone, &format!("{}{}", line.sign(), line.text()))],
            );
        }
    }

    /// Where a preview goes: it is the result of a dry run, and otherwise part of a question.
    pub fn preview_stream(&self) -> Stream {
        if self.dry_run && !self.wants_json {
            Stream::Out
        } else {
            Stream::Err
        }
    }

    fn preview(&mut self, env: &Env, plan: &Plan) {
        let stream = self.preview_stream();
        self.styled(stream, &[(Tone::Plain, &plan.title)]);
        let previews = plan.preview();
        for file in &previews {
            let remark = file
                .remark
                .as_ref()
                .map(|remark| format!(" ({remark})"))
                .unwrap_or_default();
            self.styled(
                stream,
                &[
                    (Tone::Warning, &format!("{} ", file.effect)),
                    (Tone::Plain, &env.short(&file.path)),
                    (Tone::Quiet, &remark),
                ],
            );
            if file.is_worth_reading(previews.len()) {
                self.diff(stream, &file.diff);
            }
        }
        plan.notes()
            .iter()
            .for_each(|note| self.styled(stream, &[(Tone::Plain, &note.to_string())]));
    }

    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Whether a change will be shown before it is made.
    pub fn previews(&self) -> bool {
        self.dry_run || !self.yes
    }

    /// Fails where a question would be needed and cannot be put.
    pub fn ensure_can_ask(&self) -> Result<()> {
        if self.yes || self.dry_run || self.is_interactive() {
            return Ok(());
        }
        Err(
            Error::failed("this change needs your consent, and there is no terminal to ask on")
                .hint("Pass --yes to make it, or --dry-run to see it."),
        )
    }

    /// The answer, trimmed and in lower case.
    pub fn prompt(&mut self, question: &str) -> String {
        self.write(
            Stream::Err,
            format!("{} ", text::visible(question)).as_bytes(),
        );
        io::stdin()
            .lines()
            .next()
            .and_then(|line| line.ok())
            .unwrap_or_default()
            .trim()
            .to_lowercase()
    }

    pub fn agrees(&mut self, question: &str) -> Result<bool> {
        self.ensure_can_ask()?;
        Ok(self.yes
            || self.dry_run
            || matches!(
                self.prompt(&format!("{question} [y/N]")).as_str(),
                "y" | "yes"
            ))
    }

    /// Previews, asks and calls `apply`. Says whether anything was written.
    pub fn settle(
        &mut self,
        env: &Env,
        plan: &Plan,
        ask: Ask,
        apply: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        let asks = ask == Ask::First && !self.yes && !plan.is_empty();
        if self.dry_run && !self.wants_json || asks && !self.dry_run {
            self.preview(env, plan);
        }
        if self.dry_run {
            return Ok(false);
        }
        if asks && !self.agrees("Go ahead?")? {
            return Err(Error::refused("nothing was written"));
        }
        apply()?;
        self.note(if plan.is_empty() {
            "Nothing needed to change.".into()
        } else {
            format!("Done: {}", plan.title)
        });
        plan.notes()
            .iter()
            .filter(|_| !asks)
            .for_each(|note| self.note(note.to_string()));
        Ok(!plan.is_empty())
    }

    /// For a command that prints its own JSON.
    pub fn apply(&mut self, env: &Env, plan: &Plan, ask: Ask) -> Result<bool> {
        self.settle(env, plan, ask, || change::apply(env, plan))
    }

    /// For a command whose whole result is the change.
    pub fn carry_out(&mut self, env: &Env, plan: &Plan, ask: Ask) -> Result<bool> {
        let applied = self.apply(env, plan, ask)?;
        self.report(plan, applied);
        Ok(applied)
    }

    /// Plans under the lock, so that many writers at once all get their turn.
    pub fn carry_out_fresh(
        &mut self,
        env: &Env,
        make: impl FnOnce() -> Result<Plan>,
    ) -> Result<()> {
        let plan = if self.dry_run {
            make()?
        } else {
            change::apply_fresh(env, make)?
        };
        let applied = self.settle(env, &plan, Ask::Never, || Ok(()))?;
        self.report(&plan, applied);
        Ok(())
    }

    pub fn report(&mut self, plan: &Plan, applied: bool) {
        if self.wants_json {
            self.json(&json::Change::new(plan, applied));
        }
    }

    /// Shows progress on a terminal. Meanwhile Ctrl-C cancels, so that no child process is left behind.
    pub fn work<T>(&mut self, work: impl FnOnce(&Task) -> Result<T>) -> Result<T> {
        static FLAGS: OnceLock<[Arc<AtomicBool>; 2]> = OnceLock::new();
        let [idle, cancelled] = FLAGS.get_or_init(|| {
            let [idle, cancelled] = [true, false].map(|set| Arc::new(AtomicBool::new(set)));
            for signal in TERM_SIGNALS.iter().chain([&signal_hook::consts::SIGHUP]) {
                flag::register_conditional_default(*signal, idle.clone())
                    .and(flag::register_conditional_default(
                        *signal,
                        cancelled.clone(),
                    ))
                    .and(flag::register(*signal, cancelled.clone()))
                    .ok();
            }
            [idle, cancelled]
        });
        let is_terminal = io::stderr().is_terminal() && takes_escape_codes();
        let erase = if is_terminal { "\r\x1b[K" } else { "" };
        let show = move |Progress { label, steps }| {
            let shown = match steps {
                None => format!("{erase}{}\n", text::visible(&label)),
                Some((done, total)) if is_terminal => {
                    format!(
                        "{erase}{} {}%",
                        text::visible(&label),
                        done * 100 / total.max(1)
                    )
                }
                Some(_) => return,
            };
            io::stderr().write_all(shown.as_bytes()).ok();
        };
        idle.store(false, Ordering::SeqCst);
        let task = Task::new(cancelled.clone(), show);
        let outcome = work(&task);
        idle.store(true, Ordering::SeqCst);
        self.write(Stream::Err, erase.as_bytes());
        for warning in task.warnings() {
            self.warn(warning);
        }
        outcome
    }
}
