//! What a skill reaches, as facts with their lines. Nothing is run, nothing is scored, and no skill is called safe.

mod accepted;
mod credentials;
mod declared;
mod downloads;
mod folder;
mod genre;
mod hidden;
mod network;
mod settings;
#[cfg(test)]
mod tests;
mod text_file;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use enumset::EnumSetType;
use serde::{Deserialize, Serialize};

pub use self::accepted::Ledger;
use self::{genre::Genre, text_file::TextFile};
use crate::core::{
    files::{FileRole, Tree},
    skill::file::SKILL_FILE,
    sys::{
        error::Result,
        file, hash,
        outline::{Section, Tone},
        secret, text,
    },
};

/// A fact's text is cut after this many characters.
const LONGEST_TEXT: usize = 300;
/// Opening the file would not show hidden text, so more of that is kept.
const LONGEST_HIDDEN_TEXT: usize = 3000;
/// A shorter text cannot hold a key, and is not searched for one.
const SHORTEST_WITH_KEY: usize = 20;
/// An outline names this many scripts, hosts or tools, and counts the rest.
const MOST_NAMED: usize = 30;

/// The kinds of fact, in the order in which they are shown.
#[derive(
    Debug,
    EnumSetType,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FactKind {
    DownloadAndRun,
    Credentials,
    HiddenText,
    Unreadable,
    Settings,
    Command,
    Hook,
    Tools,
    Network,
    Script,
}

impl FactKind {
    pub fn is_grave(self) -> bool {
        self <= Self::Unreadable
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::DownloadAndRun => "something is fetched or decoded, and then run",
            Self::Credentials => "a store of keys, tokens or passwords is read",
            Self::HiddenText => "it has text that a model reads and a person would not see",
            Self::Unreadable => "it has compiled code, an archive or a file that could not be read",
            Self::Settings => {
                "it writes to the settings of a shell, an agent or a package registry"
            }
            Self::Command => "a command runs when the skill is loaded",
            Self::Hook => "it sets up a hook",
            Self::Tools => "it is granted a tool",
            Self::Network => "a script or a command contacts a host",
            Self::Script => "code comes with it",
        }
    }
}

/// One thing that a skill's files say or hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fact {
    pub kind: FactKind,
    /// The path from the skill's folder.
    pub file: PathBuf,
    /// A fact about a whole file has none.
    pub line: Option<usize>,
    pub text: String,
    /// A hash of all that the text stands for. It stays the same when a line moves.
    content: String,
}

impl Fact {
    fn new(kind: FactKind, file: &Path, line: Option<usize>, text: &str) -> Self {
        let mut text = text::one_line(text);
        let content = hash::of(&text);
        if text.len() > SHORTEST_WITH_KEY
            && kind != FactKind::Script
            && secret::has_issued_key(&text)
        {
            text = secret::redact(&text);
        }
        let limit = if kind == FactKind::HiddenText {
            LONGEST_HIDDEN_TEXT
        } else {
            LONGEST_TEXT
        };
        Self {
            kind,
            file: file.to_owned(),
            line,
            content,
            text: text::shorten(&text, limit),
        }
    }

    fn about_file(kind: FactKind, file: &Path, words: &str) -> Self {
        Self::new(kind, file, None, &format!("{} {words}", file.display()))
    }

    /// The same fact, where its text shows only a part of this content.
    fn standing_for(self, content: impl AsRef<[u8]>) -> Self {
        Self {
            content: hash::of(content),
            ..self
        }
    }

    /// Its text, with its file and line where the text does not name them.
    pub fn with_place(&self) -> String {
        match self.line {
            Some(line) => format!("{}  ({}:{line})", self.text, self.file.display()),
            None => self.text.clone(),
        }
    }

    pub fn tone(&self) -> Tone {
        match self.kind {
            kind if kind.is_grave() => Tone::Bad,
            FactKind::Settings | FactKind::Command | FactKind::Hook => Tone::Warning,
            FactKind::Tools if self.text.ends_with(declared::WHOLE_SHELL) => Tone::Warning,
            _ => Tone::Plain,
        }
    }
}

/// All facts of one skill, the grave ones first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Facts(Vec<Fact>);

impl Facts {
    /// Reads a skill whose files are in memory.
    pub fn of_tree(tree: &Tree) -> Self {
        let mut facts = Vec::new();
        for (path, blob) in tree.files() {
            let start = &blob.bytes[..blob.bytes.len().min(file::SIZE_LIMIT as usize)];
            facts.extend(too_large(path, start, blob.bytes.len() as u64));
            add_file(&mut facts, path, start, blob.is_executable());
        }
        for (path, target) in tree.links() {
            facts.extend(credentials::of_link(path, target));
        }
        Self::in_order(facts)
    }

    /// Reads the folder of this SKILL.md.
    pub fn of_folder(skill_file: &Path) -> Self {
        Self::in_order(folder::facts_of(skill_file))
    }

