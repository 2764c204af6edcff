//! The skills of one view, with what every host makes of each.

use std::{
    borrow::Cow,
    path::Path,
    sync::{Arc, OnceLock},
};

use enumset::EnumSet;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{
    Host, Inventory, Reason, Root, Scope, Status, View, Why,
    resolve::{self, Verdict, Verdicts},
};
use crate::core::{
    change::Plan,
    remedy::Remedy,
    skill::{
        extensibility::Extensibility,
        file::{SkillFile, is_skill_file},
        header::Kind,
        lint,
        problem::Problem,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

/// One skill file, as a view sees it.
#[derive(Debug, Clone)]
pub struct Skill {
    pub(crate) name: Box<str>,
    pub(crate) path: Arc<Path>,
    pub(crate) file: Arc<SkillFile>,
    pub(crate) root: Arc<Root>,
    pub(crate) view: View,
    pub(crate) why: Why,
    /// The hosts that load this copy.
    pub(crate) hosts: EnumSet<Host>,
    /// The present hosts that pick another copy, though this one wins in the view.
    pub(crate) contested: EnumSet<Host>,
    /// Its first place in the inventory; `None` for a file outside every root.
    first: Option<u32>,
}

impl Skill {
    /// A file that lies in no root.
    pub(crate) fn loose(path: &Path, view: View) -> Self {
        let kind = if is_skill_file(path) {
            Kind::Skill
        } else {
            Kind::Command
        };
        let file = Arc::new(SkillFile::load(path, kind));
        let folder = if kind == Kind::Skill {
            file::parent(path)
        } else {
            path
        };
        let root = Root {
            path: file::parent(folder).to_owned(),
            kind,
            scope: Scope::Extra,
            walk: View::All.rules().walk,
            plugin: None,
            barrier: None,
        };
        let name = file
            .header
            .name
            .as_deref()
            .map_or_else(
                || folder.file_stem().unwrap_or_default().to_string_lossy(),
                Cow::from,
            )
            .into();
        let why = if view == View::All {
            Why::Loaded
        } else {
            Why::Elsewhere
        };
        Self {
            name,
            path: path.into(),
            file,
            root: Arc::new(root),
            view,
            why,
            hosts: EnumSet::empty(),
            contested: EnumSet::empty(),
            first: None,
        }
    }

    /// With its file read again.
    pub(crate) fn reread(&self) -> Self {
        let file = if self.file.is_readable() {
            Arc::new(SkillFile::load(&self.path, self.file.kind))
        } else {
            self.file.clone()
        };
        Self {
            file,
            ..self.clone()
        }
    }

    /// What the view calls it.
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

    /// Why it is not simply active.
    pub fn reason(&self, env: &Env) -> Option<Reason> {
        self.why.explain(env, self.view)
    }

    pub fn extensibility(&self) -> Extensibility {
        self.file.extensibility
    }

    /// The tool set while the skill is active; `None` where it inherits every tool.
    pub fn allowed_tools(&self) -> Option<&[String]> {
        self.file.header.allowed_tools.as_deref()
    }

    /// What is wrong with its frontmatter, its encoding or its place.
    pub fn problems(&self) -> Vec<Problem> {
        let placed = if self.folder().is_some() {
            self.file.placement_problems(&self.path)
        } else {
            Vec::new()
        };
        self.file
            .header
            .problems
            .iter()
            .cloned()
            .chain(placed)
            .collect()
    }

    /// Its problems and the warnings that need its whole text, by line. This reads the file.
    pub(crate) fn thorough_problems(&self) -> Vec<Problem> {
        let mut problems = self.problems();
        if let Ok(source) = self.source() {
            let folders = [file::parent(&self.path), file::parent(&self.file.real)];
            let has_file = |path: &_| folders.iter().any(|folder| folder.join(path).exists());
            problems.extend(lint::thorough(&source, &self.file.header, has_file));
        }
        problems.sort_by_key(|problem| problem.line);
        problems
    }

    /// The name of its memory files: the one that its loader reads, else its folder's.
    pub fn memory_name(&self) -> Cow<'_, str> {
        match self
            .file
            .loader
            .as_ref()
            .and_then(|loader| loader.name.as_deref())
        {
            Some(name) => name.into(),
            None if self.file.kind == Kind::Skill => file::name_of(file::parent(&self.path)),
            None => self.path.file_stem().unwrap_or_default().to_string_lossy(),
        }
    }

    /// The folder that is this skill's own. A command has none, nor has a file directly in a root.
    pub(crate) fn folder(&self) -> Option<&Path> {
        Some(file::parent(&self.path)).filter(|folder| {
            self.file.kind == Kind::Skill && folder.as_os_str() != self.root.path.as_os_str()
        })
    }

    pub(crate) fn source(&self) -> Result<String> {
        file::read_text(&self.file.real)
    }

    /// For the title of a change.
    pub(crate) fn names(skills: &[Self]) -> String {
        let mut names: Vec<_> = skills.iter().map(Self::name).collect();
        names.dedup();
        if names.len() > 4 {
            format!("{} skills", skills.len())
        } else {
            names.join(", ")
        }
    }

    /// Every capability that it or its plugin needs.
    pub(crate) fn capabilities(&self) -> impl Iterator<Item = &String> {
        self.file.header.capabilities.iter().chain(
            self.root
                .plugin
                .iter()
                .flat_map(|plugin| &plugin.capabilities),
        )
    }

    /// Whether a person might mean this skill by a name other than the view's.
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        let bare = self
            .root
            .plugin
            .as_ref()
            .and_then(|plugin| name.strip_prefix(&plugin.name)?.strip_prefix(':'))
            .unwrap_or(name);
        self.all_names().any(|own| own == bare)
    }

    /// What the view, the frontmatter and the folder call it.
    fn all_names(&self) -> impl Iterator<Item = &str> {
        let on_disk = self
            .folder()
            .map_or_else(|| self.path.file_stem(), Path::file_name);
        [
            Some(self.name()),
            self.file.header.name.as_deref(),
            on_disk.and_then(|name| name.to_str()),
        ]
        .into_iter()
        .flatten()
    }
}

