//! The skills of one view, with what every agent makes of each, and finding one by its name or path.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use enumset::EnumSet;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{
    naming, resolve,
    resolve::{FileStatus, FileStatuses},
};
use crate::core::{
    agent::{Agent, Inventory, Scope, Skill, Status, View, Why},
    change::Plan,
    skill::{file::is_skill_file, needs, problem::Problem},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        text,
    },
};

/// A name that is no closer than this to a mistyped one is not suggested.
const LEAST_CLOSENESS: f64 = 0.8;
/// The closeness given to a name that contains the typed text.
const CLOSENESS_OF_A_PART: f64 = 0.85;
const MAX_SUGGESTIONS: usize = 3;

/// Every skill on the machine, judged by one view.
pub struct Listing {
    pub inventory: Arc<Inventory>,
    pub view: View,
    /// The skills in the view's order of precedence, and then those outside its roots.
    pub skills: Vec<Skill>,
    pub(super) capabilities: Vec<String>,
    /// Every view's file statuses, by `View::index`.
    statuses: Arc<[FileStatuses]>,
    /// Positions in `skills`, by every name that a skill answers to.
    by_name: OnceLock<HashMap<Box<str>, Vec<usize>>>,
    /// Positions in `skills`, by the path and by the real path.
    by_path: OnceLock<HashMap<Arc<Path>, usize>>,
}

impl Listing {
    /// Applies every view's rules to a scan, and lists the skills of the view that the scan was for.
    pub fn new(inventory: Arc<Inventory>, capabilities: &[String]) -> Self {
        let views: Vec<_> = View::every().collect();
        let statuses: Vec<_> = views
            .into_par_iter()
            .map(|view| resolve::resolve(&inventory, view, capabilities))
            .collect();
        let mut listing = Self::without_skills(inventory.layout.view, inventory, statuses.into());
        listing.capabilities = capabilities.to_vec();
        listing.skills = listing.list_skills();
        listing
    }

    fn without_skills(
        view: View,
        inventory: Arc<Inventory>,
        statuses: Arc<[FileStatuses]>,
    ) -> Self {
        Self {
            view,
            inventory,
            skills: Vec::new(),
            capabilities: Vec::new(),
            statuses,
            by_name: OnceLock::new(),
            by_path: OnceLock::new(),
        }
    }

    /// The skills in another view's roots, from the same scan.
    pub fn in_view(&self, view: View) -> Self {
        let mut listing = Self::without_skills(view, self.inventory.clone(), self.statuses.clone());
        listing.capabilities = self.capabilities.clone();
        for resolved in self.statuses_in_order(view) {
            listing.skills.push(self.skill(view, resolved));
        }
        listing
    }

    fn list_skills(&self) -> Vec<Skill> {
        let in_view = self.statuses_in_order(self.view).into_par_iter();
        let mut skills: Vec<_> = in_view
            .map(|resolved| self.skill(self.view, resolved))
            .collect();
        if self.view == View::All {
            return skills;
        }
        for resolved in self.statuses_in_order(View::All) {
            let first_place = self.inventory.firsts[resolved.place as usize];
            if self.resolved(self.view, first_place).is_none() {
                skills.push(Skill {
                    view: self.view,
                    why: if resolved.why == Why::InOtherSet {
                        Why::InOtherSet
                    } else {
                        Why::Elsewhere
                    },
                    contested: EnumSet::empty(),
                    caveat: None,
                    ..self.skill(View::All, resolved)
                });
            }
        }
        skills
    }

    fn statuses_in_order(&self, view: View) -> Vec<&FileStatus> {
        let mut statuses: Vec<_> = self.statuses[view.index()].iter().flatten().collect();
        statuses.sort_unstable_by_key(|resolved| (resolved.root, resolved.place));
        statuses
    }

    fn resolved(&self, view: View, first_place: u32) -> Option<&FileStatus> {
        self.statuses[view.index()][first_place as usize].as_ref()
    }

