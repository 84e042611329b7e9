//! Fixtures that the suites share.

#[cfg(doctest)]
mod docs;
pub mod fuzz;
pub mod mcp;
pub mod places;
pub mod providers;

use capability_runtime::call::{CallError, Failure, Reply};

/// A file of the data from github/github-mcp-server, which is not part of this repository.
pub fn github_mcp(file: &str) -> String {
    let folder = std::env::var("GITHUB_MCP_DATA").expect("GITHUB_MCP_DATA names the data's folder");
    std::fs::read_to_string(format!("{folder}/{file}"))
        .unwrap_or_else(|cause| panic!("{folder}/{file}: {cause}"))
}

/// The failure that a call must have ended in.
#[track_caller]
pub fn failure(reply: Reply) -> Failure {
    match reply {
        Err(CallError::Failed(failure)) => *failure,
        other => panic!("expected a failure, got {other:?}"),
    }
}
