//! The objections that came back in several conversations. That shows that they last, however they are worded.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::Correction;
use crate::core::{
    agent::Listing,
    learn::{
        activity::{Activity, Objection, SkillUse},
        remarks::{Firmness, Remark},
    },
    skill::loader,
    sys::{env::Env, file, text},
};

/// One correction for each such objection that was also made in this project, the most repeated first.
pub(super) fn corrections(env: &Env, listing: &Listing, activity: &Activity) -> Vec<Correction> {
    let mut groups: IndexMap<_, Vec<(&SkillUse, &Objection)>> = IndexMap::new();
    for used in activity.uses.iter().rev() {
        for objection in &used.objections {
            if objection.conversations > 1 && used.used().failure.is_none() {
                groups
                    .entry((&used.skill, objection.group))
                    .or_default()
                    .push((used, objection));
            }
        }
    }

    let is_here = |used: &SkillUse| {
        used.moment
            .recorded
            .conversation
            .folder()
            .is_some_and(|folder| file::resolve(folder).starts_with(env.project()))
    };
    let mut corrections = Vec::new();
    for group in groups.into_values() {
        // The oldest wording stands for the group, so that it stays the same finding as the group grows.
        let (used, first) = group[0];
        let memory_name = used.skill.memory_name(listing);
        if group.iter().any(|(used, _)| is_here(used)) && loader::is_safe_name(&memory_name) {
            corrections.push(Correction {
                skill: memory_name,
                remark: Remark {
                    text: text::capitalise(&first.words),
                    quote: first.words.clone(),
                    firmness: Firmness::Implied,
                },
                conversation: used.moment.recorded.transcript().conversation(),
                repeats: first.conversations,
                other_wordings: group[1..]
                    .iter()
                    .map(|(_, objection)| objection.words.clone())
                    .collect(),
            });
        }
    }
    corrections.sort_by_key(|correction| Reverse(correction.repeats));
    corrections
}
