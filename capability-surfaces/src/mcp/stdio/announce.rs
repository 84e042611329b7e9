//! Tells a stdio server's operator how to approve when the client cannot ask.

use std::fmt::Write as _;
use std::io::Write as _;

use capability_runtime::Gate;

use crate::mcp::question::one_line;
use crate::mcp::tools::Announce;

/// Prints, for each call that waits, the command that approves it from another terminal.
pub(super) fn approval_commands(store: Option<&str>) -> Announce {
    let store = store.map(str::to_owned);
    Box::new(move |actor, waiting| {
        let id = waiting.approval_id.as_str();
        let (whom, decider) = match waiting.gate {
            Gate::Review => ("a reviewer", "REVIEWER"),
            _ => ("its requester", actor.id()),
        };
        let mut text = format!("Approval {id} waits for {whom}: {}", one_line(&waiting.summary));
        // No other process can reach a store that has no URL.
        if let Some(store) = &store
            && let Ok(command) = shlex::try_join([
                "cargo",
                "capability",
                "approvals",
                "approve",
                id,
                "--store",
                store,
                "--as",
                decider,
            ])
        {
            let _ = write!(text, "\n  {command}");
        }
        text.push('\n');
        // `eprintln!` would panic if the client has closed standard error.
        let _ = std::io::stderr().write_all(text.as_bytes());
    })
}
