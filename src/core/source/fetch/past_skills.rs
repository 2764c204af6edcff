//! Every version of every skill that a repository has held, read with a few calls of git however many there are.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Depth, Fetched, git_clone::GitClone};
use crate::core::{
    files::{Blob, Leaf, Tree},
    skill::file::is_skill_file,
    source::{fetch::git::GitObject, pin},
    sys::{error::Result, file, git, monitor::Monitor, scratch::Scratch},
};

/// How many objects git is asked for at once, which bounds the size of its answer.
const BATCH: usize = 300;

pub struct PastSkills {
    repository: Arc<GitClone>,
    /// The source's own folder in the repository.
    prefix: PathBuf,
    /// The commits, the newest first.
    commits: Vec<String>,
    /// For each folder that has held a skill, the positions of the commits that changed it.
    changes: HashMap<PathBuf, Vec<usize>>,
    /// Each SKILL.md that there has been.
    pub files: Vec<PastFile>,
    _scratch: Option<Scratch>,
}

pub struct PastFile {
    /// Its path from the top of the source.
    pub path: PathBuf,
    pub bytes: Arc<[u8]>,
    id: String,
}

/// A skill's folder at one commit.
pub struct PastVersion {
    pub commit: String,
    /// How many commits lie between it and the newest.
    pub age: usize,
    pub tree: Tree,
}

impl Fetched {
    /// The history of a source that is a repository, or that lies in one on this machine.
    pub fn past_skills(&self, monitor: &Monitor) -> Result<Option<PastSkills>> {
        if let (Some(repository), Some(head)) = (&self.repository, &self.commit) {
            return PastSkills::read(repository.clone(), head, PathBuf::new(), None, monitor)
                .map(Some);
        }
        let Some(top) = git::top_of(&self.top).filter(|top| !self.env.home().starts_with(top))
        else {
            return Ok(None);
        };
        let scratch = Scratch::new()?;
        let repository =
            GitClone::create(&self.env, scratch.path(), &top.to_string_lossy(), monitor)?;
        // A repository without a commit has no history.
        let Ok(head) = repository.fetch("HEAD", Depth::Whole, monitor) else {
            return Ok(None);
        };
        let prefix = self
            .top
            .strip_prefix(top)
            .unwrap_or(Path::new(""))
            .to_owned();
        PastSkills::read(repository.into(), &head, prefix, Some(scratch), monitor).map(Some)
    }
}

impl PastSkills {
    fn read(
        repository: Arc<GitClone>,
        head: &str,
        prefix: PathBuf,
        scratch: Option<Scratch>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let args = [
            "log",
            "--raw",
            "-z",
            "--root",
            "--no-abbrev",
            "--no-renames",
            "--topo-order",
            "--diff-merges=first-parent",
            "--format=%H",
            head,
        ];
        let log = repository.git_bytes(&args, monitor)?;

        let mut commits = Vec::new();
        let mut changed = Vec::new();
        let mut skill_files = BTreeSet::new();
        // A commit's id is followed by a pair of fields for each file: its modes and ids, and its path.
        let mut fields = log.split(|byte| *byte == 0);
        while let Some(field) = fields.next() {
            let field = String::from_utf8_lossy(field.trim_ascii());
            if pin::is_commit_id(&field) {
                commits.push(field.into_owned());
            } else if let [_, mode, _, id, _] = field.split(' ').collect::<Vec<_>>()[..]
                && let Some(Ok(path)) = fields
                    .next()
                    .map(|path| Path::new(OsStr::from_bytes(path)).strip_prefix(&prefix))
            {
                changed.push((path, commits.len().saturating_sub(1)));
                if is_skill_file(path) && mode.starts_with("100") {
                    skill_files.insert((path, id.to_owned()));
                }
            }
        }

        let mut changes: HashMap<_, Vec<_>> = skill_files
            .iter()
            .map(|(path, _)| (file::parent(path).to_owned(), Vec::new()))
            .collect();
        for (path, position) in changed {
            for folder in path.ancestors() {
                if let Some(positions) = changes.get_mut(folder)
                    && positions.last() != Some(&position)
                {
                    positions.push(position);
                }
            }
        }

        let mut past = Self {
            repository,
            prefix,
            commits,
            changes,
            files: Vec::new(),
            _scratch: scratch,
        };
        let contents = past.objects(skill_files.iter().map(|(_, id)| id.clone()), monitor)?;
        for (path, id) in skill_files {
            if let Some(object) = contents.get(&id) {
                past.files.push(PastFile {
                    path: path.to_owned(),
                    bytes: object.bytes.clone(),
                    id,
                });
            }
        }
        Ok(past)
    }