pub struct Listing {
    pub inventory: Arc<Inventory>,
    pub view: View,
    /// By the view's precedence, and then those outside its roots.
    pub skills: Vec<Skill>,
    verdicts: Vec<Verdicts>,
    /// Positions in `skills`, by every name that a skill answers to.
    by_name: OnceLock<HashMap<Box<str>, Vec<usize>>>,
    /// Positions in `skills`, by the path and by the real path.
    by_path: OnceLock<HashMap<Arc<Path>, usize>>,
}

impl Listing {
    pub fn new(inventory: Arc<Inventory>, capabilities: &[String]) -> Self {
        let view = inventory.layout.view;
        let views: Vec<_> = View::every().collect();
        let verdicts = views
            .into_par_iter()
            .map(|each| resolve::resolve(&inventory, each, capabilities))
            .collect();
        let mut listing = Self {
            inventory,
            view,
            skills: Vec::new(),
            verdicts,
            by_name: OnceLock::new(),
            by_path: OnceLock::new(),
        };
        let rows = |view: View| {
            let mut rows: Vec<_> = listing.verdicts[view.index()].iter().flatten().collect();
            rows.sort_unstable_by_key(|verdict| (verdict.root, verdict.place));
            rows
        };
        let mut skills: Vec<_> = rows(view)
            .into_par_iter()
            .map(|verdict| listing.skill(view, verdict))
            .collect();
        if view != View::All {
            let outside = rows(View::All).into_iter().filter(|verdict| {
                listing
                    .verdict(view, listing.inventory.firsts[verdict.place as usize])
                    .is_none()
            });
            skills.extend(outside.map(|verdict| Skill {
                view,
                why: Why::Elsewhere,
                contested: EnumSet::empty(),
                ..listing.skill(View::All, verdict)
            }));
        }
        listing.skills = skills;
        listing
    }

    fn verdict(&self, view: View, first: u32) -> Option<&Verdict> {
        self.verdicts[view.index()][first as usize].as_ref()
    }

    fn skill(&self, view: View, verdict: &Verdict) -> Skill {
        let (place, first) = (
            &self.inventory.places[verdict.place as usize],
            self.inventory.firsts[verdict.place as usize],
        );
        let root = self.inventory.layout.roots(view)[verdict.root as usize].clone();
        let why_in = |host| {
            self.verdict(View::Host(host), first)
                .map(|verdict| &verdict.why)
        };
        let hosts: EnumSet<_> = Host::all()
            .filter(|host| why_in(*host).is_some_and(|why| why.status().is_loaded()))
            .collect();
        let (mut why, mut contested) = (verdict.why.clone(), EnumSet::empty());
        if view == View::All && why == Why::Loaded {
            let present = self.inventory.layout.present;
            contested = present
                .iter()
                .filter(|host| matches!(why_in(*host), Some(Why::BeatenBy(_))))
                .collect();
            if hosts.is_disjoint(present) && root.plugin.is_none() {
                why = present
                    .iter()
                    .filter_map(why_in)
                    .find(|why| why.status() == Status::Disabled)
                    .cloned()
                    .unwrap_or(why);
            }
        }
        let name = resolve::name_in(view.rules(), &root, place).into();
        Skill {
            name,
            path: place.path.clone(),
            file: place.file.clone(),
            root,
            view,
            why,
            hosts,
            contested,
            first: Some(first),
        }
    }

