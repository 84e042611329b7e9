//! A replica for the crash test to kill: `crash-server STORE_URL LEDGER_FILE`.
//!
//! Each line of input is `[number, command]`, and is answered by `[number, answer]` when it is done. Each effect
//! appends a line to the ledger, which is the truth that the store is checked against.

use std::fs::File;
use std::io::Write as _;
use std::time::Duration;

use capability_runtime::call::{CallError, Invocation, Reply};
use capability_runtime::prelude::*;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, BufReader};

struct Ledger(File);

impl Ledger {
    /// The pauses leave room for a kill between the intent and the effect, and between the effect and the outcome.
    async fn append(&self, call: &Call, order: u64, cents: u64) -> Result<()> {
        let approval = call.approval().map(|approval| &approval.id);
        let line = json!([call.id(), approval, call.actor().id(), order, cents]);
        tokio::time::sleep(Duration::from_millis(order % 3)).await;
        (&self.0).write_all(format!("{line}\n").as_bytes())?;
        tokio::time::sleep(Duration::from_millis(order % 2)).await;
        Ok(())
    }
}

/// Pays an order, once a reviewer agrees.
#[capability(side_effect = "external", risk = "critical", expose(mcp))]
async fn pay(ledger: State<Ledger>, call: Call, order: u64) -> Result<()> {
    ledger.append(&call, order, 0).await
}

/// Refunds an order, once.
#[capability(side_effect = "write", risk = "low", expose(mcp), idempotency_key = "order")]
async fn refund(ledger: State<Ledger>, call: Call, order: u64, cents: u64) -> Result<()> {
    ledger.append(&call, order, cents).await
}

/// Reads nothing, so that batched records share the chains.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn look() {}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Command {
    Call { actor: String, name: String, arguments: Value },
    Resume { actor: String, approval: String },
    Decide { approval: String, approve: bool },
}

fn describe(reply: Reply) -> Value {
    match reply {
        Ok(success) => json!({"succeeded": success.call_id}),
        Err(CallError::ApprovalRequired(waiting)) => json!({"waiting": waiting.approval_id}),
        Err(CallError::Failed(failure)) => json!({"failed": failure.code}),
    }
}

async fn obey(runtime: &Runtime, command: Command) -> Value {
    let (gateway, approvals) = (runtime.gateway(Surface::Mcp), runtime.approvals());
    match command {
        Command::Call { actor, name, arguments } => describe(
            gateway.call(Invocation::new(Actor::user(actor), name, arguments.to_string())).await,
        ),
        Command::Resume { actor, approval } => {
            describe(approvals.resume(&approval.into(), Actor::user(actor)).await)
        }
        Command::Decide { approval, approve } => {
            let (id, reviewer) = (approval.into(), Actor::user("bob").with_role("controller"));
            let decided = match approve {
                true => approvals.approve(&id, &reviewer).await,
                false => approvals.reject(&id, &reviewer, "No.").await,
            };
            json!({"decided": decided.is_ok()})
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [url, ledger] = &arguments[..] else {
        anyhow::bail!("give a store's URL and a ledger's path")
    };
    let governance = Governance::new(capabilities![crate])
        .reviewers("controller")
        .rate_limit(Rate::per_second(100_000))
        .budget_for::<refund>("cents", Budget::per_day("refunds", 1000))
        // A repeat of a call whose replica was killed waits this long for it.
        .timeout(Duration::from_millis(750));
    let runtime = Runtime::builder(governance)
        .state(Ledger(File::options().create(true).append(true).open(ledger)?))
        .store(Store::options().key([7; 32]).open(url).await?)
        .build()?;

    let mut running = tokio::task::JoinSet::new();
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        let (number, command): (u64, Command) = serde_json::from_str(&line)?;
        let runtime = runtime.clone();
        running
            .spawn(async move { println!("{}", json!([number, obey(&runtime, command).await])) });
        while running.try_join_next().is_some() {}
    }
    running.join_all().await;
    // There is no shutdown or flush: a test holds that dropping the runtime is enough.
    Ok(())
}
