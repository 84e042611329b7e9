//! A small application that counts what really ran.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use capability_runtime::call::Failure;
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_runtime::{ApprovalId, Code, Reply};
use capability_tests::places::Place;
use serde_json::{Value, json};

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How far short of an expiry a test stops, since the system's clock runs on under `advance`.
pub const MARGIN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Bank {
    ran: Mutex<Vec<String>>,
    /// What invoice 7 stands at. Zero once it is written off.
    pub owed: AtomicI64,
}

impl Bank {
    pub fn new() -> State<Self> {
        State::new(Self { owed: 12_400.into(), ..Self::default() })
    }

    pub fn did(&self, what: impl Into<String>) {
        self.ran.lock().unwrap().push(what.into());
    }

    pub fn ran(&self) -> Vec<String> {
        self.ran.lock().unwrap().clone()
    }
}

/// Read the balance.
#[capability(side_effect = "read", risk = "low", expose(mcp, ai_sdk, direct), tags("accounts"))]
pub async fn balance(bank: State<Bank>) -> i64 {
    bank.owed.load(Ordering::SeqCst)
}

/// Read the salaries.
#[capability(side_effect = "read", risk = "low", expose(mcp), tags("payroll"))]
pub async fn salaries(year: u16) -> u16 {
    year
}

/// Exposed nowhere.
#[capability(side_effect = "read", risk = "low")]
pub async fn unlisted(year: u16) -> u16 {
    year
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Refund {
    pub cents: i64,
    pub reference: Option<String>,
}

/// Refund a customer.
#[capability(
    side_effect = "write",
    risk = "medium",
    expose(mcp, direct),
    summary = "Refund {cents}",
    idempotency_key = "reference"
)]
pub async fn refund(bank: State<Bank>, input: Refund) -> Result<i64> {
    if input.cents == 13 {
        return Err(Error::domain("That amount is unlucky."));
    }
    tokio::time::sleep(Duration::from_millis(5)).await;
    bank.did(format!("refund {}", input.cents));
    if input.cents == 66 {
        Err("the connection to db://root:hunter2@bank was lost")?;
    }
    Ok(input.cents)
}

/// Write an invoice off.
#[capability(
    side_effect = "destructive",
    risk = "high",
    expose(mcp, ai_sdk, direct),
    summary = "Write off invoice {id}",
    validate = still_owed,
    preview = what_is_lost
)]
pub async fn write_off(bank: State<Bank>, call: Call, id: u32) -> i64 {
    let seen = call
        .approval()
        .map(|approval| format!(" by {} at {:?}", approval.approver, approval.revision));
    bank.did(format!("write_off {id}{}", seen.unwrap_or_default()));
    bank.owed.swap(0, Ordering::SeqCst)
}

fn still_owed(bank: &Bank, _: &Call, _: &u32) -> Result<()> {
    if bank.owed.load(Ordering::SeqCst) == 0 {
        Err(Error::domain("Nothing is owed."))
    } else {
        Ok(())
    }
}

async fn what_is_lost(bank: &Bank, _: &Call, _: &u32) -> Result<Preview> {
    let owed = bank.owed.load(Ordering::SeqCst);
    Ok(Preview::new(format!("Write off {owed} owed by Acme")).revision(owed))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Payment {
    #[schemars(range(max = 1_000_000))]
    pub cents: u64,
    pub pin: Secret<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub cents: u64,
    pub token: Secret<String>,
}

/// Send money.
#[capability(
    side_effect = "external",
    risk = "medium",
    expose(mcp, direct),
    summary = "Pay {cents} with {pin}"
)]
pub async fn pay(bank: State<Bank>, input: Payment) -> Receipt {
    bank.did(format!("pay {} {}", input.cents, serde_json::to_string(&input.pin).unwrap()));
    Receipt { cents: input.cents, token: Secret::new("tok_live".to_owned()) }
}

/// Close the books. This is final.
#[capability(side_effect = "write", risk = "critical", expose(mcp, direct))]
pub async fn close_books(bank: State<Bank>) {
    bank.did("close_books");
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self]).reviewers("controller")
}

pub struct App {
    harness: Harness,
    pub bank: State<Bank>,
}

impl std::ops::Deref for App {
    type Target = Harness;

    fn deref(&self) -> &Harness {
        &self.harness
    }
}

impl App {
    pub fn new(governance: Governance) -> Self {
        Self::with(governance, Store::memory(), Bank::new())
    }

    pub async fn on(place: &Place, governance: Governance) -> Self {
        Self::with(governance, place.open().await, Bank::new())
    }

    /// Another process of the same application.
    pub async fn replica(&self, place: &Place, governance: Governance) -> Self {
        Self::with(governance, place.open().await, self.bank.clone())
    }

    fn with(governance: Governance, store: Store, bank: State<Bank>) -> Self {
        let builder = Runtime::builder(governance).shared_state(bank.clone()).store(store);
        Self { harness: Harness::new(builder).unwrap(), bank }
    }

    /// A call by Ada's model.
    pub async fn model(&self, tool: &str, arguments: Value) -> Reply {
        self.call(&ada(), Surface::Mcp, tool, arguments).await
    }

    /// Ada's model asks to write off invoice 7.
    pub async fn write_off(&self) -> Reply {
        self.model("write_off", json!({"id": 7})).await
    }
}

pub fn ada() -> Actor {
    Actor::user("ada")
}

pub fn controller() -> Actor {
    Actor::user("grace").with_role("controller")
}

#[track_caller]
pub fn waiting(reply: Reply) -> ApprovalId {
    reply
        .as_ref()
        .err()
        .and_then(|error| error.waiting())
        .unwrap_or_else(|| panic!("not waiting: {reply:?}"))
        .approval_id
        .clone()
}

#[track_caller]
pub fn failure(reply: Reply) -> Failure {
    reply
        .as_ref()
        .err()
        .and_then(|error| error.failure())
        .unwrap_or_else(|| panic!("no failure: {reply:?}"))
        .clone()
}

#[track_caller]
pub fn code(reply: Reply) -> Code {
    failure(reply).code
}
