//! Bringing a project's skills to what its lock names.

use enumset::EnumSet;

use super::{
    add,
    add::Skipped,
    exact_version::{LostPin, Pinned, PinnedSources},
    lock, lock_state,
    lock_state::{LockState, LockedSkill},
};
use crate::core::{
    agent::{
        Agent, Layout, Listing, placement,
        placement::{Destination, Placement},
    },
    change::Plan,
    files::{Reading, Tree},
    learn::memory::copy,
    review::Facts,
    source::{fetch::Fetched, package::Package},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
        remedy::Remedy,
    },
};

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The agents that should load the skills. An empty list means those that are present.
    pub agents: Vec<Agent>,
    pub lost_pin: LostPin,
}

#[derive(Default)]
pub struct Restoration {
    pub plan: Plan,
    /// The skills that it installs, for the user to review.
    pub packages: Vec<Package>,
    /// The skills that will not be as they should.
    pub skipped: Vec<Skipped>,
}

impl Restoration {
    /// Adds the plan's side effects on installed skills: updates to their copies of learnings, and notes on which
    /// agents load them.
    pub fn complete(&mut self, env: &Env, listing: &Listing) -> Result<()> {
        for package in &self.packages {
            package.accept(&mut self.plan, env, &Facts::of_tree(&package.tree))?;
        }
        self.plan = copy::keep_current(std::mem::take(&mut self.plan), env, listing);
        listing.note_effects(&mut self.plan, env);
        Ok(())
    }

    /// Says which agents would not see the skills of these names.
    pub(super) fn note_agents_left_out<'a>(
        &mut self,
        env: &Env,
        layout: &Layout,
        names: impl Iterator<Item = &'a String>,
        placement: &Placement,
    ) {
        let mut agents = EnumSet::new();
        for name in names {
            agents |= placement::agents_left_out(
                env,
                layout,
                &placement.destination.folder(env, name),
                placement,
            );
        }
        for agent in agents {
            let note = format!(
                "{} would not see these skills, since it does not read .agents/skills.",
                agent.title()
            );
            self.plan
                .note_with_remedy(note, Remedy::RestoreFor(agent.to_string()));
        }
    }
}

/// The environment with the lock's folder as the working folder.
fn locked_project(env: &Env) -> Result<Env> {
    if !lock::path(env).exists() {
        return Err(
            Error::refused(format!("this project has no {}", lock::FILE)).hint(Remedy::StartLock),
        );
    }
    env.in_folder(lock::owner(env))
}

fn in_project_for(agents: &[Agent]) -> Placement {
    Placement {
        destination: Destination::Project,
        ..Placement::for_agents(agents.to_vec())
    }
}

/// The state of each skill in the lock, without a fetch. Each of `agents` also has to find the skill.
pub fn check(env: &Env, agents: &[Agent]) -> Result<Vec<LockedSkill>> {
    let env = &locked_project(env)?;
    let layout = Layout::of_agents(env);
    let mut skills = lock_state::of_project(env, &layout)?;
    for skill in &mut skills {
        if skill.lock_state == LockState::Locked && !agents.is_empty() {
            let mut links = Plan::default();
            placement::link(
                &mut links,
                env,
                &layout,
                &skill.folder,
                &in_project_for(agents),
            )?;
            if !links.is_empty() {
                skill.lock_state = LockState::Unlinked;
            }
        }
    }
    Ok(skills)
}

/// Plans installing each skill of the lock that is missing, or that is an unedited copy of another version.
///
/// An edited skill is left as it is, and the lock is never changed.
pub fn prepare(env: &Env, request: &Request, monitor: &Monitor) -> Result<Restoration> {
    let env = &locked_project(env)?;
    let entries = lock::read(&lock::path(env))?;
    let mut restorer = Restorer {
        env,
        layout: Layout::of_agents(env),
        placement: in_project_for(&request.agents),
        restoration: Restoration {
            plan: Plan::new("Restore the skills of the lock"),
            ..Restoration::default()
        },
    };

    let mut needed = Vec::new();
    for skill in lock_state::of_project(env, &restorer.layout)? {
        match skill.lock_state {
            LockState::Missing | LockState::Outdated | LockState::Differs => {
                match Pinned::of(env, &skill.name, &entries[&skill.name]) {
                    Ok(version) => needed.push((skill, version)),
                    Err(error) => restorer.skip(&skill, error),
                }
            }
            LockState::Locked | LockState::Unlinked | LockState::Edited | LockState::Dropped => {
                restorer.keep(&skill)?
            }
        }
    }

    // Skills are grouped by commit, since each change of commit takes a checkout.
    needed.sort_by(|(_, one), (_, other)| one.pin.commit.cmp(&other.pin.commit));
    let versions: Vec<_> = needed.iter().map(|(_, version)| version).collect();
    let sources = PinnedSources::fetch(env, &versions, monitor)?;
    for (skill, version) in &needed {
        let outcome = sources
            .get(version)
            .and_then(|fetched| restorer.install(skill, version, fetched, request, monitor));
        monitor.check()?;
        if let Err(error) = outcome {
            restorer.skip(skill, error);
        }
    }

    let mut restoration = restorer.restoration;
    restoration.note_agents_left_out(env, &restorer.layout, entries.keys(), &restorer.placement);
    Ok(restoration)
}

struct Restorer<'a> {
    env: &'a Env,
    layout: Layout,
    placement: Placement,
    restoration: Restoration,
}

impl Restorer<'_> {
    fn skip(&mut self, skill: &LockedSkill, error: Error) {
        self.restoration.skipped.push(Skipped {
            name: skill.name.clone(),
            error,
        });
    }

    /// Leaves a skill's files as they are, and plans only its links.
    fn keep(&mut self, skill: &LockedSkill) -> Result<()> {
        let plan = &mut self.restoration.plan;
        if skill.lock_state != LockState::Locked {
            plan.note_with_remedy(
                format!("{} {}. It is kept as it is.", skill.name, skill.lock_state),
                skill.lock_state.remedy(),
            );
        }
        if skill.lock_state == LockState::Dropped {
            return Ok(());
        }
        placement::link(plan, self.env, &self.layout, &skill.folder, &self.placement)
    }

    /// Installs the locked version, unless that would overwrite an edit.
    fn install(
        &mut self,
        skill: &LockedSkill,
        version: &Pinned,
        fetched: &Fetched,
        request: &Request,
        monitor: &Monitor,
    ) -> Result<()> {
        let package = version.read(fetched, request.lost_pin, monitor)?;
        let is_in_the_way =
            skill.folder == file::resolve(&Destination::Project.folder(self.env, &skill.name));
        if skill.lock_state == LockState::Differs && is_in_the_way {
            let files = Tree::read(&skill.folder, Reading::Everything)?;
            if !package.is_copied_in(&files)
                && !version.wanted().is_some_version(fetched, &files, monitor)
            {
                return self.keep(&LockedSkill {
                    lock_state: LockState::Edited,
                    ..skill.clone()
                });
            }
        }

        let mut own = Plan::default();
        add::place(&mut own, self.env, &self.layout, &package, &self.placement)?;
        if package.pin.commit != fetched.commit {
            let source = fetched.source.location.label(self.env);
            let note = format!(
                "{source} no longer matches the lock, so the locked versions were taken from its history."
            );
            own.note_with_remedy(note, Remedy::Update);
        }
        add::absorb(&mut self.restoration.plan, own)?;
        self.restoration.packages.push(package);
        Ok(())
    }
}
