//! Links that came with a project and lead out of it. Nothing is written through one until the user has agreed.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::core::{
    files::FileRole,
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
        file, git,
        git::Checkout,
        remedy::Remedy,
        store,
        store::{FileLock, Record},
        stored_path,
    },
};

/// A link of the project, and the place outside the project that it leads to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct WayOut {
    #[serde(with = "stored_path")]
    link: PathBuf,
    #[serde(with = "stored_path")]
    target: PathBuf,
}

/// The links of one project that the user has agreed to.
#[derive(Default, Serialize, Deserialize)]
struct Agreed {
    links: Vec<WayOut>,
}

impl Record for Agreed {
    const VERSION: u32 = 1;
}

/// Refuses a plan that writes through such a link, unless the user has allowed its target now or earlier.
pub(super) fn ensure_agreed(env: &Env, plan: &Plan, _held: &FileLock) -> Result<()> {
    let record_path = env.project_state_dir().join("links.json");
    for way_out in ways_out(env, plan) {
        let mut agreed: Agreed = store::load(&record_path)?.unwrap_or_default();
        if agreed.links.contains(&way_out) {
            continue;
        }
        if !env.allows(&way_out.target) {
            let message = format!(
                "{} is a link that may have come with this project, and this change would write through it to {}",
                env.short(&way_out.link),
                way_out.target.display()
            );
            let error = Error::of_kind(ErrorKind::LeavesProject(way_out.target.clone()), message);
            return Err(error.hint(Remedy::AllowLink(way_out.target)));
        }
        agreed.links.push(way_out);
        store::save(&record_path, &agreed)?;
    }
    Ok(())
}

/// The links through which a plan would write outside the project, apart from those that the user made.
fn ways_out(env: &Env, plan: &Plan) -> Vec<WayOut> {
    let changes = plan
        .changes()
        .iter()
        .filter(|change| change.does_something());
    let outside: Vec<_> = changes
        .filter(|change| !is_inside(env, &change.path))
        .collect();
    if outside.is_empty() {
        return Vec::new();
    }

    let mut links = BTreeSet::new();
    for way in plan.ways().iter().filter(|way| env.is_in_project(way)) {
        file::follow(way, |real| {
            let target = real.read_link().ok()?;
            links.insert(real.to_owned());
            Some(target)
        });
    }

    let mut found = Vec::new();
    for link in links {
        let target = file::resolve(&link);
        let is_written_through = outside
            .iter()
            .any(|change| change.path.starts_with(&target) || file::is_same(&change.path, &target));
        if env.is_in_project(&link) && is_written_through && !is_the_users(env, &link) {
            found.push(WayOut { link, target });
        }
    }
    found
}

/// Whether a real path is among the project's files. `.git` is not, since git runs what is stored there.
fn is_inside(env: &Env, real: &Path) -> bool {
    let is_gits = file::relative(env.project(), real)
        .iter()
        .any(|name| FileRole::named(name) == FileRole::Git);
    env.is_in_project(real) && !is_gits
}

/// Whether the user is known to have made a link: git does not track it, and it was not unpacked from an archive.
/// Outside git this cannot be told, so it is false.
fn is_the_users(env: &Env, link: &Path) -> bool {
    let is_in_git = git::top_of(file::parent(link)).is_some_and(|top| env.is_in_project(top));
    let Some(checkout) = Checkout::around(env, file::parent(link)).filter(|_| is_in_git) else {
        return false;
    };
    // Unpacking gives a link the date that it had in the archive.
    let is_unpacked = link.symlink_metadata().is_ok_and(|meta| {
        matches!((meta.modified(), meta.created()), (Ok(modified), Ok(created)) if modified < created)
    });
    !is_unpacked
        && checkout
            .tracked_at(link)
            .is_ok_and(|tracked| tracked.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Agreed>("1/links.json");
    }
}
