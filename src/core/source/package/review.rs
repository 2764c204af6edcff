//! What a person should know of a skill before they let an agent load it.

use std::path::Path;

use super::Package;
use crate::core::{
    change::Plan,
    review::{Facts, Ledger},
    skill::lint,
    sys::{
        env::Env,
        error::Result,
        outline::{Section, Tone},
        text,
    },
};

/// The most file names in one row of a review.
const FILES_SHOWN: usize = 30;

impl Package {
    /// Lists its origin, its files, its facts and its problems.
    pub fn review(&self) -> Section {
        let mut section = Section::new(&self.name);
        section.row("description", text::one_line(&self.header.description));
        section.row("from", self.describe_origin());
        section.row("files", self.describe_files());

        Facts::of_tree(&self.tree).describe(&mut section, "");
        if self.header.allowed_tools.is_none() {
            section.row("tools", "inherits every tool");
        }

        let has_file = |path: &Path| {
            self.tree.at_and_below(path).next().is_some() || self.folder.join(path).exists()
        };
        let fatal = self.fatal_problem();
        let lints = lint::thorough(&self.text, has_file);
        for problem in self.header.problems.iter().chain(&lints) {
            if fatal == Some(problem) {
                problem.describe(&mut section);
            } else {
                section.toned("warning", problem.with_place(), Tone::Warning);
            }
        }
        section
    }

    /// Plans remembering that the user has agreed to these facts of it.
    pub fn accept(&self, plan: &mut Plan, env: &Env, facts: &Facts) -> Result<()> {
        Ledger::Users.accept(
            plan,
            env,
            self.header.name.as_deref().unwrap_or(&self.name),
            facts.grave(),
        )
    }

    /// The source, with the short name of the commit.
    fn describe_origin(&self) -> String {
        let mut origin = self.source.to_string();
        if let Some(commit) = &self.pin.commit {
            origin += &format!(" at {commit:.7}");
        }
        if let Some(name) = &self.upstream_name {
            origin += &format!(", where it is called {name}");
        }
        origin
    }

    /// The names of the first files, how many more there are, and the size of all.
    fn describe_files(&self) -> String {
        let paths = self.tree.leaves.keys();
        let unnamed_count = paths.len().saturating_sub(FILES_SHOWN);
        let names: Vec<_> = paths
            .take(FILES_SHOWN)
            .map(|path| path.display().to_string())
            .collect();
        let names = names.join(", ");

        let sizes = self.tree.files().map(|(_, blob)| blob.bytes.len() as u64);
        let size = text::size(sizes.sum());
        if unnamed_count > 0 {
            format!("{names} and {unnamed_count} more ({size})")
        } else {
            format!("{names} ({size})")
        }
    }
}
