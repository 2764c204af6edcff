//! The one way in which a command shows a change, asks about it and makes it.

use std::{io, io::IsTerminal};

use super::{Console, Stream};
use crate::{
    cli::{json::changes::Change, remedies},
    core::{
        agent::Listing,
        change,
        change::Plan,
        learn::memory::copy,
        sys::{
            env::Env,
            error::{Error, ErrorKind, Result},
            outline::Tone,
            text,
        },
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Ask {
    First,
    /// The command itself says exactly what is to change.
    Never,
}

impl Console {
    /// Applies a plan that is a command's whole result, and reports it. Returns whether anything was written.
    pub fn carry_out(&mut self, env: &Env, plan: &Plan, ask: Ask) -> Result<bool> {
        let applied = self.apply(env, plan, ask)?;
        self.report(plan, applied);
        Ok(applied)
    }

    /// Like `carry_out`, but never asks, and plans while holding the lock so that concurrent writers do not conflict.
    pub fn carry_out_fresh(
        &mut self,
        env: &Env,
        mut make_plan: impl FnMut() -> Result<Plan>,
    ) -> Result<()> {
        let plan = if self.dry_run {
            make_plan()?
        } else {
            self.asking_about_links(env, |env| change::apply_fresh(env, &mut make_plan))?
        };
        let applied = self.apply_with(env, &plan, Ask::Never, |_| Ok(()))?;
        self.report(&plan, applied);
        Ok(())
    }

    /// Like `carry_out_fresh`, but also updates the copies of the changed learnings in skills.
    pub fn change_learnings(
        &mut self,
        env: &Env,
        listing: &Listing,
        mut make_plan: impl FnMut() -> Result<Plan>,
    ) -> Result<()> {
        self.carry_out_fresh(env, || Ok(copy::keep_current(make_plan()?, env, listing)))
    }

    /// Makes a change for a command that prints its own JSON. Says whether anything was written.
    pub fn apply(&mut self, env: &Env, plan: &Plan, ask: Ask) -> Result<bool> {
        self.apply_with(env, plan, ask, |env| change::apply(env, plan))
    }

    /// Applies a plan of many files. The user sees its title and its notes, and no diff.
    pub fn apply_summed_up(&mut self, env: &Env, plan: &Plan) -> Result<bool> {
        let is_shown_first = (self.dry_run || !self.yes) && !plan.is_empty();
        if !is_shown_first {
            return self.apply(env, plan, Ask::Never);
        }
        let stream = self.preview_stream();
        self.toned(stream, Tone::Plain, &plan.title);
        self.print_notes(stream, plan);
        if self.dry_run {
            return Ok(false);
        }
        if !self.agrees("Go ahead?")? {
            return Err(Error::refused("nothing was written"));
        }
        self.asking_about_links(env, |env| change::apply(env, plan))?;
        self.note(format!("Done: {}", plan.title));
        Ok(true)
    }

    /// Shows a plan and asks as the flags demand, and then calls `write`. Says whether anything was written.
    pub fn apply_with(
        &mut self,
        env: &Env,
        plan: &Plan,
        ask: Ask,
        write: impl FnMut(&Env) -> Result<()>,
    ) -> Result<bool> {
        if self.dry_run {
            if !self.wants_json {
                self.preview(env, plan);
            }
            return Ok(false);
        }

        let asks = ask == Ask::First && !self.yes && !plan.is_empty();
        if asks {
            self.preview(env, plan);
            if !self.agrees("Go ahead?")? {
                return Err(Error::refused("nothing was written"));
            }
        }
        self.asking_about_links(env, write)?;

        if plan.is_empty() {
            self.note("Nothing needed to change.");
        } else {
            self.note(format!("Done: {}", plan.title));
        }
        if !asks {
            self.print_notes(Stream::Err, plan);
        }
        Ok(!plan.is_empty())
    }

    /// Calls `write`, and asks about each symlink that leads it out of the project. `--yes` does not answer that.
    pub fn asking_about_links<T>(
        &mut self,
        env: &Env,
        mut write: impl FnMut(&Env) -> Result<T>,
    ) -> Result<T> {
        let mut env = env.clone();
        loop {
            let outcome = write(&env);
            let Err(error) = &outcome else {
                return outcome;
            };
            let ErrorKind::LeavesProject(target) = &error.kind else {
                return outcome;
            };
            if !self.is_interactive() {
                return outcome;
            }

            self.warn(&error.message);
            if !self.hears_yes("Write there, now and from now on?") {
                return Err(Error::refused("nothing was written"));
            }
            env = env.allowing(target);
        }
    }

    pub fn report(&mut self, plan: &Plan, applied: bool) {
        if self.wants_json {
            self.json(&Change::new(plan, applied));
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

    /// Where a report for people goes: to stdout, unless that carries JSON.
    pub fn report_stream(&self) -> Stream {
        if self.wants_json {
            Stream::Err
        } else {
            Stream::Out
        }
    }

    fn preview(&mut self, env: &Env, plan: &Plan) {
        let stream = self.preview_stream();
        self.toned(stream, Tone::Plain, &plan.title);
        let files = plan.preview();
        for file in &files {
            let effect = format!("{} ", file.effect);
            let remark = match &file.remark {
                Some(remark) => format!(" ({remark})"),
                None => String::new(),
            };
            self.styled(
                stream,
                &[
                    (Tone::Warning, &effect),
                    (Tone::Plain, &env.short(&file.path)),
                    (Tone::Quiet, &remark),
                ],
            );
            if file.is_worth_reading(files.len()) {
                self.diff(stream, &file.diff);
            }
        }
        self.print_notes(stream, plan);
    }

    fn print_notes(&mut self, stream: Stream, plan: &Plan) {
        for note in plan.notes() {
            self.toned(stream, Tone::Plain, &remedies::note(note));
        }
    }

    /// Whether there is a terminal to ask on.
    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Whether to ask before a change: neither `--yes` nor `--dry-run` was given.
    pub fn wants_questions(&self) -> bool {
        !self.yes && !self.dry_run
    }

    /// Fails if confirmation is needed and there is no terminal to ask on.
    pub fn ensure_can_ask(&self) -> Result<()> {
        if self.wants_questions() && !self.is_interactive() {
            let error =
                Error::failed("this change needs your consent, and there is no terminal to ask on");
            return Err(error.hint("Pass --yes to make it, or --dry-run to see it."));
        }
        Ok(())
    }

    /// Asks a yes/no question. `--yes` and `--dry-run` count as yes.
    pub fn agrees(&mut self, question: &str) -> Result<bool> {
        self.ensure_can_ask()?;
        Ok(!self.wants_questions() || self.hears_yes(question))
    }

    pub(super) fn hears_yes(&mut self, question: &str) -> bool {
        let answer = self.prompt(&format!("{question} [y/N]"));
        answer == "y" || answer == "yes"
    }

    /// Asks a question, and gives the answer trimmed and in lower case.
    pub fn prompt(&mut self, question: &str) -> String {
        self.prompt_exactly(question).to_lowercase()
    }

    /// Like `prompt`, for an answer whose case matters.
    pub fn prompt_exactly(&mut self, question: &str) -> String {
        self.write(Stream::Err, &format!("{} ", text::visible(question)));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).ok();
        answer.trim().to_owned()
    }
}
