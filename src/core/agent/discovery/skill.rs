//! One skill, as a view sees it.

use std::{borrow::Cow, path::Path, sync::Arc};

use enumset::EnumSet;

use crate::core::{
    agent::{
        Agent, Reason, Root, Scope, Status, View, Why, discovery::root::Approach,
        settings::switches::Switched,
    },
    skill::{
        extensibility::Extensibility,
        file::{SkillFile, is_skill_file},
        header::Kind,
        naming,
        problem::{Code, Problem},
    },
    sys::{env::Env, error::Result, file, outline::Tone, text},
};

/// A title names at most this many skills, and counts any more.
const MAX_NAMES_IN_TITLE: usize = 4;

/// One skill file, as a view sees it.
#[derive(Debug, Clone)]
pub struct Skill {
    pub name: Box<str>,
    pub path: Arc<Path>,
    pub file: Arc<SkillFile>,
    pub root: Arc<Root>,
    pub view: View,
    /// The cause of its status in the view.
    pub why: Why,
    /// What stands in the way of its use, though it is loaded.
    pub caveat: Option<Arc<Problem>>,
    /// The agents that load this copy.
    pub agents: EnumSet<Agent>,
    /// The present agents that pick another copy, though this one wins in the view.
    pub contested: EnumSet<Agent>,
    /// The position of its file's first place in the inventory. A file outside every root has none.
    pub(super) first_place: Option<u32>,
}

impl Skill {
    /// Reads a file as a skill without a scan, and so without knowing its root.
    pub fn loose(path: &Path, view: View) -> Self {
        let (kind, named_after) = if is_skill_file(path) {
            (Kind::Skill, file::parent(path))
        } else {
            (Kind::Command, path)
        };
        let file = Arc::new(SkillFile::load(path, kind));
        let name = match file.header.name.as_deref() {
            Some(name) => name.into(),
            None => named_after
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
        };
        let root = Root::plain(file::parent(named_after).to_owned(), kind, Scope::Extra);
        Self {
            name,
            path: path.into(),
            file,
            root: Arc::new(root),
            view,
            why: if view == View::All {
                Why::Loaded
            } else {
                Why::Elsewhere
            },
            caveat: None,
            agents: EnumSet::empty(),
            contested: EnumSet::empty(),
            first_place: None,
        }
    }

    /// The same skill, with its file read again.
    pub fn reread(&self) -> Self {
        let mut skill = self.clone();
        if self.file.is_readable() && self.root.declared.is_none() {
            skill.file = Arc::new(SkillFile::load(&self.path, self.file.kind));
        }
        skill
    }

    /// The same skill, as if its frontmatter gave this description.
    pub fn with_description(&self, description: &str) -> Self {
        let mut skill = self.clone();
        Arc::make_mut(&mut skill.file)
            .header
            .set_description(description);
        skill
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn description(&self) -> &str {
        self.file.header.description.trim()
    }

    /// The absolute path by which the file was reached.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn scope(&self) -> Scope {
        self.root.scope
    }

    pub fn status(&self) -> Status {
        self.why.status()
    }

    /// Its status in a word or two, for a person.
    pub fn status_words(&self) -> String {
        if self.is_uninstalled() {
            "not installed".to_owned()
        } else if self.why == Why::InOtherSet {
            "in a set".to_owned()
        } else if self.is_second_copy() {
            "copy".to_owned()
        } else {
            self.status().to_string()
        }
    }

    pub fn tone(&self) -> Tone {
        if self.is_second_copy() {
            Tone::Quiet
        } else {
            self.status().tone()
        }
    }

    /// Whether a present agent loads it, though another of its name comes first in the `all` view.
    pub fn is_second_copy(&self) -> bool {
        matches!(self.why, Why::SecondCopy(_))
    }

    /// Whether it is in a set. Only the `all` view can tell where this project uses that set.
    pub fn is_in_set(&self) -> bool {
        self.root.approach == Approach::ThroughSets
    }

    /// Whether it lies only in the repository that the user is working in.
    pub fn is_uninstalled(&self) -> bool {
        self.scope() == Scope::Repository
    }

    /// Whether it lies in the view's roots, or in the repository that the user is working in.
    pub fn is_in_view(&self) -> bool {
        self.why != Why::Elsewhere || self.is_uninstalled()
    }

    /// Whether a search can find it: the view loads it, or would once it is installed.
    pub fn is_searchable(&self) -> bool {
        self.status().is_loaded()
            || self.status() == Status::Unchecked
            || self.why == Why::NotInstalled
    }

    /// The plugin that it was installed with, or that declares it in its repository.
    pub fn plugin_name(&self) -> Option<&str> {
        match &self.root.plugin {
            Some(plugin) => Some(&plugin.name),
            None => self.root.repository.as_ref()?.plugin_of(&self.path),
        }
    }

