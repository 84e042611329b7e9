//! `cargo capability audit`.

use std::process::ExitCode;

use anyhow::Result;
use capability_runtime::audit::{
    AuditQuery, Finding, Order, Position, Record, Unresolved, Verification,
};
use capability_runtime::{CallId, Store, Timestamp};
use clap::value_parser;
use serde::Serialize;

use super::records::{self, Filter};
use super::{Target, time};
use crate::output::{self, Format, RED, Table, count};

const MAX_LIMIT: i64 = AuditQuery::MAX_LIMIT as i64;

#[derive(clap::Args)]
pub struct Audit {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List records, newest first.
    List {
        #[command(flatten)]
        filter: Filter,
        /// Start from the earliest record.
        #[arg(long)]
        oldest_first: bool,
        /// Go on after this record, the last of the previous page.
        #[arg(long, value_name = "POSITION")]
        after: Option<Position>,
        /// The size of a page.
        #[arg(long, short = 'n', default_value_t = 50, value_parser = value_parser!(u16).range(1..=MAX_LIMIT))]
        limit: u16,
    },
    /// Print the last records in order and, with --follow, new ones as they commit. JSON is one record a line.
    Tail {
        #[command(flatten)]
        filter: Filter,
        /// Keep printing until interrupted.
        #[arg(long, short)]
        follow: bool,
        /// How many to start with.
        #[arg(long, short = 'n', default_value_t = 20, value_parser = value_parser!(u16).range(..=MAX_LIMIT))]
        limit: u16,
    },
    /// Write records as JSON Lines, oldest first.
    Export {
        #[command(flatten)]
        filter: Filter,
    },
    /// Check the hash chains. Exits 1, and names the record, if one is broken.
    Verify,
    /// List the calls that started and have no outcome: they are still running, or their process died.
    Unresolved,
    /// Settle an unresolved call, once you have found out whether it took effect.
    Resolve {
        /// The call's id.
        call: CallId,
        #[command(flatten)]
        finding: FindingFlags,
        /// How you know, for the record.
        #[arg(long)]
        note: Option<String>,
        /// Who the record names.
        #[arg(long = "as", value_name = "ACTOR", default_value = "operator")]
        actor: String,
    },
    /// Remove old records, the inputs and results of old finished approvals, and expired idempotency keys.
    Prune {
        /// What counts as old: an age (90d), a date (2027-01-31) or an instant (2027-01-31T09:00:00Z).
        #[arg(long, value_name = "TIME", value_parser = time::cutoff)]
        before: Timestamp,
        /// Prune although the chain is broken there. Without this, nothing is removed and the command exits 1.
        #[arg(long)]
        even_if_broken: bool,
        /// Who the record names.
        #[arg(long = "as", value_name = "ACTOR", default_value = "operator")]
        actor: String,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct FindingFlags {
    /// It took effect. A repeat with its idempotency key is told so, and does not run.
    #[arg(long)]
    happened: bool,
    /// It changed nothing. Its key and budget are given back, and its approval is void.
    #[arg(long)]
    not_happened: bool,
}

impl Audit {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        self.target.run(async |store| self.command.run(store, format).await)
    }
}

impl Command {
    async fn run(self, store: &Store, format: Format) -> Result<ExitCode> {
        let audit = store.audit();
        match self {
            Self::List { filter, oldest_first, after, limit } => {
                let order = if oldest_first { Order::OldestFirst } else { Order::NewestFirst };
                records::list(
                    &audit,
                    AuditQuery { after, ..filter.query(order, limit.into()) },
                    format,
                )
                .await?;
            }
            Self::Tail { filter, follow, limit } => {
                records::tail(
                    &audit,
                    filter.query(Order::NewestFirst, limit.into()),
                    follow,
                    format,
                )
                .await?;
            }
            Self::Export { filter } => {
                records::export(&audit, filter.query(Order::OldestFirst, AuditQuery::MAX_LIMIT))
                    .await?;
            }
            Self::Verify => {
                let verified = audit.verify().await?;
                answer(&verified, &verdict(&verified), format)?;
                if !verified.is_intact() {
                    return Ok(ExitCode::FAILURE);
                }
            }
            Self::Unresolved => unresolved(&audit.unresolved().await?, format)?,
            Self::Resolve { call, finding, note, actor } => {
                let (finding, words) = match finding.happened {
                    true => (Finding::Happened, "took effect"),
                    false => (Finding::NotHappened, "changed nothing"),
                };
                store.operator().resolve(call, finding, &actor, note.as_deref()).await?;
                let resolved = serde_json::json!({"call_id": call, "finding": finding});
                answer(&resolved, &format!("Recorded that call {call} {words}."), format)?;
            }
            Self::Prune { before, even_if_broken, actor } => {
                let pruned = match even_if_broken {
                    true => store.operator().prune_even_if_broken(before, &actor).await?,
                    false => store.operator().prune(before, &actor).await?,
                };
                let mut text = format!(
                    "Pruned to {}. Removed {}, {} and the inputs and results of {}.",
                    time::instant(before),
                    count(pruned.records as usize, "record", "records"),
                    count(pruned.keys as usize, "expired key", "expired keys"),
                    count(pruned.approvals as usize, "approval", "approvals"),
                );
                text.extend(
                    pruned
                        .broken
                        .map(|fault| format!("\n{RED}Their chain was broken:{RED:#} {fault}.")),
                );
                answer(&pruned, &text, format)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// `text` must hold nothing from the store but numbers.
fn answer(value: &impl Serialize, text: &str, format: Format) -> Result<()> {
    if format == Format::Json {
        output::print_json(value)
    } else {
        output::print(&format!("{text}\n"))
    }
}

fn verdict(verified: &Verification) -> String {
    let records = count(verified.records as usize, "record", "records");
    match verified.broken {
        Some(fault) => format!("{RED}The audit is broken:{RED:#} {fault}."),
        None if verified.keyed => {
            format!("The audit is intact: {records}, checked with the store's key.")
        }
        None => format!(
            "The audit is intact: {records}. The store has no key, so its owner could have rewritten it."
        ),
    }
}

fn unresolved(calls: &[Unresolved], format: Format) -> Result<()> {
    #[derive(Serialize)]
    struct Shown<'a> {
        age_seconds: u64,
        #[serde(flatten)]
        record: &'a Record,
    }

    if format == Format::Json {
        let shown = calls
            .iter()
            .map(|call| Shown { age_seconds: call.age.as_secs(), record: &call.record });
        return output::print_json(&shown.collect::<Vec<_>>());
    }
    let mut table = Table::new(["CALL", "AGE", "ACTOR", "CAPABILITY", "APPROVAL", "SUMMARY"]);
    for Unresolved { record, age, .. } in calls {
        table.row([
            record.call_id.to_string().as_str(),
            &time::age(*age),
            record.actor.id(),
            &record.capability,
            record.approval_id.as_ref().map_or("", |id| id.as_str()),
            record.summary.as_deref().unwrap_or_default(),
        ]);
    }
    output::print(&if calls.is_empty() {
        "No unresolved calls.\n".to_owned()
    } else {
        table.render(format)
    })
}
