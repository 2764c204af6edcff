//! Bringing a source to this machine, and finding the skills in it. Nothing from it is ever run.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use foldhash::{HashMap, HashSet};

use super::{
    archive,
    package::{Package, folder_name},
    source::{Location, Source},
};
use crate::core::{
    change::BYTE_LIMIT,
    remedy::Remedy,
    skill::{
        file::{SKILL_FILE, SkillFile, is_skill_file},
        header::Kind,
    },
    sys::{
        env::Env,
        error::{At, Error, Result},
        file, git, http,
        scratch::Scratch,
        task::Task,
        text,
    },
};

/// How far back a base for merging is looked for.
const HISTORY: &str = "--depth=300";
const VERSIONS_TRIED: usize = 40;

/// A skill in a source, before its files are read.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// Its folder, from the top of the source.
    pub inside: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Fetched {
    pub source: Source,
    pub commit: Option<String>,
    pub(super) top: PathBuf,
    /// Deleted when the last clone goes.
    _scratch: Option<Arc<Scratch>>,
    /// Every skill of the whole source by its folder's name, once one has been looked for.
    by_name: Arc<OnceLock<HashMap<String, Offer>>>,
    /// Whether the earlier commits could be fetched, once that has been tried.
    has_history: Arc<OnceLock<bool>>,
}

impl Fetched {
    pub fn new(env: &Env, source: &Source, task: &Task) -> Result<Self> {
        let mut fetched = Self {
            source: source.clone(),
            commit: None,
            top: PathBuf::new(),
            _scratch: None,
            by_name: Arc::default(),
            has_history: Arc::default(),
        };
        match &source.location {
            Location::Path(path) if !path.exists() => {
                return Err(
                    Error::failed(format!("the source {} does not exist", path.display()))
                        .hint("Check the path."),
                );
            }
            Location::Path(path) if path.is_dir() => fetched.top = path.clone(),
            Location::Path(path) if is_skill_file(path) => {
                fetched.top = file::parent(path).to_owned()
            }
            Location::Path(path) => {
                fetched.unpack(&file::read_up_to(path, BYTE_LIMIT).at("read", path)?, path)?
            }
            Location::Download(url) => {
                let name = url
                    .split('?')
                    .next()
                    .unwrap_or_default()
                    .rsplit('/')
                    .next()
                    .unwrap_or_default();
                fetched.unpack(
                    &http::download(url, BYTE_LIMIT, Vec::new(), task)?,
                    name.as_ref(),
                )?;
            }
            Location::Git { url, .. } => {
                task.say(format!("Fetching {source}"));
                fetched.make_scratch(
                    url.trim_end_matches('/')
                        .trim_end_matches(".git")
                        .trim_end_matches('/')
                        .as_ref(),
                )?;
                fetched.clone_shallow(env, task).map_err(|error| {
 error.reworded(|cause| format!("cannot fetch {source}: {cause}")).hint("Check the address and the ref, and that `git clone` works for it without asking for a password.")
})?;
            }
        }
        Ok(fetched)
    }

    /// The folder is named after the source, since a skill at its top may have no other name.
    fn make_scratch(&mut self, name: &Path) -> Result<()> {
        let scratch = Scratch::new()?;
        self.top = scratch
            .path()
            .join(name.file_stem().unwrap_or("skill".as_ref()));
        self._scratch = Some(Arc::new(scratch));
        std::fs::create_dir(&self.top).at("create", &self.top)
    }

