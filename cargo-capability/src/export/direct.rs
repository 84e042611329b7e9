//! The types of the `direct` routes, which the OpenAPI and TypeScript exports both describe.

use std::collections::BTreeMap;

use anyhow::Result;
use capability_runtime::approval::Status;
use capability_runtime::call::Retry;
use capability_runtime::manifest::{Entry, Manifest};
use capability_runtime::{Code, Gate, Risk, SideEffect, Stage, Surface};
use serde_json::{Value, json};

use super::definitions::{Definitions, reference};

/// What an application serves on `direct`.
pub struct Api<'a> {
    pub operations: Vec<Operation<'a>>,
    pub definitions: Definitions,
}

/// A capability, with the names of its two schemas.
pub struct Operation<'a> {
    pub entry: &'a Entry,
    pub input: String,
    pub output: String,
}

impl<'a> Api<'a> {
    pub fn of(manifest: &'a Manifest) -> Result<Self> {
        let mut definitions = Definitions::from(common_types());
        let mut operations = Vec::new();
        for entry in
            manifest.capabilities.iter().filter(|entry| entry.is_listed_on(Surface::Direct))
        {
            let input = definitions.add(&format!("{} input", entry.id), &entry.input)?;
            let output = definitions.add(&format!("{} output", entry.id), &entry.output)?;
            operations.push(Operation { entry, input, output });
        }
        Ok(Self { operations, definitions })
    }
}

/// What every application answers with. The `exports` suite holds a running server to these.
fn common_types() -> BTreeMap<String, Value> {
    let codes = Code::ALL.iter().map(|code| code.as_str()).chain(["UNAUTHENTICATED", "FORBIDDEN"]);
    let (text, flag) = (json!({"type": "string"}), json!({"type": "boolean"}));
    let text_or_null = json!({"type": ["string", "null"]});
    let time = json!({"type": "string", "format": "date-time"});

    let issue =
        json!({"path": {"type": "string", "description": "A JSON Pointer."}, "message": text});
    let failure = json!({
        "status": {"const": "error"},
        "code": {"enum": codes.collect::<Vec<_>>()},
        "stage": {"enum": Stage::ALL},
        "message": text,
        "retry": {"enum": Retry::ALL},
        "issues?": {"type": "array", "items": object("One thing wrong with the input.", issue)},
        "retry_after_ms?": {"type": "number"},
        "executed?": {"type": "boolean", "description": "The handler ran, although there is no result."},
        "replayed?": {"type": "boolean", "description": "This is the stored answer of an earlier run."},
        "call_id?": text,
    });
    let waiting = json!({
        "status": {"const": "approval_required"},
        "approval_id": text, "gate": {"enum": Gate::ALL}, "summary": text, "expires_at": time,
        "message": text, "url?": text,
    });
    let listed = json!({
        "id": text, "title": text_or_null, "description": text,
        "side_effect": {"enum": SideEffect::ALL}, "risk": {"enum": Risk::ALL},
    });
    let overview = json!({
        "id": text, "capability": text, "requester": text, "surface": {"enum": Surface::ALL},
        "gate": {"enum": Gate::ALL}, "status": {"enum": Status::ALL}, "summary": text,
        "preview": text_or_null, "reasons": {"type": "array", "items": text},
        "created_at": time, "expires_at": time,
    });
    let decided = json!({"by": text, "at": time, "as_operator": flag, "reason": text_or_null});
    let detail = json!({
        "arguments": {"type": ["object", "null"], "description": "What would run, with secrets masked."},
        "edited_from": {"type": ["object", "null"], "description": "What was asked for, if it was edited."},
        "decided": {"anyOf": [object("A person's decision.", decided), {"type": "null"}]},
        "may_decide": flag,
    });
    let detail = [reference("ApprovalOverview"), object("What the inbox leaves out.", detail)];

    let types = [
        ("Failure", object("A refusal or a failure.", failure)),
        ("Waiting", object("A call that has not run, and waits for a person.", waiting)),
        ("Listed", object("A capability that the signed-in person may call.", listed)),
        ("ApprovalOverview", object("A request for a person's authority.", overview)),
        ("Approval", json!({"description": "An approval with its arguments.", "allOf": detail})),
    ];
    types.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect()
}

/// The schema of an object with these `members`. Those whose names end in `?` are optional.
pub fn object(description: &str, members: Value) -> Value {
    let members: BTreeMap<_, _> = members.as_object().into_iter().flatten().collect();
    let required: Vec<_> = members.keys().filter(|name| !name.ends_with('?')).collect();
    let properties: BTreeMap<_, _> =
        members.iter().map(|(name, schema)| (name.trim_end_matches('?'), schema)).collect();
    json!({"type": "object", "description": description, "properties": properties, "required": required})
}
