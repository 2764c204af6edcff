//! How Codex lists skills for its model, and how it shares a budget among them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::plugins;
use crate::core::{
    agent::{
        Agent, Listing, Root, Scope, Skill, catalog,
        catalog::{Bundled, CatalogFormat, CatalogSettings, Fit, ManualOnlyFile},
    },
    change::Plan,
    skill::yaml::Yaml,
    sys::{env::Env, error::Result, file, text},
};

/// Codex counts in tokens of this many bytes, and rounds each line up.
pub const BYTES_PER_TOKEN: usize = 4;
/// Codex cuts a description after this many characters.
const LONGEST_DESCRIPTION: usize = 1024;

/// Codex's own file in a skill's folder.
const OWN_FILE: &str = "agents/openai.yaml";
/// How many bytes of the table of roots are free, since the instructions are that much shorter with one.
const FREE_TABLE_BYTES: usize = 158;

/// The bundled skills, with the length of each description.
const BUNDLED: [(&str, usize); 4] = [
    ("imagegen", 570),
    ("openai-docs", 624),
    ("skill-creator", 106),
    ("skill-installer", 225),
];

/// A list in which each entry gives its file, since the model loads a skill by reading that file.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn budget_rule(&self) -> &'static str {
        "2% of the model's context, shared with the bundled skills; past it, descriptions are shortened evenly, and then the last skills are left out"
    }

    fn lists(&self, skill: &Skill) -> bool {
        !is_only_on_request(skill)
    }

    fn manual_only_file(&self) -> Option<ManualOnlyFile> {
        Some(ManualOnlyFile {
            path: OWN_FILE,
            key: "policy",
            setting: "allow_implicit_invocation: false",
        })
    }

    fn sort(&self, skills: &mut [&Skill], _roots: &[Arc<Root>]) {
        skills.sort_by_key(|skill| (rank(&skill.root), &skill.name, &skill.file.real));
    }

    fn description(&self, skill: &Skill, _settings: &CatalogSettings) -> String {
        let description = text::one_line(skill.description());
        if description.chars().count() <= LONGEST_DESCRIPTION {
            return description;
        }
        let kept: String = description
            .chars()
            .take(LONGEST_DESCRIPTION - "...".len())
            .collect();
        kept + "..."
    }

    fn named_folders(&self, env: &Env, listing: &Listing, skills: &[&Skill]) -> Vec<PathBuf> {
        let layout = &listing.inventory.layout;
        let has_bundled = !layout.settings(listing.view).catalog.bundled.is_empty();
        let mut roots: Vec<_> = layout.roots(listing.view).iter().collect();
        // The project's shared roots come last, from the outermost in.
        roots.sort_by_key(|root| {
            let is_shared = root.scope == Scope::Project && root.path.ends_with(".agents/skills");
            is_shared.then(|| root.path.components().count())
        });

        let mut folders = Vec::new();
        for root in roots {
            let is_used = skills.iter().any(|skill| Arc::ptr_eq(&skill.root, root));
            if is_used || (has_bundled && root.path == bundled_root(env)) {
                let folder = named_folder(env, root, skills);
                if !folders.contains(&folder) {
                    folders.push(folder);
                }
            }
        }
        folders
    }

    fn entry(&self, skill: &Skill, description: &str, folders: &[PathBuf]) -> String {
        let space = if description.is_empty() { "" } else { " " };
        format!(
            "- {}: {description}{space}(file: {})",
            skill.name,
            short_path(&skill.path, folders)
        )
    }

    fn cost(&self, entry: &str) -> usize {
        cost_of_line(entry.len())
    }

    fn frame_cost(&self, folders: &[PathBuf]) -> usize {
        table_of(folders)
            .len()
            .saturating_sub(FREE_TABLE_BYTES)
            .next_multiple_of(BYTES_PER_TOKEN)
    }

    fn framed(&self, entries: String, catalog: &catalog::Catalog) -> String {
        table_of(&catalog.folders) + "### Available skills\n" + &entries
    }

    fn plan_descriptions(&self, plan: &mut Plan, env: &Env) -> Result<()> {
        super::settings::plan_descriptions(plan, env)
    }

    fn cut(&self, catalog: &mut catalog::Catalog, budget: usize) {
        let mut lines: Vec<_> = catalog.bundled.iter().map(Line::of_bundled).collect();
        for entry in &catalog.entries {
            lines.push(Line::new(
                catalog.bare_text(entry).len(),
                entry.description.clone(),
            ));
        }

        let room = budget.saturating_sub(self.frame_cost(&catalog.folders));
        match room.checked_sub(lines.iter().map(Line::cost).sum()) {
            Some(left) => share_evenly(&mut lines, left),
            None => leave_out(&mut lines, room),
        }

        for (position, line) in lines.into_iter().skip(catalog.bundled.len()).enumerate() {
            let fit = line.fit();
            if fit != Fit::Whole {
                catalog.cut_entry(position, line.description[..line.kept].to_owned(), fit);
            }
        }
    }
}

/// The folder into which Codex unpacks its bundled skills.
pub fn bundled_root(env: &Env) -> PathBuf {
    Agent::Codex.home(env).join("skills/.system")
}

