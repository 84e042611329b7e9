//! Capabilities as the tools of a rig agent.

use std::sync::Arc;

use capability_runtime::{Contract, Invocation, Reply};
use rig::message::{
    DocumentSourceKind, Image, ImageMediaType, MimeType as _, ToolName, ToolResultContent,
};
use rig::tool::{DynamicTool, ToolErrorKind, ToolExecutionError, ToolOutput};

use super::wire::{Part, parts};
use super::{Conversation, projection};

impl Conversation {
    /// The tools for `AgentBuilder::dynamic_tools`. The audit records `model` as each call's selector.
    ///
    /// rig runs the loop and gives a tool no call id, so a repeated call is a new one. A gated call answers
    /// `approval_required`, and runs when the model repeats it after the person has decided.
    pub fn rig_tools(&self, model: impl Into<Arc<str>>) -> Vec<DynamicTool> {
        let model = model.into();
        self.listed().into_iter().filter_map(|contract| self.rig_tool(contract, &model)).collect()
    }

    fn rig_tool(&self, contract: &Contract, model: &Arc<str>) -> Option<DynamicTool> {
        let mut schema = projection::plain(contract.input().stable());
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
