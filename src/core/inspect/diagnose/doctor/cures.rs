//! What skilldeck itself can do about the doctor's problems.

use std::{path::Path, slice, sync::Arc};

use foldhash::{HashMap, HashSet};

use super::PlacedProblem;
use crate::core::{
    agent::{
        Agent, Scope, Skill, Status, View, Why, catalog, discovery::forecast::Forecast,
        placement::Destination, running::hooks::HookScope, settings::switches::Level,
    },
    change::Plan,
    files::{Node, Reading, Tree},
    inspect::{
        deck::Deck,
        diagnose::{
            check,
            doctor::cures::{adopt::Adoption, sets::SetChange},
        },
    },
    install::{adopt, provenance::ProvenanceReader, sets},
    learn::{
        delivery::Fix, enable, enable::Style, hook, hook::install, memory::plans,
        status::MemoryStatus,
    },
    skill::{fix, problem::Code, yaml::Yaml},
    switch::{keep, keep::Changed},
    sys::{
        error::{Error, Result},
        file,
        monitor::Monitor,
        text,
    },
};

/// A change that mends a kind of problem. It displays as what it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Cure {
    #[strum(to_string = "repairs the frontmatter")]
    RepairFile,
    #[strum(to_string = "gives it its folder's name")]
    TakeFolderName,
    #[strum(to_string = "takes the mark out")]
    DropByteOrderMark,
    #[strum(to_string = "replaces the copy with a link")]
    LinkCopy,
    #[strum(to_string = "adopts it, so that every agent loads it")]
    Adopt,
    #[strum(to_string = "links the sets here")]
    LinkSets,
    #[strum(to_string = "removes the link")]
    RemoveLink,
    #[strum(to_string = "makes the learnings arrive")]
    Deliver,
    #[strum(to_string = "moves the learnings to the project")]
    MoveToProject,
    #[strum(to_string = "installs the hooks again")]
    ReinstallHooks,
    #[strum(to_string = "clears the log")]
    ClearLog,
    #[strum(to_string = "deletes the outdated version")]
    DeleteArtifact,
    #[strum(to_string = "has the agent send descriptions")]
    SendDescriptions,
    #[strum(to_string = "keeps it from that agent's model too")]
    KeepManual,
}

impl Cure {
    /// The cure that would really change something about a problem. This plans it, and so reads files.
    pub fn working(deck: &Deck, placed: &PlacedProblem) -> Option<Self> {
        let changes_something = || plan_one(deck, placed).is_ok_and(|plan| !plan.is_empty());
        Self::of(placed).filter(|cure| *cure == Self::Adopt || changes_something())
    }

    /// The cure to try on a problem. Most problems need a person's judgement, and have none.
    fn of(placed: &PlacedProblem) -> Option<Self> {
        Some(match placed.problem.code {
            Code::Encoding
            | Code::NoFrontmatter
            | Code::MisplacedFrontmatter
            | Code::InvalidYaml
            | Code::NameMissing
            | Code::MetadataNotText => Self::RepairFile,
            Code::NameMismatch | Code::NameInvalid => Self::TakeFolderName,
            Code::ByteOrderMark => Self::DropByteOrderMark,
            Code::Duplicate => Self::LinkCopy,
            Code::Unseen => Self::Adopt,
            Code::SetNotLinked => Self::LinkSets,
            Code::BrokenLink => Self::RemoveLink,
            Code::MemoryNotInjected
            | Code::MemoryMasked
            | Code::MemoryNotLoaded
            | Code::MemoryInPart
            | Code::StaleCopy
            | Code::LoaderRefused => Self::Deliver,
            Code::BinaryNotFound if placed.skill.is_none() => Self::ReinstallHooks,
            Code::MemoryInSubfolder => Self::MoveToProject,
            Code::HookFailed => Self::ClearLog,
            Code::StaleArtifact => Self::DeleteArtifact,
            Code::NoDescriptions => Self::SendDescriptions,
            Code::ManualInPart => Self::KeepManual,
            _ => return None,
        })
    }
}

