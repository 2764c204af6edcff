//! Saving findings as learnings without asking, in a project that has opted in.

use crate::core::{
    change,
    change::Plan,
    context::Context,
    learn::{
        inbox,
        inbox::{Finding, State},
        memory::{Memory, copy, plans, plans::Masked},
    },
    sys::{env::Env, error::Result, file},
};

/// Saves findings, up to `most` for each conversation in all, and marks those that were saved.
pub(super) fn save(context: &Context, findings: &mut [&mut Finding], most: usize) -> Result<()> {
    let env = &context.env;
    let listing = context.listing();
    for finding in findings {
        let plan = change::apply_fresh(env, || {
            // This is counted under the lock, since the hooks of one conversation may run side by side.
            if saved_from(env, &finding.conversation)? >= most {
                return Ok(Plan::default());
            }
            let saving = plan_saving(env, finding)?;
            Ok(copy::keep_current(saving, env, &listing))
        })?;

        if !plan.is_empty() {
            finding.state = State::AutoSaved;
        }
    }
    Ok(())
}

/// Plans saving one finding. The plan is empty where the learning would reach beyond this project.
fn plan_saving(env: &Env, finding: &Finding) -> Result<Plan> {
    let mut plan = Plan::new(format!(
        "Save a learning of {} from a conversation",
        finding.skill
    ));
    let memory = Memory::resolve(env, &finding.skill)?;
    let tier = memory.default_tier(env);
    // A project's file may be a link to anywhere, the user's own file included.
    let stays_in_project = file::resolve(&memory.tier(tier).path).starts_with(env.project());
    if stays_in_project && !tier.reaches_every_project(env) {
        plans::add_to(&mut plan, env, &memory, &finding.text, tier, Masked::Leave)?;
        finding.settle(&mut plan, env, State::AutoSaved)?;
    }
    Ok(plan)
}

/// How many learnings a conversation has already given.
fn saved_from(env: &Env, conversation: &str) -> Result<usize> {
    let findings = inbox::all(env)?;
    Ok(findings
        .iter()
        .filter(|finding| finding.state == State::AutoSaved && finding.conversation == conversation)
        .count())
}
