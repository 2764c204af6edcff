//! Which skill a recorded use was of. The folder that was loaded decides, and the name only where that is not known.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;

use crate::core::{
    agent::{
        Agent, Listing, Skill, View,
        running::transcript::{Conversation, Use},
    },
    learn::delivery,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        text::regex,
    },
};

/// Where Claude Code and Codex unpack a plugin: `plugins/cache/MARKETPLACE/PLUGIN/VERSION`.
const PLUGIN_IN_PATH: &str = r"/plugins/cache/[^/]+/([^/]+)/";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct UsedSkill {
    pub name: Arc<str>,
    /// Its real file, which may be another project's. It is `None` where there is no such skill now.
    pub file: Option<Arc<Path>>,
    /// Whether it was loaded from a folder that is gone.
    pub is_removed: bool,
}

impl From<&Skill> for UsedSkill {
    fn from(skill: &Skill) -> Self {
        Self {
            name: skill.name().into(),
            file: Some(skill.file.real.clone()),
            is_removed: false,
        }
    }
}

impl UsedSkill {
    /// The skill as it is now, in this project or in another.
    pub fn installed(&self, listing: &Listing) -> Result<Skill> {
        let Some(file) = &self.file else {
            return Err(
                Error::refused(format!("{} is not installed here", self.name))
                    .hint("Install it first."),
            );
        };
        Ok(listing
            .at(file)
            .cloned()
            .unwrap_or_else(|| Skill::loose(file, View::All)))
    }

    /// The name of its memory files, which it may have even where it is not installed.
    pub fn memory_name(&self, listing: &Listing) -> String {
        delivery::memory_name(self.installed(listing).ok().as_ref(), &self.name)
    }
}

/// Remembers its answers, since a few skills make up most uses.
pub struct SkillFinder<'a> {
    env: &'a Env,
    listing: &'a Listing,
    known: HashMap<(Agent, String, Option<PathBuf>), UsedSkill>,
}

/// The file that a use has loaded, as an absolute path.
pub fn loaded_file(env: &Env, conversation: &Conversation, used: &Use) -> Option<PathBuf> {
    let path = &used.path.as_ref()?.0;
    if path.is_absolute() || path.starts_with("~") {
        return Some(env.expand(path));
    }
    Some(conversation.folder()?.join(path))
}

impl<'a> SkillFinder<'a> {
    pub fn new(env: &'a Env, listing: &'a Listing) -> Self {
        Self {
            env,
            listing,
            known: HashMap::default(),
        }
    }

    pub fn of(&mut self, agent: Agent, conversation: &Conversation, used: &Use) -> UsedSkill {
        let key = (
            agent,
            used.name.clone(),
            loaded_file(self.env, conversation, used),
        );
        let found = self
            .known
            .entry(key)
            .or_insert_with_key(|(_, name, path)| find(self.listing, agent, name, path.as_deref()));
        found.clone()
    }
}

fn find(listing: &Listing, agent: Agent, called: &str, path: Option<&Path>) -> UsedSkill {
    let written = path.unwrap_or(Path::new("")).to_string_lossy();
    let name = match regex!(PLUGIN_IN_PATH).captures(&written) {
        Some(plugin) if !called.contains(':') => format!("{}:{called}", &plugin[1]),
        _ => called.to_owned(),
    };

    // A plugin's older version stands for the one that is installed now.
    let real = path.filter(|path| path.exists()).map(file::resolve);
    let listed = match &real {
        Some(real) => listing.at(real).or_else(|| {
            by_name(listing, agent, &name, path).filter(|skill| skill.root.plugin.is_some())
        }),
        None => by_name(listing, agent, &name, path),
    };
    match listed {
        Some(skill) => skill.into(),
        None => UsedSkill {
            name: name.into(),
            is_removed: path.is_some() && real.is_none(),
            file: real.map(Into::into),
        },
    }
}

/// The copy that the agent loads under a name, or else the view's.
fn by_name<'a>(
    listing: &'a Listing,
    agent: Agent,
    name: &str,
    path: Option<&Path>,
) -> Option<&'a Skill> {
    let mut skills = listing.answering_to(name);
    let is_plugins_folder = path.is_some_and(|path| {
        path.iter()
            .any(|part| part == "plugins" || part == "extensions" || part == "installed-plugins")
    });
    let may_be_plugins = name.contains(':')
        || is_plugins_folder
        || (path.is_none() && !agent.rules().prefix.is_always_given());
    skills
        .retain(|skill| !skill.is_uninstalled() && (may_be_plugins || skill.root.plugin.is_none()));
    skills.into_iter().min_by_key(|skill| {
        (
            !skill.agents.contains(agent),
            !skill.status().is_loaded(),
            skill.name() != name,
        )
    })
}
