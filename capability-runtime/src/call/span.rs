//! A `tracing` span for each call, named as OpenTelemetry's conventions for tool execution ask.

use tracing::Span;
use tracing::field::{Empty, display};

use super::{Call, CallError, Reply};
use crate::Surface;

pub(crate) fn open(tool: &str, surface: Surface) -> Span {
    tracing::info_span!(
        "execute_tool",
        otel.name = %format_args!("execute_tool {tool}"),
        otel.kind = "internal",
        otel.status_code = Empty,
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = tool,
        "gen_ai.tool.type" = "function",
        gen_ai.tool.call.id = Empty,
        "error.type" = Empty,
        capability.surface = surface.as_str(),
        capability.stage = Empty,
    )
}

pub(crate) fn close(span: &Span, call: &Call, reply: &Reply) {
    if span.is_disabled() {
        return;
    }
    span.record("gen_ai.tool.call.id", display(call.id()));
    if let Err(error) = reply {
        span.record("capability.stage", error.stage().as_str());
    }
    if let Err(CallError::Failed(failure)) = reply {
        span.record("error.type", failure.code.as_str()).record("otel.status_code", "error");
    }
}
