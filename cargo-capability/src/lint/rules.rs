//! The rules. Each looks for a narrow sign of a real fault, so that a finding is worth reading.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use capability_runtime::Surface;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::{Definition, words};
use super::{Finding, wording};
use crate::fields::{self, Field};
use crate::tokens;

/// Clients add a prefix to a tool's name, and still allow only 64 characters.
const LONGEST_NAME: usize = 40;
const MOST_TOOLS: usize = 60;
const MOST_TOKENS: usize = 20_000;
/// A larger maximum on a page is the range of its integer type, and no one's decision.
const LARGEST_PAGE: f64 = 10_000.0;
/// Beyond this, a JavaScript client rounds an integer.
const LARGEST_EXACT: f64 = 9_007_199_254_740_992.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Malformed,
    DoEverything,
    MechanicalName,
    OrdersModel,
    HiddenCharacters,
    UnboundedInput,
    UnboundedOutput,
    WideId,
    Unexposed,
    LongName,
    OddProperty,
    OversizedCatalogue,
    NotStrict,
}

impl Rule {
    /// Whether its findings are only suggestions. Most 64-bit ids never grow large, and a tool that is not
    /// strict is validated all the same, so those rules fail nothing.
    pub fn only_suggests(self) -> bool {
        matches!(self, Self::WideId | Self::NotStrict)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Every finding, by rule.
pub fn check(definitions: &[Definition<'_>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |rule, capability: Option<&str>, message| {
        findings.push(Finding {
            rule,
            capability: capability.map(str::to_owned),
            message,
            reason: None,
        });
    };
    for definition in definitions {
        for (rule, message) in about(definition) {
            message.into_iter().for_each(|message| report(rule, Some(definition.name), message));
        }
    }
    for &surface in Surface::ALL.iter().filter(|surface| surface.is_model_driven()) {
        oversized(definitions, surface)
            .into_iter()
            .for_each(|message| report(Rule::OversizedCatalogue, None, message));
    }
    findings.sort_by_key(|finding| finding.rule);
    findings
}

fn about(definition: &Definition<'_>) -> Vec<(Rule, Option<String>)> {
    if !definition.surfaces.iter().any(|surface| surface.is_model_driven()) {
        let message = "is exposed nowhere, so nothing can call it; add `expose(…)` or delete it";
        return vec![(Rule::Unexposed, definition.surfaces.is_empty().then(|| message.into()))];
    }
    let input = fields::of(definition.input);
    vec![
        (Rule::DoEverything, do_everything(definition, &input)),
        (Rule::MechanicalName, mechanical(definition, &input)),
        (Rule::OrdersModel, wording::orders(definition)),
        (Rule::HiddenCharacters, wording::hidden(definition)),
        (Rule::UnboundedInput, unbounded_input(definition, &input)),
        (Rule::UnboundedOutput, unbounded_output(definition, &input)),
        (Rule::WideId, wide_id(&input)),
        (Rule::LongName, long_name(definition.name)),
        (Rule::OddProperty, odd_property(definition)),
    ]
}

/// A field's name without its case or separators.
fn bare(field: &Field<'_>) -> String {
    words(field.name).concat()
}

fn do_everything(definition: &Definition<'_>, input: &[Field<'_>]) -> Option<String> {
    let runs = words(definition.name)
        .iter()
        .any(|word| matches!(word.as_str(), "run" | "exec" | "execute" | "eval" | "evaluate"));
    let decides = |field: &&Field<'_>| match bare(field).as_str() {
        // A program can do anything, whatever effect the tool declares.
        "sql" | "command" | "cmd" | "script" | "shell" | "javascript" => true,
        "action" | "method" | "operation" | "op" | "verb" | "endpoint" | "function" => {
            !definition.read_only
        }
        "code" | "query" | "statement" | "expression" => runs && !definition.read_only,
        _ => false,
    };
    let field = input
        .iter()
        .filter(decides)
        .find(|field| field.takes_any("string", &["pattern", "format"]))?;
    Some(format!(
        "its effect hangs on the free-form `{}`; make that an enum, or declare a capability for each goal",
        field.path
    ))
}

fn mechanical(definition: &Definition<'_>, input: &[Field<'_>]) -> Option<String> {
    let name = words(definition.name);
    let name: Vec<_> = name.iter().map(String::as_str).collect();
    let gesture = |words: &[&str]| {
        matches!(
            words,
            [
                "click"
                    | "dblclick"
                    | "hover"
                    | "tap"
                    | "scroll"
                    | "keypress"
                    | "keystroke"
                    | "mouse"
                    | "xpath",
                ..
            ] | [
                "type" | "press" | "focus" | "fill" | "drag" | "send",
                "text" | "key" | "keys" | "button" | "input" | "field" | "element",
                ..
            ] | ["query" | "by" | "css" | "for", "selector", ..]
        )
    };
    // `get_click_rate` is about clicks, and makes none.
    let reports = definition.read_only
        && matches!(name.first(), Some(&("get" | "list" | "count" | "search" | "report")));
    let named = !reports && (0..name.len()).any(|start| gesture(&name[start..]))
        || matches!(
            name.as_slice(),
            ["type" | "press" | "focus" | "fill" | "drag"]
                | ["browser" | "page", "type" | "press" | "focus" | "fill" | "drag"]
        );
    let advice = "declare what the user wants done, such as `pay_invoice`";
    if named {
        return Some(format!("its name describes a gesture, not a goal; {advice}"));
    }
    let field = input
        .iter()
        .find(|field| matches!(bare(field).as_str(), "selector" | "cssselector" | "xpath"))?;
    Some(format!("`{}` points at a page's markup, not at a goal; {advice}", field.path))
}

