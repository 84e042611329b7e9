//! Seeded property tests, and damage to do to JSON in them.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

/// Holds `law` for 1,500 values, the same each time. `FUZZ_CASES` asks for another number.
pub fn holds<S: Strategy>(values: S, law: impl Fn(S::Value)) {
    let config = Config {
        cases: std::env::var("FUZZ_CASES").map_or(1_500, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&values, |value| {
        law(value);
        Ok(())
    });
    outcome.unwrap();
}

/// The JSON pointer of `value` itself and of everything in it.
pub fn pointers(value: &Value) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(map) => {
            map.iter().map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(n, it)| (n.to_string(), it)).collect()
        }
        _ => Vec::new(),
    };
    let below = inner
        .iter()
        .flat_map(|(step, it)| pointers(it).into_iter().map(move |rest| format!("/{step}{rest}")));
    std::iter::once(String::new()).chain(below).collect()
}

/// Values to swap into a document, and then a piece to splice into its text.
#[derive(Clone, Debug)]
pub struct Damage {
    swaps: Vec<(Index, Value)>,
    splice: Option<(Index, &'static str)>,
}

/// Damage made of odd values of every type, and of those in the array `telling`.
pub fn damage(telling: Value) -> impl Strategy<Value = Damage> {
    let odd = serde_json::json!([
        null, true, false, 0, -1, 1e300, u64::MAX, "", "{", "null", "é\u{202e}\n", [], [null], [[]], {}, {"a": null}
    ]);
    let values = [odd, telling].map(|values| values.as_array().unwrap().clone()).concat();
    let pieces = vec!["\"", "\\ud800", "\\", "{", "]", ",", "null", "é", "1e999", "\"name\":0,"];
    let swaps = prop::collection::vec((any::<Index>(), select(values)), 0..4);
    let splice = prop::option::weighted(0.25, (any::<Index>(), select(pieces)));
    (swaps, splice).prop_map(|(swaps, splice)| Damage { swaps, splice })
}

impl Damage {
    /// The text of `document` after it.
    pub fn done_to(&self, mut document: Value) -> String {
        for (place, value) in &self.swaps {
            let places = pointers(&document);
            *document.pointer_mut(place.get::<String>(&places)).unwrap() = value.clone();
        }
        let mut text = document.to_string();
        if let Some((place, piece)) = self.splice {
            text.insert_str(text.floor_char_boundary(place.index(text.len())), piece);
        }
        text
    }
}