    /// The same file, as a host sees it.
    pub fn seen_by(&self, skill: &Skill, host: Host) -> Skill {
        let view = View::Host(host);
        match skill.first.and_then(|first| self.verdict(view, first)) {
            Some(verdict) => self.skill(view, verdict),
            None => Skill {
                view,
                why: Why::Elsewhere,
                ..skill.clone()
            },
        }
    }

    fn positions_of(&self, name: &str) -> &[usize] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<Box<str>, Vec<usize>> = HashMap::default();
            for (position, skill) in self.skills.iter().enumerate() {
                for name in skill.all_names() {
                    let positions = by_name.entry(name.into()).or_default();
                    if positions.last() != Some(&position) {
                        positions.push(position);
                    }
                }
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The skills that the view calls by this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Skill> {
        let skills = self
            .positions_of(name)
            .iter()
            .map(|position| &self.skills[*position]);
        skills.filter(move |skill| skill.name() == name)
    }

    /// The skills that a person might mean by this name, with or without a plugin's prefix.
    pub fn answering_to(&self, name: &str) -> Vec<&Skill> {
        let mut positions = self.positions_of(name).to_vec();
        if let Some((_plugin, bare)) = name.split_once(':') {
            positions.extend(self.positions_of(bare));
        }
        positions.sort_unstable();
        positions.dedup();
        positions
            .into_iter()
            .map(|position| &self.skills[position])
            .filter(|skill| skill.answers_to(name))
            .collect()
    }

    /// The skill whose file is at this path, or really lies there.
    fn at(&self, path: &Path) -> Option<&Skill> {
        let by_path = self.by_path.get_or_init(|| {
            let mut by_path = HashMap::default();
            for (position, skill) in self.skills.iter().enumerate() {
                by_path.entry(skill.file.real.clone()).or_insert(position);
                by_path.entry(skill.path.clone()).or_insert(position);
            }
            by_path
        });
        by_path.get(path).map(|position| &self.skills[*position])
    }

    /// The other files of the same name.
    pub fn rivals<'a>(&'a self, skill: &'a Skill) -> impl Iterator<Item = &'a Skill> {
        self.named(&skill.name)
            .filter(|other| other.file.real != skill.file.real)
    }

    /// Says which copy a change is about, where there are several.
    pub fn note_rivals(&self, plan: &mut Plan, env: &Env, skill: &Skill) {
        let rivals: Vec<_> = self
            .rivals(skill)
            .map(|rival| format!("{} ({})", env.short(&rival.path), rival.status()))
            .collect();
        if !rivals.is_empty() {
            plan.note(format!(
                "This is the {} at {}. Others of that name: {}.",
                skill.name,
                env.short(&skill.path),
                rivals.join(", ")
            ));
        }
    }

    /// The skill that a name or a path means. A name means the copy that fares best in the view.
    pub fn find(&self, env: &Env, wanted: &str) -> Result<Skill> {
        let name = wanted.strip_prefix('/').unwrap_or(wanted);
        let exact = self.named(name).min_by_key(|skill| skill.status());
        let named = exact
            .filter(|skill| skill.why != Why::Elsewhere)
            .or_else(|| {
                self.answering_to(name)
                    .into_iter()
                    .min_by_key(|skill| skill.status())
            });
        if let Some(skill) = named {
            return Ok(skill.clone());
        }
        let Some(path) = skill_file_at(&env.expand(wanted)) else {
            return Err(self.miss(name));
        };
        match self.at(&file::resolve(&path)).or_else(|| self.at(&path)) {
            Some(skill) => Ok(skill.clone()),
            None => Ok(Skill::loose(&file::tidy(&path), self.view)),
        }
    }

    fn miss(&self, name: &str) -> Error {
        let lower = name.to_lowercase();
        let closeness = |other: &str| {
            strsim::jaro_winkler(&lower, &other.to_lowercase()).max(if other.contains(&lower) {
                0.85
            } else {
                0.0
            })
        };
        let mut near: Vec<_> = self
            .skills
            .iter()
            .map(|skill| (closeness(&skill.name), &*skill.name))
            .filter(|(score, _)| *score > 0.8)
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        near.dedup();
        let near: Vec<_> = near.into_iter().take(3).map(|(_, name)| name).collect();
        let hint = if near.is_empty() {
            Remedy::ListSkills
        } else {
            format!("Did you mean {}?", near.join(", ")).into()
        };
        Error::failed(format!("there is no skill or file named \"{name}\"")).hint(hint)
    }
}

fn skill_file_at(path: &Path) -> Option<std::path::PathBuf> {
    if path.is_dir() {
        file::children(path)
            .into_iter()
            .find(|child| is_skill_file(child))
    } else {
        path.symlink_metadata().is_ok().then(|| path.to_owned())
    }
}
