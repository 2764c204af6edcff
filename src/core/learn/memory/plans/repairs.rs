//! Repairing a memory whose learnings do not reach the model.

use std::path::Path;

use super::{
    edit::{edit, lines_of},
    learnings::take_in,
};
use crate::core::{
    change::Plan,
    learn::memory::{Memory, Tier, TierFile, diagnose, document, splice},
    sys::{
        env::Env,
        error::{Error, Result},
        remedy::Remedy,
        text,
    },
};

/// Plans to make the winning file readable to the one-liner, or to keep an empty one from masking a
/// full one.
pub fn repair(env: &Env, memory: &Memory) -> Result<Plan> {
    let mut plan = Plan::new(format!("Repair the memory of {}", memory.name));
    let Some(winner) = memory.winner() else {
        return Ok(plan);
    };

    if diagnose::misreading(&winner.bytes).is_some() {
        plan.edit(&winner.path, |bytes| Ok(splice::repair(bytes)))?;
    } else if let Some(masked) = memory.masked_by_empty() {
        unmask(&mut plan, env, &memory.name, winner, masked)?;
    }
    Ok(plan)
}

/// Plans moving a subfolder's memory file to the project. If the project already has one, that gets the learnings, and
/// the subfolder's file is deleted unless it holds notes too.
pub fn move_to_project(env: &Env, path: &Path) -> Result<Plan> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut plan = Plan::new(format!("Move {} to the project", env.short(path)));
    let projects_path = Tier::Project.folder(env).join(format!("{name}.md"));
    let projects = TierFile::read(Tier::Project, projects_path, &[], &plan);
    let stray = TierFile::read(Tier::Project, path.to_owned(), &[], &plan);
    if let Some(cause) = stray.read_error() {
        return Err(Error::refused(format!(
            "{} was not read: {cause}",
            env.short(path)
        )));
    }

    let section_alone = splice::rewrite(&[], &name, &stray.section());
    let has_notes = text::one_line(&String::from_utf8_lossy(&section_alone))
        != text::one_line(&text::decode(&stray.bytes).text);
    if has_notes && projects.exists() {
        let message = format!(
            "{} holds more than learnings, and has to be merged by hand",
            env.short(path)
        );
        return Err(Error::refused(message));
    }
    take_in(
        &mut plan,
        &projects,
        &name,
        &text::decode(&stray.bytes).text,
    )?;
    plan.keep_as_private(&projects.path, path)?;
    plan.delete(path)?;
    Ok(plan)
}

/// Makes masked learnings load. The empty winning file is deleted, or gets a copy of them if it holds other text.
fn unmask(
    plan: &mut Plan,
    env: &Env,
    name: &str,
    winner: &TierFile,
    masked: &TierFile,
) -> Result<()> {
    let masked_path = env.short(&masked.path);
    if holds_only_its_headings(winner, name) {
        plan.delete(&winner.path)?;
        plan.note(format!(
            "The file holds only headings. Without it, {masked_path} loads."
        ));
    } else {
        if masked.tier == Tier::User {
            let message = format!(
                "{} holds notes and no learnings, and masks your own in {masked_path}",
                env.short(&winner.path)
            );
            return Err(Error::refused(message).hint(Remedy::MoveLearningsUp));
        }
        plan.keep_as_private(&winner.path, &masked.path)?;
        let lines = lines_of(masked, &masked.learnings);
        edit(plan, winner, |bytes| Ok(splice::append(bytes, name, lines)))?;
        plan.note(format!("The learnings are copied from {masked_path}."));
    }
    Ok(())
}

/// Whether a file holds no more than a new one would: its title and the Learnings heading. Any
/// other line that starts with `#` may be a note.
fn holds_only_its_headings(file: &TierFile, name: &str) -> bool {
    let title = text::title_case(name);
    let titles = [
        format!("# {title} Memory"),
        format!("# {title}"),
        format!("# {name} Memory"),
        format!("# {name}"),
    ];
    let is_boilerplate = |line: &str| {
        line.is_empty()
            || document::learnings_level(line).is_some()
            || titles.iter().any(|title| title.eq_ignore_ascii_case(line))
    };

    let content = text::decode(&file.bytes).text;
    text::lines(&content).all(|(_, line)| is_boilerplate(line.trim()))
}
