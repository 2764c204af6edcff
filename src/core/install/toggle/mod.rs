//! Switching skills off and on through each host's own setting.

mod edits;

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use self::edits::SwitchEdits;
use super::add;
use crate::core::{
    change::Plan,
    host::{
        Host, Listing, Scope, Skill, Status, View, Why,
        settings::{self, Entry, Switch, SwitchEdit, Target},
    },
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

/// Which way a skill is switched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Toggle {
    Enable,
    Disable,
}

struct Planner<'a> {
    env: &'a Env,
    listing: &'a Listing,
    plan: Plan,
    edits: SwitchEdits<'a>,
    /// Why some host cannot do what was asked.
    obstacles: Vec<String>,
}

/// Plans switching skills on or off. In the `all` view, this goes through every present host that it concerns.
pub fn plan(env: &Env, listing: &Listing, skills: &[Skill], toggle: Toggle) -> Result<Plan> {
    let plan = Plan::new(format!("{toggle} {}", Skill::names(skills)));
    let mut planner = Planner {
        env,
        listing,
        plan,
        edits: SwitchEdits::new(env),
        obstacles: Vec::new(),
    };
    for skill in skills {
        match toggle {
            Toggle::Enable => planner.enable(skill)?,
            Toggle::Disable => planner.disable(skill)?,
        }
        listing.note_rivals(&mut planner.plan, env, skill);
    }

    let Planner {
        mut plan,
        edits,
        obstacles,
        ..
    } = planner;
    if let Some(error) = edits.add_to(&mut plan).into_iter().next() {
        return Err(error);
    }
    if plan.is_empty() && !obstacles.is_empty() {
        return Err(Error::refused(obstacles.join("; ")).hint(Remedy::ChooseOneHost));
    }
    for obstacle in obstacles {
        plan.note(format!("{obstacle}."));
    }
    Ok(plan)
}

impl Planner<'_> {
    /// The skill as each host in question sees it.
    fn seen_by_hosts(&self, skill: &Skill) -> Vec<(Host, Skill)> {
        let hosts = match self.listing.view.host() {
            Some(host) => host.into(),
            None => self.listing.inventory.layout.present,
        };
        hosts
            .iter()
            .map(|host| (host, self.listing.seen_by(skill, host)))
            .collect()
    }

    fn disable(&mut self, skill: &Skill) -> Result<()> {
        let sightings = self.seen_by_hosts(skill);
        let is_read = |seen: &Skill| seen.status().is_loaded() || seen.status() == Status::Disabled;
        if !sightings.iter().any(|(_, seen)| is_read(seen)) {
            let nearest = sightings
                .iter()
                .min_by_key(|(_, seen)| seen.why == Why::Elsewhere);
            self.obstacles
                .push(match nearest.and_then(|(_, seen)| seen.reason(self.env)) {
                    Some(reason) => format!("{} is not loaded: {}", skill.name(), reason.text),
                    None => format!("no present host loads {}", skill.name()),
                });
        }

        for (host, seen) in sightings {
            if seen.status().is_loaded() {
                self.disable_in(host, &seen)?;
            } else if let Why::BeatenBy(other) = &seen.why {
                self.obstacles.push(format!(
                    "{} loads {} instead, which stays on",
                    host.title(),
                    self.env.short(other)
                ));
            }
        }
        Ok(())
    }

    fn disable_in(&mut self, host: Host, skill: &Skill) -> Result<()> {
        if host == Host::Claude && skill.root.plugin.is_some() {
            self.obstacles.push(format!(
                "Claude Code can switch off only the whole plugin of {}",
                skill.name()
            ));
            return Ok(());
        }
        let switches = switches_for(self.listing, host, skill);
        let deciding = switches.last().copied();
        let Some(path) = file_to_disable_in(self.env, host, skill, deciding) else {
            let obstacle = format!(
                "{} has no setting that disables a skill, and still loads {}",
                host.title(),
                skill.name()
            );
            self.obstacles.push(obstacle);
            return Ok(());
        };

        let is_own_entry =
            |switch: &Switch| switch.file == path && settings::is_own_entry(host, &switch.target);
        let file = self.edits.file(host, &path)?;
        file.take_word(skill.name());
        if switches.iter().copied().any(is_own_entry)
            && let Some(word) = deciding.and_then(|switch| switch.word.as_deref())
        {
            file.remember_word(skill.name(), word);
        }
        file.push(set(skill, None, deciding.is_some_and(is_own_entry)));
        self.plan.note(format!(
            "{} is switched off in {}.",
            skill.name(),
            host.title()
        ));
        Ok(())
    }

    fn enable(&mut self, skill: &Skill) -> Result<()> {
        for (host, seen) in self.seen_by_hosts(skill) {
            if seen.status() == Status::Disabled {
                self.enable_in(host, &seen)?;
            } else if seen.why == Why::Elsewhere && self.listing.view != View::All {
                self.link(host, skill)?;
            }
        }
        Ok(())
    }

    fn enable_in(&mut self, host: Host, skill: &Skill) -> Result<()> {
        let switches = switches_for(self.listing, host, skill);
        let off: Vec<_> = switches.iter().filter(|switch| switch.is_off()).collect();
        if let Some(deciding) = off.last().filter(|switch| switch.target.is_exact())
            && skill.root.barrier.is_none()
        {
            let file = self.edits.file(host, &deciding.file)?;
            if let Some(word) = file.take_word(skill.name()) {
                self.plan.note(format!(
                    "In {}, {} is \"{word}\" again, as it was.",
                    host.title(),
                    skill.name()
                ));
                file.push(set(skill, Some(word), true));
                return Ok(());
            }
        }

        let system_dir = self.env.system_dir();
        let is_out_of_reach = off.iter().any(|switch| {
            matches!(switch.target, Target::Everything) || switch.file.starts_with(&system_dir)
        });
        if skill.root.barrier.is_some() || is_out_of_reach {
            if let Some(reason) = skill.reason(self.env) {
                let remedy = reason.what_to_do.to_string();
                let remedy = remedy.trim_end_matches('.');
                self.obstacles.push(format!(
                    "In {}, {} is {}. {remedy}",
                    host.title(),
                    skill.name(),
                    reason.text
                ));
            }
            return Ok(());
        }

        for switch in &off {
            if switch.target.is_exact() {
                self.edits
                    .file(host, &switch.file)?
                    .push(SwitchEdit::Clear(switch.target.clone()));
            }
        }
        // A pattern is about other skills too, so it stays, and this skill becomes an exception.
        let remaining = switches
            .iter()
            .rfind(|switch| !(switch.is_off() && switch.target.is_exact()));
        if let Some(pattern) = remaining.filter(|switch| switch.is_off()) {
            let word = switches
                .iter()
                .rev()
                .find_map(|switch| switch.word.as_deref())
                .unwrap_or("allow");
            self.edits
                .file(host, &pattern.file)?
                .push(set(skill, Some(word.to_owned()), false));
        }
        Ok(())
    }

    /// A host that does not read a skill's folder gets a link to it.
    fn link(&mut self, host: Host, skill: &Skill) -> Result<()> {
        let Some(folder) = skill.folder() else {
            self.obstacles.push(format!(
                "{} has no folder that could be linked",
                skill.name()
            ));
            return Ok(());
        };
        let options = add::Options {
            destination: add::Destination::of(skill.scope() == Scope::Project),
            agents: vec![host],
            force: false,
        };
        add::link(
            &mut self.plan,
            self.env,
            &self.listing.inventory.layout,
            &file::resolve(folder),
            &options,
        )
    }
}

