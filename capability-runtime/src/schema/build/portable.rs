//! Replaces what only Rust understands with what every client does.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::bundle::{Bundle, constants};
use super::merge::{conjoin, tighten};
use super::subschemas::{set, take};

impl Bundle {
    pub(super) fn make_portable(&mut self) {
        self.change(|schema| {
            bound_number(schema);
            join_constants(schema, "oneOf");
            join_constants(schema, "anyOf");
        });
    }
}

/// The least and greatest value of the Rust number that schemars calls `format`.
pub(super) fn range(format: &str) -> Option<(Value, Value)> {
    Some(match format {
        "int8" => (i8::MIN.into(), i8::MAX.into()),
        "int16" => (i16::MIN.into(), i16::MAX.into()),
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        // `isize` and `usize` count as 64 bits, so that a manifest is the same on every platform.
        "int64" | "int" => (i64::MIN.into(), i64::MAX.into()),
        "uint8" => (0.into(), u8::MAX.into()),
        "uint16" => (0.into(), u16::MAX.into()),
        "uint32" => (0.into(), u32::MAX.into()),
        "uint64" | "uint" => (0.into(), u64::MAX.into()),
        // A `Value` holds these only as floats. Arguments are held to the exact bound all the same.
        "int128" => ((i128::MIN as f64).into(), (i128::MAX as f64).into()),
        "uint128" => (0.into(), (u128::MAX as f64).into()),
        // `f32::MAX` as it is printed, which is a little more than its exact value.
        "float" => ((-3.402_823_5e38).into(), 3.402_823_5e38.into()),
        _ => return None,
    })
}

fn bound_number(schema: &mut Value) {
    let Some(format) = schema.get("format").and_then(Value::as_str) else { return };
    let (range, is_f32) = (range(format), format == "float");
    if range.is_none() && format != "double" {
        return;
    }
    take(schema, "format");
    let Some((least, greatest)) = range else { return };
    for (keyword, bound, tighter) in
        [("minimum", least, Ordering::Greater), ("maximum", greatest, Ordering::Less)]
    {
        match schema.get_mut(keyword) {
            // `0.1_f32` is a little more than 0.1 as an `f64`, but is written and sent as `0.1`.
            Some(declared) if is_f32 && let Some(written) = as_written_f32(declared) => {
                *declared = written
            }
            Some(declared) => tighten(declared, bound, tighter),
            None => set(schema, keyword, bound),
        }
    }
}

fn as_written_f32(bound: &Value) -> Option<Value> {
    let wide = bound.as_f64().filter(|it| it.fract() != 0.0 && f64::from(*it as f32) == *it)?;
    (wide as f32).to_string().parse::<f64>().ok().map(Value::from)
}

/// Turns the unit variants in a union into one `enum`, with their doc comments in its description.
fn join_constants(schema: &mut Value, union: &str) {
    let Some(Value::Array(branches)) = schema.get_mut(union) else { return };
    if !branches.iter().any(|branch| is_unit_variant(branch) && branch.get("const").is_some()) {
        return;
    }
    let (mut names, mut comments) = (Vec::new(), Vec::new());
    for variant in branches.extract_if(.., |branch| is_unit_variant(branch)) {
        let own = constants(&variant).unwrap_or_default();
        let mut words: Vec<_> =
            ["title", "description"].iter().filter_map(|key| variant[key].as_str()).collect();
        words.extend((variant["deprecated"] == true).then_some("(deprecated)"));
        if !words.is_empty() {
            let own: Vec<_> = own.iter().filter_map(Value::as_str).collect();
            comments.push(format!("- `{}`: {}", own.join("`, `"), words.join(" ")));
        }
        for name in own {
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
    }
    let mut joined = json!({ "type": "string", "enum": names });
    if !comments.is_empty() {
        set(&mut joined, "description", comments.join("\n"));
    }
    if branches.is_empty() {
        take(schema, union);
        conjoin(schema, joined);
    } else {
        branches.insert(0, joined);
    }
}

fn is_unit_variant(branch: &Value) -> bool {
    let is_known = |keyword: &String| {
        matches!(
            keyword.as_str(),
            "type" | "const" | "enum" | "title" | "description" | "deprecated"
        )
    };
    branch["type"] == "string"
        && constants(branch).is_some()
        && branch.as_object().is_some_and(|keywords| keywords.keys().all(is_known))
}
