//! Leaving out the corrections that the user has already seen or saved.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::Correction;
use crate::core::{
    learn::{
        inbox,
        inbox::{Finding, State},
        memory::Memory,
        repeats::Gist,
    },
    sys::{env::Env, error::Result, secret},
};

/// Turns corrections into findings, the most repeated first. It leaves out those that hold a secret, are known, or repeat
/// a learning. A waiting finding comes again where it has now been said more often.
pub(super) fn new_findings(env: &Env, corrections: &[Correction]) -> Result<Vec<Finding>> {
    if corrections.is_empty() {
        return Ok(Vec::new());
    }
    let mut known = Known::default();
    for finding in inbox::all(env)? {
        known.add(finding);
    }

    let mut changed = Vec::new();
    for correction in corrections {
        let Correction { skill, remark, .. } = correction;
        if secret::appears_in(&remark.quote) || secret::appears_in(&remark.text) {
            continue;
        }
        let finding = Finding {
            repeats: correction.repeats,
            ..Finding::new(
                skill,
                remark.text.clone(),
                remark.quote.clone(),
                &correction.conversation,
            )
        };

        if let Some(position) = known.position_of(&finding, &correction.other_wordings) {
            let earlier = &mut known.findings[position];
            if earlier.state == State::Waiting && earlier.repeats < finding.repeats {
                earlier.repeats = finding.repeats;
                changed.retain(|other| *other != position);
                changed.push(position);
            }
        } else if !known.is_saved(env, &finding)? {
            changed.push(known.findings.len());
            known.add(finding);
        }
    }

    let mut findings: Vec<_> = changed
        .into_iter()
        .map(|position| known.findings[position].clone())
        .collect();
    findings.sort_by_key(|finding| Reverse(finding.repeats));
    Ok(findings)
}

#[derive(Default)]
struct Known {
    findings: Vec<Finding>,
    by_id: HashMap<String, usize>,
    /// The findings that wait or were dismissed, by their skill and what they say. A saved one is not among them, since the
    /// user may have removed it from the memory file.
    by_gist: HashMap<(String, Gist), usize>,
    /// What each skill's learnings say.
    saved: HashMap<String, HashSet<Gist>>,
}

impl Known {
    fn add(&mut self, finding: Finding) {
        let position = self.findings.len();
        self.by_id.insert(finding.id.clone(), position);
        if matches!(finding.state, State::Waiting | State::Dismissed) {
            for gist in Gist::all_in(&finding.text) {
                self.by_gist.insert((finding.skill.clone(), gist), position);
            }
        }
        self.findings.push(finding);
    }

    /// The earlier finding that makes a new one needless.
    fn position_of(&self, new: &Finding, other_wordings: &[String]) -> Option<usize> {
        let same = self
            .by_id
            .get(&new.id)
            .or_else(|| self.by_gist.get(&(new.skill.clone(), Gist::of(&new.text))));
        let overlap = |one: &str, other: &str| one.contains(other) || other.contains(one);
        let is_part = |earlier: &Finding| {
            let is_same_words =
                earlier.conversation == new.conversation && overlap(&earlier.quote, &new.quote);
            earlier.skill == new.skill
                && (is_same_words
                    || other_wordings
                        .iter()
                        .any(|words| overlap(&earlier.quote, words)))
        };
        same.copied()
            .or_else(|| self.findings.iter().position(is_part))
    }

    fn is_saved(&mut self, env: &Env, finding: &Finding) -> Result<bool> {
        if !self.saved.contains_key(&finding.skill) {
            let memory = Memory::resolve(env, &finding.skill)?;
            let gist = memory
                .learnings()
                .iter()
                .flat_map(|saved| Gist::all_in(&saved.text))
                .collect();
            self.saved.insert(finding.skill.clone(), gist);
        }
        Ok(self.saved[&finding.skill].contains(&Gist::of(&finding.text)))
    }
}
