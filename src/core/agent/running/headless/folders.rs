//! The temporary folders of one run, among them mirrors of the user's own.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use crate::core::{
    files::{Reading, Tree},
    sys::{
        env::Env,
        error::{At, Error, Result},
        file,
        scratch::Scratch,
    },
};

pub struct RunFolders {
    /// The folder in which the agent works.
    pub workspace: PathBuf,
    mirrors: Vec<Mirror>,
    scratch: Scratch,
}

/// A folder with a link to each entry of a real one. An agent finds there all that it needs, except what has been hidden
/// or replaced. Nothing here writes through a link.
#[derive(Clone)]
pub struct Mirror {
    real: PathBuf,
    pub path: PathBuf,
}

impl RunFolders {
    /// Makes an empty workspace.
    pub fn new(env: &Env) -> Result<Self> {
        let scratch = Scratch::new()?;
        // Agents look for instructions and skills in the folders above the one in which they work.
        if scratch.path().starts_with(env.home()) {
            let message = "temporary files are kept in your home folder, where an agent would find your own skills and instructions";
            return Err(Error::failed(message).hint("Set TMPDIR to a folder outside it."));
        }
        let workspace = scratch.path().join("work");
        file::create_folders_with_mode(&workspace, 0o700).at("create", &workspace)?;
        Ok(Self {
            workspace,
            mirrors: Vec::new(),
            scratch,
        })
    }

    /// Makes an empty folder outside the workspace.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        file::create_folders_with_mode(&path, 0o700).at("create", &path)?;
        Ok(path)
    }

    /// Writes a file outside the workspace, and gives its path.
    pub fn write(&self, name: &str, content: &str) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        fs::write(&path, content).at("write", &path)?;
        Ok(path)
    }

    pub fn mirror(&mut self, name: &str, real: &Path) -> Result<Mirror> {
        let mirror = Mirror {
            real: real.to_owned(),
            path: self.scratch.path().join(name),
        };
        file::create_folders(file::parent(&mirror.path)).at("create", &mirror.path)?;
        fill_with_links(&mirror.path, real)?;
        self.mirrors.push(mirror.clone());
        Ok(mirror)
    }

    /// Has the agent work in the user's own folder, unless that holds their home.
    pub fn work_in_project(&mut self, env: &Env) {
        if env.is_in_project(env.folder()) {
            self.workspace = env.folder().to_owned();
        }
    }

    /// Has the agent work in an empty folder again.
    pub fn leave_project(&mut self) {
        self.workspace = self.scratch.path().join("work");
    }

    /// Has the agent work in a mirror of the project from now on. There is none where it does not work in the project.
    pub fn mirror_project(&mut self, env: &Env) -> Result<Option<Mirror>> {
        if self.workspace != env.folder() {
            return Ok(self.project_mirror().cloned());
        }
        let mirror = self.mirror(
            &format!("project/{}", file::name_of(env.project())),
            env.project(),
        )?;
        self.workspace = mirror.open(&file::relative(env.project(), env.folder()))?;
        // An empty repository marks the top, and keeps the agent's git out of the real one.
        mirror.hide([".git"])?;
        mirror.write(".git/HEAD", "ref: refs/heads/main\n")?;
        mirror.open(Path::new(".git/objects"))?;
        mirror.open(Path::new(".git/refs"))?;
        Ok(Some(mirror))
    }

    pub fn project_mirror(&self) -> Option<&Mirror> {
        self.mirrors
            .iter()
            .find(|mirror| self.workspace.starts_with(&mirror.path))
    }

    /// The closest mirror that stands for a real path, and the path from its top.
    pub fn mirror_of<'a>(&self, real: &'a Path) -> Option<(&Mirror, &'a Path)> {
        let holding = self
            .mirrors
            .iter()
            .filter_map(|mirror| Some((mirror, real.strip_prefix(&mirror.real).ok()?)));
        holding.min_by_key(|(_, inside)| inside.components().count())
    }

    /// Where the agent finds a real path.
    pub fn mirrored(&self, real: &Path) -> PathBuf {
        match self.mirror_of(real) {
            Some((mirror, inside)) => mirror.path.join(inside),
            None => real.to_owned(),
        }
    }

    /// The user's file that a path of the agent's stands for.
    pub fn original(&self, seen: &Path) -> PathBuf {
        let path = self.workspace.join(seen);
        let unmirrored = self
            .mirrors
            .iter()
            .find_map(|mirror| Some(mirror.real.join(path.strip_prefix(&mirror.path).ok()?)));
        file::resolve(&unmirrored.unwrap_or(path))
    }
}

