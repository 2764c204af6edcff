//! The rules of `docs/architecture.md` that a compiler does not keep.

use std::{fs, path::Path};

const LAYERS: [&str; 16] = [
    "sys",
    "change",
    "skill",
    "host",
    "settings",
    "context",
    "model",
    "transcript",
    "memory",
    "render",
    "install",
    "learn",
    "optimize",
    "search",
    "survey",
    "demo",
];

/// Each file of a module, without its tests.
fn sources(module: &str) -> Vec<(String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module);
    let paths = walkdir::WalkDir::new(&top)
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .chain([top.with_extension("rs")]);
    let code = |path: &Path| Some(fs::read_to_string(path).ok()?.split("#[cfg(test)]\nmod tests {").next()?.to_owned());
    paths.filter_map(|path| Some((path.display().to_string(), code(&path)?))).collect()
}

#[test]
fn the_core_neither_prints_nor_reads_the_process_environment() {
    for (path, code) in sources("core") {
        let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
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
        assert!(sources(module).iter().all(|(_, code)| !regex::Regex::new(other).unwrap().is_match(code)));
    }
}

#[test]
fn imports_in_the_core_run_one_way() {
    for (rank, layer) in LAYERS.iter().enumerate() {
        let higher = LAYERS[rank + 1..].join("|");
        let import = regex::Regex::new(&format!(
            r"core::(?:{higher})\b|use crate::core::\{{\n(?:    .*\n)*?    (?:{higher})(?:::|,)"
        ))
        .unwrap();
        for (path, code) in sources(&format!("core/{layer}")).into_iter().filter(|_| !higher.is_empty()) {
            assert!(!import.is_match(&code), "{path} imports from a layer above {layer}");
        }
    }
}
