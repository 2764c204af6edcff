//! Settling a merge hunk by hunk, at a prompt.

use crate::{
    cli::{Console, console::Stream},
    core::{
        install::merge::Merge,
        sys::{env::Env, outline::Tone},
    },
};

const COLUMN_WIDTH: usize = 48;

/// Asks about each disagreement, until all are settled or the user leaves one.
pub fn settle(env: &Env, console: &mut Console, merge: &mut Merge, [left, right]: &[String; 2]) {
    while let Some(next) = merge.next_disagreement() {
        console.toned(
            Stream::Err,
            Tone::Warning,
            &format!("\n{}, with {} to settle", next.path.display(), next.open),
        );
        for line in next.context.lines() {
            console.toned(Stream::Err, Tone::Quiet, line);
        }
        print_side_by_side(
            console,
            Tone::Quiet,
            &format!("left: {left}"),
            &format!("right: {right}"),
        );
        print_side_by_side(console, Tone::Plain, &next.left, &next.right);

        let both = if next.is_lines { "both/" } else { "" };
        let edit = if next.can_be_edited { "edit/" } else { "" };
        let Ok(choice) = console
            .prompt(&format!("Keep which? [left/right/{both}{edit}SKIP]"))
            .parse()
        else {
            return;
        };
        if let Err(error) = merge.choose(env, choice) {
            console.error(&error);
        }
    }
}

fn print_side_by_side(console: &mut Console, tone: Tone, left: &str, right: &str) {
    let [left, right] = [left, right].map(|side| {
        let mut rows: Vec<String> = Vec::new();
        for line in side.lines() {
            let signs: Vec<_> = line.replace('\t', "    ").chars().chain([' ']).collect();
            rows.extend(signs.chunks(COLUMN_WIDTH).map(String::from_iter));
        }
        rows
    });
    for row in 0..left.len().max(right.len()) {
        let [left, right] = [&left, &right].map(|side| side.get(row).map_or("", String::as_str));
        console.toned(
            Stream::Err,
            tone,
            &format!("{left:COLUMN_WIDTH$} │ {right}"),
        );
    }
}
