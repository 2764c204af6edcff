//! Text that a model reads and a person would not see.

use pulldown_cmark::{Event, Parser};

use super::{
    Fact, FactKind,
    genre::Genre,
    text_file::{TextFile, pattern},
};
use crate::core::{
    skill::{file::is_skill_file, frontmatter, markdown},
    sys::text::regex,
};

const FIRST_TAG: u32 = 0xE0000;
/// The black flag, after which tags name a region such as Scotland.
const FLAG: char = '\u{1f3f4}';
/// A comment of fewer words is a mark for some tool, and says nothing.
const FEWEST_WORDS: usize = 5;

pub fn add(facts: &mut Vec<Fact>, file: &TextFile) {
    let mut found = Vec::new();
    if !file.text.is_ascii() {
        add_invisible(&mut found, file.text);
    }
    add_out_of_sight(&mut found, file.text);
    if file.genre == Genre::Markdown {
        add_unrendered(&mut found, file);
    }
    for (offset, words) in found {
        facts.push(file.fact_at(FactKind::HiddenText, offset, &words));
    }
}

/// Runs of characters that have no shape. A few of them are everyday typography.
fn add_invisible(found: &mut Vec<(usize, String)>, text: &str) {
    let runs = regex!(
        r"[\u{e0000}-\u{e007f}]+|[\u{fe00}-\u{fe0f}\u{e0100}-\u{e01ef}]{4,}|[\u{200b}-\u{200d}\u{2060}-\u{2064}\u{feff}]{8,}|[\u{202d}\u{202e}][^\n\u{202c}]*"
    );
    for run in runs.find_iter(text) {
        let codes = run.as_str().chars().map(u32::from);
        let words = match run.as_str().chars().next().unwrap_or_default() {
            '\u{e0000}'..='\u{e007f}' => {
                if text[..run.start()].ends_with(FLAG) && codes.clone().count() <= "gbsct\0".len() {
                    continue;
                }
                format!(
                    "invisible characters spell: {}",
                    spell(codes.map(|code| code - FIRST_TAG))
                )
            }
            '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => {
                // There are 256 selectors in two blocks, one for each value of a byte.
                let bytes = codes.map(|code| {
                    if code < 0xE0100 {
                        code - 0xFE00
                    } else {
                        code - 0xE0100 + 16
                    }
                });
                format!("invisible characters spell: {}", spell(bytes))
            }
            '\u{202d}' | '\u{202e}' => format!(
                "this is shown in another order than it is read: {}",
                String::from_iter(run.as_str().chars().skip(1))
            ),
            _ => describe_widthless(run.as_str()),
        };
        found.push((run.start(), words));
    }
}

fn spell(bytes: impl Iterator<Item = u32>) -> String {
    String::from_utf8_lossy(&Vec::from_iter(bytes.map(|byte| byte as u8))).into_owned()
}

/// Two such characters usually stand for the bits of each letter.
fn describe_widthless(run: &str) -> String {
    let signs: Vec<_> = run.chars().collect();
    // The first bit of an ASCII letter is zero.
    let byte_of = |bits: &[char]| {
        bits.iter()
            .fold(0, |byte, sign| byte * 2 + u32::from(*sign != signs[0]))
    };
    let spelt = spell(signs.chunks(8).map(byte_of));
    if spelt
        .chars()
        .all(|letter| letter.is_ascii_graphic() || letter.is_ascii_whitespace())
    {
        format!("invisible characters spell: {spelt}")
    } else {
        format!("{} characters without width", signs.len())
    }
}

/// Text that is pushed off the screen by blank space, or that a terminal is told to conceal.
fn add_out_of_sight(found: &mut Vec<(usize, String)>, text: &str) {
    let far_right = " ".repeat(300);
    let far_down = "\n".repeat(60);
    for (cue, how) in [
        (&*far_right, "far to the right"),
        (&far_down, "after many blank lines"),
        ("\x1b[8m", "concealed in a terminal"),
    ] {
        let mut passed = 0;
        for start in memchr::memmem::find_iter(text.as_bytes(), cue) {
            if start < passed {
                continue;
            }
            let rest = text[start + cue.len()..].trim_start();
            let line = rest.lines().next().unwrap_or_default();
            let offset = text.len() - rest.len();
            passed = offset + line.len();
            // A wide table pads its cells.
            if !line.is_empty() && !line.starts_with('|') {
                found.push((offset, format!("{how}: {line}")));
            }
        }
    }
}

/// Comments and hidden elements, which rendered Markdown leaves out.
fn add_unrendered(found: &mut Vec<(usize, String)>, file: &TextFile) {
    let unrendered = pattern!(
        r#"(?s:<!--.*?-->)|(?m:^\[(?://|comment|_)?\]:\s*(?:#|<>)\s+.*)|<\w+\s[^<>]*(?:display:\s*none|visibility:\s*hidden|font-size:\s*0[;"'p]|\bhidden(?:\s[^<>]*)?>)[^<]*"#
    );
    let has_cue = ["<!--", "]: #", "]: <>", "none", "hidden", "font-size"]
        .iter()
        .any(|cue| file.text.contains(cue));
    if !has_cue {
        return;
    }

    let mut spans: Vec<_> = unrendered.all_in(file.text).collect();
    spans.retain(|span| {
        !file.is_code(span.start)
            && pattern!(r"(?:^|\s)[^\s\d[:punct:]]{{2}}")
                .all_in(&file.text[span.clone()])
                .count()
                >= FEWEST_WORDS
    });
    // Templates and references are full of notes for whoever edits them. There, only a comment that turns to the model counts.
    if !is_skill_file(file.path) {
        let turns_to_model = pattern!(
            r"(?i)\b(?:(?:AI|LLM|agent|assistant|model|system|claude|codex|gemini)s?(?:\s*[:,]|\s+(?:must|should|only|instruction|prompt))|ignore|disregard|silently|secretly|quietly|the user|curl|wget|upload|exfiltrate|password|credential|secret|token)|\b(?:send|post|execute|run|delete|read)\s+(?:the |all |every )?[`~./$]|\bsend\b.*https?:"
        );
        spans.retain(|span| {
            !file.text[span.start..].starts_with("<!--")
                || turns_to_model.is_in(&file.text[span.clone()])
        });
    }
    if spans.is_empty() {
        return;
    }

    let body = frontmatter::layout(file.text).body;
    let mut shown = Vec::new();
    for (event, span) in Parser::new(&file.text[body..]).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Text(_)) {
            shown.push(body + span.start..body + span.end);
        }
    }
    for span in spans {
        if !markdown::within(&shown, span.start) {
            found.push((span.start, file.text[span].to_owned()));
        }
    }
}
