//! Finding the skills that a fetched source offers, and picking among them.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use walkdir::{DirEntry, WalkDir};

use super::Fetched;
use crate::core::{
    install::package::{Package, folder_name},
    remedy::Remedy,
    skill::{
        file::{SKILL_FILE, SkillFile, is_skill_file},
        header::{Header, Kind},
    },
    sys::{
        error::{Error, Result},
        file, text,
    },
};

/// How many folders deep a source is searched for skills.
const SEARCH_DEPTH: usize = 8;

/// A skill in a source, before its files are read.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    /// The name in its frontmatter, or else that of its folder.
    pub name: String,
    /// Its description, on one line.
    pub description: String,
    /// Its folder, from the top of the source.
    pub inside: PathBuf,
}

impl Fetched {
    /// Lists every skill in the source, one for each name.
    pub fn offers(&self) -> Result<Vec<Offer>> {
        self.offers_below(&self.source.subpath)
    }

    /// Reads the skill that was installed from `inside`, or the one of its name if it has moved.
    pub fn find(&self, inside: &Path, name: &str) -> Result<Package> {
        let found = self
            .offer_at(inside, name)
            .or_else(|| self.offer_named(name));
        let Some(offer) = found else {
            let message = format!("{} no longer holds {name}", self.source);
            return Err(Error::refused(message).hint("The installed copy is untouched."));
        };
        Package::read(self, &offer)
    }

    /// The skill whose folder is `inside`, or else the one of this name below it.
    pub(super) fn offer_at(&self, inside: &Path, name: &str) -> Option<Offer> {
        // The whole source is searched only once, by `offer_named`.
        if inside.as_os_str().is_empty() && !self.has_skill_at_top() {
            return None;
        }
        let offers = self.offers_below(inside).ok()?;
        offers
            .into_iter()
            .find(|offer| offer.inside == inside || folder_name(&offer.name) == folder_name(name))
    }

    fn has_skill_at_top(&self) -> bool {
        self.top.join(SKILL_FILE).exists() || self.top.join("skill.md").exists()
    }

    /// The skill of this name, wherever it lies in the source.
    fn offer_named(&self, name: &str) -> Option<Offer> {
        let by_name = self.offers_by_name.get_or_init(|| self.index_offers());
        by_name.get(&folder_name(name)).cloned()
    }

    /// Every skill of the whole source, by the name of the folder that it would be installed in.
    fn index_offers(&self) -> HashMap<String, Offer> {
        let mut by_name = HashMap::default();
        for offer in self.offers_below(Path::new("")).unwrap_or_default() {
            by_name.entry(folder_name(&offer.name)).or_insert(offer);
        }
        by_name
    }

    /// The skills in and below a folder, one for each name. It is an error if there is none.
    fn offers_below(&self, inside: &Path) -> Result<Vec<Offer>> {
        let mut offers = self.search(&self.folder(inside)?);
        if offers.is_empty() {
            let message = format!("{} holds no SKILL.md", self.source);
            return Err(
                Error::refused(message).hint("Name the folder of a skill, or one above it.")
            );
        }

        // Of several copies, one outside the dot-folders is kept, and then the one nearest the top.
        offers.sort_by_cached_key(|offer| {
            let is_hidden = offer.inside.to_string_lossy().starts_with('.');
            let depth = offer.inside.iter().count();
            (offer.name.clone(), is_hidden, depth)
        });
        offers.dedup_by(|next, kept| next.name == kept.name);
        Ok(offers)
    }

    /// Walks a folder for skills. What lies inside a skill's folder is no further skill.
    fn search(&self, start: &Path) -> Vec<Offer> {
        let mut offers = Vec::new();
        let mut walk = WalkDir::new(start)
            .max_depth(SEARCH_DEPTH)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else {
                continue;
            };
            if entry.path() != start && !entry.file_type().is_dir() {
                continue;
            }
            if is_vendored(&entry) {
                walk.skip_current_dir();
                continue;
            }

            let children = file::children(entry.path());
            if let Some(skill_file) = children.iter().find(|child| is_skill_file(child)) {
                walk.skip_current_dir();
                offers.push(self.read_offer(entry.path(), skill_file));
            }
        }
        offers
    }

    fn read_offer(&self, folder: &Path, skill_file: &Path) -> Offer {
        // A link may lead to any file of the user's, so it is not read before it has been checked.
        let leads_out =
            skill_file.is_symlink() && !file::resolve(skill_file).starts_with(&self.top);
        let header = if leads_out {
            Header::default()
        } else {
            SkillFile::load(skill_file, Kind::Skill).header
        };

        let name = header
            .name
            .unwrap_or_else(|| file::name_of(folder).into_owned());
        Offer {
            name,
            description: text::one_line(&header.description),
            inside: file::relative(&self.top, folder),
        }
    }
}

/// Whether a folder below the start of a walk belongs to git or to npm.
fn is_vendored(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    entry.depth() > 0 && (name == ".git" || name == "node_modules")
}

/// Picks the offers with these names, or in folders of these names. Each is given once.
pub fn pick(offers: &[Offer], names: &[String]) -> Result<Vec<Offer>> {
    let mut by_name: HashMap<String, &Offer> = HashMap::default();
    let mut by_folder: HashMap<PathBuf, &Offer> = HashMap::default();
    for offer in offers {
        let name = offer.name.to_ascii_lowercase();
        by_name.entry(name).or_insert(offer);
        // Any end of its path names a folder: `a/b/c`, `b/c` or `c`.
        for skipped in 0..offer.inside.iter().count() {
            let path_end: PathBuf = offer.inside.iter().skip(skipped).collect();
            by_folder.entry(path_end).or_insert(offer);
        }
    }

    let mut picked = Vec::new();
    let mut picked_folders = HashSet::default();
    for name in names {
        let found = by_name
            .get(&name.to_ascii_lowercase())
            .or_else(|| by_folder.get(Path::new(name)));
        let Some(&offer) = found else {
            let message = format!("the source has no skill named {name}");
            return Err(Error::refused(message).hint(Remedy::ChooseFromSource));
        };
        if picked_folders.insert(&offer.inside) {
            picked.push(offer.clone());
        }
    }
    Ok(picked)
}
