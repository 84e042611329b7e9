//! The `direct` and approval routes, as OpenAPI 3.1.

use anyhow::Result;
use capability_runtime::Digest;
use capability_runtime::manifest::Manifest;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::definitions::reference;
use super::direct::{Api, Operation, object};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// Each status of a `Failure`, with its name among the document's responses.
const FAILURES: [(&str, &str, &str); 8] = [
    ("400", "Malformed", "The body is not JSON, or a header cannot be used."),
    ("401", "SignedOut", "No one is signed in."),
    (
        "403",
        "Refused",
        "A policy, a budget or a person refused, or the request is not from the application's own page.",
    ),
    ("404", "NotFound", "It does not exist for this person."),
    ("409", "Conflict", "The capability's own rules refused, or the approval is closed."),
    (
        "422",
        "Invalid",
        "The input breaks its schema, or the idempotency key was used with other input.",
    ),
    ("429", "RateLimited", "A limit was reached. `Retry-After` says how many seconds to wait."),
    ("default", "Failed", "Any other failure. `retry` says whether to try again."),
];

pub fn document(manifest: &Manifest) -> Result<Value> {
    let Api { operations, definitions } = Api::of(manifest)?;
    let mut paths = common_paths();
    for operation in &operations {
        let id = utf8_percent_encode(&operation.entry.id, ESCAPED_IN_PATHS);
        paths[format!("/capabilities/{id}")] = json!({"post": call(operation)});
    }
    let failures: Value = (FAILURES.iter())
        .map(|&(_, name, description)| (name, carrying(description, reference("Failure"))))
        .collect();
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Capabilities"},
        "servers": [{"url": "{base}", "variables": {"base": {
            "default": "/api",
            "description": "Where the application has mounted the routes.",
        }}}],
        "security": [{"session": []}],
        "paths": paths,
        "components": {
            "schemas": definitions.schemas(),
            "responses": failures,
            "securitySchemes": {"session": {
                "type": "apiKey", "in": "header", "name": "Cookie",
                "description": "The application's own session. Bearer tokens are refused by default.",
            }},
        },
    });
    // Key order would otherwise depend on whether any dependency turns on serde_json's `preserve_order`.
    document.sort_all_objects();
    // A manifest has no version of its own. This one changes exactly when the document does.
    let digest = Digest::of(document.to_string().as_bytes()).to_string();
    document["info"]["version"] = format!("{digest:.12}").into();
    Ok(document)
}

fn call(Operation { entry, input, output }: &Operation<'_>) -> Value {
    let mut call = json!({
        "operationId": entry.id,
        "summary": entry.title.as_ref().unwrap_or(&entry.id),
        "description": entry.description,
        "tags": entry.tags,
        "x-side-effect": entry.side_effect,
        "x-risk": entry.risk,
        "requestBody": body(reference(input)),
        "responses": call_responses(reference(output)),
    });
    if !entry.side_effect.is_read_only() {
        call["parameters"] = json!([{
            "name": "Idempotency-Key", "in": "header",
            "description": "A repeat with the same key gets the first answer, and does not run again.",
            "schema": {"type": "string", "minLength": 1, "maxLength": 255},
        }]);
    }
    call
}

/// Their operation ids hold a dot, which no capability's can.
fn common_paths() -> Value {
    let operation = |id: &str, summary: &str, answer: Value| json!({"operationId": id, "summary": summary, "responses": responses(answer)});
    let list_of = |name| json!({"type": "array", "items": reference(name)});
    let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}]);
    let mut paths = json!({
        "/capabilities": {"get": operation("capabilities.list", "List what this person may call", list_of("Listed"))},
        "/approvals": {"get": operation("approvals.inbox", "List what waits for this person", list_of("ApprovalOverview"))},
        "/approvals/{id}": {"parameters": id, "get": operation("approvals.show", "Show an approval", reference("Approval"))},
    });

    let reason = json!({"reason?": {"type": "string", "maxLength": capability_runtime::approval::Decided::LONGEST_REASON}});
    for (verb, summary, members) in [
        ("approve", "Approve a call", json!({})),
        ("edit", "Approve a call with other arguments", json!({"arguments": {"type": "object"}})),
        ("reject", "Reject a call", reason),
        ("resume", "Run one's own approved call", json!({})),
    ] {
        let mut post = operation(&format!("approvals.{verb}"), summary, reference("Approval"));
        let mut input = object(summary, members);
        input["additionalProperties"] = false.into();
        post["requestBody"] = body(input);
        if verb == "resume" {
            post["responses"] = call_responses(json!({"description": "The capability's output."}));
        }
        paths[format!("/approvals/{{id}}/{verb}")] = json!({"parameters": id, "post": post});
    }
    paths
}

fn call_responses(output: Value) -> Value {
    let header = |description| json!({"description": description, "schema": {"type": "string"}});
    let mut responses = responses(output);
    responses["200"]["headers"] = json!({
        "Capability-Call-Id": header("The call's id in the log and the audit."),
        "Capability-Replayed": header("`true` if this is the stored result of an earlier run."),
        "Capability-Edited": header("`true` if an approver changed the input."),
    });
    responses["202"] =
        carrying("It has not run. Resume it once it is approved.", reference("Waiting"));
    responses
}

fn responses(answer: Value) -> Value {
    let failures = FAILURES.map(|(status, name, _)| {
        (status, json!({"$ref": format!("#/components/responses/{name}")}))
    });
    failures.into_iter().chain([("200", carrying("Success.", answer))]).collect()
}

fn carrying(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}

fn body(schema: Value) -> Value {
    json!({"required": true, "content": {"application/json": {"schema": schema}}})
}
