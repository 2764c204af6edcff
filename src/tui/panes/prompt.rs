//! The Prompt pane and its four tabs.

use std::path::PathBuf;

use ratatui::{buffer::Buffer, layout::Rect};

use crate::{
    core::{
        deck::{Deck, details::Details},
        host::Skill,
        render::Prompt,
        skill::resources::{self, Resource},
        sys::{env::Env, error::Result, file, text},
        usage::Uses,
    },
    tui::{
        text::{Doc, Motion, Viewport, markdown, span},
        theme,
        workers::Detail,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tab {
    #[default]
    Rendered,
    Source,
    Files,
    Details,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Rendered, Self::Source, Self::Files, Self::Details];
}

#[derive(Default)]
pub struct PromptPane {
    pub tab: Tab,
    pub shows_optimized: bool,
    pub viewport: Viewport,
    /// The selected file, or the line that was jumped to.
    cursor: Option<usize>,
    /// The tab that the viewport belongs to.
    drawn: Tab,
    /// A line to show once the source has been loaded.
    wanted_line: Option<usize>,
}

impl PromptPane {
    fn rewind(&mut self) {
        (self.viewport, self.cursor) = (Viewport::default(), None);
    }

    pub fn show(&mut self, tab: Tab, line: Option<usize>) {
        (self.tab, self.wanted_line) = (tab, line);
    }

    pub fn turn(&mut self, by: isize) {
        self.show(
            Tab::ALL[(self.tab as isize + by).rem_euclid(4) as usize],
            None,
        );
    }

    pub fn go(&mut self, motion: Motion, detail: &Detail) {
        if self.drawn == Tab::Files {
            self.cursor = Some(motion.applied(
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

    /// Says whether a file was clicked.
    pub fn click(&mut self, row: u16) -> bool {
        self.viewport
            .item_at(row)
            .filter(|_| self.drawn == Tab::Files)
            .inspect(|file| self.cursor = Some(*file))
            .is_some()
    }

    pub fn file(&self, detail: &Detail) -> Option<PathBuf> {
        detail
            .files
            .get(self.cursor.unwrap_or(0))
            .map(|resource| file::parent(detail.skill.path()).join(&resource.path))
    }

    /// Where an editor should open.
    pub fn line(&self) -> Option<usize> {
        self.cursor
            .or(self.viewport.first_item())
            .filter(|_| self.drawn == Tab::Source)
    }

    /// Called when a skill's text has arrived.
    pub fn arrive(&mut self, tab: Tab, is_other_skill: bool) {
        if std::mem::replace(&mut self.drawn, tab) != tab || is_other_skill {
            self.rewind();
        }
    }

    /// Gives the remark for the border.
    pub fn draw(
        &mut self,
        detail: &Detail,
        is_current: bool,
        area: Rect,
        edge: u16,
        buffer: &mut Buffer,
    ) -> String {
        if let Some(line) = self.wanted_line.take_if(|_| is_current) {
            self.cursor = Some(line);
            self.viewport.reveal();
        }
        self.viewport.draw(
            &detail.doc,
            self.cursor.or((self.drawn == Tab::Files).then_some(0)),
            area,
            edge,
            buffer,
        );
        format!(
            "{}~{} tokens",
            if detail.shows_optimized {
                "optimized · "
            } else {
                ""
            },
            detail.tokens
        )
    }
}

pub fn rendered(env: &Env, skill: &Skill, prompt: &Result<Prompt>, shows_optimized: bool) -> Doc {
    let mut doc = Doc::default();
    doc.line([
        span(skill.name(), theme::STRONG),
        span(
            &format!(
                "  {}",
                text::shorten(&text::one_line(skill.description()), 320)
            ),
            theme::QUIET,
        ),
    ]);
    let mut warn = |text: String, remedy: Option<String>| {
        doc.hanging(
            [span("! ", theme::WARNING)],
            [
                span(&text, theme::WARNING),
                span(&format!("  {}", remedy.unwrap_or_default()), theme::QUIET),
            ],
        )
    };
    if shows_optimized {
        warn(
            "This is the optimized text. Agents load only the source until it is promoted.".into(),
            None,
        );
    }
    if let Some(reason) = skill.reason(env).filter(|_| prompt.is_ok()) {
        warn(
            format!("{}: {}.", skill.status(), reason.text),
            reason.remedy,
        );
    }
    skill.contested.iter().for_each(|host| {
        warn(
            format!("{} picks another copy of this name.", host.title()),
            Some("The details tab says which.".into()),
        )
    });
    prompt
        .iter()
        .filter_map(Prompt::aborted)
        .for_each(|cause| warn(cause, None));
    let errors = skill
        .problems()
        .into_iter()
        .filter(|problem| problem.is_error());
    errors
        .chain(
            prompt
                .iter()
                .flat_map(|prompt| prompt.warnings().iter().take(4).cloned()),
        )
        .for_each(|problem| doc.problem(&problem));
    doc.rule();
    match prompt {
        Ok(prompt) => doc.nest(&[], markdown::render_parts(env, prompt.parts())),
        Err(error) => doc.error(error),
    }
    doc
}

pub fn files(files: &[Resource]) -> Doc {
    let mut doc = Doc::default();
    for (index, resource) in files.iter().enumerate() {
        let remark = resource.link.as_ref().map_or_else(
            || {
                if resource.executable {
                    "  executable"
                } else {
                    ""
                }
                .to_owned()
            },
            |target| format!("  → {}", target.display()),
        );
        let name = [
            span(&resource.path.to_string_lossy(), theme::PLAIN),
            span(&remark, theme::WARNING),
        ];
        doc.item(index, |doc| {
            doc.hanging(
                [span(
                    &format!("{:>9}  ", text::size(resource.size)),
                    theme::QUIET,
                )],
                name,
            )
        });
    }
    if files.len() == resources::LIST_LIMIT {
        doc.text("The list stops here.", theme::QUIET);
    }
    doc
}

/// `uses` is `None` until the transcripts have been read.
pub fn details(deck: &Deck, skill: &Skill, uses: Option<Option<Uses>>) -> Doc {
    let (mut doc, details) = (Doc::default(), Details::of(deck, skill));
    let mut sections = details.outline(deck);
    uses.into_iter()
        .for_each(|uses| sections[0].row("usage", Uses::describe(uses)));
    doc.sections(&sections);
    for rival in details
        .rivals
        .iter()
        .filter(|rival| !rival.drift.is_empty())
    {
        doc.heading(&format!(
            "From this copy to {}",
            deck.env().short(rival.skill.path())
        ));
        doc.diff(&rival.drift);
    }
    doc
}
