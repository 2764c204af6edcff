//! The deck: every skill of a view, with its memory and its optimized version.

pub mod details;
pub mod marks;
pub mod options;
pub mod other_tools;
mod relevance;
pub mod survey;

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use enumset::EnumSet;

use crate::core::{
    agent::{CheckRules, Inventory, Listing, Skill},
    context::{Context, project_settings::ProjectSettings, settings::Settings},
    inspect::{deck::other_tools::OtherTool, render::Prompt, search::similar::Descriptions},
    install::{lock, lock_state, lock_state::LockedSkill, provenance},
    learn::{hook, inbox, memory, memory::Memory},
    measure::optimize::{Optimization, Store},
    review::Ledger,
    sys::{
        env::Env,
        error::{Error, Result},
        watch::WatchList,
    },
};

/// The skills of one view, as they were when the roots were scanned.
pub struct Deck {
    pub context: Context,
    pub listing: Listing,
    pub store: Store,
    /// Every memory that has a file, by its name.
    pub memories: BTreeMap<String, Memory>,
    /// Which problems are reported. If the project's settings cannot be read, the doctor reports that.
    pub check_rules: CheckRules,
    pub other_tools: EnumSet<OtherTool>,
    descriptions: OnceLock<Descriptions>,
    locked: OnceLock<Vec<LockedSkill>>,
}

/// A skill whose description competes with another's for the same requests.
pub struct LookAlike<'a> {
    pub skill: &'a Skill,
    /// How alike the two descriptions are, from 0 to 1.
    pub likeness: f32,
}

impl Deck {
    /// Scans every root. A broken file is listed with its problems, so this cannot fail.
    pub fn discover(context: &Context) -> Self {
        Self::of(context, Inventory::scan(context.layout(), None, None))
    }

    /// The deck for a scan that has been made.
    pub fn of(context: &Context, inventory: Inventory) -> Self {
        let listing = Listing::new(Arc::new(inventory), &context.capabilities);
        Self {
            context: context.clone(),
            other_tools: OtherTool::in_use(context, &listing),
            listing,
            store: Store::open(&context.env),
            memories: Memory::all(&context.env),
            check_rules: context
                .check_rules_under(ProjectSettings::of(&context.env).unwrap_or_default()),
            descriptions: OnceLock::new(),
            locked: OnceLock::new(),
        }
    }

    /// Every skill, in the view's order of precedence.
    pub fn skills(&self) -> &[Skill] {
        &self.listing.skills
    }

    /// The skill that a name or a path means. A name means the copy that wins.
    pub fn find(&self, name_or_path: &str) -> Result<Skill> {
        self.listing.find(self.env(), name_or_path)
    }

    pub fn env(&self) -> &Env {
        &self.context.env
    }

    /// The lock state of each skill in the project's lock. The doctor reports a lock that cannot be read.
    pub fn locked(&self) -> &[LockedSkill] {
        self.locked.get_or_init(|| {
            lock_state::of_project(self.env(), &self.listing.inventory.layout).unwrap_or_default()
        })
    }

    /// A skill's position in `skills`. A file outside every root has none.
    pub fn index_of(&self, skill: &Skill) -> Option<usize> {
        self.skills()
            .iter()
            .position(|other| Arc::ptr_eq(&other.file, &skill.file))
    }

    /// The loaded skills whose descriptions compete with that of the skill at a position.
    pub fn look_alikes(&self, index: usize) -> Vec<LookAlike<'_>> {
        let descriptions = self
            .descriptions
            .get_or_init(|| Descriptions::new(&self.listing));
        let look_alikes = descriptions.look_alikes(&self.listing, index).into_iter();
        look_alikes
            .map(|(skill, likeness)| LookAlike { skill, likeness })
            .collect()
    }

    /// Renders a skill's accepted optimized text, as if that were its file.
    pub fn optimized_prompt(
        &self,
        skill: &Skill,
        optimization: &Optimization,
        arguments: &str,
    ) -> Result<Prompt> {
        // Whatever keeps the source from the model would keep this text from it too.
        Prompt::new(self.env(), skill, arguments)?;
        let Some(best) = optimization.best() else {
            let message = format!(
                "{} is {}: {}",
                skill.name(),
                optimization.state,
                optimization.reason
            );
            return Err(Error::refused(message).hint("Optimize it first."));
        };
        Ok(Prompt::of_text(
            self.env(),
            skill,
            best.as_bytes(),
            arguments,
        ))
    }

    /// Whether another scan has found nothing that this one did not.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.skills().len() == other.skills().len()
            && self
                .skills()
                .iter()
                .zip(other.skills())
                .all(|(own, other)| is_unchanged(own, other))
            && self.memories == other.memories
            && self.store == other.store
            && self.check_rules == other.check_rules
            && self.other_tools == other.other_tools
            && self.locked() == other.locked()
            && self.listing.inventory.problems == other.listing.inventory.problems
    }

    /// Everything whose change would alter the deck or its marks.
    pub fn watch_list(&self) -> WatchList {
        let env = self.env();
        let mut watch_list = WatchList::default();
        self.listing.inventory.watch(&mut watch_list);
        self.store.watch(&mut watch_list);
        memory::watch(env, &mut watch_list);
        hook::status::watch(env, self.listing.present_agents(), &mut watch_list);
        watch_list.add_folder(&inbox::folder(env));
        watch_list.add_folder(&provenance::receipts_folder(env));

        watch_list.add_folder(&Ledger::users_folder(env));
        watch_list.add_path(&lock::path(env));
        watch_list.add_path(&Settings::path(env));
        for path in ProjectSettings::places(env) {
            watch_list.add_path(&path);
        }
        // These decide whether a file is committed or ignored.
        watch_list.add_path(&env.project().join(".gitignore"));
        watch_list.add_path(&env.project().join(".git/index"));
        watch_list
    }
}

fn is_unchanged(earlier: &Skill, later: &Skill) -> bool {
    // A scan shares the files that have not changed. One that cannot be opened is tried afresh each time.
    let is_still_unreadable =
        earlier.file.stamp.is_none() && !earlier.file.is_readable() && earlier.file == later.file;
    let has_same_file = Arc::ptr_eq(&earlier.file, &later.file) || is_still_unreadable;
    has_same_file
        && earlier.path == later.path
        && earlier.why == later.why
        && earlier.caveat == later.caveat
        && earlier.agents == later.agents
        && earlier.plugin_name() == later.plugin_name()
}
