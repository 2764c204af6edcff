//! Applying an export from another machine.

use std::path::{Path, PathBuf};

use super::{
    CarriedSkill, CarriedSource, ExportFile, existing, existing::ExistingSkill, with_files,
};
use crate::core::{
    agent::{
        Layout, Scope, View, placement,
        placement::{Destination, Placement},
    },
    change::Plan,
    files::{Node, Reading, Tree},
    install::{
        add,
        add::Skipped,
        exact_version::{Pinned, PinnedSources},
        provenance::Receipt,
        restore,
        restore::Restoration,
    },
    learn::{
        memory,
        memory::{Memory, Tier},
    },
    skill::naming,
    source::{Location, Source, package::Package, pin, pin::Pin, user_sources},
    sys::{
        env::Env,
        error::{At, Error, ErrorKind, Result},
        file,
        monitor::Monitor,
        remedy::Remedy,
        store, text,
    },
};

/// The largest export that is read.
const SIZE_LIMIT: u64 = 256 << 20;

#[derive(Debug, Clone)]
pub struct Request {
    pub file: PathBuf,
    pub restore: restore::Request,
    /// Whether to replace skills that have been written or edited on this machine.
    pub force: bool,
}

/// Plans installing an export's skills for the user, and adding its learnings and its sources to theirs.
pub fn prepare(env: &Env, request: &Request, monitor: &Monitor) -> Result<Restoration> {
    let path = &request.file;
    let bytes = file::read_up_to(path, SIZE_LIMIT).at("read", path)?;
    let export: ExportFile =
        store::decode(path, text::decode(&bytes).text.as_bytes()).map_err(|error| {
            if error.is_refusal() {
                error
            } else {
                error.hint("It has to be a file that skilldeck has exported.")
            }
        })?;

    let importer = Importer {
        env,
        request,
        layout: Layout::of_agents(env),
        placement: Placement::for_agents(request.restore.agents.clone()),
    };
    let versions: Vec<_> = export
        .skills
        .iter()
        .map(|skill| importer.version_to_fetch(skill))
        .collect();
    let to_fetch: Vec<&Pinned> = versions.iter().flatten().flatten().collect();
    let sources = PinnedSources::fetch(env, &to_fetch, monitor)?;

    let mut restoration = Restoration {
        plan: Plan::new(format!("Restore from {}", env.short(path))),
        ..Restoration::default()
    };
    for (skill, version) in export.skills.iter().zip(versions) {
        let fetch = |version: Pinned| {
            version.read(sources.get(&version)?, request.restore.lost_pin, monitor)
        };
        let outcome = version
            .and_then(|version| version.map(fetch).transpose())
            .and_then(|fetched| importer.add(&mut restoration, skill, fetched));
        monitor.check()?;
        if let Err(error) = outcome {
            restoration.skipped.push(Skipped {
                name: skill.name.clone(),
                error,
            });
        }
    }
    for (name, text) in &export.learnings {
        if let Err(error) = take_in_learnings(
            &mut restoration.plan,
            env,
            name,
            text,
            &export.closed_learnings,
        ) {
            restoration.skipped.push(Skipped {
                name: format!("the memory of {name}"),
                error,
            });
        }
    }

    let added: Vec<_> = export
        .sources
        .into_iter()
        .filter_map(|source| source.checked().ok())
        .collect();
    user_sources::add_to(&mut restoration.plan, env, &added)?;
    restoration.note_agents_left_out(
        env,
        &importer.layout,
        export.skills.iter().map(|skill| &skill.name),
        &importer.placement,
    );

    Ok(restoration)
}

/// Adds one memory file's learnings to the user's. `closed` names the files that only they could read.
fn take_in_learnings(
    plan: &mut Plan,
    env: &Env,
    name: &String,
    text: &str,
    closed: &[String],
) -> Result<()> {
    let memory = Memory::after(plan, env, name)?;
    let own = memory.tier(Tier::User);
    memory::plans::take_in(plan, own, name, text)?;
    if closed.contains(name) {
        plan.keep_private(&own.path)?;
    }
    Ok(())
}

struct Importer<'a> {
    env: &'a Env,
    request: &'a Request,
    layout: Layout,
    placement: Placement,
}

