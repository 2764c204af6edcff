//! Making the file that carries the user's skills and learnings.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{CarriedSkill, CarriedSource, Content, ExportFile, Files, changes::TreeEdits};
use crate::core::{
    agent::{Listing, Scope, Skill, Status, View},
    change::{Note, Plan},
    files,
    files::{Leaf, Node, Privacy, Reading, Tree},
    install::{
        exact_version::{LostPin, Pinned, PinnedSources},
        provenance::{Provenance, ProvenanceReader},
    },
    learn::memory::Tier,
    skill::{file::is_skill_file, naming},
    source::{Location, user_sources},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        monitor::Monitor,
        secret, store, text,
    },
};

/// The file, and what the user should know of it.
#[derive(Debug, Clone)]
pub struct Export {
    pub text: String,
    /// What it holds, as in "12 skills and the learnings of 3".
    pub summary: String,
    /// A sentence for each thing that it could not carry, and for each that looks like a secret.
    pub warnings: Vec<String>,
    /// The private files that it leaves out.
    pub withheld: BTreeMap<PathBuf, Privacy>,
}

impl Export {
    /// Gathers the user's own skills, whatever project this is. A source is fetched only to tell the edits of a skill
    /// that another tool has installed.
    pub fn gather(env: &Env, listing: &Listing, monitor: &Monitor) -> Result<Self> {
        let mut gatherer = Gatherer {
            env,
            file: ExportFile::default(),
            withheld: BTreeMap::new(),
            warnings: Vec::new(),
        };
        let installed = gatherer.read_skills(listing);

        let unknown: Vec<_> = installed
            .iter()
            .filter(|skill| skill.base.is_none())
            .filter_map(|skill| skill.version.as_ref())
            .collect();
        let sources = PinnedSources::fetch(env, &unknown, monitor)?;
        for mut skill in installed {
            if skill.base.is_none()
                && let Some(version) = &mut skill.version
            {
                let read = sources
                    .get(version)
                    .and_then(|fetched| version.read(fetched, LostPin::Skip, monitor));
                match read {
                    Ok(package) => {
                        skill.files = package.with_uncopied_file(&skill.files);
                        version.pin = package.pin;
                        skill.base = Some(package.tree);
                    }
                    Err(error) => {
                        let warning = format!(
                            "{} is carried whole and will not update, since its version is not known: {error}.",
                            skill.name
                        );
                        gatherer.warnings.push(warning);
                    }
                }
                monitor.check()?;
            }
            gatherer.carry(skill);
        }

        gatherer.carry_learnings();
        gatherer.file.sources = user_sources::added(env)?;
        gatherer.warn_of_secrets();

        let Gatherer {
            file,
            warnings,
            withheld,
            ..
        } = gatherer;
        Ok(Self {
            withheld,
            text: String::from_utf8_lossy(&store::encode(&file)?).into_owned(),
            summary: format!(
                "{} and {}",
                text::count(file.skills.len(), "skill"),
                text::count(file.learnings.len(), "memory file")
            ),
            warnings,
        })
    }

    pub fn notes(&self, env: &Env) -> Vec<Note> {
        let mut plan = Plan::default();
        self.add_notes(&mut plan, env);
        plan.notes().to_vec()
    }

    fn add_notes(&self, plan: &mut Plan, env: &Env) {
        for (path, privacy) in &self.withheld {
            plan.withhold(env, path, *privacy);
        }
        for warning in &self.warnings {
            plan.note(warning);
        }
    }

    /// Plans saving it, in a file that only the user may read.
    pub fn plan_save(&self, env: &Env, path: &Path) -> Result<Plan> {
        let mut plan = Plan::new(format!("Export {} to {}", self.summary, env.short(path)));
        plan.write(path, self.text.clone())?;
        plan.keep_private(path)?;
        self.add_notes(&mut plan, env);
        Ok(plan)
    }
}

/// One of the user's skills as it is on this machine.
struct Installed {
    name: String,
    folder: PathBuf,
    files: Tree,
    version: Option<Pinned>,
    /// The files of that version, where they are known.
    base: Option<Tree>,
}

