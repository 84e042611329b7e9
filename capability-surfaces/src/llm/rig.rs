//! Capabilities as the tools of a rig agent.

use std::sync::Arc;

use capability_runtime::{Contract, Invocation, Reply};
use rig::AgentBuilder;
use rig::agent::{
    AgentHook, DispatchAction, DispatchEvent, HookContext, ModelTurnAction, ModelTurnFinished,
    WithBuilderTools,
};
use rig::completion::FinishReason;
use rig::message::{
    AssistantContent, CallId, DocumentSourceKind, Image, ImageMediaType, MimeType as _, ToolName,
    ToolResultContent,
};
use rig::tool::{DynamicTool, ToolErrorKind, ToolExecutionError, ToolOutput};

use super::conversation::{UNFINISHED, as_cut_short};
use super::wire::{Part, json_of, parts};
use super::{Conversation, projection};

impl Conversation {
    /// Gives an agent this conversation's tools, and keeps it from running a call that its model did not finish.
    /// The audit records `model` as each call's selector.
    ///
    /// rig runs the loop and gives a tool no call id, so a repeated call is a new one. A gated call answers
    /// `approval_required`, and runs when the model repeats it after the person has decided.
    pub fn rig_agent(
        &self,
        agent: AgentBuilder,
        model: impl Into<Arc<str>>,
    ) -> AgentBuilder<WithBuilderTools> {
        let model = model.into();
        let tools = self.rig_tools(Arc::clone(&model));
        agent.add_hook(RefuseCutCalls { conversation: self.clone(), model }).dynamic_tools(tools)
    }

    /// The tools alone, for a loop of your own. A tool cannot see how its model's response ended, so that loop
    /// must not run the call that a response ended in. [`rig_agent`](Self::rig_agent) sees to that.
    pub fn rig_tools(&self, model: impl Into<Arc<str>>) -> Vec<DynamicTool> {
        let model = model.into();
        self.listed().into_iter().filter_map(|contract| self.rig_tool(contract, &model)).collect()
    }

    fn rig_tool(&self, contract: &Contract, model: &Arc<str>) -> Option<DynamicTool> {
        let mut schema = projection::portable(contract.input().stable());
        schema.sort_all_objects();
        let caller = Arc::new((self.clone(), contract.tool_name().to_owned(), Arc::clone(model)));
        // rig refuses only an empty name, which no contract has.
        let name = ToolName::new(contract.tool_name()).ok()?;
        Some(DynamicTool::new(name, &contract.terms().description, schema, move |arguments| {
            let caller = Arc::clone(&caller);
            Box::pin(async move {
                let (conversation, name, model) = &*caller;
                let invocation =
                    Invocation::with_value(conversation.actor.clone(), name, arguments);
                output(&conversation.send(Some(model), invocation).await)
            })
        }))
    }
}

/// rig fails a response that was filtered or has no finish reason. At a token limit it runs the last call if the
/// arguments parse, and it reads none at all as `{}`.
struct RefuseCutCalls {
    conversation: Conversation,
    model: Arc<str>,
}

/// The calls of a run's latest response that may be only a part of what the model meant.
#[derive(Clone)]
struct CutCalls(Vec<CallId>);

impl AgentHook for RefuseCutCalls {
    async fn on_model_turn_finished(
        &self,
        context: &HookContext,
        turn: ModelTurnFinished<'_>,
    ) -> ModelTurnAction {
        let is_cut = matches!(turn.finish_reason, Some(FinishReason::Length) | None);
        let calls = turn.content.iter().rev().filter_map(|part| match part {
            AssistantContent::ToolCall(call) if is_cut => Some(call),
            _ => None,
        });
        // A stream may name several calls before it sends the arguments of any.
        let cut = calls
            .enumerate()
            .filter(|(from_last, call)| *from_last == 0 || call.function.arguments.is_empty());
        context.scratchpad().insert(CutCalls(cut.map(|(_, call)| call.id.clone()).collect()));
        ModelTurnAction::Continue
    }

    async fn on_dispatch(&self, context: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        let Self { conversation, model } = self;
        if let Some(CutCalls(cut)) = context.scratchpad().get()
            && event.call_id.is_some_and(|id| cut.contains(id))
            && let Some(name) = event.tool_name()
            && conversation.contract(name).is_some()
        {
            let invocation = Invocation::new(conversation.actor.clone(), name, UNFINISHED);
            let refusal = as_cut_short(conversation.send(Some(model), invocation).await);
            return DispatchAction::skip(json_of(&refusal));
        }
        DispatchAction::Proceed
    }
}

fn output(reply: &Reply) -> Result<ToolOutput, ToolExecutionError> {
    let output = ToolOutput::content(parts(reply).into_iter().map(content).collect())?;
    match reply {
        Ok(_) => Ok(output),
        Err(error) => Err(ToolExecutionError::new(ToolErrorKind::Other, error.to_string())
            .with_code(error.code().map_or("approval_required", |code| code.as_str()))
            .with_model_output(output)
            .with_source(error.clone())),
    }
}

fn content(part: Part) -> ToolResultContent {
    match part {
        Part::Text(text) => ToolResultContent::text(text),
        Part::Media(media) => match ImageMediaType::from_mime_type(&media.mime_type) {
            None => ToolResultContent::text(media.left_out()),
            media_type => ToolResultContent::Image(Image {
                data: DocumentSourceKind::Base64(media.base64),
                media_type,
                ..Image::default()
            }),
        },
    }
}
