//! Finding audit records.

use jiff::Timestamp;

use super::chain::{Block, Chain, LAST_TICK, first_id_at};
use super::database::{Connection, Value};
use super::packed::{self, Heading, Term};
use crate::StoreError;
use crate::audit::{AuditQuery, Entry, Order, Position};
use crate::store::backend::{CHAINS, Heads};

/// The most blocks to hold at once.
const MAX_BLOCKS: i64 = 128;

pub(super) async fn entries(
    connection: &mut Connection,
    query: &AuditQuery,
    count: usize,
) -> Result<Vec<Entry>, StoreError> {
    let (mut first, mut last) = id_range(connection, query).await?;
    let wanted: Vec<_> = Term::of_query(query).collect();
    let terms: Vec<_> = wanted.iter().map(|term| Value::from(term.number())).collect();
    // A heading is read without allocating. One that cannot be read is left for decoding to report.
    let may_match = |record: &[u8]| {
        Heading::of(record)
            .is_none_or(|heading| wanted.iter().all(|term| heading.terms().any(|it| it == *term)))
    };
    let sql = statement(terms.len(), query.order);
    let (since, until) =
        (query.since.unwrap_or(Timestamp::MIN), query.until.unwrap_or(Timestamp::MAX));
    // A block holds from one record to hundreds, so start with few and ask for more each time.
    let (mut entries, mut limit) = (Vec::new(), 2);
    while entries.len() < count {
        let bounds = [first.into(), last.into(), since.into(), until.into(), limit.into()];
        let rows = connection.run(&sql, [&terms[..], &bounds].concat()).await?;
        for row in &rows {
            let block = Block::read(row)?;
            let mut records: Vec<_> = (0..).zip(block.records()).collect();
            match query.order {
                Order::NewestFirst => {
                    records.reverse();
                    last = block.link.block.saturating_sub(1);
                }
                Order::OldestFirst => first = block.link.block.saturating_add(1),
            }
            for (index, (record, _)) in
                records.into_iter().filter(|(_, (record, _))| may_match(record))
            {
                let entry = entry(&block, index, record)?;
                if query.matches(entry.position, &entry.record) {
                    entries.push(entry);
                }
                if entries.len() == count {
                    return Ok(entries);
                }
            }
        }
        if (rows.len() as i64) < limit {
            break;
        }
        limit = MAX_BLOCKS.min(limit * 4);
    }
    Ok(entries)
}

/// The ids of the blocks that can hold a match.
async fn id_range(
    connection: &mut Connection,
    query: &AuditQuery,
) -> Result<(i64, i64), StoreError> {
    let first = query.since.map_or(0, |since| first_id_at(since.as_microsecond()));
    let mut last = i64::MAX;
    if let Some(until) = query.until {
        let lag =
            connection.number("SELECT COALESCE(max(lag), 0) FROM capability_audit_chains").await?;
        let tick = until.as_microsecond().saturating_add(lag);
        if tick < LAST_TICK {
            last = first_id_at(tick + 1);
        }
    }
    Ok(match (query.after, query.order) {
        (None, _) => (first, last),
        (Some(after), Order::NewestFirst) => (first, last.min(after.block)),
        (Some(after), Order::OldestFirst) => (first.max(after.block), last),
    })
}

/// Walks the blocks of the first term, or all blocks if there is none, and keeps those that have the other terms.
fn statement(terms: usize, order: Order) -> String {
    let (source, id) = match terms {
        0 => ("capability_audit_blocks WHERE", "id"),
        _ => (
            "capability_audit_terms AS walked CROSS JOIN capability_audit_blocks \
             WHERE id = walked.block AND walked.term = ? AND",
            "walked.block",
        ),
    };
    let others = "EXISTS (SELECT 1 FROM capability_audit_terms WHERE term = ? AND block = walked.block) AND "
        .repeat(terms.saturating_sub(1));
    let direction = if order == Order::NewestFirst { "DESC" } else { "ASC" };
    format!(
        "SELECT {} FROM {source} {others} {id} BETWEEN ? AND ? AND last_at >= ? AND first_at <= ? \
         ORDER BY {id} {direction} LIMIT ?",
        Block::COLUMNS
    )
}

fn entry(block: &Block, index: u32, record: &[u8]) -> Result<Entry, StoreError> {
    let position = Position { block: block.link.block, index };
    let record = packed::decode(record)
        .ok_or_else(|| StoreError::Damaged(format!("record {position} cannot be read")))?;
    Ok(Entry { position, record })
}

pub(super) async fn heads(connection: &mut Connection) -> Result<Heads, StoreError> {
    let mut heads = Heads::default();
    for chain in Chain::all(connection).await?.iter().filter(|chain| chain.head().block > 0) {
        heads.advance(chain.head().block);
    }
    Ok(heads)
}

pub(super) async fn entries_past(
    connection: &mut Connection,
    seen: &Heads,
) -> Result<(Vec<Entry>, Heads), StoreError> {
    let heads = heads(connection).await?;
    let sql = format!(
        "SELECT {} FROM capability_audit_blocks WHERE id % {CHAINS} = ? AND id > ? ORDER BY id LIMIT ?",
        Block::COLUMNS
    );
    let mut blocks = Vec::new();
    for chain in (0..CHAINS).filter(|chain| heads.of(*chain) > seen.of(*chain)) {
        let rows = connection
            .run(&sql, vec![chain.into(), seen.of(chain).into(), MAX_BLOCKS.into()])
            .await?;
        blocks.extend(rows.iter().map(Block::read).collect::<Result<Vec<_>, _>>()?);
        blocks.sort_by_key(|block| block.link.block);
        blocks.truncate(MAX_BLOCKS as usize);
    }
    let (mut entries, mut seen) = (Vec::new(), seen.clone());
    for block in &blocks {
        seen.advance(block.link.block);
        for (index, (record, _)) in (0..).zip(block.records()) {
            entries.push(entry(block, index, record)?);
        }
    }
    Ok((entries, seen))
}
