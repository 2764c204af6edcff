//! The one plan that makes each skill's copies one.

use std::path::{Path, PathBuf};

use super::{Adoption, Copies, copies::SkillCopy, plugin};
use crate::core::{
    agent::{Listing, discovery::forecast::Forecast, placement, placement::Placement},
    change::Plan,
    files::{Node, Reading, Tree},
    install::{
        add, adopt::planning::placement::Destination, lock, lock::LockEdits, provenance::Receipt,
        relocate,
    },
    switch::{keep, keep::Changed},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        outline::Section,
        text,
    },
};

pub struct AdoptionPlan {
    pub plan: Plan,
    /// A row for each skill that changes.
    pub summary: Section,
    /// Why other skills are left as they are.
    pub errors: Vec<Error>,
}

impl Adoption {
    /// Plans all skills whose copies agree.
    pub fn plan(&self, env: &Env, listing: &Listing) -> Result<AdoptionPlan> {
        let (mut planned, changed) = self.plan_files(env, listing)?;
        if planned.plan.is_empty() {
            return Ok(planned);
        }
        let after = Forecast::of(listing, &planned.plan);
        for side_effect in keep::keep_switches(
            &mut planned.plan,
            env,
            listing,
            &after,
            &changed,
            keep::Newcomers::LoadIt,
        )? {
            planned
                .plan
                .note(format!("{}, as another copy is.", side_effect.cause));
        }
        let from_plugins: Vec<_> = changed
            .iter()
            .map(|changed| changed.skill)
            .filter(|skill| skill.root.plugin.is_some())
            .collect();
        plugin::switch_off(&mut planned.plan, env, listing, &from_plugins)?;
        Ok(planned)
    }

    /// The plan without the agents' switches, and where each copy's file will be.
    pub fn plan_files(
        &self,
        env: &Env,
        listing: &Listing,
    ) -> Result<(AdoptionPlan, Vec<Changed<'_>>)> {
        let mut planned = AdoptionPlan {
            plan: Plan::default(),
            summary: Section::new("Skills"),
            errors: self.errors(env),
        };
        let mut locks = LockEdits::default();
        let mut changed = Vec::new();
        let mut names = Vec::new();
        for group in self.groups.iter().filter(|group| group.is_settled()) {
            let outcome = self
                .plan_one(env, listing, group)
                .and_then(|(own, folder)| {
                    let is_change = !own.is_empty();
                    add::absorb(&mut planned.plan, own)?;
                    Ok((is_change, folder))
                });
            let folder = match outcome {
                Ok((true, folder)) => folder,
                Ok((false, _)) => continue,
                Err(error) => {
                    planned.errors.push(
                        error.reworded(|cause| format!("{} is left as it is: {cause}", group.name)),
                    );
                    continue;
                }
            };

            if self.destination == Destination::Project {
                for copy in group.copies.iter().filter(|copy| copy.folder != folder) {
                    relocate::ignore_private(
                        &mut planned.plan,
                        env,
                        &copy.folder,
                        &folder,
                        &copy.tree,
                    )?;
                }
                if let Some(version) = group.origin() {
                    locks.set(lock::owner(env), &group.name, version);
                }
            }
            let real = folder.join(
                group
                    .leading()
                    .skill
                    .file
                    .real
                    .file_name()
                    .unwrap_or_default(),
            );
            changed.extend(group.copies.iter().map(|copy| Changed {
                skill: &copy.skill,
                real: real.clone(),
            }));
            planned.summary.row(&group.name, group.describe(env));
            names.push(group.name.as_str());
        }
        locks.add_to(&mut planned.plan, env)?;
        planned.plan.title = match names[..] {
            [] => "Adopt".to_owned(),
            [name] => format!("Adopt {name}"),
            _ => format!("Adopt {}", text::count(names.len(), "skill")),
        };
        Ok((planned, changed))
    }

