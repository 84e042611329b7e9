//! A harness for testing an application's governance, with no model and no network.

use std::time::Duration;

use serde_json::Value;

use crate::approval::{Approval, ApprovalError, ApprovalId, Approvals};
use crate::audit::{AuditQuery, Event, Order, Record};
use crate::call::{CallError, Invocation, Reply};
use crate::{Actor, BuildError, Builder, Direct, Runtime, Scope, Store, StoreError, Surface};

/// A runtime for tests. Calls go down the real call path; only the store and the clock are the test's own.
#[derive(Clone, Debug)]
pub struct Harness(Runtime);

impl Harness {
    /// Builds the runtime, on a memory store unless the builder has another.
    pub fn new(mut builder: Builder) -> Result<Self, BuildError> {
        builder.store.get_or_insert_with(Store::memory);
        builder.build().map(Self)
    }

    /// The runtime, for whatever the harness does not cover.
    pub fn runtime(&self) -> &Runtime {
        &self.0
    }

    /// The names of the tools that `actor` is offered on `surface`.
    pub fn tools(&self, actor: &Actor, surface: Surface) -> Vec<String> {
        self.0
            .gateway(surface)
            .list(actor, &Scope::all())
            .iter()
            .map(|contract| contract.tool_name().to_owned())
            .collect()
    }

    /// Calls a tool by name with any JSON, as a model might.
    pub async fn call(
        &self,
        actor: &Actor,
        surface: Surface,
        tool: &str,
        arguments: Value,
    ) -> Reply {
        self.0.gateway(surface).call(Invocation::with_value(actor.clone(), tool, arguments)).await
    }

    /// Typed calls as `actor` on `surface`.
    pub fn typed(&self, actor: &Actor, surface: Surface) -> Direct {
        Direct::new(self.0.gateway(surface), actor.clone())
    }

    /// Moves the time that expiries, rates and budgets go by.
    pub fn advance(&self, by: Duration) {
        self.0.0.clock.advance(by);
    }

    /// Every approval, to list, edit or resume.
    pub fn approvals(&self) -> Approvals {
        self.0.approvals()
    }

    /// Approves the call that is `waiting`.
    pub async fn approve(
        &self,
        waiting: &CallError,
        decider: &Actor,
    ) -> Result<Approval, ApprovalError> {
        self.approvals().approve(approval_of(waiting)?, decider).await
    }

    /// Rejects the call that is `waiting`.
    pub async fn reject(
        &self,
        waiting: &CallError,
        decider: &Actor,
        reason: &str,
    ) -> Result<Approval, ApprovalError> {
        self.approvals().reject(approval_of(waiting)?, decider, reason).await
    }

    /// The whole audit so far, oldest first.
    pub async fn audit(&self) -> Result<Vec<Record>, StoreError> {
        let mut query = AuditQuery { order: Order::OldestFirst, ..AuditQuery::default() };
        let mut records = Vec::new();
        loop {
            let page = self.0.store().audit().query(query.clone()).await?;
            records.extend(page.entries.into_iter().map(|entry| entry.record));
            query.after = page.next;
            if query.after.is_none() {
                return Ok(records);
            }
        }
    }

    /// What the audit says happened to one capability, oldest first.
    pub async fn events(&self, capability: &str) -> Result<Vec<Event>, StoreError> {
        Ok(self
            .audit()
            .await?
            .iter()
            .filter(|record| *record.capability == *capability)
            .map(|record| record.event)
            .collect())
    }
}

fn approval_of(error: &CallError) -> Result<&ApprovalId, ApprovalError> {
    error.waiting().map(|waiting| &waiting.approval_id).ok_or(ApprovalError::NotFound)
}
