//! Errors that say what went wrong, why, and what to try.

use std::{
    fmt, io,
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::core::remedy::Remedy;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation stopped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ErrorKind {
    /// It would write to this path outside the project, through a link that the user has not agreed to.
    LeavesProject(PathBuf),
    /// It could have gone on, but a rule forbids it.
    Refused,
    /// It was asked wrongly, or something broke.
    Failed,
    /// The user stopped it.
    Cancelled,
}

/// A failure, worded for the person who has to act on it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Why the operation stopped.
    pub kind: ErrorKind,
    /// What went wrong, with the cause's own words where there is one.
    pub message: String,
    /// What to do next, in the command line's words.
    pub hint: Option<String>,
    remedies: Vec<Remedy>,
    cause: Option<Cause>,
}

impl Error {
    pub(crate) fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
            remedies: Vec::new(),
            cause: None,
        }
    }

    /// An error for a wrong request, or for something that broke.
    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Failed, message)
    }

    /// An error for something that a rule forbids.
    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Refused, message)
    }

    /// The error of work that the user has stopped.
    pub(crate) fn cancelled() -> Self {
        Self::of_kind(ErrorKind::Cancelled, "cancelled")
    }

    /// An error for a failed operation on a path, such as "read" or "create".
    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::*;

        let advice = match cause.kind() {
            NotFound => "Check the path.",
            StorageFull | QuotaExceeded | FileTooLarge => "Free some space, then try again.",
            PermissionDenied | ReadOnlyFilesystem => {
                "Check the permissions of the file and its folder."
            }
            _ => "Check that path, then try again.",
        };
        Self::failed(format!("cannot {verb} {}: {cause}", path.display()))
            .hint(advice)
            .caused_by(cause)
    }

    /// Whether a rule forbade the operation.
    pub(crate) fn is_refusal(&self) -> bool {
        !matches!(self.kind, ErrorKind::Failed | ErrorKind::Cancelled)
    }

    /// Says what to do next, in the place of any earlier hint.
    pub(crate) fn hint(self, remedy: impl Into<Remedy>) -> Self {
        self.without_hint().and_hint(remedy)
    }

    /// Says one more thing to do, after the earlier hints.
    pub(crate) fn and_hint(mut self, remedy: impl Into<Remedy>) -> Self {
        let remedy = remedy.into();
        self.hint = Some(match self.hint {
            Some(earlier) => format!("{earlier} {remedy}"),
            None => remedy.to_string(),
        });
        self.remedies.push(remedy);
        self
    }

    /// The same error, with nothing said about what to do.
    pub(crate) fn without_hint(self) -> Self {
        Self {
            hint: None,
            remedies: Vec::new(),
            ..self
        }
    }

    /// What to do next, for a front end to word.
    pub(crate) fn remedies(&self) -> &[Remedy] {
        &self.remedies
    }

    /// The same error with another message, which usually says more about the circumstances.
    pub(crate) fn reworded(self, message: impl FnOnce(&str) -> String) -> Self {
        Self {
            message: message(&self.message),
            ..self
        }
    }

    /// Keeps the error that led to this one, as its `source`.
    pub(crate) fn caused_by(
        self,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        let cause = Cause(Arc::new(AssertUnwindSafe(cause.into())));
        Self {
            cause: Some(cause),
            ..self
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let cause = self.cause.as_ref()?;
        Some(&***cause.0)
    }
}

/// Another library's error, wrapped so that an `Error` can still be cloned, compared and sent across a panic.
#[derive(Debug, Clone)]
struct Cause(Arc<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>);

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_string() == other.0.to_string()
    }
}

impl Eq for Cause {}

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

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn an_error_keeps_its_cause() {
        let error = Err::<(), _>(io::Error::from(io::ErrorKind::NotFound))
            .at("read", "a".as_ref())
            .unwrap_err();
        let cause = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!(cause.kind(), io::ErrorKind::NotFound);
    }

    #[test]
    fn hints_are_joined_for_the_library() {
        let error = Error::failed("no")
            .hint("Dropped.")
            .hint("Wait.")
            .and_hint(Remedy::Update);
        assert_eq!(
            error.hint.as_deref(),
            Some("Wait. `update` gets the newest.")
        );
    }
}
