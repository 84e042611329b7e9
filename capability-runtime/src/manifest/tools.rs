//! An MCP `tools/list` result, from any server, and how two of them differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::change::{Change, Changes, Class, NARROWS, WIDENS, opaque, prose};
use super::schema_diff::{self, Flow};
use crate::{Digest, schema};

const HINTS: [&str; 5] =
    ["title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// The tools that an MCP server lists. All that it says about them is its own claim.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Entries")]
#[non_exhaustive]
pub struct ToolList {
    /// The definitions, in the server's order.
    pub tools: Vec<Tool>,
    /// The entries that are left out of `tools`.
    pub malformed: Vec<Malformed>,
    /// The format of a file of pins, which is a list of tools too.
    pub(crate) pins: Option<u64>,
}

/// An entry that is not a tool's definition, or whose name another entry has too.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Malformed {
    /// Its name, or its place in the list if it has none.
    pub name: String,
    /// What is wrong with it.
    pub problem: String,
    entry: Value,
}

/// A list whose entries are still to be read, so that a bad one costs only itself.
#[derive(Deserialize)]
struct Entries {
    tools: Vec<Value>,
    pins: Option<u64>,
}

impl From<Entries> for ToolList {
    fn from(Entries { tools, pins }: Entries) -> Self {
        Self { pins, ..Self::of(tools) }
    }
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

    fn read(entry: &Value) -> Result<Self, String> {
        let tool = Self::deserialize(entry).map_err(|error| error.to_string())?;
        if !(tool.input_schema.is_object() || tool.input_schema.is_boolean()) {
            return Err("its `inputSchema` is not a schema".into());
        }
        Ok(tool)
    }

    /// The members that are ever used or shown. The rest, such as icons, reach no model and no decision.
    pub(crate) fn pinned(&self) -> Value {
        let hint = |name: &str| {
            let hint = self.annotations.as_ref()?.get(name).filter(|hint| !hint.is_null())?;
            Some((name.to_owned(), hint.clone()))
        };
        let hints: Map<_, _> = HINTS.into_iter().filter_map(hint).collect();
        let members = [
            ("name", json!(self.name)),
            ("title", json!(self.title)),
            ("description", json!(self.description)),
            ("inputSchema", self.input_schema.clone()),
            ("outputSchema", json!(self.output_schema)),
            ("annotations", json!(Some(hints).filter(|hints| !hints.is_empty()))),
        ];
        members.into_iter().filter(|(_, value)| !value.is_null()).collect()
    }

    /// The hash of the members that are [pinned](Self::pinned).
    pub(crate) fn pin(&self) -> Digest {
        Digest::of(schema::canonical(&self.pinned().to_string()).as_bytes())
    }
}

impl ToolList {
    /// Reads the entries of a list, each by itself.
    pub fn of(entries: Vec<Value>) -> Self {
        let mut uses = BTreeMap::<String, usize>::new();
        for name in entries.iter().filter_map(|entry| entry["name"].as_str()) {
            *uses.entry(name.to_owned()).or_default() += 1;
        }
        let mut list = Self { tools: Vec::new(), malformed: Vec::new(), pins: None };
        for (index, entry) in entries.into_iter().enumerate() {
            let name = entry["name"].as_str();
            let tool = match name.and_then(|name| uses.get(name)) {
                Some(1) => Tool::read(&entry),
                Some(_) => Err("its name is listed twice".into()),
                None => Err("it has no name".into()),
            };
            match tool {
                Ok(tool) => list.tools.push(tool),
                Err(problem) => {
                    let name = name.map_or_else(|| format!("entry {}", index + 1), str::to_owned);
                    list.malformed.push(Malformed { name, problem, entry });
                }
            }
        }
        list
    }

    /// Every change from this list to `new`, by tool name. The order of a list is not a change.
    ///
    /// If either is a file of pins, only what a pin holds is compared. Between pins and a server's own list, the
    /// tools that are not pinned are passed over, since nothing can reach them.
    pub fn diff(&self, new: &Self) -> Vec<Change> {
        let pins = [self, new].into_iter().filter(|list| list.pins.is_some()).collect::<Vec<_>>();
        let mut changes = Changes::default();
        let (before, after) = (self.by_name(), new.by_name());
        for &name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            if matches!(pins[..], [only] if only.tools.iter().all(|tool| tool.name != name)) {
                continue;
            }
            changes.about(name, |changes| match (before.get(name), after.get(name)) {
                (Some(Ok(old)), Some(Ok(new))) if pins.is_empty() => compare(changes, old, new),
                (Some(Ok(old)), Some(Ok(new))) => compare_pinned(changes, old, new),
                (Some(Err(_)), Some(Err(_))) if self.entries(name).eq(new.entries(name)) => {}
                (_, Some(Err(Malformed { problem, .. }))) => {
                    changes.push("tool", Class::Widening, true, format!("malformed: {problem}"));
                }
                (_, Some(Ok(_))) => changes.push("tool", Class::Widening, false, "added"),
                (_, None) => changes.push("tool", Class::Narrowing, true, "removed"),
            });
        }
        changes.into_vec()
    }

    fn entries(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.malformed.iter().filter(move |it| it.name == name).map(|it| &it.entry)
    }

    fn by_name(&self) -> BTreeMap<&str, Result<&Tool, &Malformed>> {
        let tools = self.tools.iter().map(|tool| (tool.name.as_str(), Ok(tool)));
        tools.chain(self.malformed.iter().map(|entry| (entry.name.as_str(), Err(entry)))).collect()
    }
}

/// A tool is withdrawn whenever its pin differs, so that is a change even if it means nothing.
fn compare_pinned(changes: &mut Changes, old: &Tool, new: &Tool) {
    let found = changes.len();
    if let (Ok(old), Ok(new)) = (Tool::deserialize(old.pinned()), Tool::deserialize(new.pinned())) {
        compare(changes, &old, &new);
    }
    if changes.len() == found && old.pin() != new.pin() {
        let what = "changed; only the spelling of the definition differs";
        changes.push("pin", Class::Neutral, false, what);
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
