//! Where each view looks on this machine: its rules, applied to the environment and the hosts' settings.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use enumset::EnumSet;
use serde::Serialize;

use super::{
    Host, Reason, View, Why,
    plugins::{self, Manifest, Plugin, PluginState},
    rules::{Base, Climb, RootRule, Route, Walk},
    settings::{HostSettings, Reader},
};
use crate::core::{
    skill::{header::Kind, problem::FileProblem},
    sys::{env::Env, file},
};

/// Whom a root belongs to, in the order in which they win in the `all` view.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    Project,
    /// Named by `--root` or the settings.
    Extra,
    User,
    System,
    Plugin,
}

/// A folder of skills or commands, as one view reads it.
#[derive(Debug, Clone)]
pub struct Root {
    pub path: PathBuf,
    pub kind: Kind,
    pub scope: Scope,
    pub walk: Walk,
    pub plugin: Option<Arc<Plugin>>,
    /// Why nothing in it is loaded.
    pub barrier: Option<Why>,
}

pub struct Layout {
    /// The view that the scan is for. It may look further than the others.
    pub view: View,
    /// By `View::index`, highest precedence first.
    roots: Vec<Vec<Arc<Root>>>,
    settings: Vec<HostSettings>,
    pub present: EnumSet<Host>,
    /// Paths whose change would alter this layout.
    pub consulted: Vec<PathBuf>,
    /// Folders whose entries would.
    pub consulted_folders: Vec<PathBuf>,
    pub problems: Vec<FileProblem>,
}

impl Layout {
    pub fn new(env: &Env, view: View, extra_roots: &[PathBuf]) -> Self {
        let mut reader = Reader::new(env);
        let mut settings = vec![HostSettings::default()];
        settings.extend(Host::all().map(|host| HostSettings::read(host, &mut reader)));
        let mut roots: Vec<_> = View::every()
            .map(|each| roots_of(env, each, &settings[each.index()], each == view))
            .collect();
        if view == View::Host(Host::Claude) {
            let bundled = bundled_plugins(&mut reader, &roots[view.index()]);
            roots[view.index()].extend(bundled);
        }
        roots[0] = union(env, &roots, extra_roots);
        let present = Host::all().filter(|host| host.is_present(env)).collect();
        reader
            .consulted
            .extend(Host::all().map(|host| host.home(env)));
        let roots = roots
            .into_iter()
            .map(|roots| roots.into_iter().map(Arc::new).collect())
            .collect();
        Self {
            view,
            roots,
            settings,
            present,
            consulted: reader.consulted,
            consulted_folders: reader.consulted_folders,
            problems: reader.problems,
        }
    }

    pub fn roots(&self, view: View) -> &[Arc<Root>] {
        &self.roots[view.index()]
    }

    /// For showing. Outside git some hosts climb to `/`, and the absent roots up there are only noise.
    pub fn notable_roots(&self, env: &Env) -> Vec<&Root> {
        let is_notable = |root: &&Root| {
            root.scope != Scope::Project || root.path.starts_with(env.top()) || root.path.exists()
        };
        self.roots(self.view)
            .iter()
            .map(|root| &**root)
            .filter(is_notable)
            .collect()
    }

    pub fn settings(&self, view: View) -> &HostSettings {
        &self.settings[view.index()]
    }
}

/// `thorough` allows a look below the project, which only the host's own view can afford.
pub(super) fn roots_of(
    env: &Env,
    view: View,
    settings: &HostSettings,
    thorough: bool,
) -> Vec<Root> {
    let rules = view.rules();
    let mut roots: Vec<Root> = Vec::new();
    for rule in rules.roots {
        let upward = || upward(env, rules.without_git).map(Path::to_owned);
        let (scope, bases): (_, Vec<_>) = match rule.base {
            Base::Project => (Scope::Project, vec![env.project().to_owned()]),
            Base::Upward => (Scope::Project, upward().collect()),
            Base::Parents => (Scope::Project, upward().skip(1).collect()),
            Base::Subtree => (
                Scope::Project,
                if thorough {
                    below(env.project(), rule.path)
                } else {
                    Vec::new()
                },
            ),
            Base::User(base) => (Scope::User, vec![base.resolve(env)]),
            Base::Listed(var) => (
                Scope::User,
                env.var(var)
                    .into_iter()
                    .flat_map(|list| list.split(','))
                    .map(|path| env.expand(path.trim()))
                    .collect(),
            ),
            Base::System => (Scope::System, vec![env.system_dir()]),
            Base::Configured => (Scope::User, settings.roots.clone()),
            Base::Plugins => {
                roots.extend(
                    settings
                        .plugins
                        .iter()
                        .flat_map(|plugin| plugin_roots(plugin, rules.walk)),
                );
                continue;
            }
        };
        for base in bases {
            let path: PathBuf = base.join(rule.path).components().collect();
            let barred = settings
                .project_barred
                .clone()
                .filter(|_| scope == Scope::Project);
            let barrier = switched_off(env, rule).or(barred.map(Why::Barred));
            // In the home folder, a project root is the user's root.
            roots.retain(|earlier| {
                earlier.path != path
                    || earlier.scope != Scope::Project
                    || scope == Scope::Project
                    || earlier.barrier.is_none()
            });
            match roots.iter_mut().find(|earlier| earlier.path == path) {
                Some(earlier) => earlier.scope = earlier.scope.max(scope),
                None => roots.push(Root {
                    path,
                    kind: rule.kind,
                    scope: rule.scope.unwrap_or(scope),
                    walk: walk_for(rule.kind, rules.walk, rule.avoids),
                    plugin: None,
                    barrier,
                }),
            }
        }
    }
    roots
}

