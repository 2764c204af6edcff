//! Repairing a memory whose learnings do not reach the model.

use super::edit::{edit, lines_of};
use crate::core::{
    change::{Node, Plan},
    memory::{Memory, TierFile, diagnose, document, splice},
    sys::{env::Env, error::Result, text},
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

/// Makes masked learnings load: the empty winner is deleted, or gets a copy if it holds anything
/// else.
fn unmask(
    plan: &mut Plan,
    env: &Env,
    name: &str,
    winner: &TierFile,
    masked: &TierFile,
) -> Result<()> {
    let masked_path = env.short(&masked.path);
    if holds_only_its_headings(winner, name) {
        plan.replace(&winner.path, Node::Absent, &winner.tier.folder(env))?;
        plan.note(format!(
            "The file holds only headings. Without it, {masked_path} loads."
        ));
    } else {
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
