//! What a released version stored must open whole. The files are in `tests/formats`, which says what they hold.

#![cfg(test)]

mod shop;
mod stores;

use capability_runtime::manifest::Manifest;
use capability_runtime::outside::{Mishap, Pins, Task};
use capability_runtime::prelude::*;
use serde_json::{Value, json};

const MANIFEST: &str = include_str!("../../formats/1/manifest.json");
const PINS: &str = include_str!("../../formats/1/pins.json");

/// Checks that `now` has all of `then`. It may have more keys, since later versions add some.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let path = format!("{path}/{key}");
                assert_keeps(now.get(key).unwrap_or_else(|| panic!("{path} is gone")), then, &path);
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "the length of {path}");
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_keeps(now, then, &format!("{path}/{index}"));
            }
        }
        _ => assert_eq!(now, then, "at {path}"),
    }
}

#[test]
fn a_manifest_of_format_1_reads_whole_and_the_same_application_has_not_drifted_from_it() {
    let manifest = Manifest::read(MANIFEST.as_bytes()).unwrap();
    assert_keeps(&manifest.to_json().parse().unwrap(), &MANIFEST.parse().unwrap(), "manifest");
    assert_eq!(manifest.diff(&Manifest::of(shop::governance(PINS)).unwrap()), []);
}

#[tokio::test]
async fn pins_of_format_1_read_whole_and_still_admit_the_tools_that_they_were_made_from() {
    let (pins, tools) = (Pins::read(PINS.as_bytes()).unwrap(), shop::carrier_tools());
    assert_keeps(&pins.to_json().parse().unwrap(), &PINS.parse().unwrap(), "pins");
    assert_eq!(pins.diff(&Pins::of(&tools)), []);

    let runtime = Runtime::builder(shop::governance(PINS)).store(Store::memory()).build().unwrap();
    let carrier = async |_: Task| Ok::<_, Mishap>(Rich::new(json!({"town": "Ghent"})));
    let connection = runtime.connect("carrier", carrier).unwrap();
    connection.offer(&tools);
    let tracked = shop::call(&runtime, "carrier_track", json!({"parcel": "P-1"})).await;
    assert_eq!(tracked.unwrap().json, r#"{"town":"Ghent"}"#);
}
