//! Planning the installation of skills.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;

use super::{lock::LockEdits, provenance::Receipt};
use crate::core::{
    agent::{
        Layout, Listing,
        discovery::layout,
        placement,
        placement::{Destination, Placement},
    },
    change::Plan,
    files::{FileRole, Node},
    install::lock,
    review::Facts,
    skill::{file::SKILL_FILE, needs, repository::find::Offer},
    source::{copy::SourceCopy, package::Package},
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
        file,
        remedy::Remedy,
    },
};

/// A title names at most this many skills, and counts any more.
const MAX_NAMES_IN_TITLE: usize = 4;

#[derive(Debug, Clone)]
pub struct Request {
    pub choices: Vec<Choice>,
    /// The name to install it under, where it is one skill.
    pub new_name: Option<String>,
    pub placement: Placement,
    pub if_one_fails: IfOneFails,
}

/// What becomes of the other skills where one cannot be installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfOneFails {
    InstallNone,
    InstallTheRest,
}

/// Some skills of one source.
#[derive(Debug, Clone)]
pub struct Choice {
    pub source: SourceCopy,
    pub offers: Vec<Offer>,
}

impl Request {
    pub fn skill_count(&self) -> usize {
        self.choices.iter().map(|choice| choice.offers.len()).sum()
    }

    /// The same request with the skills that it needs.
    pub fn with(mut self, needs: &[Need]) -> Self {
        for need in needs {
            self.choices[need.choice].offers.push(need.offer.clone());
        }
        self
    }

    /// What these packages need, and what that needs in turn.
    fn needs(&self, listing: &Listing, packages: &[Package]) -> Vec<Need> {
        let mut needs: Vec<Need> = Vec::new();
        for (choice, Choice { source, offers }) in self.choices.iter().enumerate() {
            let is_lacking = |offer: &&Offer| {
                offers.iter().all(|chosen| chosen.name != offer.name)
                    && listing
                        .answering_to(&offer.name)
                        .iter()
                        .all(|own| !own.status().is_loaded())
            };
            let mut lacking: Vec<_> = source.contents.offers.iter().filter(is_lacking).collect();
            let mut waiting: Vec<_> = packages
                .iter()
                .filter(|package| {
                    offers
                        .iter()
                        .any(|offer| offer.inside == package.source.subpath)
                })
                .cloned()
                .collect();
            while let Some(package) = waiting.pop() {
                let names: Vec<_> = lacking.iter().map(|offer| offer.name.as_str()).collect();
                let texts = package.tree.files().filter_map(|(_, blob)| blob.text());
                for name in texts
                    .flat_map(|text| needs::among(text, &names))
                    .collect::<BTreeSet<_>>()
                {
                    // Of several with that name, the nearest is meant.
                    let nearness = |offer: &&&Offer| {
                        offer
                            .inside
                            .iter()
                            .zip(&package.source.subpath)
                            .take_while(|(one, other)| one == other)
                            .count()
                    };
                    if let Some(offer) = lacking
                        .iter()
                        .filter(|offer| offer.name == name)
                        .max_by_key(nearness)
                        .copied()
                    {
                        waiting.extend(Package::read(&source.fetched, offer));
                        needs.push(Need {
                            offer: offer.clone(),
                            needed_by: package.name.clone(),
                            choice,
                        });
                    }
                    lacking.retain(|offer| offer.name != name);
                }
            }
        }
        needs
    }

    /// Keeps the sources once the plan has been applied, so that they can be browsed.
    pub fn keep_sources(&self) {
        for choice in &self.choices {
            choice.source.keep();
        }
    }
}

#[derive(Debug, Clone)]
pub struct Installation {
    pub plan: Plan,
    /// The names of the skills' folders.
    pub names: Vec<String>,
    /// Every skill that could be read, for the user to review.
    pub packages: Vec<Package>,
    /// The skills that are not in the plan.
    pub skipped: Vec<Skipped>,
    pub destination: Destination,
    /// The other skills of the same sources that these need, and that the user lacks.
    pub needs: Vec<Need>,
}

#[derive(Debug, Clone)]
pub struct Need {
    pub offer: Offer,
    pub needed_by: String,
    /// The position of its source among the request's choices.
    choice: usize,
}

