//! What lists and calls look like in each era.

use std::time::Duration;

use capability_runtime::Scope;
use serde_json::{Value, json};

use crate::wire::*;

async fn client(app: &App, version: &'static str) -> Pipe {
    Pipe::open(app.server(), version, json!({})).await
}

fn tool<'a>(listed: &'a Value, name: &str) -> &'a Value {
    listed["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_success_is_structured_content_and_the_same_json_as_text() {
    for version in [MODERN, LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"] {
        let response =
            client(&App::new(), version).await.ask(call("add", json!({"a": 2, "b": 3}))).await;
        let mut expected = json!({"content": [{"type": "text", "text": r#"{"sum":5}"#}], "structuredContent": {"sum": 5}, "isError": false});
        if version == MODERN {
            expected["resultType"] = "complete".into();
        }
        assert_eq!(response, json!({"jsonrpc": "2.0", "id": 1, "result": expected}));
    }
}

#[tokio::test(start_paused = true)]
async fn a_string_is_its_own_text_block_in_each_era_on_each_route_and_when_replayed() {
    let text = "- \"a\"\tC:\\é\r\n";
    let notice = call("post_notice", json!({"reference": "May", "text": text}));
    let markdown = json!(format!("# May\n\n{text}"));
    for (version, lane) in [(MODERN, true), (MODERN, false), (LEGACY, true), (LEGACY, false)] {
        let app = App::new();
        let server = || if lane { app.server() } else { app.server().without_fast_lane() };
        let mut client = Pipe::open(server(), version, json!({})).await;
        let first = client.ask(notice.clone()).await;
        let http = server().without_sessions().http(URL, identity()).unwrap();
        let again =
            if version == MODERN { Post::new(notice.clone()) } else { Post::legacy(&notice) };
        let again = again.to(&http).await.json().await;

        assert_eq!(again["result"]["_meta"]["capability/replayed"], true);
        let wrapped = json!({"result": markdown});
        for result in [&first["result"], &again["result"]] {
            assert_eq!(result["content"][0], json!({"type": "text", "text": markdown}));
            let structured = if version == MODERN { &markdown } else { &wrapped };
            assert_eq!(&result["structuredContent"], structured);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_an_error_result_with_no_structured_content() {
    let response =
        client(&App::new(), MODERN).await.ask(call("add", json!({"a": 2, "b": true}))).await;
    assert_eq!(response["result"]["isError"], true);
    assert!(response["result"].get("structuredContent").is_none());
    let failure = said(&response);
    assert_eq!(
        [&failure["status"], &failure["code"], &failure["stage"]],
        ["error", "INPUT_INVALID", "schema"]
    );
    assert_eq!(failure["issues"][0]["path"], "/b");
    assert!(failure["call_id"].is_string());
}

#[tokio::test(start_paused = true)]
async fn unknown_unexposed_and_hidden_tools_get_the_same_error_whatever_the_input() {
    let mut client = client(&App::new(), MODERN).await;
    for arguments in [json!({}), json!(null), json!([1]), json!({"x": 1})] {
        let unknown = client.ask(call("missing", arguments.clone())).await;
        assert_eq!(unknown["error"]["code"], -32602);
        assert!(!unknown.to_string().contains("call_id"));
        for name in ["unexposed", "salaries"] {
            let response = client.ask(call(name, arguments.clone())).await;
            assert_eq!(response.to_string().replace(name, "missing"), unknown.to_string());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn absent_null_and_empty_arguments_are_an_empty_object() {
    let mut client = client(&App::new(), MODERN).await;
    let absent = request(1, "tools/call", json!({"name": "whoami"}));
    for request in [absent, call("whoami", json!(null)), call("whoami", json!(""))] {
        assert_eq!(said(&client.ask(request).await), "user ada");
    }
}

#[tokio::test(start_paused = true)]
async fn outputs_that_are_not_objects_are_wrapped_with_their_schemas_only_before_2026() {
    let cases = [
        ("exact", json!({"n": u64::MAX}), json!(u64::MAX)),
        ("nothing", json!({}), json!(null)),
        ("forest", json!({}), json!([[[]]])),
        ("echo", json!({"value": {"a": 1}}), json!({"a": 1})),
    ];
    for version in [MODERN, LEGACY] {
        let mut client = client(&App::new(), version).await;
        let listed = client.ask(list()).await;
        for (name, arguments, output) in cases.clone() {
            let response = client.ask(call(name, arguments)).await;
            let expected = if version == MODERN { output } else { json!({"result": output}) };
            assert_eq!(response["result"].get("structuredContent"), Some(&expected));
            assert_eq!(said(&response), expected);
            let schema = &tool(&listed, name)["outputSchema"];
            assert!(jsonschema::is_valid(schema, &expected), "{schema}");
            assert_eq!(schema["type"] == "object", version == LEGACY);
        }
        let wrong = if version == MODERN { json!([[1]]) } else { json!({"result": [[1]]}) };
        assert!(!jsonschema::is_valid(&tool(&listed, "forest")["outputSchema"], &wrong));
    }
}

#[tokio::test(start_paused = true)]
async fn hints_come_from_the_contract() {
    let listed = client(&App::new(), MODERN).await.ask(list()).await;
    let hints = |name| {
        ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"]
            .map(|hint| tool(&listed, name)["annotations"][hint].as_bool().unwrap())
    };
    assert_eq!(hints("add"), [true, false, true, false]);
    assert_eq!(hints("whoami"), [true, false, true, false]);
    assert_eq!(hints("transfer"), [false, false, false, true]);
    assert_eq!(hints("write_off"), [false, true, false, true]);
    assert_eq!(
        [&tool(&listed, "add")["title"], &tool(&listed, "add")["description"]],
        ["Add", "Add two numbers."]
    );
}

#[tokio::test(start_paused = true)]
async fn a_list_is_private_sorted_and_holds_only_what_the_actor_may_call() {
    let listed = client(&App::new(), MODERN).await.ask(list()).await;
    assert_eq!(
        (&listed["result"]["cacheScope"], &listed["result"]["ttlMs"]),
        (&json!("private"), &json!(0))
    );
    let names = names(&listed);
    assert!(names.is_sorted() && names.contains(&"add"));
    assert!(!names.contains(&"salaries") && !names.contains(&"unexposed"));
}

#[tokio::test(start_paused = true)]
async fn a_scope_narrows_the_list_and_not_what_can_be_called() {
    let mut client =
        Pipe::open(App::new().server().scope(Scope::tokens(["math"])), MODERN, json!({})).await;
    assert_eq!(names(&client.ask(list()).await), ["add", "exact"]);
    assert_eq!(said(&client.ask(call("whoami", json!({}))).await), "user ada");
}

#[tokio::test(start_paused = true)]
async fn a_cursor_continues_after_the_tool_that_it_names() {
    let mut client = client(&App::new(), MODERN).await;
    let rest = client.ask(request(1, "tools/list", json!({"cursor": "after:verbatim"}))).await;
    assert_eq!(names(&rest), ["whoami", "write_off"]);
    let invented = client.ask(request(1, "tools/list", json!({"cursor": "7"}))).await;
    assert_eq!(invented["error"]["code"], -32602);
}

#[tokio::test(start_paused = true)]
async fn rich_content_follows_the_json() {
    let response = client(&App::new(), MODERN).await.ask(call("picture", json!({}))).await;
    assert_eq!(said(&response), json!({"sum": 1}));
    assert_eq!(
        response["result"]["content"][1],
        json!({"type": "image", "data": "UE5H", "mimeType": "image/png"})
    );
}

#[tokio::test(start_paused = true)]
async fn content_that_a_clients_revision_lacks_is_put_into_words() {
    let text = |text| json!({"type": "text", "text": text});
    let audio = json!({"type": "audio", "data": "V0FW", "mimeType": "audio/wav"});
    let no_audio = text("The result also has audio/wav content, which this client cannot be sent.");
    let link = json!({"type": "resource_link", "uri": "books:sums/1", "name": "The sum"});
    let worded = text("The sum: books:sums/1");
    let recording = call("recording", json!({}));
    for (version, expected) in [
        ("2025-06-18", [&audio, &link]),
        ("2025-03-26", [&audio, &worded]),
        ("2024-11-05", [&no_audio, &worded]),
    ] {
        for lane in [true, false] {
            let app = App::new();
            let server = || if lane { app.server() } else { app.server().without_fast_lane() };
            let http = server().without_sessions().http(URL, identity()).unwrap();
            let post = Post::legacy(&recording).set("mcp-protocol-version", version);
            let mut client = Pipe::open(server(), version, json!({})).await;
            for response in [post.to(&http).await.json().await, client.ask(recording.clone()).await]
            {
                let content = &response["result"]["content"];
                assert_eq!([&content[1], &content[2]], expected, "{version}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn line_breaks_in_a_raw_output_do_not_split_the_message() {
    let response = client(&App::new(), MODERN).await.ask(call("verbatim", json!({}))).await;
    assert_eq!(response["result"]["structuredContent"], json!({"document": {"a": 1}}));
}

#[tokio::test(start_paused = true)]
async fn a_replayed_result_says_so() {
    let app = App::new();
    let mut client = client(&app, MODERN).await;
    let first = client.ask(call("pay", json!({"reference": "r1"}))).await;
    let second = client.ask(call("pay", json!({"reference": "r1"}))).await;
    assert!(first["result"].get("_meta").is_none());
    assert_eq!(second["result"]["_meta"]["capability/replayed"], true);
    assert!(second["result"]["content"][1]["text"].as_str().unwrap().contains("earlier run"));
    assert_eq!((said(&second), app.books.history()), (said(&first), vec!["paid r1".to_owned()]));
}

#[tokio::test(start_paused = true)]
async fn progress_comes_before_the_answer_and_only_when_asked_for() {
    let mut client = client(&App::new(), LEGACY).await;
    let counting = call("count", json!({"steps": 2, "pause_ms": 0}));
    assert!(client.ask(counting.clone()).await["result"].is_object());
    client.send(with_progress(counting)).await;
    let heard = client.hear().await;
    assert_eq!(heard[0]["params"], json!({"progressToken": "p", "progress": 1.0, "total": 2.0}));
    assert_eq!(
        (&heard[1]["params"]["progress"], &heard[2]["id"], heard.len()),
        (&json!(2.0), &json!(1), 3)
    );
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_progress_is_thinned_and_keeps_the_last_report() {
    let mut client = client(&App::new(), MODERN).await;
    client.send(with_progress(call("count", json!({"steps": 10_000, "pause_ms": 0})))).await;
    let heard = client.hear().await;
    assert_eq!((heard.len(), &heard[63]["params"]["progress"]), (65, &json!(10_000.0)));
}

#[tokio::test(start_paused = true)]
async fn after_cancellation_nothing_is_sent_a_read_stops_and_a_write_finishes() {
    for (version, lane) in [(MODERN, true), (MODERN, false), (LEGACY, true), (LEGACY, false)] {
        let app = App::new();
        let server = if lane { app.server() } else { app.server().without_fast_lane() };
        let mut client = Pipe::open(server, version, json!({})).await;
        for slow in [
            call("count", json!({"steps": 5, "pause_ms": 100})),
            call("transfer", json!({"pause_ms": 100})),
        ] {
            assert_eq!(client.ask(with_progress(slow)).await["method"], "notifications/progress");
            client.send(cancel(1)).await;
            assert_eq!(client.hear_for(Duration::from_secs(60)).await, [] as [Value; 0]);
        }
        assert_eq!(app.books.history(), ["debit", "credit"]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_integer_past_64_bits_is_exact_whichever_way_the_request_came() {
    let (bare, wrapped) = (u128::MAX.to_string(), format!(r#"{{"result":{}}}"#, u128::MAX));
    let holds = |text: &str, output: &str| {
        assert!(text.contains(&format!(r#""structuredContent":{output},"#)), "{text}")
    };
    let vast = call("vast", json!({}));
    for lane in [true, false] {
        let app = App::new();
        let server = || if lane { app.server() } else { app.server().without_fast_lane() };
        let http = server().http(URL, identity()).unwrap();
        holds(&Post::new(vast.clone()).to(&http).await.text().await, &bare);
        let opened = Post::legacy(&initialize(LEGACY, &json!({}))).to(&http).await;
        let in_session = Post::legacy(&vast).add("mcp-session-id", opened.header("mcp-session-id"));
        holds(&in_session.to(&http).await.text().await, &wrapped);

        let mut client = Pipe::open(server(), MODERN, json!({})).await;
        client.send(vast.clone()).await;
        holds(&client.lines(Duration::from_secs(1)).await[0], &bare);
    }
}
