//! The application that made the files of format 1.
//!
//! Its declarations must not change: the stored approvals and the manifest hold their hashes.

use std::time::Duration;

use capability_runtime::approval::{Approval, Preview};
use capability_runtime::outside::Grant;
use capability_runtime::prelude::*;
use capability_runtime::{Invocation, Reply};
use serde_json::{Value, json};

pub const KEY: &str = "the key of the stores of format 1";

/// How long every approval, key and spend lasts, so that none lapses under the tests.
const AGES: Duration = Duration::from_secs(1000 * 365 * 24 * 3600);

#[derive(Serialize, JsonSchema)]
struct Receipt {
    payee: String,
    cents: u32,
    pin_was_right: bool,
}

/// Pay a supplier.
#[capability(
    side_effect = "external",
    risk = "critical",
    expose(mcp),
    summary = "Pay {payee} {cents} cents",
    preview = consequence
)]
async fn pay(payee: String, cents: u32, pin: Secret<String>) -> Receipt {
    Receipt { payee, cents, pin_was_right: pin.expose() == "4711" }
}

fn consequence(payee: &str, cents: &u32, _pin: &Secret<String>) -> Result<Preview> {
    Ok(Preview::new(format!("{payee} gets {cents} cents.")))
}

/// Refund an order.
#[capability(side_effect = "write", risk = "low", expose(mcp), idempotency_key = "order")]
async fn refund(order: String, cents: u32) -> String {
    format!("Refunded {cents} cents of {order}.")
}

/// Ship an order, with a carrier that never answers.
#[capability(
    side_effect = "write",
    risk = "low",
    expose(mcp),
    idempotency_key = "order",
    timeout = "2s"
)]
async fn ship(order: String) {
    drop(order);
    std::future::pending().await
}

/// Count the orders.
#[capability(side_effect = "read", risk = "low", expose(mcp, direct))]
async fn count_orders() -> u32 {
    3
}

pub fn governance(pins: &str) -> Governance {
    let track = Grant::new("track", SideEffect::Read, Risk::Low).expose([Surface::Mcp]);
    Governance::new(capabilities![self])
        .reviewers("controller")
        .review_expiry(AGES)
        .idempotency_window(AGES)
        .budget_for::<refund>("cents", Budget::new("refunds", 1000, AGES))
        .policy_for::<pay>(Policy::named("no-gifts").version(2), |_, (payee, ..)| {
            if payee == "Gift" { Verdict::deny("No gifts.") } else { Verdict::Allow }
        })
        .admit("carrier", pins, [track])
}

/// What the carrier's server lists.
pub fn carrier_tools() -> Vec<capability_runtime::manifest::Tool> {
    let track = json!({
        "name": "track",
        "title": "Track",
        "description": "Say where a parcel is.",
        "inputSchema": {"type": "object", "properties": {"parcel": {"type": "string"}}, "required": ["parcel"]},
        "outputSchema": {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]},
        "annotations": {"readOnlyHint": true},
    });
    let recall = json!({"name": "recall", "inputSchema": {"type": "object"}});
    serde_json::from_value(json!([track, recall])).unwrap()
}

pub fn ada() -> Actor {
    Actor::user("ada").with_role("clerk").with_attribute("tenant", "north")
}

pub fn ben() -> Actor {
    Actor::user("ben").with_role("controller").with_attribute("tenant", "north")
}

pub async fn call(runtime: &Runtime, name: &str, arguments: Value) -> Reply {
    let invocation = Invocation::new(ada(), name, arguments.to_string());
    runtime.gateway(Surface::Mcp).call(invocation.run("run-1").selector("clerks-agent")).await
}

pub fn payment(payee: &str) -> Value {
    json!({"payee": payee, "cents": 900, "pin": "4711"})
}

/// All that an application can read of an approval.
pub fn describe(approval: &Approval) -> Value {
    let proposal = |it: &capability_runtime::approval::Proposal| json!({"shown": it.shown, "summary": it.summary, "preview": it.preview});
    json!({
        "id": approval.id,
        "capability": approval.capability,
        "definition": approval.definition,
        "requester": approval.requester,
        "surface": approval.surface,
        "gate": approval.gate,
        "reasons": approval.reasons,
        "over_budgets": approval.over_budgets,
        "requested": proposal(&approval.requested),
        "edited": approval.edited.as_ref().map(proposal),
        "status": approval.status,
        "decided": approval.decided,
        "requested_by_call": approval.requested_by_call,
        "used_by_call": approval.used_by_call,
        "created_at": approval.created_at,
        "expires_at": approval.expires_at,
        "delivered": approval.delivered,
    })
}
