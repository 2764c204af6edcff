//! What an update brings, for a person to judge it by.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Update;
use crate::core::{
    change,
    change::FilePreview,
    files::Tree,
    review::Facts,
    skill::header::{Header, Kind},
    source::{
        Source,
        fetch::{Commits, Fetched, cache},
        package,
        package::Package,
    },
    sys::{
        diff::DiffSide,
        monitor::Monitor,
        outline::{Section, Tone},
        text,
    },
};

/// The most files, and the most commits, that an outline lists.
const MOST_LISTED: usize = 12;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct UpdateSummary {
    /// The files that its source has changed, by their paths in the skill.
    pub files: Vec<FilePreview>,
    pub commits: Commits,
    /// The facts that the earlier version does not have.
    pub facts: Facts,
    /// Sentences about what the new version lacks, and about its new problems.
    pub warnings: Vec<String>,
}

impl UpdateSummary {
    /// Compares a new version with the earlier one.
    pub(super) fn of(earlier: &Tree, new: &Package, commits: Commits) -> Self {
        let earlier_bytes = package::skill_bytes_in(earlier).unwrap_or_default();
        let known_problems = Header::read(&text::decode(earlier_bytes), Kind::Skill).problems;
        let mut warnings = new.caveats.clone();
        for problem in &new.header.problems {
            let is_known = known_problems
                .iter()
                .any(|known| known.code == problem.code);
            if problem.is_error() && !is_known {
                warnings.push(format!("{}.", problem.with_place()));
            }
        }
        Self {
            files: change::preview_trees(
                Path::new(""),
                &earlier.without_litter().with_line_ends("\n"),
                &new.tree.without_litter().with_line_ends("\n"),
            ),
            commits,
            facts: Facts::new_in(&new.tree, earlier),
            warnings,
        }
    }

    /// The summary for a skill whose newest version is installed, while the lock names another.
    pub(super) fn of_the_lock_alone() -> Self {
        let warning =
            "The newest version is installed, and the lock names another. Only the lock changes.";
        Self {
            warnings: vec![warning.to_owned()],
            ..Self::default()
        }
    }

    /// Lists the new facts, the files and the commits. It has no diffs.
    pub fn outline(&self, title: &str) -> Section {
        let mut section = Section::new(title);
        self.facts.describe(&mut section, "new ");
        for warning in &self.warnings {
            section.toned("warning", warning, Tone::Warning);
        }
        add_first_lines(
            &mut section,
            "files",
            self.files.iter().map(describe_file).collect(),
        );
        add_first_lines(&mut section, "commits", self.commits.subjects.clone());
        if self.commits.is_start_unknown && !self.commits.subjects.is_empty() {
            section.toned(
                "",
                "These are its latest. The installed version is not among the fetched commits.",
                Tone::Quiet,
            );
        }
        section
    }
}

fn describe_file(file: &FilePreview) -> String {
    let count = |side| file.diff.iter().filter(|line| line.side == side).count();
    let mut words = format!("{:6} {}", file.effect, file.path.display());
    if !file.diff.is_empty() {
        words += &format!(
            "  +{} -{}",
            count(DiffSide::Added),
            count(DiffSide::Removed)
        );
    }
    if let Some(remark) = &file.remark {
        words += &format!("  ({remark})");
    }
    words
}

fn add_first_lines(section: &mut Section, label: &str, mut lines: Vec<String>) {
    if lines.len() > MOST_LISTED {
        let others = lines.drain(MOST_LISTED - 1..).count();
        lines.push(format!("and {others} more"));
    }
    if !lines.is_empty() {
        section.row(label, lines.join("\n"));
    }
}

/// A skill that a source has gained since the user installed from it.
#[derive(Debug, Clone, PartialEq)]
pub struct NewSkill {
    pub name: String,
    pub description: String,
    /// Its source, with its own folder as the subpath.
    pub source: Source,
}

/// The folders of a source that held a skill when these versions of it were installed, if that can be known.
pub(super) fn earlier_folders(
    fetched: &Fetched,
    commits: &HashSet<&str>,
    monitor: &Monitor,
) -> Option<HashSet<PathBuf>> {
    match fetched.commit {
        Some(_) => fetched.skill_folders_at_newest_of(commits, monitor),
        None => cache::remembered_skills(fetched),
    }
}

/// The new skills of a source. `updates` are those of the skills that have come from it.
pub(super) fn new_skills(
    fetched: &Fetched,
    updates: &[&Update],
    monitor: &Monitor,
) -> Vec<NewSkill> {
    let commits = updates
        .iter()
        .filter_map(|update| update.base_commit.as_deref())
        .collect();
    let Some(earlier) = earlier_folders(fetched, &commits, monitor) else {
        return Vec::new();
    };
    let installed: HashSet<_> = updates
        .iter()
        .map(|update| &update.new.source.subpath)
        .collect();
    // A skill whose folder has gone from one place and come to another has only moved.
    let offers = &fetched.whole().offers;
    let present: HashSet<_> = offers.iter().map(|offer| &offer.inside).collect();
    let gone: HashSet<_> = earlier
        .iter()
        .filter(|folder| !present.contains(folder))
        .map(|folder| folder.file_name())
        .collect();

    let mut skills = Vec::new();
    for offer in offers {
        if !earlier.contains(&offer.inside)
            && !installed.contains(&offer.inside)
            && !gone.contains(&offer.inside.file_name())
        {
            skills.push(NewSkill {
                name: offer.name.clone(),
                description: offer.description.clone(),
                source: Source {
                    subpath: offer.inside.clone(),
                    ..fetched.source.without_credentials()
                },
            });
        }
    }
    skills
}
