//! Finding the version of a source that each copy was made from.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use super::likeness;
use crate::core::{
    files::Tree,
    skill::{frontmatter, header::Header},
    source::{
        Source,
        copy::SourceCopy,
        fetch::{Depth, Fetched, PastFile},
        package,
        package::{Package, Wanted},
        pin,
        pin::Pin,
    },
    sys::{env::Env, error::Result, file, hash, monitor::Monitor, text, waiting},
};

/// How many of the closest SKILL.md files are compared with all their folders hold.
const CLOSEST_TRIED: usize = 3;

#[derive(Clone)]
pub struct FoundOrigin {
    pub version: Package,
    /// How many commits it lies behind its source's newest.
    pub age: usize,
    distance: usize,
}

/// A copy whose origin is looked for.
pub struct Sought<'a> {
    pub name: &'a str,
    pub tree: &'a Tree,
    text: String,
}

impl<'a> Sought<'a> {
    pub fn new(name: &'a str, tree: &'a Tree) -> Self {
        Self {
            name,
            tree,
            text: text::decode(package::skill_bytes_in(tree).unwrap_or_default())
                .text
                .into_owned(),
        }
    }
}

/// What narrows the search. A copy that was renamed still has its description or its text.
fn clues(folder_name: &str, text: &str) -> Vec<String> {
    let header = Header::of_text(text);
    let mut clues = vec![
        folder_name.to_owned(),
        hash::of(text::one_line(frontmatter::body(text))),
        header.description,
    ];
    clues.extend(header.name);
    clues.retain(|clue| !clue.is_empty());
    clues
}

impl FoundOrigin {
    /// The origin that a receipt records. How old it is is not known.
    pub fn recorded(version: Package) -> Self {
        Self {
            version,
            age: usize::MAX,
            distance: 0,
        }
    }

    fn keep_closer(self, best: &mut Option<Self>) {
        let is_closer = best.as_ref().is_none_or(|best| {
            let is_same_source = best.version.source.location == self.version.source.location;
            self.distance < best.distance
                || (self.distance == best.distance && is_same_source && self.age < best.age)
        });
        if is_closer {
            *best = Some(self);
        }
    }
}

/// Each copy's origin, and the sources that were read. One that cannot be read is a warning. The first source wins a tie.
pub fn find(
    env: &Env,
    copies: &[Sought],
    sources: &[(Source, Option<Fetched>)],
    monitor: &Monitor,
) -> Result<(Vec<Option<FoundOrigin>>, Vec<Fetched>)> {
    let fetches = waiting::side_by_side(sources, |(source, _)| {
        Fetched::new(env, source, Depth::Whole, monitor)
    });
    let mut origins = vec![None; copies.len()];
    let mut read = Vec::new();
    for ((source, at_hand), fetch) in sources.iter().zip(fetches) {
        monitor.check()?;
        let fetched = match (fetch, at_hand) {
            (Ok(fetched), _) => fetched,
            (Err(error), Some(at_hand)) => {
                monitor.warn(format!(
                    "{error}; only the copy on this machine was searched"
                ));
                at_hand.clone()
            }
            (Err(error), None) => {
                monitor.warn(format!("{error}; no origin was looked for there"));
                continue;
            }
        };

        monitor.say(format!("Reading the history of {source}"));
        if let Err(error) = search_history(&fetched, copies, &mut origins, monitor) {
            monitor.check()?;
            monitor.warn(format!("cannot read the history of {source}: {error}"));
        }
        search_newest(&fetched, copies, &mut origins);
        read.push(fetched);
    }
    Ok((origins, read))
}

/// Looks at the files as they are, which is all that a folder or an archive has.
fn search_newest(fetched: &Fetched, copies: &[Sought], origins: &mut [Option<FoundOrigin>]) {
    let Ok(open) = SourceCopy::of(fetched.clone()) else {
        return;
    };
    let offers: HashMap<_, _> = open
        .contents
        .offers
        .iter()
        .map(|offer| (offer.name.as_str(), offer))
        .collect();
    for (copy, best) in copies.iter().zip(origins) {
        if best.as_ref().is_none_or(|best| best.distance > 0)
            && let Some(offer) = offers.get(copy.name)
            && let Ok(version) = Package::read(fetched, offer)
            && likeness::is_made_from(&copy.text, &version.text)
        {
            FoundOrigin {
                distance: likeness::distance(copy.tree, &version.tree),
                age: 0,
                version,
            }
            .keep_closer(best);
        }
    }
}

