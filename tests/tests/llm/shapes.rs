//! A capability for each kind of input that providers treat differently.

#![expect(dead_code, reason = "only the schemas of these types matter")]

use std::collections::BTreeMap;

use capability_runtime::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Method {
    /// By bank transfer.
    Bank {
        iban: String,
        #[serde(default)]
        instant: bool,
    },
    /// By card.
    Card {
        last_four: String,
    },
    Cash,
}

/// Pay by some method.
#[capability(side_effect = "write", risk = "low", expose(ai_sdk))]
fn tagged(method: Method) -> Result<()> {
    let _ = method;
    Ok(())
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Order {
    #[default]
    Newest,
    Oldest,
}

#[derive(Deserialize, JsonSchema)]
struct Range {
    from: u8,
    to: Option<u8>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// The words to find.
    #[schemars(length(min = 2, max = 40), regex(pattern = "^[a-z ]+$"))]
    text: String,
    #[schemars(email)]
    owner: Option<String>,
    #[serde(default)]
    order: Order,
    then: Option<Order>,
    #[serde(default)]
    #[schemars(length(max = 3))]
    ranges: Vec<Range>,
    within: Option<Range>,
    tags: Option<Vec<String>>,
    after: Option<u64>,
    step: Option<std::num::NonZeroI8>,
}

/// Search with every kind of optional field.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
fn search(input: Search) -> Result<Option<u64>> {
    Ok(input.after)
}

#[derive(Deserialize, JsonSchema)]
struct Patch {
    id: u8,
    #[serde(default, deserialize_with = "present")]
    note: Option<Option<String>>,
}

fn present<'de, D: serde::Deserializer<'de>>(
    field: D,
) -> std::result::Result<Option<Option<String>>, D::Error> {
    Option::deserialize(field).map(Some)
}

/// Set, clear or leave a note.
#[capability(side_effect = "write", risk = "low", expose(ai_sdk))]
fn patch(input: Patch) -> Result<String> {
    Ok(input.note.map_or("leave".into(), |note| note.unwrap_or("clear".into())))
}

/// Take a pair.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
fn tuple(points: Vec<(u8, String)>) -> Result<usize> {
    Ok(points.len())
}

/// Take a map.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
fn map(totals: BTreeMap<String, u8>, by_year: BTreeMap<u16, u8>) -> Result<usize> {
    Ok(totals.len() + by_year.len())
}

/// Take anything.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
fn free_form(meta: serde_json::Value) -> Result<bool> {
    Ok(meta.is_null())
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Filter {
    Is {
        field: String,
        value: Option<String>,
    },
    Not {
        /// What must not hold.
        inner: Box<Filter>,
    },
    All {
        of: Vec<Filter>,
    },
}

/// Take a tree.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
fn recursive(filter: Filter) -> Result<()> {
    let _ = filter;
    Ok(())
}

/// Take nothing.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
fn nothing() -> Result<()> {
    Ok(())
}

fn fresh() -> String {
    jiff::Timestamp::now().to_string()
}

#[derive(Deserialize, JsonSchema)]
struct Stamp {
    #[serde(default = "fresh")]
    at: String,
    key: Secret<String>,
}

/// Take a default that is never the same twice, and a secret.
#[capability(side_effect = "write", risk = "low", expose(ai_sdk))]
fn stamp(input: Stamp) -> Result<()> {
    let _ = input;
    Ok(())
}

/// Stay off this surface.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
fn elsewhere() -> Result<()> {
    Ok(())
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self])
}

pub fn runtime(governance: Governance) -> Runtime {
    Runtime::builder(governance).store(Store::memory()).build().unwrap()
}