    /// For each of some SKILL.md files, the versions of its folder that had it.
    pub fn versions_with(
        &self,
        files: &[&PastFile],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<PastVersion>>> {
        let name_at = |age: usize, folder: &Path| {
            format!(
                "{}:{}",
                self.commits[age],
                file::join_unless_empty(&self.prefix, folder).display()
            )
        };
        let ages_of = |file: &PastFile| self.changes[file::parent(&file.path)].iter().copied();
        let names = files
            .iter()
            .flat_map(|file| ages_of(file).map(|age| name_at(age, file::parent(&file.path))));
        let folders = self.objects(names, monitor)?;

        // Each entry that has yet to be read: the version that it belongs to, its path, its mode and its id.
        let mut waiting = Vec::new();
        let mut versions = Vec::new();
        for (owner, file) in files.iter().enumerate() {
            let mut seen = HashSet::new();
            for age in ages_of(file) {
                if let Some(folder) = folders.get(&name_at(age, file::parent(&file.path)))
                    && entries_of(folder).iter().any(|entry| entry.id == file.id)
                    && seen.insert(&folder.id)
                {
                    waiting.extend(
                        entries_of(folder)
                            .into_iter()
                            .map(|entry| (versions.len(), entry)),
                    );
                    versions.push((
                        owner,
                        PastVersion {
                            commit: self.commits[age].clone(),
                            age,
                            tree: Tree::default(),
                        },
                    ));
                }
            }
        }

        while !waiting.is_empty() {
            let objects =
                self.objects(waiting.iter().map(|(_, entry)| entry.id.clone()), monitor)?;
            for (version, Entry { path, mode, id }) in std::mem::take(&mut waiting) {
                let Some(object) = objects.get(&id).filter(|_| file::stays_inside(&path)) else {
                    continue;
                };
                let leaf = match mode.as_str() {
                    "40000" => {
                        let inner = entries_of(object).into_iter();
                        waiting.extend(inner.map(|entry| {
                            (
                                version,
                                Entry {
                                    path: path.join(entry.path),
                                    ..entry
                                },
                            )
                        }));
                        continue;
                    }
                    "120000" => Leaf::Link(OsStr::from_bytes(&object.bytes).into()),
                    "160000" => continue,
                    _ => Leaf::File(Blob {
                        bytes: object.bytes.clone(),
                        mode: Blob::mode_for(mode == "100755", false),
                    }),
                };
                versions[version].1.tree.leaves.insert(path, leaf);
            }
        }

        let mut by_file: Vec<_> = files.iter().map(|_| Vec::new()).collect();
        for (owner, version) in versions {
            by_file[owner].push(version);
        }
        Ok(by_file)
    }

    fn objects(
        &self,
        names: impl Iterator<Item = String>,
        monitor: &Monitor,
    ) -> Result<HashMap<String, GitObject>> {
        let names: Vec<_> = names.collect::<HashSet<_>>().into_iter().collect();
        let mut objects = HashMap::new();
        for batch in names.chunks(BATCH) {
            for (name, object) in batch.iter().zip(self.repository.objects(batch, monitor)?) {
                objects.extend(object.map(|object| (name.clone(), object)));
            }
        }
        Ok(objects)
    }
}

struct Entry {
    path: PathBuf,
    mode: String,
    id: String,
}

/// The entries of one of git's trees. Each is a mode, a space, a name, a zero and the id as bytes.
fn entries_of(tree: &GitObject) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut rest = &tree.bytes[..];
    while let Some(end) = memchr::memchr(0, rest)
        && let Some(space) = memchr::memchr(b' ', &rest[..end])
        && let Some((id, after)) = rest[end + 1..].split_at_checked(tree.id.len() / 2)
    {
        entries.push(Entry {
            path: OsStr::from_bytes(&rest[space + 1..end]).into(),
            mode: String::from_utf8_lossy(&rest[..space]).into_owned(),
            id: id.iter().map(|byte| format!("{byte:02x}")).collect(),
        });
        rest = after;
    }
    entries
}
