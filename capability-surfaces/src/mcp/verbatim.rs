//! Carries a result's JSON through rmcp unchanged.
//!
//! rmcp holds `structuredContent` as a `Value`, which would round an integer past 64 bits and cannot be read
//! past a depth of 128. So it is given the text in an envelope, which each transport opens on the way out.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;
use serde_json::{Value, json};

/// The envelope's one key. It never leaves the process, so no client or tool can forge an envelope.
static KEY: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().simple().to_string());

pub(super) fn enclose(json: &str) -> Value {
    json!({ KEY.as_str(): json })
}

/// `message`, as rmcp wrote it, with the JSON in place of its envelope if it has one.
pub(super) fn open(message: &[u8]) -> Cow<'_, [u8]> {
    let opened = memmem::find(message, KEY.as_bytes()).and_then(|key| {
        let before = message[..key].strip_suffix(b"{\"")?;
        let rest = message[key + KEY.len()..].strip_prefix(b"\":")?;
        let mut strings = serde_json::Deserializer::from_slice(rest).into_iter::<String>();
        let json = strings.next()?.ok()?;
        let after = rest[strings.byte_offset()..].strip_prefix(b"}")?;
        Some([before, json.as_bytes(), after].concat())
    });
    opened.map_or(Cow::Borrowed(message), Cow::Owned)
}
