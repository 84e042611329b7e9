//! The exports of an application whose names and types are as awkward as Rust allows.

use std::collections::BTreeMap;
use std::path::Path;

use capability_runtime::manifest::Manifest;
use capability_runtime::prelude::*;
use capability_surfaces::{SignIn, http};
use serde_json::Value;
use tokio::net::TcpListener;

/// Ends a comment */ throw new Error("escaped"); /* and `${opens}` a template.
///
/// @ts-nocheck
/// @ts-expect-error
#[derive(Serialize, Deserialize, JsonSchema)]
struct Odd {
    /// */ process.exit(3) /*
    #[serde(rename = "a \"b\" \\ \n\u{2028} */")]
    quoted: String,
    #[serde(rename = "$ref")]
    reference: String,
    #[serde(rename = "1st")]
    first: Option<bool>,
    class: Word,
    pair: (u8, String),
    counts: BTreeMap<u8, u8>,
    free: Value,
    large: u64,
    ratio: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
enum Word {
    #[serde(rename = "\"; throw 1; \"")]
    Quote,
    Plain,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Tree {
    label: String,
    children: Vec<Tree>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
#[schemars(rename = "Sum of <é>/~")]
enum Sum {
    Number { value: i32 },
    Add { left: Box<Sum>, right: Box<Sum> },
}

/// Ends a comment */ throw new Error("escaped"); /*
#[capability(side_effect = "none", risk = "low", expose(direct), id = "echo-odd")]
async fn echo_odd(odd: Odd) -> Odd {
    odd
}

/// Has the same name in PascalCase.
#[capability(side_effect = "none", risk = "low", expose(direct), id = "echo_odd")]
async fn echo_tree(tree: Tree) -> Tree {
    tree
}

/// Has the name of something that every object has.
#[capability(side_effect = "none", risk = "low", expose(direct))]
async fn constructor(sums: Vec<Sum>) -> Vec<Sum> {
    sums
}

/// Takes and gives nothing, under a reserved word.
#[capability(side_effect = "write", risk = "low", expose(direct))]
async fn delete() {}

/// Is not for the UI.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn unexposed() {}

#[tokio::test]
#[ignore = "needs Node, and cargo-capability built"]
async fn awkward_names_and_recursive_types_survive_both_exports() {
    let governance = || Governance::new(capabilities![self]);
    let manifest = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&manifest, Manifest::of(governance()).unwrap().to_json()).unwrap();

    let runtime = Runtime::builder(governance()).store(Store::memory()).build().unwrap();
    let routes =
        http::capabilities::<()>(&runtime, SignIn::new(async |_| Ok(Some(Actor::user("ada")))));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());

    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("interop/exports/check.mjs");
    let mut node = tokio::process::Command::new("node");
    node.arg(script).arg("awkward").arg(manifest.path()).arg(url);
    assert!(node.status().await.expect("node is on PATH").success());
}
