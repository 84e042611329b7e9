use std::sync::{Arc, Mutex};

use axum::routing::post;
use axum::{Json, Router};
use capability_runtime::prelude::*;
use capability_surfaces::llm::Provider;
use capability_tests::providers::{MODEL, ask, offered, response, results};
use rig::AgentBuilder;
use rig::message::ToolResultContent;
use rig::providers::openai::OpenAIConfig;
use serde_json::{Value, json};

use crate::bank::{Bank, ada, outcomes};

/// A model on loopback that calls `send` when a user speaks, and stops once it has a result.
async fn serve_model(requests: Arc<Mutex<Vec<Value>>>) -> String {
    let answer = async move |Json(request): Json<Value>| {
        let last = request["messages"].as_array().unwrap().last().unwrap();
        let mut requests = requests.lock().unwrap();
        let call = ask(&format!("call_{}", requests.len()), "send", r#"{"cents":4}"#);
        let calls = Vec::from_iter((last["role"] == "user").then_some(call));
        requests.push(request);
        ([("content-type", "application/json")], response(Provider::OpenAiChat, "r", &calls))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, Router::new().route("/v1/chat/completions", post(answer)))
            .into_future(),
    );
    url
}

#[tokio::test]
async fn a_rig_agent_completes_a_gated_call() {
    let (bank, requests) = (Bank::new(), Arc::default());
    let client = OpenAIConfig::new("unused")
        .with_base_url(serve_model(Arc::clone(&requests)).await)
        .client();
    let agent =
        AgentBuilder::new(client.chat(MODEL)).dynamic_tools(bank.chat.rig_tools(MODEL)).build();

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
