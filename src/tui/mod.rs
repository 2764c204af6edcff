//! The browser. Events change the state, the state asks for effects, and only this loop carries them out.

mod actions;
mod flows;
mod input;
mod keymap;
mod overlays;
mod panes;
mod state;
mod step;
mod terminal;
#[cfg(test)]
mod tests;
pub mod text;
mod theme;
mod update;
mod view;
mod workers;

use std::{
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use self::{
    input::Input,
    keymap::Keymap,
    state::State,
    step::{Effect, Event},
    terminal::Screen,
    theme::Palette,
    workers::Workers,
};
use crate::core::{
    context::Context,
    settings::Remembered,
    sys::{
        editor,
        error::{Error, Result},
    },
};

/// How often the screen is drawn while work is in progress.
const SPINNER_STEP: Duration = Duration::from_millis(100);
/// A burst of events is handled for this long before the screen is drawn again.
const BURST: Duration = Duration::from_millis(12);

/// Unless the command line chose the view, the browser opens in the one it was left in.
pub fn browse(context: Context, view_is_chosen: bool) -> Result<()> {
    let remembered = Remembered::load(&context.env)
        .ok()
        .and_then(|remembered| remembered.view)
        .filter(|_| !view_is_chosen);
    let view = remembered.unwrap_or(context.view);
    let context = context.with_view(view);
    let (keymap, palette) = (Keymap::new(&context)?, Palette::detect(&context));
    let mut screen = Screen::enter(context.settings.mouse.unwrap_or(true))?;
    let mut state = State::new(context, keymap, palette);
    screen.draw(&mut state)?;

    let (sender, events) = mpsc::channel();
    let (input, mut workers) = (Input::start(sender.clone())?, Workers::start(sender));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        run(&mut state, &mut screen, &input, &mut workers, &events)
    }));
    drop(screen);
    state
        .running
        .iter()
        .for_each(|running| running.task.cancel());
    workers.finish();
    // A save that was under way has ended by now, and its form has closed if it worked.
    events
        .try_iter()
        .filter(|event| outcome.is_ok() && matches!(event, Event::Done(..)))
        .for_each(|event| state.handle(event));
    let outcome = outcome.unwrap_or_else(|_| {
        Err(Error::failed("the browser crashed").hint("Please report the message above."))
    });
    state.drafts().fold(outcome, |outcome, draft| {
        Err(editor::keep_draft(
            &state.context.env,
            &draft,
            outcome
                .err()
                .unwrap_or_else(|| Error::refused("the browser was closed with a draft open")),
        ))
    })
}

fn run(
    state: &mut State,
    screen: &mut Screen,
    input: &Input,
    workers: &mut Workers,
    events: &Receiver<Event>,
) -> Result<()> {
    let mut burst_began = Instant::now();
    loop {
        while let Some(effect) = state.effects.pop_front() {
            match effect {
                Effect::Quit => return Ok(()),
                Effect::Copy(text) => screen.copy(&text)?,
                Effect::Mouse(is_wanted) => screen.listen_to_mouse(is_wanted)?,
                Effect::Repaint => screen.repaint()?,
                Effect::Suspend => input.paused(|| screen.outside(terminal::suspend))?,
                Effect::Edit(editing) => {
                    let steps =
                        input.paused(|| screen.outside(|| editing.run(&state.context.env)))?;
                    state.handle(Event::Edited(steps));
                }
                Effect::Background(request) => workers.take(request),
            }
        }
        if let Some(event) = (burst_began.elapsed() < BURST)
            .then(|| events.try_recv().ok())
            .flatten()
        {
            state.handle(event);
            continue;
        }
        screen.draw(state)?;
        let event = match state.running.is_empty() {
            true => events.recv().map_err(RecvTimeoutError::from),
            false => events.recv_timeout(SPINNER_STEP),
        };
        burst_began = Instant::now();
        match event {
            Ok(event) => state.handle(event),
            Err(RecvTimeoutError::Timeout) => state.ticks += 1,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
