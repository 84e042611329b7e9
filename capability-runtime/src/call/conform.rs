//! The `parse`, `schema` and `result` stages: holding both directions to the contract.

use std::borrow::Cow;

use super::trail::Trail;
use super::{Failure, Issue, Success};
use crate::catalogue::Entry;
use crate::handler::{Input, Output};
use crate::schema::{self, ParseError, Parsed};
use crate::{Code, Stage, Surface, contain};

/// The arguments as they were sent, if they are one unambiguous JSON value within the bounds.
pub(crate) fn parse<'a>(
    sent: Result<&'a str, &ParseError>,
    trail: &mut Trail,
) -> Result<(&'a str, Parsed<'a>), Failure> {
    trail.stage = Stage::Parse;
    let deepest = trail.call.core().catalogue.settings.max_input_depth;
    let unreadable = |error: &ParseError| match error {
        ParseError::TooDeep => trail.fail(
            Code::InputTooLarge,
            format!("The arguments are nested deeper than `max_input_depth`, {deepest}."),
        ),
        ParseError::Malformed(cause) => {
            trail.fail(Code::InputInvalid, format!("The arguments are not valid JSON: {cause}."))
        }
    };
    let sent = sent.map_err(unreadable)?;
    Ok((sent, schema::parse(sent, deepest).map_err(|error| unreadable(&error))?))
}

pub(crate) fn invalid(issues: Vec<Issue>, trail: &Trail) -> Failure {
    trail
        .fail(Code::InputInvalid, "The arguments do not match the input schema.")
        .with_issues(issues)
}

/// The validated arguments, as text and as the handler's own type.
pub(crate) fn check_arguments<'a>(
    entry: &Entry,
    sent: Result<&'a str, &ParseError>,
    trail: &mut Trail,
) -> Result<(Cow<'a, str>, Input), Failure> {
    let (sent, parsed) = parse(sent, trail)?;

    trail.stage = Stage::Schema;
    let schema = entry.contract.input();
    let invalid = |issues| invalid(issues, trail);
    let arguments =
        schema.check(parsed, trail.call.surface().is_model_driven()).map_err(invalid)?;
    let decoded = contain::now(|| Ok(entry.handler.decode(&arguments.text)))
        .map_err(|panic| trail.explain(panic))?;
    // A type's own `Deserialize` can refuse more than its schema does, in words that may quote the value.
    let input = decoded.map_err(|error| invalid(vec![schema.undecodable(&error)]))?;

    for Issue { path, message } in &arguments.repairs {
        tracing::info!(?path, repair = ?message, "an argument was repaired");
    }
    trail.trace(|draft| draft.validated(sent, &arguments));
    if let Some(summary) = &entry.summary {
        trail.note(|record| record.summary = Some(summary.render(&schema.mask(&arguments.text))));
    }
    Ok((arguments.text, input))
}

/// A result that breaks its contract is withheld. What is wrong with it could quote it, so only the log is told.
pub(crate) fn check_result(
    entry: &Entry,
    Output { json, content }: Output,
    trail: &mut Trail,
) -> Result<Success, Failure> {
    trail.stage = Stage::Result;
    let (size, most) = (
        json.len() + content.iter().map(super::Content::size).sum::<usize>(),
        entry.max_output_bytes,
    );
    let fault = if size > most {
        format!("is {size} bytes, and `max_output_bytes` is {most}")
    } else if let Err(issues) = entry.contract.output().check(&json) {
        trail.trace(|draft| draft.breached(&issues));
        let issues: Vec<_> =
            issues.iter().map(|issue| format!("at `{}`, {}", issue.path, issue.message)).collect();
        trail.log(&format_args!("the result breaks the output schema: {}", issues.join("; ")));
        "does not match the output schema".to_owned()
    } else {
        return Ok(Success {
            json,
            content,
            call_id: trail.call.id(),
            replayed: false,
            edited: false,
        });
    };
    let advice = if trail.in_doubt { " It took effect, so do not repeat it." } else { "" };
    let message =
        format!("The call was executed, but its result is withheld because it {fault}.{advice}");
    Err(Failure { executed: true, ..trail.fail(Code::OutputInvalid, message) })
}

pub(crate) fn withhold_secrets(entry: &Entry, surface: Surface, success: Success) -> Success {
    if surface.is_model_driven() {
        Success { json: entry.contract.output().redact(success.json), ..success }
    } else {
        success
    }
}
