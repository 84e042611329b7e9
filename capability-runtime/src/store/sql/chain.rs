//! Blocks of records, and the hash chains that link them.
//!
//! A block is one row that holds up to 256 records, each followed by a tag that ties it to its position. The
//! block's hash covers all of that and the block before it. A writer takes whichever chain is free, so replicas
//! do not wait for each other, and a row for each chain holds sealed notes of where it starts and ends.

use std::hash::Hasher as _;
use std::iter::Peekable;

use foldhash::HashSet;
use siphasher::sip::SipHasher13;

use super::database::{Connection, Row, Value, damaged, unavailable};
use super::packed::{Heading, Term};
use crate::store::backend::CHAINS;
use crate::{Digest, StoreError};

const BLOCK_RECORDS: usize = 256;
const BLOCK_BYTES: usize = 128 << 10;
const TAG_BYTES: usize = 8;

/// The latest time, in microseconds, that goes into a block's id: the year 4251. It leaves ids room to count on.
pub(super) const LAST_TICK: i64 = i64::MAX / CHAINS / 2;

#[derive(Clone)]
pub(super) struct ChainKey {
    tags: [u64; 2],
    blocks: [u8; 32],
    seals: [u8; 32],
}

impl ChainKey {
    pub(super) fn new(key: [u8; 32]) -> Self {
        let derive = |purpose: &[u8]| Digest::keyed(&key, &[purpose]).0;
        let tags = [b"tags 0", b"tags 1"].map(|purpose| {
            let [a, b, c, d, e, f, g, h, ..] = derive(purpose);
            u64::from_le_bytes([a, b, c, d, e, f, g, h])
        });
        Self { tags, blocks: derive(b"blocks"), seals: derive(b"seals") }
    }

    /// The block's hash finds that a record was changed, and this only says which. So it can be a cheaper one.
    pub(super) fn tag(&self, block: i64, index: u32, record: &[u8]) -> [u8; TAG_BYTES] {
        let mut hasher = SipHasher13::new_with_keys(self.tags[0], self.tags[1]);
        hasher.write(&block.to_le_bytes());
        hasher.write(&u64::from(index).to_le_bytes());
        hasher.write(record);
        hasher.finish().to_le_bytes()
    }

    /// `link`, and a digest by which nobody without the key can move it or make another.
    fn seal(&self, end: &[u8], chain: i64, lag: i64, link: Link) -> Vec<u8> {
        let link = link.to_bytes();
        let seal =
            Digest::keyed(&self.seals, &[end, &chain.to_le_bytes(), &lag.to_le_bytes(), &link]);
        [&link[..], &seal.0].concat()
    }

    pub(super) fn seal_base(&self, chain: i64, link: Link) -> Vec<u8> {
        self.seal(b"base", chain, 0, link)
    }

    fn seal_head(&self, chain: i64, lag: i64, link: Link) -> Vec<u8> {
        self.seal(b"head", chain, lag, link)
    }
}

/// Names one block. The default is the start of an empty chain.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Link {
    pub(super) block: i64,
    hash: [u8; 32],
}

impl Link {
    /// What follows a head whose seal is broken, so that writing goes on and the break stays visible.
    const BROKEN: Self = Self { block: -1, hash: [0; 32] };

    fn to_bytes(self) -> Vec<u8> {
        [&self.block.to_be_bytes()[..], &self.hash].concat()
    }

    fn read(bytes: &[u8]) -> Self {
        let read = |(block, rest): (&[u8; 8], &[u8])| {
            Some(Self { block: i64::from_be_bytes(*block), hash: *rest.first_chunk()? })
        };
        bytes.split_first_chunk().and_then(read).unwrap_or(Self::BROKEN)
    }
}

/// A row of `capability_audit_chains`.
pub(super) struct Chain {
    pub(super) number: i64,
    /// The most, in microseconds, by which a block's id has been later than a record in it. With this, a range of
    /// times is a range of ids.
    lag: i64,
    base: Vec<u8>,
    head: Vec<u8>,
}

impl Chain {
    pub(super) const COLUMNS: &str = "chain, lag, base, head";

    pub(super) fn read(row: &Row) -> Result<Self, StoreError> {
        let (base, head) = (row.bytes(2).into(), row.bytes(3).into());
        Ok(Self { number: row.int(0)?, lag: row.int(1)?, base, head })
    }

    pub(super) async fn all(connection: &mut Connection) -> Result<Vec<Self>, StoreError> {
        let sql = format!("SELECT {} FROM capability_audit_chains", Self::COLUMNS);
        connection.run(&sql, Vec::new()).await?.iter().map(Self::read).collect()
    }

    /// The last block that was pruned.
    pub(super) fn base(&self) -> Link {
        Link::read(&self.base)
    }

