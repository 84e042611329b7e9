//! The time that expiries, rates, budgets and the audit go by.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;

/// The system's time, which a test can move forward. Clones move together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock {
    ahead_micros: Arc<AtomicU64>,
}

impl Clock {
    /// The current time, in whole microseconds so that it is the same after any store has kept it.
    pub(crate) fn now(&self) -> Timestamp {
        let ahead = i64::try_from(self.ahead_micros.load(Ordering::Relaxed)).unwrap_or(i64::MAX);
        Timestamp::from_microsecond(Timestamp::now().as_microsecond().saturating_add(ahead))
            .unwrap_or(Timestamp::MAX)
    }

    /// Moves the clock forward. Timeouts go by tokio's clock and are not affected.
    pub(crate) fn advance(&self, by: Duration) {
        self.ahead_micros
            .fetch_add(u64::try_from(by.as_micros()).unwrap_or(u64::MAX / 2), Ordering::Relaxed);
    }
}

/// `time + wait`, or the end of time.
pub(crate) fn after(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}
