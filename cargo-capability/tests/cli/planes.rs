use serde_json::{Value, json};

use crate::fixture::{ANSWERS, Folder, manifest};

/// The fixture's manifest, with a dialog that references `refund` and binds these keys.
fn with_dialog(bound: &[&str], risk: &str) -> String {
    let mut json: Value = manifest(10).parse().unwrap();
    let mut read = json["capabilities"][1].clone();
    read["id"] = "view:order.read".into();
    json["capabilities"][2]["risk"] = risk.into();
    json["capabilities"].as_array_mut().unwrap().push(read);
    json["views"] = json!([{
        "id": "order", "description": "One order.", "expose": ["ai_sdk"], "instances": false, "hash": "0".repeat(64),
        "references": [{"name": "refund", "capability": "refund", "tool": "refund_open_order", "bound": bound}],
    }]);
    json.to_string()
}

#[test]
fn the_views_export_types_each_member_and_carries_the_hash() {
    let folder = Folder::empty();
    folder.write("manifest.json", &with_dialog(&["order"], "high"));
    folder
        .run("export --format views --from manifest.json")
        .exits(0, "read: { input: OrderReadInput; output: OrderReadOutput };")
        .exits(0, "refund: { bound: OrderRefundBound };")
        .exits(0, r#"members: {"read":"observation","refund":"reference"}"#)
        .exits(0, &format!("hash: \"{}\"", "0".repeat(64)));
}

#[test]
fn inspect_shows_either_plane_or_both() {
    let folder = Folder::empty();
    folder.write("manifest.json", &with_dialog(&["order"], "high"));
    let run = |flags: &str| folder.run(format!("inspect --from manifest.json {flags}").trim_end());
    run("").exits(0, "list_orders").exits(0, "view:order.read").exits(0, "refund(order)");
    assert!(!run("--plane view").exits(0, "refund(order)").out.contains("list_orders"));
    let domain = run("--plane domain").exits(0, "list_orders").out;
    assert!(!domain.contains("view:") && !domain.contains("refund(order)"));

    let tools = run("--plane view --surface ai_sdk --format json").json();
    let ids: Vec<_> = tools["tools"].as_array().unwrap().iter().map(|tool| &tool["id"]).collect();
    assert_eq!(ids, ["view:order.read", "refund_open_order"]);
}

#[test]
fn check_fails_only_on_the_plane_that_has_drifted() {
    let folder = Folder::package(ANSWERS);
    folder.write("capabilities.snapshot.json", &with_dialog(&["order"], "high"));
    folder.write("declared.json", &with_dialog(&[], "high"));
    folder.run("check --plane view --fail-on widening").exits(1, "no longer bound");
    folder.run("check --plane domain").exits(0, "No changes");

    folder.write("declared.json", &with_dialog(&["order"], "low"));
    folder.run("check --plane view").exits(0, "No changes");
    folder.run("check --plane domain").exits(1, "risk");
}

#[test]
fn a_view_is_in_the_manual_but_not_in_a_list_of_tools() {
    let folder = Folder::empty();
    folder.write("manifest.json", &with_dialog(&["order"], "high"));
    let export =
        |format: &str| folder.run(&format!("export --from manifest.json --format {format}"));
    export("markdown").exits(0, "view:order.read");
    let tools = export("anthropic").json();
    let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["list_orders"]);
}
