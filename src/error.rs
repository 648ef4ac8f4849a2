//! The one error type of the crate.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// What failed, where, and what to try.
///
/// The message is whole. Where a file, the store or the driver has failed, `source` also gives that error.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

// Nothing changes a source, so a panic cannot leave one half changed.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A spec or its source cannot be read, or is not valid.
    Spec,
    /// A profile cannot be read, or is not valid.
    Profile,
    /// A store cannot be opened, read or written.
    Store,
    /// A size, type or argument is unknown, missing or does not fit.
    Argument,
    /// Nothing of that name exists, or no match is as strong as the caller demands.
    NotFound,
    /// The driver's compiler refused the program.
    Build,
    /// There is no device, or a driver call failed.
    Device,
    /// The caller asked a sweep to stop.
    Cancelled,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The broad cause. The details are in the message.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Error {
        Error { source: Some(Arc::new(source)), ..self }
    }

    /// As a failure of the device, with what was being done in front. A cancellation stays one.
    #[cfg(feature = "tuner")]
    pub(crate) fn on_device(self, doing: impl fmt::Display) -> Error {
        match self.kind {
            ErrorKind::Cancelled => self,
            _ => ErrorKind::Device.error(format!("{doing}: {self}")),
        }
    }
}

impl ErrorKind {
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), source: None }
    }
}
