use std::sync::{Arc, Mutex};

use axum::routing::post;
use axum::{Json, Router};
use capability_runtime::Stage;
use capability_runtime::prelude::*;
use capability_surfaces::llm::Provider;
use capability_tests::providers::{MODEL, ask, offered, response, results};
use rig::AgentBuilder;
use rig::message::ToolResultContent;
use rig::providers::openai::OpenAIConfig;
use serde_json::{Value, json};

use crate::bank::{Bank, ada, outcomes};

/// A model on loopback that gives `first` when a user speaks, and stops once it has a result.
async fn serve_model(first: String, requests: Arc<Mutex<Vec<Value>>>) -> String {
    let answer = async move |Json(request): Json<Value>| {
        let last = request["messages"].as_array().unwrap().last().unwrap();
        let mut requests = requests.lock().unwrap();
        let body = match last["role"].as_str() {
            Some("user") => first.replace("call_", &format!("call_{}", requests.len())),
            _ => response(Provider::OpenAiChat, "r", &[]),
        };
        requests.push(request);
        ([("content-type", "application/json")], body)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, Router::new().route("/v1/chat/completions", post(answer)))
            .into_future(),
    );
    url
}

async fn agent(bank: &Bank, first: String, requests: &Arc<Mutex<Vec<Value>>>) -> rig::Agent {
    let url = serve_model(first, Arc::clone(requests)).await;
    let client = OpenAIConfig::new("unused").with_base_url(url).client();
    bank.chat.rig_agent(AgentBuilder::new(client.chat(MODEL)), MODEL).build()
}

/// A response that deposits 5 cents, names a call with no arguments, makes a last one, and ends for `reason`.
fn ending_in_a_call(reason: &str) -> String {
    let calls = [
        ask("call_a", "deposit", r#"{"cents":5}"#),
        ask("call_b", "accrue", ""),
        ask("call_c", "deposit", r#"{"cents":1}"#),
    ];
    response(Provider::OpenAiChat, "r", &calls)
        .replace(r#""finish_reason":"tool_calls""#, &format!(r#""finish_reason":{reason}"#))
}

#[tokio::test]
async fn a_rig_agent_refuses_and_records_the_calls_that_a_token_limit_cut() {
    let (bank, requests) = (Bank::new(), Arc::default());
    let agent = agent(&bank, ending_in_a_call(r#""length""#), &requests).await;
    agent.prompt("Pay in.").max_turns(3).await.unwrap();
    assert_eq!(bank.events(), ["deposit 5"]);
    let last = requests.lock().unwrap().pop().unwrap();
    let told = results(Provider::OpenAiChat, last["messages"].as_array().unwrap());
    assert_eq!(outcomes(&told), ["5", "INPUT_INVALID", "INPUT_INVALID"]);
    assert!(told[1].json["message"].as_str().unwrap().contains("ended before this call"));
    let audit = bank.harness.audit().await.unwrap();
    assert!(audit.iter().any(|it| &*it.capability == "accrue" && it.stage == Some(Stage::Parse)));
}

#[tokio::test]
async fn a_rig_agent_runs_nothing_of_a_response_with_no_finish_reason() {
    let bank = Bank::new();
    let agent = agent(&bank, ending_in_a_call("null"), &Arc::default()).await;
    let error = agent.prompt("Pay in.").max_turns(3).await.unwrap_err().to_string();
    assert!(error.contains("without a finish reason"), "{error}");
    assert!(bank.events().is_empty());
}

#[tokio::test]
async fn a_rig_agent_completes_a_gated_call() {
    let (bank, requests) = (Bank::new(), Arc::default());
    let send = response(Provider::OpenAiChat, "r", &[ask("call_a", "send", r#"{"cents":4}"#)]);
    let agent = agent(&bank, send, &requests).await;

    let asked = agent.prompt("Send 4 cents.").max_turns(3).await.unwrap();
    assert!(bank.events().is_empty());
    let inbox = bank.harness.approvals().inbox(&ada(), 10).await.unwrap();
    assert_eq!(inbox[0].proposal().summary, "Send 4 cents");
    bank.harness.approvals().approve(&inbox[0].id, &ada()).await.unwrap();
    agent.prompt("I have confirmed it.").history(asked.messages).max_turns(3).await.unwrap();
    assert_eq!(bank.events(), ["send 4"]);

    let last = requests.lock().unwrap().pop().unwrap();
    assert_eq!(offered(Provider::OpenAiChat, &last["tools"].to_string()).len(), 6);
    let told = results(Provider::OpenAiChat, last["messages"].as_array().unwrap());
    assert_eq!(outcomes(&told), ["approval_required", "-4"]);
    let ran = bank.harness.audit().await.unwrap().pop().unwrap();
    assert_eq!(
        (ran.actor.id(), ran.selector.as_deref(), ran.run.as_deref()),
        ("ada", Some(MODEL), Some("chat-1"))
    );
}

#[tokio::test]
async fn rig_tools_follow_the_actor_and_carry_text_images_and_errors() {
    let tools = Bank::new().toolbox.conversation(Actor::user("bob"), "chat").rig_tools(MODEL);
    let tool = |name: &str| tools.iter().find(|tool| tool.name().as_str() == name);
    assert!(tool("send").is_none());

    let statement = tool("statement").unwrap().execute(json!({})).await.unwrap();
    assert!(matches!(
        statement.as_content(),
        [ToolResultContent::Text(_), _, ToolResultContent::Image(_), ..]
    ));
    let text = tool("mirror").unwrap().execute(json!({ "value": "# May\n\"a\"" })).await.unwrap();
    assert_eq!(text.as_text(), Some("# May\n\"a\""));
    let refused = tool("deposit").unwrap().execute(json!({ "cents": -1 })).await.unwrap_err();
    let read: Value = serde_json::from_str(refused.model_output().as_text().unwrap()).unwrap();
    assert_eq!(
        (refused.code(), &read["issues"][0]["path"]),
        (Some("INPUT_INVALID"), &json!("/cents"))
    );
}
