use std::sync::{Arc, Mutex};

use capability_runtime::Invocation;
use capability_runtime::call::CallError;
use capability_runtime::prelude::*;
use capability_surfaces::llm::{Provider, Toolbox};
use capability_tests::providers::{ask, response};
use serde_json::{Value, json};

use crate::bank::ada;
use crate::shapes;

/// What policies were shown of a call, if it got that far, and its reply.
async fn call(
    provider: Provider,
    name: &str,
    arguments: &str,
) -> (Option<String>, capability_runtime::Reply) {
    let seen = Arc::new(Mutex::new(None));
    let shown = Arc::clone(&seen);
    let runtime = shapes::runtime(shapes::governance().max_input_bytes(200_000).policy(
        "watch",
        move |request| {
            *shown.lock().unwrap() = Some(request.arguments().to_owned());
            Verdict::Allow
        },
    ));
    let chat = Toolbox::new(&runtime).conversation(ada(), "chat");
    let turn = chat
        .answer(provider, 0, &response(provider, "r", &[ask("a", name, arguments)]))
        .await
        .unwrap();
    (seen.lock().unwrap().take(), turn.replies().next().unwrap().1.clone())
}

async fn inverted(name: &str, arguments: Value) -> Value {
    let (seen, reply) = call(Provider::OpenAiResponses, name, &arguments.to_string()).await;
    serde_json::from_str(&seen.unwrap_or_else(|| panic!("{reply:?}"))).unwrap()
}

#[tokio::test]
async fn a_null_that_stands_for_a_field_left_out_is_removed_at_any_depth() {
    let strict = json!({
        "text": "rent", "owner": null, "order": null, "then": null, "tags": null, "after": null,
        "ranges": [{ "from": 1, "to": null }, { "from": 1, "to": 2 }], "within": { "from": 3, "to": null },
    });
    let plain = json!({ "text": "rent", "ranges": [{ "from": 1 }, { "from": 1, "to": 2 }], "within": { "from": 3 } });
    assert_eq!(inverted("search", strict).await, plain);

    let tree = |leaf| json!({ "filter": { "op": "all", "of": [{ "op": "not", "inner": leaf }] } });
    assert_eq!(
        inverted("recursive", tree(json!({ "op": "is", "field": "a", "value": null }))).await,
        tree(json!({ "op": "is", "field": "a" }))
    );
}

#[tokio::test]
async fn text_with_nothing_to_invert_arrives_byte_for_byte() {
    let text = r#"{ "text":"null or \u0061", "ranges" : [ ] }"#;
    for &provider in Provider::ALL {
        assert_eq!(call(provider, "search", text).await.0.unwrap(), text);
    }
}

#[tokio::test]
async fn null_clears_a_patch_field_and_absence_leaves_it() {
    for &provider in Provider::ALL {
        assert_eq!(
            call(provider, "patch", r#"{"id":1,"note":null}"#).await.1.unwrap().json,
            r#""clear""#
        );
        assert_eq!(call(provider, "patch", r#"{"id":1}"#).await.1.unwrap().json, r#""leave""#);
    }
}

#[tokio::test]
async fn arguments_get_the_verdict_that_the_gateway_gives_them_directly() {
    let deep = format!(
        r#"{{"text":"ab","owner":null,"tags":{}{}}}"#,
        "[".repeat(40_000),
        "]".repeat(40_000)
    );
    let large = format!(r#"{{"text":"ab","owner":null{}}}"#, " ".repeat(200_000));
    let cases = [
        (r#"{"text":"ab","owner":null,"after":18446744073709551615}"#, "18446744073709551615"),
        (r#"{"text":"ab","owner":null,"after":9007199254740993}"#, "9007199254740993"),
        (r#"{"text":"ab","owner":null,"after":18446744073709551616}"#, "INPUT_INVALID at schema"),
        (r#"{"text":"ab","after":null,"after":1}"#, "INPUT_INVALID at parse"),
        (r#"{"text":"ab","within":{"from":1,"to":null,"\u0074o":2}}"#, "INPUT_INVALID at parse"),
        (r#"{"text":"ab","owner":null,"unknown":null}"#, "INPUT_INVALID at schema"),
        (r#"{"text":null}"#, "INPUT_INVALID at schema"),
        // No strict provider is told the least length as a keyword, and it holds all the same.
        (r#"{"text":"a","owner":null}"#, "INPUT_INVALID at schema"),
        (&deep, "INPUT_TOO_LARGE at parse"),
        (&large, "INPUT_TOO_LARGE at limit"),
    ];
    let verdict = |reply: capability_runtime::Reply| {
        let refusal = |error: CallError| format!("{} at {}", error.code().unwrap(), error.stage());
        reply.map_or_else(refusal, |success| success.json)
    };
    let gateway =
        shapes::runtime(shapes::governance().max_input_bytes(200_000)).gateway(Surface::AiSdk);
    for (arguments, expected) in cases {
        assert_eq!(
            verdict(gateway.call(Invocation::new(ada(), "search", arguments)).await),
            expected
        );
        for &provider in Provider::ALL {
            assert_eq!(
                verdict(call(provider, "search", arguments).await.1),
                expected,
                "{provider}"
            );
        }
    }
}
