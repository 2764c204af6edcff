//! Accepting, moving or removing several learnings and findings, as one plan that one undo takes back.

use super::inbox::{Finding, State};
use crate::core::{
    change::Plan,
    learn::memory::{Learning, Memory, Tier, TierFile, plans, plans::Masked},
    sys::{
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

/// One learning in one file. It is identified by its text and its date, since its line numbers may change.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedLearning {
    /// The name of its memory files.
    pub memory: String,
    pub tier: Tier,
    pub learning: Learning,
}

impl SavedLearning {
    /// Finds it in its memory, as that is now.
    fn locate<'a>(&self, memory: &'a Memory) -> Result<(&'a TierFile, &'a Learning)> {
        let file = memory.tier(self.tier);
        let is_same = |other: &&Learning| {
            other.text == self.learning.text && other.date == self.learning.date
        };
        let mut same = file.learnings.iter().filter(is_same);
        let found = same
            .clone()
            .find(|other| other.lines == self.learning.lines)
            .or_else(|| same.next());
        match found {
            Some(learning) => Ok((file, learning)),
            None => {
                let message = format!("{} has just changed", file.path.display());
                Err(Error::refused(message).hint("Look again, then retry."))
            }
        }
    }

    /// Plans giving it other words.
    pub fn plan_reword(&self, env: &Env, words: &str) -> Result<Plan> {
        let memory = Memory::resolve(env, &self.memory)?;
        let (file, learning) = self.locate(&memory)?;
        plans::reword(file, learning, words)
    }
}

/// Plans saving findings as learnings, each in the tier that wins.
pub fn plan_accept(env: &Env, findings: &[Finding]) -> Result<Plan> {
    if let [only] = findings {
        return only.plan_accept(env, None);
    }
    let mut plan = Plan::new(format!("Accept {}", text::count(findings.len(), "finding")));
    for finding in findings {
        let memory = Memory::after(&plan, env, &finding.skill)?;
        finding.accept_in(&mut plan, env, &memory, memory.default_tier(env))?;
    }
    Ok(plan)
}

/// Plans removing learnings and dismissing findings.
pub fn plan_remove(env: &Env, learnings: &[SavedLearning], findings: &[Finding]) -> Result<Plan> {
    let learning_count = text::count(learnings.len(), "learning");
    let finding_count = text::count(findings.len(), "finding");
    let mut plan = Plan::new(match (learnings, findings) {
        ([], [only]) => return only.plan_dismiss(env),
        ([only], []) => {
            let memory = Memory::resolve(env, &only.memory)?;
            let (file, learning) = only.locate(&memory)?;
            return plans::remove(file, learning);
        }
        (_, []) => format!("Remove {learning_count}"),
        ([], _) => format!("Dismiss {finding_count}"),
        _ => format!("Remove {learning_count} and dismiss {finding_count}"),
    });

    // From the last, so that the lines of the others stay where they are.
    for saved in learnings.iter().rev() {
        let memory = Memory::after(&plan, env, &saved.memory)?;
        let (file, learning) = saved.locate(&memory)?;
        plans::remove_from(&mut plan, file, learning)?;
    }
    for finding in findings {
        finding.settle(&mut plan, env, State::Dismissed)?;
    }
    Ok(plan)
}

/// Plans moving learnings to a tier, and skips those that are already there. A new file also gets the project's
/// learnings that it would mask.
pub fn plan_move(env: &Env, learnings: &[SavedLearning], to: Tier) -> Result<Plan> {
    let mut plan = Plan::default();
    let mut moved = 0;
    for saved in learnings {
        let memory = Memory::after(&plan, env, &saved.memory)?;
        let (from, learning) = saved.locate(&memory)?;
        if saved.tier != to && !file::is_same(&from.path, &memory.tier(to).path) {
            plans::relocate_in(
                &mut plan,
                env,
                &memory,
                from,
                learning,
                to,
                Masked::CarryUpProjects,
            )?;
            moved += 1;
        }
    }
    plan.title = format!("Move {} to {}", text::count(moved, "learning"), to.label());
    Ok(plan)
}
