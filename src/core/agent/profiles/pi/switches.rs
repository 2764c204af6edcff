//! The patterns in Pi's `skills` lists: `!GLOB` and `-PATH` switch skills off, and `+PATH` undoes a `!`.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::settings::{self, Layer};
use crate::core::{
    agent::{
        Scope,
        discovery::layout,
        settings::{
            Reader,
            json_switches::{JsonSwitches, Shape},
            switches::{
                Owner, PathGlob, Position, SwitchEdit, SwitchEntry, SwitchFormat, Switches, Target,
                Value,
            },
        },
    },
    skill::file::SKILL_FILE,
    sys::{config_file::Dialect, env::Env, error::Result, file},
};

const SIGNS: [char; 3] = ['!', '+', '-'];

pub fn is_pattern(entry: &str) -> bool {
    entry.starts_with(SIGNS) || entry.contains(['*', '?'])
}

/// One list of patterns, as it applies to the skills in one folder.
pub struct Patterns<'a> {
    pub entries: Vec<&'a str>,
    pub file: &'a Path,
    pub scope: Scope,
    pub below: &'a Path,
    /// Where the patterns' relative paths start.
    pub base: &'a Path,
}

impl Patterns<'_> {
    /// Adds the switches so that the deciding one comes last: `-` beats `+`, which beats `!`, which beats the rest.
    pub fn add_to(&self, switches: &mut Switches, reader: &Reader) {
        let mut chosen = self
            .entries
            .iter()
            .filter(|entry| !entry.starts_with(SIGNS))
            .peekable();
        let mut add = |target: Target, is_on: bool, entry: &str| {
            let mut switch = reader.switch_off(target, &format!("\"{entry}\""), self.file);
            if is_on {
                switch.position = Position::On;
            }
            switches.push(if self.scope == Scope::Plugin {
                switch.kept_by(Owner::User)
            } else {
                switch
            });
        };

        // Patterns without a sign choose skills, and so switch all others off.
        if chosen.peek().is_some()
            && let Some(everything) = self.glob("**")
        {
            add(everything, false, "skills");
        }
        for entry in chosen {
            if let Some(target) = self.glob(entry) {
                add(target, true, entry);
            }
        }
        for sign in SIGNS {
            for entry in &self.entries {
                let targets = match entry.strip_prefix(sign) {
                    Some(pattern) if sign == '!' => Vec::from_iter(self.glob(pattern)),
                    Some(path) => self.exact(reader.env, path, entry),
                    None => continue,
                };
                for target in targets {
                    add(target, sign == '+', entry);
                }
            }
        }
    }

    fn glob(&self, pattern: &str) -> Option<Target> {
        let glob = GlobBuilder::new(pattern)
            .literal_separator(true)
            .build()
            .ok()?;
        Some(Target::Glob(PathGlob {
            matcher: glob.compile_matcher(),
            scope: self.scope,
            below: self.below.to_owned(),
            base: self.base.to_owned(),
        }))
    }

    /// A path may name a skill's file or its folder.
    fn exact(&self, env: &Env, written_path: &str, entry: &str) -> Vec<Target> {
        let named = settings::path_from(env, self.base, written_path);
        let mut targets = Vec::new();
        for path in [named.join(SKILL_FILE), named] {
            if path.starts_with(self.below) && !written_path.ends_with('/') {
                targets.push(Target::Path {
                    path,
                    scope: self.scope,
                    written: entry.to_owned(),
                });
            }
        }
        targets
    }
}

/// Reads one file's patterns, for Pi's own roots of that scope and for those that the file adds.
pub fn read(reader: &Reader, layer: &Layer, added: &[PathBuf], switches: &mut Switches) {
    let env = reader.env;
    let mut entries: Vec<_> = layer.settings.skills.iter().map(String::as_str).collect();
    entries.retain(|entry| is_pattern(entry));
    for root in added {
        let patterns = Patterns {
            entries: entries.clone(),
            file: &layer.path,
            scope: layer.scope,
            below: root,
            base: layer.folder(),
        };
        patterns.add_to(switches, reader);
    }

    entries.retain(|entry| entry.starts_with(SIGNS));
    let owners = match layer.scope {
        Scope::Project => layout::upward(env, super::RULES.without_git),
        _ => vec![env.home().to_owned()],
    };
    let shared = owners.iter().map(|owner| owner.join(".agents"));
    for base in shared.chain([layer.folder().to_owned()]) {
        let root = base.join("skills");
        if !added.contains(&root) {
            let patterns = Patterns {
                entries: entries.clone(),
                file: &layer.path,
                scope: layer.scope,
                below: &root,
                base: &base,
            };
            patterns.add_to(switches, reader);
        }
    }
}

/// The `skills` list.
pub struct SkillsList;

impl SwitchFormat for SkillsList {
    fn file(&self, env: &Env, scope: Scope) -> PathBuf {
        settings::file_of(env, scope)
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        let mut list_edits = Vec::new();
        for edit in edits {
            match edit {
                SwitchEdit::Clear(Target::Path { written, .. }) => {
                    list_edits.push(SwitchEdit::Clear(Target::Name(written.clone())))
                }
                SwitchEdit::Clear(_) => {}
                SwitchEdit::Set(entry) => {
                    let named = path_of(entry);
                    let sign = if entry.value == Value::Off { '-' } else { '+' };
                    if sign == '+' {
                        list_edits.push(SwitchEdit::Clear(Target::Name(format!("-{named}"))));
                    }
                    list_edits.push(SwitchEdit::Set(SwitchEntry {
                        name: format!("{sign}{named}"),
                        value: Value::Off,
                        ..entry.clone()
                    }));
                }
            }
        }
        let list = JsonSwitches {
            dialect: Dialect::Json,
            keys: &["skills"],
            shape: Shape::List,
        };
        list.edit(path, old, &list_edits)
    }

    fn plugin_obstacle(&self) -> Option<&'static str> {
        Some("has its own command, `pi config`, to switch the skills in the package")
    }

    fn writes_paths(&self) -> bool {
        true
    }

    fn goes_by_path(&self) -> bool {
        true
    }
}

/// A path such as `skills/x/SKILL.md` holds in a teammate's clone, and after a move between Pi's roots.
fn path_of(entry: &SwitchEntry) -> String {
    match &entry.base {
        Some(base) => file::relative(base, &entry.path).display().to_string(),
        None => entry.path.display().to_string(),
    }
}
