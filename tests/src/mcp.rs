//! The application that the MCP suites serve, in process and as `mcp-server`.

use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use capability_runtime::prelude::*;
use serde_json::Value;
use serde_json::value::RawValue;

/// What the handlers did, for a test to read.
#[derive(Default)]
pub struct Books {
    history: Mutex<Vec<String>>,
    /// What the preview of a write-off shows.
    pub owed: AtomicU64,
}

impl Books {
    fn note(&self, line: impl Into<String>) {
        self.history.lock().unwrap().push(line.into());
    }

    pub fn history(&self) -> Vec<String> {
        self.history.lock().unwrap().clone()
    }
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self])
        .hide("payroll-only", |actor, capability| {
            capability.id() == "salaries" && !actor.has_role("payroll")
        })
        .reviewers("controller")
        .rate_limit(Rate::per_second(1_000_000))
}

#[derive(Serialize, JsonSchema)]
struct Sum {
    sum: i64,
}

/// Add two numbers.
#[capability(side_effect = "none", risk = "low", expose(mcp), title = "Add", tags("math"))]
async fn add(a: i32, b: i32) -> Sum {
    Sum { sum: i64::from(a) + i64::from(b) }
}

/// Give back an integer.
#[capability(side_effect = "none", risk = "low", expose(mcp), tags("math"))]
async fn exact(n: u64) -> u64 {
    n
}

/// Give back any value.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn echo(value: Value) -> Value {
    value
}

/// Give back nothing.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn nothing() {}

#[derive(Serialize, JsonSchema)]
struct Forest(Vec<Forest>);

/// Give a list of lists.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn forest() -> Forest {
    Forest(vec![Forest(vec![Forest(Vec::new())])])
}

#[derive(Serialize, JsonSchema)]
struct Verbatim {
    #[schemars(with = "Value")]
    document: Box<RawValue>,
}

/// Give JSON that was stored with its line breaks.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn verbatim() -> Result<Verbatim> {
    Ok(Verbatim { document: RawValue::from_string("{\r\n\"a\": 1\n}".into())? })
}

/// Give the largest integer that there is.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn vast() -> u128 {
    u128::MAX
}

/// Give text of some length.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn filler(books: State<Books>, bytes: usize) -> String {
    books.note("filler");
    "x".repeat(bytes)
}

/// Draw a sum.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn picture() -> Rich<Sum> {
    Rich::new(Sum { sum: 1 }).with(Content::image(b"PNG", "image/png"))
}

/// Read a sum aloud, and say where it is kept.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn recording() -> Rich<Sum> {
    let sound = Rich::new(Sum { sum: 1 }).with(Content::audio(b"WAV", "audio/wav"));
    sound.with(Content::link("books:sums/1", "The sum"))
}

/// Note which task runs the call.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn probe(books: State<Books>) {
    books.note(format!("{:?}", tokio::task::try_id()));
}

/// Name the caller.
#[capability(side_effect = "read", risk = "low", expose(mcp), network = "forbidden")]
async fn whoami(actor: Actor) -> String {
    format!("{} {}", actor.kind(), actor.id())
}

/// List what the handlers did.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn history(books: State<Books>) -> Vec<String> {
    books.history()
}

/// Count, with a pause after each step.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn count(books: State<Books>, call: Call, steps: u32, pause_ms: u64) -> u32 {
    for step in 1..=steps {
        call.progress(Progress::new(step).of(steps));
        if pause_ms > 0 {
            tokio::time::sleep(Duration::from_millis(pause_ms)).await;
        }
    }
    books.note("counted");
    steps
}

/// Debit one account and, after a pause, credit another.
#[capability(side_effect = "write", risk = "low", expose(mcp), timeout = "5m")]
async fn transfer(books: State<Books>, call: Call, pause_ms: u64) -> bool {
    books.note("debit");
    call.progress(Progress::new(1));
    tokio::time::sleep(Duration::from_millis(pause_ms)).await;
    call.progress(Progress::new(2));
    books.note("credit");
    true
}

/// Pay once for each reference.
#[capability(side_effect = "write", risk = "low", expose(mcp), idempotency_key = "reference")]
async fn pay(books: State<Books>, reference: String) -> Sum {
    books.note(format!("paid {reference}"));
    Sum { sum: 5 }
}

/// Post a notice once, and give its text.
#[capability(side_effect = "write", risk = "low", expose(mcp), idempotency_key = "reference")]
async fn post_notice(reference: String, text: String) -> String {
    format!("# {reference}\n\n{text}")
}

#[derive(Deserialize, JsonSchema)]
struct WriteOff {
    id: u32,
    note: Option<String>,
    pin: Option<Secret<String>>,
}

#[derive(Serialize, JsonSchema)]
struct WrittenOff {
    id: u32,
    note: Option<String>,
    signed: bool,
}

async fn owed(books: &Books, _input: &WriteOff) -> Result<Preview> {
    Ok(Preview::new(format!("Acme owes {} EUR", books.owed.load(Ordering::SeqCst))))
}

/// Write an invoice off.
#[capability(side_effect = "destructive", risk = "high", expose(mcp), summary = "Write off invoice {id}", preview = owed)]
async fn write_off(books: State<Books>, input: WriteOff) -> WrittenOff {
    books.note(format!("wrote off {}", input.id));
    WrittenOff { id: input.id, note: input.note, signed: input.pin.is_some() }
}

/// Close the year.
#[capability(side_effect = "write", risk = "critical", expose(mcp))]
async fn close_year(books: State<Books>) {
    books.note("closed");
}

/// List salaries.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn salaries() -> Vec<u32> {
    vec![100]
}

/// Serve only the application's own UI.
#[capability(side_effect = "read", risk = "low", expose(direct))]
async fn unexposed() {}

/// Fail with an error that holds a password.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn broken() -> Result<()> {
    Err(std::io::Error::other("the password hunter2 was refused").into())
}

/// Print, and run a child that prints and reads all its input.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
fn noisy() -> Result<bool> {
    println!("noise from the handler");
    Ok(Command::new("sh").args(["-c", "echo noise from a child; cat"]).status()?.success())
}
