//! Everything that is wrong across the roots, the memories, the artifacts and the hooks.

use std::{collections::BTreeMap, path::PathBuf};

use strum::IntoEnumIterator;

use crate::core::{
    deck::Deck,
    host::{Host, Root, Scope, Skill, Status, Why, catalog::Catalog},
    install::lock,
    learn::{delivery::DeliveryRoutes, hook, inbox, registration::Registration},
    memory::TierState,
    optimize::OptimizationState,
    search::similar,
    skill::{
        extensibility::Extensibility,
        file::{SKILL_FILE, is_skill_file},
        header::Kind,
        loader::LoaderKind,
        problem::{Code, FileProblem, Problem},
    },
    sys::{
        diff::DiffLine,
        file,
        outline::{Section, Tone},
        text,
    },
};

#[derive(Debug, Clone, serde::Serialize)]
pub struct Scanned {
    #[serde(serialize_with = "crate::core::sys::stored_path::lossy")]
    pub path: PathBuf,
    pub scope: Scope,
    pub exists: bool,
    pub skills: usize,
}

#[derive(Debug, Clone)]
pub struct PlacedProblem {
    pub finding: FileProblem,
    /// Into the deck, where it belongs to a skill.
    pub skill: Option<usize>,
    pub diff: Vec<DiffLine>,
}

pub struct Diagnosis {
    pub roots: Vec<Scanned>,
    /// Errors first.
    pub symptoms: Vec<PlacedProblem>,
    pub totals: Vec<(Extensibility, usize)>,
}

struct Examination<'a> {
    deck: &'a Deck,
    routes: DeliveryRoutes<'a>,
    symptoms: Vec<PlacedProblem>,
}

impl Diagnosis {
    pub fn of(deck: &Deck) -> Self {
        let inventory = &deck.listing.inventory;
        let mut exam = Examination {
            deck,
            routes: DeliveryRoutes::new(deck.env()),
            symptoms: Vec::new(),
        };
        inventory
            .problems
            .iter()
            .for_each(|finding| exam.add(finding.clone(), None));
        exam.skills();
        exam.strays();
        exam.duplicates();
        exam.memories();
        exam.surroundings();
        exam.symptoms
            .sort_by_key(|symptom| symptom.finding.problem.severity());
        let scanned = |root: &Root| Scanned {
            path: root.path.clone(),
            scope: root.scope,
            exists: root.path.exists(),
            skills: inventory.count_in(root),
        };
        let total = |category| {
            (
                category,
                in_view(deck)
                    .filter(|(_, skill)| skill.extensibility() == category)
                    .count(),
            )
        };
        Self {
            roots: inventory
                .layout
                .notable_roots(deck.env())
                .into_iter()
                .map(scanned)
                .collect(),
            symptoms: exam.symptoms,
            totals: Extensibility::iter().map(total).collect(),
        }
    }

    /// The roots and the totals.
    pub fn outline(&self, deck: &Deck) -> Vec<Section> {
        let mut roots = Section::new("Roots");
        self.roots
            .iter()
            .filter(|root| root.exists)
            .for_each(|root| {
                roots.row(
                    root.scope,
                    format!(
                        "{}: {}",
                        deck.env().short(&root.path),
                        text::count(root.skills, "skill")
                    ),
                )
            });
        let absent: Vec<_> = self
            .roots
            .iter()
            .filter(|root| !root.exists)
            .map(|root| deck.env().short(&root.path))
            .collect();
        roots.toned("absent", absent.join(", "), Tone::Quiet);
        let mut totals = Section::new("Extensibility");
        self.totals
            .iter()
            .for_each(|(category, count)| totals.row(category, count));
        vec![roots, totals]
    }
}

fn in_view(deck: &Deck) -> impl Iterator<Item = (usize, &Skill)> {
    deck.skills()
        .iter()
        .enumerate()
        .filter(|(_, skill)| skill.why != Why::Elsewhere)
}

