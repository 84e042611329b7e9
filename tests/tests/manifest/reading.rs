use capability_runtime::manifest::{Listing, Manifest};
use serde_json::json;

use crate::fixture::{as_json, manifest};

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    Listing::read(bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn a_snapshot_that_was_saved_another_way_compares_clean() {
    let (original, text) = (manifest(), manifest().to_json());
    let mut sorted = as_json(&original);
    sorted.sort_all_objects();
    let through_javascript = text.replace("18446744073709551615", "18446744073709552000");
    assert_ne!(through_javascript, text);
    for saved in [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        sorted.to_string(),
        through_javascript,
    ] {
        assert_eq!(Manifest::read(saved.as_bytes()).unwrap().diff(&original), []);
    }
}

#[test]
fn a_damaged_snapshot_is_refused_with_its_cause() {
    let text = manifest().to_json();
    let conflicted = text.replacen("  \"settings\"", "<<<<<<< HEAD\n  \"settings\"", 1);
    assert!(refusal(conflicted).contains("merge conflict marker on line 3"));
    assert!(
        refusal(text.replace("\"format\": 1", "\"format\": 2, \"views\": []"))
            .contains("format 2, which is newer")
    );
    assert!(
        refusal(text.replace("\"ungated\"", "\"ungaited\"")).contains("unknown field `ungaited`")
    );
    assert!(
        refusal(text.replace("\"id\": \"archive\"", "\"id\": \"refund\""))
            .contains("\"refund\" twice")
    );
    assert!(refusal(b"\xff\xfe{\0").contains("not UTF-8"));
    assert!(refusal(" \n").contains("empty"));
    assert!(refusal("{\"name\": \"x\"}").contains("neither a manifest"));
    assert!(
        refusal(format!(
            "{{\"tools\": [{{\"name\": \"x\", \"inputSchema\": {}",
            "[".repeat(50_000) + &"]".repeat(50_000) + "}]}"
        ))
        .contains("recursion limit")
    );
}

#[test]
fn a_snapshot_cut_at_any_byte_is_called_cut_short() {
    let text = manifest().to_json().replace("Refund an", "Rémbourse an");
    for length in 1..text.trim_end().len() {
        assert!(refusal(&text.as_bytes()[..length]).contains("cut short"), "at {length}");
    }
}

#[test]
fn a_tool_list_is_read_alone_in_its_response_or_as_an_array() {
    let tools = json!([{"name": "a", "inputSchema": {"type": "object"}}]);
    let read = |json: serde_json::Value| Listing::read(json.to_string().as_bytes()).unwrap();
    let alone = read(json!({"tools": tools, "nextCursor": null}));
    assert!(matches!(&alone, Listing::Tools(list) if list.tools[0].name == "a"));
    assert_eq!(read(json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}})), alone);
    assert_eq!(read(tools.clone()), alone);
    assert!(
        refusal(json!({"tools": tools, "nextCursor": "2"}).to_string())
            .contains("only part of a tool list")
    );
}
