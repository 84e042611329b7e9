//! Rich content for clients whose revision lacks some of its kinds.

use capability_runtime::Content;
use rmcp::model::ProtocolVersion;
use serde_json::{Value, json};

/// Puts into words each block that `revision` does not have. One such block makes a client refuse the whole result.
pub(in crate::mcp) fn fit_content(content: &mut [Content], revision: &ProtocolVersion) {
    if *revision >= ProtocolVersion::V_2025_06_18 {
        return;
    }
    for block in content {
        if let Some(text) = as_text(block, revision) {
            *block = text;
        }
    }
}

fn as_text(block: &Content, revision: &ProtocolVersion) -> Option<Content> {
    let block = serde_json::to_value(block).ok()?;
    let field = |name| block.get(name).and_then(Value::as_str);
    let text = match field("type")? {
        "resource_link" => {
            let about = field("description").map(|it| format!("\n{it}")).unwrap_or_default();
            format!("{}: {}{about}", field("name")?, field("uri")?)
        }
        "audio" if *revision < ProtocolVersion::V_2025_03_26 => format!(
            "The result also has {} content, which this client cannot be sent.",
            field("mimeType")?
        ),
        _ => return None,
    };
    let text = json!({"type": "text", "text": text, "annotations": block["annotations"]});
    serde_json::from_value(text).ok()
}
