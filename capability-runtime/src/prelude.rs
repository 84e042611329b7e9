//! The names that most applications use: `use capability_runtime::prelude::*;`.

pub use capability_macros::JsonSchema;
pub use serde::{Deserialize, Serialize};

pub use self::schemars_trait::*;
pub use crate::{
    Actor, Budget, Call, Content, Error, Gate, Governance, Policy, Preview, Progress, Rate,
    Request, Result, Rich, Risk, Runtime, Secret, SideEffect, State, Store, Surface, Verdict,
    capabilities, capability, view,
};

/// Through a glob, the derive of the same name gives way to ours.
mod schemars_trait {
    pub use schemars::JsonSchema;
}
