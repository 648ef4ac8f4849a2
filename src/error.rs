//! The one error type of the crate.

/// What failed, where, and what to try.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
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
    /// The caller asked a sweep to stop. No public function gives it.
    #[doc(hidden)]
    Cancelled,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The broad cause. The details are in the message.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// As a failure of the device, with what was being done in front. A cancellation stays one.
    #[cfg(feature = "tuner")]
    pub(crate) fn on_device(self, doing: impl std::fmt::Display) -> Error {
        match self.kind {
            ErrorKind::Cancelled => self,
            _ => ErrorKind::Device.error(format!("{doing}: {self}")),
        }
    }
}

impl ErrorKind {
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into() }
    }
}
