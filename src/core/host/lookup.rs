//! Finding the one skill that Claude Code names, without a scan.

use std::path::PathBuf;

use super::{
    Host, Root, Skill, View, layout,
    settings::{HostSettings, Reader},
};
use crate::core::{
    skill::{file::SKILL_FILE, header::Kind, loader::is_safe_name},
    sys::env::Env,
};

const VIEW: View = View::Host(Host::Claude);

pub struct Lookup {
    roots: Vec<Root>,
}

impl Lookup {
    pub fn new(env: &Env) -> Self {
        let settings = HostSettings::read(Host::Claude, &mut Reader::new(env));
        Self {
            roots: layout::roots_of(env, VIEW, &settings, false)
                .into_iter()
                .filter(|root| root.barrier.is_none())
                .collect(),
        }
    }

    /// By its folder or file name, with or without its plugin's prefix.
    pub fn by_name(&self, name: &str) -> Option<Skill> {
        if !name.split(':').all(is_safe_name) {
            return None;
        }
        self.roots
            .iter()
            .flat_map(|root| candidates(root, name))
            .find(|path| path.is_file())
            .map(|path| Skill::loose(&path, VIEW))
    }

    /// By the `name` in its frontmatter. Only these folders are tried, so the cost does not grow with the roots.
    pub fn by_alias<'a>(
        &self,
        alias: &str,
        folders: impl Iterator<Item = &'a str>,
    ) -> Option<Skill> {
        let (prefix, bare) = alias
            .rsplit_once(':')
            .map_or((String::new(), alias), |(plugin, bare)| {
                (format!("{plugin}:"), bare)
            });
        folders
            .filter_map(|folder| self.by_name(&format!("{prefix}{folder}")))
            .find(|skill| skill.file.header.name.as_deref() == Some(bare))
    }
}

fn candidates(root: &Root, name: &str) -> Vec<PathBuf> {
    let bare = root
        .plugin
        .as_ref()
        .and_then(|plugin| name.strip_prefix(&plugin.name)?.strip_prefix(':'))
        .unwrap_or(name);
    let nested = bare.replace(':', "/");
    match root.kind {
        Kind::Skill if root.plugin.is_some() && root.path.ends_with(bare) => {
            vec![
                root.path.join(SKILL_FILE),
                root.path.join(bare).join(SKILL_FILE),
            ]
        }
        Kind::Skill => vec![root.path.join(bare).join(SKILL_FILE)],
        Kind::Command => vec![
            root.path.join(format!("{nested}.md")),
            root.path.join(nested).join(SKILL_FILE),
        ],
    }
}
