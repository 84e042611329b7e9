//! Starts this program as an MCP server, and drives it with the official Rust client as an agent would.

use std::fs::File;

use anyhow::{Context as _, Result, bail};
use capability_runtime::audit::{AuditQuery, Entry, Order};
use capability_runtime::call::Waiting;
use capability_runtime::{CallError, Store};
use invoices::ledger::Invoice;
use invoices::staff;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use rmcp::{Peer, RoleClient, ServiceExt as _};
use serde_json::{Value, json};
use tokio::process::Command;

pub async fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store_url = format!("sqlite:{}", folder.path().join("store.db").display());
    let store = Store::open(&store_url).await?;

    let mut server = Command::new(std::env::current_exe()?);
    server.args(["mcp", "--store", &store_url]);
    // The server's log would print a command that approves the call. Here the tour plays that part.
    let log = folder.path().join("server.log");
    let (server, _) = TokioChildProcess::builder(server).stderr(File::create(&log)?).spawn()?;
    let client = ().serve(server).await.with_context(|| {
        format!("the server did not start: {}", std::fs::read_to_string(&log).unwrap_or_default())
    })?;

    println!("1. An MCP client connects for Ada, a controller, and lists her tools.\n");
    for tool in client.list_all_tools().await? {
        println!("   {:18} {}", tool.name, tool.description.unwrap_or_default());
    }

    println!("\n2. The model asks for too much, and is told what to change.\n");
    let Err(CallError::Failed(refusal)) =
        call(&client, "list_invoices", json!({"limit": 5000})).await?
    else {
        bail!("the argument was not refused");
    };
    for issue in &refusal.issues {
        println!("   < {} {}: {}", refusal.code, issue.path, issue.message);
    }

    println!("\n3. The model tries to write off an invoice. That cannot be undone, so it waits.\n");
    let write_off = async || call(&client, "write_off_invoice", json!({"invoice_id": 7})).await;
    let Err(CallError::ApprovalRequired(waiting)) = write_off().await? else {
        bail!("the write-off did not wait");
    };
    println!("   < approval_required: {}", waiting.summary);

    println!(
        "\n4. Ada approves it outside the model, as `cargo capability approvals approve` does.\n"
    );
    approve(&store, &waiting).await?;

    println!("\n5. The model repeats the call, and now it runs.\n");
    let invoice: Invoice = serde_json::from_value(write_off().await??)?;
    println!(
        "   < {} written off, {} outstanding",
        invoice.written_off_cents, invoice.outstanding_cents
    );

    // The server writes its last records as it stops.
    client.cancel().await?;
    println!("\n6. The audit has every step.\n");
    print_audit(&store).await
}

/// A tool's result, or the object that every surface sends in its place.
async fn call(
    client: &Peer<RoleClient>,
    tool: &'static str,
    arguments: Value,
) -> Result<Result<Value, CallError>> {
    println!("   > {tool} {arguments}");
    let request =
        CallToolRequestParams::new(tool).with_arguments(serde_json::from_value(arguments)?);
    let result = client.call_tool(request).await?;
    if let Some(output) = result.structured_content {
        return Ok(Ok(output));
    }
    let block = result
        .content
        .first()
        .and_then(|block| block.as_text())
        .context("the result has no text")?;
    Ok(Err(serde_json::from_str(&block.text)?))
}

async fn approve(store: &Store, waiting: &Waiting) -> Result<()> {
    let approval = store.operator().approve(&waiting.approval_id, staff::controller().id()).await?;
    let preview = approval.proposal().preview.as_ref().context("the approval has no preview")?;
    println!("   {}: {}", approval.status, preview.text);
    Ok(())
}

async fn print_audit(store: &Store) -> Result<()> {
    let query = AuditQuery { order: Order::OldestFirst, ..AuditQuery::default() };
    for Entry { record, .. } in store.audit().query(query).await?.entries {
        let detail =
            record.summary.or(record.code.map(|code| code.to_string())).unwrap_or_default();
        println!(
            "   {:10} {:4} {:18} {detail}",
            record.event,
            record.actor.id(),
            record.capability
        );
    }
    Ok(())
}