fn walk_for(kind: Kind, walk: Walk, avoids: EnumSet<Route>) -> Walk {
    match kind {
        Kind::Skill => Walk {
            avoids: walk.avoids | avoids,
            ..walk
        },
        Kind::Command => View::All.rules().walk,
    }
}

fn switched_off(env: &Env, rule: &RootRule) -> Option<Why> {
    let var = rule.unless.iter().find(|var| env.flag(var))?;
    Some(Why::Off(Arc::new(Reason::new(
        format!("switched off by the variable {var}"),
        "Unset it.",
    ))))
}

fn upward(env: &Env, without_git: Climb) -> Box<dyn Iterator<Item = &Path> + '_> {
    match without_git {
        Climb::UntilHome if env.git_root().is_none() => Box::new(
            env.project()
                .ancestors()
                .take_while(|folder| *folder != env.home()),
        ),
        Climb::Always if env.git_root().is_none() => Box::new(env.project().ancestors()),
        _ => Box::new(env.up_to_top()),
    }
}

/// The folders up to five levels below the project that hold `root`.
fn below(project: &Path, root: &str) -> Vec<PathBuf> {
    let worth_entering = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir()
            && !name.starts_with('.')
            && !["node_modules", "__pycache__", "venv"].contains(&&*name)
    };
    let walk = walkdir::WalkDir::new(project)
        .min_depth(1)
        .max_depth(5)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(worth_entering);
    walk.flatten()
        .map(walkdir::DirEntry::into_path)
        .filter(|folder| folder.join(root).is_dir())
        .collect()
}

fn plugin_roots(plugin: &Plugin, walk: Walk) -> Vec<Root> {
    let shared = Arc::new(plugin.clone());
    let barrier = match &plugin.state {
        PluginState::On => None,
        PluginState::Off(reason) | PluginState::NotEnabled(reason) => {
            Some(Why::Off(reason.clone()))
        }
        PluginState::NotLoaded(reason) => Some(Why::Barred(reason.clone())),
    };
    // A manifest may name a skill's own folder.
    let walk = Walk {
        avoids: walk.avoids - Route::InRoot,
        ..walk
    };
    let skills = plugin.skill_roots.iter().map(|path| (path, Kind::Skill));
    let root = |(path, kind): (&PathBuf, Kind)| Root {
        path: path.clone(),
        kind,
        scope: Scope::Plugin,
        walk: walk_for(kind, walk, EnumSet::empty()),
        plugin: Some(shared.clone()),
        barrier: barrier.clone(),
    };
    skills
        .chain(
            plugin
                .command_roots
                .iter()
                .map(|path| (path, Kind::Command)),
        )
        .map(root)
        .collect()
}

/// Claude Code also loads a skill folder that holds a manifest as a plugin.
fn bundled_plugins(reader: &mut Reader, roots: &[Root]) -> Vec<Root> {
    let folders = roots
        .iter()
        .filter(|root| root.kind == Kind::Skill && root.plugin.is_none())
        .flat_map(|root| file::children(&root.path));
    let as_plugin = |folder: PathBuf| {
        Some(Plugin::claude_style(
            &file::name_of(&folder),
            folder.clone(),
            Manifest::read(reader, &folder)?,
        ))
    };
    let found = folders
        .filter(|folder| folder.join(plugins::MANIFEST).exists())
        .filter_map(as_plugin);
    found
        .flat_map(|plugin| plugin_roots(&plugin, Host::Claude.rules().walk))
        .collect()
}

/// The roots of the `all` view.
fn union(env: &Env, by_view: &[Vec<Root>], extra_roots: &[PathBuf]) -> Vec<Root> {
    let walk = View::All.rules().walk;
    let plain = |path, kind, scope| Root {
        path,
        kind,
        scope,
        walk,
        plugin: None,
        barrier: None,
    };
    let in_project = View::every()
        .flat_map(|view| view.rules().roots)
        .filter(|rule| matches!(rule.base, Base::Project | Base::Upward));
    let mut roots: Vec<_> = in_project
        .flat_map(|rule| {
            env.up_to_top()
                .map(|folder| plain(folder.join(rule.path), rule.kind, Scope::Project))
        })
        .collect();
    roots.extend(
        extra_roots
            .iter()
            .map(|path| plain(path.clone(), Kind::Skill, Scope::Extra)),
    );
    roots.extend(by_view.iter().flatten().map(|root| {
        let is_off = root
            .plugin
            .as_ref()
            .is_some_and(|plugin| matches!(plugin.state, PluginState::Off(_)));
        Root {
            walk,
            barrier: root.barrier.clone().filter(|_| is_off),
            ..root.clone()
        }
    }));
    let users: Vec<_> = roots
        .iter()
        .filter(|root| root.scope == Scope::User)
        .map(|root| root.path.clone())
        .collect();
    roots.retain(|root| root.scope != Scope::Project || !users.contains(&root.path));
    roots.sort_by_cached_key(|root| {
        let distance = env
            .project()
            .ancestors()
            .position(|folder| root.path.starts_with(folder))
            .filter(|_| root.scope == Scope::Project);
        let family = file::name_of(file::parent(&root.path));
        let rank = ["agents", "claude", "opencode", "gemini"]
            .iter()
            .position(|name| family.trim_start_matches('.') == *name);
        let ordered = matches!(root.scope, Scope::Project | Scope::User).then_some((
            distance,
            root.kind,
            rank.unwrap_or(usize::MAX),
        ));
        (root.scope, ordered)
    });
    let mut seen = foldhash::HashSet::default();
    roots.retain(|root| seen.insert((root.path.clone(), root.kind)));
    roots
}
