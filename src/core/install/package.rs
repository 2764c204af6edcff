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

/// The most file names in one row of a review.
const FILES_SHOWN: usize = 30;
/// The most characters in the name of a skill's folder.
const FOLDER_NAME_LIMIT: usize = 200;

/// One version of a skill with all its files in memory, ready to be installed.
#[derive(Debug, Clone, PartialEq)]
pub struct Package {
    /// The name of the folder that it is installed in.
    pub name: String,
    /// The whole text of its SKILL.md.
    pub text: String,
    /// What its frontmatter says.
    pub header: Header,
    /// All that its folder holds.
    pub tree: Tree,
    /// The hash of its files, as `npx skills` computes it.
    pub hash: String,
    /// Where it came from, with the skill's own folder as the subpath.
    pub source: Source,
    /// The commit that it was read at, where the source is a repository.
    pub commit: Option<String>,
    /// The folder that its files were read from.
    pub(super) folder: PathBuf,
    /// The hash in a lock, where that version was not to be had and this one is restored in its
    /// place.
    pub(super) stands_in_for: Option<String>,
}

impl Package {
    /// Reads the files of a skill that a source offers. A link that leads out of it is refused.
    pub fn read(fetched: &Fetched, offer: &Offer) -> Result<Self> {
        let folder = fetched.folder(&offer.inside)?;
        let tree = Tree::read(&folder, &[".git"])?;
        refuse_escaping_links(&folder, &tree)?;

        let skill_file = skill_file_in(&tree).cloned().unwrap_or_default();
        let bytes = file::read(&folder.join(skill_file))?;
        let decoded = text::decode(&bytes);

        let name = name_to_install(&offer.name)?;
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

    /// The errors that make it an invalid skill.
    pub fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.header
            .problems
            .iter()
            .filter(|problem| makes_invalid(problem))
    }

    /// Lists what a person should know before they let an agent load it.
    pub fn review(&self) -> Section {
        let mut section = Section::new(&self.name);
        section.row("description", text::one_line(&self.header.description));
        section.row("from", self.describe_origin());
        section.row("files", self.describe_files());

        add_warnings(&mut section, "executables", &self.executable_rows());
        add_warnings(&mut section, "commands", &self.commands());
        add_warnings(&mut section, "hooks", &self.hooks());
        match &self.header.allowed_tools {
            Some(tools) => section.row("tools", tools.join(", ")),
            None => section.row("tools", "inherits every tool"),
        }

        let has_file = |path: &Path| self.folder.join(path).exists();
        let lint_problems = lint::thorough(&self.text, has_file);
        for problem in self.header.problems.iter().chain(&lint_problems) {
            problem.describe(&mut section);
        }
        section
    }

    /// The source, with the short name of the commit.
    fn describe_origin(&self) -> String {
        match &self.commit {
            Some(commit) => format!("{} at {commit:.7}", self.source),
            None => self.source.to_string(),
        }
    }

    /// The names of the first files, how many more there are, and the size of all.
    fn describe_files(&self) -> String {
        let paths = self.tree.leaves.keys();
        let unnamed_count = paths.len().saturating_sub(FILES_SHOWN);
        let names: Vec<_> = paths
            .take(FILES_SHOWN)
            .map(|path| path.display().to_string())
            .collect();
        let names = names.join(", ");

        let sizes = self.tree.files().map(|(_, blob)| blob.bytes.len() as u64);
        let size = text::size(sizes.sum());
        if unnamed_count > 0 {
            format!("{names} and {unnamed_count} more ({size})")
        } else {
            format!("{names} ({size})")
        }
    }

    /// The paths of all its executable files, joined into rows.
    fn executable_rows(&self) -> Vec<String> {
        let paths: Vec<_> = self
            .tree
            .files()
            .filter(|(_, blob)| blob.is_executable())
            .map(|(path, _)| path.display().to_string())
            .collect();
        paths
            .chunks(FILES_SHOWN)
            .map(|row| row.join(", "))
            .collect()
    }

