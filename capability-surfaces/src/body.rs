//! Reads request bodies within bounds on size, time and memory.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use axum::body::{Bytes, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt as _;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// How long a sender may stay silent in the middle of a body.
const SILENCE: Duration = Duration::from_secs(5);
/// How long a whole body may take.
const PATIENCE: Duration = Duration::from_secs(30);
/// What all the bodies of one reader may hold together, unless a single one is allowed more.
const SHARED_BYTES: usize = 64 << 20;
/// A body this small is not counted, so that a flood of large ones cannot shut out ordinary calls.
const FREE_BYTES: usize = 16 << 10;

/// Why a body was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BodyError {
    #[error("The request is larger than `max_input_bytes` allows.")]
    TooLarge,
    #[error("The request body arrived too slowly.")]
    TooSlow,
    #[error("The request body was cut short.")]
    CutShort,
    #[error("The server is holding too many large requests. Try again shortly.")]
    Busy,
}

impl BodyError {
    pub(crate) fn status(self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::CutShort => StatusCode::BAD_REQUEST,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// Reads the bodies of one service. Clones share one allowance of memory.
#[derive(Clone)]
pub(crate) struct BodyReader {
    limit: usize,
    allowance: Arc<Semaphore>,
}

impl BodyReader {
    /// `limit` is the largest single body, in bytes.
    pub(crate) fn new(limit: usize) -> Self {
        let shared = SHARED_BYTES.max(limit).min(Semaphore::MAX_PERMITS);
        Self { limit, allowance: Arc::new(Semaphore::new(shared)) }
    }

    /// The whole body. It counts against the allowance until the last clone of the bytes is dropped.
    pub(crate) async fn read(&self, body: impl HttpBody<Data = Bytes>) -> Result<Bytes, BodyError> {
        // A declared length is enough to refuse on, but never to allocate on.
        if usize::try_from(body.size_hint().lower()).map_or(true, |length| length > self.limit) {
            return Err(BodyError::TooLarge);
        }
        let mut deadline = None;
        let mut body = pin!(body);
        let mut held = Held::default();
        while !body.is_end_stream() {
            // Most bodies are one frame that has already arrived, and need neither a timer nor a copy.
            let next = match soon(body.frame()).await {
                Some(next) => next,
                None => {
                    let now = Instant::now();
                    let until = (now + SILENCE).min(*deadline.get_or_insert(now + PATIENCE));
                    timeout_at(until, body.frame()).await.map_err(|_| BodyError::TooSlow)?
                }
            };
            let Some(frame) = next else { break };
            let Ok(data) = frame.map_err(|_| BodyError::CutShort)?.into_data() else { continue };
            if held.bytes.is_empty()
                && data.len() <= FREE_BYTES.min(self.limit)
                && body.is_end_stream()
            {
                return Ok(data);
            }
            self.append(&mut held, &data)?;
        }
        Ok(Bytes::from_owner(held))
    }

    fn append(&self, held: &mut Held, data: &[u8]) -> Result<(), BodyError> {
        let length = held.bytes.len().saturating_add(data.len());
        if length > self.limit {
            return Err(BodyError::TooLarge);
        }
        if length > held.bytes.capacity() {
            // The buffer is grown by hand, so that what is counted is what is allocated.
            let capacity = length.checked_next_power_of_two().unwrap_or(length).min(self.limit);
            if capacity > FREE_BYTES {
                let counted: usize =
                    held.shares.iter().map(OwnedSemaphorePermit::num_permits).sum();
                let more = u32::try_from(capacity - counted).map_err(|_| BodyError::TooLarge)?;
                let share = Arc::clone(&self.allowance).try_acquire_many_owned(more);
                held.shares.push(share.map_err(|_| BodyError::Busy)?);
            }
            held.bytes.reserve_exact(capacity - held.bytes.len());
        }
        held.bytes.extend_from_slice(data);
        Ok(())
    }
}

/// Polls twice, with one turn of the task between: hyper hands over a frame only after it has been asked for.
fn soon<F: Future + Unpin>(mut frame: F) -> impl Future<Output = Option<F::Output>> {
    let mut asked = false;
    std::future::poll_fn(move |context| match Pin::new(&mut frame).poll(context) {
        Poll::Ready(frame) => Poll::Ready(Some(frame)),
        Poll::Pending if std::mem::replace(&mut asked, true) => Poll::Ready(None),
        Poll::Pending => {
            context.waker().wake_by_ref();
            Poll::Pending
        }
    })
}

/// A body, with its shares of the allowance.
#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    shares: Vec<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
