//! What must hold for any input of each parser. The seeded properties and the fuzzer both call these.

#[cfg(test)]
mod properties;

use std::{path::Path, sync::LazyLock};

use crate::{
    core::{
        host::{Skill, View},
        install::{
            archive,
            source::{self, Location, Source},
        },
        learn::remarks,
        memory::{
            document::{self, Document},
            learning, splice,
        },
        optimize::{gate, score, tidy},
        render::{Origin, Prompt},
        skill::{
            command::{self, Syntax},
            file::SkillFile,
            fix, frontmatter,
            header::{Header, Kind},
            lint,
            yaml::Yaml,
        },
        sys::{env::Env, task::Task, text},
        transcript::{self, Cursor},
    },
    tui::text::markdown,
};

/// An empty home and project. Its folder is deleted at once, so nothing can be read from it or written to it.
static ENV: LazyLock<Env> = LazyLock::new(|| {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    Env::new(
        folder.path(),
        [
            ("HOME", folder.path()),
            ("SKILLDECK_SYSTEM_DIR", folder.path()),
        ],
    )
    .expect("it exists")
});

/// The fuzzer's input is one text; a NUL divides it where two are needed.
fn halves(bytes: &[u8]) -> (&[u8], String) {
    let (first, second) = bytes.split_at(
        bytes
            .iter()
            .position(|byte| *byte == 0)
            .unwrap_or(bytes.len()),
    );
    (
        first,
        String::from_utf8_lossy(second.get(1..).unwrap_or_default()).into_owned(),
    )
}

/// Any file is read, the quick way as the parser reads it, and a repair leaves its body alone.
pub fn frontmatter(bytes: &[u8]) {
    let (file, decoded) = (
        SkillFile::parse(Path::new("kiln/SKILL.md").into(), Kind::Skill, bytes),
        text::decode(bytes),
    );
    lint::thorough(&decoded.text, &file.header, |_| false);
    for text in decoded.text.split_inclusive('\n').chain([&*decoded.text]) {
        assert!(Yaml::parse_flat(text).is_none_or(|flat| Ok(flat) == Yaml::parse_fully(text)));
    }
    let repaired = fix::repair(bytes, Kind::Skill, "kiln");
    assert!(
        text::decode(&repaired)
            .text
            .ends_with(frontmatter::body(&decoded.text))
    );
    if file.header.problems.is_empty() {
        assert_eq!(repaired, bytes);
        let reworded = fix::with_description(&decoded.text, "New: \"words\" #1");
        assert!(
            reworded.is_none_or(
                |reworded| Header::of_text(&reworded).description == "New: \"words\" #1"
            )
        );
    }
}

/// Adding, editing and removing change no byte outside the Learnings sections.
pub fn learnings(bytes: &[u8]) {
    let (file, typed) = halves(bytes);
    let file = &*document::as_utf8(file);
    let outside = |bytes: &[u8]| {
        let document = Document::parse(bytes);
        let inside: Vec<_> = document.inside().collect();
        let kept = document
            .lines
            .iter()
            .enumerate()
            .filter(|(index, _)| !inside.contains(index));
        // A last line that had no end gets one when something is put after it.
        kept.flat_map(|(_, line)| line.bytes)
            .copied()
            .collect::<Vec<u8>>()
            .trim_ascii_end()
            .to_vec()
    };
    let document = Document::parse(file);
    assert_eq!(splice::rewrite(file, "kiln", &document.text()), file);
    let added = splice::append(
        file,
        "kiln",
        splice::bullet(&format!("{typed} last words"), None),
    );
    assert!(Document::parse(&added).text().contains("last words"));
    let rewritten = splice::rewrite(file, "kiln", &typed);
    if document.sections.is_empty() {
        assert!(added.starts_with(file) && rewritten.starts_with(file));
    } else {
        assert_eq!(outside(&added), outside(file));
        let mut rest = rewritten.iter();
        assert!(
            outside(file)
                .iter()
                .all(|byte| rest.any(|other| other == byte))
        );
    }
    for learning in learning::all(&document) {
        assert!(
            learning
                .lines
                .clone()
                .all(|line| document.inside().any(|inside| inside == line))
        );
        assert!(splice::remove(file, learning.lines).len() < file.len());
    }
    let (repaired, words) = (splice::repair(file), |text: &str| {
        text::one_line(&text.replace('\u{feff}', ""))
    });
    if !document.sections.is_empty() {
        assert_eq!(
            words(&String::from_utf8_lossy(&document::as_awk_reads(&repaired))),
            words(&document.text())
        );
    }
}

