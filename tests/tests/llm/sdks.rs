//! What this surface reads and writes, judged by the providers' own SDKs.

use std::io::Write as _;
use std::process::Command;

use capability_runtime::prelude::*;
use capability_surfaces::llm::{self, Provider};
use capability_tests::providers::{ask, offered, response};
use serde_json::{Value, json};

use crate::bank::Bank;
use crate::{definitions, outside, shapes};

fn node(script: &str, input: &Value) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{input}").unwrap();
    let script = format!("{}/interop/providers/{script}", env!("CARGO_MANIFEST_DIR"));
    assert!(Command::new("node").arg(script).arg(file.path()).status().unwrap().success());
}

fn check_strict(contracts: &[&capability_runtime::Contract], at_least: usize) {
    let strict = |provider| {
        let tools = offered(provider, llm::definitions(provider, contracts.iter().copied()).get());
        tools
            .into_iter()
            .filter(|tool| tool.is_strict)
            .map(|tool| (tool.name, tool.schema))
            .collect::<Value>()
    };
    let openai = strict(Provider::OpenAiChat);
    assert_eq!(openai, strict(Provider::OpenAiResponses));
    assert!(openai.as_object().unwrap().len() >= at_least);
    // One at a time, so that the allowance for a request leaves none out.
    let alone = contracts.iter().flat_map(|&it| {
        offered(Provider::Anthropic, llm::definitions(Provider::Anthropic, [it]).get())
    });
    let anthropic: Value =
        alone.filter(|tool| tool.is_strict).map(|tool| (tool.name, tool.schema)).collect();
    node("strict.js", &json!({ "openai": openai, "anthropic": anthropic }));
}

#[test]
#[ignore = "needs Node"]
fn the_sdks_own_strict_checks_leave_every_strict_schema_as_it_is() {
    let runtimes = [shapes::runtime(shapes::governance()), Bank::new().harness.runtime().clone()];
    let worded = definitions::contracts(outside::worded_inputs().map(|it| (it, SideEffect::Read)));
    let contracts = runtimes.iter().flat_map(Runtime::contracts).chain(&worded);
    check_strict(&contracts.collect::<Vec<_>>(), 12);
}

#[test]
#[ignore = "needs Node and GITHUB_MCP_DATA"]
fn so_they_do_for_the_github_servers_real_schemas() {
    let list: Value = capability_tests::github_mcp("tools.json").parse().unwrap();
    let inputs = list["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| (tool["inputSchema"].clone(), SideEffect::Read));
    let contracts = definitions::contracts(inputs);
    check_strict(&contracts.iter().collect::<Vec<_>>(), contracts.len() * 3 / 4);
}

#[tokio::test]
#[ignore = "needs Node"]
async fn tools_responses_and_results_have_the_sdks_types() {
    let calls = [
        ask("a", "statement", "{}"),
        ask("b", "deposit", r#"{"cents":5}"#),
        ask("c", "send", r#"{"cents":4}"#),
        ask("d", "no_such_tool", "{}"),
    ];
    let (bank, shapes) = (Bank::new(), shapes::runtime(shapes::governance()));
    let mut samples = json!({});
    for (position, &provider) in Provider::ALL.iter().enumerate() {
        let first = bank.turn(provider, position, &calls).await.messages();
        let replayed = bank.turn(provider, position, &calls).await.messages();
        samples[provider.to_string()] = json!({
            "tools": llm::definitions(provider, shapes.contracts()),
            "response": serde_json::from_str::<Value>(&response(provider, "r", &calls)).unwrap(),
            "messages": ([first, replayed].concat()),
        });
    }
    node("types.js", &samples);
}