    /// Where the one copy lies. A project's folder moves only for the lock's sake.
    fn home_of(&self, env: &Env, group: &Copies) -> Result<PathBuf> {
        let anchored: Vec<_> = group
            .copies
            .iter()
            .filter(|copy| copy.is_anchored)
            .map(|copy| &copy.folder)
            .collect();
        let usual = self.destination.folder(env, &group.name);
        let is_there = group
            .copies
            .iter()
            .any(|copy| copy.folder == usual || copy.skill.root.plugin.is_some());
        match anchored[..] {
            [] if self.destination == Destination::Project
                && group.origin().is_none()
                && !is_there =>
            {
                Ok(group.leading().folder.clone())
            }
            [] => Ok(usual),
            [only] => Ok(only.clone()),
            [one, other, ..] => Err(Error::refused(format!(
                "{} and {} both have to stay where they are",
                env.short(one),
                env.short(other)
            ))
            .hint("Remove one of the two from your roots.")),
        }
    }

    fn plan_one(&self, env: &Env, listing: &Listing, group: &Copies) -> Result<(Plan, PathBuf)> {
        let folder = self.home_of(env, group)?;
        let mut plan = Plan::default();
        let there = group.copies.iter().find(|copy| copy.folder == folder);
        if there.is_none_or(|copy| {
            !copy.tree.is_alike(&group.merge.merged)
                || (!copy.is_anchored && copy.tree != group.merge.merged)
        }) {
            self.write_folder(&mut plan, env, group, there, &folder)?;
        }

        // Each old place becomes a link, since scripts and other projects may name it.
        for copy in group
            .copies
            .iter()
            .filter(|copy| copy.folder != folder && copy.skill.root.plugin.is_none())
        {
            let root = file::parent(&copy.folder);
            ensure_unchanged(
                plan.replace(
                    &copy.folder,
                    Node::Link(file::relative(root, &folder)),
                    root,
                )?,
                copy,
                env,
            )?;
            Receipt::remove(&mut plan, env, &copy.folder)?;
        }
        let leading = group.leading();
        match group.origin() {
            Some(version) if !leading.is_tracked || leading.folder != folder => {
                Receipt::write(&mut plan, env, &folder, version, &group.merge.merged)?
            }
            None if leading.folder != folder => Receipt::remove(&mut plan, env, &folder)?,
            _ => {}
        }

        let placement = Placement {
            destination: self.destination,
            ..Placement::default()
        };
        placement::link_as(
            &mut plan,
            env,
            &listing.inventory.layout,
            &folder,
            group.name.as_ref(),
            &placement,
        )?;
        Ok((plan, folder))
    }

    fn write_folder(
        &self,
        plan: &mut Plan,
        env: &Env,
        group: &Copies,
        there: Option<&SkillCopy>,
        folder: &Path,
    ) -> Result<()> {
        let mut tree = group.merge.merged.clone();
        let from = &group.leading().folder;
        match there {
            // A checkout's own files, such as its history, were not read, and stay.
            Some(copy) if copy.is_anchored => {
                let mut whole = Tree::read(folder, Reading::Everything)?;
                whole
                    .leaves
                    .retain(|path, _| !copy.tree.leaves.contains_key(path) && !tree.is_taken(path));
                tree.leaves.extend(whole.leaves);
            }
            Some(_) => {}
            None => relocate::refit(plan, env, &mut tree, [from, folder], self.destination)?,
        }

        let is_link_to_copy = folder.is_symlink()
            && group
                .copies
                .iter()
                .any(|copy| copy.folder == file::resolve(folder));
        let before = plan.replace(folder, Node::Folder(tree), file::parent(folder))?;
        match there {
            Some(copy) if !copy.is_anchored => ensure_unchanged(before, copy, env),
            Some(_) => Ok(()),
            None if *before != Node::Absent && !is_link_to_copy => Err(Error::refused(format!(
                "{} is in the way",
                env.short(folder)
            ))),
            None if group.leading().skill.root.plugin.is_some() => Ok(()),
            None => plan.take_attributes(folder, from),
        }
    }
}

fn ensure_unchanged(now: &Node, copy: &SkillCopy, env: &Env) -> Result<()> {
    match now {
        Node::Folder(tree) if tree.without_litter() == copy.tree => Ok(()),
        _ => Err(
            Error::refused(format!("{} changed meanwhile", env.short(&copy.folder)))
                .hint("Adopt it again."),
        ),
    }
}
