//! Lists one actor's tools, and runs the calls of a model's turn.

use std::borrow::Cow;
use std::sync::Arc;

use capability_runtime::view::Session;
use capability_runtime::{
    Actor, CallError, Code, Contract, Digest, Invocation, Reply, Scope, Stage, schema,
};
use futures_util::{StreamExt as _, stream};
use serde_json::json;
use serde_json::value::RawValue;

use super::screen::Screen;
use super::turn::Answer;
use super::wire::{self, Response, ToolCall};
use super::{Provider, Toolbox, Turn, TurnError, definition};

/// How many reads of one turn run at once.
const READS_AT_ONCE: usize = 8;

/// Stands in for arguments that were cut short, so that the call path refuses and records the call
/// at `parse`, after it has decided whether the tool exists for this actor.
pub(super) const UNFINISHED: &str = "{";

/// A model working for one actor. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Conversation {
    toolbox: Toolbox,
    pub(super) actor: Actor,
    id: Arc<str>,
    scope: Scope,
    screen: Option<Arc<Screen>>,
}

/// A call that is ready for the gateway.
struct Step<'a> {
    call: &'a ToolCall<'a>,
    contract: Option<&'a Contract>,
    /// A read has none.
    key: Option<String>,
}

impl Conversation {
    pub(super) fn new(toolbox: Toolbox, actor: Actor, id: Arc<str>) -> Self {
        Self { toolbox, actor, id, scope: Scope::all(), screen: None }
    }

    /// Lists only the tools within `scope`. It narrows what the model is shown, and is never authority.
    #[must_use]
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Adds the tools of the views that are mounted in `session` now. Only the session's own actor gets any.
    ///
    /// Call it before each request to the model, and answer the response with the same conversation. A call
    /// is then `STALE` if its view has since been replaced or has moved to another row.
    #[must_use]
    pub fn session(self, session: &Session) -> Self {
        let screen = Screen::of(self.toolbox.gateway(), &self.actor, session);
        Self { screen: Some(Arc::new(screen)), ..self }
    }

    /// What [`session`](Self::session) found, for the model: each view's instances, bound values, and reasons
    /// why a tool is unavailable. Put it after the history, so that the cached part of the prompt stays the same.
    pub fn on_screen(&self) -> Option<String> {
        Some(self.screen.as_ref()?.report(self.toolbox.gateway(), &self.scope))
    }

    /// The JSON array for a request's `tools`, or for Gemini's `functionDeclarations`.
    ///
    /// The same tools always give the same bytes, so a provider's prompt cache holds.
    pub fn tools(&self, provider: Provider) -> Box<RawValue> {
        let listed = self.listed().into_iter();
        let tools: Vec<_> =
            listed.map(|contract| self.toolbox.definition(provider, contract)).collect();
        definition::list(provider, &tools)
    }

    /// Runs the calls in `response`, which is the whole body that the provider sent.
    ///
    /// Reads that stand together run together. Any other call runs alone, after those before it. A call
    /// that waits for a person holds up nothing else.
    ///
    /// `position` is the response's place in the conversation, such as the length of the history before it.
    /// The same response at the same position is a repeat, whose writes give their stored results. Ids alone
    /// could not tell: some providers send none, and others reuse them.
    ///
    /// # Errors
    ///
    /// If `response` is not one whole response from `provider`. Nothing has run.
    pub async fn answer(
        &self,
        provider: Provider,
        position: usize,
        response: &str,
    ) -> Result<Turn, TurnError> {
        let response = wire::response(provider, response)?;
        let model = response.model.as_deref().map(Arc::from);
        let mut replies = Vec::with_capacity(response.calls.len());
        let steps = self.steps(position, &response);
        for together in steps.chunk_by(|one, next| one.key.is_none() && next.key.is_none()) {
            replies.extend(self.run_together(provider, model.as_ref(), together).await);
        }
        let answers = response.calls.into_iter().zip(replies);
        Ok(Turn {
            provider,
            conversation: self.id.to_string(),
            actor: self.actor.id().to_owned(),
            model: response.model,
            answers: answers
                .map(|(ToolCall { id, name, .. }, reply)| Answer { id, name, reply })
                .collect(),
        })
    }

    /// Sends each waiting call of `turn` down the call path again, in order, and leaves the others as they are.
    ///
    /// An approved call runs, a rejected or expired one gets its error, and an undecided one goes on waiting.
    /// Make the conversation with the actor as they are now, so that a role that they have lost counts.
    ///
    /// # Errors
    ///
    /// If the turn is not this conversation's. Nothing has run.
    pub async fn resume(&self, turn: &mut Turn) -> Result<(), TurnError> {
        if turn.conversation != *self.id || turn.actor != self.actor.id() {
            return Err(TurnError::Foreign);
        }
        for Answer { reply, .. } in &mut turn.answers {
            if let Err(CallError::ApprovalRequired(waiting)) = reply {
                let (model, run) =
                    (turn.model.as_deref().map(Arc::from), Some(Arc::clone(&self.id)));
                let gateway = self.toolbox.gateway();
                *reply = gateway
                    .resume_in_run(self.actor.clone(), &waiting.approval_id, model, run)
                    .await;
            }
        }
        Ok(())
    }

