//! The doctor's checks on the hooks, the transcripts and the stored records.

use foldhash::HashMap;

use super::PlacedProblem;
use crate::core::{
    agent::{
        Agent,
        running::{
            hooks::{ObstacleKind, Registration},
            transcript,
        },
    },
    context::project_settings::ProjectSettings,
    inspect::{deck::Deck, diagnose::doctor::surroundings::sets::Sets},
    install::{lock, lock_state::LockState, sets},
    learn::{hook, hook::status::HookStatus, inbox},
    skill::problem::Code,
    sys::{file, text},
};

/// All that is wrong outside the skills and the memory files.
pub fn problems(deck: &Deck) -> Vec<PlacedProblem> {
    let env = deck.env();
    let mut problems = Vec::new();

    let old_wave_root = env.project().join(".wave/skills");
    if old_wave_root.exists() {
        problems.push(PlacedProblem::new(
            Code::OldWaveFolder,
            "no agent reads .wave/skills any more",
            old_wave_root,
        ));
    }

    for status in hook::status::of_all(env) {
        problems.extend(of_hooks(deck, status));
    }
    for (path, error) in transcript::unreadable(env) {
        problems.push(PlacedProblem::new(
            Code::TranscriptUnreadable,
            error.message,
            path,
        ));
    }

    let log_file = hook::log::path(env);
    let log = file::read_text(&log_file).unwrap_or_default();
    if let Some(last) = log.lines().next_back() {
        let message = format!(
            "a hook failed {}, last at {last}",
            text::count(log.lines().count(), "time")
        );
        problems.push(PlacedProblem::new(Code::HookFailed, message, log_file));
    }

    if let Some((path, error)) = lock::unreadable(env) {
        problems.push(PlacedProblem::new(Code::Settings, error.message, path));
    }
    if let Some(path) = ProjectSettings::path(env)
        && let Err(error) = ProjectSettings::of(env)
    {
        problems.push(PlacedProblem::new(Code::Settings, error.message, path));
    }
    problems.extend(of_lock(deck));
    match sets::missing_here(env, &deck.listing) {
        Ok(None) => {}
        Ok(Some((agents, name))) => {
            let titles: Vec<_> = agents.into_iter().map(Agent::title).collect();
            let message = format!(
                "from here, {} cannot see {name}, which is in a set of this project",
                text::all_of(&titles)
            );
            problems.push(PlacedProblem::new(
                Code::SetNotLinked,
                message,
                env.folder(),
            ));
        }
        Err(error) => problems.push(PlacedProblem::new(
            Code::Settings,
            error.message,
            Sets::path(env),
        )),
    }
    if let Err(error) = inbox::waiting(env) {
        problems.push(PlacedProblem::new(
            Code::Settings,
            error.message,
            inbox::folder(env),
        ));
    }
    problems
}

/// The skills that are not what the project's lock names.
fn of_lock(deck: &Deck) -> Vec<PlacedProblem> {
    let differing: Vec<_> = deck
        .locked()
        .iter()
        .filter(|locked| locked.lock_state != LockState::Locked)
        .collect();
    if differing.is_empty() {
        return Vec::new();
    }
    let owner = lock::owner(deck.env());

    let folders = deck
        .skills()
        .iter()
        .map(|skill| file::parent(&skill.file.real));
    let positions: HashMap<_, _> = folders.zip(0..).collect();

    let mut problems = Vec::new();
    for locked in differing {
        let position: Option<usize> = positions.get(locked.folder.as_path()).copied();
        let path = match position {
            Some(position) => deck.skills()[position].path().to_owned(),
            None => owner.join(lock::FILE),
        };
        let message = format!("{} {}", locked.name, locked.lock_state);
        problems.push(PlacedProblem::new(Code::LockMismatch, message, path).about(position));
    }
    problems
}

/// Why installed hooks would not run, and the malformed settings that the scan has not come across.
fn of_hooks(deck: &Deck, status: HookStatus) -> Vec<PlacedProblem> {
    let known = &deck.listing.inventory.problems;
    let mut problems = Vec::new();
    for malformed in status.problems {
        if known.iter().all(|other| other.path != malformed.path) {
            problems.push(malformed.into());
        }
    }

    if let Registration::Stopped(obstacle) = status.registration
        && !status.files.is_empty()
    {
        let message = format!(
            "skilldeck's hooks would not run in {}: {}.",
            status.agent.title(),
            obstacle.cause
        );
        problems.push(match obstacle.kind {
            ObstacleKind::Broken => {
                PlacedProblem::new(Code::BinaryNotFound, message, obstacle.file)
            }
            ObstacleKind::Untrusted | ObstacleKind::Barred => PlacedProblem {
                remedy: Some(obstacle.remedy),
                ..PlacedProblem::new(Code::HookNotRun, message, obstacle.file)
            },
        });
    }
    problems
}