impl Importer<'_> {
    fn folder_of(&self, skill: &CarriedSkill) -> PathBuf {
        Destination::User.folder(self.env, &skill.name)
    }

    /// The version to fetch, or `None` if the skill has no source, or the export or this machine already has its files.
    fn version_to_fetch(&self, skill: &CarriedSkill) -> Result<Option<Pinned>> {
        if naming::checked_folder_name(&skill.name)? != skill.name {
            return Err(Error::refused("its name cannot be that of a folder"));
        }
        let Some(origin) = &skill.origin else {
            return Ok(None);
        };
        let source = origin.source.clone().checked()?;
        if let Some(commit) = &origin.pin.commit
            && !pin::is_commit_id(commit)
        {
            return Err(Error::refused("its pin names no commit"));
        }

        let is_at_hand = !origin.files.is_empty() || self.receipt_of(skill, origin).is_some();
        if is_at_hand {
            return Ok(None);
        }
        Ok(Some(Pinned {
            name: skill.name.clone(),
            upstream_name: origin.upstream_name.clone(),
            source,
            pin: origin.pin.clone(),
        }))
    }

    /// The receipt of the installed skill, if that is of the same version.
    fn receipt_of(&self, skill: &CarriedSkill, origin: &CarriedSource) -> Option<Receipt> {
        let receipt = Receipt::load(self.env, &self.folder_of(skill)).ok()??;
        receipt
            .is_of_version(self.env, &origin.pin)
            .then_some(receipt)
    }

    fn version_at_hand(&self, skill: &CarriedSkill, origin: &CarriedSource) -> Result<Package> {
        let tree = match self.receipt_of(skill, origin) {
            Some(receipt) => receipt.base(self.env)?,
            None => with_files(Tree::default(), &origin.files)?,
        };
        let mut package =
            Package::of_files(&skill.name, tree, origin.source.clone(), origin.pin.clone())?;
        package.upstream_name = origin.upstream_name.clone();
        Ok(package)
    }

    /// Adds one skill to the restoration. `fetched` is its version, where that had to be fetched.
    fn add(
        &self,
        restoration: &mut Restoration,
        skill: &CarriedSkill,
        fetched: Option<Package>,
    ) -> Result<()> {
        let env = self.env;
        let version = match (fetched, &skill.origin) {
            (None, Some(origin)) => Some(self.version_at_hand(skill, origin)?),
            (fetched, _) => fetched,
        };
        let base = version
            .as_ref()
            .map(|version| version.tree.clone())
            .unwrap_or_default();
        let files = if skill.edits.is_empty() {
            base
        } else {
            with_files(base, &skill.edits)?
        };
        let result = self.for_review(skill, files, version.as_ref())?;
        if self.is_in_another_root(&result) {
            return Ok(());
        }

        let mut plan = Plan::default();
        let folder = self.folder_of(skill);
        let receipt = Receipt::load(env, &folder)?;
        let existing = ExistingSkill::read(env, &folder, receipt.as_ref())?;
        let files = match &existing {
            Some(existing) => existing.completed(&result.tree, &skill.edits),
            None => result.tree.clone(),
        };
        let is_there = existing
            .as_ref()
            .is_some_and(|existing| existing.is(&files));

        if !is_there {
            if let Some(existing) = &existing {
                plan.note(self.allow_replacing(&folder, existing)?);
            }
            let lacking: Vec<_> = skill
                .left_behind
                .iter()
                .filter(|path| !files.leaves.contains_key(Path::new(path)))
                .collect();
            if !lacking.is_empty() {
                plan.note(format!(
                    "{} lacks what the export could not carry: {}.",
                    skill.name,
                    text::some_of(&lacking)
                ));
            }
            for caveat in &result.caveats {
                plan.note(caveat);
            }
            plan.replace(&folder, Node::Folder(files), &Destination::User.root(env))?;
            if !skill.edits.is_empty() {
                existing::note_import(&mut plan, env, &folder, &result.tree)?;
            }
        }

        match &version {
            Some(version) if !is_there || receipt.is_none() => {
                Receipt::write(&mut plan, env, &folder, version, &result.tree)?
            }
            None if !is_there => Receipt::remove(&mut plan, env, &folder)?,
            _ => {}
        }
        placement::link(&mut plan, env, &self.layout, &folder, &self.placement)?;

        add::absorb(&mut restoration.plan, plan)?;
        if !is_there {
            restoration.packages.push(result);
        }
        Ok(())
    }

    /// Gives the note that an installed skill is replaced, or refuses where that would lose the user's own text.
    fn allow_replacing(&self, folder: &Path, existing: &ExistingSkill) -> Result<String> {
        let folder = self.env.short(folder);
        if !existing.has_own_text {
            return Ok(format!(
                "{folder} is replaced by the export's version, which may be the older one; undo brings it back."
            ));
        }
        let what = format!("{folder} is already there, with other text of your own");
        if !self.request.force {
            return Err(
                Error::of_kind(ErrorKind::NeedsForce, what).hint(Remedy::ForceOverOwnFolder)
            );
        }
        Ok(format!("{what}. It is replaced; undo brings it back."))
    }

    /// The skill with its edits, so that the review shows what will really be there.
    fn for_review(
        &self,
        skill: &CarriedSkill,
        files: Tree,
        version: Option<&Package>,
    ) -> Result<Package> {
        let Some(version) = version else {
            let source = Source::at(Location::Path(self.request.file.clone()));
            return Package::of_files(&skill.name, files, source, Pin::default());
        };
        let mut result = Package::of_files(
            &skill.name,
            files,
            version.source.clone(),
            version.pin.clone(),
        )?;
        result.caveats = version.caveats.clone();
        if !skill.edits.is_empty() {
            let paths: Vec<_> = skill.edits.keys().collect();
            result.caveats.push(format!(
                "{} comes with your edits to {}.",
                skill.name,
                text::some_of(&paths)
            ));
        }
        Ok(result)
    }

    /// Whether the same skill lies in one agent's own folder, as on the machine that it was exported from.
    fn is_in_another_root(&self, package: &Package) -> bool {
        let usual = Destination::User.folder(self.env, &package.name);
        let mut roots = self
            .layout
            .roots(View::All)
            .iter()
            .filter(|root| root.scope == Scope::User);
        !usual.exists()
            && roots.any(|root| has_files(&root.path.join(&package.name), &package.tree))
    }
}

fn has_files(folder: &Path, files: &Tree) -> bool {
    Tree::read(&file::resolve(folder), Reading::Own)
        .is_ok_and(|installed| installed.is_alike(files))
}
