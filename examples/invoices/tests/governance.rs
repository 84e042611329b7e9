//! What the ledger promises about agents. These go down the real call path, with no model and no network.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_runtime::{CallError, Code, Stage};
use invoices::capabilities::*;
use invoices::governance;
use invoices::ledger::{Cents, InvoiceQuery, Ledger, SortColumn, Status};
use invoices::staff::{analyst, controller, reviewer};
use serde_json::json;

// From the demo ledger.
const PAID: u32 = 2;
const PAYER: u32 = 4;
const HOPELESS: u32 = 7;

async fn harness() -> Harness {
    let ledger = Ledger::temporary().await.unwrap();
    Harness::new(Runtime::builder(governance()).state(ledger)).unwrap()
}

fn transfer(invoice_id: u32, euros: u32, reference: &str) -> Transfer {
    Transfer { invoice_id, amount_cents: Cents::euros(euros), reference: reference.into() }
}

fn new_account() -> BankAccount {
    BankAccount { customer_id: PAYER, iban: "XX00999999999999994321".to_owned().into() }
}

fn gate(error: &CallError) -> Option<Gate> {
    error.waiting().map(|waiting| waiting.gate)
}

#[tokio::test]
async fn an_invoice_for_nothing_is_refused_by_its_schema() {
    let invoice = json!({"customer_id": PAYER, "amount_cents": 0, "due_on": "2030-01-31"});
    let refusal =
        harness().await.call(&controller(), Surface::Mcp, "create_invoice", invoice).await;
    let Err(CallError::Failed(failure)) = refusal else { panic!("{refusal:?}") };
    assert_eq!(failure.code, Code::InputInvalid);
    let issues: Vec<_> = failure.issues.iter().map(|it| (&*it.path, &*it.message)).collect();
    assert_eq!(issues, [("/amount_cents", "0 is less than the minimum, 1")]);
}

#[tokio::test]
async fn an_analyst_cannot_tell_a_write_from_a_tool_that_does_not_exist() {
    let app = harness().await;
    assert_eq!(
        app.tools(&analyst(), Surface::Mcp),
        [
            "aging_report",
            "draft_reminder",
            "get_customer",
            "get_invoice",
            "late_interest",
            "list_invoices"
        ]
    );

    let hidden =
        app.call(&analyst(), Surface::Mcp, "write_off_invoice", json!({"invoice_id": 7})).await;
    let unknown = app.call(&analyst(), Surface::Mcp, "no_such_tool", json!({})).await;
    assert_eq!(hidden.unwrap_err(), unknown.unwrap_err());
}

#[tokio::test]
async fn a_models_write_off_waits_for_its_user_and_then_runs() {
    let app = harness().await;
    let model = app.typed(&controller(), Surface::Mcp);

    let waiting = model.call::<write_off_invoice>(HOPELESS).await.unwrap_err();
    assert_eq!(gate(&waiting), Some(Gate::Confirm));
    assert_eq!(model.call::<get_invoice>(HOPELESS).await.unwrap().status, Status::Pending);

    let approval = app.approve(&waiting, &controller()).await.unwrap();
    let shown = approval.proposal().preview.as_ref().unwrap();
    assert_eq!(shown.text, "Write off 12,400.00 EUR owed by Acme Anvils");

    let invoice = model.call::<write_off_invoice>(HOPELESS).await.unwrap();
    assert_eq!((invoice.status, invoice.outstanding_cents), (Status::WrittenOff, Cents::ZERO));
    assert_eq!(
        app.events("write_off_invoice").await.unwrap(),
        [Event::Waiting, Event::Approved, Event::Started, Event::Succeeded]
    );
}

#[tokio::test]
async fn a_click_in_the_ui_needs_no_confirmation() {
    let ui = harness().await.typed(&controller(), Surface::Direct);
    assert_eq!(ui.call::<write_off_invoice>(HOPELESS).await.unwrap().status, Status::WrittenOff);
}

