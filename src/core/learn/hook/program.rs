//! How a hook names this program, so that it still finds it after an upgrade.

use std::path::{Path, PathBuf};

use crate::core::sys::{
    env::Env,
    error::{Error, Result},
    file,
    text::regex,
};

/// The name by which PATH finds this program.
pub const NAME: &str = "skilldeck";

/// The folders in which uvx, pipx, npx and pre-commit keep a program for a while, wherever their caches lie.
const RUNNERS_FOLDERS: &str =
    r"/(?:archive-v\d+|environments-v\d+|_npx|pipx/\.cache|Library/Caches)/";

/// The name, where an installed skilldeck is on PATH, and otherwise this program's path.
pub fn for_hooks(env: &Env) -> Result<String> {
    let invoked = std::env::args_os()
        .next()
        .map(PathBuf::from)
        .unwrap_or_default();
    choose(env, &super::this_program()?, &invoked)
}

fn choose(env: &Env, running: &Path, invoked: &Path) -> Result<String> {
    // After an upgrade, the file that is running may be gone.
    let will_last = running.exists() && !is_in_a_cache(env, running);
    let on_path = env
        .program_folders()
        .map(|folder| folder.join(NAME))
        .find(|path| file::is_executable(path) && !is_in_a_cache(env, &file::resolve(path)));
    if let Some(on_path) = on_path
        && (!will_last || file::is_same(&on_path, running))
    {
        // A virtual environment is on PATH only while it is active.
        let is_in_environment = file::parent(&on_path).with_file_name("pyvenv.cfg").exists();
        return Ok(if is_in_environment {
            on_path.to_string_lossy().into_owned()
        } else {
            NAME.to_owned()
        });
    }
    if !will_last {
        let error = Error::refused(
            "this skilldeck runs from a package runner's cache, which may be emptied at any time",
        );
        return Err(error.hint("Install it first, for example with `uv tool install` or `pipx install`, and then install the hooks."));
    }
    // A package manager's link stays, while the folder of each version comes and goes.
    let is_reached_by_link = invoked.is_absolute() && file::is_same(invoked, running);
    Ok(if is_reached_by_link { invoked } else { running }
        .to_string_lossy()
        .into_owned())
}

fn is_in_a_cache(env: &Env, real: &Path) -> bool {
    real.starts_with(file::resolve(file::parent(&env.cache_dir())))
        || regex!(RUNNERS_FOLDERS).is_match(&real.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        os::unix::fs::{PermissionsExt, symlink},
    };

    use super::*;

    #[test]
    fn a_hook_names_what_outlasts_an_upgrade_and_never_a_cache() {
        let scratch = tempfile::tempdir().unwrap();
        let home = file::resolve(scratch.path());
        let program_in = |folder: &str| {
            let path = home.join(folder).join(NAME);
            fs::create_dir_all(home.join(folder)).unwrap();
            fs::write(&path, "").unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
            path
        };
        let chosen = |folders: &[&str], running: &Path, invoked: &Path| {
            let path =
                std::env::join_paths(folders.iter().map(|folder| home.join(folder))).unwrap();
            let env = Env::new(&home, [("HOME", home.as_os_str()), ("PATH", &path)]).unwrap();
            choose(&env, running, invoked).ok()
        };

        let cached = program_in(".cache/uv/x/bin");
        assert_eq!(chosen(&[".cache/uv/x/bin"], &cached, &cached), None);

        let versioned = program_in("cellar/1.0");
        let link = home.join(NAME);
        symlink(&versioned, &link).unwrap();
        assert_eq!(
            chosen(&[".cache/uv/x/bin", ""], &cached, &cached).unwrap(),
            NAME
        );
        assert_eq!(chosen(&[""], &versioned, &link).unwrap(), NAME);
        assert_eq!(
            chosen(&["none"], &versioned, &link).as_deref(),
            link.to_str()
        );

        let in_environment = program_in("venv/bin");
        fs::write(home.join("venv/pyvenv.cfg"), "").unwrap();
        assert_eq!(
            chosen(&["venv/bin"], &in_environment, &in_environment).as_deref(),
            in_environment.to_str()
        );
    }
}
