use serde_json::json;

use crate::fixture::{Folder, Outcome, manifest};

fn run(arguments: &str) -> Outcome {
    let folder = Folder::empty();
    folder.write("manifest.json", &manifest(10));
    folder.run(&format!("{arguments} --from manifest.json"))
}

#[test]
fn the_table_shows_gates_and_says_that_policies_exist() {
    let outcome = run("inspect")
        .exits(0, "direct: none, mcp: confirm")
        .exits(0, "staff-only (hide, version 1)");
    let out = outcome.exits(0, "Policies can hide, gate or deny more than is shown").out;
    assert!(!out.contains('\u{1b}'), "colour belongs at a terminal only");
}

#[test]
fn one_capability_is_shown_with_its_fields_and_every_policy_over_it() {
    run("inspect refund")
        .exits(0, "Refund an order.")
        .exits(0, "string | null, optional")
        .exits(0, "staff-only");
    assert_eq!(run("inspect refund --format json").json()["policies"][0]["name"], "staff-only");
    run("inspect refnud").exits(2, "no capability `refnud`");
}

#[test]
fn a_surface_shows_its_own_tools_and_their_size() {
    let view = run("inspect --surface mcp --format json").exits(0, "").json();
    assert_eq!(
        (&view["tool_count"], &view["tools"][0]["id"], &view["tools"][0]["gate"]),
        (&json!(1), &json!("refund"), &json!("confirm"))
    );
    let tokens = view["approximate_tokens"].as_u64().unwrap();
    assert!((30..100).contains(&tokens), "{tokens}");
    run("inspect --surface mcp").exits(0, &format!("1 tool on mcp, about {tokens} tokens"));
    run("inspect --surface mpc").exits(2, "possible values");
}

#[test]
fn the_mcp_export_is_a_tool_list_of_that_surface() {
    let outcome = run("export --format mcp").exits(0, "");
    let tools = outcome.json()["tools"].take();
    assert_eq!(tools.as_array().unwrap().len(), 1);
    assert_eq!(
        (&tools[0]["name"], &tools[0]["annotations"]["destructiveHint"]),
        (&json!("refund"), &json!(true))
    );
    assert_eq!(tools[0]["inputSchema"]["required"], json!(["order"]));
}

#[test]
fn the_markdown_export_has_a_section_for_each_capability() {
    run("export --format markdown")
        .exits(0, "\n## list_orders\n")
        .exits(0, r"| note | string \| null, optional |");
    run("export --format human").exits(2, "possible values: mcp, markdown");
}

#[test]
fn completions_know_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        Folder::empty().run(&format!("completions {shell}")).exits(0, "snapshot");
    }
}
