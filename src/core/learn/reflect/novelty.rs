//! Leaving out the corrections that the user has already seen or saved.

use foldhash::HashMap;

use super::Correction;
use crate::core::{
    learn::{
        inbox,
        inbox::{Finding, State},
        memory::Memory,
        repeats::repeats,
    },
    sys::{env::Env, error::Result, secret},
};

/// Turns corrections into findings, without those that hold a secret, are known, or repeat a learning.
pub(super) fn new_findings(
    env: &Env,
    corrections: Vec<Correction>,
    conversation: &str,
) -> Result<Vec<Finding>> {
    if corrections.is_empty() {
        return Ok(Vec::new());
    }
    let known = inbox::all(env)?;
    let mut memories = HashMap::default();
    let mut new = Vec::new();
    for Correction { skill, remark } in corrections {
        if secret::appears_in(&remark.quote) || secret::appears_in(&remark.text) {
            continue;
        }
        let finding = Finding::new(&skill, remark.text, remark.quote, conversation);
        let is_known = known
            .iter()
            .chain(&new)
            .any(|earlier| covers(earlier, &finding));
        if is_known {
            continue;
        }

        if !memories.contains_key(&skill) {
            memories.insert(skill.clone(), Memory::resolve(env, &skill)?);
        }
        let is_saved = memories[&skill]
            .learnings()
            .iter()
            .any(|saved| repeats(&saved.text, &finding.text));
        if !is_saved {
            new.push(finding);
        }
    }
    Ok(new)
}

/// Whether an earlier finding makes a new one needless.
fn covers(earlier: &Finding, new: &Finding) -> bool {
    if earlier.id == new.id {
        return true;
    }
    if earlier.skill != new.skill {
        return false;
    }
    let one_quote_holds_the_other =
        earlier.quote.contains(&new.quote) || new.quote.contains(&earlier.quote);
    if one_quote_holds_the_other && earlier.conversation == new.conversation {
        return true;
    }
    // A saved finding does not count: the caller checks the memory file, from which the user may have removed it.
    matches!(earlier.state, State::Waiting | State::Dismissed) && repeats(&earlier.text, &new.text)
}