/// Every view renders any body with any arguments, and in the `all` view arguments never change a command.
pub fn commands(bytes: &[u8]) {
    let (body, arguments) = halves(bytes);
    for syntax in [Syntax::Spaced, Syntax::Claude, Syntax::Anywhere] {
        assert!(
            command::find(&String::from_utf8_lossy(body), syntax)
                .windows(2)
                .all(|pair| pair[0].span.end <= pair[1].span.start)
        );
    }
    let render = |view, arguments| {
        Prompt::of_text(
            &ENV,
            &Skill::loose(&ENV.project().join("kiln/SKILL.md"), view),
            body,
            arguments,
        )
    };
    assert_eq!(
        render(View::All, &arguments).pending(),
        render(View::All, "").pending()
    );
    for prompt in View::every().map(|view| render(view, &arguments)) {
        let is_smuggled = |part: &&crate::Part| matches!(&part.origin, Origin::Pending(script) if script.contains("pwned;"));
        assert!(
            String::from_utf8_lossy(body).contains("pw")
                || !prompt.parts().iter().any(|part| is_smuggled(&part))
        );
    }
}

/// No source is an option for git, and no path of a source or an archive leaves it.
pub fn sources(bytes: &[u8]) {
    if let Ok(parsed) = Source::parse(&ENV, &String::from_utf8_lossy(bytes)) {
        assert!(source::stays_inside(&parsed.subpath));
        if let Location::Git { url, reference } = &parsed.location {
            assert!(
                !url.starts_with('-')
                    && reference.as_ref().is_none_or(|name| !name.starts_with('-'))
            );
        }
    }
    if let Some(Ok(tree)) = archive::read(bytes, "any.zip".as_ref()) {
        assert!(tree.0.keys().all(|path| source::stays_inside(path)));
    }
}

/// Reading on from a cursor gives what one reading gives, and a finding quotes only what was said.
pub fn transcripts(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    let read = |bytes: &[u8], from: &Cursor, events: &mut Vec<_>| {
        std::fs::write(file.path(), bytes).expect("it can be written");
        transcript::read(file.path(), from, &Task::default(), |_, event| {
            events.push(event)
        })
        .expect("it can be read")
    };
    let (mut whole, mut in_parts) = (Vec::new(), Vec::new());
    read(bytes, &Cursor::default(), &mut whole);
    let cut = bytes[..bytes.len() / 2]
        .iter()
        .rposition(|byte| *byte == b'}')
        .unwrap_or(0);
    let cursor = read(&bytes[..cut], &Cursor::default(), &mut in_parts);
    read(bytes, &cursor, &mut in_parts);
    assert!(in_parts.len() >= whole.len());
    let said = String::from_utf8_lossy(bytes);
    assert!(remarks::find(&said).iter().all(|remark| {
        remark
            .quote
            .split_whitespace()
            .all(|word| said.contains(word))
    }));
}

/// Markdown fits any width and shows nothing invisible, and tidying it keeps every word and command.
pub fn markdown(bytes: &[u8]) {
    let source = String::from_utf8_lossy(bytes);
    let doc = markdown::render(&source);
    for width in [1, 2, 3, 9, 20, 1 + (bytes.len() % 80) as u16] {
        for row in doc.rows(width) {
            let shown = row.to_string();
            assert!(!shown.contains(text::is_invisible) && !shown.contains(['\n', '\r', '\t']));
            assert!(
                row.width() <= usize::from(width).max(2)
                    || !shown.is_ascii() && !shown.contains('窯'),
                "{shown:?} is wider than {width}"
            );
        }
    }
    let tidied = tidy::tidy(&source);
    let scripts = |text: &str| {
        command::find(frontmatter::body(text), Syntax::Claude)
            .into_iter()
            .map(|command| command.script)
            .collect::<Vec<_>>()
    };
    assert_eq!(scripts(&tidied), scripts(&text::with_lf(&source)));
    let words = |text: &str| -> Vec<String> {
        let pieces = text.split(|c: char| c.is_whitespace() || c == '|');
        let is_table_rule = |word: &str| word.chars().all(|c| c == '-' || c == ':');
        pieces
            .filter(|word| !is_table_rule(word))
            .map(str::to_owned)
            .collect()
    };
    assert_eq!(words(&tidied), words(&source));
    assert_eq!(tidy::tidy(&tidied), tidied);
    gate::hard_failures(&source, &tidied);
    assert!((0.0..=1.0).contains(&score::score(&source).value));
}
