//! What a person should know of a skill before they let an agent load it.

use std::path::Path;

use super::{
    Package,
    powers::{Power, PowerKind},
};
use crate::core::{
    skill::lint,
    sys::{
        outline::{Section, Tone},
        text,
    },
};

/// The most file names in one row of a review.
const FILES_SHOWN: usize = 30;

impl Package {
    /// Lists its origin, its files, its powers and its problems.
    pub fn review(&self) -> Section {
        let mut section = Section::new(&self.name);
        section.row("description", text::one_line(&self.header.description));
        section.row("from", self.describe_origin());
        section.row("files", self.describe_files());

        let powers = Power::all_of(&self.tree);
        let of_kind = |kind| -> Vec<&str> {
            powers
                .iter()
                .filter(|power| power.kind == kind)
                .map(|power| power.text.as_str())
                .collect()
        };
        let executables: Vec<_> = of_kind(PowerKind::Executable)
            .chunks(FILES_SHOWN)
            .map(|row| row.join(", "))
            .collect();
        add_warnings(&mut section, "executables", &executables);
        add_warnings(&mut section, "commands", &of_kind(PowerKind::Command));
        add_warnings(&mut section, "hooks", &of_kind(PowerKind::Hook));
        section.row("tools", of_kind(PowerKind::Tool).join(", "));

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

/// Adds a warning row for each item, or one quiet row that says that there is none.
fn add_warnings(section: &mut Section, label: &str, items: &[impl AsRef<str>]) {
    if items.is_empty() {
        section.toned(label, "none", Tone::Quiet);
    }
    for item in items {
        section.toned(label, item.as_ref(), Tone::Warning);
    }
}
