//! Bringing a source to this machine. Nothing from it is ever run.

pub mod cache;
pub mod git_clone;
mod history;
mod many;
mod offers;
mod past_skills;
mod site;
mod submodules;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use jiff::Timestamp;

use self::git_clone::GitClone;
pub use self::{
    git_clone::Depth,
    history::{Commits, latest_release},
    many::FetchedSources,
    past_skills::PastFile,
};
use super::{Location, Source, archive};
use crate::core::{
    files::{BYTE_LIMIT, Reading},
    skill::{
        file::{SKILL_FILE, is_skill_file},
        repository::find::Contents,
    },
    source::fetch::git::Checkout,
    sys::{
        env::Env,
        error::{At, Error, Result},
        file, git, http,
        monitor::Monitor,
        remedy::Remedy,
        scratch::Scratch,
    },
};

/// A source whose files are on this machine: in place for a folder, and otherwise as a copy.
#[derive(Debug, Clone)]
pub struct Fetched {
    pub source: Source,
    /// The commit that is checked out, where the source is a repository.
    pub commit: Option<String>,
    /// When it was fetched, if it is a copy that was kept from earlier.
    pub kept_since: Option<Timestamp>,
    /// The parts of the source that could not be fetched.
    pub gaps: Vec<Gap>,
    /// For a site, the digest of each skill by its name.
    pub site_digests: BTreeMap<String, String>,
    pub(super) env: Arc<Env>,
    /// The folder that holds the whole source.
    top: PathBuf,
    /// The scratch folder around a fresh copy. It is deleted when the last clone goes.
    scratch: Option<Arc<Scratch>>,
    /// The repository of a fresh copy, which can give earlier versions too.
    repository: Option<Arc<GitClone>>,
    /// The earlier commit that was looked at last.
    past: Arc<Mutex<Option<Self>>>,
    /// The skills of the whole source, once they have been looked for.
    whole: Arc<OnceLock<Contents>>,
}

/// A folder of a source that could not be fetched.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Gap {
    /// The folder, from the top of the source.
    #[serde(with = "crate::core::sys::stored_path")]
    pub inside: PathBuf,
    /// A sentence that names it and says why.
    pub sentence: String,
}

impl Fetched {
    /// Fetches a source: it clones, downloads or unpacks it, as its location needs.
    pub fn new(env: &Env, source: &Source, depth: Depth, monitor: &Monitor) -> Result<Self> {
        if source.location.is_incomplete() {
            let message = format!(
                "{source} cannot be fetched again, since a part of its query might be a secret and was not kept"
            );
            return Err(Error::refused(message).hint("Install it again from the whole address."));
        }
        let mut fetched = Self::in_folder(env, source, PathBuf::new());
        match &source.location {
            Location::Path(path) => fetched.open_path(path)?,
            Location::Download(url) => fetched.download(url, monitor)?,
            Location::Site(url) => fetched.download_site(url, monitor)?,
            Location::Git { url, reference } => {
                monitor.say(format!("Fetching {source}"));
                if let Err(error) = fetched.clone_repository(url, depth, monitor) {
                    monitor.check()?;
                    // A plain web address may be a repository's or a site's.
                    let may_be_site =
                        url.starts_with("http") && !url.ends_with(".git") && reference.is_none();
                    if may_be_site && let Ok(site) = Self::as_site(env, source, url, depth, monitor)
                    {
                        return Ok(site);
                    }
                    return Err(cannot_fetch(source, error));
                }
            }
        }
        fetched.note_empty_submodules();
        Ok(fetched)
    }

    /// Fetches a source as the site that its address belongs to.
    fn as_site(
        env: &Env,
        source: &Source,
        url: &str,
        depth: Depth,
        monitor: &Monitor,
    ) -> Result<Self> {
        let site = Source {
            location: Location::site(url),
            ..source.clone()
        };
        Self::new(env, &site.checked()?, depth, monitor)
    }

    /// A source whose files already lie in a folder.
    fn in_folder(env: &Env, source: &Source, top: PathBuf) -> Self {
        Self {
            source: source.clone(),
            commit: None,
            kept_since: None,
            gaps: Vec::new(),
            site_digests: BTreeMap::new(),
            env: Arc::new(env.clone()),
            top,
            scratch: None,
            repository: None,
            past: Arc::default(),
            whole: Arc::default(),
        }
    }

