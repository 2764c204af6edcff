//! The doctor's checks on the skills.

use std::{collections::BTreeMap, path::Path};

use super::{PlacedProblem, in_view};
use crate::core::{
    agent::{Agent, Skill, Status, View, Why, discovery::root::Approach, placement::Destination},
    inspect::{
        deck::Deck,
        search::{similar, similar::Descriptions},
    },
    install::adopt,
    learn::delivery::DeliveryRoutes,
    measure::optimize::OptimizationState,
    skill::{
        file::{SKILL_FILE, is_skill_file},
        header::Kind,
        loader::LoaderKind,
        problem::{Code, Problem},
    },
    sys::{file, text, text::regex},
};

/// How many lines of the diff between two copies are kept.
const DIFF_LINES: usize = 60;

/// All that is wrong with the skill at a position of the deck, given the problems of its own file.
pub fn problems_of(
    deck: &Deck,
    routes: &DeliveryRoutes,
    descriptions: &Descriptions,
    index: usize,
    mut problems: Vec<Problem>,
) -> Vec<PlacedProblem> {
    let skill = &deck.skills()[index];
    let place =
        |problem: Problem| PlacedProblem::from(problem.in_file(skill.path())).about(Some(index));

    let mut placed = Vec::new();

    // Where the file has problems of its own, those say why it is skipped.
    if skill.problems().is_empty()
        && skill.status() == Status::Skipped
        && !skill.is_uninstalled()
        && skill.why != Why::InOtherSet
        && let Some(reason) = skill.reason(deck.env())
    {
        let not_loaded = place(Problem::new(Code::NotLoaded, format!("{}.", reason.text)));
        placed.push(PlacedProblem {
            remedy: reason.remedy,
            ..not_loaded
        });
    }

    problems.extend(skill.caveat.as_deref().cloned());
    problems.extend(manual_in_part(deck, skill));
    if let Some(problem) = unseen(deck, skill) {
        placed.push(PlacedProblem {
            adoption: Destination::of(skill.scope()),
            ..place(problem)
        });
    }
    problems.extend(stale_artifact(deck, skill));
    problems.extend(loader_problems(deck, routes, skill));
    problems.extend(look_alikes(
        descriptions.look_alikes(&deck.listing, index),
        skill,
    ));
    placed.extend(problems.into_iter().map(place));
    placed
}

fn unseen(deck: &Deck, skill: &Skill) -> Option<Problem> {
    let destination = Destination::of(skill.scope())?;
    let titles: Vec<_> = adopt::agents_without(&deck.listing, skill)
        .iter()
        .map(Agent::title)
        .collect();
    if titles.is_empty()
        || skill.status() != Status::Active
        || deck.listing.view != View::All
        || !adopt::can_be_adopted(deck.env(), skill, destination)
    {
        return None;
    }
    Some(Problem::new(
        Code::Unseen,
        format!("{} cannot see {}", text::all_of(&titles), skill.name()),
    ))
}

/// The agents here that offer a manual-only skill to their models, and have a file of their own to stop that.
pub(super) fn agents_offering(deck: &Deck, skill: &Skill) -> Vec<Agent> {
    let mut agents = Vec::new();
    if !skill.file.header.hidden_from_model
        || skill.root.plugin.is_some()
        || skill.folder().is_none()
    {
        return agents;
    }
    for agent in deck.listing.agents_in_question() & skill.agents {
        let format = agent.profile().catalog;
        if format.manual_only_file().is_some() && format.lists(skill) {
            agents.push(agent);
        }
    }
    agents
}

fn manual_in_part(deck: &Deck, skill: &Skill) -> Option<Problem> {
    let agent = *agents_offering(deck, skill).first()?;
    let file = agent.profile().catalog.manual_only_file()?;
    let message = format!(
        "{} ignores disable-model-invocation, and offers {} to its model unless {} has a {} with {}",
        agent.title(),
        skill.name(),
        file.path,
        file.key,
        file.setting
    );
    Some(Problem::new(Code::ManualInPart, message))
}

fn stale_artifact(deck: &Deck, skill: &Skill) -> Option<Problem> {
    if !matches!(
        deck.store.state(skill),
        OptimizationState::Stale | OptimizationState::Invalid
    ) {
        return None;
    }
    let status = deck.store.status(skill);
    if status.is_promoted() {
        return None;
    }
    Some(Problem::new(
        Code::StaleArtifact,
        format!(
            "its optimized version is {}: {}",
            status.state, status.reason
        ),
    ))
}

