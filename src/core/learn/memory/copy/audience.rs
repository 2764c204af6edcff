//! Who gets a skill's text, and so which learnings may stand in it.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
};

use foldhash::HashSet;

use crate::core::{
    agent::{Layout, Scope, Skill, View},
    learn::memory::{Memory, Tier, TierFile},
    sys::{env::Env, file, git},
};
/// Who gets a skill's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Those who share this project, and only in it.
    Project,
    /// The user alone, in all their projects.
    User,
    /// Other people and other projects too, as for a repository's skill that is linked into the user's folders.
    Anyone,
}

/// Tells the audiences of skills. It goes by where their files really lie, and by every link to them.
pub struct Audiences<'a> {
    env: &'a Env,
    users: OnceCell<UsersFolders>,
}

/// The real folders whose skills all of the user's projects get.
struct UsersFolders {
    roots: Vec<PathBuf>,
    /// What the links directly in those roots lead to.
    linked: HashSet<PathBuf>,
}

impl<'a> Audiences<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self {
            env,
            users: OnceCell::new(),
        }
    }

    pub fn of(&self, skill: &Skill) -> Audience {
        let env = self.env;
        let real = &*skill.file.real;
        let users = self.users.get_or_init(|| UsersFolders::read(env));
        let is_in_users_root = users.roots.iter().any(|root| real.starts_with(root));
        let is_linked_in = real.ancestors().any(|step| users.linked.contains(step));
        if env.is_in_project(real)
            && env.is_in_project(skill.path())
            && !is_in_users_root
            && !is_linked_in
        {
            return Audience::Project;
        }

        // A repository that holds a whole root of the user's, or their learnings, is their own dotfiles.
        let is_dotfiles = |top: &Path| {
            is_in_users_root || file::resolve(&Tier::User.folder(env)).starts_with(top)
        };
        let is_shared = match git::top_of(real) {
            Some(top) => !is_dotfiles(top),
            None => !is_in_users_root && env.is_in_project(real),
        };
        if is_shared {
            Audience::Anyone
        } else {
            Audience::User
        }
    }
}

impl UsersFolders {
    fn read(env: &Env) -> Self {
        let mut folders = Self {
            roots: Vec::new(),
            linked: HashSet::default(),
        };
        for root in Layout::of_agents(env).roots(View::All) {
            if root.scope != Scope::User {
                continue;
            }
            folders.roots.push(file::resolve(&root.path));
            for child in file::children(&root.path) {
                if child.is_symlink() {
                    folders.linked.insert(file::resolve(&child));
                }
            }
        }
        folders
    }
}

impl Audience {
    /// The memory file whose learnings may be copied into the skill at this real path, if there is one.
    pub(super) fn source<'m>(
        self,
        env: &Env,
        memory: &'m Memory,
        real: &Path,
    ) -> Option<&'m TierFile> {
        match self {
            Self::Project => {
                let winner = memory.winner().filter(|_| memory.is_the_projects())?;
                let is_ignored = |path| git::ignores(env, path) == Some(true);
                let is_shared =
                    env.is_in_project(&file::resolve(&winner.path)) && !is_ignored(&winner.path);
                (is_shared || is_ignored(real)).then_some(winner)
            }
            Self::User => Some(memory.tier(Tier::User)),
            Self::Anyone => None,
        }
    }
}
