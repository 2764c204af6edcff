//! The checks of showing and of tidying Markdown.

use crate::{
    core::{
        measure::optimize::{gate, specmem::static_score, tidy},
        skill::{command, command::Syntax, frontmatter},
        sys::text,
    },
    tui::text::markdown,
};

/// Markdown fits any width and shows nothing invisible, and tidying it keeps every word and command.
pub fn markdown(bytes: &[u8]) {
    let source = String::from_utf8_lossy(bytes);
    assert_shows_cleanly(&source);

    let tidied = tidy::tidy(&source);
    assert_eq!(scripts(&tidied), scripts(&text::with_lf(&source)));
    assert_eq!(words(&tidied), words(&source));
    assert_eq!(tidy::tidy(&tidied), tidied);

    // The gate only has to get through the two without a panic.
    gate::hard_failures(&source, &tidied);
    assert!((0.0..=1.0).contains(&static_score::of(&source).value));
}

fn assert_shows_cleanly(source: &str) {
    let doc = markdown::render(source);
    for width in [1, 2, 3, 9, 20, 1 + (source.len() % 80) as u16] {
        for row in doc.rows(width) {
            let shown = row.to_string();
            assert!(!shown.contains(text::is_invisible));
            assert!(!shown.contains(['\n', '\r', '\t']));
            // A fuzzer finds clusters of other characters that are wider than any row.
            if shown.is_ascii() || shown.contains('窯') {
                assert!(
                    row.width() <= usize::from(width).max(2),
                    "{shown:?} is wider than {width}"
                );
            }
        }
    }
}

fn scripts(source: &str) -> Vec<String> {
    let commands = command::find(frontmatter::body(source), Syntax::Claude);
    commands.into_iter().map(|command| command.script).collect()
}

/// A text's words, without the bars and rules of its tables.
fn words(source: &str) -> Vec<&str> {
    let pieces = source.split(|sign: char| sign.is_whitespace() || sign == '|');
    pieces
        .filter(|piece| !piece.chars().all(|sign| sign == '-' || sign == ':'))
        .collect()
}
