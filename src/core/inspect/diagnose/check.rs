//! Validating skills, and repairing what is safe to repair.

use std::{
    cell::LazyCell,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use rayon::prelude::*;

use super::Tally;
use crate::core::{
    agent::{
        CheckRules, Listing, Skill,
        discovery::{forecast::Forecast, root::Approach},
    },
    change::Plan,
    context::Context,
    skill::{
        file::is_skill_file,
        fix,
        problem::{FileProblem, Problem},
        repository::{
            find,
            find::{Bounds, MANIFESTS, MARKETPLACES, Omission},
            omission, plugin, validate,
        },
    },
    switch::{keep, keep::Changed},
    sys::{
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

/// How far below a named folder skills are looked for. A build may copy them into `target`.
const SEARCH_BOUNDS: Bounds = Bounds {
    depth: 10,
    skipped: &[".git", "node_modules", "target"],
    ..Bounds::USUAL
};

/// The skills and the manifests to check.
#[derive(Default)]
pub struct Targets {
    pub skills: Vec<Skill>,
    pub manifests: Vec<PathBuf>,
    /// The skill files in the named folders that are left alone, as fixtures, templates or mirrors.
    pub left_out: Vec<PathBuf>,
}

pub struct SkillProblems<'a> {
    pub skill: &'a Skill,
    pub problems: Vec<Problem>,
}

pub struct CheckReport<'a> {
    pub skills: Vec<SkillProblems<'a>>,
    pub in_manifests: Vec<FileProblem>,
}

impl CheckReport<'_> {
    /// Every problem, with the file that has it.
    pub fn problems(&self) -> Vec<(&Path, &Problem)> {
        let mut problems = Vec::new();
        for found in &self.in_manifests {
            problems.push((found.path.as_path(), &found.problem));
        }
        for checked in &self.skills {
            for problem in &checked.problems {
                problems.push((checked.skill.path(), problem));
            }
        }
        problems
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.problems().into_iter().map(|(_, problem)| problem))
    }
}

impl Targets {
    /// Finds the targets that some names, files and folders mean. With none, they are the view's skills.
    /// The roots are not scanned if only paths are given.
    pub fn find(context: &Context, wanted: &[String]) -> Result<Self> {
        let listing = LazyCell::new(|| context.listing());
        let mut targets = Self::default();
        if wanted.is_empty() {
            let in_view = listing
                .skills
                .iter()
                .filter(|skill| is_checked_unasked(&context.env, skill));
            targets.skills.extend(in_view.cloned());
            targets.manifests = manifests_of(&listing).to_vec();
        }

        for target in wanted {
            let path = context.env.expand(target);
            if targets.add_path(context, &path) {
                continue;
            }
            if path.is_dir() && target.contains(['/', '.']) {
                return Err(Error::failed(format!("there is no SKILL.md in {target}"))
                    .hint("Name a skill's folder, or one above it."));
            }
            targets.skills.push(listing.find(&context.env, target)?);
        }
        Ok(targets)
    }

    /// The skills to review. A skill that is filed as an example or a fixture can be installed too, so it is among them.
    pub fn to_review(context: &Context, wanted: &[String]) -> Result<Vec<Skill>> {
        let Self {
            mut skills,
            left_out,
            ..
        } = Self::find(context, wanted)?;
        let folders: HashSet<_> = skills
            .iter()
            .filter_map(|skill| skill.folder().map(Path::to_owned))
            .collect();
        for path in left_out {
            let is_read_already =
                path.is_symlink() || path.ancestors().any(|folder| folders.contains(folder));
            if !is_read_already {
                skills.push(Skill::loose(&path, context.view));
            }
        }
        Ok(skills)
    }

    /// Adds the file at a path, or what lies in the folder there. Says whether there was anything.
    fn add_path(&mut self, context: &Context, path: &Path) -> bool {
        if path.is_dir() {
            return self.add_folder(context, &file::resolve(path));
        }
        if path.symlink_metadata().is_err() {
            return false;
        }
        let path = file::resolve_except_last_two(path);
        let is_manifest = MARKETPLACES
            .iter()
            .chain(&MANIFESTS)
            .chain(&[plugin::TOP_MANIFEST])
            .any(|name| path.ends_with(name));
        if is_manifest {
            self.manifests.push(path);
        } else {
            self.skills.push(Skill::loose(&path, context.view));
        }
        true
    }