    /// A source of which an agent holds a copy in this folder.
    pub fn held_in(env: &Env, source: &Source, folder: &Path) -> Self {
        let mut held = Self::in_folder(env, source, file::resolve(folder));
        if matches!(source.location, Location::Git { .. }) {
            let git_folder = folder.join(".git");
            let changed = git_folder
                .metadata()
                .or_else(|_| folder.metadata())
                .and_then(|metadata| metadata.modified());
            held.kept_since = changed.ok().and_then(|time| time.try_into().ok());
            if git_folder.exists()
                && let Some(checkout) = Checkout::around(env, &held.top)
            {
                held.commit = checkout.commit_named("HEAD").ok();
            }
        }
        held.note_empty_submodules();
        held
    }

    /// Whether a link in the source may bring this real path into a skill.
    ///
    /// A path outside the source is allowed only where the source is a folder in the user's own repository, and git
    /// tracks both the link and its target.
    pub(super) fn may_read(&self, link: &Path, real: &Path) -> bool {
        if let Ok(inside) = real.strip_prefix(&self.top) {
            return inside.iter().all(|name| Reading::AllButGit.takes(name));
        }
        let is_in_own_repository = git::top_of(&self.top).is_some_and(|top| real.starts_with(top));
        self.is_in_place()
            && is_in_own_repository
            && git::tracks(&self.env, link)
            && git::tracks(&self.env, real)
    }

    /// Whether it is a folder of the user's, which is read where it lies.
    pub(super) fn is_in_place(&self) -> bool {
        matches!(&self.source.location, Location::Path(path) if path.starts_with(&self.top))
    }

    /// The real path of a folder of the source, which no link may take out of it.
    pub(super) fn folder(&self, inside: &Path) -> Result<PathBuf> {
        let folder = file::resolve(&self.top.join(inside));
        if !folder.starts_with(&self.top) || !folder.is_dir() {
            let message = format!("the source has no folder {}", inside.display());
            return Err(Error::refused(message).hint(Remedy::ListSource));
        }
        Ok(folder)
    }

    fn open_path(&mut self, path: &Path) -> Result<()> {
        if !path.exists() {
            let message = format!("the source {} does not exist", path.display());
            return Err(Error::failed(message).hint("Check the path."));
        }
        if path.is_dir() {
            self.top = path.to_owned();
        } else if is_skill_file(path) {
            self.top = file::parent(path).to_owned();
        } else {
            let bytes = file::read_up_to(path, BYTE_LIMIT).at("read", path)?;
            self.unpack(&bytes, path)?;
        }
        Ok(())
    }

    fn download(&mut self, url: &str, monitor: &Monitor) -> Result<()> {
        let without_query = url.split('?').next().unwrap_or_default();
        let file_name = without_query.rsplit('/').next().unwrap_or_default();
        let bytes = http::download(url, BYTE_LIMIT, Vec::new(), monitor)?;
        self.unpack(&bytes, Path::new(file_name))
    }

    /// Writes an archive's files, or a lone Markdown file as a SKILL.md, to a scratch folder.
    fn unpack(&mut self, bytes: &[u8], name: &Path) -> Result<()> {
        self.make_scratch(name)?;
        if let Some(tree) = archive::read(bytes, name) {
            return tree?.write(&self.top).at("unpack", name);
        }

        let is_markdown = name
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("md"));
        if !is_markdown {
            let message = format!(
                "{} is not a zip or tar archive, nor a SKILL.md",
                name.display()
            );
            return Err(Error::refused(message).hint("Check the source."));
        }
        fs::write(self.top.join(SKILL_FILE), bytes).at("unpack", name)
    }

    /// Makes an empty scratch folder the top of the source.
    ///
    /// The folder is named after the source, since a skill at its top may have no other name.
    fn make_scratch(&mut self, source_name: &Path) -> Result<()> {
        let scratch = Scratch::new()?;
        let folder_name = source_name.file_stem().unwrap_or("skill".as_ref());
        self.top = scratch.path().join("newest").join(folder_name);
        self.scratch = Some(Arc::new(scratch));
        fs::create_dir_all(&self.top).at("create", &self.top)
    }
}

fn cannot_fetch(source: &Source, error: Error) -> Error {
    if !error.is_failure() {
        return error;
    }
    error
        .reworded(|cause| format!("cannot fetch {source}: {cause}"))
        .hint("Check the address and the ref, and that `git clone` works for it without asking for a password.")
}