fn search_history(
    fetched: &Fetched,
    copies: &[Sought],
    origins: &mut [Option<FoundOrigin>],
    monitor: &Monitor,
) -> Result<()> {
    let Some(past) = fetched.past_skills(monitor)? else {
        return Ok(());
    };
    let texts: Vec<_> = past
        .files
        .iter()
        .map(|file| text::decode(&file.bytes).text)
        .collect();
    let mut by_clue: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, file) in past.files.iter().enumerate() {
        if file.path.starts_with(&fetched.source.subpath) {
            for clue in clues(&file::name_of(file::parent(&file.path)), &texts[position]) {
                by_clue.entry(clue).or_default().push(position);
            }
        }
    }

    let mut owners = Vec::new();
    let mut closest: Vec<&PastFile> = Vec::new();
    for (owner, copy) in copies.iter().enumerate() {
        let candidates: HashSet<_> = clues(copy.name, &copy.text)
            .iter()
            .filter_map(|clue| by_clue.get(clue))
            .flatten()
            .copied()
            .collect();
        let mut ranked: Vec<_> = candidates
            .into_iter()
            .map(|position| {
                (
                    likeness::text_distance(&copy.text, &texts[position]),
                    position,
                )
            })
            .collect();
        ranked.sort_unstable();
        // One text may have lain in several folders, of which any can be the one that is still there.
        let limit = ranked
            .get(CLOSEST_TRIED - 1)
            .map_or(usize::MAX, |(distance, _)| *distance);
        for (_, position) in ranked
            .into_iter()
            .take_while(|(distance, _)| *distance <= limit)
        {
            if likeness::is_made_from(&copy.text, &texts[position]) {
                owners.push(owner);
                closest.push(&past.files[position]);
            }
        }
    }

    let mut found = Vec::new();
    for ((owner, file), versions) in owners
        .into_iter()
        .zip(&closest)
        .zip(past.versions_with(&closest, monitor)?)
    {
        let inside = file::parent(&file.path);
        for version in versions {
            let distance = likeness::distance(copies[owner].tree, &version.tree);
            // Of equal versions, one in a folder that is still there comes first, and then one outside an agent's folder.
            let is_gone = fetched.locate(inside, "").is_none();
            let is_mirror = inside
                .iter()
                .any(|part| part.to_string_lossy().starts_with('.'));
            found.push((
                (owner, distance, is_gone, is_mirror, version.age),
                inside,
                version,
            ));
        }
    }
    found.sort_by_key(|(rank, ..)| *rank);
    found.dedup_by_key(|((owner, ..), ..)| *owner);
    for ((owner, distance, _, _, age), inside, past_version) in found {
        if let Some(version) = package_of(
            fetched,
            &copies[owner],
            inside,
            past_version.commit,
            past_version.tree,
            monitor,
        ) {
            FoundOrigin {
                version,
                age,
                distance,
            }
            .keep_closer(&mut origins[owner]);
        }
    }
    Ok(())
}

/// A past version, as `add` would have installed it under the copy's name.
fn package_of(
    fetched: &Fetched,
    copy: &Sought,
    inside: &Path,
    commit: String,
    tree: Tree,
    monitor: &Monitor,
) -> Option<Package> {
    let commit = fetched.commit.as_ref().map(|_| commit);
    if tree.links().next().is_some() {
        let wanted = Wanted {
            inside,
            name: copy.name,
            upstream_name: None,
        };
        if let Some(version) = wanted
            .pinned(
                fetched,
                &Pin {
                    commit: commit.clone(),
                    ..Pin::default()
                },
                monitor,
            )
            .filter(|_| commit.is_some())
        {
            return Some(version);
        }
    }

    let source = Source {
        subpath: inside.to_owned(),
        skill: None,
        ..fetched.source.without_credentials()
    };
    let pin = Pin::new(pin::hash(&tree), &tree, commit);
    let mut version = Package::of_files(copy.name, tree, source, pin).ok()?;
    let own_name = Header::of_text(&copy.text).name;
    match version.header.name.clone() {
        Some(name) if own_name.as_deref() == Some(copy.name) && name != copy.name => {
            version.name = name;
            version.renamed(copy.name).ok()
        }
        _ => Some(version),
    }
}
