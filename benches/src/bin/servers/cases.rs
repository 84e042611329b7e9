//! What is measured, and its targets against rmcp.

use benches::measure::Target;
use benches::work;

use crate::client::Transport::{self, Http, Pipes, Sockets};
use crate::wire::{MODERN, OLDER, Request};

pub struct Case {
    pub name: String,
    pub transport: Transport,
    pub in_flight: usize,
    pub request: Request,
    /// With the SQLite audit, and with the memory store.
    pub targets: [Target; 2],
    /// Whether the slower peers run too.
    pub for_context: bool,
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |work: &str, transport, revision, in_flight, targets: Option<[f64; 2]>| {
        let call = match work {
            "small" => Some(("quote", work::small())),
            "large" => Some(("reverse", work::rows(200))),
            "write" => Some(("place", work::small())),
            "nested enums" => Some(("search", work::tree(6))),
            "long string" => {
                Some(("search", work::text("A line of \"quoted\" text, as a log file has them.\n")))
            }
            "non-ASCII" => {
                Some(("search", work::text("請求書の支払期限が過ぎています。Счёт просрочен. 🧾")))
            }
            _ => None,
        };
        let way = match transport {
            Pipes => "stdio",
            Sockets => "stdio on sockets",
            Http => "HTTP",
        };
        cases.push(Case {
            name: format!(
                "{way}, {work}, {in_flight} in flight{}",
                if revision == OLDER { ", older era" } else { "" }
            ),
            transport,
            in_flight,
            request: Request::new(revision, call),
            targets: targets.map_or([Target::None; 2], |targets| targets.map(Target::AtLeast)),
            for_context: targets.is_some() && revision == MODERN && transport != Sockets,
        });
    };
    for (transport, revision) in
        [(Pipes, MODERN), (Pipes, OLDER), (Sockets, MODERN), (Sockets, OLDER)]
    {
        add("small", transport, revision, 32, Some([2.0, 4.0]));
        add("large", transport, revision, 32, Some([2.0, 2.3]));
        add("list", transport, revision, 32, Some([5.0, 7.0]));
    }
    add("small", Http, MODERN, 16, Some([2.0, 2.5]));
    add("large", Http, MODERN, 16, Some([2.0, 2.3]));
    add("list", Http, MODERN, 16, Some([5.0, 7.0]));
    add("small", Http, OLDER, 16, None);
    for (work, in_flight) in [
        ("small", 1),
        ("write", 1),
        ("write", 64),
        ("nested enums", 32),
        ("long string", 32),
        ("non-ASCII", 32),
    ] {
        add(work, Pipes, MODERN, in_flight, None);
    }
    cases
}
