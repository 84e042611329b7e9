//! What the keys and the doc comment become.

use std::time::Duration;

use capability_runtime::contract::{Network, Terms};
use capability_runtime::{Gate, Risk, SideEffect, Surface, capabilities, capability};

use crate::{ada, contract, harness};

fn terms(id: &str) -> Terms {
    contract(&harness(capabilities![self]), id, |contract| contract.terms().clone())
}

/// For Rust programmers only.
#[capability(
    id = "Pay-supplier_2",
    title = "Pay a supplier",
    version = "3",
    description = "For the model.",
    side_effect = "write",
    risk = "medium",
    expose(direct, ai_sdk, mcp, webmcp, contextual, test),
    tags("billing", "payables"),
    scope = "suppliers",
    network = "forbidden",
    approval = "review",
    summary = "Pay {cents}",
    timeout = "90s",
    idempotent,
    idempotency_key = "request",
    retry = 2,
    max_output_bytes = 4_096
)]
fn pay(_cents: u64, _request: String) {}

#[test]
fn every_key_reaches_the_contract() {
    let mut expected =
        Terms::new("Pay-supplier_2", "For the model.", SideEffect::Write, Risk::Medium);
    expected.title = Some("Pay a supplier".into());
    expected.version = Some("3".into());
    expected.expose = Surface::ALL.iter().copied().collect();
    expected.tags = vec!["billing".into(), "payables".into()];
    expected.scope = Some("suppliers".into());
    expected.network = Network::Forbidden;
    expected.approval = Gate::Review;
    expected.summary = Some("Pay {cents}".into());
    expected.timeout = Some(Duration::from_secs(90));
    expected.idempotent = true;
    expected.idempotency_key = Some("request".into());
    expected.retry = 2;
    expected.max_output_bytes = Some(4096);
    assert_eq!(terms("Pay-supplier_2"), expected);
}

/// Say little.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn bare() {}

#[test]
fn absent_keys_mean_the_defaults() {
    let mut expected = Terms::new("bare", "Say little.", SideEffect::None, Risk::Low);
    expected.expose.insert(Surface::Mcp);
    assert_eq!(terms("bare"), expected);
}

/// Have a long name.
#[capability(
    id = "an_id_of_sixty_four_characters_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    side_effect = "none",
    risk = "low",
    expose(mcp)
)]
fn longest() {}

#[test]
fn an_id_may_have_64_characters() {
    let tools = harness(capabilities![self]).tools(&ada(), Surface::Mcp);
    assert_eq!(tools.iter().map(String::len).max(), Some(64));
}

/// Be unreachable.
#[capability(side_effect = "read", risk = "low")]
fn unexposed() {}

#[test]
fn without_expose_a_capability_is_on_no_surface() {
    let harness = harness(capabilities![self]);
    assert!(capabilities![self].ids().any(|id| id == "unexposed"));
    for &surface in Surface::ALL {
        assert!(!harness.tools(&ada(), surface).contains(&"unexposed".to_owned()));
    }
}

/// Send a reminder.
#[capability(side_effect = "external", risk = "high", expose(mcp), ungated = "One a day at most.")]
async fn remind() {}

#[test]
fn ungated_keeps_its_reason() {
    let terms = terms("remind");
    assert_eq!((terms.side_effect, terms.risk), (SideEffect::External, Risk::High));
    assert_eq!(terms.ungated.as_deref(), Some("One a day at most."));
}

/// Wait briefly.
#[capability(side_effect = "prepare", risk = "low", expose(mcp), timeout = "250ms")]
fn millis() {}

/// Wait a while.
#[capability(side_effect = "destructive", risk = "critical", expose(mcp), timeout = "2m")]
fn minutes() {}

/// Wait long. A read may be retried without being called idempotent.
#[capability(side_effect = "read", risk = "low", expose(mcp), timeout = "1h", retry = 1)]
fn hours() {}

#[test]
fn a_timeout_takes_any_of_four_units() {
    let timeouts = ["millis", "minutes", "hours"].map(|id| terms(id).timeout.unwrap().as_millis());
    assert_eq!(timeouts, [250, 120_000, 3_600_000]);
}

///
/// List invoices.
///
/// - Oldest first,
///   then by "id".
///
#[capability(side_effect = "read", risk = "low", expose(mcp))]
/// Written below the attribute.
fn lines() {}

/**
 * List invoices.
 *
 * Oldest first.
 */
#[capability(side_effect = "read", risk = "low", expose(mcp))]
fn block() {}

#[test]
fn a_doc_comment_keeps_its_lines_and_loses_its_margin() {
    assert_eq!(
        terms("lines").description,
        "List invoices.\n\n- Oldest first,\n  then by \"id\".\n\nWritten below the attribute."
    );
    assert_eq!(terms("block").description, "List invoices.\n\nOldest first.");
}
