//! Routing events and steps to the parts of the state.

use std::sync::Arc;

use crossterm::event::{Event as Input, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{
    flows::Job,
    keymap::{self, Action, Keymap, Topic},
    overlays::{Overlay, Reaction},
    panes::{Pane, filter::Order, prompt::Tab},
    state::{Message, Running, State},
    step::{Effect, Event, Step},
    text::Motion,
    theme::Palette,
    workers::{Query, Request},
};
use crate::core::settings::Settings;
use crate::core::sys::{
    error::{ErrorKind, Result},
    task::Task,
};

impl State {
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Input(Input::Key(key)) if key.kind == KeyEventKind::Release => {}
            Event::Input(Input::Key(key))
                if self.keymap.action(&keymap::name_of(key)) == Some(Action::Suspend)
                    && !key.modifiers.is_empty() =>
            {
                self.effects.push_back(Effect::Suspend)
            }
            // Whatever holds up the waiting keys, this one gets out.
            Event::Input(Input::Key(key))
                if keymap::name_of(key) == "ctrl-c" && !self.deferred.is_empty() =>
            {
                self.effects.push_back(Effect::Quit)
            }
            Event::Input(input @ (Input::Key(_) | Input::Paste(_) | Input::Mouse(_))) => {
                self.deferred.push_back(input)
            }
            Event::Input(_) => {}
            Event::Suspend => self.effects.push_back(Effect::Suspend),
            Event::Terminate => self.effects.push_back(Effect::Quit),
            Event::Scanned(snapshot) if snapshot.scan >= self.scans => {
                self.scans = snapshot.scan;
                self.tree.follow(
                    self.snapshot.replace(snapshot.clone()).as_deref(),
                    &snapshot,
                );
                self.awaited
                    .take()
                    .into_iter()
                    .for_each(|jump| self.take(jump));
                self.seek();
            }
            Event::Scanned(_) => {}
            Event::SettingsChanged(settings) => {
                match settings.and_then(|settings| self.adopt(*settings)) {
                    Ok(()) => self.say("The settings were reloaded."),
                    Err(error) => self.take(Step::Fail(
                        error.hint("The earlier settings stay until that is corrected."),
                    )),
                }
            }
            Event::Loaded(detail) if Some(&detail.query) == self.query.as_ref() => {
                let is_other_skill = self
                    .detail
                    .as_ref()
                    .is_none_or(|shown| shown.skill.file.real != detail.skill.file.real);
                self.prompt.arrive(detail.query.tab, is_other_skill);
                if is_other_skill {
                    (self.memory, self.optimization) = Default::default();
                }
                self.detail = Some(detail);
            }
            Event::Loaded(_) => {}
            Event::Found(results) => self
                .overlays
                .iter_mut()
                .for_each(|overlay| overlay.show(&results)),
            Event::Progress(number, progress) => self
                .running
                .iter_mut()
                .filter(|running| running.number == number)
                .for_each(|running| running.progress = Some(progress.clone())),
            Event::Done(number, outcome) => self.finish(number, outcome),
            Event::Edited(steps) => steps.into_iter().for_each(|step| self.take(step)),
            Event::Failed(error) => {
                // The scan that the keys wait for will not come.
                self.deferred.clear();
                self.scans = self
                    .snapshot
                    .as_ref()
                    .map_or(self.scans, |snapshot| snapshot.scan);
                self.take(Step::Fail(error));
            }
        }
        self.ask_for_detail();
        while self
            .deferred
            .front()
            .is_some_and(|input| self.is_ready_for(input))
        {
            self.deferred
                .pop_front()
                .into_iter()
                .for_each(|input| self.react(input));
            self.ask_for_detail();
        }
        if self.overlays.is_empty() && !self.tree.is_typing {
            self.held_back
                .pop_front()
                .into_iter()
                .for_each(|dialog| self.take(dialog));
        }
    }

    /// Goes on with these settings, unless their keys are invalid.
    fn adopt(&mut self, settings: Settings) -> Result<()> {
        let context = self.context.clone().with_new_settings(settings);
        self.keymap = Keymap::new(&context)?;
        self.palette = Palette::choose(&context, self.automatic_palette);
        self.effects
            .push_back(Effect::Mouse(context.settings.mouse.unwrap_or(true)));
        self.context = context;
        self.rescan();
        Ok(())
    }

    /// Moving never waits. An action waits until the screen shows what it would act on.
    fn is_ready_for(&self, input: &Input) -> bool {
        let action = input
            .as_key_event()
            .and_then(|key| self.keymap.action(&keymap::name_of(key)));
        let acts = self.overlays.is_empty()
            && !self.tree.is_typing
            && action.is_some_and(|action| {
                action != Action::Quit
                    && (action.topic() != Topic::Move
                        || self.focus != Pane::Skills
                        || self.snapshot.is_none())
            });
        let picks_early = action == Some(Action::Open)
            && matches!(self.overlays.last(), Some(Overlay::Finder(finder)) if !finder.is_answered());
        !self.running.iter().any(|running| running.is_quick)
            && !picks_early
            && (!acts || self.is_settled())
    }

    fn ask_for_detail(&mut self) {
        let query = self
            .snapshot
            .as_ref()
            .zip(self.selected())
            .map(|(snapshot, skill)| Query {
                snapshot: snapshot.number,
                skill: self.tree.selected().unwrap_or_default(),
                tab: self.prompt.tab,
                optimized: self.prompt.shows_optimized,
                arguments: self
                    .arguments
                    .get(&skill.file.real)
                    .cloned()
                    .unwrap_or_default(),
                outputs: self.outputs.get(&skill.file.real).cloned(),
                uses: self.tree.usage.as_ref().map(|usage| usage.of(skill)),
            });
        if query != self.query {
            match query.clone().zip(self.snapshot.clone()) {
                Some((query, snapshot)) => self
                    .effects
                    .push_back(Effect::Background(Request::Detail(snapshot, query))),
                None => self.detail = None,
            }
            self.query = query;
        }
    }

    fn react(&mut self, input: Input) {
        if !matches!(
            input,
            Input::Mouse(MouseEvent {
                kind: MouseEventKind::Up(_),
                ..
            })
        ) {
            self.message = None;
        }
        if let Input::Mouse(MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column,
            row,
            ..
        }) = input
            && self.overlays.is_empty()
            && let Some((_, step)) = self
                .hotspots
                .iter()
                .find(|(area, _)| area.contains(Position::new(column, row)))
        {
            return self.take(step.clone());
        }
        let is_waiting_on_form = self.running.iter().any(|running| running.from_form);
        match (self.overlays.last_mut(), &input) {
            (Some(_), Input::Key(key))
                if is_waiting_on_form
                    && matches!(keymap::name_of(*key).as_str(), "esc" | "ctrl-c") =>
            {
                self.act(Action::Back)
            }
            (Some(_), _) if is_waiting_on_form => {}
            (Some(overlay), _) => match overlay.react(&input, &self.context.env) {
                Reaction::Stay => {}
                Reaction::Seek => self.seek(),
                Reaction::Keep(step) => self.take(step),
                Reaction::Submit(job) => self.start(*job, true),
                Reaction::Close(step) => {
                    self.overlays.pop();
                    step.into_iter().for_each(|step| self.take(step));
                }
            },
            (None, Input::Mouse(mouse)) => self.point(*mouse),
            (None, _)
                if self.tree.is_typing
                    && self.tree.type_filter(&input, self.snapshot.as_deref()) => {}
            (None, Input::Key(key)) => self
                .keymap
                .action(&keymap::name_of(*key))
                .into_iter()
                .for_each(|action| self.act(action)),
            (None, _) => {}
        }
    }

    fn point(&mut self, mouse: MouseEvent) {
        let Some((pane, _)) = self
            .areas
            .iter()
            .copied()
            .find(|(_, area)| area.contains(Position::new(mouse.column, mouse.row)))
        else {
            return;
        };
        match mouse.kind {
            MouseEventKind::ScrollDown => self.move_in(pane, Motion::By(3)),
            MouseEventKind::ScrollUp => self.move_in(pane, Motion::By(-3)),
            MouseEventKind::Down(MouseButton::Left) => {
                self.go_to(pane);
                match pane {
                    Pane::Skills => self
                        .snapshot
                        .iter()
                        .for_each(|snapshot| self.tree.click(mouse.row, snapshot)),
                    Pane::Prompt if self.prompt.click(mouse.row) => self.act(Action::Open),
                    Pane::Memory => self.memory.click(mouse.row),
                    Pane::Prompt | Pane::Optimization => {}
                }
            }
            _ => {}
        }
    }

    pub fn go_to(&mut self, pane: Pane) {
        (self.focus, self.tree.is_typing) = (pane, false);
        if pane != Pane::Skills {
            self.side = pane;
        }
    }

    pub fn move_in(&mut self, pane: Pane, motion: Motion) {
        match (pane, &self.detail) {
            (Pane::Skills, _) => self.tree.go(motion),
            (Pane::Prompt, Some(detail)) => self.prompt.go(motion, detail),
            (Pane::Memory, Some(detail)) => self.memory.go(motion, detail),
            (Pane::Optimization, _) => self.optimization.go(motion),
            (_, None) => {}
        }
    }

    /// Asks for the results of the open search, if there is one.
    fn seek(&mut self) {
        if let (Some(Overlay::Finder(finder)), Some(snapshot)) = (
            self.overlays
                .iter()
                .rfind(|overlay| matches!(overlay, Overlay::Finder(_))),
            &self.snapshot,
        ) {
            self.effects.push_back(Effect::Background(Request::Search(
                snapshot.clone(),
                finder.question(),
            )));
        }
    }

    pub fn take(&mut self, step: Step) {
        match step {
            Step::Act(action) => self.act(action),
            Step::Work(job) => self.start(*job, false),
            Step::Open(overlay) => {
                self.overlays.push(*overlay);
                self.seek();
            }
            Step::Edit(editing) => self.effects.push_back(Effect::Edit(editing)),
            Step::Say(note) => self.say(note),
            Step::Fail(error) => self.message = Some(Message::Error(error)),
            Step::Rescan => self.rescan(),
            Step::Jump(..)
                if self
                    .snapshot
                    .as_ref()
                    .is_none_or(|snapshot| snapshot.scan != self.scans) =>
            {
                self.awaited = Some(step)
            }
            Step::Jump(real, tab, line) => {
                self.snapshot
                    .iter()
                    .for_each(|snapshot| self.tree.reveal(&real, snapshot));
                self.go_to(if tab.is_some() {
                    Pane::Prompt
                } else {
                    Pane::Skills
                });
                self.prompt.show(
                    tab.unwrap_or(self.prompt.tab),
                    line.filter(|_| tab == Some(Tab::Source)),
                );
            }
            Step::SetView(view) => {
                self.context.view = view;
                self.rescan();
                self.start(super::flows::reports::Job::Remember(view).into(), false);
            }
            Step::SetCapabilities(capabilities) => {
                self.context = self.context.clone().with_capabilities(capabilities);
                self.rescan();
            }
            Step::SetArguments(arguments) => {
                self.arguments.extend(
                    self.selected()
                        .map(|skill| (skill.file.real.clone(), arguments)),
                );
                self.prompt.show(Tab::Rendered, None);
            }
            Step::SetFilter(text) => self.tree.set_filter(text, self.snapshot.as_deref()),
            Step::SetOrder(order) => self.tree.set_order(order, self.snapshot.as_deref()),
            Step::Ran(real, outputs) => drop(self.outputs.insert(real, Arc::new(outputs))),
            Step::Counted(usage) => self.tree.usage = Some(usage),
            Step::EnterDemo(demo) => {
                let earlier = std::mem::replace(&mut self.context, demo.context.clone());
                self.demo = Some((demo, earlier));
                self.tree.set_order(Order::Name, self.snapshot.as_deref());
                self.rescan();
            }
            Step::Conflict { draft, base } => self
                .overlays
                .last_mut()
                .into_iter()
                .for_each(|form| form.conflict(&draft, &base)),
            Step::DropDraft => drop(self.overlays.pop()),
        }
    }

    pub fn start(&mut self, job: Job, from_form: bool) {
        let Some(snapshot) = self.snapshot.clone() else {
            return;
        };
        if !job.is_quick() && self.running.iter().any(|running| !running.is_quick) {
            return self.say(format!(
                "Other work is still going on. {} cancels it.",
                self.keymap.key(Action::Back)
            ));
        }
        self.jobs_started += 1;
        let task = Task::default();
        self.running.push(Running {
            number: self.jobs_started,
            task: task.clone(),
            progress: None,
            is_quick: job.is_quick(),
            from_form,
        });
        self.effects.push_back(Effect::Background(Request::Job(
            self.jobs_started,
            snapshot,
            Box::new(job),
            task,
        )));
    }

    fn finish(&mut self, number: u64, outcome: Result<Vec<Step>>) {
        let Some(done) = self
            .running
            .extract_if(.., |running| running.number == number)
            .next()
        else {
            return;
        };
        let steps = match outcome {
            Ok(steps) => steps,
            Err(error) if error.kind == ErrorKind::Cancelled => return self.say("Cancelled."),
            Err(error) if done.from_form => {
                return self
                    .overlays
                    .last_mut()
                    .into_iter()
                    .for_each(|form| form.fail(&error));
            }
            Err(error) => return self.take(Step::Fail(error)),
        };
        if done.from_form && !matches!(steps[..], [Step::Conflict { .. }]) {
            self.overlays.pop();
        }
        for step in steps {
            match step {
                Step::Open(_) if !done.is_quick && !done.from_form => {
                    self.held_back.push_back(step)
                }
                step => self.take(step),
            }
        }
        let warnings = done.task.warnings();
        if !warnings.is_empty() {
            self.say(warnings.join(" "));
        }
    }
}
