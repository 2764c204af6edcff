//! The Prompt pane: which of its four tabs shows, and where the user is in it.

pub mod tabs;

use std::path::PathBuf;

use ratatui::buffer::Buffer;

use super::layout::Inside;
use crate::{
    core::sys::file,
    tui::{
        messages::Tab,
        screens::skills::detail::Detail,
        text::{Motion, Viewport},
    },
};

#[derive(Default)]
pub struct PromptPane {
    /// The tab that the user has chosen.
    pub tab: Tab,
    /// The tab whose text has been loaded, and that the viewport belongs to.
    loaded_tab: Tab,
    /// Whether an optimized text is to stand in for the source.
    pub wants_optimized: bool,
    pub viewport: Viewport,
    /// The selected file, or the line that was jumped to.
    cursor: Option<usize>,
    /// A line to show once the source has been loaded.
    wanted_line: Option<usize>,
}

impl PromptPane {
    /// Chooses a tab, and perhaps a line of it.
    pub fn show(&mut self, tab: Tab, line: Option<usize>) {
        self.tab = tab;
        self.wanted_line = line;
    }

    /// Chooses the tab `by` places after the present one, wrapping around.
    pub fn turn(&mut self, by: isize) {
        self.show(
            Tab::ALL[(self.tab as isize + by).rem_euclid(4) as usize],
            None,
        );
    }

    /// Goes back to the top.
    pub fn rewind(&mut self) {
        self.viewport = Viewport::default();
        self.cursor = None;
    }

    /// Notes that the text of a tab has come. Another tab than before starts at its top.
    pub fn note_loaded(&mut self, tab: Tab) {
        if self.loaded_tab != tab {
            self.loaded_tab = tab;
            self.rewind();
        }
    }

    pub fn go(&mut self, motion: Motion, detail: &Detail) {
        if self.loaded_tab == Tab::Files {
            self.cursor = Some(motion.move_cursor(
                self.cursor.unwrap_or(0),
                detail.files.len(),
                self.viewport.area.height,
            ));
            self.viewport.reveal();
        } else {
            self.cursor = None;
            self.viewport.go(motion);
        }
    }

    /// Selects the file at terminal row `y`. Returns whether there is one.
    pub fn select_file_at(&mut self, y: u16) -> bool {
        if self.loaded_tab == Tab::Files
            && let Some(file) = self.viewport.item_at(y)
        {
            self.cursor = Some(file);
            return true;
        }
        false
    }

    /// The selected file, on the files tab.
    pub fn selected_file(&self, detail: &Detail) -> Option<PathBuf> {
        let resource = detail.files.get(self.cursor.unwrap_or(0))?;
        Some(file::parent(detail.skill.path()).join(&resource.path))
    }

    /// The line at which an editor should open, on the source tab.
    pub fn line_in_view(&self) -> Option<usize> {
        match self.loaded_tab {
            Tab::Source => self.cursor.or(self.viewport.first_item()),
            Tab::Rendered | Tab::Files | Tab::Details => None,
        }
    }

    /// Draws the tab, and gives a remark for the border. `is_current` is false while another text is loading.
    pub fn draw(
        &mut self,
        detail: &Detail,
        is_current: bool,
        inside: Inside,
        buffer: &mut Buffer,
    ) -> String {
        if is_current && let Some(line) = self.wanted_line.take() {
            self.cursor = Some(line);
            self.viewport.reveal();
        }
        if self.loaded_tab == Tab::Files {
            self.cursor.get_or_insert(0);
        }
        self.viewport.draw(
            &detail.tab_doc,
            self.cursor,
            inside.area,
            inside.edge,
            buffer,
        );

        let version = if detail.shows_optimized {
            "optimized · "
        } else {
            ""
        };
        format!("{version}~{} tokens", detail.tokens)
    }
}