    fn unpack(&mut self, bytes: &[u8], name: &Path) -> Result<()> {
        self.make_scratch(name)?;
        match archive::read(bytes, name) {
            Some(tree) => tree?.write(&self.top).at("unpack", name),
            None if name
                .extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("md")) =>
            {
                std::fs::write(self.top.join(SKILL_FILE), bytes).at("unpack", name)
            }
            None => Err(Error::refused(format!(
                "{} is not a zip or tar archive, nor a SKILL.md",
                name.display()
            ))
            .hint("Check the source.")),
        }
    }

    fn git(&self, env: &Env, args: &[&str], task: &Task) -> Result<String> {
        let fixed = [
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.autocrlf=false",
            "-c",
            "protocol.ext.allow=never",
            "--literal-pathspecs",
        ];
        Ok(
            String::from_utf8_lossy(&git::run(env, &self.top, fixed.iter().chain(args), task)?)
                .trim()
                .to_owned(),
        )
    }

    fn fetch(&self, env: &Env, depth: &str, task: &Task) -> Result<String> {
        let Location::Git { url, reference } = &self.source.location else {
            return Err(Error::failed("the source is not a git repository"));
        };
        let wanted = reference.as_deref().unwrap_or("HEAD");
        match self.git(
            env,
            &["fetch", "-q", "--no-tags", depth, "--", url, wanted],
            task,
        ) {
            // A server gives out a commit by its short name only as part of its branches.
            Err(_) if wanted.len() >= 7 && wanted.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                self.git(
                    env,
                    &[
                        "fetch",
                        "-q",
                        "--",
                        url,
                        "+refs/heads/*:refs/remotes/origin/*",
                    ],
                    task,
                )
                .map(|_| wanted.to_owned())
            }
            // A server of plain files cannot cut history short.
            Err(error) if error.message.contains("dumb http") => self
                .git(env, &["fetch", "-q", "--", url, wanted], task)
                .map(|_| "FETCH_HEAD".into()),
            fetched => fetched.map(|_| "FETCH_HEAD".into()),
        }
    }

    fn clone_shallow(&mut self, env: &Env, task: &Task) -> Result<()> {
        self.git(env, &["init", "-q", "--template="], task)?;
        let mut head = self.fetch(env, "--depth=1", task);
        // In a tree URL, a branch with a slash looks like a branch and a folder.
        let mut longer = self.clone();
        while head
            .as_ref()
            .is_err_and(|error| error.message.contains("find remote ref"))
            && let Location::Git {
                reference: Some(reference),
                ..
            } = &mut longer.source.location
            && let Some(next) = longer
                .source
                .subpath
                .iter()
                .next()
                .map(|part| part.to_string_lossy().into_owned())
        {
            *reference = format!("{reference}/{next}");
            longer.source.subpath = longer.source.subpath.iter().skip(1).collect();
            if let Ok(found) = longer.fetch(env, "--depth=1", task) {
                (head, self.source) = (Ok(found), longer.source.clone());
            }
        }
        self.git(env, &["checkout", "-q", "--detach", &head?], task)?;
        self.commit = Some(self.git(env, &["rev-parse", "HEAD"], task)?);
        Ok(())
    }

    /// Every skill in the source, one for each name.
    pub fn offers(&self) -> Result<Vec<Offer>> {
        self.offers_below(&self.source.subpath)
    }

    fn offers_below(&self, inside: &Path) -> Result<Vec<Offer>> {
        let start = self.folder(inside)?;
        let mut offers = Vec::new();
        let mut walk = walkdir::WalkDir::new(&start)
            .max_depth(8)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = walk.next() {
            let Some(entry) = entry
                .ok()
                .filter(|entry| entry.path() == start || entry.file_type().is_dir())
            else {
                continue;
            };
            if entry.depth() > 0
                && [".git", "node_modules"]
                    .iter()
                    .any(|name| entry.file_name() == *name)
            {
                walk.skip_current_dir();
            } else if let Some(path) = file::children(entry.path())
                .into_iter()
                .find(|child| is_skill_file(child))
            {
                walk.skip_current_dir();
                // A link may lead to any file of the user's, so it is not read before it has been checked.
                let header = if path.is_symlink() && !file::resolve(&path).starts_with(&self.top) {
                    Default::default()
                } else {
                    SkillFile::load(&path, Kind::Skill).header
                };
                let name = header
                    .name
                    .unwrap_or_else(|| file::name_of(entry.path()).into_owned());
                offers.push(Offer {
                    name,
                    description: text::one_line(&header.description),
                    inside: file::relative(&self.top, entry.path()),
                });
            }
        }
        offers.sort_by_cached_key(|offer| {
            (
                offer.name.clone(),
                offer.inside.to_string_lossy().starts_with('.'),
                offer.inside.iter().count(),
            )
        });
        offers.dedup_by(|next, kept| next.name == kept.name);
        if offers.is_empty() {
            return Err(Error::refused(format!("{} holds no SKILL.md", self.source))
                .hint("Name the folder of a skill, or one above it."));
        }
        Ok(offers)
    }

    /// A folder of the source, which no link may take out of it.
    pub(super) fn folder(&self, inside: &Path) -> Result<PathBuf> {
        let folder = file::resolve(&self.top.join(inside));
        if !folder.starts_with(&self.top) || !folder.is_dir() {
            return Err(
                Error::refused(format!("the source has no folder {}", inside.display()))
                    .hint(Remedy::ListSource),
            );
        }
        Ok(folder)
    }

    /// The skill that was installed from `inside`, or else the one of its name, if it has moved.
    pub fn find(&self, inside: &Path, name: &str) -> Result<Package> {
        let offer = self
            .offer_at(inside, name)
            .or_else(|| self.offer_named(name))
            .ok_or_else(|| {
                Error::refused(format!("{} no longer holds {name}", self.source))
                    .hint("The installed copy is untouched.")
            })?;
        Package::read(self, &offer)
    }

    /// The skill whose folder is `inside`, or else the one of this name below it.
    fn offer_at(&self, inside: &Path, name: &str) -> Option<Offer> {
        // The whole source is searched only once, by `offer_named`.
        if inside.as_os_str().is_empty() && !self.has_skill_at_top() {
            return None;
        }
        let offers = self.offers_below(inside).ok()?;
        offers
            .into_iter()
            .find(|offer| offer.inside == inside || folder_name(&offer.name) == folder_name(name))
    }

    fn has_skill_at_top(&self) -> bool {
        [SKILL_FILE, "skill.md"]
            .iter()
            .any(|name| self.top.join(name).exists())
    }

    fn offer_named(&self, name: &str) -> Option<Offer> {
        let by_name = self.by_name.get_or_init(|| {
            let offers = self.offers_below("".as_ref()).unwrap_or_default();
            offers
                .into_iter()
                .rev()
                .map(|offer| (folder_name(&offer.name), offer))
                .collect()
        });
        by_name.get(&folder_name(name)).cloned()
    }

    /// The earlier version of a skill that another tool recorded by this hash: git's for the folder, or the lock's.
    pub fn version_with_hash(
        &self,
        env: &Env,
        current: &Package,
        hash: &str,
        task: &Task,
    ) -> Option<Package> {
        let head = self.commit.as_ref()?;
        let inside = current.source.subpath.to_str()?;
        if !self
            .has_history
            .get_or_init(|| self.fetch(env, HISTORY, task).is_ok())
        {
            return None;
        }
        let pathspec = if inside.is_empty() { "." } else { inside };
        let bring_back = |commit: &str, task: &Task| {
            self.git(
                env,
                &[
                    "restore",
                    "-q",
                    "--staged",
                    "--worktree",
                    "--source",
                    commit,
                    "--",
                    pathspec,
                ],
                task,
            )
            .ok()
        };

        let commits = self
            .git(env, &["log", "--format=%H", head, "--", pathspec], task)
            .ok()?;
        let found = commits.lines().take(VERSIONS_TRIED).find_map(|commit| {
            bring_back(commit, task)?;
            let package =
                Package::read(self, &self.offer_at(inside.as_ref(), &current.name)?).ok()?;
            let tree_hash = self
                .git(env, &["rev-parse", &format!("{commit}:{inside}")], task)
                .ok()?;
            (package.hash == hash || tree_hash == hash).then_some(package)
        });
        bring_back(head, &Task::default())?;
        found
    }
}

/// The offers with these names, or in folders of these names.
pub fn pick(offers: &[Offer], names: &[String]) -> Result<Vec<Offer>> {
    let mut by_name = HashMap::default();
    let mut by_folder = HashMap::default();
    for offer in offers.iter().rev() {
        by_name.insert(offer.name.to_ascii_lowercase(), offer);
        for skipped in 0..offer.inside.iter().count() {
            by_folder.insert(
                offer.inside.iter().skip(skipped).collect::<PathBuf>(),
                offer,
            );
        }
    }

    let mut picked = Vec::new();
    let mut seen = HashSet::default();
    for name in names {
        let Some(&offer) = by_name
            .get(&name.to_ascii_lowercase())
            .or_else(|| by_folder.get(Path::new(name)))
        else {
            return Err(
                Error::refused(format!("the source has no skill named {name}"))
                    .hint(Remedy::ChooseFromSource),
            );
        };
        if seen.insert(&offer.inside) {
            picked.push(offer.clone());
        }
    }
    Ok(picked)
}