    /// The last block that was written.
    pub(super) fn head(&self) -> Link {
        Link::read(&self.head)
    }

    pub(super) fn is_base_sealed(&self, key: &ChainKey) -> bool {
        self.base == key.seal_base(self.number, self.base())
    }

    pub(super) fn is_head_sealed(&self, key: &ChainKey) -> bool {
        self.head == key.seal_head(self.number, self.lag, self.head())
    }
}

/// A row of `capability_audit_blocks`. Its id is a time no earlier than its records', times [`CHAINS`], plus its
/// chain, and is greater than that of every block committed before it was begun.
pub(super) struct Block {
    pub(super) link: Link,
    pub(super) previous: Link,
    first_at: i64,
    last_at: i64,
    records: Vec<u8>,
}

impl Block {
    pub(super) const COLUMNS: &str = "id, first_at, last_at, previous, hash, records";

    /// Whatever is malformed reads as something that fails [`Block::is_sound`].
    pub(super) fn read(row: &Row) -> Result<Self, StoreError> {
        Ok(Self {
            link: Link { block: row.int(0)?, hash: row.array(4).unwrap_or_default() },
            first_at: row.int(1).unwrap_or(i64::MIN),
            last_at: row.int(2).unwrap_or(i64::MIN),
            previous: Link::read(row.bytes(3)),
            records: row.bytes(5).into(),
        })
    }

    fn hash(&self, key: &ChainKey) -> [u8; 32] {
        let numbers = [self.link.block, self.first_at, self.last_at].map(i64::to_le_bytes);
        // The records come first, where BLAKE3 can hash whole chunks side by side.
        let mut hasher = blake3::Hasher::new_keyed(&key.blocks);
        hasher
            .update(&self.records)
            .update(numbers.as_flattened())
            .update(&self.previous.to_bytes());
        hasher.finalize().into()
    }

    pub(super) fn is_sound(&self, key: &ChainKey) -> bool {
        self.hash(key) == self.link.hash
    }

    /// Each record with its tag. Bytes that are not a whole record come last, as a record that is empty.
    pub(super) fn records(&self) -> impl Iterator<Item = (&[u8], [u8; TAG_BYTES])> {
        let mut rest = &self.records[..];
        std::iter::from_fn(move || {
            let whole = rest.split_first_chunk().and_then(|(length, rest)| {
                let (record, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
                let (tag, rest) = rest.split_first_chunk()?;
                Some(((record, *tag), rest))
            });
            let (record, after) = whole.or((!rest.is_empty()).then(Default::default))?;
            rest = after;
            Some(record)
        })
    }

    /// The number of each term in the block, with the index of the first record that has it.
    pub(super) fn terms(&self) -> Vec<(i64, u32)> {
        let mut terms = Terms::default();
        for (index, (record, _)) in (0..).zip(self.records()) {
            Heading::of(record).inspect(|heading| terms.add(heading, index));
        }
        terms.numbers
    }

    /// Packs the next records into the block that follows `previous`, with an id past `newest`.
    fn pack<'a>(
        key: &ChainKey,
        chain: i64,
        previous: Link,
        newest: i64,
        records: &mut Peekable<impl Iterator<Item = &'a [u8]>>,
    ) -> Result<(Self, Vec<(i64, u32)>), StoreError> {
        let (mut taken, mut size, mut terms) = (Vec::new(), 0, Terms::default());
        let (mut first_at, mut last_at) = (i64::MAX, i64::MIN);
        while let Some(record) =
            records.next_if(|_| taken.len() < BLOCK_RECORDS && size < BLOCK_BYTES)
        {
            let heading = Heading::of(record).ok_or_else(|| damaged("a queued record"))?;
            (first_at, last_at) = (first_at.min(heading.at), last_at.max(heading.at));
            terms.add(&heading, taken.len() as u32);
            size += size_of::<u32>() + record.len() + TAG_BYTES;
            taken.push(record);
        }
        let tick = last_at.min(LAST_TICK).max(newest / CHAINS + 1);
        let id = tick.checked_mul(CHAINS).and_then(|id| id.checked_add(chain));
        let id = id.ok_or_else(|| damaged("the last block's id"))?;
        let mut bytes = Vec::with_capacity(size);
        for (index, record) in (0..).zip(taken) {
            let length = u32::try_from(record.len()).map_err(unavailable)?;
            bytes.extend_from_slice(&length.to_le_bytes());
            bytes.extend_from_slice(record);
            bytes.extend_from_slice(&key.tag(id, index, record));
        }
        let link = Link { block: id, ..Link::default() };
        let mut block = Self { link, previous, first_at, last_at, records: bytes };
        block.link.hash = block.hash(key);
        Ok((block, terms.numbers))
    }