    /// Builds the `Skill` for one of a view's file statuses.
    fn skill(&self, view: View, resolved: &FileStatus) -> Skill {
        let layout = &self.inventory.layout;
        let place = &self.inventory.places[resolved.place as usize];
        let first_place = self.inventory.firsts[resolved.place as usize];
        let root = layout.roots(view)[resolved.root as usize].clone();

        let why_in = |agent| {
            self.resolved(View::Agent(agent), first_place)
                .map(|resolved| &resolved.why)
        };
        let agents: EnumSet<_> = Agent::all()
            .filter(|agent| why_in(*agent).is_some_and(|why| why.status().is_loaded()))
            .collect();

        let mut why = resolved.why.clone();
        let mut contested = EnumSet::empty();
        if view == View::All && why == Why::Loaded {
            contested = layout
                .present
                .iter()
                .filter(|agent| matches!(why_in(*agent), Some(Why::BeatenBy(_))))
                .collect();
            // The `all` view has no switches or conditions. Where no present agent simply loads a skill, it shows the best
            // that one of them makes of it.
            let best =
                layout
                    .present
                    .iter()
                    .filter_map(why_in)
                    .min_by_key(|why| match why.status() {
                        Status::Gated | Status::Shadowed => Status::Skipped,
                        status => status,
                    });
            if let Some(best) = best
                && root.plugin.is_none()
                && matches!(
                    best.status(),
                    Status::Conditional | Status::Disabled | Status::Unchecked
                )
            {
                why = best.clone();
            }
        }
        if view == View::All
            && matches!(why, Why::BeatenBy(_))
            && !agents.is_disjoint(layout.present)
        {
            why = Why::SecondCopy(agents & layout.present);
        }
        let in_question = view.agent().map_or(layout.present, EnumSet::only);
        let caveat = (in_question & agents)
            .iter()
            .find_map(|agent| self.caveat(agent, first_place));

        Skill {
            name: naming::full_name(
                view.rules().identity,
                &root,
                place,
                resolved.prefix.as_deref(),
            )
            .into(),
            path: place.path.clone(),
            file: place.file.clone(),
            root,
            view,
            why,
            caveat,
            agents,
            contested,
            first_place: Some(first_place),
        }
    }

    fn caveat(&self, agent: Agent, first_place: u32) -> Option<Arc<Problem>> {
        let view = View::Agent(agent);
        let layout = &self.inventory.layout;
        let caveats = &layout.settings(view).caveats;
        let resolved = self
            .resolved(view, first_place)
            .filter(|_| !caveats.by_name.is_empty())?;
        let root = &layout.roots(view)[resolved.root as usize];
        let place = &self.inventory.places[resolved.place as usize];
        let name = naming::full_name(
            view.rules().identity,
            root,
            place,
            resolved.prefix.as_deref(),
        );
        caveats
            .of_all
            .as_ref()
            .or(caveats.by_name.get(&*name))
            .cloned()
    }

    /// The same file, as an agent sees it.
    pub fn seen_by(&self, skill: &Skill, agent: Agent) -> Skill {
        let view = View::Agent(agent);
        match skill
            .first_place
            .and_then(|first_place| self.resolved(view, first_place))
        {
            Some(resolved) => self.skill(view, resolved),
            None => Skill {
                view,
                why: Why::Elsewhere,
                caveat: None,
                ..skill.clone()
            },
        }
    }

    /// Whose a skill is. An agent finds one of a set in the project, but it is the user's.
    pub fn owning_scope(&self, skill: &Skill) -> Scope {
        match skill
            .first_place
            .and_then(|first_place| self.resolved(View::All, first_place))
        {
            Some(resolved) if self.skill(View::All, resolved).is_in_set() => Scope::User,
            _ => skill.scope(),
        }
    }

    pub fn present_agents(&self) -> EnumSet<Agent> {
        self.inventory.layout.present
    }

    /// The agents that matter here: the view's own, or in the `all` view those that are present.
    pub fn agents_in_question(&self) -> EnumSet<Agent> {
        match self.view {
            View::Agent(agent) => agent.into(),
            View::All => self.present_agents(),
        }
    }

