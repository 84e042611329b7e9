//! Each provider's definitions, calls and results.

mod anthropic;
mod chat;
mod gemini;
mod part;
mod responses;

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{Members, read};
use super::turn::Answer;
use super::{Provider, TurnError};
pub(super) use part::{Part, json_of, parts};

/// What a model's response asks for.
pub(super) struct Response<'a> {
    pub id: Option<String>,
    pub model: Option<String>,
    pub calls: Vec<ToolCall<'a>>,
}

/// One call, however broken: the provider still expects a result for it.
pub(super) struct ToolCall<'a> {
    pub id: Option<String>,
    pub name: String,
    pub arguments: Cow<'a, str>,
    /// The response ended inside this call, so even arguments that parse may be only a part of it. Or the
    /// provider disowned the response.
    pub is_cut_short: bool,
}

/// How a response ended.
#[derive(Clone, Copy)]
enum Ending {
    /// The model stopped by itself.
    Whole,
    /// It ran out of room, or does not say that it ended, as when a stream broke off.
    Truncated,
    /// The provider refused, filtered or failed it. The application may well discard it and ask again.
    Disowned,
}

impl Ending {
    /// Whether a call must not run.
    fn spoils(self, is_last: bool) -> bool {
        match self {
            Self::Whole => false,
            Self::Truncated => is_last,
            Self::Disowned => true,
        }
    }
}

pub(super) fn definition(
    provider: Provider,
    name: &str,
    description: &str,
    schema: Value,
    strict: bool,
) -> Value {
    match provider {
        Provider::OpenAiChat => chat::definition(name, description, schema, strict),
        Provider::OpenAiResponses => responses::definition(name, description, schema, strict),
        Provider::Anthropic => anthropic::definition(name, description, schema, strict),
        Provider::Gemini => gemini::definition(name, description, schema),
    }
}

pub(super) fn response(provider: Provider, text: &str) -> Result<Response<'_>, TurnError> {
    let unreadable = |reason| TurnError::Unreadable { provider, reason };
    let body: &RawValue =
        serde_json::from_str(text).map_err(|error| unreadable(error.to_string()))?;
    let body = Members::of(body);
    let response = match provider {
        _ if body.get("error").is_some() => Err("it reports an error".to_owned()),
        Provider::OpenAiChat => chat::response(&body),
        Provider::OpenAiResponses => responses::response(&body),
        Provider::Anthropic => anthropic::response(&body),
        Provider::Gemini => gemini::response(&body),
    };
    response.map_err(unreadable)
}

/// The messages that carry a turn's results.
pub(super) fn messages(provider: Provider, answers: &[Answer]) -> Vec<Value> {
    match provider {
        _ if answers.is_empty() => Vec::new(),
        Provider::OpenAiChat => chat::messages(answers),
        Provider::OpenAiResponses => answers.iter().map(responses::item).collect(),
        Provider::Anthropic => vec![anthropic::message(answers)],
        Provider::Gemini => vec![gemini::message(answers)],
    }
}

fn list<'a>(parent: &Members<'a>, name: &str) -> Result<Vec<Members<'a>>, String> {
    let items = parent.array(name).ok_or_else(|| format!("it has no `{name}` array"))?;
    Ok(items.into_iter().map(Members::of).collect())
}

/// A list that the provider leaves out when it is empty.
fn optional_list<'a>(parent: &Members<'a>, name: &str) -> Result<Vec<Members<'a>>, String> {
    parent.get(name).map_or_else(|| Ok(Vec::new()), |_| list(parent, name))
}

/// Running the calls of an alternative that the application then discards would be an effect that no one asked for.
fn only<'a>(mut alternatives: Vec<Members<'a>>, name: &str) -> Result<Members<'a>, String> {
    match alternatives.len() {
        0 | 1 => Ok(alternatives.pop().unwrap_or_default()),
        count => {
            Err(format!("it has {count} `{name}`; keep only the one that joins the conversation"))
        }
    }
}

/// A call's name, with its group if it has one. Capabilities are in none, so such a call never reaches one.
fn name_in(group: Option<String>, call: &Members<'_>) -> String {
    let name = call.string("name").unwrap_or_default();
    group
        .filter(|group| !group.is_empty())
        .map_or_else(|| name.clone(), |group| format!("{group}.{name}"))
}

/// Arguments that are a JSON value in the message.
fn inline(arguments: Option<&RawValue>) -> Cow<'_, str> {
    arguments.map_or("", RawValue::get).into()
}

/// Arguments that are JSON text in a string. Anything else there is judged as it stands.
fn quoted(arguments: Option<&RawValue>) -> Cow<'_, str> {
    arguments.and_then(read).map_or_else(|| inline(arguments), Cow::Owned)
}

/// Content in the form that three providers share: a string if it is one text, and otherwise a list of blocks.
fn content(mut blocks: Vec<Value>) -> Value {
    match &mut blocks[..] {
        [only] => only["text"].take(),
        _ => blocks.into(),
    }
}
