//! Whether artifacts go into version control.

use super::{Store, specmem::BEST};
use crate::core::{
    change::Plan,
    sys::{
        env::Env,
        error::{Error, Result},
        git, text,
    },
};

/// What git gets of a skill's optimization.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// Git ignores the artifacts.
    #[strum(to_string = "source-only: git ignores the artifacts")]
    SourceOnly,
    /// Git sees the artifacts.
    #[strum(to_string = "shared artifacts: git sees the best text and its report")]
    SharedArtifacts,
    /// The optimized text has become the source, so git needs no artifact.
    #[strum(to_string = "promoted source: commit the SKILL.md")]
    PromotedSource,
}

/// The line of `.gitignore` that keeps the artifacts out of git.
const IGNORE: &str = "/.specmem/skillopt/";
/// The lines of `.gitignore` that let each best text and report into git.
/// Each folder on the way has to be let back in before a file in it can be.
const SHARE: [&str; 6] = [
    "!/.specmem/",
    "!/.specmem/skillopt/",
    "!/.specmem/skillopt/*/",
    "/.specmem/skillopt/*/*",
    "!/.specmem/skillopt/*/best_skill.md",
    "!/.specmem/skillopt/*/evaluation_report.json",
];
/// The line that keeps the rest of a `.specmem` that was ignored as a whole out of git.
const KEEP_OUT: &str = "/.specmem/*";

/// The policy that the workspace's ignore rules amount to. Outside git there is none.
pub fn of_workspace(env: &Env, store: &Store) -> Option<Policy> {
    let any_best_text = store.folder().join("skill").join(BEST);
    if git::ignores(env, &any_best_text)? {
        Some(Policy::SourceOnly)
    } else {
        Some(Policy::SharedArtifacts)
    }
}

/// Plans the edit of `.gitignore` that shares the artifacts, or that ignores them.
pub fn plan_switch(env: &Env, store: &Store, share: bool) -> Result<Plan> {
    if env.git_root().is_none() {
        return Err(
            Error::refused("this project is not in a git repository").hint("Run `git init` first.")
        );
    }
    if share {
        plan_share(env, store)
    } else {
        plan_ignore(env, store)
    }
}

fn plan_share(env: &Env, store: &Store) -> Result<Plan> {
    let any_other_file = store.workspace.join(".specmem/other");
    let rest_is_ignored = git::ignores(env, &any_other_file) == Some(true);

    let mut plan = Plan::new("Share optimized artifacts through git");
    plan.edit(&store.workspace.join(".gitignore"), |old| {
        Ok(with_our_lines(old, &sharing_lines(old, rest_is_ignored)))
    })?;
    Ok(plan)
}

/// The lines that a `.gitignore` needs to share the artifacts, and nothing else of `.specmem`.
fn sharing_lines(gitignore: &[u8], rest_is_ignored: bool) -> Vec<&'static str> {
    let mut lines = SHARE.to_vec();
    let keeps_rest_out = text::byte_lines(gitignore).any(|line| is_line(line, KEEP_OUT));
    if rest_is_ignored && !keeps_rest_out {
        // It has to follow the line that lets `.specmem` back in.
        lines.insert(1, KEEP_OUT);
    }
    lines
}

fn plan_ignore(env: &Env, store: &Store) -> Result<Plan> {
    let mut plan = Plan::new("Ignore optimized artifacts in git");
    plan.edit(&store.workspace.join(".gitignore"), |old| {
        Ok(with_our_lines(old, &[IGNORE]))
    })?;

    if git::tracks(env, &store.folder()) {
        plan.note(
            "Artifacts that are already committed stay in git until \
             `git rm -r --cached .specmem/skillopt`.",
        );
    }
    Ok(plan)
}

/// A `.gitignore` without the lines of either policy, and with `lines` at its end.
fn with_our_lines(old: &[u8], lines: &[&str]) -> Vec<u8> {
    let mut new: Vec<u8> = Vec::new();
    for line in text::byte_lines(old) {
        let is_ours = is_line(line, IGNORE) || SHARE.iter().any(|ours| is_line(line, ours));
        if !is_ours {
            new.extend_from_slice(line);
        }
    }

    let line_end = text::line_end(old).as_bytes();
    if !new.is_empty() && !new.ends_with(b"\n") {
        new.extend_from_slice(line_end);
    }
    for line in lines {
        new.extend_from_slice(line.as_bytes());
        new.extend_from_slice(line_end);
    }
    new
}

fn is_line(line: &[u8], expected: &str) -> bool {
    line.trim_ascii() == expected.as_bytes()
}
