//! Finding the one skill that an agent has named, without a scan. An agent waits for this, so it tries only a few
//! paths.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{layout, layout::RootSearch, naming::EnclosingPlugins, rules::Prefix};
use crate::core::{
    agent::{
        Agent, Root, Skill, View,
        settings::{
            Reader,
            switches::{Position, Switches},
        },
    },
    skill::{
        file::{SKILL_FILE, SkillFile},
        header::Kind,
        loader::is_safe_name,
    },
    sys::{env::Env, file},
};

/// One agent's roots, ready to be asked for a name.
pub struct Lookup {
    view: View,
    roots: Vec<Root>,
    switches: Switches,
}

impl Lookup {
    /// Reads the agent's settings, and works out the roots that it loads.
    pub fn new(env: &Env, agent: Agent) -> Self {
        let view = View::Agent(agent);
        let settings = (agent.profile().read_settings)(&mut Reader::new(env));
        let mut roots = layout::roots_of(env, view, &settings, RootSearch::default());
        roots.retain(|root| root.barrier.is_none());
        Self {
            view,
            roots,
            switches: settings.switches,
        }
    }

    /// Finds a skill by its folder's or its file's name, with or without its plugin's prefix.
    pub fn by_name(&self, name: &str) -> Option<Skill> {
        if !name.split(':').all(is_safe_name) {
            return None;
        }
        for root in &self.roots {
            if let Some(path) = possible_paths(root, name)
                .into_iter()
                .find(|path| path.is_file())
            {
                return Some(self.skill_in(root, &path));
            }
        }
        self.by_name_below_manifest(name)
    }

    /// Finds a skill in an ordinary root that has a plugin's prefix because its real path is inside that plugin.
    fn by_name_below_manifest(&self, name: &str) -> Option<Skill> {
        let Prefix::NearestManifest(name_in) = self.view.rules().prefix else {
            return None;
        };
        let (prefix, bare) = name.split_once(':')?;
        for root in &self.roots {
            let path = root.path.join(bare).join(SKILL_FILE);
            if let Ok(real) = path.canonicalize()
                && EnclosingPlugins::default()
                    .of_skill(file::parent(&real), name_in)
                    .as_deref()
                    == Some(prefix)
            {
                return Some(self.skill_in(root, &path));
            }
        }
        None
    }

    /// The skill in a file, if the file is one that the agent would find.
    pub fn by_path(&self, path: &Path) -> Option<Skill> {
        let real = path.canonicalize().ok()?;
        let is_in_root = |root: &&Root| {
            let through_link = root
                .path
                .join(file::name_of(file::parent(path)).as_ref())
                .join(SKILL_FILE);
            real.starts_with(file::resolve(&root.path)) || file::is_same(&through_link, &real)
        };
        let root = self.roots.iter().find(is_in_root)?;
        Some(self.skill_in(root, path))
    }

    fn skill_in(&self, root: &Root, path: &Path) -> Skill {
        let mut skill = Skill::loose(path, self.view);
        Arc::make_mut(&mut skill.root).scope = root.scope;
        skill
    }

    pub fn is_switched_off(&self, skill: &Skill) -> bool {
        matches!(
            self.switches.position(skill.as_switched()),
            Position::Off(_)
        )
    }

    /// Finds a skill by its folder's name, or else by the `name` in its frontmatter.
    ///
    /// For the latter only `folders` are tried, so that the cost does not grow with the number of skills.
    pub fn by_name_or_alias(&self, name: &str, folders: &[String]) -> Option<Skill> {
        if let Some(skill) = self.by_name(name) {
            return Some(skill);
        }
        let (prefix, alias) = name.split_at(name.rfind(':').map_or(0, |colon| colon + 1));
        for folder in folders {
            if let Some(skill) = self.by_name(&format!("{prefix}{folder}"))
                && skill.file.header.name.as_deref() == Some(alias)
            {
                return Some(skill);
            }
        }
        None
    }
}

/// Where in a root the skill of this name could be.
fn possible_paths(root: &Root, name: &str) -> Vec<PathBuf> {
    let bare = root.without_plugin_prefix(name);
    match root.kind {
        // A plugin's root may be the folder of one skill, which goes by its `name`.
        Kind::Skill if root.plugin.is_some() && is_root_of(root, bare) => {
            vec![root.path.join(SKILL_FILE)]
        }
        Kind::Skill => vec![root.path.join(bare).join(SKILL_FILE)],
        Kind::Command
            if root
                .declared
                .as_ref()
                .is_some_and(|command| command.name == bare) =>
        {
            vec![root.path.clone()]
        }
        Kind::Command => {
            let nested = bare.replace(':', "/");
            vec![
                root.path.join(format!("{nested}.md")),
                root.path.join(nested).join(SKILL_FILE),
            ]
        }
    }
}

/// Whether a root is itself the skill of this name.
fn is_root_of(root: &Root, name: &str) -> bool {
    let path = root.path.join(SKILL_FILE);
    path.is_file()
        && (root.path.ends_with(name)
            || SkillFile::load(&path, Kind::Skill).header.name.as_deref() == Some(name))
}
