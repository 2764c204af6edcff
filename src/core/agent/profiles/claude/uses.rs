//! Claude Code's own count of each skill's uses, by which it chooses the descriptions that stay.

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Deserialize;

use super::CLAUDE_HOME;
use crate::core::sys::{config_file, config_file::Dialect, env::Env};

/// A use loses half its weight each week.
const HALF_LIFE_MILLISECONDS: f64 = 7.0 * 24.0 * 60.0 * 60.0 * 1000.0;
/// The least weight of a use, however old.
const LEAST_WEIGHT: f64 = 0.1;

/// What `.claude.json` says about skills.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Uses {
    skill_usage: HashMap<String, SkillUses>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SkillUses {
    usage_count: f64,
    /// In milliseconds since 1970.
    last_used_at: f64,
}

impl Uses {
    /// Reads the counts. The file is not watched, since Claude Code rewrites it all the time.
    pub fn read(env: &Env) -> Self {
        let folder = CLAUDE_HOME.var.and_then(|var| env.path_var(var));
        let path = folder.as_deref().unwrap_or(env.home()).join(".claude.json");
        config_file::read(&path, Dialect::Json)
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    pub fn names(self) -> Vec<String> {
        self.skill_usage.into_keys().collect()
    }

    /// How much a skill's uses count today.
    pub fn weight(&self, name: &str) -> f64 {
        let Some(uses) = self.skill_usage.get(name) else {
            return 0.0;
        };
        let age = Timestamp::now().as_millisecond() as f64 - uses.last_used_at;
        uses.usage_count * 0.5_f64.powf(age / HALF_LIFE_MILLISECONDS).max(LEAST_WEIGHT)
    }
}
