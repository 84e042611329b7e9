//! A small application whose handlers leave a trace.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_surfaces::llm::{Conversation, Provider, Toolbox, Turn};
use capability_tests::providers::{Ask, Told, response, results};

#[derive(Clone, Default)]
pub struct Books(Arc<Mutex<Pages>>);

#[derive(Default)]
pub struct Pages {
    pub balance: i64,
    pub events: Vec<String>,
    pub reading: usize,
    pub most_reading: usize,
}

impl Books {
    pub fn open(&self) -> std::sync::MutexGuard<'_, Pages> {
        self.0.lock().unwrap()
    }

    fn add(&self, what: &str, cents: i64) -> i64 {
        let mut pages = self.open();
        pages.events.push(format!("{what} {}", cents.abs()));
        pages.balance += cents;
        pages.balance
    }
}

/// Read the balance, after a delay.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk), tags("reading"))]
async fn balance(books: State<Books>, delay_ms: Option<u32>) -> Result<i64> {
    {
        let mut pages = books.open();
        pages.reading += 1;
        pages.most_reading = pages.most_reading.max(pages.reading);
    }
    tokio::time::sleep(Duration::from_millis(delay_ms.unwrap_or(0).into())).await;
    let mut pages = books.open();
    pages.reading -= 1;
    pages.events.push("read".into());
    Ok(pages.balance)
}

/// Pay money in.
#[capability(side_effect = "write", risk = "low", expose(ai_sdk))]
async fn deposit(books: State<Books>, cents: u32) -> Result<i64> {
    tokio::time::sleep(Duration::from_millis(2)).await;
    Ok(books.add("deposit", cents.into()))
}

/// Pay the month's interest.
#[capability(side_effect = "write", risk = "low", expose(ai_sdk))]
async fn accrue(books: State<Books>) -> Result<i64> {
    Ok(books.add("accrue", 1))
}

/// Send money away.
#[capability(
    side_effect = "external",
    risk = "high",
    expose(ai_sdk),
    summary = "Send {cents} cents"
)]
async fn send(books: State<Books>, cents: u32) -> Result<i64> {
    Ok(books.add("send", -i64::from(cents)))
}

/// Fetch the statement, with all that comes with it.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk), tags("reading"))]
async fn statement() -> Result<Rich<u32>> {
    Ok(Rich::new(7)
        .with(Content::text("Seven entries."))
        .with(Content::text(""))
        .with(Content::image("png", "image/png"))
        .with(Content::audio("wav", "audio/wav"))
        .with(Content::file("bank:statements/may.pdf", "application/pdf", "pdf"))
        .with(Content::file("bank:statements/may.zip", "application/zip", "zip"))
        .with(Content::document("bank:notes", "text/plain", "All is well."))
        .with(Content::link("bank:statements", "Statements")))
}

/// Return any JSON as it came.
#[capability(side_effect = "none", risk = "low", expose(ai_sdk))]
async fn mirror(value: serde_json::Value) -> Result<serde_json::Value> {
    Ok(value)
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self])
        .hide_for::<send>("payers-only", |actor| !actor.has_role("payer"))
        .rate_limit(Rate::per_second(1_000_000))
}

pub fn ada() -> Actor {
    Actor::user("ada").with_role("payer")
}

pub struct Bank {
    pub harness: Harness,
    pub books: Books,
    pub toolbox: Toolbox,
    /// Ada's.
    pub chat: Conversation,
}

impl Bank {
    pub fn new() -> Self {
        Self::with(governance(), Store::memory(), Books::default())
    }

    pub fn with(governance: Governance, store: Store, books: Books) -> Self {
        let harness =
            Harness::new(Runtime::builder(governance).state(books.clone()).store(store)).unwrap();
        let toolbox = Toolbox::new(harness.runtime());
        Self { chat: toolbox.conversation(ada(), "chat-1"), harness, books, toolbox }
    }

    pub async fn turn(&self, provider: Provider, position: usize, calls: &[Ask]) -> Turn {
        self.chat.answer(provider, position, &response(provider, "r", calls)).await.unwrap()
    }

    pub async fn told(&self, provider: Provider, position: usize, calls: &[Ask]) -> Vec<Told> {
        results(provider, &self.turn(provider, position, calls).await.messages())
    }

    pub fn events(&self) -> Vec<String> {
        self.books.open().events.clone()
    }
}

/// Each result's code, or its status, or else the output.
pub fn outcomes(told: &[Told]) -> Vec<String> {
    let word = |json: &serde_json::Value| {
        json["code"].as_str().or(json["status"].as_str()).map(str::to_owned)
    };
    told.iter().map(|told| word(&told.json).unwrap_or_else(|| told.json.to_string())).collect()
}
