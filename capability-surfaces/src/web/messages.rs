//! What a page and the server say over the socket: one JSON value in each text message.

use capability_runtime::view::SessionId;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// What the application wrote stays raw here, so that a fault in it fails one mount or call, and not the tab.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum FromPage<'a> {
    /// `key` is the page's name for the mount. `revision` grows when its bound values change.
    Mount {
        key: u64,
        revision: u64,
        #[serde(borrow)]
        mounting: &'a RawValue,
    },
    Update {
        key: u64,
        revision: u64,
        #[serde(borrow)]
        state: &'a RawValue,
    },
    Unmount {
        key: u64,
    },
    Answer {
        id: u64,
        #[serde(borrow)]
        outcome: Outcome<'a>,
    },
    Pong,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome<'a> {
    Output(#[serde(borrow)] &'a RawValue),
    /// For the model to read.
    Refusal(String),
    /// For the log alone.
    Error(String),
    /// The mount changed while the call was on the wire, so nothing ran.
    Stale,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ToPage<'a> {
    Hello {
        session: &'a SessionId,
        max_message_bytes: usize,
    },
    /// Answers each mount, update and unmount, in order.
    Ack {
        error: Option<String>,
    },
    /// The arguments are JSON text, so that the page chooses how to read their numbers.
    Run {
        id: u64,
        key: u64,
        revision: u64,
        member: &'a str,
        arguments: &'a str,
    },
    /// No one waits for that call any more.
    Cancel {
        id: u64,
    },
    /// The session is worth listing again.
    Changed,
    Ping,
}

impl ToPage<'_> {
    pub(super) fn to_json(&self) -> String {
        // Strings and integers always serialize.
        serde_json::to_string(self).unwrap_or_default()
    }
}
