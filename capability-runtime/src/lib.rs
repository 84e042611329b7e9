//! Let AI agents call a Rust application's functions safely.
//!
//! Put [`#[capability]`](macro@capability) on a function, name its crate in a [`Governance`], and build a
//! [`Runtime`]. Every call then goes down [one path](call): exposure, limits, schemas, policies, a person's
//! approval where it is needed, and the audit. The `capability-surfaces` crate serves a runtime over MCP and more.
//!
//! ```
//! use capability_runtime::prelude::*;
//!
//! /// Write an unrecoverable invoice off the ledger. Irreversible.
//! #[capability(side_effect = "destructive", risk = "high", expose(mcp, direct))]
//! async fn write_off_invoice(id: u32) -> String {
//!     format!("Invoice {id} is written off.")
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let runtime = Runtime::builder(Governance::new(capabilities![self])).store(Store::memory()).build()?;
//!     let ada = Actor::user("ada");
//!
//!     // The application's own call runs, and a model's waits for Ada.
//!     runtime.direct(ada.clone()).call::<write_off_invoice>(7).await?;
//!     let call = capability_runtime::Invocation::new(ada, "write_off_invoice", r#"{"id": 8}"#);
//!     assert!(runtime.gateway(Surface::Mcp).call(call).await.unwrap_err().waiting().is_some());
//!     Ok(())
//! }
//! ```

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
#[doc(hidden)]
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
use clock::Clock;
pub use contract::{Contract, Gate, Risk, SideEffect, Surface};
#[doc(hidden)]
pub use declare::__private;
pub use declare::Capability;
pub use digest::{Digest, InvalidId};
pub use error::{Error, Result};
pub use governance::{Budget, Governance, Policy, Rate, Request, Verdict};
pub use jiff::Timestamp;
pub use registry::Registry;
pub use runtime::{Builder, Direct, Gateway, Runtime, Scope};
pub use schema::Secret;
pub use state::State;
pub use store::{Store, StoreError};
pub use words::UnknownWord;
#[doc(hidden)]
pub use {schemars, serde};
