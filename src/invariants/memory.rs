//! The checks of editing a memory file.

use super::file_and_typed;
use crate::core::{
    learn::memory::{document, document::Document, learning, splice},
    sys::text,
};

/// Adding, editing, removing and repairing change no byte outside the Learnings sections.
pub fn learnings(bytes: &[u8]) {
    let (file, typed) = file_and_typed(bytes);
    let file = &*document::as_utf8(file);
    let document = Document::parse(file);
    assert_eq!(splice::rewrite(file, "kiln", &document.text()), file);

    let bullet = splice::bullet(&format!("{typed} last words"), None);
    let added = splice::append(file, "kiln", bullet);
    assert!(Document::parse(&added).text().contains("last words"));

    let rewritten = splice::rewrite(file, "kiln", &typed);
    let repaired = splice::repair(file);
    if document.sections.is_empty() {
        assert!(added.starts_with(file) && rewritten.starts_with(file));
    } else {
        assert_eq!(outside_sections(&added), outside_sections(file));
        assert!(holds_in_order(&rewritten, &outside_sections(file)));
        let loaded = document::as_awk_reads(&repaired);
        assert_eq!(
            words(&String::from_utf8_lossy(&loaded)),
            words(&document.text())
        );
    }

    for learning in learning::all(&document) {
        for line in learning.lines.clone() {
            assert!(document.inside().any(|inside| inside == line));
        }
        assert!(splice::remove(file, learning.lines).len() < file.len());
    }
}

fn outside_sections(file: &[u8]) -> Vec<u8> {
    let document = Document::parse(file);
    let inside: Vec<_> = document.inside().collect();
    let mut outside = Vec::new();
    for (index, line) in document.lines.iter().enumerate() {
        if !inside.contains(&index) {
            outside.extend_from_slice(line.bytes);
        }
    }
    // A last line that had no end gets one when something is put after it.
    outside.trim_ascii_end().to_vec()
}

/// Whether `whole` has every byte of `part` in that order, perhaps with others between.
fn holds_in_order(whole: &[u8], part: &[u8]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|byte| rest.any(|other| other == byte))
}

fn words(text: &str) -> String {
    text::one_line(&text.replace('\u{feff}', ""))
}
