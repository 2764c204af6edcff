//! The browser. Events change the state, the state asks for effects, and only the loop in this file carries them out.

mod app;
mod arrangement;
mod dialogs;
mod flows;
mod input;
mod insights;
mod jobs;
mod keymap;
mod loading;
mod messages;
mod remedies;
mod screens;
mod snapshot;
mod sources_overview;
mod state;
mod step;
mod terminal;
#[cfg(test)]
mod tests;
pub mod text;
mod theme;
mod view;
mod workers;

use std::{
    panic,
    panic::AssertUnwindSafe,
    sync::{
        mpsc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use self::{
    input::InputReader,
    keymap::Keymap,
    state::State,
    step::{Effect, Event},
    terminal::Terminal,
    theme::Palette,
    workers::Workers,
};
use crate::{
    core::{
        agent::View,
        context::{Context, settings::Remembered},
        sys::{
            editor,
            error::{Error, Result},
        },
    },
    tui::messages::{SkillOrder, SkillsMessage},
};

/// How often the screen is drawn while work is in progress.
const SPINNER_STEP: Duration = Duration::from_millis(100);
/// A burst of events is handled for this long before the screen is drawn again.
const BURST: Duration = Duration::from_millis(12);

/// Runs the browser until the user leaves. Unless a view is chosen, it opens in the one that it was left in.
pub fn browse(context: Context, chosen_view: Option<View>) -> Result<()> {
    let remembered = Remembered::load(&context.env).unwrap_or_default();
    let view = chosen_view.or(remembered.view).unwrap_or(context.view);
    let context = context.with_view(view);
    let keymap = Keymap::new(&context)?;
    let palette = Palette::detect(&context);

    let mut terminal = Terminal::enter(context.settings.wants_mouse())?;
    let mut state = State::new(context, keymap, palette);
    state.app.activity_seen = remembered.activity_seen;
    if remembered.groups_by_source {
        state
            .screens
            .skills
            .take(&state.app, SkillsMessage::SetOrder(SkillOrder::Source));
    }
    terminal.draw(&mut state)?;

    let (sender, events) = mpsc::channel();
    let mut event_loop = EventLoop {
        terminal,
        input: InputReader::start(sender.clone())?,
        workers: Workers::start(sender),
        events,
    };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| event_loop.run(&mut state)));

    let EventLoop {
        terminal,
        mut workers,
        events,
        ..
    } = event_loop;
    drop(terminal);
    state.jobs.cancel_all();
    if state.app.context.is_demo {
        workers.wait_for_loads();
    }
    workers.wait_for_jobs();

    let outcome = match outcome {
        Ok(outcome) => {
            // A save that was in progress has finished by now. Handling its result closes its form, so it is not kept
            // as a draft.
            for event in events.try_iter() {
                if matches!(event, Event::JobDone(..)) {
                    state.handle(event);
                }
            }
            outcome
        }
        Err(_) => {
            Err(Error::failed("the browser crashed").hint("Please report the message above."))
        }
    };
    keep_drafts(&state, outcome)
}

/// Writes each unsaved draft to a file, and returns an error that names the files.
fn keep_drafts(state: &State, mut outcome: Result<()>) -> Result<()> {
    for draft in state.drafts() {
        let error = outcome
            .err()
            .unwrap_or_else(|| Error::refused("the browser was closed with a draft open"));
        outcome = Err(editor::keep_draft(&state.app.context.env, &draft, error));
    }
    outcome
}

/// All that connects the state to the world.
struct EventLoop {
    terminal: Terminal,
    input: InputReader,
    workers: Workers,
    events: Receiver<Event>,
}

impl EventLoop {
    fn run(&mut self, state: &mut State) -> Result<()> {
        let mut burst_began = Instant::now();
        loop {
            while let Some(effect) = state.app.effects.pop_front() {
                if let Effect::Quit = effect {
                    return Ok(());
                }
                self.carry_out(effect, state)?;
            }
            if burst_began.elapsed() < BURST
                && let Ok(event) = self.events.try_recv()
            {
                state.handle(event);
                continue;
            }

            self.terminal.draw(state)?;
            let event = if state.jobs.is_empty() {
                self.events.recv().map_err(RecvTimeoutError::from)
            } else {
                self.events.recv_timeout(SPINNER_STEP)
            };
            burst_began = Instant::now();
            match event {
                Ok(event) => state.handle(event),
                Err(RecvTimeoutError::Timeout) => state.ticks += 1,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn carry_out(&mut self, effect: Effect, state: &mut State) -> Result<()> {
        match effect {
            Effect::Background(request) => self.workers.take(request),
            Effect::Copy(text) => self.terminal.copy(&text)?,
            Effect::ListenToMouse(is_wanted) => self.terminal.listen_to_mouse(is_wanted)?,
            Effect::Repaint => self.terminal.repaint()?,
            Effect::Suspend => self.lend_terminal(terminal::suspend)?,
            Effect::Edit(editing) => {
                let steps = self.lend_terminal(|| editing.run(&state.app.context.env))?;
                state.handle(Event::Edited(steps));
            }
            Effect::Quit => {}
        }
        Ok(())
    }

    /// Lets an editor or the shell have the terminal and its keys for a while.
    fn lend_terminal<T>(&mut self, borrower: impl FnOnce() -> T) -> Result<T> {
        self.input.paused(|| self.terminal.outside(borrower))
    }
}
