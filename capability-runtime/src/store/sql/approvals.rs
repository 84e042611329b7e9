//! Approvals as rows.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::database::{Connection, Row, Value, damaged, unavailable};
use crate::approval::{Approval, ApprovalId, ApprovalQuery, Decided, Proposal, Status};
use crate::call::Reply;
use crate::{Actor, CallId, Digest, Gate, StoreError, Surface};

/// An approval is kept twice as JSON: whole, and without its inputs and result. Pruning empties the first.
pub(super) const SELECT: &str = "SELECT erased, whole FROM capability_approvals";

/// The format on disk. [`Approval`] holds secrets, and so is not `Serialize` itself.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Approval")]
struct Stored {
    id: ApprovalId,
    capability: String,
    definition: Digest,
    requester: Actor,
    surface: Surface,
    gate: Gate,
    reasons: Vec<String>,
    over_budgets: Vec<String>,
    requested: Proposal,
    edited: Option<Proposal>,
    status: Status,
    decided: Option<Decided>,
    requested_by_call: CallId,
    used_by_call: Option<CallId>,
    created_at: Timestamp,
    expires_at: Timestamp,
    fingerprint: Digest,
    key: Option<Digest>,
    reply: Option<Reply>,
    delivered: bool,
}

pub(super) fn read(row: &Row) -> Result<Approval, StoreError> {
    let json = if row.bytes(1).is_empty() { row.bytes(0) } else { row.bytes(1) };
    Stored::deserialize(&mut serde_json::Deserializer::from_slice(json))
        .map_err(|_| damaged("an approval"))
}

/// An actor's id can be of any length, and an index entry cannot.
pub(super) fn requester(id: &str) -> Value {
    Digest::of(id.as_bytes()).into()
}

pub(super) async fn save(
    connection: &mut Connection,
    approvals: Vec<Approval>,
) -> Result<(), StoreError> {
    let json = |approval: &Approval| {
        let mut json = Vec::new();
        Stored::serialize(approval, &mut serde_json::Serializer::new(&mut json))
            .map_err(unavailable)?;
        Ok::<_, StoreError>(Value::from(json))
    };
    let row = |mut approval: Approval| {
        let (open_until, needed_until) = (approval.open_until(), approval.needed_until());
        let whole = json(&approval)?;
        approval.erase_payload();
        Ok([
            approval.id.as_str().into(),
            approval.fingerprint.into(),
            requester(approval.requester.id()),
            approval.gate.as_str().into(),
            approval.status.as_str().into(),
            approval.created_at.into(),
            approval.expires_at.into(),
            open_until.into(),
            needed_until.into(),
            json(&approval)?,
            whole,
        ])
    };
    let rows = approvals.into_iter().map(row).collect::<Result<_, StoreError>>()?;
    let sql = "INSERT INTO capability_approvals VALUES {} ON CONFLICT (id) DO UPDATE SET \
               status = excluded.status, open_until = excluded.open_until, \
               needed_until = excluded.needed_until, erased = excluded.erased, whole = excluded.whole";
    connection.run_rows(sql, rows).await
}

pub(super) async fn one(
    connection: &mut Connection,
    id: &ApprovalId,
) -> Result<Option<Approval>, StoreError> {
    let rows = connection.run(&format!("{SELECT} WHERE id = ?"), vec![id.as_str().into()]).await?;
    rows.first().map(read).transpose()
}

pub(super) async fn page(
    connection: &mut Connection,
    query: &ApprovalQuery,
    now: Timestamp,
) -> Result<Vec<Approval>, StoreError> {
    let (mut tests, mut values) = (vec!["TRUE"], Vec::new());
    let mut age = "created_at";
    match query.status {
        None => {}
        Some(Status::Expired) => {
            tests.push("status IN (?, ?) AND expires_at <= ?");
            values.extend([Status::Pending, Status::Approved].map(|it| Value::from(it.as_str())));
            values.push(now.into());
        }
        Some(status @ (Status::Pending | Status::Approved)) => {
            tests.push("status = ? AND expires_at > ?");
            values.extend([status.as_str().into(), now.into()]);
            // Sort the few that are live, rather than walk an index of age through all that have expired.
            age = "created_at + 0";
        }
        Some(status) => {
            tests.push("status = ?");
            values.push(status.as_str().into());
        }
    }
    if let Some(id) = &query.requester {
        tests.push("requester = ?");
        values.push(requester(id));
    }
    if let Some(gate) = query.gate {
        tests.push("gate = ?");
        values.push(gate.as_str().into());
    }
    if let Some(id) = &query.after {
        tests.push(
            "(created_at, id) < (SELECT created_at, id FROM capability_approvals WHERE id = ?)",
        );
        values.push(id.as_str().into());
    }
    values.push((query.page_size() as i64).into());
    let sql =
        format!("{SELECT} WHERE {} ORDER BY {age} DESC, id DESC LIMIT ?", tests.join(" AND "));
    connection.run(&sql, values).await?.iter().map(read).collect()
}
