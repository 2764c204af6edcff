//! What is known of updates without a fetch: the copies of sources on this machine may be ahead of what is installed.

use jiff::{SignedDuration, Timestamp};

use crate::core::{
    agent::Listing,
    install::provenance::{Provenance, ProvenanceReader, Receipt},
    source::{fetch::Fetched, user_sources, user_sources::KnownSource},
    sys::env::Env,
};

/// After this long without a fetch, a source is worth another look.
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Debug, Clone, Default)]
pub struct KnownUpdates {
    /// The skills whose source is known to have another version.
    pub waiting: Vec<String>,
    /// The skills whose source has not been asked for a long time.
    pub overdue: Vec<String>,
}

impl KnownUpdates {
    pub fn of(env: &Env, listing: &Listing) -> Self {
        let mut known = Self::default();
        let mut reader = ProvenanceReader::new(env);
        // A lock may have come with a stranger's clone, so only what the user has installed here is looked into.
        let mut installed = Vec::new();
        for skill in &listing.skills {
            if let Ok(Some(provenance)) = reader.provenance(skill)
                && let Some(receipt) = provenance.receipt.clone()
            {
                installed.push((skill, provenance, receipt));
            }
        }
        if installed.is_empty() {
            return known;
        }
        let wanted = installed
            .iter()
            .map(|(skill, _, receipt)| (skill.name(), receipt.source.clone()));
        let sources = user_sources::known(env, wanted.collect()).unwrap_or_default();
        for (skill, provenance, receipt) in &installed {
            let source = sources
                .iter()
                .find(|known| known.source.location == provenance.source.location);
            let Some(copy) = source.and_then(KnownSource::opened) else {
                continue;
            };

            // A copy from before the install may hold an earlier version.
            let fetched_at = copy.fetched.kept_since;
            let is_later = fetched_at.is_none_or(|time| time > receipt.installed_at);
            if is_later && has_other_version(env, provenance, receipt, &copy.fetched) {
                known.waiting.push(skill.name().to_owned());
            } else if fetched_at
                .is_some_and(|time| time.max(receipt.installed_at) + FRESH_FOR < Timestamp::now())
            {
                known.overdue.push(skill.name().to_owned());
            }
        }
        known
    }
}

fn has_other_version(
    env: &Env,
    provenance: &Provenance,
    receipt: &Receipt,
    fetched: &Fetched,
) -> bool {
    if receipt.commit.is_some() && receipt.commit == fetched.commit {
        return false;
    }
    let (Ok(Some(new)), Ok(base)) = (provenance.wanted().read_from(fetched), receipt.base(env))
    else {
        return false;
    };
    base != new.tree
        && base
            != new
                .without_private(|inside| base.leaves.contains_key(inside))
                .tree
}
