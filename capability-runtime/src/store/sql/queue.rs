//! What waits for the writer.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

use super::database::unavailable;
use super::packed::Packed;
use crate::StoreError;
use crate::audit::Record;
use crate::store::rules::{Answer, Write};

/// The number of unwritten records at which callers wait.
const CAPACITY: usize = 8192;
/// The number of records that is worth a commit at once.
const FULL_BATCH: usize = 4096;
/// How long a record that nobody waits for is held, so that others can share its commit.
const LINGER: Duration = Duration::from_millis(25);
/// The most writes in one transaction, which bounds the locks that it takes.
const MAX_JOBS: usize = 128;
/// How long a caller waits for a write.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Queue {
    waiting: Mutex<Waiting>,
    /// The records and the jobs that are queued or being written.
    records: AtomicUsize,
    jobs: AtomicUsize,
    work: Notify,
    room: Notify,
    pub(super) stop: CancellationToken,
    pub(super) definitions: super::definitions::Unsaved,
}

#[derive(Default)]
struct Waiting {
    records: Packed,
    jobs: VecDeque<(Option<Write>, Caller)>,
}

/// What one transaction commits. A job with no write is a flush.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) records: Packed,
    pub(super) writes: Vec<Option<Write>>,
    pub(super) callers: Vec<Caller>,
}

impl Batch {
    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.writes.is_empty()
    }
}

pub(super) struct Caller {
    answer: Option<oneshot::Sender<Result<Answer, StoreError>>>,
    since: Instant,
}

impl Caller {
    fn give_up_if_due(&mut self, error: &StoreError) {
        if let Some(answer) = self.answer.take_if(|_| self.since.elapsed() >= PATIENCE) {
            _ = answer.send(Err(error.clone()));
        }
    }

    /// A write that nobody waits for any more is dropped, unless it is a call's outcome or undoes another.
    fn still_wants(&self, write: &Option<Write>) -> bool {
        self.answer.is_some()
            || matches!(write, Some(Write::Finish(_) | Write::Abandon(_) | Write::Void(_)))
    }
}

/// A caller's claim on the answer to a job.
pub(super) struct Ticket<'a> {
    queue: &'a Queue,
    answer: oneshot::Receiver<Result<Answer, StoreError>>,
    undoing: Option<Write>,
}

impl Ticket<'_> {
    pub(super) async fn answer(mut self) -> Result<Answer, StoreError> {
        (&mut self.answer).await.unwrap_or_else(|_| Err(unavailable("its writer has stopped")))
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.answer.close();
        if let Ok(Ok(unread)) = self.answer.try_recv() {
            self.queue.undo(self.undoing.take(), &unread);
        }
    }
}

/// What undoes `write`, if it commits and its caller never hears so. Such a call will not run, and must not stay
/// open. Such an approval is announced to no one, and a repeat of its call must ask afresh.
fn undoing(write: &Option<Write>) -> Option<Write> {
    match write.as_ref()? {
        Write::Begin(intent) => Some(Write::Abandon(intent.record.call_id)),
        Write::Request { approval, .. } => Some(Write::Void(approval.id.clone())),
        _ => None,
    }
}

impl Queue {
    pub(super) fn has_room(&self) -> bool {
        self.unwritten() < CAPACITY
    }

    pub(super) fn unwritten(&self) -> usize {
        self.records.load(Ordering::Acquire)
    }

    pub(super) fn unanswered(&self) -> usize {
        self.jobs.load(Ordering::Acquire)
    }

    pub(super) async fn room(&self) {
        loop {
            let made = self.room.notified();
            if self.has_room() {
                return;
            }
            made.await;
        }
    }

    /// The record is encoded here, so that its parts are freed by the thread that made them.
    pub(super) fn push(&self, record: &Record) {
        let mut waiting = self.waiting.lock();
        waiting.records.push(record);
        self.records.fetch_add(1, Ordering::Release);
        let wakes = matches!(waiting.records.len(), 1 | FULL_BATCH);
        drop(waiting);
        if wakes {
            self.work.notify_one();
        }
    }

