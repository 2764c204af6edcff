//! Markdown as blocks, with each injected part marked by where it came from.

mod injected;
mod margins;
mod writer;

pub use writer::render;

use super::Doc;
use crate::{
    core::{
        inspect::render::{Origin, Part},
        sys::env::Env,
    },
    tui::theme,
};

/// What the labels of a prompt's parts depend on.
pub struct Setting<'a> {
    pub env: &'a Env,
    /// The key that runs the pending commands.
    pub run_key: &'a str,
}

/// Renders a prompt: the skill's text as Markdown with its injected parts, and in boxes what the
/// agent puts around it.
pub fn render_parts(setting: &Setting, parts: &[Part]) -> Doc {
    let mut doc = Doc::default();
    for run in parts.chunk_by(|left, right| is_frame(left) == is_frame(right)) {
        let source = injected::with_stand_ins(run);
        if source.trim().is_empty() {
            continue;
        }

        let rendered = if is_frame(&run[0]) {
            render_frame(&source)
        } else {
            writer::render_with_parts(&source, run, setting)
        };
        doc.gap();
        doc.nest(&[], rendered);
    }
    doc
}

/// Whether a part is what the agent puts around the skill.
fn is_frame(part: &Part) -> bool {
    part.origin == Origin::Frame
}

fn render_frame(source: &str) -> Doc {
    let mut inner = Doc::default();
    inner.text(source.trim_matches('\n'), theme::QUIET);
    injected::boxed("added by the agent", theme::QUIET, inner)
}
