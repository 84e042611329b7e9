//! Serves a governed `capability_runtime::Runtime`. Each way in is a module and a cargo feature.
//!
//! | Module | Feature | Serves |
//! |---|---|---|
//! | `mcp` | `mcp` (default), `mcp-http`, `jwt` | MCP clients, on stdio and Streamable HTTP |
//! | `llm` | `llm`, `rig` | A model loop inside the application |
//! | `http` | `http` | The application's own UI |
//! | `web` | `web` | Views in a page, and browser agents through WebMCP |
//! | `console` | `console` | The Inspector, approvals, the catalogue and the workbench |
//! | `upstream` | `upstream` | The other direction: admitted tools of another MCP server |

#[cfg(any(feature = "mcp-http", feature = "http", feature = "web", feature = "console"))]
mod body;
#[cfg(any(feature = "http", feature = "web", feature = "console"))]
#[cfg_attr(
    not(any(feature = "http", feature = "web")),
    allow(dead_code, unused_imports, reason = "the console answers with pages, not JSON")
)]
mod browser;
#[cfg(feature = "console")]
pub mod console;
#[cfg(feature = "http")]
pub mod http;
#[cfg(any(feature = "mcp", feature = "upstream"))]
mod lines;
#[cfg(feature = "llm")]
pub mod llm;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "upstream")]
pub mod upstream;
#[cfg(feature = "web")]
pub mod web;

#[cfg(any(feature = "http", feature = "web", feature = "console"))]
pub use browser::SignIn;
