//! The rules of `docs/architecture.md` that a compiler does not keep.

use std::{fs, path::Path};

const LAYERS: &[&str] = &[
    "remedy",
    "sys",
    "change",
    "skill",
    "host",
    "settings",
    "context",
    "model",
    "transcript",
    "memory",
    "specweave",
    "render",
    "install",
    "wave",
    "learn",
    "ranking",
    "triggers",
    "optimize",
    "search",
    "usage",
    "deck",
    "diagnose",
    "demo",
];

/// Each file of a module, without its tests.
fn sources(module: &str) -> Vec<(String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(module);
    let paths = walkdir::WalkDir::new(&top)
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .chain([top.with_extension("rs")]);
    let code = |path: &Path| {
        Some(
            fs::read_to_string(path)
                .ok()?
                .split("#[cfg(test)]\nmod tests {")
                .next()?
                .to_owned(),
        )
    };
    paths
        .filter_map(|path| Some((path.display().to_string(), code(&path)?)))
        .collect()
}

#[test]
fn the_core_neither_prints_nor_reads_the_process_environment() {
    for (path, code) in sources("core") {
        let code: String = code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        for banned in [
            "println!",
            "print!",
            "io::stdout",
            "io::stderr",
            "env::var",
            "env::current_dir",
            "ratatui",
            "crossterm",
            "clap::",
            "tui::",
            "cli::",
        ] {
            assert!(!code.contains(banned), "{path} uses {banned}");
        }
    }
}

#[test]
fn the_front_ends_do_not_know_each_other() {
    for (module, other) in [("cli", r"\btui::"), ("tui", r"\bcli::")] {
        assert!(
            sources(module)
                .iter()
                .all(|(_, code)| !regex::Regex::new(other).unwrap().is_match(code))
        );
    }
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
        for (offset, sign) in group.char_indices() {
            match sign {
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
        .split(|sign| !is_word_character(sign))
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
    for (rank, layer) in LAYERS.iter().enumerate() {
        for (path, code) in sources(&format!("core/{layer}")) {
            for named in layers_named_in(&code) {
                assert!(
                    LAYERS[..=rank].contains(&named),
                    "{path} imports {named}, which is not below {layer}"
                );
            }
        }
    }
}

fn is_word_character(sign: char) -> bool {
    sign.is_alphanumeric() || sign == '_'
}
