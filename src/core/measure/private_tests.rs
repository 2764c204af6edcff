//! Triggers and tasks that were made from the person's own words. They stay out of the skill until the person shares them.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstInputValue;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

use super::{bench::tasks::draft, triggers, triggers::Trigger};
use crate::core::{
    agent::Skill,
    change::Plan,
    sys::{
        config_file,
        config_file::Dialect,
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        secret, text,
    },
};

const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// They are kept by the skill's name, as learnings are, so that they outlast a move or an update.
pub fn folder(env: &Env, skill: &Skill) -> PathBuf {
    let name = percent_encoding::utf8_percent_encode(skill.name(), ESCAPED_IN_NAME);
    env.data_dir().join("tests").join(name.to_string())
}

pub fn triggers_path(env: &Env, skill: &Skill) -> PathBuf {
    folder(env, skill).join("triggers.json")
}

pub fn task_files(env: &Env, skill: &Skill) -> Vec<PathBuf> {
    let mut paths = file::children(&folder(env, skill));
    paths.retain(|path| draft::is_drafted(path));
    paths
}

/// Adds a private file's mode, and the note on sharing it, to a plan.
pub(super) fn keep_private(plan: &mut Plan, path: &Path) -> Result<()> {
    plan.keep_private(path)?;
    plan.note_with_remedy(
        "It is kept on this machine, outside the skill.",
        Remedy::ShareTests,
    );
    Ok(())
}

/// Plans keeping a request as one that should load a skill, or should not.
pub fn plan_trigger(env: &Env, skill: &Skill, trigger: Trigger) -> Result<Plan> {
    if trigger.query.trim().is_empty() {
        return Err(Error::refused("there are no words to test")
            .hint("Choose a request that says what it wants, or reword it."));
    }
    if secret::appears_in(&trigger.query) {
        return Err(Error::refused(
            "this looks like it holds a secret, and a test goes to a model",
        )
        .hint("Reword it without the secret."));
    }

    let not = if trigger.should_trigger { "" } else { " not" };
    let quote = text::shorten(&text::one_line(&trigger.query), 40);
    plan_triggers(
        env,
        skill,
        format!("Expect \"{quote}\"{not} to load {}", skill.name()),
        &[trigger],
    )
}

pub(super) fn plan_triggers(
    env: &Env,
    skill: &Skill,
    title: String,
    triggers: &[Trigger],
) -> Result<Plan> {
    let mut plan = Plan::new(title);
    let path = triggers_path(env, skill);
    plan.edit(&path, |old| with_triggers(&path, old, triggers))?;
    keep_private(&mut plan, &path)?;
    Ok(plan)
}

/// Whether a skill has a folder that is the user's to add to.
pub(super) fn can_hold_tests(skill: &Skill) -> bool {
    skill.root.plugin.is_none() && skill.folder().is_some()
}

pub(super) fn add_to_own_set(plan: &mut Plan, skill: &Skill, triggers: &[Trigger]) -> Result<()> {
    let path = triggers::default_path(skill);
    plan.edit(&path, |old| with_triggers(&path, old, triggers))?;
    plan.keep_as_private(&path, skill.path())
}

/// Plans moving the private triggers and tasks into the skill's `evals` folder.
pub fn plan_share(env: &Env, skill: &Skill) -> Result<Plan> {
    let private_path = triggers_path(env, skill);
    let private = triggers::read(&private_path)?;
    let task_files = task_files(env, skill);
    if private.is_empty() && task_files.is_empty() {
        return Err(
            Error::refused(format!("{} has no private triggers or tasks", skill.name()))
                .hint(Remedy::ShowActivity),
        );
    }
    if !can_hold_tests(skill) {
        let message = format!("{} has no folder of your own to hold them", skill.name());
        return Err(Error::refused(message).hint("They are run from where they are."));
    }

    let mut plan = Plan::new(format!("Put your triggers and tasks into {}", skill.name()));
    plan.reach_by(skill.path());
    if !private.is_empty() {
        add_to_own_set(&mut plan, skill, &private)?;
        plan.quietly(|plan| plan.delete(&private_path))?;
    }
    let evals = file::parent(&skill.file.real).join("evals");
    for (from, (_, to)) in task_files.iter().zip(draft::free_paths(&evals)) {
        plan.write(&to, file::read(from)?)?;
        plan.keep_as_private(&to, skill.path())?;
        plan.quietly(|plan| plan.delete(from))?;
    }
    plan.note("They hold what you typed, and whoever gets the skill gets them.");
    Ok(plan)
}

/// A trigger set with more triggers. One with the same query as an earlier one takes its place.
fn with_triggers(path: &Path, old: &[u8], new: &[Trigger]) -> Result<Vec<u8>> {
    config_file::edit_json_list(path, old, Dialect::Json, |list| {
        for element in list.elements() {
            let query = config_file::string_value(&element.as_object()?.get("query")?.value()?)?;
            if new.iter().any(|trigger| trigger.has_query(&query)) {
                element.remove();
            }
        }
        for Trigger {
            query,
            should_trigger,
        } in new
        {
            list.append(CstInputValue::Object(vec![
                ("query".into(), query.as_str().into()),
                ("should_trigger".into(), (*should_trigger).into()),
            ]));
        }
        Some(())
    })
}
