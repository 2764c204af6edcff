//! Settling a merge hunk by hunk, side by side.

use crate::{
    core::{
        install::merge::{Disagreement, HunkChoice, Merge},
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::Sheet,
        jobs::{Job, Work},
        step::{Editing, Step},
        text::{Doc, span},
        theme,
    },
};

/// Something that holds a merge, and knows what follows each choice.
pub trait HoldsMerge: Clone + Send + Sync + 'static {
    fn merge(&mut self) -> Option<&mut Merge>;

    /// The step that asks the next question.
    fn go_on(self) -> Step;
}

/// A sheet with the next disagreement, and a key for each way to settle it.
pub fn sheet(
    title: String,
    holder: &impl HoldsMerge,
    next: &Disagreement,
    [left, right]: &[String; 2],
) -> Sheet {
    let mut doc = Doc::default();
    doc.line([
        span(&next.path.to_string_lossy(), theme::STRONG),
        span(&format!("  {} to settle", next.open), theme::QUIET),
    ]);
    doc.text(&next.context, theme::QUIET);
    doc.rule();
    doc.side_by_side(
        [&format!("left: {left}"), &format!("right: {right}")],
        [theme::TITLE; 2],
    );
    let sides =
        [&next.left, &next.right].map(|side| if side.is_empty() { "(nothing)" } else { side });
    doc.side_by_side(sides, [theme::WARNING, theme::GOOD]);

    let choose = |choice| Choose(holder.clone(), choice);
    let mut sheet = Sheet::new(title, doc)
        .button("l", "left", Step::work(choose(HunkChoice::Left)))
        .button("r", "right", Step::work(choose(HunkChoice::Right)));
    if next.is_lines {
        sheet = sheet.button("b", "both", Step::work(choose(HunkChoice::Both)));
    }
    if next.can_be_edited {
        sheet = sheet.button("e", "edit", Step::edit(choose(HunkChoice::Edit)));
    }
    sheet
}

/// Makes one choice. That is a job, unless it needs the editor.
struct Choose<H>(H, HunkChoice);

impl<H: HoldsMerge> Editing for Choose<H> {
    fn run(&self, env: &Env) -> Vec<Step> {
        let mut holder = self.0.clone();
        let failure = holder
            .merge()
            .and_then(|merge| merge.choose(env, self.1).err());
        [holder.go_on()]
            .into_iter()
            .chain(failure.map(Step::Fail))
            .collect()
    }
}

impl<H: HoldsMerge> Job for Choose<H> {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Ok(Editing::run(self, work.env()))
    }
}
