//! Definitions by hash, so that an old call can be read beside the contract that it met.

use std::sync::Arc;

use crate::catalogue::{self, Catalogue};
use crate::manifest::{self, Change, Manifest};
use crate::store::backend::Defined;
use crate::{Digest, Runtime, Store, StoreError};

/// A contract as it once was, and what has become of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Definition {
    /// The contract. The hash does not cover policies, limits or budgets, so it lists none.
    pub entry: manifest::Entry,
    /// How this runtime's contract with the same id differs. Empty if it is the same.
    pub changes: Vec<Change>,
}

/// Has the store keep every contract, no later than the first record that names one.
pub(crate) fn keep(catalogue: &Catalogue, store: &Store) {
    let define = |entry: &Arc<catalogue::Entry>| {
        let entry = Arc::clone(entry);
        Defined {
            hash: entry.contract.hash(),
            // Strings, numbers and JSON values always serialize.
            body: Arc::new(move || serde_json::to_vec(&bare(&entry)).unwrap_or_default()),
        }
    };
    store.backend().define(catalogue.entries.iter().map(define).collect());
}

fn bare(entry: &catalogue::Entry) -> manifest::Entry {
    manifest::Entry {
        policies: Vec::new(),
        rate_limits: Vec::new(),
        concurrency_limit: None,
        budgets: Vec::new(),
        ..manifest::Entry::of(entry)
    }
}

impl Runtime {
    /// The definition with this hash, from any version of the application that has used the store.
    pub async fn definition(&self, hash: Digest) -> Result<Option<Definition>, StoreError> {
        let catalogue = &self.0.catalogue;
        if let Some(entry) = catalogue.entries.iter().find(|entry| entry.contract.hash() == hash) {
            return Ok(Some(Definition { entry: bare(entry), changes: Vec::new() }));
        }
        let Some(body) = self.0.store.backend().definition(hash).await? else { return Ok(None) };
        let entry = serde_json::from_slice::<manifest::Entry>(&body)
            .ok()
            .filter(|entry| entry.hash == hash && entry.matches_its_hash())
            .ok_or_else(|| {
                StoreError::Damaged(format!("definition {hash} does not match its hash"))
            })?;
        let alone = |entry: Option<manifest::Entry>| Manifest {
            capabilities: entry.into_iter().collect(),
            ..Manifest::of_entries(catalogue, &[])
        };
        let now = catalogue.get(&entry.id).map(|entry| bare(entry));
        Ok(Some(Definition { changes: alone(Some(entry.clone())).diff(&alone(now)), entry }))
    }
}
