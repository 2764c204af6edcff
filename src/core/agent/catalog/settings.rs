//! What an agent's settings make of its catalogue.

use std::borrow::Cow;

/// The room that an agent gives its catalogue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Budget {
    pub characters: usize,
    /// Where the figure comes from and what was assumed, as a phrase.
    pub basis: String,
}

impl Budget {
    pub fn new(characters: usize, basis: impl Into<String>) -> Self {
        Self {
            characters,
            basis: basis.into(),
        }
    }
}

/// A skill that comes inside an agent's program. It has no file, but shares the budget.
#[derive(Debug, Clone)]
pub struct Bundled {
    pub name: Cow<'static, str>,
    /// What its entry costs.
    pub cost: usize,
    /// Its cost once the agent has cut the entry as far as it will.
    pub least_cost: usize,
}

/// What shapes one agent's catalogue, apart from the skills' files.
#[derive(Debug, Default)]
pub struct CatalogSettings {
    pub budget: Option<Budget>,
    /// Whether a setting keeps the whole catalogue from the model.
    pub is_withheld: bool,
    /// Whether the catalogue has names only.
    pub omits_descriptions: bool,
    /// The most characters of a description, where the user can choose that.
    pub longest_description: Option<usize>,
    /// The bundled skills that are listed unless a skill of the user's takes their name.
    pub bundled: Vec<Bundled>,
}