    /// The skills that the view calls by this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Skill> {
        let skills = self
            .positions_of(name)
            .iter()
            .map(|position| &self.skills[*position]);
        skills.filter(move |skill| skill.name() == name)
    }

    /// The skills that a person might mean by this name, with or without a plugin's prefix.
    pub fn answering_to(&self, name: &str) -> Vec<&Skill> {
        let mut positions = self.positions_of(name).to_vec();
        if let Some((_plugin, bare)) = name.split_once(':') {
            positions.extend(self.positions_of(bare));
        }
        positions.sort_unstable();
        positions.dedup();
        let skills = positions.into_iter().map(|position| &self.skills[position]);
        skills.filter(|skill| skill.answers_to(name)).collect()
    }

    /// The other files of the same name.
    pub fn namesakes<'a>(&'a self, skill: &'a Skill) -> impl Iterator<Item = &'a Skill> {
        self.named(&skill.name)
            .filter(|other| other.file.real != skill.file.real)
    }

    /// Notes in a plan which copy it is about, where there are several.
    pub fn note_namesakes(&self, plan: &mut Plan, env: &Env, skill: &Skill) {
        let mut namesakes = Vec::new();
        for namesake in self.namesakes(skill) {
            namesakes.push(format!(
                "{} ({})",
                env.short(&namesake.path),
                namesake.status_words()
            ));
        }
        if !namesakes.is_empty() {
            plan.note(format!(
                "This is the {} at {}. Others of that name: {}.",
                skill.name,
                env.short(&skill.path),
                namesakes.join(", ")
            ));
        }
    }

    /// Warns in a plan of the loaded skills that need one of those that are going.
    pub fn note_dependents(&self, plan: &mut Plan, going: &[Skill]) {
        let stays = |skill: &&Skill| {
            skill.status().is_loaded() && going.iter().all(|gone| gone.file.real != skill.file.real)
        };
        let staying: Vec<_> = self.skills.iter().filter(stays).collect();
        let mut names: Vec<_> = going
            .iter()
            .map(|skill| skill.name().rsplit(':').next().unwrap_or_default())
            .collect();
        names.retain(|name| staying.iter().all(|skill| skill.name() != *name));
        if names.is_empty() {
            return;
        }
        let needs_of = |skill: &&Skill| needs::among(&skill.source().unwrap_or_default(), &names);
        for (skill, needed) in staying
            .iter()
            .zip(staying.par_iter().map(needs_of).collect::<Vec<_>>())
        {
            if !needed.is_empty() {
                plan.note(format!(
                    "{} needs {}, and may not work without.",
                    skill.name(),
                    text::all_of(&needed)
                ));
            }
        }
    }

    /// The skill that a name or a path means. A name means the copy with the best status in the view.
    pub fn find(&self, env: &Env, name_or_path: &str) -> Result<Skill> {
        let name = name_or_path.strip_prefix('/').unwrap_or(name_or_path);
        if let Some(skill) = self.best_named(name) {
            return Ok(skill.clone());
        }
        let Some(path) = skill_file_at(&env.expand(name_or_path)) else {
            let error = Error::failed(format!("there is no skill or file named \"{name}\""));
            return Err(error.hint(self.suggestion_for(name)));
        };
        match self.at(&file::resolve(&path)).or_else(|| self.at(&path)) {
            Some(skill) => Ok(skill.clone()),
            None => Ok(Skill::loose(
                &file::resolve_except_last_two(&path),
                self.view,
            )),
        }
    }

    pub fn find_each(&self, env: &Env, names_or_paths: &[String]) -> Result<Vec<Skill>> {
        names_or_paths
            .iter()
            .map(|name| self.find(env, name))
            .collect()
    }

    fn best_named(&self, name: &str) -> Option<&Skill> {
        match self.named(name).min_by_key(|skill| skill.status()) {
            Some(exact) if exact.why != Why::Elsewhere => Some(exact),
            _ => self
                .answering_to(name)
                .into_iter()
                .min_by_key(|skill| skill.status()),
        }
    }

    /// What to do about a name that no skill has.
    fn suggestion_for(&self, typed: &str) -> Remedy {
        let typed = typed.to_lowercase();
        let mut near = Vec::new();
        for skill in &self.skills {
            let mut closeness = strsim::jaro_winkler(&typed, &skill.name.to_lowercase());
            if skill.name.contains(&typed) {
                closeness = closeness.max(CLOSENESS_OF_A_PART);
            }
            if closeness > LEAST_CLOSENESS {
                near.push((closeness, skill.name()));
            }
        }
        if near.is_empty() {
            return Remedy::ListSkills;
        }

        near.sort_by(|(closeness, name), (other_closeness, other_name)| {
            other_closeness
                .total_cmp(closeness)
                .then(name.cmp(other_name))
        });
        near.dedup();
        let names: Vec<_> = near
            .into_iter()
            .take(MAX_SUGGESTIONS)
            .map(|(_, name)| name)
            .collect();
        format!("Did you mean {}?", names.join(", ")).into()
    }

    fn positions_of(&self, name: &str) -> &[usize] {
        let by_name = self.by_name.get_or_init(|| index_by_name(&self.skills));
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The skill whose file is at this path, or really lies there.
    pub fn at(&self, path: &Path) -> Option<&Skill> {
        let by_path = self.by_path.get_or_init(|| index_by_path(&self.skills));
        by_path.get(path).map(|position| &self.skills[*position])
    }
}

fn index_by_name(skills: &[Skill]) -> HashMap<Box<str>, Vec<usize>> {
    let mut by_name: HashMap<Box<str>, Vec<usize>> = HashMap::default();
    for (position, skill) in skills.iter().enumerate() {
        for name in skill.all_names() {
            let positions = by_name.entry(name.into()).or_default();
            if positions.last() != Some(&position) {
                positions.push(position);
            }
        }
    }
    by_name
}

fn index_by_path(skills: &[Skill]) -> HashMap<Arc<Path>, usize> {
    let mut by_path = HashMap::default();
    for (position, skill) in skills.iter().enumerate() {
        by_path.entry(skill.file.real.clone()).or_insert(position);
        by_path.entry(skill.path.clone()).or_insert(position);
    }
    by_path
}

/// The file at a path, or the SKILL.md of the folder there.
fn skill_file_at(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        return file::children(path)
            .into_iter()
            .find(|child| is_skill_file(child));
    }
    path.symlink_metadata().ok()?;
    Some(path.to_owned())
}