#[derive(Debug, Clone)]
pub struct Skipped {
    pub name: String,
    pub error: Error,
}

impl Skipped {
    /// Whether any of some skills is skipped for a reason of this kind.
    pub fn any(skipped: &[Self], kind: &ErrorKind) -> bool {
        skipped.iter().any(|skill| skill.error.kind == *kind)
    }

    /// Its error, worded for a report in which the other skills have gone in.
    pub fn report(&self) -> Error {
        self.error
            .clone()
            .reworded(|cause| format!("{} is skipped: {cause}", self.name))
    }
}

/// Plans installing skills, with their links, their receipts and, in a project, their entries in its lock. Those
/// that cannot be installed are listed as skipped.
pub fn prepare(env: &Env, listing: &Listing, request: &Request) -> Result<Installation> {
    if request.new_name.is_some() && request.skill_count() != 1 {
        return Err(Error::failed(
            "only one skill at a time can be given another name",
        ));
    }
    let mut packages = Vec::new();
    let mut skipped = Vec::new();
    for choice in &request.choices {
        for offer in &choice.offers {
            match Package::read(&choice.source.fetched, offer) {
                Ok(package) => match &request.new_name {
                    Some(name) => packages.push(package.renamed(name)?),
                    None => packages.push(package),
                },
                Err(error) => skipped.push(Skipped {
                    name: offer.handle(),
                    error,
                }),
            }
        }
    }
    if request.placement.destination == Destination::Project {
        let shareable = |package: Package| {
            let folder = package.folder.clone();
            package.without_private(|inside| env.allows(&folder.join(inside)))
        };
        packages = packages.into_iter().map(shareable).collect();
    }
    let mut installation = plan(env, listing, packages, skipped, &request.placement)?;
    if request.if_one_fails == IfOneFails::InstallNone && !installation.skipped.is_empty() {
        installation.plan = Plan::default();
        installation.names.clear();
    }
    installation.needs = request.needs(listing, &installation.packages);
    for need in &installation.needs {
        installation.plan.note(format!(
            "{} needs {}, which you do not have.",
            need.needed_by, need.offer.name
        ));
    }
    Ok(installation)
}

fn plan(
    env: &Env,
    listing: &Listing,
    packages: Vec<Package>,
    mut skipped: Vec<Skipped>,
    placement: &Placement,
) -> Result<Installation> {
    let mut plan = Plan::default();
    let mut locks = LockEdits::default();
    let mut placed: IndexMap<String, &Package> = IndexMap::new();
    for package in &packages {
        let outcome = match placed.get(&package.name) {
            Some(first) => Err(name_taken(first, package)),
            None => {
                plan_one(env, listing, package, placement).and_then(|own| absorb(&mut plan, own))
            }
        };
        if let Err(error) = outcome {
            skipped.push(Skipped {
                name: package.name.clone(),
                error,
            });
            continue;
        }
        package.accept(&mut plan, env, &Facts::of_tree(&package.tree))?;
        placed.insert(package.name.clone(), package);
        if placement.destination == Destination::Project {
            locks.set(lock::owner(env), &package.name, package);
        }
    }
    locks.add_to(&mut plan, env)?;
    listing.note_effects(&mut plan, env);

    let names: Vec<_> = placed.into_keys().collect();
    plan.title = match names.len() {
        1..=MAX_NAMES_IN_TITLE => format!("Install {}", names.join(", ")),
        count => format!("Install {count} skills"),
    };
    Ok(Installation {
        plan,
        names,
        packages,
        skipped,
        destination: placement.destination,
        needs: Vec::new(),
    })
}

/// Merges one skill's plan into the plan for all of them.
pub(super) fn absorb(plan: &mut Plan, own: Plan) -> Result<()> {
    if plan.absorb(own) {
        Ok(())
    } else {
        Err(Error::refused("it would be written where another skill is"))
    }
}

fn name_taken(first: &Package, second: &Package) -> Error {
    let message = format!(
        "the ones in {} and in {} have the same name",
        first.source.subpath.display(),
        second.source.subpath.display()
    );
    Error::refused(message).hint(Remedy::InstallAs)
}

