//! The error that a capability, a policy or a domain rule returns.

use std::fmt;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// The result of a capability.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a capability did not succeed.
///
/// Any error passed on with `?` is private: the operator's log gets the cause and the caller gets a call id.
/// Only the text given to [`Error::domain`] reaches the caller. It is deliberately not `Serialize`.
pub struct Error(pub(crate) Fault);

pub(crate) enum Fault {
    Domain(String),
    /// What an outside tool said went wrong. Unlike a domain error, it does not show that nothing changed.
    Reported(String),
    Private(Cause),
    /// As private as the above, and never retried.
    Panic(String),
    /// A refusal worded by the runtime or a surface, such as a view that is no longer mounted.
    Refused(crate::Code, String),
}

impl Error {
    /// A refusal that the caller may read, such as "This invoice is already paid."
    ///
    /// Return it only when nothing was changed: it releases what the call reserved from a budget.
    pub fn domain(message: impl Into<String>) -> Self {
        Self(Fault::Domain(message.into()))
    }

    /// A failure that only the operator's log may show. `?` does the same.
    pub fn private(cause: impl Into<Cause>) -> Self {
        Self(Fault::Private(cause.into()))
    }

    /// The text given to [`Error::domain`], or `None` for any other error.
    pub fn domain_message(&self) -> Option<&str> {
        match &self.0 {
            Fault::Domain(message) => Some(message),
            _ => None,
        }
    }
}

// `Error` does not implement `std::error::Error`, or this would overlap with `From<T> for T`.
impl<E: Into<Cause>> From<E> for Error {
    fn from(cause: E) -> Self {
        Self::private(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Fault::Domain(message) | Fault::Reported(message) | Fault::Refused(_, message) => {
                f.write_str(message)
            }
            Fault::Panic(message) => write!(f, "panicked: {message}"),
            Fault::Private(cause) => {
                write!(f, "{cause}")?;
                std::iter::successors(cause.source(), |cause| cause.source())
                    .try_for_each(|cause| write!(f, ": {cause}"))
            }
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if matches!(self.0, Fault::Private(_) | Fault::Panic(_)) {
            "Private"
        } else {
            "Domain"
        };
        f.debug_tuple(kind).field(&self.to_string()).finish()
    }
}
