//! Writes references out in place, since clients refuse `$ref` or send its value back as a string.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::bundle::{Bundle, DEFINITIONS};
use super::merge::conjoin;
use super::subschemas::{children, children_mut, is_annotation, set, take, walk};
use crate::schema::SchemaError;

/// A definition past this many bytes stays a reference, so that inlining cannot grow exponentially.
const LARGEST_INLINED: usize = 64 << 10;
/// A definition nested deeper than this stays a reference too.
const DEEPEST_INLINED: usize = 64;
/// The most bytes that one pass may copy.
const LARGEST_COPIED: usize = 8 << 20;
const MOST_DEFINITIONS: usize = 1_000;
/// How deep a pass may recurse, references included.
pub(super) const DEEPEST_PASS: usize = 128;

/// Inlines what `root` refers to in `source`, but for recursive and very large definitions.
pub(super) fn inline(mut root: Value, source: &Value) -> Result<Bundle, SchemaError> {
    let graph = Graph::of(&root, source)?;
    let mut inliner = Inliner {
        names: graph.names(),
        graph,
        source,
        inlined: BTreeMap::new(),
        definitions: BTreeMap::new(),
        budget: Budget::default(),
    };
    inliner.expand(&mut root, 0)?;
    let bundle = Bundle { root, definitions: inliner.definitions };
    for (name, definition) in &bundle.definitions {
        if !reaches_a_value(&bundle, definition, 16, &mut 10_000) {
            return Err(SchemaError::new(
                name,
                "the type is an alternative of itself, so no value settles it; \
                 put the recursion inside a field or a list",
            ));
        }
    }
    Ok(bundle)
}

/// Whether following `schema` without moving to a member or an element soon comes to an end.
fn reaches_a_value(bundle: &Bundle, schema: &Value, depth: usize, steps: &mut usize) -> bool {
    *steps = steps.saturating_sub(1);
    let in_place = children(schema).into_iter().filter(|(step, _)| step.is_in_place());
    let mut next = in_place.map(|(_, child)| child).chain(bundle.target(schema));
    depth > 0 && *steps > 0 && next.all(|child| reaches_a_value(bundle, child, depth - 1, steps))
}

/// The references that each referenced schema makes.
struct Graph(BTreeMap<String, Vec<String>>);

impl Graph {
    fn of(root: &Value, source: &Value) -> Result<Self, SchemaError> {
        let mut graph = BTreeMap::new();
        let mut pending = references(root);
        while let Some(reference) = pending.pop() {
            if graph.contains_key(&reference) {
                continue;
            }
            if graph.len() == MOST_DEFINITIONS {
                let problem = format!("it uses more than {MOST_DEFINITIONS} named types; split it");
                return Err(SchemaError::new("", problem));
            }
            let next = references(resolve(source, &reference)?);
            pending.extend(next.iter().cloned());
            graph.insert(reference, next);
        }
        Ok(Self(graph))
    }

    fn is_recursive(&self, reference: &str) -> bool {
        let mut seen = BTreeSet::new();
        let mut pending = vec![reference];
        while let Some(from) = pending.pop() {
            let next = self.0.get(from).into_iter().flatten().map(String::as_str);
            pending.extend(next.filter(|to| seen.insert(*to)));
        }
        seen.contains(reference)
    }

    /// A distinct name for each reference, which needs no escaping.
    fn names(&self) -> BTreeMap<String, String> {
        let mut taken = BTreeSet::new();
        let name = |reference: &String| {
            let last = reference.rsplit_once('/').map_or("Root", |(_, last)| last);
            let mut name = last.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            while name.is_empty() || !taken.insert(name.clone()) {
                name.push('_');
            }
            (reference.clone(), name)
        };
        self.0.keys().map(name).collect()
    }
}

fn references(schema: &Value) -> Vec<String> {
    let mut references = BTreeSet::new();
    walk(schema, &mut String::new(), &mut |schema, _| {
        references.extend(schema.get("$ref").and_then(Value::as_str));
    });
    references.into_iter().map(str::to_owned).collect()
}

