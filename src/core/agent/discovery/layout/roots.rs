//! Turning one view's rules into the folders that they mean here.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::core::{
    agent::{
        Reason, Root, Scope, View, Why,
        discovery::{
            root::Approach,
            rules::{Climb, LooseFiles, RootBase, RootRule, Route, Rules, Walk},
        },
        settings::{
            AgentSettings,
            plugins::{Plugin, PluginState},
        },
    },
    skill::header::Kind,
    sys::env::Env,
};

/// How many levels below the project a root is looked for.
pub const SUBTREE_DEPTH: usize = 5;
/// The folders that the search below the project leaves out, beside dot-folders.
const VENDORED: [&str; 3] = ["node_modules", "__pycache__", "venv"];

/// How far below the project roots are looked for.
#[derive(Clone, Copy, Default)]
pub struct RootSearch<'a> {
    /// Whether to search the whole subtree, which only the view in use can afford.
    pub enters_subtree: bool,
    /// The packages that are known to have roots.
    pub packages: &'a [PathBuf],
}

/// A view's roots, highest precedence first.
pub fn roots_of(env: &Env, view: View, settings: &AgentSettings, reach: RootSearch) -> Vec<Root> {
    let rules = view.rules();
    let mut roots = Vec::new();
    for rule in rules.roots {
        if let RootBase::Plugins = rule.base {
            for plugin in &settings.plugins {
                roots.extend(of_plugin(plugin, rules));
            }
        }
        let scope = scope_of(rule.base);
        for base in base_folders(env, rule, rules.without_git, settings, reach) {
            let path: PathBuf = base.join(rule.path).components().collect();
            let root = Root {
                barrier: barrier(env, rule, &path, settings),
                path,
                kind: rule.kind,
                scope: rule.scope.unwrap_or(scope),
                walk: walk_for(rule, rules.walk),
                loose_files: rule.loose_files,
                honours_paths: rule.honours_paths,
                approach: approach_of(rule.base),
                plugin: None,
                prefix: rules.prefix,
                declared: None,
                repository: None,
            };
            add(&mut roots, root, scope);
        }
    }
    roots
}

/// Adds a root, unless it is there already. In the home folder a project root is the user's root, and counts as that.
fn add(roots: &mut Vec<Root>, root: Root, scope: Scope) {
    if scope != Scope::Project {
        // A barrier on a project root must not block the same folder as a user root.
        roots.retain(|earlier| {
            let is_barred_in_project = earlier.scope == Scope::Project && earlier.barrier.is_some();
            earlier.path != root.path || !is_barred_in_project
        });
    }
    match roots.iter_mut().find(|earlier| earlier.path == root.path) {
        Some(earlier) if earlier.approach == Approach::Added => {}
        Some(earlier) => earlier.scope = earlier.scope.max(scope),
        None => roots.push(root),
    }
}

fn scope_of(base: RootBase) -> Scope {
    match base {
        RootBase::Project
        | RootBase::Upward
        | RootBase::MainCheckout
        | RootBase::Subtree
        | RootBase::Packages
        | RootBase::ConfiguredInProject => Scope::Project,
        RootBase::User(_) | RootBase::Listed(_) | RootBase::Configured => Scope::User,
        RootBase::System(_) => Scope::System,
        RootBase::Plugins => Scope::Plugin,
    }
}

fn approach_of(base: RootBase) -> Approach {
    match base {
        RootBase::Project | RootBase::Upward | RootBase::MainCheckout | RootBase::Subtree => {
            Approach::FromProject
        }
        RootBase::Packages => Approach::InPackage,
        RootBase::Listed(_) | RootBase::Configured | RootBase::ConfiguredInProject => {
            Approach::Added
        }
        RootBase::User(_) | RootBase::System(_) | RootBase::Plugins => Approach::Known,
    }
}

/// The folders at which a rule's path starts.
fn base_folders(
    env: &Env,
    rule: &RootRule,
    without_git: Climb,
    settings: &AgentSettings,
    reach: RootSearch,
) -> Vec<PathBuf> {
    match rule.base {
        RootBase::Project => vec![env.folder().to_owned()],
        RootBase::Upward => upward(env, without_git),
        RootBase::MainCheckout if !env.top().join(rule.path).exists() => {
            env.main_checkout().into_iter().collect()
        }
        RootBase::Subtree if reach.enters_subtree => below(env.folder(), rule.path),
        RootBase::Packages => reach
            .packages
            .iter()
            .filter(|package| package.join(rule.path).is_dir())
            .cloned()
            .collect(),
        RootBase::User(base) => vec![base.resolve(env)],
        RootBase::Listed(var) => match env.var(var) {
            Some(list) => list
                .split(',')
                .map(|path| env.expand(path.trim()))
                .collect(),
            None => Vec::new(),
        },
        RootBase::System(folder) => vec![env.system_folder(folder)],
        RootBase::Configured => settings.roots.clone(),
        RootBase::ConfiguredInProject => settings.project_roots.clone(),
        RootBase::MainCheckout | RootBase::Subtree | RootBase::Plugins => Vec::new(),
    }
}