/// Plans the cures of some problems as one change. A cure that would switch off or shadow a skill is left out.
pub fn plan<'a>(
    deck: &Deck,
    problems: impl IntoIterator<Item = &'a PlacedProblem>,
) -> Result<Plan> {
    let env = deck.env();
    let problems: Vec<_> = problems.into_iter().collect();
    let mut spared: HashMap<Arc<Path>, String> = HashMap::default();
    loop {
        let mut plan = plan_sparing(deck, &problems, &spared);
        let edited: HashSet<_> = plan.steps().map(|step| step.path.as_path()).collect();
        let mut changed = Vec::new();
        for skill in deck
            .skills()
            .iter()
            .filter(|skill| edited.contains(&*skill.file.real))
        {
            changed.push(Changed {
                skill,
                real: skill.file.real.to_path_buf(),
            });
        }

        let spared_count = spared.len();
        let forecast = Forecast::of(&deck.listing, &plan);
        for agent in deck.listing.present_agents() {
            for (displaced, winner) in forecast.displaced_in(agent) {
                let cause = format!(
                    "{} would then have two skills named {}",
                    agent.title(),
                    displaced.name()
                );
                for real in [displaced.file.real.clone(), file::resolve(&winner).into()] {
                    if edited.contains(&*real) {
                        spared.insert(real, cause.clone());
                    }
                }
            }
        }
        for side_effect in keep::keep_switches(
            &mut plan,
            env,
            &deck.listing,
            &forecast,
            &changed,
            keep::Newcomers::HaveItOff,
        )? {
            spared.insert(side_effect.real, side_effect.cause);
        }
        if spared.len() == spared_count {
            return Ok(plan);
        }
    }
}

/// Plans the cures, except for the files in `spared`, which maps each to the reason. It notes how many problems are
/// left.
fn plan_sparing(
    deck: &Deck,
    problems: &[&PlacedProblem],
    spared: &HashMap<Arc<Path>, String>,
) -> Plan {
    let mut plan = Plan::default();
    let mut cured = 0;
    let mut left = 0;
    let (to_adopt, others): (Vec<&PlacedProblem>, Vec<_>) = problems
        .iter()
        .partition(|placed| Cure::of(placed) == Some(Cure::Adopt));
    for placed in others {
        let skill = placed.skill.map(|index| &deck.skills()[index]);
        let outcome = match skill.and_then(|skill| spared.get(&skill.file.real)) {
            Some(cause) => Err(Error::refused(format!(
                "{} is left as it is, since {cause}",
                deck.env().short(&placed.path)
            ))),
            None => plan_one(deck, placed),
        };
        let cure = match outcome {
            Ok(cure) => cure,
            Err(error) => {
                plan.note(format!("{error}."));
                Plan::default()
            }
        };
        if !cure.is_empty() && plan.absorb(cure) {
            cured += 1;
        } else {
            left += 1;
        }
    }

    let adopted = adopt_all(&mut plan, deck, &to_adopt);
    cured += adopted;
    left += to_adopt.len() - adopted;
    plan.title = format!("Fix {}", text::count(cured, "problem"));
    if left > 0 {
        plan.note(format!(
            "This leaves {}, for another round or for your own hand.",
            text::count(left, "problem")
        ));
    }
    plan
}

