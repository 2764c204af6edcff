//! The ways to name where a skill comes from.

use std::{
    ffi::OsStr,
    fmt,
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::core::sys::{
    env::Env,
    error::{Error, Result},
    file, http, secret, stored_path,
    text::regex,
};

/// A repository on GitHub, or a page of it. It captures `owner/repo`, the ref and the path inside.
const GITHUB_PAGE: &str = r"^(?:https?://)?(?:www\.)?github\.com/([^/]+/[^/]+?)(?:\.git)?(?:/(?:tree|blob)/([^/]+)(?:/(.*))?)?/?$";
/// A page of a repository on any GitLab server. It captures the repository's address, the ref and
/// the path inside.
const GITLAB_PAGE: &str = r"^(https?://.+?)(?:\.git)?/-/(?:tree|blob)/([^/]+)(?:/(.*))?$";
/// The address of an archive or of a Markdown file.
const DOWNLOAD_URL: &str = r"(?i)^https?://.+/.*\.(?:zip|skill|tar|tgz|tar\.gz|md)$";
/// A site's index of skills, or the folder of one of them, whose name it captures.
const SITE_PAGE: &str =
    r"^https?://.+/\.well-known/(?:agent-)?skills(?:/index\.json|/([a-z0-9-]+))?/?$";
/// GitHub's short form, `owner/repo/folder@skill`. It captures `owner/repo`, and the folder and
/// the skill, which may be left out.
const GITHUB_SHORTHAND: &str =
    r"^(?:github:)?([A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?(?:/([^@]*))?(?:@([^/@]+))?$";
/// Any other address that git takes: `scheme://…`, `user@server:path` or `server.domain:path`.
const GIT_URL: &str =
    r"^(?:(?:https?|ssh|git|file)://[^-]|[\w.]+@\w[\w.-]*:[^:]|\w[\w-]*(?:\.[\w-]+)+:[^:])";

/// The place that a source is fetched from.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Location {
    /// A folder, a SKILL.md or an archive on this machine.
    Path(#[serde(with = "stored_path")] PathBuf),
    Git {
        url: String,
        /// The branch, tag or commit, or `None` for the default branch.
        reference: Option<String>,
    },
    /// The address of an archive or a SKILL.md.
    Download(String),
    /// The address of a site that lists skills under `.well-known`.
    Site(String),
}

impl Location {
    /// The site that an address belongs to, which may be that of its index. A query stays.
    pub fn site(url: &str) -> Self {
        let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let base = path.split("/.well-known/").next().unwrap_or(path);
        Self::Site(format!("{}{query}", base.trim_end_matches('/')))
    }

    /// Whether a secret part of its address was dropped when it was stored, so that it cannot be fetched again.
    pub fn is_incomplete(&self) -> bool {
        match self {
            Self::Path(_) => false,
            Self::Git { url, .. } | Self::Download(url) | Self::Site(url) => {
                secret::has_hidden_part(url)
            }
        }
    }

    /// The same repository at another branch, tag or commit. Any other location stays as it is.
    pub fn at_reference(&self, reference: &str) -> Self {
        match self {
            Self::Git { url, .. } => Self::Git {
                url: url.clone(),
                reference: Some(reference.to_owned()),
            },
            _ => self.clone(),
        }
    }

    /// Whether it lies on this machine, so that no other can fetch it.
    pub fn is_local(&self) -> bool {
        match self {
            Self::Path(_) => true,
            Self::Git { url, .. } => url.starts_with("file:") || !regex!(GIT_URL).is_match(url),
            Self::Download(_) | Self::Site(_) => false,
        }
    }

    /// A short name for lists: `owner/repo` on GitHub, and otherwise the address without its scheme, or the path.
    pub fn label(&self, env: &Env) -> String {
        match Source::at(self.clone()).without_credentials().location {
            Self::Path(path) => env.short(&path),
            Self::Git { url, .. } | Self::Download(url) | Self::Site(url) => {
                match path_of_file_url(&url) {
                    Some(path) => env.short(Path::new(path.trim_end_matches("/.git"))),
                    None => regex!(r"^(?:\w+://)?(?:git@)?(?:github\.com[/:])?|\.git$")
                        .replace_all(&url, "")
                        .into_owned(),
                }
            }
        }
    }
}

/// Where skills come from: a location, and the part of it that is meant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub location: Location,
    /// The folder to look in; empty for the whole source.
    #[serde(with = "stored_path")]
    pub subpath: PathBuf,
    /// The one skill that the source names, as in `owner/repo@skill`.
    pub skill: Option<String>,
}

