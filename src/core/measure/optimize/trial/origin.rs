//! Where a trial's candidate and its scores come from.

use crate::core::measure::optimize::artifact::Pending;

/// Who or what made a candidate. It stays the same when the user edits the candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Maker {
    /// The user wrote it, or gave it as a file.
    User,
    /// Tidying cut it from the source.
    Tidying,
    /// A model wrote it.
    Model,
}

impl Maker {
    /// The maker of a waiting candidate, as its note tells.
    pub(super) fn of_pending(pending: &Pending) -> Self {
        if pending.by_model {
            return Self::Model;
        }
        // A note from the first release lacks `by_tidying`, so its evaluator's name has to tell.
        let is_named_tidy = Evaluator::named(&pending.evaluator) == Evaluator::Tidy;
        if pending.by_tidying.unwrap_or(is_named_tidy) {
            Self::Tidying
        } else {
            Self::User
        }
    }
}

/// Who or what a report names as the giver of the scores.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Evaluator {
    /// The static score. It is also the name for scores whose giver the user has not named.
    Static,
    /// Tidying, whose candidate needs no score.
    Tidy,
    /// A shell command of the user's.
    Command,
    /// A model, the judge of a trigger set, or anyone whom the user names.
    Other(String),
}

impl Evaluator {
    /// The evaluator that a name stands for. This is the reverse of [`Self::name`].
    pub(super) fn named(name: &str) -> Self {
        match name {
            "static" => Self::Static,
            "tidy" => Self::Tidy,
            "command" => Self::Command,
            _ => Self::Other(name.to_owned()),
        }
    }

    /// The name that is stored and shown.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Static => "static",
            Self::Tidy => "tidy",
            Self::Command => "command",
            Self::Other(name) => name,
        }
    }
}