/// Adopts skills together, without a search for their origins, and says how many. One that another cure changes waits.
fn adopt_all(plan: &mut Plan, deck: &Deck, problems: &[&PlacedProblem]) -> usize {
    let mut count = 0;
    for destination in [Destination::User, Destination::Project] {
        let is_changed = |skill: &Skill| {
            plan.has_change_at(&skill.file.real) || plan.has_change_at(file::parent(skill.path()))
        };
        let mut skills: Vec<_> = problems
            .iter()
            .filter_map(|placed| Some(deck.skills()[placed.skill?].clone()))
            .collect();
        skills.retain(|skill| {
            Destination::of(skill.scope()) == Some(destination)
                && !deck.listing.named(skill.name()).any(is_changed)
        });
        if skills.is_empty() {
            continue;
        }
        let request = adopt::Request {
            skills,
            destination,
            sources: Vec::new(),
            is_offline: true,
        };
        let planned = Adoption::prepare(deck.env(), &deck.listing, &request, &Monitor::default())
            .and_then(|adoption| adoption.plan(deck.env(), &deck.listing));
        match planned {
            Ok(planned) => {
                for error in planned.errors {
                    plan.note(format!("{error}."));
                }
                if plan.absorb(planned.plan) {
                    count += planned.summary.rows.len();
                }
            }
            Err(error) => plan.note(format!("{error}.")),
        }
    }
    count.min(problems.len())
}

fn plan_one(deck: &Deck, placed: &PlacedProblem) -> Result<Plan> {
    let env = deck.env();
    let mut plan = Plan::default();
    let skill = placed.skill.map(|index| &deck.skills()[index]);
    // A plugin's next update would undo any edit.
    let own_skill = skill.filter(|skill| skill.root.plugin.is_none());

    match (Cure::of(placed), skill, own_skill) {
        (Some(Cure::RepairFile), _, Some(skill)) => {
            return Ok(check::plan_repairs(slice::from_ref(skill)));
        }
        (Some(Cure::TakeFolderName), _, Some(skill)) => {
            let folder = file::name_of(file::parent(skill.path()));
            plan.edit(skill.path(), |old| Ok(fix::rename(old, &folder)))?;
        }
        (Some(Cure::DropByteOrderMark), _, Some(skill)) => {
            plan.edit(skill.path(), |old| {
                Ok(old
                    .strip_prefix("\u{feff}".as_bytes())
                    .unwrap_or(old)
                    .to_vec())
            })?;
        }
        (Some(Cure::LinkCopy), _, Some(skill)) => link_copy(&mut plan, deck, skill)?,
        (Some(Cure::Deliver), Some(skill), _) => return deliver(deck, skill),
        (Some(Cure::DeleteArtifact), Some(skill), _) => {
            let folder = deck.store.status(skill).folder;
            plan.delete(&folder)?;
        }
        (Some(Cure::KeepManual), _, Some(skill)) => keep_manual(&mut plan, deck, skill)?,
        (Some(Cure::SendDescriptions), ..) => {
            if let Some(agent) = Agent::all().find(|agent| agent.home(env) == placed.path) {
                return catalog::plan_descriptions(env, View::Agent(agent));
            }
        }
        (Some(Cure::LinkSets), ..) => return sets::plan(env, &deck.listing, &SetChange::Mend),
        (Some(Cure::MoveToProject), ..) => return plans::move_to_project(env, &placed.path),
        (Some(Cure::RemoveLink), ..) => {
            let is_broken_link = |path: &&Path| path.is_symlink() && !path.exists();
            if let Some(link) = placed.path.ancestors().find(is_broken_link) {
                plan.delete(link)?;
            }
        }
        (Some(Cure::ClearLog), ..) => {
            plan.delete(&placed.path)?;
        }
        (Some(Cure::ReinstallHooks), ..) => {
            let statuses = hook::status::of_all(env).into_iter();
            let agents = statuses
                .filter(|status| status.files.contains(&placed.path))
                .map(|status| status.agent);
            return install_hooks(deck, agents.collect());
        }
        _ => {}
    }
    Ok(plan)
}