impl Source {
    pub fn at(location: Location) -> Self {
        Self {
            location,
            subpath: PathBuf::new(),
            skill: None,
        }
    }

    /// Reads a source from the command line, where a path may be any bytes.
    pub fn from_argument(env: &Env, written: &OsStr) -> Result<Self> {
        match written.to_str() {
            Some(text) => Self::parse(env, text),
            None => Ok(Self::local(&env.expand(written))),
        }
    }

    /// Reads a source as a person writes it: a path, or an address with an optional `#ref@skill`.
    pub fn parse(env: &Env, written: &str) -> Result<Self> {
        let written = written.trim();
        if written.is_empty() || written.starts_with('-') || written.contains(char::is_control) {
            return Err(not_a_source(written));
        }

        let (address, fragment) = written.split_once('#').unwrap_or((written, ""));
        let is_git_file_url =
            address.starts_with("file://") && address.trim_end_matches('/').ends_with(".git");
        if !is_git_file_url && let Some(path) = path_of_file_url(written) {
            return Ok(Self::local(&env.expand(path)));
        }
        let path = env.expand(written);
        if written.starts_with(['/', '.', '~']) || path.exists() {
            return Ok(Self::local(&path));
        }

        let mut source = parse_remote(address).ok_or_else(|| not_a_source(written))?;
        source.apply_fragment(fragment);
        source.checked()
    }

    fn local(path: &Path) -> Self {
        Self::at(Location::Path(file::resolve(path)))
    }

    /// Takes a repository's ref and skill from `ref@skill`, where either may be left out.
    fn apply_fragment(&mut self, fragment: &str) {
        let Location::Git { reference, .. } = &mut self.location else {
            return;
        };
        let (named_reference, named_skill) = fragment.split_once('@').unwrap_or((fragment, ""));
        if !named_reference.is_empty() {
            *reference = Some(named_reference.to_owned());
        }
        if !named_skill.is_empty() {
            self.skill = Some(named_skill.to_owned());
        }
    }

    /// Refuses a source that could be taken for an option, leave its folder, or travel unprotected.
    pub fn checked(self) -> Result<Self> {
        if !file::stays_inside(&self.subpath) {
            let message = format!("the path {} leaves the source", self.subpath.display());
            return Err(Error::refused(message).hint("Name a folder inside it."));
        }
        match &self.location {
            Location::Git { url, reference } if could_mislead_git(url, reference.as_deref()) => {
                Err(not_a_source(&self.to_string()))
            }
            Location::Site(url) if url.contains('?') => {
                let error = Error::refused(format!(
                    "{self} has a query, which a site's other addresses would lack"
                ));
                Err(error.hint(
                    "Give the site's address without it, or that of one archive or SKILL.md.",
                ))
            }
            Location::Download(url) | Location::Site(url)
                if !url.starts_with("https://") && !http::is_loopback(url) =>
            {
                Err(Error::refused(format!("{self} is not https")).hint("Use an https address."))
            }
            _ => Ok(self),
        }
    }

    /// The same place at any version, for telling whether two sources are one.
    pub fn without_reference(&self) -> Self {
        match &self.location {
            Location::Git { url, .. } => Self {
                location: Location::Git {
                    url: url.clone(),
                    reference: None,
                },
                ..self.clone()
            },
            Location::Path(path) => Self::at(Location::Path(path.join(&self.subpath))),
            // Addresses that differ only in their tokens are the same source.
            Location::Download(url) => Self {
                location: Location::Download(secret::without_hidden_part(url).to_owned()),
                ..self.clone()
            },
            Location::Site(_) => self.clone(),
        }
    }

