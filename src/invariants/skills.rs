//! The checks of reading, repairing and rendering a SKILL.md.

use std::path::Path;

use super::{ENV, file_and_typed};
use crate::core::{
    agent::{Skill, View},
    author::{split, split::Halves},
    inspect::render::Prompt,
    skill::{
        command,
        command::Syntax,
        file::SkillFile,
        fix, frontmatter,
        header::{Header, Kind},
        lint, sections,
        yaml::Yaml,
    },
    sys::text,
};

/// How many of a text's sections are tried.
const MOST_SECTIONS: usize = 8;

/// Any file is read, the quick way gives what the full parser gives, and a repair leaves the body alone.
pub fn frontmatter(bytes: &[u8]) {
    let file = SkillFile::parse(Path::new("kiln/SKILL.md").into(), Kind::Skill, bytes);
    let source = text::decode(bytes).text;
    lint::thorough(&source, |_| false);

    for yaml in source.split_inclusive('\n').chain([&*source]) {
        if let Some(flat) = Yaml::parse_flat(yaml) {
            assert_eq!(Ok(flat), Yaml::parse_fully(yaml));
        }
    }

    let repaired = fix::repair(bytes, Kind::Skill, "kiln");
    assert!(
        text::decode(&repaired)
            .text
            .ends_with(frontmatter::body(&source))
    );
    if file.header.problems.is_empty() {
        assert_eq!(repaired, bytes);
        let description = "New: \"words\" #1";
        if let Some(reworded) = fix::with_description(&source, description) {
            assert_eq!(Header::of_text(&reworded).description, description);
        }
    }
}

/// Every view renders any body with any arguments, and an argument never becomes shell code that would run.
pub fn commands(bytes: &[u8]) {
    let (file, arguments) = file_and_typed(bytes);
    let source = String::from_utf8_lossy(file);
    for syntax in [Syntax::Spaced, Syntax::Claude, Syntax::Anywhere] {
        for pair in command::find(&source, syntax).windows(2) {
            assert!(pair[0].span.end <= pair[1].span.start);
        }
    }

    let render = |view, arguments| {
        let skill = Skill::loose(&ENV.folder().join("kiln/SKILL.md"), view);
        Prompt::of_text(&ENV, &skill, file, arguments)
    };
    assert_eq!(
        render(View::All, &arguments).pending(),
        render(View::All, "").pending()
    );

    // The properties type "pwned;" as an argument, and a fuzzer might put it into the file too.
    let file_could_have_it = source.contains("pw");
    for view in View::every() {
        let prompt = render(view, &arguments);
        let would_run_it = prompt
            .pending()
            .iter()
            .any(|script| script.contains("pwned;"));
        assert!(file_could_have_it || !would_run_it);
    }
}

/// Moving any section out keeps every word of the skill, in one file or the other.
pub fn splits(bytes: &[u8]) {
    let source = String::from_utf8_lossy(bytes);
    let count_words = |text: &str| text.matches("word").count();
    for section in sections::of(&source).iter().take(MOST_SECTIONS) {
        if split::obstacle(&source, section).is_none() {
            let halves = Halves::of(
                &source,
                section,
                "SKILL.md".into(),
                "references/a.md".into(),
                None,
            );
            // A word in an address may be a folder that the new address does not pass through.
            if !source.contains("..") {
                assert!(
                    count_words(&halves.kept) + count_words(&halves.moved) >= count_words(&source)
                );
            }
            assert!(
                halves
                    .kept
                    .starts_with(&source[..frontmatter::layout(&source).body])
            );
        }
    }
}
