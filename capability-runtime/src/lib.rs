//! Let AI agents call a Rust application's functions safely.

// The macros name this crate by path, in its own tests too.
extern crate self as capability_runtime;

mod actor;
pub mod approval;
pub mod audit;
pub mod call;
mod catalogue;
mod clock;
mod contain;
pub mod contract;
mod decision;
mod declare;
mod digest;
mod error;
mod fields;
pub mod governance;
mod handler;
#[doc(hidden)]
pub mod log;
pub mod manifest;
pub mod outside;
pub mod prelude;
mod registry;
mod runtime;
pub mod schema;
mod state;
pub mod store;
pub mod testing;
pub mod text;
pub mod trace;
pub mod view;
mod words;

pub use actor::{Actor, ActorKind};
pub use approval::{ApprovalId, Preview};
pub use call::{
    Call, CallError, CallId, Code, Content, Invocation, Issue, Progress, Reply, Retry, Rich, Stage,
};
pub use capability_macros::{capabilities, capability, view};
pub use catalogue::BuildError;
pub use clock::Clock;
pub use contract::{Contract, Gate, Risk, SideEffect, Surface};
#[doc(hidden)]
pub use declare::__private;
pub use declare::Capability;
pub use digest::Digest;
pub use error::{Error, Result};
pub use governance::{Budget, Governance, Policy, Rate, Request, Verdict};
pub use jiff::Timestamp;
pub use registry::Registry;
pub use runtime::{Builder, Direct, Gateway, Runtime, Scope};
pub use schema::Secret;
pub use state::State;
pub use store::{Store, StoreError};
pub use words::UnknownWord;
pub use {schemars, serde, serde_json};
