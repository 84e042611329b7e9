//! Checking the hash chains.

use std::collections::{BTreeMap, BTreeSet};

use super::chain::{self, Block, Chain, ChainKey, Link};
use super::database::Connection;
use super::schema::Keys;
use crate::StoreError;
use crate::audit::{Break, Damage, Position, Verification};
use crate::store::backend::CHAINS;

/// Checks the blocks with ids below `end` or, if there is none, all blocks and that no chain is cut short.
pub(super) async fn verify(
    mut connection: Connection,
    keys: &Keys,
    end: Option<i64>,
) -> Result<Verification, StoreError> {
    connection.begin_snapshot().await?;
    let mut records = 0;
    let broken = first_break(&mut connection, &keys.chain, end, &mut records).await?;
    connection.commit().await?;
    connection.close().await;
    Ok(Verification { records, keyed: keys.is_outside, broken })
}

fn broken(block: i64, index: u32, fault: Damage) -> Option<Break> {
    Some(Break { position: Position { block, index }, fault })
}

async fn first_break(
    connection: &mut Connection,
    key: &ChainKey,
    end: Option<i64>,
    records: &mut u64,
) -> Result<Option<Break>, StoreError> {
    let chains = Chain::all(connection).await?;
    let mut reached = BTreeMap::<i64, Link>::new();
    for number in 0..CHAINS {
        match chains.iter().find(|chain| chain.number == number) {
            Some(chain) if chain.is_base_sealed(key) => reached.insert(number, chain.base()),
            chain => {
                return Ok(broken(chain.map_or(number, |it| it.head().block), 0, Damage::Anchor));
            }
        };
    }

    let (mut next, last) = (Some(i64::MIN), end.map_or(i64::MAX, |end| end - 1));
    while let Some(first) = next {
        let blocks = chain::blocks(connection, first, last, 256).await?;
        let unindexed = first_unindexed(connection, &blocks).await?;
        for block in &blocks {
            let id = block.link.block;
            let count = match count_sound(block, key) {
                Ok(count) => count,
                Err(index) => return Ok(broken(id, index, Damage::Altered)),
            };
            if reached.insert(id % CHAINS, block.link) != Some(block.previous) {
                return Ok(broken(id, 0, Damage::Gap));
            }
            if let Some(position) = unindexed.filter(|position| position.block == id) {
                return Ok(broken(id, position.index, Damage::Unindexed));
            }
            *records += u64::from(count);
        }
        next = blocks.last().and_then(|block| block.link.block.checked_add(1));
    }

    for chain in chains.iter().filter(|chain| end.is_none_or(|end| chain.head().block < end)) {
        let reached = reached.get(&chain.number).copied().unwrap_or_default();
        if !chain.is_head_sealed(key) || reached.block > chain.head().block {
            return Ok(broken(reached.block, 0, Damage::Anchor));
        }
        if reached != chain.head() {
            return Ok(broken(chain.head().block, 0, Damage::Truncated));
        }
    }
    Ok(None)
}

/// The number of records in the block, or the index of the first that is not as it was written.
fn count_sound(block: &Block, key: &ChainKey) -> Result<u32, u32> {
    let count = block.records().count() as u32;
    if block.is_sound(key) {
        return Ok(count);
    }
    let mut records = (0..).zip(block.records());
    let altered =
        records.find(|(index, (record, tag))| key.tag(block.link.block, *index, record) != *tag);
    // With every tag right, what is wrong is that records are gone from the block's end, or the row around them.
    Err(altered.map_or(count, |(index, _)| index))
}

async fn first_unindexed(
    connection: &mut Connection,
    blocks: &[Block],
) -> Result<Option<Position>, StoreError> {
    let (Some(first), Some(last)) = (blocks.first(), blocks.last()) else { return Ok(None) };
    let mut expected = BTreeMap::new();
    for block in blocks {
        let id = block.link.block;
        expected.extend(block.terms().into_iter().map(|(term, index)| ((term, id), index)));
    }
    let terms: BTreeSet<_> = expected.keys().map(|(term, _)| *term).collect();
    let sql = "SELECT term, block FROM capability_audit_terms WHERE term IN ({}) AND block BETWEEN ? AND ?";
    let range = [first.link.block.into(), last.link.block.into()];
    for row in connection.run_for(sql, terms.into_iter().map(Into::into).collect(), &range).await? {
        expected.remove(&(row.int(0)?, row.int(1)?));
    }
    Ok(expected.into_iter().map(|((_, block), index)| Position { block, index }).min())
}
