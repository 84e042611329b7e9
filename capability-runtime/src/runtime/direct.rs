//! Typed calls.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Gateway;
use crate::call::{CallError, Failure, Invocation};
use crate::schema::Layout;
use crate::{Actor, Capability, Code, Stage, declare, log};

/// Calls capabilities by their Rust names, as one actor, through the whole call path.
#[derive(Clone, Debug)]
pub struct Direct {
    gateway: Gateway,
    actor: Actor,
}

impl Direct {
    pub(crate) fn new(gateway: Gateway, actor: Actor) -> Self {
        Self { gateway, actor }
    }

    /// Calls `C`. Its input is `()` if it has no plain parameter, the parameter if it has one, and a tuple if it has more.
    pub async fn call<C>(&self, input: C::Input) -> Result<C::Output, CallError>
    where
        C: Capability<Input: Serialize, Output: DeserializeOwned>,
    {
        self.call_once::<C>("", input).await
    }

    /// Calls `C` unless this actor has already done so with the idempotency `key`, and then returns that answer.
    pub async fn call_once<C>(&self, key: &str, input: C::Input) -> Result<C::Output, CallError>
    where
        C: Capability<Input: Serialize, Output: DeserializeOwned>,
    {
        let declaration = C::declaration();
        // A capability from a crate that was not admitted must not reach another that has its id.
        let entry = self.gateway.core.catalogue.declared(declaration);
        let name = entry.map_or("", |entry| entry.contract.tool_name());
        let layout = entry.map_or(Layout::Whole, |entry| entry.contract.input().layout());
        let arguments = declare::encode(&input, declaration, layout).map_err(|error| {
            Failure::new(
                Code::InputInvalid,
                Stage::Parse,
                format!("The input cannot be serialized: {error}."),
            )
        })?;

        let mut invocation = Invocation::new(self.actor.clone(), name, arguments);
        invocation.key = Some(key.into()).filter(|_| !key.is_empty());
        let success = self.gateway.call(invocation).await?;
        success.parse().map_err(|error| {
            log::error(format_args!(
                "the result of call {} does not deserialize: {error}",
                success.call_id
            ));
            let message =
                "The call was executed, but its result does not deserialize as the output type.";
            Failure {
                executed: true,
                call_id: Some(success.call_id),
                ..Failure::new(Code::OutputInvalid, Stage::Result, message)
            }
            .into()
        })
    }
}