    fn into_row(self) -> [Value; 6] {
        let Self { link, previous, first_at, last_at, records } = self;
        let (previous, hash) = (previous.to_bytes().into(), Digest(link.hash).into());
        [link.block.into(), first_at.into(), last_at.into(), previous, hash, records.into()]
    }
}

#[derive(Default)]
struct Terms<'a> {
    seen: HashSet<Term<'a>>,
    numbers: Vec<(i64, u32)>,
}

impl<'a> Terms<'a> {
    fn add(&mut self, heading: &Heading<'a>, index: u32) {
        for term in heading.terms().filter(|term| self.seen.insert(*term)) {
            self.numbers.push((term.number(), index));
        }
    }
}

pub(super) async fn create(connection: &mut Connection, key: &ChainKey) -> Result<(), StoreError> {
    let row = |chain: i64| {
        let (base, head) =
            (key.seal_base(chain, Link::default()), key.seal_head(chain, 0, Link::default()));
        [chain.into(), 0.into(), base.into(), head.into()]
    };
    let rows = (0..CHAINS).map(row).collect();
    connection.run_rows("INSERT INTO capability_audit_chains VALUES {}", rows).await
}

/// Adds records to a free chain, in the connection's transaction, and names the last block written.
pub(super) async fn append<'a>(
    connection: &mut Connection,
    key: &ChainKey,
    records: impl Iterator<Item = &'a [u8]> + Send,
) -> Result<Option<Link>, StoreError> {
    let mut records = records.peekable();
    if records.peek().is_none() {
        return Ok(None);
    }
    let sql = format!(
        "SELECT {}, (SELECT COALESCE(max(id), 0) FROM capability_audit_blocks) \
         FROM capability_audit_chains ORDER BY chain LIMIT 1 {}",
        Chain::COLUMNS,
        if connection.dialect().is_concurrent { "FOR UPDATE SKIP LOCKED" } else { "" },
    );
    let rows = connection.run(&sql, Vec::new()).await?;
    let row = rows.first().ok_or_else(|| unavailable("every audit chain is in use"))?;
    let chain = Chain::read(row)?;
    let mut head = if chain.is_head_sealed(key) { chain.head() } else { Link::BROKEN };
    let (newest, mut lag) = (row.int(4)?, chain.lag);

    let (mut blocks, mut index) = (Vec::new(), Vec::new());
    while records.peek().is_some() {
        let (block, terms) =
            Block::pack(key, chain.number, head, newest.max(head.block), &mut records)?;
        head = block.link;
        lag = lag.max(head.block / CHAINS - block.first_at);
        index.extend(terms.into_iter().map(|(term, _)| [term.into(), head.block.into()]));
        blocks.push(block.into_row());
    }
    connection.run_rows("INSERT INTO capability_audit_blocks VALUES {}", blocks).await?;
    let sql = "INSERT INTO capability_audit_terms VALUES {} ON CONFLICT DO NOTHING";
    connection.run_rows(sql, index).await?;
    let row = vec![lag.into(), key.seal_head(chain.number, lag, head).into(), chain.number.into()];
    connection
        .run("UPDATE capability_audit_chains SET lag = ?, head = ? WHERE chain = ?", row)
        .await?;
    Ok(Some(head))
}

/// Whether the transaction that wrote `link` committed, when its answer was lost.
pub(super) async fn was_committed(
    connection: &mut Connection,
    link: Link,
) -> Result<bool, StoreError> {
    connection.begin().await?;
    // If that transaction is still open, it holds its chain. This waits for it to end.
    let lock = connection.for_update();
    let sql = format!("SELECT chain FROM capability_audit_chains WHERE chain = ? {lock}");
    connection.run(&sql, vec![(link.block % CHAINS).into()]).await?;
    let sql = "SELECT id FROM capability_audit_blocks WHERE id = ? AND hash = ?";
    let found = connection.run(sql, vec![link.block.into(), Digest(link.hash).into()]).await?;
    connection.commit().await?;
    Ok(!found.is_empty())
}

/// Up to `count` blocks with ids from `first` to `last`, in order.
pub(super) async fn blocks(
    connection: &mut Connection,
    first: i64,
    last: i64,
    count: i64,
) -> Result<Vec<Block>, StoreError> {
    let sql = format!(
        "SELECT {} FROM capability_audit_blocks WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?",
        Block::COLUMNS
    );
    let rows = connection.run(&sql, vec![first.into(), last.into(), count.into()]).await?;
    rows.iter().map(Block::read).collect()
}

/// The least id that a block with a record from `micros` or later can have.
pub(super) fn first_id_at(micros: i64) -> i64 {
    micros.clamp(0, LAST_TICK) * CHAINS
}
