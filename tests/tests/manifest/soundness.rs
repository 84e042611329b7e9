//! Holds the schema comparison to a real validator, on random schemas and small edits of them.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::fixture::{closed_validator, input_changes, lines, verdict};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Draws from a small vocabulary, so that random values often land on a schema's edges.
struct Dice {
    rng: TestRng,
    /// Whether schemas may combine. Objects then say whether they are open, since closing the parts of
    /// one object separately, as the validator here would, is not what the comparison means by closed.
    combining: bool,
}

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    fn pick(&mut self, choices: Value) -> Value {
        choices[self.below(choices.as_array().unwrap().len())].clone()
    }

    fn several(&mut self, least: usize, mut draw: impl FnMut(&mut Self) -> Value) -> Value {
        (0..least + self.below(3)).map(|_| draw(self)).collect()
    }

    fn named(&mut self, mut draw: impl FnMut(&mut Self) -> Value) -> Value {
        let mut object = json!({});
        for name in NAMES {
            if self.below(2) == 0 {
                object[name] = draw(self);
            }
        }
        object
    }

    fn value(&mut self, depth: usize) -> Value {
        match if depth == 0 { 0 } else { self.below(4) } {
            0 => self.pick(json!([
                null, true, false, -1, 0, 0.5, 1, 1.5, 2, 3, "", "a", "b", "ab", "bab"
            ])),
            1 => self.several(0, |dice| dice.value(depth - 1)),
            _ => self.named(|dice| dice.value(depth - 1)),
        }
    }

    /// `inside` says that a field or item lies between here and the root, so that a reference makes progress.
    fn schema(&mut self, depth: usize, inside: bool) -> Value {
        let mut schema = json!({});
        match self.below(12) {
            0 => return (self.below(3) > 0).into(),
            1 if inside => return json!({"$ref": self.pick(json!(["#", "#/$defs/shared"]))}),
            2 | 3 if depth > 0 => {
                let union = if self.combining && self.below(2) == 0 { "oneOf" } else { "anyOf" };
                return json!({union: self.several(1, |dice| dice.schema(depth - 1, inside))});
            }
            4..=6 if depth > 0 => {
                schema = json!({"type": "object", "properties": self.named(|dice| dice.schema(depth - 1, true))});
                if self.below(3) == 0 {
                    schema["properties"]["a"] = json!({"const": self.pick(json!(["a", "b"]))});
                    schema["required"] = json!(["a"]);
                }
            }
            _ => {}
        }
        for _ in 0..self.below(3) {
            self.constrain(&mut schema, depth, inside);
        }
        self.settle(&mut schema);
        schema
    }

    fn settle(&mut self, schema: &mut Value) {
        if self.combining
            && schema.get("properties").is_some()
            && schema.get("additionalProperties").is_none()
        {
            schema["additionalProperties"] = (self.below(2) == 0).into();
        }
    }

    fn constrain(&mut self, schema: &mut Value, depth: usize, inside: bool) {
        let below = depth.saturating_sub(1);
        let choices = if depth == 0 {
            9
        } else if self.combining {
            22
        } else {
            13
        };
        let (keyword, value) = match self.below(choices) {
            0 | 1 => (
                json!("type"),
                self.pick(json!([
                    "string",
                    "integer",
                    "number",
                    "array",
                    "object",
                    "boolean",
                    ["string", "null"]
                ])),
            ),
            2 => (json!("enum"), self.several(1, |dice| dice.value(0))),
            3 => (json!("const"), self.value(1)),
            4 => (
                self.pick(json!(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"])),
                self.pick(json!([0, 0.5, 1, 2])),
            ),
            5 => {
                let counts = json!([
                    "minLength",
                    "maxLength",
                    "minItems",
                    "maxItems",
                    "minProperties",
                    "maxProperties"
                ]);
                (self.pick(counts), self.below(3).into())
            }
            6 => (json!("required"), self.pick(json!([[], ["a"], ["b"], ["a", "b"], ["c"]]))),
            7 => (json!("pattern"), self.pick(json!(["^a", "b$"]))),
            8 if self.below(2) == 0 => (json!("multipleOf"), self.pick(json!([1, 2]))),
            8 => (json!("uniqueItems"), (self.below(2) == 0).into()),
            9 => (json!("items"), self.schema(below, true)),
            10 => (json!("prefixItems"), self.several(1, |dice| dice.schema(below, true))),
            11 => (json!("properties"), self.named(|dice| dice.schema(below, true))),
            12 => (json!("additionalProperties"), self.schema(below, true)),
            13..=15 => (
                self.pick(json!(["allOf", "anyOf", "oneOf"])),
                self.several(1, |dice| dice.schema(below, inside)),
            ),
            16 | 17 => {
                (self.pick(json!(["not", "if", "then", "else"])), self.schema(below, inside))
            }
            18 => (json!("dependentSchemas"), self.named(|dice| dice.schema(below, inside))),
            19 => (json!("patternProperties"), json!({"^[ab]": self.schema(below, true)})),
            20 if inside => (json!("$ref"), json!("#/$defs/shared")),
            _ => (
                self.pick(json!([
                    "contains",
                    "propertyNames",
                    "unevaluatedProperties",
                    "unevaluatedItems"
                ])),
                self.schema(below, true),
            ),
        };
        schema[keyword.as_str().unwrap()] = value;
    }

    /// Makes one small change somewhere in `schema`.
    fn edit(&mut self, schema: &mut Value, inside: bool) {
        let Some(keywords) = schema.as_object_mut().filter(|keywords| !keywords.is_empty()) else {
            return *schema = self.schema(1, inside);
        };
        let keyword = keywords.keys().nth(self.below(keywords.len())).unwrap().clone();
        let in_place = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"]
            .contains(&keyword.as_str());
        let inside_child = keyword != "$defs" && (inside || !in_place);
        let data = ["type", "enum", "const", "required"].contains(&keyword.as_str());
        let refers = keywords.contains_key("$ref") || keywords.contains_key("anyOf");
        match (self.below(6), &mut keywords[&keyword]) {
            (0, Value::Array(members)) if members.len() > 1 => {
                drop(members.remove(self.below(members.len())))
            }
            (1.., Value::Array(members)) if !data => {
                let index = self.below(members.len());
                self.edit(&mut members[index], inside_child);
            }
            (1.., Value::Object(named))
                if ["properties", "patternProperties", "dependentSchemas", "$defs"]
                    .contains(&keyword.as_str()) =>
            {
                let index = self.below(named.len() + usize::from(keyword != "$defs"));
                match named.values_mut().nth(index) {
                    Some(member) => self.edit(member, inside_child),
                    None => drop(
                        named.insert(NAMES[self.below(3)].into(), self.schema(1, inside_child)),
                    ),
                }
            }
            (1.., child @ Value::Object(_)) if !data => self.edit(child, inside_child),
            (0..=2, _) if keyword != "$defs" => drop(keywords.remove(&keyword)),
            _ if refers => {
                let depth = usize::from(self.combining);
                self.constrain(schema, depth, inside);
            }
            _ => self.constrain(schema, 1, inside),
        }
        self.settle(schema);
    }

    fn pair(&mut self) -> (Value, Value) {
        let mut old =
            json!({"allOf": [self.schema(3, false)], "$defs": {"shared": self.schema(2, false)}});
        let mut new = old.clone();
        for _ in 0..=self.below(2) {
            let part = if self.below(5) == 0 { "/$defs/shared" } else { "/allOf/0" };
            self.edit(new.pointer_mut(part).unwrap(), false);
        }
        if self.below(2) == 0 {
            std::mem::swap(&mut old, &mut new);
        }
        (old, new)
    }
}

#[test]
fn no_pair_takes_new_input_without_widening_or_refuses_old_input_without_breaking() {
    let pairs = std::env::var("PROPTEST_CASES").map_or(1500, |cases| cases.parse().unwrap());
    let mut dice =
        Dice { rng: TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]), combining: false };
    let values: Vec<_> = (0..600).map(|index| dice.value(index % 4)).collect();
    let (mut witnessed, mut cleared) = (0, 0);
    for index in 0..pairs {
        dice.combining = index % 2 == 0;
        let (old, new) = dice.pair();
        let changes = input_changes(&old, &new);
        let (widening, breaking) = verdict(&changes);
        let (before, after) = (closed_validator(&old), closed_validator(&new));
        for (called, takes, refuses) in [(widening, &after, &before), (breaking, &before, &after)] {
            match values.iter().find(|value| takes.is_valid(value) && !refuses.is_valid(value)) {
                Some(value) if !called => panic!(
                    "{value} tells\n{old}\nfrom\n{new}\nbut the changes are {:#?}",
                    lines(&changes)
                ),
                Some(_) => witnessed += 1,
                None => cleared += usize::from(!called && old != new),
            }
        }
    }
    // Otherwise the values miss the schemas, or the comparison passes by calling everything widening.
    println!("{witnessed} differences witnessed and {cleared} cleared in {pairs} pairs");
    assert!(witnessed > pairs / 4 && cleared > pairs / 2);
}
