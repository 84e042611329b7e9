//! "Declared is enforced", and the types that applications really use.
//!
//! Many cases are refused at build, so each module has a runtime of its own.

// Inputs are read through `Debug` and `Serialize`, which the lint does not count.
#![allow(dead_code, clippy::unwrap_used, clippy::panic)]

/// Declares `take`, which answers with its parameter as Rust decoded it, and gives the application that has it.
macro_rules! taking {
    ($kind:ty) => {
        /// Says what it was given.
        #[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
        fn take(value: $kind) -> String {
            format!("{value:?}")
        }
    };
}

/// Declares `give`, which returns the value that its parameter spells in JSON.
macro_rules! giving {
    ($kind:ty) => {
        /// Returns a value.
        #[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
        fn give(json: String) -> $kind {
            serde_json::from_str(&json).unwrap()
        }
    };
}

/// The application of the current module, or what `build()` says of it.
macro_rules! app {
    ($($module:tt)+) => {
        crate::app::App::build(capability_runtime::capabilities![$($module)+])
    };
}

mod app;
mod bounds;
mod decimals;
mod decoders;
mod matrix;
mod real;
mod results;
mod rules;
