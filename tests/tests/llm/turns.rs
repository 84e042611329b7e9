use capability_runtime::prelude::*;
use capability_runtime::{Scope, Stage};
use capability_surfaces::llm::{Provider, TurnError};
use capability_tests::providers::{MODEL, ask, response, results};
use serde_json::{Value, json};

use crate::bank::{self, Bank, Books, ada, outcomes};

#[tokio::test]
async fn every_call_gets_one_result_in_order_whatever_its_id_name_or_arguments() {
    for &provider in Provider::ALL {
        let calls = [
            ask("a", "deposit", r#"{"cents":5}"#),
            ask("a", "deposit", r#"{"cents":5}"#),
            ask("", "deposit", r#"{"cents":5}"#),
            ask("", "deposit", r#"{"cents":5}"#),
            ask("b", "no_such_tool", "{}"),
            ask("c", "", "{}"),
            ask("d", "deposit", "[5]"),
            ask("e", "balance", "null"),
        ];
        let told = Bank::new().told(provider, 0, &calls).await;
        assert_eq!(
            outcomes(&told),
            ["5", "10", "15", "20", "NOT_FOUND", "NOT_FOUND", "INPUT_INVALID", "20"]
        );
        assert_eq!(
            told.iter().map(|it| &it.id).collect::<Vec<_>>(),
            ["a", "a", "", "", "b", "c", "d", "e"]
        );
    }
}

#[tokio::test]
async fn a_response_without_calls_is_an_empty_turn_with_no_messages() {
    let bank = Bank::new();
    for &provider in Provider::ALL {
        let turn = bank.turn(provider, 0, &[]).await;
        assert!(turn.is_empty() && turn.messages().is_empty());
    }
    let blocked = r#"{"promptFeedback":{"blockReason":"SAFETY"}}"#;
    assert!(bank.chat.answer(Provider::Gemini, 0, blocked).await.unwrap().is_empty());
}

#[tokio::test]
async fn arguments_that_stop_half_way_are_refused_and_never_completed() {
    for provider in [Provider::OpenAiChat, Provider::OpenAiResponses] {
        let bank = Bank::new();
        let told = bank
            .told(provider, 0, &[ask("a", "deposit", r#"{"cents":5"#), ask("b", "balance", "")])
            .await;
        assert_eq!(outcomes(&told), ["INPUT_INVALID", "0"]);
        assert_eq!(told[0].json["stage"], "parse");
    }
}

#[tokio::test]
async fn the_call_that_a_response_ended_in_does_not_run_even_if_its_arguments_parse() {
    let (chat, completed) = (r#""finish_reason":"tool_calls""#, r#""status":"completed","output""#);
    let endings = [
        (Provider::OpenAiChat, chat, r#""finish_reason":null"#),
        (Provider::OpenAiChat, chat, r#""finish_reason":"""#),
        (Provider::OpenAiChat, chat, r#""other":1"#),
        (Provider::OpenAiChat, chat, r#""finish_reason":"model_length""#),
        (Provider::OpenAiChat, chat, r#""finish_reason":"abort""#),
        (Provider::OpenAiResponses, completed, r#""output""#),
        (Provider::Gemini, r#","finishReason":"STOP""#, ""),
        (Provider::Gemini, "STOP", "FINISH_REASON_UNSPECIFIED"),
        (Provider::OpenAiChat, r#""finish_reason":"tool_calls""#, r#""finish_reason":"length""#),
        (
            Provider::OpenAiResponses,
            r#""status":"completed","output""#,
            r#""status":"incomplete","output""#,
        ),
        (Provider::Anthropic, r#""stop_reason":"tool_use""#, r#""stop_reason":"max_tokens""#),
        (Provider::Anthropic, r#""stop_reason":"tool_use""#, r#""stop_reason":null"#),
        (Provider::Gemini, r#""STOP""#, r#""MAX_TOKENS""#),
        (Provider::Gemini, r#""name":"accrue""#, r#""name":"accrue","willContinue":true"#),
    ];
    for (provider, whole, cut) in endings {
        let bank = Bank::new();
        let calls = [ask("a", "deposit", r#"{"cents":5}"#), ask("b", "accrue", "{}")];
        let body = response(provider, "r", &calls).replace(whole, cut);
        let told =
            results(provider, &bank.chat.answer(provider, 0, &body).await.unwrap().messages());
        assert_eq!(outcomes(&told), ["5", "INPUT_INVALID"], "{provider}: {cut}");
        assert!(
            told[1].json["message"]
                .as_str()
                .unwrap()
                .contains("ended before this call was complete")
        );
        assert_eq!(bank.events(), ["deposit 5"]);
        let audit = bank.harness.audit().await.unwrap();
        assert!(
            audit.iter().any(|it| &*it.capability == "accrue" && it.stage == Some(Stage::Parse))
        );
    }
}

#[tokio::test]
async fn a_call_whose_arguments_never_began_runs_only_if_the_response_ended_by_itself() {
    let (provider, calls) =
        (Provider::OpenAiChat, [ask("a", "accrue", ""), ask("b", "accrue", "")]);
    for (reason, expected) in [
        ("null", ["INPUT_INVALID"; 2]),
        (r#""length""#, ["INPUT_INVALID"; 2]),
        (r#""STOP""#, ["1", "2"]),
        (r#""eos""#, ["1", "2"]),
    ] {
        let body = response(provider, "r", &calls)
            .replace(r#""finish_reason":"tool_calls""#, &format!(r#""finish_reason":{reason}"#));
        let turn = Bank::new().chat.answer(provider, 0, &body).await.unwrap();
        assert_eq!(outcomes(&results(provider, &turn.messages())), expected, "{reason}");
    }
}

#[tokio::test]
async fn no_call_runs_in_a_response_that_the_provider_refused_or_filtered() {
    let filtered =
        r#""status":"incomplete","incomplete_details":{"reason":"content_filter"},"output""#;
    for (provider, whole, disowned) in [
        (
            Provider::OpenAiChat,
            r#""finish_reason":"tool_calls""#,
            r#""finish_reason":"content_filter""#,
        ),
        (Provider::OpenAiResponses, r#""status":"completed","output""#, filtered),
        (Provider::Anthropic, r#""stop_reason":"tool_use""#, r#""stop_reason":"refusal""#),
        (
            Provider::Anthropic,
            r#""stop_reason":"tool_use""#,
            r#""stop_reason":"schema_enforcement_failed""#,
        ),
        (Provider::Anthropic, r#"],"stop_reason""#, r#",{"type":"fallback"}],"stop_reason""#),
        (Provider::Gemini, "STOP", "SAFETY"),
        (Provider::Gemini, "STOP", "UNEXPECTED_TOOL_CALL"),
    ] {
        let bank = Bank::new();
        let calls = [ask("a", "deposit", r#"{"cents":5}"#), ask("b", "accrue", "{}")];
        let body = response(provider, "r", &calls).replace(r#""incomplete_details":null,"#, "");
        let turn = bank.chat.answer(provider, 0, &body.replace(whole, disowned)).await.unwrap();
        assert_eq!(
            outcomes(&results(provider, &turn.messages())),
            ["INPUT_INVALID"; 2],
            "{disowned}"
        );
        assert!(bank.events().is_empty());
    }
}

#[tokio::test]
async fn another_kind_of_tool_never_reaches_the_capability_with_its_name() {
    let custom =
        json!({ "id": "a", "type": "custom", "custom": { "name": "accrue", "input": "" } });
    let namespaced =
        json!({ "type": "function_call", "call_id": "a", "namespace": "crm", "name": "accrue" });
    let in_toolset =
        json!({ "type": "tool_use", "id": "a", "toolset_name": "crm", "name": "accrue" });
    for (provider, body) in [
        (Provider::OpenAiChat, json!({ "choices": [{ "message": { "tool_calls": [custom] } }] })),
        (Provider::OpenAiResponses, json!({ "output": [namespaced] })),
        (Provider::Anthropic, json!({ "content": [in_toolset], "stop_reason": "tool_use" })),
    ] {
        let turn = Bank::new().chat.answer(provider, 0, &body.to_string()).await.unwrap();
        assert_eq!(outcomes(&results(provider, &turn.messages())), ["NOT_FOUND"]);
    }
}

#[tokio::test]
async fn a_body_that_is_not_one_whole_response_is_an_error_that_names_the_cause() {
    let bank = Bank::new();
    let calls = [ask("a", "accrue", "{}")];
    let chat = response(Provider::OpenAiChat, "r", &calls);
    let mut two: Value = serde_json::from_str(&chat).unwrap();
    two["choices"] = json!([two["choices"][0], two["choices"][0]]);
    for (provider, body, cause) in [
        (Provider::OpenAiChat, &chat[..chat.len() - 1], "EOF while parsing"),
        (Provider::OpenAiChat, &two.to_string(), "it has 2 `choices`"),
        (Provider::OpenAiChat, r#"{"choices":[{"delta":{}}]}"#, "gather a stream"),
        (Provider::OpenAiResponses, &chat, "no `output` array"),
        (
            Provider::Anthropic,
            r#"{"type":"error","error":{"type":"overloaded_error"}}"#,
            "it reports an error",
        ),
        (Provider::Gemini, &chat, "no `candidates` array"),
        (
            Provider::OpenAiResponses,
            r#"{"status":"failed","error":{},"output":[]}"#,
            "it reports an error",
        ),
        (Provider::OpenAiResponses, r#"{"status":"queued","output":[]}"#, "its `status`"),
    ] {
        let error = bank.chat.answer(provider, 0, body).await.unwrap_err();
        assert!(
            matches!(error, TurnError::Unreadable { .. }) && error.to_string().contains(cause),
            "{error}"
        );
    }
    assert!(bank.events().is_empty());
}

#[tokio::test(start_paused = true)]
async fn reads_run_together_and_nothing_overtakes_a_write_or_is_overtaken_by_one() {
    let bank = Bank::new();
    let read = |delay| ask("r", "balance", json!({ "delay_ms": delay }));
    let calls = [
        read(30),
        read(10),
        ask("w", "deposit", r#"{"cents":5}"#),
        read(0),
        ask("w", "accrue", "{}"),
        read(0),
    ];
    let told = bank.told(Provider::Anthropic, 0, &calls).await;
    assert_eq!(outcomes(&told), ["0", "0", "5", "5", "6", "6"]);
    assert_eq!(bank.events(), ["read", "read", "deposit 5", "read", "accrue 1", "read"]);
    assert_eq!(bank.books.open().most_reading, 2);
}

#[tokio::test(start_paused = true)]
async fn at_most_eight_reads_run_at_once_and_results_keep_their_order() {
    let bank = Bank::new();
    let calls: Vec<_> =
        (0..40).map(|n| ask(&n.to_string(), "balance", json!({ "delay_ms": 50 - n }))).collect();
    let turn = bank.turn(Provider::Gemini, 0, &calls).await;
    assert_eq!(bank.books.open().most_reading, 8);
    let ids: Vec<_> = turn.replies().map(|(_, reply)| reply.as_ref().unwrap().call_id).collect();
    assert!(ids.len() == 40 && ids.is_sorted());
}

#[tokio::test(start_paused = true)]
async fn a_turns_reads_do_not_refuse_each_other_under_a_concurrency_limit() {
    let bank =
        Bank::with(bank::governance().concurrency_limit(2), Store::memory(), Books::default());
    let told = bank
        .told(Provider::OpenAiChat, 0, &vec![ask("r", "balance", r#"{"delay_ms":5}"#); 5])
        .await;
    assert_eq!(outcomes(&told), ["0"; 5]);
    assert_eq!(bank.books.open().most_reading, 2);
}

#[tokio::test]
async fn repeating_a_turn_replays_its_writes_and_runs_its_reads_again() {
    for &provider in Provider::ALL {
        let bank = Bank::new();
        let calls = [ask("", "deposit", r#"{"cents":5}"#), ask("", "balance", "{}")];
        let first = bank.told(provider, 3, &calls).await;
        // A database that stores JSON may respell it.
        let again = bank
            .told(provider, 3, &[ask("", "deposit", r#"{ "cents": 5 }"#), calls[1].clone()])
            .await;
        assert_eq!(outcomes(&first), outcomes(&again));
        assert!(first[0].notes.is_empty() && again[0].notes[0].contains("Nothing ran again"));
        assert_eq!(bank.events(), ["deposit 5", "read", "read"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_turn_handed_over_twice_at_once_writes_once() {
    let bank = Bank::new();
    let body = response(Provider::Gemini, "r", &[ask("", "deposit", r#"{"cents":5}"#)]);
    let tasks = [(); 4].map(|()| {
        let (chat, body) = (bank.chat.clone(), body.clone());
        tokio::spawn(async move { chat.answer(Provider::Gemini, 0, &body).await.unwrap() })
    });
    for task in tasks {
        assert_eq!(outcomes(&results(Provider::Gemini, &task.await.unwrap().messages())), ["5"]);
    }
    assert_eq!(bank.events(), ["deposit 5"]);
}

#[tokio::test]
async fn turns_that_share_call_ids_are_told_apart_by_any_other_difference() {
    for &provider in Provider::ALL {
        for id in ["call_0", ""] {
            let bank = Bank::new();
            let five = ask(id, "deposit", r#"{"cents":5}"#);
            let body = response(provider, "r", std::slice::from_ref(&five));
            let other_chat = bank.toolbox.conversation(ada(), "chat-2");
            let other_actor = bank.toolbox.conversation(Actor::user("bob"), "chat-1");
            let turns = [
                (&bank.chat, 0, body.clone()),
                (&bank.chat, 2, body.clone()),
                (&other_chat, 0, body.clone()),
                (&other_actor, 0, body),
                (&bank.chat, 0, response(provider, "regenerated", std::slice::from_ref(&five))),
                (&bank.chat, 0, response(provider, "r", &[ask(id, "deposit", r#"{"cents":6}"#)])),
                (&bank.chat, 0, response(provider, "r", &[five, ask("x", "mirror", "{}")])),
            ];
            for (count, (chat, position, body)) in (1..).zip(turns) {
                chat.answer(provider, position, &body).await.unwrap();
                assert_eq!(bank.events().len(), count, "{provider}: turn {count}");
            }
        }
    }
}

#[tokio::test]
async fn the_model_is_the_selector_and_the_conversation_is_the_run() {
    for &provider in Provider::ALL {
        let bank = Bank::new();
        bank.turn(provider, 0, &[ask("a", "accrue", "{}"), ask("b", "balance", "{}")]).await;
        let audit = bank.harness.audit().await.unwrap();
        assert_eq!(audit.len(), 3);
        for record in audit {
            assert_eq!((record.actor.id(), record.surface), ("ada", Some(Surface::AiSdk)));
            assert_eq!(
                (record.selector.as_deref(), record.run.as_deref()),
                (Some(MODEL), Some("chat-1"))
            );
        }
    }
}

#[tokio::test]
async fn a_scope_narrows_the_list_and_not_what_may_be_called() {
    let bank = Bank::new();
    let chat = bank.chat.clone().scope(Scope::tokens(["reading"]));
    assert!(!chat.tools(Provider::Gemini).get().contains("accrue"));
    chat.answer(Provider::Gemini, 0, &response(Provider::Gemini, "r", &[ask("", "accrue", "{}")]))
        .await
        .unwrap();
    assert_eq!(bank.events(), ["accrue 1"]);
}
