//! Choosing among a source's skills by name or by path.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use super::find::{Contents, Offer, Omission};
use crate::core::{
    skill::naming::folder_name,
    sys::{
        error::{Error, Result},
        remedy::Remedy,
        text,
    },
};

impl Contents {
    /// Picks the skills that these names or paths mean. Each is given once.
    pub fn pick(&self, words: &[String]) -> Result<Vec<Offer>> {
        let mut picked = Vec::new();
        let mut picked_folders = HashSet::default();
        for word in words {
            let offer = match self.meant_by(word)[..] {
                [only] => only,
                [] => {
                    let message = format!("the source has no skill named {word}");
                    return Err(Error::refused(message).hint(Remedy::ListSource));
                }
                ref several => return Err(ambiguous(word, several)),
            };
            if picked_folders.insert(&offer.inside) {
                picked.push(offer.clone());
            }
        }
        Ok(picked)
    }

    /// The skills that a word could mean. Those that are left out count only where no other fits.
    pub fn meant_by(&self, word: &str) -> Vec<&Offer> {
        let path: PathBuf = Path::new(word)
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        let name = if word.contains('/') {
            String::new()
        } else {
            folder_name(word)
        };

        let has_name = |offer: &Offer| {
            offer.name == word || (!name.is_empty() && folder_name(&offer.name) == name)
        };
        let is_at_path = |offer: &Offer| offer.inside == path && !word.is_empty();
        let ends_in_path = |offer: &Offer| offer.inside.ends_with(&path) && path != Path::new("");

        let (mirrors, others): (Vec<_>, Vec<_>) = self
            .left_out
            .iter()
            .partition(|offer| offer.omission == Some(Omission::Mirror));
        for group in [self.offers.iter().collect(), others, mirrors] {
            let fitting = |fits: &dyn Fn(&Offer) -> bool| -> Vec<&Offer> {
                group.iter().copied().filter(|offer| fits(offer)).collect()
            };
            let by_name = fitting(&has_name);
            let by_path = fitting(&is_at_path);
            let by_path_end = fitting(&ends_in_path);

            // An exact path decides where the name alone does not.
            if by_name.len() != 1 && by_path.len() == 1 {
                return by_path;
            }
            for found in [by_name, by_path, by_path_end] {
                if !found.is_empty() {
                    return found;
                }
            }
        }
        Vec::new()
    }
}

fn ambiguous(word: &str, offers: &[&Offer]) -> Error {
    let paths: Vec<_> = offers
        .iter()
        .map(|offer| offer.inside.to_string_lossy())
        .collect();
    let message = format!(
        "{word} could mean {}: {}",
        text::count(offers.len(), "skill"),
        text::some_of(&paths)
    );
    Error::refused(message).hint("Choose one by its path.")
}
