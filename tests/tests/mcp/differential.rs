//! The fast lane and rmcp are sent the same bytes, and must give the same answers and do the same things.

use std::collections::BTreeSet;
use std::time::Duration;

use capability_surfaces::mcp::Server;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree as _;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::wire::*;

const VERSION: &str = r#""io.modelcontextprotocol/protocolVersion":"#;
const CAPABILITIES: &str = r#""io.modelcontextprotocol/clientCapabilities":"#;
const CASES: usize = 250;

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// A tool's name with its arguments as text, including those that a `Value` would change or refuse.
fn calls() -> Vec<(&'static str, String)> {
    let deep =
        [63, 64, 130, 5000].map(|depth| ("echo", format!(r#"{{"value":{}}}"#, nested(depth))));
    let written = [
        ("add", r#"{"a":1,"b":2}"#),
        ("add", r#"{ "b" : 5.0, "a" : "7" }"#),
        ("add", r#"{"a":1,"a":2,"b":3}"#),
        ("add", r#"{"a":1e999,"b":1}"#),
        ("add", "[1,2]"),
        ("exact", r#"{"n":18446744073709551615}"#),
        ("exact", r#"{"n":18446744073709551616}"#),
        ("exact", r#"{"n":9007199254740993.0}"#),
        ("echo", r#"{"value":"\ud800"}"#),
        ("echo", r#"{"value":{"é\n":["\"\\\u2028",0.1,null]}}"#),
        ("nothing", "null"),
        ("forest", r#""""#),
        ("verbatim", "{}"),
        ("picture", "{}"),
        ("vast", "{}"),
        ("count", r#"{"steps":3,"pause_ms":0}"#),
        ("count", r#"{"steps":2,"pause_ms":5}"#),
        ("pay", r#"{"reference":"r"}"#),
        ("write_off", r#"{"id":7}"#),
        ("close_year", "{}"),
        ("salaries", "{}"),
        ("missing", "5"),
        ("=?base64?YWRk?=", r#"{"a":1,"b":2}"#),
    ];
    written.map(|(name, arguments)| (name, arguments.to_owned())).into_iter().chain(deep).collect()
}

/// Mostly `usual`, and sometimes one of `odd`.
fn mostly(usual: &str, odd: &[&str]) -> BoxedStrategy<String> {
    let odd = Vec::from_iter(odd.iter().map(|text| text.to_string()));
    prop_oneof![9 => Just(usual.to_owned()), 1 => select(odd)].boxed()
}

fn object(members: Vec<BoxedStrategy<String>>) -> impl Strategy<Value = String> {
    members.prop_shuffle().prop_map(|mut members| {
        members.retain(|member| !member.is_empty());
        format!("{{{}}}", members.join(","))
    })
}

fn meta(version: &str) -> impl Strategy<Value = String> + use<> {
    let of = |key: &str, values: &[&str]| {
        Vec::from_iter(values.iter().map(|value| format!("{key}{value}")))
    };
    let odd_versions =
        of(VERSION, &[r#""2026-07-28""#, r#""2025-11-25""#, r#""2099-01-01""#, "null", "5"]);
    let [just_fits, too_deep] = [123, 124].map(|depth| format!(r#"{{"x":{}}}"#, nested(depth)));
    let odd_capabilities =
        of(CAPABILITIES, &["{}", "null", "[]", r#"{"elicitation":5}"#, &just_fits, &too_deep]);
    let offers = of(
        CAPABILITIES,
        &["{}", r#"{"elicitation":{"url":{}}}"#, r#"{"elicitation":{},"roots":{}}"#],
    );
    let (version, offers) = match version {
        MODERN => (format!(r#"{VERSION}"{MODERN}""#), offers),
        _ => (String::new(), vec![String::new()]),
    };
    let [just_fits, too_deep] = [124, 125].map(|depth| format!(r#""x":{}"#, nested(depth)));
    object(vec![
        prop_oneof![12 => Just(version), 1 => select(odd_versions), 1 => Just(String::new())]
            .boxed(),
        prop_oneof![12 => select(offers), 1 => select(odd_capabilities), 1 => Just(String::new())]
            .boxed(),
        select(vec!["", "", r#""progressToken":7"#, r#""progressToken":"t""#])
            .prop_map(String::from)
            .boxed(),
        mostly(
            "",
            &[
                r#""progressToken":1.0"#,
                r#""progressToken":null"#,
                r#""x":1e999"#,
                r#""x":"\udc00""#,
                &just_fits,
                &too_deep,
            ],
        ),
        mostly(
            r#""io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"}"#,
            &["", r#""io.modelcontextprotocol/clientInfo":5"#],
        ),
    ])
}

/// A method, a tool's name, and a message that is about them unless it was damaged.
fn messages(version: &'static str) -> impl Strategy<Value = (&'static str, &'static str, Vec<u8>)> {
    let methods =
        select(vec!["tools/call", "tools/call", "tools/call", "tools/call", "tools/list"]);
    (methods, select(calls())).prop_flat_map(move |(method, (name, arguments))| {
        let mut params = vec![
            prop_oneof![
                12 => meta(version).prop_map(|meta| format!(r#""_meta":{meta}"#)),
                1 => select(vec!["", r#""_meta":null"#, r#""_meta":[]"#]).prop_map(String::from),
            ]
            .boxed(),
            mostly("", &[r#""cursor":null"#, r#""requestState":"x""#, r#""task":{}"#, r#""name":"add""#, r#""arguments":{}"#]),
        ];
        if method == "tools/call" {
            params.push(mostly(&format!(r#""name":"{name}""#), &["", r#""name":5"#, r#""n\u0061me":"\u0061dd""#]));
            params.push(mostly(&format!(r#""arguments":{arguments}"#), &[""]));
        }
        let ids = [r#""id":"a\"é""#, r#""id":-1"#, r#""id":-0"#, r#""id":2.0"#, r#""id":null"#, r#""id":9223372036854775808"#, ""];
        let envelope = object(vec![
            mostly(r#""jsonrpc":"2.0""#, &["", r#""jsonrpc":"1.0""#, r#""jsonrpc" : "2\u002e0""#]),
            mostly(r#""id":1"#, &ids),
            Just(format!(r#""method":"{method}""#)).boxed(),
            prop_oneof![
                20 => object(params).prop_map(|params| format!(r#""params":{params}"#)),
                1 => select(vec!["", r#""params":null"#, r#""params":["add",{}]"#]).prop_map(String::from),
            ]
            .boxed(),
            mostly("", &[r#""result":{}"#, r#""id":2"#, r#""extra":1"#]),
        ]);
        let damage = prop::option::weighted(0.15, (any::<Index>(), select(b"\"\\{}[],:0 \xff".to_vec())));
        (envelope, damage).prop_map(move |(envelope, damage)| {
            let mut message = envelope.into_bytes();
            if let Some((at, byte)) = damage {
                *at.get_mut(&mut message) = byte;
            }
            (method, name, message)
        })
    })
}

/// `messages` with ids and times, which differ from run to run, blanked.
fn comparable(messages: Vec<Value>) -> String {
    let mut messages = Value::from(messages);
    messages.sort_all_objects();
    let text = messages.to_string();
    let words = text.split_inclusive(|c: char| !c.is_ascii_hexdigit() && !"-:.TZ".contains(c));
    // Ids are longer than any number here, and times have a `T`.
    words
        .map(
            |word| {
                if word.len() > 30 || word.len() > 19 && word.contains('T') { "#" } else { word }
            },
        )
        .collect()
}

/// The same application with and without the lane.
fn twins() -> ([App; 2], [Server; 2]) {
    let apps = [App::new(), App::new()];
    let servers = [apps[0].server(), apps[1].server().without_fast_lane()];
    (apps, servers)
}

/// How many tasks ran the calls of `probe`. The lane starts none, and rmcp one for each.
fn tasks(app: &App) -> usize {
    BTreeSet::from_iter(app.books.history()).len()
}

#[tokio::test(start_paused = true)]
async fn the_lane_really_takes_ordinary_calls() {
    let probe = || with_progress(call("probe", json!({})));
    for version in [MODERN, LEGACY] {
        let (apps, servers) = twins();
        for server in servers {
            let mut client = Pipe::open(server, version, json!({"elicitation": {}})).await;
            for _ in 0..3 {
                client.ask(probe()).await;
            }
        }
        assert_eq!(apps.each_ref().map(tasks), [1, 3]);

        let (apps, servers) = twins();
        for server in servers {
            let http = server.without_sessions().http(URL, identity()).unwrap();
            for _ in 0..3 {
                if version == MODERN { Post::new(probe()) } else { Post::legacy(&probe()) }
                    .to(&http)
                    .await;
            }
        }
        assert_eq!(apps.each_ref().map(tasks), [1, 3]);
    }
}

#[tokio::test(start_paused = true)]
async fn on_stdio_both_give_the_same_answers_to_odd_and_damaged_messages_and_cancellations() {
    let mut runner = TestRunner::deterministic();
    for (opened, spoken) in [(MODERN, MODERN), (LEGACY, LEGACY), (LEGACY, MODERN)] {
        let (apps, [lane, rmcp]) = twins();
        let offers = json!({"elicitation": {}});
        let mut clients = [
            Pipe::open(lane, opened, offers.clone()).await,
            Pipe::open(rmcp, opened, offers).await,
        ];
        let (cases, mut results) = ((messages(spoken), any::<bool>()), 0);
        for _ in 0..CASES {
            let ((.., message), cancels_early) = cases.new_tree(&mut runner).unwrap().current();
            let mut heard = Vec::new();
            for client in &mut clients {
                client.send_line(&message).await;
                let mut all = client
                    .hear_for(Duration::from_millis(if cancels_early { 2 } else { 50 }))
                    .await;
                client.send(cancel(1)).await;
                all.extend(client.hear_for(Duration::from_millis(50)).await);
                results += all.iter().filter(|one| one.get("result").is_some()).count();
                heard.push(comparable(all));
            }
            assert_eq!(heard[0], heard[1], "{:.600}", String::from_utf8_lossy(&message));
        }
        assert_eq!(apps[0].books.history(), apps[1].books.history());
        assert!(results > CASES / 2, "only {results} results");
    }
}

#[tokio::test(start_paused = true)]
async fn over_http_both_give_the_same_answers_to_odd_and_damaged_messages_and_headers() {
    let headers = [
        ("accept", "application/json"),
        ("accept", "text/event-stream,application/json"),
        ("accept", "application/json, text/event-stream;q=0"),
        ("accept", r#"x/y;a=",application/json,", text/event-stream"#),
        ("content-type", "text/plain"),
        ("content-type", "application/json; charset=utf-8"),
        ("mcp-protocol-version", MODERN),
        ("mcp-protocol-version", LEGACY),
        ("mcp-protocol-version", "2001-01-01"),
        ("mcp-method", "tools/list"),
        ("mcp-name", "add"),
        ("mcp-session-id", "x"),
        ("last-event-id", "1"),
    ];
    let mut runner = TestRunner::deterministic();
    for (version, sessions) in [(MODERN, true), (MODERN, false), (LEGACY, false), (LEGACY, true)] {
        let (apps, servers) = twins();
        let endpoints = servers.map(|server| {
            if sessions { server } else { server.without_sessions() }.http(URL, identity()).unwrap()
        });
        let cases =
            (messages(version), prop::option::weighted(0.3, (0..3, select(headers.to_vec()))));
        let mut results = 0;
        for _ in 0..CASES {
            let ((method, name, body), change) = cases.new_tree(&mut runner).unwrap().current();
            let post =
                Post { body, ..Post::legacy(&json!({})) }.set("mcp-protocol-version", version);
            let post = post.add("mcp-method", method).add("mcp-name", name);
            let post = match change {
                Some((0, (name, value))) => post.set(name, value),
                Some((1, (name, value))) => post.add(name, value),
                Some((_, (name, _))) => post.without(name),
                None => post,
            };
            let mut heard = Vec::new();
            for http in &endpoints {
                let mut reply = post.clone().to(http).await;
                let all = reply.hear().await;
                results += all.iter().filter(|one| one.get("result").is_some()).count();
                heard.push((
                    reply.status,
                    reply.header("content-type").to_owned(),
                    comparable(all),
                ));
            }
            assert_eq!(
                heard[0],
                heard[1],
                "{:?} {:.600}",
                post.headers,
                String::from_utf8_lossy(&post.body)
            );
        }
        assert_eq!(apps[0].books.history(), apps[1].books.history());
        // An earlier client that has opened no session is refused by both.
        assert!(
            results > CASES / 2 || (version, sessions) == (LEGACY, true),
            "only {results} results"
        );
    }
}
