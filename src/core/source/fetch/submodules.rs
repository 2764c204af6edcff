//! A repository's submodules. Each is fetched like a source of its own, since git's own command would follow wherever
//! the repository points it.

use std::path::{Path, PathBuf};

use super::{Depth, Fetched, Gap, git_clone, git_clone::GitClone};
use crate::core::{
    source::{Location, Source},
    sys::{
        error::{Error, Result},
        file, git, http,
        monitor::Monitor,
        text,
    },
};

/// The most submodules that are fetched for one source, nested ones included.
const SUBMODULE_LIMIT: usize = 50;

/// What `.gitmodules` says of one submodule.
struct Submodule {
    folder: PathBuf,
    url: String,
}

impl Fetched {
    /// Fetches the submodules that touch the source's folder. One that fails becomes a gap.
    pub(super) fn fetch_submodules(&mut self, url: &str, monitor: &Monitor) -> Result<()> {
        let wanted_folder = self.top.join(&self.source.subpath);
        let mut parents = vec![(self.top.clone(), url.to_owned())];
        let mut tried = 0;
        while let Some((parent, parent_url)) = parents.pop() {
            for submodule in self.empty_submodules_of(&parent) {
                if !submodule.folder.starts_with(&wanted_folder)
                    && !wanted_folder.starts_with(&submodule.folder)
                {
                    continue;
                }
                tried += 1;
                let url = resolve_url(&parent_url, &submodule.url);
                let outcome = if tried > SUBMODULE_LIMIT {
                    Err(Error::refused(format!("only {SUBMODULE_LIMIT} are")))
                } else {
                    self.fetch_submodule(&parent, &submodule.folder, &url, monitor)
                };
                monitor.check()?;
                match outcome {
                    Ok(()) => parents.push((submodule.folder, url)),
                    Err(error) => {
                        file::remove_own_folder(&submodule.folder.join(".git")).ok();
                        self.add_gap(
                            &submodule.folder,
                            &format!("was not fetched: {}", text::one_line(&error.message)),
                        );
                    }
                }
            }
        }
        Ok(())
    }

    fn fetch_submodule(
        &self,
        parent: &Path,
        folder: &Path,
        url: &str,
        monitor: &Monitor,
    ) -> Result<()> {
        let source = Source::at(Location::Git {
            url: url.to_owned(),
            reference: None,
        })
        .checked()?;
        if !self.may_fetch_submodule(&source.location, url) {
            return Err(Error::refused("it lies on this machine"));
        }
        let link = format!("HEAD:{}", file::relative(parent, folder).display());
        let printed = git_clone::run(
            &self.env,
            parent,
            &["rev-parse", "--verify", &link],
            monitor,
        )?;
        let commit = String::from_utf8_lossy(&printed).trim().to_owned();

        monitor.say(format!("Fetching {source}"));
        let repository = GitClone::create(&self.env, folder, url, monitor)?;
        repository.check_out(&repository.fetch(&commit, Depth::Newest, monitor)?, monitor)
    }

    /// Whether a submodule's address is safe to fetch. Only a source on this machine may point to this machine, and to
    /// a local path only if git's `protocol.file.allow` is `always`.
    fn may_fetch_submodule(&self, location: &Location, url: &str) -> bool {
        let Location::Git { url: own_url, .. } = &self.source.location else {
            return false;
        };
        if location.is_local() {
            let args = ["config", "protocol.file.allow"];
            let setting = git::run_in_own(&self.env, Path::new("/"), &args, &Monitor::default());
            return self.source.location.is_local()
                && setting.is_ok_and(|value| value.trim_ascii() == b"always");
        }
        !http::is_loopback(url) || http::is_loopback(own_url) || self.source.location.is_local()
    }

    /// Makes a gap of each submodule that is empty for no known reason, as in an archive or a plain clone.
    pub(super) fn note_empty_submodules(&mut self) {
        for submodule in self.empty_submodules_of(&self.top) {
            let is_known = self
                .gaps
                .iter()
                .any(|gap| self.top.join(&gap.inside) == submodule.folder);
            if !is_known {
                self.add_gap(&submodule.folder, "is empty");
            }
        }
    }

    fn add_gap(&mut self, folder: &Path, words: &str) {
        let inside = file::relative(&self.top, folder);
        let sentence = format!(
            "The submodule {} {}.",
            inside.display(),
            words.trim_end_matches('.')
        );
        self.gaps.push(Gap { inside, sentence });
    }

    /// The submodules that a repository declares, and whose folders are there and empty.
    fn empty_submodules_of(&self, parent: &Path) -> Vec<Submodule> {
        let list = parent.join(".gitmodules");
        if !list.is_file() || list.is_symlink() {
            return Vec::new();
        }
        let settings = git::settings_in(&self.env, &list);

        let mut submodules = Vec::new();
        for (key, path) in &settings {
            let folder = parent.join(path);
            if let Some(section) = key.strip_suffix(".path")
                && let Some(url) = settings.get(format!("{section}.url").as_str())
                && file::stays_inside(Path::new(path))
                && file::resolve(&folder) == folder
                && folder.is_dir()
                && file::children(&folder).is_empty()
            {
                submodules.push(Submodule {
                    folder,
                    url: url.clone(),
                });
            }
        }
        submodules
    }
}

/// A submodule's address, which may be written from that of its parent.
fn resolve_url(parent: &str, written: &str) -> String {
    if !written.starts_with("./") && !written.starts_with("../") {
        return written.to_owned();
    }
    let mut base = parent
        .trim_end_matches('/')
        .trim_end_matches("/.git")
        .to_owned()
        + "/";
    let mut rest = written.trim_start_matches("./");
    while let Some(shorter) = rest.strip_prefix("../") {
        let without_last = base
            .trim_end_matches(['/', ':'])
            .trim_end_matches(|sign| sign != '/' && sign != ':');
        base = without_last.to_owned();
        rest = shorter;
    }
    base + rest
}

#[cfg(test)]
mod tests {
    use super::resolve_url;

    #[test]
    fn a_relative_address_starts_from_its_parent() {
        assert_eq!(
            resolve_url("https://host/a/b.git", "../c.git"),
            "https://host/a/c.git"
        );
        assert_eq!(resolve_url("git@host:a/b.git", "../../x/c"), "git@host:x/c");
        assert_eq!(resolve_url("https://host/a/b", "./c"), "https://host/a/b/c");
    }
}
