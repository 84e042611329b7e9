//! The MCP surface, from the client's side of the wire.

#![cfg(test)]

mod bearer;
mod compose;
mod confirm;
mod differential;
mod endpoint;
mod framing;
mod issuers;
mod outside;
#[cfg(unix)]
mod process;
mod results;
mod sessions;
mod wire;
