use capability_surfaces::llm::{Provider, Turn};
use capability_tests::providers::{ask, response};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::bank::Bank;

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(n, item)| pointers(item, format!("{at}/{n}"), all))
        }
        Value::Object(map) => {
            map.iter().for_each(|(key, item)| pointers(item, format!("{at}/{key}"), all))
        }
        _ => {}
    }
    all.push(at);
}

fn count(provider: Provider, messages: &[Value]) -> usize {
    match (provider, messages) {
        (Provider::Anthropic, [only]) => only["content"].as_array().unwrap().len(),
        (Provider::Gemini, [only]) => only["parts"].as_array().unwrap().len(),
        _ => messages.iter().filter(|message| message["role"] != "user").count(),
    }
}

#[test]
fn a_damaged_response_gives_an_error_or_one_result_for_each_call() {
    let values = json!([null, true, -1, 1e300, "", "{", "null", "custom", "send", [], [null], [[]], {}, { "a": null }]);
    let swaps =
        prop::collection::vec((any::<Index>(), select(values.as_array().unwrap().clone())), 0..5);
    let pieces =
        vec!["", "\"", "\\ud800", "\\", "{", "]", ",", "null", "é", "1e999", "\"name\":0,"];
    let splices = prop::collection::vec((any::<Index>(), select(pieces)), 0..2);
    let calls = [
        ask("a", "balance", r#"{"delay_ms":null}"#),
        ask("b", "send", r#"{"cents":4}"#),
        ask("c", "mirror", r#"{"value":[{"a":1}]}"#),
        ask("d", "statement", "{}"),
    ];

    let tokio = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    let bank = tokio.block_on(async { Bank::new() });
    let (answered, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let config = Config {
        cases: 1_500,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(
        &(select(Provider::ALL), swaps, splices),
        |(provider, swaps, splices)| {
            let mut body: Value = serde_json::from_str(&response(provider, "r", &calls)).unwrap();
            for (place, value) in swaps {
                let mut all = Vec::new();
                pointers(&body, String::new(), &mut all);
                *body.pointer_mut(place.get::<String>(&all)).unwrap() = value;
            }
            let mut text = body.to_string();
            for (place, piece) in splices {
                text.insert_str(place.index(text.len()), piece);
            }
            match tokio.block_on(bank.chat.answer(provider, 0, &text)) {
                Ok(turn) => {
                    prop_assert_eq!(count(provider, &turn.messages()), turn.replies().len());
                    let kept: Turn =
                        serde_json::from_str(&serde_json::to_string(&turn).unwrap()).unwrap();
                    prop_assert_eq!(kept.messages(), turn.messages());
                    answered.set(answered.get() + 1);
                }
                Err(_) => refused.set(refused.get() + 1),
            }
            Ok(())
        },
    );
    outcome.unwrap();
    assert!(answered.get() > 500 && refused.get() > 100, "{answered:?} {refused:?}");
    assert!(
        !bank.events().iter().any(|event| event.starts_with("send")),
        "no damage gets past the gate"
    );
}
