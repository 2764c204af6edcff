//! One skill of a source, read whole and checked.

use std::path::{Component, Path, PathBuf};

use super::{
    fetch::{Fetched, Offer},
    lock,
    source::Source,
};
use crate::core::{
    change::{Leaf, Tree},
    skill::{
        command::{self, Syntax},
        file::is_skill_file,
        frontmatter,
        header::{self, Header, Kind},
        lint,
        problem::{Code, Problem},
        yaml::Yaml,
    },
    sys::{
        error::{Error, Result},
        file,
        outline::{Section, Tone},
        text::{self, regex},
    },
};

const FILES_SHOWN: usize = 30;

#[derive(Debug, Clone, PartialEq)]
pub struct Package {
    /// The name of the folder that it is installed in.
    pub name: String,
    pub text: String,
    pub header: Header,
    pub tree: Tree,
    /// As `npx skills` computes it.
    pub hash: String,
    /// With the skill's own folder as its subpath.
    pub source: Source,
    pub commit: Option<String>,
    /// Where its files were read.
    pub(super) folder: PathBuf,
    /// The hash in a lock, where that version was not to be had and this one is restored in its place.
    pub(super) stands_in_for: Option<String>,
}

/// As `npx skills` names a skill's folder.
pub fn folder_name(name: &str) -> String {
    regex!("[^a-z0-9._]+")
        .replace_all(&name.to_lowercase(), "-")
        .trim_matches(['.', '-'])
        .chars()
        .take(200)
        .collect()
}

impl Package {
    pub fn read(fetched: &Fetched, offer: &Offer) -> Result<Self> {
        let folder = fetched.folder(&offer.inside)?;
        let tree = Tree::read(&folder, &[".git"])?;
        refuse_escaping_links(&folder, &tree)?;
        let path = tree
            .0
            .keys()
            .find(|path| path.iter().count() == 1 && is_skill_file(path))
            .cloned()
            .unwrap_or_default();
        let bytes = file::read(&folder.join(path))?;
        let decoded = text::decode(&bytes);
        let name = Some(offer.name.clone())
            .filter(|name| header::is_valid_name(name))
            .unwrap_or_else(|| folder_name(&offer.name));
        if name.is_empty() {
            return Err(Error::refused(format!(
                "\"{}\" cannot be the name of a folder",
                offer.name
            ))
            .hint("Give the skill a name of letters, digits and hyphens."));
        }
        let source = Source {
            subpath: offer.inside.clone(),
            skill: None,
            ..fetched.source.without_credentials()
        };
        Ok(Self {
            name,
            header: Header::read(&decoded, Kind::Skill),
            text: decoded.text.into_owned(),
            hash: lock::hash(&tree),
            tree,
            source,
            commit: fetched.commit.clone(),
            folder,
            stands_in_for: None,
        })
    }

    /// The errors that make it an invalid skill. Loose metadata keeps no agent from using one.
    pub fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.header
            .problems
            .iter()
            .filter(|problem| problem.is_error() && problem.code != Code::MetadataNotText)
    }

    /// What a person should know before they let an agent load it.
    pub fn review(&self) -> Section {
        let mut section = Section::new(&self.name);
        section.row("description", text::one_line(&self.header.description));
        section.row(
            "from",
            format!(
                "{}{}",
                self.source,
                self.commit
                    .as_ref()
                    .map(|commit| format!(" at {commit:.7}"))
                    .unwrap_or_default()
            ),
        );
        let names: Vec<_> = self
            .tree
            .0
            .keys()
            .take(FILES_SHOWN)
            .map(|path| path.display().to_string())
            .collect();
        let more = Some(self.tree.0.len() - names.len())
            .filter(|more| *more > 0)
            .map(|more| format!(" and {more} more"))
            .unwrap_or_default();
        section.row(
            "files",
            format!(
                "{}{more} ({})",
                names.join(", "),
                text::size(
                    self.tree
                        .files()
                        .map(|(_, blob)| blob.bytes.len() as u64)
                        .sum()
                )
            ),
        );
        let mut power = |label, items: Vec<String>| match items.is_empty() {
            true => section.toned(label, "none", Tone::Quiet),
            false => items
                .iter()
                .for_each(|item| section.toned(label, item, Tone::Warning)),
        };
        let executables: Vec<_> = self
            .tree
            .files()
            .filter(|(_, blob)| blob.is_executable())
            .map(|(path, _)| path.display().to_string())
            .collect();
        power(
            "executables",
            executables
                .chunks(FILES_SHOWN)
                .map(|chunk| chunk.join(", "))
                .collect(),
        );
        let mut commands: Vec<_> = [Syntax::Spaced, Syntax::Claude]
            .into_iter()
            .flat_map(|syntax| command::find(&self.text, syntax))
            .collect();
        commands.sort_by_key(|command| command.span.start);
        commands.dedup_by(|next, kept| next.script == kept.script);
        power(
            "commands",
            commands.into_iter().map(|command| command.script).collect(),
        );
        let own = Some(
            frontmatter::parse(&self.text, &frontmatter::layout(&self.text))
                .map
                .get("hooks")
                .clone(),
        )
        .filter(|hooks| *hooks != Yaml::Null);
        let files = self.tree.0.keys().filter(|path| {
            path.ends_with("hooks/hooks.json") || path.ends_with(".claude-plugin/plugin.json")
        });
        power(
            "hooks",
            own.iter()
                .map(Yaml::to_string)
                .chain(files.map(|path| format!("see {}", path.display())))
                .collect(),
        );
        section.row(
            "tools",
            self.header
                .allowed_tools
                .as_ref()
                .map_or_else(|| "inherits every tool".into(), |tools| tools.join(", ")),
        );
        for problem in self.header.problems.iter().cloned().chain(lint::thorough(
            &self.text,
            &self.header,
            |path| self.folder.join(path).exists(),
        )) {
            problem.describe(&mut section);
        }
        section
    }
}

pub fn refuse_escaping_links(folder: &Path, tree: &Tree) -> Result<()> {
    for (path, leaf) in &tree.0 {
        let Leaf::Link(target) = leaf else { continue };
        // One that goes out and comes back in would break under another folder name.
        let depth = file::parent(path)
            .join(target)
            .components()
            .try_fold(0usize, |depth, part| match part {
                Component::ParentDir => depth.checked_sub(1),
                Component::Normal(_) => Some(depth + 1),
                Component::CurDir => Some(depth),
                _ => None,
            });
        if depth.is_none() || !file::resolve(&folder.join(path)).starts_with(folder) {
            return Err(Error::refused(format!(
                "the link {} leads out of the skill's folder, to {}",
                path.display(),
                target.display()
            ))
            .hint("Nothing was written. Ask its author to ship the file itself."));
        }
    }
    Ok(())
}
