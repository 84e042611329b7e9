//! An MCP server that exits unless its first request is `initialize`, as those on early SDKs do.

use serde_json::{Value, json};

fn main() -> anyhow::Result<()> {
    for (index, line) in std::io::stdin().lines().enumerate() {
        let request: Value = line?.parse()?;
        let result = match request["method"].as_str() {
            Some("initialize") => json!({
                "protocolVersion": "2024-11-05",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "old", "version": "1"},
            }),
            _ if index == 0 => anyhow::bail!("expected `initialize`"),
            Some("tools/list") => {
                json!({"tools": [{"name": "greet", "description": "Greet.", "inputSchema": {"type": "object"}}]})
            }
            Some("tools/call") => json!({"content": [{"type": "text", "text": "Hello."}]}),
            _ => continue,
        };
        println!("{}", json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }
    Ok(())
}
