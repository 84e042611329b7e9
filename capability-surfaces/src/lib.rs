//! One module per way in.

#[cfg(any(feature = "mcp-http", feature = "http", feature = "web", feature = "console"))]
mod body;
#[cfg(any(feature = "http", feature = "web", feature = "console"))]
// The console needs only the sessions, and none of the JSON.
#[cfg_attr(not(any(feature = "http", feature = "web")), allow(dead_code, unused_imports))]
mod browser;
#[cfg(feature = "console")]
pub mod console;
#[cfg(feature = "http")]
pub mod http;

#[cfg(any(feature = "http", feature = "web", feature = "console"))]
pub use browser::Sessions;
#[cfg(feature = "llm")]
pub mod llm;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "upstream")]
pub mod upstream;
#[cfg(feature = "web")]
pub mod web;
