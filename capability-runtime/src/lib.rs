//! Let AI agents call a Rust application's functions safely.

// The macros name this crate by path, in its own tests too.
extern crate self as capability_runtime;

mod actor;
pub mod approval;
pub mod audit;
pub mod call;
mod clock;
pub mod contract;
mod declare;
mod digest;
mod error;
mod handler;
mod registry;
pub mod schema;
mod state;
pub mod store;
mod words;

pub use actor::{Actor, ActorKind};
pub use call::{Call, CallId, Code, Content, Issue, Stage};
pub use capability_macros::{capabilities, capability};
pub use clock::Clock;
pub use contract::{Contract, Gate, Risk, SideEffect, Surface};
#[doc(hidden)]
pub use declare::__private;
pub use declare::Capability;
pub use digest::Digest;
pub use error::{Error, Result};
pub use jiff::Timestamp;
pub use registry::Registry;
pub use schema::Secret;
pub use state::State;
pub use store::{Store, StoreError};
pub use words::UnknownWord;
pub use {schemars, serde, serde_json};
