//! What a caller writes is what is judged and what runs.

use serde_json::{Value, json};

use crate::app::{App, ada, approval_of, gated, governance};
use crate::drivers::Way;

on_every_surface![
    the_value_that_was_validated_shown_and_approved_is_the_value_that_runs,
    arguments_that_could_be_read_two_ways_never_run,
    text_and_integers_cross_the_wire_unchanged,
    only_a_models_arguments_are_repaired,
    a_refusal_is_the_same_object_everywhere,
];

async fn the_value_that_was_validated_shown_and_approved_is_the_value_that_runs(way: Way) {
    let app = App::new(way, gated());
    let arguments = r#"{"account":9007199254740993,"cents":5.0}"#;
    let waiting = app.call("pay", arguments).await;
    assert_eq!(waiting.json["summary"], "Pay 5 into 9007199254740993");
    let approval = app.harness.approvals().get(&approval_of(&waiting)).await.unwrap();
    assert_eq!(approval.proposal().shown, r#"{"account":9007199254740993,"cents":5}"#);

    app.approve(&waiting, &ada()).await;
    // A double cannot tell this account from the approved one.
    approval_of(&app.call("pay", r#"{"account":9007199254740992,"cents":5}"#).await);
    assert_eq!(app.call("pay", arguments).await.outcome(), "ok");
    assert_eq!(app.journal(), ["paid 5 into 9007199254740993"]);
}

async fn arguments_that_could_be_read_two_ways_never_run(way: Way) {
    let app = App::new(way, governance());
    for arguments in [
        r#"{"account":1,"cents":5,"cents":500}"#,
        r#"{"account":1,"cents":5,"\u0063ents":500}"#,
        r#"{"account":1,"cents":5.5}"#,
        r#"{"account":18446744073709551616,"cents":5}"#,
        r#"{"account":1e999,"cents":5}"#,
        r#"{"account":1,"cents":5,"Cents":500}"#,
        "[1,5]",
    ] {
        assert_eq!(app.call("pay", arguments).await.outcome(), "INPUT_INVALID", "{arguments}");
    }
    assert_eq!(app.call("echo", r#"{"value":[{"a":1,"a":2}]}"#).await.outcome(), "INPUT_INVALID");
    assert_eq!(app.call("echo", r#"{"value":"\ud800"}"#).await.outcome(), "INPUT_INVALID");
    assert!(app.journal().is_empty());
}

async fn text_and_integers_cross_the_wire_unchanged(way: Way) {
    let app = App::new(way, governance());
    let value = json!(["\"}\n\r\ndata: \\ \u{0}\u{2028} é 💶 </script>", u64::MAX, i64::MIN, 0.1, null, { "a": null }]);
    let heard = app.call("echo", &json!({ "value": value }).to_string()).await;
    assert_eq!(heard.json["text"].as_str().unwrap().parse::<Value>().unwrap(), value);
    assert_eq!(app.call("whoami", "null").await.outcome(), "ok");
}

async fn only_a_models_arguments_are_repaired(way: Way) {
    let app = App::new(way, governance());
    let heard = app.call("pay", r#"{"account":"7","cents":5}"#).await;
    if way.surface().is_model_driven() {
        assert_eq!(heard.json, json!({ "did": "paid 5 into 7" }));
    } else {
        assert_eq!(heard.outcome(), "INPUT_INVALID");
    }
}

async fn a_refusal_is_the_same_object_everywhere(way: Way) {
    let app = App::new(way, governance());
    let arguments = json!({ "account": 1, "cents": 70_000 });
    let heard = app.call("pay", &arguments.to_string()).await;
    let recorded = app.harness.audit().await.unwrap()[0].call_id;

    let in_process = app.harness.call(&ada(), way.surface(), "pay", arguments).await.unwrap_err();
    let mut expected = json!(in_process);
    expected["call_id"] = json!(recorded);
    assert_eq!(heard.json, expected);
    assert_eq!(heard.json["issues"][0]["path"], "/cents");
}
