//! A call that commits nothing waits for the store only if it has a key, a budget or a gate.

use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Invocation, Reply};
use serde_json::json;

use crate::bank::{App, Bank, ada, code};

/// Draft a letter.
#[capability(side_effect = "prepare", risk = "low", expose(mcp))]
async fn draft(bank: State<Bank>, pages: u32) {
    bank.did(format!("draft {pages}"));
}

/// Draft an offer.
#[capability(side_effect = "prepare", risk = "low", expose(mcp), idempotency_key = "reference")]
async fn offer(bank: State<Bank>, reference: String) {
    bank.did(reference);
}

/// Read some rows.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn export(rows: u32) -> u32 {
    rows
}

fn governance() -> Governance {
    Governance::new(capabilities![self])
}

async fn keyed(app: &App, tool: &str, arguments: &str) -> Reply {
    let invocation = Invocation::new(ada(), tool, arguments).idempotency_key("k");
    app.runtime().gateway(Surface::Mcp).call(invocation).await
}

#[tokio::test]
async fn a_draft_with_a_key_from_the_surface_or_its_input_is_made_once() {
    let app = App::new(governance());
    for is_repeat in [false, true] {
        assert_eq!(keyed(&app, "draft", r#"{"pages":1}"#).await.unwrap().replayed, is_repeat);
        assert_eq!(
            app.model("offer", json!({"reference": "a"})).await.unwrap().replayed,
            is_repeat
        );
    }
    assert_eq!(app.bank.ran(), ["draft 1", "a"]);
}

#[tokio::test]
async fn a_draft_without_a_key_and_a_read_with_one_have_one_record_and_no_digest() {
    let app = App::new(governance());
    app.model("draft", json!({"pages": 1})).await.unwrap();
    keyed(&app, "export", r#"{"rows":1}"#).await.unwrap();
    let records = app.audit().await.unwrap();
    let kept: Vec<_> = records.iter().map(|it| (it.event, it.input_digest)).collect();
    assert_eq!(kept, [(Event::Succeeded, None); 2]);
}

#[tokio::test]
async fn a_budget_holds_on_a_read() {
    let app = App::new(governance().budget_for::<export>("rows", Budget::per_day("rows", 100)));
    app.model("export", json!({"rows": 60})).await.unwrap();
    assert_eq!(code(app.model("export", json!({"rows": 41})).await), Code::BudgetExceeded);
}