#[tokio::test]
async fn no_one_is_asked_to_write_off_a_paid_invoice() {
    let model = harness().await.typed(&controller(), Surface::Mcp);
    let refused = model.call::<write_off_invoice>(PAID).await.unwrap_err();
    assert_eq!((refused.code(), refused.stage()), (Some(Code::DomainError), Stage::Domain));
}

#[tokio::test]
async fn a_payment_after_the_approval_means_asking_again() {
    let app = harness().await;
    let model = app.typed(&controller(), Surface::Mcp);
    let first = model.call::<write_off_invoice>(HOPELESS).await.unwrap_err();
    app.approve(&first, &controller()).await.unwrap();

    model.call::<record_payment>(transfer(HOPELESS, 400, "BANK-1")).await.unwrap();

    let second = model.call::<write_off_invoice>(HOPELESS).await.unwrap_err();
    let approval = app.approve(&second, &controller()).await.unwrap();
    let shown = approval.proposal().preview.as_ref().unwrap();
    assert_eq!(shown.text, "Write off 12,000.00 EUR owed by Acme Anvils");
}

#[tokio::test]
async fn a_confirmation_lapses() {
    let app = harness().await;
    let model = app.typed(&controller(), Surface::Mcp);
    let waiting = model.call::<write_off_invoice>(HOPELESS).await.unwrap_err();
    app.approve(&waiting, &controller()).await.unwrap();

    app.advance(Duration::from_secs(16 * 60));
    let again = model.call::<write_off_invoice>(HOPELESS).await.unwrap_err();
    assert_eq!(gate(&again), Some(Gate::Confirm));
}

#[tokio::test]
async fn the_model_reads_why_its_reminder_was_rejected() {
    let app = harness().await;
    let model = app.typed(&controller(), Surface::AiSdk);
    let reminder = Reminder { invoice_id: 4, tone: Tone::Firm };
    let waiting = model.call::<send_reminder>(reminder.clone()).await.unwrap_err();
    app.reject(&waiting, &controller(), "Be friendly first.").await.unwrap();

    let rejected = model.call::<send_reminder>(reminder).await.unwrap_err();
    assert_eq!(rejected.code(), Some(Code::ApprovalRejected));
    assert!(rejected.to_string().contains("Be friendly first."));
}

#[tokio::test]
async fn a_large_refund_needs_a_second_person_even_from_the_ui() {
    let app = harness().await;
    let ui = app.typed(&reviewer(), Surface::Direct);
    ui.call::<refund_payment>(transfer(PAID, 500, "R-1")).await.unwrap();

    let waiting = ui.call::<refund_payment>(transfer(PAID, 501, "R-2")).await.unwrap_err();
    assert_eq!(gate(&waiting), Some(Gate::Review));
    assert!(app.approve(&waiting, &reviewer()).await.is_err(), "it is his own request");
    assert!(app.approve(&waiting, &controller()).await.is_err(), "she is not a reviewer");
}

#[tokio::test]
async fn small_refunds_add_up_to_a_review_until_the_next_day() {
    let app = harness().await;
    let ui = app.typed(&controller(), Surface::Direct);
    for reference in ["R-1", "R-2", "R-3", "R-4"] {
        ui.call::<refund_payment>(transfer(PAID, 499, reference)).await.unwrap();
    }
    let fifth = ui.call::<refund_payment>(transfer(PAID, 499, "R-5")).await.unwrap_err();
    assert_eq!(gate(&fifth), Some(Gate::Review));

    app.advance(Duration::from_secs(25 * 60 * 60));
    let invoice = ui.call::<refund_payment>(transfer(PAID, 499, "R-6")).await.unwrap();
    assert_eq!(invoice.refunded_cents, Cents::euros(5 * 499));
}

#[tokio::test]
async fn an_approved_refund_does_not_follow_a_new_bank_account() {
    let app = harness().await;
    let ui = app.typed(&controller(), Surface::Direct);
    let refund = ui.call::<refund_payment>(transfer(PAID, 900, "R-1")).await.unwrap_err();
    app.approve(&refund, &reviewer()).await.unwrap();

    let change = ui.call::<set_bank_account>(new_account()).await.unwrap_err();
    app.approve(&change, &reviewer()).await.unwrap();
    ui.call::<set_bank_account>(new_account()).await.unwrap();

    let again = ui.call::<refund_payment>(transfer(PAID, 900, "R-1")).await.unwrap_err();
    assert_eq!(gate(&again), Some(Gate::Review));
}

