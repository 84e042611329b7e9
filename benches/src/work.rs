//! The work that every server does. The tower-mcp peer includes this file too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// How many tools each server lists.
pub const TOOLS: usize = 300;
/// The description of each tool.
pub const DESCRIPTION: &str =
    "Price an order for one customer, in the smallest unit of the currency.";

/// The input of the small call.
#[derive(Deserialize, JsonSchema)]
pub struct Order {
    /// Who is buying.
    #[schemars(length(min = 1, max = 100))]
    pub customer: String,
    /// How many units.
    #[schemars(range(min = 1, max = 1000))]
    pub quantity: u32,
    /// Whether it ships today.
    pub express: bool,
}

/// The output of the small call.
#[derive(Serialize, JsonSchema)]
pub struct Quote {
    customer: String,
    cents: u64,
    express: bool,
}

/// The small call: three fields each way.
pub fn quote(order: Order) -> Quote {
    Quote {
        customer: order.customer,
        cents: u64::from(order.quantity) * 1250,
        express: order.express,
    }
}

/// The input and output of the large call.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Rows {
    rows: Vec<Row>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Row {
    number: u32,
    #[schemars(length(max = 100))]
    customer: String,
    cents: i64,
    status: Status,
    paid: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Current,
    Overdue,
}

/// The large call.
pub fn reverse(mut input: Rows) -> Rows {
    input.rows.reverse();
    input
}

/// The input and output of the calls with other shapes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Search {
    filter: Filter,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Filter {
    All { of: Vec<Filter> },
    Any { of: Vec<Filter> },
    Above { field: String, cents: i64 },
    Contains { text: String },
}

/// Arguments for [`quote`].
pub fn small() -> Value {
    json!({"customer": "Acme Corporation", "quantity": 12, "express": true})
}

/// Arguments for [`reverse`]: about 100 bytes a row.
pub fn rows(count: usize) -> Value {
    let row = |n: usize| {
        let status = if n.is_multiple_of(3) { "overdue" } else { "current" };
        json!({"number": n, "customer": format!("Customer number {n} Ltd"), "cents": 100_000 + n * 37, "status": status, "paid": n.is_multiple_of(2)})
    };
    json!({"rows": (0..count).map(row).collect::<Vec<_>>()})
}

/// A [`Search`] that is a binary tree of tagged enums.
pub fn tree(depth: usize) -> Value {
    let mut filter = json!({"op": "above", "field": "total", "cents": 5000});
    for level in 0..depth {
        filter = json!({"op": if level.is_multiple_of(2) { "all" } else { "any" }, "of": [filter, filter]});
    }
    json!({"filter": filter})
}

/// A [`Search`] for one string of about 100 KB.
pub fn text(line: &str) -> Value {
    json!({"filter": {"op": "contains", "text": line.repeat(100_000 / line.len())}})
}
