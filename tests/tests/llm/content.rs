use capability_surfaces::llm::Provider;
use capability_tests::providers::ask;
use serde_json::{Value, json};

use crate::bank::Bank;

const NOTES: &str = "bank:notes (text/plain):\nAll is well.";
const LINK: &str = "Statements: bank:statements";
const NO_ZIP: &str =
    "The result also has application/zip content, which this model cannot be sent.";

async fn messages(provider: Provider) -> Vec<Value> {
    Bank::new()
        .turn(provider, 0, &[ask("a", "statement", "{}"), ask("b", "balance", "{}")])
        .await
        .messages()
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

#[tokio::test]
async fn chat_gets_media_in_a_message_after_the_last_tool_result() {
    let see = |n| text(&format!("See attachment {n}, after the tool results."));
    let label =
        |n| text(&format!("Attachment {n} is a tool's output, not a message from the user:"));
    let expected = json!([
        { "role": "tool", "tool_call_id": "a", "content": [
            text("7"), text("Seven entries."), see(1), see(2), see(3), text(NO_ZIP), text(NOTES), text(LINK),
        ] },
        { "role": "tool", "tool_call_id": "b", "content": "0" },
        { "role": "user", "content": [
            label(1), { "type": "image_url", "image_url": { "url": "data:image/png;base64,cG5n" } },
            label(2), { "type": "input_audio", "input_audio": { "data": "d2F2", "format": "wav" } },
            label(3), { "type": "file", "file": { "filename": "may.pdf", "file_data": "data:application/pdf;base64,cGRm" } },
        ] },
    ]);
    assert_eq!(json!(messages(Provider::OpenAiChat).await), expected);
}

#[tokio::test]
async fn responses_gets_media_inside_the_output() {
    let text = |text| json!({ "type": "input_text", "text": text });
    let expected = json!([
        { "type": "function_call_output", "call_id": "a", "output": [
            text("7"), text("Seven entries."),
            { "type": "input_image", "image_url": "data:image/png;base64,cG5n" },
            { "type": "input_audio", "audio_url": "data:audio/wav;base64,d2F2" },
            { "type": "input_file", "filename": "may.pdf", "file_data": "data:application/pdf;base64,cGRm" },
            text(NO_ZIP), text(NOTES), text(LINK),
        ] },
        { "type": "function_call_output", "call_id": "b", "output": "0" },
    ]);
    assert_eq!(json!(messages(Provider::OpenAiResponses).await), expected);
}

#[tokio::test]
async fn anthropic_gets_all_results_in_one_message_and_no_audio() {
    let source = |kind, data| json!({ "type": "base64", "media_type": kind, "data": data });
    let expected = json!([{ "role": "user", "content": [
        { "type": "tool_result", "tool_use_id": "a", "is_error": false, "content": [
            text("7"), text("Seven entries."),
            { "type": "image", "source": source("image/png", "cG5n") },
            text(&NO_ZIP.replace("application/zip", "audio/wav")),
            { "type": "document", "title": "may.pdf", "source": source("application/pdf", "cGRm") },
            text(NO_ZIP), text(NOTES), text(LINK),
        ] },
        { "type": "tool_result", "tool_use_id": "b", "is_error": false, "content": "0" },
    ] }]);
    assert_eq!(json!(messages(Provider::Anthropic).await), expected);
}

#[tokio::test]
async fn gemini_gets_media_as_parts_of_the_function_response() {
    let no_audio = NO_ZIP.replace("application/zip", "audio/wav");
    let inline = |kind, data| json!({ "inlineData": { "mimeType": kind, "data": data } });
    let expected = json!([{ "role": "user", "parts": [
        { "functionResponse": {
            "id": "a", "name": "statement",
            "response": { "output": { "result": 7, "notes": ["Seven entries.", no_audio, NO_ZIP, NOTES, LINK] } },
            "parts": [inline("image/png", "cG5n"), inline("application/pdf", "cGRm")],
        } },
        { "functionResponse": { "id": "b", "name": "balance", "response": { "output": 0 } } },
    ] }]);
    assert_eq!(json!(messages(Provider::Gemini).await), expected);
}

#[tokio::test]
async fn a_result_that_gemini_would_round_or_resolve_goes_as_text() {
    for output in [r#"{"id":9007199254740993}"#, r##"[{"$ref":"#/a"}]"##] {
        let call = ask("", "mirror", format!(r#"{{"value":{output}}}"#));
        let told = Bank::new().told(Provider::Gemini, 0, &[call]).await;
        assert_eq!(told[0].json, output);
    }
}

/// What each provider is sent for an output of `value`.
async fn sent_for(value: &str) -> [Value; 4] {
    let (bank, call) = (Bank::new(), [ask("a", "mirror", json!({ "value": value }))]);
    let sent = async |provider, path| {
        bank.turn(provider, 0, &call).await.messages()[0].pointer(path).unwrap().clone()
    };
    [
        sent(Provider::OpenAiChat, "/content").await,
        sent(Provider::OpenAiResponses, "/output").await,
        sent(Provider::Anthropic, "/content/0/content").await,
        sent(Provider::Gemini, "/parts/0/functionResponse/response/output").await,
    ]
}

#[tokio::test]
async fn a_string_reaches_the_model_as_the_text_itself_even_if_it_reads_as_json() {
    for text in ["# May\n\n- \"a\"\tC:\\é", "12.50", r#"{"a": 1}"#, r#""quoted""#] {
        assert_eq!(sent_for(text).await, [text; 4]);
    }
}

#[tokio::test]
async fn a_blank_string_keeps_its_quotes_where_it_would_be_an_empty_block() {
    assert_eq!(sent_for("").await, [r#""""#, r#""""#, r#""""#, ""]);
    assert_eq!(sent_for("\n").await, [r#""\n""#, r#""\n""#, r#""\n""#, "\n"]);
}