#[tokio::test]
async fn a_payment_is_booked_once_however_often_it_is_sent() {
    let app = harness().await;
    let model = app.typed(&controller(), Surface::Mcp);
    let first = model.call::<record_payment>(transfer(HOPELESS, 100, "BANK-1")).await.unwrap();
    let repeat = model.call::<record_payment>(transfer(HOPELESS, 100, "BANK-1")).await.unwrap();
    assert_eq!(first, repeat);

    let changed = model.call::<record_payment>(transfer(HOPELESS, 200, "BANK-1")).await;
    assert_eq!(changed.unwrap_err().code(), Some(Code::IdempotencyConflict));
    let colleague = app.typed(&reviewer(), Surface::Direct);
    let theirs = colleague.call::<record_payment>(transfer(HOPELESS, 100, "BANK-1")).await;
    assert_eq!(theirs.unwrap_err().code(), Some(Code::DomainError));
    assert_eq!(model.call::<get_invoice>(HOPELESS).await.unwrap().paid_cents, Cents::euros(100));
}

#[tokio::test]
async fn a_bank_account_reaches_neither_a_model_nor_an_approval() {
    let app = harness().await;
    let ada = controller();
    let read = async |surface| {
        app.call(&ada, surface, "get_customer", json!({"customer_id": PAYER})).await.unwrap().json
    };
    assert!(read(Surface::Direct).await.contains("XX00"));
    assert!(!read(Surface::Mcp).await.contains("iban"));

    let waiting =
        app.typed(&ada, Surface::Mcp).call::<set_bank_account>(new_account()).await.unwrap_err();
    let approval = app.approve(&waiting, &reviewer()).await.unwrap();
    assert_eq!(approval.proposal().shown, r#"{"customer_id":4,"iban":"[secret]"}"#);
}

#[tokio::test]
async fn a_misspelt_argument_is_refused_and_not_ignored() {
    let app = harness().await;
    let reply =
        app.call(&analyst(), Surface::Mcp, "list_invoices", json!({"statsu": "paid"})).await;
    assert_eq!(reply.unwrap_err().stage(), Stage::Schema);
}

#[tokio::test]
async fn the_list_filters_sorts_and_pages() {
    let ui = harness().await.typed(&analyst(), Surface::Direct);
    let query = InvoiceQuery {
        status: Some(Status::Pending),
        customer: Some("driftwood".into()),
        sort: SortColumn::OutstandingCents,
        descending: true,
        limit: 1,
        ..InvoiceQuery::default()
    };
    let page = ui.call::<list_invoices>(query.clone()).await.unwrap();
    assert_eq!((page.total, page.invoices.len(), page.invoices[0].id), (2, 1, 6));

    let wildcard = InvoiceQuery { customer: Some("%".into()), ..query };
    assert_eq!(ui.call::<list_invoices>(wildcard).await.unwrap().total, 0);
}

#[tokio::test]
async fn the_aging_report_puts_each_debt_in_one_bucket() {
    let ui = harness().await.typed(&analyst(), Surface::Direct);
    let expected = Aging {
        current_cents: Cents::new(518_000 + 97_500 + 1_032_000),
        up_to_30_days_cents: Cents::new(1_875_000 + 46_520 + 220_000),
        up_to_90_days_cents: Cents::new(215_000 + 128_050 + 742_500),
        over_90_days_cents: Cents::new(1_240_000),
    };
    assert_eq!(ui.call::<aging_report>(()).await.unwrap(), expected);
}

#[test]
fn a_capability_is_still_a_plain_function() {
    let late = Lateness { amount_cents: Cents::euros(1_000_000), days: 30, rate_basis_points: 800 };
    assert_eq!(late_interest(late).unwrap().to_string(), "6,575.34 EUR");
}

#[test]
fn the_committed_snapshot_says_what_the_code_does() {
    capability_runtime::manifest::assert_snapshot(governance);
}
