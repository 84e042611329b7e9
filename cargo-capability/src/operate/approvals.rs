//! `cargo capability approvals`.

use std::process::ExitCode;

use anyhow::Result;
use capability_runtime::approval::{Approval, ApprovalQuery, Decided, Proposal, Status};
use capability_runtime::{CallId, Digest, Preview, Store, Timestamp};
use serde_json::value::RawValue;

use super::{Target, time};
use crate::output::{self, BOLD, Format, Table, printable};

#[derive(clap::Args)]
pub struct Approvals {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List approvals, newest first.
    List {
        /// pending, approved, rejected, used, void or expired.
        #[arg(long, default_value = "pending")]
        status: Status,
        /// List them whatever their status.
        #[arg(long, conflicts_with = "status")]
        all: bool,
        /// Only those that this actor asked for.
        #[arg(long, value_name = "ACTOR")]
        requester: Option<String>,
        /// Go on after this one, the last of the previous page.
        #[arg(long, value_name = "ID")]
        after: Option<String>,
        /// The size of a page.
        #[arg(long, short = 'n', default_value_t = 100)]
        #[arg(value_parser = clap::value_parser!(u16).range(1..=ApprovalQuery::MAX_LIMIT as i64))]
        limit: u16,
    },
    /// Show what one approval would run, with its secrets masked.
    Show {
        /// The approval.
        id: String,
    },
    /// Approve a call. It runs when the model repeats it or the application resumes it.
    Approve {
        /// The approval.
        id: String,
        /// Who decides: the requester for a confirmation, and anyone else for a review.
        #[arg(long = "as", value_name = "ACTOR")]
        actor: String,
    },
    /// Reject a call.
    Reject {
        /// The approval.
        id: String,
        /// Who decides: the requester for a confirmation, and anyone else for a review.
        #[arg(long = "as", value_name = "ACTOR")]
        actor: String,
        /// Why, for the model to read.
        #[arg(long)]
        reason: Option<String>,
    },
}

impl Approvals {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        self.target
            .run(async |store| self.command.run(store, format).await.map(|()| ExitCode::SUCCESS))
    }
}

impl Command {
    async fn run(self, store: &Store, format: Format) -> Result<()> {
        let operator = store.operator();
        let approval = match self {
            Self::List { status, all, requester, after, limit } => {
                let (status, after) = (Some(status).filter(|_| !all), after.map(Into::into));
                // A mistyped id would give an empty page.
                if let Some(id) = &after {
                    operator.approval(id).await?;
                }
                let query =
                    ApprovalQuery { status, requester, gate: None, after, limit: limit.into() };
                return list(&operator.approvals(query.clone()).await?, &query, format);
            }
            Self::Show { id } => operator.approval(&id.into()).await?,
            Self::Approve { id, actor } => operator.approve(&id.into(), &actor).await?,
            Self::Reject { id, actor, reason } => {
                operator.reject(&id.into(), &actor, reason.as_deref()).await?
            }
        };
        match format {
            Format::Json => output::print_json(&Shown::of(&approval)),
            _ => output::print(&details(&approval)),
        }
    }
}

fn list(approvals: &[Approval], query: &ApprovalQuery, format: Format) -> Result<()> {
    if format == Format::Json {
        return output::print_json(&approvals.iter().map(Shown::of).collect::<Vec<_>>());
    }
    let mut table =
        Table::new(["ID", "STATUS", "GATE", "REQUESTER", "CAPABILITY", "EXPIRES", "SUMMARY"]);
    for approval in approvals {
        table.row([
            approval.id.as_str(),
            approval.status.as_str(),
            approval.gate.as_str(),
            approval.requester.id(),
            &approval.capability,
            &time::instant(approval.expires_at),
            &approval.proposal().summary,
        ]);
    }
    let closing = match (approvals.last(), query.status) {
        (None, None) => "No approvals.".to_owned(),
        (None, Some(status)) => format!("No {status} approvals."),
        (Some(last), _) if approvals.len() == query.limit => {
            format!("For more, add `--after {}`.", last.id)
        }
        (Some(_), _) => return output::print(&table.render(format)),
    };
    output::print(&output::paragraphs(table.render(format), &closing, format))
}

/// One fact to a line, so that nothing a model wrote can pass for another fact.
fn details(approval: &Approval) -> String {
    let arguments = |proposal: &Proposal| match proposal.shown.as_str() {
        "" => "(pruned)".to_owned(),
        shown => shown.to_owned(),
    };
    let proposal = approval.proposal();
    let mut facts = vec![
        ("Approval", approval.id.to_string()),
        ("Status", approval.status.to_string()),
        ("Gate", approval.gate.to_string()),
        ("Requester", format!("{} on {}", approval.requester.id(), approval.surface)),
        ("Capability", approval.capability.clone()),
        ("Summary", proposal.summary.clone()),
    ];
    facts.extend(proposal.preview.iter().map(|preview| ("Preview", preview.text.clone())));
    facts.extend(approval.reasons.iter().map(|reason| ("Because", reason.clone())));
    facts.push(("Arguments", arguments(proposal)));
    facts.extend(approval.edited.iter().map(|_| ("Edited from", arguments(&approval.requested))));
    facts.push(("Asked", time::instant(approval.created_at)));
    facts.push(("Expires", time::instant(approval.expires_at)));
    if let Some(decided) = &approval.decided {
        let role = if decided.as_operator { ", as operator" } else { "" };
        facts.push(("Decided", format!("{} by {}{role}", time::instant(decided.at), decided.by)));
        facts.extend(decided.reason.iter().map(|reason| ("Reason", reason.clone())));
    }
    facts.extend(approval.used_by_call.map(|call| ("Ran as call", call.to_string())));
    facts
        .iter()
        .map(|(name, value)| format!("{BOLD}{name:12}{BOLD:#} {}\n", printable(value)))
        .collect()
}

/// An approval as JSON, with its secrets masked.
#[derive(serde::Serialize)]
struct Shown<'a> {
    id: &'a str,
    status: Status,
    gate: &'a str,
    requester: &'a str,
    surface: &'a str,
    capability: &'a str,
    definition: Digest,
    summary: &'a str,
    preview: Option<&'a Preview>,
    reasons: &'a [String],
    /// Raw, so that a number is shown exactly as it will run. `None` once pruned.
    arguments: Option<&'a RawValue>,
    edited_from: Option<&'a RawValue>,
    created_at: Timestamp,
    expires_at: Timestamp,
    decided: Option<&'a Decided>,
    requested_by_call: CallId,
    used_by_call: Option<CallId>,
}

impl<'a> Shown<'a> {
    fn of(approval: &'a Approval) -> Self {
        let arguments = |proposal: &'a Proposal| serde_json::from_str(&proposal.shown).ok();
        let proposal = approval.proposal();
        Self {
            id: approval.id.as_str(),
            status: approval.status,
            gate: approval.gate.as_str(),
            requester: approval.requester.id(),
            surface: approval.surface.as_str(),
            capability: &approval.capability,
            definition: approval.definition,
            summary: &proposal.summary,
            preview: proposal.preview.as_ref(),
            reasons: &approval.reasons,
            arguments: arguments(proposal),
            edited_from: approval.edited.as_ref().and_then(|_| arguments(&approval.requested)),
            created_at: approval.created_at,
            expires_at: approval.expires_at,
            decided: approval.decided.as_ref(),
            requested_by_call: approval.requested_by_call,
            used_by_call: approval.used_by_call,
        }
    }
}
