//! What never comes back, anywhere in a response.

use crate::app::{App, PASSWORD, gated, governance};
use crate::drivers::Way;

on_every_surface![
    internal_errors_and_panic_text_never_reach_the_caller,
    secret_fields_never_reach_a_model,
    the_audit_holds_no_payloads,
    a_result_that_breaks_its_contract_is_withheld,
];

const CARD: &str = r#"{"holder":"Grace","pin":"hunter2"}"#;

async fn internal_errors_and_panic_text_never_reach_the_caller(way: Way) {
    let app = App::new(way, governance());
    for arguments in [r#"{"panics":false}"#, r#"{"panics":true}"#] {
        let heard = app.call("broken", arguments).await;
        assert!(heard.json["status"] == "error" && heard.json["call_id"].is_string(), "{heard:?}");
        assert!(!heard.wire.contains(PASSWORD), "{heard:?}");
    }
    assert_eq!(app.journal(), ["tried", "tried"], "each ran once");
    assert_eq!(app.call("whoami", "{}").await.outcome(), "ok");
}

async fn secret_fields_never_reach_a_model(way: Way) {
    let app = App::new(way, governance());
    let card = app.call("set_pin", CARD).await;
    assert_eq!(card.json["holder"], "Grace");
    assert_eq!(card.wire.contains(PASSWORD), !way.surface().is_model_driven(), "{card:?}");

    let refused = app.call("set_pin", r#"{"holder":"Grace","pin":["hunter2"]}"#).await;
    let waiting = App::new(way, gated()).call("set_pin", CARD).await;
    assert_eq!([refused.outcome(), waiting.outcome()], ["INPUT_INVALID", "approval_required"]);
    assert!(!refused.wire.contains(PASSWORD) && !waiting.wire.contains(PASSWORD));
}

async fn the_audit_holds_no_payloads(way: Way) {
    let app = App::new(way, governance());
    app.call("set_pin", CARD).await;
    app.call("no_such_capability", CARD).await;
    let audit = format!("{:?}", app.harness.audit().await.unwrap());
    assert!(audit.contains("set_pin") && audit.contains("no_such_capability"));
    assert!(!audit.contains("Grace") && !audit.contains(PASSWORD), "{audit}");
}

async fn a_result_that_breaks_its_contract_is_withheld(way: Way) {
    let app = App::new(way, governance());
    assert_eq!(app.call("receipt", r#"{"repeats":0}"#).await.outcome(), "ok");
    for arguments in [r#"{"repeats":1}"#, r#"{"repeats":50}"#] {
        let heard = app.call("receipt", arguments).await;
        assert!(heard.outcome() == "OUTPUT_INVALID" && heard.json["executed"] == true, "{heard:?}");
        assert!(!heard.wire.contains(PASSWORD));
    }
    assert_eq!(app.journal().len(), 3);
}