/// The project folder and the ancestors that an agent looks in, nearest first.
pub fn upward(env: &Env, without_git: Climb) -> Vec<PathBuf> {
    let ancestors = env.folder().ancestors().map(Path::to_owned);
    let has_git = env.git_root().is_some();
    match without_git {
        Climb::UntilHome if !has_git => ancestors
            .take_while(|folder| folder != env.home())
            .collect(),
        Climb::Always if !has_git => ancestors.collect(),
        Climb::AroundHome => {
            let reached = ancestors.take_while(|folder| !has_git || folder.starts_with(env.top()));
            reached.filter(|folder| folder != env.home()).collect()
        }
        _ => env.up_to_top().map(Path::to_owned).collect(),
    }
}

/// The folders below the project that hold `root`.
fn below(project: &Path, root: &str) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(project)
        .min_depth(1)
        .max_depth(SUBTREE_DEPTH)
        .sort_by_file_name();
    let mut folders = Vec::new();
    for entry in walk.into_iter().filter_entry(is_worth_entering).flatten() {
        if entry.path().join(root).is_dir() {
            folders.push(entry.into_path());
        }
    }
    folders
}

fn is_worth_entering(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.file_type().is_dir() && !name.starts_with('.') && !VENDORED.contains(&&*name)
}

/// Why the agent loads nothing from a rule's roots, if that is so.
fn barrier(env: &Env, rule: &RootRule, path: &Path, settings: &AgentSettings) -> Option<Why> {
    if let Some((_, reason)) = settings.roots_off.iter().find(|(root, _)| root == path) {
        return Some(Why::Off(reason.clone()));
    }
    if let Some(var) = rule.unless.iter().find(|var| env.flag(var)) {
        let reason = Reason::new(format!("switched off by the variable {var}"), "Unset it.");
        return Some(Why::Off(Arc::new(reason)));
    }
    match scope_of(rule.base) {
        Scope::Project => settings.project_barred.clone().map(Why::Barred),
        Scope::User => settings.user_barred.clone().map(Why::Barred),
        _ => None,
    }
}

fn walk_for(rule: &RootRule, usual: Walk) -> Walk {
    let mut walk = match rule.kind {
        Kind::Skill => usual,
        Kind::Command => View::All.rules().walk,
    };
    walk.avoids |= rule.avoids;
    if rule.is_flat {
        walk.depth = 0;
    }
    walk
}

/// A plugin's roots: those of its commands, which win, and then those of its skills.
pub fn of_plugin(plugin: &Plugin, rules: &Rules) -> Vec<Root> {
    let shared = Arc::new(plugin.clone());
    let barrier = match &plugin.state {
        PluginState::On => None,
        PluginState::Off(reason) | PluginState::NotEnabled(reason) => {
            Some(Why::Off(reason.clone()))
        }
        PluginState::NotLoaded(reason) => Some(Why::Barred(reason.clone())),
    };
    let root_at = |path: &Path, kind| Root {
        plugin: Some(shared.clone()),
        prefix: rules.prefix,
        barrier: barrier.clone(),
        ..Root::plain(path.to_owned(), kind, Scope::Plugin)
    };

    let rule = rules
        .roots
        .iter()
        .find(|rule| matches!(rule.base, RootBase::Plugins));
    let mut walk = rule.map_or(rules.walk, |rule| walk_for(rule, rules.walk));
    // A manifest may name a skill's own folder.
    walk.avoids -= Route::InRoot;
    walk.depth = plugin.depth.unwrap_or(walk.depth);
    let loose_files = rule.map_or(LooseFiles::Nowhere, |rule| rule.loose_files);

    let mut roots = Vec::new();
    for command_root in &plugin.command_roots {
        let declared = command_root.declared.clone();
        roots.push(Root {
            declared,
            ..root_at(&command_root.path, Kind::Command)
        });
    }
    for path in &plugin.skill_roots {
        roots.push(Root {
            walk,
            loose_files,
            ..root_at(path, Kind::Skill)
        });
    }
    roots
}
