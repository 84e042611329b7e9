//! Starting and ending the capture of traces.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, RwLock};

use super::buffer::Buffer;
use super::offers::{Offers, Source};
use super::{Offer, Trace};
use crate::runtime::Core;
use crate::{Actor, CallId, Contract, Gateway, Runtime, Surface, contain, log};

type Sink = Box<dyn Fn(&Trace) + Send + Sync>;

/// What becomes of captured traces. By default the newest 16 MiB stay in memory, and none is stored.
#[must_use]
pub struct Capture {
    max_bytes: usize,
    sink: Option<Sink>,
}

impl Default for Capture {
    fn default() -> Self {
        Self { max_bytes: 16 << 20, sink: None }
    }
}

impl Capture {
    /// Sets how much memory the traces may take. The oldest make room.
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Also gives each trace to `sink`, to store. It is called as a call ends, so it must not block.
    pub fn sink(self, sink: impl Fn(&Trace) + Send + Sync + 'static) -> Self {
        Self { sink: Some(Box::new(sink)), ..self }
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("max_bytes", &self.max_bytes).finish_non_exhaustive()
    }
}

/// The traces of this process's latest calls. Dropping it ends their capture and forgets them.
#[must_use = "traces are captured only while this is held"]
pub struct Traces {
    core: Arc<Core>,
    listener: Arc<Listener>,
}

struct Listener {
    buffer: Mutex<Buffer>,
    sink: Option<Sink>,
}

/// Where the call path meets whoever listens.
#[derive(Default)]
pub(crate) struct Tap {
    /// Whether there are listeners, so that a call need not take their lock to find none.
    is_on: AtomicBool,
    listeners: RwLock<Arc<[Arc<Listener>]>>,
    offers: Mutex<Offers>,
}

impl Runtime {
    /// Captures the [`Trace`] of every call from now on, for as long as the handle is held. A console does this.
    pub fn capture(&self, Capture { max_bytes, sink }: Capture) -> Traces {
        let listener = Arc::new(Listener { buffer: Mutex::new(Buffer::new(max_bytes)), sink });
        self.0.tap.change(|listeners| listeners.push(Arc::clone(&listener)));
        Traces { core: Arc::clone(&self.0), listener }
    }
}

impl Traces {
    /// The trace of a call that has ended, if it is still in the buffer.
    pub fn get(&self, call: CallId) -> Option<Arc<Trace>> {
        self.listener.buffer.lock().get(call)
    }

    /// An upper bound on the memory that the buffer takes now.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        self.listener.buffer.lock().bytes()
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        self.core.tap.change(|listeners| listeners.retain(|it| !Arc::ptr_eq(it, &self.listener)));
    }
}

impl fmt::Debug for Traces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Traces").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}

impl Tap {
    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Arc<Listener>>)) {
        let mut current = self.listeners.write();
        let mut listeners = current.to_vec();
        change(&mut listeners);
        self.is_on.store(!listeners.is_empty(), Ordering::Relaxed);
        if listeners.is_empty() {
            *self.offers.lock() = Offers::default();
        }
        *current = listeners.into();
    }

    pub(crate) fn offer(&self, actor: &Actor, surface: Surface, tool: &str) -> Option<Offer> {
        self.offers.lock().offer(actor, surface, tool)
    }

    pub(crate) fn publish(&self, trace: Trace) {
        // Cloned, so that the application's sink runs under no lock.
        let (trace, listeners) = (Arc::new(trace), Arc::clone(&self.listeners.read()));
        for listener in listeners.iter() {
            listener.buffer.lock().push(Arc::clone(&trace));
            let stored = contain::now(|| Ok(listener.sink.as_ref().map(|sink| sink(&trace))));
            if let Err(panic) = stored {
                log::error(format_args!(
                    "the sink lost the trace of call {}: {panic}",
                    trace.call_id
                ));
            }
        }
    }
}

impl Gateway {
    /// Remembers a listing for the traces of `actor`'s next calls.
    pub(crate) fn offered(&self, actor: &Actor, source: Source, tools: &[&Contract]) {
        let Core { tap, clock, .. } = &*self.core;
        if tap.is_on() {
            tap.offers.lock().insert((actor, self.surface, source), tools, clock.now());
        }
    }
}
