//! The fields that a summary can name.

use capability_runtime::{Actor, State, capabilities, capability};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Ledger, call, harness};

async fn summary(id: &str, arguments: Value) -> String {
    let error = call(&harness(capabilities![self]), id, arguments).await.unwrap_err();
    error.waiting().unwrap().summary.clone()
}

/// Move money.
#[capability(
    side_effect = "external",
    risk = "low",
    expose(mcp),
    summary = "{{{cents}}} as {type}"
)]
fn named(_ledger: State<Ledger>, _cents: u64, r#type: String) -> String {
    r#type
}

#[tokio::test]
async fn a_summary_names_parameters_and_doubles_its_own_braces() {
    assert_eq!(summary("named", json!({"cents": 5, "type": "gift"})).await, "{5} as gift");
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Booking {
    ledger: String,
    actor: String,
    invoice_id: u64,
}

/// Book an invoice.
#[capability(
    side_effect = "external",
    risk = "low",
    expose(mcp),
    summary = "{actor}: {invoiceId} in {ledger}"
)]
fn book(_ledger: State<Ledger>, _actor: Actor, booking: Booking) -> (String, String, u64) {
    (booking.ledger, booking.actor, booking.invoice_id)
}

#[tokio::test]
async fn a_field_may_be_recased_by_serde_or_share_an_injected_parameters_name() {
    let arguments = json!({"ledger": "sales", "actor": "Garbo", "invoiceId": 7});
    assert_eq!(summary("book", arguments).await, "Garbo: 7 in sales");
}

mod orders {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub struct Order {
        id: u64,
        #[serde(rename = "amount")]
        pub cents: u64,
    }

    impl Order {
        pub fn total(&self) -> (u64, u64) {
            (self.id, self.cents)
        }
    }
}

/// Cancel an order.
#[capability(
    side_effect = "external",
    risk = "low",
    expose(mcp),
    summary = "Cancel {/id} for {/amount}"
)]
fn cancel(order: orders::Order) -> (u64, u64) {
    order.total()
}

#[tokio::test]
async fn a_slash_names_a_property_whose_field_is_private_or_renamed() {
    assert_eq!(summary("cancel", json!({"id": 3, "amount": 250})).await, "Cancel 3 for 250");
}