    /// The same source without a password or token in its address, and so fit to be written down.
    pub fn without_credentials(&self) -> Self {
        let mut source = self.clone();
        if let Location::Git { url, .. } | Location::Download(url) | Location::Site(url) =
            &mut source.location
        {
            *url = secret::harmless_address(url);
        }
        source
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.without_credentials().location {
            Location::Path(path) => write!(f, "{}", path.display())?,
            Location::Git {
                url,
                reference: Some(reference),
            } => write!(f, "{url}#{reference}")?,
            Location::Git { url, .. } | Location::Download(url) | Location::Site(url) => {
                f.write_str(url)?
            }
        }
        if !self.subpath.as_os_str().is_empty() {
            write!(f, " ({})", self.subpath.display())?;
        }
        Ok(())
    }
}

/// The folder that a path inside a repository means. The path may name the SKILL.md itself.
pub fn subpath_of(written: &str) -> PathBuf {
    written
        .trim_end_matches("SKILL.md")
        .trim_matches('/')
        .into()
}

/// Whether git could take an address or a ref for an option, a remote helper or a refspec.
fn could_mislead_git(url: &str, reference: Option<&str>) -> bool {
    // Between brackets, `::` is part of an IPv6 address.
    let names_helper = url.contains("::") && !url.contains('[');
    let is_option_or_refspec =
        reference.is_some_and(|name| name.starts_with(['-', '+']) || name.contains(':'));
    url.starts_with('-') || names_helper || is_option_or_refspec
}

fn not_a_source(written: &str) -> Error {
    Error::refused(format!("\"{written}\" is not a source")).hint(
        "Give a folder or archive that exists, owner/repo, a git URL, or the https URL of a site, an archive or a SKILL.md.",
    )
}

/// The path in `file://…`, which is percent-encoded, or in `file:…`, which is not.
fn path_of_file_url(written: &str) -> Option<String> {
    if let Some(rest) = written.strip_prefix("file://") {
        let path = rest.strip_prefix("localhost").unwrap_or(rest);
        return Some(percent_decoded(path));
    }
    written.strip_prefix("file:").map(str::to_owned)
}

/// Reads the address of a repository or a download. The first form that fits counts.
fn parse_remote(address: &str) -> Option<Source> {
    let without_query = address.split('?').next().unwrap_or_default();

    if let Some(parts) = regex!(GITHUB_PAGE).captures(without_query) {
        let url = format!("https://github.com/{}.git", &parts[1]);
        return Some(git_source(url, parts.get(2), parts.get(3)));
    }
    if let Some(parts) = regex!(GITLAB_PAGE).captures(without_query) {
        let url = format!("{}.git", &parts[1]);
        return Some(git_source(url, parts.get(2), parts.get(3)));
    }
    if regex!(DOWNLOAD_URL).is_match(without_query) {
        return Some(Source::at(Location::Download(address.to_owned())));
    }
    if let Some(parts) = regex!(SITE_PAGE).captures(without_query) {
        return Some(Source {
            skill: parts.get(1).map(|name| name.as_str().to_owned()),
            ..Source::at(Location::site(address))
        });
    }
    if let Some(project) = address.strip_prefix("gitlab:") {
        let project = project.trim_end_matches(".git");
        let url = format!("https://gitlab.com/{project}.git");
        return Some(git_source(url, None, None));
    }
    if let Some(parts) = regex!(GITHUB_SHORTHAND).captures(address) {
        let url = format!("https://github.com/{}.git", &parts[1]);
        return Some(Source {
            skill: parts.get(3).map(|name| name.as_str().to_owned()),
            ..git_source(url, None, parts.get(2))
        });
    }
    if regex!(GIT_URL).is_match(address) {
        return Some(git_source(address.to_owned(), None, None));
    }
    None
}

/// A repository, with the ref and the path that were matched in its percent-encoded address.
fn git_source(url: String, reference: Option<regex::Match>, path: Option<regex::Match>) -> Source {
    let reference = reference.map(|found| percent_decoded(found.as_str()));
    let subpath = match path {
        Some(found) => subpath_of(&percent_decoded(found.as_str())),
        None => PathBuf::new(),
    };
    Source {
        location: Location::Git { url, reference },
        subpath,
        skill: None,
    }
}

fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
