//! An approver's changes to an input in which secrets were masked.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{Approval, Proposal};
use crate::call::Failure;
use crate::view::Views;
use crate::{Code, Stage, Surface, fields, schema};

/// Puts back each secret that the approver left as it was shown, so that the mask never runs as the value.
pub(super) fn keep_secrets<'a>(
    edited: &'a str,
    requested: &Proposal,
) -> Result<Cow<'a, str>, Failure> {
    // Text that is not JSON is left for the `parse` stage to explain.
    if requested.shown == requested.arguments
        || schema::parse(edited, crate::catalogue::DEEPEST_INPUT).is_err()
    {
        return Ok(edited.into());
    }
    let restored = restore(&schema::canonical(edited), &requested.shown, &requested.arguments);
    let mask = format!("\"{}\"", schema::MASK);
    if restored.matches(&mask).count() > requested.arguments.matches(&mask).count() {
        let message = "A masked secret was moved, or its list was changed. Enter the secret again.";
        return Err(Failure::new(Code::InputInvalid, Stage::Schema, message));
    }
    Ok(restored.into())
}

/// All three are canonical. A changed list is not searched, since a secret could land in another item.
fn restore(edited: &str, shown: &str, original: &str) -> String {
    if edited == shown {
        return original.to_owned();
    }
    let fields = |object| serde_json::from_str::<BTreeMap<String, &RawValue>>(object);
    let (Ok(edited_fields), Ok(shown), Ok(original)) =
        (fields(edited), fields(shown), fields(original))
    else {
        return edited.to_owned();
    };
    let members: Vec<_> = (edited_fields.iter())
        .map(|(name, value)| {
            let value = match (shown.get(name), original.get(name)) {
                (Some(shown), Some(original)) => restore(value.get(), shown.get(), original.get()),
                _ => value.get().to_owned(),
            };
            format!("{}:{value}", serde_json::Value::from(name.as_str()))
        })
        .collect();
    format!("{{{}}}", members.join(","))
}

/// An approval binds the values that were on screen, so an edit cannot aim the call at something else.
pub(super) fn keep_bound_values(
    views: &Views,
    approval: &Approval,
    edited: &Proposal,
) -> Result<(), Failure> {
    if approval.surface != Surface::Contextual {
        return Ok(());
    }
    let (before, after) = (&approval.requested.arguments, &edited.arguments);
    let mut keys = views.references(&approval.capability).flat_map(|(_, it)| it.bound_keys());
    keys.find(|key| fields::get(before, key) != fields::get(after, key)).map_or(Ok(()), |key| {
        let message = format!("`{key}` came from what was on screen, and cannot be edited.");
        Err(Failure::new(Code::InputInvalid, Stage::Schema, message))
    })
}

pub(super) fn needs_review() -> Failure {
    Failure::new(
        Code::PolicyDenied,
        Stage::Policy,
        "The edited input needs a review. Reject this call and ask for that one.",
    )
}
