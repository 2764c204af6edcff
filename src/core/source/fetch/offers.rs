//! The skills of a fetched source.

use std::path::Path;

use super::Fetched;
use crate::core::{
    skill::repository::{
        find,
        find::{Contents, Offer},
    },
    sys::error::{Error, Result},
};

impl Fetched {
    /// The skills in the part of the source that its address names. It is an error if there is none.
    pub fn contents(&self) -> Result<Contents> {
        let contents = find::skills(&self.top, &self.folder(&self.source.subpath)?);
        if contents.offers.is_empty() && contents.left_out.is_empty() {
            let mut message = format!("{} holds no SKILL.md", self.source);
            if let Some(gap) = self.gaps.first() {
                message += &format!(". {}", gap.sentence.trim_end_matches('.'));
            } else if !contents.remote_plugins.is_empty() {
                message += ", and its marketplace lists only plugins of other repositories";
            }
            return Err(
                Error::refused(message).hint("Name the folder of a skill, or one above it.")
            );
        }
        Ok(contents)
    }

    /// The skills of the whole source, whatever folder its address names.
    pub fn whole(&self) -> &Contents {
        self.whole
            .get_or_init(|| find::skills(&self.top, &self.top))
    }

    pub fn text_of(&self, offer: &Offer) -> String {
        find::text_of(&self.top, offer)
    }

    /// The skill that was installed from `inside`, or the only one of its name if it has moved.
    pub fn locate(&self, inside: &Path, name: &str) -> Option<Offer> {
        let in_place = self
            .folder(inside)
            .ok()
            .and_then(|folder| find::skill_in(&self.top, &folder));
        // A lock gives no path for a skill of an archive or a site.
        let is_path_known = !inside.as_os_str().is_empty();
        if let Some(offer) = &in_place
            && (is_path_known || offer.name == name)
        {
            return in_place;
        }

        let mut namesakes = self.whole().meant_by(name);
        if namesakes.len() > 1 {
            namesakes.retain(|offer| offer.inside.starts_with(inside));
        }
        match namesakes[..] {
            [only] => Some(only.clone()),
            _ => in_place,
        }
    }
}
