//! Installing what a project's lock names.

use std::path::Path;

use super::{
    add,
    lock::{self, Entry},
    package::Package,
    placement::{self, Destination, Placement},
    sources::FetchedSources,
};
use crate::core::{
    change::{Plan, Tree},
    host::{Layout, View},
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
        task::Task,
    },
};

/// The folders that the lock's hash leaves out.
const NOT_HASHED: [&str; 3] = [".git", "node_modules", "__pycache__"];

/// A planned restoration.
pub struct Restoration {
    pub plan: Plan,
    /// The skills that it installs, for the user to review.
    pub packages: Vec<Package>,
    /// Says which skills no longer match the lock, and which could not be fetched.
    pub problems: Vec<String>,
}

/// Fetches the skills that the lock names and the project lacks, and plans installing them.
///
/// A skill that is already there is left as it is, and the lock is never changed.
pub fn prepare(env: &Env, task: &Task) -> Result<Restoration> {
    let Some(project) = env
        .up_to_top()
        .find(|folder| folder.join(lock::FILE).exists())
    else {
        return Err(
            Error::refused(format!("this project has no {}", lock::FILE)).hint(Remedy::StartLock),
        );
    };
    let env = &env.in_project(project)?;
    let layout = Layout::new(env, View::All, &[]);
    let placement = Placement {
        destination: Destination::Project,
        ..Placement::default()
    };

    let mut restoration = Restoration {
        plan: Plan::new("Restore the skills of the lock"),
        packages: Vec::new(),
        problems: Vec::new(),
    };
    let mut sources = FetchedSources::default();
    for (name, entry) in lock::read(&project.join(lock::FILE))? {
        if name.is_empty() {
            continue;
        }
        let folder = Destination::Project.folder(env, &name);
        if folder.exists() {
            if differs_from_lock(&folder, &entry) {
                restoration.plan.note(format!(
                    "{name} is already there and is kept, though it differs from the lock."
                ));
            }
            placement::link(&mut restoration.plan, env, &layout, &folder, &placement)?;
            continue;
        }

        let package = restoration.fetch(env, &mut sources, &name, &entry, task);
        task.check()?;
        match package {
            Ok(package) => {
                add::place(&mut restoration.plan, env, &layout, &package, &placement)?;
                restoration.packages.push(package);
            }
            Err(error) => restoration
                .problems
                .push(format!("{name} was not restored: {error}")),
        }
    }
    Ok(restoration)
}

fn differs_from_lock(folder: &Path, entry: &Entry) -> bool {
    Tree::read(folder, &NOT_HASHED).is_ok_and(|tree| lock::hash(&tree) != entry.computed_hash)
}

impl Restoration {
    /// Gets the version of a skill that the lock names. Where that is not to be had, the newest stands in.
    fn fetch(
        &mut self,
        env: &Env,
        sources: &mut FetchedSources,
        name: &str,
        entry: &Entry,
        task: &Task,
    ) -> Result<Package> {
        let source = entry.source(env.project())?;
        let fetched = sources.get(env, &source.location, task)?;
        let mut package = fetched.find(&source.subpath, name)?;

        let locked_hash = &entry.computed_hash;
        if package.hash != *locked_hash
            && let Some(locked) = fetched.version_with_hash(env, &package, locked_hash, task)
        {
            package = Package {
                commit: None,
                ..locked
            };
            let note = format!(
                "The source of {name} no longer matches the lock, so the locked version was taken from its history."
            );
            self.plan.note_with_remedy(note, Remedy::Update);
        }
        if package.hash != *locked_hash {
            package.stands_in_for = Some(locked_hash.clone());
            self.problems.push(format!("the content of {name} no longer matches the hash in the lock; its source has changed"));
        }
        package.name = name.to_owned();
        Ok(package)
    }
}
