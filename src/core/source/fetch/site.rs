//! Fetching the skills that a site lists under `.well-known`, in either form of its index.

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{Fetched, Gap};
use crate::core::{
    files::{BYTE_LIMIT, Blob, Leaf, Quota, Tree},
    skill::{file::SKILL_FILE, header},
    source::archive,
    sys::{
        config_file,
        config_file::Dialect,
        error::{At, Error, Result},
        file, hash, http,
        monitor::Monitor,
        text::regex,
        waiting,
    },
};

const INDEX_FOLDERS: [&str; 2] = [".well-known/agent-skills", ".well-known/skills"];
/// The most skills that are fetched from one site.
const SKILL_LIMIT: usize = 2000;

#[derive(Deserialize)]
struct Index {
    skills: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    /// The address of its SKILL.md or of its archive, from that of the index.
    url: Option<String>,
    /// The hash of what that address gives, after `sha256:`.
    digest: Option<String>,
    /// The older form lists the files instead, which lie in a folder of the skill's name.
    #[serde(default)]
    files: Vec<String>,
}

struct Downloads<'a> {
    /// The address of the index's folder.
    folder_url: String,
    quota: Mutex<Quota>,
    monitor: &'a Monitor,
}

impl Fetched {
    /// Downloads each listed skill to a folder of its name. One that fails becomes a gap.
    pub(super) fn download_site(&mut self, url: &str, monitor: &Monitor) -> Result<()> {
        let (folder_url, index) = find_index(url, monitor)?;
        if index.skills.len() > SKILL_LIMIT {
            return Err(Error::refused(format!(
                "{} is over the limit of {SKILL_LIMIT} skills",
                self.source
            )));
        }
        self.make_scratch(Path::new("site"))?;

        let downloads = Downloads {
            folder_url,
            quota: Mutex::default(),
            monitor,
        };
        let trees = waiting::side_by_side(&index.skills, |listed| downloads.skill(listed));
        monitor.check()?;
        for (listed, tree) in index.skills.iter().zip(trees) {
            let folder = self.top.join(&listed.name);
            match tree {
                // A second skill of one name could be written through a link of the first.
                Ok(_) if folder.exists() => {}
                Ok(tree) => {
                    tree.write(&folder).at("write", &folder)?;
                    let digest = listed.digest.clone().unwrap_or_else(|| digest_of(&tree));
                    self.site_digests.insert(listed.name.clone(), digest);
                }
                Err(error) => self.gaps.push(Gap {
                    inside: listed.name.clone().into(),
                    sentence: format!("The skill {} was not fetched: {error}.", listed.name),
                }),
            }
        }
        Ok(())
    }
}

/// The digest that `npx skills` gives a skill whose index has none: of its paths and files, in JavaScript's order.
fn digest_of(tree: &Tree) -> String {
    let mut files: Vec<_> = tree
        .files()
        .map(|(path, blob)| (path.to_string_lossy(), blob))
        .collect();
    files.sort_by(|(one, _), (other, _)| one.encode_utf16().cmp(other.encode_utf16()));

    let mut hasher = Sha256::new();
    for (path, blob) in files {
        for part in [path.as_bytes(), &blob.bytes] {
            hasher.update(part);
            hasher.update(b"\0");
        }
    }
    format!("sha256:{}", hash::finish(hasher))
}

/// Looks below the address and then at the top of its site, and gives the index with the address of its folder.
fn find_index(url: &str, monitor: &Monitor) -> Result<(String, Index)> {
    let mut bases = vec![url, origin_of(url)];
    bases.dedup();

    let mut last_error = Error::failed("it has no index of skills");
    for base in bases {
        for folder in INDEX_FOLDERS {
            let folder_url = format!("{base}/{folder}");
            let bytes = http::download(
                &format!("{folder_url}/index.json"),
                file::SIZE_LIMIT,
                Vec::new(),
                monitor,
            );
            monitor.check()?;
            let parsed = bytes.and_then(|bytes| {
                config_file::parse(Path::new("index.json"), &bytes, Dialect::Json)
            });
            match parsed {
                Ok(Some(index)) => return Ok((folder_url, index)),
                Ok(None) => {}
                Err(error) => last_error = error,
            }
        }
    }
    Err(last_error
        .reworded(|cause| format!("the site lists no skills: {cause}"))
        .hint("Check the address."))
}

/// The scheme and the host of an address.
fn origin_of(url: &str) -> &str {
    regex!("^[^/]*//[^/]*")
        .find(url)
        .map_or(url, |origin| origin.as_str())
}

impl Downloads<'_> {
    fn skill(&self, listed: &Listed) -> Result<Tree> {
        if !header::is_plain_name(&listed.name) {
            return Err(Error::refused("its name is not valid"));
        }
        let Some(url) = &listed.url else {
            return self.listed_files(listed);
        };

        let bytes = self.get(&self.absolute(url))?;
        if listed.digest != Some(format!("sha256:{}", hash::of(&bytes))) {
            return Err(Error::refused("it does not match the digest in the index"));
        }
        let Some(unpacked) = archive::read(&bytes, Path::new(&listed.name)) else {
            return Ok(Tree {
                leaves: [(SKILL_FILE.into(), Leaf::File(Blob::new(bytes)))].into(),
            });
        };
        let tree = unpacked?;
        self.count(
            tree.leaves.len(),
            tree.files().map(|(_, blob)| blob.bytes.len()).sum(),
        )?;
        Ok(tree)
    }

    fn listed_files(&self, listed: &Listed) -> Result<Tree> {
        let mut tree = Tree::default();
        for path in &listed.files {
            if !file::stays_inside(Path::new(path)) {
                return Err(Error::refused(format!("its path {path} leaves its folder")));
            }
            let bytes = self.get(&format!(
                "{}/{}/{}",
                self.folder_url,
                listed.name,
                http::encode_path(path)
            ))?;
            tree.leaves
                .insert(path.into(), Leaf::File(Blob::new(bytes)));
        }
        Ok(tree)
    }

    /// The address that a link in the index means.
    fn absolute(&self, link: &str) -> String {
        let origin = origin_of(&self.folder_url);
        if link.contains("://") {
            return link.to_owned();
        }
        if link.starts_with("//") {
            return format!("https:{link}");
        }
        let mut folders = Vec::new();
        let start = if link.starts_with('/') {
            ""
        } else {
            &self.folder_url[origin.len()..]
        };
        for part in start.split('/').chain(link.split('/')) {
            match part {
                "" | "." => {}
                ".." => {
                    folders.pop();
                }
                _ => folders.push(part),
            }
        }
        format!("{origin}/{}", folders.join("/"))
    }

    fn get(&self, url: &str) -> Result<Vec<u8>> {
        let is_allowed = if http::is_loopback(url) {
            http::is_loopback(&self.folder_url)
        } else {
            url.starts_with("https://")
        };
        if !is_allowed {
            return Err(Error::refused(format!(
                "{url} is not an https address of another machine"
            )));
        }
        // Once the site is over its limit, nothing more is asked of it.
        self.count(1, 0)?;
        let bytes = http::download(url, BYTE_LIMIT, Vec::new(), self.monitor)?;
        self.count(0, bytes.len())?;
        Ok(bytes)
    }

    fn count(&self, files: usize, bytes: usize) -> Result<()> {
        let mut quota = self.quota.lock().unwrap_or_else(PoisonError::into_inner);
        quota.spend(files, bytes as u64, Path::new("the site"))
    }
}
