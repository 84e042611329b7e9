//! Carries a handler's progress to a client that asked for it.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Waker};

use capability_runtime::call::Progress;
use futures_util::future::MaybeDone;
use parking_lot::Mutex;
use rmcp::model::{
    ProgressNotification, ProgressNotificationParam, ProgressToken, ServerNotification,
};

/// How many reports wait for a slow client. Past it the oldest goes, since a newer one says more.
const BACKLOG: usize = 64;

/// The reports of one call that have yet to be sent.
#[derive(Clone)]
pub(super) struct Feed(Arc<Mutex<Backlog>>);

struct Backlog {
    token: ProgressToken,
    reports: VecDeque<Progress>,
    latest: f64,
    reader: Option<Waker>,
}

/// What a call has to say next.
pub(super) enum Step<T> {
    Progress(Box<ServerNotification>),
    Done(T),
}

impl Feed {
    pub(super) fn new(token: ProgressToken) -> Self {
        let backlog =
            Backlog { token, reports: VecDeque::new(), latest: f64::NEG_INFINITY, reader: None };
        Self(Arc::new(Mutex::new(backlog)))
    }

    pub(super) fn report(&self, progress: Progress) {
        let mut backlog = self.0.lock();
        // The protocol wants each figure above the last, which a retried handler would break.
        if !progress.done.is_finite() || progress.done <= backlog.latest {
            return;
        }
        backlog.latest = progress.done;
        if backlog.reports.len() == BACKLOG {
            backlog.reports.pop_front();
        }
        backlog.reports.push_back(progress);
        if let Some(reader) = backlog.reader.take() {
            reader.wake();
        }
    }

    /// Drives `call` until it reports or ends. Its answer comes after every report that it made.
    pub(super) async fn next<F: Future>(
        feed: Option<&Self>,
        mut call: Pin<&mut MaybeDone<F>>,
    ) -> Step<F::Output> {
        poll_fn(|context| {
            let ended = call.as_mut().poll(context).is_ready();
            if let Some(feed) = feed {
                let mut backlog = feed.0.lock();
                if ended {
                    // A write that outlives its answer may go on reporting.
                    backlog.latest = f64::INFINITY;
                } else {
                    backlog.reader = Some(context.waker().clone());
                }
                if let Some(report) = backlog.reports.pop_front() {
                    return Poll::Ready(Step::Progress(
                        notification(&backlog.token, report).into(),
                    ));
                }
            }
            call.as_mut()
                .take_output()
                .map_or(Poll::Pending, |answer| Poll::Ready(Step::Done(answer)))
        })
        .await
    }
}

fn notification(token: &ProgressToken, report: Progress) -> ServerNotification {
    let mut params = ProgressNotificationParam::new(token.clone(), report.done);
    params.total = report.total.filter(|total| total.is_finite());
    params.message = report.message;
    ServerNotification::ProgressNotification(ProgressNotification::new(params))
}
