//! Asking for what the Sources screen lacks, and taking it in.

use std::sync::Arc;

use super::{Row, SourcesScreen};
use crate::{
    core::{inspect::search::available::OfferId, sys::error::Result},
    tui::{
        app::App,
        sources_overview::{Loaded, SourcesOverview},
        step::Event,
        text::{Doc, Viewport},
        workers::{Request, catch_panic},
    },
};

fn request(app: &mut App, load: impl FnOnce() -> Loaded + Send + 'static) {
    app.request(Request::load(move || Event::SourcesLoaded(load())));
}

impl SourcesScreen {
    pub(super) fn request_loads(&mut self, app: &mut App) {
        let Some(snapshot) = app.snapshot.clone() else {
            return;
        };
        if self.loading.begins(snapshot.id) {
            let snapshot = snapshot.clone();
            request(app, move || {
                Loaded::Overview(catch_panic(|| SourcesOverview::load(&snapshot)))
            });
        }

        let Some(overview) = self.overview.clone() else {
            return;
        };
        if let Some(Row::Skill(place)) = self.list.selected()
            && self.reading.begins(place)
        {
            let overview = overview.clone();
            let snapshot = snapshot.clone();
            request(app, move || {
                Loaded::Text(
                    catch_panic(|| Ok(overview.body_of(place, &snapshot.keymap)))
                        .unwrap_or_default(),
                )
            });
        }

        if let Some(source) = self.entered
            && self.reviewing.begins(source)
        {
            let overview = overview.clone();
            request(app, move || {
                Loaded::Grave(catch_panic(|| Ok(overview.grave_in(source))).unwrap_or_default())
            });
        }
        let Some(query) = self.query().map(str::to_owned) else {
            return;
        };
        if self.searching.begins(query.clone()) {
            let overview = overview.clone();
            request(app, move || {
                Loaded::Matches(catch_panic(|| overview.search(&query)))
            });
        }
        if self.preparing.begins(()) {
            request(app, move || {
                catch_panic(|| {
                    overview.prepare_meaning(&snapshot);
                    Ok(())
                })
                .ok();
                Loaded::Meaning
            });
        }
    }

    pub fn adopt(&mut self, loaded: Loaded) -> Result<()> {
        match loaded {
            Loaded::Overview(overview) => {
                self.loading.end();
                self.error = overview.as_ref().err().cloned();
                if let Ok(overview) = overview {
                    self.adopt_overview(overview);
                }
            }
            Loaded::Matches(matches) => {
                if self.searching.end().is_some() {
                    self.matches = matches?;
                    self.rebuild();
                }
            }
            Loaded::Text(body) => self.adopt_text(body),
            Loaded::Grave(grave) => {
                if self.reviewing.end().is_some() {
                    self.grave = grave;
                }
            }
            Loaded::Meaning => {
                self.preparing.end();
                // The search is repeated by meaning only while the user is typing, so that rows do not move as they
                // choose.
                if self.list.is_typing {
                    self.searching.withdraw();
                }
            }
        }
        Ok(())
    }

    fn adopt_text(&mut self, body: Doc) {
        if let Some(place) = self.reading.end().copied() {
            if self.body.as_ref().is_none_or(|(shown, _)| *shown != place) {
                self.viewport = Viewport::default();
            }
            self.body = Some((place, body));
        }
    }

    /// Carries the open source, the cursor and the marks over to a new overview.
    fn adopt_overview(&mut self, overview: Arc<SourcesOverview>) {
        let mut selected = self.list.selected();
        if let Some(earlier) = self.overview.replace(overview.clone()) {
            let new_position = |source: usize| overview.position_of(&earlier.sources()[source]);
            let new_place = |place: &OfferId| overview.place_of(&earlier, *place);
            self.entered = self.entered.and_then(new_position);
            self.marked = self.marked.iter().filter_map(new_place).collect();
            self.grave = self.grave.iter().filter_map(new_place).collect();
            self.matches = self.matches.iter().filter_map(new_place).collect();
            self.body = self
                .body
                .take()
                .and_then(|(place, body)| Some((new_place(&place)?, body)));
            selected = match selected {
                Some(Row::Source(source)) => new_position(source).map(Row::Source),
                Some(Row::Skill(place)) => new_place(&place).map(Row::Skill),
                other => other,
            };
        }
        self.searching.withdraw();
        self.reading.withdraw();
        self.preparing.withdraw();
        self.reviewing.withdraw();
        self.rebuild();
        self.list.select(|row| Some(*row) == selected);

        if let Some(awaited) = &self.awaited
            && let Some(source) = overview
                .sources()
                .iter()
                .position(|known| known.source == *awaited)
        {
            self.awaited = None;
            self.enter(source);
        }
    }
}
