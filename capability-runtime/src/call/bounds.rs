//! The three things that end a caller's wait: its time, its cancellation and the server's shutdown.

use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::trail::Trail;
use super::{Call, Failure};
use crate::text::Span;
use crate::{Code, Stage};

/// Why a wait ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Timeout,
    Cancelled,
    Shutdown,
}

/// One call's limits on waiting.
#[derive(Clone)]
pub(crate) struct Bounds {
    timeout: Duration,
    pub(crate) deadline: Instant,
    cancellation: Option<CancellationToken>,
}

impl Bounds {
    pub(crate) fn starting_now(timeout: Duration, cancellation: Option<CancellationToken>) -> Self {
        const A_CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
        Self { timeout, deadline: Instant::now() + timeout.min(A_CENTURY), cancellation }
    }

    pub(crate) fn is_overdue(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Waits for `work`. If it is stopped or dropped first, the handler hears of it through its [`Call`].
    pub(crate) async fn wait<F: Future>(
        &self,
        call: &Call,
        mut work: Pin<&mut F>,
    ) -> Result<F::Output, Stop> {
        if self.cancellation.as_ref().is_some_and(CancellationToken::is_cancelled) {
            return Err(Stop::Cancelled);
        }
        // Most reads finish without waiting, and so never pay for a timer.
        if let Poll::Ready(done) =
            std::future::poll_fn(|context| Poll::Ready(work.as_mut().poll(context))).await
        {
            return Ok(done);
        }
        let mut abandoned = CancelOnDrop(Some(call));
        let stopped = Box::pin(self.stopped(call));
        let done = tokio::select! {
            biased;
            done = work => done,
            stop = stopped => return Err(stop),
        };
        abandoned.0 = None;
        Ok(done)
    }

    async fn stopped(&self, call: &Call) -> Stop {
        let cancelled = futures_util::future::OptionFuture::from(
            self.cancellation.as_ref().map(CancellationToken::cancelled),
        );
        tokio::select! {
            biased;
            Some(()) = cancelled => Stop::Cancelled,
            () = call.core().halt.cancelled() => Stop::Shutdown,
            () = tokio::time::sleep_until(self.deadline) => Stop::Timeout,
        }
    }

    /// What to tell a caller whose wait ended at the trail's stage.
    pub(crate) fn explain(&self, stop: Stop, trail: &Trail) -> Failure {
        let timeout = Span(self.timeout);
        let cause = match stop {
            Stop::Timeout => format!("The call did not finish within its `timeout`, {timeout}."),
            Stop::Cancelled => "The call was cancelled.".to_owned(),
            Stop::Shutdown => "The server is shutting down.".to_owned(),
        };
        if trail.in_doubt {
            let message = format!(
                "{cause} It has started, so its outcome is unknown. Do not repeat it; check whether it took effect."
            );
            return Failure::new(Code::OutcomeUnknown, Stage::Execute, message);
        }
        match (stop, trail.stage) {
            (Stop::Timeout, Stage::Policy) => {
                trail.fail(Code::PolicyDenied, format!("A policy did not answer within the call's `timeout`, {timeout}, so the call is denied."))
            }
            (Stop::Timeout, Stage::Record) => {
                trail.fail(Code::Unavailable, format!("The store did not answer within the call's `timeout`, {timeout}, so the call did not run."))
            }
            (Stop::Timeout, _) => trail.fail(Code::Timeout, cause),
            (Stop::Cancelled, _) => trail.fail(Code::Cancelled, cause),
            (Stop::Shutdown, _) => trail.fail(Code::Unavailable, cause),
        }
    }
}

struct CancelOnDrop<'a>(Option<&'a Call>);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(call) = self.0 {
            call.cancel();
        }
    }
}