fn keep_manual(plan: &mut Plan, deck: &Deck, skill: &Skill) -> Result<()> {
    for agent in super::skills::agents_offering(deck, skill) {
        let Some(own) = agent.profile().catalog.manual_only_file() else {
            continue;
        };
        let path = file::parent(&skill.file.real).join(own.path);
        plan.edit(&path, |old| {
            let source = text::decode(old).text;
            let line_break = if source.contains("\r\n") {
                "\r\n"
            } else {
                "\n"
            };
            let mut added = format!("{}:{line_break}  {}{line_break}", own.key, own.setting);
            if !source.is_empty() && !source.ends_with('\n') {
                added.insert_str(0, line_break);
            }
            let new = [old, added.as_bytes()].concat();
            let is_sound = str::from_utf8(&new).is_ok_and(|new| Yaml::parse(new).is_ok());
            if source.contains(own.key) || !is_sound {
                return Err(Error::refused(format!(
                    "{} needs your own hand, to put {} under {}",
                    deck.env().short(&path),
                    own.setting,
                    own.key
                )));
            }
            Ok(new)
        })?;
    }
    Ok(())
}

/// Plans the first fix that the delivery of a skill's learnings needs. Only the user can make an agent trust a hook.
fn deliver(deck: &Deck, skill: &Skill) -> Result<Plan> {
    let env = deck.env();
    let status = MemoryStatus::of(env, &deck.listing, skill)?;
    match status.fix() {
        Some(Fix::RepairFile) => plans::repair(env, &status.memory),
        Some(Fix::InstallHook) => install_hooks(deck, status.agents_needing(Fix::InstallHook)),
        Some(Fix::EnableLoader) => enable::plan(env, &deck.listing, skill, Style::Skilldeck),
        Some(Fix::CopyIn) => enable::plan(env, &deck.listing, skill, Style::Plain),
        Some(Fix::GiveTrust) | None => Ok(Plan::default()),
    }
}

fn install_hooks(deck: &Deck, agents: Vec<Agent>) -> Result<Plan> {
    if agents.is_empty() {
        return Ok(Plan::default());
    }
    let request = install::Request {
        agents,
        scope: HookScope::User,
    };
    Ok(install::plan_install(deck.env(), &request)?.plan)
}

/// Replaces a copy with a link to the first of its name, so that every agent keeps the skill.
///
/// The two must be alike in every file, and of one scope, since a project cannot rely on one user's home. A copy that
/// some tool keeps up to date stays.
fn link_copy(plan: &mut Plan, deck: &Deck, copy: &Skill) -> Result<()> {
    let Some(first) = deck.listing.named(copy.name()).next() else {
        return Ok(());
    };
    let (Some(kept), Some(folder)) = (first.folder().map(file::resolve), copy.folder()) else {
        return Ok(());
    };

    let is_off = |skill, agent| deck.listing.seen_by(skill, agent).status() == Status::Disabled;
    // Once both lead to one file, an agent that switches skills by path can no longer switch them separately.
    let are_switched_alike = deck.listing.present_agents().iter().all(|agent| {
        let is_read = |skill| deck.listing.seen_by(skill, agent).why != Why::Elsewhere;
        let settings = deck.listing.inventory.layout.settings(View::Agent(agent));
        let first_is_off = settings.switches.position(first.as_switched()).level() == Level::Off;
        !is_read(copy) || is_off(copy, agent) == first_is_off
    });
    let can_be_linked = are_switched_alike
        && first.scope() == copy.scope()
        && matches!(copy.scope(), Scope::User | Scope::Project)
        && !folder.is_symlink()
        && kept != file::resolve(folder)
        && !(copy.agents & deck.listing.present_agents()).contains(Agent::Wave)
        && ProvenanceReader::new(deck.env())
            .provenance(copy)?
            .is_none();
    if can_be_linked
        && Tree::read(&kept, Reading::Everything)?.without_litter()
            == Tree::read(folder, Reading::Everything)?.without_litter()
    {
        plan.note(format!(
            "{} is replaced by a link to {}, which holds the same.",
            deck.env().short(folder),
            deck.env().short(&kept)
        ));
        let target = file::relative(&file::resolve(file::parent(folder)), &kept);
        plan.replace(folder, Node::Link(target), &copy.root.path)?;
    }
    Ok(())
}
