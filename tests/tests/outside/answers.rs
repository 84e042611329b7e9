//! What becomes of each kind of answer that a server gives, written byte for byte.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use capability_runtime::outside::{Grant, Standing};
use capability_surfaces::upstream::Upstream;
use rmcp::transport::StreamableHttpClientTransport;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::Instant;

use super::*;
use crate::admitting::pinned;

/// A server with one tool. It answers each call with its next line, which is the part of a response after the id.
#[derive(Clone)]
struct Script {
    listed: Value,
    answers: Arc<Mutex<Vec<Vec<u8>>>>,
    calls: Arc<Mutex<Vec<Value>>>,
    /// The status and body with which it refuses `server/discover` on HTTP.
    refusal: Option<(u16, &'static str)>,
}

impl Script {
    fn new(answers: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        let input = json!({"type": "object", "properties": {"n": {"type": "number"}}});
        Self {
            listed: json!([{"name": "act", "description": "Act.", "inputSchema": input}]),
            answers: Arc::new(Mutex::new(answers.into_iter().map(Into::into).collect())),
            calls: Arc::default(),
            refusal: None,
        }
    }

    fn answer(&self, request: &Value) -> Option<Vec<u8>> {
        let id = request.get("id")?;
        let rest = match request["method"].as_str()? {
            "initialize" => result(json!({
                "protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "mock", "version": "1"},
            }))
            .into(),
            "tools/list" => result(json!({"tools": self.listed})).into(),
            "tools/call" => {
                self.calls.lock().unwrap().push(request["params"].clone());
                self.answers.lock().unwrap().remove(0)
            }
            _ => error(-32601, "no such method").into(),
        };
        Some([format!(r#"{{"jsonrpc":"2.0","id":{id},"#).as_bytes(), &rest, b"}"].concat())
    }

    fn app(&self, grant: Grant) -> Harness {
        let grant = grant.expose([Surface::Mcp, Surface::Direct]).ungated("The test approves.");
        harness(nothing().admit("hub", &pinned(&json!([self.listed[0]])), [grant]))
    }

    async fn on_streams(&self, grant: Grant) -> (Harness, Upstream) {
        let (app, script) = (self.app(grant), self.clone());
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        tokio::spawn(async move {
            let (input, mut output) = tokio::io::split(theirs);
            let mut lines = BufReader::new(input).lines();
            output.write_all(b"Server started.\n").await.unwrap();
            while let Ok(Some(line)) = lines.next_line().await {
                if let Some(answer) = script.answer(&line.parse().unwrap()) {
                    output.write_all(&[&answer[..], b"\n"].concat()).await.unwrap();
                }
            }
        });
        let upstream = Upstream::connect(app.runtime(), "hub", ours).await.unwrap();
        (app, upstream)
    }

    async fn on_http(&self, grant: Grant) -> (Harness, Upstream) {
        use axum::response::IntoResponse as _;
        let (app, script) = (self.app(grant), self.clone());
        let answer = async move |axum::Json::<Value>(request)| match script.answer(&request) {
            _ if let Some((status, body)) = script.refusal
                && request["method"] == "server/discover" =>
            {
                let kind = if body.starts_with('{') { "application/json" } else { "text/plain" };
                let status = axum::http::StatusCode::from_u16(status).unwrap();
                (status, [("content-type", kind)], body).into_response()
            }
            Some(answer) => {
                let event = [b"data: ", &answer[..], b"\n\n"].concat();
                ([("content-type", "text/event-stream")], event).into_response()
            }
            None => axum::http::StatusCode::ACCEPTED.into_response(),
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let router = axum::Router::new().route("/", axum::routing::post(answer));
        tokio::spawn(axum::serve(listener, router).into_future());
        let transport = StreamableHttpClientTransport::from_uri(url);
        let upstream = Upstream::connect(app.runtime(), "hub", transport).await.unwrap();
        (app, upstream)
    }
}

fn result(result: Value) -> String {
    format!(r#""result":{result}"#)
}

fn error(code: i32, message: &str) -> String {
    format!(r#""error":{}"#, json!({"code": code, "message": message}))
}

fn text(text: impl Into<String>) -> Value {
    json!({"type": "text", "text": text.into()})
}

fn effect() -> Grant {
    Grant::new("act", SideEffect::Write, Risk::Low)
}

async fn act(app: &Harness) -> Reply {
    app.call(&ada(), Surface::Mcp, "hub_act", json!({})).await
}

#[tokio::test(start_paused = true)]
async fn half_an_emoji_or_a_bad_byte_is_delivered_as_a_replacement_character() {
    for (written, read) in [
        (&br"Well done \ud83c"[..], "Well done \u{fffd}"),
        (br"\udf89\ud83c\ud83c\udf89 \\ud83c \u00e9\n", "\u{fffd}\u{fffd}🎉 \\ud83c é\n"),
        (b"caf\xe9", "caf\u{fffd}"),
    ] {
        let answer = [br#""result":{"content":[{"type":"text","text":""#, written, br#""}]}"#];
        let (app, _upstream) = Script::new([answer.concat()]).on_streams(effect()).await;
        assert_eq!(act(&app).await.unwrap().json, json!(read).to_string());
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_cannot_be_read_ends_its_call_at_once_and_the_next_call_works() {
    let structured = |json: &str| format!(r#""result":{{"structuredContent":{json}}}"#);
    for answer in [
        structured(r#"{"mean":NaN}"#),
        structured("1e999"),
        structured(&("[".repeat(200) + &"]".repeat(200))),
        structured("\"a raw\ttab\""),
        structured(&format!("\"{}\"", "x".repeat(64 << 20))),
        r#""error":"busy""#.to_owned(),
    ] {
        let (app, _upstream) = Script::new([answer, structured("1")]).on_streams(effect()).await;
        let began = Instant::now();
        assert_eq!(code(act(&app).await), Code::OutcomeUnknown);
        assert_eq!(began.elapsed(), Duration::ZERO);
        assert_eq!(act(&app).await.unwrap().json, "1");
    }
}

#[tokio::test]
async fn on_http_an_answer_that_cannot_be_read_does_not_wait_for_the_timeout() {
    let script = Script::new([
        r#""result":{"content":[{"type":"text","text":"\ud83c"}]}"#,
        r#""result":{"structuredContent":1}"#,
    ]);
    let (app, _upstream) = script.on_http(effect().timeout(Duration::from_secs(3600))).await;
    let reply = tokio::time::timeout(Duration::from_secs(60), act(&app)).await.unwrap();
    assert_eq!(code(reply), Code::OutcomeUnknown);
    assert_eq!(act(&app).await.unwrap().json, "1");
}

#[tokio::test]
async fn on_http_a_server_that_refuses_all_but_initialize_is_connected() {
    for refusal in [
        (422, "Unexpected message, expect initialize request"),
        (400, r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Not initialized"}}"#),
        (
            400,
            r#"{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"No session"}}"#,
        ),
    ] {
        let script = Script::new([result(json!({"content": [text("Done.")]}))]);
        let (app, _upstream) = Script { refusal: Some(refusal), ..script }.on_http(effect()).await;
        assert_eq!(act(&app).await.unwrap().json, r#""Done.""#);
    }
}

#[tokio::test]
async fn one_malformed_tool_costs_only_itself() {
    let schema = json!({"type": "object"});
    for (malformed, is_withdrawn) in [
        (json!({"name": "other"}), false),
        (json!({"name": "other", "inputSchema": null}), false),
        (json!({"name": "other", "inputSchema": schema, "description": 5}), false),
        (json!({"inputSchema": schema}), false),
        (json!("junk"), false),
        (json!({"name": "act"}), true),
    ] {
        let mut script = Script::new([""; 0]);
        script.listed.as_array_mut().unwrap().push(malformed);
        for (app, _upstream) in [script.on_streams(effect()).await, script.on_http(effect()).await]
        {
            let standing = app.runtime().standing("hub_act").unwrap();
            assert_eq!(matches!(standing, Standing::Live(_)), !is_withdrawn, "{}", script.listed);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_that_shows_that_the_tool_did_not_run_is_a_refusal() {
    for (answer, expected, is_shown) in [
        (error(-32602, "No such colour."), Code::DomainError, true),
        (error(-32601, "No such colour."), Code::Unavailable, false),
        (error(-32600, "No such colour."), Code::Unavailable, false),
        (error(-32603, "No such colour."), Code::OutcomeUnknown, false),
        (error(-32602, "Invalid structured content for tool act"), Code::OutcomeUnknown, false),
    ] {
        let (app, _upstream) = Script::new([answer]).on_streams(effect()).await;
        let refusal = act(&app).await.unwrap_err();
        let failure = refusal.failure().unwrap();
        assert_eq!((failure.code, failure.message == "No such colour."), (expected, is_shown));
        assert!(expected == Code::OutcomeUnknown || !failure.executed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_effect_gives_its_budget_back() {
    let mut script =
        Script::new([error(-32602, "No."), result(json!({"content": [text("Done.")]}))]);
    let budget = capability_runtime::Budget::new("spend", 10, Duration::from_secs(3600));
    script.listed[0]["inputSchema"] =
        json!({"properties": {"n": {"type": "integer", "minimum": 0}}, "required": ["n"]});
    let (app, _upstream) = script.on_streams(effect().budget("n", budget)).await;
    let spend = async || app.call(&ada(), Surface::Mcp, "hub_act", json!({"n": 10})).await;
    assert_eq!(code(spend().await), Code::DomainError);
    spend().await.unwrap();
}

fn later(state: &str) -> String {
    result(json!({"resultType": "input_required", "requestState": state}))
}

#[tokio::test(start_paused = true)]
async fn a_call_is_sent_again_with_each_state_that_the_server_gives() {
    let script = Script::new([later("a"), later("b"), result(json!({"content": [text("Done.")]}))]);
    let (app, _upstream) = script.on_streams(effect()).await;
    assert_eq!(act(&app).await.unwrap().json, r#""Done.""#);
    let calls = script.calls.lock().unwrap();
    assert_eq!(
        Value::from_iter(calls.iter().map(|it| it["requestState"].clone())),
        json!([null, "a", "b"])
    );
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_is_put_off_and_then_refused_or_never_finished_is_in_doubt() {
    for answers in
        [vec![later("a"), error(-32602, "The state has expired.")], vec![later("a"); 100]]
    {
        let (app, _upstream) = Script::new(answers).on_streams(effect()).await;
        assert_eq!(code(act(&app).await), Code::OutcomeUnknown);
    }
}

#[tokio::test(start_paused = true)]
async fn text_that_the_structure_holds_is_not_repeated() {
    let (file, rows) = ("line\n".repeat(120_000), json!([{"id": 1}, {"id": 2}]));
    for (structure, repeats) in [
        (json!({"content": file}), vec![text(&file)]),
        (json!({"entities": rows}), vec![text(format!("{rows:#}"))]),
        (json!({"result": rows}), vec![text(rows[0].to_string()), text(rows[1].to_string())]),
        (json!({"mean": 0.5}), vec![text(r#"{"mean": 0.50}"#)]),
    ] {
        let content = [repeats, vec![text("Page 1 of 2.")]].concat();
        let answer = result(json!({"structuredContent": structure, "content": content}));
        let (app, _upstream) = Script::new([answer]).on_streams(effect()).await;
        let success = act(&app).await.unwrap();
        assert_eq!(success.json, structure.to_string());
        assert_eq!(success.content, [Content::text("Page 1 of 2.")]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_picture_goes_once_to_a_model_as_a_block_and_once_to_a_program_in_the_structure() {
    let picture = Content::image(vec![7; 600_000], "image/png");
    let structure = json!({"content": [picture]});
    let answer = result(json!({"structuredContent": structure, "content": [picture]}));
    let (app, _upstream) = Script::new([answer.clone(), answer]).on_streams(effect()).await;

    let for_model = act(&app).await.unwrap();
    assert_eq!(
        for_model.json.parse::<Value>().unwrap(),
        json!({"content": [{"type": "image", "data": "", "mimeType": "image/png"}]})
    );
    assert!(for_model.content == [picture]);
    let for_program = app.call(&ada(), Surface::Direct, "hub_act", json!({})).await.unwrap();
    assert!(for_program.json.parse::<Value>().unwrap() == structure);
    assert_eq!(for_program.content, []);
}

#[tokio::test(start_paused = true)]
async fn a_picture_stays_in_a_structure_whose_schema_needs_it() {
    let picture = json!(Content::image(vec![7; 600], "image/png"));
    let mut script =
        Script::new([result(json!({"structuredContent": picture, "content": [picture]}))]);
    script.listed[0]["outputSchema"] = json!({"properties": {"data": {"minLength": 1}}});
    let (app, _upstream) = script.on_streams(effect()).await;
    assert_eq!(act(&app).await.unwrap().json, picture.to_string());
}

#[tokio::test(start_paused = true)]
async fn a_grant_sets_its_own_bound_on_results() {
    let of_size = |bytes: usize| result(json!({"content": [text("x".repeat(bytes - 2))]}));
    for bound in [100, 2 << 20] {
        let script = Script::new([of_size(bound), of_size(bound + 1)]);
        let (app, _upstream) = script.on_streams(effect().max_output_bytes(bound)).await;
        assert_eq!(act(&app).await.unwrap().json.len(), bound);
        assert_eq!(code(act(&app).await), Code::OutputInvalid);
    }
}

#[tokio::test]
async fn a_number_in_a_result_keeps_every_digit() {
    let exact = r#"{"id":340282366920938463463374607431768211455,"rate":0.1234567890123456789}"#;
    let alone = format!(r#""result":{{"structuredContent":{exact}}}"#);
    let with_text =
        format!(r#""result":{{"structuredContent":{exact},"content":[{}]}}"#, text(exact));
    for (app, _upstream) in [
        Script::new([alone]).on_streams(effect()).await,
        Script::new([with_text.clone()]).on_streams(effect()).await,
        Script::new([with_text]).on_http(effect()).await,
    ] {
        let success = act(&app).await.unwrap();
        assert_eq!((success.json.as_str(), success.content), (exact, vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn an_argument_that_would_be_rounded_is_refused_with_the_reason() {
    let script = Script::new([""; 0]);
    let (app, _upstream) = script.on_streams(effect()).await;
    let call =
        capability_runtime::Invocation::new(ada(), "hub_act", r#"{"n":0.1234567890123456789}"#);
    let refusal = app.runtime().gateway(Surface::Mcp).call(call).await.unwrap_err();
    assert!(refusal.to_json().contains("would be rounded"), "{refusal}");
    assert!(script.calls.lock().unwrap().is_empty());
}
