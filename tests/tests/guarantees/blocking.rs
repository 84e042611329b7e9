//! Synchronous functions run on threads of their own.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use capability_runtime::Code;
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use serde_json::json;
use tokio::time::sleep;

use crate::bank::{ada, code};

struct Latch(Mutex<mpsc::Receiver<()>>);

/// Block until released.
#[capability(side_effect = "read", risk = "low", expose(mcp), timeout = "500ms")]
fn blocks(latch: State<Latch>) {
    let _ = latch.0.lock().unwrap().recv();
}

/// Return at once.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn quick() {}

#[tokio::test]
async fn a_blocked_function_holds_up_no_other_call_and_keeps_its_slot_until_it_ends() {
    let (release, latch) = mpsc::channel();
    let governance = Governance::new(capabilities![self])
        .concurrency_limit_for::<blocks>(1)
        .rate_limit(Rate::per_second(100_000));
    let app = Harness::new(Runtime::builder(governance).state(Latch(Mutex::new(latch)))).unwrap();
    let ada = ada();
    let call = |tool| app.call(&ada, Surface::Mcp, tool, json!({}));

    assert_eq!(code(call("blocks").await), Code::Timeout);
    assert!(call("quick").await.is_ok());
    assert_eq!(code(call("blocks").await), Code::RateLimited);
    drop(release);
    let admitted_again = async {
        while call("blocks").await.is_err() {
            sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), admitted_again).await.unwrap();
}