/// The bundled skills of a Codex that has not run yet. From then on they are files like any other.
pub fn not_yet_unpacked(omits_descriptions: bool) -> Vec<Bundled> {
    let mut bundled = Vec::new();
    for (name, length) in BUNDLED {
        let bare = bundled_entry_bytes(name);
        let whole = if omits_descriptions {
            bare
        } else {
            bare + length + " ".len()
        };
        bundled.push(Bundled {
            name: name.into(),
            cost: cost_of_line(whole),
            least_cost: cost_of_line(bare),
        });
    }
    bundled
}

fn bundled_entry_bytes(name: &str) -> usize {
    format!("- {name}: (file: r0/{name}/SKILL.md)").len()
}

/// Bundled skills come first, then the administrator's, then the project's, and then all others.
fn rank(root: &Root) -> u8 {
    match root.scope {
        Scope::System if root.path.ends_with(".system") => 0,
        Scope::System => 1,
        Scope::Project => 2,
        Scope::Extra | Scope::User | Scope::Plugin | Scope::Repository => 3,
    }
}

/// A root's folder in the table of roots. Plugins with only one skill share their marketplace's folder.
fn named_folder(env: &Env, root: &Root, skills: &[&Skill]) -> PathBuf {
    if let Some(plugin) = &root.plugin
        && let Ok(in_cache) = plugin.folder.strip_prefix(plugins::cache(env))
        && let Some(marketplace) = in_cache.iter().next()
    {
        let is_in_plugin = |skill: &&&Skill| {
            skill
                .root
                .plugin
                .as_ref()
                .is_some_and(|other| Arc::ptr_eq(other, plugin))
        };
        if skills.iter().filter(is_in_plugin).count() == 1 {
            return plugins::cache(env).join(marketplace);
        }
    }
    root.path.clone()
}

/// A path from the named folder that is nearest to it.
fn short_path(path: &Path, folders: &[PathBuf]) -> String {
    let mut shortest = path.display().to_string();
    for (number, folder) in folders.iter().enumerate() {
        if let Ok(inside) = path.strip_prefix(folder) {
            let short = format!("r{number}/{}", inside.display());
            if short.len() < shortest.len() {
                shortest = short;
            }
        }
    }
    shortest
}

fn table_of(folders: &[PathBuf]) -> String {
    let mut table = "### Skill roots\n".to_owned();
    for (number, folder) in folders.iter().enumerate() {
        table += &format!("- `r{number}` = `{}`\n", folder.display());
    }
    table
}

fn cost_of_line(bytes: usize) -> usize {
    (bytes + "\n".len()).next_multiple_of(BYTES_PER_TOKEN)
}

/// An entry while the budget is shared out.
struct Line {
    /// Its length without a description.
    bare_bytes: usize,
    description: String,
    /// How many bytes of the description it has room for.
    kept: usize,
    is_left_out: bool,
}

impl Line {
    fn new(bare_bytes: usize, description: String) -> Self {
        Self {
            bare_bytes,
            description,
            kept: 0,
            is_left_out: false,
        }
    }

    /// Only the length of a bundled skill's description is known, and only that matters.
    fn of_bundled(bundled: &Bundled) -> Self {
        Self::new(
            bundled_entry_bytes(&bundled.name),
            " ".repeat(bundled.cost - bundled.least_cost),
        )
    }

    fn cost(&self) -> usize {
        self.cost_keeping(self.kept)
    }

    fn cost_keeping(&self, kept: usize) -> usize {
        let space = usize::from(kept > 0);
        cost_of_line(self.bare_bytes + kept + space)
    }

    fn fit(&self) -> Fit {
        if self.is_left_out {
            Fit::Dropped
        } else if self.kept == self.description.len() {
            Fit::Whole
        } else if self.kept == 0 {
            Fit::NameOnly
        } else {
            Fit::Shortened
        }
    }
}

/// Gives the descriptions one character each in turn, until no more fits.
fn share_evenly(lines: &mut [Line], mut left: usize) {
    let mut growing: Vec<_> = lines.iter_mut().collect();
    while !growing.is_empty() {
        growing.retain_mut(|line| {
            let Some(next) = line.description[line.kept..].chars().next() else {
                return false;
            };
            let longer = line.kept + next.len_utf8();
            let price = line.cost_keeping(longer) - line.cost();
            if price > left {
                return false;
            }
            left -= price;
            line.kept = longer;
            true
        });
    }
}

/// Keeps each line whose name still fits, in their order.
fn leave_out(lines: &mut [Line], mut left: usize) {
    for line in lines {
        match left.checked_sub(line.cost()) {
            Some(rest) => left = rest,
            None => line.is_left_out = true,
        }
    }
}

/// Whether the skill's `agents/openai.yaml` forbids the model to choose it.
fn is_only_on_request(skill: &Skill) -> bool {
    let Ok(source) = file::read_text(&file::parent(&skill.file.real).join(OWN_FILE)) else {
        return false;
    };
    Yaml::parse(&source)
        .is_ok_and(|yaml| yaml.get("policy").get("allow_implicit_invocation").flag() == Some(false))
}