fn plan_one(
    env: &Env,
    listing: &Listing,
    package: &Package,
    placement: &Placement,
) -> Result<Plan> {
    if !placement.force
        && let Some(problem) = package.fatal_problem()
    {
        let message = format!("{} is not a valid skill: {}", package.name, problem.message);
        return Err(Error::of_kind(ErrorKind::NeedsForce, message).hint(Remedy::ForceInvalid));
    }

    if placement.destination == Destination::User
        && layout::set_store(env).join(&package.name).exists()
    {
        return Err(
            Error::refused(format!("you have {} already, in a set", package.name))
                .hint("Update it, or remove it first."),
        );
    }

    let mut plan = Plan::default();
    let folder = placement.destination.folder(env, &package.name);
    let receipt = Receipt::load(env, &folder)?;
    let replaced = place(
        &mut plan,
        env,
        &listing.inventory.layout,
        package,
        placement,
    )?;
    if let Some(loss) = loss_by_replacing(env, &replaced, receipt.as_ref(), package) {
        let what = format!("{} {}", env.short(&folder), loss.cause);
        if !placement.force {
            return Err(Error::of_kind(ErrorKind::NeedsForce, what).hint(loss.remedy));
        }
        plan.note(format!("{what}. It is replaced; undo brings it back."));
    }

    for problem in &package.header.problems {
        if problem.is_error() {
            plan.note(format!(
                "{} has a problem, for which some agents may skip it: {}.",
                package.name, problem.message
            ));
        }
    }

    Ok(plan)
}

/// Plans one skill's copy, its links and its receipt, and gives what stood in its place.
pub(super) fn place(
    plan: &mut Plan,
    env: &Env,
    layout: &Layout,
    package: &Package,
    placement: &Placement,
) -> Result<Node> {
    let root = placement.destination.root(env);
    let folder = placement.destination.folder(env, &package.name);
    if overlap(&folder, &package.folder) || overlap(&file::resolve(&folder), &package.folder) {
        let error = Error::refused(format!(
            "the source overlaps its target, {}",
            env.short(&folder)
        ));
        return Err(error.hint("Install from a copy that lies elsewhere."));
    }

    // What a package manager or git has put into the folder is no part of the skill, and stays.
    let replaced = plan.replace(&folder, Node::Absent, &root)?.clone();
    let mut files = package.tree.clone();
    if let Node::Folder(old) = &replaced {
        let old_base = Receipt::load(env, &folder)?
            .and_then(|receipt| receipt.base(env).ok())
            .unwrap_or_default();
        for (path, leaf) in &old.leaves {
            let is_added = matches!(FileRole::of(path), FileRole::Dependency | FileRole::Git)
                && !old_base.leaves.contains_key(path);
            if is_added && !files.is_taken(path) {
                files.leaves.insert(path.clone(), leaf.clone());
            }
        }
    }
    plan.replace(&folder, Node::Folder(files), &root)?;
    package.note_withheld(plan, env);
    placement::link(plan, env, layout, &folder, placement)?;
    Receipt::write(plan, env, &folder, package, &package.tree)?;
    for caveat in &package.caveats {
        plan.note(caveat);
    }
    Ok(replaced)
}

/// Whether either folder holds the other. `source` is empty for a package that was not read from a folder.
fn overlap(target: &Path, source: &Path) -> bool {
    !source.as_os_str().is_empty() && (target.starts_with(source) || source.starts_with(target))
}

/// Why the folder that an install would replace is worth keeping.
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
    let is_same_skill = receipt.source.without_reference() == package.source.without_reference();
    let (cause, remedy) = match (is_same_skill, receipt.is_edited(env)) {
        (true, false) => return None,
        (true, true) => ("has your edits", Remedy::UpdateOrForce),
        (false, false) => (
            "came from another source or folder",
            Remedy::ForceOverOtherSource,
        ),
        (false, true) => (
            "came from another source or folder, and has your edits",
            Remedy::ForceOverOtherSource,
        ),
    };
    Some(Loss { cause, remedy })
}

impl Installation {
    /// The SKILL.md of the first skill.
    pub fn first_file(&self, env: &Env) -> PathBuf {
        let name = self.names.first().map_or("", String::as_str);
        self.destination.folder(env, name).join(SKILL_FILE)
    }
}
