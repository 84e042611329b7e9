//! The committed file that fixes what an outside tool's definition must be.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Digest;
use crate::manifest::{Change, Listing, ReadError, Tool, ToolList};

/// The version of the file that this release writes, and the newest that it reads.
const FORMAT: u64 = 1;

/// Where an outside tool comes from. Its name alone is never its identity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Provenance {
    /// The application's name for the server or page that offers it.
    pub origin: String,
    /// Its name there.
    pub name: String,
    /// The hash of its pinned definition. While the live one differs, the tool is withdrawn.
    pub pin: Digest,
    /// The title, description and hints that it gives for itself. No one has attested them, and no decision uses them.
    pub claims: Value,
}

/// Tool definitions, each fixed by its hash. `cargo capability pin` writes them to a file.
#[derive(Clone, Debug, Default)]
pub struct Pins {
    by_name: BTreeMap<String, Tool>,
}

impl PartialEq for Pins {
    fn eq(&self, other: &Self) -> bool {
        self.by_name.values().map(Tool::pin).eq(other.by_name.values().map(Tool::pin))
    }
}

/// Why definitions cannot be used as pins.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PinsError {
    /// The file is not a list of tools.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    /// It is a manifest or a plain list of tools.
    #[error("is not a file of pins; write one with `cargo capability pin`")]
    NotPins,
    /// A later release wrote it.
    #[error("has format {0}, and this release reads up to {FORMAT}; upgrade")]
    NewerFormat(u64),
    /// A definition does not have the hash beside it.
    #[error(
        "was edited: the definition of `{0}` does not match its pin; run `cargo capability pin` again"
    )]
    Edited(String),
}

impl Pins {
    /// Pins `tools` as they are. A name that is listed twice could mean either, and is left out.
    pub fn of<'a>(tools: impl IntoIterator<Item = &'a Tool>) -> Self {
        let mut listed = BTreeMap::new();
        for tool in tools {
            listed
                .entry(tool.name.clone())
                .and_modify(|twice| *twice = None)
                .or_insert_with(|| Some(tool.clone()));
        }
        Self {
            by_name: listed
                .into_iter()
                .filter_map(|(name, definition)| Some((name, definition?)))
                .collect(),
        }
    }

    /// Reads a file of pins. Layout, key order, line endings and a byte-order mark make no difference.
    pub fn read(bytes: &[u8]) -> Result<Self, PinsError> {
        let Listing::Tools(list) = Listing::read(bytes)? else { return Err(PinsError::NotPins) };
        match list.pins {
            Some(FORMAT) => {}
            Some(newer @ 1..) => return Err(PinsError::NewerFormat(newer)),
            _ => return Err(PinsError::NotPins),
        }
        let edited = list.tools.iter().filter(|it| it.rest.get("pin") != Some(&json!(it.pin())));
        match edited.map(|it| &it.name).chain(list.malformed.iter().map(|it| &it.name)).next() {
            Some(name) => Err(PinsError::Edited(name.clone())),
            None => Ok(Self::of(&list.tools)),
        }
    }

    /// The file. It is also a `tools/list` result, so `cargo capability diff` and `lint` read it.
    pub fn to_json(&self) -> String {
        let pinned = self.by_name.values().map(|tool| {
            let mut definition = tool.pinned();
            definition["pin"] = json!(tool.pin());
            definition
        });
        let mut file = json!({"pins": FORMAT, "tools": pinned.collect::<Vec<_>>()});
        file.sort_all_objects();
        format!("{file:#}\n")
    }

    /// The names of the tools, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// How `live` differs from these pins.
    pub fn diff(&self, live: &Self) -> Vec<Change> {
        let list = |pins: &Self| ToolList {
            tools: pins.by_name.values().cloned().collect(),
            malformed: Vec::new(),
            pins: Some(FORMAT),
        };
        list(self).diff(&list(live))
    }

    pub(super) fn pin(&self, name: &str) -> Option<Digest> {
        self.by_name.get(name).map(Tool::pin)
    }

    pub(super) fn definition(&self, name: &str) -> Option<Value> {
        self.by_name.get(name).map(Tool::pinned)
    }
}
