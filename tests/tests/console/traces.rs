//! What a trace holds, and what it never does.

use std::sync::{Arc, Mutex};

use capability_runtime::manifest::Tool;
use capability_runtime::outside::{Grant, Mishap, Pins, Task};
use capability_runtime::prelude::*;
use capability_runtime::trace::{Capture, Payload, Trace, Traces};
use capability_runtime::{Invocation, Scope};
use serde_json::json;

use crate::shop::Shop;

async fn traced(shop: &Shop, traces: &Traces, tool: &str, arguments: &str) -> Arc<Trace> {
    let _ = shop.call("ada", tool, arguments).await;
    traces.get(shop.latest().await).unwrap()
}

#[tokio::test]
async fn a_trace_has_what_was_sent_what_ran_and_what_was_repaired() {
    let log = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt().with_ansi(false).with_writer(log.reopen().unwrap()).init();
    let shop = Shop::new();
    let traces = shop.runtime.capture(Capture::default());
    let trace = traced(&shop, &traces, "echo", r#"{"text":"a","times":"2"}"#).await;
    assert_eq!(trace.proposed.text(), Some(r#"{"text":"a","times":"2"}"#));
    assert_eq!(trace.validated.as_ref().unwrap().text(), Some(r#"{"text":"a","times":2}"#));
    assert_eq!(trace.repairs.iter().map(|it| &*it.path).collect::<Vec<_>>(), ["/times"]);
    assert_eq!(trace.result.as_ref().unwrap().text(), Some(r#""aa""#));
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert_eq!(log.matches(r#"an argument was repaired path="/times""#).count(), 1, "{log}");
}

#[tokio::test]
async fn no_secret_reaches_a_trace_however_the_call_ends() {
    let shop = Shop::new();
    let traces = shop.runtime.capture(Capture::default());
    let unlocatable = [
        ("login", r#"{"user":"ada","password":"hunter2"#),
        ("login", r#"{"user":"ada","pasword":"hunter2"}"#),
        ("login", r#"{"password":"hunter2","password":"x","user":"ada"}"#),
        ("login", r#"["ada","hunter2"]"#),
        ("log_in", r#"{"user":"ada","password":"hunter2"}"#),
    ];
    for (tool, arguments) in unlocatable {
        let trace = traced(&shop, &traces, tool, arguments).await;
        assert_eq!(trace.proposed, Payload::Withheld, "{arguments}");
        assert!(!format!("{trace:?}").contains("hunter2"), "{trace:?}");
    }
    let failed = traced(&shop, &traces, "broken", r#"{"fails":true}"#).await;
    assert!(!format!("{failed:?}").contains("hunter2"), "{failed:?}");

    // The application's own code is given secret results, and the trace is not.
    for surface in [Surface::Mcp, Surface::Direct] {
        let login =
            Invocation::new(Actor::user("ada"), "login", r#"{"user":"ada","password":"hunter2"}"#);
        let trace =
            traces.get(shop.runtime.gateway(surface).call(login).await.unwrap().call_id).unwrap();
        assert_eq!(trace.proposed.text(), Some(r#"{"user":"ada","password":"[secret]"}"#));
        assert_eq!(trace.validated.as_ref(), Some(&trace.proposed));
        assert_eq!(trace.result.as_ref().unwrap().text(), Some(r#"{"user":"ada"}"#));
    }
}

#[tokio::test]
async fn a_withheld_result_is_not_kept_but_how_it_broke_its_contract_is() {
    let shop = Shop::new();
    let traces = shop.runtime.capture(Capture::default());
    let trace = traced(&shop, &traces, "broken", r#"{"fails":false}"#).await;
    assert_eq!((&trace.result, &*trace.breaches[0].path), (&None, "/points"));
}

#[tokio::test]
async fn the_offer_is_the_actors_own_latest_listing_on_that_surface() {
    let shop = Shop::new();
    let traces = shop.runtime.capture(Capture::default());
    let list = |actor, surface| {
        shop.runtime.gateway(surface).list(&Actor::user(actor), &Scope::all()).len()
    };
    list("ada", Surface::Direct);
    list("guest", Surface::Mcp);
    assert_eq!(traced(&shop, &traces, "echo", "{}").await.offer, None);

    shop.call("guest", "refund", "{}").await.unwrap_err();
    let offer = traces.get(shop.latest().await).unwrap().offer.clone().unwrap();
    assert_eq!((offer.count, offer.has_tool), (3, false));
    assert_eq!(offer.tools, ["broken", "echo", "login"]);

    list("ada", Surface::Mcp);
    assert!(traced(&shop, &traces, "echo", "{}").await.offer.as_ref().unwrap().has_tool);
    for n in 0..10_000 {
        shop.runtime.gateway(Surface::Mcp).list(&Actor::user(format!("actor-{n}")), &Scope::all());
    }
    assert_eq!(traced(&shop, &traces, "echo", "{}").await.offer, None);
}

#[tokio::test]
async fn an_offer_names_the_first_50_tools_and_counts_them_all() {
    for count in [50, 51] {
        let tool = |n| json!({"name": format!("t{n:02}"), "description": "Look.", "inputSchema": {"type": "object"}});
        let tools: Vec<Tool> = serde_json::from_value((1..=count).map(tool).collect()).unwrap();
        let grants = (tools.iter())
            .map(|tool| Grant::new(&tool.name, SideEffect::Read, Risk::Low).expose([Surface::Mcp]));
        let governance =
            Governance::new(Default::default()).admit("hub", &Pins::of(&tools).to_json(), grants);
        let runtime = Runtime::builder(governance).store(Store::memory()).build().unwrap();
        let answer = |_: Task| async { Ok::<_, Mishap>(Rich::new(json!({}))) };
        let connection = runtime.connect("hub", answer).unwrap();
        connection.offer(&tools);

        let (traces, gateway) =
            (runtime.capture(Capture::default()), runtime.gateway(Surface::Mcp));
        gateway.list(&Actor::user("ada"), &Scope::all());
        let last = gateway.call(Invocation::new(Actor::user("ada"), format!("hub_t{count}"), "{}"));
        let offer = traces.get(last.await.unwrap().call_id).unwrap().offer.clone().unwrap();
        assert_eq!((offer.count, offer.has_tool), (count, true));
        assert_eq!((offer.tools.len(), offer.tools[49].as_str()), (50, "hub_t50"));
    }
}

#[tokio::test]
async fn payloads_are_cut_at_a_character_and_the_oldest_traces_make_room() {
    let shop = Shop::new();
    let traces = shop.runtime.capture(Capture::default().max_bytes(200_000));
    let arguments = format!(r#"{{"text":"{}"}}"#, "é".repeat(20_000));
    let first = traced(&shop, &traces, "echo", &arguments).await;
    let kept =
        Payload::Kept { text: arguments[..16_383].to_owned(), omitted: arguments.len() - 16_383 };
    assert_eq!(first.proposed, kept);
    for _ in 0..10 {
        traced(&shop, &traces, "echo", &arguments).await;
        assert!((49_000..=200_000).contains(&traces.bytes()));
    }
    assert_eq!(traces.get(first.call_id), None);
}

#[tokio::test]
async fn traces_reach_a_sink_only_while_the_console_is_mounted() {
    let (shop, stored) = (Shop::new(), Arc::new(Mutex::new(Vec::new())));
    let sink = Arc::clone(&stored);
    let capture = Capture::default().sink(move |trace| sink.lock().unwrap().push(trace.call_id));
    let console = crate::shop::console(&shop.runtime).capture(capture);
    let call = async || shop.call("ada", "echo", r#"{"text":""}"#).await.unwrap().call_id;
    call().await;
    let router: axum::Router = console.router();
    let during = call().await;
    drop(router);
    call().await;
    assert_eq!(*stored.lock().unwrap(), [during]);
}

#[tokio::test]
async fn a_sink_that_panics_does_not_fail_the_call() {
    let shop = Shop::new();
    let traces = shop.runtime.capture(Capture::default().sink(|_| panic!("disk full")));
    let success = shop.call("ada", "echo", r#"{"text":""}"#).await.unwrap();
    assert!(traces.get(success.call_id).is_some());
}
