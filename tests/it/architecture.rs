//! The rules of `docs/architecture.md` that the compiler does not enforce.

use std::{collections::BTreeSet, fs, path::Path};

use regex::Regex;

/// One source file's code, without its comments and its tests.
struct Source {
    path: String,
    code: String,
}

/// Each file of a module, whether that is one file or a folder.
fn sources(module: &str) -> Vec<Source> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(module);
    let mut paths = vec![folder.with_extension("rs")];
    for entry in walkdir::WalkDir::new(&folder).into_iter().flatten() {
        paths.push(entry.into_path());
    }

    let mut sources = Vec::new();
    for path in paths {
        if let Ok(text) = fs::read_to_string(&path) {
            sources.push(Source {
                path: path.display().to_string(),
                code: code_in(&text),
            });
        }
    }
    assert!(!sources.is_empty(), "there is no module {module}");
    sources
}

/// Gives the text of a source file without its comment lines and its tests.
fn code_in(text: &str) -> String {
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = before_tests.split_inclusive('\n');
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect()
}

/// The modules of the core, lowest first, as its `mod.rs` lists them.
fn layers() -> Vec<String> {
    let list = &sources("core/mod")[0].code;
    let declaration = Regex::new(r"pub mod (\w+);").unwrap();
    declaration
        .captures_iter(list)
        .map(|found| found[1].to_owned())
        .collect()
}

#[track_caller]
fn assert_none_has(module: &str, pattern: &str) {
    let banned = Regex::new(pattern).unwrap();
    for Source { path, code } in sources(module) {
        let found = banned.find(&code).map(|found| found.as_str());
        assert_eq!(found, None, "in {path}");
    }
}

#[test]
fn the_core_neither_prints_nor_reads_the_process_environment() {
    assert_none_has(
        "core",
        r"print(ln)?!|io::std(out|err)|env::(var|current_dir)",
    );
    assert_none_has("core", r"ratatui|crossterm|\b(clap|tui|cli)::");
}

#[test]
fn the_core_names_no_command_and_no_flag() {
    assert_none_has(
        "core",
        r"`(skilldeck|memory|hook|check|undo|update|show)[ `]",
    );
    assert_none_has(
        "core",
        r"[ `]--(force|agent|fix|list|project|yes|resolve|candidate|tier|root)\b",
    );
}

#[test]
fn the_front_ends_do_not_know_each_other() {
    assert_none_has("cli", r"\btui::");
    assert_none_has("tui", r"\bcli::");
}

/// The names of the types and traits that a module defines with this visibility.
fn types_in(module: &str, visibility: &str) -> Vec<String> {
    let definition = format!(r"(?m)^{visibility}(?:struct|enum|trait) (\w+)");
    let definition = Regex::new(&definition).unwrap();
    let mut names = Vec::new();
    for Source { path, code } in sources(module) {
        // Each agent's profile reuses the same few type names.
        if !path.contains("/profiles/") && !path.ends_with("no_encoder.rs") {
            names.extend(
                definition
                    .captures_iter(&code)
                    .map(|found| found[1].to_owned()),
            );
        }
    }
    names
}

/// An `impl` on a core type would let the core call front-end code without importing it.
#[test]
fn a_front_end_implements_nothing_for_the_core() {
    let implementation =
        Regex::new(r"(?m)^impl(?:<.*?>)? (?:(?:\w+::)*(\w+)\S* for )?(?:Box<dyn |\w+::)*(\w+)")
            .unwrap();
    for front_end in ["cli", "tui"] {
        let own = types_in(front_end, r"(?:pub\S* )?");
        for Source { path, code } in sources(front_end) {
            for found in implementation.captures_iter(&code) {
                let mut names = found.iter().skip(1).flatten();
                let is_own = names.any(|name| own.iter().any(|own| own == name.as_str()));
                assert!(is_own, "{} in {path}", &found[0]);
            }
        }
    }
}

#[test]
fn no_two_public_types_of_the_core_share_a_name() {
    // A use case's `Request` is always named with its module, as in `add::Request`.
    let mut seen = BTreeSet::new();
    for name in types_in("core", "pub ") {
        assert!(name == "Request" || seen.insert(name.clone()), "{name}");
    }
}

#[test]
fn flows_do_not_import_screens() {
    assert_none_has("tui/flows", r"\bscreens\b");
    assert_none_has("tui/dialogs", r"\b(screens|flows)\b");
}

/// The modules of the core that this code names, in whatever way its imports are grouped.
fn layers_named_in(code: &str) -> Vec<&str> {
    let mut layers = Vec::new();
    for (start, prefix) in code.match_indices("core::") {
        let ends_another_word = code[..start].ends_with(is_word_character);
        if ends_another_word {
            continue;
        }

        let path = &code[start + prefix.len()..];
        let Some(group) = path.strip_prefix('{') else {
            layers.push(first_word(path));
            continue;
        };

        layers.push(first_word(group));
        let mut depth = 0;
        for (offset, character) in group.char_indices() {
            match character {
                '{' => depth += 1,
                '}' if depth == 0 => break,
                '}' => depth -= 1,
                ',' if depth == 0 => layers.push(first_word(&group[offset + 1..])),
                _ => {}
            }
        }
    }
    layers.retain(|layer| !layer.is_empty());
    layers
}

fn first_word(text: &str) -> &str {
    text.trim_start()
        .split(|character| !is_word_character(character))
        .next()
        .unwrap_or_default()
}

#[test]
fn imports_are_found_however_they_are_grouped() {
    let code = "use crate::core::{a, b::{x, y}};\nuse crate::{core::{\n    c::z,\n    d,\n}};\ncrate::core::e::f();";
    assert_eq!(layers_named_in(code), ["a", "b", "c", "d", "e"]);
}

#[test]
fn imports_in_the_core_run_one_way() {
    let layers = layers();
    assert!(layers.len() > 10);
    for (rank, layer) in layers.iter().enumerate() {
        for Source { path, code } in sources(&format!("core/{layer}")) {
            for named in layers_named_in(&code) {
                assert!(
                    layers[..=rank].iter().any(|lower| lower == named),
                    "{path} imports {named}, which is not below {layer}"
                );
            }
        }
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