    fn add_folder(&mut self, context: &Context, folder: &Path) -> bool {
        let contents = find::skills_within(folder, folder, SEARCH_BOUNDS);
        let mut files = Vec::new();
        for offer in contents.offers.iter().chain(&contents.left_out) {
            let skill_file = offer.file(folder);
            let is_left_out = match offer.omission {
                Some(Omission::Fixture | Omission::Example) => true,
                Some(Omission::Part) => offer.is_among_resources(),
                Some(Omission::Mirror) => skill_file.is_symlink() && skill_file.exists(),
                Some(Omission::Internal | Omission::Tooling) | None => false,
            };
            if is_left_out {
                self.left_out.push(skill_file);
            } else {
                files.push(skill_file);
            }
        }

        // A linked folder is not searched, but may be a skill itself.
        let mut real_files: HashSet<_> = files.iter().map(|path| file::resolve(path)).collect();
        for link in &contents.linked_folders {
            let skill_file = file::children(link)
                .into_iter()
                .find(|child| is_skill_file(child));
            if let Some(skill_file) = skill_file
                && real_files.insert(file::resolve(&skill_file))
            {
                files.push(skill_file);
            }
        }

        files.sort();
        let has_any = !files.is_empty() || !contents.manifests.is_empty();
        self.skills
            .extend(files.iter().map(|path| Skill::loose(path, context.view)));
        self.manifests.extend(contents.manifests);
        has_any
    }

    /// Reads each file whole, and finds its problems.
    pub fn check(&self, rules: &CheckRules) -> CheckReport<'_> {
        CheckReport {
            skills: run(rules, &self.skills),
            in_manifests: manifest_problems(&self.manifests, rules),
        }
    }
}

/// A package among a project's fixtures or examples may hold skills that are broken on purpose.
fn is_checked_unasked(env: &Env, skill: &Skill) -> bool {
    let is_fixture = skill.root.approach == Approach::InPackage
        && skill.root.owner().is_some_and(|package| {
            omission::of_folders(&file::relative(env.folder(), package)).is_some()
        });
    skill.is_in_view() && !is_fixture
}

/// All that is wrong with some manifests, as far as the rules report it.
pub(super) fn manifest_problems(manifests: &[PathBuf], rules: &CheckRules) -> Vec<FileProblem> {
    let mut found = Vec::new();
    for path in manifests {
        for fault in validate::faults_of(path) {
            if rules.reports(fault.problem.code) {
                found.push(fault.problem.in_file(path));
            }
        }
    }
    found
}

/// The manifests of the repository that the user is working in.
pub(super) fn manifests_of(listing: &Listing) -> &[PathBuf] {
    match &listing.inventory.layout.repository {
        Some(repository) => &repository.manifests,
        None => &[],
    }
}

/// Reads each skill whole, and finds its problems.
pub fn run<'a>(rules: &CheckRules, skills: &'a [Skill]) -> Vec<SkillProblems<'a>> {
    skills
        .par_iter()
        .map(|skill| SkillProblems {
            skill,
            problems: skill.thorough_problems(rules),
        })
        .collect()
}

/// Plans the safe repairs. A skill that is switched off stays off, even in agents that can load it only now.
pub fn plan_fix(env: &Env, listing: &Listing, skills: &[Skill]) -> Result<Plan> {
    let mut plan = plan_repairs(skills);
    let mut changed = Vec::new();
    for skill in skills
        .iter()
        .filter_map(|skill| listing.at(&skill.file.real))
    {
        if plan.has_change_at(&skill.file.real) {
            changed.push(Changed {
                skill,
                real: skill.file.real.to_path_buf(),
            });
        }
    }
    let forecast = Forecast::of(listing, &plan);
    keep::keep_switches(
        &mut plan,
        env,
        listing,
        &forecast,
        &changed,
        keep::Newcomers::HaveItOff,
    )?;
    Ok(plan)
}

/// Plans only the edits of the skills' files. A skill that cannot be repaired gets a note.
pub fn plan_repairs(skills: &[Skill]) -> Plan {
    let mut plan = Plan::default();
    for skill in skills {
        if !skill.file.is_readable() || skill.file.header.problems.is_empty() {
            continue;
        }
        if let Some(plugin) = &skill.root.plugin {
            plan.note(format!("The skills of the plugin {} are left alone, since its next update would undo a repair.", plugin.name));
            continue;
        }
        let folder_name = file::name_of(file::parent(&skill.path));
        let outcome = plan.edit(skill.path(), |old| {
            Ok(fix::repair(old, skill.file.kind, &folder_name))
        });
        if let Err(error) = outcome {
            plan.note(format!("{error}."));
        }
    }
    plan.title = format!("Repair {}", text::count(plan.preview().len(), "skill"));
    plan
}
