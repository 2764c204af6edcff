//! What a caller asks for: which object or list to edit, and how.

/// The JSON type of a container.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Object,
    /// An object, for which a word on the way may stand as short for `{"*": word}`.
    ObjectOrWord,
    List,
}

/// Where the object or the list of strings lies in its file.
pub struct Container<'a> {
    /// The keys that lead to it from the top of the file.
    pub(super) keys: &'a [&'a str],
    pub(super) shape: Shape,
    /// Whether it stays when its last member goes.
    pub(super) is_required: bool,
}

impl<'a> Container<'a> {
    /// The object below these keys.
    pub fn object(keys: &'a [&'a str]) -> Self {
        Self {
            keys,
            shape: Shape::Object,
            is_required: false,
        }
    }

    /// The object below these keys, where a word is short for `{"*": word}`.
    pub fn object_or_word(keys: &'a [&'a str]) -> Self {
        Self {
            keys,
            shape: Shape::ObjectOrWord,
            is_required: false,
        }
    }

    /// The list of strings below these keys.
    pub fn list(keys: &'a [&'a str]) -> Self {
        Self {
            keys,
            shape: Shape::List,
            is_required: false,
        }
    }

    /// Makes it stay when its last member goes.
    pub fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }
}

/// A change to one member: a property of an object, or a string in a list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MemberEdit {
    /// Takes out every member of this name.
    Remove(String),
    /// Gives a property this word where it stands, or else adds it at the end.
    Set { name: String, word: String },
    /// Gives a property this word, and makes it the last.
    PutLast { name: String, word: String },
    /// Adds a string to a list that does not have it.
    Add(String),
}

impl MemberEdit {
    /// The name of the property, or the string in the list.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Remove(name)
            | Self::Add(name)
            | Self::Set { name, .. }
            | Self::PutLast { name, .. } => name,
        }
    }

    /// The word that the edit gives a property, if it gives one.
    pub(super) fn word(&self) -> Option<&str> {
        match self {
            Self::Set { word, .. } | Self::PutLast { word, .. } => Some(word),
            Self::Remove(_) | Self::Add(_) => None,
        }
    }
}
