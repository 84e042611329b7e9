//! Fixtures that the suites share.

#[cfg(doctest)]
mod docs;
pub mod fuzz;
pub mod mcp;
pub mod places;
pub mod providers;

/// A file of the data from github/github-mcp-server, which is not part of this repository.
pub fn github_mcp(file: &str) -> String {
    let folder = std::env::var("GITHUB_MCP_DATA").expect("GITHUB_MCP_DATA names the data's folder");
    std::fs::read_to_string(format!("{folder}/{file}"))
        .unwrap_or_else(|cause| panic!("{folder}/{file}: {cause}"))
}
