//! The newest traces, within a bound on their memory.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Trace;
use crate::CallId;

pub(super) struct Buffer {
    traces: VecDeque<Arc<Trace>>,
    bytes: usize,
    max_bytes: usize,
}

impl Buffer {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { traces: VecDeque::new(), bytes: 0, max_bytes }
    }

    pub(super) fn push(&mut self, trace: Arc<Trace>) {
        let weight = trace.weight();
        if weight > self.max_bytes {
            return;
        }
        while self.bytes + weight > self.max_bytes
            && let Some(oldest) = self.traces.pop_front()
        {
            self.bytes -= oldest.weight();
        }
        // A few large traces must not sit in a queue that was grown for many small ones.
        if self.traces.capacity() > 4 * self.traces.len().max(1) {
            self.traces.shrink_to(2 * self.traces.len());
        }
        self.bytes += weight;
        self.traces.push_back(trace);
    }

    /// A scan, since people look up far fewer traces than calls add.
    pub(super) fn get(&self, id: CallId) -> Option<Arc<Trace>> {
        self.traces.iter().rfind(|trace| trace.call_id == id).cloned()
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }
}
