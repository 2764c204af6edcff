//! Which files are private. They stay out of whatever others may get, unless the user asks for one by name.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use foldhash::HashSet;

use super::Tree;
use crate::core::sys::{env::Env, file, git, git::Checkout, secret, text, text::regex};
/// The names that only files of secrets have.
const SECRETS_NAME: &str = r"(?ix)^(?:
    \.env(?:[._-].*)? | .*\.env | \.envrc | \.dev\.vars
    | [._]netrc | \.pgpass | \.pypirc | \.git-credentials | \.htpasswd
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | .*\.(?:p12|pfx|jks|keystore|kdbx|ppk)
    | \.?(?:credentials?|secrets?)(?:\.local)?(?:\.(?:json|ya?ml|toml|ini|txt))? | client_secret.*\.json
)$";
/// The words in a name that mark a file of secrets as a sample.
const SAMPLE_NAME: &str =
    r"(?i)(?:^|[._-])(?:example|sample|template|tmpl|dist|defaults)(?:$|[._-])";
/// The extensions of the files that are searched for a key. Files without an extension are searched too.
const SETTINGS_ENDINGS: [&str; 12] = [
    "asc",
    "cfg",
    "conf",
    "ini",
    "json",
    "key",
    "pem",
    "properties",
    "toml",
    "txt",
    "yaml",
    "yml",
];
/// A larger file is data or prose, and not a store of keys.
const LARGEST_KEY_FILE: u64 = 8 << 10;

/// Why a file is private. It displays as words that follow the file's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Privacy {
    #[strum(to_string = "is a file of secrets")]
    Secrets,
    #[strum(to_string = "is closed to others")]
    Closed,
    #[strum(to_string = "is ignored by git")]
    Ignored,
}

/// Who may read a file, from the fewest to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Readers {
    Owner,
    Group,
    Anyone,
}

impl Readers {
    /// Who may read a file, or enter a folder.
    fn of(path: &Path) -> Self {
        let Ok(meta) = path.metadata() else {
            return Self::Anyone;
        };
        let needed_by_others = if meta.is_dir() { 0o001 } else { 0o004 };
        if meta.mode() & needed_by_others != 0 {
            Self::Anyone
        } else if meta.mode() & (needed_by_others << 3) != 0 {
            Self::Group
        } else {
            Self::Owner
        }
    }

    /// Who may read a real file, given its mode and those of the folders above it that do not also hold the skill.
    fn on_the_way_to(real: &Path, skill_folder: &Path) -> Self {
        let steps = real
            .ancestors()
            .take_while(|step| !skill_folder.starts_with(step));
        steps.map(Self::of).min().unwrap_or(Self::Anyone)
    }
}

/// The widest mode for something derived from a file or a folder, or `None` if anyone may read the original.
pub fn limit_of(original: &Path) -> Option<u32> {
    match Readers::of(original) {
        Readers::Owner => Some(0o700),
        Readers::Group => Some(0o770),
        Readers::Anyone => None,
    }
}

/// The private files among those that were read from a skill's folder, by their paths inside it.
pub fn private_in(env: &Env, folder: &Path, files: &Tree) -> BTreeMap<PathBuf, Privacy> {
    let paths: Vec<_> = files
        .files()
        .map(|(inside, _)| folder.join(inside))
        .collect();
    private_among(env, folder, &paths)
        .into_iter()
        .map(|(path, privacy)| (file::relative(folder, &path), privacy))
        .collect()
}

/// The private ones among files that would go with a skill. A link is as private as what it leads to.
///
/// A file that the user has allowed is not private, and neither is the SKILL.md, without which there is no skill.
pub fn private_among(
    env: &Env,
    skill_folder: &Path,
    paths: &[PathBuf],
) -> BTreeMap<PathBuf, Privacy> {
    let is_skill_file = |path: &Path| {
        file::parent(path) == skill_folder && file::name_of(path).eq_ignore_ascii_case("SKILL.md")
    };
    if paths.iter().all(|path| is_skill_file(path)) {
        return BTreeMap::new();
    }

    // A file counts as closed or ignored only if some other file is not, so the SKILL.md is always compared too.
    let real_folder = file::resolve(skill_folder);
    let mut reals: Vec<_> = paths.iter().map(|path| file::resolve(path)).collect();
    reals.extend(skill_folder.join("SKILL.md").canonicalize());
    let readers: Vec<_> = reals
        .iter()
        .map(|real| Readers::on_the_way_to(real, &real_folder))
        .collect();
    // The folder's mode counts too, since copying private learnings into the SKILL.md narrows that file's mode.
    let most_readers = readers
        .iter()
        .copied()
        .fold(Readers::of(&real_folder), Readers::max);
    let ignored = ignored_among(env, &reals);
    let is_rest_ignored = reals.iter().all(|real| ignored.contains(real));

    let mut private = BTreeMap::new();
    for (index, path) in paths.iter().enumerate() {
        let real = &reals[index];
        let privacy = if is_skill_file(path) || env.allows(path) {
            continue;
        } else if has_name_of_secrets(path) || has_name_of_secrets(real) || holds_key(real) {
            Privacy::Secrets
        } else if readers[index] < most_readers {
            Privacy::Closed
        } else if ignored.contains(real) && !is_rest_ignored {
            Privacy::Ignored
        } else {
            continue;
        };
        private.insert(path.clone(), privacy);
    }
    private
}

fn ignored_among(env: &Env, reals: &[PathBuf]) -> HashSet<PathBuf> {
    let mut by_top: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
    for real in reals {
        if let Some(top) = git::top_of(real) {
            by_top.entry(top).or_default().push(real.clone());
        }
    }

    let mut ignored = HashSet::default();
    for (top, paths) in by_top {
        if let Some(checkout) = Checkout::around(env, top) {
            ignored.extend(checkout.ignored_among(&paths).unwrap_or_default());
        }
    }
    ignored
}

/// Whether a file is one of secrets by its name alone.
pub fn has_name_of_secrets(path: &Path) -> bool {
    let name = file::name_of(path);
    regex!(SECRETS_NAME).is_match(&name) && !regex!(SAMPLE_NAME).is_match(&name)
}

/// Whether a file is a small one of settings, with a key of a known form in it.
fn holds_key(real: &Path) -> bool {
    let is_settings = real.extension().is_none() || file::has_extension(real, &SETTINGS_ENDINGS);
    let is_sample = regex!(SAMPLE_NAME).is_match(&file::name_of(real));
    if !is_settings || is_sample {
        return false;
    }
    file::read_up_to(real, LARGEST_KEY_FILE)
        .is_ok_and(|bytes| secret::has_issued_key(&text::decode(&bytes).text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_secrets_are_told_from_their_samples() {
        for name in [
            ".env",
            ".env.prod",
            "prod.env",
            ".ENV.local",
            "id_ed25519",
            "credentials.json",
            ".netrc",
            "a.p12",
        ] {
            assert!(has_name_of_secrets(name.as_ref()), "{name}");
        }
        for name in [
            ".env.example",
            "sample.env",
            "env.py",
            "secrets.md",
            "id_rsa.pub",
            "environment.yml",
        ] {
            assert!(!has_name_of_secrets(name.as_ref()), "{name}");
        }
    }
}
