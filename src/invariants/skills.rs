//! The checks of reading, repairing and rendering a SKILL.md.

use std::path::Path;

use super::{ENV, file_and_typed};
use crate::core::{
    host::{Skill, View},
    render::Prompt,
    skill::{
        command::{self, Syntax},
        file::SkillFile,
        fix, frontmatter,
        header::{Header, Kind},
        lint,
        yaml::Yaml,
    },
    sys::text,
};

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
        let skill = Skill::loose(&ENV.project().join("kiln/SKILL.md"), view);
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
