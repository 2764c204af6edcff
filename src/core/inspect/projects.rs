//! The projects that skilldeck knows of, with the sets that each uses and what its catalogue costs.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::core::{
    agent::catalog::Gauge,
    context::Context,
    install::{sets, sets::Sets},
    learn::activity::History,
    sys::{monitor::Monitor, text},
};

/// Each needs a scan, so of those that only transcripts name, the latest are taken.
const MOST_FROM_TRANSCRIPTS: usize = 15;

pub struct KnownProject {
    pub path: PathBuf,
    pub sets: Vec<String>,
    /// The fullest catalogue there. It is `None` where the folder has gone.
    pub gauge: Option<Gauge>,
}

/// This project first, then those that use a set, and then those in which the user has talked to an agent.
pub fn known(context: &Context, sets: &Sets, monitor: &Monitor) -> Vec<KnownProject> {
    let env = &context.env;
    let mut paths = IndexSet::from([sets::project(env)]);
    paths.extend(sets.projects().into_iter().map(Path::to_owned));

    let history = History::cached(env, monitor);
    let mut transcripts: Vec<_> = history.transcripts().collect();
    transcripts.sort_by_key(|recorded| std::cmp::Reverse(recorded.changed));
    let folders: IndexSet<_> = transcripts
        .iter()
        .filter_map(|recorded| recorded.conversation.folder())
        .collect();
    let talked_in: IndexSet<_> = folders
        .into_iter()
        .filter_map(|folder| Some(sets::project(&env.in_folder(folder).ok()?)))
        .collect();
    paths.extend(talked_in.into_iter().take(MOST_FROM_TRANSCRIPTS));
    paths.retain(|path| !env.home().starts_with(path));

    let mut projects = Vec::new();
    for path in paths {
        let gauge = context.in_folder(&path).ok().and_then(|there| {
            let gauges = there.catalog(&there.listing()).into_gauges();
            gauges
                .into_iter()
                .max_by(|one, other| one.fullness().total_cmp(&other.fullness()))
        });
        projects.push(KnownProject {
            sets: sets.used_in(&path).into_iter().map(str::to_owned).collect(),
            path,
            gauge,
        });
    }
    projects
}

impl KnownProject {
    pub fn describe_cost(&self) -> String {
        let Some(gauge) = &self.gauge else {
            return "gone".to_owned();
        };
        let limit = gauge
            .limit()
            .map(|limit| format!("/{}", text::rounded(limit)))
            .unwrap_or_default();
        let over = if gauge.is_over() { " over" } else { "" };
        format!("{} {}{limit}{over}", gauge.view, text::rounded(gauge.total))
    }
}
