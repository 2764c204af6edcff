//! Installing skills from a source.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{lock::LockEdits, package::Package, provenance::Receipt};
use crate::core::{
    change::{Node, Plan},
    context::Context,
    host::{Host, Layout, Listing, Scope, View},
    remedy::Remedy,
    skill::{file::SKILL_FILE, header::Kind},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Destination {
    #[default]
    User,
    Project,
}

impl Destination {
    pub fn of(project: bool) -> Self {
        if project { Self::Project } else { Self::User }
    }

    pub fn other(self) -> Self {
        Self::of(self == Self::User)
    }

    pub fn root(self, env: &Env) -> PathBuf {
        if self == Self::Project {
            env.project()
        } else {
            env.home()
        }
        .join(".agents/skills")
    }

    fn scope(self, env: &Env) -> Scope {
        if self == Self::Project && env.project() != env.home() {
            Scope::Project
        } else {
            Scope::User
        }
    }
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Options {
    pub destination: Destination,
    /// The hosts that should load it; by default, those that are present.
    pub agents: Vec<Host>,
    /// Replace what is there, and accept an invalid skill.
    pub force: bool,
}

pub fn plan(env: &Env, listing: &Listing, packages: &[Package], options: &Options) -> Result<Plan> {
    let names: Vec<_> = packages
        .iter()
        .map(|package| package.name.as_str())
        .collect();
    let mut plan = Plan::new(if names.len() > 4 {
        format!("Install {} skills", names.len())
    } else {
        format!("Install {}", names.join(", "))
    });
    let mut locks = LockEdits::default();
    for package in packages {
        if let Some(problem) = package.errors().next().filter(|_| !options.force) {
            return Err(Error::refused(format!(
                "{} is not a valid skill: {}",
                package.name, problem.message
            ))
            .hint(Remedy::ForceInvalid));
        }
        place(&mut plan, env, &listing.inventory.layout, package, options)?;
        if options.destination == Destination::Project {
            locks.set(env.project(), &package.name, package);
        }
        note_rivals(&mut plan, env, listing, &package.name, options.destination);
    }
    locks.add_to(&mut plan, env)?;
    Ok(plan)
}

/// The copy, its links and its receipt.
pub(super) fn place(
    plan: &mut Plan,
    env: &Env,
    layout: &Layout,
    package: &Package,
    options: &Options,
) -> Result<()> {
    let root = options.destination.root(env);
    let folder = file::resolve(&root).join(&package.name);
    if [&folder, &file::resolve(&folder)]
        .iter()
        .any(|target| target.starts_with(&package.folder) || package.folder.starts_with(target))
    {
        return Err(Error::refused(format!(
            "the source overlaps its target, {}",
            env.short(&folder)
        ))
        .hint("Nothing was written. Install from a copy that lies elsewhere."));
    }
    let receipt = Receipt::load(env, &folder)?;
    let refusal = match plan.replace(&folder, Node::Folder(package.tree.clone()), &root)? {
        Node::Absent => None,
        Node::Folder(tree) if *tree == package.tree => None,
        _ => match &receipt {
            None => Some((
                "is already there, and skilldeck did not install it",
                Remedy::ForceOverOwnFolder,
            )),
            Some(receipt) if receipt.is_edited(env) => {
                Some(("has your edits", Remedy::UpdateOrForce))
            }
            Some(receipt)
                if receipt.source.without_reference() != package.source.without_reference() =>
            {
                Some(("came from another source", Remedy::ForceOverOtherSource))
            }
            Some(_) => None,
        },
    };
    match refusal {
        Some((cause, hint)) if !options.force => {
            return Err(Error::refused(format!("{} {cause}", env.short(&folder))).hint(hint));
        }
        Some((cause, _)) => plan.note(format!(
            "{} {cause}. It is replaced; undo brings it back.",
            env.short(&folder)
        )),
        None => {}
    }
    link(plan, env, layout, &folder, options)?;
    Receipt::write(plan, env, &folder, package, false)
}

/// Gives a relative link to each wanted host that does not read the folder's root.
pub(super) fn link(
    plan: &mut Plan,
    env: &Env,
    layout: &Layout,
    folder: &Path,
    options: &Options,
) -> Result<()> {
    let hosts = if options.agents.is_empty() {
        layout.present.iter().collect()
    } else {
        options.agents.clone()
    };
    for host in hosts {
        let roots: Vec<_> = layout
            .roots(View::Host(host))
            .iter()
            .filter(|root| root.kind == Kind::Skill && root.scope == options.destination.scope(env))
            .collect();
        let reads_it = roots
            .iter()
            .any(|root| file::resolve(&root.path) == file::parent(folder));
        let Some(root) = roots.first().filter(|_| !reads_it) else {
            continue;
        };
        let link = root.path.join(folder.file_name().unwrap_or_default());
        let is_taken = link.symlink_metadata().is_ok();
        if is_taken && file::resolve(&link) == folder {
            continue;
        }
        if is_taken && !options.force {
            let note = format!(
                "{} is already there and stays, so {} loads that one.",
                env.short(&link),
                host.title()
            );
            plan.note_with_remedy(note, Remedy::ForceLink);
        } else {
            plan.replace(
                &link,
                Node::Link(file::relative(&file::resolve(&root.path), folder)),
                &root.path,
            )?;
        }
    }
    Ok(())
}

pub(super) fn note_rivals(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    name: &str,
    destination: Destination,
) {
    let root = destination.root(env);
    let order = |path: &Path| {
        listing
            .inventory
            .layout
            .roots(View::All)
            .iter()
            .position(|other| other.path == path)
    };
    let real = file::resolve(&root).join(name).join(SKILL_FILE);
    for rival in listing
        .named(name)
        .filter(|skill| *skill.file.real != *real)
    {
        let verb = if order(&root) <= order(&rival.root.path) {
            "shadow"
        } else {
            "be shadowed by"
        };
        plan.note(format!(
            "The new {name} would {verb} {}.",
            env.short(&rival.path)
        ));
    }
}

/// For each name, a sentence on which hosts now load it.
pub fn loaded_by(context: &Context, names: &[String], destination: Destination) -> Vec<String> {
    let listing = context.clone().with_view(View::All).listing();
    let by_folder: HashMap<_, _> = listing
        .skills
        .iter()
        .rev()
        .map(|skill| (file::parent(&skill.file.real), skill))
        .collect();
    let sentence = |name: &String| {
        let folder = file::resolve(&destination.root(&context.env)).join(name);
        let skill = by_folder.get(folder.as_path())?;
        let loading: Vec<_> = skill.hosts.iter().map(|host| host.to_string()).collect();
        let missing = (listing.inventory.layout.present - skill.hosts)
            .iter()
            .filter_map(|host| {
                Some(format!(
                    " Not by {host}: {}.",
                    listing.seen_by(skill, host).reason(&context.env)?.text
                ))
            });
        Some(format!(
            "{name} is loaded by {}.{}",
            if loading.is_empty() {
                "no host".into()
            } else {
                loading.join(", ")
            },
            missing.collect::<String>()
        ))
    };
    names.iter().filter_map(sentence).collect()
}
