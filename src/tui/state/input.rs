//! Keys, pastes and the mouse: when each is acted on, and who gets it.

use crossterm::event::{
    Event as Input, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::State;
use crate::tui::{
    dialogs::{Dialog, Reaction},
    keymap,
    keymap::{AppAction, Movement},
    step::{Effect, Step},
};

impl State {
    /// Puts input in the queue. Only the keys that suspend or quit can skip it.
    pub(super) fn queue_input(&mut self, input: Input) {
        match input {
            Input::Key(key) if key.kind == KeyEventKind::Release => {}
            Input::Key(key) if self.suspends(key) => self.app.effects.push_back(Effect::Suspend),
            // Ctrl-C quits at once, even while earlier keys are still waiting.
            Input::Key(key)
                if keymap::name_of(key) == "ctrl-c" && !self.waiting_input.is_empty() =>
            {
                self.app.effects.push_back(Effect::Quit)
            }
            Input::Key(_) | Input::Paste(_) | Input::Mouse(_) => {
                self.waiting_input.push_back(input)
            }
            Input::FocusGained | Input::FocusLost | Input::Resize(..) => {}
        }
    }

    /// Whether a key suspends even in a text field. It needs a modifier, so that a plain letter can still be typed.
    fn suspends(&self, key: KeyEvent) -> bool {
        self.app.keymap.action(key) == Some(AppAction::Suspend.into()) && !key.modifiers.is_empty()
    }

    /// Acts on the queued input, in order, as far as the state is ready for it.
    pub(super) fn react_to_waiting_input(&mut self) {
        while let Some(next) = self.waiting_input.front()
            && self.is_ready_for(next)
            && let Some(input) = self.waiting_input.pop_front()
        {
            self.react(&input);
            self.screens.shown_mut().request_missing(&mut self.app);
        }
    }

    /// A key that acts waits until the terminal shows what it would act on.
    fn is_ready_for(&self, input: &Input) -> bool {
        if self.jobs.has_quick() {
            return false;
        }
        let Some(key) = input.as_key_event() else {
            return true;
        };
        let Some(action) = self.app.keymap.action(key) else {
            return true;
        };

        if let Some(Dialog::Finder(finder)) = self.dialogs.last() {
            return action != Movement::Open.into() || finder.is_answered();
        }
        !self.has_free_keys()
            || action == AppAction::Quit.into()
            || self.screens.shown().is_ready_for(&self.app, action)
    }

    fn react(&mut self, input: &Input) {
        let is_release = matches!(
            input,
            Input::Mouse(MouseEvent {
                kind: MouseEventKind::Up(_),
                ..
            })
        );
        if !is_release {
            self.message = None;
        }
        if self.dialogs.is_empty() {
            self.react_on_screen(input);
        } else {
            self.react_in_dialog(input);
        }
    }

    fn react_in_dialog(&mut self, input: &Input) {
        let Some(dialog) = self.dialogs.last_mut() else {
            return;
        };
        match dialog.react(input, &self.app.context.env) {
            Reaction::Stay => {}
            Reaction::Search => self.request_search(),
            Reaction::StayAnd(step) => self.take(step),
            Reaction::Submit(job) => self.start_form_job(job),
            Reaction::Close(step) => {
                self.dialogs.pop();
                self.take_all(step);
            }
        }
    }

    fn react_on_screen(&mut self, input: &Input) {
        let has_slow_job = !self.jobs.slow().is_empty();
        let key = input.as_key_event();
        if has_slow_job && key.is_some_and(|key| keymap::name_of(key) == "ctrl-c") {
            self.act(AppAction::Cancel.into());
            return;
        }

        if let Input::Mouse(mouse) = input {
            let step = match self.clicked_hotspot(mouse) {
                Some(step) => Some(step),
                None => self.screens.shown_mut().point(&self.app, *mouse),
            };
            if has_slow_job && matches!(mouse.kind, MouseEventKind::Down(_)) {
                self.is_browsing = true;
            }
            self.take_all(step);
            return;
        }

        let screen = self.screens.shown_mut();
        if screen.is_typing() && screen.type_in(&self.app, input) {
            return;
        }
        if let Some(key) = key
            && let Some(action) = self.app.keymap.action(key)
        {
            match self.concern_for(action).cloned() {
                Some(concern) => self.see_to(concern),
                None => self.act(action),
            }
        }
    }

    fn clicked_hotspot(&self, mouse: &MouseEvent) -> Option<Step> {
        if mouse.kind != MouseEventKind::Down(MouseButton::Left) {
            return None;
        }
        let position = Position::new(mouse.column, mouse.row);
        let hotspot = self
            .hotspots
            .iter()
            .find(|hotspot| hotspot.area.contains(position))?;
        Some(hotspot.step.clone())
    }
}