impl Mirror {
    pub fn hide(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        for relative in paths {
            if self.path.join(&relative).symlink_metadata().is_ok() {
                self.clear(relative.as_ref())?;
            }
        }
        Ok(())
    }

    /// Hides the entries of a folder whose names pass a test.
    pub fn hide_in(
        &self,
        folder: impl AsRef<Path>,
        is_hidden: impl Fn(&str) -> bool,
    ) -> Result<()> {
        for child in file::children(&self.path.join(&folder)) {
            let name = file::name_of(&child);
            if is_hidden(&name) {
                self.clear(&folder.as_ref().join(&*name))?;
            }
        }
        Ok(())
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.clear(relative.as_ref())?;
        fs::write(&path, content).at("write", &path)
    }

    /// Puts a copy in the place of a linked folder, since agents follow no links inside a plugin.
    pub fn copy_in(&self, relative: &Path) -> Result<()> {
        let files = Tree::read(&file::resolve(&self.real.join(relative)), Reading::Own)?;
        let path = self.clear(relative)?;
        files.write(&path).at("write", &path)
    }

    /// Frees a path, and gives it in full.
    fn clear(&self, relative: &Path) -> Result<PathBuf> {
        let path = self
            .open(file::parent(relative))?
            .join(relative.file_name().unwrap_or_default());
        match path.symlink_metadata() {
            Ok(meta) if meta.is_dir() => fs::remove_dir_all(&path).at("remove", &path)?,
            Ok(_) => fs::remove_file(&path).at("remove", &path)?,
            Err(_) => {}
        }
        Ok(path)
    }

    /// Makes each folder on the way to a path one of the mirror's own, and gives the path in full.
    fn open(&self, relative: &Path) -> Result<PathBuf> {
        let mut path = self.path.clone();
        for part in relative.components() {
            match part {
                std::path::Component::Normal(name) => path.push(name),
                std::path::Component::CurDir => continue,
                _ => {
                    return Err(Error::failed(format!(
                        "{} leads out of {}",
                        relative.display(),
                        self.real.display()
                    )));
                }
            }
            if path.is_symlink() {
                let real = file::resolve(&path);
                fs::remove_file(&path).at("remove", &path)?;
                fill_with_links(&path, &real)?;
            } else {
                file::create_folders(&path).at("create", &path)?;
            }
        }
        Ok(path)
    }
}

fn fill_with_links(folder: &Path, real: &Path) -> Result<()> {
    fs::create_dir(folder).at("create", folder)?;
    for child in file::children(real) {
        let link = folder.join(child.file_name().unwrap_or_default());
        symlink(&child, &link).at("link", &link)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_never_changes_what_it_stands_for() {
        let home = tempfile::tempdir().unwrap();
        let real = home.path().join("skills/kiln");
        fs::create_dir_all(&real).unwrap();
        for name in ["SKILL.md", "notes.md", "kept.md"] {
            fs::write(real.join(name), "old").unwrap();
        }
        let env = Env::new(home.path(), [("HOME", home.path())]).unwrap();
        let mut place = RunFolders::new(&env).unwrap();
        let mirror = place.mirror("home", env.home()).unwrap();

        mirror.write("skills/kiln/SKILL.md", "new").unwrap();
        mirror.hide(["skills/kiln/notes.md"]).unwrap();
        assert!(mirror.write("../escape", "new").is_err());
        let seen = |name: &str| fs::read_to_string(mirror.path.join("skills/kiln").join(name)).ok();
        assert_eq!(
            [seen("SKILL.md"), seen("notes.md"), seen("kept.md")],
            [Some("new".into()), None, Some("old".into())]
        );

        drop(place);
        assert_eq!(file::children(&real).len(), 3);
        assert_eq!(fs::read_to_string(real.join("SKILL.md")).unwrap(), "old");
    }
}