impl Installed {
    fn read(env: &Env, folder: &Path, provenance: Option<Provenance>) -> Result<Self> {
        let name = naming::checked_folder_name(&file::name_of(folder))?;
        let mut files = Tree::read(&file::resolve(folder), Reading::Own)?;
        follow_own_links(&mut files, folder);
        let Some(provenance) = provenance else {
            return Ok(Self {
                name,
                folder: folder.to_owned(),
                files,
                version: None,
                base: None,
            });
        };

        let pin = match &provenance.receipt {
            Some(receipt) => receipt.pin(env)?,
            None => provenance.pin.clone(),
        };
        let base = match &provenance.receipt {
            Some(receipt) => Some(receipt.base(env)?),
            None if pin.matches(&files) => Some(files.clone()),
            None => None,
        };
        let version = Pinned {
            name: name.clone(),
            upstream_name: provenance.upstream_name,
            source: provenance.source.without_credentials(),
            pin,
        };
        Ok(Self {
            name,
            folder: folder.to_owned(),
            files,
            version: Some(version),
            base,
        })
    }
}

/// A SKILL.md that is a link, as dotfile managers make them, is carried as its text.
fn follow_own_links(files: &mut Tree, folder: &Path) {
    for (path, leaf) in &mut files.leaves {
        if matches!(leaf, Leaf::Link(_))
            && is_skill_file(path)
            && let Ok(Node::File(blob)) = Node::read(&file::resolve(&folder.join(path)))
        {
            *leaf = Leaf::File(blob);
        }
    }
}

struct Gatherer<'a> {
    env: &'a Env,
    file: ExportFile,
    withheld: BTreeMap<PathBuf, Privacy>,
    warnings: Vec<String>,
}

