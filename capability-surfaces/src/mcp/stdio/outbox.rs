//! Whole lines on their way to the client, written in batches.

use std::future::poll_fn;
use std::io;
use std::task::{Poll, Waker};

use parking_lot::Mutex;
use tokio::io::{AsyncWrite, AsyncWriteExt as _};
use tokio::sync::Notify;

/// With this much unsent, no more requests are read and no more answers are added.
const FULL_BYTES: usize = 256 * 1024;

#[derive(Default)]
pub(super) struct Outbox {
    state: Mutex<State>,
    emptied: Notify,
}

#[derive(Default)]
struct State {
    unsent: Vec<u8>,
    writer: Option<Waker>,
    /// No more lines are expected.
    closed: bool,
    /// The client no longer reads, so lines are dropped.
    broken: bool,
}

impl Outbox {
    /// Adds a line from the writer's own task, which polls the writer before it sleeps.
    pub(super) fn add(&self, write: impl FnOnce(&mut Vec<u8>)) {
        let mut state = self.state.lock();
        if !state.broken {
            write(&mut state.unsent);
            state.unsent.push(b'\n');
        }
    }

    /// Adds a line from any task.
    pub(super) fn post(&self, write: impl FnOnce(&mut Vec<u8>)) {
        self.add(write);
        self.wake_writer();
    }

    /// Adds a line from any task, once there is room for it.
    pub(super) async fn send(&self, write: impl FnOnce(&mut Vec<u8>)) {
        self.room().await;
        self.post(write);
    }

    fn is_full(&self) -> bool {
        self.state.lock().unsent.len() >= FULL_BYTES
    }

    pub(super) async fn room(&self) {
        while self.is_full() {
            let emptied = self.emptied.notified();
            if self.is_full() {
                emptied.await;
            }
        }
    }

    pub(super) fn close(&self) {
        self.state.lock().closed = true;
        self.wake_writer();
    }

    fn wake_writer(&self) {
        let writer = self.state.lock().writer.take();
        writer.into_iter().for_each(Waker::wake);
    }

    /// Writes lines as they come, until the outbox is closed and empty or the client stops listening.
    pub(super) async fn deliver(&self, output: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let mut batch = Vec::new();
        while self.take(&mut batch).await {
            if let Err(error) =
                async { output.write_all(&batch).await.and(output.flush().await) }.await
            {
                *self.state.lock() = State { broken: true, ..State::default() };
                self.emptied.notify_waiters();
                return Err(error);
            }
            batch.clear();
            batch.shrink_to(4 * FULL_BYTES);
        }
        Ok(())
    }

    async fn take(&self, batch: &mut Vec<u8>) -> bool {
        poll_fn(|context| {
            let mut state = self.state.lock();
            if state.unsent.is_empty() {
                if state.closed {
                    return Poll::Ready(false);
                }
                state.writer.get_or_insert_with(|| context.waker().clone());
                return Poll::Pending;
            }
            std::mem::swap(&mut state.unsent, batch);
            drop(state);
            if batch.len() >= FULL_BYTES {
                self.emptied.notify_waiters();
            }
            Poll::Ready(true)
        })
        .await
    }
}
