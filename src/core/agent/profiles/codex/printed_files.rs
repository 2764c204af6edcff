//! Which skill files a shell command prints. That is how Codex's model loads a skill.

use std::path::{Path, PathBuf};

use crate::core::{skill::file::SKILL_FILE, sys::text::regex};

/// A program that prints files, as a word of its own.
const PRINTER: &str = r#"(?:^|[\s"'`(/])(?:cat|sed|head|tail|nl|bat|less|more|awk)["',\s]"#;

/// What makes such a command write a file instead: an edit in place, or a redirection into a SKILL.md.
const WRITING: &str = r#"\bsed\s+(?:-\w*i|--in-place)|>\s*["']?[^"'>\s]*SKILL\.md"#;

/// A path to a SKILL.md, in quotes or bare.
const PATH: &str = r#"\s'(?<single>[^'"]*SKILL\.md)'|\s"(?<double>[^'"]*SKILL\.md)"|(?<bare>[^\s'"`<]*SKILL\.md)(?:$|[\s'"`)])"#;

/// A change of folder, which holds for the commands after it.
const CHANGE_OF_FOLDER: &str =
    r#"(?:^|[\s"'(])cd\s+(?:'(?<single>[^']+)'|"(?<double>[^"]+)"|(?<bare>[^\s'"]+))"#;

/// The SKILL.md files that a command prints. It may also stand in the JSON or the JavaScript of a tool call.
pub fn skills_printed_by(script: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if !script.contains(SKILL_FILE) {
        return files;
    }

    let script = script.replace("\\n", "\n").replace("\\\"", "\"");
    let mut folder = PathBuf::new();
    for command in script.split([';', '|', '&', '\n']) {
        if let Some(found) = regex!(CHANGE_OF_FOLDER).captures(command) {
            folder = path_from(&folder, &found);
        }
        let Some(printer) = regex!(PRINTER).find(command) else {
            continue;
        };
        if regex!(WRITING).is_match(command) {
            continue;
        }
        // The printer's match ends with the space before its first operand.
        let operands = &command[command.floor_char_boundary(printer.end() - 1)..];
        for found in regex!(PATH).captures_iter(operands) {
            let path = path_from(&folder, &found);
            if !files.contains(&path) {
                files.push(path);
            }
        }
    }
    files
}

/// The path that a pattern has found, as seen from a folder.
fn path_from(folder: &Path, found: &regex::Captures) -> PathBuf {
    let written = found
        .name("single")
        .or(found.name("double"))
        .or(found.name("bare"));
    let written = written.map_or("", |written| written.as_str());
    let written = regex!(r"^\$(?:HOME|\{HOME\})/").replace(written, "~/");
    if written.starts_with("~/") {
        PathBuf::from(&*written)
    } else {
        folder.join(&*written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_prints(script: &str, files: &[&str]) {
        let expected: Vec<_> = files.iter().map(PathBuf::from).collect();
        assert_eq!(skills_printed_by(script), expected);
    }

    #[test]
    fn every_printed_skill_is_found() {
        assert_prints("cat a/SKILL.md b/SKILL.md", &["a/SKILL.md", "b/SKILL.md"]);
        assert_prints(
            "sed -n '1,80p' '/my skills/a/SKILL.md' | head",
            &["/my skills/a/SKILL.md"],
        );
        assert_prints("cd skills/a && cat SKILL.md", &["skills/a/SKILL.md"]);
        assert_prints(r#"cat "$HOME/a/SKILL.md""#, &["~/a/SKILL.md"]);
        assert_prints(
            r#"exec({"cmd": "ls\ncat \"/x y/SKILL.md\""})"#,
            &["/x y/SKILL.md"],
        );
        assert_prints(r#"{"command": ["cat", "a/SKILL.md"]}"#, &["a/SKILL.md"]);
    }

    #[test]
    fn naming_or_writing_a_skill_is_not_printing_it() {
        for script in [
            "ls a/SKILL.md",
            "cat notes; wc -l a/SKILL.md",
            "cat > a/SKILL.md",
            "sed -i s/a/b/ a/SKILL.md",
            "cat a/SKILL.md.orig",
        ] {
            assert_prints(script, &[]);
        }
    }
}