    /// The commands that its text embeds in either syntax, in their order.
    fn commands(&self) -> Vec<String> {
        let mut commands = command::find(&self.text, Syntax::Spaced);
        commands.extend(command::find(&self.text, Syntax::Claude));
        commands.sort_by_key(|command| command.span.start);
        commands.dedup_by(|next, kept| next.script == kept.script);
        commands.into_iter().map(|command| command.script).collect()
    }

    /// The hooks in its frontmatter, and the files that may declare more.
    fn hooks(&self) -> Vec<String> {
        let mut hooks = Vec::new();

        let fields = frontmatter::parse(&self.text, &frontmatter::layout(&self.text)).map;
        let declared = fields.get("hooks");
        if *declared != Yaml::Null {
            hooks.push(declared.to_string());
        }

        for path in self.tree.leaves.keys() {
            if path.ends_with("hooks/hooks.json") || path.ends_with(".claude-plugin/plugin.json") {
                hooks.push(format!("see {}", path.display()));
            }
        }
        hooks
    }
}

/// Adds a warning row for each item, or one quiet row that says that there is none.
fn add_warnings(section: &mut Section, label: &str, items: &[String]) {
    if items.is_empty() {
        section.toned(label, "none", Tone::Quiet);
    }
    for item in items {
        section.toned(label, item, Tone::Warning);
    }
}

/// Whether a problem makes a skill invalid. Loose metadata keeps no agent from using one.
pub(super) fn makes_invalid(problem: &Problem) -> bool {
    problem.is_error() && problem.code != Code::MetadataNotText
}

/// The path of the SKILL.md at the top of a skill's folder, as it is spelled there.
pub(super) fn skill_file_in(tree: &Tree) -> Option<&PathBuf> {
    tree.leaves
        .keys()
        .find(|path| path.iter().count() == 1 && is_skill_file(path))
}

/// Turns a skill's name into the name of its folder, as `npx skills` does.
pub fn folder_name(name: &str) -> String {
    regex!("[^a-z0-9._]+")
        .replace_all(&name.to_lowercase(), "-")
        .trim_matches(['.', '-'])
        .chars()
        .take(FOLDER_NAME_LIMIT)
        .collect()
}

/// The name of the folder to install a skill in. A valid skill name is taken as it is.
fn name_to_install(skill_name: &str) -> Result<String> {
    let name = if header::is_valid_name(skill_name) || header::is_plain_name(skill_name) {
        skill_name.to_owned()
    } else {
        folder_name(skill_name)
    };
    if name.is_empty() {
        let message = format!("\"{skill_name}\" cannot be the name of a folder");
        return Err(
            Error::refused(message).hint("Give the skill a name of letters, digits and hyphens.")
        );
    }
    Ok(name)
}

/// Refuses a skill with a link that leads out of its folder. `tree` is what `folder` holds.
pub fn refuse_escaping_links(folder: &Path, tree: &Tree) -> Result<()> {
    for (path, leaf) in &tree.leaves {
        let Leaf::Link(target) = leaf else {
            continue;
        };
        // A link such as `../NAME/file` is refused too, since it breaks when the folder is renamed.
        let steps_out = ever_steps_out(&file::parent(path).join(target));
        if steps_out || !file::resolve(&folder.join(path)).starts_with(folder) {
            let message = format!(
                "the link {} leads out of the skill's folder, to {}",
                path.display(),
                target.display()
            );
            return Err(Error::refused(message)
                .hint("Nothing was written. Ask its author to ship the file itself."));
        }
    }
    Ok(())
}

/// Whether a path, as it is written, is at any point outside the folder that it starts in.
pub(super) fn ever_steps_out(path: &Path) -> bool {
    let mut depth: usize = 0;
    for part in path.components() {
        match part {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return true,
        }
    }
    false
}
