//! Schemas and arguments, through annotated functions and the real call path.

// Inputs are read through `Debug`, which the lint does not count.
#![allow(dead_code, clippy::unwrap_used, clippy::panic)]

/// Declares capabilities that answer with their input, as Rust decoded it.
macro_rules! echo {
    ($($name:ident($($parameter:ident: $kind:ty),*);)*) => {$(
        /// Says what it was given.
        #[capability(side_effect = "none", risk = "low", expose(mcp, direct))]
        fn $name($($parameter: $kind),*) -> String {
            <[String]>::join(&[$(format!("{:?}", $parameter)),*], ", ")
        }
    )*};
}

mod advertised;
mod arguments;
mod calls;
mod closing;
mod numbers;
mod outside;
mod patterns;
mod properties;
mod refusals;
mod repairs;
mod results;
mod secrets;
mod suite;
mod untagged;
