//! Bringing a source to this machine, and finding the skills in it. Nothing from it is ever run.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;

use super::{
    archive,
    package::Package,
    source::{Location, Source},
};
use crate::core::{
    change::BYTE_LIMIT,
    skill::{
        file::{SKILL_FILE, SkillFile, is_skill_file},
        header::Kind,
    },
    sys::{
        env::Env,
        error::{At, Error, Result},
        file, git, http,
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
    _scratch: Option<Arc<TempDir>>,
}

impl Fetched {
    pub fn new(env: &Env, source: &Source, task: &Task) -> Result<Self> {
        let mut fetched = Self { source: source.clone(), commit: None, top: PathBuf::new(), _scratch: None };
        match &source.location {
            Location::Path(path) if !path.exists() => {
                return Err(
                    Error::failed(format!("the source {} does not exist", path.display())).hint("Check the path.")
                );
            }
            Location::Path(path) if path.is_dir() => fetched.top = path.clone(),
            Location::Path(path) if is_skill_file(path) => fetched.top = file::parent(path).to_owned(),
            Location::Path(path) => fetched.unpack(&file::read_up_to(path, BYTE_LIMIT).at("read", path)?, path)?,
            Location::Download(url) => {
                let name = url.split('?').next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
                fetched.unpack(&http::download(env, url, BYTE_LIMIT, Vec::new(), task)?, name.as_ref())?;
            }
            Location::Git { url, .. } => {
                task.say(format!("Fetching {source}"));
                fetched
                    .make_scratch(url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/').as_ref())?;
                fetched.clone_shallow(env, task).map_err(|error| Error {
                    message: format!("cannot fetch {source}: {error}"),
                    hint: Some("Check the address and the ref, and that `git clone` works for it without asking for a password.".into()),
                    ..error
                })?;
            }
        }
        Ok(fetched)
    }

    /// The folder is named after the source, since a skill at its top may have no other name.
    fn make_scratch(&mut self, name: &Path) -> Result<()> {
        let scratch =
            tempfile::Builder::new().prefix("skilldeck-").tempdir().at("create", Path::new("a temporary folder"))?;
        self.top = file::resolve(scratch.path()).join(name.file_stem().unwrap_or("skill".as_ref()));
        self._scratch = Some(Arc::new(scratch));
        std::fs::create_dir(&self.top).at("create", &self.top)
    }

    fn unpack(&mut self, bytes: &[u8], name: &Path) -> Result<()> {
        self.make_scratch(name)?;
        match archive::read(bytes, name) {
            Some(tree) => tree?.write(&self.top).at("unpack", name),
            None if name.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")) => {
                std::fs::write(self.top.join(SKILL_FILE), bytes).at("unpack", name)
            }
            None => Err(Error::refused(format!("{} is not a zip or tar archive, nor a SKILL.md", name.display()))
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
        Ok(String::from_utf8_lossy(&git::run(env, &self.top, fixed.iter().chain(args), task)?).trim().to_owned())
    }

    fn fetch(&self, env: &Env, depth: &str, task: &Task) -> Result<String> {
        let Location::Git { url, reference } = &self.source.location else {
            return Err(Error::failed("the source is not a git repository"));
        };
        let wanted = reference.as_deref().unwrap_or("HEAD");
        match self.git(env, &["fetch", "-q", "--no-tags", depth, "--", url, wanted], task) {
            // A server gives out a commit by its short name only as part of its branches.
            Err(_) if wanted.len() >= 7 && wanted.bytes().all(|byte| byte.is_ascii_hexdigit()) => self
                .git(env, &["fetch", "-q", "--", url, "+refs/heads/*:refs/remotes/origin/*"], task)
                .map(|_| wanted.to_owned()),
            // A server of plain files cannot cut history short.
            Err(error) if error.message.contains("dumb http") => {
                self.git(env, &["fetch", "-q", "--", url, wanted], task).map(|_| "FETCH_HEAD".into())
            }
            fetched => fetched.map(|_| "FETCH_HEAD".into()),
        }
    }

    fn clone_shallow(&mut self, env: &Env, task: &Task) -> Result<()> {
        self.git(env, &["init", "-q", "--template="], task)?;
        let mut head = self.fetch(env, "--depth=1", task);
        // In a tree URL, a branch with a slash looks like a branch and a folder.
        let mut longer = self.clone();
        while head.as_ref().is_err_and(|error| error.message.contains("find remote ref"))
            && let Location::Git { reference: Some(reference), .. } = &mut longer.source.location
            && let Some(next) = longer.source.subpath.iter().next().map(|part| part.to_string_lossy().into_owned())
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
        let start = self.folder(&self.source.subpath)?;
        let mut offers = Vec::new();
        let mut walk = walkdir::WalkDir::new(&start).max_depth(8).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let Some(entry) = entry.ok().filter(|entry| entry.path() == start || entry.file_type().is_dir()) else {
                continue;
            };
            if entry.depth() > 0 && [".git", "node_modules"].iter().any(|name| entry.file_name() == *name) {
                walk.skip_current_dir();
            } else if let Some(path) = file::children(entry.path()).into_iter().find(|child| is_skill_file(child)) {
                walk.skip_current_dir();
                // A link may lead to any file of the user's, so it is not read before it has been checked.
                let header = if path.is_symlink() && !file::resolve(&path).starts_with(&self.top) {
                    Default::default()
                } else {
                    SkillFile::load(&path, Kind::Skill).header
                };
                let name = header.name.unwrap_or_else(|| file::name_of(entry.path()).into_owned());
                offers.push(Offer {
                    name,
                    description: text::one_line(&header.description),
                    inside: file::relative(&self.top, entry.path()),
                });
            }
        }
        offers.sort_by_cached_key(|offer| {
            (offer.name.clone(), offer.inside.to_string_lossy().starts_with('.'), offer.inside.iter().count())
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
            return Err(Error::refused(format!("the source has no folder {}", inside.display()))
                .hint("`skilldeck add --list` shows what it holds."));
        }
        Ok(folder)
    }

    /// The skill that was installed from `inside`, or else the one of its name, if it has moved.
    pub fn find(&self, inside: &Path, name: &str) -> Result<Package> {
        let search = |subpath: &Path| {
            Self { source: Source { subpath: subpath.to_owned(), ..self.source.clone() }, ..self.clone() }
                .offers()
                .unwrap_or_default()
        };
        let is_it = |offer: &Offer| super::package::folder_name(&offer.name) == super::package::folder_name(name);
        let in_place = search(inside).into_iter().find(|offer| offer.inside == inside || is_it(offer));
        let offer = in_place.or_else(|| search("".as_ref()).into_iter().find(is_it));
        Package::read(
            self,
            &offer.ok_or_else(|| {
                Error::refused(format!("{} no longer holds {name}", self.source))
                    .hint("The installed copy is untouched.")
            })?,
        )
    }

    /// The earlier version of a skill that another tool recorded by this hash: git's for the folder, or the lock's.
    pub fn version_with_hash(&self, env: &Env, current: &Package, hash: &str, task: &Task) -> Option<Package> {
        let (head, inside) = (self.commit.as_ref()?, current.source.subpath.to_str()?);
        self.fetch(env, HISTORY, task).ok()?;
        let commits = self
            .git(env, &["log", "--format=%H", head, "--", if inside.is_empty() { "." } else { inside }], task)
            .ok()?;
        let found = commits.lines().take(VERSIONS_TRIED).find_map(|commit| {
            self.git(env, &["checkout", "-q", "--detach", commit], task).ok()?;
            let package = self.find(inside.as_ref(), &current.name).ok()?;
            (package.hash == hash || self.git(env, &["rev-parse", &format!("{commit}:{inside}")], task).ok()? == hash)
                .then_some(package)
        });
        self.git(env, &["checkout", "-q", "--detach", head], &Task::default()).ok()?;
        found
    }
}

/// The offers with these names.
pub fn pick(offers: &[Offer], names: &[String]) -> Result<Vec<Offer>> {
    let one = |name: &String| {
        let found = offers
            .iter()
            .find(|offer| offer.name.eq_ignore_ascii_case(name))
            .or_else(|| offers.iter().find(|offer| offer.inside.ends_with(name)));
        found.cloned().ok_or_else(|| {
            Error::refused(format!("the source has no skill named {name}")).hint("--list shows what it holds.")
        })
    };
    let mut picked = names.iter().map(one).collect::<Result<Vec<_>>>()?;
    picked.dedup();
    Ok(picked)
}
