//! A project's links to the skills of its sets, and keeping git from taking them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::Sets;
use crate::core::{
    agent::{
        Agent, Listing, View,
        discovery::{layout::set_store, root::Approach},
    },
    change::Plan,
    files::Node,
    install::{adopt, sets::text::regex},
    skill::{file::SKILL_FILE, header::Kind},
    sys::{env::Env, error::Result, file, git},
};

const SHARED_ROOT: &str = ".agents/skills";
const GEMINI_IGNORE: &str = ".geminiignore";
const BLOCK_START: &str = "# skilldeck's links to the skills of your sets";
const BLOCK_END: &str = "# end of skilldeck's links";

/// The project, its worktrees and the subfolders that have links of their own.
fn folders_of(sets: &Sets, project: &Path) -> Vec<PathBuf> {
    let mut tops = vec![project.to_owned()];
    for record in file::children(&project.join(".git/worktrees")) {
        // Only a worktree that points back is one, since a clone could hold any path here.
        if let Ok(pointer) = file::read_text(&record.join("gitdir"))
            && let Ok(back) = file::read_text(&record.join(pointer.trim()))
            && back
                .trim()
                .ends_with(&format!("worktrees/{}", file::name_of(&record)))
        {
            tops.push(file::resolve(file::parent(&record.join(pointer.trim()))));
        }
    }
    let subfolders = sets
        .subfolders
        .iter()
        .map(|folder| folder.0.clone())
        .filter(|folder| tops.iter().any(|top| folder.starts_with(top)));
    let mut folders: Vec<_> = tops.iter().cloned().chain(subfolders).collect();
    folders.retain(|folder| folder.is_dir());
    folders
}

/// The roots that an agent reads in the folder in which it starts, from there.
fn roots_of(env: &Env, listing: &Listing, agent: Agent) -> Vec<PathBuf> {
    let roots = listing
        .inventory
        .layout
        .roots(View::Agent(agent))
        .iter()
        .filter(|root| root.kind == Kind::Skill && root.approach == Approach::FromProject);
    roots
        .filter_map(|root| Some(root.path.strip_prefix(env.folder()).ok()?.to_owned()))
        .collect()
}

/// The roots that need the links, so that each present agent finds them.
fn wanted_roots(env: &Env, listing: &Listing) -> BTreeSet<PathBuf> {
    let mut wanted = BTreeSet::from([PathBuf::from(SHARED_ROOT)]);
    for agent in listing.present_agents() {
        let roots = roots_of(env, listing, agent);
        if roots.iter().all(|root| !wanted.contains(root)) {
            wanted.extend(roots.into_iter().next());
        }
    }
    wanted
}

fn is_ours(env: &Env, link: &Path) -> bool {
    link.read_link()
        .is_ok_and(|target| file::parent(&target) == set_store(env))
}

pub(super) fn bring_up_to_date(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    sets: &Sets,
    project: &Path,
) -> Result<()> {
    let skills = sets.skills_in(project);
    let wanted_roots = wanted_roots(env, listing);
    let all_roots: BTreeSet<_> = Agent::all()
        .flat_map(|agent| roots_of(env, listing, agent))
        .chain(wanted_roots.clone())
        .collect();
    let mut excluded = BTreeSet::new();
    for folder in folders_of(sets, project) {
        let wanted = wanted_links(plan, env, &folder, &wanted_roots, &skills);
        for root in &all_roots {
            for link in file::children(&file::resolve(&folder.join(root))) {
                if is_ours(env, &link) && !wanted.contains_key(&link) && link.starts_with(&folder) {
                    plan.delete(&link)?;
                }
            }
        }
        for (link, name) in &wanted {
            plan.replace(
                link,
                Node::Link(set_store(env).join(name)),
                file::parent(link),
            )?;
        }

        let mut own_files: Vec<_> = wanted.keys().cloned().collect();
        own_files.extend(let_gemini_read(plan, env, listing, &folder, &wanted)?);
        own_files.extend(overrule_negations(plan, env, &folder, &all_roots, &wanted)?);
        let top = git::top_of(&folder).unwrap_or(&folder);
        excluded.extend(
            own_files
                .iter()
                .filter_map(|path| Some(git::ignore_line(path.strip_prefix(top).ok()?))),
        );
    }
    if project.join(".git").is_dir() {
        write_block(plan, &project.join(".git/info/exclude"), excluded)?;
    }

    Ok(())
}

/// Each link that a folder should have, with its skill's name. What the project has under that name stays.
fn wanted_links<'a>(
    plan: &mut Plan,
    env: &Env,
    folder: &Path,
    roots: &BTreeSet<PathBuf>,
    skills: &BTreeSet<&'a String>,
) -> BTreeMap<PathBuf, &'a String> {
    let mut links = BTreeMap::new();
    for root in roots {
        let real_root = file::resolve(&folder.join(root));
        for name in skills {
            let link = real_root.join(name);
            if !real_root.starts_with(folder) {
                plan.note(format!(
                    "{} leads out of the project, so it gets no links.",
                    env.short(&folder.join(root))
                ));
                break;
            } else if link.symlink_metadata().is_ok() && !is_ours(env, &link) {
                plan.note(format!(
                    "{} is the project's own and stays, so it is loaded instead.",
                    env.short(&link)
                ));
            } else {
                links.insert(link, *name);
            }
        }
    }
    links
}