    /// What the model is offered. Every form of listing starts here.
    pub(super) fn listed(&self) -> Vec<&Contract> {
        let gateway = self.toolbox.gateway();
        let mut listed = gateway.list(&self.actor, &self.scope);
        listed.extend(self.screen.iter().flat_map(|screen| screen.tools(gateway, &self.scope)));
        listed
    }

    /// The contract that a call of `name` would meet, if the actor may reach it.
    pub(super) fn contract(&self, name: &str) -> Option<&Contract> {
        let gateway = self.toolbox.gateway();
        gateway.contract(name).or_else(|| gateway.view_tool(name))
    }

    /// Every call goes to the gateway from here. The model is only its selector.
    pub(super) async fn send(&self, model: Option<&Arc<str>>, invocation: Invocation<'_>) -> Reply {
        let mut invocation = invocation.run(Arc::clone(&self.id));
        if let Some(model) = model {
            invocation = invocation.selector(Arc::clone(model));
        }
        if let Some(screen) = &self.screen {
            invocation = invocation.aim(screen.aim.clone());
        }
        self.toolbox.gateway().call(invocation).await
    }

    fn steps<'a>(&'a self, position: usize, response: &'a Response<'a>) -> Vec<Step<'a>> {
        let mut turn = None;
        let steps = response.calls.iter().enumerate().map(|(place, call)| {
            let contract = self.contract(&call.name);
            let is_read = contract.is_some_and(|contract| contract.side_effect().is_read_only());
            let key = (!is_read).then(|| {
                format!("{}/{place}", turn.get_or_insert_with(|| self.identify(position, response)))
            });
            Step { call, contract, key }
        });
        steps.collect()
    }

    /// Names a turn by where it stands and all that it asks for. It is the same however the response was
    /// stored and written out again, and the runtime ties each key to the actor.
    fn identify(&self, position: usize, response: &Response<'_>) -> Digest {
        let calls = response.calls.iter().map(|ToolCall { id, name, arguments, .. }| {
            let is_readable = arguments.len() <= self.toolbox.gateway().max_input_bytes()
                && schema::parse(arguments, usize::MAX).is_ok();
            json!([id, name, is_readable.then(|| schema::canonical(arguments))])
        });
        let turn = json!([&*self.id, position, response.id, calls.collect::<Vec<_>>()]);
        Digest::of(turn.to_string().as_bytes())
    }

    async fn run_together(
        &self,
        provider: Provider,
        model: Option<&Arc<str>>,
        steps: &[Step<'_>],
    ) -> Vec<Reply> {
        let runs = (0..steps.len())
            .map(|at| async move { (at, self.run(provider, model, &steps[at]).await) });
        let mut ended: Vec<_> = stream::iter(runs).buffer_unordered(READS_AT_ONCE).collect().await;
        ended.sort_unstable_by_key(|(at, _)| *at);

        let mut replies = Vec::with_capacity(steps.len());
        for (step, (_, reply)) in steps.iter().zip(ended) {
            // It was this loop, and not the model, that chose to pass a `concurrency_limit`.
            let again = steps.len() > 1 && is_crowded_out(&reply);
            replies.push(if again { self.run(provider, model, step).await } else { reply });
        }
        replies
    }

    async fn run(&self, provider: Provider, model: Option<&Arc<str>>, step: &Step<'_>) -> Reply {
        let mut invocation =
            Invocation::new(self.actor.clone(), &*step.call.name, self.arguments(provider, step));
        if let Some(key) = &step.key {
            invocation = invocation.idempotency_key(key);
        }
        let reply = self.send(model, invocation).await;
        if step.call.is_cut_short { as_cut_short(reply) } else { reply }
    }

    fn arguments<'a>(&self, provider: Provider, step: &Step<'a>) -> Cow<'a, str> {
        let sent = &*step.call.arguments;
        if step.call.is_cut_short {
            return UNFINISHED.into();
        }
        // Arguments that are too large are refused as sent, unread.
        let contract =
            step.contract.filter(|_| sent.len() <= self.toolbox.gateway().max_input_bytes());
        let inverted =
            contract.and_then(|it| self.toolbox.definition(provider, it).inverse()?.apply(sent));
        inverted.map_or(sent.into(), Cow::Owned)
    }
}

/// The answer to [`UNFINISHED`] arguments, with their real fault in place of the parser's complaint.
pub(super) fn as_cut_short(mut reply: Reply) -> Reply {
    if let Err(CallError::Failed(failure)) = &mut reply
        && failure.stage == Stage::Parse
    {
        "Your response ended before this call was complete, or the provider stopped it, so it did not run."
            .clone_into(&mut failure.message);
    }
    reply
}

/// Whether a call was refused for the number running beside it. A refusal over a rate says how long to wait.
fn is_crowded_out(reply: &Reply) -> bool {
    reply.as_ref().err().and_then(CallError::failure).is_some_and(|failure| {
        (failure.code, failure.stage, failure.retry_after_ms)
            == (Code::RateLimited, Stage::Limit, None)
    })
}
