//! Call ids.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::InvalidId;

/// The id of one call, which joins what a caller was told to the log and the audit. It is not a secret.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CallId(pub(crate) Uuid);

impl CallId {
    /// A version 7 UUID whose random part counts up from a random start, which costs no system call and
    /// keeps a store's index on it append-only.
    pub(crate) fn new(now: Timestamp) -> Self {
        static START: LazyLock<u128> = LazyLock::new(|| Uuid::new_v4().as_u128());
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let [_, _, _, _, _, _, unique @ ..] =
            START.wrapping_add(COUNT.fetch_add(1, Ordering::Relaxed).into()).to_be_bytes();
        Self(
            uuid::Builder::from_unix_timestamp_millis(now.as_millisecond().unsigned_abs(), &unique)
                .into_uuid(),
        )
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for CallId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self).map_err(|_| InvalidId("a call id is a UUID"))
    }
}
