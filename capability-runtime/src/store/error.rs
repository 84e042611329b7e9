//! Why a store could not do something.

/// A failure to open, read or write a store. No message holds a password or a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The URL names no store.
    #[error(
        "bad store URL: {0}; write local:NAME, sqlite:PATH, postgres://USER@HOST/DATABASE or memory:"
    )]
    Url(&'static str),
    /// The URL needs a cargo feature that is off.
    #[error("this store needs the `{0}` feature of capability-runtime")]
    Feature(&'static str),
    /// The store had to exist, and does not.
    #[error(
        "there is no store at {0}; the application creates it when it first runs, as does `cargo capability store migrate`"
    )]
    Missing(String),
    /// A later version of this library has written the store.
    #[error(
        "the store has format {found} and this program reads up to {supported}; upgrade the program"
    )]
    Newer {
        /// The store's format.
        found: i64,
        /// The latest that this version reads.
        supported: i64,
    },
    /// This machine's clock is more than five minutes from the database server's.
    #[error(
        "this machine's clock is {seconds} seconds from the database's; set the one that is wrong"
    )]
    Clock {
        /// How far apart they are.
        seconds: u64,
    },
    /// The key is wrong, missing or not wanted.
    #[error("{0}")]
    Key(&'static str),
    /// The store cannot be reached, or has no space. It is tried again with each use.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    /// Something in the store cannot be read.
    #[error("the store is damaged: {0}")]
    Damaged(String),
    /// [`Store::close`](super::Store::close) was called.
    #[error("the store is closed")]
    Closed,
}