fn loader_problems(deck: &Deck, routes: &DeliveryRoutes, skill: &Skill) -> Vec<Problem> {
    let Some(loader) = &skill.file.loader else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    if loader.kind == LoaderKind::Skilldeck && deck.env().which("skilldeck").is_none() {
        problems.push(Problem::new(
            Code::BinaryNotFound,
            "its loader runs skilldeck, which is not on PATH",
        ));
    }
    for agent in deck.listing.agents_in_question() & skill.agents {
        if let Some(cause) = routes.loader_refusal(agent, skill) {
            let message = format!(
                "{} refuses its memory loader and aborts the skill: {cause}",
                agent.title()
            );
            problems.push(Problem::new(Code::LoaderRefused, message));
        }
    }
    problems
}

/// Names the descriptions that compete with a skill's. Each pair is named once, at the first of the two by name.
fn look_alikes(alike: Vec<(&Skill, f32)>, skill: &Skill) -> Option<Problem> {
    let mut names: Vec<_> = alike.iter().map(|(other, _)| other.name()).collect();
    names.retain(|name| *name > skill.name());
    if names.is_empty() {
        return None;
    }
    Some(Problem::new(
        Code::LookAlike,
        format!(
            "the description of {} competes with {}",
            skill.name(),
            names.join(", ")
        ),
    ))
}

/// Finds files that were meant as skills, but are not named so that any agent finds them, or that were meant as links.
pub fn misnamed_files(deck: &Deck) -> Vec<PlacedProblem> {
    let roots = deck.listing.inventory.layout.roots(deck.listing.view);
    let mut problems = Vec::new();
    for root in roots.iter() {
        if root.kind != Kind::Skill
            || root.repository.is_some()
            || root.approach == Approach::OfOtherAgent
        {
            continue;
        }
        problems.extend(link_as_text(&root.path));
        for entry in file::children(&root.path) {
            if entry.join(SKILL_FILE).exists() {
                continue;
            }
            problems.extend(link_as_text(&entry));
            let files = if entry.is_dir() {
                file::children(&entry)
            } else {
                vec![entry]
            };
            for path in files
                .into_iter()
                .filter(|path| deck.listing.at(path).is_none() && looks_like_skill(path))
            {
                problems.push(PlacedProblem::new(
                    Code::Misnamed,
                    "this looks like a skill, but no agent loads a file of this name",
                    path,
                ));
            }
        }
    }
    problems
}

/// Without `core.symlinks`, git writes a link as a file that holds the target and no line break.
fn link_as_text(path: &Path) -> Option<PlacedProblem> {
    const LONGEST_PATH: u64 = 4096;
    let target = String::from_utf8(file::read_up_to(path, LONGEST_PATH).ok()?).ok()?;
    if target.is_empty() || target.contains('\n') || !file::parent(path).join(&target).is_dir() {
        return None;
    }
    let message = format!(
        "this was a link to {target}, but git checked it out as a text file, so no agent follows it"
    );
    Some(PlacedProblem::new(Code::LinkAsText, message, path))
}

fn looks_like_skill(path: &Path) -> bool {
    let name = file::name_of(path).to_lowercase();
    let is_template = regex!(r"template|example|\.(tmpl|tpl|j2|jinja2?|hbs|in)$").is_match(&name);
    if is_skill_file(path) || !name.contains(".md") || is_template {
        return false;
    }
    file::read_text(path)
        .is_ok_and(|source| source.starts_with("---") && source.contains("\ndescription:"))
}

/// Finds the skills whose name an earlier one has.
pub fn duplicates(deck: &Deck) -> Vec<PlacedProblem> {
    let mut first_by_name: BTreeMap<&str, &Skill> = BTreeMap::new();
    let mut problems = Vec::new();
    for (index, skill) in in_view(deck) {
        // A repository's skill is expected to have an installed copy, so that is no duplicate.
        if !skill.file.is_readable() || skill.is_uninstalled() || !skill.root.shares_names() {
            continue;
        }
        let Some(first) = first_by_name.get(skill.name()) else {
            first_by_name.insert(skill.name(), skill);
            continue;
        };

        let mut diff = similar::drift(first, skill);
        diff.truncate(DIFF_LINES);
        diff.shrink_to_fit();
        let (code, relation) = if diff.is_empty() {
            (Code::Duplicate, "is a duplicate of")
        } else {
            (Code::Drifted, "is a duplicate that has drifted from")
        };
        let message = format!(
            "{} ({}) {relation} {}",
            skill.name(),
            skill.status_words(),
            deck.env().short(&first.path)
        );
        let placed = PlacedProblem::new(code, message, skill.path()).about(Some(index));
        // Equal copies with different owners are neither in each other's way nor the user's to merge.
        let can_be_merged = adopt::has_copies(deck.env(), &deck.listing, skill);
        problems.push(PlacedProblem {
            is_for_authors: diff.is_empty()
                && !can_be_merged
                && skill.status() != Status::Ambiguous,
            adoption: Destination::of(skill.scope()).filter(|_| can_be_merged),
            diff,
            ..placed
        });
    }
    problems
}
