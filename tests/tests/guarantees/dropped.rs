//! Fields that pass the schema and would never reach the handler.
#![expect(dead_code, reason = "the types are only decoded")]

use capability_runtime::prelude::*;
// Under schemars' own derive, only a trial of the decoder finds them.
use schemars::JsonSchema;

#[derive(Deserialize, JsonSchema)]
struct Limit {
    cents: u32,
    currency: String,
}

#[derive(Deserialize, JsonSchema)]
struct Card {
    holder: String,
    #[serde(flatten)]
    limit: Option<Limit>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Order {
    Cash,
    Cards { count: std::num::NonZeroU8, cards: Vec<Option<Card>> },
}

#[derive(Default, Deserialize, JsonSchema)]
enum Direction {
    #[default]
    Up,
}

#[derive(Deserialize, JsonSchema)]
struct Page {
    #[serde(default)]
    direction: Direction,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    limit: Option<Limit>,
    #[serde(flatten)]
    page: Page,
}

/// Issue a card.
#[capability(side_effect = "write", risk = "low")]
fn issue(_card: Card) {}

/// Place an order.
#[capability(side_effect = "write", risk = "low")]
fn place(urgent: bool, order: Order) {
    let _ = (urgent, order);
}

/// Search.
#[capability(side_effect = "read", risk = "low")]
fn search(_search: Search) {}

#[test]
fn a_flattened_optional_struct_is_refused_at_any_depth_and_a_defaulted_field_is_not() {
    let built =
        Runtime::builder(Governance::new(capabilities![self])).store(Store::memory()).build();
    let problems = built.unwrap_err().to_string();
    assert!(problems.contains("at `/cents`: serde takes"), "{problems}");
    assert!(problems.contains("at `/order/cards/*/cents`: serde takes"), "{problems}");
    assert!(!problems.contains("`search`"), "{problems}");
}
