//! The fast lane: recognises an ordinary `tools/list` or `tools/call` in a message's bytes.
//!
//! It takes only what rmcp would take with the same meaning, and refuses nothing: whatever it does not
//! recognise goes to rmcp.

use std::fmt;

use parking_lot::RwLock;
use rmcp::model::{NumberOrString, ProgressToken, ProtocolVersion, RequestId};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::question::Modes;
use super::tools::Tools;

/// The one revision that the lane serves without a handshake.
pub(super) const MODERN: &str = "2026-07-28";

/// A request that the lane can answer.
pub(super) struct Ordinary<'a> {
    pub(super) id: RequestId,
    /// What a request of revision 2026-07-28 says of its client. One that relies on a handshake has none.
    pub(super) modern: Option<Modes>,
    pub(super) work: Work<'a>,
}

pub(super) enum Work<'a> {
    List,
    Call { name: &'a str, arguments: &'a str, progress: Option<ProgressToken> },
}

/// Whether the lane may run in front of a handler that speaks `versions`.
pub(super) fn is_open(tools: &Tools, versions: &[ProtocolVersion]) -> bool {
    tools.options.fast_lane
        && ProtocolVersion::KNOWN_VERSIONS.iter().all(|one| versions.contains(one))
}

pub(super) fn recognise<'a>(tools: &Tools, message: &'a [u8]) -> Option<Ordinary<'a>> {
    let envelope: Envelope = serde_json::from_str(str::from_utf8(message).ok()?).ok()?;
    let Params { name, arguments, meta } = envelope.params.unwrap_or_default();
    let meta = meta.unwrap_or_default();
    let modern = match (meta.version, meta.capabilities) {
        (Some(MODERN), Some(capabilities)) => Some(tools.known_clients.modes(capabilities.get())?),
        (None, None) => None,
        _ => return None,
    };
    let work = match (envelope.jsonrpc?, envelope.method?, name) {
        ("2.0", "tools/list", None) if arguments.is_none() && !tools.options.composed => Work::List,
        ("2.0", "tools/call", Some(name)) if !tools.may_be_ungoverned(name) => Work::Call {
            name,
            arguments: super::arguments::text(arguments.map_or("", RawValue::get)),
            progress: meta.progress.map(|Id(token)| ProgressToken(token)),
        },
        _ => return None,
    };
    Some(Ordinary { id: envelope.id?.0, modern, work })
}

/// rmcp's reading of the capabilities that clients sent lately. Each repeats its own with every request.
#[derive(Default)]
pub(super) struct KnownClients(RwLock<Vec<(Box<str>, Modes)>>);

impl KnownClients {
    const KEPT: usize = 32;
    const MAX_BYTES: usize = 4096;

    fn modes(&self, capabilities: &str) -> Option<Modes> {
        if let Some((_, modes)) = self.0.read().iter().find(|(text, _)| **text == *capabilities) {
            return Some(*modes);
        }
        if capabilities.len() > Self::MAX_BYTES {
            return None;
        }
        // At its depth in a message and by way of a `Value`, as rmcp reads it.
        let [[[value]]]: [[[serde_json::Value; 1]; 1]; 1] =
            serde_json::from_str(&format!("[[[{capabilities}]]]")).ok()?;
        let modes = Modes::of(&serde_json::from_value(value).ok()?);
        let mut known = self.0.write();
        known.truncate(Self::KEPT - 1);
        known.insert(0, (capabilities.into(), modes));
        Some(modes)
    }
}

/// Declares a JSON object whose keys come at most once. A derived struct would also take an array, and would
/// read `null` as absent. Other keys are read as `$other`.
macro_rules! object {
    ($name:ident { $($key:literal => $field:ident: $kind:ty,)+ _ => $other:ty }) => {
        #[derive(Default)]
        struct $name<'a> {
            $($field: Option<$kind>,)+
        }

        impl<'a> Deserialize<'a> for $name<'a> {
            fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_map(Self::default())
            }
        }

        impl<'a> Visitor<'a> for $name<'a> {
            type Value = Self;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
                while let Some(key) = map.next_key::<&str>()? {
                    match key {
                        $($key if self.$field.is_none() => self.$field = Some(map.next_value()?),)+
                        $($key)|+ => return Err(de::Error::custom("a repeated key")),
                        _ => _ = map.next_value::<$other>()?,
                    }
                }
                Ok(self)
            }
        }
    };
}

object!(Envelope {
    "jsonrpc" => jsonrpc: &'a str,
    "id" => id: Id,
    "method" => method: &'a str,
    "params" => params: Params<'a>,
    _ => Unusual
});

object!(Params {
    "name" => name: &'a str,
    "arguments" => arguments: &'a RawValue,
    "_meta" => meta: Meta<'a>,
    _ => Unusual
});

object!(Meta {
    "io.modelcontextprotocol/protocolVersion" => version: &'a str,
    "io.modelcontextprotocol/clientCapabilities" => capabilities: &'a RawValue,
    "progressToken" => progress: Id,
    _ => Readable
});

/// A value whose presence sends the message to rmcp.
enum Unusual {}

impl<'a> Deserialize<'a> for Unusual {
    fn deserialize<D: Deserializer<'a>>(_: D) -> Result<Self, D::Error> {
        Err(de::Error::custom("an unusual key"))
    }
}

/// An integer or a string, read without the `Value` that rmcp's type goes through.
struct Id(NumberOrString);

impl<'a> Deserialize<'a> for Id {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(IdVisitor).map(Self)
    }
}

struct IdVisitor;

impl Visitor<'_> for IdVisitor {
    type Value = NumberOrString;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an integer or a string")
    }

    fn visit_i64<E>(self, id: i64) -> Result<Self::Value, E> {
        Ok(NumberOrString::Number(id))
    }

    fn visit_u64<E: de::Error>(self, id: u64) -> Result<Self::Value, E> {
        id.try_into().map(NumberOrString::Number).map_err(E::custom)
    }

    fn visit_str<E>(self, id: &str) -> Result<Self::Value, E> {
        Ok(NumberOrString::String(id.into()))
    }
}

/// Any value that rmcp could read, which is not kept. `IgnoredAny` would pass `1e999`, half a surrogate pair
/// and any depth.
struct Readable;

impl<'a> Deserialize<'a> for Readable {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! scalars {
    ($($visit:ident($($kind:ty)?)),+) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        })+
    };
}

impl<'a> Visitor<'a> for Readable {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self, A::Error> {
        while map.next_entry::<Self, Self>()?.is_some() {}
        Ok(self)
    }
}
