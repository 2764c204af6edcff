//! Bringing a source to this machine, and finding the skills in it. Nothing from it is ever run.

mod offers;
mod repository;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use foldhash::HashMap;

pub use self::offers::{Offer, pick};
use super::{
    archive,
    source::{Location, Source},
};
use crate::core::{
    change::BYTE_LIMIT,
    remedy::Remedy,
    skill::file::{SKILL_FILE, is_skill_file},
    sys::{
        env::Env,
        error::{At, Error, ErrorKind, Result},
        file, http,
        scratch::Scratch,
        task::Task,
    },
};

/// A source whose files are on this machine: in place for a folder, and otherwise as a copy.
#[derive(Debug, Clone)]
pub struct Fetched {
    pub source: Source,
    /// The commit that is checked out, where the source is a repository.
    pub commit: Option<String>,
    /// The folder that holds the whole source.
    top: PathBuf,
    /// The scratch folder around a copy. It is deleted when the last clone goes.
    _scratch: Option<Arc<Scratch>>,
    /// Every skill of the whole source by its folder's name, once one has been looked for.
    offers_by_name: Arc<OnceLock<HashMap<String, Offer>>>,
    /// Whether the earlier commits could be fetched, once that has been tried.
    has_history: Arc<OnceLock<bool>>,
}

impl Fetched {
    /// Fetches a source: it clones, downloads or unpacks it, as its location needs.
    pub fn new(env: &Env, source: &Source, task: &Task) -> Result<Self> {
        let mut fetched = Self {
            source: source.clone(),
            commit: None,
            top: PathBuf::new(),
            _scratch: None,
            offers_by_name: Arc::default(),
            has_history: Arc::default(),
        };
        match &source.location {
            Location::Path(path) => fetched.open_path(path)?,
            Location::Download(url) => fetched.download(url, task)?,
            Location::Git { url, .. } => {
                task.say(format!("Fetching {source}"));
                fetched.make_scratch(repository_name(url))?;
                fetched
                    .clone_shallow(env, task)
                    .map_err(|error| cannot_fetch(source, error))?;
            }
        }
        Ok(fetched)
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

    fn download(&mut self, url: &str, task: &Task) -> Result<()> {
        let without_query = url.split('?').next().unwrap_or_default();
        let file_name = without_query.rsplit('/').next().unwrap_or_default();
        let bytes = http::download(url, BYTE_LIMIT, Vec::new(), task)?;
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
        self.top = scratch.path().join(folder_name);
        self._scratch = Some(Arc::new(scratch));
        fs::create_dir(&self.top).at("create", &self.top)
    }
}

/// A repository's address without `.git`, as a path whose last part is the repository's name.
fn repository_name(url: &str) -> &Path {
    let bare_url = url
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .trim_end_matches('/');
    Path::new(bare_url)
}

fn cannot_fetch(source: &Source, error: Error) -> Error {
    if error.kind == ErrorKind::Cancelled {
        return error;
    }
    error
        .reworded(|cause| format!("cannot fetch {source}: {cause}"))
        .hint("Check the address and the ref, and that `git clone` works for it without asking for a password.")
}