pub(super) fn resolve<'a>(source: &'a Value, reference: &str) -> Result<&'a Value, SchemaError> {
    let pointer = reference.strip_prefix('#').map(percent_encoding::percent_decode_str);
    pointer.and_then(|pointer| source.pointer(&pointer.decode_utf8_lossy())).ok_or_else(|| {
        let problem = format!(
            "`$ref` to `{reference}` is not a JSON Pointer into this schema, and nothing is \
             fetched; put the definition under `$defs`"
        );
        SchemaError::new("", problem)
    })
}

struct Inliner<'a> {
    source: &'a Value,
    graph: Graph,
    names: BTreeMap<String, String>,
    /// What each reference met so far is replaced with.
    inlined: BTreeMap<String, Value>,
    definitions: BTreeMap<String, Value>,
    budget: Budget,
}

impl Inliner<'_> {
    fn expand(&mut self, schema: &mut Value, depth: usize) -> Result<(), SchemaError> {
        if depth > DEEPEST_PASS {
            return Err(too_deep());
        }
        // One client drops every tool when it meets the schema `true`.
        if *schema == true {
            *schema = json!({});
        }
        take(schema, "$defs");
        take(schema, "definitions");
        for (_, child) in children_mut(schema) {
            self.expand(child, depth + 1)?;
        }
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            let target = self.replacement(reference, depth)?;
            take(schema, "$ref");
            match schema.get_mut("allOf") {
                Some(Value::Array(parts)) => parts.push(target),
                _ => set(schema, "allOf", vec![target]),
            }
        }
        absorb_lone_part(schema);
        Ok(())
    }

    fn replacement(&mut self, reference: &str, depth: usize) -> Result<Value, SchemaError> {
        if let Some(known) = self.inlined.get(reference) {
            return self.budget.copy(known);
        }
        let name = self.names.get(reference).cloned().unwrap_or_default();
        let pointer = json!({ "$ref": format!("{DEFINITIONS}{name}") });
        self.inlined.insert(reference.to_owned(), pointer.clone());
        let mut target = self.budget.copy(resolve(self.source, reference)?)?;
        self.expand(&mut target, depth + 1)?;
        let (bytes, nesting) = measure(&target);
        if bytes > LARGEST_INLINED
            || nesting > DEEPEST_INLINED
            || self.graph.is_recursive(reference)
        {
            self.definitions.insert(name, target);
            return Ok(pointer);
        }
        self.inlined.insert(reference.to_owned(), target.clone());
        Ok(target)
    }
}

/// Turns `{"description": …, "allOf": [part]}` into the part, described.
fn absorb_lone_part(schema: &mut Value) {
    let is_wrapper =
        schema.get("allOf").and_then(Value::as_array).is_some_and(|parts| parts.len() == 1)
            && schema
                .as_object()
                .is_some_and(|it| it.keys().all(|key| key == "allOf" || is_annotation(key)));
    if is_wrapper && let Some(Value::Array(parts)) = take(schema, "allOf") {
        parts.into_iter().for_each(|part| conjoin(schema, part));
    }
}

/// Counts the bytes that a pass has copied.
#[derive(Default)]
pub(super) struct Budget(usize);

impl Budget {
    pub fn copy(&mut self, schema: &Value) -> Result<Value, SchemaError> {
        self.0 += measure(schema).0;
        if self.0 > LARGEST_COPIED {
            let problem = format!(
                "written out, the schema passes {} MiB; use fewer or smaller types",
                LARGEST_COPIED >> 20
            );
            return Err(SchemaError::new("", problem));
        }
        Ok(schema.clone())
    }
}

pub(super) fn too_deep() -> SchemaError {
    SchemaError::new(
        "",
        format!("the schema nests more than {DEEPEST_PASS} levels deep; flatten it"),
    )
}

/// Roughly the length of `value` as text, and its depth.
fn measure(value: &Value) -> (usize, usize) {
    let add = |(bytes, depth): (usize, usize), (key, child): (usize, &Value)| {
        let (child_bytes, child_depth) = measure(child);
        (bytes + key + child_bytes, depth.max(child_depth + 1))
    };
    match value {
        Value::Object(map) => {
            map.iter().map(|(key, child)| (key.len() + 4, child)).fold((2, 1), add)
        }
        Value::Array(items) => items.iter().map(|child| (1, child)).fold((2, 1), add),
        Value::String(string) => (string.len() + 2, 0),
        _ => (5, 0),
    }
}
