//! Installing skills from a source: opening it, choosing among its skills, and planning the copies.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{
    fetch::{self, Fetched, Offer},
    lock::LockEdits,
    package::Package,
    placement::{self, Destination, Placement},
    provenance::Receipt,
    source::Source,
};
use crate::core::{
    change::{Node, Plan},
    context::Context,
    host::{Layout, Listing, Skill, View},
    remedy::Remedy,
    skill::file::SKILL_FILE,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        task::Task,
    },
};

/// A title names at most this many skills, and counts any more.
const MAX_NAMES_IN_TITLE: usize = 4;

/// A source that has been fetched, and the skills in it.
#[derive(Debug, Clone)]
pub struct OpenSource {
    /// It is held so that its files outlast a review.
    pub fetched: Fetched,
    pub offers: Vec<Offer>,
    /// The skill that the source's own address names.
    named: Option<String>,
}

impl OpenSource {
    /// Fetches a source, and finds its skills.
    pub fn open(env: &Env, source: &Source, task: &Task) -> Result<Self> {
        let fetched = Fetched::new(env, source, task)?;
        Ok(Self {
            offers: fetched.offers()?,
            fetched,
            named: source.skill.clone(),
        })
    }

    /// The skills that these names and the source's address mean, or its only one. With `None`, the user has to choose.
    pub fn chosen(&self, names: &[String]) -> Result<Option<Vec<Offer>>> {
        let mut names = names.to_vec();
        names.extend(self.named.clone());
        if !names.is_empty() {
            return Ok(Some(fetch::pick(&self.offers, &names)?));
        }
        Ok(if self.offers.len() == 1 {
            Some(self.offers.clone())
        } else {
            None
        })
    }

    /// Reads some of its skills whole.
    pub fn read(&self, offers: &[Offer]) -> Result<Vec<Package>> {
        offers
            .iter()
            .map(|offer| Package::read(&self.fetched, offer))
            .collect()
    }
}

/// A planned installation.
#[derive(Debug, Clone)]
pub struct Installation {
    pub plan: Plan,
    /// The names of the skills' folders.
    pub names: Vec<String>,
    pub destination: Destination,
}

/// Plans installing skills, with their links, their receipts and, in a project, their entries in its lock.
pub fn plan(
    env: &Env,
    listing: &Listing,
    packages: &[Package],
    placement: &Placement,
) -> Result<Installation> {
    let names: Vec<_> = packages
        .iter()
        .map(|package| package.name.clone())
        .collect();
    let subject = if names.len() > MAX_NAMES_IN_TITLE {
        format!("{} skills", names.len())
    } else {
        names.join(", ")
    };
    let mut plan = Plan::new(format!("Install {subject}"));

    let mut locks = LockEdits::default();
    for package in packages {
        if !placement.force
            && let Some(problem) = package.errors().next()
        {
            let message = format!("{} is not a valid skill: {}", package.name, problem.message);
            return Err(Error::refused(message).hint(Remedy::ForceInvalid));
        }
        place(
            &mut plan,
            env,
            &listing.inventory.layout,
            package,
            placement,
        )?;
        if placement.destination == Destination::Project {
            locks.set(env.project(), &package.name, package);
        }
        placement::note_rivals(
            &mut plan,
            env,
            listing,
            &package.name,
            placement.destination,
        );
    }
    locks.add_to(&mut plan, env)?;
    Ok(Installation {
        plan,
        names,
        destination: placement.destination,
    })
}

/// Plans one skill's copy, its links and its receipt.
pub(super) fn place(
    plan: &mut Plan,
    env: &Env,
    layout: &Layout,
    package: &Package,
    placement: &Placement,
) -> Result<()> {
    let root = placement.destination.root(env);
    let folder = placement.destination.folder(env, &package.name);
    if overlap(&folder, &package.folder) || overlap(&file::resolve(&folder), &package.folder) {
        let error = Error::refused(format!(
            "the source overlaps its target, {}",
            env.short(&folder)
        ));
        return Err(error.hint("Nothing was written. Install from a copy that lies elsewhere."));
    }

    let receipt = Receipt::load(env, &folder)?;
    let replaced = plan.replace(&folder, Node::Folder(package.tree.clone()), &root)?;
    if let Some(loss) = loss_by_replacing(env, replaced, receipt.as_ref(), package) {
        let what = format!("{} {}", env.short(&folder), loss.cause);
        if !placement.force {
            return Err(Error::refused(what).hint(loss.remedy));
        }
        plan.note(format!("{what}. It is replaced; undo brings it back."));
    }

    placement::link(plan, env, layout, &folder, placement)?;
    let keeps_edits = false;
    Receipt::write(plan, env, &folder, package, keeps_edits)
}

fn overlap(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// Why what stands in a skill's place is worth keeping.
struct Loss {
    /// Words that follow the folder's path.
    cause: &'static str,
    remedy: Remedy,
}

fn loss_by_replacing(
    env: &Env,
    replaced: &Node,
    receipt: Option<&Receipt>,
    package: &Package,
) -> Option<Loss> {
    match replaced {
        Node::Absent => return None,
        Node::Folder(tree) if *tree == package.tree => return None,
        _ => {}
    }
    let Some(receipt) = receipt else {
        return Some(Loss {
            cause: "is already there, and skilldeck did not install it",
            remedy: Remedy::ForceOverOwnFolder,
        });
    };
    if receipt.is_edited(env) {
        return Some(Loss {
            cause: "has your edits",
            remedy: Remedy::UpdateOrForce,
        });
    }
    if receipt.source.without_reference() != package.source.without_reference() {
        return Some(Loss {
            cause: "came from another source",
            remedy: Remedy::ForceOverOtherSource,
        });
    }
    None
}

impl Installation {
    /// The SKILL.md of the first skill.
    pub fn first_file(&self, env: &Env) -> PathBuf {
        let name = self.names.first().map_or("", String::as_str);
        self.destination.folder(env, name).join(SKILL_FILE)
    }

    /// Says which hosts load the skills, once the plan has been applied. This scans every root.
    pub fn who_loads(&self, context: &Context) -> Vec<String> {
        let env = &context.env;
        let listing = context.clone().with_view(View::All).listing();
        let mut by_folder = HashMap::default();
        for skill in &listing.skills {
            by_folder
                .entry(file::parent(&skill.file.real))
                .or_insert(skill);
        }

        let mut names_by_fate: IndexMap<String, Vec<&str>> = IndexMap::new();
        for name in &self.names {
            if let Some(skill) = by_folder.get(self.destination.folder(env, name).as_path()) {
                names_by_fate
                    .entry(describe_loading(env, &listing, skill))
                    .or_default()
                    .push(name);
            }
        }
        let mut sentences = Vec::new();
        for (fate, names) in names_by_fate {
            if names.len() > MAX_NAMES_IN_TITLE {
                sentences.push(format!("{} skills are {fate}", names.len()));
            } else {
                sentences.extend(names.iter().map(|name| format!("{name} is {fate}")));
            }
        }
        sentences
    }
}

fn describe_loading(env: &Env, listing: &Listing, skill: &Skill) -> String {
    let hosts: Vec<_> = skill.hosts.iter().map(|host| host.to_string()).collect();
    let hosts = if hosts.is_empty() {
        "no host".into()
    } else {
        hosts.join(", ")
    };
    let mut sentences = format!("loaded by {hosts}.");
    for host in listing.present_hosts() - skill.hosts {
        if let Some(reason) = listing.seen_by(skill, host).reason(env) {
            sentences += &format!(" Not by {host}: {}.", reason.text);
        }
    }
    sentences
}
