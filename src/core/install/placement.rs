//! Where a new skill is put, and the links through which other hosts find it.

use std::path::{Path, PathBuf};

use enumset::EnumSet;

use crate::core::{
    change::{Node, Plan},
    host::{Host, Layout, Listing, Root, Scope, View},
    remedy::Remedy,
    skill::{file::SKILL_FILE, header::Kind},
    sys::{env::Env, error::Result, file},
};

/// Whose `.agents/skills` a skill goes into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Destination {
    #[default]
    User,
    Project,
}

impl Destination {
    /// The one that this is not.
    pub fn other(self) -> Self {
        match self {
            Self::User => Self::Project,
            Self::Project => Self::User,
        }
    }

    /// The root that it stands for.
    pub fn root(self, env: &Env) -> PathBuf {
        let owner = match self {
            Self::User => env.home(),
            Self::Project => env.project(),
        };
        owner.join(".agents/skills")
    }

    /// Where the folder of a skill of this name really lies, even if the root is a link.
    pub fn folder(self, env: &Env, name: &str) -> PathBuf {
        file::resolve(&self.root(env)).join(name)
    }

    pub(super) fn scope(self, env: &Env) -> Scope {
        if self == Self::Project && env.project() != env.home() {
            Scope::Project
        } else {
            Scope::User
        }
    }
}

/// Where a skill is put, and for whom.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Placement {
    pub destination: Destination,
    /// The hosts that should load it. An empty list means those that are present.
    pub hosts: Vec<Host>,
    /// Whether to replace what is there, and to accept an invalid skill.
    pub force: bool,
}

impl Placement {
    fn hosts_in(&self, layout: &Layout) -> Vec<Host> {
        if self.hosts.is_empty() {
            layout.present.iter().collect()
        } else {
            self.hosts.clone()
        }
    }
}

/// Plans a relative link to a skill's folder for each wanted host that does not read its root.
pub(super) fn link(
    plan: &mut Plan,
    env: &Env,
    layout: &Layout,
    folder: &Path,
    placement: &Placement,
) -> Result<()> {
    for host in placement.hosts_in(layout) {
        let Some(root) = root_for_link(layout, host, placement.destination.scope(env), folder)
        else {
            continue;
        };
        let link = root.path.join(folder.file_name().unwrap_or_default());
        let is_taken = link.symlink_metadata().is_ok() && !plan.deletes(&link);
        if is_taken && file::resolve(&link) == folder {
            continue;
        }
        if is_taken && !placement.force {
            let note = format!(
                "{} is already there and stays, so {} loads that one.",
                env.short(&link),
                host.title()
            );
            plan.note_with_remedy(note, Remedy::ForceLink);
            continue;
        }
        let target = file::relative(&file::resolve(&root.path), folder);
        plan.replace(&link, Node::Link(target), &root.path)?;
    }
    Ok(())
}

/// The hosts that would not find a skill's folder once it has been linked for this placement. Of the absent ones,
/// only the coding agents that most people have are named.
pub(super) fn hosts_left_out(
    env: &Env,
    layout: &Layout,
    folder: &Path,
    placement: &Placement,
) -> EnumSet<Host> {
    let scope = placement.destination.scope(env);
    let linked_roots: Vec<_> = placement
        .hosts_in(layout)
        .into_iter()
        .filter_map(|host| root_for_link(layout, host, scope, folder))
        .collect();
    let is_left_out = |host: &Host| {
        let Some(root) = root_for_link(layout, *host, scope, folder) else {
            return false;
        };
        let is_linked = linked_roots.iter().any(|linked| linked.path == root.path)
            || root
                .path
                .join(folder.file_name().unwrap_or_default())
                .exists();
        !is_linked && (layout.present.contains(*host) || View::Host(*host).agent().hooks.is_some())
    };
    Host::all().filter(is_left_out).collect()
}

/// A host's first root in a scope, unless the host reads the skill's folder as it is.
fn root_for_link<'a>(
    layout: &'a Layout,
    host: Host,
    scope: Scope,
    folder: &Path,
) -> Option<&'a Root> {
    let mut first = None;
    for root in layout.roots(View::Host(host)) {
        if root.kind != Kind::Skill || root.scope != scope {
            continue;
        }
        if file::resolve(&root.path) == file::parent(folder) {
            return None;
        }
        first.get_or_insert(&**root);
    }
    first
}

/// Notes which other skills of its name a new one would shadow, or be shadowed by.
pub(super) fn note_rivals(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    name: &str,
    destination: Destination,
) {
    let roots = listing.inventory.layout.roots(View::All);
    let rank = |path: &Path| roots.iter().position(|root| root.path == path);
    let own_file = destination.folder(env, name).join(SKILL_FILE);
    for rival in listing.named(name) {
        if *rival.file.real != *own_file && !rival.is_uninstalled() {
            let wins = rank(&destination.root(env)) <= rank(&rival.root.path);
            let verb = if wins { "shadow" } else { "be shadowed by" };
            plan.note(format!(
                "The new {name} would {verb} {}.",
                env.short(&rival.path)
            ));
        }
    }
}
