//! The `parse`, `schema` and `result` stages: holding both directions to the contract.

use std::borrow::Cow;

use super::trail::Trail;
use super::{Failure, Issue, Success};
use crate::catalogue::Entry;
use crate::handler::{Input, Output};
use crate::schema::{self, MOST_ISSUES, ParseError, Parsed, Undecodable};
use crate::{Code, Error, Stage, Surface, contain, log};

/// What a developer does when serde and a type's schema disagree.
const DESCRIBE_IT: &str = "describe what serde really reads and writes there with `#[schemars(with = \"…\")]`, \
                           and derive `JsonSchema` from `capability_runtime::prelude`";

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
    let arguments = (schema.check(parsed, trail.call.surface().is_model_driven()))
        .map_err(|issues| invalid(with_rules_messages(entry, sent, issues), trail))?;
    let input = match decode(entry, &arguments.text, &[]).map_err(|panic| trail.explain(panic))? {
        Ok((input, issues)) if issues.is_empty() => input,
        Ok((_, issues)) => return Err(invalid(issues, trail)),
        Err(error) => return Err(undecodable(schema.undecodable(&error), entry, trail)),
    };

    for Issue { path, message } in &arguments.repairs {
        tracing::info!(?path, repair = ?message, "an argument was repaired");
    }
    trail.trace(|draft| draft.validated(sent, &arguments));
    if let Some(summary) = &entry.summary {
        trail.note(|record| record.summary = Some(summary.render(&schema.mask(&arguments.text))));
    }
    Ok((arguments.text, input))
}

/// Decodes arguments, and gives the issues of their types' `validator` and `garde` rules beyond the schema's `own`.
#[inline]
fn decode(
    entry: &Entry,
    arguments: &str,
    own: &[Issue],
) -> crate::Result<serde_json::Result<(Input, Vec<Issue>)>> {
    contain::now(|| {
        Ok(entry.handler.decode(arguments).map(|input| {
            let broken = entry.handler.broken_rules(&input);
            (input, entry.contract.input().broken_rules(arguments, broken, own))
        }))
    })
}

/// A type's own `Deserialize` can refuse more than its schema does. Only the developer can mend a wrong schema.
fn undecodable(
    Undecodable { issue, is_mismatch }: Undecodable,
    entry: &Entry,
    trail: &Trail,
) -> Failure {
    let cause = format!("serde refused arguments that fit the input schema: {}", issue.message);
    if is_mismatch {
        return trail.explain(Error::private(format!("{cause}; {DESCRIBE_IT}")));
    }
    log::warn(format_args!("call {} of {}: {cause}", trail.call.id(), entry.id));
    invalid(vec![issue], trail)
}

/// A bound that a schema states may come from a rule with a message of its own, which the caller should read.
fn with_rules_messages(entry: &Entry, sent: &str, own: Vec<Issue>) -> Vec<Issue> {
    match entry.contract.input().has_rules_to_ask(sent).then(|| decode(entry, sent, &own)) {
        Some(Ok(Ok((_, theirs)))) => theirs.into_iter().chain(own).take(MOST_ISSUES).collect(),
        _ => own,
    }
}

/// A result that breaks its contract is withheld. What is wrong with it could quote it, so only the log is told.
pub(crate) fn check_result(
    entry: &Entry,
    Output { json, content, broken }: Output,
    trail: &mut Trail,
) -> Result<Success, Failure> {
    trail.stage = Stage::Result;
    let (size, most) = (
        json.len() + content.iter().map(super::Content::size).sum::<usize>(),
        entry.max_output_bytes,
    );
    let fault = if size > most {
        format!("is {size} bytes, and `max_output_bytes` is {most}")
    } else if let Err(issues) = entry.contract.output().check_with_rules(&json, broken) {
        trail.trace(|draft| draft.breached(&issues));
        let issues: Vec<_> =
            issues.iter().map(|issue| format!("at `{}`, {}", issue.path, issue.message)).collect();
        let issues = issues.join("; ");
        // Why a result has no text has been logged where that was found.
        trail.log(&match json.is_empty() {
            true => "the result cannot be delivered".to_owned(),
            false => format!(
                "the result breaks the output schema: {issues}; mend the value, or {DESCRIBE_IT}"
            ),
        });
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
