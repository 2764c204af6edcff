//! The ways to name where a skill comes from.

use std::{
    ffi::OsStr,
    fmt,
    path::{Component, Path, PathBuf},
};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::core::sys::{
    env::Env,
    error::{Error, Result},
    file, http, stored_path,
    text::regex,
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Location {
    /// A folder, a SKILL.md or an archive.
    Path(#[serde(with = "stored_path")] PathBuf),
    Git {
        url: String,
        reference: Option<String>,
    },
    /// An archive or a SKILL.md.
    Download(String),
}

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

    /// A source from the command line, where a path may be any bytes.
    pub fn from_argument(env: &Env, written: &OsStr) -> Result<Self> {
        match written.to_str() {
            Some(text) => Self::parse(env, text),
            None => Ok(Self::at(Location::Path(file::resolve(
                &env.expand(written),
            )))),
        }
    }

    pub fn parse(env: &Env, written: &str) -> Result<Self> {
        let written = written.trim();
        let local = |path: &str| Ok(Self::at(Location::Path(file::resolve(&env.expand(path)))));
        if written.is_empty() || written.starts_with('-') || written.contains(char::is_control) {
            return Err(unknown(written));
        }
        let (address, fragment) = written.split_once('#').unwrap_or((written, ""));
        let is_git_file =
            address.starts_with("file://") && address.trim_end_matches('/').ends_with(".git");
        if let Some(path) = written.strip_prefix("file://").filter(|_| !is_git_file) {
            return local(
                &percent_decode_str(path.strip_prefix("localhost").unwrap_or(path))
                    .decode_utf8_lossy(),
            );
        }
        if let Some(path) = written.strip_prefix("file:").filter(|_| !is_git_file) {
            return local(path);
        }
        if written.starts_with(['/', '.', '~']) || env.expand(written).exists() {
            return local(written);
        }
        let mut source = remote(address).ok_or_else(|| unknown(written))?;
        if let Location::Git { reference, .. } = &mut source.location {
            let (named, skill) = fragment.split_once('@').unwrap_or((fragment, ""));
            *reference = non_empty(named).or(reference.take());
            source.skill = non_empty(skill).or(source.skill);
        }
        source.checked()
    }

    /// Refuses what could be taken for an option, leave the source, or travel unprotected.
    pub fn checked(self) -> Result<Self> {
        if !stays_inside(&self.subpath) {
            return Err(Error::refused(format!(
                "the path {} leaves the source",
                self.subpath.display()
            ))
            .hint("Name a folder inside it."));
        }
        match &self.location {
            Location::Git { url, reference }
                if url.starts_with('-')
                    || url.contains("::") && !url.contains('[')
                    || reference
                        .as_ref()
                        .is_some_and(|name| name.starts_with(['-', '+']) || name.contains(':')) =>
            {
                Err(unknown(&self.to_string()))
            }
            Location::Download(url) if !url.starts_with("https://") && !http::is_loopback(url) => {
                Err(Error::refused(format!("{self} is not https")).hint("Use an https address."))
            }
            _ => Ok(self),
        }
    }

    /// The same place at any version.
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
            Location::Download(_) => self.clone(),
        }
    }

    /// Fit to be written down: a password or token in the address is left out.
    pub fn without_credentials(&self) -> Self {
        let bare = |url: &str| {
            regex!(r"(?i)^(https?://)[^/@]+@|\?.*(?:token|key|sig|secret|auth|pass|credential).*")
                .replace_all(url, "$1")
                .into_owned()
        };
        let location = match &self.location {
            Location::Git { url, reference } => Location::Git {
                url: bare(url),
                reference: reference.clone(),
            },
            Location::Download(url) => Location::Download(bare(url)),
            path => path.clone(),
        };
        Self {
            location,
            ..self.clone()
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.without_credentials().location {
            Location::Path(path) => write!(f, "{}", path.display()),
            Location::Git {
                url,
                reference: Some(reference),
            } => write!(f, "{url}#{reference}"),
            Location::Git { url, .. } | Location::Download(url) => f.write_str(url),
        }?;
        if self.subpath.as_os_str().is_empty() {
            Ok(())
        } else {
            write!(f, " ({})", self.subpath.display())
        }
    }
}

pub fn stays_inside(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn unknown(written: &str) -> Error {
    Error::refused(format!("\"{written}\" is not a source")).hint(
        "Give a folder or archive that exists, owner/repo, a git URL, or an https URL of an archive or a SKILL.md.",
    )
}

fn remote(address: &str) -> Option<Source> {
    let git = |url: String, reference: Option<regex::Match>, subpath: Option<regex::Match>| {
        let decoded = |found: regex::Match| {
            percent_decode_str(found.as_str())
                .decode_utf8_lossy()
                .into_owned()
        };
        let subpath = subpath.map(decoded).unwrap_or_default();
        let subpath = subpath
            .trim_end_matches("SKILL.md")
            .trim_matches('/')
            .into();
        Some(Source {
            location: Location::Git {
                url,
                reference: reference.map(decoded),
            },
            subpath,
            skill: None,
        })
    };
    let path = address.split('?').next().unwrap_or_default();
    if let Some(parts) =
        regex!(r"^(?:https?://)?(?:www\.)?github\.com/([^/]+/[^/]+?)(?:\.git)?(?:/(?:tree|blob)/([^/]+)(?:/(.*))?)?/?$")
            .captures(path)
    {
        return git(format!("https://github.com/{}.git", &parts[1]), parts.get(2), parts.get(3));
    }
    if let Some(parts) =
        regex!(r"^(https?://.+?)(?:\.git)?/-/(?:tree|blob)/([^/]+)(?:/(.*))?$").captures(path)
    {
        return git(format!("{}.git", &parts[1]), parts.get(2), parts.get(3));
    }
    if regex!(r"(?i)^https?://.+/.*\.(?:zip|skill|tar|tgz|tar\.gz|md)$").is_match(path) {
        return Some(Source::at(Location::Download(address.to_owned())));
    }
    if let Some(project) = address.strip_prefix("gitlab:") {
        return git(
            format!(
                "https://gitlab.com/{}.git",
                project.trim_end_matches(".git")
            ),
            None,
            None,
        );
    }
    if let Some(parts) =
        regex!(r"^(?:github:)?([A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?(?:/([^@]*))?(?:@([^/@]+))?$")
            .captures(address)
    {
        let source = git(
            format!("https://github.com/{}.git", &parts[1]),
            None,
            parts.get(2),
        )?;
        return Some(Source {
            skill: parts.get(3).map(|name| name.as_str().to_owned()),
            ..source
        });
    }
    regex!(r"^(?:(?:https?|ssh|git|file)://[^-]|[\w.]+@\w[\w.-]*:[^:]|\w[\w-]*(?:\.[\w-]+)+:[^:])")
        .is_match(address)
        .then(|| git(address.to_owned(), None, None))?
}
