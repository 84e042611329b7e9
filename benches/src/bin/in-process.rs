//! The call path alone, text to text, on the memory store.

use std::hint::black_box;

use anyhow::{Result, bail, ensure};
use benches::measure::{self, Target};
use benches::ungoverned::{Plain, ROUTER};
use benches::{governed, work};
use capability_runtime::{Gateway, Invocation, Store, Surface};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse, RequestId};
use rmcp::service::{Peer, RequestContext, RoleServer};
use serde_json::{Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let gateway = governed::runtime(Store::memory())?.gateway(Surface::Mcp);
    beside_rmcp(&gateway).await?;
    beside_a_valid_call(&gateway).await
}

/// From the arguments' text to the output's text, which the router makes for the result's text block.
async fn bare_router(
    peer: &Peer<RoleServer>,
    tool: &'static str,
    arguments: &str,
) -> Result<String> {
    let request = CallToolRequestParams::new(tool).with_arguments(serde_json::from_str(arguments)?);
    let context = RequestContext::new(RequestId::Number(1), peer.clone());
    let CallToolResponse::Complete(mut result) =
        ROUTER.call(ToolCallContext::new(&Plain, request, context)).await?
    else {
        bail!("no result");
    };
    match result.content.pop() {
        Some(rmcp::model::ContentBlock::Text(text)) => Ok(text.text),
        _ => bail!("no text"),
    }
}

async fn beside_rmcp(gateway: &Gateway) -> Result<()> {
    measure::table("In process, in µs", &["Work", "rmcp's bare router", "Ours", "Ours over rmcp"]);
    let (transport, _client) = tokio::io::duplex(64);
    let service = rmcp::service::serve_directly(Plain, transport, None);
    let actor = governed::staff("ada");
    let cases = [
        ("small", "quote", work::small(), Target::AtMost(1.5)),
        ("large", "reverse", work::rows(200), Target::AtMost(0.67)),
    ];
    for (name, tool, arguments, target) in cases {
        let arguments = arguments.to_string();
        let theirs = async || bare_router(service.peer(), tool, &arguments).await;
        let ours = async || {
            anyhow::Ok(gateway.call(Invocation::new(actor.clone(), tool, &arguments)).await?.json)
        };
        ensure!(
            theirs().await?.parse::<Value>()? == ours().await?.parse::<Value>()?,
            "the results differ"
        );
        let pair = measure::pair(
            async || theirs().await.map(|text| drop(black_box(text))),
            async || ours().await.map(|text| drop(black_box(text))),
        );
        pair.await?.print(name, target);
    }
    Ok(())
}

async fn beside_a_valid_call(gateway: &Gateway) -> Result<()> {
    measure::table("Refusals and repairs, in µs", &["Arguments", "Valid", "These", "Ratio"]);
    let changed = |mut arguments: Value, pointers: &[String], value: Value| {
        for pointer in pointers {
            arguments.pointer_mut(pointer).into_iter().for_each(|place| *place = value.clone());
        }
        arguments.to_string()
    };
    let (small, large, tree) = (work::small(), work::rows(200), work::tree(6));
    let (quantity, cents) = (
        ["/quantity".to_owned()],
        (0..200).map(|row| format!("/rows/{row}/cents")).collect::<Vec<_>>(),
    );
    let leaf = [format!("/filter{}/cents", "/of/1".repeat(6))];
    let cases = [
        (
            "small, out of range",
            "quote",
            &small,
            changed(small.clone(), &quantity, json!(5000)),
            false,
        ),
        (
            "small, misspelt key",
            "quote",
            &small,
            small.to_string().replace("quantity", "Quantity"),
            false,
        ),
        ("small, cut short", "quote", &small, small.to_string().replace('}', ""), false),
        ("small, repaired", "quote", &small, changed(small.clone(), &quantity, json!("12")), true),
        (
            "large, last row wrong",
            "reverse",
            &large,
            changed(large.clone(), &cents[199..], json!(true)),
            false,
        ),
        (
            "large, every row wrong",
            "reverse",
            &large,
            changed(large.clone(), &cents, json!(true)),
            false,
        ),
        (
            "large, every row repaired",
            "reverse",
            &large,
            changed(large.clone(), &cents, json!("100000")),
            true,
        ),
        (
            "nested enums, last leaf wrong",
            "search",
            &tree,
            changed(tree.clone(), &leaf, json!(true)),
            false,
        ),
        (
            "nested enums, last leaf repaired",
            "search",
            &tree,
            changed(tree.clone(), &leaf, json!("5")),
            true,
        ),
    ];
    let actor = governed::staff("ada");
    for (name, tool, valid, other, runs) in cases {
        let call = async |arguments: &str, should_run: bool| {
            let reply = gateway.call(Invocation::new(actor.clone(), tool, arguments)).await;
            ensure!(reply.is_ok() == should_run, "{name}: {reply:?}");
            Ok(())
        };
        let valid = valid.to_string();
        measure::pair(async || call(&valid, true).await, async || call(&other, runs).await)
            .await?
            .print(name, Target::AtMost(5.0));
    }
    Ok(())
}
