//! Carries a call's arguments past rmcp as the text that was sent.
//!
//! rmcp would read them into a `Value`, which drops a repeated key, rounds a big integer and refuses `null`.
//! The call path must judge what the client wrote, whichever way the request came.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A `tools/call` in two parts.
pub(super) struct Detached<'a> {
    #[cfg_attr(not(feature = "mcp-http"), expect(dead_code, reason = "only HTTP has headers"))]
    pub(super) name: Cow<'a, str>,
    /// Empty if there were none.
    pub(super) arguments: &'a str,
    /// The message with `{}` in their place.
    pub(super) rest: Vec<u8>,
}

/// Takes the arguments out of `message`, if it is a `tools/call` that says unambiguously what they are.
pub(super) fn detach(message: &[u8]) -> Option<Detached<'_>> {
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        method: Cow<'a, str>,
        #[serde(borrow)]
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    struct Params<'a> {
        #[serde(borrow)]
        name: Cow<'a, str>,
        #[serde(borrow, default, deserialize_with = "present")]
        arguments: Option<&'a RawValue>,
    }
    let Message { method, params } = serde_json::from_slice(message).ok()?;
    if method != "tools/call" {
        return None;
    }
    let Some(arguments) = params.arguments.map(RawValue::get) else {
        return Some(Detached { name: params.name, arguments: "", rest: message.to_vec() });
    };
    // A borrowed `RawValue` is a slice of its input.
    let start = arguments.as_ptr().addr().checked_sub(message.as_ptr().addr())?;
    let rest = [message.get(..start)?, b"{}", message.get(start + arguments.len()..)?].concat();
    Some(Detached { name: params.name, arguments, rest })
}

/// The text for the call path, to which `""` is no arguments, as `null` is.
pub(super) fn text(arguments: &str) -> &str {
    if arguments == r#""""# { "" } else { arguments }
}

/// Tells a field that is `null` from one that is absent.
pub(super) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}
