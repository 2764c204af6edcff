//! Why a memory file does not do what its author thinks.

use super::{
    Memory, TierFile, TierState,
    document::{self, Document, HEADING},
    learning,
};
use crate::core::{
    skill::problem::{Code, FileProblem, Problem},
    sys::text::{self, Encoding},
};

impl Memory {
    /// What is wrong with the files, whichever skill reads them.
    pub(crate) fn problems(&self) -> Vec<FileProblem> {
        let mut problems = Vec::new();
        for file in &self.tiers {
            let unread = file.fault.as_ref().map(|fault| {
                Problem::new(
                    Code::MemoryUnreadable,
                    format!("the {} file was not read: {fault}", file.tier.label()),
                )
            });
            let own = if file.state == TierState::Winning {
                self.problems_of_winner(file)
            } else {
                Vec::new()
            };
            problems.extend(
                unread
                    .into_iter()
                    .chain(own)
                    .map(|problem| problem.in_file(&file.path)),
            );
        }
        problems
    }

    /// The highest file with learnings that a winner without any keeps from loading.
    pub(crate) fn masked_by_empty(&self) -> Option<&TierFile> {
        self.winner()
            .filter(|winner| winner.learnings.is_empty() && winner.fault.is_none())?;
        self.tiers
            .iter()
            .find(|file| file.state == TierState::Masked && !file.learnings.is_empty())
    }

    fn problems_of_winner(&self, file: &TierFile) -> Vec<Problem> {
        let masks = self.masked_by_empty().map(|masked| {
            let lost = text::count(masked.learnings.len(), "learning");
            Problem::new(
                Code::MemoryMasked,
                format!(
                    "the {} file has no learnings, yet masks {lost} in {}",
                    file.tier.label(),
                    masked.tier.label()
                ),
            )
        });
        let date = file
            .learnings
            .iter()
            .find(|learning| learning.ambiguous_date);
        let date = date.map(|learning| {
            Problem::new(
                Code::AmbiguousDate,
                "a date may be either day first or month first",
            )
            .at(learning.lines.start + 1)
        });
        misreading(&file.bytes)
            .into_iter()
            .chain(masks)
            .chain(date)
            .collect()
    }
}

/// Why the one-liner prints something else than the learnings, if it does.
pub(super) fn misreading(bytes: &[u8]) -> Option<Problem> {
    let utf8 = document::as_utf8(bytes);
    let document = Document::parse(&utf8);
    let printed = document::as_awk_reads(bytes);
    let line_where = |test: &dyn Fn(usize, &document::Line) -> bool| {
        document
            .lines
            .iter()
            .enumerate()
            .position(|(index, line)| test(index, line))
            .map(|index| index + 1)
    };
    let stray_bullet = line_where(&|_, line| learning::after_bullet(&line.text).is_some())
        .filter(|_| document.sections.is_empty());
    if text::with_lf(&String::from_utf8_lossy(&printed)).trim() == document.text().trim()
        && stray_bullet.is_none()
    {
        return None;
    }
    let is_heading = |index: usize| document.opens_section(index);
    let (cause, line) = if text::decode(bytes).encoding == Encoding::Utf16 {
        ("the file is UTF-16".to_owned(), Some(1))
    } else if let Some(line) = line_where(&|index, line| is_heading(index) && line.text != HEADING)
    {
        let written = &document.lines[line - 1].text;
        (
            if written.trim() == HEADING {
                "its heading has a space before or after it".into()
            } else {
                format!("its heading is \"{written}\", not \"{HEADING}\"")
            },
            Some(line),
        )
    } else if let Some(line) =
        line_where(&|index, line| is_heading(index) && line.bytes.starts_with(text::BOM))
    {
        (
            "a byte order mark (BOM) stands before its heading".into(),
            Some(line),
        )
    } else if let Some(line) = line_where(&|index, line| {
        (is_heading(index) || line.bytes.ends_with(b"\r")) && line.bytes.contains(&b'\r')
    }) {
        (
            format!(
                "its lines end with {}",
                if document.lines[line - 1].bytes.ends_with(b"\r") {
                    "CR"
                } else {
                    "CRLF"
                }
            ),
            Some(line),
        )
    } else if stray_bullet.is_some() {
        (format!("it has no \"{HEADING}\" heading"), stray_bullet)
    } else {
        (
            "a line in a code fence starts with \"## \"".into(),
            line_where(&|_, line| line.fenced && line.text.starts_with("## ")),
        )
    };
    let outcome = if printed.trim_ascii().is_empty() {
        "gets nothing from this file"
    } else {
        "misreads this file"
    };
    Some(
        Problem::new(
            Code::MemoryNotInjected,
            format!("the one-liner {outcome}: {cause}"),
        )
        .at(line),
    )
}