/// Gemini CLI reads no file that git ignores, unless its own list says otherwise. Gives that list, if it has lines of ours.
fn let_gemini_read(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    folder: &Path,
    links: &BTreeMap<PathBuf, &String>,
) -> Result<Option<PathBuf>> {
    let path = folder.join(GEMINI_IGNORE);
    let mut lines = BTreeSet::new();
    if listing.present_agents().contains(Agent::Gemini) {
        let shared = links
            .keys()
            .filter_map(|link| link.strip_prefix(folder).ok())
            .filter(|link| link.starts_with(SHARED_ROOT));
        lines.extend(shared.map(|link| [b"!".to_vec(), git::ignore_line(link)].concat()));
    }
    if path.is_symlink() || (path.exists() && git::tracks(env, &path)) {
        if !lines.is_empty() {
            plan.note(format!("Gemini CLI cannot read these skills' other files until {} has a line such as !/{SHARED_ROOT}/NAME for each.", env.short(&path)));
        }
        return Ok(None);
    }
    let is_needed = !lines.is_empty();
    write_block(plan, &path, lines)?;
    Ok(is_needed.then_some(path))
}

/// A `!` in the project's `.gitignore` overrules `info/exclude`, so each root then gets a list of its own. Gives those.
fn overrule_negations(
    plan: &mut Plan,
    env: &Env,
    folder: &Path,
    roots: &BTreeSet<PathBuf>,
    links: &BTreeMap<PathBuf, &String>,
) -> Result<Vec<PathBuf>> {
    let mut lists = Vec::new();
    for root in roots
        .iter()
        .map(|root| file::resolve(&folder.join(root)))
        .filter(|root| root.starts_with(folder))
    {
        let above = root
            .ancestors()
            .skip(1)
            .take_while(|step| step.starts_with(git::top_of(folder).unwrap_or(folder)));
        let is_negated = above
            .filter_map(|step| file::read_text(&step.join(".gitignore")).ok())
            .any(|list| regex!(r"(?m)^!.*(?:\*\s*$|skills/.)").is_match(&list));
        let mut lines: BTreeSet<_> = links
            .iter()
            .filter(|(link, _)| is_negated && file::parent(link) == root)
            .map(|(_, name)| git::ignore_line(name.as_ref()))
            .collect();
        let list = root.join(".gitignore");
        if list.is_symlink() || (list.exists() && git::tracks(env, &list)) {
            continue;
        }
        if !lines.is_empty() {
            lines.insert(b"/.gitignore".to_vec());
            lists.push(list.clone());
        }
        write_block(plan, &list, lines)?;
    }
    Ok(lists)
}

/// Makes these the lines between our two comments in a list of patterns. A file that has nothing else goes with them.
fn write_block(plan: &mut Plan, path: &Path, lines: BTreeSet<Vec<u8>>) -> Result<()> {
    let old = file::read_optional(path)?.unwrap_or_default();
    let mut new = Vec::new();
    let mut is_in_block = false;
    for line in old.split_inclusive(|byte| *byte == b'\n') {
        is_in_block |= line.trim_ascii() == BLOCK_START.as_bytes();
        if !is_in_block {
            new.extend(line);
        }
        is_in_block &= line.trim_ascii() != BLOCK_END.as_bytes();
    }
    if !lines.is_empty() {
        if !new.is_empty() && !new.ends_with(b"\n") {
            new.push(b'\n');
        }
        for line in [BLOCK_START.into()]
            .into_iter()
            .chain(lines)
            .chain([BLOCK_END.into()])
        {
            new.extend(line);
            new.push(b'\n');
        }
    }
    match new {
        _ if new == old => Ok(()),
        _ if new.is_empty() => plan.delete(path),
        _ => plan.write(path, new),
    }
}

pub(super) fn note_shortfalls(plan: &mut Plan, listing: &Listing) {
    let present = listing.present_agents();
    if present.contains(Agent::Gemini) {
        plan.note("Gemini CLI finds these skills only when it starts at the top of the project. In a subfolder, the doctor offers links there.");
    }
    if present.contains(Agent::Copilot) {
        plan.note("Copilot CLI asks before it reads these skills' other files, unless it gets their folder with --add-dir.");
    }
    plan.note("In a worktree that you add later, the doctor offers the links.");
}

/// The present agents that do not find a skill of this project's sets from here, with one such skill.
pub fn missing_here(env: &Env, listing: &Listing) -> Result<Option<(Vec<Agent>, String)>> {
    let sets = Sets::load(env)?;
    for name in sets.skills_in(&super::project(env)) {
        let Some(skill) = listing.at(&file::resolve(&set_store(env).join(name).join(SKILL_FILE)))
        else {
            continue;
        };
        let agents: Vec<_> = adopt::agents_without(listing, skill).iter().collect();
        if !agents.is_empty() {
            return Ok(Some((agents, name.clone())));
        }
    }
    Ok(None)
}
