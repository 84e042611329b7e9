//! The tables, and bringing a database up to them.

use jiff::Timestamp;

use super::chain::{self, ChainKey};
use super::database::{Connection, damaged};
use crate::store::{Options, random_secret};
use crate::{Digest, StoreError};

/// Entry N takes a store from format N to N + 1. A released entry is never edited.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE capability_schema (version BIGINT PRIMARY KEY, applied_at BIGINT NOT NULL);
    CREATE TABLE capability_secret (secret {bytes} NOT NULL, key_check {bytes} NOT NULL);

    CREATE TABLE capability_audit_chains (
        chain {row_id} PRIMARY KEY, lag BIGINT NOT NULL, base {bytes} NOT NULL, head {bytes} NOT NULL);
    CREATE TABLE capability_audit_blocks (
        id {row_id} PRIMARY KEY, first_at BIGINT NOT NULL, last_at BIGINT NOT NULL,
        previous {bytes} NOT NULL, hash {bytes} NOT NULL, records {bytes} NOT NULL);
    CREATE TABLE capability_audit_terms (
        term BIGINT NOT NULL, block BIGINT NOT NULL, PRIMARY KEY (term, block)) {clustered};
    {if_concurrent} CREATE INDEX capability_audit_blocks_by_chain ON capability_audit_blocks ((id % 64), id);

    CREATE TABLE capability_definitions (hash {bytes} PRIMARY KEY, body {bytes} NOT NULL);

    CREATE TABLE capability_open_calls (call_id {bytes} PRIMARY KEY, body {bytes} NOT NULL) {clustered};

    CREATE TABLE capability_approvals (
        id {bytes} PRIMARY KEY, fingerprint {bytes} NOT NULL, requester {bytes} NOT NULL,
        gate {bytes} NOT NULL, status {bytes} NOT NULL, created_at BIGINT NOT NULL,
        expires_at BIGINT NOT NULL, open_until BIGINT NOT NULL, needed_until BIGINT NOT NULL,
        erased {bytes} NOT NULL, whole {bytes} NOT NULL);
    CREATE INDEX capability_approvals_open ON capability_approvals (fingerprint, open_until);
    CREATE INDEX capability_approvals_live ON capability_approvals (status, expires_at);
    CREATE INDEX capability_approvals_live_for ON capability_approvals (requester, status, expires_at);
    CREATE INDEX capability_approvals_by_age ON capability_approvals (created_at, id);
    CREATE INDEX capability_approvals_by_status ON capability_approvals (status, created_at, id);
    CREATE INDEX capability_approvals_by_requester ON capability_approvals (requester, created_at, id);
    CREATE INDEX capability_approvals_by_need ON capability_approvals (needed_until);

    CREATE TABLE capability_keys (
        digest {bytes} PRIMARY KEY, call_id {bytes} NOT NULL, input {bytes} NOT NULL,
        started_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, reply {bytes} NOT NULL);
    CREATE INDEX capability_keys_by_expiry ON capability_keys (expires_at);

    CREATE TABLE capability_balances (
        account {bytes} PRIMARY KEY, total {bytes} NOT NULL, expires_at BIGINT NOT NULL) {clustered};
    CREATE INDEX capability_balances_by_expiry ON capability_balances (expires_at);
    CREATE TABLE capability_spends (
        account {bytes} NOT NULL, at BIGINT NOT NULL, call_id {bytes} NOT NULL, amount BIGINT NOT NULL,
        PRIMARY KEY (account, at, call_id)) {clustered};
"];

const FORMAT: i64 = MIGRATIONS.len() as i64;

const MAX_SKEW_SECONDS: u64 = 300;

pub(super) const KEY_NEEDED: StoreError =
    StoreError::Key("this store was created with a key, and none was given");

/// What is derived from the store's own secret and, if it has one, the key held outside it.
pub(super) struct Keys {
    pub(super) chain: ChainKey,
    pub(super) digest: [u8; 32],
    pub(super) is_outside: bool,
    /// Empty without an outside key.
    check: Vec<u8>,
}

