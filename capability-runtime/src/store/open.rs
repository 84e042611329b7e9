//! From a URL to a store.

use std::fmt;

#[cfg(any(feature = "sqlite", feature = "postgres"))]
use super::sql;
use super::{Store, StoreError};

/// The shortest key. A store holds a value derived from the key, against which a short one could be guessed.
const MIN_KEY_BYTES: usize = 32;

/// How to open a store, where [`Store::open`] is not enough.
#[derive(Clone, Default)]
pub struct Options {
    pub(super) key: Option<Vec<u8>>,
    pub(super) must_exist: bool,
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("must_exist", &self.must_exist).finish_non_exhaustive()
    }
}

impl Options {
    /// Keys the audit's hash chains and the digests of inputs with a secret of at least 32 bytes that is held
    /// outside the store, so that someone who can write to the store cannot forge them.
    ///
    /// A store has a key, or has none, from its creation: if one could be added later, a forger could remove it,
    /// rewrite the audit and wait for it to be added again.
    #[must_use]
    pub fn key(self, key: impl AsRef<[u8]>) -> Self {
        Self { key: Some(key.as_ref().to_vec()), ..self }
    }

    /// Opens only a store that is already there, as an operator's tool should. A store that has a key then opens
    /// without it too, for reading only.
    #[must_use]
    pub fn must_exist(self) -> Self {
        Self { must_exist: true, ..self }
    }

    /// Opens the store at `url`, which is written as for [`Store::open`].
    pub async fn open(self, url: &str) -> Result<Store, StoreError> {
        self.check_key()?;
        // Nothing of the URL is quoted: one that is mistyped can have its password anywhere.
        let (scheme, rest) = url.split_once(':').ok_or(StoreError::Url("it has no scheme"))?;
        match scheme {
            "memory" if !rest.is_empty() => Err(StoreError::Url("nothing may follow `memory:`")),
            "memory" if self.must_exist => {
                Err(StoreError::Url("a memory store cannot be opened from another process"))
            }
            "memory" => Ok(Store::memory()),
            #[cfg(feature = "sqlite")]
            "local" => sql::open(sql::Sqlite::local(rest, self.must_exist)?, &self).await,
            #[cfg(feature = "sqlite")]
            "sqlite" => sql::open(sql::Sqlite::at(rest, self.must_exist)?, &self).await,
            #[cfg(not(feature = "sqlite"))]
            "local" | "sqlite" => Err(StoreError::Feature("sqlite")),
            #[cfg(feature = "postgres")]
            "postgres" | "postgresql" => sql::open(sql::Postgres::at(url)?, &self).await,
            #[cfg(not(feature = "postgres"))]
            "postgres" | "postgresql" => Err(StoreError::Feature("postgres")),
            _ => Err(StoreError::Url("its scheme is unknown")),
        }
    }

    /// Opens the store in the database of the application's own pool, as [`Store::postgres`] does.
    #[cfg(feature = "postgres")]
    pub async fn postgres(self, pool: sqlx::PgPool) -> Result<Store, StoreError> {
        self.check_key()?;
        sql::open(sql::Postgres::sharing(pool).await?, &self).await
    }

    fn check_key(&self) -> Result<(), StoreError> {
        match &self.key {
            Some(key) if key.len() < MIN_KEY_BYTES => {
                Err(StoreError::Key("a store's key must be at least 32 bytes long"))
            }
            _ => Ok(()),
        }
    }
}
