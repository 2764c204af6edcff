//! Which problems matter to someone who only uses a skill. The others are for its author, and `check` tells those.

use super::Deck;
use crate::core::{
    agent::{Agent, Skill, Status, Why},
    skill::problem::Code,
};

impl Deck {
    /// Whether a problem changes what a present agent does, or is the user's own to mend.
    pub fn matters(&self, skill: &Skill, code: Code) -> bool {
        if skill.status() == Status::Unchecked {
            return false;
        }
        // The user is the author of the repository that they work in.
        if skill.is_uninstalled() {
            return true;
        }
        match code {
            Code::UnknownKey
            | Code::MissingFile
            | Code::UploadRefused
            | Code::InvisibleCharacter
            | Code::LookAlike => false,
            Code::NameMissing
            | Code::NameInvalid
            | Code::NameTooLong
            | Code::NameMismatch
            | Code::DescriptionTooLong
            | Code::CompatibilityTooLong
            | Code::NotText
            | Code::DuplicateKey
            | Code::MetadataNotText
            | Code::ByteOrderMark
            | Code::InvalidYaml
            | Code::Encoding
            | Code::Portability => self.is_refused_for_its_form(skill),
            Code::LiveExample => {
                (self.listing.agents_in_question() & skill.agents).contains(Agent::Claude)
            }
            _ => true,
        }
    }

    fn is_refused_for_its_form(&self, skill: &Skill) -> bool {
        let refuses = |agent| {
            matches!(
                self.listing.seen_by(skill, agent).why,
                Why::FileTrait(_) | Why::NameMismatch | Why::UnusualName
            )
        };
        let agents = self.listing.agents_in_question();
        agents.is_empty() || agents.iter().any(refuses)
    }
}
