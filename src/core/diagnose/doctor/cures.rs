//! What skilldeck itself can do about the doctor's findings.

use std::{path::Path, slice};

use super::PlacedProblem;
use crate::core::{
    change::{LITTER, Node, Plan, Tree},
    deck::Deck,
    diagnose::check,
    host::{Host, Scope, Skill, hooks::HookScope},
    install::provenance::ProvenanceReader,
    learn::{
        delivery::Fix,
        enable::{self, Style},
        hook::{self, install},
        status::MemoryStatus,
    },
    memory::plans,
    skill::{fix, problem::Code},
    sys::{error::Result, file, text},
};

/// A change that mends a kind of finding. It displays as what it does.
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
    #[strum(to_string = "removes the link")]
    RemoveLink,
    #[strum(to_string = "makes the learnings arrive")]
    Deliver,
    #[strum(to_string = "installs the hooks again")]
    ReinstallHooks,
    #[strum(to_string = "clears the log")]
    ClearLog,
    #[strum(to_string = "deletes the outdated version")]
    DeleteArtifact,
}

impl Cure {
    /// The cure to try on a finding. Most findings need a person's judgement, and have none.
    pub fn of(finding: &PlacedProblem) -> Option<Self> {
        Some(match finding.problem.code {
            Code::Encoding
            | Code::NoFrontmatter
            | Code::MisplacedFrontmatter
            | Code::InvalidYaml
            | Code::NameMissing
            | Code::MetadataNotText => Self::RepairFile,
            Code::NameMismatch | Code::NameInvalid => Self::TakeFolderName,
            Code::ByteOrderMark => Self::DropByteOrderMark,
            Code::Duplicate => Self::LinkCopy,
            Code::BrokenLink => Self::RemoveLink,
            Code::MemoryNotInjected
            | Code::MemoryMasked
            | Code::MemoryNotLoaded
            | Code::MemoryInPart
            | Code::StaleCopy
            | Code::LoaderRefused => Self::Deliver,
            Code::BinaryNotFound if finding.skill.is_none() => Self::ReinstallHooks,
            Code::HookFailed => Self::ClearLog,
            Code::StaleArtifact => Self::DeleteArtifact,
            _ => return None,
        })
    }
}

/// Plans the cures of some findings as one change, and notes how many are left.
pub fn plan<'a>(deck: &Deck, findings: impl IntoIterator<Item = &'a PlacedProblem>) -> Plan {
    let mut plan = Plan::default();
    let mut cured = 0;
    let mut left = 0;
    for finding in findings {
        let cure = match plan_one(deck, finding) {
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

    plan.title = format!("Fix {}", text::count(cured, "finding"));
    if left > 0 {
        plan.note(format!(
            "This leaves {}, for another round or for your own hand.",
            text::count(left, "finding")
        ));
    }
    plan
}

fn plan_one(deck: &Deck, finding: &PlacedProblem) -> Result<Plan> {
    let env = deck.env();
    let mut plan = Plan::default();
    let skill = finding.skill.map(|index| &deck.skills()[index]);
    // A plugin's next update would undo any edit.
    let own_skill = skill.filter(|skill| skill.root.plugin.is_none());

    match (Cure::of(finding), skill, own_skill) {
        (Some(Cure::RepairFile), _, Some(skill)) => {
            return Ok(check::plan_fix(slice::from_ref(skill)));
        }
        (Some(Cure::TakeFolderName), _, Some(skill)) => {
            let folder = file::name_of(file::parent(skill.path()));
            plan.edit(&skill.file.real, |old| Ok(fix::rename(old, &folder)))?;
        }
        (Some(Cure::DropByteOrderMark), _, Some(skill)) => {
            plan.edit(&skill.file.real, |old| {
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
            plan.replace(&folder, Node::Absent, file::parent(&folder))?;
        }
        (Some(Cure::RemoveLink), ..) => {
            let is_broken_link = |path: &&Path| path.is_symlink() && !path.exists();
            if let Some(link) = finding.path.ancestors().find(is_broken_link) {
                plan.replace(link, Node::Absent, file::parent(link))?;
            }
        }
        (Some(Cure::ClearLog), ..) => {
            plan.replace(&finding.path, Node::Absent, file::parent(&finding.path))?;
        }
        (Some(Cure::ReinstallHooks), ..) => {
            let statuses = hook::status::of_all(env).into_iter();
            let hosts = statuses
                .filter(|status| status.files.contains(&finding.path))
                .map(|status| status.host);
            return install_hooks(deck, hosts.collect());
        }
        _ => {}
    }
    Ok(plan)
}

/// Plans the first thing that a skill's learnings need. Trust is for the user alone to give.
fn deliver(deck: &Deck, skill: &Skill) -> Result<Plan> {
    let env = deck.env();
    let status = MemoryStatus::of(env, &deck.listing, skill)?;
    match status.fix() {
        Some(Fix::RepairFile) => plans::repair(env, &status.memory),
        Some(Fix::InstallHook) => install_hooks(deck, status.hosts_needing(Fix::InstallHook)),
        Some(Fix::EnableLoader) => enable::plan(env, &deck.listing, skill, Style::Skilldeck),
        Some(Fix::CopyIn) => enable::plan(env, &deck.listing, skill, Style::Plain),
        Some(Fix::GiveTrust) | None => Ok(Plan::default()),
    }
}

fn install_hooks(deck: &Deck, hosts: Vec<Host>) -> Result<Plan> {
    if hosts.is_empty() {
        return Ok(Plan::default());
    }
    let request = install::Request {
        hosts,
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

    let can_be_linked = first.scope() == copy.scope()
        && matches!(copy.scope(), Scope::User | Scope::Project)
        && !folder.is_symlink()
        && kept != file::resolve(folder)
        && !(copy.hosts & deck.listing.present_hosts()).contains(Host::Wave)
        && ProvenanceReader::new(deck.env())
            .provenance(copy)?
            .is_none();
    if can_be_linked && Tree::read(&kept, LITTER)? == Tree::read(folder, LITTER)? {
        let target = file::relative(&file::resolve(file::parent(folder)), &kept);
        plan.replace(folder, Node::Link(target), &copy.root.path)?;
    }
    Ok(())
}