impl Gatherer<'_> {
    /// Reads the skills that can be carried, by name, and names the others.
    fn read_skills(&mut self, listing: &Listing) -> Vec<Installed> {
        let env = self.env;
        let mut reader = ProvenanceReader::new(env);
        let mut installed: BTreeMap<String, Installed> = BTreeMap::new();
        let mut left: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for skill in &listing.skills {
            let mut leave =
                |words, name: &str| left.entry(words).or_default().insert(name.to_owned());
            if let Some(plugin) = &skill.root.plugin {
                leave(
                    "Plugins are not carried, and are for their agents to install",
                    &plugin.id,
                );
            } else if skill.scope() == Scope::Extra {
                leave("Skills in extra roots are not carried", skill.name());
            } else if !is_the_users(listing, skill) {
                continue;
            } else if let Some(folder) = skill.folder() {
                if skill.status() == Status::Disabled {
                    leave(
                        "These arrive switched on, since the agents' settings are not carried",
                        skill.name(),
                    );
                }
                let read = reader
                    .provenance(skill)
                    .and_then(|provenance| Installed::read(env, folder, provenance));
                self.add(&mut installed, read, folder);
            } else {
                leave("Commands without a folder are not carried", skill.name());
            }
        }
        for (words, names) in left {
            self.warnings
                .push(format!("{words}: {}.", Vec::from_iter(names).join(", ")));
        }
        installed.into_values().collect()
    }

    fn add(
        &mut self,
        installed: &mut BTreeMap<String, Installed>,
        read: Result<Installed>,
        folder: &Path,
    ) {
        let outcome = read.and_then(|skill| match installed.get(&skill.name) {
            Some(first) if first.files.is_alike(&skill.files) => Ok(()),
            Some(_) => Err(Error::refused("another skill of its name is")),
            None => {
                installed.insert(skill.name.clone(), skill);
                Ok(())
            }
        });
        if let Err(error) = outcome {
            self.warnings.push(format!(
                "{} is not carried: {error}.",
                self.env.short(folder)
            ));
        }
    }

    fn carry(&mut self, skill: Installed) {
        let Installed {
            name,
            folder,
            mut files,
            version,
            mut base,
        } = skill;
        let is_base_carried = version
            .as_ref()
            .is_some_and(|version| !can_be_fetched_elsewhere(&version.source.location));
        for (path, privacy) in files::private_in(self.env, &folder, &files) {
            let own = files.leaves.remove(&path);
            let mut shipped = None;
            if let Some(base) = &mut base {
                shipped = base.leaves.get(&path).cloned();
                // The other machine fetches the repository's own version of the file, which holds no secret of the
                // user's.
                match &shipped {
                    Some(leaf) if !is_base_carried => {
                        files.leaves.insert(path.clone(), leaf.clone())
                    }
                    _ => base.leaves.remove(&path),
                };
            }
            if is_base_carried || own != shipped {
                self.withheld.insert(folder.join(path), privacy);
            }
        }
        // The base may also hold a private file that the user has deleted since.
        if is_base_carried && let Some(base) = &mut base {
            base.leaves.retain(|path, _| {
                files.leaves.contains_key(path) || !files::has_name_of_secrets(path)
            });
        }
        let base_and_version = base.zip(version);
        let no_base = Tree::default();
        let base = match &base_and_version {
            Some((base, _)) => base,
            None => &no_base,
        };
        let TreeEdits {
            carried: edits,
            left_behind,
        } = TreeEdits::between(base, &files);

        if base_and_version.is_none() && !edits.keys().any(|path| is_skill_file(Path::new(path))) {
            self.warnings.push(format!(
                "{name} is not carried: its SKILL.md is too large, or cannot be read."
            ));
            return;
        }
        if !left_behind.is_empty() {
            self.warnings.push(format!(
                "Of {name}, these are too large to carry, or links that leave it: {}.",
                text::some_of(&left_behind)
            ));
        }
        let origin = base_and_version.map(|(base, version)| self.origin_of(&base, version));
        self.file.skills.push(CarriedSkill {
            name,
            origin,
            edits,
            left_behind,
        });
    }

    fn origin_of(&mut self, base: &Tree, version: Pinned) -> CarriedSource {
        let mut files = Files::new();
        if !can_be_fetched_elsewhere(&version.source.location) {
            let whole = TreeEdits::between(&Tree::default(), base);
            if whole.left_behind.is_empty() {
                files = whole.carried;
            } else {
                self.warnings.push(format!(
                    "{} is too large to carry, so the other machine needs {} as it is now.",
                    version.name, version.source
                ));
            }
        }
        CarriedSource {
            source: version.source,
            pin: version.pin,
            upstream_name: version.upstream_name,
            files,
        }
    }

    fn carry_learnings(&mut self) {
        for path in file::children(&Tier::User.folder(self.env)) {
            let file_name = file::name_of(&path);
            let Some(name) = file_name.strip_suffix(".md") else {
                continue;
            };
            match file::read(&path) {
                Ok(bytes) => {
                    if files::limit_of(&path).is_some() {
                        self.file.closed_learnings.push(name.to_owned());
                    }
                    let decoded = text::decode(&bytes);
                    if decoded.lossy {
                        self.warnings.push(format!("Some characters of the learnings of {name} are not carried, since the file is not UTF-8."));
                    }
                    self.file
                        .learnings
                        .insert(name.to_owned(), decoded.text.into_owned());
                }
                Err(error) => self
                    .warnings
                    .push(format!("The learnings of {name} are not carried: {error}.")),
            }
        }
    }

    fn warn_of_secrets(&mut self) {
        let mut texts = Vec::new();
        for skill in &self.file.skills {
            let origin_files = skill.origin.iter().flat_map(|origin| &origin.files);
            for (path, carried) in origin_files.chain(&skill.edits) {
                if let Content::Text(text) = &carried.content {
                    texts.push((format!("{}/{path}", skill.name), text));
                }
            }
        }
        for (name, text) in &self.file.learnings {
            texts.push((format!("the learnings of {name}"), text));
        }

        for (place, text) in texts {
            let mut numbers = Vec::new();
            for (index, line) in text.lines().enumerate() {
                if secret::appears_in(line) {
                    numbers.push((index + 1).to_string());
                }
            }
            if !numbers.is_empty() {
                self.warnings.push(format!(
                    "It carries what looks like a secret, in {place}, on line {}.",
                    text::some_of(&numbers)
                ));
            }
        }
    }
}

/// Only a repository that another machine can reach is sure to give the same version there.
fn can_be_fetched_elsewhere(location: &Location) -> bool {
    matches!(location, Location::Git { .. }) && !location.is_local() && !location.is_incomplete()
}

/// Whether any root of the user's holds a skill. The project may link to it too.
fn is_the_users(listing: &Listing, skill: &Skill) -> bool {
    let roots = listing.inventory.layout.roots(View::All);
    let is_in_user_root = |path: &Path| {
        roots
            .iter()
            .any(|root| root.scope == Scope::User && path.starts_with(&root.path))
    };
    skill.scope() == Scope::User
        || (skill.scope() == Scope::Project
            && listing
                .inventory
                .paths_to(&skill.file.real)
                .iter()
                .any(|path| is_in_user_root(path)))
}