    /// Reads a command, which is one text under any name.
    pub fn of_prompt(path: &Path, prompt: Result<String>) -> Self {
        let mut facts = Vec::new();
        match prompt {
            Ok(prompt) => add_file(&mut facts, SKILL_FILE.as_ref(), prompt.as_bytes(), false),
            Err(error) => facts.push(Fact::new(FactKind::Unreadable, path, None, &error.message)),
        }
        for fact in &mut facts {
            fact.file = path.file_name().unwrap_or_default().into();
        }
        Self::in_order(facts)
    }

    fn in_order(mut facts: Vec<Fact>) -> Self {
        sum_up_dependencies(&mut facts);
        facts.sort_by(|one, other| {
            (one.kind, &one.file, one.line).cmp(&(other.kind, &other.file, other.line))
        });
        facts.dedup();
        Self(facts)
    }

    /// The facts of a new version that the old one does not have.
    pub fn new_in(new: &Tree, old: &Tree) -> Self {
        let known: HashSet<_> = Self::of_tree(old)
            .0
            .into_iter()
            .map(|fact| (fact.kind, fact.content))
            .collect();
        let mut facts = Self::of_tree(new).0;
        facts.retain(|fact| !known.contains(&(fact.kind, fact.content.clone())));
        facts.extend(declared::lifted_limit(new, old));
        Self(facts)
    }

    pub fn all(&self) -> &[Fact] {
        &self.0
    }

    pub fn grave(&self) -> impl Iterator<Item = &Fact> {
        self.0.iter().filter(|fact| fact.kind.is_grave())
    }

    /// Adds a row for each fact, with `prefix` before its kind. Scripts, hosts and plain tools share a row each.
    pub fn describe(&self, section: &mut Section, prefix: &str) {
        for alike in self.0.chunk_by(|one, other| one.kind == other.kind) {
            let label = format!("{prefix}{}", alike[0].kind);
            let mut names = indexmap::IndexSet::new();
            for fact in alike {
                if fact.tone() == Tone::Plain {
                    names.insert(fact.text.as_str());
                } else {
                    section.toned(&label, fact.with_place(), fact.tone());
                }
            }

            let mut row = Vec::from_iter(names.iter().take(MOST_NAMED).copied()).join(", ");
            if names.len() > MOST_NAMED {
                row += &format!(" and {} more", names.len() - MOST_NAMED);
            }
            if !names.is_empty() {
                section.row(&label, row);
            }
        }
    }
}

fn add_file(facts: &mut Vec<Fact>, path: &Path, bytes: &[u8], is_executable: bool) {
    if let Some(what) = genre::unreadable(path, bytes) {
        facts.push(Fact::about_file(FactKind::Unreadable, path, what).standing_for(bytes));
    }
    if genre::is_binary(bytes) && !bytes.starts_with(b"#!") && !file::has_extension(path, &["md"]) {
        return;
    }

    let decoded = text::decode(bytes);
    let source = text::with_lf(&decoded.text);
    let file = TextFile::new(path, &source, Genre::of(path, &source, is_executable));
    if file.genre == Genre::Script {
        facts.push(Fact::about_file(FactKind::Script, path, ""));
    }
    downloads::add(facts, &file);
    credentials::add(facts, &file);
    hidden::add(facts, &file);
    network::add(facts, &file);
    settings::add(facts, &file);
    declared::add(facts, &file);
}

/// The fact that only this start of a file has been read.
fn too_large(path: &Path, start: &[u8], size: u64) -> Option<Fact> {
    if size <= file::SIZE_LIMIT || genre::is_media(path, start) {
        return None;
    }
    let words = format!("is too large to read whole, at {}", text::size(size));
    Some(
        Fact::about_file(FactKind::Unreadable, path, &words)
            .standing_for([start, &size.to_le_bytes()].concat()),
    )
}

/// Installed packages have thousands of scripts and compiled files, which become one fact of each kind for their folder.
fn sum_up_dependencies(facts: &mut Vec<Fact>) {
    let mut contents = std::collections::BTreeMap::<_, Vec<String>>::new();
    facts.retain(|fact| {
        let packages = fact
            .file
            .ancestors()
            .filter(|step| FileRole::of(step) == FileRole::Dependency)
            .last();
        match (packages, fact.kind) {
            (Some(folder), FactKind::Script | FactKind::Unreadable) => {
                contents
                    .entry((fact.kind, folder.to_owned()))
                    .or_default()
                    .push(fact.content.clone());
                false
            }
            _ => true,
        }
    });

    for ((kind, folder), mut contents) in contents {
        let noun = if kind == FactKind::Script {
            "script"
        } else {
            "unreadable file"
        };
        let words = format!("holds {}", text::count(contents.len(), noun));
        contents.sort();
        facts.push(Fact::about_file(kind, &folder, &words).standing_for(contents.concat()));
    }
}
