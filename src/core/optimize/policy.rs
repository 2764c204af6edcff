//! Whether artifacts go into version control.

use std::path::PathBuf;

use super::{Store, artifact::BEST};
use crate::core::{
    change::Plan,
    sys::{
        env::Env,
        error::{Error, Result},
        git, text,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    #[strum(to_string = "source-only: git ignores the artifacts")]
    SourceOnly,
    #[strum(to_string = "shared artifacts: git sees the best text and its report")]
    SharedArtifacts,
    #[strum(to_string = "promoted source: commit the SKILL.md")]
    PromotedSource,
}

const IGNORE: &str = "/.specmem/skillopt/";
/// Each folder on the way has to be let back in before a file in it can be.
const SHARE: [&str; 6] = [
    "!/.specmem/",
    "!/.specmem/skillopt/",
    "!/.specmem/skillopt/*/",
    "/.specmem/skillopt/*/*",
    "!/.specmem/skillopt/*/best_skill.md",
    "!/.specmem/skillopt/*/evaluation_report.json",
];
/// Keeps the rest of a `.specmem` that was ignored as a whole out of git.
const KEEP_OUT: &str = "/.specmem/*";

fn probe(store: &Store) -> PathBuf {
    store.folder().join("skill").join(BEST)
}

/// `None` outside git.
pub fn of_workspace(env: &Env, store: &Store) -> Option<Policy> {
    git::ignores(env, &probe(store)).map(|ignored| {
        if ignored {
            Policy::SourceOnly
        } else {
            Policy::SharedArtifacts
        }
    })
}

pub fn plan_switch(env: &Env, store: &Store, share: bool) -> Result<Plan> {
    env.git_root().ok_or_else(|| {
        Error::refused("this project is not in a git repository").hint("Run `git init` first.")
    })?;
    let mut plan = Plan::new(if share {
        "Share optimized artifacts through git"
    } else {
        "Ignore optimized artifacts in git"
    });
    let rest_is_ignored = git::ignores(env, &store.workspace.join(".specmem/other")) == Some(true);
    let mut lines = if share { SHARE.to_vec() } else { vec![IGNORE] };
    if share && rest_is_ignored {
        lines.insert(1, KEEP_OUT);
    }
    plan.edit(&store.workspace.join(".gitignore"), |old| {
        let is_ours = |line: &[u8]| {
            SHARE
                .iter()
                .chain([&IGNORE])
                .any(|ours| line.trim_ascii() == ours.as_bytes())
        };
        let end = text::line_end(old);
        let mut kept: Vec<u8> = text::byte_lines(old)
            .filter(|line| !is_ours(line))
            .flatten()
            .copied()
            .collect();
        if !matches!(kept[..], [] | [.., b'\n']) {
            kept.extend(end.bytes());
        }
        lines.retain(|line| {
            *line != KEEP_OUT
                || !text::byte_lines(old).any(|had| had.trim_ascii() == KEEP_OUT.as_bytes())
        });
        Ok([kept, (lines.join(end) + end).into()].concat())
    })?;
    if !share
        && git::ask(
            env,
            &store.workspace,
            ["ls-files", "--", ".specmem/skillopt"],
        )
        .is_ok_and(|tracked| !tracked.is_empty())
    {
        plan.note("Artifacts that are already committed stay in git until `git rm -r --cached .specmem/skillopt`.");
    }
    Ok(plan)
}
