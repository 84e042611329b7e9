//! An MCP `tools/list` result, from any server, and how two of them differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::change::{Change, Changes, Class, NARROWS, WIDENS, opaque, paired, prose};
use super::schema_diff::{self, Flow};

/// The tools that an MCP server lists. All that it says about them is its own claim.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ToolList {
    /// The definitions, in the server's order.
    pub tools: Vec<Tool>,
    /// The format of a file of pins, which is a list of tools too.
    pub(crate) pins: Option<u64>,
}

/// One MCP tool definition.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tool {
    /// The name that a client calls.
    pub name: String,
    /// A name for people.
    pub title: Option<String>,
    /// What the model reads.
    pub description: Option<String>,
    /// What it accepts.
    pub input_schema: Value,
    /// What it returns.
    pub output_schema: Option<Value>,
    /// Hints about its effect.
    pub annotations: Option<BTreeMap<String, Value>>,
    /// Every other member, such as `_meta`.
    #[serde(flatten)]
    pub rest: BTreeMap<String, Value>,
}

impl Tool {
    /// The hint called `name`, if the server gives it.
    pub fn hint(&self, name: &str) -> Option<bool> {
        self.annotations.as_ref()?.get(name)?.as_bool()
    }
}

impl ToolList {
    pub(crate) fn new(tools: Vec<Tool>) -> Self {
        Self { tools, pins: None }
    }

    /// Every change from this list to `new`, by tool name. The order of a list is not a change.
    pub fn diff(&self, new: &Self) -> Vec<Change> {
        let mut changes = Changes::default();
        for (name, old, new) in paired(&self.tools, &new.tools, |tool| tool.name.as_str()) {
            changes.about(name, |changes| match (old, new) {
                (Some(old), Some(new)) => compare(changes, old, new),
                (None, _) => changes.push("tool", Class::Widening, false, "added"),
                (_, None) => changes.push("tool", Class::Narrowing, true, "removed"),
            });
        }
        changes.into_vec()
    }
}

fn compare(changes: &mut Changes, old: &Tool, new: &Tool) {
    let Tool { name: _, title, description, input_schema, output_schema, annotations, rest } = old;
    changes.field("title", title, &new.title, prose);
    changes.field("description", description, &new.description, prose);
    schema_diff::compare(changes, Flow::Input, input_schema, &new.input_schema);
    let any = Value::Bool(true);
    let (before, after) =
        (output_schema.as_ref().unwrap_or(&any), new.output_schema.as_ref().unwrap_or(&any));
    schema_diff::compare(changes, Flow::Output, before, after);

    let none = BTreeMap::new();
    let (before, after) =
        (annotations.as_ref().unwrap_or(&none), new.annotations.as_ref().unwrap_or(&none));
    for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        changes.field(
            &format!("annotations.{name}"),
            &before.get(name),
            &after.get(name),
            |old, new| hint(name, *old, *new),
        );
    }
    for name in rest.keys().chain(new.rest.keys()).collect::<BTreeSet<_>>() {
        changes.field(
            name,
            &rest.get(name),
            &new.rest.get(name),
            if name == "icons" { prose } else { opaque },
        );
    }
}

/// Clients skip their prompts on the strength of these hints, so any change of the claimed effect widens.
fn hint(name: &str, old: Option<&Value>, new: Option<&Value>) -> (Class, bool) {
    let default = match name {
        "title" => return prose(&old, &new),
        "readOnlyHint" | "idempotentHint" => false,
        "destructiveHint" | "openWorldHint" => true,
        _ => return WIDENS,
    };
    match (old.map_or(Some(default), Value::as_bool), new.map_or(Some(default), Value::as_bool)) {
        (Some(before), Some(after)) if before == after => prose(&old, &new),
        (Some(true), Some(false)) if name == "idempotentHint" => NARROWS,
        _ => WIDENS,
    }
}
