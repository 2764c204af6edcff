//! Installing what a project's lock names.

use foldhash::HashMap;

use super::{
    add::{self, Destination, Options},
    fetch::Fetched,
    lock,
    package::Package,
    source::{Location, Source},
};
use crate::core::{
    change::{Plan, Tree},
    host::{Layout, View},
    remedy::Remedy,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        task::Task,
    },
};

pub struct Restoration {
    pub plan: Plan,
    pub packages: Vec<Package>,
    /// Content that no longer matches the lock, and entries that could not be fetched.
    pub findings: Vec<String>,
}

/// A skill that is already there is left as it is, and the lock is never changed.
pub fn prepare(env: &Env, task: &Task) -> Result<Restoration> {
    let missing =
        || Error::refused(format!("this project has no {}", lock::FILE)).hint(Remedy::StartLock);
    let project = env
        .up_to_top()
        .find(|folder| folder.join(lock::FILE).exists())
        .ok_or_else(missing)?;
    let (env, options) = (
        &env.in_project(project)?,
        Options {
            destination: Destination::Project,
            ..Options::default()
        },
    );
    let own_layout = Layout::new(env, View::All, &[]);
    let mut done = Restoration {
        plan: Plan::new("Restore the skills of the lock"),
        packages: Vec::new(),
        findings: Vec::new(),
    };
    let mut sources = HashMap::<Location, Result<Fetched>>::default();
    for (name, entry) in lock::read(&project.join(lock::FILE))?
        .into_iter()
        .filter(|(name, _)| !name.is_empty())
    {
        let folder = file::resolve(&options.destination.root(env)).join(&name);
        if folder.exists() {
            if Tree::read(&folder, &[".git", "node_modules", "__pycache__"])
                .is_ok_and(|tree| lock::hash(&tree) != entry.computed_hash)
            {
                done.plan.note(format!(
                    "{name} is already there and is kept, though it differs from the lock."
                ));
            }
            add::link(&mut done.plan, env, &own_layout, &folder, &options)?;
            continue;
        }
        let package = entry.source(project).and_then(|source| {
            let fetched = sources.entry(source.location.clone()).or_insert_with(|| Fetched::new(env, &Source::at(source.location), task));
            let fetched = fetched.as_ref().map_err(Clone::clone)?;
            let newest = fetched.find(&source.subpath, &name)?;
            let locked = if newest.hash == entry.computed_hash { None } else { fetched.version_with_hash(env, &newest, &entry.computed_hash, task) };
            if locked.is_some() {
                done.plan.note_with_remedy(format!("The source of {name} no longer matches the lock, so the locked version was taken from its history."), Remedy::Update);
            }
            Ok(Package { name: name.clone(), ..locked.map_or(newest, |locked| Package { commit: None, ..locked }) })
        });
        task.check()?;
        match package {
            Ok(mut package) => {
                if package.hash != entry.computed_hash {
                    package.stands_in_for = Some(entry.computed_hash.clone());
                    done.findings.push(format!(
                        "the content of {name} no longer matches the hash in the lock; its source has changed"
                    ));
                }
                add::place(&mut done.plan, env, &own_layout, &package, &options)?;
                done.packages.push(package);
            }
            Err(error) => done
                .findings
                .push(format!("{name} was not restored: {error}")),
        }
    }
    Ok(done)
}
