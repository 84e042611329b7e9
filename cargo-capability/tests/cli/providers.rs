use std::collections::BTreeMap;

use capability_runtime::manifest::Manifest;
use capability_runtime::prelude::*;
use capability_surfaces::llm::{Provider, Toolbox};

use crate::fixture::Folder;

/// Set, clear or leave an order's note.
#[capability(side_effect = "write", risk = "low", expose(ai_sdk))]
async fn annotate(order: u32, note: Option<String>) -> String {
    format!("{order} {note:?}")
}

/// Count some labels.
#[capability(side_effect = "none", risk = "low", expose(ai_sdk))]
async fn count(labels: BTreeMap<String, String>) -> usize {
    labels.len()
}

/// Find an order.
#[capability(side_effect = "read", risk = "low", expose(ai_sdk))]
async fn find(customer: Option<String>) -> bool {
    customer.is_some()
}

/// Take a pair, on another surface.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn pair(pair: (u8, u8)) -> u8 {
    pair.0
}

fn governance() -> Governance {
    Governance::new(capabilities![self])
}

fn folder() -> Folder {
    let folder = Folder::empty();
    folder.write("manifest.json", &Manifest::of(governance()).unwrap().to_json());
    folder
}

#[tokio::test]
async fn an_export_has_the_bytes_that_the_running_application_sends() {
    let runtime = Runtime::builder(governance()).store(Store::memory()).build().unwrap();
    let chat = Toolbox::new(&runtime).conversation(Actor::user("ada"), "chat");
    for &provider in Provider::ALL {
        let export =
            folder().run(&format!("export --format {provider} --from manifest.json")).exits(0, "");
        assert_eq!(export.out.trim_end(), chat.tools(provider).get());
        assert_eq!(export.json().as_array().unwrap().len(), 3);
    }
}

#[test]
fn lint_says_why_a_tool_is_not_strict_and_does_not_fail_over_it() {
    folder()
        .run("lint manifest.json")
        .exits(0, "is not strict for OpenAI because of `/note`: the model would have to send null")
        .exits(0, "is not strict for OpenAI or Anthropic because of `/labels`: a strict object")
        .exits(0, "0 findings, 2 suggestions");
}