/// Takes out the entries that disable skills which are being removed, so that none catches a later namesake.
pub(super) fn clear_entries(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    removed: &[&Skill],
) -> Result<()> {
    let removed_files: HashSet<&Path> = removed.iter().map(|skill| &*skill.file.real).collect();
    let system_dir = env.system_dir();
    let mut edits = SwitchEdits::new(env);
    for skill in removed {
        for host in Host::all() {
            let seen = listing.seen_by(skill, host);
            for switch in switches_for(listing, host, &seen) {
                if !switch.is_off()
                    || !switch.target.is_exact()
                    || switch.file.starts_with(&system_dir)
                {
                    continue;
                }
                if switch.target.name().is_some() {
                    let namesakes = listing.answering_to(seen.name());
                    let has_namesake = namesakes
                        .iter()
                        .any(|other| !removed_files.contains(&*other.file.real));
                    if has_namesake || may_serve_other_projects(env, host, skill, switch) {
                        continue;
                    }
                }
                let file = edits.file(host, &switch.file)?;
                file.take_word(seen.name());
                file.push(SwitchEdit::Clear(switch.target.clone()));
            }
        }
    }
    for error in edits.add_to(plan) {
        plan.note(format!(
            "An entry that disables what is removed stays, because {}.",
            error.message
        ));
    }
    Ok(())
}

/// Whether a project's skill is named in the user's settings, in a file where `disable` would not have put it.
fn may_serve_other_projects(env: &Env, host: Host, skill: &Skill, switch: &Switch) -> bool {
    skill.scope() == Scope::Project
        && !switch.file.starts_with(env.top())
        && settings::switch_file(host, env, Scope::Project).as_ref() != Some(&switch.file)
}

fn switches_for<'a>(listing: &'a Listing, host: Host, skill: &Skill) -> Vec<&'a Switch> {
    listing
        .inventory
        .layout
        .settings(View::Host(host))
        .switches
        .matching(&skill.name, &skill.file.real)
}

/// The usual file, unless one of the project's would outrank it.
fn file_to_disable_in(
    env: &Env,
    host: Host,
    skill: &Skill,
    deciding: Option<&Switch>,
) -> Option<PathBuf> {
    let usual = settings::switch_file(host, env, skill.scope())?;
    let outranking = deciding.filter(|switch| {
        if skill.scope() == Scope::Project {
            host == Host::Opencode && switch.file.starts_with(env.project())
        } else {
            switch.file.starts_with(env.top())
        }
    });
    Some(outranking.map_or(usual, |switch| switch.file.clone()))
}

fn set(skill: &Skill, word: Option<String>, is_deciding: bool) -> SwitchEdit {
    SwitchEdit::Set(Entry {
        name: skill.name().to_owned(),
        real: skill.file.real.to_path_buf(),
        word,
        is_deciding,
    })
}