    pub(super) fn submit(&self, write: Option<Write>) -> Ticket<'_> {
        let (sender, answer) = oneshot::channel();
        let ticket = Ticket { queue: self, answer, undoing: undoing(&write) };
        self.enqueue(write, Some(sender));
        ticket
    }

    fn enqueue(
        &self,
        write: Option<Write>,
        answer: Option<oneshot::Sender<Result<Answer, StoreError>>>,
    ) {
        self.jobs.fetch_add(1, Ordering::Release);
        self.waiting.lock().jobs.push_back((write, Caller { answer, since: Instant::now() }));
        self.work.notify_one();
    }

    fn undo(&self, undoing: Option<Write>, unheard: &Answer) {
        if undoing.is_some() && unheard.is_written() {
            self.enqueue(undoing, None);
        }
    }

    /// Waits until there is something worth committing. `false` when the store has stopped and nothing is left.
    pub(super) async fn wait(&self) -> bool {
        let mut due = None;
        loop {
            let is_stopping = self.stop.is_cancelled();
            let (records, jobs) = {
                let waiting = self.waiting.lock();
                (waiting.records.len(), waiting.jobs.len())
            };
            if is_stopping || jobs > 0 || records >= FULL_BATCH {
                return records + jobs > 0;
            }
            let linger = async {
                match records {
                    0 => std::future::pending().await,
                    _ => {
                        tokio::time::sleep_until(
                            *due.get_or_insert(tokio::time::Instant::now() + LINGER),
                        )
                        .await
                    }
                }
            };
            tokio::select! {
                () = self.work.notified() => {}
                () = self.stop.cancelled() => {}
                () = linger => return true,
            }
        }
    }

    /// Fills an empty batch.
    pub(super) fn take(&self, batch: &mut Batch) {
        let mut waiting = self.waiting.lock();
        std::mem::swap(&mut waiting.records, &mut batch.records);
        let count = waiting.jobs.len().min(MAX_JOBS);
        for (write, caller) in waiting.jobs.drain(..count) {
            batch.writes.push(write);
            batch.callers.push(caller);
        }
    }

    /// Answers a batch that has committed, and empties it.
    pub(super) fn settle(&self, batch: &mut Batch, answers: Vec<Answer>) {
        self.records.fetch_sub(batch.records.len(), Ordering::Release);
        batch.records.clear();
        self.room.notify_waiters();
        for ((write, caller), answer) in
            batch.writes.iter().zip(batch.callers.drain(..)).zip(answers)
        {
            let unheard = match caller.answer {
                Some(sender) => sender.send(Ok(answer)).err().and_then(Result::ok),
                None => Some(answer),
            };
            unheard.inspect(|answer| self.undo(undoing(write), answer));
        }
        self.jobs.fetch_sub(batch.writes.len(), Ordering::Release);
        batch.writes.clear();
    }

    /// Tells the callers who have waited too long, in a batch or behind it, why.
    pub(super) fn give_up(&self, callers: &mut [Caller], error: &StoreError) {
        callers.iter_mut().for_each(|caller| caller.give_up_if_due(error));
        let jobs = &mut self.waiting.lock().jobs;
        let before = jobs.len();
        jobs.retain_mut(|(write, caller)| {
            caller.give_up_if_due(error);
            caller.still_wants(write)
        });
        self.jobs.fetch_sub(before - jobs.len(), Ordering::Release);
    }

    /// Takes the writes that nobody wants any more out of a batch that is known not to have committed.
    pub(super) fn thin(&self, batch: &mut Batch) {
        let before = batch.writes.len();
        let jobs = batch.writes.drain(..).zip(batch.callers.drain(..));
        (batch.writes, batch.callers) =
            jobs.filter(|(write, caller)| caller.still_wants(write)).unzip();
        self.jobs.fetch_sub(before - batch.writes.len(), Ordering::Release);
    }
}
