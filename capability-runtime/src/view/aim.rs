//! Which mounts a call is meant for.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SessionId;
use super::screen::Shared;

/// The id of one mount with one set of bound values. It is never used twice, and knowing it gives no authority.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Registration(Arc<str>);

impl Registration {
    pub(super) fn new(view: &str, session: &SessionId, serial: u64) -> Self {
        Self(format!("{view}@{session}#{serial}").into())
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id names its view and session, so that a session need not remember what it has unmounted.
    pub(super) fn is_of(&self, view: &str, session: &SessionId) -> bool {
        let place = self.0.rsplit_once('#').and_then(|(place, _)| place.split_once('@'));
        place == Some((view, session.as_str()))
    }
}

impl From<&str> for Registration {
    fn from(id: &str) -> Self {
        Self(id.into())
    }
}

impl fmt::Display for Registration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A session, and the mounts in it that a model was told about. Cloning is cheap.
///
/// Give it to [`Invocation::aim`](crate::Invocation::aim). A call that would reach any other mount, such as a
/// later one or the same dialog on another row, is refused as `STALE`.
#[derive(Clone)]
pub struct Aim {
    pub(super) session: Arc<Shared>,
    pub(super) registrations: Arc<[Registration]>,
}

impl Aim {
    /// The mounts that it covers. [`Session::aim`](super::Session::aim) makes the same aim from them.
    #[doc(hidden)]
    pub fn registrations(&self) -> &[Registration] {
        &self.registrations
    }
}

impl fmt::Debug for Aim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Aim").field(&self.registrations).finish()
    }
}
