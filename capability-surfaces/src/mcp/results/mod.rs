//! Every `tools/list` and `tools/call` result, for the fast lane and for rmcp's handler alike.

mod content;
mod list;

use capability_runtime::approval::ApprovalId;
use capability_runtime::call::{CallError, Reply, Success};
use capability_runtime::{Code, Content};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResponse, CallToolResult, ContentBlock, ElicitRequest, InputRequest,
    InputRequiredResult, MetaObject, RequestId, ServerJsonRpcMessage,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub(super) use self::content::fit_content;
pub(super) use self::list::{Lists, Page};
use super::definition::WRAPPER;
use super::tools::Era;
use super::{question, verbatim};

/// What a `tools/call` is answered with.
pub(super) enum Answer {
    Complete(Complete),
    /// The client is to put a question to its user and send the call again with the reply.
    InputRequired(Box<InputRequiredResult>),
    Error(Box<ErrorData>),
}

pub(super) struct Complete {
    reply: Reply,
    era: Era,
    /// Whether the tool's output schema was listed inside an object.
    wrapped: bool,
}

impl Answer {
    pub(super) fn of(mut reply: Reply, era: Era, wrapped: bool) -> Self {
        match &mut reply {
            Ok(Success { json, .. }) => {
                // A `RawValue` in an output keeps its line breaks, and one would end the message early.
                if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_some() {
                    *json = json.replace(['\n', '\r'], " ");
                }
            }
            Err(error @ CallError::Failed(_)) if error.code() == Some(Code::NotFound) => {
                let message = error.failure().map(|failure| failure.message.clone());
                let data = serde_json::to_value(&*error).ok();
                return Self::Error(
                    ErrorData::invalid_params(message.unwrap_or_default(), data).into(),
                );
            }
            Err(_) => {}
        }
        Self::Complete(Complete { reply, era, wrapped })
    }

    pub(super) fn asking(request: ElicitRequest, about: &ApprovalId) -> Self {
        let requests = [(question::KEY.to_owned(), InputRequest::Elicitation(request))];
        let result = InputRequiredResult::new(Some(requests.into()), Some(about.to_string()));
        Self::InputRequired(result.into())
    }

    /// Writes the whole JSON-RPC response.
    pub(super) fn write(self, id: &RequestId, out: &mut Vec<u8>) {
        match self {
            Self::Complete(complete) => {
                out.reserve(complete.reply.as_ref().map_or(0, |ok| ok.json.len() * 9 / 4) + 192);
                open_response(id, out);
                complete.write(out);
                out.push(b'}');
            }
            Self::InputRequired(result) => {
                open_response(id, out);
                write_json(out, &result);
                out.push(b'}');
            }
            Self::Error(error) => write_error(*error, Some(id.clone()), out),
        }
    }

    pub(super) fn into_rmcp(self) -> Result<CallToolResponse, ErrorData> {
        match self {
            Self::Complete(complete) => complete.to_rmcp().map(Into::into),
            Self::InputRequired(result) => Ok((*result).into()),
            Self::Error(error) => Err(*error),
        }
    }
}

impl Complete {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(match self.era {
            Era::Modern => br#"{"resultType":"complete","content":[{"type":"text","text":"#,
            Era::Legacy => br#"{"content":[{"type":"text","text":"#,
        });
        match &self.reply {
            Ok(success) => write_success(success, self.wrapped, out),
            Err(error) => {
                write_json(out, &error.to_json());
                out.extend_from_slice(br#"}],"isError":true}"#);
            }
        }
    }

    /// Reads the lane's text back, so that the shape of a result is written down once.
    fn to_rmcp(&self) -> Result<CallToolResult, ErrorData> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Written<'a> {
            content: Vec<ContentBlock>,
            #[serde(borrow, default, deserialize_with = "super::arguments::present")]
            structured_content: Option<&'a RawValue>,
            is_error: bool,
            #[serde(rename = "_meta")]
            meta: Option<MetaObject>,
        }
        let mut text = Vec::new();
        self.write(&mut text);
        let written: Written = serde_json::from_slice(&text)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let mut result = CallToolResult::success(written.content);
        result.is_error = Some(written.is_error);
        result.meta = written.meta;
        result.structured_content =
            written.structured_content.map(|raw| verbatim::enclose(raw.get()));
        Ok(result)
    }
}

fn write_success(success: &Success, wrapped: bool, out: &mut Vec<u8>) {
    let wrapper = wrapped.then(|| format!(r#"{{"{WRAPPER}":{}}}"#, success.json));
    let structured = wrapper.as_ref().unwrap_or(&success.json);
    if success.json.starts_with('"') {
        // The model reads a string as the text that it is, and its JSON is already the block's `text`.
        out.extend_from_slice(success.json.as_bytes());
    } else {
        json_escape_simd::escape_into(structured, out);
    }
    out.push(b'}');
    // A model reads the content, and a program reads `_meta`, so both are told.
    for note in success.notes() {
        out.push(b',');
        write_json(out, &Content::text(note));
    }
    for block in &success.content {
        out.push(b',');
        write_json(out, block);
    }
    out.extend_from_slice(br#"],"structuredContent":"#);
    out.extend_from_slice(structured.as_bytes());
    if success.edited || success.replayed {
        out.extend_from_slice(br#","_meta":"#);
        let (edited, replayed) = (success.edited, success.replayed);
        write_json(
            out,
            &serde_json::json!({"capability/edited": edited, "capability/replayed": replayed}),
        );
    }
    out.extend_from_slice(br#","isError":false}"#);
}

fn open_response(id: &RequestId, out: &mut Vec<u8>) {
    out.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
    write_json(out, id);
    out.extend_from_slice(br#","result":"#);
}

pub(super) fn write_error(error: ErrorData, id: Option<RequestId>, out: &mut Vec<u8>) {
    write_json(out, &ServerJsonRpcMessage::error(error, id));
}

/// Writes a value of this module's own making, all of which serialize.
pub(super) fn write_json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    let written = serde_json::to_writer(out, value);
    debug_assert!(written.is_ok(), "{written:?}");
}