    /// What it is listed under: its root, or in a repository its plugin.
    pub fn heading(&self, env: &Env) -> String {
        if !self.is_uninstalled() {
            return env.short(&self.root.path);
        }
        self.plugin_name().unwrap_or("no plugin").to_owned()
    }

    /// Why it is not simply active.
    pub fn reason(&self, env: &Env) -> Option<Reason> {
        match &self.caveat {
            Some(caveat) if self.why == Why::Loaded => {
                Some(Reason::new(&caveat.message, caveat.code.remedy()))
            }
            _ => self.why.explain(env, self.view),
        }
    }

    /// What an agent's switches can tell it by.
    pub fn as_switched(&self) -> Switched<'_> {
        Switched {
            name: &self.name,
            real: &self.file.real,
            path: &self.path,
            scope: self.scope(),
        }
    }

    pub fn extensibility(&self) -> Extensibility {
        self.file.extensibility
    }

    /// The tools that may be used while the skill is active. `None` means that it inherits every tool.
    pub fn allowed_tools(&self) -> Option<&[String]> {
        self.file.header.allowed_tools.as_deref()
    }

    /// What is wrong with its frontmatter, its encoding or its place.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = self.file.header.problems.to_vec();
        if self.folder().is_some() {
            problems.extend(self.file.placement_problems(&self.path));
        }
        problems.retain(|problem| problem.code != Code::NameMismatch || !self.is_whole_checkout());
        problems
    }

    /// Whether its folder is the top of a checkout, whose name depends on how it was cloned.
    fn is_whole_checkout(&self) -> bool {
        let folder = file::parent(&self.path);
        let is_in_root = !self.is_uninstalled()
            && (self.first_place.is_some() || file::parent(folder).ends_with("skills"));
        !is_in_root && folder.join(".git").exists()
    }

    /// The name of its memory files: the one that its loader reads, or else its folder's.
    pub fn memory_name(&self) -> Cow<'_, str> {
        if let Some(loader) = &self.file.loader
            && let Some(name) = loader.name.as_deref()
        {
            return name.into();
        }
        match self.file.kind {
            // A repository's skill will be installed under its name, whatever its folder is called.
            Kind::Skill if self.is_uninstalled() => naming::folder_name(&self.name).into(),
            Kind::Skill => file::name_of(file::parent(&self.path)),
            Kind::Command => self.path.file_stem().unwrap_or_default().to_string_lossy(),
        }
    }

    /// The folder that is this skill's own. A command has none, nor has a file directly in a root.
    pub fn folder(&self) -> Option<&Path> {
        let folder = file::parent(&self.path);
        let is_root = folder.as_os_str() == self.root.path.as_os_str();
        let is_own = self.file.kind == Kind::Skill && (!is_root || self.is_uninstalled());
        is_own.then_some(folder)
    }

    /// The real path of its own folder, or `None` if that folder holds only a link to the file.
    pub fn real_folder(&self) -> Option<&Path> {
        let real_folder = file::parent(&self.file.real);
        if file::resolve(self.folder()?) == real_folder {
            Some(real_folder)
        } else {
            None
        }
    }

    pub fn source(&self) -> Result<String> {
        Ok(text::decode(&self.bytes()?).text.into_owned())
    }

    /// Reads its file. A command that is defined inline in a manifest gives that text instead.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        match self.root.content() {
            Some(content) => Ok(content.into()),
            None => file::read(&self.file.real),
        }
    }

    /// Names some skills in the title of a change.
    pub fn names(skills: &[Self]) -> String {
        let mut names: Vec<_> = skills.iter().map(Self::name).collect();
        names.dedup();
        if names.len() > MAX_NAMES_IN_TITLE {
            format!("{} skills", skills.len())
        } else {
            names.join(", ")
        }
    }

    /// Every capability that it or its plugin needs.
    pub fn capabilities(&self) -> impl Iterator<Item = &String> {
        let of_plugin = self
            .root
            .plugin
            .as_ref()
            .map_or(&[][..], |plugin| &plugin.capabilities);
        self.file.header.capabilities.iter().chain(of_plugin)
    }

    /// Whether a person might mean this skill by a name, with or without its plugin's prefix.
    pub fn answers_to(&self, name: &str) -> bool {
        let bare = self.root.without_plugin_prefix(name);
        self.all_names().any(|own| own == bare)
    }

    /// What the view, the frontmatter and the disk call it.
    pub(super) fn all_names(&self) -> impl Iterator<Item = &str> {
        let on_disk = match self.folder() {
            Some(folder) => folder.file_name(),
            None => self.path.file_stem(),
        };
        let names = [
            Some(self.name()),
            self.file.header.name.as_deref(),
            on_disk.and_then(|name| name.to_str()),
        ];
        names.into_iter().flatten()
    }
}
