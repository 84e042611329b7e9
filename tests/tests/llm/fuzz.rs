use std::cell::Cell;

use capability_surfaces::llm::{Provider, Turn};
use capability_tests::fuzz::{damage, holds};
use capability_tests::providers::{ask, response};
use proptest::sample::select;
use serde_json::{Value, json};

use crate::bank::Bank;

fn count(provider: Provider, messages: &[Value]) -> usize {
    match (provider, messages) {
        (Provider::Anthropic, [only]) => only["content"].as_array().unwrap().len(),
        (Provider::Gemini, [only]) => only["parts"].as_array().unwrap().len(),
        _ => messages.iter().filter(|message| message["role"] != "user").count(),
    }
}

#[test]
fn a_damaged_response_gives_an_error_or_one_result_for_each_call() {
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
    let (answered, refused) = (Cell::new(0), Cell::new(0));
    holds((select(Provider::ALL), damage(json!(["custom", "send"]))), |(provider, damage)| {
        let text = damage.done_to(response(provider, "r", &calls).parse().unwrap());
        let Ok(turn) = tokio.block_on(bank.chat.answer(provider, 0, &text)) else {
            return refused.update(|n| n + 1);
        };
        assert_eq!(count(provider, &turn.messages()), turn.replies().len());
        let kept: Turn = serde_json::from_str(&serde_json::to_string(&turn).unwrap()).unwrap();
        assert_eq!(kept.messages(), turn.messages());
        answered.update(|n| n + 1);
    });
    assert!(answered.get() > 500 && refused.get() > 100, "{answered:?} {refused:?}");
    assert!(
        !bank.events().iter().any(|event| event.starts_with("send")),
        "no damage gets past the gate"
    );
}
