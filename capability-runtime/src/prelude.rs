//! The names that most applications use: `use capability_runtime::prelude::*;`.

pub use schemars::JsonSchema;
pub use serde::{Deserialize, Serialize};

pub use crate::{
    Actor, Budget, Call, Content, Error, Gate, Governance, Policy, Preview, Progress, Rate,
    Request, Result, Rich, Risk, Runtime, Secret, SideEffect, State, Store, Surface, Verdict,
    capabilities, capability, view,
};
