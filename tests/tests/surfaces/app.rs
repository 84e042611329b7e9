//! The one application that every surface serves.

use std::sync::Mutex;
use std::time::Duration;

use capability_runtime::ApprovalId;
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use serde_json::{Value, json};

use crate::drivers::{Heard, Way};

pub const PASSWORD: &str = "hunter2";

/// Older MCP revisions wrap any other kind of output.
type Object = serde_json::Map<String, Value>;

fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

/// What the handlers did.
#[derive(Default)]
pub struct Journal(Mutex<Vec<String>>);

impl Journal {
    fn note(&self, line: impl Into<String>) -> Object {
        let line = line.into();
        self.0.lock().unwrap().push(line.clone());
        object(json!({ "did": line }))
    }
}

/// Name the caller and the surface.
#[capability(side_effect = "read", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
pub async fn whoami(call: Call) -> Object {
    object(json!({ "actor": call.actor().id(), "surface": call.surface() }))
}

/// Give back a value, as text.
#[capability(side_effect = "none", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
async fn echo(value: Value) -> Object {
    object(json!({ "text": value.to_string() }))
}

/// Pay into an account.
#[capability(
    side_effect = "write",
    risk = "low",
    expose(mcp, ai_sdk, webmcp, direct),
    summary = "Pay {cents} into {account}"
)]
async fn pay(journal: State<Journal>, account: u64, cents: u16) -> Object {
    journal.note(format!("paid {cents} into {account}"))
}

/// Write an invoice off.
#[capability(side_effect = "destructive", risk = "high", expose(mcp, ai_sdk, webmcp, direct))]
async fn write_off(journal: State<Journal>, id: u32) -> Object {
    journal.note(format!("wrote off {id}"))
}

/// Delete the drafts.
#[capability(
    side_effect = "destructive",
    risk = "low",
    expose(mcp, ai_sdk, webmcp, direct),
    ungated = "Drafts are scratch."
)]
async fn clear_drafts(journal: State<Journal>) -> Object {
    journal.note("cleared")
}

/// Debit one account and, a minute later, credit another.
#[capability(side_effect = "write", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
async fn transfer(journal: State<Journal>) -> Object {
    journal.note("debit");
    tokio::time::sleep(Duration::from_secs(60)).await;
    journal.note("credit")
}

/// Read for a minute.
#[capability(side_effect = "read", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
async fn report(journal: State<Journal>) -> Object {
    tokio::time::sleep(Duration::from_secs(60)).await;
    journal.note("reported")
}

/// Fail half way, with a password in the error or the panic.
#[capability(side_effect = "write", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
async fn broken(journal: State<Journal>, panics: bool) -> Result<Object> {
    journal.note("tried");
    assert!(!panics, "the password {PASSWORD} was refused");
    Err(std::io::Error::other(format!("the password {PASSWORD} was refused")).into())
}

#[derive(Serialize, JsonSchema)]
struct Card {
    holder: String,
    pin: Secret<String>,
}

/// Set a card's PIN.
#[capability(side_effect = "write", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
async fn set_pin(holder: String, pin: Secret<String>) -> Card {
    Card { holder, pin }
}

#[derive(Serialize, JsonSchema)]
struct Receipt {
    #[schemars(length(max = 3))]
    currency: String,
}

/// Return a receipt that may break its contract.
#[capability(
    side_effect = "write",
    risk = "low",
    expose(mcp, ai_sdk, webmcp, direct),
    max_output_bytes = 100
)]
async fn receipt(journal: State<Journal>, repeats: u8) -> Receipt {
    journal.note("issued");
    Receipt { currency: PASSWORD.repeat(repeats.into()) }
}

/// List salaries.
#[capability(side_effect = "read", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
async fn salaries(year: u16) -> Object {
    object(json!({ "year": year }))
}

/// Serve MCP alone.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn only_mcp() -> Object {
    object(json!({}))
}

/// Serve the model loop alone.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
async fn only_ai_sdk() -> Object {
    object(json!({}))
}

/// Serve the browser's agent alone.
#[capability(side_effect = "read", risk = "low", expose(webmcp))]
async fn only_webmcp() -> Object {
    object(json!({}))
}

/// Serve the application's pages alone.
#[capability(side_effect = "read", risk = "low", expose(direct))]
async fn only_direct() -> Object {
    object(json!({}))
}

/// Serve no one.
#[capability(side_effect = "read", risk = "low")]
async fn only_nowhere() -> Object {
    object(json!({}))
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self])
        .hide_for::<salaries>("payroll-only", |actor| !actor.has_role("payroll"))
        .reviewers("controller")
}

/// The same, with every call waiting for its requester, even on `direct`.
pub fn gated() -> Governance {
    governance().policy("ask-first", |_| Verdict::confirm("Everything is confirmed."))
}

pub fn ada() -> Actor {
    Actor::user("ada")
}

pub struct App {
    pub harness: Harness,
    journal: State<Journal>,
    way: Way,
}

impl App {
    pub fn new(way: Way, governance: Governance) -> Self {
        let journal = State::new(Journal::default());
        let harness =
            Harness::new(Runtime::builder(governance).shared_state(journal.clone())).unwrap();
        Self { harness, journal, way }
    }

    pub async fn list(&self, actor: &Actor) -> Vec<String> {
        self.way.list(self.harness.runtime(), actor).await
    }

    pub async fn call_as(&self, actor: &Actor, name: &str, arguments: &str) -> Heard {
        self.way.call(self.harness.runtime(), actor, name, arguments).await
    }

    pub async fn call(&self, name: &str, arguments: &str) -> Heard {
        self.call_as(&ada(), name, arguments).await
    }

    /// Approves, outside the surface, the call that was told to wait.
    pub async fn approve(&self, waiting: &Heard, decider: &Actor) {
        self.harness.approvals().approve(&approval_of(waiting), decider).await.unwrap();
    }

    pub fn journal(&self) -> Vec<String> {
        self.journal.0.lock().unwrap().clone()
    }
}

#[track_caller]
pub fn approval_of(waiting: &Heard) -> ApprovalId {
    assert_eq!(waiting.outcome(), "approval_required", "{waiting:?}");
    waiting.json["approval_id"].as_str().unwrap().into()
}
