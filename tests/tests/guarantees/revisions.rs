//! What the approver saw is what runs, however late the data changes.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use capability_runtime::approval::Status;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Reply};
use serde_json::json;
use tokio::time::sleep;

use crate::bank::{App, Bank, ada, code, waiting};

/// Forgive the debt, after someone else has added `meanwhile` to it.
#[capability(side_effect = "write", risk = "low", expose(mcp, direct), preview = debt)]
async fn forgive(bank: State<Bank>, call: Call, meanwhile: i64) -> Result<()> {
    let owed = bank.owed.fetch_add(meanwhile, SeqCst) + meanwhile;
    call.check_revision(&Preview::new(owed.to_string()))?;
    bank.did("forgave");
    Ok(())
}

fn debt(bank: &Bank, _: &Call, _: &i64) -> Result<Preview> {
    bank.did("previewed");
    Ok(Preview::new(bank.owed.load(SeqCst).to_string()))
}

/// Asks about the calls of anyone who is not trusted.
fn app() -> App {
    App::new(Governance::new(capabilities![self]).policy("wary", |request| {
        if request.actor().has_role("trusted") {
            Verdict::Allow
        } else {
            Verdict::confirm("Unusual.")
        }
    }))
}

async fn forgiven(app: &App, actor: Actor, meanwhile: i64) -> Reply {
    app.call(&actor, Surface::Mcp, "forgive", json!({"meanwhile": meanwhile})).await
}

#[tokio::test]
async fn a_handler_refuses_a_change_that_came_after_the_runtimes_own_check() {
    let app = app();
    for meanwhile in [0, 1] {
        app.approvals()
            .approve(&waiting(forgiven(&app, ada(), meanwhile).await), &ada())
            .await
            .unwrap();
        let refusal = forgiven(&app, ada(), meanwhile).await.err().and_then(|error| error.code());
        assert_eq!(refusal, (meanwhile == 1).then_some(Code::DomainError));
    }
}

#[tokio::test]
async fn a_pending_approval_is_replaced_when_its_preview_changes() {
    let app = app();
    let first = waiting(forgiven(&app, ada(), 0).await);
    app.bank.owed.store(5, SeqCst);
    assert_ne!(waiting(forgiven(&app, ada(), 0).await), first);
    assert_eq!(app.approvals().get(&first).await.unwrap().status, Status::Void);
}

#[tokio::test]
async fn a_call_that_involves_no_one_is_not_previewed() {
    let app = app();
    forgiven(&app, ada().with_role("trusted"), 1).await.unwrap();
    assert_eq!(app.bank.ran(), ["forgave"]);
}

#[tokio::test]
async fn an_approval_still_binds_its_call_after_the_gate_has_gone() {
    let (app, trusted) = (app(), ada().with_role("trusted"));
    app.approvals().approve(&waiting(forgiven(&app, ada(), 1).await), &ada()).await.unwrap();
    assert_eq!(code(forgiven(&app, trusted, 1).await), Code::DomainError);
}

#[tokio::test(start_paused = true)]
async fn an_approval_that_expires_while_policies_are_asked_does_not_run() {
    let slow = Governance::new(capabilities![self]).async_policy("slow", async |_| {
        sleep(Duration::from_secs(2)).await;
        Ok(Verdict::confirm("Unusual."))
    });
    let app = App::new(slow);
    app.approvals().approve(&waiting(forgiven(&app, ada(), 0).await), &ada()).await.unwrap();
    let expire = async {
        sleep(Duration::from_secs(1)).await;
        app.advance(Duration::from_secs(15 * 60));
    };
    waiting(tokio::join!(forgiven(&app, ada(), 0), expire).0);
    assert!(!app.bank.ran().contains(&"forgave".into()));
}

#[tokio::test(start_paused = true)]
async fn intent_is_recorded_as_of_when_the_handler_starts() {
    let slow = Governance::new(capabilities![self]).async_policy("slow", async |_| {
        sleep(Duration::from_secs(2)).await;
        Ok(Verdict::Allow)
    });
    let app = App::new(slow);
    let later = async { app.advance(Duration::from_secs(60)) };
    tokio::join!(biased; forgiven(&app, ada(), 0), later).0.unwrap();
    let started = &app.audit().await.unwrap()[0];
    assert_eq!(started.at.duration_since(started.started_at).as_mins(), 1);
}