impl Keys {
    fn derive(secret: &[u8; 32], outside: Option<&[u8]>) -> Self {
        let derive =
            |purpose: &[u8]| Digest::keyed(secret, &[purpose, outside.unwrap_or_default()]).0;
        Self {
            chain: ChainKey::new(derive(b"chain")),
            digest: derive(b"digest"),
            is_outside: outside.is_some(),
            check: outside.map(|_| derive(b"check").into()).unwrap_or_default(),
        }
    }
}

/// Migrates the store and derives its keys. There are none if it has an outside key that was not given.
pub(super) async fn prepare(
    connection: &mut Connection,
    options: &Options,
    url: &str,
) -> Result<Option<Keys>, StoreError> {
    let found = format(connection).await?;
    if found == 0 && options.must_exist {
        return Err(StoreError::Missing(url.to_owned()));
    }
    check_clock(connection).await?;
    if let Some(sql) = connection.dialect().on_opening.filter(|_| !options.must_exist) {
        connection.script(sql).await?;
    }
    // An up-to-date store opens with no lock, and no right to create tables.
    if found != FORMAT {
        migrate(connection, options).await?;
    }
    let rows = connection.run("SELECT secret, key_check FROM capability_secret", vec![]).await?;
    let [row] = &rows[..] else { return Err(damaged("its secret")) };
    let keys = Keys::derive(&row.array(0)?, options.key.as_deref());
    match row.bytes(1) {
        check if check == keys.check => Ok(Some(keys)),
        [] => Err(StoreError::Key(
            "a key was given, and this store was created without one or has had it removed",
        )),
        _ if keys.is_outside => Err(StoreError::Key("this store was created with another key")),
        _ if options.must_exist => Ok(None),
        _ => Err(KEY_NEEDED),
    }
}

/// Each process applies expiries, budget windows and pruning by its own clock, so one that is far off would free
/// keys that others still hold.
async fn check_clock(connection: &mut Connection) -> Result<(), StoreError> {
    let Some(sql) = connection.dialect().clock else { return Ok(()) };
    let theirs = connection.number(sql).await?;
    let seconds = theirs.abs_diff(Timestamp::now().as_microsecond()) / 1_000_000;
    if seconds > MAX_SKEW_SECONDS { Err(StoreError::Clock { seconds }) } else { Ok(()) }
}

async fn format(connection: &mut Connection) -> Result<i64, StoreError> {
    if connection.number(connection.dialect().count_schemas).await? == 0 {
        return Ok(0);
    }
    match connection.number("SELECT COALESCE(max(version), 0) FROM capability_schema").await? {
        found if found > FORMAT => Err(StoreError::Newer { found, supported: FORMAT }),
        found if found < 1 => Err(damaged("its format")),
        found => Ok(found),
    }
}

async fn migrate(connection: &mut Connection, options: &Options) -> Result<(), StoreError> {
    let dialect = connection.dialect();
    connection.begin().await?;
    connection.lock(&[b"migrate"]).await?;
    // Another replica may have got there first.
    let found = format(connection).await?;
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > found) {
        let sql = migration
            .replace("{bytes}", dialect.bytes)
            .replace("{row_id}", dialect.row_id)
            .replace("{clustered}", dialect.clustered)
            .replace("{if_concurrent}", if dialect.is_concurrent { "" } else { "--" });
        connection.script(&sql).await?;
        let row = vec![version.into(), Timestamp::now().into()];
        connection.run("INSERT INTO capability_schema VALUES (?, ?)", row).await?;
    }
    if found == 0 {
        let secret = random_secret();
        let keys = Keys::derive(&secret, options.key.as_deref());
        let row = vec![secret.to_vec().into(), keys.check.into()];
        connection.run("INSERT INTO capability_secret VALUES (?, ?)", row).await?;
        chain::create(connection, &keys.chain).await?;
    }
    connection.commit().await
}
