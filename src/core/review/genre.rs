//! What kind of file this is, by its content first and then by its name.

use std::path::Path;

use infer::MatcherType;

use crate::core::sys::{file, text};

const SCRIPTS: &[&str] = &[
    "sh",
    "bash",
    "zsh",
    "fish",
    "ksh",
    "command",
    "py",
    "pyw",
    "ipynb",
    "js",
    "mjs",
    "cjs",
    "jsx",
    "ts",
    "mts",
    "cts",
    "tsx",
    "rb",
    "pl",
    "php",
    "lua",
    "r",
    "jl",
    "ps1",
    "psm1",
    "bat",
    "cmd",
    "vbs",
    "applescript",
    "go",
    "rs",
    "c",
    "cc",
    "cpp",
    "cs",
    "csx",
    "fsx",
    "java",
    "kt",
    "kts",
    "swift",
    "groovy",
    "exs",
    "awk",
    "tcl",
    "nu",
    "mk",
];
const SCRIPT_NAMES: &[&str] = &["Makefile", "Dockerfile", "justfile", "Justfile", "Rakefile"];
const DOCUMENTS: &[&str] = &[
    "txt", "json", "yaml", "yml", "toml", "csv", "xml", "xsd", "html", "css", "svg",
];
const COMPILED: &[&str] = &[
    "pyc", "pyo", "pyd", "so", "dylib", "dll", "exe", "class", "wasm", "node",
];
const ARCHIVES: &[&str] = &[
    "zip", "tar", "gz", "tgz", "bz2", "xz", "zst", "7z", "rar", "jar", "whl", "skill",
];
const MEDIA: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "ico", "icns", "bmp", "ttf", "otf", "ttc", "woff",
    "woff2", "eot", "pdf", "mp3", "mp4",
];
/// How the file starts in which macOS keeps a folder's view.
const FINDER_MAGIC: &[u8] = b"\0\0\0\x01Bud1";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Genre {
    Script,
    Markdown,
    Other,
}

impl Genre {
    pub fn of(path: &Path, source: &str, is_executable: bool) -> Self {
        let lower_case = path.to_string_lossy().to_lowercase();
        let has_ending = |endings| file::has_extension(lower_case.as_ref(), endings);
        if has_ending(&["md", "mdx", "markdown"]) {
            Self::Markdown
        } else if source.starts_with("#!")
            || has_ending(SCRIPTS)
            || SCRIPT_NAMES.contains(&&*file::name_of(path))
            || (is_executable && !has_ending(DOCUMENTS))
        {
            Self::Script
        } else {
            Self::Other
        }
    }
}

/// Like git, this goes by a zero byte near the start. Text in UTF-16 has those too.
pub fn is_binary(bytes: &[u8]) -> bool {
    let start = text::decode(&bytes[..bytes.len().min(8000)]).text;
    start.contains('\0') || start.starts_with("%PDF")
}

/// Whether a file that starts like this is a picture, a font, a sound, a film or an office document.
pub fn is_media(path: &Path, start: &[u8]) -> bool {
    match infer::get(start) {
        Some(known) if matches!(known.extension(), "pdf" | "eot" | "ps" | "rtf") => true,
        Some(known) => matches!(
            known.matcher_type(),
            MatcherType::Image
                | MatcherType::Font
                | MatcherType::Audio
                | MatcherType::Video
                | MatcherType::Doc
        ),
        None => file::has_extension(path, MEDIA) || start.starts_with(FINDER_MAGIC),
    }
}

/// What a file is, if no person can read it.
pub fn unreadable(path: &Path, bytes: &[u8]) -> Option<&'static str> {
    const IS_COMPILED: &str = "is compiled code";
    const IS_ARCHIVE: &str = "is an archive";
    if file::has_extension(path, COMPILED) {
        return Some(IS_COMPILED);
    }
    if file::has_extension(path, ARCHIVES) {
        return Some(IS_ARCHIVE);
    }
    if !is_binary(bytes) || is_media(path, bytes) {
        return None;
    }
    Some(match infer::get(bytes) {
        Some(known) if known.matcher_type() == MatcherType::App || infer::app::is_elf(bytes) => {
            IS_COMPILED
        }
        Some(known)
            if known.matcher_type() == MatcherType::Archive && known.extension() != "sqlite" =>
        {
            IS_ARCHIVE
        }
        _ => "is binary data",
    })
}
