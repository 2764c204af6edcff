//! What the hooks have delivered lately. A model often reads a skill that it already has, or reads it in pieces.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::core::sys::{env::Env, hash, store, store::Record};

/// How many deliveries are remembered.
const REMEMBERED: usize = 200;

/// The latest deliveries, the oldest first. It is only a cache: without it, learnings may come twice.
#[derive(Default, Serialize, Deserialize)]
pub struct Delivered {
    latest: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// A hash of the occasion and of the text.
    what: String,
    /// A hash of the hook's input, so that the same call always gets the same answer.
    call: String,
}

impl Record for Delivered {
    const VERSION: u32 = 1;
}

impl Delivered {
    pub fn load(env: &Env) -> Self {
        store::load(&path(env)).ok().flatten().unwrap_or_default()
    }

    /// Notes that a text is delivered on an occasion. Says whether another call has already delivered it then.
    pub fn add(&mut self, occasion: &str, text: &str, input: &[u8]) -> bool {
        let entry = Entry {
            what: hash::of(format!("{occasion}\n{text}")),
            call: hash::of(input),
        };
        if let Some(earlier) = self
            .latest
            .iter()
            .find(|earlier| earlier.what == entry.what)
        {
            return earlier.call != entry.call;
        }
        if self.latest.len() >= REMEMBERED {
            self.latest.remove(0);
        }
        self.latest.push(entry);
        false
    }

    pub fn save(&self, env: &Env) {
        store::save(&path(env), self).ok();
    }
}

fn path(env: &Env) -> PathBuf {
    env.cache_dir().join("delivered.json")
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_was_stored_opens_whole() {
        crate::testing::assert_opens_whole::<super::Delivered>("1/delivered.json");
    }
}