fn is_page_size(field: &Field<'_>) -> bool {
    let names = [
        "limit",
        "perpage",
        "pagesize",
        "maxresults",
        "maxitems",
        "maxrows",
        "numresults",
        "topk",
        "top",
        "first",
        "take",
    ];
    names.contains(&bare(field).as_str())
        && (field.takes_any("integer", &[]) || field.takes_any("number", &[]))
}

fn maximum(field: &Field<'_>) -> Option<f64> {
    let bounds = field
        .branches()
        .into_iter()
        .flat_map(|branch| [&branch["maximum"], &branch["exclusiveMaximum"]]);
    bounds.filter_map(Value::as_f64).reduce(f64::min)
}

/// Plain strings are left alone: nearly every tool has one, and the limit on a call's size bounds them.
fn unbounded_input(definition: &Definition<'_>, input: &[Field<'_>]) -> Option<String> {
    let problem = |field: &Field<'_>| {
        let says = |keyword: &&str| field.schema.get(keyword).is_some();
        let anything = !field.path.is_empty()
            && !["type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"].iter().any(says);
        let items_listed =
            field.branches().iter().any(|branch| branch["items"].get("enum").is_some());
        if definition.read_only
            && is_page_size(field)
            && maximum(field).is_none_or(|most| most > LARGEST_PAGE)
        {
            Some("a page size with no real maximum")
        } else if definition.irreversible
            && field.takes_any("array", &["maxItems"])
            && !items_listed
        {
            Some("a list with no maxItems on an irreversible call")
        } else {
            (anything && !definition.read_only).then_some("any JSON at all")
        }
    };
    let mut problems = BTreeMap::<_, BTreeSet<_>>::new();
    for (field, problem) in input.iter().filter_map(|field| Some((field, problem(field)?))) {
        problems.entry(problem).or_default().insert(format!("`{}`", field.path));
    }
    let line = |(problem, fields)| format!("{problem}: {}", Vec::from_iter(fields).join(", "));
    (!problems.is_empty()).then(|| problems.into_iter().map(line).collect::<Vec<_>>().join("; "))
}

fn unbounded_output(definition: &Definition<'_>, input: &[Field<'_>]) -> Option<String> {
    if definition.caps_output || !definition.read_only || input.iter().any(is_page_size) {
        return None;
    }
    // A list beside several other fields is part of one record, not a page of them.
    let envelope =
        definition.output["properties"].as_object().is_some_and(|properties| properties.len() <= 3);
    let output = fields::of(definition.output);
    let outermost =
        |field: &&Field<'_>| field.path.is_empty() || envelope && field.path == field.name;
    let list =
        output.iter().filter(outermost).find(|field| field.takes_any("array", &["maxItems"]))?;
    let what = if list.path.is_empty() { "the result".into() } else { format!("`{}`", list.path) };
    Some(format!(
        "{what} is a list of any length; give it maxItems, take a `limit`, or set `max_output_bytes`"
    ))
}

fn wide_id(input: &[Field<'_>]) -> Option<String> {
    let is_id = |field: &&Field<'_>| words(field.name).last().is_some_and(|word| word == "id");
    let wide = |field: &&Field<'_>| {
        field.takes_any("integer", &[]) && maximum(field).is_some_and(|most| most > LARGEST_EXACT)
    };
    let field = input.iter().filter(is_id).find(wide)?;
    Some(format!(
        "`{}` can pass 2^53, where JavaScript clients round it to another id; use a string or a smaller integer",
        field.path
    ))
}

fn long_name(name: &str) -> Option<String> {
    let length = name.chars().count();
    (length > LONGEST_NAME).then(|| format!("its name has {length} characters; clients add a prefix and allow 64, so keep to {LONGEST_NAME}"))
}

fn odd_property(definition: &Definition<'_>) -> Option<String> {
    let is_plain = |name: &str| {
        (1..=64).contains(&name.len())
            && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.-".contains(&it))
    };
    let name = definition.input["properties"].as_object()?.keys().find(|name| !is_plain(name))?;
    Some(format!(
        "Anthropic refuses every request that offers the property {name:?}; rename it with up to 64 of A-Z, a-z, 0-9, `_`, `.` and `-`"
    ))
}

fn oversized(definitions: &[Definition<'_>], surface: Surface) -> Option<String> {
    let offered = definitions.iter().filter(|definition| definition.surfaces.contains(&surface));
    let sizes: Vec<_> =
        offered.map(|tool| tokens::estimate(tool.name, tool.description, tool.input)).collect();
    let (tools, tokens) = (sizes.len(), sizes.iter().sum::<usize>());
    (tools > MOST_TOOLS || tokens > MOST_TOKENS).then(|| {
        format!("{surface} offers {tools} tools in about {tokens} tokens; past {MOST_TOOLS} tools or {MOST_TOKENS} tokens, list them by tag")
    })
}