impl Examination<'_> {
    fn add(&mut self, finding: FileProblem, skill: Option<usize>) {
        self.symptoms.push(PlacedProblem {
            finding,
            skill,
            diff: Vec::new(),
        });
    }

    fn report(&mut self, index: usize, code: Code, message: String) {
        self.add(
            Problem::new(code, message).in_file(&*self.deck.skills()[index].path),
            Some(index),
        );
    }

    fn skills(&mut self) {
        let (deck, env) = (self.deck, self.deck.env());
        let claude_matters = deck.listing.view.host().map_or(
            deck.listing.inventory.layout.present.contains(Host::Claude),
            |host| host == Host::Claude,
        );
        for (index, skill) in in_view(deck) {
            let problems = skill.problems();
            if let Some(reason) = skill
                .reason(env)
                .filter(|_| problems.is_empty() && skill.status() == Status::Skipped)
            {
                self.report(
                    index,
                    Code::NotLoaded,
                    format!("{}. {}", reason.text, reason.remedy.unwrap_or_default()),
                );
            }
            problems
                .into_iter()
                .for_each(|problem| self.add(problem.in_file(&*skill.path), Some(index)));
            if matches!(
                deck.store.state(skill),
                OptimizationState::Stale | OptimizationState::Invalid
            ) {
                let status = deck.store.status(skill);
                if !status.is_promoted() {
                    self.report(
                        index,
                        Code::StaleArtifact,
                        format!(
                            "its optimized version is {}: {}",
                            status.state, status.reason
                        ),
                    );
                }
            }
            if skill
                .file
                .loader
                .as_ref()
                .is_some_and(|loader| loader.kind == LoaderKind::Ours)
                && env.which("skilldeck").is_none()
            {
                self.report(
                    index,
                    Code::BinaryNotFound,
                    "its loader runs skilldeck, which is not on PATH".into(),
                );
            }
            if let Some(cause) = (claude_matters && skill.hosts.contains(Host::Claude))
                .then(|| self.routes.refusal(skill))
                .flatten()
            {
                self.report(
                    index,
                    Code::LoaderRefused,
                    format!("Claude Code refuses its memory loader and aborts the skill: {cause}"),
                );
            }
            // Each pair is named once, at the first of the two.
            let later: Vec<_> = deck
                .competitors(index)
                .into_iter()
                .filter(|(other, _)| other.name() > skill.name())
                .map(|(other, _)| other.name())
                .collect();
            if !later.is_empty() {
                self.report(
                    index,
                    Code::LookAlike,
                    format!(
                        "the description of {} competes with {}",
                        skill.name(),
                        later.join(", ")
                    ),
                );
            }
        }
    }

    /// Files that were meant as skills, but are not named so that any host finds them.
    fn strays(&mut self) {
        let roots = self
            .deck
            .listing
            .inventory
            .layout
            .roots(self.deck.listing.view)
            .iter()
            .filter(|root| root.kind == Kind::Skill);
        let without_skill = |entry: &PathBuf| !entry.join(SKILL_FILE).exists();
        let near = roots
            .flat_map(|root| file::children(&root.path))
            .filter(without_skill)
            .flat_map(|entry| {
                if entry.is_dir() {
                    file::children(&entry)
                } else {
                    vec![entry]
                }
            });
        let is_meant = |path: &PathBuf| {
            file::read_text(path)
                .is_ok_and(|source| source.starts_with("---") && source.contains("\ndescription:"))
        };
        for path in near
            .filter(|path| {
                !is_skill_file(path) && file::name_of(path).to_lowercase().contains(".md")
            })
            .filter(is_meant)
        {
            self.add(
                Problem::new(
                    Code::Misnamed,
                    "this looks like a skill, but no host loads a file of this name",
                )
                .in_file(path),
                None,
            );
        }
    }

    fn duplicates(&mut self) {
        let deck = self.deck;
        let mut firsts: BTreeMap<&str, &Skill> = BTreeMap::new();
        for (index, skill) in in_view(deck).filter(|(_, skill)| skill.file.is_readable()) {
            let first = *firsts.entry(skill.name()).or_insert(skill);
            if std::ptr::eq(first, skill) {
                continue;
            }
            let (diff, other) = (similar::drift(first, skill), deck.env().short(&first.path));
            let (code, how) = if diff.is_empty() {
                (Code::Duplicate, "is a duplicate of")
            } else {
                (Code::Drifted, "is a duplicate that has drifted from")
            };
            let finding = Problem::new(
                code,
                format!("{} ({}) {how} {other}", skill.name(), skill.status()),
            )
            .in_file(&*skill.path);
            self.symptoms.push(PlacedProblem {
                finding,
                skill: Some(index),
                diff,
            });
        }
    }

    fn memories(&mut self) {
        let deck = self.deck;
        let mut readers: BTreeMap<String, usize> = BTreeMap::new();
        for (index, skill) in deck
            .skills()
            .iter()
            .enumerate()
            .filter(|(_, skill)| deck.memories.contains_key(&*skill.memory_name()))
        {
            let best = readers
                .entry(skill.memory_name().into_owned())
                .or_insert(index);
            if skill.status() < deck.skills()[*best].status() {
                *best = index;
            }
        }
        for (name, memory) in &deck.memories {
            let reader = readers.get(name).copied();
            let mut problems = reader.map_or_else(
                || memory.problems(),
                |index| self.routes.problems(&deck.skills()[index], memory),
            );
            if let Some(winner) = memory.winner() {
                let masked = memory.tiers().iter().filter(|file| {
                    file.state == TierState::Masked
                        && !file.learnings.is_empty()
                        && !winner.learnings.is_empty()
                });
                let lost = masked.filter(|file| {
                    file.learnings.iter().any(|learning| {
                        winner
                            .learnings
                            .iter()
                            .all(|kept| kept.text != learning.text)
                    })
                });
                let masks = lost.map(|file| {
                    Problem::new(
                        Code::MemoryMasked,
                        format!(
                            "it masks {} in {}",
                            text::count(file.learnings.len(), "learning"),
                            deck.env().short(&file.path)
                        ),
                    )
                });
                let orphan = reader.is_none().then(|| {
                    Problem::new(
                        Code::MemoryOrphan,
                        format!("nothing loads it: no skill here is named {name}"),
                    )
                });
                problems.extend(
                    masks
                        .chain(orphan)
                        .map(|problem| problem.in_file(&winner.path)),
                );
            }
            problems
                .into_iter()
                .for_each(|finding| self.add(finding, reader));
        }
    }

    fn surroundings(&mut self) {
        let (deck, env) = (self.deck, self.deck.env());
        let old = env.project().join(".wave/skills");
        if old.exists() {
            self.add(
                Problem::new(Code::OldWaveFolder, "no host reads .wave/skills any more")
                    .in_file(old),
                None,
            );
        }
        let catalog = Catalog::new(&deck.listing, deck.context.budget());
        if catalog.gauge.is_over() {
            let message = format!("the catalogue is over budget: {}", catalog.summary());
            self.add(
                Problem::new(Code::OverBudget, message).in_file(env.project()),
                None,
            );
        }
        if let Registration::Broken { file, cause } = self.routes.hook.clone() {
            self.add(
                Problem::new(
                    Code::BinaryNotFound,
                    format!("skilldeck's hooks would not run: {cause}"),
                )
                .in_file(file),
                None,
            );
        }
        let log = file::read_text(&hook::log_path(env)).unwrap_or_default();
        if let Some(last) = log.lines().next_back() {
            let message = format!(
                "a hook failed {}, last at {last}",
                text::count(log.lines().count(), "time")
            );
            self.add(
                Problem::new(Code::HookFailed, message).in_file(hook::log_path(env)),
                None,
            );
        }
        if let Some((path, error)) = lock::fault(env) {
            self.add(
                Problem::new(Code::Settings, error.message).in_file(path),
                None,
            );
        }
        if let Err(error) = inbox::waiting(env) {
            self.add(
                Problem::new(Code::Settings, error.message).in_file(inbox::folder(env)),
                None,
            );
        }
    }
}
