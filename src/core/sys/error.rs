//! Errors that say what went wrong, why, and what to try.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use crate::core::sys::remedy::Remedy;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ErrorKind {
    /// It was asked wrongly, or something broke.
    Failed,
    /// The source has no such branch or tag.
    NoSuchRef,
    /// It could have gone on, but a rule forbids it.
    Refused,
    /// It is refused unless the user forces it.
    NeedsForce,
    /// The source no longer has the pinned version.
    LostPin,
    /// It would write to this path outside the project, through a link that the user has not agreed to.
    LeavesProject(PathBuf),
    Cancelled,
}

/// A failure, worded for the person who has to act on it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// What went wrong, with the cause's own words where there is one.
    pub message: String,
    /// What to do next, for a front end to word.
    pub remedies: Vec<Remedy>,
}

impl Error {
    pub fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            remedies: Vec::new(),
        }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Failed, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Refused, message)
    }

    pub fn cancelled() -> Self {
        Self::of_kind(ErrorKind::Cancelled, "cancelled")
    }

    /// An error for a failed operation on a path, such as "read" or "create".
    pub fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::*;

        let advice = match cause.kind() {
            NotFound => "Check the path.",
            StorageFull | QuotaExceeded | FileTooLarge => "Free some space, then try again.",
            PermissionDenied | ReadOnlyFilesystem => {
                "Check the permissions of the file and its folder."
            }
            _ => "Check that path, then try again.",
        };
        Self::failed(format!("cannot {verb} {}: {cause}", path.display())).hint(advice)
    }

    /// Whether something went wrong, as opposed to being forbidden or stopped.
    pub fn is_failure(&self) -> bool {
        matches!(self.kind, ErrorKind::Failed | ErrorKind::NoSuchRef)
    }

    pub fn is_refusal(&self) -> bool {
        !self.is_failure() && self.kind != ErrorKind::Cancelled
    }

    /// Says what to do next, in the place of any earlier hint.
    pub fn hint(mut self, remedy: impl Into<Remedy>) -> Self {
        self.remedies.clear();
        self.and_hint(remedy)
    }

    /// Says one more thing to do, after the earlier hints.
    pub fn and_hint(mut self, remedy: impl Into<Remedy>) -> Self {
        self.remedies.push(remedy.into());
        self
    }

    /// The same error with another message, which usually says more about the circumstances.
    pub fn reworded(self, message: impl FnOnce(&str) -> String) -> Self {
        Self {
            message: message(&self.message),
            ..self
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns an I/O failure into an `Error` that names the operation and the path.
pub trait At<T> {
    /// `verb` completes "cannot …", as in "read".
    fn at(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(verb, path, cause.into()))
    }
}
