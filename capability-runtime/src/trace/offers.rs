//! Each actor's latest listing on each surface.

use std::collections::HashMap;

use jiff::Timestamp;

use super::Offer;
use crate::{Actor, Contract, Surface};

/// What one generation of listings may hold. Two are kept.
const GENERATION_BYTES: usize = 512 << 10;
/// What a listing costs apart from its text, in a table that may have just doubled.
const OVERHEAD: usize = 256;
const NAMES_IN_A_TRACE: usize = 50;

/// Domain capabilities and mounted views are listed apart, and offered together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Domain,
    Views,
}

type Key = (String, Surface, Source);

struct Listing {
    at: Timestamp,
    /// Each followed by a space, which no tool's name has.
    names: Box<str>,
}

/// When the newer generation is full, the older is forgotten.
#[derive(Default)]
pub(super) struct Offers {
    newer: HashMap<Key, Listing>,
    older: HashMap<Key, Listing>,
    bytes: usize,
}

impl Offers {
    pub(super) fn insert(
        &mut self,
        (actor, surface, source): (&Actor, Surface, Source),
        tools: &[&Contract],
        at: Timestamp,
    ) {
        let names: String = tools.iter().flat_map(|tool| [tool.tool_name(), " "]).collect();
        let weight = |names: &str| OVERHEAD + actor.id().len() + names.len();
        let key = (actor.id().to_owned(), surface, source);
        self.older.remove(&key);
        if let Some(replaced) = self.newer.remove(&key) {
            self.bytes -= weight(&replaced.names);
        }
        if weight(&names) > GENERATION_BYTES {
            return;
        }
        if self.bytes + weight(&names) > GENERATION_BYTES {
            (self.older, self.bytes) = (std::mem::take(&mut self.newer), 0);
        }
        self.bytes += weight(&names);
        self.newer.insert(key, Listing { at, names: names.into() });
    }

    pub(super) fn offer(&self, actor: &Actor, surface: Surface, tool: &str) -> Option<Offer> {
        let listings = [Source::Domain, Source::Views].map(|source| {
            let key = (actor.id().to_owned(), surface, source);
            self.newer.get(&key).or_else(|| self.older.get(&key))
        });
        let listings = listings.iter().flatten();
        let names = listings.clone().flat_map(|listing| listing.names.split_terminator(' '));
        let mut tools: Vec<_> = names.clone().take(NAMES_IN_A_TRACE).map(str::to_owned).collect();
        tools.shrink_to_fit();
        Some(Offer {
            at: listings.map(|listing| listing.at).max()?,
            count: names.clone().count(),
            has_tool: names.clone().any(|name| name == tool),
            tools,
        })
    }
}
