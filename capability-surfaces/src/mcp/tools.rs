//! What every connection of one server shares.

use std::sync::{Arc, OnceLock};

use capability_runtime::approval::Confirmations;
use capability_runtime::call::Waiting;
use capability_runtime::{Actor, Contract, Gateway, Runtime, Surface, log};
use foldhash::HashMap;
use rmcp::model::{ProtocolVersion, Tool};
use tokio_util::sync::CancellationToken;

use super::server::Options;
use super::{definition, lane};

/// Room for a request's envelope, beyond the bound on its arguments.
const ENVELOPE_BYTES: usize = 64 * 1024;

/// Which shape of the protocol a request speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Era {
    /// Before 2026-07-28: a handshake, and requests from the server to the client.
    Legacy,
    /// From 2026-07-28: each request stands alone.
    Modern,
}

impl Era {
    pub(super) fn of(version: Option<&ProtocolVersion>) -> Self {
        if version.is_none_or(ProtocolVersion::has_initialize) {
            Self::Legacy
        } else {
            Self::Modern
        }
    }
}

/// Told of each call that waits for a person.
pub(super) type Announce = Box<dyn Fn(&Actor, &Waiting) + Send + Sync>;

pub(super) struct Tools {
    pub(super) gateway: Gateway,
    pub(super) confirmations: Confirmations,
    pub(super) options: Options,
    /// Whether a client's word that its user confirmed is believed.
    pub(super) trusts_forms: bool,
    pub(super) announce: Option<Announce>,
    /// Cancelled when the server stops waiting for people and ends open subscriptions.
    pub(super) closing: CancellationToken,
    pub(super) known_clients: lane::KnownClients,
    pub(super) lists: super::results::Lists,
    entries: HashMap<Box<str>, Entry>,
}

struct Entry {
    needs_wrapper: bool,
    plain: OnceLock<Definition>,
    wrapped: OnceLock<Definition>,
}

/// A tool definition, for rmcp and as the text that rmcp would make of it.
pub(super) struct Definition {
    pub(super) tool: Tool,
    pub(super) json: Vec<u8>,
}

impl Tools {
    pub(super) fn new(
        runtime: &Runtime,
        options: Options,
        trusts_forms: bool,
        announce: Option<Announce>,
    ) -> Arc<Self> {
        if !options.ungoverned.is_empty() {
            let names = options.ungoverned.join(", ");
            log::warn(format_args!(
                "these MCP tools are served with no policy, approval or audit: {names}"
            ));
        }
        let entry = |contract: &Contract| Entry {
            needs_wrapper: definition::needs_wrapper(contract),
            plain: OnceLock::new(),
            wrapped: OnceLock::new(),
        };
        Arc::new(Self {
            entries: runtime
                .contracts()
                .map(|contract| (contract.tool_name().into(), entry(contract)))
                .collect(),
            gateway: runtime.gateway(Surface::Mcp),
            confirmations: runtime.confirmations(Surface::Mcp),
            options,
            trusts_forms,
            announce,
            closing: CancellationToken::new(),
            known_clients: lane::KnownClients::default(),
            lists: Default::default(),
        })
    }

    /// Whether `name` is a capability's, exposed or not. No other tool may answer to it.
    pub(super) fn reserves(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Whether a composed handler could have a tool called `name`.
    pub(super) fn may_be_ungoverned(&self, name: &str) -> bool {
        self.options.composed && !self.reserves(name)
    }

    pub(super) fn wraps(&self, name: &str, era: Era) -> bool {
        era == Era::Legacy && self.entries.get(name).is_some_and(|entry| entry.needs_wrapper)
    }

    pub(super) fn definition(&self, contract: &Contract, era: Era) -> Option<&Definition> {
        let entry = self.entries.get(contract.tool_name())?;
        let wrapped = era == Era::Legacy && entry.needs_wrapper;
        Some(if wrapped { &entry.wrapped } else { &entry.plain }.get_or_init(|| {
            let tool = definition::define(contract, wrapped);
            let mut json = Vec::new();
            super::results::write_json(&mut json, &tool);
            Definition { tool, json }
        }))
    }

    /// The longest message that is read.
    pub(super) fn max_message_bytes(&self) -> usize {
        self.gateway.max_input_bytes().saturating_add(ENVELOPE_BYTES)
    }
}
