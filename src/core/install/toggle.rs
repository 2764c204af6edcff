//! Switching skills off and on through each host's own setting.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstObject};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::add;
use crate::core::{
    change::Plan,
    host::{
        Host, Listing, Scope, Skill, Status, View, Why,
        settings::{Position, Switch, Target, claude, opencode},
    },
    sys::{
        config_file::{self, Dialect},
        env::Env,
        error::{Error, Result},
        file,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Toggle {
    Enable,
    Disable,
}

/// In the `all` view, this goes through every present host that it concerns.
pub fn plan(env: &Env, listing: &Listing, skills: &[Skill], toggle: Toggle) -> Result<Plan> {
    let mut plan = Plan::new(format!("{toggle} {}", Skill::names(skills)));
    let mut obstacles = Vec::new();
    for skill in skills {
        let hosts: Vec<_> =
            listing.view.host().map_or_else(|| listing.inventory.layout.present.iter().collect(), |host| vec![host]);
        let seen: Vec<_> = hosts.into_iter().map(|host| (host, listing.seen_by(skill, host))).collect();
        if toggle == Toggle::Disable
            && seen.iter().all(|(_, seen)| !seen.status().is_loaded() && seen.status() != Status::Disabled)
        {
            let why =
                seen.iter().min_by_key(|(_, seen)| seen.why == Why::Elsewhere).and_then(|(_, seen)| seen.reason(env));
            obstacles.push(why.map_or_else(
                || format!("no present host loads {}", skill.name()),
                |why| format!("{} is not loaded: {}", skill.name(), why.text),
            ));
        }
        for (host, seen) in seen {
            let switches = &listing.inventory.layout.settings(View::Host(host)).switches;
            let matching: Vec<_> =
                switches.iter().filter(|switch| switch.target.matches(&seen.name, &seen.file.real)).collect();
            let obstacle = match toggle {
                Toggle::Disable if seen.status().is_loaded() => {
                    disable(&mut plan, env, host, &seen, matching.last().copied())?
                }
                Toggle::Enable if seen.status() == Status::Disabled => enable(&mut plan, env, host, &seen, &matching)?,
                Toggle::Enable if seen.why == Why::Elsewhere && listing.view != View::All => {
                    link(&mut plan, env, listing, host, skill)?
                }
                Toggle::Disable if let Why::BeatenBy(other) = &seen.why => {
                    Some(format!("{} loads {} instead, which stays on", host.title(), env.short(other)))
                }
                _ => None,
            };
            obstacles.extend(obstacle);
        }
        listing.note_rivals(&mut plan, env, skill);
    }
    if plan.is_empty() && !obstacles.is_empty() {
        return Err(Error::refused(obstacles.join("; "))
            .hint("--host names one host; `remove` takes a skill away from all, and can be undone."));
    }
    obstacles.into_iter().for_each(|obstacle| plan.note(format!("{obstacle}.")));
    Ok(plan)
}

/// A host that does not read a skill's folder gets a link to it.
fn link(plan: &mut Plan, env: &Env, listing: &Listing, host: Host, skill: &Skill) -> Result<Option<String>> {
    let Some(folder) = skill.folder() else {
        return Ok(Some(format!("{} has no folder that could be linked", skill.name())));
    };
    let options = add::Options {
        destination: add::Destination::of(skill.scope() == Scope::Project),
        agents: vec![host],
        force: false,
    };
    add::link(plan, env, &listing.inventory.layout, &file::resolve(folder), &options).map(|()| None)
}

/// Gives the reason where the host has no setting for it.
fn disable(plan: &mut Plan, env: &Env, host: Host, skill: &Skill, deciding: Option<&Switch>) -> Result<Option<String>> {
    let in_project = skill.scope() == Scope::Project;
    let usual = match host {
        Host::Claude if skill.root.plugin.is_some() => {
            return Ok(Some(format!("Claude Code can switch off only the whole plugin of {}", skill.name())));
        }
        Host::Claude if in_project => claude::local_file(env.top()),
        Host::Gemini if in_project => env.project().join(".gemini/settings.json"),
        Host::Opencode if in_project => opencode::file_in(env.top()),
        Host::Opencode => opencode::file_in(&host.home(env)),
        Host::Codex => host.home(env).join("config.toml"),
        Host::Claude | Host::Gemini | Host::Copilot => host.home(env).join("settings.json"),
        Host::Cursor | Host::Wave | Host::Mewbo => {
            return Ok(Some(format!(
                "{} has no setting that disables a skill, and still loads {}",
                host.title(),
                skill.name()
            )));
        }
    };
    plan.note(format!("{} is switched off in {}.", skill.name(), host.title()));
    // A file that switches it on would outrank the usual one.
    let outranking = deciding.filter(|switch| {
        switch.file.starts_with(env.top()) && !in_project
            || switch.file.starts_with(env.project()) && host == Host::Opencode
    });
    edit(plan, host, &outranking.map_or(usual, |switch| switch.file.clone()), skill, Toggle::Disable, false)
        .map(|()| None)
}

fn enable(plan: &mut Plan, env: &Env, host: Host, skill: &Skill, matching: &[&Switch]) -> Result<Option<String>> {
    let off: Vec<_> = matching.iter().filter(|switch| matches!(switch.position, Position::Off(_))).collect();
    let is_beyond_us =
        |switch: &&&Switch| matches!(switch.target, Target::Everything) || switch.file.starts_with(env.system_dir());
    if skill.root.barrier.is_some() || off.iter().any(is_beyond_us) {
        return Ok(skill.reason(env).map(|why| {
            format!(
                "In {}, {} is {}. {}",
                host.title(),
                skill.name(),
                why.text,
                why.remedy.unwrap_or_default().trim_end_matches('.')
            )
        }));
    }
    let by_pattern =
        off.iter().any(|switch| matches!(&switch.target, Target::Pattern(pattern) if *pattern != *skill.name));
    let mut files: Vec<PathBuf> = off.iter().map(|switch| switch.file.clone()).collect();
    files.dedup();
    files.iter().try_for_each(|path| edit(plan, host, path, skill, Toggle::Enable, by_pattern)).map(|()| None)
}

fn edit(plan: &mut Plan, host: Host, path: &Path, skill: &Skill, toggle: Toggle, by_pattern: bool) -> Result<()> {
    let name = skill.name();
    plan.edit(path, |old| match host {
        Host::Codex => config_file::edit_toml(path, old, |document| codex(document, skill, toggle)),
        Host::Claude => config_file::edit_json(path, old, Dialect::Json, |root| {
            set(root, "skillOverrides", name, (toggle == Toggle::Disable).then_some("off"))
        }),
        Host::Gemini => config_file::edit_json(path, old, Dialect::JsonWithComments, |root| {
            list(&root.object_value_or_create("skills")?, "disabled", name, toggle)?;
            config_file::drop_if_empty(root, "skills");
            Some(())
        }),
        Host::Opencode => config_file::edit_json(path, old, Dialect::Jsonc, |root| {
            let permission = widened(root, "permission")?;
            widened(&permission, "skill")?;
            set(
                &permission,
                "skill",
                name,
                if toggle == Toggle::Disable { Some("deny") } else { by_pattern.then_some("allow") },
            )?;
            config_file::drop_if_empty(root, "permission");
            Some(())
        }),
        _ => config_file::edit_json(path, old, Dialect::Jsonc, |root| list(root, "disabledSkills", name, toggle)),
    })
}

/// Puts the entry last, since in OpenCode the last match decides.
fn set(parent: &CstObject, key: &str, name: &str, word: Option<&str>) -> Option<()> {
    let map = parent.object_value_or_create(key)?;
    map.get(name).into_iter().for_each(|property| property.remove());
    word.map(|word| map.append(name, word.into()));
    config_file::drop_if_empty(parent, key);
    Some(())
}

fn list(parent: &CstObject, key: &str, name: &str, toggle: Toggle) -> Option<()> {
    let names = parent.array_value_or_create(key)?;
    config_file::strings_in(&names, |other| other.eq_ignore_ascii_case(name))
        .into_iter()
        .for_each(|node| node.remove());
    if toggle == Toggle::Disable {
        names.append(name.into());
    }
    config_file::drop_if_empty(parent, key);
    Some(())
}

/// OpenCode takes one word as short for `{"*": word}`.
fn widened(parent: &CstObject, key: &str) -> Option<CstObject> {
    if let Some(property) = parent.get(key)
        && let Some(word) = property.value().and_then(|value| value.as_string_lit()?.decoded_value().ok())
    {
        property.set_value(CstInputValue::Object(vec![("*".into(), word.into())]));
    }
    parent.object_value_or_create(key)
}

fn codex(document: &mut DocumentMut, skill: &Skill, toggle: Toggle) -> Option<()> {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let skills = document.entry("skills").or_insert(Item::Table(implicit)).as_table_mut()?;
    let config = skills.entry("config").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    *config = Item::ArrayOfTables(if config.as_array().is_some_and(|list| list.is_empty()) {
        ArrayOfTables::new()
    } else {
        config.clone().into_array_of_tables().ok()?
    });
    let entries = config.as_array_of_tables_mut()?;
    let text = |entry: &Table, key: &str| entry.get(key).and_then(Item::as_str).map(str::to_owned);
    entries.retain(|entry| {
        let by_path = text(entry, "path").is_some_and(|path| file::resolve(path.as_ref()) == *skill.file.real);
        !by_path && (toggle == Toggle::Disable || text(entry, "name").as_deref() != Some(skill.name()))
    });
    if toggle == Toggle::Disable {
        entries.push(Table::from_iter([
            ("path", value(skill.file.real.to_string_lossy().as_ref())),
            ("enabled", value(false)),
        ]));
    }
    Some(())
}
